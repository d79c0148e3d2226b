package flowcase

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

// Marshal writes the suite as a case file.
func (s *Suite) Marshal() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(s), encoder.Close())
	return text.Bytes(), err
}

// MarshalYAML implements [yaml.Marshaler].
func (m Map[T]) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range m {
		value := new(yaml.Node)
		if err := value.Encode(entry.Value); err != nil {
			return nil, err
		}
		node.Content = append(node.Content, textNode(entry.Name, 0), value)
	}
	return node, nil
}

// MarshalYAML implements [yaml.Marshaler].
func (v Value) MarshalYAML() (any, error) {
	if v.Equals != nil && v.Matches == "" {
		return *v.Equals, nil
	}
	type longForm Value
	return longForm(v), nil
}

func textNode(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
}
