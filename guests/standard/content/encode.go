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
			encodingMode(),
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
		Relationships: encodingOutcomes(),
	}}
}

func base64EncodeContent() sdk.Processor {
	return sdk.Processor{Start: startBase64, Descriptor: sdk.Descriptor{
		Type: "Base64EncodeContent", FormerTypes: kit.NiFiClass("Base64EncodeContent"),
		Summary:       "Turns the content into Base64 or back, for flows from NiFi 1. Lines have 76 characters and end with CR LF. EncodeContent does more.",
		Properties:    []sdk.Property{encodingMode()},
		Relationships: encodingOutcomes(),
	}}
}

func encodingMode() sdk.Property {
	return sdk.Property{Name: mode, Allowed: []string{encode, decode}, Default: encode, Description: "Which of the two to do."}
}

func encodingOutcomes() []sdk.Relationship {
	return []sdk.Relationship{
		{Name: sdk.Success, Description: "FlowFiles with their new content."},
		{Name: sdk.Failure, Description: "Unchanged FlowFiles that are not in the encoding."},
	}
}

func decoder(name string) sdk.Trigger {
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		_, err := sdk.Call("content.decode", rewrite(file).Text(name))
		return sdk.Success, err
	})
}

func startBase64(c sdk.Context) (sdk.Trigger, error) {
	const mailLine = 76
	if c.Property(mode).Text == decode {
		return decoder(base64), nil
	}
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		_, err := sdk.Call("content.encode", rewrite(file).Text(base64).Int(mailLine).Bool(true))
		return sdk.Success, err
	}), nil
}

func startEncoder(c sdk.Context) (sdk.Trigger, error) {
	name := c.Property(encoding).Text
	if c.Property(mode).Text == decode {
		return decoder(name), nil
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
