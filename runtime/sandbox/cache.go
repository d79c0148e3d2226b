package sandbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tetratelabs/wazero"
	"golang.org/x/sys/cpu"

	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

// An entry is a directory with these two files and wazero's native code. The
// record is written last, so an entry without one is unfinished.
const (
	meteredFile = "metered.wasm"
	recordFile  = "record"
	lockSuffix  = ".lock"
	// entryVersion changes with the layout of an entry.
	entryVersion = 1
)

const (
	cacheBytes = 1 << 30
	cacheAge   = 30 * 24 * time.Hour
	// cacheGrace spares an entry that another process may be about to read.
	cacheGrace = 10 * time.Minute
)

// DefaultCacheDir returns WEIR_CACHE_DIR, or else a folder in the user's cache.
func DefaultCacheDir() (string, error) {
	if dir := os.Getenv("WEIR_CACHE_DIR"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; set WEIR_CACHE_DIR to a directory for compiled modules", err)
	}
	return filepath.Join(dir, "weir"), nil
}

// cache keeps compiled modules on disk.
type cache struct {
	dir       string
	temporary bool
	// flavour stands for all that native code depends on besides the module.
	// wazero would compile in this process if any of it differed.
	flavour string
}

// record is all that is known of a module without loading its code.
type record struct {
	rewrite.Facts
	Manifest json.RawMessage `json:"manifest"`
	// Checksums holds the CRC-32 of the entry's other files, by path.
	Checksums map[string]uint32 `json:"checksums"`
}

func openCache(dir string, e engine) (_ *cache, err error) {
	c := &cache{temporary: dir == "", flavour: flavourOf(e)}
	if c.temporary {
		c.dir, err = os.MkdirTemp("", "weir-modules-")
		return c, err
	}
	if c.dir, err = filepath.Abs(filepath.Join(dir, "modules")); err != nil {
		return nil, err
	}
	if err = os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	return c, makePrivate(c.dir)
}

func flavourOf(e engine) string {
	// A test binary has no build information, but this path has wazero's version.
	address := reflect.ValueOf(wazero.NewRuntime).Pointer()
	source, _ := runtime.FuncForPC(address).FileLine(address)
	parts := []any{entryVersion, rewrite.Version, path.Base(path.Dir(source)), e, runtime.GOOS, runtime.GOARCH, cpu.X86, cpu.ARM64}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range build.Deps {
			if dependency.Path == "github.com/tetratelabs/wazero" {
				parts = append(parts, dependency.Version)
			}
		}
	}
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, parts...)))
}

func (c *cache) close() error {
	if c.temporary {
		return os.RemoveAll(c.dir)
	}
	return nil
}

// entry is the directory of one module in the cache.
type entry string

func (c *cache) entry(digest string) entry {
	return entry(filepath.Join(c.dir, strings.TrimPrefix(digest, digestPrefix)+"-"+c.flavour))
}

func (e entry) path(name string) string { return filepath.Join(string(e), name) }

// lock keeps other processes from building or removing the entry.
func (e entry) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(string(e)), 0o700); err != nil { // users delete caches at any time
		return nil, err
	}
	lock := flock.New(string(e) + lockSuffix)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// read returns the entry's record, and marks the entry as used.
func (e entry) read() (record, error) {
	var r record
	encoded, err := os.ReadFile(e.path(recordFile))
	if err != nil {
		return r, err
	}
	now := time.Now()
	_ = os.Chtimes(string(e), now, now) // at worst the entry is trimmed early
	sum, content, _ := bytes.Cut(encoded, []byte("\n"))
	if string(sum) != checksumOf(content) {
		return r, errors.New("its record does not match its checksum")
	}
	return r, json.Unmarshal(content, &r)
}

// begin replaces the entry by an unfinished one that holds a rewritten module.
func (e entry) begin(metered []byte) error {
	if err := os.RemoveAll(string(e)); err != nil {
		return err
	}
	if err := os.Mkdir(string(e), 0o700); err != nil {
		return err
	}
	return os.WriteFile(e.path(meteredFile), metered, 0o600)
}

// finish writes the record, after a line with its checksum. Nothing is synced:
// what a power cut tears fails to match, and is built again.
func (e entry) finish(r record) (err error) {
	if r.Checksums, err = e.checksums(); err != nil {
		return err
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(e.path(recordFile), append([]byte(checksumOf(encoded)+"\n"), encoded...), 0o600)
}

func checksumOf(content []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(content)) }

// remove deletes an entry that the caller has locked. A process that was
// waiting on the deleted lock file may then build at the same time as another,
// which at worst leaves an entry that fails its checksums.
func (e entry) remove() {
	_ = os.RemoveAll(string(e))
	_ = os.Remove(string(e) + lockSuffix)
}

func (e entry) checksums() (map[string]uint32, error) {
	sums := map[string]uint32{}
	files := os.DirFS(string(e))
	return sums, fs.WalkDir(files, ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() || name == recordFile {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		_, err = io.Copy(sum, file)
		sums[name] = sum.Sum32()
		return errors.Join(err, file.Close())
	})
}

func (e entry) size() (total int64) {
	_ = filepath.WalkDir(string(e), func(_ string, item fs.DirEntry, err error) error {
		if err == nil && !item.IsDir() {
			if info, err := item.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// trim removes the entries that are old or, least recently used first, beyond
// the budget. What cannot be removed now is left for the next time.
func (c *cache) trim(budget int64) {
	items, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, item := range items {
		if info, err := item.Info(); err == nil && item.IsDir() {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range entries {
		e, unused := entry(filepath.Join(c.dir, info.Name())), time.Since(info.ModTime())
		budget -= e.size()
		if unused > cacheAge || budget < 0 && unused > cacheGrace {
			lock := flock.New(string(e) + lockSuffix)
			if locked, _ := lock.TryLock(); locked {
				e.remove()
			}
			_ = lock.Close()
		}
	}
}

// Forget removes a module from the cache, whichever version of Weir compiled it.
func (s *Sandbox) Forget(ctx context.Context, digest string) error {
	items, _ := os.ReadDir(s.cache.dir) // users delete caches at any time
	for _, item := range items {
		if item.IsDir() && strings.HasPrefix(item.Name(), strings.TrimPrefix(digest, digestPrefix)+"-") {
			e := entry(filepath.Join(s.cache.dir, item.Name()))
			unlock, err := e.lock(ctx)
			if err != nil {
				return err
			}
			e.remove()
			unlock()
		}
	}
	return nil
}
