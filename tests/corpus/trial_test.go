//go:build corpus

package corpus

import (
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/nifi"
)

// trial runs a corpus flow in which only paths and addresses are replaced. Its
// tenant has one directory and the loopback ports that the test hands out, so a
// place that a test forgets makes the flow invalid, and is never reached.
type trial struct {
	*flowtest.Rig
	t      *testing.T
	source string
	policy host.Policy
	// secrets has the parameters that NiFi left out of the file.
	secrets map[string]string
}

func newTrial(t *testing.T, pattern string) *trial {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(corpusPath(t, "flows"), pattern))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	source, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	return &trial{t: t, source: string(source), policy: host.Policy{Home: t.TempDir()}, secrets: map[string]string{}}
}

func (r *trial) replace(old, with string) {
	r.t.Helper()
	require.Contains(r.t, r.source, old)
	r.source = strings.ReplaceAll(r.source, old, with)
}

// move puts one of the flow's paths into the test's directory.
func (r *trial) move(path string) string {
	r.t.Helper()
	moved := filepath.Join(r.policy.Home, filepath.Base(path))
	r.replace(path, filepath.ToSlash(moved))
	return moved
}

// mock points one of the flow's origins at a server of the test's.
func (r *trial) mock(origin string, server *httptest.Server) {
	r.t.Helper()
	r.t.Cleanup(server.Close)
	r.replace(origin, server.URL)
	r.policy.Grants.HTTP = append(r.policy.Grants.HTTP, server.Listener.Addr().String())
}

// movePort gives a template's listener, and any client of it in the flow, a free port.
func (r *trial) movePort(old string) string {
	r.t.Helper()
	port := flowtest.FreePort(r.t)
	r.replace(">"+old+"<", ">"+port+"<")
	endpoint := net.JoinHostPort("127.0.0.1", port)
	r.source = strings.ReplaceAll(r.source, "localhost:"+old, endpoint)
	r.policy.Grants.Listen, r.policy.Grants.HTTP = append(r.policy.Grants.Listen, endpoint), append(r.policy.Grants.HTTP, endpoint)
	return port
}

// deploy imports the flow, and leaves it stopped.
func (r *trial) deploy() {
	r.t.Helper()
	r.Rig = flowtest.New(r.t, flowtest.WithTenant(engine.TenantConfig{Policy: r.policy}), flowtest.WithParameters(r.secrets))
	catalog := r.Tenant.NewCatalog(nil)
	defer catalog.Close()
	imported, err := nifi.Import([]byte(r.source), catalog)
	require.NoError(r.t, err)
	r.Deploy(string(imported.YAML))
}

// start starts all but the processors with these names. Many flows end in one
// that drops its input, so their output is what queues up before it.
func (r *trial) start(except ...string) {
	r.t.Helper()
	for _, node := range r.Status().Nodes {
		if !hasName(node.Path, except...) {
			require.NoError(r.t, r.Flow.Start(node.ID))
		}
	}
}

func hasName(path string, names ...string) bool {
	for _, name := range names {
		if strings.HasSuffix("/"+path, "/"+name) {
			return true
		}
	}
	return false
}

// queuedFor waits until at least so many FlowFiles are queued for processors of
// a name, and gives the first of each queue.
func (r *trial) queuedFor(name string, least int) (files []flowtest.File) {
	r.t.Helper()
	r.Await("FlowFiles for "+name, func() bool {
		files = nil
		for _, connection := range r.Status().Connections {
			if hasName(connection.To, name) {
				files = append(files, r.list(connection.ID)...)
			}
		}
		return len(files) >= least
	})
	return files
}

func (r *trial) list(connection string) (files []flowtest.File) {
	queue, err := r.Flow.Queue(connection, false)
	require.NoError(r.t, err)
	listed, _, err := queue.List("", 20)
	require.NoError(r.t, err)
	for _, file := range listed {
		require.NoError(r.t, queue.View(file.UUID, func(_ engine.FlowFile, content io.Reader) error {
			text, err := io.ReadAll(content)
			files = append(files, flowtest.File{Attributes: file.Attributes, Content: string(text)})
			return err
		}))
	}
	return files
}

// once triggers a source a single time.
func (r *trial) once(name string) {
	r.t.Helper()
	require.NoError(r.t, r.Flow.RunOnce(r.t.Context(), r.Node(name).ID))
}

func (r *trial) write(directory, name, content string) {
	r.t.Helper()
	require.NoError(r.t, os.MkdirAll(directory, 0o700))
	require.NoError(r.t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
}

// read gives the files below a directory, by their paths in it.
func (r *trial) read(directory string) map[string]string {
	r.t.Helper()
	files, tree := map[string]string{}, os.DirFS(directory)
	require.NoError(r.t, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		files[path] = string(content)
		return err
	}))
	return files
}

func (r *trial) post(port, body string) (status int, reply string) {
	r.t.Helper()
	r.AwaitListener(port)
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, "http://127.0.0.1:"+port, strings.NewReader(body))
	require.NoError(r.t, err)
	request.Close = true
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return response.StatusCode, string(text)
}
