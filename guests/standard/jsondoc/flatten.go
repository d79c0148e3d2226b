package jsondoc

import (
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	separator      = "Separator"
	flattenMode    = "Flatten Mode"
	ignoreReserved = "Ignore Reserved Characters"
	characterSet   = "Character Set"
	prettyPrint    = "Pretty Print JSON"
)

var flattenModes = []string{
	hostabi.FlattenAll:              "normal",
	hostabi.FlattenKeepArrays:       "keep arrays",
	hostabi.FlattenKeepScalarArrays: "keep primitive arrays",
	hostabi.FlattenDotted:           "dot notation",
}

func flattenJSON() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "FlattenJson", FormerTypes: kit.NiFiClass("FlattenJson"),
			Summary: "Turns nested JSON into one level, with keys such as address.city, or back again.",
			Properties: []sdk.Property{
				{
					Name: separator, FormerNames: []string{"flatten-json-separator"}, Default: ".", Expressions: hostabi.ScopeFlowFile,
					Description: "The one character between the names in a key.",
				},
				{
					Name: flattenMode, FormerNames: []string{"flatten-mode"}, Default: flattenModes[hostabi.FlattenKeepArrays], Allowed: flattenModes,
					Description: "What becomes of arrays. An element's key is a[0], or a.0 in dot notation. A primitive array has no arrays or objects in it.",
				},
				kit.Flag(ignoreReserved, false,
					`Leaves a name with the separator or a square bracket as it is, instead of writing ["a.b"]. It applies to flattening.`, "ignore-reserved-characters"),
				{
					Name: returnType, FormerNames: []string{"flatten-json-return-type"}, Default: "flatten", Allowed: []string{"flatten", "unflatten"},
					Description: "The direction.",
				},
				{
					Name: characterSet, FormerNames: []string{"flatten-json-character-set"}, Default: "UTF-8", Kind: hostabi.KindCharset,
					Description: "That of the content, before and after.",
				},
				kit.Flag(prettyPrint, false, "Puts each member on an indented line.", "flatten-json-pretty-print-json"),
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "A FlowFile with its new content."},
				{Name: sdk.Failure, Description: "A FlowFile that is not JSON, or whose keys clash."},
			},
		},
		Validate: func(c sdk.Context) error {
			if !c.IsConstant(separator) {
				return nil
			}
			return kit.About(separator, flattenerOf(c).run(0, c.Property(separator).Text))
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			f := flattenerOf(c)
			return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
				between, err := kit.Text(file, separator)
				if err == nil {
					err = f.run(file, string(between))
				}
				return sdk.Success, err
			}), nil
		},
	}
}

type flattener struct {
	operation, charset string
	mode               int64
	pretty, bare       bool
}

func flattenerOf(c sdk.Context) *flattener {
	return &flattener{
		operation: "json." + c.Property(returnType).Text, charset: c.Property(characterSet).Text,
		mode:   int64(slices.Index(flattenModes, c.Property(flattenMode).Text)),
		pretty: c.Property(prettyPrint).Bool(), bare: c.Property(ignoreReserved).Bool(),
	}
}

// run only checks the settings if the file is 0.
func (f *flattener) run(file sdk.FlowFile, between string) error {
	_, err := sdk.Call(f.operation, sdk.Arguments().Int(int64(file)).Text(f.charset).Bool(f.pretty).Int(f.mode).Text(between).Bool(f.bare))
	return err
}
