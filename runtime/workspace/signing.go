package workspace

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/engine"
)

const maxSigningKeys = 20

// Signing says whose modules a tenant runs. With no keys, it runs unsigned ones.
type Signing struct {
	Keys []PublicKey `json:"keys"`
}

// PublicKey is an ed25519 key. As text it is the Base64 line of its PEM form.
type PublicKey [ed25519.PublicKeySize]byte

// MarshalText gives the line that OpenSSL would put between its PEM markers.
func (k PublicKey) MarshalText() ([]byte, error) {
	encoded, err := x509.MarshalPKIXPublicKey(ed25519.PublicKey(k[:]))
	return base64.StdEncoding.AppendEncode(nil, encoded), err
}

func (k PublicKey) String() string {
	text, _ := k.MarshalText() // it fails only for other kinds of key
	return string(text)
}

// UnmarshalText also reads the whole PEM form. Its error quotes nothing, since
// the text may be a private key given by mistake.
func (k *PublicKey) UnmarshalText(text []byte) error {
	encoded, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(string(text)))
	if block, _ := pem.Decode(text); block != nil {
		encoded = block.Bytes
	}
	parsed, _ := x509.ParsePKIXPublicKey(encoded)
	key, isEd25519 := parsed.(ed25519.PublicKey)
	if !isEd25519 {
		return errors.New("that is not an ed25519 public key in PEM form, such as the .pub file from `weir key generate`")
	}
	*k = PublicKey(key)
	return nil
}

// signedText has a prefix so that no signature made for another purpose fits.
func signedText(digest string) []byte { return []byte("weir module " + digest) }

// Sign makes the signature of a module with this digest.
func Sign(key ed25519.PrivateKey, digest string) []byte { return ed25519.Sign(key, signedText(digest)) }

// ParseSignature reads one in Base64. No text is no signature.
func ParseSignature(text string) ([]byte, error) {
	signature, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(signature) != 0 && len(signature) != ed25519.SignatureSize {
		return nil, refuse(engine.ErrInvalid, "the signature is not %d bytes in Base64, as `weir key sign` writes it", ed25519.SignatureSize)
	}
	return signature, nil
}

// Check says why a version may not run, if it may not.
func (s Signing) Check(name string, version ModuleVersion) error {
	signs := func(key PublicKey) bool { return ed25519.Verify(key[:], signedText(version.Digest), version.Signature) }
	switch {
	case len(s.Keys) == 0 || slices.ContainsFunc(s.Keys, signs):
		return nil
	case len(version.Signature) == 0:
		return refuse(ErrUnacceptable, "module %q has no signature, and the tenant requires one; make it with `weir key sign`", name)
	}
	return refuse(ErrUnacceptable, "the signature of module %q is for other bytes, or by a key that the tenant does not trust", name)
}

// Signing lists the keys that the tenant trusts.
func (t *Tenant) Signing() Signing {
	return Signing{Keys: append([]PublicKey{}, t.settings().Signing.Keys...)}
}

// SetSigning replaces the keys. Unless forced, it refuses if a flow uses a
// module that none of them signed; those components would become invalid.
func (t *Tenant) SetSigning(ctx context.Context, signing Signing, force bool) error {
	if signing.Keys == nil || len(signing.Keys) > maxSigningKeys {
		return refuse(engine.ErrInvalid, `give "keys" as a list of up to %d; an empty one accepts unsigned modules`, maxSigningKeys)
	}
	if slices.Contains(signing.Keys, PublicKey{}) { // what JSON's null leaves, and anyone could sign for
		return refuse(engine.ErrInvalid, "a key is empty")
	}
	return t.changeRecord(ctx, func(record *tenantRecord) error {
		var lost []string
		for _, stored := range t.storedFlows() {
			for _, reference := range stored.Modules {
				name, version, err := t.modules.find(reference)
				if err == nil && signing.Check(name, version) != nil && record.Signing.Check(name, version) == nil {
					lost = append(lost, fmt.Sprintf("%q in flow %q", reference, stored.name))
				}
			}
		}
		if len(lost) > 0 && !force {
			return refuse(engine.ErrConflict, "these keys did not sign module %s; upload it with a signature first, or force the change to stop it",
				strings.Join(lost, " or "))
		}
		record.Signing = signing
		return nil
	})
}
