package host

import (
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

const loopback = "127.0.0.1"

// ListenAddress checks that both the component and its tenant may listen on a
// local address and port, by TCP or UDP, and gives what to bind.
func (a *Access) ListenAddress(address string, port int) (string, error) {
	if strings.EqualFold(address, "localhost") {
		address = loopback
	}
	endpoint := joinHostPort(address, port)
	if address == "" || strings.ContainsAny(address, "*/") || port < 1 || port > math.MaxUint16 {
		return "", Errorf(hostabi.Invalid, "%q is not an address and port", endpoint)
	}
	target := asLocal(exactPattern(address, port))
	if !slices.ContainsFunc(localPatterns(a.Grants.Listen), target.within) {
		return "", Errorf(hostabi.Denied, "%[1]q is outside the component's grants; it needs grants: {listen: [%[1]q]}", endpoint)
	}
	if !a.Policy.Operator && !slices.ContainsFunc(localPatterns(a.Policy.Grants.Listen), target.within) {
		return "", tenantCannotListen(endpoint)
	}
	return endpoint, nil
}

func tenantCannotListen(endpoint string) error {
	return Errorf(hostabi.Denied, "the tenant may not listen on %[1]q; the admin must add %[1]q to its listen grants", endpoint)
}

func (p Policy) checkListen(text string) error {
	wanted, err := parsePattern(text)
	if err == nil && !p.Operator && !slices.ContainsFunc(localPatterns(p.Grants.Listen), asLocal(wanted).within) {
		return tenantCannotListen(text)
	}
	return err
}

// SharedListenGrant gives one of the grants that has a port in common with the
// others at an address that both reach, or "".
func SharedListenGrant(grants, others []string) string {
	theirs := localPatterns(others)
	for _, text := range grants {
		for _, own := range localPatterns([]string{text}) {
			if slices.ContainsFunc(theirs, own.meets) {
				return text
			}
		}
	}
	return ""
}

// meets assumes that a name may stand for any address.
func (p pattern) meets(other pattern) bool {
	return p.low <= other.high && other.low <= p.high && (!p.network.IsValid() || !other.network.IsValid() || p.network.Overlaps(other.network))
}

// asLocal reads a pattern as addresses of this machine, where 0.0.0.0 and :: are all of them.
func asLocal(p pattern) pattern {
	switch {
	case p.network.IsValid() && p.network.Addr().IsUnspecified():
		return pattern{name: "*", low: p.low, high: p.high}
	case p.name == "localhost":
		p.name, p.network = "", exactPattern(loopback, 0).network
	}
	return p
}

func localPatterns(texts []string) []pattern {
	patterns := parsePatterns(texts)
	for i, p := range patterns {
		patterns[i] = asLocal(p)
	}
	return patterns
}
