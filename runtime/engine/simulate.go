package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

// Failure is a call of a component that ended badly. Secrets are masked.
type Failure struct {
	Component, Message string
	// Crash tells a trap or a broken rule from an error that the guest returned.
	Crash bool
	// Stack has the guest's functions, innermost first.
	Stack []string
}

func (f Failure) Error() string { return f.Message }

func (j *journal) failure(component string, err error) Failure {
	failure := Failure{Component: component, Message: j.clean(err.Error(), bulletinBytes)}
	_, failure.Crash = errors.AsType[ruleError](err)
	if trap, trapped := errors.AsType[*sandbox.Trap](err); trapped {
		failure.Crash, failure.Stack = true, trap.Stack
	}
	return failure
}

// Simulate runs the flow on the engine's clock, which must be a fake one, and
// moves that from deadline to deadline. It ends at a time or, if that is zero,
// when RunUntilIdle would, and leaves the flow running. Before each move, and
// at the end, it calls atRest, whose error ends it.
func (f *Flow) Simulate(ctx context.Context, until time.Time, atRest func() error) error {
	clock := f.clock.(*clockwork.FakeClock)
	g := f.graph.Load()
	f.simulated.Store(true)
	f.untilIdle.Store(until.IsZero())
	for _, n := range g.nodes { // the outside may have changed
		n.update(func(t *timing) { t.exhausted, t.failures, t.restUntil = false, 0, time.Time{} })
	}
	if err := f.Start(""); err != nil {
		return err
	}
	for {
		next, expected, err := f.awaitRest(ctx, g)
		if err != nil {
			return err
		}
		if until.IsZero() && !expected && g.drainOne() {
			continue
		}
		if err := atRest(); err != nil {
			return err
		}
		if next = earliest(next, until); until.IsZero() && !expected || !next.After(clock.Now()) {
			return nil
		}
		clock.Advance(next.Sub(clock.Now()))
		for _, n := range g.nodes {
			n.wake()
		}
	}
}

// awaitRest returns once nothing can happen before the clock moves, with the
// next deadline and whether any node expects more work.
func (f *Flow) awaitRest(ctx context.Context, g *graph) (next time.Time, expected bool, _ error) {
	// A task that passes over a cron firing announces nothing.
	again := time.NewTicker(5 * time.Millisecond)
	defer again.Stop()
	for {
		before, now := f.activity.Load(), f.clock.Now()
		next, expected = time.Time{}, false
		working := slices.ContainsFunc(g.nodes, func(n *node) bool {
			r := n.run.Load()
			if r == nil {
				return false
			}
			wasActive, nextRun := n.active.Load() > 0, n.snapshot().nextRun
			ready := n.readiness(r.wiring, now, nextRun)
			next, expected = earliest(next, ready.recheck), expected || ready.expected
			cronIsDue := r.wiring.plan.Schedule.Next != nil && !nextRun.IsZero() && !now.Before(nextRun)
			return wasActive || ready.state == StateWorking || cronIsDue || n.active.Load() > 0
		})
		if !working && f.activity.Load() == before {
			return next, expected, nil
		}
		select {
		case <-f.changed:
		case <-again.C:
		case <-ctx.Done():
			return next, expected, context.Cause(ctx)
		}
	}
}

// Yields counts how often the flow's processors have yielded.
func (f *Flow) Yields() (count int64) {
	for _, n := range f.graph.Load().nodes {
		count += n.yields.Load()
	}
	return count
}

// StandIn is what a native service enables to take a lookup service's place.
type StandIn func(coordinates map[string]string) (hostabi.ValueKind, string, error)

func (e *enabledService) standIn() (StandIn, bool) {
	if e == nil {
		return nil, false
	}
	table, stands := e.native.(StandIn)
	return table, stands
}

func answerFrom(table StandIn, in arguments, out answer) (answer, error) {
	for in.More() {
		coordinates := map[string]string{}
		for pairs := hostabi.ReadFields(in.Bytes()); pairs.More(); {
			key := pairs.Text()
			coordinates[key] = pairs.Text()
		}
		kind, value, err := table(coordinates)
		if err != nil {
			return nil, host.Errorf(hostabi.Failed, "%v", err)
		}
		out = out.Int(int64(kind)).Text(value)
	}
	return out, nil
}

// Lookup asks an enabled lookup service directly, past its cache. The service's
// own error is a Failure.
func (f *Flow) Lookup(ctx context.Context, service string, coordinates map[string]string) (hostabi.ValueKind, string, error) {
	s, err := f.graph.Load().findService(service)
	if err != nil {
		return 0, "", err
	}
	enabled := s.enabled.Load()
	if failure := s.failure.Load(); failure != nil {
		return 0, "", errorf(ErrConflict, "%q could not be enabled: %s", service, *failure)
	}
	if enabled == nil || enabled.component.guest == nil {
		return 0, "", errorf(ErrConflict, "%q is not an enabled lookup service", service)
	}
	var pairs hostabi.Fields
	for _, key := range slices.Sorted(maps.Keys(coordinates)) {
		pairs = pairs.Text(key).Text(coordinates[key])
	}
	callee := enabled.component.newSession()
	callee.asked = question{batch: hostabi.Fields(nil).Bytes(pairs), direct: true}
	if _, err = enabled.lookups.check(hostabi.ReadFields(callee.asked.batch)); err == nil {
		err = callee.callService(ctx, hostabi.ExportLookup)
	}
	if err == nil {
		err = callee.checkAnswers(1)
	}
	if err != nil {
		return 0, "", s.journal.failure(enabled.component.plan.Path, err)
	}
	reply := hostabi.ReadFields(callee.reply)
	return hostabi.ValueKind(reply.Int()), reply.Text(), nil
}
