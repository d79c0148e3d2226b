package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jonboulle/clockwork"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/internal/heap"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// The parts of a data directory.
const (
	storeDirectory   = "store"
	keysDirectory    = "keys"
	tenantsDirectory = "tenants"
	cacheDirectory   = "cache"
)

const edgeInstanceMemory = 64 * units.MiB

// Settings configures a Runtime. Zero values get defaults.
type Settings struct {
	// DataDir is created if need be. Without one there is no Store and no
	// Engine, which is enough to validate flows.
	DataDir string
	// CacheDir holds compiled code; the default is sandbox.DefaultCacheDir.
	CacheDir string
	// Edge sizes the store and the instances for a small device.
	Edge          bool
	DiskBudget    int64
	SandboxLimits sandbox.Limits
	EngineLimits  engine.Limits
	Logger        *slog.Logger
	Clock         clockwork.Clock
	// Tracer is nil unless traces are on.
	Tracer trace.Tracer
	// Disk replaces the store's real disk, to simulate power cuts.
	Disk *store.MemoryDisk
}

// Runtime is a store, a sandbox and an engine, wired together.
type Runtime struct {
	Store   *store.Store
	Sandbox *sandbox.Sandbox
	Engine  *engine.Engine
	Config  engine.Config
	// Forbidden lists the directories that no component may reach.
	Forbidden []string
	// Settings has absolute directories and its defaults filled in.
	Settings Settings

	closing        atomic.Bool
	closeWorkspace func() error
}

// OpenRuntime opens the data directory and loads the built-in components.
func OpenRuntime(ctx context.Context, settings Settings) (*Runtime, error) {
	heap.Watch()
	if err := settings.complete(); err != nil {
		return nil, err
	}
	r := &Runtime{Settings: settings, Forbidden: []string{settings.CacheDir}}
	if err := r.open(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (s *Settings) complete() (err error) {
	s.Logger = cmp.Or(s.Logger, slog.Default())
	if s.Clock == nil {
		s.Clock = clockwork.NewRealClock()
	}
	if s.Edge {
		s.SandboxLimits.InstanceMemory = cmp.Or(s.SandboxLimits.InstanceMemory, edgeInstanceMemory)
	}
	s.SandboxLimits.ModuleBytes = cmp.Or(s.SandboxLimits.ModuleBytes, sandbox.DefaultLimits().ModuleBytes)
	s.EngineLimits.AttributeBytes = cmp.Or(s.EngineLimits.AttributeBytes, engine.DefaultLimits().AttributeBytes)
	if s.DataDir != "" {
		if s.DataDir, err = filepath.Abs(s.DataDir); err != nil {
			return err
		}
	}
	if s.CacheDir == "" {
		if s.CacheDir, err = sandbox.DefaultCacheDir(); err != nil {
			if s.DataDir == "" {
				return err
			}
			// A service account often has no home directory.
			s.CacheDir = filepath.Join(s.DataDir, cacheDirectory)
		}
	}
	s.CacheDir, err = filepath.Abs(s.CacheDir)
	return err
}

func (r *Runtime) open(ctx context.Context) (err error) {
	settings := r.Settings
	if settings.DataDir != "" {
		if err := os.MkdirAll(settings.DataDir, 0o700); err != nil {
			return fmt.Errorf("cannot create the data directory: %w", err)
		}
		r.Store, err = store.Open(store.Options{
			Dir: filepath.Join(settings.DataDir, storeDirectory), Disk: settings.Disk, DiskBudget: settings.DiskBudget,
			Edge: settings.Edge, Clock: settings.Clock, Logger: settings.Logger,
		})
		if err != nil {
			return err
		}
		for _, private := range []string{storeDirectory, keysDirectory, tenantsDirectory} {
			r.Forbidden = append(r.Forbidden, filepath.Join(settings.DataDir, private))
		}
	}
	r.Sandbox, err = sandbox.New(sandbox.Config{
		CacheDir: settings.CacheDir, Limits: settings.SandboxLimits, Now: settings.Clock.Now, Logger: settings.Logger,
	})
	if err != nil {
		return err
	}
	builtIns, err := builtin.Load(ctx, r.Sandbox)
	if err != nil {
		return err
	}
	r.Config = engine.Config{
		Store: r.Store, Sandbox: r.Sandbox, BuiltIns: builtIns, Scripts: builtin.NewScripts(),
		Operations: builtin.Operations(builtin.Outside{Clock: settings.Clock}), Services: builtin.Services(),
		Clock: settings.Clock, Logger: settings.Logger, Tracer: settings.Tracer, Limits: settings.EngineLimits,
	}
	if r.Store != nil {
		r.Engine = engine.New(r.Config)
	}
	return nil
}

// Components lists the built-in processors and services by type.
func (r *Runtime) Components() []hostabi.Descriptor {
	components := slices.Concat(r.Config.BuiltIns.Manifest().Components, r.Config.Scripts.Components())
	for _, service := range r.Config.Services {
		components = append(components, service.Descriptor)
	}
	slices.SortFunc(components, func(a, b hostabi.Descriptor) int { return strings.Compare(a.Type, b.Type) })
	return components
}

// Close stops the flows gracefully, then closes the sandbox and the store.
// Flows that were running resume when the directory is next opened.
func (r *Runtime) Close() (err error) {
	r.closing.Store(true)
	if r.Engine != nil {
		r.Engine.Close()
	}
	if r.closeWorkspace != nil {
		err, r.closeWorkspace = r.closeWorkspace(), nil
	}
	if r.Config.BuiltIns != nil {
		r.Config.BuiltIns.Release()
	}
	if r.Sandbox != nil {
		err = errors.Join(err, r.Sandbox.Close())
	}
	if r.Store != nil {
		err = errors.Join(err, r.Store.Close())
	}
	return err
}
