package store

import (
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// The content that steps refer to is stored apart from them, so that it can go
// first. An entry is either the tagged contents of the block with the same name,
// or a blob that no FlowFile needs any more. Its first byte says which.
const (
	holdsContents = 0
	holdsBlob     = 1
)

// contentShare is the part of the bound on provenance that content may take.
func (t *Tenant) contentShare() int64 { return t.historyLimit() / 2 }

func (t *Tenant) chargeContent(bytes int64) {
	t.content.Add(bytes)
	t.store.space.content.Add(bytes)
}

// quotaRoom is what is left of the quota before intake stops, not counting kept content.
func (t *Tenant) quotaRoom() int64 {
	if quota := t.quota.Load(); quota > 0 {
		return quota/100*intakeShare - t.used.Load()
	}
	return defaultHistory
}

// crowded reports that, with some more bytes, the disk or its budget is near to stopping intake.
func (sp *space) crowded(bytes int64) bool {
	overShare := sp.budget > 0 && sp.live.Load()+sp.content.Load()+bytes > sp.budget/100*intakeShare
	return overShare || sp.overBudget() || sp.free.Load()-bytes < 3*sp.reserve.Load()
}

// makeRoom has kept content given up before it is in the way of some bytes.
func (t *Tenant) makeRoom(bytes int64) {
	sp := &t.store.space
	switch content := t.content.Load(); {
	case sp.content.Load() > 0 && sp.crowded(bytes):
		sp.squeezed.Store(true)
		signal(t.store.roomWanted)
	case content > 0 && content > t.quotaRoom():
		signal(t.store.roomWanted)
	}
}

// writeContent keeps as much of a flush's content as may be, at the cost of the
// oldest. It returns the blobs that are not kept.
func (t *Tenant) writeContent(batch *pebble.Batch, history *newHistory, names []blockName, cutoff int64, squeezed bool) (unused []blobInfo, err error) {
	room := t.quotaRoom()
	for _, blob := range history.blobs {
		room += blob.size // it is still charged as data
	}
	limit := max(0, min(t.contentShare(), room))
	if squeezed || t.store.space.crowded(0) {
		limit = 0
	}
	var added int64
	const keySize = 1 + 8 + blockNameSize
	for i, block := range history.blocks {
		if size := int64(keySize + 1 + len(block.content)); len(block.content) > 0 && added+size <= limit {
			_ = batch.Set(t.prefix(spaceContent).block(names[i]), append([]byte{holdsContents}, block.content...), nil)
			added += size
		}
	}
	for _, blob := range history.blobs {
		value := appendInts([]byte{holdsBlob}, int64(blob.id), blob.size)
		size := int64(keySize+len(value)) + blob.size
		if added+size > limit {
			unused = append(unused, blob)
			continue
		}
		_ = batch.Set(t.prefix(spaceContent).block(blockName{t.latestEvent, t.store.ids.take(1)}), value, nil)
		_ = batch.Delete(garbageKey(blob.id), nil)
		blobCount{blobInfo: blob, wanted: 1}.write(batch)
		t.charge(-blob.size)
		added += size
	}
	defer t.chargeContent(added)
	if content := t.content.Load(); content == 0 {
		t.earliestContent = t.latestEvent
	} else if content+added > limit || t.earliestContent < cutoff-pruningSlack {
		given, err := t.pruneContent(batch, cutoff, withHeadroom(limit)-added)
		return append(unused, given...), err
	}
	return unused, nil
}

func (t *Tenant) pruneContent(batch *pebble.Batch, cutoff, limit int64) (unused []blobInfo, err error) {
	over := func() bool { return t.content.Load() > limit }
	err = t.pruneBlocks(batch, spaceContent, &t.earliestContent, cutoff, over, func(stored, value []byte) {
		t.chargeContent(-int64(len(stored) + len(value)))
		if d := (decoder{rest: value}); d.uint() == holdsBlob {
			blob := blobInfo{id: uint64(d.int()), size: d.int()}
			markGarbage(batch, blob.id)
			t.chargeContent(-blob.size)
			unused = append(unused, blob)
		}
	})
	return unused, err
}

// UseContent passes a version's content to use, if it is still kept. It stays
// readable until use returns, and may be copied but not referred to.
func (t *Tenant) UseContent(v *Version, use func(*Content) error) (Keeping, error) {
	if v.content.keeping != Kept {
		return v.content.keeping, nil
	}
	var content Content
	if v.content.size == 0 {
		return Kept, use(&content)
	}
	value, err := t.store.get(t.prefix(spaceContent).block(v.block))
	if err != nil && !errors.Is(err, ErrNotFound) {
		return GivenUp, err
	}
	d := decoder{rest: value}
	d.uint() // holdsContents
	for found := false; !found; {
		found = d.uint() == v.content.tag
		if content.decode(&d); d.failed {
			return GivenUp, nil
		}
	}
	// A blob that has its count once it is pinned cannot have been collected.
	defer t.store.Pin(&content)()
	for part := range content.extents(0, content.size) {
		if blob, err := t.store.countOf(part.blob); err != nil || blob.tenant != t {
			return GivenUp, err
		}
	}
	return Kept, use(&content)
}
