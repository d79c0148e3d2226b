package store

import (
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

// Documents are named values for whoever manages the store: flows, modules,
// tokens. They are kept in parts, since Pebble holds a value whole in memory.
const documentPart = 256 << 10

func documentPrefix(name string) key { return append(newKey(spaceDocument).text(name), 0) }

// Save stores documents, all or none, and returns once they are on disk. A nil
// value deletes one. Names must not contain a zero byte.
func (s *Store) Save(changes map[string][]byte) error {
	// A document may rest on earlier commits, as a flow without a queue does on its draining.
	s.Sync()
	batch := s.db.NewBatch()
	defer batch.Close()
	s.documentsMu.Lock()
	defer s.documentsMu.Unlock()
	for name, value := range changes {
		if strings.ContainsRune(name, 0) {
			return fmt.Errorf("the document name %q has a zero byte", name)
		}
		prefix := documentPrefix(name)
		err := s.each(prefix, prefix.end(), func(stored, old []byte) (bool, error) {
			s.janitor.deleted(prefix, prefix.end(), int64(len(old)))
			return true, batch.Delete(stored, nil)
		})
		if err != nil {
			return err
		}
		for part := 0; value != nil && part*documentPart <= len(value); part++ {
			rest := value[part*documentPart:]
			_ = batch.Set(documentPrefix(name).index(uint32(part)), rest[:min(len(rest), documentPart)], nil)
		}
	}
	// Small changes always go through, since one may be what frees the disk.
	if size := int64(batch.Len()); size > documentPart {
		if s.space.measure(); s.space.free.Load()-2*size < s.space.reserve.Load() {
			return fmt.Errorf("%w: the disk has no room for this upload", ErrFull)
		}
	}
	return batch.Commit(pebble.Sync)
}

// Load returns a document, or ErrNotFound.
func (s *Store) Load(name string) ([]byte, error) {
	prefix, found := documentPrefix(name), false
	value := []byte{}
	err := s.each(prefix, prefix.end(), func(_, part []byte) (bool, error) {
		value, found = append(value, part...), true
		return true, nil
	})
	if err == nil && !found {
		return nil, ErrNotFound
	}
	return value, err
}

// Keys lists, in order, the names of the documents that start with prefix.
func (s *Store) Keys(prefix string) ([]string, error) {
	from := newKey(spaceDocument).text(prefix)
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: from.end()})
	if err != nil {
		return nil, err
	}
	var names []string
	for it.First(); it.Valid(); it.SeekGE(documentPrefix(names[len(names)-1]).end()) {
		names = append(names, string(it.Key()[1:len(it.Key())-5]))
	}
	return names, it.Close()
}
