package text

import (
	"errors"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	matchRequirement  = "Match Requirement"
	contentBufferSize = "Content Buffer Size"

	matchExactly, containMatch = "content must match exactly", "content must contain match"

	contentRoute = "RouteOnContent.Route"
)

func routeOnContent() sdk.Processor {
	return sdk.Processor{Start: startContentRouter, Validate: validateContentRouter, Descriptor: sdk.Descriptor{
		Type: "RouteOnContent", FormerTypes: kit.NiFiClass("RouteOnContent"),
		Summary: "Sends a copy of a FlowFile to each relationship whose regular expression matches the content.",
		Properties: []sdk.Property{
			{
				Name: matchRequirement, Allowed: []string{matchExactly, containMatch}, Default: matchExactly,
				Description: "Whether a pattern must match all that is searched, or any part.",
			},
			charsetProperty(),
			kit.SearchedProperty(contentBufferSize),
		},
		Dynamic: &sdk.Dynamic{
			Description: "A regular expression. What an expression in it gives is plain text.",
			Kind:        hostabi.KindRegex, Expressions: hostabi.ScopeFlowFile, Routes: true,
		},
		Relationships: []sdk.Relationship{{Name: unmatched, Description: "FlowFiles that no pattern matches."}},
		Writes:        []sdk.Attribute{{Name: contentRoute, Description: "The relationship that the FlowFile took."}},
	}}
}

func validateContentRouter(c sdk.Context) error {
	if slices.Contains(c.DynamicProperties(), unmatched) {
		return about(unmatched, errors.New("that relationship is for content that no pattern matches; choose another name"))
	}
	return nil
}

func startContentRouter(c sdk.Context) (sdk.Trigger, error) {
	charset, size, exactly := c.Property(characterSet).Text, kit.SearchedSize(c, contentBufferSize), c.Property(matchRequirement).Text == matchExactly
	routes := dynamicSettings(c)
	var (
		arguments hostabi.Fields
		met       []string
	)
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		arguments = arguments[:0].Int(int64(file)).Text(charset).Int(size).Bool(exactly)
		for _, route := range routes {
			pattern, err := route.pattern(file)
			if err != nil {
				return "", err
			}
			arguments = arguments.Text(pattern)
		}
		answer, err := sdk.Call("text.match", arguments)
		if err != nil {
			return "", err
		}
		met = met[:0]
		for _, route := range routes {
			if answer.Bool() {
				met = append(met, route.name)
			}
		}
		if len(met) == 0 {
			met = append(met, unmatched)
		}
		for _, other := range met[1:] {
			send(file.Clone(), contentRoute, other)
		}
		send(file, contentRoute, met[0])
		return "", nil
	}), nil
}
