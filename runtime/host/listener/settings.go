package listener

import (
	"crypto/tls"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/certificates"
)

const (
	leastHeaderBytes, mostHeaderBytes = 1 << 10, 256 << 10
	mostConnections                   = 10_000
	mostRoutes                        = 16
)

// settings is the arguments of http.listen.
type settings struct {
	endpoint string
	// tls is nil for plain HTTP.
	tls                              *tls.Config
	routes                           []route
	headerBytes, connections, queued int
	patience                         time.Duration
}

// route says what becomes of a request before its body is read.
type route struct {
	// An empty path and no methods match any.
	path    string
	methods []string
	// fixed is the answer, or nil if the guest gives it.
	fixed *reply
}

func readSettings(component host.Component, in *hostabi.FieldReader) (s *settings, err error) {
	s = &settings{headerBytes: 8 << 10, connections: 1000, queued: mostConnections, patience: 30 * time.Second}
	address, port := in.Text(), in.Int()
	if s.endpoint, err = component.Access().ListenAddress(address, int(min(max(port, 0), 1<<16))); err != nil {
		return nil, err
	}
	within := func(least, most int64) int { return int(min(max(in.Int(), least), most)) }
	clients := "none"
	for in.More() && err == nil {
		switch name := in.Text(); name {
		case "route":
			err = s.readRoute(in.Bytes())
		case "tls":
			s.tls, err = certificates.Config(component, in.Text())
		case "clients":
			clients = in.Text()
		case "headerBytes":
			s.headerBytes = within(leastHeaderBytes, mostHeaderBytes)
		case "connections":
			s.connections = within(1, mostConnections)
		case "queued":
			s.queued = within(1, mostConnections)
		case "timeout":
			s.patience = time.Duration(within(1, time.Hour.Milliseconds())) * time.Millisecond
		default:
			err = host.Errorf(hostabi.Invalid, "there is no option %.40q", name)
		}
	}
	if err == nil {
		err = in.Err()
	}
	if err == nil && s.tls != nil {
		err = serveWith(s.tls, clients)
	}
	return s, err
}

func (s *settings) readRoute(encoded []byte) (err error) {
	if len(s.routes) == mostRoutes || len(encoded) > smallBytes {
		return host.Errorf(hostabi.Limit, "a port can have %d routes of up to 32 KiB", mostRoutes)
	}
	in := hostabi.ReadFields(encoded)
	r := route{path: in.Text(), methods: strings.Fields(in.Text())}
	if in.More() {
		r.fixed, err = readReply(&in)
	}
	s.routes = append(s.routes, r)
	if err != nil {
		return err
	}
	return in.Err()
}

var notFound = refusal(http.StatusNotFound, "there is nothing at this path")

// decide gives nil for a request that goes to the guest.
func (s *settings) decide(method, path []byte) *reply {
	var allowed []string
	for _, r := range s.routes {
		if r.path != "" && r.path != string(path) {
			continue
		}
		if len(r.methods) == 0 || slices.Contains(r.methods, string(method)) {
			return r.fixed
		}
		allowed = append(allowed, r.methods...)
	}
	if allowed == nil {
		return notFound
	}
	return refusal(http.StatusMethodNotAllowed, "this method is not allowed", "Allow", strings.Join(allowed, ", "))
}

// serveWith never falls back on the system's certificates to check clients,
// which would admit anyone who has bought one.
func serveWith(config *tls.Config, clients string) error {
	if len(config.Certificates) == 0 {
		return host.Errorf(hostabi.Invalid, "the SSL context service needs a keystore to serve TLS")
	}
	config.NextProtos, config.ClientCAs = []string{"http/1.1"}, config.RootCAs
	switch {
	case clients == "none", clients == "auto" && config.ClientCAs == nil:
	case config.ClientCAs == nil:
		return host.Errorf(hostabi.Invalid, "the SSL context service needs a truststore to check clients")
	case clients == "want":
		config.ClientAuth = tls.VerifyClientCertIfGiven
	case clients == "need", clients == "auto":
		config.ClientAuth = tls.RequireAndVerifyClientCert
	default:
		return host.Errorf(hostabi.Invalid, "clients must be none, want, need or auto")
	}
	return nil
}
