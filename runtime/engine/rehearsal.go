package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// A rehearsal's copies and outputs live in a scratch store, whose room is a part
// of the tenant's memory quota.
const (
	usualRoom, mostRoom = 64 * units.MiB, units.GiB
	quotaParts          = 4
	// roomPerInput leaves space for an input, three outputs and what is not yet reclaimed.
	roomPerInput = 8
	// scratchOverhead is for the scratch store's buffers and for the samples' attributes.
	scratchOverhead = 8*units.MiB + sampleAttributeBytes
	// listedTrials of each outcome are described in full.
	listedTrials = 10
)

// Version is a flow as it is compiled with one version of a module.
type Version struct {
	Plan    *flow.Plan
	Catalog *Catalog
}

// Changed lists the processors with input that have other code in the next
// version, themselves or in a service that they use.
func (v Version) Changed(next Version) (changed []*flow.Node) {
	before, fed := map[string]string{}, map[*flow.Node]bool{}
	for _, service := range v.Plan.Services {
		before[service.ID] = service.Type.Digest
	}
	for _, node := range v.Plan.Nodes {
		before[node.ID] = node.Type.Digest
	}
	for _, link := range next.Plan.Links {
		fed[link.To] = true
	}
	differs := map[*flow.Component]bool{}
	check := func(c *flow.Component) bool {
		differs[c] = before[c.ID] != c.Type.Digest || slices.ContainsFunc(c.Properties, func(p flow.Property) bool { return differs[p.Service] })
		return differs[c]
	}
	for _, service := range next.Plan.Services {
		check(service)
	}
	for _, node := range next.Plan.Nodes {
		if fed[node] && check(&node.Component) {
			changed = append(changed, node)
		}
	}
	return changed
}

// RehearsalOptions bounds a rehearsal.
type RehearsalOptions struct {
	// Max is how many FlowFiles to copy from the queues, and as many from the quarantines.
	Max int
	// Wait is how long to watch for more while the processor runs.
	Wait time.Duration
	// Deadline ends the trials. Those that were finished by then are reported.
	Deadline time.Time
}

// Rehearse runs both versions of a processor on copies of its input, and
// compares what they do. Neither can change the flow or reach a host.
func (f *Flow) Rehearse(ctx context.Context, processor string, current, candidate Version, options RehearsalOptions) (Comparison, error) {
	n, err := f.graph.Load().findNode(processor)
	if err != nil {
		return Comparison{}, err
	}
	r := &rehearsal{
		flow: f, node: n, room: max(f.tenant.account.Portion(quotaParts, mostRoom), store.LeastScratch),
		report: Comparison{Flow: f.name, Processor: n.wiring.Load().plan.Path, Outcomes: map[Outcome]int{}, Trials: []Trial{}},
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go f.tenant.cancelOnRestriction(ctx, cancel)
	timed, stop := context.WithDeadline(ctx, options.Deadline)
	defer stop()

	err = r.run(timed, current, candidate, options)
	switch {
	case ctx.Err() != nil:
		return r.report, context.Cause(ctx)
	case timed.Err() != nil:
		err, r.report.Incomplete = nil, "the time was up"
	case errors.Is(err, store.ErrFull):
		err, r.report.Incomplete = nil, r.outOfRoom()
	}
	return r.report, err
}

// cancelOnRestriction ends a rehearsal when the tenant's flows would be stopped too.
func (t *Tenant) cancelOnRestriction(ctx context.Context, cancel context.CancelCauseFunc) {
	policy, ticker := t.policy.Load(), time.NewTicker(stopGrace)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if t.paused() {
			cancel(errPaused)
		} else if t.policy.Load() != policy {
			cancel(errorf(ErrConflict, "the tenant's settings changed during the rehearsal; run it again"))
		}
		<-ticker.C
	}
}

type rehearsal struct {
	flow   *Flow
	node   *node
	room   int64
	report Comparison
	// scratch is the one tenant of the scratch store.
	scratch *store.Tenant
	// control is the current version again. What differs from its first run says
	// nothing about the candidate.
	current, candidate, control *stage
}

func (r *rehearsal) stages() []*stage { return []*stage{r.current, r.candidate, r.control} }

func (r *rehearsal) outOfRoom() string {
	return fmt.Sprintf("it needs more than the %s of memory that the rehearsal has", units.FormatSize(r.room))
}

func (r *rehearsal) run(ctx context.Context, current, candidate Version, options RehearsalOptions) (err error) {
	tenant := r.flow.tenant
	state, stateBytes, err := r.readState()
	if err != nil {
		return err
	}
	samples, err := r.flow.sample(ctx, r.node, options, r.room/roomPerInput)
	defer samples.release()
	if r.report.Skipped = samples.tooLarge; err != nil || len(samples.taken) == 0 {
		return err
	}
	r.report.Skipped += len(samples.taken)
	r.room = min(r.room, max(usualRoom, roomPerInput*(samples.largest+stateBytes)))
	if err := tenant.account.Reserve(r.room + scratchOverhead); err != nil {
		return fmt.Errorf("a rehearsal needs %s: %w", units.FormatSize(r.room+scratchOverhead), err)
	}
	defer tenant.account.Overdraw(-r.room - scratchOverhead)

	config := *tenant.config
	// A clock that stands still gives every run the same dates.
	config.Clock, config.Limits.Traps = clockwork.NewFakeClockAt(config.Clock.Now()), 1
	if config.Store, err = config.Store.Scratch(r.room); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Store.Close()) }()
	if r.scratch, err = config.Store.Tenant(tenant.name); err != nil {
		return err
	}
	for _, role := range []struct {
		name    string
		stage   **stage
		version Version
	}{{"current", &r.current, current}, {"candidate", &r.candidate, candidate}, {"control", &r.control, current}} {
		s := r.newStage(role.name, config, role.version)
		defer s.close()
		if *role.stage = s; len(s.problems) > 0 {
			r.report.Incomplete = fmt.Sprintf("the %s version cannot start: %s", role.name, s.problems[0])
			return nil
		}
		if err := s.setState(state); err != nil {
			return err
		}
	}
	for i := range samples.taken {
		if err := r.try(ctx, &samples.taken[i]); err != nil {
			return err
		}
	}
	return r.finish(ctx)
}

func (r *rehearsal) readState() (state map[string]string, size int64, err error) {
	state = map[string]string{}
	err = r.flow.tenant.eachStateOf(r.flow.name, r.node.id, func(key, value string) error {
		if state[key], size = value, size+int64(len(key)+len(value)); size > r.room/roomPerInput {
			return store.ErrFull
		}
		return nil
	})
	return state, size, err
}

// charged runs the rehearsal's own work on the tenant's share of the cores.
func (r *rehearsal) charged(ctx context.Context, work func() error) error {
	runner := r.flow.tenant.account.CPU().NewRunner()
	runner.Start(ctx)
	defer runner.Stop()
	return work()
}

func (r *rehearsal) try(ctx context.Context, input *sample) error {
	if err := r.awaitRoom(ctx); err != nil {
		return err
	}
	if err := r.charged(ctx, func() error { return r.offer(input) }); errors.Is(err, store.ErrDamaged) {
		return nil // it stays counted as skipped
	} else if err != nil {
		return err
	}
	filename, _ := input.Attributes.Get(attributeFilename)
	trial := Trial{
		UUID: r.flow.store.UUID(input.ID).String(), Filename: shorten(filename, excerptBytes),
		Connection: input.connection, Quarantined: input.quarantined,
	}
	err := r.play(ctx, &trial, (*stage).takeInput)
	if err == nil {
		r.report.Skipped--
		r.report.add(trial)
	}
	return err
}

// awaitRoom lets the scratch store reclaim what earlier trials left.
func (r *rehearsal) awaitRoom(ctx context.Context) (err error) {
	const patience, pause = 5 * time.Second, 5 * time.Millisecond
	if r.scratch.Used() > r.room/roomPerInput {
		r.current.flow.store.Sync() // what is dropped counts until a flush
	}
	for began := time.Now(); ctx.Err() == nil; time.Sleep(pause) {
		if err = r.scratch.Admit(); err == nil || time.Since(began) > patience {
			return err
		}
	}
	return ctx.Err()
}

// offer queues one copy of an input for every stage.
func (r *rehearsal) offer(input *sample) (err error) {
	txn, copied := r.scratch.NewTxn(r.flow.name, r.node.id), input.Record
	var writer store.Writer
	writer.Reset(txn)
	if _, err = io.Copy(&writer, r.flow.store.NewReader().Open(&input.Content)); err == nil {
		copied.Content, err = writer.Finish()
	}
	for _, s := range r.stages() {
		if err == nil {
			err = txn.Put(s.input.queue, store.Placement{}, &copied)
		}
	}
	if err != nil {
		txn.Rollback()
		return err
	}
	txn.Commit()
	return nil
}

// play has each stage act, judges the results and clears them away. The control
// comes last, so that a time which moves on between the others also does for it.
func (r *rehearsal) play(ctx context.Context, trial *Trial, act func(*stage, context.Context) error) error {
	for _, s := range r.stages() {
		if s.begin(); s == r.control && r.current.result.Crash != "" {
			continue // it may have taken the whole time limit
		}
		if err := s.record(act(s, ctx)); err != nil {
			return err
		}
	}
	return r.charged(ctx, func() error {
		err := r.judge(trial)
		for _, s := range r.stages() {
			err = errors.Join(err, s.clear())
		}
		return err
	})
}

// finish lets go of what the versions hold in bins, and compares their state.
func (r *rehearsal) finish(ctx context.Context) error {
	var trial Trial
	holding := r.current.holding() || r.candidate.holding()
	err := r.play(ctx, &trial, (*stage).finish)
	if err == nil && (holding || trial.Outcome != OutcomeSame) {
		r.report.add(trial)
	}
	return err
}
