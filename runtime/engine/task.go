package engine

import (
	"context"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// never is the next run of a cron schedule that has no more firings.
var never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// run is a node between a start and a stop.
type run struct {
	wiring    *wiring
	component *component
	// stopping allows no new trigger, and cancelling ctx ends those under way.
	stopping chan struct{}
	ctx      context.Context
	cancel   context.CancelFunc
	tasks    sync.WaitGroup
}

// task is one goroutine of a running node.
type task struct {
	*wiring
	flow    *Flow
	node    *node
	run     *run
	session *session
	bins    bins
	// hostBatch is the size of a batch when the guest leaves that to the host.
	hostBatch int
	nextInput int
	nextRun   time.Time
	// yieldsSeen is the node's count of yields before the trigger.
	yieldsSeen int64
}

func (n *node) newRun() *run {
	w := n.wiring.Load()
	r := &run{wiring: w, component: newComponent(n.flow.tenant.environment, &w.plan.Component, w.module, &n.journal), stopping: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.component.wake, r.component.node, r.component.wiring, r.component.meter = n.poke, n, w, &n.meter
	r.component.useServices(w.services)
	descriptor := w.plan.Type.Descriptor
	n.update(func(t *timing) {
		*t = timing{yieldUntil: t.yieldUntil, poked: descriptor != nil && descriptor.TriggerAtStart || w.listens()}
	})
	return r
}

func (n *node) start() {
	r := n.newRun()
	tasks := max(r.wiring.plan.ConcurrentTasks, 1)
	if descriptor := r.wiring.plan.Type.Descriptor; descriptor != nil && (descriptor.Serial || descriptor.Generator && r.wiring.source && n.flow.untilIdle.Load()) {
		tasks = 1
	}
	for range tasks {
		t := n.newTask(r)
		t.schedule(n.flow.clock.Now(), 0)
		r.tasks.Go(t.loop)
	}
	n.run.Store(r)
}

// finish waits for the tasks of a run that is stopping.
func (r *run) finish(grace time.Duration) {
	deadline := time.AfterFunc(grace, r.cancel)
	r.tasks.Wait()
	deadline.Stop()
	r.cancel()
	r.component.close()
}

func (n *node) newTask(r *run) *task {
	w := r.wiring
	t := &task{wiring: w, flow: n.flow, node: n, run: r, session: r.component.newSession(), hostBatch: batchFlowFiles}
	if w.plan.Schedule.Period > 0 {
		t.hostBatch = 1
	}
	t.nextInput = n.nextTurn(len(w.inputs))
	s := t.session
	s.task, s.txn, s.reader = t, n.flow.tenant.disk.NewTxn(n.flow.name, n.id), n.flow.store.NewReader()
	for _, c := range w.inputs {
		s.inputs = append(s.inputs, inputUse{connection: c})
	}
	for _, c := range w.outputs {
		s.outputs = append(s.outputs, outputUse{connection: c})
	}
	return t
}

func (t *task) rotateInputs() { t.nextInput = (t.nextInput + 1) % len(t.inputs) }

// passTurn gives the next trigger another connection first. After a yield that
// is not a loop, which would bring back the very FlowFile that caused it.
func (t *task) passTurn() {
	did := &t.session.trigger
	if did.taken == 0 {
		return
	}
	for range t.inputs {
		if t.rotateInputs(); !did.yielded || t.inputs[t.nextInput].link.Load().cycle == nil {
			return
		}
	}
}

// schedule sets the task's next run: the next cron firing, or after a period.
func (t *task) schedule(now time.Time, period time.Duration) {
	switch next := t.plan.Schedule.Next; {
	case t.source && t.flow.untilIdle.Load(), t.listens():
		t.nextRun = time.Time{}
	case next == nil:
		t.nextRun = now.Add(period)
	default:
		if t.nextRun = next(now); t.nextRun.IsZero() {
			t.nextRun = never
		}
	}
	t.node.update(func(timing *timing) { timing.nextRun = t.nextRun })
}

func (t *task) loop() {
	defer t.bins.release(t.session)
	alarm := alarm{clock: t.flow.clock}
	for !t.stopping() {
		now := t.flow.clock.Now()
		ready := t.node.readiness(t.wiring, now, t.nextRun)
		if ready.state == StateWorking {
			_, _ = t.attempt() // a failure has been logged
			continue
		}
		if t.plan.Schedule.Next != nil && !t.nextRun.IsZero() {
			if !now.Before(t.nextRun) { // a firing that finds no work is not made up
				t.schedule(now, 0)
			}
			ready.recheck = earliest(ready.recheck, t.nextRun)
		}
		wakeup := t.node.wakeup
		if t.plan.ConcurrentTasks > 1 && now.Before(t.nextRun) {
			// Wake-ups are left to the tasks that could act on them.
			wakeup, ready.recheck = nil, earliest(ready.recheck, t.nextRun)
		}
		alarm.wait(t.run.stopping, wakeup, ready.recheck)
	}
}

func (t *task) stopping() bool {
	select {
	case <-t.run.stopping:
		return true
	default:
		return false
	}
}

// attempt triggers the node if it is still ready once its groups allow that. It
// returns why it was not, or else the trigger's error.
func (t *task) attempt() (ready readiness, err error) {
	if !t.group.acquire(t.run.stopping) {
		return readiness{state: StateStopped}, nil
	}
	defer t.group.release()
	t.node.active.Add(1)
	defer t.flow.noteActivity()
	defer t.node.active.Add(-1)
	defer t.flow.activity.Add(1)
	t.session.runner.Start(t.run.ctx)
	defer t.session.runner.Stop()
	if t.stopping() {
		return readiness{state: StateStopped}, nil
	}
	t.yieldsSeen = t.node.yields.Load()
	if ready = t.node.readiness(t.wiring, t.flow.clock.Now(), t.nextRun); ready.state != StateWorking {
		return ready, nil
	}
	if t.source && !ready.restricted {
		if err := t.flow.tenant.outside.admit(); err != nil {
			t.node.holdAfterRefusal(err)
			return ready, err
		}
	}
	return ready, t.trigger(ready.restricted)
}

func (t *task) trigger(restricted bool) (err error) {
	s, n := t.session, t.node
	arrivals, now := n.arrivals.Load(), t.flow.clock.Now()
	s.trigger = triggerState{started: time.Now(), restricted: restricted}
	called := false
	n.update(func(timing *timing) {
		if due := !timing.wakeAt.IsZero() && !now.Before(timing.wakeAt); due {
			timing.wakeAt, timing.wakePending, called = time.Time{}, false, true
		}
		called, timing.poked, s.trigger.draining = called || timing.poked, false, timing.draining
		if timing.isolate > 0 {
			timing.isolate, s.trigger.batch = timing.isolate-1, 1
		}
		n.totals.triggers++
	})

	if s.ctx = t.run.ctx; s.caller == nil {
		err = guard(t.forward)
	} else if err = s.call(t.run.ctx, hostabi.ExportTrigger); err == nil {
		err = guard(s.Commit)
	}
	if err != nil {
		t.fail(err)
	}
	if s.config.Tracer != nil {
		t.endSpans(err)
	}
	t.passTurn()
	t.conclude(err == nil, called, arrivals)
	return err
}

// conclude decides, from what a trigger did, when the next may come.
func (t *task) conclude(succeeded, called bool, arrivals int64) {
	const shortestRest = 10 * time.Millisecond
	did, now := &t.session.trigger, t.flow.clock.Now()
	if did.progressed {
		t.flow.progress.Add(1)
	}
	t.node.update(func(timing *timing) {
		if !did.wakeAt.IsZero() {
			timing.wakeAt, timing.wakePending = did.wakeAt, did.wakePending
		}
		timing.restUntil, timing.drained = time.Time{}, timing.drained && !did.progressed
		if !succeeded {
			timing.poked = timing.poked || called
			return
		}
		timing.failures, timing.refusals = 0, 0
		// Another task may have taken the input that this one was triggered for.
		if outrun := did.foundNone && did.taken == 0 && !t.source; !did.progressed && !outrun {
			timing.restUntil, timing.restArrivals = did.wakeAt, arrivals
			if did.wakeAt.IsZero() {
				timing.restUntil = now.Add(max(t.plan.Yield, shortestRest))
			}
		}
		if !did.progressed && did.draining {
			timing.draining, timing.drained = false, true
		}
		if t.source && t.flow.untilIdle.Load() && (t.plan.Type.Descriptor.Generator || !did.progressed && !did.wakePending) {
			timing.exhausted = true
		}
	})
	t.schedule(now, t.plan.Schedule.Period)
}
