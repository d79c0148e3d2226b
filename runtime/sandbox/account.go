package sandbox

import (
	"sync/atomic"
	"time"
)

// Account is charged for what one tenant's instances use. Instances are never
// shared between accounts.
type Account struct {
	sandbox *Sandbox
	cpu     atomic.Int64

	// Guarded by the sandbox's lock.
	memory, limit int64
}

// NewAccount opens an account with a memory quota in bytes; zero means none.
func (s *Sandbox) NewAccount(memoryLimit int64) *Account {
	return &Account{sandbox: s, limit: memoryLimit}
}

// SetMemoryLimit changes the quota. Idle instances beyond it are dropped now,
// and busy ones when their calls end.
func (a *Account) SetMemoryLimit(limit int64) {
	a.sandbox.mu.Lock()
	a.limit = limit
	a.sandbox.mu.Unlock()
	a.charge(0)
}

// Memory returns the bytes that the account's instances hold.
func (a *Account) Memory() int64 {
	a.sandbox.mu.Lock()
	defer a.sandbox.mu.Unlock()
	return a.memory
}

// CPU returns the time that the account's calls have run, including what they
// asked of the host but not their waits.
func (a *Account) CPU() time.Duration { return time.Duration(a.cpu.Load()) }

func (a *Account) hasRoom(bytes int64) bool { return a.limit == 0 || a.memory+bytes <= a.limit }

// charge takes bytes from the quota. To make room it drops the account's idle
// instances, least recently used first.
func (a *Account) charge(bytes int64) bool {
	s := a.sandbox
	for {
		s.mu.Lock()
		if a.hasRoom(bytes) {
			a.memory += bytes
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
