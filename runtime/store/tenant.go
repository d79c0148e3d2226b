package store

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

const (
	defaultRetention = 24 * time.Hour
	// defaultHistory bounds provenance when neither a quota nor a budget does.
	defaultHistory = 1 << 30
)

// Tenant is one tenant's part of the store, with its own disk account.
type Tenant struct {
	store *Store
	id    uint64
	name  string
	// queues is guarded by the store's lock.
	queues map[queueName]*Queue

	used, outside, quota, retention atomic.Int64
	// content is the size of what provenance keeps for replay. It is no part of
	// used, so that nothing is ever refused for it.
	content atomic.Int64

	allowancesMu sync.Mutex
	allowances   map[[2]string]*allowances

	// The rest belongs to the flusher. Kept is the size of blobs and state,
	// history that of provenance, and the event times are Unix milliseconds.
	kept, history              int64
	earliestEvent, latestEvent int64
	earliestContent            int64
}

func tenantKey(name string) key { return newKey(spaceTenant).text(name) }

// Tenant opens a tenant's part of the store, making it if need be.
func (s *Store) Tenant(name string) (*Tenant, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.tenants[name]; t != nil {
		return t, nil
	}
	t := &Tenant{id: s.ids.take(1), name: name}
	if err := s.db.Set(tenantKey(name), t.encode(), pebble.Sync); err != nil {
		return nil, fmt.Errorf("create tenant %q: %w", name, err)
	}
	s.addTenant(t)
	return t, nil
}

func (s *Store) addTenant(t *Tenant) {
	t.store, t.queues = s, map[queueName]*Queue{}
	t.retention.Store(int64(defaultRetention))
	s.tenants[t.name] = t
	s.tenantsByID.Store(t.id, t)
}

func (s *Store) tenantByID(id uint64) *Tenant {
	found, _ := s.tenantsByID.Load(id)
	t, _ := found.(*Tenant)
	return t
}

func (t *Tenant) encode() []byte {
	return appendInts(nil, int64(t.id), t.kept, t.history, t.earliestEvent, t.latestEvent, t.content.Load(), t.earliestContent)
}

func (s *Store) loadTenants() error {
	return s.each(tenantKey(""), tenantKey("").end(), func(stored, value []byte) (bool, error) {
		d := decoder{rest: value}
		t := &Tenant{name: string(stored[1:]), id: uint64(d.int())}
		t.kept, t.history, t.earliestEvent, t.latestEvent = d.int(), d.int(), d.int(), d.int()
		if d.failed {
			return false, fmt.Errorf("the entry of tenant %q is damaged", t.name)
		}
		s.addTenant(t)
		t.chargeContent(d.int()) // absent, and so 0, in format 1
		t.earliestContent = d.int()
		t.charge(t.kept + t.history)
		return true, t.loadQueues()
	})
}

// Delete removes the tenant's state and provenance. Its queues must have been
// deleted, and nothing may use it any more.
func (t *Tenant) Delete() error {
	s := t.store
	if queues := t.Queues(""); len(queues) > 0 {
		return fmt.Errorf("tenant %q still has %d queues", t.name, len(queues))
	}
	s.Sync()
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	batch := s.db.NewBatch()
	defer batch.Close()
	unused, err := t.pruneContent(batch, math.MaxInt64, 0)
	if err != nil {
		return fmt.Errorf("delete tenant %q: %w", t.name, err)
	}
	for _, prefix := range []key{t.prefix(spaceProvenance), t.prefix(spaceEventIndex), newKey(spaceState).number(t.id)} {
		_ = batch.DeleteRange(prefix, prefix.end(), nil)
		s.janitor.deleted(prefix, prefix.end(), t.history+t.kept)
	}
	_ = batch.Delete(tenantKey(t.name), nil)
	if err := batch.Commit(pebble.Sync); err != nil {
		return fmt.Errorf("delete tenant %q: %w", t.name, err)
	}
	for _, blob := range unused {
		s.janitor.discard(blob)
	}
	t.charge(-t.history - t.kept - t.outside.Load())
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending.tenants, t)
	delete(s.tenants, t.name)
	s.tenantsByID.Delete(t.id)
	return nil
}

// SetLimits sets the disk quota, where 0 is none, and how long provenance is kept.
func (t *Tenant) SetLimits(quota int64, retention time.Duration) {
	t.quota.Store(quota)
	t.retention.Store(int64(retention))
}

// SetOutsideBytes counts what the tenant keeps elsewhere toward its quota.
func (t *Tenant) SetOutsideBytes(bytes int64) { t.charge(bytes - t.outside.Swap(bytes)) }

// Used is the size of what the tenant stores.
func (t *Tenant) Used() int64 { return t.used.Load() + t.content.Load() }

func (t *Tenant) charge(bytes int64) {
	t.used.Add(bytes)
	t.store.space.live.Add(bytes)
}

func (t *Tenant) historyLimit() int64 {
	limit := int64(defaultHistory)
	if quota := t.quota.Load(); quota > 0 {
		limit = quota / 10
	}
	if budget := t.store.space.budget; budget > 0 {
		limit = min(limit, budget/10)
	}
	return limit
}
