package content

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const (
	useFilename = "Use Filename In Detection"

	mimeExtension, mimeCharset = "mime.extension", "mime.charset"
)

func identifyMimeType() sdk.Processor {
	return sdk.Processor{Start: startIdentifying, Descriptor: sdk.Descriptor{
		Type: "IdentifyMimeType", FormerTypes: kit.NiFiClass("IdentifyMimeType"),
		Summary: "Tells the type of the content from its first bytes.",
		Properties: []sdk.Property{
			kit.Flag(useFilename, true, "Lets the filename's extension narrow a type down. CSV and JSON are plain text without it.", "use-filename-in-detection"),
			{
				Name: "Config Strategy", FormerNames: []string{"config-strategy"}, Allowed: []string{"Preset"}, Default: "Preset",
				Description: "The types are built in. For one of your own, use RouteOnContent.",
			},
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "Every FlowFile."}},
		Writes: []sdk.Attribute{
			{Name: mimeType, Description: "The type, or application/octet-stream if it is not known."},
			{Name: mimeExtension, Description: "Its usual extension, with the dot. It may be empty."},
			{Name: mimeCharset, Description: "For a type that starts with text/, the likely character set."},
		},
	}}
}

func startIdentifying(c sdk.Context) (sdk.Trigger, error) {
	usesFilename := c.Property(useFilename).Bool()
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		var name []byte
		if usesFilename {
			name, _ = file.AttributeBytes(filename)
		}
		answer, err := sdk.Call("content.identify", sdk.Arguments().Int(int64(file)).Bytes(name))
		if err != nil {
			return "", err
		}
		file.SetAttributeBytes(mimeType, answer.Bytes())
		file.SetAttributeBytes(mimeExtension, answer.Bytes())
		if charset := answer.Bytes(); len(charset) > 0 {
			file.SetAttributeBytes(mimeCharset, charset)
		}
		return sdk.Success, nil
	}), nil
}
