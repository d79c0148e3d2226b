package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// fail rolls a trigger back, and decides who is at fault: nobody, the
// processor, or one of its inputs.
func (t *task) fail(err error) {
	s, n := t.session, t.node
	var (
		trap    *sandbox.Trap
		damage  damageError
		refusal guestError
		rule    ruleError
	)
	trapped := errors.As(err, &trap)
	switch {
	case errors.Is(err, sandbox.ErrStopped), errors.Is(err, sandbox.ErrClosed):
		s.rollback(nil)
		return
	case errors.Is(err, store.ErrFull), errors.Is(err, sandbox.ErrMemoryQuota):
		if taken := len(s.work.taken); taken > 1 && n.snapshot().refusals > 0 {
			// There may never be room for the whole batch.
			n.update(func(timing *timing) { timing.isolate = max(timing.isolate, taken) })
		}
		s.rollback(nil)
		s.trigger.progressed = s.trigger.advanced // what is undone makes no room
		n.holdAfterRefusal(err)
		return
	case trapped && trap.Kind == sandbox.TrapMemoryLimit && !trap.Fresh:
		s.rollback(nil) // earlier calls may have leaked, so a new instance gets a try
		return
	}

	n.update(func(*timing) { n.totals.failures++ })
	if report := s.config.OnFailure; report != nil {
		report(n.journal.failure(t.plan.Path, err))
	}
	switch {
	case errors.As(err, &damage):
		t.setAside(err, func(input int) bool { return input == damage.input })
	case errors.As(err, &refusal) && s.trigger.yielded:
		s.rollback(nil)
		n.journal.logf(hostabi.LevelError, "%v; it yields for %v", err, s.trigger.longestYield)
	case trapped || refusal != "" || errors.As(err, &rule):
		t.blame(err)
	default:
		s.rollback(nil)
		n.holdAfterFailure(err)
	}
	if trapped && t.group.settings.penalizeNoCompletion {
		until, reason := t.flow.clock.Now().Add(t.plan.Penalty), "it is penalized for not completing: "+n.journal.clean(err.Error(), bulletinBytes)
		n.update(func(timing *timing) { timing.hold(until, reason) })
	}
}

// blame narrows a guest's failure down to one input, and counts it against that.
func (t *task) blame(err error) {
	s, n := t.session, t.node
	fresh, held := 0, 0
	for _, input := range s.work.taken {
		if input.fromBin {
			held++
		} else if input.fate != fateSkipped {
			fresh++
		}
	}
	switch {
	case fresh == 1 && held == 0:
		t.countTrap(err)
	case fresh > 1:
		s.rollback(nil)
		n.update(func(timing *timing) { timing.isolate = max(timing.isolate, fresh) })
		n.journal.logf(hostabi.LevelWarn, "a batch of %d FlowFiles failed, and they are tried one at a time: %v", fresh, err)
	case held > 0 && n.snapshot().failures+1 >= s.limits.Traps:
		// A bin cannot be split, since the processor takes it whole.
		taken := slices.Clone(s.work.taken)
		t.setAside(err, func(input int) bool { return taken[input].fromBin })
		n.update(func(timing *timing) { timing.failures = 0 })
	default:
		s.rollback(nil)
		n.holdAfterFailure(err)
	}
}

func (t *task) countTrap(err error) {
	s := t.session
	s.rollback(func(_ int, r *store.Record) inputVerdict {
		if r.Traps++; r.Traps >= s.limits.Traps {
			return t.quarantine(r, err)
		}
		s.journal.logf(hostabi.LevelError, "%s failed (try %d of %d) and is penalized for %v: %v", t.flow.label(r), r.Traps, s.limits.Traps, t.plan.Penalty, err)
		return inputVerdict{change: true, penalty: t.plan.Penalty}
	})
}

// setAside quarantines some inputs at once.
func (t *task) setAside(err error, chosen func(input int) bool) {
	var verdict inputVerdict
	t.session.rollback(func(input int, r *store.Record) inputVerdict {
		if !chosen(input) {
			return inputVerdict{}
		}
		if verdict.quarantine == nil {
			verdict = t.quarantine(r, err)
		}
		return verdict
	})
}

func (t *task) quarantine(r *store.Record, err error) inputVerdict {
	journal := &t.node.journal
	why := &Quarantine{Reason: journal.clean(err.Error(), bulletinBytes)}
	if trap := new(sandbox.Trap); errors.As(err, &trap) {
		why.Stack = journal.clean(strings.Join(trap.Stack, "\n"), bulletinBytes)
	}
	journal.logf(hostabi.LevelError, "%s is quarantined: %s", t.flow.label(r), why.Reason)
	return inputVerdict{quarantine: why}
}

// label names a FlowFile in a message.
func (f *Flow) label(r *store.Record) string {
	uuid := f.store.UUID(r.ID).String()
	if filename, _ := r.Attributes.Get(attributeFilename); filename != uuid && filename != "" {
		return fmt.Sprintf("FlowFile %s (%q)", uuid, shorten(filename, 200))
	}
	return "FlowFile " + uuid
}
