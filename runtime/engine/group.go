package engine

import (
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// group enforces a process group's limits. It passes to the next revision of
// the flow if its settings do.
type group struct {
	settings groupSettings
	parent   *group
	// slots has a token for each running task, and is nil if there is no cap.
	slots   chan struct{}
	members atomic.Pointer[members]

	// mu is held while one of the group's ports decides or moves FlowFiles.
	mu sync.Mutex
	// admitting is set while a batch is coming in.
	admitting bool
	// outputCounts has the attributes that tell how a batch leaves.
	outputCounts map[string]string
}

type groupSettings struct {
	concurrency          flow.Concurrency
	batchOutput          bool
	maxTasks             int
	penalizeNoCompletion bool
}

// members are the connections of a group that admits one FlowFile or batch at a time.
type members struct {
	// entrances feed the input ports, exits feed the output ports, and working
	// are the others in and below the group.
	entrances, working, exits []*connection
}

func (g *graph) addGroups(old *graph) {
	for _, spec := range g.plan.Groups {
		settings := groupSettings{spec.Concurrency, spec.BatchOutput && spec.Concurrency != flow.Unbounded, spec.MaxTasks, spec.PenalizeNoCompletion}
		var parent *group
		if spec.Parent != nil {
			parent = g.groupByID[spec.Parent.ID]
		}
		kept := old.groupByID[spec.ID]
		if kept == nil || kept.settings != settings || kept.parent != parent {
			kept = &group{settings: settings, parent: parent}
			if settings.maxTasks > 0 {
				kept.slots = make(chan struct{}, settings.maxTasks)
			}
		}
		g.groupByID[spec.ID] = kept
	}
}

func (g *graph) findMembers() {
	for _, spec := range g.plan.Groups {
		if spec.Concurrency == flow.Unbounded {
			continue
		}
		isPort := func(n *flow.Node, kind flow.NodeKind) bool { return n.Group == spec && n.Kind == kind }
		var ports []*node
		for i, n := range g.plan.Nodes {
			if isPort(n, flow.InputPort) || isPort(n, flow.OutputPort) {
				ports = append(ports, g.nodes[i])
			}
		}
		m := new(members)
		for i, l := range g.links {
			switch c := g.connections[i]; {
			case isPort(l.To, flow.InputPort):
				m.entrances = append(m.entrances, c)
			case isPort(l.To, flow.OutputPort):
				m.exits, l.unbounded = append(m.exits, c), spec.BatchOutput
			case within(l.Group, spec):
				m.working = append(m.working, c)
			default:
				continue
			}
			l.dependants = append(l.dependants, ports...)
		}
		g.members[g.groupByID[spec.ID]] = m
	}
}

// acquire takes a place under the task cap of the group and of those above it.
func (g *group) acquire(stopping <-chan struct{}) bool {
	if g == nil {
		return true
	}
	if g.slots != nil {
		select {
		case g.slots <- struct{}{}:
		case <-stopping:
			return false
		}
	}
	acquired := g.parent.acquire(stopping)
	if !acquired && g.slots != nil {
		<-g.slots
	}
	return acquired
}

func (g *group) release() {
	for ; g != nil; g = g.parent {
		if g.slots != nil {
			<-g.slots
		}
	}
}

// gated reports whether a node is a port that its group opens and closes.
func (w *wiring) gated() bool {
	settings := w.group.settings
	return w.plan.Kind == flow.InputPort && settings.concurrency != flow.Unbounded || w.plan.Kind == flow.OutputPort && settings.batchOutput
}

// open reports whether a gated port may move FlowFiles. The group must be locked.
func (g *group) open(port flow.NodeKind, disk *store.Store) (open bool) {
	m := g.members.Load()
	disk.Freeze(func() {
		g.admitting = g.admitting && m.waitingOutside()
		if port == flow.InputPort {
			open = g.admitting || queued(m.working)+queued(m.exits) == 0
		} else {
			open = !g.admitting && queued(m.working) == 0
		}
	})
	return open
}

func (m *members) waitingOutside() bool {
	for _, c := range m.entrances {
		if c.queue.Stats().Ready.Count > 0 {
			return true
		}
	}
	return false
}

func queued(connections []*connection) (count int64) {
	for _, c := range connections {
		stats := c.queue.Stats()
		count += stats.Ready.Count + stats.Penalized.Count
	}
	return count
}

// batchAttributes says how many FlowFiles of one input leave by each port.
func (g *group) batchAttributes(outputPorts func(yield func(*wiring) bool)) map[string]string {
	if g.outputCounts == nil && g.settings.concurrency == flow.SingleFlowFile {
		g.outputCounts = map[string]string{}
		for port := range outputPorts {
			g.outputCounts["batch.output."+port.plan.Name] = strconv.FormatInt(queued(port.inputs), 10)
		}
	}
	return g.outputCounts
}

// forward is the trigger of a port or a funnel.
func (t *task) forward() {
	s, g := t.session, t.group
	var attributes map[string]string
	if t.gated() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if !g.open(t.plan.Kind, t.flow.store) {
			s.trigger.progressed = true // so that it looks again when the gate opens
			return
		}
		if t.plan.Kind == flow.OutputPort {
			attributes = g.batchAttributes(t.siblingPorts)
		} else if g.outputCounts = nil; g.settings.concurrency == flow.SingleFlowFile {
			s.trigger.batch = 1
		} else {
			defer func() { g.admitting = g.members.Load().waitingOutside() }()
		}
	}
	for handle := s.Get(0); handle != 0; handle = s.Get(0) {
		f := s.file(handle)
		for key, value := range attributes {
			f.editAttributes().Set(key, value)
		}
		s.dispose(f, &t.routes[0])
		if s.trigger.taken%64 == 0 && !t.gated() { // no turn is given under the group's lock
			s.runner.Pace()
		}
	}
	s.Commit()
}

func (t *task) siblingPorts(yield func(*wiring) bool) {
	for _, w := range t.flow.graph.Load().wirings {
		if w.group == t.group && w.plan.Kind == flow.OutputPort && !yield(w) {
			return
		}
	}
}
