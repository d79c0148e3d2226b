package web

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"golang.org/x/text/transform"

	"github.com/weirflow/weir/runtime/host"
)

// credentials are those granted to the component that makes a request.
type credentials []host.Credential

// attachTo is called for each attempt, on its own copy of the headers, so
// nothing that it adds can follow a redirect.
func (all credentials) attachTo(outgoing *http.Request) error {
	for _, credential := range all {
		switch {
		case credential.Origin != host.OriginOf(outgoing.URL):
		case outgoing.Method == http.MethodTrace:
			return fail(causeDenied, "TRACE would show the credential for %s", credential.Origin)
		case outgoing.Host != "" && !strings.EqualFold(outgoing.Host, outgoing.URL.Host):
			return fail(causeDenied, "a Host header would take the credential for %s to another site", credential.Origin)
		default:
			outgoing.Header.Set(credential.Header, credential.Value)
		}
	}
	return nil
}

// hideIn masks the secrets wherever a reply's head repeats them. That includes
// a Location, which would otherwise carry one to the next host.
func (all credentials) hideIn(reply *http.Response) {
	if len(all) == 0 {
		return
	}
	reply.Status = all.hide(reply.Status)
	for _, values := range reply.Header {
		for i := range values {
			values[i] = all.hide(values[i])
		}
	}
}

func (all credentials) hide(text string) string {
	for _, credential := range all {
		secret := credential.Secret()
		text = strings.ReplaceAll(text, secret, strings.Repeat("*", len(secret)))
	}
	return text
}

// hiding masks the secrets in a body, which keeps its length.
func (all credentials) hiding(content io.Reader) io.Reader {
	for _, credential := range all {
		secret := []byte(credential.Secret())
		content = transform.NewReader(content, masker{secret: secret[:min(len(secret), mostMaskedBytes)]})
	}
	return content
}

// mostMaskedBytes of a longer secret are masked, to fit transform's 4 KiB buffers.
const mostMaskedBytes = 2 << 10

type masker struct {
	transform.NopResetter
	secret []byte
}

// Transform holds back the last bytes, which may be the start of the secret.
func (m masker) Transform(to, from []byte, atEOF bool) (written, read int, err error) {
	size := copy(to, from)
	ready := size
	if size < len(from) {
		err = transform.ErrShortDst
	} else if !atEOF {
		err = transform.ErrShortSrc
	}
	if err != nil {
		ready = max(size-len(m.secret)+1, 0)
	}
	for at := 0; ; {
		found := bytes.Index(to[at:size], m.secret)
		if found < 0 {
			ready = max(ready, at)
			return ready, ready, err
		}
		at += found
		at += copy(to[at:], bytes.Repeat([]byte("*"), len(m.secret)))
	}
}
