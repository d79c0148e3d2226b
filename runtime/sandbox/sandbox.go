// Package sandbox runs untrusted WebAssembly modules: it admits and compiles
// them, pools their instances, and holds each call to its limits. It is the
// only package that imports wazero. docs/sandbox.md describes it for users.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/fair"
	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

// Limits bound what one module may cost. A zero field takes its default.
type Limits struct {
	// ModuleBytes is the size of the largest module that is admitted.
	ModuleBytes int64
	// CompileMemory and CompileTime bound the process that compiles a module.
	CompileMemory int64
	// InstanceMemory is the most linear memory that one instance may have.
	InstanceMemory int64
	CompileTime    time.Duration
	// CallTime is how long one call may run, apart from waiting in the host.
	// See [Caller.CountRead] for how a call earns more.
	CallTime time.Duration
}

// DefaultLimits returns the limits that apply unless the operator sets others.
func DefaultLimits() Limits {
	return Limits{
		ModuleBytes:    64 << 20,
		CompileMemory:  2 << 30,
		InstanceMemory: 128 << 20,
		CompileTime:    time.Minute,
		CallTime:       10 * time.Second,
	}
}

// maxInstanceMemory keeps every length within an int on 32-bit machines.
const maxInstanceMemory = 2<<30 - rewrite.PageSize

func (l Limits) resolve() (Limits, error) {
	if min(l.ModuleBytes, l.CompileMemory, l.InstanceMemory, int64(l.CompileTime), int64(l.CallTime)) < 0 {
		return l, errors.New("a sandbox limit cannot be negative")
	}
	if l.InstanceMemory > 2<<30 {
		return l, fmt.Errorf("the instance memory limit is %s; it can be at most 2 GiB", units.FormatSize(l.InstanceMemory))
	}
	defaults := DefaultLimits()
	return Limits{
		ModuleBytes:    cmp.Or(l.ModuleBytes, defaults.ModuleBytes),
		CompileMemory:  cmp.Or(l.CompileMemory, defaults.CompileMemory),
		InstanceMemory: min(cmp.Or(l.InstanceMemory, defaults.InstanceMemory), maxInstanceMemory),
		CompileTime:    cmp.Or(l.CompileTime, defaults.CompileTime),
		CallTime:       cmp.Or(l.CallTime, defaults.CallTime),
	}, nil
}

// Config sets up a [Sandbox].
type Config struct {
	// CacheDir keeps compiled modules between runs, and may be shared between
	// processes. It holds native code, so no guest may be granted a path in it.
	// If empty, a temporary directory is used until Close.
	CacheDir string
	Limits   Limits
	// IdleTime is how long an unused instance is kept, or a tenth of it while
	// many are. The default is 30 s.
	IdleTime time.Duration
	// Interpreter forgoes native code, as happens anyway on platforms that
	// wazero cannot compile for.
	Interpreter bool
	// Now is the wall clock of guests and accounts; nil means the real one.
	Now    func() time.Time
	Logger *slog.Logger
}

// Sandbox holds the loaded modules and their instances. It and every type of
// this package but [Caller] are safe for concurrent use.
type Sandbox struct {
	config    Config
	engine    engine
	cache     *cache
	scheduler *fair.Scheduler

	// lifetime ends at Close, which stops compilations and calls.
	lifetime context.Context
	end      context.CancelFunc
	// One module is scanned and one compiled at a time, to bound the memory
	// that uploads take. The turns are separate so that a refusal never waits
	// for another module's compilation.
	scanning, compiling turn

	compilations  atomic.Int64
	lastComponent atomic.Int32

	// mu guards what follows, and the bookkeeping of modules, pools and
	// accounts. It is never held while a guest runs.
	mu        sync.Mutex
	modules   map[string]*Module
	pools     map[*pool]struct{}
	stats     Stats
	idleTimer *time.Timer // nil while no instance is idle
}

// Stats counts what a sandbox holds and has done.
type Stats struct {
	// Engine is "compiler" or "interpreter".
	Engine string
	// Compilations counts the modules that were not found in the cache.
	Compilations int64
	// Modules and Instances count those that exist now.
	Modules, Instances int64
	// InstancesMade counts every instance so far.
	InstancesMade int64
}

// New returns a sandbox. The program must have called [RunChildIfAsked].
func New(config Config) (*Sandbox, error) {
	if !canRunChild.Load() {
		return nil, errors.New("sandbox.RunChildIfAsked must be called first in main or TestMain")
	}
	var err error
	if config.Limits, err = config.Limits.resolve(); err != nil {
		return nil, err
	}
	config.IdleTime = cmp.Or(config.IdleTime, 30*time.Second)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Now == nil {
		config.Now = time.Now
	}
	s := &Sandbox{
		config:    config,
		engine:    chooseEngine(config.Interpreter),
		scheduler: fair.NewScheduler(),
		scanning:  newTurn(),
		compiling: newTurn(),
		modules:   map[string]*Module{},
		pools:     map[*pool]struct{}{},
	}
	if s.cache, err = openCache(config.CacheDir, s.engine); err != nil {
		return nil, fmt.Errorf("opening the module cache: %w", err)
	}
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Close drops the idle instances and stops compilations and calls. An instance
// in a call is dropped when that returns.
func (s *Sandbox) Close() error {
	s.end()
	s.DropIdle()
	s.mu.Lock()
	if s.idleTimer != nil {
		s.idleTimer.Stop()
	}
	s.mu.Unlock()
	return s.cache.close()
}

// DropIdle frees the instances that are not in a call.
func (s *Sandbox) DropIdle() { s.dropIdle(func(*instance) bool { return true }) }

// Limits returns the limits in force.
func (s *Sandbox) Limits() Limits { return s.config.Limits }

// Stats returns the current counts.
func (s *Sandbox) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Engine = string(s.engine)
	stats.Compilations = s.compilations.Load()
	stats.Modules = int64(len(s.modules))
	return stats
}

// turn is a lock that a context can give up waiting for.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) give() { <-t }
