package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

// answering is a module whose trigger returns n.
func answering(n int) []byte {
	return guest(plainManifest, exported(hostabi.ExportTrigger, w.Const(n))).Bytes()
}

// reopen loads a module by its digest in a new sandbox, as a restart does, and
// counts how often its source is asked for.
func reopen(t *testing.T, config Config, wasm []byte) (r *rig, sourced *int) {
	t.Helper()
	s, sourced := open(t, config), new(int)
	module, err := s.LoadDigest(t.Context(), Digest(wasm), func() ([]byte, error) {
		*sourced++
		return wasm, nil
	})
	require.NoError(t, err)
	t.Cleanup(module.Release)
	return (&rig{sandbox: s, module: module}).sibling(t, s.NewAccount(0)), sourced
}

func TestARestartCompilesNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, config Config) {
		config.CacheDir = t.TempDir()
		for n := range 10 {
			assert.EqualValues(t, 1, newRig(t, config, answering(n)).sandbox.Stats().Compilations)
		}
		for n := range 10 {
			r, sourced := reopen(t, config, answering(n))
			assert.Equal(t, "Test", r.module.Manifest().Components[0].Type)
			assert.True(t, r.module.Exports(hostabi.ExportTrigger))
			assert.Nil(t, r.module.program.Load(), "code is loaded at first use")

			e := r.sandbox.cache.entry(r.module.digest)
			before := files(t, e)
			assert.Equal(t, n, r.status(t, hostabi.ExportTrigger))
			assert.Zero(t, *sourced)
			assert.Zero(t, r.sandbox.Stats().Compilations)
			assert.Equal(t, before, files(t, e), "nor does wazero, in this process")
		}
	})
}

// files returns when each file of an entry was written, by its path.
func files(t *testing.T, e entry) map[string]time.Time {
	found := map[string]time.Time{}
	require.NoError(t, filepath.Walk(string(e), func(path string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			found[path] = info.ModTime()
		}
		return err
	}))
	return found
}

func TestADamagedCacheHeals(t *testing.T) {
	config, wasm := Config{CacheDir: t.TempDir()}, answering(7)
	first := newRig(t, config, wasm)
	entryFiles := files(t, first.sandbox.cache.entry(Digest(wasm)))
	assert.Len(t, entryFiles, map[engine]int{compiler: 3, interpreter: 2}[first.sandbox.engine])

	for name, damage := range map[string]func(path string) error{
		"removed":   os.Remove,
		"truncated": func(path string) error { return os.Truncate(path, 20) },
		"altered": func(path string) error {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			content[len(content)/4]++
			return os.WriteFile(path, content, 0o600)
		},
	} {
		for path := range entryFiles {
			require.NoError(t, damage(path))
			r, _ := reopen(t, config, wasm)
			assert.Equal(t, 7, r.status(t, hostabi.ExportTrigger))
			assert.EqualValues(t, 1, r.sandbox.Stats().Compilations, "%s %s", name, path)
		}
	}
}

func TestTheCacheMayBeDeletedWhileRunning(t *testing.T) {
	config := Config{CacheDir: t.TempDir()}
	newRig(t, config, answering(7))
	r, sourced := reopen(t, config, answering(7))
	require.NoError(t, os.RemoveAll(config.CacheDir))
	assert.Equal(t, 7, r.status(t, hostabi.ExportTrigger))
	assert.Equal(t, 1, *sourced)
}

func TestLowerLimitsApplyToACachedModule(t *testing.T) {
	config := Config{CacheDir: t.TempDir()}
	newRig(t, config, answering(1))
	config.Limits.InstanceMemory = 1024
	_, err := open(t, config).Load(t.Context(), answering(1))
	require.ErrorContains(t, err, "starts with 64 KiB of memory")

	config.Limits = Limits{}
	assert.Zero(t, newRig(t, config, answering(1)).sandbox.Stats().Compilations)
}

func TestASourceIsChecked(t *testing.T) {
	s, lost := open(t, Config{}), errors.New("lost")
	other := func() ([]byte, error) { return answering(2), nil }
	_, err := s.LoadDigest(t.Context(), Digest(answering(1)), other)
	require.ErrorContains(t, err, "is damaged")
	_, err = s.LoadDigest(t.Context(), "sha256:../elsewhere", other)
	require.ErrorContains(t, err, "not a module's digest")
	_, err = s.LoadDigest(t.Context(), Digest(answering(1)), func() ([]byte, error) { return nil, lost })
	require.ErrorIs(t, err, lost)
}

// Sandboxes share nothing but the directory, as processes do.
func TestAModuleIsCompiledOnceHoweverManyAsk(t *testing.T) {
	config := Config{CacheDir: t.TempDir()}
	sandboxes := []*Sandbox{open(t, config), open(t, config), open(t, config)}
	var loads sync.WaitGroup
	for i := range 9 {
		loads.Go(func() {
			if module, err := sandboxes[i%3].Load(t.Context(), answering(1)); assert.NoError(t, err) {
				module.Release()
			}
		})
	}
	loads.Wait()
	var compilations int64
	for _, s := range sandboxes {
		compilations += s.Stats().Compilations
	}
	assert.EqualValues(t, 1, compilations)
}

func TestTheCacheIsTrimmed(t *testing.T) {
	c := open(t, Config{}).cache
	add := func(name string, unused time.Duration) {
		e := entry(filepath.Join(c.dir, name))
		require.NoError(t, e.begin([]byte(strings.Repeat("x", 100))))
		require.NoError(t, os.Chtimes(string(e), time.Time{}, time.Now().Add(-unused)))
	}
	left := func(budget int64) (names []string) {
		c.trim(budget)
		items, err := os.ReadDir(c.dir)
		require.NoError(t, err)
		for _, item := range items {
			names = append(names, item.Name())
		}
		return names
	}
	add("a", 0)
	add("b", time.Hour)
	add("c", 2*time.Hour)
	add("d", cacheAge+time.Hour)
	assert.Equal(t, []string{"a", "b", "c"}, left(1000))
	assert.Equal(t, []string{"a", "b"}, left(250))
	assert.Equal(t, []string{"a"}, left(0), "what was just used stays")
}

func TestACacheThatOthersCouldWriteIsNotTrusted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	config := Config{CacheDir: t.TempDir()}
	dir := newRig(t, config, answering(1)).sandbox.cache.dir
	require.NoError(t, os.Chmod(dir, 0o777))
	assert.EqualValues(t, 1, newRig(t, config, answering(1)).sandbox.Stats().Compilations)
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}
