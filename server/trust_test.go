package server

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// newSigner gives the body that trusts a new key, and a way to sign with it.
func newSigner(t *testing.T) (signing string, sign func(wasm []byte) string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return fmt.Sprintf(`{"keys": [%q]}`, workspace.PublicKey(public)), func(wasm []byte) string {
		return base64.StdEncoding.EncodeToString(workspace.Sign(private, sandbox.Digest(wasm)))
	}
}

func TestATenantCanRequireSignatures(t *testing.T) {
	r := newRig(t)
	trusted, sign := newSigner(t)
	replacement, signOtherwise := newSigner(t)
	one, two := tagger{version: "1"}.wasm(), tagger{version: "2"}.wasm()
	r.do("PUT", module, one).want(201)
	r.do("PUT", module, two).want(200)
	r.run(pipe, tagFlow("m", ""))
	r.do("PUT", home+"/signing", trusted).want(409, `"m" in flow "pipe"`)
	r.do("PUT", module, two, signatureHeader, sign(two)).want(200)
	r.do("PUT", home+"/signing", trusted).want(200)
	r.do("PUT", module, two).want(200)
	r.restart()

	r.do("PUT", module, one).want(422, "no signature")
	r.do("PUT", module, "not even compiled").want(422, "no signature")
	r.do("PUT", module, one, signatureHeader, sign(two)).want(422, "other bytes")
	r.do("PUT", module, one, signatureHeader, signOtherwise(one)).want(422, "does not trust")
	r.do("PUT", module, one, signatureHeader, "AAAA").want(400, "64 bytes")
	r.do("PUT", pipe, tagFlow("m@"+sandbox.Digest(one), "")).want(422, "no signature")
	for _, bad := range []string{`{}`, `{"keys": ["AAAA"]}`, `{"keys": [null]}`, `{"keys": [[1]]}`} {
		r.do("PUT", home+"/signing?force", bad).want(400)
	}
	assert.Equal(t, "2", r.process(pipe)["version"])

	r.do("PUT", home+"/signing?force", replacement).want(200)
	r.do("POST", pipe+"/start", nil).want(200)
	assert.Equal(t, engine.StateInvalid, r.node(pipe, "tag").State)
	r.send(pipe, "kept")
	r.do("PUT", module, one, signatureHeader, signOtherwise(one)).want(200)
	assert.Equal(t, "1", r.receive(pipe, 1)[0].Attributes["version"])

	r.do("PUT", home+"/signing", `{"keys": []}`).want(200)
	r.do("PUT", module, tagger{version: "3"}.wasm()).want(200)
}

func TestAFlowUsesACredentialThatNobodyCanRead(t *testing.T) {
	var received atomic.Value
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received.Store(r.Header.Get("X-Key"))
		_, _ = io.WriteString(w, "key="+r.Header.Get("X-Key"))
	}))
	defer api.Close()
	source := fmt.Sprintf(`inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - name: call
    type: InvokeHTTP
    properties: {HTTP URL: %q}
    grants: {credentials: [api]}
    autoTerminate: [Original, Retry, No Retry, Failure]
connections:
  - {from: in, to: call}
  - {from: call, relationships: [Response], to: out}
`, api.URL)
	r := newRig(t)
	put := func(value string) *answer {
		return r.do("PUT", home+"/credentials/api", fmt.Sprintf(`{"origin": %q, "header": "x-key", "value": %q}`, api.URL, value))
	}
	put("hidden-one").want(400, "more than the tenant has")
	r.do("PUT", home, fmt.Sprintf(`{"grants": {"http": [%q]}}`, api.Listener.Addr())).want(200)
	r.do("PUT", pipe, source).want(422, `no usable credential "api"`)
	put("short").want(400, "8 bytes")
	put("hidden\r\nX: y").want(400, "line break")
	put("hidden-one").want(201)
	r.run(pipe, source)
	sends := func(value string) {
		r.send(pipe, "")
		assert.Equal(t, []string{"key=**********"}, contents(r.receive(pipe, 1)))
		assert.Equal(t, value, received.Load())
	}
	sends("hidden-one")
	put("hidden-two").want(200)
	sends("hidden-two")
	r.restart()
	sends("hidden-two")
	assert.NotContains(t, r.documents()+r.logs.String()+r.get(home).body+r.get(home+"/credentials").want(200, "X-Key").body, "hidden")

	require.NoError(t, os.Remove(filepath.Join(r.settings.DataDir, "keys", "secret-key")))
	r.restart()
	assert.Equal(t, engine.StateInvalid, r.node(pipe, "call").State)
	put("hidden-new").want(200)
	sends("hidden-new")
	r.do("DELETE", home+"/credentials/api", nil).want(204)
	assert.Equal(t, engine.StateInvalid, r.node(pipe, "call").State)
}
