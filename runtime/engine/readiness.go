package engine

import (
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/flow"
)

// readiness says whether a running node can be triggered, and if not, why. The
// scheduler, the status and the end of a run all rely on this one answer.
type readiness struct {
	state  NodeState
	reason string
	// until is when the state ends, and recheck when to look again; zero is
	// when something wakes the node.
	until, recheck time.Time
	connection     *connection
	// expected is set if the node will run without further input or help.
	expected bool
	// restricted allows only the inputs that ease a full cycle.
	restricted bool
}

// supply describes a node's incoming queues.
type supply struct {
	// available is whether anything can be taken now, and waiting whether
	// anything could be but for a full cycle.
	available, waiting bool
	holding            bool
	firstDue           time.Time
	overQuarantine     *connection
}

// endlessRefusals in a row, with no progress elsewhere, count as being stuck.
const endlessRefusals = 10

func (n *node) readiness(w *wiring, now, nextRun time.Time) readiness {
	fullCycle := w.fullOnCycle()
	in := n.survey(w, now, fullCycle != nil)
	t := n.snapshot()
	called := !t.exhausted && (t.poked || !t.wakeAt.IsZero() && !now.Before(t.wakeAt)) || t.draining
	produces := w.source && !t.exhausted
	hasWork := in.available || produces || called
	// A holder's timer closes a bin, which draining does sooner.
	promised := t.wakePending && !t.wakeAt.IsZero() && !in.holding && !t.exhausted
	willWork := hasWork || promised || !in.firstDue.IsZero()

	switch {
	case now.Before(t.holdUntil):
		hopeless := t.failures >= n.flow.tenant.config.Limits.Traps || t.refusals >= endlessRefusals && t.refusalProgress == n.flow.progress.Load()
		return readiness{state: StateHeld, reason: t.holdReason, until: t.holdUntil, recheck: t.holdUntil, expected: willWork && !hopeless}
	case now.Before(t.yieldUntil):
		return readiness{state: StateYielded, until: t.yieldUntil, recheck: t.yieldUntil, expected: willWork}
	case in.overQuarantine != nil:
		return readiness{state: StateHeld, reason: "too many FlowFiles are quarantined", connection: in.overQuarantine}
	case w.plan.Kind != flow.Processor && len(w.outputs) == 0:
		return readiness{state: StateHeld, reason: "it has no outgoing connection"}
	}
	// A listener has to open its port, and to turn away the requests that wait.
	if full := w.blockingOutput(); full != nil && (!called || !w.listens()) {
		return readiness{state: StateBackPressured, connection: full}
	}

	idle := readiness{state: StateIdle, recheck: in.firstDue, expected: promised || !in.firstDue.IsZero()}
	if !t.exhausted && now.Before(t.wakeAt) {
		idle.recheck = earliest(idle.recheck, t.wakeAt)
	}
	switch {
	case fullCycle != nil && !in.available && (in.waiting || produces) && (!called || !in.holding):
		idle.state, idle.connection = StateBackPressured, fullCycle
	case !hasWork && !in.firstDue.IsZero():
		idle.state, idle.until = StatePenalized, in.firstDue
	case !hasWork:
	case !called && now.Before(t.restUntil) && n.arrivals.Load() == t.restArrivals:
		idle.until, idle.recheck = t.restUntil, earliest(idle.recheck, t.restUntil)
		if in.available {
			idle.reason = "it lets its input wait"
		}
	case now.Before(nextRun) && !t.draining && (!t.wakePending || t.wakeAt.IsZero() || now.Before(t.wakeAt)):
		idle.reason, idle.until, idle.recheck, idle.expected = "it waits for its schedule", nextRun, earliest(idle.recheck, nextRun), true
	case w.gated() && !n.gateOpen(w):
		idle.state, idle.reason = StateHeld, "its group is working on other FlowFiles"
	default:
		return readiness{state: StateWorking, expected: true, restricted: fullCycle != nil}
	}
	return idle
}

func (n *node) gateOpen(w *wiring) bool {
	w.group.mu.Lock()
	defer w.group.mu.Unlock()
	return w.group.open(w.plan.Kind, n.flow.store)
}

func (n *node) survey(w *wiring, now time.Time, restricted bool) (in supply) {
	for _, c := range w.inputs {
		if err := c.promote(now.UnixNano()); err != nil {
			n.holdAfterFailure(err)
		}
		stats := c.queue.Stats()
		if stats.Ready.Count > stats.Claimed {
			in.waiting = true
			in.available = in.available || !restricted || w.easesCycle(c)
		}
		if due := c.queue.NextDue(); due != 0 && stats.Penalized.Count > 0 {
			in.firstDue = earliest(in.firstDue, time.Unix(0, due))
		}
		in.holding = in.holding || c.held.count.Load() > 0
		if stats.Quarantined.Count >= int64(n.flow.tenant.config.Limits.Quarantined) {
			in.overQuarantine = c
		}
	}
	return in
}

// blockingOutput returns a full connection that keeps the node from running.
// Those on a cycle have rules of their own.
func (w *wiring) blockingOutput() *connection {
	first := slices.IndexFunc(w.outputs, (*connection).blocks)
	if first < 0 || w.plan.AnyDestination && slices.ContainsFunc(w.routes, w.hasRoom) {
		return nil
	}
	return w.outputs[first]
}

func (c *connection) blocks() bool { return c.link.Load().cycle == nil && c.full() }

func (w *wiring) hasRoom(r route) bool {
	return !slices.ContainsFunc(r.outputs, func(output int) bool { return w.outputs[output].blocks() })
}
