package host_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

// paperNetwork gives every name the same addresses, and only notes what is dialled.
type paperNetwork struct{ addresses, dialled []string }

func (n *paperNetwork) LookupNetIP(context.Context, string, string) (found []netip.Addr, err error) {
	for _, address := range n.addresses {
		found = append(found, netip.MustParseAddr(address))
	}
	return found, nil
}

func (n *paperNetwork) DialContext(_ context.Context, _, endpoint string) (net.Conn, error) {
	n.dialled = append(n.dialled, endpoint)
	return nil, errors.New("nothing is there")
}

// dialled lists where a tenant's connection to name would have gone.
func dialled(t *testing.T, name string, addresses []string, tenantHas ...string) []string {
	network := &paperNetwork{addresses: addresses}
	access := host.Access{Policy: host.Policy{Grants: flow.Grants{Sockets: tenantHas}}, Grants: flow.Grants{Sockets: []string{"*:80"}}}
	_, err := access.Dial(t.Context(), network, name, 80)
	if network.dialled == nil {
		require.ErrorIs(t, err, hostabi.Denied)
	}
	return network.dialled
}

func TestInnerAddressesAreDialledOnlyIfGrantedByName(t *testing.T) {
	wide := []string{"*:*", "*.test:80", "0.0.0.0/0:*", "[::/0]:*", "0.0.0.0/1:80", "128.0.0.0/1:80"}
	for _, address := range []string{
		"127.0.0.1", "127.9.9.9", "0.0.0.0", "0.1.2.3", "::1", "::", "::ffff:127.0.0.1", "::10.0.0.1",
		"10.1.2.3", "172.31.0.1", "192.168.0.1", "100.64.0.1", "198.19.0.1", "192.0.0.9", "fd00::1", "fec0::1",
		"169.254.7.7", "fe80::1", "fe80::1%eth0", "224.0.0.1", "255.255.255.255", "ff02::1",
		"64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:a00:1::1", "2001::1",
	} {
		one := []string{address}
		assert.Empty(t, dialled(t, address, nil, wide...), address)
		assert.Empty(t, dialled(t, "site.test", one, wide...), address)
		assert.Empty(t, dialled(t, "site.test", one, "*:80", "site.test:81", net.JoinHostPort(address, "81")), address)
		assert.Len(t, dialled(t, "site.test", one, "site.test:80"), 1, address)
		assert.Len(t, dialled(t, address, nil, net.JoinHostPort(address, "80")), 1, address)
	}
	assert.Len(t, dialled(t, "10.1.2.3", nil, "10.0.0.0/8:80"), 1)
	assert.Equal(t, []string{"192.0.2.1:80", "[2001:db8::1]:80", "[64:ff9b::c000:201]:80"},
		dialled(t, "site.test", []string{"10.0.0.1", "192.0.2.1", "::1", "2001:db8::1", "64:ff9b::192.0.2.1"}, wide...))
}
