package project

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/weirflow/weir/runtime/sandbox"
)

// buildAge is how long the cache keeps the module of a project that nobody builds.
const buildAge = 7 * 24 * time.Hour

// Build compiles the project in dir, unless nothing has changed, and returns
// the path of NAME.wasm. That is in the user's cache; only Cargo writes to dir.
// The error of a failed build holds the compiler's messages.
func Build(ctx context.Context, dir string) (string, error) {
	lang, err := languageOf(dir)
	if err != nil {
		return "", err
	}
	folder, err := buildFolder(dir)
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	output := filepath.Join(folder, Name(dir)+".wasm")
	if err := lang.build(ctx, dir, output); err != nil {
		return "", fmt.Errorf("building %s: %w", Name(dir), err)
	}
	return output, nil
}

// buildFolder gives the project's own folder in the cache, and removes those
// that have not been asked for in a long time.
func buildFolder(dir string) (string, error) {
	cache, err := sandbox.DefaultCacheDir()
	if err != nil {
		return "", err
	}
	builds, err := filepath.Abs(filepath.Join(cache, "builds"))
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	folder := filepath.Join(builds, fmt.Sprintf("%.12x", sha256.Sum256([]byte(dir))))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	now := time.Now()
	if err := os.Chtimes(folder, now, now); err != nil {
		return "", err
	}
	others, err := os.ReadDir(builds)
	for _, other := range others {
		if info, err := other.Info(); err == nil && now.Sub(info.ModTime()) > buildAge {
			_ = os.RemoveAll(filepath.Join(builds, other.Name())) // the next build tries again
		}
	}
	return folder, err
}

// Save replaces a file whole, unless it already has the content.
func Save(path string, content []byte) (changed bool, err error) {
	if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, content) {
		return false, nil
	}
	// A name that can be foreseen might be a link that came with the project.
	staged := path + "." + rand.Text() + ".part"
	defer os.Remove(staged)
	if err := os.WriteFile(staged, content, 0o666); err != nil {
		return false, err
	}
	return true, os.Rename(staged, path)
}

// tool is a program that a build needs.
type tool struct {
	program string
	// advice tells how to get it.
	advice string
	// environment is added to this process's own.
	environment []string
}

// run gives the standard output, or an error with the standard error.
func (t tool) run(ctx context.Context, dir string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, t.program, arguments...)
	command.Dir = dir
	command.Env = append(command.Environ(), t.environment...)
	command.WaitDelay = time.Second // a cancelled compiler's children hold its pipes
	var messages bytes.Buffer
	command.Stderr = &messages
	output, err := command.Output()
	switch {
	case err == nil:
		return output, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s is not installed, or not on the PATH. %s", t.program, t.advice)
	case messages.Len() == 0:
		return nil, fmt.Errorf("%s: %w", t.program, err)
	}
	return nil, fmt.Errorf("%s failed\n%s", t.program, bytes.TrimRight(messages.Bytes(), "\n"))
}
