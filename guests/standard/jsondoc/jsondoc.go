// Package jsondoc has the processors that treat content as one JSON document.
package jsondoc

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	nullRepresentation = "Null Value Representation"
	maxStringLength    = "Max String Length"
	returnType         = "Return Type"

	nullAsEmpty = "empty string"
	nullAsWord  = "the string 'null'"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{evaluateJSONPath(), splitJSON(), flattenJSON(), joltTransformJSON(), joltTransformRecord(), validateJSON()}
}

func withReadingProperties(own ...sdk.Property) []sdk.Property {
	return append(own,
		sdk.Property{Name: nullRepresentation, Default: nullAsEmpty, Allowed: []string{nullAsEmpty, nullAsWord}, Description: "What a null becomes."},
		maxStringProperty(),
	)
}

func maxStringProperty() sdk.Property {
	return sdk.Property{
		Name: maxStringLength, Kind: hostabi.KindSize, Default: "20 MB",
		Description: "The length of the longest string. Content with a longer one goes to failure.",
	}
}

// reading is what those properties say.
type reading struct {
	null      string
	maxString int64
}

func readingOf(c sdk.Context) reading {
	r := reading{maxString: c.Property(maxStringLength).Size()}
	if c.Property(nullRepresentation).Text == nullAsWord {
		r.null = "null"
	}
	return r
}

func checkPath(c sdk.Context, property string) error {
	path := c.Property(property).Text
	_, err := sdk.Call("json.path", sdk.Arguments().Text(path))
	return kit.About(property, err)
}

func describe(kind hostabi.JSONKind) string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a string", "an array", "an object"}[kind]
}
