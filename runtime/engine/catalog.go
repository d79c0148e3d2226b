package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

// ModuleResolver loads the module that a flow names. The catalog releases it.
type ModuleResolver func(ref string) (*sandbox.Module, error)

// Catalog is the [flow.Catalog] for compiling one flow. It keeps the flow's
// modules loaded until it is closed, and is for one goroutine.
type Catalog struct {
	env     *environment
	resolve ModuleResolver
	modules map[string]*sandbox.Module
}

// NewCatalog makes a catalog for a flow that its operator will run. It needs
// no store.
func NewCatalog(config Config, resolve ModuleResolver) *Catalog {
	return newEnvironment(config.withDefaults(), host.Policy{Operator: true}).NewCatalog(resolve)
}

// NewCatalog makes a catalog for one of the tenant's flows.
func (env *environment) NewCatalog(resolve ModuleResolver) *Catalog {
	return &Catalog{env: env, resolve: resolve, modules: map[string]*sandbox.Module{}}
}

// Close releases the modules. A deployed flow keeps those that it uses.
func (c *Catalog) Close() {
	for ref, module := range c.modules {
		if ref != scriptsKey {
			c.env.account.Disown(module)
		}
		module.Release()
	}
	clear(c.modules)
}

// adoptUploads keeps the code of the uploaded modules charged past Close.
func (c *Catalog) adoptUploads() (uploads []*sandbox.Module) {
	for ref, module := range c.modules {
		if ref != scriptsKey && c.env.account.Adopt(module) == nil {
			uploads = append(uploads, module)
		}
	}
	return uploads
}

// Types implements [flow.Catalog].
func (c *Catalog) Types(ref string) ([]flow.Type, error) {
	if ref == "" {
		types := moduleTypes(c.env.config.BuiltIns, true)
		for i := range c.env.config.Services {
			types = append(types, flow.Type{Descriptor: &c.env.config.Services[i].Descriptor, Index: i, BuiltIn: true})
		}
		for i, scripted := 0, c.env.config.scriptTypes(); i < len(scripted); i++ {
			types = append(types, flow.Type{Descriptor: &scripted[i], Index: i})
		}
		return types, nil
	}
	if c.modules[ref] == nil {
		if c.resolve == nil {
			return nil, errorf(ErrNotFound, "there is no module %q", ref)
		}
		module, err := c.resolve(ref)
		if err != nil {
			return nil, err
		}
		if err := c.env.account.Adopt(module); err != nil {
			module.Release()
			return nil, err
		}
		c.modules[ref] = module
	}
	types := moduleTypes(c.modules[ref], false)
	addStandIns(types, c.env.config.scriptTypes())
	return types, nil
}

func moduleTypes(module *sandbox.Module, builtIn bool) []flow.Type {
	if module == nil {
		return nil
	}
	descriptors := module.Manifest().Components
	types := make([]flow.Type, len(descriptors))
	for i := range descriptors {
		types[i] = flow.Type{Descriptor: &descriptors[i], Digest: module.Digest(), Index: i, BuiltIn: builtIn}
	}
	return types
}

// module returns nil for a type that is native or unknown.
func (c *Catalog) module(kind flow.Type) *sandbox.Module {
	if c.env.config.isScript(kind) {
		module, _ := c.scriptModule() // Check reports why there is none
		return module
	}
	if kind.BuiltIn && kind.Digest != "" {
		return c.env.config.BuiltIns
	}
	for _, module := range c.modules {
		if module.Digest() == kind.Digest {
			return module
		}
	}
	return nil
}

// Check implements [flow.Catalog].
func (c *Catalog) Check(plan *flow.Component) flow.Problems {
	if err := c.env.policy.Load().Check(statedGrants(plan)); err != nil {
		return flow.Problems{{Message: err.Error()}}
	}
	if c.env.config.isScript(plan.Type) {
		if err := c.checkScript(plan); err != nil {
			return flow.Problems{{Message: err.Error()}}
		}
	}
	component := newComponent(c.env, plan, c.module(plan.Type), &journal{clock: c.env.config.Clock, logger: slog.New(slog.DiscardHandler)})
	defer component.close()
	err := component.newSession().validate()
	if errors.Is(err, sandbox.ErrMemoryQuota) {
		return flow.Problems{{Message: "its own checks were not run: " + err.Error(), Warning: true}}
	}
	var refusal guestError
	if !errors.As(err, &refusal) {
		if err != nil {
			return flow.Problems{{Message: "its own checks crashed: " + err.Error()}}
		}
		return nil
	}
	var problems flow.Problems
	for line := range strings.Lines(string(refusal)) {
		if message, warning := strings.CutPrefix(strings.TrimSpace(line), "warning:"); message != "" {
			problems = append(problems, flow.Problem{Message: strings.TrimSpace(message), Warning: warning})
		}
	}
	return problems
}

// validate gives a component's own objections as a guestError.
func (s *session) validate() error {
	if s.guest != nil {
		return s.call(context.Background(), hostabi.ExportValidate)
	}
	settings, err := s.nativeSettings()
	if validate := s.config.Services[s.plan.Type.Index].Validate; err == nil && validate != nil {
		err = validate(settings)
	}
	if err != nil {
		return guestError(err.Error())
	}
	return nil
}

// statedGrants leaves out a built-in's grants that stand for an expression,
// whose value is checked against the tenant's each time it is used.
func statedGrants(plan *flow.Component) flow.Grants {
	grants := plan.Grants
	if plan.Type.BuiltIn {
		isOpen := func(grant string) bool { return strings.Contains(grant, "*") }
		grants.Sockets, grants.HTTP = slices.DeleteFunc(slices.Clone(grants.Sockets), isOpen), slices.DeleteFunc(slices.Clone(grants.HTTP), isOpen)
		grants.Listen = slices.DeleteFunc(slices.Clone(grants.Listen), isOpen)
	}
	return grants
}
