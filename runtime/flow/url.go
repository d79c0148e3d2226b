package flow

import (
	"errors"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/weirflow/weir/runtime/expr"
)

var defaultPorts = map[string]int{"http": 80, "https": 443}

// ParseURL reads an http or https URL, and gives its host in lower-case ASCII.
// Its errors repeat none of the text, which may hold a key.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if escape := url.EscapeError(""); errors.As(err, &escape) {
		return nil, errors.New("the URL has a wrong %-escape; write % itself as %25")
	} else if err != nil {
		return nil, errors.New("the URL is malformed: check its host and port, and that it has no control character")
	}
	if defaultPorts[parsed.Scheme] == 0 || parsed.Hostname() == "" {
		return nil, errors.New("the URL must start with http:// or https:// and a host")
	}
	if port := URLPort(parsed); port < 1 || port > math.MaxUint16 {
		return nil, errors.New("the URL's port must be from 1 to 65535")
	}
	if name := parsed.Hostname(); !strings.Contains(name, ":") {
		ascii, err := hostNames.ToASCII(name)
		if err != nil || checkHost(ascii) != nil {
			return nil, errors.New("the URL's host is not a host name or an IP address")
		}
		parsed.Host = ascii + strings.TrimPrefix(parsed.Host, name)
	}
	return parsed, nil
}

// hostNames allows underscores, which the names of containers often have.
var hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// URLPort gives the port that a URL names or implies.
func URLPort(parsed *url.URL) int {
	if parsed.Port() == "" {
		return defaultPorts[parsed.Scheme]
	}
	port, _ := strconv.Atoi(parsed.Port())
	return port
}

// urlGrant gives the endpoint that the constant start of a URL names. An
// expression right after a whole host name is taken to be the path, so that an
// attribute cannot lead the request elsewhere.
func urlGrant(value *expr.Template) string {
	scheme, authority, _ := strings.Cut(value.Prefix(), "://")
	open := !value.IsConstant()
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, open = authority[:end], false
	}
	parsed, err := ParseURL(scheme + "://" + authority)
	switch {
	case err != nil, open && strings.TrimRight(authority, ".-_") != authority:
		return "*:*"
	case open && strings.HasSuffix(authority, ":"):
		return net.JoinHostPort(parsed.Hostname(), "*")
	}
	return net.JoinHostPort(parsed.Hostname(), strconv.Itoa(URLPort(parsed)))
}
