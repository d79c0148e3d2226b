package engine

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// Running triggers go on for this long before they are rolled back.
const (
	stopGrace     = 40 * time.Millisecond
	editGrace     = 500 * time.Millisecond
	shutdownGrace = 3 * time.Second
)

// Flow is a deployed flow. Its methods are safe for concurrent use.
type Flow struct {
	tenant *Tenant
	name   string
	store  *store.Store
	clock  clockwork.Clock
	logger *slog.Logger
	graph  atomic.Pointer[graph]
	wishes atomic.Pointer[wishes]

	// control is held while anything starts or stops. It is taken before edits.
	control sync.Mutex
	// edits is held to change the graph, and shared by callers that move
	// FlowFiles. Closed is written under both.
	edits  sync.RWMutex
	closed bool

	leases      leases
	idempotency idempotency

	// untilIdle changes how sources are scheduled.
	untilIdle atomic.Bool
	simulated atomic.Bool
	// activity counts triggers and other changes, and progress those that moved
	// FlowFiles. Changed is signalled after each.
	activity, progress atomic.Int64
	changed            chan struct{}
}

func (t *Tenant) newFlow(name string) *Flow {
	f := &Flow{
		tenant: t, name: name, store: t.config.Store, clock: t.config.Clock,
		logger: t.config.Logger.With("tenant", t.name, "flow", name), changed: make(chan struct{}, 1),
	}
	f.graph.Store(&graph{plan: &flow.Plan{}})
	f.wishes.Store(&wishes{})
	return f
}

func (f *Flow) noteActivity() {
	f.activity.Add(1)
	if f.untilIdle.Load() || f.simulated.Load() {
		signal(f.changed)
	}
}

// close stops everything and releases the modules. The queues stay.
func (f *Flow) close(grace time.Duration) {
	f.control.Lock()
	defer f.control.Unlock()
	if f.closed {
		return
	}
	g := f.graph.Load()
	f.halt(g.nodes, g.services, grace)
	f.edits.Lock()
	f.closed = true
	f.edits.Unlock()
	f.leases.revoke(func(*Lease) bool { return true })
	f.idempotency.pruning.Wait()
	g.retire()
	for _, n := range g.nodes {
		n.wake() // whoever waits for a lease
	}
	signal(f.changed)
}

// restart makes every component start afresh.
func (f *Flow) restart() {
	f.control.Lock()
	defer f.control.Unlock()
	g := f.graph.Load()
	f.halt(g.nodes, g.services, stopGrace)
	f.reconcile()
}

// State returns what a processor has stored.
func (f *Flow) State(component string) (map[string]string, error) {
	const mostBytes = 64 << 20
	n, err := f.graph.Load().findNode(component)
	if err != nil {
		return nil, err
	}
	state, size := map[string]string{}, 0
	return state, f.tenant.eachStateOf(f.name, n.id, func(key, value string) error {
		if state[key], size = value, size+len(key)+len(value); size > mostBytes {
			return errorf(ErrTooLarge, "the state of %q is more than the 64 MiB that can be shown", component)
		}
		return nil
	})
}

// ClearState makes a processor forget its state, or empties a MapCacheServer.
// One that runs is restarted.
func (f *Flow) ClearState(component string) error {
	f.control.Lock()
	defer f.control.Unlock()
	if f.closed {
		return ErrClosed
	}
	var id string
	g := f.graph.Load()
	if n, err := g.findNode(component); err == nil {
		id = n.id
		f.halt([]*node{n}, nil, stopGrace)
	} else if s, _ := g.findService(component); s != nil && s.settings.Load().plan.IsCacheServer() {
		id = s.id
		f.halt(nil, []*service{s}, stopGrace)
	} else {
		return err
	}
	defer f.reconcile()
	defer f.store.Sync()
	return f.tenant.disk.ClearState(f.name, id, "")
}
