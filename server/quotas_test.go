package server

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/workspace"
)

func TestCountsAreHeldToTheirQuotas(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home, `{"quotas": {"flows": 2, "modules": 1, "connections": 3, "components": 6}}`).want(200)
	const second = home + "/flows/second"
	r.do("PUT", module, tagger{version: "1"}.wasm()).want(201)
	r.do("PUT", module, tagger{version: "2"}.wasm()).want(200)
	r.do("PUT", pipe, tagFlow("m", "")).want(201)
	r.restart()
	r.do("PUT", second+"?dryRun", tagFlow("m", "")).want(409, `4 connections, and its quota "connections" is 3`)
	r.do("PUT", second, pipeFlow+"funnels: [{name: a}, {name: b}]").want(409, `quota "components" is 6`)
	r.do("PUT", second, pipeFlow).want(201)
	// Neither refusal waits for the body.
	r.dial().write(r.head("PUT", home+"/flows/third", "Transfer-Encoding: chunked")).answer().want(409, `quota "flows" is 2`)
	r.dial().write(r.head("PUT", home+"/modules/more", "Transfer-Encoding: chunked")).answer().want(409, `quota "modules" is 1`)
	usage := decode[workspace.TenantInfo](r.get(home)).Usage
	assert.Equal(t, []int{2, 1, 3, 5}, []int{usage.Flows, usage.Modules, usage.Connections, usage.Components})

	r.do("PATCH", home, `{"quotas": {"flows": 1, "connections": 1}}`).want(200)
	r.do("PUT", pipe, pipeFlow).want(200)
	r.do("POST", pipe+"/revisions/1/rollback", nil).want(409, `"connections"`)
}

func TestTheRequestRateBindsOneTenant(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	r.do("PUT", acme, `{"quotas": {"requestRate": 4}}`).want(201)
	busy, admin, neighbour := r.mint("acme", `{"role": "viewer"}`), r.mint("acme", `{"role": "admin"}`), r.mint("default", `{"role": "viewer"}`)
	passes := func(count int) {
		for range count {
			busy.get("/api/v1/whoami")
		}
		assert.NotEmpty(t, busy.do("GET", acme, nil).want(429, `"requestRate" is 4`).header.Get("Retry-After"))
	}
	passes(4)
	clock.Advance(time.Second / 2)
	passes(2)
	neighbour.get(home)
	r.get(acme)

	for range 10 {
		busy.do("GET", acme+"/tokens", nil).want(429)
	}
	admin.do("GET", acme, nil).want(429)
	for _, token := range decode[[]workspace.TokenInfo](admin.get(acme + "/tokens")) {
		if token.Role == workspace.RoleViewer {
			admin.do("DELETE", acme+"/tokens/"+token.ID, nil).want(204)
		}
	}
	busy.do("GET", acme, nil).want(401)
}

func TestATenantHoldsOnlyItsShareOfConnections(t *testing.T) {
	r := newRig(t)
	r.do("PUT", acme, `{"quotas": {"httpConnections": 2}}`).want(201)
	ask := r.mint("acme", `{"role": "viewer"}`).head("GET", acme)
	first, second := r.dial(), r.dial()
	for _, s := range []*socket{first, second, first} {
		s.write(ask).answer().want(200)
	}
	refused := r.dial().write(ask)
	refused.answer().want(429, `"httpConnections" is 2`)
	assert.Empty(t, refused.rest())

	// A proxy uses one connection for many tenants.
	second.write(r.mint("default", `{"role": "viewer"}`).head("GET", home)).answer().want(200)
	r.dial().write(ask).answer().want(200)
	assert.NoError(t, first.Close())
	r.await("a free connection", func() bool { return decode[workspace.TenantInfo](r.get(acme)).Usage.HTTPConnections == 1 })
}

func TestStrangersCannotTakeEveryConnection(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.MaxConnections = 100 })
	known, oldest := r.dial(), r.dial()
	known.write(r.head("GET", home)).answer().want(200)
	for range 150 {
		r.dial()
	}
	r.dial().write(r.head("GET", home)).answer().want(200)
	known.write(r.head("GET", home)).answer().want(200)
	assert.Empty(t, oldest.rest())
}

func TestListenersHaveTheTenantsQuotasOnceMore(t *testing.T) {
	clock, port := clockwork.NewFakeClock(), flowtest.FreePort(t)
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	r.do("PUT", home, `{"quotas": {"requestRate": 2, "httpConnections": 1}, "grants": {"listen": ["127.0.0.1:`+port+`"]}}`).want(200)
	member := r.mint("default", `{"role": "viewer"}`)
	r.run(pipe, "processors: [{name: p, type: ListenHTTP, properties: {Listening Port: "+port+"}, autoTerminate: [success]}]")
	ask := func() (conn net.Conn, status int) {
		require.Eventually(t, func() bool {
			conn, _ = new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port)
			return conn != nil
		}, flowtest.Patience, time.Millisecond)
		t.Cleanup(func() { _ = conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(flowtest.Patience)))
		_, _ = io.WriteString(conn, "GET /contentListener/healthcheck HTTP/1.1\r\nHost: a\r\n\r\n")
		_, _ = fmt.Fscanf(conn, "HTTP/1.1 %d", &status)
		return conn, status
	}
	var conns []net.Conn
	for _, want := range []int{200, 200, 429} {
		conn, status := ask()
		for status == 503 || status == 0 { // the one before has not come to rest yet
			conn, status = ask()
		}
		assert.Equal(t, want, status)
		conns = append(conns, conn)
	}
	_, err := io.ReadAll(conns[0])
	require.NoError(t, err, "it gave way to the second")
	member.get("/api/v1/whoami")
}

func TestEveryTenantHasARequestRate(t *testing.T) {
	assert.Equal(t, 20_000, decode[workspace.TenantInfo](newRig(t).get(home)).Quotas.RequestRate)
}

// wideFlow has processors that each use the parameter x.
func wideFlow(parameter string, processors, tasks int) string {
	text := fmt.Sprintf("parameters: {x: %s}\nprocessors:\n", parameter)
	for i := range processors {
		text += fmt.Sprintf("  - {name: p%d, type: GenerateFlowFile, concurrentTasks: %d, properties: {k: '#{x}'}, autoTerminate: [success]}\n", i, tasks)
	}
	return text
}

func TestFlowsAreHeldToAPartOfTheMemoryQuota(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home, `{"quotas": {"memory": "64 MiB"}}`).want(200)
	const refusal = `quota "memory" allows them 16 MiB`
	r.do("PUT", pipe, wideFlow("'"+strings.Repeat("${a}", 10_000)+"'", 14, 1)).want(409, refusal)
	r.do("PUT", pipe, wideFlow("a", 1, 1000)).want(201)
	r.restart()
	r.do("PUT", home+"/flows/more", wideFlow("a", 1, 1000)).want(409, refusal)

	file := filepath.Join(r.settings.DataDir, "tenants", "default", "x")
	require.NoError(t, os.WriteFile(file, []byte("a"), 0o600))
	r.do("PUT", pipe, wideFlow("{file: x}", 20, 1)).want(200)
	require.NoError(t, os.WriteFile(file, make([]byte, 1<<20), 0o600))
	r.restart()
	r.do("GET", pipe+"/status", nil).want(409) // unlike the list, this waits for a slow load
	r.get(home+"/flows").want(200, "allows them 16 MiB")
}

func TestNoGrantReachesTheServersOwnProcess(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home, `{"grants": {"files": ["/"]}}`).want(200)
	r.do("PUT", pipe, wideFlow("{file: /proc/self/comm}", 1, 1)).want(422, "the server's own")
}

func TestARevokedTokenKeepsNothingOfItsTenant(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	editor := r.mint("default", `{"role": "editor"}`)
	const size = 32 << 20 // more than the sockets hold
	uuid := r.send(pipe, strings.Repeat("x", size))[0]
	idle := r.dial().write(editor.head("GET", home))
	idle.answer().want(200)
	download := r.dial().write(editor.head("GET", pipe+"/connections/line/queue/"+uuid+"/content"))
	_, err := download.reader.Peek(1)
	require.NoError(t, err)
	upload := r.dial().write(editor.head("PUT", pipe, "Transfer-Encoding: chunked"))
	connections := func() int { return decode[workspace.TenantInfo](r.get(home)).Usage.HTTPConnections }
	r.await("three connections", func() bool { return connections() == 3 })

	id := decode[[]workspace.TokenInfo](r.get(home + "/tokens"))[0].ID
	r.do("DELETE", home+"/tokens/"+id, nil).want(204)
	idle.write(editor.head("GET", "/healthz")).answer().want(200)
	upload.write("1000\r\n" + strings.Repeat("#", 0x1000) + "\r\n").answer().want(401)
	require.NoError(t, upload.Close())
	assert.Less(t, len(download.rest()), size)
	r.await("no connection", func() bool { return connections() == 0 })
}

func TestATenantHasFewLargeAnswersInMemory(t *testing.T) {
	release := make(chan struct{})
	var began atomic.Int32
	r := newRig(t, func(r *rig) {
		r.prepare = func(s *Server) {
			large := make([]byte, 32<<20)
			s.register(&route{method: "GET", path: "/large", permission: view, handle: func(r *request) error {
				began.Add(1)
				return r.bytes(binaryType, large)
			}})
		}
	})
	viewer, admin := r.mint("default", `{"role": "viewer"}`), r.mint("default", `{"role": "admin"}`)
	var readers sync.WaitGroup
	for range turnsPerTenant + 2 {
		reader := r.dial().write(viewer.head("GET", "/large"))
		readers.Go(func() {
			<-release
			_ = reader.Close()
		})
	}
	r.await("all requests", func() bool {
		return began.Load() >= turnsPerTenant && decode[workspace.TenantInfo](r.get(home)).Usage.HTTPConnections == turnsPerTenant+2
	})
	impatient := r.dial().write(viewer.head("GET", "/large"))
	require.NoError(t, impatient.CloseWrite())
	impatient.answer().want(429, "under way")
	admin.get(home + "/tokens")
	assert.EqualValues(t, turnsPerTenant, began.Load())
	close(release)
	readers.Wait()
	for range turnsPerTenant + 1 {
		viewer.do("HEAD", "/large", nil).want(200)
	}
	assert.Len(t, viewer.get("/large").body, 32<<20)
}
