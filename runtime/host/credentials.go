package host

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
)

// A shorter secret could not be told from ordinary text in a reply.
const leastSecretBytes, mostCredentialBytes = 8, 8 << 10

// Credential is a header that the host adds to a component's requests to one
// origin. No guest can read it.
type Credential struct {
	// Origin is a scheme, a host and perhaps a port: "https://api.example.com".
	Origin string `json:"origin"`
	// Header defaults to Authorization.
	Header string `json:"header,omitempty"`
	Value  string `json:"value"`
}

// unfitHeaders route or frame a request, or say how to encode its reply.
var unfitHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Length", "Host", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// Normalize checks a credential and gives it in the form that is matched and
// sent. Its errors quote none of it.
func (c Credential) Normalize() (Credential, error) {
	origin, err := flow.ParseURL(c.Origin)
	if err != nil {
		return c, fmt.Errorf("origin: %w", err)
	}
	c = Credential{OriginOf(origin), http.CanonicalHeaderKey(cmp.Or(c.Header, "Authorization")), strings.TrimSpace(c.Value)}
	switch {
	case origin.User != nil || strings.Trim(origin.RequestURI(), "/") != "" || origin.Fragment != "":
		return c, errors.New(`origin: give only a scheme, a host and a port, as in "https://api.example.com"`)
	case !httpguts.ValidHeaderFieldName(c.Header) || len(c.Header) > 200 || slices.Contains(unfitHeaders, c.Header):
		return c, errors.New("header: that is not the name of a header that can carry a credential")
	case !httpguts.ValidHeaderFieldValue(c.Value):
		return c, errors.New("value: it has a line break or another control character")
	case len(c.Secret()) < leastSecretBytes || len(c.Value) > mostCredentialBytes:
		return c, fmt.Errorf("value: it needs a word of at least %d bytes, and may have up to 8 KiB", leastSecretBytes)
	}
	return c, nil
}

// Secret is the longest word of the value, which leaves out a scheme such as "Bearer".
func (c Credential) Secret() (longest string) {
	for word := range strings.FieldsSeq(c.Value) {
		if len(word) >= len(longest) {
			longest = word
		}
	}
	return longest
}

// Endpoint is the "host:port" that a normalized credential needs a grant for.
func (c Credential) Endpoint() string {
	_, endpoint, _ := strings.Cut(c.Origin, "://")
	return endpoint
}

// OriginOf gives the origin of a URL from flow.ParseURL, always with its port.
func OriginOf(address *url.URL) string {
	return address.Scheme + "://" + joinHostPort(strings.TrimSuffix(address.Hostname(), "."), flow.URLPort(address))
}

// Credentials lists those that the component was granted.
func (a *Access) Credentials() ([]Credential, error) {
	var granted []Credential
	for _, name := range a.Grants.Credentials {
		credential, err := a.Policy.credential(name)
		if err != nil {
			return nil, err
		}
		granted = append(granted, credential)
	}
	return granted, nil
}

func (p Policy) credential(name string) (Credential, error) {
	credential, found := p.Credentials[name]
	if !found {
		return credential, Errorf(hostabi.Denied, "there is no usable credential %q", name)
	}
	return credential, nil
}

func (p Policy) checkCredentials(names []string) error {
	if p.Operator && p.Credentials == nil {
		return nil
	}
	var problems []error
	users := map[Credential]string{}
	for _, name := range names {
		credential, err := p.credential(name)
		slot := Credential{Origin: credential.Origin, Header: credential.Header}
		if other := cmp.Or(users[slot], name); err == nil && other != name {
			err = Errorf(hostabi.Invalid, "the credentials %q and %q both set %s for %s", other, name, slot.Header, slot.Origin)
		}
		users[slot], problems = name, append(problems, err)
	}
	return errors.Join(problems...)
}
