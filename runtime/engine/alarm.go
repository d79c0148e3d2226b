package engine

import (
	"time"

	"github.com/jonboulle/clockwork"
)

// alarm lets one goroutine wait for a signal or a moment of the engine's clock.
type alarm struct {
	clock clockwork.Clock
	timer clockwork.Timer
}

// wait returns at a signal on either channel, or at a time unless that is zero.
// It may return early.
func (a *alarm) wait(done <-chan struct{}, wake <-chan struct{}, until time.Time) {
	var ring <-chan time.Time
	if !until.IsZero() {
		now := a.clock.Now()
		if a.timer == nil {
			a.timer = a.clock.NewTimer(until.Sub(now))
		} else {
			a.timer.Reset(until.Sub(now))
		}
		defer a.timer.Stop()
		// A timer takes a duration, which is wrong if the clock has just jumped.
		if a.clock.Since(now) > time.Millisecond {
			return
		}
		ring = a.timer.Chan()
	}
	select {
	case <-done:
	case <-wake:
	case <-ring:
	}
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// doubling is base after some doublings, and at most limit.
func doubling(base time.Duration, times int, limit time.Duration) time.Duration {
	for ; times > 0 && base > 0 && base < limit; times-- {
		base *= 2
	}
	return min(base, limit)
}
