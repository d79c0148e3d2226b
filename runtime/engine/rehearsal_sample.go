package engine

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/store"
)

// sampleAttributeBytes bounds the records of one rehearsal, apart from their blobs.
const sampleAttributeBytes = 16 * units.MiB

// sample is a FlowFile as it was queued. Its content is pinned, so the
// processor need not wait for the rehearsal.
type sample struct {
	store.Record
	connection  string
	quarantined bool
	unpin       func()
}

// sampler gathers samples from scans, and from sessions as they take input.
type sampler struct {
	store     *store.Store
	sizeLimit int64
	// full is signalled once no more are wanted.
	full chan struct{}

	mu              sync.Mutex
	wanted          int
	seen            map[uint64]bool
	taken           []sample
	bytes, tooLarge int
	largest         int64
}

// sample takes nothing out of the queues. The sampler must be released.
func (f *Flow) sample(ctx context.Context, n *node, options RehearsalOptions, sizeLimit int64) (*sampler, error) {
	inputs := n.wiring.Load().inputs
	s := &sampler{store: f.store, sizeLimit: sizeLimit, full: make(chan struct{}, 1), wanted: options.Max, seen: map[uint64]bool{}}
	for _, c := range inputs {
		c.sampler.Store(s)
	}
	err := s.scan(inputs, store.Ready, store.Penalized)
	if err == nil && options.Wait > 0 {
		waiting, cancel := context.WithTimeout(ctx, min(options.Wait, time.Until(options.Deadline)/2))
		select {
		case <-s.full:
		case <-waiting.Done():
			err = s.scan(inputs, store.Ready, store.Penalized)
		}
		cancel()
	}
	for _, c := range inputs {
		c.sampler.Store(nil)
	}
	if s.want(options.Max); err == nil {
		err = s.scan(inputs, store.Quarantined)
	}
	s.want(0) // a session may still be about to offer one
	return s, err
}

func (s *sampler) want(count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wanted = count
}

// scan gives each connection its share first, and then fills up from any.
func (s *sampler) scan(inputs []*connection, lanes ...store.Lane) error {
	s.mu.Lock()
	wanted := s.wanted
	s.mu.Unlock()
	for _, most := range []int{wanted / max(len(inputs), 1), 2 * wanted} {
		for _, c := range inputs {
			left := most
			for _, lane := range lanes {
				var at store.Cursor
				for more := true; more && left > 0; {
					var err error
					_, more, err = c.queue.Scan(lane, &at, func(met *store.Scanned) store.Verdict {
						if left--; left < 0 || !s.offer(c, &met.Record, lane == store.Quarantined) {
							left = 0
							return store.Halt
						}
						return store.Pass
					})
					if err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// offer reports whether more are wanted.
func (s *sampler) offer(c *connection, r *store.Record, quarantined bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wanted == 0 || s.seen[r.ID] {
		return s.wanted > 0
	}
	s.seen[r.ID] = true
	if r.Content.Size() > s.sizeLimit || s.bytes+footprint(r) > sampleAttributeBytes {
		s.tooLarge++
	} else {
		s.keep(c, r, quarantined)
	}
	if s.wanted--; s.wanted == 0 {
		signal(s.full)
	}
	return s.wanted > 0
}

func (s *sampler) keep(c *connection, r *store.Record, quarantined bool) {
	kept := &sample{Record: *r, connection: c.link.Load().ID, quarantined: quarantined}
	kept.Traps, kept.Attributes = 0, store.Attributes{}
	for key, value := range r.Attributes.All() {
		if !strings.HasPrefix(key, "\x00") || !quarantined {
			kept.Attributes.Add(key, value)
		}
	}
	kept.unpin = s.store.Pin(&kept.Content)
	s.taken, s.bytes, s.largest = append(s.taken, *kept), s.bytes+footprint(r), max(s.largest, r.Content.Size())
}

func (s *sampler) release() {
	for i := range s.taken {
		s.taken[i].unpin()
	}
}
