package engine

import (
	"strconv"
	"time"
)

// family is the FlowFiles of a session that were made from one another. They
// are retried together or not at all.
type family struct {
	mergedInto *family
	// wanted is set if a member went to a retried relationship.
	wanted, hasInput bool
	// attempts is the most retries that an input has had.
	attempts int
}

func (f *family) root() *family {
	for f.mergedInto != nil {
		if next := f.mergedInto.mergedInto; next != nil {
			f.mergedInto = next
		}
		f = f.mergedInto
	}
	return f
}

func (f *family) unite(other *family) {
	if a, b := f.root(), other.root(); a != b {
		b.mergedInto = a
	}
}

// settleDeferred sends each family on, or undoes it for another attempt.
func (s *session) settleDeferred() {
	retry := &s.task.plan.Retry
	for _, f := range s.work.deferred {
		family := f.family.root()
		family.wanted = family.wanted || f.route.retried
		if f.input >= 0 {
			text, _ := f.Attributes.Get(s.task.retryAttribute)
			attempts, _ := strconv.Atoi(text)
			family.hasInput, family.attempts = true, max(family.attempts, attempts)
		}
	}
	for _, f := range s.work.deferred {
		switch family := f.family.root(); {
		case !family.wanted || !family.hasInput || family.attempts >= retry.Count:
			s.settle(f, f.route)
		case f.input >= 0:
			s.retry(f, family.attempts)
		}
	}
}

func (s *session) retry(f *file, attempts int) {
	plan := s.task.plan
	must(s.work.taken[f.input].claim.Read(&f.Record))
	f.Attributes.Set(s.task.retryAttribute, strconv.Itoa(attempts+1))
	backoff := func(base time.Duration) time.Duration { return doubling(base, attempts, plan.Retry.MaxBackoff) }
	if f.penaltyDue = 0; plan.Retry.YieldProcessor {
		s.task.node.yieldFor(backoff(plan.Yield))
	} else {
		f.penaltyDue = s.penaltyDue(backoff(plan.Penalty))
	}
	f.penaltyDue = max(f.penaltyDue, f.notBefore)
	s.trigger.progressed = true
	s.consume(f)
	s.putBack(f)
}
