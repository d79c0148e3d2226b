// Package reference turns component descriptors into the catalogue that
// `weir components` prints and into the pages of docs/components.
package reference

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi"
)

// Find returns the component of a type, or of a former name, in any letter case.
func Find(descriptors []hostabi.Descriptor, name string) (hostabi.Descriptor, error) {
	matches := func(candidate string) bool { return strings.EqualFold(candidate, name) }
	for _, descriptor := range descriptors {
		if matches(descriptor.Type) || slices.ContainsFunc(descriptor.FormerTypes, matches) {
			return descriptor, nil
		}
	}
	return hostabi.Descriptor{}, fmt.Errorf("there is no component type %q; `weir components` lists them", name)
}

// List renders a line for each component.
func List(descriptors []hostabi.Descriptor) string {
	table := terminal.Table{{"TYPE", "KIND", "SUMMARY"}}
	for _, descriptor := range descriptors {
		table.Add(descriptor.Type, kind(descriptor), firstSentence(descriptor.Summary))
	}
	return table.String()
}

// Text renders one component for a terminal.
func Text(descriptor hostabi.Descriptor) string {
	var text strings.Builder
	terminal.Printf(&text, "%s (%s)", descriptor.Type, kind(descriptor))
	terminal.Printf(&text, "%s", descriptor.Summary)
	for _, trait := range traits(descriptor) {
		terminal.Printf(&text, "%s", trait)
	}
	for _, section := range sections(descriptor) {
		fmt.Fprintf(&text, "\n%s:\n", section.title)
		for _, entry := range section.entries {
			if entry.details == "" {
				terminal.Printf(&text, "  %s", entry.name)
			} else {
				terminal.Printf(&text, "  %s (%s)", entry.name, entry.details)
			}
			if entry.description != "" {
				terminal.Printf(&text, "      %s", entry.description)
			}
		}
	}
	return text.String()
}

type section struct {
	title   string
	entries []entry
}

type entry struct{ name, details, description string }

func sections(d hostabi.Descriptor) []section {
	var properties, relationships, attributes []entry
	for _, property := range d.Properties {
		properties = append(properties, entry{property.Name, details(property), property.Description})
	}
	for _, relationship := range d.Relationships {
		relationships = append(relationships, entry{relationship.Name, conditions(relationship.When), relationship.Description})
	}
	if d.Numbered != "" {
		relationships = append(relationships, entry{name: "1, 2, …", description: "As many as " + d.Numbered + " says."})
	}
	if dynamic := d.Dynamic; dynamic != nil {
		properties = append(properties, entry{"any other name", details(hostabi.Property{Kind: dynamic.Kind, Expressions: dynamic.Expressions}), dynamic.Description})
		if dynamic.Routes {
			relationships = append(relationships, entry{"a property's name", conditions(dynamic.RoutesWhen), "One for each property that the flow names."})
		}
	}
	for _, attribute := range d.Writes {
		attributes = append(attributes, entry{name: attribute.Name, description: attribute.Description})
	}
	all := []section{{"Properties", properties}, {"Relationships", relationships}, {"Attributes written", attributes}}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.entries) == 0 })
}

// phrases collects the statements that apply.
type phrases []string

func (p *phrases) addIf(applies bool, phrase string) {
	if applies {
		*p = append(*p, phrase)
	}
}

func details(property hostabi.Property) string {
	var all phrases
	all.addIf(property.Required && property.Default == "", "required")
	all.addIf(property.Kind != "", cmp.Or(kindNames[property.Kind], string(property.Kind)))
	all.addIf(property.Service != "", "names a "+property.Service)
	all.addIf(len(property.Allowed) > 0, "one of "+code(property.Allowed, ", "))
	all.addIf(property.Default != "", "default `"+property.Default+"`")
	all.addIf(property.NiFiDefault != "", "`"+property.NiFiDefault+"` behaves as NiFi's default")
	all.addIf(property.Extension, "not in NiFi")
	all.addIf(property.Sensitive, "sensitive")
	all.addIf(property.Expressions == hostabi.ScopeFlowFile, "expressions with attributes")
	all.addIf(property.Expressions == hostabi.ScopeEnvironment, "expressions without attributes")
	all.addIf(len(property.When) > 0, conditions(property.When))
	all.addIf(len(property.FormerNames) > 0, "formerly "+code(property.FormerNames, ", "))
	return strings.Join(all, "; ")
}

var kindNames = map[hostabi.Kind]string{
	hostabi.KindCount:    "integer from 0",
	hostabi.KindPositive: "integer from 1",
	hostabi.KindRegex:    "regular expression",
	hostabi.KindResource: "text or file",
	hostabi.KindCharset:  "character set",
}

func traits(d hostabi.Descriptor) []string {
	var all phrases
	all.addIf(d.IsService(), "Provides "+strings.Join(d.Provides, ", ")+".")
	all.addIf(d.Input == hostabi.InputForbidden, "Takes no input.")
	all.addIf(d.Input == hostabi.InputAllowed, "Input is optional.")
	all.addIf(d.Period != "", "Runs every "+d.Period+" by default.")
	all.addIf(d.Serial, "Runs one task at a time.")
	all.addIf(len(d.Needs) > 0, "Needs grants: "+code(d.Needs, ", ")+".")
	all.addIf(len(d.FormerTypes) > 0, "Formerly "+code(d.FormerTypes, ", ")+".")
	return all
}

func conditions(when []hostabi.Condition) string {
	if len(when) == 0 {
		return ""
	}
	parts := make([]string, len(when))
	for i, condition := range when {
		parts[i] = condition.Property + " is " + cmp.Or(code(condition.Values, " or "), "set")
	}
	return "when " + strings.Join(parts, " and ")
}

func code[T ~string](values []T, separator string) string {
	spans := make([]string, len(values))
	for i, value := range values {
		spans[i] = "`" + string(value) + "`"
	}
	return strings.Join(spans, separator)
}

func kind(d hostabi.Descriptor) string {
	if d.IsService() {
		return "service"
	}
	return "processor"
}

func firstSentence(text string) string {
	if end := strings.Index(text, ". "); end >= 0 {
		return text[:end+1]
	}
	return text
}
