package store

import (
	"bytes"
	"errors"
	"path"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// LeastScratch is the smallest room that a scratch store can have.
const LeastScratch = leastBudget

// Scratch opens an empty store in memory, of about room bytes. A record that is
// copied into it with its ID keeps its uuid.
func (s *Store) Scratch(room int64) (*Store, error) {
	const beyondRealIDs = 1 << 62
	scratch, err := Open(Options{Disk: &MemoryDisk{files: vfs.NewMem(), isScratch: true}, DiskBudget: room, Edge: true, Clock: s.clock, Logger: s.log})
	if err != nil {
		return nil, err
	}
	scratch.ids.cipher = s.ids.cipher
	scratch.ids.next.Store(beyondRealIDs)
	return scratch, nil
}

// wholeTables writes each table in one piece. A file in memory is one slice, and
// growing that block by block would copy the table five times over.
type wholeTables struct{ vfs.FS }

func (w wholeTables) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := w.FS.Create(name, category)
	if err != nil || path.Ext(name) != ".sst" && path.Base(path.Dir(name)) != stagingFolder {
		return file, err
	}
	return &pendingTable{file, spareTables.Get().(*bytes.Buffer)}, nil
}

var spareTables = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// pendingTable relies on Pebble reading a table only after closing it.
type pendingTable struct {
	vfs.File
	content *bytes.Buffer
}

func (t *pendingTable) Write(data []byte) (int, error) { return t.content.Write(data) }

func (t *pendingTable) Close() error {
	_, err := t.content.WriteTo(t.File) // leaves it empty
	if err == nil {
		spareTables.Put(t.content)
	}
	t.content = nil
	return errors.Join(err, t.File.Close())
}
