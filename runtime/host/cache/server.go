package cache

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

// A stored value starts with the number of its write, which keeps the order of
// eviction across a restart.
const headerBytes = 8

// Stored gives the state of a server's entry, for a test to start with.
func Stored(order int, value string) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(order)), value...)
}

// server is an enabled MapCacheServer. Its entries are its state, and memory
// holds only their keys and ranks.
type server struct {
	component host.Component
	state     host.State
	tenant    *sync.Map
	port      port
	capacity  int
	largest   int64
	watchers  *watchers

	// turn is held by the one session that may change the cache, until it ends.
	turn chan struct{}
	// committing is held while that session commits, and to close the server.
	committing sync.Mutex

	mu    sync.Mutex
	index index
	// writer is the session whose uncommitted changes the index shows, or nil.
	writer host.Call
	closed bool
}

func openServer(settings host.Settings) (*server, error) {
	largest, err := units.ParseSize(settings.Values[maxReadSize])
	if err != nil {
		return nil, err
	}
	s := &server{
		component: settings.Component, state: settings.State, tenant: settings.Tenant,
		port: port(number(settings, portProperty)), capacity: number(settings, maxEntries), largest: largest,
		watchers: new(watchers), turn: make(chan struct{}, 1), index: index{strategy: settings.Values[eviction], byKey: map[string]*entry{}},
	}
	err = s.state.Each(func(key, stored string) error {
		if len(stored) < headerBytes {
			return fmt.Errorf("the entry %q is damaged", key)
		}
		e := &entry{key: strings.Clone(key), tick: binary.BigEndian.Uint64([]byte(stored[:headerBytes]))}
		if !s.component.Keep(e.weight()) {
			return errNoMemory
		}
		s.index.add(e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, taken := s.tenant.LoadOrStore(s.port, s); taken {
		return nil, fmt.Errorf("another of the tenant's MapCacheServers has the port %d", s.port)
	}
	return s, nil
}

var errNoMemory = host.Errorf(hostabi.Limit, "the cache's keys do not fit in the tenant's memory quota; raise that, or lower the %s", maxEntries)

// Close makes the commit of any session that has changed the cache fail, since
// the state may now be cleared or loaded by a successor.
func (s *server) Close() error {
	s.committing.Lock()
	defer s.committing.Unlock()
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.tenant.CompareAndDelete(s.port, s)
	s.watchers.close()
	return nil
}

// get does not wait for its turn. It sees what is committed, and the session's own changes.
func (s *server) get(call host.Call, key string) []byte {
	s.mu.Lock()
	absent := !s.index.use(key) && (s.writer == nil || s.writer == call)
	s.mu.Unlock()
	if absent {
		return nil
	}
	stored, _ := s.state.Get(call, key)
	return stored[min(headerBytes, len(stored)):]
}
