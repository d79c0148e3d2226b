package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// wishes is what users have asked to run. It is stored, and replaced whole.
type wishes struct {
	Running bool `json:"running"`
	// Groups and Nodes have those that were started or stopped apart from what is around them.
	Groups map[string]bool `json:"groups,omitempty"`
	Nodes  map[string]bool `json:"nodes,omitempty"`
	// Services has those that were enabled or disabled apart from the flow file.
	Services map[string]bool `json:"services,omitempty"`
}

func (t *Tenant) wishesPrefix() string         { return fmt.Sprintf("engine/%q/", t.name) }
func (t *Tenant) wishesKey(flow string) string { return fmt.Sprintf("%s%q", t.wishesPrefix(), flow) }

// forgetAllWishes also reaches those of flows that could not be deployed.
func (t *Tenant) forgetAllWishes() error {
	keys, err := t.config.Store.Keys(t.wishesPrefix())
	removals := map[string][]byte{}
	for _, key := range keys {
		removals[key] = nil
	}
	return errors.Join(err, t.config.Store.Save(removals))
}

func (f *Flow) loadWishes() error {
	stored, err := f.store.Load(f.tenant.wishesKey(f.name))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(stored, f.wishes.Load())
}

// wish stores a change to the wishes.
func (f *Flow) wish(change func(*wishes)) error {
	next := f.wishes.Load().with(change)
	err := f.saveWishes(next)
	if err == nil {
		f.wishes.Store(next)
	}
	return err
}

// wishAtOnce acts on a change while it is being stored, so that a busy disk
// cannot delay a stop.
func (f *Flow) wishAtOnce(change func(*wishes)) error {
	old := f.wishes.Load()
	next, saved := old.with(change), make(chan error)
	go func() { saved <- f.saveWishes(next) }()
	f.wishes.Store(next)
	f.reconcile()
	err := <-saved
	if err != nil {
		f.wishes.Store(old)
		f.reconcile()
	}
	return err
}

func (w *wishes) with(change func(*wishes)) *wishes {
	next := &wishes{Running: w.Running, Groups: map[string]bool{}, Nodes: map[string]bool{}, Services: map[string]bool{}}
	maps.Copy(next.Groups, w.Groups)
	maps.Copy(next.Nodes, w.Nodes)
	maps.Copy(next.Services, w.Services)
	change(next)
	return next
}

func (f *Flow) saveWishes(w *wishes) error {
	stored, err := json.Marshal(w)
	if err != nil {
		return err
	}
	return f.store.Save(map[string][]byte{f.tenant.wishesKey(f.name): stored})
}

// runs reports whether a node should run. A funnel always does, and a root port
// serves unless it was itself stopped.
func (w *wishes) runs(n *wiring) bool {
	if n.plan.Disabled {
		return false
	}
	wanted, set := w.Nodes[n.plan.ID]
	for group := n.plan.Group; !set && group.Parent != nil; group = group.Parent {
		wanted, set = w.Groups[group.ID]
	}
	return n.plan.Kind == flow.Funnel || wanted || !set && (w.Running || n.endpoint)
}

func (w *wishes) enables(s *serviceSettings) bool {
	wanted, set := w.Services[s.plan.ID]
	return wanted || !set && !s.plan.Disabled
}

// obstacles lists what keeps a component from starting.
func obstacles(plan *flow.Component, services map[string]*service) []string {
	var problems []string
	for _, problem := range plan.Problems {
		if !problem.Warning {
			problems = append(problems, problem.Message)
		}
	}
	if len(problems) > 0 {
		return problems
	}
	for _, property := range slices.Sorted(maps.Keys(services)) {
		s := services[property]
		if failure := s.failure.Load(); failure != nil {
			problems = append(problems, fmt.Sprintf("service %q could not be enabled: %s", s.settings.Load().plan.Path, *failure))
		} else if s.enabled.Load() == nil {
			problems = append(problems, fmt.Sprintf("service %q is not enabled", s.settings.Load().plan.Path))
		}
	}
	return problems
}

// reconcile stops, disables, enables and starts until the flow is as wished.
func (f *Flow) reconcile() {
	if f.closed {
		return
	}
	g, wishes := f.graph.Load(), f.wishes.Load()
	if f.tenant.paused() {
		f.halt(g.nodes, g.services, stopGrace)
		for _, n := range g.nodes {
			n.wake() // whoever waits for a lease
		}
		return
	}
	unwanted := map[*service]bool{}
	needsUnwanted := func(services map[string]*service) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(services)), func(s *service) bool { return unwanted[s] })
	}
	var (
		disabled []*service
		stopped  []*node
	)
	for i, s := range g.services {
		if settings := g.settings[i]; !wishes.enables(settings) || settings.plan.Problems.Invalid() || needsUnwanted(settings.services) {
			unwanted[s], disabled = true, append(disabled, s)
		}
	}
	for i, n := range g.nodes {
		if w := g.wirings[i]; !wishes.runs(w) || w.plan.Problems.Invalid() || needsUnwanted(w.services) {
			stopped = append(stopped, n)
		}
	}
	f.halt(stopped, disabled, stopGrace)

	for i, s := range g.services {
		if !unwanted[s] && s.enabled.Load() == nil && s.retry == nil && len(obstacles(g.settings[i].plan, g.settings[i].services)) == 0 {
			f.enable(s)
		}
	}
	for i, n := range g.nodes {
		w := g.wirings[i]
		if n.run.Load() == nil && !w.endpoint && wishes.runs(w) && len(obstacles(&w.plan.Component, w.services)) == 0 {
			n.start()
		}
		n.wake()
	}
	f.noteActivity()
}

// halt stops nodes, all at once, and then disables services, last first.
func (f *Flow) halt(nodes []*node, services []*service, grace time.Duration) {
	var halting sync.WaitGroup
	for _, n := range nodes {
		if r := n.run.Load(); r != nil {
			close(r.stopping)
			halting.Go(func() {
				r.finish(grace)
				n.run.Store(nil)
			})
		}
	}
	halting.Wait()
	for _, s := range slices.Backward(services) {
		s.disable()
	}
}

// Start runs the whole flow if target is "", or else a group or one node. It
// passes over a group's invalid and disabled nodes, but refuses a single one.
func (f *Flow) Start(target string) error { return f.setRunning(target, true) }

// Stop is the reverse of Start. When it returns, no trigger is under way.
func (f *Flow) Stop(target string) error { return f.setRunning(target, false) }

func (f *Flow) setRunning(target string, running bool) error {
	f.control.Lock()
	defer f.control.Unlock()
	if f.closed {
		return ErrClosed
	}
	change := func(w *wishes) { w.Running, w.Groups, w.Nodes = running, nil, nil }
	if target != "" {
		g := f.graph.Load()
		nodes, group, err := g.findTarget(target)
		if err == nil && group == nil && running {
			err = nodes[0].checkStartable()
		}
		if err != nil {
			return err
		}
		change = func(w *wishes) {
			if group == nil {
				w.Nodes[nodes[0].id] = running
				return
			}
			for _, n := range nodes {
				delete(w.Nodes, n.id)
			}
			for _, inner := range g.plan.Groups {
				if within(inner, group) {
					delete(w.Groups, inner.ID)
				}
			}
			w.Groups[group.ID] = running
		}
	}
	if !running {
		return f.wishAtOnce(change)
	}
	defer f.reconcile()
	return f.wish(change)
}

func (n *node) checkStartable() error {
	w := n.wiring.Load()
	if w.plan.Disabled {
		return errorf(ErrConflict, "%q is disabled", w.plan.Path)
	}
	if problems := obstacles(&w.plan.Component, w.services); len(problems) > 0 {
		return errorf(ErrConflict, "%q is invalid: %s", w.plan.Path, strings.Join(problems, "; "))
	}
	return nil
}

// RunOnce triggers a stopped node, or each stopped node of a group from upstream
// to downstream, for one FlowFile. It does so whatever their schedules.
func (f *Flow) RunOnce(ctx context.Context, target string) error {
	g := f.graph.Load()
	nodes, group := g.nodes, g.plan.Groups[0]
	if target != "" {
		var err error
		if nodes, group, err = g.findTarget(target); err != nil {
			return err
		}
	}
	for _, n := range slices.Backward(g.downstreamFirst) {
		if !slices.Contains(nodes, n) {
			continue
		}
		if err := n.runOnce(ctx); err != nil && (group == nil || !errors.Is(err, ErrConflict)) {
			return err
		}
	}
	return ctx.Err()
}

func (n *node) runOnce(ctx context.Context) error {
	f := n.flow
	outcome := make(chan error, 1)
	r, err := n.startOnce(outcome)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, r.cancel)()
	err = <-outcome
	f.control.Lock()
	defer f.control.Unlock()
	if n.run.Load() == r {
		f.halt([]*node{n}, nil, 0)
		f.reconcile()
	}
	return err
}

func (n *node) startOnce(outcome chan<- error) (*run, error) {
	f := n.flow
	f.control.Lock()
	defer f.control.Unlock()
	w := n.wiring.Load()
	switch {
	case f.closed || f.graph.Load().nodeByID[n.id] != n:
		return nil, ErrClosed
	case f.tenant.paused():
		return nil, errPaused
	case w.endpoint || n.run.Load() != nil:
		return nil, errorf(ErrConflict, "%q must be a stopped processor or inner port to be run once", w.plan.Path)
	}
	if err := n.checkStartable(); err != nil {
		return nil, err
	}
	r := n.newRun()
	t := n.newTask(r)
	t.hostBatch = 1
	n.run.Store(r)
	r.tasks.Go(func() {
		defer t.bins.release(t.session)
		switch ready, err := t.attempt(); {
		case err != nil:
			outcome <- errorf(ErrInvalid, "%q failed: %s", w.plan.Path, n.journal.clean(err.Error(), bulletinBytes))
		case ready.state != StateWorking:
			outcome <- errorf(ErrConflict, "%q was not run: %s", w.plan.Path, ready.explain())
		default:
			outcome <- nil
		}
	})
	return r, nil
}

// Enable enables a service after those that it needs. Its users then start
// again, if they were running.
func (f *Flow) Enable(name string) error { return f.setEnabled(name, true) }

// Disable disables a service, after stopping everything that uses it.
func (f *Flow) Disable(name string) error { return f.setEnabled(name, false) }

func (f *Flow) setEnabled(name string, enabled bool) error {
	f.control.Lock()
	defer f.control.Unlock()
	if f.closed {
		return ErrClosed
	}
	s, err := f.graph.Load().findService(name)
	if err != nil {
		return err
	}
	err = f.wish(func(w *wishes) {
		for pending := []*service{s}; len(pending) > 0; pending = pending[1:] {
			w.Services[pending[0].id] = enabled
			pending[0].cancelRetry()
			for _, needed := range pending[0].settings.Load().services {
				if enabled && !slices.Contains(pending, needed) {
					pending = append(pending, needed)
				}
			}
		}
	})
	f.reconcile()
	if err != nil || !enabled || s.enabled.Load() != nil {
		return err
	}
	return errorf(ErrConflict, "service %q could not be enabled: %s", name, strings.Join(s.problems(), "; "))
}

func (s *service) problems() []string {
	if failure := s.failure.Load(); failure != nil {
		return []string{*failure}
	}
	settings := s.settings.Load()
	return obstacles(settings.plan, settings.services)
}
