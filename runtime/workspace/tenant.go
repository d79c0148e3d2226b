package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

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
}

func (q Quotas) or(defaults Quotas) Quotas {
	return Quotas{Memory: cmp.Or(q.Memory, defaults.Memory), Disk: cmp.Or(q.Disk, defaults.Disk)}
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
		if strings.EqualFold(name, adminTokenVariable) || strings.EqualFold(name, secretKeyVariable) {
			return fmt.Errorf("%s cannot be granted: it unlocks every tenant", name)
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
}

// Usage is what a tenant holds now, and the CPU it has used since the server started.
type Usage struct {
	MemoryBytes int64   `json:"memoryBytes"`
	DiskBytes   int64   `json:"diskBytes"`
	CPUSeconds  float64 `json:"cpuSeconds"`
}

type tenantRecord struct {
	TenantSettings
	Created time.Time `json:"created"`
}

// Tenant is one owner's tokens, modules and flows.
type Tenant struct {
	workspace *Workspace
	name      string
	home      string
	logger    *slog.Logger
	engine    *engine.Tenant

	// edit is held throughout a change, which may take as long as a compilation.
	edit    sync.Mutex
	deleted bool

	// mu is held only to read or replace the values below, which are never
	// changed in place. The holder of edit may read them without it.
	mu      sync.RWMutex
	record  tenantRecord
	tokens  map[string]*tokenRecord
	modules modules
	flows   map[string]*storedFlow
}

func (w *Workspace) newTenant(name string) *Tenant {
	settings := w.runtime.Settings
	return &Tenant{
		workspace: w, name: name,
		home:   filepath.Join(settings.DataDir, tenantsDirectory, name),
		logger: settings.Logger.With("tenant", name),
		tokens: map[string]*tokenRecord{}, modules: modules{}, flows: map[string]*storedFlow{},
	}
}

// PutTenant creates a tenant or replaces its settings. New grants apply at
// once: a component that loses one it needs becomes invalid.
func (w *Workspace) PutTenant(ctx context.Context, name string, settings TenantSettings) (info TenantInfo, created bool, err error) {
	if !tenantPattern.MatchString(name) {
		return info, false, refuse(engine.ErrInvalid,
			"%q cannot name a tenant: use up to 63 lower-case letters, digits, '_' and '-', starting with a letter or a digit", name)
	}
	if err := settings.Grants.check(); err != nil {
		return info, false, refuse(engine.ErrInvalid, "%v", err)
	}
	w.edit.Lock()
	defer w.edit.Unlock()
	t := w.tenants[name]
	if created = t == nil; created {
		t = w.newTenant(name)
		t.record.Created = w.now()
	}
	t.edit.Lock()
	defer t.edit.Unlock()
	record := tenantRecord{TenantSettings: settings, Created: t.record.Created}
	if err := t.save(changes{settingsDocument: record}); err != nil {
		return info, false, err
	}
	if err := t.configure(record); err != nil {
		return info, false, err
	}
	t.redeployAll(ctx)
	w.mu.Lock()
	w.tenants[name] = t
	w.mu.Unlock()
	return t.Info(), created, nil
}

func (t *Tenant) configure(record tenantRecord) error {
	if err := os.MkdirAll(t.home, 0o700); err != nil {
		return err
	}
	t.mu.Lock()
	t.record = record
	t.mu.Unlock()
	quotas := t.quotas()
	opened, err := t.workspace.runtime.Engine.Tenant(t.name, engine.TenantConfig{
		MemoryBytes: int64(quotas.Memory), DiskBytes: int64(quotas.Disk), Policy: t.policy(),
	})
	if t.engine == nil {
		t.engine = opened
	}
	return err
}

// DeleteTenant removes a tenant and all that it has. Without force, it refuses
// one that still has queued data or files.
func (w *Workspace) DeleteTenant(name string, force bool) error {
	if name == DefaultTenant {
		return refuse(engine.ErrConflict, "the tenant %q cannot be deleted", name)
	}
	w.edit.Lock()
	defer w.edit.Unlock()
	t, err := w.Tenant(name)
	if err != nil {
		return err
	}
	t.edit.Lock()
	defer t.edit.Unlock()
	if files, _ := os.ReadDir(t.home); len(files) > 0 && !force {
		return refuse(engine.ErrConflict, "the directory of tenant %q still holds files, which a forced deletion would drop", name)
	}
	keys, err := w.runtime.Store.Keys(t.key(""))
	if err != nil {
		return err
	}
	if err := t.engine.Delete(force); err != nil {
		return err
	}
	// The documents go last: while they last the deletion can be repeated, and
	// no new tenant of this name can inherit the files.
	err = os.RemoveAll(t.home)
	if err == nil {
		err = t.save(t.removalOf(keys))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("tenant %q was only partly deleted", name), err)
	}
	t.deleted = true
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.tenants, name)
	for _, token := range t.tokens {
		delete(w.tokens, token.Hash)
	}
	return nil
}

// change runs work as the tenant's only change.
func (t *Tenant) change(work func() error) error {
	t.edit.Lock()
	defer t.edit.Unlock()
	if t.deleted {
		return notFound("tenant", t.name)
	}
	defer t.countDocuments()
	return work()
}

// Name is the tenant's name.
func (t *Tenant) Name() string { return t.name }

// Info describes the tenant.
func (t *Tenant) Info() TenantInfo {
	record, usage := t.settings(), t.engine.Usage()
	return TenantInfo{
		Name: t.name, Quotas: t.quotas(), Grants: record.Grants, Created: record.Created,
		Usage: Usage{MemoryBytes: usage.MemoryBytes, DiskBytes: usage.DiskBytes, CPUSeconds: usage.CPU.Seconds()},
	}
}

// Provenance lists the events of one of the tenant's FlowFiles.
func (t *Tenant) Provenance(uuid string, limit int) ([]engine.Event, error) {
	return t.engine.Provenance(uuid, limit)
}

func (t *Tenant) settings() tenantRecord {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.record
}

func (t *Tenant) quotas() Quotas { return t.settings().Quotas.or(t.workspace.options.DefaultQuotas) }

func (t *Tenant) policy() host.Policy {
	return host.Policy{Home: t.home, Grants: t.settings().Grants.Grants, Forbidden: slices.Clone(t.workspace.runtime.Forbidden)}
}

func (w *Workspace) now() time.Time {
	return w.runtime.Settings.Clock.Now().UTC().Truncate(time.Millisecond)
}
