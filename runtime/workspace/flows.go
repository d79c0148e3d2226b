package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// smallFlow is the size up to which a flow can be saved even when queued data
// has filled the disk quota, since an edit may be what drains it.
const smallFlow = units.MiB

// FlowInfo describes a flow at one of its revisions.
type FlowInfo struct {
	Name string `json:"name"`
	RevisionInfo
	Running bool `json:"running"`
	// Problems are warnings, or what has gone wrong since the flow was saved.
	Problems flow.Problems `json:"problems,omitempty"`
}

// Edit says how to apply a change to a flow.
type Edit struct {
	// Force accepts a change that drops queued data.
	Force bool
	// DryRun checks everything and changes nothing.
	DryRun bool
	// AllowInvalid accepts a flow with invalid components, which then do not run.
	AllowInvalid bool
	Author       string
	Expect       Expectation

	abandon func() (flow.Problems, bool)
}

// Expectation is what an editor believes of the flow. The zero value always holds.
type Expectation struct {
	// Revisions, if any, must include the current one.
	Revisions []int
	// Exists and Absent require that there is, or is not, a flow of this name.
	Exists, Absent bool
}

func (e Expectation) check(name string, stored *storedFlow) error {
	switch {
	case stored == nil && (e.Exists || len(e.Revisions) > 0):
		return refuse(ErrStale, "the edit is based on an earlier flow %q, but there is none; leave out the revision to create it", name)
	case stored != nil && e.Absent:
		return refuse(ErrStale, "flow %q already exists", name)
	case stored != nil && len(e.Revisions) > 0 && !slices.Contains(e.Revisions, stored.current().Revision):
		current := stored.current()
		return refuse(ErrStale, "the edit is based on revision %d of flow %q, but %s has saved revision %d; read that one and edit it",
			e.Revisions[0], name, current.Author, current.Revision)
	}
	return nil
}

type flowRecord struct {
	// Revisions has the current one first.
	Revisions []RevisionInfo `json:"revisions"`
	// Modules are the references that the current revision makes.
	Modules []string `json:"modules,omitempty"`
	flowParts
	// Footprint is about what the flow takes in memory.
	Footprint int64 `json:"footprint,omitempty"`
	// Forced lets a restart finish a forced change that a crash interrupted.
	Forced bool `json:"forced,omitempty"`
}

type storedFlow struct {
	name string
	flowRecord
	problems flow.Problems
}

// current is zero for a flow that is new, or whose record is damaged.
func (s *storedFlow) current() RevisionInfo {
	if s == nil || len(s.Revisions) == 0 {
		return RevisionInfo{}
	}
	return s.Revisions[0]
}

func (s *storedFlow) usesModule(name string) bool {
	return slices.ContainsFunc(s.Modules, func(reference string) bool {
		return reference == name || strings.HasPrefix(reference, name+"@")
	})
}

// PutFlow creates a flow, stopped, or edits it live. An invalid flow changes
// nothing. A top-level revision in the source must be the current one.
func (t *Tenant) PutFlow(ctx context.Context, name string, source []byte, edit Edit) (info FlowInfo, created bool, err error) {
	if err := checkName("flow", name); err != nil {
		return info, false, err
	}
	if limit := t.workspace.options.FlowBytes; int64(len(source)) > limit {
		return info, false, refuse(engine.ErrTooLarge, "the flow is larger than the limit of %s", units.FormatSize(limit))
	}
	edit.abandon = t.abandonEdit(ctx)
	err = t.change(func() error {
		created = t.flows[name] == nil
		info, err = t.putFlow(ctx, name, source, edit)
		return err
	})
	return info, created, err
}

func (t *Tenant) putFlow(ctx context.Context, name string, submitted []byte, edit Edit) (FlowInfo, error) {
	stored := t.flows[name]
	if err := cmp.Or(edit.Expect.check(name, stored), t.CheckFlowQuota(name)); err != nil {
		return FlowInfo{}, err
	}
	compiler := t.newCompiler(ctx, name, t.modules, nil)
	defer compiler.close()
	// A current revision that cannot be read has no secrets to keep, and must
	// not stand in the way of its replacement.
	previous, secrets := compiler.currentSource()
	compiler.shortcut, compiler.allowInvalid = edit.abandon, edit.AllowInvalid
	source, plan, warnings, err := compiler.admitAnyFormat(submitted, secrets)
	if err != nil {
		return FlowInfo{}, err
	}
	source, basedOn := cutRevision(source)
	if hasRevision(source) {
		return FlowInfo{}, refuse(engine.ErrInvalid, `write the revision as a whole number on a line of its own, as in "revision: 3", or leave it out`)
	}
	if basedOn > 0 {
		if err := (Expectation{Revisions: []int{basedOn}}).check(name, stored); err != nil {
			return FlowInfo{}, err
		}
	}

	next := &storedFlow{name: name, problems: warnings, flowRecord: flowRecord{
		Modules: compiler.modules(), flowParts: partsOf(plan), Footprint: footprint(plan, source), Forced: edit.Force,
	}}
	if err := cmp.Or(t.checkParts(next), t.checkFootprint(name, next.Footprint)); err != nil {
		return FlowInfo{}, err
	}
	documents := changes{flowFolder + name: &next.flowRecord}
	if stored != nil {
		next.Revisions = stored.Revisions
	}
	if !bytes.Equal(source, previous) {
		if err := t.addRevision(next, source, edit.Author, documents); err != nil {
			return FlowInfo{}, err
		}
	}
	if edit.DryRun {
		return t.describe(next), t.foreseeLoss(name, plan, edit.Force)
	}
	if err := compiler.sealEarlier(next.Revisions[1:], source, plan.Secrets, documents); err != nil {
		return FlowInfo{}, err
	}
	saved := false
	err = compiler.deploy(plan, engine.DeployOptions{Force: edit.Force, Save: func() error {
		err := t.save(documents)
		saved = err == nil
		return err
	}})
	if saved {
		t.setFlow(next)
	}
	if err != nil {
		return FlowInfo{}, err
	}
	return t.describe(next), nil
}

// foreseeLoss is for a dry run, which cannot try a deployment: the engine stops
// the components that a change touches before it decides.
func (t *Tenant) foreseeLoss(name string, plan *flow.Plan, force bool) error {
	deployed := t.engine.Flow(name)
	if deployed == nil || force {
		return nil
	}
	kept := map[string]bool{}
	for _, link := range plan.Links {
		kept[link.ID] = true
	}
	var losses []string
	for _, connection := range deployed.Status().Connections {
		if count := connection.Queued.Count + connection.Quarantined.Count; count > 0 && !kept[connection.ID] {
			losses = append(losses, fmt.Sprintf("connection %q holds %d", connection.ID, count))
		}
	}
	if losses == nil {
		return nil
	}
	return &engine.DataLossError{Connections: losses}
}

// admit seals and validates a source that a user gave.
func (c *compiler) admit(submitted []byte, secrets map[string]string) (source []byte, plan *flow.Plan, warnings flow.Problems, err error) {
	source, err = c.seal(submitted, secrets)
	var problems flow.Problems
	switch {
	case errors.As(err, &problems):
		// Sealing stops at faults of form; a check finds the others too.
		if _, all := c.check(submitted); all.Invalid() {
			problems = all
		}
	case errors.Is(err, errNoKey):
		return nil, nil, nil, err
	case err != nil:
		problems = flow.Problems{{Message: err.Error()}}
	default:
		if plan, problems = c.check(source); plan == nil || !c.accepts(problems) {
			break
		} else if len(plan.Exposures) == 0 {
			return source, plan, problems, nil
		}
		problems = plan.Exposures
	}
	return nil, nil, nil, unacceptable(c.flow, problems)
}

// accepts never takes a component for invalid only because its check was abandoned.
func (c *compiler) accepts(problems flow.Problems) bool {
	_, abandoned := c.shortcut()
	return !problems.Invalid() || c.allowInvalid && !abandoned
}

func unacceptable(name string, problems flow.Problems) error {
	return &Error{kind: ErrUnacceptable, Problems: problems, Message: fmt.Sprintf("flow %q has problems, and nothing was changed", name)}
}

// DeleteFlow removes a flow and its revisions. Without force, it refuses one
// that has queued data.
func (t *Tenant) DeleteFlow(name string, edit Edit) error {
	return t.change(func() error {
		stored := t.flows[name]
		if stored == nil {
			return notFound("flow", name)
		}
		if err := edit.Expect.check(name, stored); err != nil {
			return err
		}
		keys, err := t.workspace.runtime.Store.Keys(t.key(revisionFolder + name + "/"))
		if err != nil {
			return err
		}
		if err := t.engine.DeleteFlow(name, edit.Force); err != nil && !errors.Is(err, engine.ErrNotFound) {
			return err
		}
		removals := t.removalOf(keys)
		removals[flowFolder+name] = nil
		if err := t.save(removals); err != nil {
			return err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.flows, name)
		return nil
	})
}

// Flow finds a flow in the engine.
func (t *Tenant) Flow(name string) (*engine.Flow, error) {
	if deployed := t.engine.Flow(name); deployed != nil {
		return deployed, nil
	}
	stored, err := t.storedFlow(name)
	if err != nil {
		return nil, err
	}
	if !t.awaitLoad(flowPatience) && t.engine.Flow(name) == nil {
		return nil, refuse(engine.ErrClosed, "flow %q is still being loaded", name)
	}
	if deployed := t.engine.Flow(name); deployed != nil {
		return deployed, nil
	}
	return nil, &Error{kind: engine.ErrConflict, Problems: stored.problems, Message: fmt.Sprintf("flow %q is not loaded", name)}
}

// Flows describes the tenant's flows, by name.
func (t *Tenant) Flows() []FlowInfo {
	list := []FlowInfo{}
	for _, stored := range t.storedFlows() {
		list = append(list, t.describe(stored))
	}
	return list
}

func (t *Tenant) describe(stored *storedFlow) FlowInfo {
	info := FlowInfo{Name: stored.name, RevisionInfo: stored.current(), Problems: stored.problems}
	if deployed := t.engine.Flow(stored.name); deployed != nil {
		info.Running = deployed.Status().Running
	}
	return info
}

func (t *Tenant) storedFlow(name string) (*storedFlow, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if stored := t.flows[name]; stored != nil {
		return stored, nil
	}
	return nil, notFound("flow", name)
}

func (t *Tenant) storedFlows() []*storedFlow {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return valuesByKey(t.flows)
}

func (t *Tenant) setFlow(stored *storedFlow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flows[stored.name] = stored
}

func (t *Tenant) flowsWhere(matches func(*storedFlow) bool) []string {
	names := []string{}
	for _, stored := range t.storedFlows() {
		if matches(stored) {
			names = append(names, stored.name)
		}
	}
	return names
}
