// Package generate has the processor that makes FlowFiles out of nothing.
package generate

import (
	"bytes"
	"errors"
	"math/rand/v2"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	fileSize     = "File Size"
	batchSize    = "Batch Size"
	dataFormat   = "Data Format"
	unique       = "Unique FlowFiles"
	customText   = "Custom Text"
	characterSet = "Character Set"
	mimeType     = "Mime Type"

	formatText   = "Text"
	textAlphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 .,:;!?()-_/\n"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Descriptor: descriptor(), Start: start, Validate: validate}}
}

func descriptor() sdk.Descriptor {
	return sdk.Descriptor{
		Type: "GenerateFlowFile", FormerTypes: kit.NiFiClass("GenerateFlowFile"),
		Summary: "Makes FlowFiles with given text or random content, to test a flow or to set one off on a schedule.",
		Input:   hostabi.InputForbidden, Period: "1 min", Generator: true,
		Properties: []sdk.Property{
			{Name: fileSize, Kind: hostabi.KindSize, Default: "0B", Description: "The length of random content."},
			{Name: batchSize, Kind: hostabi.KindPositive, Default: "1", Description: "How many FlowFiles one trigger makes."},
			{
				Name: dataFormat, Allowed: []string{formatText, "Binary"}, Default: formatText,
				Description: "Whether random content is printable characters or any bytes.",
			},
			kit.Flag(unique, false, "Gives each FlowFile random content of its own. Otherwise all have the same."),
			{
				Name: customText, FormerNames: []string{"generate-ff-custom-text"}, Expressions: hostabi.ScopeEnvironment, Exposed: true,
				Description: "Content to use in place of random content, evaluated once for each batch.",
			},
			{
				Name: characterSet, FormerNames: []string{"character-set"}, Kind: hostabi.KindCharset, Default: "UTF-8",
				Description: "The encoding in which Custom Text is written.",
			},
			{Name: mimeType, FormerNames: []string{"mime-type"}, Description: "The value of the mime.type attribute."},
		},
		Dynamic: &sdk.Dynamic{
			Description: "An attribute to set, evaluated once for each batch.", Expressions: hostabi.ScopeEnvironment, Exposed: true,
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "Every FlowFile that is made."}},
		Writes:        []sdk.Attribute{{Name: "mime.type", Description: "Mime Type, if that is set."}},
	}
}

func validate(c sdk.Context) error {
	text := c.Property(customText)
	if !text.IsSet {
		return nil
	}
	if c.Property(unique).Bool() || c.Property(dataFormat).Text != formatText {
		return errors.New("with Custom Text, Data Format must be Text and Unique FlowFiles must be false")
	}
	_, err := encode(c.Property(characterSet).Text, text.Text)
	return err
}

func encode(charset, text string) ([]byte, error) {
	answer, err := sdk.Call("text.encode", sdk.Arguments().Text(charset).Text(text))
	return bytes.Clone(answer.Bytes()), kit.About(customText, err)
}

type generator struct {
	size, batch       int64
	unique            bool
	alphabet, charset string
	mimeType          string
	attributes        []string
}

func start(c sdk.Context) (sdk.Trigger, error) {
	g := &generator{
		size: c.Property(fileSize).Size(), batch: c.Property(batchSize).Int(), unique: c.Property(unique).Bool(),
		charset: c.Property(characterSet).Text, mimeType: c.Property(mimeType).Text, attributes: c.DynamicProperties(),
	}
	if c.Property(dataFormat).Text == formatText {
		g.alphabet = textAlphabet
	}
	return g.trigger, nil
}

func (g *generator) trigger(s sdk.Session) error {
	values := make([]string, len(g.attributes))
	for i, name := range g.attributes {
		value := s.Property(name)
		if value.Err != nil {
			return kit.About(name, value.Err)
		}
		values[i] = value.Text
	}
	shared, err := g.sharedContent(s)
	if err != nil {
		return err
	}
	for range g.batch {
		file := s.Create()
		if !g.unique {
			file.Append(shared, 0, hostabi.ToEnd)
		} else if err := g.writeRandom(file, rand.Int64()); err != nil {
			return err
		}
		if g.mimeType != "" {
			file.SetAttribute("mime.type", g.mimeType)
		}
		for i, name := range g.attributes {
			file.SetAttribute(name, values[i])
		}
		file.Transfer(sdk.Success)
	}
	shared.Remove()
	return nil
}

// sharedContent makes a scratch FlowFile for the batch to refer to.
func (g *generator) sharedContent(s sdk.Session) (shared sdk.FlowFile, err error) {
	shared = s.Create()
	switch text := s.Property(customText); {
	case text.Err != nil:
		err = text.Err
	case text.IsSet:
		var encoded []byte
		encoded, err = encode(g.charset, text.Text)
		_, _ = shared.Write(encoded)
	case !g.unique:
		err = g.writeRandom(shared, 0) // a fixed seed gives every instance the same content
	}
	shared.Seal()
	return shared, err
}

func (g *generator) writeRandom(file sdk.FlowFile, seed int64) error {
	_, err := sdk.Call("random.write", sdk.Arguments().Int(int64(file)).Int(g.size).Int(seed).Text(g.alphabet))
	return err
}
