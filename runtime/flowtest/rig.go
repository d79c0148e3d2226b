// Package flowtest runs flows inside a test's process, on the real engine and
// sandbox and a disk in memory.
//
//	func TestMain(m *testing.M) { flowtest.Main(m) }
//
//	func TestShout(t *testing.T) {
//		rig := flowtest.New(t)
//		rig.Deploy(shoutYAML)
//		rig.Start()
//		rig.Send("in", "hello")
//		require.Equal(t, "HELLO", rig.Receive("out", 1)[0].Content)
//	}
package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// Patience is how long a Rig waits, in real time, before it fails the test.
const Patience = 60 * time.Second

// Main is the body of TestMain for a package that uses a Rig.
func Main(m *testing.M) {
	sandbox.RunChildIfAsked()
	os.Exit(m.Run())
}

// Rig is one tenant with one flow. Its methods fail the test on any error.
// Restart and PowerCut replace the fields below Home.
type Rig struct {
	// Home is the directory that relative paths in the flow start from.
	Home    string
	Sandbox *sandbox.Sandbox
	Store   *store.Store
	Engine  *engine.Engine
	Tenant  *engine.Tenant
	// Flow is the one that was last deployed.
	Flow *engine.Flow

	t testing.TB
	settings
	log      logBuffer
	logger   *slog.Logger
	disk     *store.MemoryDisk
	builtIns *sandbox.Module
	source   string
	fuse     *fuse
}

// New starts an engine, which stops when the test ends.
func New(t testing.TB, options ...Option) *Rig {
	t.Helper()
	r := &Rig{t: t, disk: store.NewMemoryDisk()}
	r.clock, r.modules = clockwork.NewRealClock(), map[string][]byte{}
	r.tenant = &engine.TenantConfig{Policy: host.Policy{Operator: true}}
	for _, option := range options {
		option(&r.settings)
	}
	r.tenant = new(*r.tenant) // an option may be shared between rigs
	r.Home = cmp.Or(r.tenant.Policy.Home, t.TempDir())
	r.tenant.Policy.Home = r.Home
	r.logger = slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))

	cache, err := sandbox.DefaultCacheDir()
	if err != nil {
		cache = "" // only slower
	}
	r.Sandbox, err = sandbox.New(sandbox.Config{CacheDir: cache, Limits: r.sandboxLimits, IdleTime: r.idleTime, Now: r.clock.Now, Logger: r.logger})
	require.NoError(t, err)
	t.Cleanup(r.close)
	r.builtIns, err = builtin.Load(t.Context(), r.Sandbox)
	require.NoError(t, err)
	r.open()
	return r
}

func (r *Rig) open() {
	r.t.Helper()
	options := store.Options{Dir: "store", Disk: r.disk, Clock: r.clock, Logger: r.logger}
	if r.adjustStore != nil {
		r.adjustStore(&options)
	}
	var err error
	r.Store, err = store.Open(options)
	require.NoError(r.t, err)
	r.fuse = &fuse{}
	operations := builtin.Operations(builtin.Outside{Clock: r.clock, Resolver: r.resolver})
	r.Engine = engine.New(engine.Config{
		Store: r.Store, Sandbox: r.Sandbox, BuiltIns: r.builtIns, Scripts: builtin.NewScripts(),
		Operations: r.fuse.guard(operations), Services: builtin.Services(),
		Clock: r.clock, Logger: r.logger, Limits: r.engineLimits,
	})
	r.Tenant, err = r.Engine.Tenant("default", *r.tenant)
	require.NoError(r.t, err)
	if r.source != "" {
		r.deploy(r.source, engine.DeployOptions{Resume: true})
	}
}

// Neighbour opens another tenant of the same engine, with no flow yet. It lasts
// until the first Rig is shut or restarted.
func (r *Rig) Neighbour(name string, config engine.TenantConfig) *Rig {
	r.t.Helper()
	tenant, err := r.Engine.Tenant(name, config)
	require.NoError(r.t, err)
	return &Rig{Home: config.Policy.Home, Sandbox: r.Sandbox, Store: r.Store, Engine: r.Engine, Tenant: tenant, t: r.t, settings: r.settings}
}

// Shut closes the engine and the store, so that a test can work on the files
// between them and Restart.
func (r *Rig) Shut() {
	r.t.Helper()
	if r.Engine != nil {
		r.Engine.Close()
		r.Engine = nil
	}
	if closing := r.Store; closing != nil {
		r.Store = nil
		require.NoError(r.t, closing.Close())
	}
}

func (r *Rig) close() {
	r.Shut()
	if r.builtIns != nil {
		r.builtIns.Release()
	}
	require.NoError(r.t, r.Sandbox.Close())
	if logs := r.Logs(); r.t.Failed() {
		const tailBytes = 4000
		r.t.Log("the end of the log:\n" + logs[max(len(logs)-tailBytes, 0):])
	}
}

// Restart stops everything gracefully and resumes the flow from the store.
func (r *Rig) Restart() {
	r.t.Helper()
	r.Shut()
	r.open()
}

// PowerCut resumes the flow from what is synced at this moment, plus a random
// part of the rest unless rng is nil. The old engine is stopped only after the
// cut, so use PowerCutAt for a flow that is at work on the outside.
func (r *Rig) PowerCut(rng *rand.Rand) {
	r.t.Helper()
	r.disk = r.disk.PowerCut(rng)
	r.Restart()
}

// Problems checks a flow without deploying it.
func (r *Rig) Problems(source string) flow.Problems {
	r.t.Helper()
	catalog := r.Tenant.NewCatalog(r.loadModule)
	defer catalog.Close()
	_, problems := r.check(source, catalog)
	return problems
}

// Deploy creates a flow, or edits it live. Warnings do not fail the test.
func (r *Rig) Deploy(source string) *engine.Flow {
	r.t.Helper()
	r.deploy(source, engine.DeployOptions{})
	return r.Flow
}

func (r *Rig) deploy(source string, options engine.DeployOptions) {
	r.t.Helper()
	catalog := r.Tenant.NewCatalog(r.loadModule)
	defer catalog.Close()
	plan, problems := r.check(source, catalog)
	require.False(r.t, problems.Invalid(), "the flow has problems:\n%v", problems)
	deployed, err := r.Tenant.Deploy(cmp.Or(plan.Name, "test"), plan, catalog, options)
	require.NoError(r.t, err)
	r.Flow, r.source = deployed, source
}

func (r *Rig) check(source string, catalog *engine.Catalog) (*flow.Plan, flow.Problems) {
	r.t.Helper()
	if r.asUpload {
		source = r.withUploadedTypes(source)
	}
	return flow.Check([]byte(source), flow.Options{Catalog: catalog, Parameters: r.parameters})
}

// Upload adds or replaces a module for the next Deploy.
func (r *Rig) Upload(name string, wasm []byte) { r.modules[name] = wasm }

func (r *Rig) loadModule(name string) (*sandbox.Module, error) {
	if wasm, found := r.modules[name]; found {
		return r.Sandbox.Load(r.t.Context(), wasm)
	}
	if name != uploadName || !r.asUpload {
		return nil, fmt.Errorf("there is no module %q", name)
	}
	wasm, err := standardWasm()
	if err != nil {
		return nil, err
	}
	return r.Sandbox.Load(r.t.Context(), wasm)
}

// Start starts the whole flow.
func (r *Rig) Start() {
	r.t.Helper()
	require.NoError(r.t, r.Flow.Start(""))
}

// RunUntilIdle runs the flow as `weir run --until-idle` does.
func (r *Rig) RunUntilIdle() {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), Patience)
	defer cancel()
	require.NoError(r.t, r.Flow.RunUntilIdle(ctx))
}

// Status describes the flow now.
func (r *Rig) Status() engine.Status { return r.Flow.Status() }

// Node is the status of the processor, port or funnel with the given path.
func (r *Rig) Node(path string) engine.NodeStatus {
	r.t.Helper()
	for _, node := range r.Status().Nodes {
		if node.Path == path {
			return node
		}
	}
	r.t.Fatalf("the flow has no node %q", path)
	return engine.NodeStatus{}
}

// Await waits until a condition holds.
func (r *Rig) Await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s; the status is\n%+v", what, r.Status())
		}
	}
}

// Path gives the absolute path of a name in Home.
func (r *Rig) Path(name string) string { return filepath.Join(r.Home, name) }

// Logs returns all that was logged, from the debug level up, in slog's text format.
func (r *Rig) Logs() string {
	r.log.mutex.Lock()
	defer r.log.mutex.Unlock()
	return r.log.text.String()
}

type logBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(line)
}
