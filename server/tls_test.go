package server

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/server/servertest"
)

type tlsRig struct {
	*rig
	clock              *clockwork.FakeClock
	chainFile, keyFile string
	chain              []byte
}

func newTLSRig(t *testing.T, maxConnections int) *tlsRig {
	r := &tlsRig{clock: clockwork.NewFakeClock(), chainFile: filepath.Join(t.TempDir(), "chain"), keyFile: filepath.Join(t.TempDir(), "key")}
	chain, key := servertest.Certificate(t)
	require.NoError(t, os.WriteFile(r.chainFile, chain, 0o600))
	require.NoError(t, os.WriteFile(r.keyFile, key, 0o600))
	r.chain, r.rig = chain, newRig(t, func(inner *rig) {
		config, err := LoadTLS(r.chainFile, r.keyFile, r.clock, inner.settings.Logger)
		require.NoError(t, err)
		inner.options.TLS, inner.options.MaxConnections = config, maxConnections
	})
	return r
}

// handshake trusts only one certificate, and offers HTTP/2 as browsers do.
func (r *tlsRig) handshake(chain []byte) (*tls.Conn, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	conn := tls.Client(r.dial(), &tls.Config{RootCAs: roots, ServerName: "127.0.0.1", NextProtos: []string{"h2", "http/1.1"}})
	return conn, conn.Handshake()
}

func (r *tlsRig) connect(chain []byte) *tls.Conn {
	conn, err := r.handshake(chain)
	require.NoError(r.t, err)
	return conn
}

func (r *tlsRig) ask(conn *tls.Conn, request string) *answer {
	_, err := conn.Write([]byte(request))
	require.NoError(r.t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(r.t, err)
	return readAnswer(r.t, response)
}

func TestACertificateIsReplacedWhileServing(t *testing.T) {
	r := newTLSRig(t, 0)
	early := r.connect(r.chain)
	assert.Equal(t, "http/1.1", early.ConnectionState().NegotiatedProtocol)
	r.ask(early, r.head("PUT", pipe, fmt.Sprint("Content-Length: ", len(pipeFlow)))+pipeFlow).want(201)
	r.ask(early, r.head("POST", pipe+"/ports/out/leases?wait=10ms")).want(204)
	r.do("GET", "/healthz", nil).want(400, "https://")

	chain, key := servertest.Certificate(t)
	require.NoError(t, os.WriteFile(r.chainFile, chain, 0o600))
	r.clock.Advance(certificateCheckInterval)
	r.connect(r.chain)
	assert.Contains(t, r.logs.String(), "Keeping the earlier TLS certificate")
	_, err := LoadTLS(r.chainFile, r.keyFile, r.clock, r.settings.Logger)
	require.ErrorContains(t, err, "does not match")

	require.NoError(t, os.WriteFile(r.keyFile, key, 0o600))
	r.clock.Advance(certificateCheckInterval)
	r.ask(r.connect(chain), r.head("GET", pipe)).want(200)
	_, err = r.handshake(r.chain)
	require.Error(t, err)
	r.ask(early, r.head("GET", pipe)).want(200)
}

func TestASilentTLSClientHoldsUpNoOther(t *testing.T) {
	r := newTLSRig(t, 1)
	r.ask(r.connect(r.chain), r.head("GET", home)).want(200)
	r.dial()
	r.ask(r.connect(r.chain), r.head("GET", home)).want(503, "limit of 1 connections")
}
