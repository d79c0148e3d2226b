package web_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// invokeFlow sends each relationship to a port of its name, apart from the one
// that loops back. Settings and properties are the insides of YAML flow mappings.
func invokeFlow(settings, properties, looped string) string {
	var ports, connections string
	for _, name := range []string{"Original", "Response", "Retry", "No Retry", "Failure"} {
		to := "http"
		if name != looped {
			to, ports = name, ports+"{name: "+name+"}, "
		}
		connections += fmt.Sprintf(", {from: http, relationships: [%s], to: %s}", name, to)
	}
	return fmt.Sprintf(`
inputPorts: [{name: in}]
outputPorts: [%s]
processors: [{name: http, type: InvokeHTTP, penaltyDuration: 1 ms, properties: {%s}, %s}]
connections: [{from: in, to: http}%s]
`, ports, properties, settings, connections)
}

func start(t *testing.T, source string, options ...flowtest.Option) *flowtest.Rig {
	rig := flowtest.New(t, options...)
	rig.Deploy(source)
	rig.Start()
	return rig
}

func TestARefusalThatRepeatsPartOfASecretIsMasked(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("X-Token"), "Bearer ")
		http.Error(w, fmt.Sprintf("%s %q %s", r.Header.Get("Authorization"), token, r.URL.Query().Get("key")), http.StatusUnauthorized)
	})
	rig := start(t, invokeFlow("sensitiveProperties: [HTTP URL, X-Token]",
		`HTTP URL: "`+url+`/?key=hush%2Fhush", X-Token: 'Bearer quiet"quiet', Request Username: u, Request Password: pass-word`, ""))
	rig.Send("in", "")
	assert.Equal(t, `Basic ******** "********" ********`+"\n", rig.Receive("No Retry", 1)[0].Attributes["invokehttp.response.body"])
}

func TestAPostGivesTheOriginalAndTheResponse(t *testing.T) {
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			user, password, _ := r.BasicAuth()
			w.Header()["X-Seen"] = []string{r.Method, r.URL.Path, r.Header.Get("Content-Type"), r.Header.Get("X-Id"), r.Header.Get("X-Tag"), user, password, r.UserAgent()}
			w.Header()["filename"] = []string{"../evil"}
			w.Header().Set("Content-Type", "text/loud")
			assert.NotEmpty(t, r.Header.Get("Date"))
			_, _ = io.WriteString(w, strings.ToUpper(string(body)))
		})
		rig := start(t, invokeFlow(`grants: {http: ["127.0.0.1:*"]}`, `HTTP Method: post, Remote URL: "`+url+`/${id}", X-Id: "${id}", Attributes to Send: "x-.*",
  Request Username: u, Request Password: pass-word, Useragent: probe, Add Response Headers to Request: true, Response Header Request Attributes Prefix: got.`, ""), way)
		large := strings.Repeat("hello ", 200_000)
		rig.Send("in", large, "id", "7", "x-tag", "t", "mime.type", "text/plain", "filename", "a.txt")
		made, sent := rig.Receive("Response", 1)[0], rig.Receive("Original", 1)[0]
		assert.Zero(t, strings.Compare(strings.ToUpper(large), made.Content))
		assert.Len(t, sent.Content, len(large))
		assert.Subset(t, made.Attributes, map[string]string{
			"X-Seen": "POST, /7, text/plain, 7, t, u, pass-word, probe", "mime.type": "text/loud", "filename": "a.txt",
			"invokehttp.status.code": "200", "invokehttp.status.message": "OK", "invokehttp.request.url": url + "/7",
			"invokehttp.tx.id": sent.Attributes["invokehttp.tx.id"],
		})
		assert.Equal(t, made.Attributes["X-Seen"], sent.Attributes["got.X-Seen"])
	})
}

func TestEachStatusTakesItsRelationship(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "caf\xe9 closed")
	})
	rig := start(t, invokeFlow("", `HTTP URL: "`+url+`/${status}", Response Body Attribute Size: 4`, ""))
	for status, relationship := range map[string]string{"503": "Retry", "429": "Retry", "404": "No Retry", "304": "No Retry"} {
		rig.Send("in", "x", "status", status)
		file := rig.Receive(relationship, 1)[0]
		assert.Equal(t, status, file.Attributes["invokehttp.status.code"])
		if status != "304" {
			assert.Equal(t, "café", file.Attributes["invokehttp.response.body"])
		}
	}
	assert.Empty(t, rig.Drain("Response"))

	rig.Send("in", "x", "status", "204", "invokehttp.tx.id", "earlier", "invokehttp.failure.cause", "timeout")
	sent := rig.Receive("Original", 1)[0]
	assert.Equal(t, "204", sent.Attributes["invokehttp.status.code"])
	assert.NotContains(t, sent.Attributes, "invokehttp.failure.cause")
	assert.Empty(t, rig.Receive("Response", 1)[0].Content)

	rig.Deploy(invokeFlow("", `HTTP URL: "`+url+`/${status}", Response Body Attribute Name: body, Always Output Response: true, Rate Limit Relationship: No Retry`, ""))
	rig.Send("in", "x", "status", "429")
	assert.Equal(t, "café closed", rig.Receive("No Retry", 1)[0].Attributes["body"])
	assert.Equal(t, "caf\xe9 closed", rig.Receive("Response", 1)[0].Content)
}

func TestAFailureNamesItsCause(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "a start")
		if r.URL.Path == "/stall" {
			<-r.Context().Done()
		}
	})
	rig := start(t, invokeFlow("sensitiveProperties: [HTTP URL]", `HTTP URL: "`+url+`/${how}?key=hush-hush", Socket Read Timeout: 300 ms, X-Note: "${note}"`, ""))
	for cause, attributes := range map[string][]string{"timeout": {"how", "stall"}, "broken": {"how", "cut"}, "invalid": {"how", "cut", "note", "a\r\nEvil: 1"}} {
		rig.Send("in", "reading", attributes...)
		file := rig.Receive("Failure", 1)[0]
		assert.Equal(t, "reading", file.Content)
		assert.Equal(t, cause, file.Attributes["invokehttp.failure.cause"])
		assert.NotContains(t, fmt.Sprint(file.Attributes), "hush")
	}
	assert.Empty(t, rig.Drain("Response"))
	assert.NotContains(t, rig.Logs(), "hush")
}

func TestARefusalDoesNotPutTheKeyInAnAttribute(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad "+r.Header.Get("X-Key"), http.StatusForbidden)
	})
	rig := start(t, invokeFlow("sensitiveProperties: [X-Key]", "X-Key: hush-hush, HTTP URL: "+url, ""))
	rig.Send("in", "")
	assert.Equal(t, "bad ********\n", rig.Receive("No Retry", 1)[0].Attributes["invokehttp.response.body"])
}

func TestAnAttributeStaysTextInTheURL(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	rig := start(t, invokeFlow("", `HTTP URL: "${base}/users/${id}?q=${id}&r=${id:urlEncode()}"`, ""))
	rig.Send("in", "", "base", url+"/v1", "id", "a/b&c=#")
	assert.Equal(t, "/v1/users/a%2Fb%26c%3D%23?q=a%2Fb%26c%3D%23&r=a%2Fb%26c%3D%23", rig.Receive("Response", 1)[0].Content)
	for _, id := range []string{"..", ""} {
		rig.Send("in", "", "base", url, "id", id)
		assert.Equal(t, "invalid", rig.Receive("Failure", 1)[0].Attributes["invokehttp.failure.cause"])
	}
	rig.Deploy(invokeFlow("", `HTTP URL: "`+url+`${rest}"`, ""))
	rig.Send("in", "", "rest", "/a/b")
	assert.Contains(t, rig.Receive("Failure", 1)[0].Attributes["invokehttp.java.exception.message"], "stands in the URL's host")
}

func TestAnAttributeCannotLeadTheRequestToAnotherHost(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") })
	rig := start(t, invokeFlow("", `URL Value Encoding Enabled: false, HTTP URL: "`+serve(t, http.NotFound)+`${rest}"`, ""))
	rig.Send("in", "", "rest", "@"+strings.TrimPrefix(other, "http://"))
	assert.Equal(t, "denied", rig.Receive("Failure", 1)[0].Attributes["invokehttp.failure.cause"])
}

func TestTheNextTryWaitsForRetryAfter(t *testing.T) {
	for name, setup := range map[string][2]string{"a loop": {"", "Retry"}, "the retry setting": {"retry: {relationships: [Retry], count: 3}", ""}} {
		t.Run(name, func(t *testing.T) {
			clock := clockwork.NewFakeClock()
			tries := make(chan time.Time, 100)
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if tries <- clock.Now(); len(tries) == 1 {
					w.Header().Set("Retry-After", "2")
					w.WriteHeader(http.StatusTooManyRequests)
				}
			})
			rig := start(t, invokeFlow(setup[0], "HTTP URL: "+url, setup[1]), flowtest.WithClock(clock))
			rig.Send("in", "x")
			rig.Await("the second try", func() bool { clock.Advance(20 * time.Millisecond); return len(tries) == 2 })
			first := <-tries
			assert.GreaterOrEqual(t, (<-tries).Sub(first), 2*time.Second)
			assert.Equal(t, "200", rig.Receive("Original", 1)[0].Attributes["invokehttp.status.code"])
		})
	}
}

func TestReadingsOutlastADeadUplinkAndARestart(t *testing.T) {
	var arrived sync.Map
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrived.Store(string(body), true)
	}))
	uplink := &switchedListener{Listener: server.Listener}
	server.Listener = uplink
	server.Start()
	defer server.Close()
	rig := start(t, invokeFlow("", "HTTP Method: POST, HTTP URL: "+server.URL, "Failure"))
	readings := make([]flowtest.File, 100)
	for i := range readings {
		readings[i].Content = strconv.Itoa(i)
	}
	rig.SendAll("in", readings...)
	rig.Await("a failure", func() bool { return strings.Contains(rig.Logs(), "goes to Failure") })
	rig.PowerCut(nil)
	uplink.up.Store(true)
	assert.ElementsMatch(t, flowtest.Contents(readings), flowtest.Contents(rig.Receive("Original", len(readings))))
	for _, reading := range readings {
		_, found := arrived.Load(reading.Content)
		assert.True(t, found, reading.Content)
	}
}

// switchedListener hangs up on everyone until it is up, and so keeps its port.
type switchedListener struct {
	net.Listener
	up atomic.Bool
}

func (l *switchedListener) Accept() (net.Conn, error) {
	for {
		connection, err := l.Listener.Accept()
		if err != nil || l.up.Load() {
			return connection, err
		}
		_ = connection.Close()
	}
}

func TestAFormCarriesFieldsAndTheContent(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if file, header, err := r.FormFile("upload"); assert.NoError(t, err) {
			content, _ := io.ReadAll(file)
			_, _ = fmt.Fprintf(w, "%s|%s|%s|%t", r.FormValue("note"), header.Filename, content, r.ContentLength > 0)
		}
	})
	rig := start(t, invokeFlow("", `HTTP Method: POST, HTTP URL: "`+url+`", Request Multipart Form-Data Name: upload, "post:form:note": "${note}"`, ""))
	rig.Send("in", "data", "note", "two\r\nlines", "filename", "a\"\r\nb.txt")
	assert.Equal(t, "two\r\nlines|a%22%0D%0Ab.txt|data|true", rig.Receive("Response", 1)[0].Content)
}

func TestASourcePollsOverTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "news") }))
	defer server.Close()
	rig := flowtest.New(t)
	require.NoError(t, os.WriteFile(rig.Path("ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	rig.Deploy(`
services: [{name: ssl, type: org.apache.nifi.ssl.StandardRestrictedSSLContextService, properties: {Truststore Filename: ca.pem}}]
outputPorts: [{name: out}]
processors:
  - name: poll
    type: org.apache.nifi.processors.standard.InvokeHTTP
    properties: {HTTP URL: "` + server.URL + `/feed/today.txt?x=a/b", SSL Context Service: ssl, Response FlowFile Naming Strategy: URL_PATH}
    autoTerminate: [Original, Retry, No Retry, Failure]
connections: [{from: poll, relationships: [Response], to: out}]
`)
	rig.RunUntilIdle()
	files := rig.Drain("out")
	require.Equal(t, []string{"news"}, flowtest.Contents(files))
	assert.Subset(t, files[0].Attributes, map[string]string{"filename": "today.txt", "invokehttp.remote.dn": "O=Acme Co"})
}

func TestWhatDoesNotWorkIsRefused(t *testing.T) {
	rig := flowtest.New(t)
	for properties, want := range map[string]string{
		"HTTP URL: ftp://a.test":                                       "must start with http",
		"HTTP URL: http://a.test, Proxy Host: p.test":                  "there are no proxies",
		"HTTP URL: http://a.test, invokehttp-proxy-password: x":        "there are no proxies",
		"HTTP URL: http://a.test, oauth2-access-token-provider: x":     "OAuth 2",
		"HTTP URL: http://a.test, use-etag: true":                      "is not allowed",
		"HTTP URL: http://a.test, My Header: x":                        "cannot be the name of a header",
		`HTTP URL: http://a.test, HTTP Method: POST, "post:form:a": x`: "is required when",
	} {
		problems := rig.Problems(invokeFlow("", properties, ""))
		assert.True(t, problems.Invalid(), properties)
		assert.Contains(t, fmt.Sprint(problems), want)
	}
}
