package cache

import (
	"context"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

// transaction is one session's changes to a server. The values go into the
// session's own commit. The index is changed at once, and put back after a rollback.
type transaction struct {
	server *server
	call   host.Call
	state  host.StateChanges
	// undo lists the changes to the index, in order.
	undo []change
	// kept is the memory that was set aside for new keys, and growth what they took.
	kept, growth                   int64
	hasTurn, committing, committed bool
	stored                         []byte
}

type change struct {
	*entry
	added bool
}

const changeBytes = 16

var errClosed = host.Errorf(hostabi.Unavailable, "the MapCacheServer was disabled while it was in use")

// begin returns the session's transaction once it is that session's turn.
func (s *server) begin(call host.Call, patience time.Duration) (*transaction, error) {
	t := call.Local(s, func() io.Closer { return &transaction{server: s, call: call} }).(*transaction)
	if t.hasTurn {
		return t, nil
	}
	t.state = s.state.Change(call)
	if err := t.awaitTurn(patience); err != nil {
		return nil, err
	}
	s.mu.Lock()
	s.writer = call
	s.mu.Unlock()
	call.BeforeCommit(s, t.prepare)
	return t, nil
}

func (t *transaction) awaitTurn(patience time.Duration) error {
	select {
	case t.server.turn <- struct{}{}:
		t.hasTurn = true
		return nil
	default:
	}
	var expired <-chan time.Time
	if patience > 0 {
		expired = time.After(patience)
	}
	return t.call.Wait(func(ctx context.Context) error {
		select {
		case t.server.turn <- struct{}{}:
			t.hasTurn = true
			return nil
		case <-expired:
			return host.Errorf(hostabi.Unavailable, "another session has kept the cache for longer than the %s of %v", timeout, patience)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

func (t *transaction) put(key string, value []byte) (evicted bool, err error) {
	s := t.server
	if int64(len(value)) > s.largest {
		return false, host.Errorf(hostabi.Limit, "a value of %s is above the MapCacheServer's %s of %s",
			units.FormatSize(int64(len(value))), maxReadSize, units.FormatSize(s.largest))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false, errClosed
	}
	old := s.index.byKey[key]
	if len(value) == 0 {
		t.drop(old)
		return false, nil
	}
	fresh := &entry{key: key, tick: s.index.clock + 1}
	if old == nil && !t.makeRoom(fresh.weight()) {
		return false, errNoMemory
	}
	t.call.Use(int(fresh.weight()) + 2*changeBytes)
	t.stored = append(binary.BigEndian.AppendUint64(t.stored[:0], fresh.tick), value...)
	t.state.Set(key, t.stored)
	if old != nil {
		t.apply(change{old, false})
	}
	// A capacity that was lowered is reached in steps that fit a session.
	const mostEvicted = 16
	for n := 0; len(s.index.byKey) >= s.capacity && n < mostEvicted; n++ {
		t.drop(s.index.ranked[0])
		evicted = true
	}
	t.apply(change{fresh, true})
	return evicted, nil
}

func (t *transaction) makeRoom(bytes int64) bool {
	if lacking := t.growth + bytes - t.kept; lacking > 0 {
		if !t.server.component.Keep(lacking) {
			return false
		}
		t.kept += lacking
	}
	return true
}

func (t *transaction) drop(e *entry) {
	if e != nil {
		t.state.Delete(e.key)
		t.apply(change{e, false})
	}
}

func (t *transaction) apply(c change) {
	t.growth += t.server.index.apply(c)
	t.undo = append(t.undo, c)
}

// prepare keeps the server open until the commit is over.
func (t *transaction) prepare() error {
	t.server.committing.Lock()
	if t.committing = true; t.server.closed {
		return errClosed
	}
	return nil
}

// Committed implements [host.Committer].
func (t *transaction) Committed() { t.committed = true }

// Close ends the session's turn.
func (t *transaction) Close() error {
	if !t.hasTurn {
		return nil
	}
	s := t.server
	s.mu.Lock()
	if !t.committed {
		for _, c := range slices.Backward(t.undo) {
			t.growth += s.index.apply(change{c.entry, !c.added})
		}
	}
	if s.writer = nil; !s.closed { // closing gave all of its memory back
		s.component.Keep(t.growth - t.kept)
	}
	s.mu.Unlock()
	if t.committing {
		s.committing.Unlock()
	}
	<-s.turn
	if t.committed {
		s.watchers.announce(t.call.Component(), t.undo)
	}
	return nil
}
