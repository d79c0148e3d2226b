//go:build linux

package limits

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (s *server) testRequests(t *testing.T) {
	const put, post, flow, port = http.MethodPut, http.MethodPost, "/flows/other", "/flows/f/ports/in"
	text, repeat := strings.NewReader, strings.Repeat
	bomb := gzipped(t, 2048*mebibyte)
	gzip, packaged := []string{"Content-Encoding", "gzip"}, []string{"Content-Type", "application/flowfile-v3"}
	passing := "inputPorts: [{name: in}]\noutputPorts: [{name: out}]\nconnections: [{from: in, to: out}]"
	withPort := func(t *testing.T) *tenant {
		stranger := s.newTenant(t, "{}")
		stranger.start(t, nil, passing)
		return stranger
	}
	expectNothingKept := func(t *testing.T, stranger *tenant) {
		status, err := stranger.flow().Status(t.Context())
		require.NoError(t, err)
		require.Zero(t, status.Queued)
	}
	for _, test := range []struct {
		name, method, path string
		body               io.Reader
		headers            []string
		status             int
		want               string
	}{
		{"a gzip bomb as a module", put, "/modules/m", bytes.NewReader(bomb), gzip, 413, "4 MiB"},
		{"a gzip bomb as a flow", put, flow, bytes.NewReader(bomb), gzip, 413, "32 MiB"},
		{"a gzip bomb as data", post, port, bytes.NewReader(bomb), gzip, 507, "quota"},
		{"a flow of aliases", put, flow, text(aliasBomb()), nil, 422, "alias"},
		{"a deep flow", put, flow, text("groups: " + repeat("[", 100_000)), nil, 422, "1000 levels"},
		{"a flow of millions of values", put, flow, text("labels: [" + repeat("a,", 4_000_000) + "]"), nil, 422, "500"},
		{"vast headers", post, port, nil, []string{"Weir-Attribute-A", repeat("x", 20_000)}, 431, "16 KiB"},
		{"a vast attribute in a package", post, port, text("NiFiFF3\x00\x01\x00\x01a\xff\xff\x7f\xff\xff\xff"), packaged, 413, "4 MiB"},
		{"a package that ends early", post, port, text("NiFiFF3\x00\x00\x00\x00\x10\x00\x00\x00\x00\x00"), packaged, 400, "cut short"},
	} {
		s.watch(t, test.name, func(t *testing.T) {
			stranger := withPort(t)
			status, answer := stranger.request(t, test.method, test.path, test.body, test.headers...)
			require.Contains(t, answer, test.want)
			require.Equal(t, test.status, status, answer)
			expectNothingKept(t, stranger)
		})
	}

	for _, test := range []struct{ name, rest, want string }{
		{"a body that stalls", "Content-Length: 1000\r\n\r\nthe start", "408"},
		{"a terabyte that never comes", "Content-Length: 1000000000000\r\n\r\nthe start", "408"},
		{"a chunk of no possible size", "Transfer-Encoding: chunked\r\n\r\nffffffffffffffffff\r\n", "400"},
	} {
		s.watch(t, test.name, func(t *testing.T) {
			stranger := withPort(t)
			connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
			require.NoError(t, err)
			defer connection.Close()
			require.NoError(t, connection.SetDeadline(time.Now().Add(patience)))
			_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: weir\r\nAuthorization: Bearer %s\r\n%s",
				strings.TrimPrefix(stranger.url, s.URL)+port, stranger.token, test.rest)
			require.NoError(t, err)
			answer, err := http.ReadResponse(bufio.NewReader(connection), nil)
			require.NoError(t, err)
			defer answer.Body.Close()
			require.Equal(t, test.want, fmt.Sprint(answer.StatusCode))
			expectNothingKept(t, stranger)
		})
	}
}
