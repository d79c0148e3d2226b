package store

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// A transaction that outgrows memory writes its pages under their final keys,
// each with a marker. Queues skip such pages, and a restart deletes them, until
// the commit removes the markers.

// spilledPages sums up what a transaction has written to one lane.
type spilledPages struct {
	Volume
	stored, oldest, queued int64
	first                  string
	due                    int64
}

func markerPrefix(order uint64) key { return newKey(spaceUnfinished).number(order) }

func (t *Txn) spill() error {
	size := t.buffered
	t.closeGroups(true)
	if t.order == 0 {
		t.order, t.spilled = t.store.ids.take(1), map[laneOf]*spilledPages{}
	}
	batch := t.store.newBatch(size + size/8)
	defer batch.Close()
	for _, f := range t.finished {
		if err := t.tenant.reserve(int64(len(f.data))); err != nil {
			return err
		}
		pageKey := t.pageKey(f.groupKey)
		sum := t.spilled[f.laneOf]
		if sum == nil {
			sum = &spilledPages{oldest: f.oldest, queued: f.queued, first: pageKey, due: f.due}
			t.spilled[f.laneOf] = sum
			f.queue.mu.Lock()
			f.queue.hidden[t.order] = true
			f.queue.mu.Unlock()
		}
		sum.add(int64(recordCount(f.data)), f.bytes)
		sum.stored, sum.queued = sum.stored+int64(len(f.data)), min(sum.queued, f.queued)
		sum.oldest, sum.first, sum.due = min(sum.oldest, f.oldest), min(sum.first, pageKey), min(sum.due, f.due)
		stored := append(key(pageKey), kindRecords)
		_ = batch.Set(append(markerPrefix(t.order), stored...), nil, nil)
		_ = batch.Set(stored, f.data, nil)
	}
	t.finished = recycle(t.finished)
	t.store.space.wrote(int64(batch.Len()))
	if err := batch.Commit(pebble.NoSync); err != nil {
		return fmt.Errorf("write FlowFiles: %w", err)
	}
	return nil
}

func (t *Txn) publishSpilled() {
	for in, sum := range t.spilled {
		q := in.queue
		q.mu.Lock()
		delete(q.hidden, t.order)
		q.lastSpill = t.store.cuts + 1
		q.lanes[in.lane].add(sum.Count, sum.Bytes)
		q.lanes[in.lane].markCold(sum.first)
		q.stored, q.oldest = q.stored+sum.stored, min(q.oldest, sum.oldest)
		q.cohorts.add(in.lane, t.order, sum.queued, sum.Count)
		q.noteDeadline(sum.due)
		q.mu.Unlock()
		t.store.touch(q)
	}
}

func (t *Txn) discardSpilled() {
	if t.spilled == nil {
		return
	}
	if err := t.store.deleteUnfinished(markerPrefix(t.order)); err != nil {
		t.store.fail(err)
	}
	for in, sum := range t.spilled {
		in.queue.mu.Lock()
		delete(in.queue.hidden, t.order)
		in.queue.mu.Unlock()
		t.tenant.charge(-sum.stored)
		t.store.janitor.deleted(key(sum.first), key(in.queue.lanes[in.lane].prefix).end(), sum.stored)
	}
}

// deleteUnfinished deletes the pages whose markers have a prefix.
func (s *Store) deleteUnfinished(prefix key) error {
	const markerPrefixSize = 9
	return s.each(prefix, prefix.end(), func(marker, _ []byte) (bool, error) {
		if err := s.db.Delete(marker[markerPrefixSize:], pebble.NoSync); err != nil {
			return false, err
		}
		return true, s.db.Delete(marker, pebble.NoSync)
	})
}
