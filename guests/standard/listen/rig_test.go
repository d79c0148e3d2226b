package listen_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// site is a flow that listens.
type site struct {
	*flowtest.Rig
	t      *testing.T
	port   string
	client *http.Client
	scheme string
}

func newSite(t *testing.T, options ...flowtest.Option) *site {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: flowtest.Patience}
	return &site{Rig: flowtest.New(t, options...), t: t, port: flowtest.FreePort(t), client: client, scheme: "http"}
}

// open runs a flow in which PORT stands for the site's.
func (s *site) open(source string) *site {
	s.Deploy(strings.ReplaceAll(source, "PORT", s.port))
	s.Start()
	s.AwaitListener(s.port)
	return s
}

// listenFlow takes the inside of a YAML flow mapping.
func listenFlow(properties string) string {
	return `
outputPorts: [{name: out}]
connections: [{from: listen, relationships: [success], to: out, backPressure: {count: 100}}]
processors: [{name: listen, type: ListenHTTP, properties: {Listening Port: PORT, ` + properties + `}}]
`
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (s *site) try(method, path, body string, header ...string) (reply, error) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.scheme+"://127.0.0.1:"+s.port+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(header); i += 2 {
		request.Header[header[i]] = append(request.Header[header[i]], header[i+1])
	}
	response, err := s.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}, err
}

func (s *site) ask(method, path, body string, header ...string) reply {
	s.t.Helper()
	answer, err := s.try(method, path, body, header...)
	require.NoError(s.t, err)
	return answer
}

func (s *site) askLater(method, path, body string, header ...string) <-chan reply {
	later := make(chan reply, 1)
	go func() {
		answer, err := s.try(method, path, body, header...)
		if err != nil {
			answer.body = err.Error()
		}
		later <- answer
	}()
	return later
}

func (s *site) post(body string, header ...string) reply {
	s.t.Helper()
	return s.ask("POST", "/contentListener", body, header...)
}

// dial sends the start of a request, and leaves the connection open.
func (s *site) dial(text string) *net.TCPConn {
	conn, err := new(net.Dialer).DialContext(s.t.Context(), "tcp", "127.0.0.1:"+s.port)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(flowtest.Patience)))
	_, err = io.WriteString(conn, text)
	require.NoError(s.t, err)
	return conn.(*net.TCPConn)
}

// upload declares a body and sends only its start.
func (s *site) upload(declared, sent int) *net.TCPConn {
	return s.dial(fmt.Sprintf("POST /contentListener HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", declared, strings.Repeat("x", sent)))
}

func statusOn(t *testing.T, conn net.Conn) int {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// form has the field "note" and the file "upload".
func form(t *testing.T, content string) (body, contentType string) {
	var text bytes.Buffer
	writer := multipart.NewWriter(&text)
	require.NoError(t, writer.WriteField("note", "hello"))
	file, err := writer.CreateFormFile("upload", "a.txt")
	require.NoError(t, err)
	_, err = io.WriteString(file, content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return text.String(), writer.FormDataContentType()
}
