package kit

import "github.com/weirflow/weir/guests/sdk"

// The attributes by which splitting and merging processors understand each other.
const (
	FragmentIdentifier = "fragment.identifier"
	FragmentIndex      = "fragment.index"
	FragmentCount      = "fragment.count"
	OriginalFilename   = "segment.original.filename"
)

// Lend sets an attribute for the pieces to inherit, and returns what undoes that.
func Lend(file sdk.FlowFile, key, value string) (undo func()) {
	held, wasSet := file.AttributeBytes(key)
	earlier := string(held)
	file.SetAttribute(key, value)
	if wasSet {
		return func() { file.SetAttribute(key, earlier) }
	}
	return func() { file.RemoveAttribute(key) }
}
