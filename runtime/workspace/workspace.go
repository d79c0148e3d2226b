// Package workspace keeps what a server manages: tenants, and their tokens,
// modules and flows. It stores them as documents and keeps the engine in step.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/runtime/flow"
)

// DefaultTenant is the tenant that always exists.
const DefaultTenant = "default"

// Options configures a Workspace. Zero values get defaults.
type Options struct {
	// AdminToken replaces the one that is generated into the data directory.
	AdminToken string
	// SecretKey seals sensitive values, in place of the data directory's key.
	SecretKey string
	// LookupEnv reads the variables that tenants were granted.
	LookupEnv func(name string) (string, bool)
	// FlowBytes is the largest flow file; the default, and the most, is 32 MiB.
	FlowBytes int64
	// DefaultQuotas apply where a tenant's settings name none, before those of
	// the function DefaultQuotas.
	DefaultQuotas Quotas
	// AuditEntries is how many each audit log keeps at any age, and how many a
	// tenant's role may add in a day; the default is 10,000.
	AuditEntries int
}

// Workspace is safe for concurrent use. It ends when its Runtime is closed.
type Workspace struct {
	runtime    *Runtime
	options    Options
	keys       *keyring
	adminToken AdminToken
	audit      *AuditLog

	loaders sync.WaitGroup
	// links has, by the hash of its code, when each unused sign-in link expires.
	links sync.Map

	creating sync.Mutex
	// granting is held while one tenant's listen grants are compared with the others'.
	granting sync.Mutex
	// accounting guards every tenant's account.
	accounting sync.Mutex

	mu      sync.RWMutex
	tenants map[string]*Tenant
	tokens  map[tokenHash]bearer
}

// Open loads every tenant and resumes the flows that were running. A flow that
// cannot load is logged, keeps its queues and reports its problems. A tenant
// whose flows are slow to load may still be at it when Open returns.
func Open(ctx context.Context, runtime *Runtime, options Options) (*Workspace, error) {
	if runtime.Store == nil {
		return nil, errors.New("a workspace needs a data directory")
	}
	if options.LookupEnv == nil {
		options.LookupEnv = os.LookupEnv
	}
	options.FlowBytes = min(cmp.Or(options.FlowBytes, flow.MaxFileBytes), flow.MaxFileBytes)
	options.DefaultQuotas = options.DefaultQuotas.or(DefaultQuotas())
	options.AuditEntries = cmp.Or(options.AuditEntries, 10_000)
	w := &Workspace{runtime: runtime, options: options, tenants: map[string]*Tenant{}, tokens: map[tokenHash]bearer{}}

	var err error
	if w.keys, err = openKeyring(runtime.Settings.DataDir, options.SecretKey); err != nil {
		return nil, err
	}
	if w.audit, err = w.openAuditLog(""); err != nil {
		return nil, err
	}
	if err := w.openAdminToken(); err != nil {
		return nil, err
	}
	stopAccounts := w.keepAccounts()
	runtime.closeWorkspace = func() error {
		w.loaders.Wait()
		return stopAccounts()
	}
	if err := w.loadTenants(ctx); err != nil {
		return nil, err
	}
	if w.tenants[DefaultTenant] == nil {
		if _, err := w.CreateTenant(DefaultTenant, TenantSettings{}); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *Workspace) loadTenants(ctx context.Context) error {
	keys, err := w.runtime.Store.Keys(documentPrefix)
	if err != nil {
		return err
	}
	documents := map[string][]string{}
	for _, key := range keys {
		tenant, document, _ := strings.Cut(strings.TrimPrefix(key, documentPrefix), "/")
		documents[tenant] = append(documents[tenant], document)
	}
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		tenant, err := w.newTenant(name)
		if err == nil {
			err = tenant.load(ctx, documents[name])
		}
		if err != nil {
			return err
		}
		w.mu.Lock()
		w.tenants[name] = tenant
		w.mu.Unlock()
	}
	return ctx.Err()
}

// Runtime is what the workspace runs on.
func (w *Workspace) Runtime() *Runtime { return w.runtime }

// FlowBytes is the size of the largest flow file.
func (w *Workspace) FlowBytes() int64 { return w.options.FlowBytes }

// Tenant finds a tenant.
func (w *Workspace) Tenant(name string) (*Tenant, error) {
	w.mu.RLock()
	tenant := w.tenants[name]
	w.mu.RUnlock()
	if tenant == nil {
		return nil, notFound("tenant", name)
	}
	return tenant, nil
}

// Tenants lists the tenants by name.
func (w *Workspace) Tenants() []*Tenant {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return valuesByKey(w.tenants)
}

// valuesByKey never returns nil, so that an empty list is [] in JSON.
func valuesByKey[V any](values map[string]V) []V {
	list := make([]V, 0, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		list = append(list, values[key])
	}
	return list
}
