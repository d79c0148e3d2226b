// Package grok has the processor that takes text apart by a Grok expression.
package grok

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	expression   = "Grok Expression"
	patterns     = "Grok Patterns"
	destination  = "Destination"
	characterSet = "Character Set"
	bufferSize   = "Maximum Buffer Size"
	namedOnly    = "Named Captures Only"
	keepEmpty    = "Keep Empty Captures"

	toAttributes = "flowfile-attribute"
	toContent    = "flowfile-content"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Validate: validate, Start: start, Descriptor: sdk.Descriptor{
		Type: "ExtractGrok", FormerTypes: kit.NiFiClass("ExtractGrok"),
		Summary: "Puts what a Grok expression captures in attributes, or in the content as JSON.",
		Properties: []sdk.Property{
			{Name: expression, Required: true, Description: "A regular expression that may use patterns, as in %{IP:client}. Its first match counts."},
			{
				Name: patterns, FormerNames: []string{"Grok Pattern file"}, Kind: hostabi.KindResource,
				Description: "Patterns of your own, each a line with a name and a regular expression, or the path of a file with them.",
			},
			{Name: destination, Default: toAttributes, Allowed: []string{toAttributes, toContent}, Description: "Where the captures go."},
			{Name: characterSet, Default: "UTF-8", Kind: hostabi.KindCharset, Description: "That of the content."},
			kit.SearchedProperty(bufferSize),
			kit.Flag(namedOnly, false, "Leaves out the patterns that name no field, which otherwise capture under their own names.", "Named captures only"),
			kit.Flag(keepEmpty, true, "Whether a pattern that took no part in the match gives null."),
		},
		Relationships: []sdk.Relationship{
			{Name: "matched", Description: "A FlowFile with its captures."},
			{Name: "unmatched", Description: "An unchanged FlowFile from which nothing was captured."},
		},
		Writes: []sdk.Attribute{
			{Name: "grok.NAME", Description: "Each capture that is not null. Several of one name read [a, b]."},
			{Name: "mime.type", Description: "application/json, if the captures are the content."},
		},
	}}}
}

func arguments(onlyNamed bool) hostabi.Fields {
	return sdk.Arguments().Text(expression).Text(patterns).Bool(onlyNamed)
}

func validate(c sdk.Context) error {
	_, err := sdk.Call("grok.check", arguments(c.Property(namedOnly).Bool()))
	return err
}

func start(c sdk.Context) (sdk.Trigger, error) {
	onlyNamed, keepsEmpty, asContent := c.Property(namedOnly).Bool(), c.Property(keepEmpty).Bool(), c.Property(destination).Text == toContent
	charset, most := c.Property(characterSet).Text, kit.SearchedSize(c, bufferSize)
	var captures []string
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		answer, err := sdk.Call("grok.extract", arguments(onlyNamed).Int(int64(file)).Text(charset).Int(most).Bool(keepsEmpty).Bool(asContent))
		if err != nil || !answer.Bool() {
			return "unmatched", err
		}
		// The answer goes stale at the first change of an attribute.
		for captures = captures[:0]; answer.More(); {
			captures = append(captures, "grok."+string(answer.Bytes()), answer.Text())
		}
		for i := 0; i < len(captures); i += 2 {
			file.SetAttribute(captures[i], captures[i+1])
		}
		if asContent {
			file.SetAttribute("mime.type", "application/json")
		}
		return "matched", nil
	}), nil
}
