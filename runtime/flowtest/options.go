package flowtest

import (
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// Option changes how a Rig is set up.
type Option func(*settings)

type settings struct {
	clock         clockwork.Clock
	resolver      host.Resolver
	modules       map[string][]byte
	parameters    map[string]string
	sandboxLimits sandbox.Limits
	engineLimits  engine.Limits
	tenant        *engine.TenantConfig
	adjustStore   func(*store.Options)
	asUpload      bool
	idleTime      time.Duration
}

// WithClock sets the clock of the engine, the store, the services and the guests.
func WithClock(clock clockwork.Clock) Option { return func(s *settings) { s.clock = clock } }

// WithModule lets flows name a module, as if it had been uploaded.
func WithModule(name string, wasm []byte) Option {
	return func(s *settings) { s.modules[name] = wasm }
}

// WithParameters overrides the parameters of flows. The map is read at each
// Deploy, so a test may fill it in later.
func WithParameters(parameters map[string]string) Option {
	return func(s *settings) { s.parameters = parameters }
}

// WithResolver replaces the system's look-up of host names.
func WithResolver(resolver host.Resolver) Option { return func(s *settings) { s.resolver = resolver } }

// WithSandboxLimits sets the sandbox's limits. Zero fields keep their defaults.
func WithSandboxLimits(limits sandbox.Limits) Option {
	return func(s *settings) { s.sandboxLimits = limits }
}

// WithIdleTime sets how long an unused instance is kept.
func WithIdleTime(idle time.Duration) Option { return func(s *settings) { s.idleTime = idle } }

// WithEngineLimits sets the engine's limits. Zero fields keep their defaults.
func WithEngineLimits(limits engine.Limits) Option {
	return func(s *settings) { s.engineLimits = limits }
}

// WithTenant sets quotas and a policy in place of the operator's. An empty
// Policy.Home becomes the Rig's.
func WithTenant(config engine.TenantConfig) Option { return func(s *settings) { s.tenant = &config } }

// WithStore adjusts the store's options before each opening.
func WithStore(adjust func(*store.Options)) Option {
	return func(s *settings) { s.adjustStore = adjust }
}

// AsUpload serves every built-in processor from the standard module loaded as
// an ordinary upload. One without grants of its own gets all that the tenant
// has; the operator's get the home directory and every host.
func AsUpload() Option { return func(s *settings) { s.asUpload = true } }
