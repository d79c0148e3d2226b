// Package outline holds a flow file as plain data, for programs that translate
// flows. Values are as they were written, with no parameter filled in.
package outline

import (
	"cmp"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi/units"
)

// Identity is what every part of a flow has.
type Identity struct {
	ID       string    `yaml:"id,omitempty"`
	Name     string    `yaml:"name,omitempty"`
	Comments Text      `yaml:"comments,omitempty"`
	Position *Position `yaml:"position,omitempty,flow"`
	// Line is where the part stands in the file that it was read from.
	Line int `yaml:"-"`
}

// Position is a place on the canvas.
type Position struct{ X, Y float64 }

// Group is a process group, or the flow itself.
type Group struct {
	Identity `yaml:",inline"`
	// Contexts are declared by the flow itself.
	Contexts       []*Context    `yaml:"parameterContexts,omitempty"`
	Context        string        `yaml:"parameterContext,omitempty"`
	Parameters     Parameters    `yaml:"parameters,omitempty"`
	Concurrency    string        `yaml:"flowFileConcurrency,omitempty"`
	OutboundPolicy string        `yaml:"outboundPolicy,omitempty"`
	Services       []*Component  `yaml:"services,omitempty"`
	InputPorts     []*Component  `yaml:"inputPorts,omitempty"`
	OutputPorts    []*Component  `yaml:"outputPorts,omitempty"`
	Funnels        []*Component  `yaml:"funnels,omitempty"`
	Processors     []*Component  `yaml:"processors,omitempty"`
	Connections    []*Connection `yaml:"connections,omitempty"`
	Labels         []Label       `yaml:"labels,omitempty"`
	Groups         []*Group      `yaml:"groups,omitempty"`

	Parent *Group `yaml:"-"`
}

// All yields a group and then those below it.
func (g *Group) All() iter.Seq[*Group] {
	return func(yield func(*Group) bool) { g.visit(yield) }
}

func (g *Group) visit(yield func(*Group) bool) bool {
	return yield(g) && !slices.ContainsFunc(g.Groups, func(child *Group) bool { return !child.visit(yield) })
}

// Nodes lists the members that connections can join.
func (g *Group) Nodes() []*Component {
	return slices.Concat(g.InputPorts, g.OutputPorts, g.Funnels, g.Processors)
}

// Typed lists the members that have a type and properties.
func (g *Group) Typed() []*Component { return slices.Concat(g.Services, g.Processors) }

// Component is a processor, a service, a port or a funnel.
type Component struct {
	Identity `yaml:",inline"`
	Type     string `yaml:"type,omitempty"`
	Module   string `yaml:"module,omitempty"`
	// Disabled is written as "enabled: false".
	Disabled      Negated    `yaml:"enabled,omitempty"`
	Schedule      Schedule   `yaml:"schedule,omitempty,flow"`
	Tasks         Text       `yaml:"concurrentTasks,omitempty"`
	Penalty       string     `yaml:"penaltyDuration,omitempty"`
	Yield         string     `yaml:"yieldDuration,omitempty"`
	BulletinLevel string     `yaml:"bulletinLevel,omitempty"`
	Properties    Properties `yaml:"properties,omitempty"`
	Sensitive     []string   `yaml:"sensitiveProperties,omitempty,flow"`
	AutoTerminate []string   `yaml:"autoTerminate,omitempty,flow"`
	Retry         Retry      `yaml:"retry,omitempty,flow"`
}

// Schedule has a period or a cron expression.
type Schedule struct {
	Period   string `yaml:"period,omitempty"`
	Cron     string `yaml:"cron,omitempty"`
	TimeZone string `yaml:"timeZone,omitempty"`
}

// Retry says which relationships are tried again.
type Retry struct {
	Relationships []string `yaml:"relationships,omitempty"`
	Count         Text     `yaml:"count,omitempty"`
	Backoff       string   `yaml:"backoff,omitempty"`
	MaxBackoff    string   `yaml:"maxBackoff,omitempty"`
}

// Connection joins two nodes.
type Connection struct {
	Identity      `yaml:",inline"`
	From          string       `yaml:"from"`
	Relationships []string     `yaml:"relationships,omitempty,flow"`
	To            string       `yaml:"to"`
	BackPressure  BackPressure `yaml:"backPressure,omitempty,flow"`
	Expiration    string       `yaml:"expiration,omitempty"`
	Prioritizers  []string     `yaml:"prioritizers,omitempty,flow"`
}

// BackPressure holds the thresholds of a connection.
type BackPressure struct {
	Count Text   `yaml:"count,omitempty"`
	Size  string `yaml:"size,omitempty"`
}

// Label is a note on the canvas.
type Label struct {
	Text     Text      `yaml:"text"`
	Position *Position `yaml:"position,omitempty,flow"`
	Width    float64   `yaml:"width,omitempty"`
	Height   float64   `yaml:"height,omitempty"`
}

// Context is a parameter context.
type Context struct {
	Name       string     `yaml:"name"`
	Comments   Text       `yaml:"comments,omitempty"`
	Inherits   []string   `yaml:"inherits,omitempty,flow"`
	Parameters Parameters `yaml:"parameters,omitempty"`
}

// Parameter has at most one of Value, Env and File.
type Parameter struct {
	Name      string `yaml:"-"`
	Value     *Text  `yaml:"value,omitempty"`
	Env       string `yaml:"env,omitempty"`
	File      string `yaml:"file,omitempty"`
	Sensitive bool   `yaml:"sensitive,omitempty"`
	Comments  Text   `yaml:"comments,omitempty"`
}

// Parameters is written as a mapping, in order.
type Parameters []Parameter

// MarshalYAML implements yaml.Marshaler.
func (p Parameters) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, parameter := range p {
		value := new(yaml.Node)
		if parameter.Value != nil && !parameter.Sensitive && parameter.Comments == "" {
			value = parameter.Value.node()
		} else if err := value.Encode(parameter); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, Text(parameter.Name).node(), value)
	}
	return mapping, nil
}

// Property is one that is set.
type Property struct{ Name, Value string }

// Properties is written as a mapping, in order.
type Properties []Property

// Get gives a property's value by its exact name.
func (p Properties) Get(name string) (string, bool) {
	if i := slices.IndexFunc(p, func(property Property) bool { return property.Name == name }); i >= 0 {
		return p[i].Value, true
	}
	return "", false
}

// MarshalYAML implements yaml.Marshaler.
func (p Properties) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, property := range p {
		mapping.Content = append(mapping.Content, Text(property.Name).node(), Text(property.Value).node())
	}
	return mapping, nil
}

// Negated is written as its opposite.
type Negated bool

// MarshalYAML implements yaml.Marshaler.
func (n Negated) MarshalYAML() (any, error) { return !bool(n), nil }

// Text is any text, written so that it is read back unchanged.
type Text string

// MarshalYAML implements yaml.Marshaler.
func (t Text) MarshalYAML() (any, error) { return t.node(), nil }

var needsNoQuotes = regexp.MustCompile(`^(true|false|0|[1-9]\d{0,8})$`)

func (t Text) node() *yaml.Node {
	text := string(t)
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case needsNoQuotes.MatchString(text):
		node.Tag = ""
	// The library writes these wrongly as blocks, and "<<" as a merge.
	case strings.TrimLeft(text, " \t\r\n") != text, strings.ContainsAny(text, "\u0085\u2028\u2029"), text == "<<":
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// YAML writes the flow file whose outermost group is g, unless that is larger than limit.
func (g *Group) YAML(limit int64) ([]byte, error) {
	out := &boundedBuffer{limit: limit}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(g); err != nil {
		return nil, cmp.Or(out.err, err)
	}
	err := encoder.Close()
	return out.data, cmp.Or(out.err, err)
}

type boundedBuffer struct {
	data  []byte
	limit int64
	err   error
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if int64(len(b.data)+len(data)) > b.limit {
		b.err = errors.New("as a flow file, it would be larger than the limit of " + units.FormatSize(b.limit))
		return 0, b.err
	}
	b.data = append(b.data, data...)
	return len(data), nil
}

// MarshalYAML implements yaml.Marshaler. The library would put the key y in quotes.
func (p Position) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, text := range []string{"x", strconv.FormatFloat(p.X, 'f', -1, 64), "y", strconv.FormatFloat(p.Y, 'f', -1, 64)} {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: text})
	}
	return mapping, nil
}
