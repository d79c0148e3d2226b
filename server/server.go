// Package server is Weir's HTTP API, on Fiber. The route table declares every request
// once; routing, permissions, auditing and the OpenAPI description derive from it.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/workspace"
)

const (
	headerLimit = 16 * units.KiB
	// operationTimeout bounds a request that compiles, deploys or runs something.
	operationTimeout = 10 * time.Minute
)

// Options configures a Server. Zero values get defaults.
type Options struct {
	// Logger defaults to the runtime's.
	Logger  *slog.Logger
	Version string
	// MaxConnections defaults to 4096.
	MaxConnections int
	// StallTimeout ends a request whose headers take longer, or whose body or
	// answer does not move for as long. The default is 30 seconds.
	StallTimeout time.Duration
	// IdleTimeout closes a connection between requests. The default is 2 minutes.
	IdleTimeout time.Duration
	// TLS, as from LoadTLS, is nil for plain HTTP.
	TLS  *tls.Config
	OIDC OIDC
}

// Server serves one workspace.
type Server struct {
	workspace   *workspace.Workspace
	options     Options
	app         *fiber.App
	routes      []route
	connections *connections
	identities  *identityProvider
	requests    sync.Pool
	answers     answerCounts
	// turns has those of each tenant, by name.
	turns sync.Map

	// accepting ends when shutdown begins, and working when its grace is over.
	accepting, working         context.Context
	stopAccepting, stopWorking context.CancelFunc
}

// New makes a server, which does nothing until Serve.
func New(space *workspace.Workspace, options Options) *Server {
	options.Logger = cmp.Or(options.Logger, space.Runtime().Settings.Logger)
	options.Version = cmp.Or(options.Version, "devel")
	options.MaxConnections = cmp.Or(options.MaxConnections, 4096)
	options.StallTimeout = cmp.Or(options.StallTimeout, 30*time.Second)
	options.IdleTimeout = cmp.Or(options.IdleTimeout, 2*time.Minute)

	s := &Server{workspace: space, options: options, routes: routes(), identities: newIdentityProvider(options.OIDC)}
	s.connections = newConnections(&s.options)
	s.working, s.stopWorking = context.WithCancel(context.Background())
	s.accepting, s.stopAccepting = context.WithCancel(s.working)
	s.requests.New = func() any { return &request{server: s, attributes: map[string]string{}} }
	s.app = fiber.New(fiber.Config{
		DisableStartupMessage:   true,
		ErrorHandler:            s.refuseUnrouted,
		Immutable:               true,
		CaseSensitive:           true,
		StrictRouting:           true,
		EnableTrustedProxyCheck: true,
		// Nothing but a prefetch is read before a handler asks, and body applies the limits.
		StreamRequestBody:            true,
		DisablePreParseMultipartForm: true,
		DisableDefaultContentType:    true,
		Concurrency:                  2*options.MaxConnections + leastAnonymous, // the listener has the limit; this covers those that are closing
		ReadBufferSize:               headerLimit,
		ReadTimeout:                  options.StallTimeout,
		IdleTimeout:                  options.IdleTimeout,
	})
	// Otherwise the error for a malformed request quotes it, token and all.
	s.app.Server().SecureErrorLogMessage = true
	s.app.Server().CloseOnShutdown = true
	for i := range s.routes {
		s.register(&s.routes[i])
	}
	for _, page := range canvasRoutes() {
		s.register(&page)
	}
	return s
}

func (s *Server) register(route *route) {
	path := pathParameter.ReplaceAllString(route.path, ":$1")
	handler := func(c *fiber.Ctx) error {
		s.serve(c, route)
		return nil
	}
	s.app.Add(route.method, path, handler)
	if route.method == fiber.MethodGet {
		s.app.Add(fiber.MethodHead, path, handler)
	}
}

func (s *Server) now() time.Time {
	return s.workspace.Runtime().Settings.Clock.Now().UTC().Truncate(time.Millisecond)
}

// Serve answers requests until Shutdown, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	listener = s.connections.watch(listener)
	defer context.AfterFunc(s.accepting, func() { _ = listener.Close() })()
	return s.app.Listener(listener)
}

// Shutdown stops accepting requests and lets those under way finish. When ctx
// ends it cuts their connections. Either way it returns only once no handler
// runs, so the runtime can then be closed.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stopAccepting()
	err := s.app.ShutdownWithContext(ctx)
	s.stopWorking()
	s.connections.cutAndWait()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}
