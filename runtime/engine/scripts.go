package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"reflect"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

// Scripts is a second built-in module, which is loaded only for a flow that uses
// it. It runs users' code, so it has the rights of an upload and no others.
type Scripts interface {
	// Components is the module's manifest, which must be the same slice each time.
	Components() []hostabi.Descriptor
	Load(context.Context, *sandbox.Sandbox) (*sandbox.Module, error)
	// Source checks which script a component names. For one in a file, it gives
	// the text and the property through which the guest is to see it.
	Source(*flow.Component, host.Policy) (property, text string, err error)
}

// scriptsKey is the script module's place among a catalog's, since no flow can name it.
const scriptsKey = ""

func (c *Config) scriptTypes() []hostabi.Descriptor {
	if c.Scripts == nil {
		return nil
	}
	return c.Scripts.Components()
}

func (c *Config) isScript(kind flow.Type) bool {
	types := c.scriptTypes()
	return kind.Index < len(types) && kind.Descriptor == &types[kind.Index]
}

func (c *Catalog) scriptModule() (*sandbox.Module, error) {
	if module := c.modules[scriptsKey]; module != nil {
		return module, nil
	}
	module, err := c.env.config.Scripts.Load(context.Background(), c.env.config.Sandbox)
	if err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(module.Manifest().Components, c.env.config.scriptTypes()) {
		module.Release()
		return nil, errors.New("this weir was built with an outdated JavaScript interpreter; build it again with `make`")
	}
	c.modules[scriptsKey] = module
	return module, nil
}

// checkScript also makes a script file's content part of the component's
// fingerprint, so that deploying the same flow takes up an edited file.
func (c *Catalog) checkScript(plan *flow.Component) error {
	property, text, err := c.env.config.Scripts.Source(plan, *c.env.policy.Load())
	if err != nil {
		return err
	}
	if property != "" {
		digest := sha256.Sum256([]byte(text))
		plan.Properties = append(plan.Properties, flow.Property{Name: "\x00script", Value: expr.Constant(hex.EncodeToString(digest[:]))})
	}
	_, err = c.scriptModule()
	return err
}

// readScript runs once per start, so that all instances run the same text.
func (c *component) readScript() error {
	property, text, err := c.config.Scripts.Source(c.plan, c.access.Policy)
	if err != nil {
		return guestError(err.Error())
	}
	if property != "" {
		c.properties[property] = &flow.Property{Name: property, Value: expr.Constant(text)}
	}
	return nil
}

// addStandIns lets a scripted type name the one component of an uploaded module
// that could take its place.
func addStandIns(types []flow.Type, scripted []hostabi.Descriptor) {
	for i := range scripted {
		fits := func(candidate flow.Type) bool { return canStandIn(candidate.Descriptor, &scripted[i]) }
		if at := slices.IndexFunc(types, fits); at >= 0 && !slices.ContainsFunc(types[at+1:], fits) {
			renamed := *types[at].Descriptor
			renamed.FormerTypes = append(slices.Clip(renamed.FormerTypes), scripted[i].Type)
			types[at].Descriptor = &renamed
		}
	}
}

// canStandIn wants the same interfaces, both offered and used.
func canStandIn(candidate, scripted *hostabi.Descriptor) bool {
	for _, provided := range scripted.Provides {
		if !slices.Contains(candidate.Provides, provided) {
			return false
		}
	}
	for _, property := range scripted.Properties {
		usesIt := func(own hostabi.Property) bool { return own.Service == property.Service }
		if property.Service != "" && !slices.ContainsFunc(candidate.Properties, usesIt) {
			return false
		}
	}
	return candidate.IsService() == scripted.IsService()
}
