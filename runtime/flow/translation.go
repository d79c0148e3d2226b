package flow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// ReadYAML gives the syntax tree of any file, within the limits of a flow file.
func ReadYAML(source []byte) (*yaml.Node, error) {
	_, tree, problem := readTree(source)
	if problem != nil {
		return nil, Problems{*problem}
	}
	return tree, nil
}

// IsParameterName reports whether a parameter may have a name.
func IsParameterName(name string) bool { return parameterName.MatchString(name) }

// Unchecked is a catalog without the components' own checks.
type Unchecked struct{ Catalog }

// Check implements Catalog.
func (Unchecked) Check(*Component) Problems { return nil }

// Names finds types and properties under every name that a flow file may use.
type Names struct{ types *typeIndex }

// NewNames is for one goroutine.
func NewNames(catalog Catalog) Names { return Names{newTypeIndex(catalog, new(report))} }

func (n Names) find(c *outline.Component) *typeInfo {
	return n.types.find(&componentSpec{typeName: value{text: c.Type}, module: value{text: c.Module}})
}

// Type gives nil if a component's type is unknown.
func (n Names) Type(c *outline.Component) *hostabi.Descriptor {
	if info := n.find(c); info != nil {
		return info.Descriptor
	}
	return nil
}

// Property gives nil if a component's type does not declare the property.
func (n Names) Property(c *outline.Component, name string) *hostabi.Property {
	if info := n.find(c); info != nil {
		if i, declared := info.properties.find(name); declared {
			return &info.Descriptor.Properties[i]
		}
	}
	return nil
}

// Outline gives the document as plain data, with the help of its plan. Every
// part has its id, connections refer to ids, and what a group sets for its
// members is written into them.
func (d *Document) Outline(plan *Plan) *outline.Group { return d.outline(plan, false) }

func (d *Document) outline(plan *Plan, asWritten bool) *outline.Group {
	o := &outliner{asWritten: asWritten, groups: plan.Groups, links: plan.Links, nodes: map[string]*Node{}, components: map[string]*Component{}}
	for _, node := range plan.Nodes {
		o.nodes[node.ID], o.components[node.ID] = node, &node.Component
	}
	for _, service := range plan.Services {
		o.components[service.ID] = service
	}
	root := o.group(d.root, nil, queueSpec{}, "")
	for _, context := range d.contexts {
		root.Contexts = append(root.Contexts, &outline.Context{
			Name: context.name.text, Comments: outline.Text(context.comments),
			Inherits: texts(context.inherits), Parameters: outlineParameters(context.parameters),
		})
	}
	return root
}

// outliner takes groups and links in the order in which Compile made them.
type outliner struct {
	// asWritten leaves defaults where the file has them.
	asWritten  bool
	groups     []*Group
	links      []*Link
	nodes      map[string]*Node
	components map[string]*Component
}

func (o *outliner) group(spec *groupSpec, parent *outline.Group, queue queueSpec, period string) *outline.Group {
	compiled := o.groups[0]
	o.groups = o.groups[1:]
	g := &outline.Group{Identity: spec.outline(), Parent: parent, Context: spec.context.text, Parameters: outlineParameters(spec.parameters)}
	if o.asWritten {
		g.DefaultBackPressure, g.DefaultExpiration, g.RunSchedule = spec.queue.backPressure(), spec.queue.expiration.text, spec.runSchedule.text
		g.MaxTasks, g.PenalizeNoCompletion = outline.Text(spec.maxTasks.text), outline.Text(spec.penalizeNoCompletion.text)
	} else {
		queue, period = spec.queue.over(queue), cmp.Or(spec.runSchedule.text, period)
	}
	g.Concurrency = o.choice(spec.concurrency, map[Concurrency]string{SingleFlowFile: "singleFlowFile", SingleBatch: "singleBatch"}[compiled.Concurrency])
	g.OutboundPolicy = o.choice(spec.outboundPolicy, onlyIf(compiled.BatchOutput, "batch"))
	for _, service := range spec.services {
		g.Services = append(g.Services, o.component(service, ""))
	}
	lists := map[NodeKind]*[]*outline.Component{Processor: &g.Processors, InputPort: &g.InputPorts, OutputPort: &g.OutputPorts, Funnel: &g.Funnels}
	for _, node := range spec.nodes {
		*lists[node.kind] = append(*lists[node.kind], o.component(node, period))
	}
	for _, connection := range spec.connections {
		g.Connections = append(g.Connections, o.connection(connection, connection.queue.over(queue)))
	}
	for _, label := range spec.labels {
		g.Labels = append(g.Labels, outline.Label{Text: outline.Text(label.Text), Position: (*outline.Position)(label.Position), Width: label.Width, Height: label.Height})
	}
	for _, child := range spec.groups {
		g.Groups = append(g.Groups, o.group(child, g, queue, period))
	}
	return g
}

func (o *outliner) component(spec *componentSpec, period string) *outline.Component {
	c := &outline.Component{
		Identity: spec.outline(), Type: spec.typeName.text, Module: spec.module.text,
		Enabled: outline.Text(o.choice(spec.enabled, onlyIf(o.components[spec.id].Disabled, string(outline.Off)))),
		Penalty: spec.penalty.text, Yield: spec.yield.text, BulletinLevel: spec.bulletinLevel.text, Grants: spec.grants.byKind(),
	}
	for _, property := range spec.properties {
		if !property.isSet() {
			continue
		}
		c.Properties = append(c.Properties, outline.Property{Name: property.key, Value: property.text})
		if spec.sensitive[property.key] {
			c.Sensitive = append(c.Sensitive, property.key)
		}
	}
	if spec.kind != Processor {
		return c
	}
	node, schedule := o.nodes[spec.id], spec.schedule
	c.Tasks, c.AutoTerminate = outline.Text(spec.tasks.text), spelled(spec.autoTerminate, node.Relationships)
	c.Retry = outline.Retry{
		Relationships: spelled(spec.retry.relationships, node.Relationships), Count: outline.Text(strconv.Itoa(node.Retry.Count)),
		Backoff: o.choice(spec.retry.backoff, onlyIf(node.Retry.YieldProcessor, "yield")), MaxBackoff: spec.retry.maxBackoff.text,
	}
	if o.asWritten {
		c.Retry.Count = outline.Text(spec.retry.count.text)
	}
	switch strategy := fold(schedule.strategy.text); {
	case schedule.cron.isSet() || strings.HasPrefix(strategy, cronDriven):
		c.Schedule = outline.Schedule{Cron: cmp.Or(schedule.cron.text, schedule.period.text), TimeZone: schedule.timeZone.text}
	case strings.HasPrefix(strategy, eventDriven):
		c.Schedule.Period = "0 sec"
	default:
		c.Schedule.Period = cmp.Or(schedule.period.text, period)
	}
	return c
}

func (o *outliner) connection(spec *connectionSpec, queue queueSpec) *outline.Connection {
	link := o.links[0]
	o.links = o.links[1:]
	c := &outline.Connection{
		Identity: outline.Identity{ID: link.ID, Name: link.Name, Comments: outline.Text(link.Notes.Comments), Line: spec.line},
		From:     link.From.ID, To: link.To.ID, Relationships: spelled(spec.relationships, link.From.Relationships),
		BackPressure: queue.backPressure(), Expiration: queue.expiration.text,
	}
	if !o.asWritten {
		c.BackPressure.Count = outline.Text(strconv.FormatInt(link.MaxCount, 10))
	}
	for _, prioritizer := range link.Prioritizers {
		c.Prioritizers = append(c.Prioritizers, string(prioritizer))
	}
	if slices.ContainsFunc(spec.prioritizers, o.keeps) {
		c.Prioritizers = texts(spec.prioritizers)
	}
	return c
}

// choice gives a setting in its usual spelling, unless it must stay as it is.
func (o *outliner) choice(given value, usual string) string {
	if o.keeps(given) {
		return given.text
	}
	return usual
}

// keeps holds for a draft's reference to a parameter, whose value an edit may change.
func (o *outliner) keeps(given value) bool { return o.asWritten && strings.Contains(given.text, "#{") }

func onlyIf(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func (i identity) outline() outline.Identity {
	return outline.Identity{ID: i.id, Name: i.name, Comments: outline.Text(i.notes.Comments), Position: (*outline.Position)(i.notes.Position), Line: i.line}
}

// over fills in what a queue leaves to its defaults.
func (q queueSpec) over(defaults queueSpec) queueSpec {
	if !q.size.isSet() {
		q.size = defaults.size
	}
	if !q.expiration.isSet() {
		q.expiration = defaults.expiration
	}
	return q
}

func (q queueSpec) backPressure() outline.BackPressure {
	return outline.BackPressure{Count: outline.Text(q.count.text), Size: q.size.text}
}

func (g grantsSpec) byKind() map[string][]string {
	kinds := map[string][]string{"files": texts(g.files), "sockets": texts(g.sockets), "listen": texts(g.listen), "http": texts(g.http), "credentials": texts(g.credentials)}
	if maps.DeleteFunc(kinds, func(_ string, granted []string) bool { return granted == nil }); len(kinds) == 0 {
		return nil
	}
	return kinds
}

func outlineParameters(specs []*parameterSpec) (parameters outline.Parameters) {
	for _, spec := range specs {
		parameter := outline.Parameter{Name: spec.name, Env: spec.env.text, File: spec.file.text, Sensitive: spec.sensitive, Comments: outline.Text(spec.comments)}
		if spec.value.isSet() {
			parameter.Value = new(outline.Text(spec.value.text))
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

func texts(values []value) (all []string) {
	for _, v := range values {
		all = append(all, v.text)
	}
	return all
}

// spelled gives names in the letter case of those that are known.
func spelled(names []value, known []string) []string {
	var index spellings[string]
	for _, name := range known {
		index.add(name, name)
	}
	all := texts(names)
	for i, name := range all {
		found, _ := index.find(name)
		all[i] = cmp.Or(found, name)
	}
	return all
}
