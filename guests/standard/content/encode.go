package content

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	encoding       = "Encoding"
	lineOutputMode = "Line Output Mode"
	lineLength     = "Encoded Line Length"

	encode, decode            = "Encode", "Decode"
	base64, base32, hex       = "base64", "base32", "hex"
	singleLine, multipleLines = "SINGLE_LINE", "MULTIPLE_LINES"
)

func encodeContent() sdk.Processor {
	return sdk.Processor{Start: startEncoder, Descriptor: sdk.Descriptor{
		Type: "EncodeContent", FormerTypes: kit.NiFiClass("EncodeContent"),
		Summary: "Turns the content into Base64, Base32 or hexadecimal text, or back.",
		Properties: []sdk.Property{
			{Name: mode, Allowed: []string{encode, decode}, Default: encode, Description: "Which of the two to do."},
			{
				Name: encoding, Allowed: []string{base64, base32, hex}, Default: base64,
				Description: "Decoding passes over white space, needs no padding, and also takes Base64's alphabet for URLs.",
			},
			{
				Name: lineOutputMode, Allowed: []string{singleLine, multipleLines}, Default: singleLine,
				When:        append(kit.When(mode, encode), kit.When(encoding, base64, base32)...),
				Description: "Whether the text is broken into lines, each of which ends with a line feed.",
			},
			{
				Name: lineLength, Kind: hostabi.KindPositive, Default: "76", Expressions: hostabi.ScopeFlowFile, When: kit.When(lineOutputMode, multipleLines),
				Description: "The characters in a line, rounded down to a multiple of 4, or of 8 for Base32.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "FlowFiles with their new content."},
			{Name: sdk.Failure, Description: "Unchanged FlowFiles that are not in the encoding."},
		},
	}}
}

func startEncoder(c sdk.Context) (sdk.Trigger, error) {
	name := c.Property(encoding).Text
	if c.Property(mode).Text == decode {
		return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
			_, err := sdk.Call("content.decode", rewrite(file).Text(name))
			return sdk.Success, err
		}), nil
	}
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		length, err := file.Property(lineLength).ParseInt()
		if err != nil {
			return "", kit.About(lineLength, err)
		}
		_, err = sdk.Call("content.encode", rewrite(file).Text(name).Int(length))
		return sdk.Success, err
	}), nil
}
