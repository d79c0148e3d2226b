package store

import "github.com/cockroachdb/pebble/v2/vfs"

// LeastScratch is the smallest room that a scratch store can have.
const LeastScratch = leastBudget

// Scratch opens an empty store in memory, of about room bytes. A record that is
// copied into it with its ID keeps its uuid.
func (s *Store) Scratch(room int64) (*Store, error) {
	const beyondRealIDs = 1 << 62
	scratch, err := Open(Options{Disk: &MemoryDisk{files: vfs.NewMem()}, DiskBudget: room, Edge: true, Clock: s.clock, Logger: s.log})
	if err != nil {
		return nil, err
	}
	scratch.ids.cipher = s.ids.cipher
	scratch.ids.next.Store(beyondRealIDs)
	return scratch, nil
}
