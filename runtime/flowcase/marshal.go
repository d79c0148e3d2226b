package flowcase

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Marshal writes the suite as a case file.
func (s *Suite) Marshal() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(encode(reflect.ValueOf(s))), encoder.Close())
	return text.Bytes(), err
}

// encode picks each text's style itself: the YAML library writes some, such as
// one that starts with a tab, as blocks that it cannot read back.
func encode(value reflect.Value) *yaml.Node {
	if value.Kind() == reflect.Pointer && value.IsNil() {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	switch known := value.Interface().(type) {
	case *yaml.Node:
		return withoutAliases(known)
	case interface{ encode() *yaml.Node }:
		return known.encode()
	case time.Time:
		return textNode(known.Format(time.RFC3339Nano), 0)
	case bool, int, time.Duration:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(known)}
	case Value:
		if known.Equals != nil && known.Matches == "" {
			return textNode(*known.Equals, 0)
		}
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	switch value.Kind() {
	case reflect.Pointer:
		return encode(value.Elem())
	case reflect.String:
		return textNode(value.String(), 0)
	case reflect.Slice:
		node.Kind = yaml.SequenceNode
		for i := range value.Len() {
			node.Content = append(node.Content, encode(value.Index(i)))
		}
	default:
		keys, fields := keyedFields(value)
		for i, field := range fields {
			if !field.IsZero() {
				node.Content = append(node.Content, textNode(keys[i], 0), encode(field))
			}
		}
	}
	return node
}

func (m Map[T]) encode() *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range m {
		node.Content = append(node.Content, textNode(entry.Name, 0), encode(reflect.ValueOf(entry.Value)))
	}
	return node
}

// withoutAliases copies a node, whose anchors may lie outside it.
func withoutAliases(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	plain := *node
	plain.Anchor, plain.Content = "", nil
	for _, child := range node.Content {
		plain.Content = append(plain.Content, withoutAliases(child))
	}
	return &plain
}

func textNode(text string, line int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
	isOdd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if strings.ContainsFunc(text, isOdd) || text == "<<" || strings.TrimLeft(text, " \n") != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
