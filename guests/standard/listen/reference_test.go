package listen_test

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (s *site) openExample(name string) *site {
	s.DeployExample(name, map[string]string{"port": s.port})
	s.Start()
	s.AwaitListener(s.port)
	return s
}

func (s *site) assertSavesAPost() {
	assert.Equal(s.t, 200, s.ask("POST", "/contentListener", "hello", "filename", "a.txt").status)
	s.Await("the saved file", func() bool {
		saved, _ := os.ReadFile(s.Path("inbox/a.txt"))
		return string(saved) == "hello"
	})
}

func TestTheReferenceTakesAPost(t *testing.T) {
	newSite(t).openExample("ListenHTTP.example.yaml").assertSavesAPost()
}

func TestTheReferenceTakesAPostOverTLS(t *testing.T) {
	authority, _ := issue(t, "authority", nil)
	_, serverPEM := issue(t, "server", &authority)
	roots := x509.NewCertPool()
	roots.AddCert(authority.Leaf)
	s := newSite(t)
	s.scheme, s.client.Transport = "https", &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	require.NoError(t, os.WriteFile(s.Path("key.pem"), serverPEM, 0o600))
	s.openExample("StandardSSLContextService.example.yaml").assertSavesAPost()
}

func TestTheReferenceGreets(t *testing.T) {
	assert.Equal(t, "Hello, Ada", newSite(t).openExample("HandleHttpResponse.example.yaml").ask("GET", "/?name=Ada", "").body)
}
