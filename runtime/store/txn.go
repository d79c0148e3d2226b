package store

import (
	"bytes"
	"encoding/binary"

	"github.com/weirflow/weir/runtime/internal/spare"
)

var spareClaims spare.Slices[Claim]

// Txn gathers changes that take effect together. It is for one goroutine, and
// is ready for new work after Commit or Rollback.
type Txn struct {
	store           *Store
	tenant          *Tenant
	flow, component string

	// order places the transaction's pages in their queues. It is chosen at the
	// first spill, or else at commit.
	order  uint64
	parts  uint32
	groups map[groupKey]*group
	// open lists the groups in the order they were started; last was used last.
	open     []*group
	last     *group
	idle     []*group
	finished []finishedPage
	buffered int
	spilled  map[laneOf]*spilledPages

	removed    []Claim
	references references
	blobs      []*newBlob
	state      map[string][]byte
	stateBytes int
	events     eventLog
	allowances *allowances
	// bufferedBlobs counts the unfinished blobs that hold a batch or a table.
	bufferedBlobs int

	nextID, idsLeft, idBlock uint64
}

// Placement says where in a queue a record goes.
type Placement struct {
	Lane Lane
	// Due ends a penalty, in Unix nanoseconds.
	Due int64
	// Rank sorts bytewise. In one queue, no rank may be a prefix of another.
	Rank []byte
}

// A group is the records of a transaction that have the same placement.
type groupKey struct {
	laneOf
	due  int64
	rank string
}

type laneOf struct {
	queue *Queue
	lane  Lane
}

type group struct {
	groupKey
	pageEncoder
}

type finishedPage struct {
	groupKey
	data                  []byte
	bytes, oldest, queued int64
}

// NewTxn makes a transaction on behalf of a component.
func (t *Tenant) NewTxn(flow, component string) *Txn {
	return &Txn{store: t.store, tenant: t, flow: flow, component: component, groups: map[groupKey]*group{}}
}

// NewID returns an ID for a new FlowFile. Those of one transaction come in
// runs, which keeps provenance small.
func (t *Txn) NewID() uint64 {
	const longestRun = 1024
	if t.idsLeft == 0 {
		t.idBlock = min(max(t.idBlock*4, 1), longestRun)
		t.nextID, t.idsLeft = t.store.ids.take(t.idBlock), t.idBlock
	}
	t.idsLeft--
	t.nextID++
	return t.nextID - 1
}

// Put adds a copy of a record to a queue. A transaction too large for memory
// spills to disk, which fails with ErrFull when there is no room.
func (t *Txn) Put(q *Queue, at Placement, r *Record) error {
	g := t.last
	if g == nil || g.queue != q || g.lane != at.Lane || g.due != at.Due || !bytes.Equal([]byte(g.rank), at.Rank) {
		g = t.groupFor(groupKey{laneOf{q, at.Lane}, at.Due, string(at.Rank)})
		t.last = g
	}
	before := len(g.data)
	g.add(r)
	t.buffered += len(g.data) - before
	t.references.add(&r.Content, 1)
	if g.full() {
		t.finish(g)
	}
	if t.buffered > t.store.tuning.spillBytes {
		return t.spill()
	}
	return nil
}

func (t *Txn) groupFor(k groupKey) *group {
	g := t.groups[k]
	if g != nil {
		return g
	}
	if last := len(t.idle) - 1; last >= 0 {
		g, t.idle = t.idle[last], t.idle[:last]
	} else {
		g = new(group)
	}
	g.groupKey, t.groups[k], t.open = k, g, append(t.open, g)
	t.buffered += pageOverhead + len(k.rank)
	return g
}

func (t *Txn) finish(g *group) {
	if g.count() > 0 {
		page := finishedPage{groupKey: g.groupKey, bytes: g.bytes, oldest: g.oldest, queued: g.queued}
		page.data = g.finish()
		t.finished = append(t.finished, page)
	}
}

// closeGroups ends every group, keeping its records only if told to.
func (t *Txn) closeGroups(keep bool) {
	const mostIdle = 4
	for _, g := range t.open {
		if keep {
			t.finish(g)
		}
		if g.reset(); len(t.idle) < mostIdle && cap(g.data) <= 2*pageBytes {
			t.idle = append(t.idle, g)
		}
	}
	if len(t.open) > mostIdle {
		t.groups = map[groupKey]*group{}
	}
	clear(t.groups)
	t.open, t.last, t.buffered = recycle(t.open), nil, 0
}

func (t *Txn) pageKey(k groupKey) string {
	pageKey := append(make(key, 0, 64), k.queue.lanes[k.lane].prefix...)
	if k.lane == Penalized {
		pageKey = binary.BigEndian.AppendUint64(pageKey, uint64(k.due))
	}
	t.parts++
	return string(pageKey.text(k.rank).number(t.order).index(t.parts))
}

// Remove takes a claimed record out of its queue. Content is the record's own,
// as it was when claimed. After a Rollback the caller still has the claim.
func (t *Txn) Remove(claim Claim, content *Content) {
	t.removed = spareClaims.Append(t.removed, claim)
	t.references.add(content, -1)
}

func (t *Txn) newBlob() *newBlob {
	blob := &newBlob{blobInfo: blobInfo{id: t.store.ids.take(1), tenant: t.tenant}, txn: t}
	t.blobs = append(t.blobs, blob)
	return blob
}

// Adopt takes over the finished content of another of the tenant's transactions.
func (t *Txn) Adopt(other *Txn) {
	for _, blob := range other.blobs {
		blob.txn = t
	}
	t.blobs, other.blobs = append(t.blobs, other.blobs...), nil
}

// Commit makes the changes visible, all at once. They reach the disk, also all
// at once and after every earlier commit, within a moment or by the next Sync.
// It cannot fail: what needed room has already been given it.
func (t *Txn) Commit() {
	t.closeGroups(true)
	t.events.cut()
	if len(t.finished)+len(t.spilled)+len(t.removed)+len(t.blobs)+len(t.state)+len(t.events.encoded) == 0 {
		return
	}
	t.abandonBlobs()
	s := t.store
	s.lockForChange()
	if t.order == 0 {
		t.order = s.ids.take(1)
	}
	t.applyRemovals()
	t.publishSpilled()
	for i := range t.finished {
		t.publish(&t.finished[i])
	}
	s.pending.include(t)
	s.unlockAfterChange()
	t.reset()
}

func (t *Txn) applyRemovals() {
	for rest := t.removed; len(rest) > 0; {
		q := rest[0].Queue()
		q.mu.Lock()
		for len(rest) > 0 && rest[0].Queue() == q {
			p, count := rest[0].page, int64(0)
			for ; len(rest) > 0 && rest[0].page == p; rest, count = rest[1:], count+1 {
				q.remove(rest[0])
			}
			q.cohorts.remove(p, count)
		}
		q.mu.Unlock()
	}
}

func (t *Txn) publish(f *finishedPage) {
	q := f.queue
	p := q.newPage(f.lane, t.pageKey(f.groupKey), f.data)
	t.tenant.charge(int64(p.size))
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lanes[f.lane].add(int64(p.count), f.bytes)
	q.stored, q.oldest = q.stored+int64(p.size), min(q.oldest, f.oldest)
	q.cohorts.add(f.lane, t.order, f.queued, int64(p.count))
	q.noteDeadline(f.due)
	q.publish(p)
}

// Rollback discards the changes and the content written for them.
func (t *Txn) Rollback() {
	t.closeGroups(false)
	t.events.cut()
	t.discardSpilled()
	t.abandonBlobs()
	for _, blob := range t.blobs {
		t.store.janitor.discard(blob.blobInfo)
	}
	t.reset()
}

func (t *Txn) abandonBlobs() {
	for _, blob := range t.blobs {
		blob.abandon()
	}
}

func (t *Txn) reset() {
	t.order, t.parts, t.idsLeft, t.idBlock, t.bufferedBlobs = 0, 0, 0, 0, 0
	t.finished, t.removed, t.blobs = recycle(t.finished), spareClaims.Empty(t.removed), recycle(t.blobs)
	t.spilled, t.state, t.stateBytes, t.references = nil, nil, 0, references{}
	t.events.reset()
}

// recycle empties a slice, and keeps its memory unless it has grown large.
func recycle[T any](items []T) []T {
	const worthKeeping = 4096
	if cap(items) > worthKeeping {
		return nil
	}
	clear(items)
	return items[:0]
}

// references counts changes to the number of records that refer to each blob.
// Neighbours tend to share a blob, so the latest stays out of the map.
type references struct {
	blob   uint64
	change int64
	others map[uint64]int64
}

func (r *references) add(c *Content, change int64) {
	if !c.inBlobs {
		return
	}
	for encoded := c.data; len(encoded) > 0; encoded = encoded[extentSize:] {
		if blob := binary.LittleEndian.Uint64(encoded); blob != r.blob {
			if r.change != 0 {
				if r.others == nil {
					r.others = map[uint64]int64{}
				}
				r.others[r.blob] += r.change
			}
			r.blob, r.change = blob, 0
		}
		r.change += change
	}
}
