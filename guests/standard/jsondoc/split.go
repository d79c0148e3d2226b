package jsondoc

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	arrayPath = "JsonPath Expression"

	split    = "split"
	original = "original"

	// maxPieces is how many FlowFiles a session may make by default.
	maxPieces = 5_000_000
)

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
				{Name: split, Description: "The pieces, in order."},
				{Name: original, Description: "The FlowFile that was split."},
				{Name: sdk.Failure, Description: "A FlowFile that is not JSON, or has no array at the path."},
			},
			Writes: []sdk.Attribute{
				{Name: kit.FragmentIdentifier, Description: "A UUID that the pieces of one FlowFile share with it."},
				{Name: kit.FragmentCount, Description: "How many pieces there are."},
				{Name: kit.FragmentIndex, Description: "The piece's place, from 0."},
				{Name: kit.OriginalFilename, Description: "The filename of the FlowFile that was split."},
			},
		},
		Validate: func(c sdk.Context) error { return checkPath(c, arrayPath) },
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			return (&splitter{readingOf(c), c.Property(arrayPath).Text}).trigger, nil
		},
	}
}

type splitter struct {
	reading
	path string
}

// trigger is no sdk.Each, since an error after the first piece must take the pieces back.
func (t *splitter) trigger(s sdk.Session) error {
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		if count, err := t.open(file); err != nil {
			kit.Fail(s, file, err.Error())
		} else if err := t.emit(file, count); err != nil {
			return err
		}
	}
	return nil
}

func (t *splitter) open(file sdk.FlowFile) (count int64, err error) {
	answer, err := sdk.Call("json.split", sdk.Arguments().Int(int64(file)).Int(t.maxString).Text(t.path))
	kind, count := hostabi.JSONKind(answer.Int()), answer.Int()
	switch {
	case err != nil:
		return 0, err
	case kind != hostabi.JSONArray:
		return 0, errors.New(t.path + " gives " + describe(kind) + ", not an array")
	case count > maxPieces:
		return 0, errors.New("the array has more than 5 million elements")
	}
	return count, nil
}

func (t *splitter) emit(file sdk.FlowFile, count int64) error {
	file.SetAttribute(kit.FragmentIdentifier, kit.NewUUID())
	kit.SetNumber(file, kit.FragmentCount, count)
	takeBack := kit.Lend(file, kit.OriginalFilename, file.Attribute("filename"))
	for index := range count {
		piece := file.Child()
		answer, err := sdk.Call("json.next", sdk.Arguments().Int(int64(piece)))
		if err == nil && hostabi.JSONKind(answer.Int()) == hostabi.JSONNull {
			_, err = piece.WriteString(t.null)
		}
		if err != nil {
			return err
		}
		kit.SetNumber(piece, kit.FragmentIndex, index)
		piece.Transfer(split)
	}
	takeBack()
	file.Transfer(original)
	return nil
}
