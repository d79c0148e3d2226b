// Package e2e tests the weir binary as users run it.
package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/tests/internal/harness"
)

// patience keeps a fault from hanging a test. Nothing is expected to come near it.
const patience = 2 * time.Minute

// The repository, and the directory and path of the binary built from it.
var root, binDir, weir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if root, err = harness.Root(); err != nil {
		return err
	}
	if binDir, err = os.MkdirTemp("", "weir-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "WEIR_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("WEIR_CACHE_DIR", filepath.Join(binDir, "cache"))
	weir = filepath.Join(binDir, "weir")
	if err := harness.Make(binDir, "weir"); err != nil {
		return err
	}
	// This compiles the built-ins once, instead of in each of the first tests.
	if output, err := exec.Command(weir, "components").CombinedOutput(); err != nil {
		return fmt.Errorf("weir components: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// shell is a user's working directory and environment.
type shell struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	return &shell{t: t, dir: t.TempDir()}
}

func (s *shell) path(name string) string { return filepath.Join(s.dir, name) }

// write makes a file that is too old to be still growing.
func (s *shell) write(name, content string) {
	s.t.Helper()
	old := time.Now().Add(-time.Hour)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
	require.NoError(s.t, os.Chtimes(s.path(name), old, old))
}

func (s *shell) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.path(name))
	require.NoError(s.t, err)
	return string(content)
}

func (s *shell) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stdin = s.dir, strings.NewReader(s.stdin)
	command.Env = append(command.Environ(), s.env...)
	return command
}

// weir runs a command that must succeed, and returns its standard output.
func (s *shell) weir(args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	command := s.command(weir, args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(s.t, err, "weir %s:\n%s%s", args, stdout, &stderr)
	return string(stdout)
}

// fails runs a command that must exit with 1, and returns all of its output.
func (s *shell) fails(args ...string) string {
	s.t.Helper()
	command := s.command(weir, args...)
	output, _ := command.CombinedOutput()
	require.Equal(s.t, 1, command.ProcessState.ExitCode(), "weir %s:\n%s", args, output)
	return string(output)
}

func (s *shell) start(program string, args ...string) *harness.Process {
	s.t.Helper()
	process, err := harness.Start(s.command(program, args...))
	require.NoError(s.t, err)
	s.t.Cleanup(process.Kill)
	return process
}

func (s *shell) await(process *harness.Process, pattern string) []string {
	s.t.Helper()
	match, err := process.Await(pattern)
	require.NoError(s.t, err)
	return match
}

// server is a running server, whose helpers fail the test on an error.
type server struct {
	*harness.Server
	t *testing.T
}

// serve starts a server on the data of the shell's earlier ones, and points
// the shell's commands at it.
func (s *shell) serve(flags ...string) server {
	s.t.Helper()
	started, err := harness.Serve(weir, s.path("data"), flags...)
	require.NoError(s.t, err)
	s.t.Cleanup(func() {
		started.Kill()
		if s.t.Failed() {
			s.t.Logf("The server printed:\n%.20000s", started.Output())
		}
	})
	s.env = []string{"WEIR_SERVER=" + started.URL, "WEIR_TOKEN=" + harness.Token}
	return server{started, s.t}
}

func (s server) upload(name string, wasm []byte) {
	s.t.Helper()
	_, err := s.PutModule(s.t.Context(), name, wasm)
	require.NoError(s.t, err)
}

// run deploys and starts a flow.
func (s server) run(name, source string) {
	s.t.Helper()
	_, err := s.Flow(name).Deploy(s.t.Context(), []byte(source), client.DeployOptions{})
	require.NoError(s.t, err)
	_, err = s.Flow(name).Start(s.t.Context(), "")
	require.NoError(s.t, err)
}

func (s server) send(flow string, contents ...string) {
	s.t.Helper()
	for _, content := range contents {
		require.NoError(s.t, s.Flow(flow).Send(s.t.Context(), "in", "", nil, strings.NewReader(content)))
	}
}

// receive takes one FlowFile from the port "out".
func (s server) receive(flow string) string {
	s.t.Helper()
	lease, err := s.Flow(flow).Lease(s.t.Context(), "out", 1, patience)
	require.NoError(s.t, err)
	require.NotNil(s.t, lease)
	require.NoError(s.t, s.Flow(flow).Acknowledge(s.t.Context(), "out", lease.ID))
	return string(lease.FlowFiles[0].Content)
}

// await polls a flow's status, each request for which must succeed.
func (s server) await(flow string, done func(engine.Status) bool) engine.Status {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		status, err := s.Flow(flow).Status(s.t.Context())
		require.NoError(s.t, err)
		if done(status) {
			return status
		}
		require.True(s.t, time.Now().Before(deadline), "the flow stayed at %+v", status)
	}
}

func (s server) metrics() string {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.URL+"/metrics", nil)
	require.NoError(s.t, err)
	request.Header.Set("Authorization", "Bearer "+harness.Token)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(s.t, err)
	return string(text)
}

func upperModule(t *testing.T) []byte { return testguests.Build(t, "./guests/examples/upper") }

// through is a flow that passes "in" through the processor "step" to "out".
func through(settings string) string {
	return `inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: step, ` + settings + `}
connections:
  - {from: in, to: step}
  - {from: step, relationships: [success], to: out}
`
}

func node(status engine.Status, path string) engine.NodeStatus {
	for _, node := range status.Nodes {
		if node.Path == path {
			return node
		}
	}
	return engine.NodeStatus{}
}

func assertContainsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.Contains(t, text, part)
	}
}
