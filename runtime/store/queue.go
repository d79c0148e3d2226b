package store

import (
	"math"
	"sync"
	"sync/atomic"
)

// Queue holds the FlowFiles of one connection. A consumer claims a record, and
// later releases it or removes it in a transaction. Claims are not stored, so
// after a restart a claimed record is back in its place.
type Queue struct {
	store      *Store
	tenant     *Tenant
	id         uint64
	flow, name string
	// touched is guarded by the store's lock.
	touched bool
	nextDue atomic.Int64

	mu    sync.Mutex
	lanes [laneCount]lane
	// stored is the size of the pages.
	stored int64
	label  string
	// oldest is no later than any record's entry date.
	oldest  int64
	cohorts cohorts
	deleted bool
	// hidden has the orders of transactions that have spilled pages here.
	hidden map[uint64]bool
	// lastSpill is when the latest of them was committed.
	lastSpill Moment
	// flushing is true while pages marked as written are not yet readable.
	flushing  bool
	changed   []*page
	warm      []*page
	warmBytes int64
}

// Volume counts FlowFiles and the bytes of their content.
type Volume struct{ Count, Bytes int64 }

func (v *Volume) add(count, bytes int64) { v.Count, v.Bytes = v.Count+count, v.Bytes+bytes }

// QueueStats describes a queue at one moment.
type QueueStats struct {
	Ready, Penalized, Quarantined Volume
	// Claimed is the part of Ready that consumers have taken.
	Claimed int64
}

// Total counts the FlowFiles in all lanes.
func (s QueueStats) Total() int64 { return s.Ready.Count + s.Penalized.Count + s.Quarantined.Count }

// Claim is the right to remove one record.
type Claim struct {
	page  *page
	size  int64
	index int
}

// Size is that of the record's content.
func (c Claim) Size() int64 { return c.size }

// Committed is no earlier than the moment at which the record was committed.
func (c Claim) Committed() Moment { return c.page.committed }

// Queue is the one that holds the record.
func (c Claim) Queue() *Queue { return c.page.queue }

// Flow is the name of the queue's flow.
func (q *Queue) Flow() string { return q.flow }

// Name is the ID of the queue's connection.
func (q *Queue) Name() string { return q.name }

// Stats returns the counts.
func (q *Queue) Stats() QueueStats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return QueueStats{q.lanes[Ready].Volume, q.lanes[Penalized].Volume, q.lanes[Quarantined].Volume, q.lanes[Ready].claimed}
}

// NextDue is when the first penalty ends, in Unix nanoseconds, or 0. It may be
// too early until Promote has run.
func (q *Queue) NextDue() int64 { return q.nextDue.Load() }

// Oldest is no later than the entry date of any record.
func (q *Queue) Oldest() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.oldest
}

// ForgetOldest starts a recount: the caller passes the entry date of each
// record that stays in the queue to NoteEntry.
func (q *Queue) ForgetOldest() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.oldest = math.MaxInt64
}

// NoteEntry makes Oldest no later than an entry date.
func (q *Queue) NoteEntry(entered int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.oldest = min(q.oldest, entered)
}

// Take claims the first ready record. It reports false if there is none.
func (q *Queue) Take(r *Record) (Claim, bool, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p, err := q.lanes[Ready].head()
	if p == nil {
		return Claim{}, false, err
	}
	if err := q.fetch(p); err != nil {
		return Claim{}, false, err
	}
	index := p.busy.firstClear()
	decodeRecord(p.data, index, r)
	return q.claim(p, index, r), true, nil
}

func (q *Queue) claim(p *page, index int, r *Record) Claim {
	l := &q.lanes[p.lane]
	p.busy.set(index)
	l.claimed++
	if p.free--; p.free == 0 {
		l.unlist(p)
	}
	return Claim{page: p, index: index, size: r.Content.size}
}

// Read decodes the claimed record again.
func (c Claim) Read(r *Record) error {
	q := c.page.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	err := q.fetch(c.page)
	if err == nil {
		decodeRecord(c.page.data, c.index, r)
	}
	return err
}

// Release puts the record back in its place.
func (c Claim) Release() {
	p, q := c.page, c.page.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	l := &q.lanes[p.lane]
	p.busy.clear(c.index)
	l.claimed--
	if p.free++; p.free == 1 {
		l.list(p)
		q.noteDeadline(p.deadline())
	}
}

func (q *Queue) noteDeadline(deadline int64) {
	if due := q.nextDue.Load(); deadline != 0 && (due == 0 || deadline < due) {
		q.nextDue.Store(deadline)
	}
}

func (q *Queue) newPage(lane Lane, pageKey string, data []byte) *page {
	// Bytes that are not a page count as one damaged record.
	count := max(recordCount(data), 1)
	return &page{queue: q, lane: lane, key: pageKey, data: data, size: len(data), count: count, live: count, free: count}
}

// The methods below run under both the store's lock and the queue's.

func (q *Queue) publish(p *page) {
	p.committed = q.store.cuts + 1
	q.lanes[p.lane].admit(p)
	q.noteChange(p)
	q.store.dirtyBytes += p.footprint()
}

func (q *Queue) remove(c Claim) {
	p := c.page
	l := &q.lanes[p.lane]
	p.removed.set(c.index)
	l.add(-1, -c.size)
	l.claimed--
	q.noteChange(p)
	if p.live--; p.live > 0 {
		return
	}
	q.cool(p)
	q.stored -= int64(p.size)
	q.tenant.charge(-int64(p.size))
	if !p.written {
		delete(l.resident, p.key)
		q.store.dirtyBytes -= int64(p.size)
	}
}

func (q *Queue) noteChange(p *page) {
	if !p.changed {
		p.changed = true
		q.changed = append(q.changed, p)
		q.store.touch(q)
	}
}
