package flowcase

import (
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

// harness adds to a plan the ports through which a case feeds and watches it.
type harness struct {
	suite *Suite
	plan  *flow.Plan
	// processor or service is the component under test, unless that is a flow.
	processor *flow.Node
	service   *flow.Component
	// processors and ports are the flow's own; ports only those of the root.
	processors, ports []*flow.Node
	// entrances gives the input port for each value of an input's port.
	entrances map[string]string
	// exits gives, by connection, the name under which its FlowFiles are reported.
	exits map[string]string
	// watched gives that name for each key of expect.
	watched map[string]string
	// strict lists the names that must get nothing unless they are expected to.
	strict []string
}

func newHarness(suite *Suite, plan *flow.Plan, subject string) *harness {
	h := &harness{suite: suite, plan: plan, entrances: map[string]string{}, exits: map[string]string{}, watched: map[string]string{}}
	for _, node := range plan.Nodes {
		if node.Kind == flow.Processor {
			h.processors = append(h.processors, node)
		} else if node.Kind != flow.Funnel && node.Group.Parent == nil {
			h.ports = append(h.ports, node)
		}
		if node.Path == subject {
			h.processor = node
		}
	}
	for _, service := range plan.Services {
		if service.Path == subject {
			h.service = service
		}
	}
	return h
}

// fit adapts the plan to a case, and gives the problems that are left.
func (h *harness) fit(c Case, problems flow.Problems) (flow.Problems, error) {
	stubs := map[*flow.Node]string{}
	for _, stub := range c.Stubs {
		node, relationship, err := h.relationship(stub.Name+"/"+stub.Value, stub.Line)
		if err != nil {
			return nil, err
		}
		stubs[node] = relationship
		node.Properties, node.Problems = nil, nil
	}
	if problems = h.dropUnused(problems); problems.Invalid() {
		return problems, nil
	}
	h.addExits()
	for _, step := range c.Steps {
		if err := h.fitStep(step); err != nil {
			return nil, err
		}
	}
	if h.processor != nil && len(h.entrances) == 0 && takes(h.processor) == hostabi.InputRequired {
		h.addEntrance("", h.processor)
	}
	for _, node := range h.processors {
		if relationship, stubbed := stubs[node]; stubbed {
			h.stub(node, relationship)
		} else if kind := node.Type.Descriptor; kind != nil && kind.Generator && node.Schedule.Period == 0 && h.isSource(node) {
			node.Schedule.Period = time.Second // or it would never let the clock move
		}
		node.ConcurrentTasks = 1
	}
	return nil, nil
}

func takes(node *flow.Node) hostabi.Input {
	if kind := node.Type.Descriptor; kind != nil && kind.Input != "" {
		return kind.Input
	}
	return hostabi.InputRequired
}

func (h *harness) isSource(node *flow.Node) bool {
	return !slices.ContainsFunc(h.plan.Links, func(link *flow.Link) bool { return link.To == node && link.From != node })
}

// dropUnused takes a flow's services out if only stubs used them, since they may
// need what a test lacks. It gives the problems of what is left.
func (h *harness) dropUnused(problems flow.Problems) (left flow.Problems) {
	if h.suite.Flow == "" {
		return problems
	}
	used := map[*flow.Component]bool{}
	var use func(*flow.Component)
	use = func(component *flow.Component) {
		if used[component] {
			return
		}
		used[component] = true
		if !component.Disabled {
			left = append(left, component.Problems...)
		}
		for _, property := range component.Properties {
			if property.Service != nil {
				use(property.Service)
			}
		}
	}
	for _, node := range h.plan.Nodes {
		use(&node.Component)
	}
	h.plan.Services = slices.DeleteFunc(h.plan.Services, func(service *flow.Component) bool { return !used[service] })
	return left
}

// stub makes a processor a funnel that leads where one of its relationships did.
func (h *harness) stub(node *flow.Node, relationship string) {
	h.watch(node, relationship) // a funnel needs a way out
	for _, link := range h.plan.Links {
		if link.From == node && !slices.Contains(link.Relationships, relationship) {
			link.From = h.addPort(flow.InputPort, link.ID) // what it fed does not become a source
		}
	}
	node.Kind, node.Type, node.Disabled = flow.Funnel, flow.Type{}, false
	node.Relationships, node.Schedule, node.Retry = []string{""}, flow.Schedule{}, flow.Retry{}
}

func (h *harness) addPort(kind flow.NodeKind, purpose string) *flow.Node {
	id := "(" + string(kind) + ") " + purpose
	port := &flow.Node{Kind: kind, Relationships: []string{""}, Component: flow.Component{ID: id, Path: id, Name: id, Group: h.plan.Groups[0]}}
	h.plan.Nodes = append(h.plan.Nodes, port)
	return port
}

func (h *harness) addLink(from, to *flow.Node, relationship string) *flow.Link {
	link := &flow.Link{ID: from.ID + "->" + to.ID, From: from, To: to, Relationships: []string{relationship}, Group: h.plan.Groups[0]}
	h.plan.Links = append(h.plan.Links, link)
	return link
}

func (h *harness) addEntrance(name string, to *flow.Node) {
	port := h.addPort(flow.InputPort, name)
	h.addLink(port, to, "")
	h.entrances[name] = port.ID
}

func (h *harness) markExit(link *flow.Link, name string) {
	link.MaxCount, link.MaxBytes, link.Expiration = mostFlowFiles, 0, 0
	h.exits[link.ID] = name
}

func (h *harness) isExit(connection string) bool { return h.exits[connection] != "" }

func (h *harness) addExits() {
	for _, link := range h.plan.Links {
		if link.To.Kind == flow.OutputPort && slices.Contains(h.ports, link.To) {
			h.markExit(link, link.To.Path)
			h.strict = append(h.strict, link.To.Path)
		}
	}
	if h.processor != nil {
		for _, relationship := range h.processor.Relationships {
			h.strict = append(h.strict, h.watch(h.processor, relationship))
		}
	}
	h.strict = slices.Compact(slices.Sorted(slices.Values(h.strict)))
}

// watch copies what goes to a relationship to an exit, and gives that its name.
func (h *harness) watch(node *flow.Node, relationship string) string {
	name := h.qualify(node.Path, relationship)
	if !slices.ContainsFunc(h.plan.Links, func(link *flow.Link) bool { return link.From == node && h.exits[link.ID] == name }) {
		h.markExit(h.addLink(node, h.addPort(flow.OutputPort, name), relationship), name)
	}
	return name
}

// qualify names something of a processor's as a case does.
func (h *harness) qualify(processor, name string) string {
	if h.processor != nil {
		return name
	}
	return processor + "/" + name
}

func (h *harness) fitStep(step Step) error {
	if h.service != nil && len(step.Input)+len(step.Expect) > 0 {
		return h.suite.mistake(step.Line, "%s is a service, which has no FlowFiles; test a lookup service with ask, and any other with a processor that uses it", h.service.Path)
	} else if h.service == nil && len(step.Ask) > 0 {
		return h.suite.mistake(step.Ask[0].Line, "ask is for a lookup service; give a processor or a flow input")
	}
	for _, input := range step.Input {
		if err := h.findEntrance(input); err != nil {
			return err
		}
	}
	for _, expected := range step.Expect {
		if err := h.findExit(expected.Name, expected.Line); err != nil {
			return err
		}
	}
	for _, expected := range slices.Concat(step.ExpectState, step.ExpectCounters) {
		if _, _, err := h.owner(expected.Name, expected.Line); err != nil {
			return err
		}
	}
	return nil
}

func (h *harness) portNames(kind flow.NodeKind) (names []string) {
	for _, port := range h.ports {
		if port.Kind == kind {
			names = append(names, port.Path)
		}
	}
	return names
}

func (h *harness) processorNames() (names []string) {
	for _, node := range h.processors {
		names = append(names, node.Path)
	}
	return names
}

func (h *harness) findEntrance(input Input) error {
	ports, name := h.portNames(flow.InputPort), input.Port
	switch at := slices.Index(h.processorNames(), name); {
	case h.entrances[name] != "":
	case h.processor != nil && name != "":
		return h.suite.mistake(input.Line, "port is for the input of a flow")
	case h.processor != nil && takes(h.processor) == hostabi.InputForbidden:
		return h.suite.mistake(input.Line, "%s takes no input", h.processor.Path)
	case h.processor != nil:
		h.addEntrance(name, h.processor)
	case name == "" && len(ports) == 1:
		h.entrances[name] = ports[0]
	case name == "":
		return h.suite.mistake(input.Line, "the flow has %d input ports, so say with port which port or processor this goes to", len(ports))
	case slices.Contains(ports, name):
		h.entrances[name] = name
	case at >= 0:
		h.addEntrance(name, h.processors[at])
	default:
		return h.suite.mistake(input.Line, "the flow has no input port or processor %q%s", name, flow.Advice(name, append(ports, h.processorNames()...)))
	}
	return nil
}

func (h *harness) findExit(name string, line int) error {
	ports := h.portNames(flow.OutputPort)
	if slices.Contains(ports, name) {
		h.watched[name] = name
		return nil
	} else if h.processor == nil && !strings.Contains(name, "/") {
		return h.suite.mistake(line, "%q is neither PROCESSOR/RELATIONSHIP nor an output port%s", name, flow.Advice(name, ports))
	}
	node, relationship, err := h.relationship(name, line)
	if err == nil {
		h.watched[name] = h.watch(node, relationship)
	}
	return err
}

// owner undoes qualify. Both parts may hold slashes, so the longest path wins.
func (h *harness) owner(name string, line int) (owner *flow.Node, rest string, _ error) {
	if h.processor != nil {
		return h.processor, name, nil
	}
	for _, node := range h.processors {
		if after, found := strings.CutPrefix(name, node.Path+"/"); found && (owner == nil || len(after) < len(rest)) {
			owner, rest = node, after
		}
	}
	if owner == nil {
		meant := name[:max(strings.LastIndex(name, "/"), 0)]
		return nil, "", h.suite.mistake(line, "%q does not start with a processor and a slash%s", name, flow.Advice(meant, h.processorNames()))
	}
	return owner, rest, nil
}

func (h *harness) relationship(name string, line int) (*flow.Node, string, error) {
	node, relationship, err := h.owner(name, line)
	if err != nil || node.Type.Descriptor == nil || slices.Contains(node.Relationships, relationship) {
		return node, relationship, err
	}
	if at := slices.IndexFunc(node.Relationships, func(known string) bool { return strings.EqualFold(known, relationship) }); at >= 0 {
		return node, node.Relationships[at], nil
	}
	return nil, "", h.suite.mistake(line, "%s has no relationship %q%s", node.Path, relationship, flow.Advice(relationship, node.Relationships))
}
