package web

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/certificates"
)

const (
	mostClients         = 16
	mostIdleConnections = 100
	mostCookieBytes     = 1 << 20
)

// clientKey is the settings that requests must share to share connections.
type clientKey struct {
	tlsProperty     string
	http1, cookies  bool
	idleTimeout     time.Duration
	idleConnections int
}

type client struct {
	transport transport
	// jar is nil unless cookies are kept.
	jar *jar
}

type transport interface {
	http.RoundTripper
	CloseIdleConnections()
}

// simulated is the transport of a test.
type simulated struct{ host.Simulation }

func (s simulated) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := s.Simulation.RoundTrip(request)
	if err != nil {
		return nil, fail(causeConnect, "%s could not be reached: %v", endpointOf(request.URL), err)
	}
	return reply, nil
}

func (simulated) CloseIdleConnections() {}

// clients is one component's connections. No other may use them, since its
// grants were checked when each was dialled.
type clients struct {
	mu  sync.Mutex
	all map[clientKey]client
}

type clientsKey struct{}

func clientFor(component host.Component, resolver host.Resolver, key clientKey) (client, error) {
	resource, err := component.Resource(clientsKey{}, func() (io.Closer, error) { return &clients{all: map[clientKey]client{}}, nil })
	if err != nil {
		return client{}, err
	}
	c := resource.(*clients)
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, found := c.all[key]; found {
		return known, nil
	}
	if len(c.all) == mostClients {
		return client{}, fail(causeLimit, "a component can use at most %d sets of connection options", mostClients)
	}
	config, err := certificates.Config(component, key.tlsProperty)
	if err != nil {
		return client{}, err
	}
	// With no Proxy, the environment's is not used: it would hide the address from the grants.
	made := client{transport: &http.Transport{
		DialContext:            dialer{component.Access().HTTP(), resolver}.dial,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    time.Minute, // for a handshake that outlives its request
		ForceAttemptHTTP2:      !key.http1,
		DisableCompression:     true, // its decompression has no bound
		DisableKeepAlives:      key.idleConnections == 0,
		MaxIdleConns:           mostIdleConnections,
		MaxIdleConnsPerHost:    key.idleConnections,
		IdleConnTimeout:        key.idleTimeout,
		MaxResponseHeaderBytes: mostHeaderBytes,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second}, // or a dead connection is used for ever
	}}
	if simulation := component.Access().Policy.Simulation; simulation != nil {
		made.transport = simulated{simulation}
	}
	if key.cookies {
		made.jar = &jar{}
		made.jar.empty()
	}
	c.all[key] = made
	return made, nil
}

func (c *clients) Close() error {
	for _, client := range c.all {
		client.transport.CloseIdleConnections()
	}
	return nil
}

type dialer struct {
	network  host.Network
	resolver host.Resolver
}

// connectTimeoutKey carries a request's time-out to its dial, which gets the
// request's values but not its end.
type connectTimeoutKey struct{}

// dial connects to the very address that was checked, so that a name cannot be
// pointed elsewhere in between.
func (d dialer) dial(ctx context.Context, _, endpoint string) (net.Conn, error) {
	if timeout, limited := ctx.Value(connectTimeoutKey{}).(time.Duration); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	name, portText, _ := net.SplitHostPort(endpoint) // Resolve refuses what is malformed
	port, _ := strconv.Atoi(portText)
	addresses, err := d.network.Resolve(ctx, d.resolver, name, port)
	if err != nil {
		return nil, asFailure(causeResolve, err)
	}
	connection, err := host.DialFirst(ctx, d.resolver, addresses, port)
	if err != nil {
		return nil, fail(causeConnect, "%s could not be reached: %v", endpoint, err)
	}
	return connection, nil
}

// jar is a cookie jar that servers cannot fill without end: past its limit it
// starts again.
type jar struct {
	mu      sync.Mutex
	cookies *cookiejar.Jar
	sizes   map[string]int
	bytes   int
}

func (j *jar) empty() {
	j.cookies, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it has no errors
	j.sizes, j.bytes = map[string]int{}, 0
}

func (j *jar) addTo(outgoing *http.Request) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, cookie := range j.cookies.Cookies(outgoing.URL) {
		outgoing.AddCookie(cookie)
	}
}

func (j *jar) keep(from *url.URL, cookies []*http.Cookie) {
	const overhead = 300
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.bytes > mostCookieBytes {
		j.empty()
	}
	for _, cookie := range cookies {
		key := strings.Join([]string{cmp.Or(cookie.Domain, from.Host), cmp.Or(cookie.Path, path.Dir(from.Path)), cookie.Name}, ";")
		size := overhead + len(key) + len(cookie.Raw)
		j.bytes += size - j.sizes[key]
		j.sizes[key] = size
	}
	j.cookies.SetCookies(from, cookies)
}
