package store

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// This file moves a queue's pages between memory and disk. Its functions run
// under the queue's lock.

func (q *Queue) keepWarm(p *page) {
	if p.warmAt == 0 && p.data != nil {
		q.warm = append(q.warm, p)
		p.warmAt = len(q.warm)
		q.warmBytes += p.footprint()
	}
}

// cool drops a page's data.
func (q *Queue) cool(p *page) {
	p.data = nil
	if p.warmAt == 0 {
		return
	}
	last := q.warm[len(q.warm)-1]
	q.warm[p.warmAt-1], last.warmAt = last, p.warmAt
	q.warm[len(q.warm)-1] = nil
	q.warm, p.warmAt = q.warm[:len(q.warm)-1], 0
	q.warmBytes -= p.footprint()
}

// peek returns a page's data without keeping it.
func (q *Queue) peek(p *page) ([]byte, error) {
	if p.data != nil {
		return p.data, nil
	}
	data, err := q.store.get(p.storedKey(kindRecords))
	if err != nil {
		return nil, fmt.Errorf("read queue %q: %w", q.name, err)
	}
	return data, nil
}

// fetch brings back the data of a resident page. One consumer may read far
// more than the window between two flushes, so this makes room as it goes.
func (q *Queue) fetch(p *page) (err error) {
	if p.data != nil {
		return nil
	}
	q.trim()
	p.data, err = q.peek(p)
	q.keepWarm(p)
	return err
}

// trim shrinks the window to its share of memory, keeping the head.
func (q *Queue) trim() {
	window := q.store.window.Load()
	if q.warmBytes <= window || q.flushing {
		return
	}
	pages := slices.Clone(q.warm)
	slices.SortFunc(pages, func(a, b *page) int {
		return cmp.Or(min(b.free, 1)-min(a.free, 1), comparePage(a, b.key))
	})
	for _, p := range slices.Backward(pages) {
		if q.warmBytes <= window/2 {
			return
		}
		if !p.written || p.changed {
			continue
		}
		q.cool(p)
		if l := &q.lanes[p.lane]; p.free == p.live {
			l.unlist(p)
			delete(l.resident, p.key)
			l.markCold(p.key)
		}
	}
}

// cut adds the queue's changes to a flush, and returns the pages it deletes.
// A page that was made and emptied since the last flush never reaches the disk.
func (q *Queue) cut(batch *pebble.Batch) (deleted []*page) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.flushing = true
	for _, p := range q.changed {
		p.changed = false
		if p.live == 0 {
			if p.written {
				_ = batch.DeleteSized(p.storedKey(kindRecords), uint32(p.size), nil)
				deleted = append(deleted, p)
			}
			if p.marked {
				_ = batch.Delete(p.storedKey(kindRemoved), nil)
			}
			continue
		}
		if !p.written {
			_ = batch.Set(p.storedKey(kindRecords), p.data, nil)
			p.written = true
		}
		if p.live < p.count {
			_ = batch.Set(p.storedKey(kindRemoved), p.removed.encode(p.count), nil)
			p.marked = true
		}
	}
	clear(q.changed)
	q.changed = q.changed[:0]
	if q.deleted {
		_ = batch.Delete(q.infoKey(), nil)
	} else {
		_ = batch.Set(q.infoKey(), q.encodeInfo(), nil)
	}
	return deleted
}

// flushed follows cut once the batch is on disk.
func (q *Queue) flushed(deleted []*page) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.flushing = false
	for _, p := range deleted {
		delete(q.lanes[p.lane].resident, p.key)
	}
	q.trim()
}
