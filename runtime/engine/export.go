package engine

import (
	"cmp"
	"io"
	"slices"

	"github.com/weirflow/weir/runtime/store"
)

// Place is where a FlowFile waits.
type Place struct {
	Flow, Connection string
	Quarantined      bool
}

// EachQueued shows use every FlowFile that the tenant has stored, place by
// place, also in flows that are not deployed. It misses those in use, so pause
// the tenant first.
func (t *Tenant) EachQueued(use func(Place, FlowFile, io.Reader) error) error {
	queues := t.disk.Queues("")
	slices.SortFunc(queues, func(a, b *store.Queue) int {
		return cmp.Or(cmp.Compare(a.Flow(), b.Flow()), cmp.Compare(a.Name(), b.Name()))
	})
	reader := t.config.Store.NewReader()
	for _, q := range queues {
		f := t.newFlow(q.Flow())
		// A penalty may end meanwhile, and the FlowFile be met again.
		penalized := map[uint64]bool{}
		for _, lane := range append(slices.Clone(waitingLanes), store.Quarantined) {
			err := t.eachInLane(q, lane, func(met *store.Scanned) error {
				if penalized[met.ID] {
					return nil
				} else if lane == store.Penalized {
					penalized[met.ID] = true
				}
				return use(Place{q.Flow(), q.Name(), lane == store.Quarantined}, f.describe(&met.Record, lane, met.Due), reader.Open(&met.Content))
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// eachInLane calls use without the queue's lock, which a slow reader would hold.
func (t *Tenant) eachInLane(q *store.Queue, lane store.Lane, use func(*store.Scanned) error) (err error) {
	var at store.Cursor
	for more := true; more && err == nil; {
		var stretch []store.Scanned
		var pins []func()
		_, more, err = q.Scan(lane, &at, func(met *store.Scanned) store.Verdict {
			stretch = append(stretch, *met)
			pins = append(pins, t.config.Store.Pin(&stretch[len(stretch)-1].Content))
			return store.Pass
		})
		for i, unpin := range pins {
			if err == nil {
				err = use(&stretch[i])
			}
			unpin()
		}
	}
	return err
}

// EachState shows use the stored state of a flow's components.
func (t *Tenant) EachState(flow string, use func(component, key, value string) error) error {
	owners, err := t.disk.StateOwners(flow)
	for _, owner := range owners {
		err = cmp.Or(err, t.eachStateOf(flow, owner, func(key, value string) error { return use(owner, key, value) }))
	}
	return err
}

func (t *Tenant) eachStateOf(flow, component string, use func(key, value string) error) error {
	txn := t.disk.NewTxn(flow, component)
	for from := ""; ; {
		entries, err := txn.ListState(from, 10_000)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, entry := range entries {
			if err := use(entry.Key, entry.Value); err != nil {
				return err
			}
			from = entry.Key + "\x00"
		}
	}
}
