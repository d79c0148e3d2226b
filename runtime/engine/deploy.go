package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// DeployOptions says how a plan replaces the one before.
type DeployOptions struct {
	// Force allows dropping the FlowFiles of connections that the plan lacks.
	Force bool
	// Resume starts what was running when the flow was last deployed. It matters
	// only the first time that a flow is deployed in a process.
	Resume bool
	// Save, if set, runs once the change is known to be acceptable and before it
	// takes effect. Its error cancels the change.
	Save func() error
}

// Deploy creates a flow, or edits a live one: it restarts only the components
// that the change touches, and keeps queued data.
func (t *Tenant) Deploy(name string, plan *flow.Plan, catalog *Catalog, options DeployOptions) (*Flow, error) {
	t.changes.Lock()
	defer t.changes.Unlock()
	if t.closed {
		return nil, ErrClosed
	}
	f := t.Flow(name)
	if options.Resume = options.Resume && f == nil; f == nil {
		f = t.newFlow(name)
	}
	if options.Resume {
		if err := f.loadWishes(); err != nil {
			return nil, fmt.Errorf("read what was running: %w", err)
		}
	}
	f.control.Lock()
	defer f.control.Unlock()
	next := f.build(plan, catalog)
	err := f.changeTo(next, options)
	if f.graph.Load() == next {
		t.setFlow(name, f)
	} else {
		next.releaseModules()
	}
	f.reconcile()
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Flow) changeTo(next *graph, options DeployOptions) error {
	old := f.graph.Load()
	orphans := slices.DeleteFunc(f.tenant.disk.Queues(f.name), func(q *store.Queue) bool {
		// Starting up is no time to drop data, nor to refuse to.
		return next.connectionByID[q.Name()] != nil || options.Resume && !options.Force && q.Stats().Total() > 0
	})
	if err := refuseLoss(orphans, options.Force); err != nil {
		return err
	}
	nodes, services := old.touchedBy(next)
	f.halt(nodes, services, editGrace)

	f.edits.Lock()
	defer f.edits.Unlock()
	// More may have arrived before the producers stopped.
	if err := refuseLoss(orphans, options.Force); err != nil {
		return err
	}
	if options.Save != nil {
		if err := options.Save(); err != nil {
			return err
		}
	}
	f.leases.revoke(func(l *Lease) bool { return slices.Contains(nodes, l.port) })
	old.retire()
	f.install(next)
	for _, n := range nodes {
		// A change may well be the cure for what made it yield.
		n.update(func(t *timing) { t.yieldUntil = time.Time{} })
		n.wake()
	}
	problems := []error{f.forgetWishes(old, next), f.dropQueues(orphans), f.dropState(next)}
	for _, c := range next.connections {
		problems = append(problems, f.reorder(c))
		f.startSweeper(c)
	}
	return errors.Join(problems...)
}

// touchedBy lists what must stop before the next graph can take over.
func (g *graph) touchedBy(next *graph) (nodes []*node, services []*service) {
	fingerprints, signatures := map[*service]string{}, map[*node]string{}
	for i, s := range next.services {
		fingerprints[s] = next.settings[i].plan.Fingerprint + next.settings[i].plan.Type.Digest
	}
	for i, n := range next.nodes {
		signatures[n] = next.wirings[i].signature
	}
	touched := map[*service]bool{}
	usesTouched := func(used map[string]*service) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(used)), func(s *service) bool { return touched[s] })
	}
	for i, s := range g.services {
		settings := g.settings[i]
		if fingerprint, kept := fingerprints[s]; !kept || fingerprint != settings.plan.Fingerprint+settings.plan.Type.Digest || usesTouched(settings.services) {
			touched[s], services = true, append(services, s)
		}
	}
	for i, n := range g.nodes {
		if signatures[n] != g.wirings[i].signature || usesTouched(g.wirings[i].services) {
			nodes = append(nodes, n)
		}
	}
	return nodes, services
}

// forgetWishes drops those for what is gone, and for services on which the
// flow file has changed its mind.
func (f *Flow) forgetWishes(old, next *graph) error {
	if current := f.wishes.Load(); len(current.Groups)+len(current.Nodes)+len(current.Services) == 0 {
		return nil
	}
	return f.wish(func(w *wishes) {
		maps.DeleteFunc(w.Groups, func(id string, _ bool) bool { return next.groupByID[id] == nil })
		maps.DeleteFunc(w.Nodes, func(id string, _ bool) bool { return next.nodeByID[id] == nil })
		maps.DeleteFunc(w.Services, func(id string, _ bool) bool { return next.serviceByID[id] == nil })
		for _, before := range old.plan.Services {
			if s := next.serviceByID[before.ID]; s != nil && s.settings.Load().plan.Disabled != before.Disabled {
				delete(w.Services, before.ID)
			}
		}
	})
}

func refuseLoss(queues []*store.Queue, force bool) error {
	var losses []string
	for _, q := range queues {
		if count := q.Stats().Total(); count > 0 && !force {
			losses = append(losses, fmt.Sprintf("connection %q of flow %q holds %s", q.Name(), q.Flow(), countFlowFiles(count)))
		}
	}
	if losses == nil {
		return nil
	}
	slices.Sort(losses)
	return &DataLossError{Connections: losses}
}

func (f *Flow) dropQueues(queues []*store.Queue) error {
	all := func(*store.Scanned) bool { return true }
	for _, q := range queues {
		for _, lane := range []store.Lane{store.Penalized, store.Ready, store.Quarantined} {
			if _, err := f.replace(q, lane, all, recordEvent(store.EventDrop, "its connection was removed")); err != nil {
				return err
			}
		}
		if err := q.Delete(); err != nil {
			return err
		}
	}
	return nil
}

// dropState deletes the state of the components that a graph lacks.
func (f *Flow) dropState(g *graph) error {
	owners, err := f.tenant.disk.StateOwners(f.name)
	for _, owner := range owners {
		if err == nil && g.nodeByID[owner] == nil && g.serviceByID[owner] == nil {
			err = f.tenant.disk.ClearState(f.name, owner, "")
		}
	}
	return err
}

// DeleteFlow removes a flow with its queues and state, whether or not it is
// deployed. Unless forced, it fails with a *DataLossError while anything is queued.
func (t *Tenant) DeleteFlow(name string, force bool) error {
	t.changes.Lock()
	defer t.changes.Unlock()
	if t.closed {
		return ErrClosed
	}
	f := t.Flow(name)
	if f == nil {
		f = t.newFlow(name)
	}
	f.control.Lock()
	err := f.changeTo(&graph{plan: &flow.Plan{Groups: []*flow.Group{{}}}}, DeployOptions{Force: force})
	f.reconcile()
	f.control.Unlock()
	if err != nil {
		return err
	}
	f.close(0)
	t.setFlow(name, nil)
	f.store.Sync()
	return f.store.Save(map[string][]byte{t.wishesKey(name): nil})
}
