package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/runtime/flowcase"
)

// print writes what NiFi did, ready to paste into the case.
func (t *trial) print(subject string) error {
	fmt.Println("#", subject)
	for _, problem := range t.invalid {
		fmt.Printf("    # invalid: %q\n", problem)
	}
	for i, outcome := range t.outcomes {
		if len(t.outcomes) > 1 {
			fmt.Println("    # step", i+1)
		}
		for _, failure := range outcome.Failures {
			fmt.Printf("    # threw: %q\n", failure.Message)
		}
		if len(outcome.Queued) > 0 {
			fmt.Println("    # queued:", len(outcome.Queued))
		}
		outputs := masked(outcome, t.directory).Outputs
		if len(outputs) > 0 {
			fmt.Println("    expect:")
		}
		for _, relationship := range slices.Sorted(maps.Keys(outputs)) {
			fmt.Printf("      %s:\n", relationship)
			for _, file := range outputs[relationship] {
				line, err := oneLine(notable(file, t.Steps[i].Input))
				if err != nil {
					return err
				}
				fmt.Print("        - ", line)
			}
		}
	}
	return nil
}

func isSteady(masked string) bool {
	return masked != someValue && !strings.Contains(masked, someUUID) && !strings.Contains(masked, "<dir>")
}

// notable leaves out what varies, and the attributes that every input had already.
func notable(file flowcase.FlowFile, inputs []flowcase.Input) (expected flowcase.Expected) {
	common := map[string]string{"path": "./"}
	if len(inputs) > 0 {
		maps.Copy(common, inputs[0].Attributes.Values())
	}
	for _, input := range inputs {
		given := input.Attributes.Values()
		maps.DeleteFunc(common, func(name, value string) bool { return name != "path" && given[name] != value })
	}
	attributes := map[string]*flowcase.Value{}
	for name := range common {
		attributes[name] = nil
	}
	for name, value := range file.Attributes {
		attributes[name] = &flowcase.Value{Equals: &value}
		if before, had := common[name]; had && before == value || !isSteady(value) {
			delete(attributes, name)
		}
	}
	if isSteady(string(file.Content)) {
		expected.Content = flowcase.ContentOf(file.Content)
	}
	if expected.Attributes = flowcase.MapOf(attributes); file.Penalty > 0 {
		expected.Penalized = "true"
	}
	return expected
}

func oneLine(expected flowcase.Expected) (string, error) {
	attributes := &yaml.Node{Kind: yaml.MappingNode}
	for _, attribute := range expected.Attributes {
		value := &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
		if attribute.Value != nil {
			value = textNode(*attribute.Value.Equals)
		}
		attributes.Content = append(attributes.Content, textNode(attribute.Name), value)
	}
	file := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	add := func(key string, value *yaml.Node) { file.Content = append(file.Content, textNode(key), value) }
	if expected.Text != nil {
		add("content", textNode(*expected.Text))
	} else if expected.Base64 != nil {
		add("base64", textNode(*expected.Base64))
	}
	if len(attributes.Content) > 0 {
		add("attributes", attributes)
	}
	if expected.Penalized != "" {
		add("penalized", textNode(expected.Penalized))
	}
	line, err := yaml.Marshal(file)
	return string(line), err
}

var needsNoQuotes = regexp.MustCompile(`^(\d+|true|false)$`)

// textNode spares the quotes that a case file, where every value is text, does not need.
func textNode(text string) *yaml.Node {
	if needsNoQuotes.MatchString(text) {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
