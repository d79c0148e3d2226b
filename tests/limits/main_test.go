//go:build linux

package limits

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/guests/testguests/puppet"
	"github.com/weirflow/weir/tests/internal/harness"
)

const (
	mebibyte = 1 << 20
	// memoryCap is the kernel's limit on all that the server maps for writing.
	memoryCap = 1024 * mebibyte
	// tenantMemory allows a session 32 MiB, and an instance 64 MiB.
	tenantMemory = 128 * mebibyte
	// mostMemory is what a case may add to resident memory. It has room for garbage.
	mostMemory = tenantMemory * 3 / 2
	// keptMemory is how much the server may have grown once a case is over. The
	// store keeps its caches and write buffers.
	keptMemory = 64 * mebibyte
	// patience keeps a fault from hanging a test. Nothing is expected to come near it.
	patience = time.Minute
)

// server is the one that all cases share.
type server struct {
	*harness.Server
	bystander *tenant
	// rested is its resident memory before the first case.
	rested  int64
	tenants atomic.Int32
}

func TestLimitsHold(t *testing.T) {
	s := serve(t)
	t.Run("uploads", s.testUploads)
	t.Run("guests", s.testGuests)
	t.Run("sessions", s.testSessions)
	t.Run("services", s.testServices)
	t.Run("records", s.testRecords)
	t.Run("requests", s.testRequests)
	require.NotContains(t, s.Output(), "a host function ")
	require.NoError(t, s.Stop(unix.SIGTERM))
}

func serve(t *testing.T) *server {
	dir := t.TempDir()
	weir := filepath.Join(dir, "weir")
	require.NoError(t, harness.Make(dir, "weir"))
	// The built-ins could not be compiled under the limits below.
	output, err := exec.CommandContext(t.Context(), weir, "components").CombinedOutput()
	require.NoError(t, err, "%s", output)

	started, err := harness.Serve(weir, filepath.Join(dir, "data"),
		"--tenant-memory", fmt.Sprint(tenantMemory, "B"), "--tenant-disk", "64MiB", "--max-traps", "1", "--max-session-flowfiles", "100000",
		"--max-trigger-time", "3s", "--max-wait", "1s", "--stall-timeout", "2s",
		"--max-module-size", "4MiB", "--max-compile-time", "5s", "--max-compile-memory", "128MiB")
	require.NoError(t, err)
	t.Cleanup(func() {
		if started.Kill(); t.Failed() {
			printed := started.Output()
			t.Logf("The server's last words:\n%s", printed[max(0, len(printed)-2000):])
		}
	})
	require.NoError(t, unix.Prlimit(started.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))

	s := &server{Server: started}
	s.bystander = s.newTenant(t, "{}")
	s.bystander.start(t, puppet.Module(), puppetFlow("", ""))
	s.checkAlive(t)
	// The code of the built-ins is loaded at their first use, and stays.
	builtIn := s.newTenant(t, "{}")
	builtIn.start(t, nil, through("", "type: UpdateAttribute"))
	builtIn.pass(t, "")
	s.rested = s.resident(t)
	return s
}

func (s *server) resident(t *testing.T) int64 {
	bytes, err := s.Memory("VmRSS")
	require.NoError(t, err, "the server must be running")
	return bytes
}

// checkAlive sends a FlowFile through another tenant's flow.
func (s *server) checkAlive(t *testing.T) {
	var script puppet.Script
	script.Do("transfer", puppet.Input, "success")
	s.bystander.pass(t, script.End(0))
}

// watch runs one case. The server must stay near a tenant's quota meanwhile,
// serve others afterwards, and give the memory back.
func (s *server) watch(t *testing.T, name string, misbehave func(t *testing.T)) {
	t.Run(name, func(t *testing.T) {
		before, done, peaks := s.resident(t), make(chan struct{}), make(chan int64, 1)
		go func() {
			for peak := before; ; time.Sleep(2 * time.Millisecond) {
				now, _ := s.Memory("VmRSS") // a dead server is noticed below
				select {
				case <-done:
					peaks <- max(peak, now)
					return
				default:
					peak = max(peak, now)
				}
			}
		}()
		func() {
			defer close(done)
			misbehave(t)
		}()
		peak := <-peaks
		s.checkAlive(t)
		await(t, "resident memory to return", func() (bool, any) {
			grown := s.resident(t) - s.rested
			return grown < keptMemory, fmt.Sprint(grown/mebibyte, " MiB more than at first")
		})
		t.Logf("resident MiB: %d before, %d at most, %d after", before/mebibyte, peak/mebibyte, s.resident(t)/mebibyte)
		require.Less(t, peak-before, int64(mostMemory))
	})
}

func await(t *testing.T, what string, check func() (done bool, state any)) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		done, state := check()
		if done {
			return
		}
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s: %+v", what, state)
	}
}

// tenant acts with an editor's token.
type tenant struct {
	*client.Client
	url, token string
}

func (s *server) newTenant(t *testing.T, settings string) *tenant {
	name := fmt.Sprint("stranger", s.tenants.Add(1))
	operator := &tenant{url: s.URL + "/api/v1/tenants/" + name, token: harness.Token}
	status, answer := operator.request(t, http.MethodPut, "", strings.NewReader(settings))
	require.Equal(t, http.StatusCreated, status, answer)
	_, answer = operator.request(t, http.MethodPost, "/tokens", strings.NewReader(`{"role": "editor"}`))
	var minted struct{ Token string }
	require.NoError(t, json.Unmarshal([]byte(answer), &minted))
	t.Cleanup(func() { _ = s.Tenant(name).Delete(context.Background(), true) }) // the server may have ended
	return &tenant{client.New(s.URL, name, minted.Token), operator.url, minted.Token}
}

func (n *tenant) request(t *testing.T, method, path string, body io.Reader, headers ...string) (status int, text string) {
	request, err := http.NewRequestWithContext(t.Context(), method, n.url+path, body)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+n.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	return answer.StatusCode, string(content)
}

func (n *tenant) flow() client.Flow { return n.Flow("f") }

// start uploads the module m, if there is one, and runs the flow f.
func (n *tenant) start(t *testing.T, wasm []byte, source string) {
	if wasm != nil {
		_, err := n.PutModule(t.Context(), "m", wasm)
		require.NoError(t, err)
	}
	status, answer := n.request(t, http.MethodPut, "/flows/f", strings.NewReader(source))
	require.Equal(t, http.StatusCreated, status, answer)
	_, err := n.flow().Start(t.Context(), "")
	require.NoError(t, err)
}

func (n *tenant) send(t *testing.T, content string) {
	require.NoError(t, n.flow().Send(t.Context(), "in", "", nil, strings.NewReader(content)))
}

// pass sends a FlowFile, and takes it from the other end.
func (n *tenant) pass(t *testing.T, content string) {
	n.send(t, content)
	lease, err := n.flow().Lease(t.Context(), "out", 1, patience)
	require.NoError(t, err)
	require.NotNil(t, lease, "the flow must go on")
	require.NoError(t, n.flow().Acknowledge(t.Context(), "out", lease.ID))
}

// expectFailure waits for the flow's status to name an error. The input must
// still be there, and the tenant must have paid for the work.
func (n *tenant) expectFailure(t *testing.T, want string) {
	await(t, "the error "+want, func() (bool, any) {
		status, err := n.flow().Status(t.Context())
		require.NoError(t, err)
		var said []string
		for _, node := range status.Nodes {
			said = append(said, node.Reason)
			for _, bulletin := range node.Bulletins {
				said = append(said, bulletin.Message)
			}
		}
		text := strings.Join(said, "\n")
		if !strings.Contains(text, want) {
			require.Zero(t, status.Quarantined, "wanted %q, but it failed with:\n%s", want, text)
			return false, text
		}
		return true, text
	})
	status, err := n.flow().Stop(t.Context(), "")
	require.NoError(t, err)
	require.EqualValues(t, 1, status.Queued+status.Quarantined, "the input is neither lost nor doubled")
	info, err := n.Info(t.Context())
	require.NoError(t, err)
	require.Positive(t, info.Usage.CPUSeconds)
	require.Zero(t, info.Usage.HostBytes, "the session's memory is given back")
}

// through is a flow that passes "in" through one processor to "out".
func through(services, settings string) string {
	return `services: [` + services + `]
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: step, ` + settings + `}
connections:
  - {from: in, to: step}
  - {from: step, relationships: [success], to: out}
`
}

func puppetFlow(services, settings string) string {
	return through(services, "type: Puppet, module: m, "+settings)
}
