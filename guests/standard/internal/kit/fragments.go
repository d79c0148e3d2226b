package kit

// The attributes by which splitting and merging processors understand each other.
const (
	FragmentIdentifier = "fragment.identifier"
	FragmentIndex      = "fragment.index"
	FragmentCount      = "fragment.count"
	OriginalFilename   = "segment.original.filename"
)
