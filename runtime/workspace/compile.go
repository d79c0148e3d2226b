package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/sandbox"
)

// compiler turns the sources of one flow into plans, against one set of modules.
type compiler struct {
	tenant  *Tenant
	flow    string
	catalog *engine.Catalog
	// used collects the module references that the sources make.
	used map[string]bool
	// shortcut says when not to run components' own checks.
	shortcut     func() (flow.Problems, bool)
	allowInvalid bool
}

// newCompiler must be closed. upload, if not nil, is one of the available
// modules that is not stored yet.
func (t *Tenant) newCompiler(ctx context.Context, flowName string, available modules, upload *sandbox.Module) *compiler {
	c := &compiler{tenant: t, flow: flowName, used: map[string]bool{}, shortcut: t.skipWhileStill}
	c.catalog = t.engine.NewCatalog(t.resolver(ctx, available, upload, func(reference string) string {
		c.used[reference] = true
		return reference
	}))
	return c
}

// resolver loads the module that choose makes of a flow's reference.
func (t *Tenant) resolver(ctx context.Context, available modules, upload *sandbox.Module, choose func(reference string) string) engine.ModuleResolver {
	return func(reference string) (*sandbox.Module, error) {
		name, version, err := available.find(choose(reference))
		if err == nil {
			err = t.settings().Signing.Check(name, version)
		}
		if err != nil {
			return nil, err
		}
		if upload != nil && upload.Digest() == version.Digest {
			return upload.Retain(), nil
		}
		// A running flow must not lose its module because a request ended.
		return t.workspace.runtime.Sandbox.LoadDigest(context.WithoutCancel(ctx), version.Digest, func() ([]byte, error) {
			return t.read(wasmFolder + version.Digest)
		})
	}
}

func (c *compiler) close() { c.catalog.Close() }

func (c *compiler) check(source []byte) (*flow.Plan, flow.Problems) {
	return flow.Check(source, c.options())
}

func (c *compiler) options() flow.Options {
	return flow.Options{Catalog: shortcut{c.catalog, c.shortcut}, Resolve: c.resolve}
}

func (c *compiler) modules() []string { return slices.Sorted(maps.Keys(c.used)) }

// deploy starts what was running if the flow is new to this process.
func (c *compiler) deploy(plan *flow.Plan, options engine.DeployOptions) error {
	tenant := c.tenant
	options.Resume = tenant.flows[c.flow] != nil && tenant.engine.Flow(c.flow) == nil
	_, err := tenant.engine.Deploy(c.flow, plan, c.catalog, options)
	return err
}

func (t *Tenant) redeployAll(ctx context.Context) {
	for _, stored := range valuesByKey(t.flows) {
		if !t.workspace.runtime.closing.Load() {
			t.redeploy(ctx, stored)
		}
	}
}

// redeploy brings the engine in step with a stored flow, after a restart or a
// change to what the flow depends on. What is wrong becomes the flow's problems.
func (t *Tenant) redeploy(ctx context.Context, stored *storedFlow) {
	next := &storedFlow{name: stored.name, flowRecord: stored.flowRecord}
	problems, err := t.deployStored(ctx, next)
	if t.workspace.runtime.closing.Load() {
		return
	}
	if err != nil {
		problems = append(problems, flow.Problem{Message: "the flow could not be loaded, and keeps its queued data: " + err.Error()})
		// The old deployment may hold a value that the tenant has just lost the right to.
		if running := t.engine.Flow(stored.name); running != nil {
			if err := running.Stop(""); err != nil {
				problems = append(problems, flow.Problem{Message: err.Error()})
			}
		}
	}
	for _, problem := range problems {
		if !problem.Warning {
			logger := t.logger.With("flow", stored.name)
			if problem.Component != "" {
				logger = logger.With("component", problem.Component)
			}
			logger.Error(problem.String(), "line", problem.Line)
		}
	}
	next.problems = problems
	t.setFlow(next)
}

// deployStored deploys even a flow with invalid components, so that the rest
// of it works and its queues can be seen. It updates the flow's footprint.
func (t *Tenant) deployStored(ctx context.Context, stored *storedFlow) (flow.Problems, error) {
	source, err := t.read(revisionDocument(stored.name, stored.current().Revision))
	if err != nil {
		return nil, err
	}
	compiler := t.newCompiler(ctx, stored.name, t.modules, nil)
	defer compiler.close()
	plan, problems := compiler.check(source)
	if plan == nil {
		return problems, errors.New("save it again without its problems")
	}
	if t.workspace.runtime.closing.Load() { // so the plan may be unchecked
		return nil, engine.ErrClosed
	}
	// A parameter's file or a module's defaults can grow without an edit.
	if grown := footprint(plan, source); grown > stored.Footprint+footprintSlack {
		if err := t.checkFootprint(stored.name, grown); err != nil {
			return problems, err
		}
		stored.Footprint = grown
	}
	return problems, compiler.deploy(plan, engine.DeployOptions{Force: stored.Forced})
}

// tryModule refuses an upload that would break a flow. If the upload makes a
// property sensitive, it adds the flow's revisions, sealed again, to documents.
func (t *Tenant) tryModule(ctx context.Context, stored *storedFlow, next modules, upload *sandbox.Module, documents changes) error {
	compiler := t.newCompiler(ctx, stored.name, next, upload)
	defer compiler.close()
	compiler.shortcut = t.abandonEdit(ctx)
	source, err := t.read(revisionDocument(stored.name, stored.current().Revision))
	if err != nil {
		return err
	}
	if _, problems := compiler.check(source); problems.Invalid() && !stored.problems.Invalid() {
		return &Error{kind: ErrUnacceptable, Problems: problems, Message: fmt.Sprintf(
			"this version would break flow %q, so the running one stays; stage it and pin the flow to its digest, with the edits that it needs", stored.name)}
	}
	if sealed, err := compiler.seal(source, nil); err != nil || bytes.Equal(sealed, source) {
		return err
	}
	for _, revision := range stored.Revisions {
		document := revisionDocument(stored.name, revision.Revision)
		if source, err = t.read(document); err != nil {
			return err
		}
		if documents[document], err = compiler.seal(source, nil); err != nil {
			return err
		}
	}
	return nil
}
