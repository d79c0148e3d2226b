package store

import (
	"context"
	"encoding/binary"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// quietPeriod is how long after the last deletion its space is reclaimed.
const quietPeriod = 2 * time.Second

// janitor deletes unused blobs, and has Pebble give back the space of deleted
// data, which it would otherwise keep for as long as the store is quiet.
type janitor struct {
	store *Store
	wake  chan struct{}

	mu      sync.Mutex
	garbage []blobInfo
	pins    map[uint64]int
	// spans has the range of the deleted keys under each prefix.
	spans map[string]*deletedSpan
	// waste is the size of the deleted data that is not reclaimed yet.
	waste       int64
	lastDeleted time.Time
	hurried     bool
}

type deletedSpan struct {
	start, end string
	bytes      int64
}

// Pin keeps content readable, even if its FlowFile is removed, until unpin is
// called. The FlowFile must be in its queue when Pin is called.
func (s *Store) Pin(c *Content) (unpin func()) {
	j := &s.janitor
	count := func(change int) {
		j.mu.Lock()
		defer j.mu.Unlock()
		for part := range c.extents(0, c.size) {
			if j.pins[part.blob] += change; j.pins[part.blob] == 0 {
				delete(j.pins, part.blob)
			}
		}
	}
	count(1)
	return func() {
		count(-1)
		signal(j.wake)
	}
}

// discard takes a blob that no stored record refers to. It has a tenant if it is still charged to one.
func (j *janitor) discard(blob blobInfo) {
	if blob.tenant != nil {
		blob.tenant.charge(-blob.size)
	}
	j.mu.Lock()
	j.garbage = append(j.garbage, blob)
	j.mu.Unlock()
	signal(j.wake)
}

// deleted notes that data was deleted in a range of keys.
func (j *janitor) deleted(start, end key, bytes int64) {
	prefix := start[:1]
	if start[0] == spacePage || start[0] == spaceProvenance || start[0] == spaceContent {
		prefix = start[:min(len(start), 9)]
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	span := j.spans[string(prefix)]
	if span == nil {
		span = &deletedSpan{start: string(start)}
		j.spans[string(prefix)] = span
	}
	span.start, span.end, span.bytes = min(span.start, string(start)), max(span.end, string(end)), span.bytes+bytes
	before := j.waste
	j.waste, j.lastDeleted = before+bytes, time.Now()
	if worthwhile := j.store.tuning.memtable; before < worthwhile && j.waste >= worthwhile || j.waste > j.store.tuning.waste {
		signal(j.wake)
	}
}

// hurry asks for space now.
func (j *janitor) hurry() {
	j.mu.Lock()
	j.hurried = j.waste >= j.store.tuning.memtable
	stalled := !j.hurried && time.Since(j.lastDeleted) > quietPeriod
	j.mu.Unlock()
	if stalled {
		j.suspectAll()
	}
	signal(j.wake)
}

// suspectAll has everything compacted if the files are far larger than the data,
// as when deletions were too scattered to reclaim or a restart forgot them.
func (j *janitor) suspectAll() {
	sp := &j.store.space
	live := sp.live.Load() + sp.content.Load()
	waste := sp.onDisk.Load() - live - 6*j.store.tuning.flushBytes
	if waste > live || waste > live/16 && (sp.overBudget() || sp.diskTight()) {
		j.deleted(key{0}, key{0xff}, max(waste, j.store.tuning.memtable))
	}
}

func (j *janitor) run() {
	quiet := time.NewTimer(quietPeriod)
	defer quiet.Stop()
	for {
		select {
		case <-j.wake:
		case <-quiet.C:
		case <-j.store.closing:
			return
		}
		err := j.collect()
		if wait, wanted := j.reclaimIn(); wait > 0 {
			quiet.Reset(wait)
		} else if wanted && err == nil {
			err = j.reclaim()
			signal(j.wake)
		}
		if err != nil && j.store.background.Err() == nil {
			j.store.logBackgroundError(err)
		}
	}
}

func (j *janitor) reclaimIn() (wait time.Duration, wanted bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	s := j.store
	switch {
	case j.waste < s.tuning.memtable:
		return 0, false
	case j.hurried || j.waste > s.tuning.waste || s.space.overBudget():
		return 0, true
	default:
		return quietPeriod - time.Since(j.lastDeleted), true
	}
}

func (j *janitor) reclaim() error {
	j.mu.Lock()
	spans, waste := j.spans, j.waste
	j.spans, j.hurried = map[string]*deletedSpan{}, false
	j.mu.Unlock()
	defer func() {
		j.store.space.measure()
		j.mu.Lock()
		j.waste, j.lastDeleted = j.waste-waste, time.Now()
		j.mu.Unlock()
	}()
	for _, span := range spans {
		// A range with few deletions may hold much live data; Pebble gets to it in time.
		onDisk, err := j.store.db.EstimateDiskUsage(key(span.start), key(span.end))
		if err != nil {
			return err
		}
		if int64(onDisk) > 16*span.bytes {
			continue
		}
		if err := j.store.db.Compact(j.store.background, key(span.start), key(span.end), false); err != nil {
			return err
		}
	}
	return nil
}

// collect deletes the unused blobs that no reader has pinned.
func (j *janitor) collect() error {
	j.mu.Lock()
	var unpinned, pinned []blobInfo
	for _, blob := range j.garbage {
		if j.pins[blob.id] > 0 {
			pinned = append(pinned, blob)
		} else {
			unpinned = append(unpinned, blob)
		}
	}
	j.garbage = pinned
	j.mu.Unlock()
	for _, blob := range unpinned {
		if err := j.deleteBlob(blob.id, blob.size); err != nil {
			return err
		}
	}
	return nil
}

func (j *janitor) deleteBlob(id uint64, size int64) error {
	db, prefix := j.store.db, newKey(spaceChunk).number(id)
	if size > loggedChunks*chunkSize {
		// This drops whole files without reading them.
		if err := db.Excise(context.Background(), pebble.KeyRange{Start: prefix, End: prefix.end()}); err != nil {
			return err
		}
		j.store.space.measure()
		return db.Delete(garbageKey(id), pebble.NoSync)
	}
	batch := db.NewBatch()
	defer batch.Close()
	for offset := int64(0); offset <= size; offset += chunkSize {
		_ = batch.DeleteSized(chunkKey(id, offset/chunkSize), uint32(min(size-offset, chunkSize)+4), nil)
	}
	_ = batch.Delete(garbageKey(id), nil)
	j.deleted(prefix, prefix.end(), size)
	return batch.Commit(pebble.NoSync)
}

// findGarbage takes over the blobs that the last run left unused or unfinished.
func (j *janitor) findGarbage() error {
	s := j.store
	return s.each(key{spaceGarbage}, key{spaceGarbage + 1}, func(marker, _ []byte) (bool, error) {
		blob := blobInfo{id: binary.BigEndian.Uint64(marker[1:])}
		prefix := newKey(spaceChunk).number(blob.id)
		err := s.each(prefix, prefix.end(), func(stored, _ []byte) (bool, error) {
			blob.size = (int64(binary.BigEndian.Uint32(stored[len(prefix):])) + 1) * chunkSize
			return blob.size <= loggedChunks*chunkSize, nil
		})
		j.garbage = append(j.garbage, blob)
		return true, err
	})
}
