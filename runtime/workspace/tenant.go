package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// TenantSettings is what the operator decides about a tenant.
type TenantSettings struct {
	Quotas Quotas `json:"quotas,omitzero"`
	Grants Grants `json:"grants,omitzero"`
}

// Quotas caps what a tenant uses. Zero is the server's default.
type Quotas struct {
	Memory Size `json:"memory,omitempty"`
	Disk   Size `json:"disk,omitempty"`
	// CPUWeight is its part of a busy machine, beside the weights of other tenants.
	CPUWeight int `json:"cpuWeight,omitempty"`

	// RequestRate is in requests a second. It and HTTPConnections bind the tenant's tokens, and separately its listeners.
	RequestRate     int `json:"requestRate,omitempty"`
	HTTPConnections int `json:"httpConnections,omitempty"`
	Flows           int `json:"flows,omitempty"`
	Modules         int `json:"modules,omitempty"`
	// Components and Connections are totals over all flows.
	Components  int `json:"components,omitempty"`
	Connections int `json:"connections,omitempty"`
}

func (q Quotas) or(defaults Quotas) Quotas {
	q.Memory, q.Disk = cmp.Or(q.Memory, defaults.Memory), cmp.Or(q.Disk, defaults.Disk)
	q.CPUWeight = cmp.Or(q.CPUWeight, defaults.CPUWeight)
	q.RequestRate, q.HTTPConnections = cmp.Or(q.RequestRate, defaults.RequestRate), cmp.Or(q.HTTPConnections, defaults.HTTPConnections)
	q.Flows, q.Modules = cmp.Or(q.Flows, defaults.Flows), cmp.Or(q.Modules, defaults.Modules)
	q.Components, q.Connections = cmp.Or(q.Components, defaults.Components), cmp.Or(q.Connections, defaults.Connections)
	return q
}

// DefaultQuotas apply unless the operator sets others.
func DefaultQuotas() Quotas {
	return Quotas{
		Memory: units.GiB, Disk: 10 * units.GiB, CPUWeight: 1, RequestRate: 20_000, HTTPConnections: 1024,
		Flows: 1000, Modules: 100, Components: 10_000, Connections: 10_000,
	}
}

// Size is a number of bytes, which JSON may also give as text such as "1 GiB".
type Size int64

// UnmarshalJSON reads either form.
func (s *Size) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		if json.Unmarshal(data, (*int64)(s)) != nil || *s < 0 {
			return fmt.Errorf(`%s is not a size; write a number of bytes or text such as "1 GiB"`, data)
		}
		return nil
	}
	if string(data) == "null" {
		return nil
	}
	size, err := units.ParseSize(text)
	*s = Size(size)
	return err
}

// Grants lists what a tenant may reach beyond its private directory.
type Grants struct {
	flow.Grants
	// Env names the environment variables that its parameters may read.
	Env []string `json:"env,omitempty"`
}

func (g Grants) check() error {
	for _, path := range g.Files {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("the granted path %q must be absolute", path)
		}
	}
	for _, name := range g.Env {
		if name == "" || strings.ContainsAny(name, "=*") {
			return fmt.Errorf("%q is not the name of an environment variable", name)
		}
		if slices.Contains([]string{adminTokenVariable, secretKeyVariable, ClientSecretVariable}, strings.ToUpper(name)) || strings.HasPrefix(strings.ToUpper(name), "OTEL_EXPORTER_") {
			return fmt.Errorf("%s cannot be granted: it is the server's own secret", name)
		}
	}
	return host.Policy{Operator: true}.Check(g.Grants)
}

// TenantInfo describes a tenant. Its quotas are those in force.
type TenantInfo struct {
	Name    string    `json:"name"`
	Quotas  Quotas    `json:"quotas"`
	Grants  Grants    `json:"grants"`
	Usage   Usage     `json:"usage"`
	Created time.Time `json:"created"`
	// Suspended is nil for an active tenant.
	Suspended *Suspension `json:"suspended,omitempty"`
}

// Usage is what a tenant holds now, and the CPU it has used since the server started.
type Usage struct {
	MemoryBytes int64   `json:"memoryBytes"`
	DiskBytes   int64   `json:"diskBytes"`
	CPUSeconds  float64 `json:"cpuSeconds"`
	// CodeBytes and HostBytes are parts of MemoryBytes, and FileBytes of DiskBytes.
	CodeBytes int64 `json:"codeBytes"`
	HostBytes int64 `json:"hostBytes"`
	FileBytes int64 `json:"fileBytes"`

	HTTPConnections int `json:"httpConnections"`
	Flows           int `json:"flows"`
	Modules         int `json:"modules"`
	flowParts
}

type tenantRecord struct {
	TenantSettings
	Created     time.Time                   `json:"created"`
	Signing     Signing                     `json:"signing,omitzero"`
	Credentials map[string]credentialRecord `json:"credentials,omitempty"`
}

// Tenant is one owner's tokens, modules and flows.
type Tenant struct {
	workspace *Workspace
	name      string
	home      string
	logger    *slog.Logger
	engine    *engine.Tenant
	audit     *AuditLog
	gate      gate
	meter     Meter
	account   account
	// loading is closed once the flows that were stored at start are deployed.
	loading chan struct{}

	// rehearsing is held by the one rehearsal that a tenant may run at a time.
	rehearsing sync.Mutex
	// edit is held throughout a change, which may take as long as a compilation.
	edit sync.Mutex
	// access is held in its place to change tokens, members and the suspension,
	// so that a slow edit cannot put off a revocation. It is taken after edit.
	access      sync.Mutex
	suspension  atomic.Pointer[Suspension]
	resumeFlows func()
	// These are written under both. An emptied tenant has left the engine.
	emptied, deleted bool

	// mu is held only to read or replace the values below, which are never
	// changed in place. Whoever may change one can read it without mu.
	mu      sync.RWMutex
	record  tenantRecord
	tokens  map[string]*tokenRecord
	members []Member
	modules modules
	flows   map[string]*storedFlow
}

func (w *Workspace) newTenant(name string) (*Tenant, error) {
	settings := w.runtime.Settings
	audit, err := w.openAuditLog(name)
	return &Tenant{
		workspace: w, name: name,
		home:   filepath.Join(settings.DataDir, tenantsDirectory, name),
		logger: settings.Logger.With("tenant", name),
		audit:  audit, account: account{sampled: settings.Clock.Now()},
		gate: gate{
			tokens: traffic{clock: w.runtime.Settings.Clock}, listeners: traffic{clock: w.runtime.Settings.Clock},
			reserve: rate.NewLimiter(reservedRate, reservedRate), changes: newChangeBudgets(w.options.AuditEntries),
		},
		tokens: map[string]*tokenRecord{}, modules: modules{}, flows: map[string]*storedFlow{},
	}, err
}

func (s TenantSettings) check() error {
	if err := cmp.Or(s.Quotas.check(), s.Grants.check()); err != nil {
		return refuse(engine.ErrInvalid, "%v", err)
	}
	return nil
}

// CreateTenant makes a tenant, or fails with ErrStale if the name is taken.
func (w *Workspace) CreateTenant(name string, settings TenantSettings) (*Tenant, error) {
	if !tenantPattern.MatchString(name) {
		return nil, refuse(engine.ErrInvalid,
			"%q cannot name a tenant: use up to 63 lower-case letters, digits, '_' and '-', starting with a letter or a digit", name)
	}
	if err := settings.check(); err != nil {
		return nil, err
	}
	w.creating.Lock()
	defer w.creating.Unlock()
	if _, err := w.Tenant(name); err == nil {
		return nil, refuse(ErrStale, "tenant %q already exists", name)
	}
	t, err := w.newTenant(name)
	if err != nil {
		return nil, err
	}
	w.granting.Lock()
	defer w.granting.Unlock()
	if err := t.saveRecord(tenantRecord{TenantSettings: settings, Created: w.now()}); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tenants[name] = t
	return t, nil
}

// ChangeSettings lets change edit a copy of the settings as they were given,
// without defaults. New grants apply at once: a component that loses one it
// needs becomes invalid.
func (t *Tenant) ChangeSettings(ctx context.Context, change func(*TenantSettings) error) error {
	return t.changeRecord(ctx, func(record *tenantRecord) error {
		grants := &record.Grants
		for _, list := range []*[]string{&grants.Files, &grants.Sockets, &grants.HTTP, &grants.Listen, &grants.Env} {
			*list = slices.Clone(*list)
		}
		if err := change(&record.TenantSettings); err != nil {
			return err
		}
		return record.check()
	})
}

// changeRecord stores what change makes of the record, and applies it to the flows.
func (t *Tenant) changeRecord(ctx context.Context, change func(*tenantRecord) error) error {
	return t.change(func() error {
		record := t.record
		if err := change(&record); err != nil {
			return err
		}
		t.workspace.granting.Lock()
		err := t.saveRecord(record)
		t.workspace.granting.Unlock()
		if err != nil {
			return err
		}
		t.redeployAll(ctx)
		return nil
	})
}

// saveRecord gives a port to one tenant only, or another could take its requests
// whenever its listener stops.
func (t *Tenant) saveRecord(record tenantRecord) error {
	for _, other := range t.workspace.Tenants() {
		if shared := host.SharedListenGrant(record.Grants.Listen, other.settings().Grants.Listen); other != t && shared != "" {
			return refuse(engine.ErrConflict, "the listen grant %q overlaps one of tenant %q; a port belongs to one tenant", shared, other.name)
		}
	}
	if err := t.save(changes{settingsDocument: record}); err != nil {
		return err
	}
	return t.configure(record)
}

func (t *Tenant) configure(record tenantRecord) error {
	if err := os.MkdirAll(t.home, 0o700); err != nil {
		return err
	}
	t.mu.Lock()
	t.record = record
	t.mu.Unlock()
	quotas := t.quotas()
	t.gate.tokens.configure(quotas)
	t.gate.listeners.configure(quotas)
	opened, err := t.workspace.runtime.Engine.Tenant(t.name, engine.TenantConfig{
		MemoryBytes: int64(quotas.Memory), DiskBytes: int64(quotas.Disk), CPUWeight: quotas.CPUWeight, Policy: t.policy(), Listeners: &t.gate.listeners,
	})
	if t.engine == nil {
		t.engine = opened
	}
	return err
}

// change runs work as the tenant's only change.
func (t *Tenant) change(work func() error) error {
	t.edit.Lock()
	defer t.edit.Unlock()
	if t.emptied {
		return notFound("tenant", t.name)
	}
	defer t.countDocuments()
	return work()
}

// changeAccess runs work as the only change to who may use the tenant.
func (t *Tenant) changeAccess(work func() error) error {
	t.access.Lock()
	defer t.access.Unlock()
	if t.deleted {
		return notFound("tenant", t.name)
	}
	return work()
}

// Name is the tenant's name.
func (t *Tenant) Name() string { return t.name }

// Info describes the tenant.
func (t *Tenant) Info() TenantInfo {
	record, usage := t.settings(), t.engine.Usage()
	return TenantInfo{
		Name: t.name, Quotas: t.quotas(), Grants: record.Grants, Created: record.Created, Suspended: t.suspension.Load(),
		Usage: Usage{
			MemoryBytes: usage.MemoryBytes, DiskBytes: usage.DiskBytes, CPUSeconds: usage.CPU.Seconds(),
			CodeBytes: usage.Memory.Code, HostBytes: usage.Memory.Host, FileBytes: usage.FileBytes,
			HTTPConnections: int(t.gate.tokens.connections.Load()), Flows: len(t.storedFlows()), Modules: len(t.currentModules()), flowParts: t.countParts(""),
		},
	}
}

// Provenance is the record of what happened to the tenant's FlowFiles.
func (t *Tenant) Provenance() engine.Provenance { return t.engine.Provenance() }

// Logs lists what the tenant's components have logged lately, and waits until
// ctx ends for the first entry that matches.
func (t *Tenant) Logs(ctx context.Context, query engine.LogQuery) (engine.LogPage, error) {
	if _, err := t.storedFlow(query.Flow); err != nil && query.Flow != "" {
		return engine.LogPage{}, err
	}
	return t.engine.Logs(ctx, query)
}

func (t *Tenant) settings() tenantRecord {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.record
}

func (t *Tenant) quotas() Quotas { return t.settings().Quotas.or(t.workspace.options.DefaultQuotas) }

func (t *Tenant) policy() host.Policy {
	return host.Policy{
		Home: t.home, Grants: t.settings().Grants.Grants, Credentials: t.openCredentials(),
		// /proc shows the server's environment and memory, and so its keys.
		Forbidden: append([]string{"/proc"}, t.workspace.runtime.Forbidden...),
	}
}

func (w *Workspace) now() time.Time {
	return w.runtime.Settings.Clock.Now().UTC().Truncate(time.Millisecond)
}
