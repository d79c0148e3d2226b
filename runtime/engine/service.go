package engine

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// service is a controller service. It outlives edits that keep its ID.
type service struct {
	id       string
	settings atomic.Pointer[serviceSettings]
	journal  journal
	meter    meter
	enabled  atomic.Pointer[enabledService]
	// failure is why the last attempt to enable it failed.
	failure atomic.Pointer[string]

	// The flow's control lock guards the rest.
	attempts int
	retry    clockwork.Timer
}

type serviceSettings struct {
	plan *flow.Component
	// module is nil for a service that is built into the host.
	module   *sandbox.Module
	services map[string]*service
}

// enabledService is what the users of a service share.
type enabledService struct {
	component *component
	native    any
	lookups   lookups
}

func (c *component) useServices(services map[string]*service) {
	for property, s := range services {
		if enabled := s.enabled.Load(); enabled != nil {
			c.services[property] = enabled
		}
	}
}

// enable tries to enable a service, and arranges another try if that fails.
func (f *Flow) enable(s *service) {
	settings := s.settings.Load()
	enabled := &enabledService{component: newComponent(f.tenant.environment, settings.plan, settings.module, &s.journal)}
	enabled.component.meter = &s.meter
	enabled.component.useServices(settings.services)
	err := enabled.open(serviceState{f.tenant, store.Owner{Flow: f.name, Component: s.id}})
	if err == nil {
		s.attempts = 0
		s.failure.Store(nil)
		s.enabled.Store(enabled)
		return
	}
	enabled.component.close()
	failure, pause := s.journal.clean(err.Error(), bulletinBytes), doubling(time.Second, s.attempts, 10*time.Minute)
	s.attempts++
	s.failure.Store(&failure)
	s.journal.logf(hostabi.LevelError, "it could not be enabled, and tries again in %v: %s", pause, failure)
	s.retry = f.clock.AfterFunc(pause, func() {
		f.control.Lock()
		defer f.control.Unlock()
		s.cancelRetry()
		f.reconcile()
	})
}

func (e *enabledService) open(state host.State) error {
	session, plan := e.component.newSession(), e.component.plan
	if e.component.guest != nil {
		if err := session.callService(context.Background(), hostabi.ExportStart); err != nil {
			return err
		}
		return e.lookups.open(session)
	}
	settings, err := session.nativeSettings()
	if err == nil {
		settings.State, settings.Tenant = state, &e.component.shared
		e.native, err = e.component.config.Services[plan.Type.Index].Enable(settings)
	}
	return err
}

func (s *session) nativeSettings() (host.Settings, error) {
	settings := host.Settings{Component: s.component, Values: map[string]string{}, Templates: map[string]*expr.Template{}}
	descriptor := s.plan.Type.Descriptor
	for _, property := range s.plan.Properties {
		var scope hostabi.Scope
		if property.Dynamic {
			settings.Dynamic, scope = append(settings.Dynamic, property.Name), descriptor.Dynamic.Expressions
		} else if at := slices.IndexFunc(descriptor.Properties, func(p hostabi.Property) bool { return p.Name == property.Name }); at >= 0 {
			scope = descriptor.Properties[at].Expressions
		}
		if scope == hostabi.ScopeFlowFile && !property.Value.IsConstant() {
			settings.Templates[property.Name] = property.Value
			continue
		}
		value, err := s.Evaluate(property.Value, 0)
		if err != nil {
			return settings, fmt.Errorf("property %q: %w", property.Name, err)
		}
		settings.Values[property.Name] = value
	}
	return settings, nil
}

func (s *service) cancelRetry() {
	if s.retry != nil {
		s.retry.Stop()
		s.retry = nil
	}
}

// disable follows the stop of the service's users.
func (s *service) disable() {
	s.cancelRetry()
	s.attempts = 0
	s.failure.Store(nil)
	enabled := s.enabled.Swap(nil)
	if enabled == nil {
		return
	}
	if closer, ok := enabled.native.(io.Closer); ok {
		enabled.component.resources[enabled] = closer
	}
	enabled.component.close()
}
