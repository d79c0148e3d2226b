package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/fair"
)

// Account is charged for the memory and the CPU that one tenant uses.
// Instances are never shared between accounts.
type Account struct {
	sandbox *Sandbox
	cpu     *fair.Share
	loading turn

	// Guarded by the sandbox's lock.
	memory MemoryUse
	limit  int64
	// modules counts the references to each module whose code is charged.
	modules map[*Module]int
	// byteSeconds sums the memory held over time, up to summedTo.
	byteSeconds float64
	summedTo    time.Time
}

// MemoryUse divides the bytes that an account holds.
type MemoryUse struct {
	// Host is what the host keeps for the account, outside any instance.
	Instances, Code, Host int64
}

// Total is what counts against the quota.
func (m MemoryUse) Total() int64 { return m.Instances + m.Code + m.Host }

// NewAccount opens an account with a memory quota in bytes; zero means none.
func (s *Sandbox) NewAccount(memoryLimit int64) *Account {
	return &Account{sandbox: s, cpu: s.scheduler.NewShare(), loading: newTurn(), limit: memoryLimit, modules: map[*Module]int{}}
}

// CPU returns the account's share of the cores.
func (a *Account) CPU() *fair.Share { return a.cpu }

type payerKey struct{}

// Load is [Sandbox.Load] with the compilation charged to the account. It loads
// one module at a time, so that tenants take turns at the compiler.
func (a *Account) Load(ctx context.Context, wasm []byte) (*Module, error) {
	if err := a.loading.take(ctx); err != nil {
		return nil, err
	}
	defer a.loading.give()
	return a.sandbox.Load(context.WithValue(ctx, payerKey{}, a), wasm)
}

// SetMemoryLimit changes the quota. Idle instances beyond it are dropped now,
// and busy ones when their calls end.
func (a *Account) SetMemoryLimit(limit int64) {
	a.sandbox.mu.Lock()
	a.limit = limit
	a.sandbox.mu.Unlock()
	a.charge(&a.memory.Host, 0)
}

// Memory returns the bytes that the account holds.
func (a *Account) Memory() int64 {
	use, _ := a.MemoryUse()
	return use.Total()
}

// MemoryUse returns what the account holds, and the sum of that over time.
func (a *Account) MemoryUse() (use MemoryUse, byteSeconds float64) {
	a.sandbox.mu.Lock()
	defer a.sandbox.mu.Unlock()
	a.add(&a.memory.Host, 0)
	return a.memory, a.byteSeconds
}

// Portion returns limit, or one part in so many of what code leaves of the
// quota if that is less. Nothing that may grow without end is allowed the whole
// quota, or it would be refused for ever instead of being found at fault.
func (a *Account) Portion(parts, limit int64) int64 {
	a.sandbox.mu.Lock()
	defer a.sandbox.mu.Unlock()
	if a.limit == 0 {
		return limit
	}
	return min(limit, max(a.limit-a.memory.Code, 0)/parts)
}

// Reserve charges memory that the host holds for the account, or fails with
// [ErrMemoryQuota]. A negative amount gives it back.
func (a *Account) Reserve(bytes int64) error {
	if !a.charge(&a.memory.Host, bytes) {
		return ErrMemoryQuota
	}
	return nil
}

// Overdraw is Reserve for memory that is already in use, and cannot be refused.
func (a *Account) Overdraw(bytes int64) {
	a.sandbox.mu.Lock()
	defer a.sandbox.mu.Unlock()
	a.add(&a.memory.Host, bytes)
}

// Adopt charges a module's compiled code until each Adopt has had its Disown.
// Only the first can fail, with [ErrMemoryQuota]. Code may take half of the quota.
func (a *Account) Adopt(m *Module) error {
	s := a.sandbox
	s.mu.Lock()
	if a.modules[m] == 0 {
		if limit, code := a.limit, a.memory.Code; limit > 0 && code+m.codeBytes > limit/2 {
			s.mu.Unlock()
			return fmt.Errorf("%w: compiled code may take half of its %s; this module needs %s and others have %s",
				ErrMemoryQuota, units.FormatSize(limit), units.FormatSize(m.codeBytes), units.FormatSize(code))
		}
		// A deployment must not fail because calls are busy: they yield the room.
		a.add(&a.memory.Code, m.codeBytes)
	}
	a.modules[m]++
	s.mu.Unlock()
	a.charge(&a.memory.Code, 0)
	return nil
}

// Disown ends an Adopt. It ignores a module that was never adopted.
func (a *Account) Disown(m *Module) {
	a.sandbox.mu.Lock()
	defer a.sandbox.mu.Unlock()
	if a.modules[m] == 1 {
		a.add(&a.memory.Code, -m.codeBytes)
	}
	if a.modules[m]--; a.modules[m] <= 0 {
		delete(a.modules, m)
	}
}

func (a *Account) hasRoom(bytes int64) bool {
	return a.limit == 0 || bytes < 0 || a.memory.Total()+bytes <= a.limit
}

// add changes a field of a.memory, under the sandbox's lock.
func (a *Account) add(kind *int64, bytes int64) {
	now := a.sandbox.config.Now()
	a.byteSeconds += float64(a.memory.Total()) * max(now.Sub(a.summedTo), 0).Seconds()
	a.summedTo = now
	*kind += bytes
}

// charge takes bytes from the quota. To make room it drops the account's idle
// instances, least recently used first.
func (a *Account) charge(kind *int64, bytes int64) bool {
	s := a.sandbox
	for {
		s.mu.Lock()
		if a.hasRoom(bytes) {
			a.add(kind, bytes)
			s.mu.Unlock()
			return true
		}
		idle := s.takeLongestIdle(a)
		s.mu.Unlock()
		if idle == nil {
			return false
		}
		s.discard(idle)
	}
}
