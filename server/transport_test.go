package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/workspace"
)

func TestCutUploadsAreNeverAcknowledged(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	cut := func(head, body string) {
		t.Helper()
		s := r.dial().write(head + body)
		require.NoError(t, s.CloseWrite())
		if said := s.rest(); said != "" {
			require.Contains(t, said, "HTTP/1.1 400", "%q", head+body[:min(len(body), 50)])
		}
	}
	for _, size := range []int{100, prefetched + 100, smallContent + 100, 3 << 20} {
		for _, sent := range []int{0, size / 2, size - 1} {
			cut(r.head("POST", pipe+"/ports/in", fmt.Sprint("Content-Length: ", size)), strings.Repeat("x", sent))
		}
	}
	const chunks = "5\r\nhello\r\n6\r\n world\r\n0\r\n\r\n"
	chunked := r.head("POST", pipe+"/ports/in", "Transfer-Encoding: chunked")
	for length := range len(chunks) {
		cut(chunked, chunks[:length])
	}
	// A stream that is cut between two FlowFiles looks whole from inside.
	one := packages(t, strings.Repeat("x", 2*prefetched))
	cut(r.head("POST", pipe+"/ports/in", "Content-Type: "+flowfilev3.MediaType, fmt.Sprint("Content-Length: ", 2*len(one))), string(one))
	// A flow that is cut after a line is still valid YAML.
	padded := pipeFlow + strings.Repeat("# more\n", prefetched)
	cut(r.head("PUT", home+"/flows/cut", fmt.Sprint("Content-Length: ", len(padded)+1)), padded)

	r.do("GET", home+"/flows/cut", nil).want(404)
	assert.Zero(t, r.status(pipe).Queued)
	r.dial().write(chunked + chunks).answer().want(202)
	assert.Equal(t, []string{"hello world"}, contents(r.receive(pipe, 1)))
}

func TestAnUnreadBodyIsNeverRunAsARequest(t *testing.T) {
	r := newRig(t)
	hidden := r.head("PUT", "/api/v1/tenants/hidden", "Content-Length: 0")
	stranger := r.as("wrong")
	for _, path := range []string{pipe + "/ports/in", "/nowhere"} {
		for _, body := range []string{strings.Repeat("x", prefetched) + hidden, strings.Repeat("x", 1<<20) + hidden} {
			s := r.dial().write(stranger.head("POST", path, fmt.Sprint("Content-Length: ", len(body))) + body)
			assert.Contains(t, []int{401, 404}, s.answer().status)
			assert.Empty(t, s.rest())
		}
		s := r.dial().write(stranger.head("POST", path, "Transfer-Encoding: chunked") + hidden)
		assert.Contains(t, []int{401, 404}, s.answer().status)
		assert.Empty(t, s.rest())
	}

	// A small one is skipped, and the connection goes on.
	s := r.dial().write(stranger.head("POST", pipe+"/ports/in", fmt.Sprint("Content-Length: ", len(hidden))) + hidden)
	s.answer().want(401)
	s.write(r.head("GET", "/api/v1/tenants/hidden")).answer().want(404)
}

func TestExpectContinueDoesNotBypassTheHandler(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	for token, status := range map[string]int{"wrong": 401, adminToken: 202} {
		s := r.dial().write(r.as(token).head("POST", pipe+"/ports/in", "Expect: 100-continue", "Content-Length: 2"))
		s.answer().want(100)
		s.write("hi").answer().want(status)
		s.write(r.as("wrong").head("GET", home)).answer().want(401)
	}
	assert.EqualValues(t, 1, r.status(pipe).Queued)
}

func gzipped(t *testing.T, text string) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := io.WriteString(writer, text)
	require.NoError(t, errors.Join(err, writer.Close()))
	return out.Bytes()
}

func TestLimitsHoldHoweverABodyArrives(t *testing.T) {
	r := newRig(t, func(r *rig) { r.space.FlowBytes = 64 << 10 })
	large := pipeFlow + strings.Repeat("#\n", 1<<20)
	r.do("PUT", pipe, large).want(413, "the flow is larger than the limit of 64 KiB")
	r.do("PUT", pipe, strings.NewReader(large)).want(413, "64 KiB")
	r.do("PUT", pipe, gzipped(t, large), "Content-Encoding", "gzip").want(413, "64 KiB")
	r.do("PUT", "/api/v1/tenants/big", strings.NewReader(large)).want(413, "64 KiB")

	// The declared length is enough: the answer comes with almost none of it sent.
	r.dial().write(r.head("PUT", home+"/modules/big", "Content-Length: 1000000000000")+large[:prefetched]).
		answer().want(413, "the module is larger than the limit of 64 MiB")
	r.do("GET", home, nil, "X-Padding", strings.Repeat("x", headerLimit)).want(431, "16 KiB")
}

func TestEncodedBodies(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	packed := gzipped(t, "hello")
	r.do("POST", pipe+"/ports/in", "plain text, not gzip", "Content-Encoding", "gzip").want(400, "not valid gzip")
	r.do("POST", pipe+"/ports/in", packed[:len(packed)-3], "Content-Encoding", "gzip").want(400, "not valid gzip")
	r.do("POST", pipe+"/ports/in", "x", "Content-Encoding", "br").want(415, `"br"`)
	r.do("POST", pipe+"/ports/in", packed, "Content-Encoding", "GZIP").want(202)
	assert.Equal(t, []string{"hello"}, contents(r.lease(pipe, "").FlowFiles))
}

func TestAFormIsNotParsed(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	const formType = "multipart/form-data; boundary=b"
	form := "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n" + strings.Repeat("x", 100_000) + "\r\n--b--\r\n"
	r.do("PUT", home+"/modules/m", form, "Content-Type", formType).want(415, "--data-binary")
	r.do("POST", pipe+"/ports/in", form, "Content-Type", formType).want(202)
	assert.Equal(t, []string{form}, contents(r.receive(pipe, 1)))
}

func TestStallsAreEndedButSlowUploadsAreNot(t *testing.T) {
	const stall = 500 * time.Millisecond
	r := newRig(t, func(r *rig) { r.options.StallTimeout, r.options.IdleTimeout = stall, stall })
	r.http.Transport = &http.Transport{DisableKeepAlives: true}
	r.run(pipe, pipeFlow)
	chunked := r.head("POST", pipe+"/ports/in", "Transfer-Encoding: chunked")
	inHeaders, inBody, idle := r.dial().write("GET /healthz HTTP/1.1\r\n"), r.dial().write(chunked+"1\r\nx\r\n"), r.dial()
	idle.write(r.head("GET", "/healthz")).answer().want(200)

	slow := r.dial().write(chunked)
	for range 30 {
		slow.write("1\r\ny\r\n")
		time.Sleep(stall / 20)
	}
	slow.write("0\r\n\r\n").answer().want(202)

	inHeaders.answer().want(408)
	inBody.answer().want(408, "stalled after 1 bytes")
	assert.Empty(t, idle.rest())
	assert.EqualValues(t, 1, r.status(pipe).Queued)
}

func TestConnectionsAreCapped(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.MaxConnections = 1 })
	r.dial().write(r.head("GET", "/healthz")).answer().want(200)
	assert.Equal(t, 503, r.dial().answer().status)
}

func TestPathsMatchExactly(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	r.send(pipe, "kept")
	for _, path := range []string{"/API/v1/tenants", "/api/v1/tenants/", "/api/v1/tenantsX", "/api/v1//tenants", "/healthz/../api/v1/tenants"} {
		r.dial().write(r.head("GET", path)).answer().want(404)
	}
	r.do("PATCH", pipe, nil).want(405, openAPIPath)
	// An empty or misplaced name must not widen a request to everything.
	r.do("DELETE", pipe+"/connections/line/queue/", nil).want(404)
	r.do("DELETE", pipe+"/connections/line/queue?uuid=x", nil).want(400, `"uuid"`)
	r.do("POST", pipe+"/stop?traget=in", nil).want(400, `"traget"`, `"target"`)
	r.do("POST", pipe+"/stop", `{"target": "in"}`).want(400, "query")
	r.do("DELETE", pipe+"?force=maybe", nil).want(400, "neither true nor false")
	status := r.status(pipe)
	assert.True(t, status.Running)
	assert.EqualValues(t, 1, status.Queued)
}

func TestAMalformedRequestIsNotQuoted(t *testing.T) {
	r := newRig(t)
	said := r.dial().write(r.head("GET", home, "no colon here")).answer().want(400)
	assert.NotContains(t, said.body, adminToken)
}

func TestNamesOutliveTheRequestsThatBroughtThem(t *testing.T) {
	r := newRig(t)
	s := r.dial()
	for _, name := range []string{"aaaa", "bbbb"} {
		s.write(r.head("PUT", "/api/v1/tenants/"+name, "Content-Length: 0")).answer().want(201)
	}
	var names []string
	for _, tenant := range decode[[]workspace.TenantInfo](r.get("/api/v1/tenants")) {
		names = append(names, tenant.Name)
	}
	assert.Equal(t, []string{"aaaa", "bbbb", "default"}, names)
}

func withRoute(path string, handle handler) func(*rig) {
	return func(r *rig) {
		r.prepare = func(s *Server) {
			s.register(&route{method: http.MethodGet, path: path, permission: anyone, handle: handle})
		}
	}
}

func TestFaultsStayInTheLog(t *testing.T) {
	r := newRig(t, withRoute("/fault/{kind}", func(r *request) error {
		switch r.param("kind") {
		case "panic":
			panic("private panic")
		case "stream":
			return r.stream(textType, unknownLength, &stream{produce: func(w io.Writer) error {
				_, _ = w.Write(make([]byte, 1<<20))
				panic("private stream")
			}})
		}
		return errors.New("private error")
	}))
	for _, kind := range []string{"panic", "error"} {
		assert.NotContains(t, r.do("GET", "/fault/"+kind, nil).want(500).body, "private")
		assert.Contains(t, r.logs.String(), "private "+kind)
	}
	response, err := r.open("GET", "/fault/stream", nil)
	require.NoError(t, err)
	defer response.Body.Close()
	_, err = io.ReadAll(response.Body)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a part must not pass for the whole")
	assert.Contains(t, r.logs.String(), "private stream")
	r.get("/healthz")
}

func TestShutdownFinishesUploadsAndEndsLongPolls(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	r.run(home+"/flows/empty", pipeFlow)
	// The interim answer shows that the server has the request.
	upload := r.dial().write(r.head("POST", pipe+"/ports/in", "Expect: 100-continue", "Transfer-Encoding: chunked"))
	poll := r.dial().write(r.head("POST", home+"/flows/empty/ports/out/leases?wait=5m", "Expect: 100-continue", "Content-Length: 0"))
	upload.answer().want(100)
	poll.answer().want(100)

	stopped := make(chan error, 1)
	go func() { stopped <- r.server.Shutdown(context.Background()) }()
	poll.answer().want(204)
	require.Empty(t, stopped)
	upload.write("4\r\nlate\r\n0\r\n\r\n").answer().want(202)
	require.NoError(t, <-stopped)

	r.restart()
	assert.Equal(t, []string{"late"}, contents(r.receive(pipe, 1)))
}

func TestShutdownOutOfTimeStillWaitsForHandlers(t *testing.T) {
	entered, finished := make(chan struct{}), false
	r := newRig(t, withRoute("/slow", func(r *request) error {
		close(entered)
		<-r.context().Done()
		time.Sleep(100 * time.Millisecond)
		finished = true
		return nil
	}))
	s := r.dial().write(r.head("GET", "/slow"))
	<-entered
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	require.ErrorIs(t, r.server.Shutdown(ctx), context.DeadlineExceeded)
	assert.True(t, finished)
	_, err := s.Read(make([]byte, 1))
	require.Error(t, err)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

// endless streams until its client is gone, and then closes ended.
func endless(ended chan struct{}) func(*rig) {
	return withRoute("/endless", func(r *request) error {
		return r.stream(binaryType, unknownLength, &stream{abandoned: func() { close(ended) }, produce: func(w io.Writer) (err error) {
			for block := make([]byte, 64<<10); err == nil; {
				_, err = w.Write(block)
			}
			return err
		}})
	})
}

func TestAnAnswerLastsOnlyWhileItIsRead(t *testing.T) {
	const stall = 500 * time.Millisecond
	ended := make(chan struct{})
	r := newRig(t, endless(ended), func(r *rig) { r.options.StallTimeout = stall })
	s := r.dial().write(r.head("GET", "/endless"))
	for began := time.Now(); time.Since(began) < 2*stall; time.Sleep(stall / 20) {
		_, err := io.CopyN(io.Discard, s, 4<<20)
		require.NoError(t, err)
	}
	select {
	case <-ended:
	case <-time.After(patience):
		require.Fail(t, "the answer still waits for its reader")
	}
}

func TestShutdownOutOfTimeEndsStreams(t *testing.T) {
	ended := make(chan struct{})
	r := newRig(t, endless(ended), func(r *rig) { r.options.StallTimeout = time.Hour })
	_, err := io.CopyN(io.Discard, r.dial().write(r.head("GET", "/endless")), 1)
	require.NoError(t, err)
	r.stop()
	select {
	case <-ended:
	default:
		require.Fail(t, "a stream outlived the server, and could have used the closed store")
	}
}

func TestForwardedHeadersAreNotBelieved(t *testing.T) {
	r := newRig(t, withRoute("/peer", func(r *request) error {
		return r.bytes(textType, fmt.Append(nil, r.c.Protocol(), " ", r.c.Hostname(), " ", r.c.IP()))
	}))
	said := r.dial().write(r.head("GET", "/peer", "X-Forwarded-Proto: https", "X-Forwarded-Host: other.test", "X-Forwarded-For: 192.0.2.1")).answer()
	assert.Equal(t, "http weir 127.0.0.1", said.body)
}
