package fair

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// Measuring a Block ties up a thread while it waits, so only this many are
// measured at once. The others are charged a guess for each step.
const (
	mostMeasured, mostMeasuredPerShare = 512, 64
	guessedStep                        = 100 * time.Microsecond
)

// Runner is the clock of one goroutine that works for a share.
type Runner struct {
	share   *Share
	granted chan struct{}
	// Meter, if set, also gets the nanoseconds that the share is charged.
	Meter *atomic.Int64

	// ctx ends its waits for a core, so that stopping never queues.
	ctx                        context.Context
	running, blocked, measured bool
	// used is its time up to countedTo, of which unsettled is news to the scheduler.
	used, unsettled, countedTo time.Duration
	sliceEnd                   time.Duration
	// threadTime is the last reading of the thread's clock during a Block.
	threadTime time.Duration

	// Guarded by the scheduler's lock.
	holding, parked bool
	grantedAt       time.Duration
}

// NewRunner returns a runner that is stopped.
func (sh *Share) NewRunner() *Runner { return &Runner{share: sh, granted: make(chan struct{}, 1)} }

// Running reports whether the clock runs.
func (r *Runner) Running() bool { return r.running }

// Used returns the time that the runner has computed, as of its last Pace.
// That leaves out what it did in a Block.
func (r *Runner) Used() time.Duration { return r.used }

// Start waits for a core, or for ctx to end, and starts the clock.
func (r *Runner) Start(ctx context.Context) {
	r.ctx, r.running = ctx, true
	r.takeTurn()
	r.beginSlice()
}

// Stop gives up the core.
func (r *Runner) Stop() {
	r.count()
	r.running = false
	r.leave()
}

// Pace is called about every millisecond of work, and lets others have their
// turn. A stopped runner ignores it.
func (r *Runner) Pace() {
	switch {
	case r.running:
		if r.count(); r.countedTo >= r.sliceEnd {
			r.takeTurn()
			runtime.Gosched() // for the goroutines that are no tenant's
			r.beginSlice()
		}
	case r.blocked:
		if r.countThread(); r.unsettled >= slice {
			r.takeTurn()
			r.leave()
		}
	}
}

// Pause runs work that only waits, without a core and off the clock.
func (r *Runner) Pause(work func()) {
	if r.running {
		r.Stop()
		defer r.Start(r.ctx)
	}
	work()
}

// Stall is Pause for work that seldom waits, and so keeps the core.
func (r *Runner) Stall(work func()) {
	if r.running {
		r.count()
		defer func() { r.countedTo = r.share.scheduler.now() }()
	}
	work()
}

// Block is Pause for work that also computes, such as reading from a socket.
// The thread's own clock tells the two apart, and the work should call Pace.
func (r *Runner) Block(work func()) {
	if !r.running {
		work()
		return
	}
	r.Stop()
	defer r.Start(r.ctx)
	if r.measured = hasThreadClock && r.share.takeThread(); r.measured {
		defer r.share.giveThread()
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		r.threadTime = threadClock()
	}
	r.blocked = true
	defer func() {
		r.countThread()
		r.blocked = false
	}()
	work()
}

func (sh *Share) takeThread() bool {
	all, own := sh.scheduler.measuring.Add(1), sh.measuring.Add(1)
	if all > mostMeasured || own > mostMeasuredPerShare {
		sh.giveThread()
		return false
	}
	return true
}

func (sh *Share) giveThread() {
	sh.scheduler.measuring.Add(-1)
	sh.measuring.Add(-1)
}

// Detach runs work that cannot be interrupted on a goroutine of its own, and
// reports whether it finished before ctx ended. If not, it goes on alone and is
// still charged. A share runs one at a time, and so takes one core at most.
func (r *Runner) Detach(ctx context.Context, work func()) (finished bool) {
	r.Pause(func() {
		select {
		case r.share.detaching <- struct{}{}:
		case <-ctx.Done():
			return
		}
		helper, ended := r.share.NewRunner(), make(chan any, 1)
		helper.Meter = r.Meter
		go func() {
			defer func() {
				helper.Stop()
				<-r.share.detaching
				ended <- recover()
			}()
			helper.Start(ctx)
			work()
		}()
		select {
		case failure := <-ended:
			if failure != nil {
				panic(failure)
			}
			r.used, finished = r.used+helper.used, true
		case <-ctx.Done():
		}
	})
	return finished
}

func (r *Runner) beginSlice() {
	r.countedTo = r.share.scheduler.now()
	r.sliceEnd = r.countedTo + slice
}

func (r *Runner) count() {
	now := r.share.scheduler.now()
	r.used += now - r.countedTo
	r.charge(now - r.countedTo)
	r.countedTo = now
}

func (r *Runner) countThread() {
	if !r.measured {
		r.charge(guessedStep)
		return
	}
	now := threadClock()
	r.charge(now - r.threadTime)
	r.threadTime = now
}

func (r *Runner) charge(spent time.Duration) {
	r.unsettled += spent
	r.share.used.Add(int64(spent))
	if r.Meter != nil {
		r.Meter.Add(int64(spent))
	}
}

// takeTurn goes to the back of the line, and returns with a core.
func (r *Runner) takeTurn() {
	s := r.share.scheduler
	now := s.now()
	s.mu.Lock()
	s.release(r)
	s.enqueue(r, now)
	s.dispatch(now)
	parked := !r.holding
	r.parked = parked
	s.mu.Unlock()
	if !parked {
		return
	}
	select {
	case <-r.granted:
	case <-r.ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.parked {
			r.parked = false
			s.dequeue(r)
		} else {
			<-r.granted
		}
	}
}

func (r *Runner) leave() {
	s := r.share.scheduler
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(r)
	r.share.expectedUntil = max(r.share.expectedUntil, now+slice)
	s.ask(r.share, now)
	s.dispatch(now)
}
