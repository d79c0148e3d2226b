package host

import (
	"net/netip"
	"slices"
)

// innerNetworks are the ranges that lead to the server itself or to its own
// network, directly or through a translator.
var innerNetworks = prefixes(
	"0.0.0.0/8", "127.0.0.0/8", "::/96", // this machine
	"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10", // private
	"169.254.0.0/16", "fe80::/10", // link-local
	"100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "168.63.129.16/32", // used inside clouds
	"224.0.0.0/3", "ff00::/8", // multicast and reserved
	"64:ff9b:1::/48", "2001::/32", "2002::/16", // local NAT64, Teredo and 6to4
)

// nat64 addresses stand for the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func prefixes(texts ...string) []netip.Prefix {
	all := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		all[i] = netip.MustParsePrefix(text)
	}
	return all
}

func isPublic(address netip.Addr) bool {
	if address = address.WithZone(""); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return !isInner(netip.PrefixFrom(address, address.BitLen()))
}

// isInner reports whether all of a range lies in one inner network.
func isInner(network netip.Prefix) bool {
	return slices.ContainsFunc(innerNetworks, func(inner netip.Prefix) bool { return covers(inner, network) })
}

func covers(outer, network netip.Prefix) bool {
	return outer.Contains(network.Addr()) && outer.Bits() <= network.Bits()
}
