package ftptest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/netip"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Host is the name that a [Resolver] knows from the start.
const Host = "ftp.invalid"

// Resolver answers with loopback for the names it knows, and asks nobody else.
type Resolver struct{ added sync.Map }

// Add makes another name known.
func (r *Resolver) Add(name string) { r.added.Store(name, true) }

// LookupNetIP implements host.Resolver.
func (r *Resolver) LookupNetIP(_ context.Context, _, name string) ([]netip.Addr, error) {
	if _, added := r.added.Load(name); !added && name != Host {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

// Certificate is a server's certificate and key, with the authority that issued it.
type Certificate struct{ PEM, KeyPEM, AuthorityPEM string }

// NewCertificate makes an authority and has it issue a certificate for a name.
func NewCertificate(t testing.TB, name string) *Certificate {
	t.Helper()
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "Test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	authorityKey, serverKey := newKey(t), newKey(t)
	issue := func(template *x509.Certificate, key *ecdsa.PrivateKey) string {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, authority, key.Public(), authorityKey)
		require.NoError(t, err)
		return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	}
	key, err := x509.MarshalPKCS8PrivateKey(serverKey)
	require.NoError(t, err)
	return &Certificate{
		AuthorityPEM: issue(authority, authorityKey),
		PEM:          issue(&x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}}, serverKey),
		KeyPEM:       string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}
