//go:build integration

// Package sdks writes modules in every language as their authors would: with the
// weir binary and the real toolchains, outside this repository and offline.
package sdks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/tests/internal/harness"
)

// mainFiles has the file that each language's template starts from.
var mainFiles = map[string]string{"go": "main.go", "rust": "src/lib.rs", "c": "main.c", "js": "main.js"}

// weir is the path of the binary.
var weir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	scratch, err := os.MkdirTemp("", "weir-sdks-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	weir = filepath.Join(scratch, "weir")
	if err := harness.Make(scratch, "weir"); err != nil {
		return err
	}
	for name, value := range map[string]string{"WEIR_CACHE_DIR": scratch, "GOPROXY": "off", "CARGO_NET_OFFLINE": "true"} {
		os.Setenv(name, value)
	}
	m.Run()
	return nil
}

// project is a folder that `weir new` has made.
type project struct {
	t             *testing.T
	language, dir string
	// environment is added to that of each command.
	environment []string
}

func newProject(t *testing.T, language string, flags ...string) *project {
	t.Parallel()
	p := &project{t: t, language: language, dir: filepath.Join(t.TempDir(), "my module")}
	output, err := exec.CommandContext(t.Context(), weir, append([]string{"new", p.dir, "--lang", language}, flags...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return p
}

func inEachLanguage(t *testing.T, test func(*testing.T, *project), flags ...string) {
	t.Parallel()
	for language := range mainFiles {
		t.Run(language, func(t *testing.T) { test(t, newProject(t, language, flags...)) })
	}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
	require.NoError(p.t, os.WriteFile(p.path(name), []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func (p *project) run(program string, args ...string) (string, error) {
	command := exec.CommandContext(p.t.Context(), program, args...)
	command.Dir = p.dir
	command.Env = append(command.Environ(), p.environment...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (p *project) succeeds(program string, args ...string) string {
	p.t.Helper()
	output, err := p.run(program, args...)
	require.NoError(p.t, err, output)
	return output
}

func (p *project) fails(program string, args ...string) string {
	p.t.Helper()
	output, err := p.run(program, args...)
	require.Error(p.t, err, output)
	return output
}

// passes runs case files, of which at least one case must run.
func (p *project) passes(paths ...string) string {
	p.t.Helper()
	output := p.succeeds(weir, append([]string{"test"}, paths...)...)
	require.Regexp(p.t, `(?m)^[1-9]\d* passed, 0 failed`, output)
	return output
}
