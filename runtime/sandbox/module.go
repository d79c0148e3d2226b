package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/internal/heap"
	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

const digestPrefix = "sha256:"

var digestPattern = regexp.MustCompile(`^` + digestPrefix + `[0-9a-f]{64}$`)

// Digest names a module by its content: "sha256:" and 64 hexadecimal digits.
func Digest(wasm []byte) string {
	sum := sha256.Sum256(wasm)
	return digestPrefix + hex.EncodeToString(sum[:])
}

// Module is an admitted module. Every load of the same bytes gives the same
// Module, which lives until each load and each Retain has had its Release.
type Module struct {
	sandbox *Sandbox
	digest  string

	// loading is held to set the fields below. Those before source never
	// change once a load has returned.
	loading  turn
	facts    rewrite.Facts
	manifest *hostabi.Manifest
	// codeBytes is the memory that the module takes once its code is loaded.
	codeBytes int64
	source    func() ([]byte, error) // kept only until there is a program
	program   atomic.Pointer[program]

	// Guarded by the sandbox's lock.
	references  int
	sharedPools map[*Account]*pool
}

// Load admits a module: it scans, rewrites and compiles it, unless the cache
// has it, and checks its manifest. The error is a [*RefusalError] if the module
// is at fault. The sandbox does not keep wasm.
func (s *Sandbox) Load(ctx context.Context, wasm []byte) (*Module, error) {
	if err := s.checkSize(wasm); err != nil {
		return nil, err
	}
	return s.load(ctx, Digest(wasm), func(m *Module) error {
		return m.loadProgram(ctx, func() ([]byte, error) { return wasm, nil })
	})
}

// LoadDigest is Load for a module that is probably in the cache. It then reads
// only the manifest, and leaves the code to the first instance. Source is
// called, now or then, only if the cache lacks the module or is damaged.
func (s *Sandbox) LoadDigest(ctx context.Context, digest string, source func() ([]byte, error)) (*Module, error) {
	if !digestPattern.MatchString(digest) {
		return nil, fmt.Errorf("%q is not a module's digest", digest)
	}
	return s.load(ctx, digest, func(m *Module) error {
		if m.manifest == nil {
			if r, err := s.cache.entry(digest).read(); err != nil || m.adopt(r) != nil {
				return m.loadProgram(ctx, source)
			}
		}
		if m.program.Load() == nil {
			m.source = source
		}
		return nil
	})
}

func (s *Sandbox) checkSize(wasm []byte) error {
	if limit := s.config.Limits.ModuleBytes; int64(len(wasm)) > limit {
		return refuse("it has %d bytes, more than the limit of %s", len(wasm), units.FormatSize(limit))
	}
	return nil
}

func (s *Sandbox) load(ctx context.Context, digest string, prepare func(*Module) error) (*Module, error) {
	if s.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	s.mu.Lock()
	m := s.modules[digest]
	if m == nil {
		m = &Module{sandbox: s, digest: digest, loading: newTurn(), sharedPools: map[*Account]*pool{}}
		s.modules[digest] = m
	}
	m.references++
	s.mu.Unlock()

	err := m.loading.take(ctx)
	if err == nil {
		err = prepare(m)
		m.loading.give()
	}
	if err != nil {
		m.Release()
		return nil, err
	}
	return m, nil
}

// Digest returns the [Digest] of the module as it was uploaded.
func (m *Module) Digest() string { return m.digest }

// Manifest returns the module's checked manifest, which must not be changed.
func (m *Module) Manifest() *hostabi.Manifest { return m.manifest }

// Exports reports whether the module has one of the ABI's functions.
func (m *Module) Exports(name string) bool { return slices.Contains(m.facts.Exports, name) }

// Retain takes another reference.
func (m *Module) Retain() *Module {
	m.sandbox.mu.Lock()
	defer m.sandbox.mu.Unlock()
	m.references++
	return m
}

// Release gives up a reference. The last one frees the instances and the code.
func (m *Module) Release() {
	s := m.sandbox
	s.mu.Lock()
	m.references--
	last := m.references == 0
	if last {
		delete(s.modules, m.digest)
	}
	s.mu.Unlock()
	if !last {
		return
	}
	s.dropIdle(func(in *instance) bool { return in.pool.module == m })
	if p := m.program.Swap(nil); p != nil {
		if err := p.close(); err != nil {
			s.config.Logger.Warn("unloading a module failed", "module", m.digest, "error", err)
		}
		heap.ReleaseSoon() // only a collection unmaps native code
	}
}

// code returns the module's program, loading it if that was put off.
func (m *Module) code(ctx context.Context) (*program, error) {
	if p := m.program.Load(); p != nil {
		return p, nil
	}
	if err := m.loading.take(ctx); err != nil {
		return nil, err
	}
	defer m.loading.give()
	err := m.loadProgram(ctx, m.source)
	return m.program.Load(), err
}

// loadProgram loads the code from the cache, building it first if need be.
func (m *Module) loadProgram(ctx context.Context, source func() ([]byte, error)) error {
	if m.program.Load() != nil {
		return nil
	}
	s := m.sandbox
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.lifetime, cancel)()
	defer heap.ReleaseSoon()

	e := s.cache.entry(m.digest)
	unlock, err := e.lock(ctx)
	if err != nil {
		return fmt.Errorf("locking the module cache: %w", err)
	}
	defer unlock()

	p, err := m.loadCached(e)
	if _, refused := errors.AsType[*RefusalError](err); refused {
		return err
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.config.Logger.Warn("a cached module is damaged and will be compiled again", "module", m.digest, "error", err)
		}
		if p, err = m.build(ctx, e, source); err != nil {
			e.remove()
			return err
		}
		s.cache.trim(cacheBytes)
	}
	m.source = nil
	m.program.Store(p)
	return nil
}

func (m *Module) loadCached(e entry) (*program, error) {
	r, err := e.read()
	if err != nil {
		return nil, err
	}
	sums, err := e.checksums()
	if err != nil {
		return nil, err
	}
	if !maps.Equal(sums, r.Checksums) {
		return nil, errors.New("its files do not match their checksums")
	}
	if err := m.adopt(r); err != nil {
		return nil, err
	}
	return m.sandbox.link(e)
}

// adopt takes a module's facts and manifest from its record.
func (m *Module) adopt(r record) error {
	if m.manifest != nil {
		return nil
	}
	if err := m.sandbox.checkFacts(r.Facts); err != nil {
		return err
	}
	manifest, err := parseManifest(r.Manifest, r.Exports)
	if err == nil {
		m.facts, m.manifest, m.codeBytes = r.Facts, manifest, m.sandbox.engine.codeBytes(m.sandbox.cache.entry(m.digest))
	}
	return err
}

func (s *Sandbox) checkFacts(facts rewrite.Facts) error {
	if !slices.Contains(facts.Exports, hostabi.ExportDescribe) {
		return refuse("it does not export %s, so it is not a Weir module", hostabi.ExportDescribe)
	}
	if limit := s.config.Limits.InstanceMemory; facts.InitialMemory > limit {
		return refuse("it starts with %s of memory, more than the limit of %s",
			units.FormatSize(facts.InitialMemory), units.FormatSize(limit))
	}
	return nil
}

// link loads an entry's native code and gives it the host's functions.
func (s *Sandbox) link(e entry) (*program, error) {
	metered, err := os.ReadFile(e.path(meteredFile))
	if err != nil {
		return nil, err
	}
	p, err := s.engine.compile(context.Background(), metered, string(e))
	if err != nil {
		return nil, err
	}
	if err := p.bindImports(); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

// build fills a cache entry from the module's own bytes.
func (m *Module) build(ctx context.Context, e entry, source func() ([]byte, error)) (*program, error) {
	s := m.sandbox
	wasm, err := source()
	if err != nil {
		return nil, err
	}
	if actual := Digest(wasm); actual != m.digest {
		return nil, fmt.Errorf("the stored module %s is damaged: its content has the digest %s", m.digest, actual)
	}
	var r record
	if r.Facts, err = s.admit(ctx, wasm, e); err != nil {
		return nil, err
	}
	if err := s.compileInChild(ctx, string(e)); err != nil {
		return nil, err
	}
	p, err := s.link(e)
	if err != nil {
		return nil, fmt.Errorf("loading the compiled module: %w", err)
	}
	if r.Manifest, err = s.describe(ctx, m.digest, p, r.Facts); err == nil {
		if err = m.adopt(r); err == nil {
			err = e.finish(r)
		}
	}
	if err != nil {
		_ = p.close()
		return nil, err
	}
	return p, nil
}

// admit scans a module and begins its cache entry with the rewritten copy.
func (s *Sandbox) admit(ctx context.Context, wasm []byte, e entry) (rewrite.Facts, error) {
	if err := s.checkSize(wasm); err != nil {
		return rewrite.Facts{}, err
	}
	if err := s.scanning.take(ctx); err != nil {
		return rewrite.Facts{}, err
	}
	defer s.scanning.give()
	metered, facts, err := rewrite.Rewrite(wasm, admission())
	if err != nil {
		return facts, &RefusalError{err.Error()}
	}
	if err := s.checkFacts(facts); err != nil {
		return facts, err
	}
	if err := e.begin(metered); err != nil {
		return facts, fmt.Errorf("writing to the module cache: %w", err)
	}
	return facts, nil
}

// describe asks a throwaway instance for the manifest.
func (s *Sandbox) describe(ctx context.Context, digest string, p *program, facts rewrite.Facts) ([]byte, error) {
	probe := &Module{sandbox: s, digest: digest, facts: facts}
	probe.program.Store(p)
	host := &sessionless{}
	caller := (&Component{pool: &pool{module: probe, account: s.NewAccount(0)}}).NewCaller(host)
	caller.ctx = ctx

	in, err := caller.instantiate()
	if err == nil {
		_, err = caller.runSessionless(in, exportDescribe, nil)
		s.discard(in)
	}
	if trap, ok := errors.AsType[*Trap](err); ok {
		if probe.Exports(exportCommand) && !probe.Exports(hostabi.ExportInitialize) {
			return nil, refuse("it was built as a command, not a library; in Go add -buildmode=c-shared, in C -mexec-model=reactor")
		}
		return nil, refuse("it failed to describe itself: %s", trap)
	}
	if errors.Is(err, ErrStopped) && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return host.reply, err
}
