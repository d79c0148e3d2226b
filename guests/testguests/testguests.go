// Package testguests builds the guests that tests run.
package testguests

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// builds maps a package path to the function that builds it once.
var builds sync.Map

// Build compiles a main package of this repository for wasip1, once per
// process. The path is an import path, or starts with "./" at the repository's
// root. Callers share the bytes and must not change them.
func Build(t testing.TB, packagePath string) []byte {
	t.Helper()
	build, _ := builds.LoadOrStore(packagePath, sync.OnceValues(func() ([]byte, error) { return compile(packagePath) }))
	wasm, err := build.(func() ([]byte, error))()
	require.NoError(t, err)
	return wasm
}

// Misbehaving returns a module whose processor, Misbehave, passes each input
// on to success unless its content names one of the misdeeds listed in
// misbehave/main.go.
func Misbehaving(t testing.TB) []byte {
	t.Helper()
	return Build(t, "./guests/testguests/misbehave")
}

// Versioned returns version "1" or "2" of the module in versioned/main.go.
func Versioned(t testing.TB, version string) []byte {
	t.Helper()
	const marker = "the version is "
	wasm := Build(t, "./guests/testguests/versioned")
	require.Equal(t, 1, bytes.Count(wasm, []byte(marker+"1")))
	return bytes.Replace(wasm, []byte(marker+"1"), []byte(marker+version), 1)
}

// compile leaves out the VCS stamp, so that a guest keeps its digest, and its
// place in the sandbox's cache, until its own source changes.
func compile(packagePath string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "weir-guest-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	root, err := repositoryRoot()
	if err != nil {
		return nil, err
	}
	output := filepath.Join(dir, "guest.wasm")
	command := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o", output, packagePath)
	command.Dir = root
	command.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if messages, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building %s: %w\n%s", packagePath, err, messages)
	}
	return os.ReadFile(output)
}

var repositoryRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the repository: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod))), nil
})
