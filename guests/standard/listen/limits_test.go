package listen_test

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

func TestBackPressureGives503AlsoAfterARestart(t *testing.T) {
	s := newSite(t).open(strings.Replace(listenFlow(""), "count: 100", "count: 1", 1))
	require.Equal(t, 200, s.post("first").status)
	for range 2 {
		refused := s.post("second")
		assert.Equal(t, 503, refused.status)
		assert.Equal(t, "1", refused.header.Get("Retry-After"))
		assert.Equal(t, 200, s.ask("GET", "/contentListener/healthcheck", "").status)
		s.Restart()
		s.AwaitListener(s.port)
	}
	assert.Equal(t, []string{"first"}, flowtest.Contents(s.Drain("out")))
	assert.Equal(t, 200, s.post("third").status)
}

func TestSlowClientsHoldUpNobodyAndLeaveNothing(t *testing.T) {
	s := newSite(t).open(listenFlow("Maximum Connections: 4"))
	cut := s.upload(1<<20, 200_000)
	chunks := s.dial("POST /contentListener HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n")
	assert.Equal(t, 200, s.post("quick").status)
	for _, conn := range []*net.TCPConn{cut, chunks} {
		require.NoError(t, conn.CloseWrite())
		assert.Equal(t, 400, statusOn(t, conn))
	}

	silent := s.dial("POST /cont")
	for range 5 {
		s.dial("")
	}
	assert.Equal(t, 200, s.post("still").status, "silent connections give way")
	answer, _ := io.ReadAll(silent)
	assert.Empty(t, answer)
	assert.Equal(t, 431, s.post("", "Large", strings.Repeat("x", 9000)).status)

	s.open(listenFlow("Client Timeout: 100 ms"))
	assert.Equal(t, 408, statusOn(t, s.upload(1<<20, 200_000)))
	assert.Equal(t, 408, statusOn(t, s.dial("POST /contentListener HTTP/1.1\r\nHo")))
	assert.Equal(t, []string{"quick", "still"}, flowtest.Contents(s.Drain("out")))
}

func TestARefusedBodyIsNotTakenForARequest(t *testing.T) {
	s := newSite(t).open(listenFlow(""))
	smuggled := strings.Repeat("x", 9000) + "POST /contentListener HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n"
	answers, _ := io.ReadAll(s.dial("POST /other HTTP/1.1\r\nHost: a\r\nContent-Length: 9062\r\n\r\n" + smuggled))
	assert.Equal(t, 1, strings.Count(string(answers), "HTTP/1.1 "))
	assert.Empty(t, s.Drain("out"))
}

func TestAPortIsFreedAndABusyOneIsReportedOnce(t *testing.T) {
	s := newSite(t).open(listenFlow(""))
	s.dial("")
	require.NoError(t, s.Flow.Stop(""))
	rival, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+s.port)
	require.NoError(t, err, "a stop frees the port")

	before := s.Node("listen").Triggers
	s.Start()
	s.Await("a second try", func() bool { return s.Node("listen").Triggers > before+2 })
	require.NoError(t, rival.Close())
	s.AwaitListener(s.port)
	assert.Equal(t, 1, strings.Count(s.Logs(), "cannot listen on 127.0.0.1:"+s.port+": the port is in use"))

	old := s.port
	s.port = flowtest.FreePort(t)
	s.open(listenFlow(""))
	assert.Equal(t, 200, s.post("moved").status)
	s.port = old
	_, err = s.try("POST", "/contentListener", "")
	assert.ErrorContains(t, err, "refused")
}

func TestATenantListensOnlyWhereItMay(t *testing.T) {
	port := flowtest.FreePort(t)
	s := newSite(t, flowtest.WithTenant(engine.TenantConfig{Policy: host.Policy{Grants: flow.Grants{Listen: []string{"localhost:" + port}}}}))
	for _, properties := range []string{"Hostname: 127.0.0.2", "Listening Port for Health Check Requests: " + s.port} {
		assert.ErrorContains(t, s.Problems(strings.ReplaceAll(listenFlow(properties), "PORT", port)), "the admin must add")
	}
	s.Deploy(strings.ReplaceAll(listenFlow(""), "PORT", `"${literal(`+s.port+`)}"`))
	s.Start()
	s.Await("the refusal of a computed port", func() bool { return strings.Contains(s.Logs(), "the tenant may not listen on") })

	s.port = port
	assert.Equal(t, 200, s.open(listenFlow("")).post("").status)
}

func TestConnectionsAndBodiesCountTowardTheTenant(t *testing.T) {
	s := newSite(t, flowtest.WithTenant(engine.TenantConfig{Policy: host.Policy{Operator: true}, DiskBytes: 4 << 20})).open(listenFlow(""))
	assert.Equal(t, 413, statusOn(t, s.upload(8<<20, 40_000)))

	for range 20 {
		s.dial("")
	}
	s.Await("the connections to be charged", func() bool { return s.Tenant.Usage().Memory.Host >= 20*96<<10 })
	require.NoError(t, s.Flow.Stop(""))
	assert.Less(t, s.Tenant.Usage().Memory.Host, int64(96<<10))
}
