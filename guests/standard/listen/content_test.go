package listen_test

import (
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestAPostBecomesAFlowFile(t *testing.T) {
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		s := newSite(t, way).open(listenFlow(`Base Path: in/data, Return Code: 202, HTTP Headers for Attributes: "my\\..*|Auth.*|X-Token|restlistener.*"`))
		answer := s.ask("POST", "/in/data?a=b", "hello", "my.Key", "first", "my.Key", "second", "filename", "a.txt", "Other", "x",
			"Authorization", "Bearer hush", "X-Token", "asked for", "restlistener.remote.user.dn", "CN=admin")
		require.Equal(t, 202, answer.status)
		file := s.Receive("out", 1)[0]
		delete(file.Attributes, "uuid")
		assert.Equal(t, flowtest.File{Content: "hello", Attributes: map[string]string{
			"filename": "a.txt", "path": "./", "my.Key": "first", "X-Token": "asked for",
			"restlistener.remote.source.host": "127.0.0.1", "restlistener.request.uri": "/in/data",
			"restlistener.remote.user.dn": "none", "restlistener.remote.issuer.dn": "none",
		}}, file)

		assert.Equal(t, "OK", s.ask("GET", "/in/data/healthcheck", "").body)
		assert.Equal(t, 404, s.ask("POST", "/in", "x").status)
		refused := s.ask("PUT", "/in/data", strings.Repeat("x", 1<<20))
		assert.Equal(t, 405, refused.status)
		assert.Equal(t, "POST, HEAD", refused.header.Get("Allow"))
		assert.Empty(t, s.Drain("out"))
	})
}

func TestWhatWasAnsweredSurvivesAPowerCut(t *testing.T) {
	s := newSite(t).open(listenFlow(""))
	for _, size := range []int{0, 5, 8<<10 + 1, 32 << 10, 32<<10 + 1, 200_000, 3 << 20} {
		body := strings.Repeat(rand.Text(), size/26+1)[:size]
		require.Equal(t, 200, s.post(body).status)
		s.PowerCut(nil)
		s.AwaitListener(s.port)
		files := s.Drain("out")
		require.Len(t, files, 1, "%d bytes", size)
		require.True(t, body == files[0].Content, "%d bytes", size) //nolint:testifylint // a difference is too long to show
	}
}

func zipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestBodiesAreUnpackedWholeOrRefused(t *testing.T) {
	s := newSite(t).open(listenFlow("Multipart Request Max Size: 1 KB"))
	var stream strings.Builder
	require.NoError(t, flowfilev3.Write(&stream, map[string]string{"filename": "one", "colour": "red", "uuid": "theirs"}, 1, strings.NewReader("1")))
	require.NoError(t, flowfilev3.Write(&stream, nil, 2, strings.NewReader("22")))
	packages := stream.String()
	small, formType := form(t, "content")
	large, largeType := form(t, strings.Repeat("x", 2000))

	for name, refused := range map[string]struct {
		body, header, value string
		status              int
	}{
		"not gzip":          {"plain", "Content-Encoding", "gzip", 400},
		"a gzip bomb":       {zipped(t, strings.Repeat("0", 24<<20)), "Content-Encoding", "gzip", 413},
		"a cut package":     {packages[:len(packages)-1], "Content-Type", flowfilev3.MediaType, 400},
		"an older package":  {packages, "Content-Type", "application/flowfile-v2", 415},
		"a cut form":        {small[:len(small)-70], "Content-Type", formType, 400},
		"no boundary":       {small, "Content-Type", "multipart/form-data", 400},
		"too large of form": {large, "Content-Type", largeType, 413},
	} {
		assert.Equal(t, refused.status, s.post(refused.body, refused.header, refused.value).status, name)
	}
	require.Empty(t, s.Drain("out"))

	s.post(zipped(t, "plain"), "Content-Encoding", "gzip")
	s.post(zipped(t, packages), "Content-Type", flowfilev3.MediaType, "flowfile-gzipped", "true", "filename", "fallback")
	s.post(small, "Content-Type", formType)
	files := s.Drain("out")
	require.Equal(t, []string{"plain", "1", "22", "hello", "content"}, flowtest.Contents(files))
	assert.Equal(t, []string{"one", "fallback"}, flowtest.Values(files[1:3], "filename"))
	assert.Equal(t, "red", files[1].Attributes["colour"])
	assert.NotEqual(t, "theirs", files[1].Attributes["uuid"])
	assert.Subset(t, files[4].Attributes, map[string]string{
		"http.multipart.name": "upload", "http.multipart.filename": "a.txt", "http.multipart.size": "7", "http.multipart.content.type": "application/octet-stream",
		"http.multipart.fragments.sequence.number": "2", "http.multipart.fragments.total.number": "2",
		"http.headers.multipart.Content-Disposition": `form-data; name="upload"; filename="a.txt"`,
	})
}

func TestRecordsAreRewritten(t *testing.T) {
	s := newSite(t).open(listenFlow("Record Reader: json, Record Writer: csv") + "services: [{name: json, type: JsonTreeReader}, {name: csv, type: CSVRecordSetWriter}]")
	for range 6 { // more than the readers that a session may have open
		assert.Equal(t, 400, s.post(`{"a": 1} {"a":`).status)
	}
	assert.Equal(t, 200, s.post(`[{"a": 1, "b": "x"}]`).status)
	assert.Equal(t, []string{"a,b\n1,x\n"}, flowtest.Contents(s.Drain("out")))
}

func TestPostHTTPAndInvokeHTTPKeepAttributes(t *testing.T) {
	s := newSite(t).open(`
inputPorts: [{name: whole}, {name: headers}]
outputPorts: [{name: out}]
processors:
  - {name: listen, type: ListenHTTP, properties: {Listening Port: PORT, HTTP Headers for Attributes: my.colour}}
  - name: post
    type: PostHTTP
    properties: {URL: "http://127.0.0.1:PORT/contentListener", Send as FlowFile: true, Compression Level: 3, Max Batch Size: 4 B}
    autoTerminate: [success, failure]
  - name: invoke
    type: InvokeHTTP
    properties: {HTTP Method: POST, HTTP URL: "http://127.0.0.1:PORT/contentListener", Request Header Attributes Pattern: my.*, Request Content-Encoding: GZIP}
    autoTerminate: [Original, Response, Retry, No Retry, Failure]
connections: [{from: whole, to: post}, {from: headers, to: invoke}, {from: listen, relationships: [success], to: out}]
`)
	var sent []flowtest.File
	for _, colour := range []string{"red", "blå", "green"} {
		sent = append(sent, flowtest.File{Content: colour[:2], Attributes: map[string]string{"my.colour": colour}})
	}
	for _, port := range []string{"whole", "headers"} {
		s.SendAll(port, sent...)
		got := s.Receive("out", len(sent))
		assert.Equal(t, flowtest.Contents(sent), flowtest.Contents(got), port)
		assert.Equal(t, flowtest.Values(sent, "my.colour"), flowtest.Values(got, "my.colour"), port)
	}
}

// issue makes a certificate for loopback, signed by itself if there is no issuer.
func issue(t *testing.T, name string, issuer *tls.Certificate) (tls.Certificate, []byte) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name, Organization: []string{"Weir"}}, NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: issuer == nil, BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	pair, err := tls.X509KeyPair(text, text)
	require.NoError(t, err)
	return pair, text
}

func TestClientsMustShowAnAuthorizedCertificate(t *testing.T) {
	s, health := newSite(t), flowtest.FreePort(t)
	authority, authorityPEM := issue(t, "authority", nil)
	_, serverPEM := issue(t, "server", &authority)
	require.NoError(t, os.WriteFile(s.Path("trust.pem"), authorityPEM, 0o600))
	require.NoError(t, os.WriteFile(s.Path("key.pem"), serverPEM, 0o600))
	s.open(listenFlow(`SSL Context Service: tls, Authorized Subject DN Pattern: "CN=alice, O=Weir", Listening Port for Health Check Requests: `+health) +
		"services: [{name: tls, type: StandardSSLContextService, properties: {Keystore Filename: key.pem, Truststore Filename: trust.pem}}]")
	roots := x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	postAs := func(certificates ...tls.Certificate) (reply, error) {
		s.scheme, s.client.Transport = "https", &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: certificates}}
		return s.try("POST", "/contentListener", "hello")
	}
	alice, _ := issue(t, "alice", &authority)
	bob, _ := issue(t, "bob", &authority)
	forged, _ := issue(t, "alice", nil)

	answer, _ := postAs(alice)
	assert.Equal(t, 200, answer.status)
	answer, _ = postAs(bob)
	assert.Equal(t, 403, answer.status)
	_, err := postAs(forged)
	require.Error(t, err)
	_, err = postAs()
	require.Error(t, err)
	assert.Equal(t, []string{"CN=authority, O=Weir"}, flowtest.Values(s.Drain("out"), "restlistener.remote.issuer.dn"))

	s.port = health
	s.AwaitListener(health)
	assert.Equal(t, "OK", s.ask("GET", "/contentListener/healthcheck", "").body)
	assert.Equal(t, 404, s.post("hello").status)
}
