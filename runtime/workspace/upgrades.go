package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// mostRehearsed is how many processors one rehearsal covers.
const mostRehearsed = 100

// Swap is the outcome of making another version of a module current.
type Swap struct {
	ModuleInfo
	// Replaced is the digest of the version that was current.
	Replaced string `json:"replaced"`
}

// candidate resolves "name@digest", or a bare name to its newest staged version.
func (m modules) candidate(reference string) (name string, version ModuleVersion, err error) {
	if name, version, err = m.find(reference); err != nil || name != reference {
		return name, version, err
	}
	if at := slices.IndexFunc(m[name].Versions, func(v ModuleVersion) bool { return v.Staged }); at >= 0 {
		return name, m[name].Versions[at], nil
	}
	return name, version, refuse(engine.ErrConflict, "module %q has no staged version; stage one, or give %s@DIGEST", name, name)
}

// SwapModule makes a stored version current, as uploading it again would. Unless
// from is empty, it must be the digest of the version that is current now.
func (t *Tenant) SwapModule(ctx context.Context, reference, from string) (swap Swap, err error) {
	err = t.change(func() error {
		name, version, err := t.modules.candidate(reference)
		if err == nil {
			swap, err = t.swap(ctx, name, from, append([]ModuleVersion{version}, t.modules[name].Versions...))
		}
		return err
	})
	return swap, err
}

// RollBackModule returns to the version that was current before this one, which
// becomes staged. So a second rollback goes further back.
func (t *Tenant) RollBackModule(ctx context.Context, name, from string) (swap Swap, err error) {
	if err := checkName("module", name); err != nil {
		return swap, err
	}
	err = t.change(func() error {
		_, current, err := t.modules.find(name)
		if err != nil {
			return err
		}
		others := t.modules[name].Versions[1:]
		if len(others) == 0 || others[0].Staged {
			return refuse(engine.ErrConflict, "module %q has no earlier version to go back to", name)
		}
		current.Staged = true
		swap, err = t.swap(ctx, name, from, append([]ModuleVersion{others[0], current}, others...))
		return err
	})
	return swap, err
}

func (t *Tenant) swap(ctx context.Context, name, from string, versions []ModuleVersion) (swap Swap, err error) {
	swap.Replaced = t.modules[name].Versions[0].Digest
	if _, expected, _ := t.modules.find(name + "@" + from); from != "" && expected.Digest != swap.Replaced {
		return swap, refuse(ErrStale, "the current version of module %q is %s, not %s", name, swap.Replaced, from)
	}
	if err := t.settings().Signing.Check(name, versions[0]); err != nil {
		return swap, err
	}
	module, err := t.loadVersion(ctx, versions[0].Digest)
	if err != nil {
		return swap, err
	}
	defer module.Release()
	if err := t.replaceVersions(ctx, name, versions, module, changes{}); err != nil {
		return swap, err
	}
	swap.ModuleInfo, err = t.Module(name)
	return swap, err
}

// RehearsalRequest says what to rehearse, and for how long.
type RehearsalRequest struct {
	// Flow and Processor narrow it down. Without Flow it covers those that a swap would change.
	Flow, Processor string
	// Max and Wait apply to each processor, and Time to the whole.
	Max        int
	Wait, Time time.Duration
}

// Rehearsal is how a version of a module compares with the one that flows run.
type Rehearsal struct {
	Module string `json:"module"`
	// Current and Candidate are digests.
	Current   string `json:"current"`
	Candidate string `json:"candidate"`
	// Matches means that FlowFiles were tried, and nothing speaks against a swap.
	Matches    bool                   `json:"matches"`
	Outcomes   map[engine.Outcome]int `json:"outcomes"`
	Processors []engine.Comparison    `json:"processors"`
	// Broken has the problems of each flow that the candidate would make invalid.
	Broken map[string]flow.Problems `json:"broken,omitempty"`
}

// Rehearse runs a version of a module, and the one in use, on copies of queued
// FlowFiles. It changes nothing, and does not hold up edits.
func (t *Tenant) Rehearse(ctx context.Context, reference string, request RehearsalRequest) (Rehearsal, error) {
	if !t.rehearsing.TryLock() {
		return Rehearsal{}, refuse(engine.ErrBackPressure, "the tenant has a rehearsal under way")
	}
	defer t.rehearsing.Unlock()
	available := t.currentModules()
	name, version, err := available.candidate(reference)
	if err != nil {
		return Rehearsal{}, err
	}
	flows := t.following(name)
	if request.Flow != "" {
		stored, err := t.storedFlow(request.Flow)
		if err != nil {
			return Rehearsal{}, err
		} else if !stored.usesModule(name) {
			return Rehearsal{}, refuse(engine.ErrInvalid, "flow %q does not use module %q", request.Flow, name)
		}
		flows = []string{request.Flow}
	}
	if err := t.settings().Signing.Check(name, version); err != nil {
		return Rehearsal{}, err
	}
	module, err := t.loadVersion(ctx, version.Digest)
	if err != nil {
		return Rehearsal{}, err
	}
	defer module.Release()

	r := rehearser{tenant: t, request: request, available: available, deadline: time.Now().Add(request.Time), report: Rehearsal{
		Module: name, Current: available[name].Versions[0].Digest, Candidate: version.Digest,
		Outcomes: map[engine.Outcome]int{}, Processors: []engine.Comparison{}, Broken: map[string]flow.Problems{},
	}}
	for _, name := range flows {
		if err := r.rehearseFlow(ctx, name); err != nil {
			return Rehearsal{}, err
		}
	}
	if request.Processor != "" && len(r.report.Processors)+len(r.report.Broken) == 0 {
		return Rehearsal{}, refuse(engine.ErrNotFound, "no processor %q with input would change with this version", request.Processor)
	}
	r.report.sumUp()
	return r.report, nil
}

func (r *Rehearsal) sumUp() {
	complete := len(r.Broken) == 0
	for _, comparison := range r.Processors {
		complete = complete && comparison.Incomplete == ""
		for outcome, count := range comparison.Outcomes {
			r.Outcomes[outcome] += count
		}
	}
	against := r.Outcomes[engine.OutcomeDifferent] + r.Outcomes[engine.OutcomeCrashes] + r.Outcomes[engine.OutcomeUnsure]
	r.Matches = complete && against == 0 && r.Outcomes[engine.OutcomeSame]+r.Outcomes[engine.OutcomeFixed] > 0
}

type rehearser struct {
	tenant    *Tenant
	request   RehearsalRequest
	available modules
	deadline  time.Time
	report    Rehearsal
}

func (r *rehearser) rehearseFlow(ctx context.Context, name string) error {
	deployed, err := r.tenant.Flow(name)
	if err != nil {
		return err
	}
	_, source, err := r.tenant.revision(name, 0)
	if err != nil {
		return err
	}
	current, _ := r.compile(ctx, name, source, "")
	defer current.Catalog.Close()
	candidate, problems := r.compile(ctx, name, source, r.report.Candidate)
	defer candidate.Catalog.Close()
	if current.Plan == nil {
		return refuse(engine.ErrConflict, "flow %q is not valid as it is", name)
	}
	if stored, err := r.tenant.storedFlow(name); err != nil {
		return err
	} else if candidate.Plan == nil || problems.Invalid() && !stored.problems.Invalid() {
		r.report.Broken[name] = problems
		return ctx.Err()
	}
	for _, node := range current.Changed(candidate) {
		if wanted := r.request.Processor; wanted != "" && node.ID != wanted && !strings.HasSuffix("/"+node.Path, "/"+wanted) {
			continue
		}
		if len(r.report.Processors) == mostRehearsed {
			return refuse(engine.ErrInvalid, "more than %d processors would change; name a flow or a processor", mostRehearsed)
		}
		options := engine.RehearsalOptions{Max: r.request.Max, Wait: r.request.Wait, Deadline: r.deadline}
		comparison, err := deployed.Rehearse(ctx, node.ID, current, candidate, options)
		if err != nil {
			return fmt.Errorf("rehearsing %q in flow %q: %w", node.Path, name, err)
		}
		r.report.Processors = append(r.report.Processors, comparison)
	}
	return nil
}

// compile puts the version with a digest, if one is given, wherever the flow
// names the module. Only that version's own checks are run.
func (r *rehearser) compile(ctx context.Context, name string, source []byte, digest string) (engine.Version, flow.Problems) {
	t := r.tenant
	c := &compiler{tenant: t, flow: name}
	c.catalog = t.engine.NewRehearsalCatalog(t.resolver(ctx, r.available, nil, func(reference string) string {
		if module, _, _ := strings.Cut(reference, "@"); module == r.report.Module && digest != "" {
			return module + "@" + digest
		}
		return reference
	}))
	checked := checkingOnly{c.catalog, func(component *flow.Component) bool {
		return digest != "" && component.Type.Digest == digest && ctx.Err() == nil && time.Now().Before(r.deadline)
	}}
	plan, problems := flow.Check(source, flow.Options{Catalog: checked, Resolve: c.resolve})
	return engine.Version{Plan: plan, Catalog: c.catalog}, problems
}

// checkingOnly passes the components that it does not want to check.
type checkingOnly struct {
	*engine.Catalog
	wanted func(*flow.Component) bool
}

func (c checkingOnly) Check(component *flow.Component) flow.Problems {
	if !c.wanted(component) {
		return nil
	}
	return c.Catalog.Check(component)
}

// Replay is the queue's, with the names under which its modules are stored.
func (t *Tenant) Replay(queue *engine.Queue, uuid string) (engine.Replay, error) {
	replay, err := queue.Replay(uuid)
	stored := t.currentModules()
	name := func(component *engine.ReplayComponent) {
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			if _, _, err := stored.find(name + "@" + component.Digest); err == nil && component.Module == "" {
				component.Module = name
			}
		}
	}
	name(&replay.Processor)
	for i := range replay.Services {
		name(&replay.Services[i])
	}
	return replay, err
}
