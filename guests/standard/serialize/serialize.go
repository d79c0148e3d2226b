// Package serialize has the processors that write attributes as JSON or CSV.
package serialize

import (
	"maps"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const (
	namePattern = "Attributes Regular Expression"
	destination = "Destination"
	includeCore = "Include Core Attributes"
	nullValue   = "Null Value"

	toAttribute = "flowfile-attribute"
	toContent   = "flowfile-content"

	mimeType = "mime.type"
)

// coreAttributes are those that NiFi itself gives a meaning, in its order.
var coreAttributes = []string{"path", "absolute.path", "filename", "uuid", "priority", mimeType, "discard.reason", "alternate.identifier"}

func isCore(name string) bool { return slices.Contains(coreAttributes, name) }

// Components lists the package's processors.
func Components() []sdk.Component { return []sdk.Component{attributesToJSON(), attributesToCSV()} }

// unlisted gives, in alphabetical order, the names that are not listed. A
// pattern that is not empty must match them.
func unlisted(attributes map[string]string, listed []string, pattern string) ([]string, error) {
	names := slices.AppendSeq(make([]string, 0, len(attributes)), maps.Keys(attributes))
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(listed, name) })
	if slices.Sort(names); pattern == "" {
		return names, nil
	}
	names, err := kit.Matching(pattern, names, true)
	return names, kit.About(namePattern, err)
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
