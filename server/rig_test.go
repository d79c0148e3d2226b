package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

func TestMain(m *testing.M) {
	sandbox.RunChildIfAsked()
	os.Exit(m.Run())
}

const (
	adminToken = "the-admin-token"
	home       = "/api/v1/tenants/default"
	pipe       = home + "/flows/pipe"
	patience   = 30 * time.Second
)

// pipeFlow has one connection, so what is sent can be leased at once.
const pipeFlow = `inputPorts: [{name: in}]
outputPorts: [{name: out}]
connections:
  - {name: line, from: in, to: out}
`

// tagFlow runs a tagger, with these further settings.
func tagFlow(module, settings string) string {
	return fmt.Sprintf(`# A comment that must survive.
inputPorts: [{name: in}]
outputPorts: [{name: out}]
connections:
  - {name: before, from: in, to: tag}
  - {name: after, from: tag, relationships: [success], to: out}
processors:
  - name: tag
    type: Tag
    module: %s
    %s
`, module, settings)
}

// rig is a server on a loopback listener, and a client of it.
type rig struct {
	*client
	settings workspace.Settings
	space    workspace.Options
	options  Options
	logs     lockedBuffer
	// prepare runs between New and Serve.
	prepare func(*Server)

	runtime *workspace.Runtime
	server  *Server
	served  chan error
}

func newRig(t testing.TB, configure ...func(*rig)) *rig {
	r := &rig{
		client:   &client{t: t, token: adminToken, address: new(string), http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}},
		settings: workspace.Settings{DataDir: t.TempDir()},
		space:    workspace.Options{AdminToken: adminToken},
	}
	r.settings.Logger = slog.New(slog.NewTextHandler(&r.logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	for _, change := range configure {
		change(r)
	}
	r.start()
	t.Cleanup(func() {
		r.stop()
		if t.Failed() {
			t.Log(r.logs.String())
		}
	})
	return r
}

func (r *rig) start() {
	var err error
	r.runtime, err = workspace.OpenRuntime(context.Background(), r.settings)
	require.NoError(r.t, err)
	space, err := workspace.Open(context.Background(), r.runtime, r.space)
	require.NoError(r.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	*r.address, r.server, r.served = listener.Addr().String(), New(space, r.options), make(chan error, 1)
	if r.prepare != nil {
		r.prepare(r.server)
	}
	go func() { r.served <- r.server.Serve(listener) }()
}

func (r *rig) stop() {
	if r.server == nil {
		return
	}
	r.http.CloseIdleConnections()
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = r.server.Shutdown(ctx)
	require.NoError(r.t, <-r.served)
	require.NoError(r.t, r.runtime.Close())
	r.server = nil
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type client struct {
	t       testing.TB
	address *string
	token   string
	http    *http.Client
}

func (c *client) as(token string) *client {
	other := *c
	other.token = token
	return &other
}

// mint makes a token of a tenant and returns a client that uses it.
func (c *client) mint(tenant, request string) *client {
	return c.as(decode[workspace.NewToken](c.do("POST", "/api/v1/tenants/"+tenant+"/tokens", request).want(201)).Token)
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   string
	// headOnly is set for the answer to a HEAD, which has no body.
	headOnly bool
}

// open sends a request whose body is nil, text, bytes or a reader, which goes in chunks.
func (c *client) open(method, path string, body any, headers ...string) (*http.Response, error) {
	var content io.Reader
	switch body := body.(type) {
	case string:
		content = strings.NewReader(body)
	case []byte:
		content = bytes.NewReader(body)
	case io.Reader:
		content = io.MultiReader(body)
	}
	request, err := http.NewRequest(method, "http://"+*c.address+path, content)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.http.Do(request)
}

func (c *client) do(method, path string, body any, headers ...string) *answer {
	c.t.Helper()
	response, err := c.open(method, path, body, headers...)
	require.NoError(c.t, err)
	return readAnswer(c.t, response)
}

func readAnswer(t testing.TB, response *http.Response) *answer {
	t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	a := &answer{t: t, status: response.StatusCode, header: response.Header, body: string(body), headOnly: response.Request != nil && response.Request.Method == http.MethodHead}
	holdToContract(t, response.Request, a)
	return a
}

func (c *client) get(path string) *answer {
	c.t.Helper()
	return c.do("GET", path, nil).want(200)
}

func (a *answer) want(status int, texts ...string) *answer {
	a.t.Helper()
	require.Equal(a.t, status, a.status, a.body)
	body := a.body
	if status >= 400 && !a.headOnly {
		require.Equal(a.t, problemType, a.header.Get("Content-Type"))
		refusal := decode[problem](a)
		require.Equal(a.t, status, refusal.Status)
		body = refusal.Detail + "\n" + refusal.Problems.Error()
	}
	for _, text := range texts {
		require.Contains(a.t, body, text)
	}
	return a
}

func decode[T any](a *answer) (value T) {
	a.t.Helper()
	decoder := json.NewDecoder(strings.NewReader(a.body))
	decoder.DisallowUnknownFields()
	require.NoError(a.t, decoder.Decode(&value), a.body)
	return value
}

// run creates a flow and starts it.
func (c *client) run(flow, source string) {
	c.t.Helper()
	c.do("PUT", flow, source).want(201)
	c.do("POST", flow+"/start", nil).want(200)
}

func (c *client) send(flow string, contents ...string) (uuids []string) {
	c.t.Helper()
	for _, content := range contents {
		uuids = append(uuids, decode[receipt](c.do("POST", flow+"/ports/in", content).want(202)).UUIDs...)
	}
	return uuids
}

func (c *client) lease(flow, query string) lease {
	c.t.Helper()
	return decode[lease](c.do("POST", flow+"/ports/out/leases?"+cmp.Or(query, "wait=30s"), nil).want(200))
}

// receive waits for FlowFiles and acknowledges them.
func (c *client) receive(flow string, count int) (files []leasedFlowFile) {
	c.t.Helper()
	for len(files) < count {
		taken := c.lease(flow, fmt.Sprintf("wait=30s&max=%d", count-len(files)))
		c.do("DELETE", flow+"/ports/out/leases/"+taken.Lease, nil).want(204)
		files = append(files, taken.FlowFiles...)
	}
	return files
}

// process passes one FlowFile through a flow and returns its attributes.
func (c *client) process(flow string) map[string]string {
	c.t.Helper()
	c.send(flow, "probe")
	return c.receive(flow, 1)[0].Attributes
}

func contents(files []leasedFlowFile) (texts []string) {
	for _, file := range files {
		texts = append(texts, string(file.Content))
	}
	return texts
}

func (c *client) status(flow string) engine.Status {
	c.t.Helper()
	return decode[engine.Status](c.get(flow + "/status"))
}

func (c *client) node(flow, id string) engine.NodeStatus {
	c.t.Helper()
	for _, node := range c.status(flow).Nodes {
		if node.ID == id {
			return node
		}
	}
	require.FailNow(c.t, "no such node", id)
	return engine.NodeStatus{}
}

func (c *client) await(what string, condition func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		require.True(c.t, time.Now().Before(deadline), "waiting for %s", what)
	}
}

// socket speaks HTTP by hand.
type socket struct {
	*net.TCPConn
	t      testing.TB
	reader *bufio.Reader
}

func (c *client) dial() *socket {
	conn, err := net.Dial("tcp", *c.address)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(c.t, conn.SetDeadline(time.Now().Add(patience)))
	return &socket{TCPConn: conn.(*net.TCPConn), t: c.t, reader: bufio.NewReader(conn)}
}

func (c *client) head(method, path string, headers ...string) string {
	lines := append([]string{method + " " + path + " HTTP/1.1", "Host: weir", "Authorization: Bearer " + c.token}, headers...)
	return strings.Join(lines, "\r\n") + "\r\n\r\n"
}

func (s *socket) write(text string) *socket {
	s.t.Helper()
	_, err := io.WriteString(s, text)
	require.NoError(s.t, err)
	return s
}

func (s *socket) answer() *answer {
	s.t.Helper()
	response, err := http.ReadResponse(s.reader, nil)
	require.NoError(s.t, err)
	return readAnswer(s.t, response)
}

// rest is all that the server sends before it closes the connection.
func (s *socket) rest() string {
	s.t.Helper()
	rest, err := io.ReadAll(s.reader)
	require.NoError(s.t, err)
	return string(rest)
}
