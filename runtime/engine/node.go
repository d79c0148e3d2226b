package engine

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// node is a processor, a port or a funnel. It outlives edits that keep its ID.
type node struct {
	flow    *Flow
	id      string
	wiring  atomic.Pointer[wiring]
	journal journal
	meter   meter
	// wakeup makes one sleeping task look for work.
	wakeup chan struct{}
	// arrivals counts the commits that gave it input.
	arrivals atomic.Int64
	active   atomic.Int32
	// yields counts them, so that one task's ends the batches of the others.
	yields atomic.Int64
	// turn spreads tasks and leases over the incoming connections.
	turn atomic.Uint32
	// stateLock is held by the session that uses the node's state.
	stateLock chan struct{}
	// run is set while it has tasks, under the flow's control lock.
	run atomic.Pointer[run]

	mu sync.Mutex
	timing
	totals totals
}

// timing is what, besides its queues, decides when a node runs next.
type timing struct {
	// yieldUntil survives a stop.
	yieldUntil time.Time
	holdUntil  time.Time
	holdReason string
	// restUntil follows a trigger that did nothing, and lasts until the count
	// of arrivals differs from restArrivals.
	restUntil    time.Time
	restArrivals int64
	// nextRun is when the schedule allows a trigger.
	nextRun time.Time
	// wakeAt, poked and draining each ask for a trigger even without input.
	wakeAt          time.Time
	wakePending     bool
	poked, draining bool

	// failures and refusals count those in a row that no input is blamed for.
	failures, refusals int
	// refusalProgress is the flow's progress at the last refusal.
	refusalProgress int64
	// isolate is how many inputs are still to be offered one at a time.
	isolate int
	// exhausted marks a source that is done, in a run that ends when idle.
	exhausted bool
	// drained is set until the node makes progress after being drained.
	drained bool
}

type totals struct {
	triggers, failures, penalties int64
	in, out                       Traffic
	counters                      map[string]int64
}

func (f *Flow) newNode(id string) *node {
	return &node{flow: f, id: id, journal: journal{clock: f.clock}, wakeup: make(chan struct{}, 1), stateLock: make(chan struct{}, 1)}
}

func (n *node) wake() { signal(n.wakeup) }

func (n *node) nextTurn(inputs int) int { return int((n.turn.Add(1) - 1) % uint32(max(inputs, 1))) }

func (n *node) update(change func(*timing)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change(&n.timing)
}

func (n *node) snapshot() timing {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.timing
}

// poke asks for a trigger on behalf of a host service.
func (n *node) poke() {
	n.update(func(t *timing) { t.poked = true })
	n.wake()
}

func (n *node) yieldFor(duration time.Duration) {
	until := n.flow.clock.Now().Add(duration)
	n.update(func(t *timing) { t.yieldUntil = latest(t.yieldUntil, until) })
	n.yields.Add(1)
}

func (t *timing) hold(until time.Time, reason string) {
	t.holdUntil, t.holdReason = latest(t.holdUntil, until), reason
}

// holdAfterFailure rests the node for longer after each failure in a row.
func (n *node) holdAfterFailure(err error) {
	reason, now := n.journal.clean(err.Error(), bulletinBytes), n.flow.clock.Now()
	var pause time.Duration
	n.update(func(t *timing) {
		pause = doubling(time.Second, t.failures, 30*time.Second)
		t.failures++
		t.hold(now.Add(pause), reason)
	})
	n.journal.logf(hostabi.LevelError, "%s; it tries again in %v", reason, pause)
}

// holdAfterRefusal rests a node that met a full quota, which is no fault of its
// own. Nothing announces that a shared disk has room again, so it has to look.
func (n *node) holdAfterRefusal(err error) {
	const persistent = 6
	now, progress, report := n.flow.clock.Now(), n.flow.progress.Load(), false
	n.update(func(t *timing) {
		if progress != t.refusalProgress { // room is being made
			t.refusals, t.refusalProgress = min(t.refusals, 1), progress
		}
		t.hold(now.Add(doubling(20*time.Millisecond, t.refusals, time.Second)), err.Error())
		t.refusals++
		report = t.refusals == persistent
	})
	if report {
		n.journal.logf(hostabi.LevelWarn, "it is waiting: %v", err)
	}
}

// count adds a committed session to the totals.
func (n *node) count(work *uncommitted) {
	n.mu.Lock()
	defer n.mu.Unlock()
	totals := &n.totals
	totals.in.add(work.in.Count, work.in.Bytes)
	totals.out.add(work.out.Count, work.out.Bytes)
	totals.penalties += work.penalties
	for name, delta := range work.counters {
		if totals.counters == nil {
			totals.counters = map[string]int64{}
		}
		if _, known := totals.counters[name]; known || len(totals.counters) < mostCounters && n.flow.tenant.admitCounter() {
			totals.counters[name] += delta
		}
	}
}

func (n *node) copyTotals() totals {
	n.mu.Lock()
	defer n.mu.Unlock()
	totals := n.totals
	totals.counters = maps.Clone(totals.counters)
	return totals
}
