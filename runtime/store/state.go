package store

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

// Entry is one key and value of a component's state.
type Entry struct{ Key, Value string }

func (t *Tenant) flowStatePrefix(flow string) key { return newKey(spaceState).number(t.id).name(flow) }

// Owner is a component that has state.
type Owner struct{ Flow, Component string }

func (t *Txn) own() Owner { return Owner{t.flow, t.component} }

func (t *Txn) stateKey(of Owner, name string) key {
	return t.tenant.flowStatePrefix(of.Flow).name(of.Component).text(name)
}

// State returns a value of the component's state as this transaction sees it,
// or ErrNotFound.
func (t *Txn) State(name string) ([]byte, error) { return t.StateOf(t.own(), name) }

// StateOf is State for any of the tenant's components.
func (t *Txn) StateOf(owner Owner, name string) ([]byte, error) {
	stored := t.stateKey(owner, name)
	value, changed := t.state[string(stored)]
	if !changed {
		value, changed = t.store.unflushedState(stored)
	}
	switch {
	case !changed:
		return t.store.get(stored)
	case value == nil:
		return nil, ErrNotFound
	default:
		return value, nil
	}
}

func (s *Store) unflushedState(stored key) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, changed := s.pending.state[string(stored)]
	if !changed && s.flushing != nil {
		value, changed = s.flushing.state[string(stored)]
	}
	return value, changed
}

// SetState stores a copy of a value. It fails with ErrFull when there is no room.
func (t *Txn) SetState(name string, value []byte) error { return t.SetStateOf(t.own(), name, value) }

// SetStateOf is SetState for any of the tenant's components.
func (t *Txn) SetStateOf(owner Owner, name string, value []byte) error {
	if err := t.tenant.check(int64(t.stateBytes+len(name)+len(value)), overdraftShare); err != nil {
		return err
	}
	t.changeState(owner, name, append([]byte{}, value...))
	return nil
}

// DeleteState forgets a value.
func (t *Txn) DeleteState(name string) { t.DeleteStateOf(t.own(), name) }

// DeleteStateOf is DeleteState for any of the tenant's components.
func (t *Txn) DeleteStateOf(owner Owner, name string) { t.changeState(owner, name, nil) }

func (t *Txn) changeState(owner Owner, name string, value []byte) {
	if t.state == nil {
		t.state = map[string][]byte{}
	}
	stored := string(t.stateKey(owner, name))
	old, changed := t.state[stored]
	if !changed {
		t.stateBytes += len(stored) + 64
	}
	t.state[stored], t.stateBytes = value, t.stateBytes+len(value)-len(old)
}

// StateBytes is the memory that the transaction's changes to state take.
func (t *Txn) StateBytes() int { return t.stateBytes }

// ListState returns entries in order from a key on. It may stop short of most,
// but is empty only at the end.
func (t *Txn) ListState(from string, most int) ([]Entry, error) {
	const mostBytes = 4 << 20
	prefix, lower := t.stateKey(t.own(), ""), t.stateKey(t.own(), from)
	changes := t.stateChanges(string(prefix), string(lower))
	var entries []Entry
	size, reached := 0, ""
	err := t.store.each(lower, prefix.end(), func(stored, value []byte) (bool, error) {
		if len(entries) >= most || size >= mostBytes {
			reached = string(stored)
			return false, nil
		}
		if _, changed := changes[string(stored)]; !changed {
			entries = append(entries, Entry{string(stored[len(prefix):]), string(value)})
			size += len(stored) + len(value)
		}
		return true, nil
	})
	for stored, value := range changes {
		if value != nil && (reached == "" || stored < reached) {
			entries = append(entries, Entry{stored[len(prefix):], asText(value)})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	size = 0
	for i, entry := range entries {
		if i >= most || size >= mostBytes {
			return entries[:i], err
		}
		size += len(entry.Key) + len(entry.Value)
	}
	return entries, err
}

// stateChanges gathers what the disk does not show yet.
func (t *Txn) stateChanges(prefix, from string) map[string][]byte {
	changes := map[string][]byte{}
	include := func(layer map[string][]byte) {
		for stored, value := range layer {
			if stored >= from && strings.HasPrefix(stored, prefix) {
				changes[stored] = value
			}
		}
	}
	s := t.store
	s.mu.Lock()
	if s.flushing != nil {
		include(s.flushing.state)
	}
	include(s.pending.state)
	s.mu.Unlock()
	include(t.state)
	return changes
}

// ClearState deletes a component's keys that sort before a key, or all of them
// if that is "". It commits in steps.
func (t *Tenant) ClearState(flow, component, before string) error {
	txn := t.NewTxn(flow, component)
	for from := ""; ; txn.Commit() {
		entries, err := txn.ListState(from, 1000)
		if err != nil || len(entries) == 0 || before != "" && entries[0].Key >= before {
			return err
		}
		for _, entry := range entries {
			if before == "" || entry.Key < before {
				txn.DeleteState(entry.Key)
			}
			from = entry.Key + "\x00"
		}
	}
}

// StateOwners lists the components of a flow that have state.
func (t *Tenant) StateOwners(flow string) ([]string, error) {
	t.store.Sync()
	prefix := t.flowStatePrefix(flow)
	var owners []string
	for from := prefix; ; {
		known := len(owners)
		err := t.store.each(from, prefix.end(), func(stored, _ []byte) (bool, error) {
			owner, _ := cutName(stored[len(prefix):])
			owners, from = append(owners, owner), slices.Clone(prefix).name(owner).end()
			return false, nil
		})
		if err != nil || len(owners) == known {
			return owners, err
		}
	}
}

func (s *Store) writeState(batch *pebble.Batch, work *pending) error {
	for name, value := range work.state {
		stored, growth := key(name), 0
		old, err := s.get(stored)
		if err == nil {
			growth -= len(stored) + len(old)
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
		if value != nil {
			growth += len(stored) + len(value)
			_ = batch.Set(stored, value, nil)
		} else if err == nil {
			_ = batch.Delete(stored, nil)
		}
		if t := s.tenantByID(binary.BigEndian.Uint64(stored[1:])); t != nil {
			t.kept += int64(growth)
			t.charge(int64(growth))
			work.touch(t)
		}
	}
	return nil
}
