// Package engine runs flows: it schedules processors, gives each trigger a
// session, and moves FlowFiles between the store's queues.
//
// A [Flow] is a graph of nodes and connections that outlive edits. A running
// node has a goroutine per task, which sleeps until an arrival, freed room or a
// deadline wakes it. docs/architecture.md gives the reasons for this shape.
package engine

import (
	"cmp"
	"log/slog"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// Config is what an engine is built from.
type Config struct {
	Store    *store.Store
	Sandbox  *sandbox.Sandbox
	BuiltIns *sandbox.Module
	Scripts  Scripts
	// Operations and Services are what the host offers to guests.
	Operations host.Operations
	Services   []host.Service
	// Clock drives schedules, penalties, yields, expiry and leases.
	Clock  clockwork.Clock
	Logger *slog.Logger
	// Tracer is nil unless triggers are traced.
	Tracer trace.Tracer
	Limits Limits
	// OnFailure, if set, is told of each trigger that fails, from its task.
	OnFailure func(Failure)
}

// Limits bounds what flows may do. A zero field has its default.
type Limits struct {
	// AttributeBytes bounds the attributes of one FlowFile.
	AttributeBytes int
	// SessionFlowFiles bounds those made in a session, those taken in a
	// trigger, and those that a processor holds.
	SessionFlowFiles int
	// SessionBytes bounds the memory for what a session has not yet sent on.
	SessionBytes int
	// Traps is how often a FlowFile may make its processor fail.
	Traps int
	// Quarantined FlowFiles on one connection hold its processor.
	Quarantined int
	// Wait bounds one wait for an outside system.
	Wait time.Duration
	// Provenance is how long events are kept.
	Provenance time.Duration
	// LogBytes is how much a tenant's guests may log in a second, on average.
	LogBytes int
}

// DefaultLimits returns the limits that apply unless the operator changes them.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	return Limits{
		AttributeBytes:   cmp.Or(l.AttributeBytes, 4<<20),
		SessionFlowFiles: cmp.Or(l.SessionFlowFiles, 5_000_000),
		SessionBytes:     cmp.Or(l.SessionBytes, 256<<20),
		Traps:            cmp.Or(l.Traps, 3),
		Quarantined:      cmp.Or(l.Quarantined, 10_000),
		Wait:             cmp.Or(l.Wait, time.Minute),
		Provenance:       cmp.Or(l.Provenance, 24*time.Hour),
		LogBytes:         cmp.Or(l.LogBytes, 128<<10),
	}
}

func (c Config) withDefaults() *Config {
	if c.Clock == nil {
		c.Clock = clockwork.NewRealClock()
	}
	c.Logger, c.Limits = cmp.Or(c.Logger, slog.Default()), c.Limits.withDefaults()
	return &c
}

// Engine runs the flows of all tenants.
type Engine struct {
	config *Config

	mu      sync.Mutex
	tenants map[string]*Tenant
	closed  bool
}

// New makes an engine with no tenants.
func New(config Config) *Engine {
	return &Engine{config: config.withDefaults(), tenants: map[string]*Tenant{}}
}

// Close stops every flow, giving running triggers a moment to commit. What is
// recorded as running resumes when it is next deployed.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	var closing sync.WaitGroup
	for _, t := range e.tenants {
		for _, f := range t.closeToChanges() {
			closing.Go(func() { f.close(shutdownGrace) })
		}
	}
	closing.Wait()
}
