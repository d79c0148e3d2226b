package content

import (
	"cmp"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	inputCharset  = "Input Character Set"
	outputCharset = "Output Character Set"
	badCharacters = "Bad Character Strategy"

	quarantine, routeToFailure, replace = "quarantine", "route to failure", "replace"
)

func convertCharacterSet() sdk.Processor {
	charset := func(name, description string) sdk.Property {
		return sdk.Property{Name: name, Required: true, Kind: hostabi.KindCharset, Expressions: hostabi.ScopeFlowFile, Description: description}
	}
	return sdk.Processor{Start: startConverter, Descriptor: sdk.Descriptor{
		Type: "ConvertCharacterSet", FormerTypes: kit.NiFiClass("ConvertCharacterSet"),
		Summary: "Converts text from one character set to another.",
		Properties: []sdk.Property{
			charset(inputCharset, "The one that the content is in."),
			charset(outputCharset, "The one to write."),
			{
				Name: badCharacters, Allowed: []string{quarantine, routeToFailure, replace}, Default: quarantine, NiFiDefault: replace, Extension: true,
				Description: "What to do about malformed input or a character that the output lacks. Replacing writes a question mark.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "FlowFiles with their new content."},
			{Name: sdk.Failure, When: kit.When(badCharacters, routeToFailure), Description: "Unchanged FlowFiles that cannot be converted."},
		},
	}}
}

func startConverter(c sdk.Context) (sdk.Trigger, error) {
	strategy := c.Property(badCharacters).Text
	convert := func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		from, to := file.Property(inputCharset), file.Property(outputCharset)
		err := cmp.Or(kit.About(inputCharset, from.Err), kit.About(outputCharset, to.Err))
		if err == nil {
			_, err = sdk.Call("content.recode", rewrite(file).Text(from.Text).Text(to.Text).Bool(strategy == replace))
		}
		return sdk.Success, err
	}
	if strategy == routeToFailure {
		return sdk.Each(convert), nil
	}
	// Each would send errors to failure, which this configuration lacks.
	return func(s sdk.Session) error {
		for file, ok := s.Get(); ok; file, ok = s.Get() {
			if _, err := convert(s, file); err != nil {
				return err
			}
			file.Transfer(sdk.Success)
		}
		return nil
	}, nil
}
