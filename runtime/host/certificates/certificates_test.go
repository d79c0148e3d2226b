package certificates_test

import (
	"bytes"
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
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/certificates"
	"github.com/weirflow/weir/runtime/host/hosttest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stores writes one self-signed identity in every format, and starts a server
// that presents it and demands it.
func stores(t *testing.T) (home, url string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "edge"}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	own := must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))))
	keyDER, entry := must(x509.MarshalPKCS8PrivateKey(key)), jks.Certificate{Type: "X509", Content: own.Raw}
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Raw})
	keys, trust := jks.New(), jks.New()
	require.NoError(t, keys.SetPrivateKeyEntry("own", jks.PrivateKeyEntry{PrivateKey: keyDER, CertificateChain: []jks.Certificate{entry}}, []byte("key-secret")))
	require.NoError(t, trust.SetTrustedCertificateEntry("peer", jks.TrustedCertificateEntry{Certificate: entry}))
	encode := func(entries jks.KeyStore) []byte {
		var out bytes.Buffer
		require.NoError(t, entries.Store(&out, []byte("secret")))
		return out.Bytes()
	}
	home = t.TempDir()
	for name, data := range map[string][]byte{
		"key.pem":   append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), certificatePEM...),
		"trust.pem": append([]byte("\uFEFF"), bytes.ReplaceAll(certificatePEM, []byte("\n"), []byte("\r\n"))...),
		"key.p12":   must(pkcs12.Modern.Encode(key, own, nil, "secret")),
		"trust.p12": must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{own}, "secret")),
		"key.jks":   encode(keys),
		"trust.jks": encode(trust),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), data, 0o600))
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.TLS.PeerCertificates[0].Subject.CommonName+" "+tls.VersionName(r.TLS.Version))
	}))
	server.TLS = &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{{Certificate: [][]byte{own.Raw}, PrivateKey: key}},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	server.TLS.ClientCAs.AddCert(own)
	server.StartTLS()
	t.Cleanup(server.Close)
	return home, server.URL
}

func enable(t *testing.T, home string, values map[string]string) (any, error) {
	access := host.Access{Policy: host.Policy{Home: home}, Grants: flow.Grants{Files: []string{"."}}}
	return certificates.Service().Enable(host.Settings{Component: hosttest.New(t, access, nil), Values: values})
}

func TestEveryFormatGivesMutualTLS(t *testing.T) {
	home, url := stores(t)
	for _, files := range [][2]string{{"key.pem", "trust.pem"}, {"key.p12", "trust.p12"}, {"key.jks", "trust.jks"}, {"key.p12", "key.p12"}, {"key.jks", "key.jks"}} {
		config, err := enable(t, home, map[string]string{
			"Keystore Filename": files[0], "Keystore Password": "secret", "Key Password": "key-secret",
			"Truststore Filename": files[1], "Truststore Password": "secret", "TLS Protocol": "TLSv1.2",
		})
		require.NoError(t, err, files)
		transport := &http.Transport{TLSClientConfig: config.(*tls.Config), DisableKeepAlives: true}
		reply, err := transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)))
		require.NoError(t, err, files)
		assert.Equal(t, "edge TLS 1.2", string(must(io.ReadAll(reply.Body))))
		require.NoError(t, reply.Body.Close())
	}
}

func TestAStoreThatCannotBeUsedSaysWhy(t *testing.T) {
	home, _ := stores(t)
	for want, values := range map[string]map[string]string{
		"password incorrect":          {"Keystore Filename": "key.p12", "Keystore Password": "wrong"},
		"the password is wrong":       {"Truststore Filename": "trust.jks", "Truststore Password": "wrong!"},
		"key's password may be wrong": {"Keystore Filename": "key.jks", "Keystore Password": "secret"},
		"holds no key":                {"Keystore Filename": "trust.jks", "Keystore Password": "secret"},
		"holds no certificate":        {"Truststore Filename": "trust.p12", "Truststore Type": "PEM"},
		"absent.pem":                  {"Truststore Filename": "absent.pem"},
	} {
		_, err := enable(t, home, values)
		require.ErrorContains(t, err, want)
	}
	_, err := enable(t, t.TempDir(), map[string]string{"Truststore Filename": filepath.Join(home, "trust.pem")})
	require.ErrorIs(t, err, hostabi.Denied)
	require.ErrorContains(t, certificates.Service().Validate(host.Settings{Values: map[string]string{"Keystore Type": "JKS"}}), "Keystore Filename")
}
