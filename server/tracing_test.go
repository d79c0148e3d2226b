package server

import (
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weirflow/weir/runtime/otlp"
)

const (
	callerTrace, callerSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	callerParent            = "00-" + callerTrace + "-" + callerSpan + "-01"
)

// fieldsAt follows field numbers down a protobuf message.
func fieldsAt(t *testing.T, message []byte, path ...protowire.Number) (found [][]byte) {
	if len(path) == 0 {
		return [][]byte{message}
	}
	for len(message) > 0 {
		number, _, length := protowire.ConsumeField(message)
		require.Positive(t, length)
		if number == path[0] {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			found = append(found, fieldsAt(t, value, path[1:]...)...)
		}
		message = message[length:]
	}
	return found
}

// callingFlow posts to a server, and gives its URL what each request's traceparent was.
func callingFlow(t *testing.T, r *rig) <-chan string {
	seen := make(chan string, 10)
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { seen <- request.Header.Get("Traceparent") }))
	t.Cleanup(remote.Close)
	r.do("PATCH", home, fmt.Sprintf(`{"grants": {"http": [%q]}}`, remote.Listener.Addr())).want(200)
	r.run(pipe, fmt.Sprintf(`inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: call, type: InvokeHTTP, properties: {HTTP Method: POST, HTTP URL: %q}, autoTerminate: [Response, Retry, No Retry, Failure]}
connections:
  - {from: in, to: call}
  - {from: call, relationships: [Original], to: out}
`, remote.URL+"/?key=hush"))
	return seen
}

func TestATraceGoesFromAPortThroughTheFlowToAnotherServer(t *testing.T) {
	var exported lockedBuffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		assert.Equal(t, "/v1/traces a b", request.URL.Path+" "+request.Header.Get("Key"))
		if body, err := gzip.NewReader(request.Body); assert.NoError(t, err) {
			_, _ = io.Copy(&exported, body)
		}
	}))
	defer collector.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "key=a%20b")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	var flush func()
	r := newRig(t, func(r *rig) { r.settings.Tracer, flush = otlp.Start("1", r.settings.Logger) })
	seen := callingFlow(t, r)
	r.do("POST", pipe+"/ports/in?note=hush", "hush", "traceparent", callerParent).want(202)
	attributes := r.receive(pipe, 1)[0].Attributes
	r.as("").do("GET", home+"/flows", nil, "traceparent", callerParent).want(401)
	r.stop()
	flush()

	type span struct{ name, id, parent string }
	var spans []span
	for _, encoded := range fieldsAt(t, []byte(exported.String()), 1, 2, 2) {
		field := func(number protowire.Number) []byte { return slices.Concat(fieldsAt(t, encoded, number)...) }
		if hex.EncodeToString(field(1)) == callerTrace {
			spans = append(spans, span{string(field(5)), hex.EncodeToString(field(2)), hex.EncodeToString(field(4))})
		}
	}
	require.Len(t, spans, 2)
	if spans[0].parent != callerSpan {
		slices.Reverse(spans)
	}
	request, trigger := spans[0], spans[1]
	assert.Equal(t, []span{{"POST " + portPath, request.id, callerSpan}, {"call", trigger.id, request.id}}, spans)
	assert.Equal(t, "00-"+callerTrace+"-"+request.id+"-01", attributes["traceparent"])
	assert.Equal(t, "00-"+callerTrace+"-"+trigger.id+"-01", <-seen)
	assert.NotRegexp(t, "hush|"+adminToken, exported.String())
}

func TestWithoutTracesNothingIsPassedOn(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "collector")
	r := newRig(t, func(r *rig) { r.settings.Tracer, _ = otlp.Start("1", r.settings.Logger) })
	assert.Contains(t, r.logs.String(), "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL")
	seen := callingFlow(t, r)
	r.do("POST", pipe+"/ports/in", "text", "traceparent", callerParent).want(202)
	assert.NotContains(t, r.receive(pipe, 1)[0].Attributes, "traceparent")
	assert.Empty(t, <-seen)
}
