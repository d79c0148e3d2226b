package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/sandbox"
)

// graph is one revision of a flow. It never changes, but its nodes, connections
// and services pass on to the next revision if their IDs do.
type graph struct {
	plan *flow.Plan
	// These follow the plan's order.
	nodes       []*node
	connections []*connection
	services    []*service

	// downstreamFirst has each node after those that it feeds, cycles apart.
	downstreamFirst []*node

	nodeByID       map[string]*node
	connectionByID map[string]*connection
	serviceByID    map[string]*service
	groupByID      map[string]*group
	// rootPorts has the flow's endpoints, by ID and by name.
	rootPorts map[rootPort]*node

	// The settings that install gives them, in the same orders.
	wirings  []*wiring
	links    []*link
	settings []*serviceSettings
	members  map[*group]*members
	// uploads has the modules whose code account is charged for.
	uploads []*sandbox.Module
	account *sandbox.Account
}

type rootPort struct {
	kind flow.NodeKind
	name string
}

// install makes the graph's settings those of its nodes, connections and services.
func (f *Flow) install(g *graph) {
	secrets := newRedactor(g.plan.Secrets)
	for i, n := range g.nodes {
		n.wiring.Store(g.wirings[i])
		n.journal.configure(f, &g.wirings[i].plan.Component, secrets)
	}
	for i, s := range g.services {
		s.settings.Store(g.settings[i])
		s.journal.configure(f, g.settings[i].plan, secrets)
	}
	for i, c := range g.connections {
		c.link.Store(g.links[i])
	}
	for group, members := range g.members {
		group.members.Store(members)
	}
	f.graph.Store(g)
}

// retire ends what a graph that is no longer in force keeps going.
func (g *graph) retire() {
	for _, c := range g.connections {
		c.stopSweeper()
	}
	g.releaseModules()
}

func (g *graph) releaseModules() {
	for _, module := range g.uploads {
		g.account.Disown(module)
	}
	for _, w := range g.wirings {
		if w.module != nil {
			w.module.Release()
		}
	}
	for _, s := range g.settings {
		if s.module != nil {
			s.module.Release()
		}
	}
}

// find resolves a reference: an ID, a path, or a name that only one candidate has.
func find[T any](kind, ref string, candidates []T, names func(index int) (id, path string)) (found T, err error) {
	for _, matches := range []func(id, path string) bool{
		func(id, _ string) bool { return id == ref },
		func(_, path string) bool { return path == ref },
		func(_, path string) bool { return strings.HasSuffix(path, "/"+ref) },
	} {
		var ids []string
		for i, candidate := range candidates {
			if id, path := names(i); matches(id, path) {
				found, ids = candidate, append(ids, id)
			}
		}
		if len(ids) > 1 {
			return found, errorf(ErrInvalid, "%q could be any of: %s", ref, strings.Join(ids, ", "))
		}
		if len(ids) == 1 {
			return found, nil
		}
	}
	known := make([]string, len(candidates))
	for i := range candidates {
		id, path := names(i)
		known[i] = cmp.Or(path, id)
	}
	return found, errorf(ErrNotFound, "the flow has no %s %q%s", kind, ref, flow.Advice(ref, known))
}

func (g *graph) findNode(ref string) (*node, error) {
	return find("processor or port", ref, g.nodes, func(i int) (string, string) { return g.plan.Nodes[i].ID, g.plan.Nodes[i].Path })
}

func (g *graph) findService(ref string) (*service, error) {
	return find("service", ref, g.services, func(i int) (string, string) { return g.plan.Services[i].ID, g.plan.Services[i].Path })
}

func (g *graph) findConnection(ref string) (*connection, error) {
	return find("connection", ref, g.connections, func(i int) (string, string) { return g.plan.Links[i].ID, g.plan.Links[i].Name })
}

// findTarget resolves one node, or a group with the nodes in and below it.
func (g *graph) findTarget(ref string) ([]*node, *flow.Group, error) {
	type target struct {
		node  *node
		group *flow.Group
	}
	var targets []target
	for _, n := range g.nodes {
		targets = append(targets, target{node: n})
	}
	for _, group := range g.plan.Groups[1:] {
		targets = append(targets, target{group: group})
	}
	found, err := find("processor, port or group", ref, targets, func(i int) (string, string) {
		if group := targets[i].group; group != nil {
			return group.ID, group.Path
		}
		return g.plan.Nodes[i].ID, g.plan.Nodes[i].Path
	})
	if err != nil || found.node != nil {
		return []*node{found.node}, nil, err
	}
	return slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return !within(n.wiring.Load().plan.Group, found.group) }), found.group, nil
}

func within(inner, outer *flow.Group) bool {
	for ; inner != nil; inner = inner.Parent {
		if inner.ID == outer.ID {
			return true
		}
	}
	return false
}
