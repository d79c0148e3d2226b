// Package outline holds a flow file as plain data, for programs that translate
// or edit flows. Values are as they were written, with no parameter filled in.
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
	ID       string    `json:"id" yaml:"id,omitempty"`
	Name     string    `json:"name,omitzero" yaml:"name,omitempty"`
	Comments Text      `json:"comments,omitzero" yaml:"comments,omitempty"`
	Position *Position `json:"position,omitzero" yaml:"position,omitempty,flow"`
	// Line is where the part stands in the file that it was read from.
	Line int `json:"-" yaml:"-"`
}

// Position is a place on the canvas.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Group is a process group, or the flow itself.
type Group struct {
	Identity `yaml:",inline"`
	// Contexts are declared by the flow itself.
	Contexts       []*Context `json:"parameterContexts,omitzero" yaml:"parameterContexts,omitempty"`
	Context        string     `json:"parameterContext,omitzero" yaml:"parameterContext,omitempty"`
	Parameters     Parameters `json:"parameters,omitzero" yaml:"parameters,omitempty"`
	Concurrency    string     `json:"flowFileConcurrency,omitzero" yaml:"flowFileConcurrency,omitempty"`
	OutboundPolicy string     `json:"outboundPolicy,omitzero" yaml:"outboundPolicy,omitempty"`
	// The defaults and limits for its members are set only in a draft.
	DefaultBackPressure  BackPressure `json:"defaultBackPressure,omitzero" yaml:"defaultBackPressure,omitempty,flow"`
	DefaultExpiration    string       `json:"defaultExpiration,omitzero" yaml:"defaultExpiration,omitempty"`
	RunSchedule          string       `json:"runSchedule,omitzero" yaml:"runSchedule,omitempty"`
	MaxTasks             Text         `json:"maxTasks,omitzero" yaml:"maxTasks,omitempty"`
	PenalizeNoCompletion Text         `json:"penalizeNoCompletion,omitzero" yaml:"penalizeNoCompletion,omitempty"`

	Services    []*Component  `json:"services,omitzero" yaml:"services,omitempty"`
	InputPorts  []*Component  `json:"inputPorts,omitzero" yaml:"inputPorts,omitempty"`
	OutputPorts []*Component  `json:"outputPorts,omitzero" yaml:"outputPorts,omitempty"`
	Funnels     []*Component  `json:"funnels,omitzero" yaml:"funnels,omitempty"`
	Processors  []*Component  `json:"processors,omitzero" yaml:"processors,omitempty"`
	Connections []*Connection `json:"connections,omitzero" yaml:"connections,omitempty"`
	Labels      []Label       `json:"labels,omitzero" yaml:"labels,omitempty"`
	Groups      []*Group      `json:"groups,omitzero" yaml:"groups,omitempty"`

	Parent *Group `json:"-" yaml:"-"`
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
	Type     string `json:"type,omitzero" yaml:"type,omitempty"`
	Module   string `json:"module,omitzero" yaml:"module,omitempty"`
	// Declared is the name in the type's descriptor, if Type spells that differently.
	Declared string `json:"declared,omitzero" yaml:"-"`
	// Enabled is empty, Off or, in a draft, refers to a parameter.
	Enabled       Text       `json:"enabled,omitzero" yaml:"enabled,omitempty"`
	Schedule      Schedule   `json:"schedule,omitzero" yaml:"schedule,omitempty,flow"`
	Tasks         Text       `json:"concurrentTasks,omitzero" yaml:"concurrentTasks,omitempty"`
	Penalty       string     `json:"penaltyDuration,omitzero" yaml:"penaltyDuration,omitempty"`
	Yield         string     `json:"yieldDuration,omitzero" yaml:"yieldDuration,omitempty"`
	BulletinLevel string     `json:"bulletinLevel,omitzero" yaml:"bulletinLevel,omitempty"`
	Properties    Properties `json:"properties,omitzero" yaml:"properties,omitempty"`
	Sensitive     []string   `json:"sensitiveProperties,omitzero" yaml:"sensitiveProperties,omitempty,flow"`
	// Grants has a list for each kind.
	Grants        map[string][]string `json:"grants,omitzero" yaml:"grants,omitempty,flow"`
	AutoTerminate []string            `json:"autoTerminate,omitzero" yaml:"autoTerminate,omitempty,flow"`
	Retry         Retry               `json:"retry,omitzero" yaml:"retry,omitempty,flow"`
}

// Off is what Enabled is for a component that is disabled.
const Off = "false"

// Schedule has a period or a cron expression.
type Schedule struct {
	Period   string `json:"period,omitzero" yaml:"period,omitempty"`
	Cron     string `json:"cron,omitzero" yaml:"cron,omitempty"`
	TimeZone string `json:"timeZone,omitzero" yaml:"timeZone,omitempty"`
}

// Retry says which relationships are tried again.
type Retry struct {
	Relationships []string `json:"relationships,omitzero" yaml:"relationships,omitempty"`
	Count         Text     `json:"count,omitzero" yaml:"count,omitempty"`
	Backoff       string   `json:"backoff,omitzero" yaml:"backoff,omitempty"`
	MaxBackoff    string   `json:"maxBackoff,omitzero" yaml:"maxBackoff,omitempty"`
}

// Connection joins two nodes.
type Connection struct {
	Identity      `yaml:",inline"`
	From          string       `json:"from" yaml:"from"`
	Relationships []string     `json:"relationships,omitzero" yaml:"relationships,omitempty,flow"`
	To            string       `json:"to" yaml:"to"`
	BackPressure  BackPressure `json:"backPressure,omitzero" yaml:"backPressure,omitempty,flow"`
	Expiration    string       `json:"expiration,omitzero" yaml:"expiration,omitempty"`
	Prioritizers  []string     `json:"prioritizers,omitzero" yaml:"prioritizers,omitempty,flow"`
}

// BackPressure holds the thresholds of a connection.
type BackPressure struct {
	Count Text   `json:"count,omitzero" yaml:"count,omitempty"`
	Size  string `json:"size,omitzero" yaml:"size,omitempty"`
}

// Label is a note on the canvas.
type Label struct {
	Text     Text      `json:"text" yaml:"text"`
	Position *Position `json:"position,omitzero" yaml:"position,omitempty,flow"`
	Width    float64   `json:"width,omitzero" yaml:"width,omitempty"`
	Height   float64   `json:"height,omitzero" yaml:"height,omitempty"`
}

// Context is a parameter context.
type Context struct {
	Name       string     `json:"name" yaml:"name"`
	Comments   Text       `json:"comments,omitzero" yaml:"comments,omitempty"`
	Inherits   []string   `json:"inherits,omitzero" yaml:"inherits,omitempty,flow"`
	Parameters Parameters `json:"parameters,omitzero" yaml:"parameters,omitempty"`
}

// Parameter has at most one of Value, Env and File.
type Parameter struct {
	Name      string `json:"name" yaml:"-"`
	Value     *Text  `json:"value,omitzero" yaml:"value,omitempty"`
	Env       string `json:"env,omitzero" yaml:"env,omitempty"`
	File      string `json:"file,omitzero" yaml:"file,omitempty"`
	Sensitive bool   `json:"sensitive,omitzero" yaml:"sensitive,omitempty"`
	Comments  Text   `json:"comments,omitzero" yaml:"comments,omitempty"`
}

// Parameters is written as a mapping, in order.
type Parameters []Parameter

// MarshalYAML implements yaml.Marshaler.
func (p Parameters) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, parameter := range p {
		value := new(yaml.Node)
		if parameter.Value != nil && !parameter.Sensitive && parameter.Comments == "" {
			value = parameter.Value.Node()
		} else if err := value.Encode(parameter); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, Text(parameter.Name).Node(), value)
	}
	return mapping, nil
}

// Property is one that is set.
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Declared is the name in the type's descriptor, if Name spells that differently.
	Declared string `json:"declared,omitzero"`
}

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
		mapping.Content = append(mapping.Content, Text(property.Name).Node(), Text(property.Value).Node())
	}
	return mapping, nil
}

// Text is any text, written so that it is read back unchanged.
type Text string

// MarshalYAML implements yaml.Marshaler.
func (t Text) MarshalYAML() (any, error) { return t.Node(), nil }

var needsNoQuotes = regexp.MustCompile(`^(true|false|0|[1-9]\d{0,8})$`)

// Node gives the scalar that holds the text.
func (t Text) Node() *yaml.Node {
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
