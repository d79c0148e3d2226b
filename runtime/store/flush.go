package store

import (
	"maps"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// Commits change memory. One goroutine writes them behind, each flush a single
// synced batch that holds every commit before it, so the disk always shows one
// consistent moment and any number of waiters share an fsync.

// flushDelay is how long a commit that nobody waits for may stay in memory.
const flushDelay = 200 * time.Millisecond

// pending is the work of the next flush.
type pending struct {
	queues     []*Queue
	references map[uint64]int64
	newBlobs   map[uint64]blobInfo
	// wanted has the blobs that provenance would keep once nothing else needs them.
	wanted map[uint64]bool
	// published has the orders of the committed transactions that spilled.
	published []uint64
	state     map[string][]byte
	// tenants have changed totals, and perhaps events.
	tenants map[*Tenant]*newHistory
	// squeezed gives up all kept content, since the disk is short of room.
	squeezed bool
	dirty    bool
	commits  int64
	done     chan struct{}
}

func newPending() *pending {
	return &pending{
		references: map[uint64]int64{}, newBlobs: map[uint64]blobInfo{}, state: map[string][]byte{},
		tenants: map[*Tenant]*newHistory{}, done: make(chan struct{}),
	}
}

func (p *pending) touch(t *Tenant) *newHistory {
	history := p.tenants[t]
	if history == nil {
		history = new(newHistory)
		p.tenants[t] = history
	}
	return history
}

func (p *pending) include(t *Txn) {
	size := len(t.events.encoded) + len(t.events.content) + t.stateBytes + (len(t.blobs)+len(t.references.others))*64
	if t.references.change != 0 {
		p.references[t.references.blob] += t.references.change
	}
	for blob, change := range t.references.others {
		p.references[blob] += change
	}
	for _, blob := range t.blobs {
		p.newBlobs[blob.id] = blob.blobInfo
		p.references[blob.id] += 0
	}
	for _, blob := range t.events.steps.blobs {
		if p.wanted == nil {
			p.wanted = map[uint64]bool{}
		}
		p.wanted[blob] = true
		p.references[blob] += 0
	}
	if t.spilled != nil {
		p.published = append(p.published, t.order)
	}
	maps.Copy(p.state, t.state)
	if len(t.events.encoded) > 0 {
		p.touch(t.tenant).include(t)
	}
	t.store.dirtyBytes += int64(size)
}

func (s *Store) touch(q *Queue) {
	if !q.touched {
		q.touched = true
		s.pending.queues = append(s.pending.queues, q)
	}
}

// lockForChange waits while the disk is too far behind.
func (s *Store) lockForChange() {
	s.mu.Lock()
	for s.dirtyBytes > 2*s.tuning.flushBytes {
		s.drained.Wait()
	}
}

func (s *Store) unlockAfterChange() {
	if s.pending.commits++; !s.pending.dirty {
		s.pending.dirty = true
		s.flushTimer.Reset(flushDelay)
	}
	if s.dirtyBytes > s.tuning.flushBytes {
		s.requestFlush()
	}
	s.mu.Unlock()
}

func (s *Store) requestFlush() { signal(s.flushWanted) }

func signal(wanted chan struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}

// Moment numbers the flushes. Zero is before the store was opened.
type Moment uint64

// Durable reports whether what was committed at a moment is on disk.
func (s *Store) Durable(at Moment) bool { return uint64(at) <= s.flushed.Load() }

// Freeze runs look between two commits, so that the Stats of several queues agree.
func (s *Store) Freeze(look func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	look()
}

// Sync returns once every earlier commit is on disk.
func (s *Store) Sync() {
	s.mu.Lock()
	awaited := s.flushing
	if s.pending.dirty {
		awaited = s.pending
		s.requestFlush()
	}
	s.mu.Unlock()
	if awaited != nil {
		<-awaited.done
	}
}

// SyncPatiently is Sync for a caller that is in no hurry. While much is being
// committed it leaves the flush to come by itself, since most of that will have
// been consumed by then and need never be written.
func (s *Store) SyncPatiently() {
	const much, lull = 1 << 20, 10 * time.Millisecond
	s.mu.Lock()
	awaited, busy := s.pending, s.dirtyBytes > much
	s.mu.Unlock()
	for seen := int64(-1); busy; {
		select {
		case <-awaited.done:
			return
		case <-time.After(lull):
		}
		s.mu.Lock()
		busy, seen = awaited.commits != seen, awaited.commits
		s.mu.Unlock()
	}
	s.Sync()
}

func (s *Store) flushLoop() {
	// Provenance also ages while nothing happens.
	hourly := time.NewTicker(time.Hour)
	defer hourly.Stop()
	for {
		select {
		case <-s.flushWanted:
		case <-hourly.C:
			s.touchTenants(func(*Tenant) bool { return true })
		case <-s.roomWanted:
			s.touchTenants(func(t *Tenant) bool { return t.content.Load() > 0 })
		case <-s.closing:
			return
		}
		if err := s.flush(); err != nil {
			s.fail(err)
		}
	}
}

// touchTenants has the next flush prune the provenance of some tenants.
func (s *Store) touchTenants(chosen func(*Tenant) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tenants {
		if chosen(t) {
			s.pending.touch(t)
			s.pending.dirty = true
		}
	}
	s.pending.squeezed = s.space.squeezed.Swap(false) && s.pending.dirty
}

func (s *Store) flush() error {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	s.mu.Lock()
	work := s.pending
	if !work.dirty {
		s.mu.Unlock()
		return nil
	}
	batch := s.newBatch(int(s.dirtyBytes))
	defer batch.Close()
	deleted := make([][]*page, len(work.queues))
	for i, q := range work.queues {
		q.touched = false
		deleted[i] = q.cut(batch)
	}
	s.pending, s.flushing, s.dirtyBytes = newPending(), work, 0
	s.cuts++
	s.flushTimer.Stop()
	s.drained.Broadcast()
	s.mu.Unlock()

	unused, err := s.complete(batch, work)
	if err != nil {
		return err
	}
	s.space.wrote(int64(batch.Len()))
	if err := batch.Commit(pebble.Sync); err != nil {
		return err
	}

	for i, q := range work.queues {
		q.flushed(deleted[i])
		s.noteDeleted(deleted[i])
	}
	for _, blob := range unused {
		s.janitor.discard(blob)
	}
	s.mu.Lock()
	s.flushing = nil
	s.flushed.Add(1)
	s.mu.Unlock()
	close(work.done)
	return nil
}

// complete adds everything but the queues to a flush's batch, and returns the
// blobs that it leaves unused.
func (s *Store) complete(batch *pebble.Batch, work *pending) ([]blobInfo, error) {
	for _, order := range work.published {
		_ = batch.DeleteRange(markerPrefix(order), markerPrefix(order).end(), nil)
	}
	unused, err := s.countReferences(batch, work)
	if err != nil {
		return nil, err
	}
	if err := s.writeState(batch, work); err != nil {
		return nil, err
	}
	for t, history := range work.tenants {
		given, err := t.writeHistory(batch, history, work.squeezed)
		if err != nil {
			return nil, err
		}
		unused = append(unused, given...)
		_ = batch.Set(tenantKey(t.name), t.encode(), nil)
	}
	s.ids.renew(batch)
	return unused, nil
}

func (s *Store) noteDeleted(pages []*page) {
	if len(pages) == 0 {
		return
	}
	first, last, size := pages[0].key, pages[0].key, int64(0)
	for _, p := range pages {
		first, last, size = min(first, p.key), max(last, p.key), size+int64(p.size+2*len(p.key))
	}
	s.janitor.deleted(key(first), key(last).end(), size)
}
