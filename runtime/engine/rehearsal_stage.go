package engine

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

const (
	// comparedOutputs are looked at on each relationship; the rest are only counted.
	comparedOutputs = 10_000
	remarkBytes     = 2 << 10
)

var errRehearsed = errors.New("a rehearsal changes nothing outside")

// barrier keeps components from the outside world, and notes what they tried.
type barrier struct {
	mu        sync.Mutex
	operation string
	attempts  []string
}

// guard notes the name of each operation as it begins.
func (b *barrier) guard(operations host.Operations) host.Operations {
	guarded := make(host.Operations, len(operations))
	for name, operation := range operations {
		guarded[name] = func(call host.Call, in arguments, out answer) (answer, error) {
			b.mu.Lock()
			b.operation = name
			b.mu.Unlock()
			return operation(call, in, out)
		}
	}
	return guarded
}

// stop notes an attempt. The endpoint is empty unless it was to reach a host.
func (b *barrier) stop(endpoint string) {
	const mostNoted = 5
	b.mu.Lock()
	defer b.mu.Unlock()
	attempt := strings.TrimSpace(b.operation + " " + shorten(endpoint, excerptBytes))
	if len(b.attempts) < mostNoted && !slices.Contains(b.attempts, attempt) {
		b.attempts = append(b.attempts, attempt)
	}
}

// RoundTrip implements [host.Simulation].
func (b *barrier) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, b.Refuse(request.URL.Host)
}

// Refuse implements [host.Simulation].
func (b *barrier) Refuse(endpoint string) error {
	b.stop(endpoint)
	return host.Errorf(hostabi.Unavailable, "%q is not reached in a rehearsal", endpoint)
}

func (b *barrier) take() (attempts []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	attempts, b.attempts = b.attempts, nil
	return attempts
}

// behindBarrier has the tenant's account and grants, but no way out.
func (env *environment) behindBarrier(config Config) *environment {
	inner := &environment{config: &config, account: env.account, logs: newLogBudgets(config.Limits.LogBytes), barrier: new(barrier)}
	config.Operations, config.Logger = inner.barrier.guard(config.Operations), slog.New(slog.DiscardHandler)
	config.Tracer = nil
	policy := *env.policy.Load()
	policy.Simulation = inner.barrier
	inner.policy.Store(&policy)
	return inner
}

// NewRehearsalCatalog is NewCatalog for code that is not yet to have effects,
// even in its own checks.
func (t *Tenant) NewRehearsalCatalog(resolve ModuleResolver) *Catalog {
	return t.behindBarrier(*t.config).NewCatalog(resolve)
}

// stage is one version of a processor, alone in a flow on the scratch store.
// Nothing schedules it: the rehearsal triggers it.
type stage struct {
	*task
	scratchFlow *Flow
	problems    []string
	input       *connection

	// These describe the trial under way.
	result     TrialResult
	heldBefore int64
	overflowed bool
	made       map[string][]store.Scanned
	state      map[string]string
}

func (r *rehearsal) newStage(name string, config Config, version Version) *stage {
	tenant := &Tenant{environment: r.flow.tenant.behindBarrier(config), name: r.flow.tenant.name, disk: r.scratch}
	tenant.outside.disk = r.scratch
	f := tenant.newFlow(name)
	s := &stage{scratchFlow: f}
	at := slices.IndexFunc(version.Plan.Nodes, func(n *flow.Node) bool { return n.ID == r.node.id })
	if at < 0 {
		s.problems = []string{"the flow was edited meanwhile"}
		return s
	}
	spec := version.Plan.Nodes[at]
	g := f.build(alone(version.Plan, spec), version.Catalog)
	f.install(g)
	for i, service := range g.services {
		if len(obstacles(g.settings[i].plan, g.settings[i].services)) == 0 {
			f.enable(service)
		}
	}
	n, w := g.nodes[0], g.wirings[0]
	for i := range w.routes {
		w.routes[i].onlyWatched = !slices.ContainsFunc(version.Plan.Links, func(link *flow.Link) bool {
			return link.From == spec && slices.Contains(link.Relationships, w.routes[i].name)
		})
	}
	if s.problems = obstacles(&w.plan.Component, w.services); len(s.problems) == 0 {
		s.task, s.input = n.newTask(n.newRun()), w.inputs[0]
	}
	return s
}

// alone is a plan with one processor, first among its nodes, and the services
// that it needs. Each relationship has a connection, and none is retried.
func alone(whole *flow.Plan, spec *flow.Node) *flow.Plan {
	root, processor := &flow.Group{}, *spec
	processor.Group, processor.BulletinLevel = root, hostabi.LevelInfo
	processor.Schedule, processor.Retry, processor.ConcurrentTasks = flow.Schedule{}, flow.Retry{}, 1
	in := &flow.Node{Kind: flow.InputPort, Component: flow.Component{ID: spec.ID + "/in", Group: root}}
	out := &flow.Node{Kind: flow.OutputPort, Component: flow.Component{ID: spec.ID + "/out", Group: root}}
	plan := &flow.Plan{
		Groups: []*flow.Group{root}, Nodes: []*flow.Node{&processor, in, out}, Secrets: whole.Secrets,
		Links: []*flow.Link{{ID: "in", From: in, To: &processor, Group: root}}, Services: servicesUsedBy(whole, &spec.Component),
	}
	for _, name := range spec.Relationships {
		plan.Links = append(plan.Links, &flow.Link{ID: "out/" + name, From: &processor, To: out, Relationships: []string{name}, Group: root})
	}
	return plan
}

// servicesUsedBy also has those that they use in turn, each before its users.
// Any of them may find a cache server by its port, so those come along.
func servicesUsedBy(plan *flow.Plan, user *flow.Component) []*flow.Component {
	used := map[*flow.Component]bool{user: true}
	for _, c := range slices.Backward(append(slices.Clone(plan.Services), user)) {
		for _, property := range c.Properties {
			used[property.Service] = used[property.Service] || used[c]
		}
	}
	usesAny := slices.ContainsFunc(plan.Services, func(c *flow.Component) bool { return used[c] })
	return slices.DeleteFunc(slices.Clone(plan.Services), func(c *flow.Component) bool { return !used[c] && (!usesAny || !c.IsCacheServer()) })
}

func (s *stage) close() {
	if s.task != nil {
		s.bins.release(s.session)
		s.run.finish(0)
	}
	s.scratchFlow.close(0)
}

func (s *stage) setState(state map[string]string) error {
	txn := s.flow.tenant.disk.NewTxn(s.flow.name, s.node.id)
	for key, value := range state {
		if err := txn.SetState(key, []byte(value)); err != nil {
			txn.Rollback()
			return err
		}
	}
	txn.Commit()
	return nil
}

func (s *stage) holding() bool { return s.input.held.count.Load() > 0 }

func (s *stage) begin() {
	s.result, s.heldBefore, s.overflowed = TrialResult{Routes: map[string]int64{}}, s.input.held.count.Load(), false
	s.made, s.state = map[string][]store.Scanned{}, nil
}

func (s *stage) triggerOnce(ctx context.Context) error {
	defer context.AfterFunc(ctx, s.run.cancel)()
	s.session.runner.Start(s.run.ctx)
	defer s.session.runner.Stop()
	s.yieldsSeen = s.node.yields.Load()
	err := s.trigger(false)
	s.result.Yielded = s.result.Yielded || s.session.trigger.yielded
	return err
}

// takeInput allows a few triggers, since the first may only prepare, or meet
// memory that earlier calls leaked.
func (s *stage) takeInput(ctx context.Context) (err error) {
	const mostTriggers = 3
	for range mostTriggers {
		err = s.triggerOnce(ctx)
		trap, _ := errors.AsType[*sandbox.Trap](err)
		leaked := trap != nil && trap.Kind == sandbox.TrapMemoryLimit && !trap.Fresh
		if !leaked && (err != nil || s.session.trigger.taken > 0) {
			break
		}
	}
	return err
}

func (s *stage) finish(ctx context.Context) (err error) {
	s.node.update(func(t *timing) { t.draining = true })
	for held := int64(-1); err == nil && s.holding() && held != s.input.held.count.Load(); {
		held = s.input.held.count.Load()
		err = s.triggerOnce(ctx)
	}
	if err == nil {
		s.state, err = s.flow.State(s.node.id)
	}
	return err
}

// record completes the result. It returns a failure that is not the guest's.
func (s *stage) record(failure error) error {
	journal, result := &s.node.journal, &s.result
	for _, attempt := range s.flow.tenant.barrier.take() {
		result.Blocked = append(result.Blocked, journal.clean(attempt, remarkBytes))
	}
	bulletins := journal.takeBulletins()
	switch {
	case errors.Is(failure, sandbox.ErrStopped), errors.Is(failure, sandbox.ErrClosed), errors.Is(failure, sandbox.ErrMemoryQuota):
		return failure
	case errors.Is(failure, store.ErrFull):
		s.overflowed = true
	case failure != nil && len(result.Blocked) == 0:
		result.Crash = journal.clean(failure.Error(), remarkBytes)
		if trap, trapped := errors.AsType[*sandbox.Trap](failure); trapped {
			result.Stack = journal.clean(strings.Join(trap.Stack, "\n"), remarkBytes)
		}
	}
	if failure != nil {
		bulletins = bulletins[:max(len(bulletins)-1, 0)] // the engine's own word on it
	}
	for _, bulletin := range bulletins {
		result.Log = append(result.Log, bulletin.Level+": "+shorten(bulletin.Message, excerptBytes))
	}
	switch left, held := s.input.queue.Stats(), s.input.held.count.Load(); {
	case failure != nil:
	case left.Penalized.Count > 0:
		result.Input = "penalized"
	case left.Ready.Count > held:
		result.Input = "queued"
	case held > s.heldBefore:
		result.Input = "held"
	}
	return s.gatherOutputs()
}

func (s *stage) gatherOutputs() error {
	for _, route := range s.routes {
		queue := s.outputs[route.outputs[0]].queue
		count := queue.Stats().Total()
		if count == 0 {
			continue
		}
		var made []store.Scanned
		keep := func(met *store.Scanned) store.Verdict {
			if len(made) == comparedOutputs {
				return store.Halt
			}
			made = append(made, *met)
			return store.Pass
		}
		for _, lane := range []store.Lane{store.Ready, store.Penalized} {
			var at store.Cursor
			for more := true; more && len(made) < comparedOutputs; {
				var err error
				if _, more, err = queue.Scan(lane, &at, keep); err != nil {
					return err
				}
			}
		}
		s.result.Routes[route.name], s.made[route.name] = count, made
	}
	return nil
}

// clear drops all but what the processor holds.
func (s *stage) clear() error {
	all, nothing := func(*store.Scanned) bool { return true }, func(*store.Txn, *store.Scanned) error { return nil }
	for _, c := range append([]*connection{s.input}, s.outputs...) {
		for _, lane := range []store.Lane{store.Penalized, store.Ready, store.Quarantined} {
			if stats := c.queue.Stats(); stats.Total() == stats.Claimed {
				break
			}
			if _, err := s.flow.replace(c.queue, lane, all, nothing); err != nil {
				return err
			}
		}
	}
	return nil
}
