package sandbox

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/internal/heap"
)

// pool holds the instances that can stand in for each other: those of one
// component or, if the module is shareable, of one account. The sandbox's lock
// guards its counts and its list.
type pool struct {
	module  *Module
	account *Account

	idle       []*instance // the most recently used is last
	instances  int
	components int
	// closings counts the components that have closed, so that a returning
	// instance can tell at a glance whether it has one to stop.
	closings int
	// charged is the memory of its instances.
	charged atomic.Int64
}

// Component is one processor or service of a flow, as the sandbox sees it.
type Component struct {
	// Logger starts as the sandbox's, and may be replaced before the first call.
	Logger *slog.Logger

	pool      *pool
	typeIndex int
	id        int32
	closed    atomic.Bool
}

// NewComponent returns a component of the type with that index in the
// manifest. It holds a reference to the module until it is closed.
func (m *Module) NewComponent(account *Account, typeIndex int) *Component {
	s := m.sandbox
	s.mu.Lock()
	defer s.mu.Unlock()
	p := m.sharedPools[account]
	if p == nil {
		p = &pool{module: m, account: account}
		s.pools[p] = struct{}{}
		if m.manifest.Shareable {
			m.sharedPools[account] = p
		}
	}
	p.components++
	m.references++
	return &Component{Logger: s.config.Logger, pool: p, typeIndex: typeIndex, id: s.lastComponent.Add(1)}
}

// Close ends the component, whose calls must have returned. Its own instances
// are dropped. Shared ones run weir_stop: now if idle, or else after their call.
func (c *Component) Close() {
	if c.closed.Swap(true) {
		return
	}
	p, s := c.pool, c.pool.module.sandbox
	s.mu.Lock()
	p.components--
	p.closings++
	affected := p.takeIdle(func(in *instance) bool { return !p.module.manifest.Shareable || in.hasStarted(c) })
	s.forgetIfUnused(p)
	s.mu.Unlock()
	for _, in := range affected {
		s.release(in)
	}
	p.module.Release()
}

// Memory returns the bytes in the instances that serve the component. They are
// shared if the module is, and then nothing tells which component needs them.
func (c *Component) Memory() (own, shared int64) {
	if c.pool.module.manifest.Shareable {
		return 0, c.pool.charged.Load()
	}
	return c.pool.charged.Load(), 0
}

func (in *instance) hasStarted(c *Component) bool {
	_, started := in.started[c]
	return started
}

// acquire takes an idle instance, if possible one that has started c.
func (s *Sandbox) acquire(c *Component) *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := c.pool
	if len(p.idle) == 0 {
		return nil
	}
	best := len(p.idle) - 1
	for i, in := range slices.Backward(p.idle) {
		if in.hasStarted(c) {
			best = i
			break
		}
	}
	return p.takeAt(best)
}

func (p *pool) takeAt(i int) *instance {
	in := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return in
}

func (p *pool) takeIdle(matches func(*instance) bool) (taken []*instance) {
	p.idle = slices.DeleteFunc(p.idle, func(in *instance) bool {
		if !matches(in) {
			return false
		}
		taken = append(taken, in)
		return true
	})
	return taken
}

// release returns an instance to its pool, or drops it if it is not wanted.
func (s *Sandbox) release(in *instance) {
	p := in.pool
	for in.worthKeeping() {
		s.mu.Lock()
		wanted := (p.components > 0 || p.module.manifest.Shareable) && p.account.hasRoom(0) && s.lifetime.Err() == nil
		closings := p.closings
		if wanted && closings == in.closingsSeen {
			in.idleSince = monotonic()
			p.idle = append(p.idle, in)
			if s.idleTimer == nil {
				s.idleTimer = time.AfterFunc(s.config.IdleTime/crowdedIdleParts, s.dropExpired)
			}
			s.mu.Unlock()
			return
		}
		s.mu.Unlock()
		in.closingsSeen = closings
		if !wanted || !in.stopClosedComponents() {
			break
		}
	}
	s.discard(in)
}

// stopTime keeps weir_stop from delaying a flow. Dropping the instance instead
// does no harm.
const stopTime = 50 * time.Millisecond

// stopClosedComponents reports whether the instance is still fit for use.
func (in *instance) stopClosedComponents() bool {
	ctx, cancel := context.WithTimeout(context.Background(), stopTime)
	defer cancel()
	for component := range in.started {
		if !component.closed.Load() {
			continue
		}
		delete(in.started, component)
		caller := component.NewCaller(&sessionless{})
		caller.ctx = ctx
		if status, err := caller.runSessionless(in, exportStop, component); err != nil || status != 0 {
			return false
		}
	}
	return true
}

func (s *Sandbox) enrol(in *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in.pool.instances++
	in.closingsSeen = in.pool.closings
	s.stats.Instances++
	s.stats.InstancesMade++
}

// discard frees an instance that is neither idle nor in a call.
func (s *Sandbox) discard(in *instance) {
	if in.module != nil {
		_ = in.module.Close(in) // it has no files, the only thing that can fail to close
	}
	if err := in.memory.close(); err != nil {
		s.config.Logger.Error("an instance's memory could not be freed", "error", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	in.pool.account.add(&in.pool.account.memory.Instances, -in.charged)
	in.pool.charged.Add(-in.charged)
	in.pool.instances--
	s.stats.Instances--
	s.forgetIfUnused(in.pool)
}

func (s *Sandbox) forgetIfUnused(p *pool) {
	if p.components == 0 && p.instances == 0 {
		delete(s.pools, p)
		delete(p.module.sharedPools, p.account)
	}
}

func (s *Sandbox) dropIdle(matches func(*instance) bool) (count int) {
	var dropped []*instance
	s.mu.Lock()
	for p := range s.pools {
		dropped = append(dropped, p.takeIdle(matches)...)
	}
	s.mu.Unlock()
	for _, in := range dropped {
		s.discard(in)
	}
	return len(dropped)
}

// longestIdle returns the pool with the instance that has been idle longest,
// in one account or, given nil, in all.
func (s *Sandbox) longestIdle(account *Account) (found *pool) {
	for p := range s.pools {
		if len(p.idle) > 0 && (account == nil || p.account == account) &&
			(found == nil || p.idle[0].idleSince < found.idle[0].idleSince) {
			found = p
		}
	}
	return found
}

func (s *Sandbox) takeLongestIdle(account *Account) *instance {
	if p := s.longestIdle(account); p != nil {
		return p.takeAt(0)
	}
	return nil
}

// While idle instances hold more than idleBytes, each is kept for only a part of
// the usual time, so that memory follows the tenants that are at work.
const idleBytes, crowdedIdleParts = 32 << 20, 10

// dropExpired runs from time to time while any instance is idle.
func (s *Sandbox) dropExpired() {
	const worthCollecting = 4 // each leaves up to a megabyte of garbage
	interval := s.config.IdleTime / crowdedIdleParts
	s.mu.Lock()
	var idle []*instance
	for p := range s.pools {
		idle = append(idle, p.idle...)
	}
	slices.SortFunc(idle, func(a, b *instance) int { return cmp.Compare(b.idleSince, a.idleSince) })
	now, kept := monotonic(), int64(0)
	cutoff := now - s.config.IdleTime
	for i, in := range idle {
		if kept += in.charged; i > 0 && kept > idleBytes {
			cutoff = max(cutoff, min(in.idleSince, now-interval))
			break
		}
	}
	s.mu.Unlock()

	if s.dropIdle(func(in *instance) bool { return in.idleSince <= cutoff }) >= worthCollecting {
		heap.ReleaseSoon()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.longestIdle(nil) != nil {
		s.idleTimer.Reset(interval)
	} else {
		s.idleTimer = nil
	}
}
