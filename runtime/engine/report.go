package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/weirflow/weir/runtime/flow"
)

// Status describes the flow. It does not wait for a start, a stop or an edit.
func (f *Flow) Status() Status {
	g := f.graph.Load()
	status := Status{
		Name: f.name, Running: f.wishes.Load().Running,
		Nodes: make([]NodeStatus, len(g.nodes)), Connections: make([]ConnectionStatus, len(g.connections)), Services: make([]ServiceStatus, len(g.services)),
	}
	for i, n := range g.nodes {
		status.Nodes[i] = f.nodeStatus(n)
	}
	for _, c := range g.connections {
		_ = c.promote(f.clock.Now().UnixNano()) // the consumer reports a failure
	}
	// One look at all queues, so that a FlowFile on the move is counted once.
	f.store.Freeze(func() {
		for i, c := range g.connections {
			status.Connections[i] = connectionStatus(c, g.links[i])
			status.Queued += status.Connections[i].Queued.Count
			status.Quarantined += status.Connections[i].Quarantined.Count
		}
	})
	users := map[*service][]string{}
	addUser := func(path string, services map[string]*service) {
		for _, s := range services {
			if known := users[s]; len(known) == 0 || known[len(known)-1] != path {
				users[s] = append(known, path)
			}
		}
	}
	for _, settings := range g.settings {
		addUser(settings.plan.Path, settings.services)
	}
	for _, w := range g.wirings {
		addUser(w.plan.Path, w.services)
	}
	for i, s := range g.services {
		status.Services[i] = f.serviceStatus(s)
		status.Services[i].UsedBy = users[s]
	}
	return status
}

func componentStatus(plan *flow.Component, journal *journal, problems []string) ComponentStatus {
	status := ComponentStatus{ID: plan.ID, Path: plan.Path, Problems: problems, Bulletins: journal.recent()}
	if plan.Type.Descriptor != nil {
		status.Type = plan.Type.Descriptor.Type
	}
	if !plan.Type.BuiltIn {
		status.Digest = plan.Type.Digest
	}
	for _, problem := range plan.Problems {
		if problem.Warning {
			status.Warnings = append(status.Warnings, problem.Message)
		}
	}
	return status
}

func (f *Flow) nodeStatus(n *node) NodeStatus {
	w, totals := n.wiring.Load(), n.copyTotals()
	status := NodeStatus{
		ComponentStatus: componentStatus(&w.plan.Component, &n.journal, obstacles(&w.plan.Component, w.services)),
		Kind:            w.plan.Kind, ActiveTasks: int(n.active.Load()),
		Triggers: totals.triggers, Failures: totals.failures, In: totals.in, Out: totals.out, Counters: totals.counters,
		Yields: n.yields.Load(), Penalties: totals.penalties,
	}
	var running *component
	r := n.run.Load()
	if r != nil {
		running = r.component
	}
	status.Consumption = n.meter.read(running)
	var ready readiness
	switch {
	case w.plan.Disabled:
		ready.state = StateDisabled
	case len(status.Problems) > 0:
		ready = readiness{state: StateInvalid, reason: status.Problems[0]}
	case f.tenant.paused() && f.wishes.Load().runs(w):
		ready = readiness{state: StateHeld, reason: errPaused.Error()}
	case w.endpoint && f.wishes.Load().runs(w):
		ready = readiness{state: StateIdle, reason: "it is served over HTTP"}
		if full := firstFull(w.outputs); full != nil {
			ready = readiness{state: StateBackPressured, connection: full}
		}
	case r == nil:
		ready.state = StateStopped
	case status.ActiveTasks > 0:
		ready.state = StateWorking
	default:
		ready = n.readiness(r.wiring, f.clock.Now(), n.snapshot().nextRun)
	}
	status.State, status.Reason, status.Until = ready.state, ready.explain(), ready.until
	if ready.connection != nil {
		status.Connection = ready.connection.link.Load().ID
	}
	return status
}

// explain puts a state in words.
func (r readiness) explain() string {
	var words string
	switch r.state {
	case StateWorking:
		return ""
	case StateBackPressured:
		return fmt.Sprintf("connection %q is full", r.connection.name())
	case StateYielded:
		words = "it has yielded"
	case StatePenalized:
		words = "all of its input is penalized"
	case StateIdle:
		words = cmp.Or(r.reason, "it has nothing to do")
	default:
		words = cmp.Or(r.reason, "it is "+string(r.state))
	}
	if r.connection != nil {
		words += fmt.Sprintf(" on connection %q", r.connection.name())
	}
	switch until := r.until.Format(time.RFC3339); {
	case r.until.IsZero():
		return words
	case r.state == StateHeld:
		return words + "; it is held until " + until
	default:
		return words + " until " + until
	}
}

func connectionStatus(c *connection, link *link) ConnectionStatus {
	stats, held := c.queue.Stats(), c.held.load()
	status := ConnectionStatus{
		ID: link.ID, Name: link.Name, From: link.From.Path, To: link.To.Path,
		Queued:    Traffic{stats.Ready.Count + stats.Penalized.Count, stats.Ready.Bytes + stats.Penalized.Bytes},
		Penalized: stats.Penalized.Count, InFlight: max(stats.Claimed-held.Count, 0), Held: held.Count,
		Quarantined: Traffic(stats.Quarantined), Full: c.full(), Limit: Traffic{link.MaxCount, link.MaxBytes},
		In: c.in.load(), Out: c.out.load(),
	}
	if since := c.queue.WaitingSince(); since != 0 {
		status.WaitingSince = time.UnixMilli(since)
	}
	if due := c.queue.NextDue(); due != 0 && status.Penalized > 0 {
		status.PenaltyEnds = time.Unix(0, due)
	}
	return status
}

func (f *Flow) serviceStatus(s *service) ServiceStatus {
	settings := s.settings.Load()
	status := ServiceStatus{ComponentStatus: componentStatus(settings.plan, &s.journal, s.problems())}
	var running *component
	switch enabled := s.enabled.Load(); {
	case enabled != nil:
		status.State, running = ServiceEnabled, enabled.component
	case settings.plan.Problems.Invalid():
		status.State = ServiceInvalid
	case f.wishes.Load().enables(settings):
		status.State = ServiceEnabling
	default:
		status.State = ServiceDisabled
	}
	status.Consumption = s.meter.read(running)
	return status
}
