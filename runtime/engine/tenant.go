package engine

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

const mostTenantCounters = 20_000

// TenantConfig holds a tenant's quotas, where 0 is none, and what it may reach.
type TenantConfig struct {
	MemoryBytes, DiskBytes int64
	// CPUWeight is its part of a busy machine beside other tenants'; 0 is 1.
	CPUWeight int
	Policy    host.Policy
	// Listeners, if set when the tenant is opened, has the quotas of its flows' own ports.
	Listeners host.Gate
}

// Usage is what a tenant uses.
type Usage struct {
	MemoryBytes, DiskBytes int64
	// Memory divides MemoryBytes.
	Memory sandbox.MemoryUse
	// FileBytes is the part of DiskBytes that the files in its home take.
	FileBytes int64
	// CPU and MemoryByteSeconds are sums since the tenant was opened.
	CPU               time.Duration
	MemoryByteSeconds float64
}

// Tenant has flows, and an account of what they use.
type Tenant struct {
	*environment
	engine    *Engine
	name      string
	disk      *store.Tenant
	outside   outside
	history   *logHistory
	listeners host.Gate

	// changes is held while a flow is deployed or deleted.
	changes sync.Mutex
	closed  bool
	flowsMu sync.RWMutex
	flows   map[string]*Flow
	pauses  atomic.Int32
	// counters is how many its processors have, which every scrape of metrics lists.
	counters atomic.Int64
}

// environment is what running a guest needs, with or without a tenant.
type environment struct {
	config   *Config
	account  *sandbox.Account
	policy   atomic.Pointer[host.Policy]
	sequence atomic.Int64
	// files is nil without a tenant.
	files host.Disk
	logs  logBudgets
	// kept is the memory that host services keep for all of its components.
	kept atomic.Int64
	// barrier is nil except in a rehearsal.
	barrier *barrier
	// shared is where its native services find each other.
	shared sync.Map
}

func newEnvironment(config *Config, policy host.Policy) *environment {
	env := &environment{config: config, account: config.Sandbox.NewAccount(0), logs: newLogBudgets(config.Limits.LogBytes)}
	env.policy.Store(&policy)
	return env
}

// Tenant opens a tenant, or changes the configuration of one that is open.
func (e *Engine) Tenant(name string, config TenantConfig) (*Tenant, error) {
	t, err := e.openTenant(name, config)
	if err != nil {
		return nil, err
	}
	t.account.SetMemoryLimit(config.MemoryBytes)
	t.account.CPU().SetWeight(config.CPUWeight)
	t.disk.SetLimits(config.DiskBytes, e.config.Limits.Provenance)
	t.outside.change(func() {
		if t.outside.quota = config.DiskBytes; !config.Policy.Operator {
			t.outside.home = config.Policy.Home
		}
	})
	t.outside.measure()
	// Running components may hold files and connections that are no longer granted.
	if old := t.policy.Swap(&config.Policy); !reflect.DeepEqual(*old, config.Policy) {
		for _, f := range t.allFlows() {
			f.restart()
		}
	}
	return t, nil
}

func (e *Engine) openTenant(name string, config TenantConfig) (*Tenant, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil, ErrClosed
	}
	if t := e.tenants[name]; t != nil {
		return t, nil
	}
	disk, err := e.config.Store.Tenant(name)
	if err != nil {
		return nil, err
	}
	t := &Tenant{environment: newEnvironment(e.config, config.Policy), engine: e, name: name, disk: disk, history: newLogHistory(), flows: map[string]*Flow{}}
	t.outside.disk, t.files, t.listeners = disk, &t.outside, config.Listeners
	e.tenants[name] = t
	return t, nil
}

// Usage returns what the tenant uses now, and has used so far.
func (t *Tenant) Usage() Usage {
	t.outside.measure()
	usage := Usage{DiskBytes: t.disk.Used(), CPU: t.account.CPU().Used()}
	usage.Memory, usage.MemoryByteSeconds = t.account.MemoryUse()
	usage.MemoryBytes = usage.Memory.Total()
	usage.FileBytes = t.outside.fileBytes()
	return usage
}

// LoadModule admits an upload, and charges the tenant for compiling it.
func (t *Tenant) LoadModule(ctx context.Context, wasm []byte) (*sandbox.Module, error) {
	return t.account.Load(ctx, wasm)
}

// SetDocumentBytes counts the tenant's modules and flow files toward its quota.
func (t *Tenant) SetDocumentBytes(bytes int64) {
	t.outside.change(func() { t.outside.documents = bytes })
}

// Flow returns a deployed flow, or nil.
func (t *Tenant) Flow(name string) *Flow {
	t.flowsMu.RLock()
	defer t.flowsMu.RUnlock()
	return t.flows[name]
}

func (t *Tenant) allFlows() []*Flow {
	t.flowsMu.RLock()
	defer t.flowsMu.RUnlock()
	return slices.Collect(maps.Values(t.flows))
}

func (t *Tenant) setFlow(name string, f *Flow) {
	defer t.recountCounters()
	t.flowsMu.Lock()
	defer t.flowsMu.Unlock()
	if t.flows[name] = f; f == nil {
		delete(t.flows, name)
	}
}

func (t *Tenant) admitCounter() bool {
	return t.counters.Load() < mostTenantCounters && t.counters.Add(1) <= mostTenantCounters
}

// recountCounters gives back those of processors that are gone.
func (t *Tenant) recountCounters() {
	if t.counters.Load() == 0 {
		return
	}
	var total int
	for _, f := range t.allFlows() {
		for _, n := range f.graph.Load().nodes {
			n.mu.Lock()
			total += len(n.totals.counters)
			n.mu.Unlock()
		}
	}
	t.counters.Store(int64(total))
}

func (t *Tenant) closeToChanges() []*Flow {
	t.changes.Lock()
	defer t.changes.Unlock()
	t.closed = true
	return t.allFlows()
}

// Delete removes the tenant with its flows, state and provenance. Unless
// forced, it fails with a *DataLossError while anything is queued.
func (t *Tenant) Delete(force bool) error {
	queues := t.disk.Queues("")
	if err := refuseLoss(queues, force); err != nil {
		return err
	}
	names := map[string]bool{}
	for _, q := range queues {
		names[q.Flow()] = true
	}
	for _, f := range t.allFlows() {
		names[f.name] = true
	}
	for name := range names {
		if err := t.DeleteFlow(name, force); err != nil {
			return err
		}
	}
	t.closeToChanges()
	if err := t.forgetAllWishes(); err != nil {
		return err
	}
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	delete(t.engine.tenants, t.name)
	t.outside.change(func() { t.outside.home, t.outside.documents, t.outside.files = "", 0, 0 })
	return t.disk.Delete()
}
