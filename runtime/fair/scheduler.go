// Package fair shares the machine's cores between tenants by weight, however
// many goroutines each runs. Go's scheduler is fair to goroutines, so a tenant's
// goroutine computes only while it holds one of the cores counted here.
package fair

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// slice is how long a core is held before others may have it.
	slice = 2 * time.Millisecond
	// credit is how far a share that rested may run ahead of the busy ones.
	credit = 10 * slice
	// A holder that is silent for lapse is blocked, perhaps on a lock that a
	// waiter has, so its core is given out again.
	lapse = 5 * slice
	// A share that has been alone for solitude may hold overcommit times the
	// cores, so that a brief block in one of its tasks idles none.
	solitude   = time.Second
	overcommit = 3
)

var processStart = time.Now()

// monotonic reads one clock where time.Now reads two.
func monotonic() time.Duration { return time.Since(processStart) }

// Scheduler gives each free core to the share that has had least for its weight.
type Scheduler struct {
	cores int
	now   func() time.Duration
	// measuring counts the threads that are tied to a [Runner.Block].
	measuring atomic.Int32

	mu      sync.Mutex
	holders []*Runner
	// reserved has a core kept idle for it, and asking may want a core.
	reserved, asking []*Share
	waiters          int
	// floor is the virtual time of the shares that are being served.
	floor time.Duration
	// latest is the last share to ask, and counts as alone from sharedUntil.
	latest      *Share
	sharedUntil time.Duration
	watchdog    *time.Timer
	watching    bool
}

// NewScheduler shares out the cores that the process was started with.
func NewScheduler() *Scheduler { return &Scheduler{cores: processCores(), now: monotonic} }

var processCores = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

// addSpareThread is called once tenants compete. While all of Go's threads are
// busy, a request or a finished sync goes unnoticed for up to 10 ms, which a
// busy tenant would cost its neighbours at every step.
var addSpareThread = sync.OnceFunc(func() { runtime.GOMAXPROCS(processCores() + 1) })

// Share is one tenant's claim on the cores. It is safe for concurrent use.
type Share struct {
	scheduler *Scheduler
	used      atomic.Int64
	measuring atomic.Int32
	// detaching is held during the share's one [Runner.Detach].
	detaching chan struct{}

	// Guarded by the scheduler's lock.
	weight time.Duration
	// virtual is the time that the share has had, divided by its weight.
	virtual                   time.Duration
	waiting                   []*Runner
	asking, reserved          bool
	expectedUntil, reservedAt time.Duration
}

// NewShare returns a share of weight 1.
func (s *Scheduler) NewShare() *Share {
	return &Share{scheduler: s, weight: 1, detaching: make(chan struct{}, 1)}
}

// SetWeight changes the share's part of a busy machine. The least is 1.
func (sh *Share) SetWeight(weight int) {
	sh.scheduler.mu.Lock()
	defer sh.scheduler.mu.Unlock()
	sh.weight = time.Duration(max(weight, 1))
}

// Used returns the time that the share's runners have computed.
func (sh *Share) Used() time.Duration { return time.Duration(sh.used.Load()) }

// Bill adds time that was used for the share outside this process.
func (sh *Share) Bill(spent time.Duration) { sh.used.Add(int64(spent)) }

// Expect says that the tenant has work that no runner does, such as answering
// requests. If it is behind the others, a core is left free for that.
func (sh *Share) Expect() {
	s := sh.scheduler
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	sh.expectedUntil = now + 2*slice
	s.ask(sh, now)
}

func (s *Scheduler) ask(sh *Share, now time.Duration) {
	sh.virtual = max(sh.virtual, s.floor-credit/sh.weight)
	if !sh.asking {
		sh.asking, s.asking = true, append(s.asking, sh)
	}
	if s.latest != sh && s.latest != nil {
		s.sharedUntil = now + solitude
	}
	s.latest = sh
}

// enqueue puts a runner in line, behind its share's others.
func (s *Scheduler) enqueue(r *Runner, now time.Duration) {
	r.share.waiting = append(r.share.waiting, r)
	s.waiters++
	s.ask(r.share, now)
	if r.share.reserved {
		s.unreserve(r.share, now)
	}
}

func (s *Scheduler) dequeue(r *Runner) {
	r.share.waiting = without(r.share.waiting, r)
	s.waiters--
}

// release takes back a runner's core, if it has one, and charges its time.
func (s *Scheduler) release(r *Runner) {
	r.share.virtual += r.unsettled / r.share.weight
	r.unsettled = 0
	if r.holding {
		r.holding, s.holders = false, without(s.holders, r)
	}
}

// unreserve charges half price, since nobody knows how much the core was used.
func (s *Scheduler) unreserve(sh *Share, now time.Duration) {
	sh.virtual += min(now-sh.reservedAt, lapse) / 2 / sh.weight
	sh.reserved, s.reserved = false, without(s.reserved, sh)
}

// dispatch gives out the free cores.
func (s *Scheduler) dispatch(now time.Duration) {
	for i := len(s.reserved) - 1; i >= 0; i-- {
		if sh := s.reserved[i]; now-sh.reservedAt >= slice {
			s.unreserve(sh, now)
		}
	}
	capacity := s.cores
	if now >= s.sharedUntil {
		capacity *= overcommit
	}
	for s.waiters > 0 && len(s.holders)+len(s.reserved) < capacity {
		s.serve(s.neediest(now), now)
	}
	if s.waiters > 0 && !s.watching {
		s.watching = true
		if s.watchdog == nil {
			s.watchdog = time.AfterFunc(slice, s.watch)
		} else {
			s.watchdog.Reset(slice)
		}
	}
}

// neediest picks the share to serve, and forgets those that no longer ask.
//
// One without a waiter is served by keeping a core idle. Otherwise a tenant
// whose work comes in short steps would wait out a slice at every step. That
// wastes the core, so it must be well behind, and half of the cores always work.
func (s *Scheduler) neediest(now time.Duration) (best *Share) {
	var least time.Duration
	s.asking = slices.DeleteFunc(s.asking, func(sh *Share) bool {
		rank := sh.virtual
		if len(sh.waiting) == 0 {
			if sh.asking = now < sh.expectedUntil; !sh.asking || sh.reserved || len(s.reserved) >= s.cores/2 {
				return !sh.asking
			}
			rank += credit / 2 / sh.weight
		}
		if best == nil || rank < least {
			best, least = sh, rank
		}
		return false
	})
	return best
}

func (s *Scheduler) serve(sh *Share, now time.Duration) {
	if len(sh.waiting) == 0 {
		sh.reserved, sh.reservedAt, s.reserved = true, now, append(s.reserved, sh)
		return
	}
	r := sh.waiting[0]
	s.dequeue(r)
	s.floor = max(s.floor, sh.virtual)
	r.holding, r.grantedAt, s.holders = true, now, append(s.holders, r)
	if r.parked {
		r.parked = false
		r.granted <- struct{}{}
	}
}

// watch runs every slice for as long as anyone waits.
func (s *Scheduler) watch() {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watching = false
	if s.waiters > 0 && len(s.asking) > 1 {
		addSpareThread()
	}
	s.holders = slices.DeleteFunc(s.holders, func(r *Runner) bool {
		r.holding = now-r.grantedAt < lapse
		return !r.holding
	})
	s.dispatch(now)
}

func without[T comparable](list []T, item T) []T {
	at := slices.Index(list, item)
	return slices.Delete(list, at, at+1)
}
