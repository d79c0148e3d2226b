package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// A blob of up to loggedChunks goes through the log. A larger one is written
	// as tables and ingested, so that it reaches the disk once.
	loggedChunks = 16
	tableChunks  = 1024
	// tableFootprint stands for the buffers and the file of an open table.
	tableFootprint = 4 << 20
	// mostBuffered is how many blobs of a transaction may hold a batch or a table
	// at once. Any more send each chunk through the log, which takes no memory.
	mostBuffered = 8
)

// blobInfo is what is known of a blob. Until a flush records references to it,
// a blob has a garbage marker, and the next start would delete it.
type blobInfo struct {
	id     uint64
	tenant *Tenant
	size   int64
}

func garbageKey(blob uint64) key { return newKey(spaceGarbage).number(blob) }

// newBlob is a blob that is being written.
type newBlob struct {
	blobInfo
	txn *Txn
	// isDirect marks one of those beyond mostBuffered.
	isDirect bool
	// early gathers the first chunks, until it is known how large the blob is.
	early     *pebble.Batch
	table     *sstable.Writer
	tablePath string
}

func (b *newBlob) put(index int64, chunk []byte) error {
	s := b.tenant.store
	s.space.wrote(int64(len(chunk)))
	if index == 0 {
		if err := b.begin(); err != nil {
			return err
		}
	}
	if b.isDirect {
		return s.db.Set(chunkKey(b.id, index), chunk, pebble.NoSync)
	}
	if index < loggedChunks {
		return b.early.Set(chunkKey(b.id, index), chunk, nil)
	}
	if b.table == nil {
		if err := b.openTable(index); err != nil {
			return err
		}
	}
	if err := b.table.Set(chunkKey(b.id, index), chunk); err != nil {
		return err
	}
	if (index+1)%tableChunks == 0 {
		return b.closeTable()
	}
	return nil
}

func (b *newBlob) begin() error {
	db := b.tenant.store.db
	if b.isDirect = b.txn.bufferedBlobs == mostBuffered; b.isDirect {
		return db.Set(garbageKey(b.id), nil, pebble.NoSync)
	}
	b.txn.bufferedBlobs++
	b.early = b.tenant.store.newBatch(0)
	return nil
}

func (b *newBlob) openTable(firstChunk int64) error {
	s := b.tenant.store
	b.tablePath = s.fs.PathJoin(s.stagingDir, strconv.FormatUint(b.id, 16)+"-"+strconv.FormatInt(firstChunk, 10))
	file, err := s.fs.Create(b.tablePath, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 1 << 20})
	b.table = sstable.NewWriter(objstorageprovider.NewFileWritable(file), s.tableOptions)
	if b.early == nil {
		return nil
	}
	// An ingested table is durable at once, so the marker must be so before.
	if err := s.db.Set(garbageKey(b.id), nil, pebble.Sync); err != nil {
		return err
	}
	defer b.dropEarly()
	for entries := b.early.Reader(); ; {
		_, stored, chunk, more, err := entries.Next()
		if err == nil && more {
			err = b.table.Set(stored, chunk)
		}
		if err != nil || !more {
			return err
		}
	}
}

// finish makes the blob readable.
func (b *newBlob) finish() error {
	if b.isDirect {
		return nil
	}
	if b.txn.bufferedBlobs--; b.early == nil {
		return b.closeTable()
	}
	defer b.dropEarly()
	_ = b.early.Set(garbageKey(b.id), nil, nil)
	return b.early.Commit(pebble.NoSync)
}

func (b *newBlob) dropEarly() {
	if b.early != nil {
		_ = b.early.Close()
		b.early = nil
	}
}

// footprint is the memory that the blob takes while it is written.
func (b *newBlob) footprint() int {
	if b.isDirect {
		return 0
	} else if b.early != nil {
		return b.early.Len()
	}
	return tableFootprint
}

func (b *newBlob) closeTable() error {
	if b.table == nil {
		return nil
	}
	s, err := b.tenant.store, b.table.Close()
	b.table = nil
	if err == nil {
		err = s.db.Ingest(context.Background(), []string{b.tablePath})
	}
	if err != nil {
		_ = s.fs.Remove(b.tablePath) // the next start empties the staging directory
	}
	return err
}

// abandon drops what was written for content that was never finished.
func (b *newBlob) abandon() {
	b.dropEarly()
	if b.table != nil {
		_ = b.table.Close()
		_ = b.tenant.store.fs.Remove(b.tablePath)
		b.table = nil
	}
}

// blobCount is the stored state of a blob. One with no references is there
// only for provenance.
type blobCount struct {
	blobInfo
	references int64
	// wanted is 1 if provenance has a use for the blob.
	wanted int64
}

func countKey(blob uint64) key { return newKey(spaceReferences).number(blob) }

// countOf gives a count with no tenant for a blob that is gone.
func (s *Store) countOf(blob uint64) (blobCount, error) {
	value, err := s.get(countKey(blob))
	if errors.Is(err, ErrNotFound) {
		return blobCount{}, nil
	}
	d := decoder{rest: value}
	references := d.int()
	return blobCount{blobInfo{id: blob, tenant: s.tenantByID(uint64(d.int())), size: d.int()}, references, d.int()}, err
}

func (c blobCount) write(batch *pebble.Batch) {
	_ = batch.Set(countKey(c.id), appendInts(nil, c.references, int64(c.tenant.id), c.size, c.wanted), nil)
}

func markGarbage(batch *pebble.Batch, blob uint64) {
	_ = batch.Delete(countKey(blob), nil)
	_ = batch.Set(garbageKey(blob), nil, nil)
}

// countReferences applies a flush's changes to the blobs' reference counts. Of
// the blobs that are left with none, it returns those that provenance does not want.
func (s *Store) countReferences(batch *pebble.Batch, work *pending) (unused []blobInfo, err error) {
	for id, change := range work.references {
		info, isNew := work.newBlobs[id]
		if change == 0 && !isNew && !work.wanted[id] {
			continue
		}
		blob := blobCount{blobInfo: info}
		if !isNew {
			if blob, err = s.countOf(id); err != nil {
				return nil, err
			}
			if blob.tenant == nil || blob.references == 0 {
				continue // damage, which whoever reads the content will report
			}
			blob.tenant.kept -= blob.size
		}
		history := work.touch(blob.tenant)
		if work.wanted[id] {
			blob.wanted = 1
		}
		if blob.references += change; blob.references > 0 {
			blob.tenant.kept += blob.size
			if blob.write(batch); isNew {
				_ = batch.Delete(garbageKey(id), nil)
			}
			continue
		}
		if !isNew {
			markGarbage(batch, id)
		}
		if blob.wanted == 1 {
			history.blobs = append(history.blobs, blob.blobInfo)
		} else {
			unused = append(unused, blob.blobInfo)
		}
	}
	return unused, nil
}
