package store

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// A tenant's history is a series of blocks. Each has the range of the FlowFile
// IDs in it, and then segments: a time, a flow, a component, and runs and steps.
// An index leads from each 1,024 consecutive IDs to the blocks that have any of them.
const bucketBits = 10

// pruningSlack lets old history go in steps.
const pruningSlack = int64(time.Minute / time.Millisecond)

// blockName orders a tenant's blocks. Its time, in Unix milliseconds, is that of the flush.
type blockName struct {
	time int64
	id   uint64
}

const blockNameSize = 16

func (k key) block(name blockName) key { return k.number(uint64(name.time)).number(name.id) }

// nameIn reads the name that ends a key.
func nameIn(stored []byte) blockName {
	name := stored[len(stored)-blockNameSize:]
	return blockName{int64(binary.BigEndian.Uint64(name)), binary.BigEndian.Uint64(name[8:])}
}

func (t *Tenant) prefix(space byte) key { return newKey(space).number(t.id) }

// newHistory is what a flush adds to a tenant's provenance.
type newHistory struct {
	blocks []newBlock
	// blobs have lost their last FlowFile, and hold content that a step refers to.
	blobs []blobInfo
}

type newBlock struct{ segments, content []byte }

func (h *newHistory) include(t *Txn) {
	log, now := &t.events, t.store.clock.Now().UnixMilli()
	var start segmentEnd
	for _, end := range log.cuts {
		if len(h.blocks) == 0 || len(h.blocks[len(h.blocks)-1].segments) > segmentBytes {
			h.blocks = append(h.blocks, newBlock{})
		}
		b := &h.blocks[len(h.blocks)-1]
		b.segments = appendBytes(appendBytes(binary.AppendVarint(b.segments, now), t.flow), t.component)
		b.segments = appendBytes(b.segments, log.encoded[start.encoded:end.encoded])
		b.content = append(b.content, log.content[start.content:end.content]...)
		start = end
	}
}

// segment is a part of a transaction's events. Its texts are views of the block.
type segment struct {
	time            int64
	flow, component string
	entries         []byte
	// left is how many bytes of the block follow it.
	left int
}

func segmentsOf(data []byte) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		for d := (decoder{rest: data}); len(d.rest) > 0; {
			if !yield(segment{d.int(), asText(d.bytes()), asText(d.bytes()), d.bytes(), len(d.rest)}) {
				return
			}
		}
	}
}

// entry is a run, or with stepHead for a kind a step.
type entry struct {
	kind EventType
	eventRun
	step []byte
}

// entryReader goes through a segment.
type entryReader struct {
	d decoder
	entry
}

func (r *entryReader) next() bool {
	if len(r.d.rest) == 0 {
		return false
	}
	head := r.d.take(1)[0]
	if r.kind, r.first = EventType(head&stepHead), r.d.uint(); r.kind == stepHead {
		r.count, r.related, r.step = 1, 0, r.d.bytes()
		return !r.d.failed
	}
	r.count, r.related = r.d.uint(), r.d.uint()
	if head&sameDetails == 0 {
		r.details = asText(r.d.bytes())
	}
	if head&newFilename != 0 {
		r.filename = asText(r.d.bytes())
	}
	return !r.d.failed
}

// surveyBlock finds the range of the IDs in a block's segments, and their buckets in the index.
func surveyBlock(segments []byte) (least, most uint64, buckets []uint64) {
	least = math.MaxUint64
	note := func(first, last uint64) {
		least, most = min(least, first), max(most, last)
		for bucket := first >> bucketBits; bucket <= last>>bucketBits; bucket++ {
			if recent := buckets[max(0, len(buckets)-2):]; !slices.Contains(recent, bucket) {
				buckets = append(buckets, bucket)
			}
		}
	}
	for s := range segmentsOf(segments) {
		for r := (entryReader{d: decoder{rest: s.entries}}); r.next(); {
			if note(r.first, r.first+r.count-1); r.related != 0 {
				note(r.related, r.related)
			}
		}
	}
	slices.Sort(buckets)
	return least, most, slices.Compact(buckets)
}

// cutRange splits a stored block into the range of its IDs and its segments.
func cutRange(value []byte) (least, most uint64, segments []byte) {
	d := decoder{rest: value}
	return uint64(d.int()), uint64(d.int()), d.rest
}

const indexKeySize = 1 + 8 + 8 + blockNameSize

func (t *Tenant) indexKey(bucket uint64, name blockName) key {
	return t.prefix(spaceEventIndex).number(bucket).block(name)
}

// writeHistory stores a flush's provenance and drops what is past its bounds.
// It returns the blobs that nothing needs any more.
func (t *Tenant) writeHistory(batch *pebble.Batch, history *newHistory, squeezed bool) ([]blobInfo, error) {
	// Charging the sum keeps others from seeing the new events without the pruning.
	defer func(before int64) { t.charge(t.history - before) }(t.history)
	now := t.store.clock.Now()
	// Keys must rise even if the clock goes back, or pruning would skip some.
	t.latestEvent = max(t.latestEvent, now.UnixMilli())
	names := make([]blockName, len(history.blocks))
	for i := range names {
		names[i] = blockName{t.latestEvent, t.store.ids.take(1)}
	}
	cutoff := now.Add(-time.Duration(t.retention.Load())).UnixMilli()
	unused, err := t.writeContent(batch, history, names, cutoff, squeezed)
	if err != nil {
		return nil, err
	}
	limit := t.historyLimit() - t.content.Load()
	// Only a later flush could prune a block, and too many might leave no room for that.
	room := limit
	for i, block := range slices.Backward(history.blocks) {
		least, most, buckets := surveyBlock(block.segments)
		stored := t.prefix(spaceProvenance).block(names[i])
		value := append(appendInts(make([]byte, 0, len(block.segments)+16), int64(least), int64(most)), block.segments...)
		size := int64(len(stored) + len(value) + len(buckets)*indexKeySize)
		if room -= size; room < 0 {
			break
		}
		_ = batch.Set(stored, value, nil)
		for _, bucket := range buckets {
			_ = batch.Set(t.indexKey(bucket, names[i]), nil, nil)
		}
		t.history += size
	}
	if t.history <= limit && t.earliestEvent >= cutoff-pruningSlack {
		return unused, nil
	}
	return unused, t.pruneHistory(batch, cutoff, withHeadroom(limit))
}

func withHeadroom(limit int64) int64 { return limit - min(limit/16, 4<<20) }

func (t *Tenant) pruneHistory(batch *pebble.Batch, cutoff, limit int64) error {
	over := func() bool { return t.history > limit }
	return t.pruneBlocks(batch, spaceProvenance, &t.earliestEvent, cutoff, over, func(stored, value []byte) {
		_, _, segments := cutRange(value)
		_, _, buckets := surveyBlock(segments)
		for _, bucket := range buckets {
			_ = batch.Delete(t.indexKey(bucket, nameIn(stored)), nil)
		}
		t.history -= int64(len(stored) + len(value) + len(buckets)*indexKeySize)
	})
}

// pruneBlocks deletes the oldest blocks of a space, while they are from before
// the cutoff or the space is over its limit. It tells forget of each.
func (t *Tenant) pruneBlocks(batch *pebble.Batch, space byte, earliest *int64, cutoff int64, over func() bool, forget func(stored, value []byte)) error {
	from := t.prefix(space).number(uint64(*earliest))
	var last key
	var size int64
	*earliest = t.latestEvent
	err := t.store.each(from, t.prefix(space).end(), func(stored, value []byte) (bool, error) {
		if at := nameIn(stored).time; at >= cutoff && !over() {
			*earliest = at
			return false, nil
		}
		last, size = append(last[:0], stored...), size+int64(len(stored)+len(value))
		forget(stored, value)
		return true, nil
	})
	if last != nil {
		_ = batch.DeleteRange(from, last.end(), nil)
		t.store.janitor.deleted(from, last.end(), size)
	}
	return err
}

// indexHistories brings a store from format 1, which had no index, to format 2.
// Until final is committed, it can start over.
func (s *Store) indexHistories(final *pebble.Batch) error {
	for _, t := range s.tenants {
		err := s.each(t.prefix(spaceProvenance), t.prefix(spaceProvenance).end(), func(stored, value []byte) (bool, error) {
			_, _, segments := cutRange(value)
			_, _, buckets := surveyBlock(segments)
			for _, bucket := range buckets {
				if err := s.db.Set(t.indexKey(bucket, nameIn(stored)), nil, pebble.NoSync); err != nil {
					return false, err
				}
				t.history += indexKeySize
				t.charge(indexKeySize)
			}
			return true, nil
		})
		if err != nil {
			return err
		}
		_ = final.Set(tenantKey(t.name), t.encode(), nil)
	}
	return nil
}
