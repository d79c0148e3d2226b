package flowcase

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// Options configures a Runner. Zero values get defaults.
type Options struct {
	// ReadModule gives the module at a path. The default reads a .wasm file.
	ReadModule func(ctx context.Context, path string) ([]byte, error)
	// CacheDir holds compiled code; the default is sandbox.DefaultCacheDir.
	CacheDir      string
	SandboxLimits sandbox.Limits
	// Timeout is the real time that a case may run; the default is 30 s.
	Timeout time.Duration
}

// Runner runs cases, one at a time, and keeps their modules loaded. The program
// must have called sandbox.RunChildIfAsked.
type Runner struct {
	options Options
	runtime *workspace.Runtime
	clock   guestClock

	mu      sync.Mutex
	modules map[string]loadedModule
}

type loadedModule struct {
	module *sandbox.Module
	err    error
}

// guestClock shows the sandbox, which outlives cases, the time of the current one.
type guestClock struct {
	clockwork.Clock
	current atomic.Pointer[clockwork.FakeClock]
}

func (c *guestClock) Now() time.Time { return c.current.Load().Now() }

// NewRunner loads the built-in components.
func NewRunner(ctx context.Context, options Options) (_ *Runner, err error) {
	options.Timeout = cmp.Or(options.Timeout, 30*time.Second)
	if options.ReadModule == nil {
		options.ReadModule = func(_ context.Context, path string) ([]byte, error) { return os.ReadFile(path) }
	}
	r := &Runner{options: options, modules: map[string]loadedModule{}}
	r.clock.Clock = clockwork.NewRealClock()
	r.clock.current.Store(clockwork.NewFakeClockAt(defaultClock))
	r.runtime, err = workspace.OpenRuntime(ctx, workspace.Settings{
		CacheDir: options.CacheDir, SandboxLimits: options.SandboxLimits, Clock: &r.clock, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	r.runtime.Config.Scripts = keptScripts{r.runtime.Config.Scripts, r}
	return r, nil
}

// keptScripts keeps the interpreter loaded from one case to the next.
type keptScripts struct {
	engine.Scripts
	runner *Runner
}

func (s keptScripts) Load(ctx context.Context, into *sandbox.Sandbox) (*sandbox.Module, error) {
	const noPath = ""
	return s.runner.keep(noPath, func() (*sandbox.Module, error) { return s.Scripts.Load(ctx, into) })
}

func (r *Runner) keep(path string, load func() (*sandbox.Module, error)) (*sandbox.Module, error) {
	loaded, known := r.modules[path]
	if !known {
		loaded.module, loaded.err = load()
		r.modules[path] = loaded
	}
	if loaded.err != nil {
		return nil, loaded.err
	}
	return loaded.module.Retain(), nil
}

// Close releases the modules.
func (r *Runner) Close() error {
	for _, loaded := range r.modules {
		if loaded.module != nil {
			loaded.module.Release()
		}
	}
	return r.runtime.Close()
}

// resolver finds the modules that a file names.
func (r *Runner) resolver(ctx context.Context, file string) engine.ModuleResolver {
	return func(ref string) (*sandbox.Module, error) {
		path := beside(file, ref)
		return r.keep(path, func() (*sandbox.Module, error) {
			wasm, err := r.options.ReadModule(ctx, path)
			if err != nil {
				return nil, err
			}
			return r.runtime.Sandbox.Load(ctx, wasm)
		})
	}
}

// Run runs one case of a suite, which need not be among its Cases.
func (r *Runner) Run(ctx context.Context, suite *Suite, c Case) *Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	started := time.Now()
	t := &trial{runner: r, suite: suite, Case: suite.Resolve(c), result: &Result{Path: suite.Path, Line: c.Line, Name: c.Name}}
	t.result.Err = t.run(ctx)
	t.result.Duration = time.Since(started)
	return t.result
}
