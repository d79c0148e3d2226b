package web_test

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/host/web"
)

const secret, masked = "s3cret-value", "************"

// holding makes a guest that may reach any host, in a tenant with a credential for origin.
func holding(t *testing.T, origin string, granted ...string) guest {
	credential, err := host.Credential{Origin: origin, Value: "Bearer " + secret}.Normalize()
	require.NoError(t, err)
	access := host.Access{
		Policy: host.Policy{Operator: true, Credentials: map[string]host.Credential{"api": credential}},
		Grants: flow.Grants{HTTP: []string{"*:*"}, Credentials: granted},
	}
	return guest{hosttest.New(t, access, web.Operations(clockwork.NewRealClock(), loopback{}))}
}

func TestACredentialGoesToItsOriginAlone(t *testing.T) {
	var seen sync.Map
	note := func(_ http.ResponseWriter, r *http.Request) {
		seen.Store(r.URL.Path, r.Header.Get("Authorization")+r.URL.RawQuery)
	}
	other, _ := serve(t, note)
	url, endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		note(w, r)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, strings.Replace(to, "TOKEN", strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), 1), http.StatusTemporaryRedirect)
		}
	})
	sameAddress := strings.Replace(url, "127.0.0.1", "other.test", 1)
	g := holding(t, url, "api")
	arrives := func(g guest, url, path string) any {
		_, err := g.send("GET", url, []any{"Authorization", "own"}, "")
		require.NoError(t, err)
		got, _ := seen.Load(path)
		return got
	}
	assert.Equal(t, "Bearer "+secret, arrives(g, url+"/direct", "/direct"))
	assert.Equal(t, "Bearer "+secret, arrives(g, url+"/?to=/near", "/near"))
	assert.Equal(t, "", arrives(g, url+"/?to="+other+"/port", "/port"))
	assert.Equal(t, "", arrives(g, url+"/?to="+sameAddress+"/name", "/name"))
	assert.Equal(t, masked, arrives(g, url+"/?to="+other+"/quoted%3FTOKEN", "/quoted"))
	assert.Equal(t, "own", arrives(g, other+"/elsewhere", "/elsewhere"))
	assert.Equal(t, "own", arrives(holding(t, url), url+"/ungranted", "/ungranted"))
	assert.Equal(t, "own", arrives(holding(t, "https://"+endpoint, "api"), url+"/plain", "/plain"))

	_, err := g.send("TRACE", url+"/refused", nil, "")
	require.ErrorIs(t, err, hostabi.Denied)
	_, err = g.send("GET", url+"/refused", []any{"Host", "other.test"}, "")
	require.ErrorIs(t, err, hostabi.Denied)
	_, err = holding(t, url, "absent").get(url + "/refused")
	require.ErrorContains(t, err, `no usable credential "absent"`)
	_, arrived := seen.Load("/refused")
	assert.False(t, arrived)
}

func TestAReplyThatRepeatsACredentialIsMasked(t *testing.T) {
	// An odd length puts the secret across every kind of buffer boundary.
	page := func(text string) string { return strings.Repeat("s3c"+text, 20_000) + "s3cret" }
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Got", r.Header.Get("Authorization"))
		body := page(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if r.Header.Get("Accept-Encoding") == "gzip" {
			w.Header().Set("Content-Encoding", "gzip")
			body = zipped(body)
		}
		_, _ = io.WriteString(w, body)
	})
	for _, header := range [][]any{nil, {"Accept-Encoding", "gzip"}, {"Range", "bytes=0-"}} {
		r, err := holding(t, url, "api").send("GET", url, header, "")
		require.NoError(t, err)
		assert.Equal(t, "Bearer "+masked, r.header.Get("Got"))
		assert.True(t, page(masked) == r.body, "with %v", header)
	}

	broken, _ := serveRaw(t, "HTTP/1.1 "+secret+"\r\n\r\n")
	_, err := holding(t, broken, "api").get(broken)
	require.ErrorContains(t, err, masked)
}
