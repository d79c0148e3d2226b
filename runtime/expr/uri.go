package expr

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Punctuation that RFC 2396 allows unquoted in each component.
const (
	uriUnreserved = "-_.!~*'()"
	uriUserInfo   = uriUnreserved + ";:&=+$,"
	uriPath       = uriUserInfo + "@/"
	uriQuery      = uriPath + "?[]"
)

var (
	schemeSyntax = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*$`)
	hostSyntax   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
)

// buildURI is getUri. Each component is quoted or checked, so none can spill into the next.
func buildURI(f *frame, c *call) value {
	var uri []byte
	if scheme := c.argument(f, 0); !scheme.isNull() {
		if !schemeSyntax.MatchString(scheme.text) {
			c.fail("%.40q is not a scheme", scheme.text)
		}
		uri = append(append(uri, scheme.text...), ':')
	}
	user, host, writtenPort, path := c.argument(f, 1), c.argument(f, 2), c.argument(f, 3), c.argument(f, 4).text
	port, err := strconv.ParseInt(writtenPort.text, 10, 32)
	if !writtenPort.isNull() && (err != nil || port < -1) {
		c.fail("the port must be a number, or -1 for none, not %.40q", writtenPort.text)
	}
	if path != "" && path[0] != '/' && (uri != nil || !host.isNull()) {
		c.fail("the path must start with /")
	}
	if !host.isNull() {
		if uri = append(uri, "//"...); !user.isNull() {
			uri = append(c.appendQuoted(uri, user.text, uriUserInfo), '@')
		}
		if uri = append(uri, c.uriHost(host.text)...); port >= 0 && !writtenPort.isNull() {
			uri = strconv.AppendInt(append(uri, ':'), port, 10)
		}
	} else if strings.HasPrefix(path, "//") {
		c.fail("without a host, the path cannot start with //")
	}
	uri = c.appendQuoted(uri, path, uriPath)
	if query := c.argument(f, 5); !query.isNull() {
		uri = c.appendQuoted(append(uri, '?'), query.text, uriQuery)
	}
	if fragment := c.argument(f, 6); !fragment.isNull() {
		uri = c.appendQuoted(append(uri, '#'), fragment.text, uriQuery)
	}
	return text(string(uri))
}

func (c *call) uriHost(host string) string {
	bare := strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
	if address, err := netip.ParseAddr(bare); err == nil && address.Is6() && address.Zone() == "" {
		return "[" + bare + "]"
	}
	if host != "" && !hostSyntax.MatchString(host) {
		c.fail("%.80q is not a host", host)
	}
	return host
}

// appendQuoted leaves visible characters beyond ASCII as they are, like java.net.URI.
func (c *call) appendQuoted(dst []byte, component, allowed string) []byte {
	for _, character := range component {
		plain := unicode.IsLetter(character) || unicode.IsDigit(character) || strings.ContainsRune(allowed, character)
		if plain || character >= utf8.RuneSelf && !unicode.In(character, unicode.Z, unicode.Cc) {
			dst = utf8.AppendRune(dst, character)
			continue
		}
		for _, b := range []byte(string(character)) {
			dst = fmt.Appendf(dst, "%%%02X", b)
		}
		c.checkSize(len(dst))
	}
	return dst
}
