package sftp

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// trust is the keys that one server may have. The library's own reader of known
// hosts opens files by name, past the grants, so only its parser is used.
type trust struct {
	// accepted and revoked hold fingerprints.
	accepted, revoked []string
	types             []string
	any               bool
}

// trustedKeys takes any key only if that was asked for and no key was named.
func (s *server) trustedKeys(access *host.Access) (*trust, error) {
	t := &trust{any: s.trustAny && s.hostKey == "" && s.knownHostsFile == ""}
	for line := range strings.Lines(s.hostKey) {
		words := strings.Fields(line)
		// A line of ssh-keygen -l has the fingerprint among other words.
		if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "SHA256:") }); i >= 0 {
			t.accepted = append(t.accepted, strings.TrimRight(words[i], "="))
		} else if key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err == nil {
			t.accept(key)
		} else if len(words) > 0 && words[0][0] != '#' {
			return nil, host.Errorf(hostabi.Unavailable, "the host key %.60q is neither a public key nor a SHA256 fingerprint", line)
		}
	}
	if s.knownHostsFile == "" {
		return t, nil
	}
	text, err := readGranted(access, s.knownHostsFile)
	name := strings.ToLower(knownhosts.Normalize(s.address()))
	// Like OpenSSH, this passes over lines that it cannot read.
	for line := range bytes.Lines(text) {
		switch marker, patterns, key, _, _, err := ssh.ParseKnownHosts(line); {
		case err != nil || !matches(patterns, name):
		case marker == "revoked":
			t.revoked = append(t.revoked, ssh.FingerprintSHA256(key))
		case marker == "":
			t.accept(key)
		}
	}
	return t, err
}

func (t *trust) accept(key ssh.PublicKey) {
	t.accepted, t.types = append(t.accepted, ssh.FingerprintSHA256(key)), append(t.types, key.Type())
}

var literalBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// matches follows the section on known hosts in sshd(8).
func matches(patterns []string, name string) (found bool) {
	for _, pattern := range patterns {
		if parts := strings.Split(pattern, "|"); len(parts) == 4 && parts[1] == "1" {
			salt, _ := base64.StdEncoding.DecodeString(parts[2])
			hash := hmac.New(sha1.New, salt)
			hash.Write([]byte(name))
			found = found || base64.StdEncoding.EncodeToString(hash.Sum(nil)) == parts[3]
			continue
		}
		pattern, negated := strings.CutPrefix(strings.ToLower(pattern), "!")
		matched, _ := path.Match(literalBrackets.Replace(pattern), name)
		if matched && negated {
			return false
		}
		found = found || matched
	}
	return found
}

// algorithms asks first for the kinds of key that are known, since a server
// has several. The order is otherwise OpenSSH's, whose fingerprint users know.
func (t *trust) algorithms() []string {
	all := []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	isKnown := func(algorithm string) bool {
		return slices.Contains(t.types, algorithm) || strings.HasPrefix(algorithm, "rsa-") && slices.Contains(t.types, ssh.KeyAlgoRSA)
	}
	unknown := slices.DeleteFunc(slices.Clone(all), isKnown)
	return append(slices.DeleteFunc(all, func(algorithm string) bool { return !isKnown(algorithm) }), unknown...)
}

func (t *trust) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	switch fingerprint := ssh.FingerprintSHA256(key); {
	case slices.Contains(t.revoked, fingerprint):
		return fmt.Errorf("its host key %s is revoked", fingerprint)
	case t.any || slices.Contains(t.accepted, fingerprint):
		return nil
	case len(t.accepted) > 0:
		return fmt.Errorf("its %s host key is %s, and not the one that is known; it may be another machine", key.Type(), fingerprint)
	default:
		return fmt.Errorf("its %s host key %s is not known; if its administrator confirms that, give it as the host key", key.Type(), fingerprint)
	}
}
