package certificates

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

const (
	formatPEM    = "PEM"
	formatPKCS12 = "PKCS12"
	formatJKS    = "JKS"
)

// store is the content of a keystore or a truststore.
type store struct {
	format   string
	data     []byte
	password string
}

func formatOf(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return formatJKS
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return formatPEM
	default:
		return formatPKCS12
	}
}

// pemText leaves out the byte order mark that some editors add.
func (s store) pemText() []byte { return bytes.TrimPrefix(s.data, []byte("\uFEFF")) }

func (s store) certificates() ([]*x509.Certificate, error) {
	var encoded []byte
	switch s.format {
	case formatPKCS12:
		trusted, err := pkcs12.DecodeTrustStore(s.data, s.password)
		if err == nil {
			return trusted, nil
		}
		// One file often serves as both stores.
		if _, own, chain, keyErr := pkcs12.DecodeChain(s.data, s.password); keyErr == nil {
			return append(chain, own), nil
		}
		return nil, err
	case formatJKS:
		entries, err := s.loadJKS()
		if err != nil {
			return nil, err
		}
		for _, alias := range entries.Aliases() {
			if entry, err := entries.GetTrustedCertificateEntry(alias); err == nil {
				encoded = append(encoded, entry.Certificate.Content...)
			} else if chain, _ := entries.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
				encoded = append(encoded, chain[0].Content...)
			}
		}
	default:
		for block, rest := pem.Decode(s.pemText()); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				encoded = append(encoded, block.Bytes...)
			}
		}
	}
	return x509.ParseCertificates(encoded)
}

func (s store) identity(keyPassword string) (tls.Certificate, error) {
	switch s.format {
	case formatPKCS12:
		key, own, chain, err := pkcs12.DecodeChain(s.data, s.password)
		if err != nil {
			return tls.Certificate{}, err
		}
		identity := tls.Certificate{PrivateKey: key, Certificate: [][]byte{own.Raw}}
		for _, issuer := range chain {
			identity.Certificate = append(identity.Certificate, issuer.Raw)
		}
		return identity, nil
	case formatJKS:
		return s.identityInJKS(keyPassword)
	}
	if bytes.Contains(s.data, []byte("ENCRYPTED")) {
		return tls.Certificate{}, errors.New("its key is encrypted; decrypt it, or use PKCS12")
	}
	return tls.X509KeyPair(s.pemText(), s.pemText())
}

func (s store) identityInJKS(keyPassword string) (identity tls.Certificate, _ error) {
	entries, err := s.loadJKS()
	if err != nil {
		return identity, err
	}
	for _, alias := range entries.Aliases() {
		if !entries.IsPrivateKeyEntry(alias) {
			continue
		}
		if identity.PrivateKey != nil {
			return identity, errors.New("it holds several keys; keep only the one to use")
		}
		entry, err := entries.GetPrivateKeyEntry(alias, []byte(keyPassword))
		if err != nil {
			return identity, fmt.Errorf("the key's password may be wrong: %w", err)
		}
		if identity.PrivateKey, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey); err != nil {
			return identity, err
		}
		for _, certificate := range entry.CertificateChain {
			identity.Certificate = append(identity.Certificate, certificate.Content)
		}
	}
	if identity.Certificate == nil {
		return identity, errors.New("it holds no key with a certificate")
	}
	return identity, nil
}

func (s store) loadJKS() (jks.KeyStore, error) {
	entries := jks.New()
	if err := entries.Load(bytes.NewReader(s.data), []byte(s.password)); err != nil {
		return entries, fmt.Errorf("the password is wrong or the file is damaged: %w", err)
	}
	return entries, nil
}
