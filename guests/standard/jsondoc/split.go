package jsondoc

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const arrayPath = "JsonPath Expression"

func splitJSON() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "SplitJson", FormerTypes: kit.NiFiClass("SplitJson"),
			Summary: "Makes a FlowFile of each element of a JSON array. A string loses its quotes.",
			Properties: withReadingProperties(sdk.Property{
				Name: arrayPath, Required: true,
				Description: "The JSONPath of the array, such as $ or $.items, or a path with several matches, such as $.items[*].id.",
			}),
			Relationships: []sdk.Relationship{
				{Name: kit.Split, Description: "The pieces, in order."},
				{Name: kit.Original, Description: "The FlowFile that was split."},
				{Name: sdk.Failure, Description: "A FlowFile that is not JSON, or has no array at the path."},
			},
			Writes: kit.SplitAttributes(),
		},
		Validate: func(c sdk.Context) error { return checkPath(c, arrayPath) },
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			return kit.Splitter((&splitter{readingOf(c), c.Property(arrayPath).Text}).open), nil
		},
	}
}

type splitter struct {
	reading
	path string
}

func (t *splitter) open(file sdk.FlowFile) (int64, func(sdk.FlowFile) error, error) {
	answer, err := sdk.Call("json.split", sdk.Arguments().Int(int64(file)).Int(t.maxString).Text(t.path))
	kind, count := hostabi.JSONKind(answer.Int()), answer.Int()
	if err == nil && kind != hostabi.JSONArray {
		err = errors.New(t.path + " gives " + describe(kind) + ", not an array")
	}
	return count, t.fill, err
}

func (t *splitter) fill(piece sdk.FlowFile) error {
	answer, err := sdk.Call("json.next", sdk.Arguments().Int(int64(piece)))
	if err == nil && hostabi.JSONKind(answer.Int()) == hostabi.JSONNull {
		_, err = piece.WriteString(t.null)
	}
	return err
}
