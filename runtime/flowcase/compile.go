package flowcase

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/nifi"
)

// compile checks the flow at a path, or else one that holds only the component
// under test. The problems are that file's.
func (t *trial) compile(catalog flow.Catalog, path string) (*flow.Plan, flow.Problems, error) {
	options := flow.Options{Catalog: catalog, OpenEnds: t.suite.Flow == "", Resolve: func(flow.ParameterSource) (string, error) {
		return "", errors.New("a test reads no environment variable, file or sealed value; give it under parameters")
	}}
	read := t.readComponent
	if t.suite.Flow != "" {
		read, options.Parameters = t.readFlow, map[string]string{}
		for _, parameter := range t.Parameters {
			options.Parameters[parameter.Name] = t.expand(parameter.Value)
		}
	}
	document, err := read(catalog, path)
	if problems, malformed := errors.AsType[flow.Problems](err); malformed {
		return nil, nil, &FileError{path, problems}
	} else if err != nil {
		return nil, nil, err
	}
	for _, lookup := range t.Lookups {
		if !document.ReplaceService(lookup.Name, standInType(lookup.Name)) {
			return nil, nil, t.suite.mistake(lookup.Line, "lookups: the flow has no service %q", lookup.Name)
		}
	}
	plan, problems := flow.Compile(document, options)
	return plan, problems, nil
}

func (t *trial) readFlow(catalog flow.Catalog, path string) (*flow.Document, error) {
	source, err := readSource(path)
	if err != nil {
		return nil, t.suite.mistake(t.suite.Line, "flow: %v", err)
	}
	if nifi.Detect(source) {
		imported, err := nifi.Import(source, catalog)
		if err != nil {
			return nil, err
		}
		source, t.translated = imported.YAML, true
	}
	return orProblems(flow.Parse(source))
}

func orProblems(document *flow.Document, problems flow.Problems) (*flow.Document, error) {
	if document == nil {
		return nil, problems
	}
	return document, nil
}

// readComponent puts a flow together from the case's own nodes, so that
// problems have the case file's lines.
func (t *trial) readComponent(catalog flow.Catalog, _ string) (*flow.Document, error) {
	descriptor, err := t.findType(catalog)
	if err != nil {
		return nil, err
	}
	text := func(value string) *yaml.Node { return textNode(value, t.Line) }
	properties := t.mapping()
	for _, property := range t.Properties {
		properties.Content = append(properties.Content, textNode(property.Name, property.Line), textNode(*property.Value, property.Line))
	}
	component := t.mapping(text("name"), text(descriptor.Type), text("type"), text(descriptor.Type), text("module"), text(t.suite.Module), text("properties"), properties)
	if t.Settings.index("grants") < 0 {
		grants := t.mapping(text("files"), text("."), text("http"), text(anyHost[0]), text("sockets"), text(anyHost[0]))
		component.Content = append(component.Content, text("grants"), grants)
	}
	for _, setting := range t.Settings {
		if setting.Value != nil {
			component.Content = append(component.Content, textNode(setting.Name, setting.Line), setting.Value)
		}
	}
	parameters := t.mapping()
	for _, parameter := range (Map[string]{{"dir", t.directory, t.Line}}).with(t.Parameters) {
		parameters.Content = append(parameters.Content, textNode(parameter.Name, parameter.Line), textNode(t.expand(parameter.Value), parameter.Line))
	}
	services, processors := &yaml.Node{Kind: yaml.SequenceNode, Content: slices.Clone(t.Services)}, &yaml.Node{Kind: yaml.SequenceNode}
	for _, lookup := range t.Lookups {
		if byName(t.Services).index(lookup.Name) < 0 {
			services.Content = append(services.Content, t.mapping(text("name"), text(lookup.Name), text("type"), text(standInType(lookup.Name))))
		}
	}
	if descriptor.IsService() {
		services.Content = append(services.Content, component)
	} else {
		processors.Content = append(processors.Content, component)
	}
	t.subject = descriptor.Type
	return orProblems(flow.FromTree(t.mapping(text("parameters"), parameters, text("services"), services, text("processors"), processors)))
}

func (t *trial) mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Line: t.Line, Content: keysAndValues}
}

// findType gives the type under test. A mistake here is not the invalid setting
// that a case may expect.
func (t *trial) findType(catalog flow.Catalog) (*hostabi.Descriptor, error) {
	s := t.suite
	types, err := catalog.Types(s.Module)
	if err != nil {
		return nil, s.mistake(s.Line, "module %q: %v", s.Module, err)
	}
	var names []string
	for _, kind := range types {
		names = append(names, kind.Descriptor.Type)
	}
	if s.Type == "" && len(names) != 1 {
		return nil, s.mistake(s.Line, "the module has the types %s; name one with type", strings.Join(names, ", "))
	}
	if found := flow.FindType(types, cmp.Or(s.Type, names[0])); found != nil {
		return found, nil
	}
	return nil, s.mistake(s.Line, "there is no type %q%s", s.Type, flow.Advice(s.Type, names))
}
