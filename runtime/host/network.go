package host

import (
	"context"
	"errors"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// Resolver turns host names into addresses. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Dialer makes connections. A Resolver that is also a Dialer replaces the
// system's, so that a test of the address rules sends nothing.
type Dialer interface {
	DialContext(ctx context.Context, network, endpoint string) (net.Conn, error)
}

// Network is the hosts that a component may reach through one kind of grant.
type Network struct {
	// kind is the key under grants.
	kind              string
	component, tenant []string
	operator          bool
	simulation        Simulation
}

// HTTP is what the http grants reach.
func (a *Access) HTTP() Network {
	return Network{"http", a.Grants.HTTP, a.Policy.Grants.HTTP, a.Policy.Operator, a.Policy.Simulation}
}

func (a *Access) sockets() Network {
	return Network{"sockets", a.Grants.Sockets, a.Policy.Grants.Sockets, a.Policy.Operator, a.Policy.Simulation}
}

// CheckSocket is [Network.Check] for the socket grants.
func (a *Access) CheckSocket(host string, port int) error { return a.sockets().Check(host, port) }

// Resolve is [Network.Resolve] for the socket grants.
func (a *Access) Resolve(ctx context.Context, resolver Resolver, host string, port int) ([]netip.Addr, error) {
	return a.sockets().Resolve(ctx, resolver, host, port)
}

// Dial opens a TCP connection to the first address from Resolve that answers.
func (a *Access) Dial(ctx context.Context, resolver Resolver, host string, port int) (net.Conn, error) {
	addresses, err := a.Resolve(ctx, resolver, host, port)
	if err != nil {
		return nil, err
	}
	connection, err := DialFirst(ctx, resolver, addresses, port)
	if err != nil {
		return nil, Errorf(hostabi.Unavailable, "cannot connect to %s: %v", joinHostPort(host, port), err)
	}
	return connection, nil
}

// Check reports whether both the component and its tenant were granted a host
// and port. It does not resolve the name.
func (n Network) Check(host string, port int) error {
	endpoint := joinHostPort(host, port)
	if host == "" || strings.ContainsAny(host, "*/") || port < 1 || port > math.MaxUint16 {
		return Errorf(hostabi.Invalid, "%q is not a host and port", endpoint)
	}
	target := exactPattern(host, port)
	if !slices.ContainsFunc(parsePatterns(n.component), target.within) {
		return Errorf(hostabi.Denied, "%[1]q is outside the component's grants; it needs grants: {%[2]s: [%[1]q]}", endpoint, n.kind)
	}
	if !n.operator && !slices.ContainsFunc(parsePatterns(n.tenant), target.within) {
		return Errorf(hostabi.Denied, "%[1]q is outside the tenant's grants; the admin must add %[1]q to its %[2]s grants", endpoint, n.kind)
	}
	return nil
}

// Resolve checks the grants and gives the addresses that may be dialled. A
// tenant's wildcard reaches only public addresses, since anyone can point a
// name at the server's own network. A nil resolver is the system's.
func (n Network) Resolve(ctx context.Context, resolver Resolver, host string, port int) ([]netip.Addr, error) {
	if err := n.Check(host, port); err != nil {
		return nil, err
	}
	if n.simulation != nil {
		return nil, n.simulation.Refuse(joinHostPort(host, port))
	}
	addresses, err := lookUp(ctx, resolver, host)
	if err != nil {
		return nil, Errorf(hostabi.Unavailable, "cannot resolve the host %q: %v", host, err)
	}
	named := func(host string) bool {
		target := exactPattern(host, port)
		return slices.ContainsFunc(parsePatterns(n.tenant), func(p pattern) bool {
			return p.isSpecific() && target.within(p)
		})
	}
	var allowed []netip.Addr
	for _, address := range addresses {
		address = address.Unmap()
		if n.operator || isPublic(address) || named(host) || named(address.String()) {
			allowed = append(allowed, address)
		}
	}
	if len(allowed) == 0 {
		return nil, Errorf(hostabi.Denied, "%q is on a private network, which a wildcard grant does not reach; the admin must add %q to the tenant's %s grants",
			host, joinHostPort(host, port), n.kind)
	}
	return allowed, nil
}

// DialFirst opens a TCP connection to the first address that answers. Each
// gets half of the time that is left, so that a silent one does not use it all.
func DialFirst(ctx context.Context, resolver Resolver, addresses []netip.Addr, port int) (connection net.Conn, err error) {
	for i, address := range addresses {
		var system net.Dialer
		if deadline, limited := ctx.Deadline(); limited && i < len(addresses)-1 {
			system.Timeout = time.Until(deadline) / 2
		}
		dialer, replaced := resolver.(Dialer)
		if !replaced {
			dialer = &system
		}
		if connection, err = dialer.DialContext(ctx, "tcp", joinHostPort(address.String(), port)); err == nil {
			break
		}
	}
	return connection, err
}

func lookUp(ctx context.Context, resolver Resolver, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	addresses, err := resolver.LookupNetIP(ctx, "ip", host)
	if err == nil && len(addresses) == 0 {
		err = errors.New("it has no address")
	}
	return addresses, err
}

func joinHostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// pattern is a set of hosts and a range of ports.
type pattern struct {
	name      string       // "*", "*.suffix" or a whole name, in lower case
	network   netip.Prefix // set instead of name for addresses
	low, high int
}

func exactPattern(host string, port int) pattern {
	p := pattern{low: port, high: port}
	if address, err := netip.ParseAddr(host); err == nil {
		address = address.Unmap()
		p.network = netip.PrefixFrom(address, address.BitLen())
	} else {
		p.name = strings.ToLower(strings.TrimSuffix(host, "."))
	}
	return p
}

func parsePattern(text string) (pattern, error) {
	malformed := Errorf(hostabi.Invalid,
		`the grant %q is not "host:port"; write one like "ftp.example.com:21", "*.example.com:*" or "10.0.0.0/8:5000-5100"`, text)
	host, ports, err := net.SplitHostPort(text)
	if err != nil || host == "" {
		return pattern{}, malformed
	}
	p := exactPattern(host, 0)
	if network, err := netip.ParsePrefix(host); err == nil {
		p = pattern{network: network.Masked()}
	} else if host != "*" && strings.ContainsAny(strings.TrimPrefix(host, "*."), "*/ ") {
		return pattern{}, malformed
	}
	if ports == "*" {
		ports = "1-65535"
	}
	low, high, isRange := strings.Cut(ports, "-")
	if !isRange {
		high = low
	}
	p.low, _ = strconv.Atoi(low)
	p.high, _ = strconv.Atoi(high)
	if p.low < 1 || p.high < p.low || p.high > math.MaxUint16 {
		return pattern{}, malformed
	}
	return p, nil
}

// parsePatterns leaves out malformed patterns, which therefore grant nothing.
func parsePatterns(texts []string) []pattern {
	var patterns []pattern
	for _, text := range texts {
		if p, err := parsePattern(text); err == nil {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// isSpecific is false for a wildcard, and for a range such as 0.0.0.0/0 that
// holds inner addresses only in passing.
func (p pattern) isSpecific() bool {
	if p.network.IsValid() {
		return p.network.IsSingleIP() || isInner(p.network)
	}
	return !strings.HasPrefix(p.name, "*")
}

// within reports whether outer matches everything that p does.
func (p pattern) within(outer pattern) bool {
	switch {
	case p.low < outer.low || p.high > outer.high:
		return false
	case outer.name == "*":
		return true
	case outer.network.IsValid():
		return covers(outer.network, p.network)
	case strings.HasPrefix(outer.name, "*."):
		return strings.HasSuffix(p.name, outer.name[1:])
	default:
		return p.name == outer.name
	}
}
