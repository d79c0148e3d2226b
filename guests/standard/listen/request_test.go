package listen_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

// serviceFlow leaves it to the test to carry a request from one port to the other.
func serviceFlow(request, contexts string) string {
	return `
services: [{name: map, type: StandardHttpContextMap, properties: {` + contexts + `}}]
inputPorts: [{name: in}]
outputPorts: [{name: requests}, {name: success}, {name: failure}]
processors:
  - {name: request, type: HandleHttpRequest, properties: {Listening Port: PORT, HTTP Context Map: map, ` + request + `}}
  - name: response
    type: HandleHttpResponse
    properties: {HTTP Context Map: map, HTTP Status Code: "${status:replaceNull(200)}", X-Echo: "${echo}", Attributes for HTTP Response: "(?s)Set-.*|Content-.*"}
connections:
  - {from: request, relationships: [success], to: requests}
  - {from: in, to: response}
  - {from: response, relationships: [success], to: success}
  - {from: response, relationships: [failure], to: failure}
`
}

const contextID = "http.context.identifier"

func (s *site) answer(request flowtest.File, content string, attributes ...string) {
	s.Send("in", content, append(attributes, contextID, request.Attributes[contextID])...)
}

func TestARequestIsDescribedAndAnswered(t *testing.T) {
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		s := newSite(t, way).open(serviceFlow("Allowed Paths: /a b/.*, Parameters to Attributes: 'q, field'", ""))
		assert.Equal(t, 404, s.ask("GET", "/other", "").status)
		assert.Equal(t, 405, s.ask("OPTIONS", "/a%20b/c", "").status)

		later := s.askLater("PUT", "/a%20b/c?q=1+%C3%A5&q=2&flag", "field=x%26y", "content-type", "application/x-www-form-urlencoded",
			"x-lower", "kept", "Authorization", "Bearer hush", "Cookie", "session=hush")
		request := s.Receive("requests", 1)[0]
		assert.Equal(t, "field=x%26y", request.Content)
		assert.Subset(t, request.Attributes, map[string]string{
			"http.method": "PUT", "http.request.uri": "/a%20b/c", "http.servlet.path": "/a b/c", "http.request.url": "http://127.0.0.1:" + s.port + "/a%20b/c",
			"http.query.string": "q=1 å&q=2&flag", "http.query.param.q": "2", "http.query.param.flag": "", "http.param.q": "1 å", "http.param.field": "x&y",
			"http.headers.Content-Type": "application/x-www-form-urlencoded", "http.headers.x-lower": "kept", "http.server.port": s.port, "http.remote.addr": "127.0.0.1",
		})
		for name, value := range request.Attributes {
			assert.NotContains(t, value, "hush", name)
		}

		s.answer(request, "", "echo", "a\r\nInjected: yes")
		s.answer(request, "", "Set-Bad\r\nName", "x")
		s.answer(request, "", "status", "99")
		s.Receive("failure", 3)
		s.answer(request, "made", "status", "201", "echo", "hi", "Set-Cookie", "a=b", "Content-Length", "1", "Content-Type", "text/x")
		answer := <-later
		answer.header.Del("Date")
		assert.Equal(t, reply{201, map[string][]string{"X-Echo": {"hi"}, "Set-Cookie": {"a=b"}, "Content-Length": {"4"}, "Content-Type": {"text/x"}}, "made"}, answer)
		s.Receive("success", 1)
		s.answer(request, "twice")
		s.Receive("failure", 1)
	})
}

func TestFormsCookiesAndLargeBodies(t *testing.T) {
	s := newSite(t).open(serviceFlow("Credential Headers Enabled: true, Parameters to Attributes: note, Allow HEAD: true", ""))
	large := strings.Repeat("0123456789", 90_000)
	body, contentType := form(t, large)
	later := s.askLater("POST", "/", body, "Content-Type", contentType, "Cookie", "a=1; b=2")
	parts := s.Receive("requests", 2)
	assert.Equal(t, []string{"hello", large}, flowtest.Contents(parts))
	assert.Subset(t, parts[1].Attributes, map[string]string{"http.param.note": "hello", "http.cookie.b.value": "2", contextID: parts[0].Attributes[contextID]})
	s.answer(parts[1], large)
	answer := <-later
	assert.Equal(t, large, answer.body)
	assert.Equal(t, "nosniff", answer.header.Get("X-Content-Type-Options"))

	later = s.askLater("HEAD", "/", "")
	s.answer(s.Receive("requests", 1)[0], large)
	assert.Equal(t, strconv.Itoa(len(large)), (<-later).header.Get("Content-Length"))
	s.Receive("success", 2)

	leaver := s.dial("GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	request := s.Receive("requests", 1)[0]
	require.NoError(t, leaver.Close())
	s.answer(request, strings.Repeat(large, 10))
	s.Receive("failure", 1)
}

func TestARequestThatIsNotAnsweredGets503(t *testing.T) {
	s := newSite(t).open(serviceFlow("", "Maximum Outstanding Requests: 1"))
	later := s.askLater("GET", "/", "")
	s.Receive("requests", 1)
	assert.Equal(t, 503, s.ask("GET", "/", "").status)
	s.open(serviceFlow("", "Request Expiration: 20 ms"))
	assert.Equal(t, "the listener is stopping\n", (<-later).body)

	assert.Equal(t, "the flow gave no answer in time\n", s.ask("GET", "/", "").body)
	s.answer(s.Receive("requests", 1)[0], "late")
	s.Receive("failure", 1)
}

func TestATenantCannotAnswerAnothersRequest(t *testing.T) {
	s := newSite(t).open(serviceFlow("", ""))
	other := &site{Rig: s.Neighbour("other", engine.TenantConfig{Policy: host.Policy{Operator: true, Home: t.TempDir()}}), t: t, port: flowtest.FreePort(t)}
	other.open(serviceFlow("", ""))
	later := s.askLater("GET", "/", "")
	request := s.Receive("requests", 1)[0]
	other.answer(request, "forged")
	other.Receive("failure", 1)
	s.answer(request, "own")
	assert.Equal(t, "own", (<-later).body)
}
