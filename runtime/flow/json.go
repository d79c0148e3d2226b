package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	jsonStart     = regexp.MustCompile(`^\s*(//.*\s*)*\{\s*["/]`)
	jsonCharacter = regexp.MustCompile(`invalid character '(\\.*?|.)'`)
)

// parseJSON builds the tree that the YAML parser would, had it not trouble with
// some valid JSON, such as surrogate pairs and long keys. It gives neither a
// tree nor a problem for text that does not start like JSON.
func parseJSON(text string) (*yaml.Node, *Problem) {
	if !jsonStart.MatchString(text) {
		return nil, nil
	}
	place := newCursor(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		// The character itself may be part of a secret.
		message := jsonCharacter.ReplaceAllString(syntax.Error(), "unexpected character")
		if rest := text[place.toOffset(int(syntax.Offset)-1).offset:]; strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") {
			message = "JSON has no comments; use the key comments, or write the flow in YAML"
		}
		return nil, problemAt(place.line, "this is not valid JSON: %s", message)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	top := new(yaml.Node)
	for open := []*yaml.Node{top}; len(open) > 1 || top.Content == nil; {
		place.toOffset(len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:")))
		token, err := decoder.Token()
		if err != nil {
			return nil, problemAt(place.line, "this is not valid JSON")
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		node, parent := jsonNode(token), open[len(open)-1]
		node.Line, node.Column = place.line, place.column
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
	return top.Content[0], nil
}

func jsonNode(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return &yaml.Node{Kind: yaml.MappingNode}
	case json.Delim('['):
		return &yaml.Node{Kind: yaml.SequenceNode}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if text, ok := token.(string); ok {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
}
