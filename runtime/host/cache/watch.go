package cache

import (
	"hash/maphash"
	"io"
	"slices"
	"sync"

	"github.com/weirflow/weir/runtime/host"
)

// mostWatched bounds a component's watches. With that many, any change wakes it.
const mostWatched = 20_000

var keySeed = maphash.MakeSeed()

// watchers are the components that wait for a server's keys to change.
type watchers struct {
	mu sync.Mutex
	// keys has hashes, since a collision costs only a needless trigger.
	keys   map[host.Component]map[uint64]struct{}
	closed bool
}

func (w *watchers) add(component host.Component, key string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return errClosed
	}
	if w.keys[component] == nil {
		resource, err := component.Resource(subscriptionKey{}, func() (io.Closer, error) { return &subscription{component: component}, nil })
		if err != nil {
			return err
		}
		resource.(*subscription).lists.Store(w, nil)
		if w.keys == nil {
			w.keys = map[host.Component]map[uint64]struct{}{}
		}
		w.keys[component] = map[uint64]struct{}{}
	}
	if keys := w.keys[component]; len(keys) < mostWatched {
		keys[maphash.String(keySeed, key)] = struct{}{}
	}
	return nil
}

// announce wakes those whom a commit concerns, which ends all of their watches.
func (w *watchers) announce(author host.Component, changes []change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for component, keys := range w.keys {
		if component != author && slices.ContainsFunc(changes, func(c change) bool {
			_, watched := keys[maphash.String(keySeed, c.key)]
			return watched || len(keys) == mostWatched
		}) {
			w.wake(component)
		}
	}
}

func (w *watchers) wake(component host.Component) {
	delete(w.keys, component)
	component.Wake()
}

// close lets all look for the server's successor.
func (w *watchers) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	for component := range w.keys {
		w.wake(component)
	}
}

// subscription ends a component's watches when it stops.
type subscription struct {
	component host.Component
	lists     sync.Map
}

type subscriptionKey struct{}

func (s *subscription) Close() error {
	for list := range s.lists.Range {
		w := list.(*watchers)
		w.mu.Lock()
		delete(w.keys, s.component)
		w.mu.Unlock()
	}
	return nil
}
