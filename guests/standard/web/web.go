// Package web has the components that call HTTP servers.
package web

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// Components lists the processors and RestLookupService.
func Components() []sdk.Component {
	return []sdk.Component{getHTTP(), invokeHTTP(), postHTTP(), restLookup()}
}

const (
	sslContextService = "SSL Context Service"
	connectionTimeout = "Connection Timeout"
)

var needsHTTP = []hostabi.Need{hostabi.NeedHTTP}

func sslProperty(formerNames ...string) sdk.Property {
	return sdk.Property{
		Name: sslContextService, FormerNames: formerNames, Service: hostabi.SSLContextService,
		Description: "The certificates to trust and to present. Unset, the system's are trusted.",
	}
}

func timeProperty(name, byDefault, description string, formerNames ...string) sdk.Property {
	return sdk.Property{Name: name, FormerNames: formerNames, Default: byDefault, Kind: hostabi.KindDuration, Description: description}
}

// refusedNames are NiFi's settings for proxies and OAuth 2 that would pass for
// the names of headers, and so be sent to the server.
var refusedNames = []string{
	"proxy-configuration-service", "invokehttp-proxy-user", "invokehttp-proxy-password",
	"oauth2-access-token-provider", "rest-lookup-oauth2-access-token-provider",
}

// checkHeaderNames checks the user-named properties that stand for headers.
func checkHeaderNames(names []string) error {
	var problems []error
	for _, name := range names {
		lower, malformed := strings.ToLower(name), kit.CheckHeaderName(name)
		if slices.Contains(refusedNames, lower) || malformed != nil && (strings.HasPrefix(lower, "proxy") || strings.Contains(lower, "oauth2")) {
			malformed = errors.New("property " + strconv.Quote(name) + " is not supported: there are no proxies or OAuth 2 providers")
		}
		problems = append(problems, malformed)
	}
	return errors.Join(problems...)
}

// originOf cuts a URL down to what is safe to log: its scheme, host and port.
func originOf(url string) string {
	origin, _ := splitURL(url)
	return origin
}

// splitURL leaves out any user and password.
func splitURL(url string) (origin, rest string) {
	scheme, authority, found := strings.Cut(strings.TrimSpace(url), "://")
	if !found {
		return "", ""
	}
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, rest = authority[:end], authority[end:]
	}
	return scheme + "://" + authority[strings.LastIndexByte(authority, '@')+1:], rest
}
