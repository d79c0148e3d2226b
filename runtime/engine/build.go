package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/sandbox"
)

// wiring is a node's settings and place in the graph. Running tasks keep theirs
// through an edit, unless the new one has another signature.
type wiring struct {
	plan      *flow.Node
	module    *sandbox.Module
	signature string
	// ends describes the connections, until the signature is made.
	ends []string

	inputs, outputs []*connection
	routes          []route
	services        map[string]*service
	group           *group
	// source is set for a processor that is fed by nothing but itself.
	source bool
	// endpoint is set for a root port, which HTTP serves and no task.
	endpoint bool
	intakes  sync.Pool

	retries        bool
	retryAttribute string
}

func (w *wiring) route(relationship string) *route {
	for i := range w.routes {
		if w.routes[i].name == relationship {
			return &w.routes[i]
		}
	}
	return nil
}

// build makes the graph for a plan, without touching the one in force.
func (f *Flow) build(plan *flow.Plan, catalog *Catalog) *graph {
	old := f.graph.Load()
	g := &graph{
		plan: plan, nodeByID: map[string]*node{}, connectionByID: map[string]*connection{}, serviceByID: map[string]*service{},
		groupByID: map[string]*group{}, rootPorts: map[rootPort]*node{}, members: map[*group]*members{},
	}
	retain := func(kind flow.Type) *sandbox.Module {
		if module := catalog.module(kind); module != nil {
			return module.Retain()
		}
		return nil
	}
	g.account, g.uploads = catalog.env.account, catalog.adoptUploads()
	g.addGroups(old)
	for _, spec := range plan.Services {
		s := cmp.Or(old.serviceByID[spec.ID], &service{id: spec.ID, journal: journal{clock: f.clock}})
		settings := &serviceSettings{plan: spec, module: retain(spec.Type), services: g.servicesOf(spec)}
		g.serviceByID[spec.ID], g.services, g.settings = s, append(g.services, s), append(g.settings, settings)
	}
	wirings := map[*flow.Node]*wiring{}
	for _, spec := range plan.Nodes {
		n := cmp.Or(old.nodeByID[spec.ID], f.newNode(spec.ID))
		w := g.newWiring(spec)
		w.module, wirings[spec] = retain(spec.Type), w
		g.nodeByID[spec.ID], g.nodes, g.wirings = n, append(g.nodes, n), append(g.wirings, w)
		if w.endpoint {
			g.rootPorts[rootPort{spec.Kind, spec.ID}] = n
			g.rootPorts[rootPort{spec.Kind, spec.Path}] = cmp.Or(g.rootPorts[rootPort{spec.Kind, spec.Path}], n)
		}
	}
	for _, spec := range plan.Links {
		c := cmp.Or(old.connectionByID[spec.ID], &connection{queue: f.tenant.disk.Queue(f.name, spec.ID)})
		g.addConnection(spec, c, wirings[spec.From], wirings[spec.To])
	}
	g.findCycles()
	g.findMembers()
	for _, w := range g.wirings {
		g.sign(w)
	}
	return g
}

func (g *graph) servicesOf(spec *flow.Component) map[string]*service {
	services := map[string]*service{}
	for _, property := range spec.Properties {
		if property.Service != nil && g.serviceByID[property.Service.ID] != nil {
			services[property.Name] = g.serviceByID[property.Service.ID]
		}
	}
	return services
}

func (g *graph) newWiring(spec *flow.Node) *wiring {
	w := &wiring{
		plan: spec, services: g.servicesOf(&spec.Component), group: g.groupByID[spec.Group.ID],
		source:   spec.Kind == flow.Processor,
		endpoint: spec.Group.Parent == nil && (spec.Kind == flow.InputPort || spec.Kind == flow.OutputPort),
		retries:  len(spec.Retry.Relationships) > 0, retryAttribute: "retryCount." + spec.ID,
	}
	if spec.Kind != flow.Processor {
		w.routes = []route{{}}
		return w
	}
	for _, name := range spec.Relationships {
		retried := slices.Contains(spec.Retry.Relationships, name)
		w.routes = append(w.routes, route{name: name, retried: retried, dropped: "auto-terminated: " + name})
	}
	return w
}

func (g *graph) addConnection(spec *flow.Link, c *connection, from, to *wiring) {
	l := &link{Link: spec, from: g.nodeByID[spec.From.ID], to: g.nodeByID[spec.To.ID], order: newOrdering(spec.Prioritizers)}
	l.dependants = []*node{l.from}
	if spec.Expiration > 0 {
		l.arrived = make(chan struct{}, 1)
	}
	g.connectionByID[spec.ID], g.connections, g.links = c, append(g.connections, c), append(g.links, l)

	for i := range from.routes {
		if r := &from.routes[i]; from.plan.Kind != flow.Processor || slices.Contains(spec.Relationships, r.name) {
			r.outputs = append(r.outputs, len(from.outputs))
		}
	}
	from.outputs, to.inputs = append(from.outputs, c), append(to.inputs, c)
	to.source = to.source && from == to
	from.ends = append(from.ends, fmt.Sprintf("out %p %s", c, l.order.label()))
	to.ends = append(to.ends, fmt.Sprintf("in %p %s", c, l.order.label()))
}

// sign sums up everything that a running node relies on.
func (g *graph) sign(w *wiring) {
	var signature strings.Builder
	fmt.Fprintln(&signature, w.plan.Kind, w.plan.Fingerprint, w.plan.Type.Digest, w.source, w.endpoint, w.routes, w.ends)
	for group := w.group; group != nil; group = group.parent {
		fmt.Fprintf(&signature, "%p ", group)
	}
	w.signature, w.ends = signature.String(), nil
}
