package engine

import "slices"

// Back pressure alone would deadlock a cycle whose queues are all full. So while
// any queue of a cycle is full, its nodes take nothing from outside it, and the
// consumer of a full queue may overfill the cycle's next one. FlowFiles then
// keep moving, and the cycle as a whole grows no further.

// fullOnCycle returns a full queue of the cycle that the node is on, if any.
func (w *wiring) fullOnCycle() *connection {
	for _, out := range w.outputs {
		if cycle := out.link.Load().cycle; cycle != nil {
			return firstFull(cycle)
		}
	}
	return nil
}

// easesCycle reports whether a node on a full cycle may take from an input.
func (w *wiring) easesCycle(in *connection) bool {
	link := in.link.Load()
	if link.cycle == nil {
		return false
	}
	return link.from == link.to || in.full() ||
		!slices.ContainsFunc(w.outputs, func(out *connection) bool { return out.link.Load().cycle != nil && out.full() })
}

// findCycles marks the connections that lie on a cycle, by Tarjan's algorithm
// for strongly connected components.
func (g *graph) findCycles() {
	type visit struct {
		order, lowest int
		// root names the node's component, once that is known.
		root *node
	}
	visits, next := map[*node]*visit{}, map[*node][]*node{}
	for _, l := range g.links {
		next[l.from] = append(next[l.from], l.to)
	}
	var (
		stack  []*node
		search func(*node) *visit
	)
	search = func(n *node) *visit {
		if visits[n] != nil {
			return visits[n]
		}
		v, depth := &visit{order: len(visits), lowest: len(visits)}, len(stack)
		visits[n], stack = v, append(stack, n)
		for _, to := range next[n] {
			if reached := search(to); reached.root == nil {
				v.lowest = min(v.lowest, reached.lowest)
			}
		}
		if v.lowest == v.order {
			for _, member := range stack[depth:] {
				visits[member].root = n
			}
			stack = stack[:depth]
		}
		g.downstreamFirst = append(g.downstreamFirst, n)
		return v
	}
	cycles, onCycle := map[*node][]*connection{}, map[*node][]*node{}
	for _, n := range g.nodes {
		root := search(n).root
		onCycle[root] = append(onCycle[root], n)
	}
	for i, l := range g.links {
		if root := visits[l.from].root; root == visits[l.to].root {
			cycles[root] = append(cycles[root], g.connections[i])
		}
	}
	for _, l := range g.links {
		if root := visits[l.from].root; root == visits[l.to].root {
			l.cycle, l.dependants = cycles[root], slices.Clip(onCycle[root])
		}
	}
}
