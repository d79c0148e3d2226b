package web_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

// restFlow looks each record's id up, and puts a hit in its field found.
func restFlow(settings, properties string) string {
	return fmt.Sprintf(`
services:
  - {name: rest, type: RestLookupService, properties: {Record Reader: json, %s}, %s}
  - {name: json, type: JsonTreeReader}
  - {name: lines, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
inputPorts: [{name: in}]
outputPorts: [{name: matched}, {name: unmatched}, {name: failure}]
processors:
  - name: ask
    type: LookupRecord
    properties: {Record Reader: json, Record Writer: lines, Lookup Service: rest, Routing Strategy: route-to-matched-unmatched, Result RecordPath: /found, id: /id}
connections:
  - {from: in, to: ask}
  - {from: ask, relationships: [matched], to: matched}
  - {from: ask, relationships: [unmatched], to: unmatched}
  - {from: ask, relationships: [failure], to: failure}
`, properties, settings)
}

// ask sends one record, and gives the FlowFile that reaches a port.
func ask(rig *flowtest.Rig, id, port string, attributes ...string) flowtest.File {
	rig.Send("in", `{"id":`+strconv.Quote(id)+`}`, attributes...)
	return rig.Receive(port, 1)[0]
}

func reason(rig *flowtest.Rig, id string) string {
	return ask(rig, id, "failure").Attributes["record.error.message"]
}

func TestACoordinateStaysTextInTheRequest(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		_, _ = fmt.Fprintf(w, `{"seen":%q}`, strings.Join([]string{r.RequestURI, r.Header.Get("X-Id"), user, password}, " "))
	})
	rig := start(t, restFlow("", `URL: "`+url+`/${area}/${id}?q=${id}", X-Id: "${id}", rest-lookup-basic-auth-username: u, Basic Authentication Password: pass-word`))
	assert.JSONEq(t, `{"id":"a/b &ü#","found":{"seen":"/north/a%2Fb%20%26%C3%BC%23?q=a%2Fb%20%26%C3%BC%23 a/b &ü# u pass-word"}}`,
		ask(rig, "a/b &ü#", "matched", "area", "north", "id", "an attribute").Content)

	run := func(properties string) { rig.Deploy(restFlow("", properties)) }
	run(`URL: "` + url + `/users/${id}", X-Id: "${id}"`)
	assert.Contains(t, reason(rig, "a\r\nEvil: 1"), "line break")
	assert.Contains(t, reason(rig, ".."), "cannot be put in the path")
	assert.Contains(t, reason(rig, ""), "path empty")
}

func TestAStatusMeansAHitAMissOrAFailure(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"a":1}`)
	})
	rig := flowtest.New(t)
	for strategy, ports := range map[string]map[string]string{
		"":          {"200": "matched", "204": "unmatched", "404": "unmatched", "403": "failure", "500": "failure"},
		"EVALUATED": {"200": "matched", "404": "failure"},
		"RETURNED":  {"404": "matched", "500": "matched"},
	} {
		properties := `URL: "` + url + `/${id}"`
		if strategy != "" {
			properties += ", Response Handling Strategy: " + strategy
		}
		rig.Deploy(restFlow("", properties))
		rig.Start()
		for status, port := range ports {
			if file := ask(rig, status, port); port == "failure" {
				assert.Contains(t, file.Attributes["record.error.message"], url+" answered "+status)
			}
		}
	}
}

func TestARecordPathPicksTheResult(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Query().Get("reply")) })
	rig := start(t, restFlow("", `URL: "`+url+`/?reply=${id}", Record Path: /data/x`))
	for value, want := range map[string]string{
		`{"n":12345678901234567890}`: `{"n":12345678901234567890}`, `"a\"b"`: `{"x":"a\"b"}`, `1.50`: `{"x":1.50}`, `[1]`: `{"x":[1]}`,
	} {
		assert.Contains(t, ask(rig, `{"data":{"x":`+value+`}}`, "matched").Content, `"found":`+want)
	}
	for _, reply := range []string{`{"data":{"x":null}}`, `{"data":{}}`, `[]`} {
		assert.NotContains(t, ask(rig, reply, "unmatched").Content, `"found":{`)
	}
	assert.Contains(t, reason(rig, "<html>"), "the reply of "+url+": line 1")
}

func TestCoordinatesGiveTheMethodAndTheBody(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, `{"seen":"%s %s %s"}`, r.Method, r.Header.Get("Content-Type"), body) //nolint:gosec // an echo
	})
	rig := start(t, strings.Replace(restFlow("", "URL: "+url), "id: /id", "request.method: /m, request.body: /b, mime.type: /t", 1))
	rig.Send("in", `{"m":"post","b":"hi","t":"text/plain"}`)
	assert.Contains(t, rig.Receive("matched", 1)[0].Content, `"seen":"POST text/plain hi"`)
	for record, message := range map[string]string{
		`{"m":"put","b":"","t":"a/b"}`: "request.body", `{"m":"put","b":"x","t":""}`: "mime.type", `{"m":"trace","b":"","t":""}`: "request.method",
	} {
		rig.Send("in", record)
		assert.Contains(t, rig.Receive("failure", 1)[0].Attributes["record.error.message"], message)
	}
}

func TestTheCacheHasASizeAndALifetime(t *testing.T) {
	var requests atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1); r.URL.Path {
		case "/none":
			http.NotFound(w, r)
		case "/bad":
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = fmt.Fprintf(w, `{"area":%q}`, r.Header.Get("X-Area"))
		}
	})
	clock := clockwork.NewFakeClock()
	rig := start(t, restFlow("", `URL: "`+url+`/${id}", X-Area: "${area}", Cache Size: 3, Cache Expiration: 1 min`), flowtest.WithClock(clock))
	expect := func(want int32, why string) { t.Helper(); assert.Equal(t, want, requests.Swap(0), why) }

	rig.Send("in", strings.Repeat(`{"id":"a"}{"id":"none"}`, 2000))
	assert.Equal(t, "2000", rig.Receive("matched", 1)[0].Attributes["record.count"])
	rig.Receive("unmatched", 1)
	ask(rig, "a", "matched")
	expect(2, "a hit and a miss are each asked once")
	assert.Contains(t, ask(rig, "a", "matched", "area", "south").Content, "south")
	expect(1, "an attribute that the request uses is part of the key")
	reason(rig, "bad")
	reason(rig, "bad")
	expect(2, "failures are not kept")
	ask(rig, "b", "matched")
	ask(rig, "none", "unmatched")
	expect(2, "the least recently used result made room")
	clock.Advance(time.Minute)
	ask(rig, "b", "matched")
	expect(1, "it expired")
}

func TestASecretStaysOutOfAFailure(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		defer connection.Close()
		_, _ = fmt.Fprintf(connection, "HTTP/1.1 403 %s is %s\r\nConnection: close\r\n\r\n", r.RequestURI, r.URL.Query().Get("key")) //nolint:gosec // an echo
	})
	rig := start(t, restFlow("sensitiveProperties: [URL]", `URL: "#{url}"`)+
		`parameters: {key: {value: "hush/hush+1", sensitive: true}, url: {value: "`+url+`/${id}?key=${#{key}}", sensitive: true}}`)
	assert.Contains(t, reason(rig, "1"), "answered 403 /1?key=******** is ********")
	assert.NotContains(t, rig.Logs()+fmt.Sprint(rig.Status()), "hush")
}

func TestALookupOverTLSNeedsTheTruststore(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"a":1}`) }))
	defer server.Close()
	rig := start(t, restFlow("", "URL: "+server.URL))
	assert.Contains(t, reason(rig, "1"), "tls: ")
	require.NoError(t, os.WriteFile(rig.Path("ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	rig.Deploy(strings.Replace(restFlow("", "SSL Context Service: ssl, URL: "+server.URL), "services:",
		"services:\n  - {name: ssl, type: StandardSSLContextService, properties: {Truststore Filename: ca.pem}}", 1))
	assert.Contains(t, ask(rig, "1", "matched").Content, `"found":{"a":1}`)
}

func TestARestLookupRefusesWhatDoesNotWork(t *testing.T) {
	rig := flowtest.New(t)
	for properties, want := range map[string]string{
		`Record Path: "/a["`:                                              "Record Path",
		"Authentication Strategy: OAUTH2":                                 "is not allowed",
		"Authentication Strategy: BASIC":                                  "is required for",
		"Authentication Strategy: NONE, Basic Authentication Username: u": "must be BASIC",
		"Proxy Configuration Service: p":                                  "there are no proxies",
	} {
		problems := rig.Problems(restFlow("", "URL: http://a.test, "+properties))
		assert.True(t, problems.Invalid(), properties)
		assert.Contains(t, fmt.Sprint(problems), want)
	}
}
