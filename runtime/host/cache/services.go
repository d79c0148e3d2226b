package cache

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

const (
	portProperty = "Port"
	maxEntries   = "Maximum Cache Entries"
	eviction     = "Eviction Strategy"
	maxReadSize  = "Maximum Read Size"

	serverHostname = "Server Hostname"
	serverPort     = "Server Port"
	timeout        = "Communications Timeout"

	leastFrequent = "Least Frequently Used"
	leastRecent   = "Least Recently Used"
	firstIn       = "First In, First Out"

	defaultPort = "4557"
	nifiPackage = "org.apache.nifi.distributed.cache."
)

// Services lists the server and its client.
func Services() []host.Service { return []host.Service{serverService(), clientService()} }

func serverService() host.Service {
	return host.Service{
		Descriptor: hostabi.Descriptor{
			Type: "MapCacheServer",
			FormerTypes: []string{
				nifiPackage + "server.map.MapCacheServer", nifiPackage + "server.map.DistributedMapCacheServer", "DistributedMapCacheServer",
			},
			Summary:  "Keeps keys and values in Weir's store, for the tenant's map cache clients. It opens no socket.",
			Provides: []string{hostabi.MapCacheServer},
			Properties: []hostabi.Property{
				{Name: portProperty, Kind: hostabi.KindPort, Default: defaultPort, Description: "The number by which clients in any of the tenant's flows find it."},
				{Name: maxEntries, Kind: hostabi.KindPositive, Default: "10000", Description: "Past this many, each new entry evicts another."},
				{Name: eviction, Default: leastFrequent, Allowed: []string{leastFrequent, leastRecent, firstIn}, Description: "Which entry is evicted."},
				{
					Name: maxReadSize, FormerNames: []string{"maximum-read-size"}, Kind: hostabi.KindSize, Default: "1 MB",
					Description: "The largest value that it accepts, up to 32 MB.",
				},
			},
		},
		Validate: func(settings host.Settings) error {
			if size, _ := units.ParseSize(settings.Values[maxReadSize]); size > mostValueBytes {
				return errors.New("the " + maxReadSize + " must not exceed 32 MB")
			}
			return nil
		},
		Enable: func(settings host.Settings) (any, error) { return openServer(settings) },
	}
}

func clientService() host.Service {
	return host.Service{
		Descriptor: hostabi.Descriptor{
			Type: "MapCacheClientService",
			FormerTypes: []string{
				nifiPackage + "client.MapCacheClientService", nifiPackage + "client.DistributedMapCacheClientService", "DistributedMapCacheClientService",
			},
			Summary:  "Gives processors one of the tenant's MapCacheServers. Their changes commit together with their FlowFiles.",
			Provides: []string{hostabi.MapCacheClient},
			Properties: []hostabi.Property{
				{
					Name: serverHostname, Default: "localhost",
					Description: "The server is always in this process. Another host's name gives a warning.",
				},
				{Name: serverPort, Kind: hostabi.KindPort, Default: defaultPort, Description: "The server's Port."},
				{Name: timeout, Kind: hostabi.KindDuration, Default: "30 sec", Description: "How long a change waits for another session's to be committed. Zero leaves only the wait limit."},
			},
		},
		Validate: func(settings host.Settings) error {
			name := strings.TrimSpace(settings.Values[serverHostname])
			if address, _ := netip.ParseAddr(name); address.IsLoopback() || strings.EqualFold(name, "localhost") {
				return nil
			}
			return fmt.Errorf("warning: the %s %q is not contacted; the cache is the tenant's own MapCacheServer with the same port", serverHostname, name)
		},
		Enable: func(settings host.Settings) (any, error) {
			patience, err := units.ParseDuration(settings.Values[timeout])
			return &client{tenant: settings.Tenant, port: port(number(settings, serverPort)), patience: patience}, err
		},
	}
}

// number reads a property that has been validated.
func number(settings host.Settings, property string) int {
	value, _ := strconv.Atoi(settings.Values[property])
	return value
}
