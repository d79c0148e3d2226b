package engine

import (
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
)

// component is a processor or a service between a start and a stop. It
// implements [host.Component].
type component struct {
	*environment
	plan      *flow.Component
	journal   *journal
	meter     *meter
	startedAt time.Time
	// guest is nil for ports, funnels and native services.
	guest      *sandbox.Component
	access     host.Access
	properties map[string]*flow.Property
	// services has the enabled services that properties refer to.
	services map[string]*enabledService
	wake     func()
	// node and wiring are set for a node that runs.
	node     *node
	wiring   *wiring
	redactor func() *strings.Replacer
	// unreadable is why its script could not be read, which fails every call.
	unreadable error

	mu        sync.Mutex
	resources map[any]io.Closer
	// kept is the memory that host services keep for it.
	kept atomic.Int64
}

func newComponent(env *environment, plan *flow.Component, module *sandbox.Module, journal *journal) *component {
	c := &component{
		environment: env, plan: plan, journal: journal, meter: new(meter), wake: func() {}, startedAt: env.config.Clock.Now(),
		access:     host.Access{Policy: *env.policy.Load(), Grants: plan.Grants, Disk: env.files},
		redactor:   sync.OnceValue(func() *strings.Replacer { return newRedactor(plan.Secrets) }),
		properties: make(map[string]*flow.Property, len(plan.Properties)),
		services:   map[string]*enabledService{}, resources: map[any]io.Closer{},
	}
	for i := range plan.Properties {
		c.properties[plan.Properties[i].Name] = &plan.Properties[i]
	}
	if env.config.isScript(plan.Type) {
		c.unreadable = c.readScript()
	}
	if module != nil {
		c.guest = module.NewComponent(env.account, plan.Type.Index)
		c.guest.Logger = journal.currentLogger()
	}
	return c
}

func (c *component) Access() *host.Access { return &c.access }

// mask hides the component's own secrets in a text that a guest will see. Hiding
// those of the whole flow would let the guest test guesses at them.
func (c *component) mask(text string) string {
	if secrets := c.redactor(); secrets != nil {
		return secrets.Replace(text)
	}
	return text
}

func (c *component) Wake() { c.wake() }

// Keep allows a tenant's components an eighth of its quota between them, since
// nothing takes this memory back when a call needs room.
func (c *component) Keep(bytes int64) bool {
	total := c.environment.kept.Add(bytes)
	if bytes > 0 && (total > c.account.Portion(8, math.MaxInt64) || c.account.Reserve(bytes) != nil) {
		c.environment.kept.Add(-bytes)
		return false
	}
	if c.kept.Add(bytes); bytes < 0 {
		c.account.Overdraw(bytes)
	}
	return true
}

func (c *component) Resource(key any, open func() (io.Closer, error)) (io.Closer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if resource := c.resources[key]; resource != nil {
		return resource, nil
	}
	resource, err := open()
	if err == nil {
		c.resources[key] = resource
	}
	return resource, err
}

func (c *component) Service(property string) (any, error) {
	service, err := c.service(property)
	if service == nil {
		return nil, err
	}
	if service.native == nil {
		return nil, host.Errorf(hostabi.Invalid, "property %q must name a service that is built into the host", property)
	}
	return service.native, nil
}

// service returns nil if the property is unset.
func (c *component) service(property string) (*enabledService, error) {
	service := c.services[property]
	if service == nil && c.properties[property] != nil {
		return nil, host.Errorf(hostabi.Invalid, "property %q does not name an enabled service", property)
	}
	return service, nil
}

// close follows the end of the component's calls.
func (c *component) close() {
	if c.guest != nil {
		c.guest.Close()
	}
	for _, resource := range c.resources {
		if err := resource.Close(); err != nil {
			c.journal.logf(hostabi.LevelWarn, "while stopping: %v", err)
		}
	}
	c.Keep(-c.kept.Load())
}
