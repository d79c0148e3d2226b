package flowcase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/cache"
	"github.com/weirflow/weir/runtime/store"
)

const (
	// trialName is that of a case's tenant and flow.
	trialName = "test"
	mostJumps = 1000
	// mostFlowFiles bounds what one relationship gets at one moment, and any count in a file.
	mostFlowFiles = 1_000_000
)

// trial is a case while it runs.
type trial struct {
	Case
	runner *Runner
	suite  *Suite
	result *Result

	directory string
	clock     *clockwork.FakeClock
	recorder  recorder
	network   network
	store     *store.Store
	engine    *engine.Engine
	tenant    *engine.Tenant
	flow      *engine.Flow
	harness   *harness
	// subject is the name of the component under test, unless that is a flow.
	subject string
	// translated marks one of NiFi's flows, whose problems have the lines of its translation.
	translated bool
}

func (t *trial) run(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.open(); err != nil {
		return err
	}
	if err := t.suite.WriteFiles(t.directory, t.Files, t.Clock); err != nil {
		return err
	}
	if err := t.network.add(t.suite, t.HTTP); err != nil {
		return err
	}
	if err := t.deploy(ctx); err != nil {
		return err
	}
	if t.result.Invalid != nil || len(t.ExpectInvalid) > 0 {
		return t.judgeValidity()
	}
	timeout := t.runner.options.Timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, t.suite.mistake(t.Line, "the case is still busy after %v", timeout))
	defer cancel()
	for i, step := range t.Steps {
		outcome := &Outcome{Outputs: map[string][]FlowFile{}}
		t.result.Steps = append(t.result.Steps, outcome)
		err := t.take(ctx, step, outcome, i == len(t.Steps)-1)
		t.recorder.moveTo(outcome)
		if err != nil {
			return err
		}
		j := judge{trial: t, Step: step, got: outcome}
		if err := j.compare(); err != nil || len(t.result.Mismatches) > 0 {
			return err
		}
	}
	return nil
}

func (t *trial) open() (err error) {
	if t.directory, err = os.MkdirTemp("", "weir-test-"); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(t.directory); err == nil {
		t.directory = resolved
	}
	t.result.Directory = t.directory
	t.clock, t.network.recorder = clockwork.NewFakeClockAt(t.Clock), &t.recorder
	t.runner.clock.current.Store(t.clock)
	config := t.runner.runtime.Config
	if t.store, err = store.Open(store.Options{Dir: "store", Disk: store.NewMemoryDisk(), Edge: true, Logger: config.Logger}); err != nil {
		return err
	}
	config.Store, config.Clock, config.Logger, config.OnFailure = t.store, t.clock, slog.New(logHandler{recorder: &t.recorder}), t.recorder.fail
	config.Operations = builtin.Operations(builtin.Outside{Clock: t.clock})
	config.Services = slices.Concat(config.Services, standIns(t.Lookups))
	config.Limits.Traps, config.Limits.Quarantined, config.Limits.LogBytes = 1, mostFlowFiles, math.MaxInt32/1024
	t.engine = engine.New(config)
	t.tenant, err = t.engine.Tenant(trialName, engine.TenantConfig{Policy: t.policy()})
	return err
}

// policy is no operator's, so that a flow's real paths and the environment are out of reach.
func (t *trial) policy() host.Policy {
	return host.Policy{Home: t.directory, Grants: flow.Grants{HTTP: anyHost, Sockets: anyHost}, Simulation: &t.network}
}

var anyHost = []string{"*:*"}

func (t *trial) close() (err error) {
	if t.flow != nil {
		err = t.flow.Stop("") // sooner than closing would
	}
	if t.engine != nil {
		t.engine.Close()
		t.runner.runtime.Sandbox.DropIdle() // they belong to its tenant
	}
	if t.store != nil {
		err = errors.Join(err, t.store.Close())
	}
	return errors.Join(err, os.RemoveAll(t.directory))
}

// deploy leaves either a flow, or why there is none in the result.
func (t *trial) deploy(ctx context.Context) (err error) {
	path := t.suite.Path
	if t.suite.Flow != "" {
		path = t.suite.locate(t.suite.Flow)
	}
	catalog := t.tenant.NewCatalog(t.runner.resolver(ctx, path))
	defer catalog.Close()
	plan, problems, err := t.compile(testCatalog{catalog, t.policy()}, path)
	if err != nil {
		return err
	}
	if plan != nil {
		t.harness = newHarness(t.suite, plan, t.subject)
		if problems, err = t.harness.fit(t.Case, problems); err != nil {
			return err
		}
	}
	if problems = slices.DeleteFunc(problems, func(p flow.Problem) bool { return p.Warning }); len(problems) > 0 {
		for i := 0; t.translated && i < len(problems); i++ {
			problems[i].Line = 0
		}
		t.result.Invalid = &FileError{path, problems}
		return nil
	}
	if err := t.fillCaches(plan); err != nil {
		return err
	}
	if t.flow, err = t.tenant.Deploy(trialName, plan, catalog, engine.DeployOptions{}); err != nil {
		return err
	}
	return t.storeState()
}

// testCatalog lets a flow be granted credentials that a test lacks, and explains
// other refusals in a test's terms, which has no tenant or admin.
type testCatalog struct {
	flow.Catalog
	policy host.Policy
}

func (c testCatalog) Check(component *flow.Component) flow.Problems {
	component.Grants.Credentials = nil
	for _, path := range component.Grants.Files {
		if errors.Is(c.policy.Check(flow.Grants{Files: []string{path}}), hostabi.Denied) {
			return flow.Problems{{Message: fmt.Sprintf("a test cannot reach %q; set a parameter to a path in #{dir}, or list the processor under stubs", path)}}
		}
	}
	if len(component.Grants.Listen) > 0 {
		return flow.Problems{{Message: "a test cannot listen; in a flow, list the processor under stubs, and name it as an input's port"}}
	}
	return c.Catalog.Check(component)
}

func (t *trial) storeState() error {
	disk, err := t.store.Tenant(trialName)
	if err != nil {
		return err
	}
	for _, entry := range t.State {
		node, key, err := t.harness.owner(entry.Name, entry.Line)
		if err != nil {
			return err
		}
		txn := disk.NewTxn(trialName, node.ID)
		if err := txn.SetState(key, []byte(t.expand(entry.Value))); err != nil {
			return err
		}
		txn.Commit()
	}
	return nil
}

// fillCaches comes before the servers are enabled, which is when they read their state.
func (t *trial) fillCaches(plan *flow.Plan) error {
	if len(t.Cache) > 0 && !slices.ContainsFunc(plan.Services, (*flow.Component).IsCacheServer) {
		return fmt.Errorf("line %d: cache needs a MapCacheServer among the services", t.Cache[0].Line)
	}
	disk, err := t.store.Tenant(trialName)
	if err != nil {
		return err
	}
	for _, service := range plan.Services {
		txn := disk.NewTxn(trialName, service.ID)
		for order, entry := range t.Cache {
			if service.IsCacheServer() && err == nil {
				err = txn.SetState(entry.Name, cache.Stored(order, entry.Value))
			}
		}
		txn.Commit()
	}
	return err
}

func (t *trial) expand(text string) string { return strings.ReplaceAll(text, "#{dir}", t.directory) }

// take does a step.
func (t *trial) take(ctx context.Context, step Step, outcome *Outcome, last bool) error {
	yields := t.flow.Yields()
	if err := t.prepare(ctx, step); err != nil {
		return err
	}
	var until time.Time
	if step.Advance != nil {
		until = t.clock.Now().Add(*step.Advance)
	}
	jumps := 0
	err := t.flow.Simulate(ctx, until, func() error {
		if jumps++; jumps > mostJumps && step.Advance == nil {
			return t.suite.mistake(step.Line, "the case is not at rest after %d jumps of the clock; say with advance how long it runs", mostJumps)
		}
		return errors.Join(t.network.refusal(t.suite, step.Line), t.collectOutputs(outcome, step.Line))
	})
	if err == nil {
		err = t.ask(ctx, step.Ask, outcome)
	}
	if err = cmp.Or(t.network.refusal(t.suite, step.Line), err); err != nil {
		return err
	}
	outcome.Yields = t.flow.Yields() - yields
	return t.collectRest(outcome, last)
}

func (t *trial) prepare(ctx context.Context, step Step) error {
	if step.Restart {
		if err := t.flow.Stop(""); err != nil {
			return err
		}
		t.tenant.Pause()() // for the services
	}
	if err := t.suite.WriteFiles(t.directory, step.Files, t.clock.Now()); err != nil {
		return err
	}
	if err := t.network.add(t.suite, step.HTTP); err != nil {
		return err
	}
	// Neighbours for one port go in one commit, so that a trigger sees them together.
	for inputs := step.Input; len(inputs) > 0; {
		run := 1
		for run < len(inputs) && inputs[run].Port == inputs[0].Port {
			run++
		}
		if err := t.send(ctx, inputs[:run]); err != nil {
			return err
		}
		inputs = inputs[run:]
	}
	return nil
}

func (t *trial) send(ctx context.Context, inputs []Input) error {
	line := inputs[0].Line
	_, err := t.flow.Send(ctx, t.harness.entrances[inputs[0].Port], "", func(intake *engine.Intake) error {
		for _, input := range inputs {
			line = input.Line
			content, err := t.suite.Bytes(input.Content)
			attributes := input.Attributes.Values()
			for key, value := range attributes {
				attributes[key] = t.expand(value)
			}
			for i := 0; i < times(input.Repeat) && err == nil; i++ {
				err = intake.AddBytes(attributes, content)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return t.suite.mistake(line, "input: %v", err)
	}
	return nil
}

func times(repeat *int) int {
	if repeat == nil {
		return 1
	}
	return *repeat
}

func (t *trial) ask(ctx context.Context, questions []Answer, outcome *Outcome) error {
	for _, question := range questions {
		kind, value, err := t.flow.Lookup(ctx, t.harness.service.ID, question.Coordinates.Values())
		found := Found{Kind: kind, Value: value}
		if failure, failed := errors.AsType[engine.Failure](err); failed {
			if found.Error = failure.Message; failure.Crash {
				t.recorder.fail(failure)
			}
		} else if err != nil {
			return fmt.Errorf("%s: %w", place(t.suite.Path, question.Line), err)
		}
		outcome.Answers = append(outcome.Answers, found)
	}
	return nil
}
