package web_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/icholy/digest"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/host/web"
)

// loopback resolves every name but unknown.test to this machine.
type loopback struct{}

func (loopback) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	if name == "unknown.test" {
		return nil, &net.DNSError{Err: "no such host", Name: name}
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

type guest struct{ *hosttest.Call }

func within(t *testing.T, policy host.Policy, grants ...string) guest {
	access := host.Access{Policy: policy, Grants: flow.Grants{HTTP: grants}}
	return guest{hosttest.New(t, access, web.Operations(clockwork.NewRealClock(), loopback{}))}
}

func granted(t *testing.T, grants ...string) guest {
	return within(t, host.Policy{Operator: true}, grants...)
}

type reply struct {
	status, retryAfter    int64
	text, url, body, peer string
	header                http.Header
}

func (g guest) send(method, url string, header []any, body string, options ...any) (reply, error) {
	in, err := g.Run("http.request", append([]any{method, url, hosttest.Fields(header...), body}, options...)...)
	r := reply{status: in.Int(), text: in.Text(), url: in.Text(), header: http.Header{}}
	for pairs := hostabi.ReadFields(in.Bytes()); pairs.More(); {
		r.header.Add(pairs.Text(), pairs.Text())
	}
	r.body, r.peer, r.retryAfter = in.Text(), in.Text(), in.Int()
	return r, err
}

func (g guest) get(url string, options ...any) (reply, error) {
	return g.send("", url, nil, "", options...)
}

func serve(t *testing.T, handle http.HandlerFunc) (url, endpoint string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL, server.Listener.Addr().String()
}

// serveRaw answers each request with the given bytes and hangs up.
func serveRaw(t *testing.T, raw string) (url, endpoint string) {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if connection, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			_, _ = io.WriteString(connection, raw)
			_ = connection.Close()
		}
	})
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	for name, values := range r.Header {
		w.Header()["Got-"+name] = values
	}
	w.Header().Set("Got", fmt.Sprint(r.Method, " ", r.RequestURI, " ", r.ContentLength))
	_, _ = w.Write(body)
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestBodiesPassAsBytesAndAsFlowFiles(t *testing.T) {
	url, endpoint := serve(t, echo)
	g := granted(t, endpoint)
	r, err := g.send("post", url+"/a b?q=ü x", []any{"x-key", "1", "X-Key", "2", "Content-Length", "99"}, "hello")
	require.NoError(t, err)
	assert.Equal(t, "POST /a%20b?q=%C3%BC%20x 5", r.header.Get("Got"))
	assert.Equal(t, []string{"1", "2"}, r.header.Values("Got-X-Key"))
	assert.Equal(t, "hello", r.body)

	for _, size := range []int{0, 100, 3 << 20} {
		content := strings.Repeat("x", size)
		target := g.Add("")
		r, err = g.send("PUT", url, nil, "", "source", g.Add(content), "target", target, "most", 3)
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint("PUT / ", size), r.header.Get("Got"))
		assert.Len(t, g.Written(target), size)
		assert.Equal(t, content[:min(3, size)], r.body)

		r, err = g.send("PUT", url, nil, "", "source", g.Add(content), "gzip", true, "chunked", true)
		require.NoError(t, err)
		assert.Equal(t, "PUT / -1", r.header.Get("Got"))
		unzipped, err := gzip.NewReader(strings.NewReader(r.body))
		require.NoError(t, err)
		whole, err := io.ReadAll(unzipped)
		require.NoError(t, err)
		assert.Len(t, whole, size)
	}
}

func TestOnlyAnUnsafeRequestWaitsForTheDiskAndConnectionsArePooled(t *testing.T) {
	url, endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) })
	g := granted(t, endpoint)
	first, err := g.get(url)
	require.NoError(t, err)
	assert.Zero(t, g.Effects)
	second, err := g.send("DELETE", url, nil, "")
	require.NoError(t, err)
	assert.Equal(t, 1, g.Effects)
	assert.Equal(t, first.body, second.body)
}

func TestWhatIsMalformedOrNotGrantedIsNeverSent(t *testing.T) {
	var requests atomic.Int32
	url, endpoint := serve(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	g := granted(t, endpoint)
	for name, header := range map[string][]any{"value": {"X", "a\r\nEvil: 1"}, "name": {"X: 1\r\nEvil", "1"}, "host": {"Host", "a/b"}} {
		_, err := g.send("GET", url, header, "")
		require.ErrorIs(t, err, hostabi.Invalid, name)
	}
	for _, wrong := range []string{url + "/secret\r\nEvil: 1", "ftp://" + endpoint + "/secret", "/secret", url + "/secret%zz"} {
		_, err := g.get(wrong)
		require.ErrorIs(t, err, hostabi.Invalid)
		assert.NotContains(t, err.Error(), "secret")
	}
	for _, method := range []string{"CONNECT", "GET / HTTP/1.1"} {
		_, err := g.send(method, url, nil, "")
		require.ErrorIs(t, err, hostabi.Invalid)
	}
	_, err := g.send("GET", url, []any{"Host", "other.test"}, "")
	require.ErrorIs(t, err, hostabi.Denied)

	_, err = granted(t).get(url + "?key=secret")
	require.EqualError(t, err, fmt.Sprintf(`denied: %[1]q is outside the component's grants; it needs grants: {http: [%[1]q]}`, endpoint))
	_, err = within(t, host.Policy{Grants: flow.Grants{Sockets: []string{endpoint}}}, endpoint).get(url)
	require.ErrorContains(t, err, "outside the tenant's grants")
	named := strings.Replace(url, "127.0.0.1", "api.test", 1)
	_, err = within(t, host.Policy{Grants: flow.Grants{HTTP: []string{"*:*"}}}, "*:*").get(named)
	require.ErrorIs(t, err, hostabi.Denied)
	require.ErrorContains(t, err, "private network")
	assert.Zero(t, requests.Load())

	_, err = within(t, host.Policy{Grants: flow.Grants{HTTP: []string{"api.test:*"}}}, "api.test:*").get(named)
	require.NoError(t, err)
}

func TestTheEnvironmentsProxyIsNotUsed(t *testing.T) {
	proxy, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	t.Setenv("HTTP_PROXY", proxy)
	url, _ := serve(t, echo)
	r, err := granted(t, "*:*").get(strings.Replace(url, "127.0.0.1", "api.test", 1))
	require.NoError(t, err)
	assert.EqualValues(t, http.StatusOK, r.status)
}

func TestRedirectsKeepToTheGrantsAndLeaveCredentialsBehind(t *testing.T) {
	other, otherEndpoint := serve(t, echo)
	url, endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "/here":
			http.Redirect(w, r, "/echo", http.StatusPermanentRedirect)
		case "/done":
			http.Redirect(w, r, "/echo", http.StatusSeeOther)
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusMovedPermanently)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			echo(w, r)
		}
	})
	g := granted(t, endpoint, otherEndpoint)
	large := strings.Repeat("x", 1<<20)
	post := func(path string) reply {
		r, err := g.send("POST", url+path, []any{"X-Api-Key", "k", "Accept", "a/b"}, "", "source", g.Add(large), "user", "u", "password", "p")
		require.NoError(t, err, path)
		return r
	}
	r := post("/here")
	assert.Equal(t, []string{"k", "Basic dTpw", url + "/echo"}, []string{r.header.Get("Got-X-Api-Key"), r.header.Get("Got-Authorization"), r.url})
	r = post("/away")
	assert.Equal(t, []string{"", "", "a/b"}, []string{r.header.Get("Got-X-Api-Key"), r.header.Get("Got-Authorization"), r.header.Get("Got-Accept")})
	assert.Len(t, r.body, len(large))
	assert.Equal(t, "GET /echo 0", post("/done").header.Get("Got"))
	assert.EqualValues(t, http.StatusMovedPermanently, post("/moved").status, "a GET's success would hide that nothing was delivered")

	_, err := granted(t, endpoint).get(url + "/away")
	require.ErrorIs(t, err, hostabi.Denied)
	require.ErrorContains(t, err, otherEndpoint)
	_, err = g.get(url + "/loop")
	require.ErrorIs(t, err, hostabi.Limit)
	r, err = g.get(url+"/here", "redirects", 0)
	require.NoError(t, err)
	assert.EqualValues(t, http.StatusPermanentRedirect, r.status)
}

func TestACutReplyIsNeverTakenForWhole(t *testing.T) {
	compressed := zipped(strings.Repeat("some text ", 100))
	for name, raw := range map[string]string{
		"nothing": "",
		"headers": "HTTP/1.1 200 OK\r\nContent-Le",
		"length":  "HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf",
		"chunks":  "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n",
		"gzip":    "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + compressed[:len(compressed)-9],
		"trailer": "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + compressed[:len(compressed)-8],
		"magic":   "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + compressed[:4],
	} {
		url, endpoint := serveRaw(t, raw)
		g := granted(t, endpoint)
		_, err := g.get(url, "target", g.Add(""))
		require.ErrorContains(t, err, "broken: ", name)
		_, err = g.get(url, "most", 2, "partial", true)
		require.ErrorIs(t, err, hostabi.Unavailable, name)
	}
}

func TestRepliesAreBounded(t *testing.T) {
	bomb := zipped(strings.Repeat("\x00", 40<<20))
	url, endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, map[string]string{"/bomb": bomb, "/": zipped("plain text")}[r.URL.Path])
	})
	g := granted(t, endpoint)
	r, err := g.get(url)
	require.NoError(t, err)
	assert.Equal(t, "plain text", r.body)
	assert.Empty(t, r.header.Get("Content-Encoding"))
	_, err = g.send("HEAD", url, nil, "")
	require.NoError(t, err)
	_, err = g.get(url, "most", 5)
	require.ErrorIs(t, err, hostabi.Limit)
	_, err = g.get(url+"/bomb", "target", g.Add(""))
	require.ErrorContains(t, err, "limit: the reply of "+endpoint+" expands")
}

func TestEachFailureHasItsCause(t *testing.T) {
	release := make(chan struct{})
	url, endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/midway" {
			_, _ = io.WriteString(w, "a start")
			_ = http.NewResponseController(w).Flush()
		}
		<-release
	})
	defer close(release)
	closed := httptest.NewServer(nil)
	closed.Close()
	g := granted(t, "*:*")
	for address, want := range map[string]string{
		url:                   "timeout: " + endpoint + " sent nothing for 50ms",
		url + "/midway":       "timeout: " + endpoint + " sent nothing for 50ms",
		closed.URL:            "connect: ",
		"http://unknown.test": "resolve: ",
		"https://" + endpoint: "tls: ",
	} {
		_, err := g.get(address, "readTimeout", 50)
		require.ErrorContains(t, err, want)
	}
	_, err := g.send("POST", url, nil, "", "source", g.Add(strings.Repeat("x", 64<<20)), "writeTimeout", 50)
	require.EqualError(t, err, "timeout: "+endpoint+" took no more of the request for 50ms")
}

func TestTLSTrustsWhatTheServiceSays(t *testing.T) {
	plain, _ := serve(t, echo)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			http.Redirect(w, r, plain, http.StatusFound)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, r.Proto)
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	defer server.Close()
	g := granted(t, "127.0.0.1:*")
	_, err := g.get(server.URL)
	require.ErrorContains(t, err, "tls: ")

	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	g.Services["SSL"] = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	r, err := g.send("POST", server.URL, nil, "", "tls", "SSL", "source", g.Add(strings.Repeat("x", 4<<20)))
	require.NoError(t, err)
	assert.Equal(t, []string{"HTTP/2.0", "O=Acme Co"}, []string{r.body, r.peer})
	r, err = g.get(server.URL, "tls", "SSL", "http1", true)
	require.NoError(t, err)
	assert.Equal(t, "HTTP/1.1", r.body)
	_, err = g.get(server.URL+"/down", "tls", "SSL")
	require.ErrorContains(t, err, "without encryption")
}

func TestDigestAuthenticationAndCookies(t *testing.T) {
	challenge := &digest.Challenge{Realm: "weir", Nonce: "n", QOP: []string{"auth"}, Algorithm: "SHA-256"}
	url, endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got, err := digest.ParseCredentials(r.Header.Get("Authorization")); err == nil {
			want, _ := digest.Digest(challenge, digest.Options{Method: r.Method, URI: r.RequestURI, Count: 1, Cnonce: got.Cnonce, Username: "u", Password: "p"})
			if want.Response == got.Response {
				echo(w, r)
				return
			}
		}
		w.Header().Set("Set-Cookie", "visit=1")
		w.Header().Set("WWW-Authenticate", challenge.String())
		w.WriteHeader(http.StatusUnauthorized)
	})
	g := granted(t, endpoint)
	r, err := g.send("POST", url+"/x?y", nil, "data", "user", "u", "password", "p", "digest", true, "cookies", true)
	require.NoError(t, err)
	assert.Equal(t, []string{"data", "visit=1"}, []string{r.body, r.header.Get("Got-Cookie")})
	r, err = g.get(url, "user", "u", "password", "p", "digest", true)
	require.NoError(t, err)
	assert.Empty(t, r.header.Get("Got-Cookie"))
	r, err = g.get(url, "user", "u", "password", "wrong", "digest", true)
	require.NoError(t, err)
	assert.EqualValues(t, http.StatusUnauthorized, r.status)
}

func TestRetryAfterIsSecondsOrADateOnTheServersClock(t *testing.T) {
	for value, want := range map[string]int64{"2": 2000, "Thu, 01 Jan 2015 00:01:00 GMT": 60_000, "Wed, 31 Dec 2014 00:00:00 GMT": 0, "soon": -1, "-5": -1} {
		url, endpoint := serveRaw(t, "HTTP/1.1 429 Slow Down\r\nDate: Thu, 01 Jan 2015 00:00:00 GMT\r\nContent-Length: 0\r\nRetry-After: "+value+"\r\n\r\n")
		r, err := granted(t, endpoint).get(url)
		require.NoError(t, err)
		assert.Equal(t, want, r.retryAfter, value)
		assert.Equal(t, "Slow Down", r.text)
	}
}

func TestAStopEndsARequestAtOnce(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	url, endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		stop()
		<-r.Context().Done()
	})
	g := granted(t, endpoint)
	g.Context = ctx
	_, err := g.get(url, "readTimeout", time.Hour.Milliseconds())
	require.ErrorContains(t, err, context.Canceled.Error())
}
