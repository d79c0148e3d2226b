package listener

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

const (
	// connectionBytes stands for a connection's stack, buffers and TLS state, and
	// a small body or reply. Its headers come on top.
	connectionBytes = 96 << 10
	// grace is how long a stop lets answers and uploads finish.
	grace = 2 * time.Second
)

// server is one port. Fasthttp parses for it, since net/http would change the
// letter case of headers, which flows see as the names of attributes.
type server struct {
	*settings
	inbox    *inbox
	gate     host.Gate
	socket   net.Listener
	http     *fasthttp.Server
	stopping chan struct{}
	running  sync.WaitGroup

	mu   sync.Mutex
	open map[*connection]struct{}
}

func startServer(in *inbox, given *settings) (*server, error) {
	socket, err := net.Listen("tcp", given.endpoint) //nolint:noctx // it does not wait
	if err != nil {
		return nil, explainListen(given.endpoint, err)
	}
	s := &server{settings: given, inbox: in, gate: in.component.Gate(), socket: socket, stopping: make(chan struct{}), open: map[*connection]struct{}{}}
	s.http = &fasthttp.Server{
		Handler: s.handle, ErrorHandler: refuseUnreadable, Logger: log.New(io.Discard, "", 0),
		ConnState: func(c net.Conn, state fasthttp.ConnState) {
			if state == fasthttp.StateIdle {
				c.(*connection).rest()
			}
		},
		// It reads no more than smallBytes of a body before the handler asks.
		StreamRequestBody: true, MaxRequestBodySize: smallBytes, DisablePreParseMultipartForm: true,
		DisableHeaderNamesNormalizing: true, NoDefaultServerHeader: true, NoDefaultContentType: true, SecureErrorLogMessage: true,
		ReadBufferSize: s.headerBytes, ReadTimeout: s.patience, IdleTimeout: 2 * s.patience,
	}
	s.running.Go(s.accept)
	return s, nil
}

func explainListen(endpoint string, err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	reason := err.Error()
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		reason = "the port is in use; stop what listens there, or choose another"
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		reason = "this machine has no such address"
	case errors.Is(err, os.ErrPermission):
		reason = "the system does not allow it; a port below 1024 needs a privilege"
	}
	return host.Errorf(hostabi.Unavailable, "cannot listen on %s: %s", endpoint, reason)
}

func refuseUnreadable(c *fasthttp.RequestCtx, err error) {
	answer := refusal(http.StatusBadRequest, "the request is not valid HTTP")
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		answer = refusal(http.StatusRequestHeaderFieldsTooLarge, "the request's headers are larger than the limit")
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		answer = refusal(http.StatusRequestTimeout, "the request came too slowly")
	}
	conn := c.Conn().(*connection)
	conn.unread = answer.status != http.StatusRequestTimeout
	conn.startPacing()
	answer.writeTo(c)
}

func (s *server) accept() {
	for {
		socket, err := s.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // the process may be out of files
			continue
		}
		c := &connection{Conn: socket, socket: socket, server: s}
		if s.tls != nil {
			c.Conn = tls.Server(socket, s.tls)
		}
		if !s.admit(c) {
			if s.tls == nil { // a new socket's buffer has room for it
				_, _ = io.WriteString(socket, "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n")
			}
			_ = socket.Close()
			continue
		}
		s.running.Go(func() {
			c.rest()
			_ = socket.SetWriteDeadline(time.Now().Add(s.patience)) // for the handshake
			_ = s.http.ServeConn(c)                                 // the client has been told, if it listens
			_ = socket.Close()
			s.mu.Lock()
			defer s.mu.Unlock()
			s.forget(c)
		})
	}
}

func (s *server) cost() int64 { return connectionBytes + 3*int64(s.headerBytes) }

func (s *server) forget(c *connection) {
	if _, open := s.open[c]; open {
		delete(s.open, c)
		s.inbox.component.Keep(-s.cost())
		s.gate.ReleaseConnection()
	}
}

// reserve counts one more connection toward the tenant's quotas, if they allow it.
func (s *server) reserve() bool {
	if s.gate.AdmitConnection() != nil {
		return false
	}
	fits := s.inbox.component.Keep(s.cost())
	if !fits {
		s.gate.ReleaseConnection()
	}
	return fits
}

// admit makes room at the limit by closing the connection that has gone longest
// without a whole request, so that silent clients cannot lock others out.
func (s *server) admit(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isStopping() {
		return false
	}
	if len(s.open) >= s.connections || !s.reserve() {
		var oldest *connection
		var since int64
		for other := range s.open {
			if rests := other.restsSince.Load(); rests > 0 && (oldest == nil || rests < since) {
				oldest, since = other, rests
			}
		}
		if oldest == nil || !oldest.evict() {
			return false
		}
		delete(s.open, oldest) // its share of the quotas passes to the new one
	}
	s.open[c] = struct{}{}
	return true
}

func (s *server) isStopping() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}

func (s *server) eachConnection(visit func(*connection)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.open {
		visit(c)
	}
}

func (s *server) close() {
	close(s.stopping)
	_ = s.socket.Close()
	s.eachConnection(func(c *connection) { c.evict() })
	cut := time.AfterFunc(grace, func() { s.eachConnection(func(c *connection) { _ = c.socket.Close() }) })
	defer cut.Stop()
	s.running.Wait()
}

func (s *server) handle(c *fasthttp.RequestCtx) {
	conn := c.Conn().(*connection)
	if conn.restsSince.Swap(busy) == evicted {
		c.SetConnectionClose()
		return
	}
	answer := s.serve(c, conn)
	conn.startPacing()
	answer.writeTo(c)
	if conn.unread || s.isStopping() {
		c.SetConnectionClose() // or the rest of the body would pass for a request
	}
}

func (s *server) serve(c *fasthttp.RequestCtx, conn *connection) *reply {
	length := int64(c.Request.Header.ContentLength())
	conn.unread = length == chunked || length > prefetched
	if err := s.gate.AdmitRequest(); err != nil {
		return refusal(http.StatusTooManyRequests, err.Error(), "Retry-After", "1")
	}
	if fixed := s.decide(c.Method(), c.Path()); fixed != nil {
		return fixed
	}
	if err := s.inbox.component.Admit(); err != nil {
		return unavailable(err.Error())
	}
	r := &request{replies: make(chan *reply, 1), wantsNoBody: c.IsHead(), head: describe(c, conn)}
	refused := r.receive(s.inbox, &pacedBody{source: c.RequestBodyStream(), connection: conn, declared: length})
	if refused == nil {
		conn.unread = false
		refused = s.inbox.add(r, s.queued)
	}
	if refused != nil {
		r.discardBody()
		return refused
	}
	return s.await(r, conn)
}

// await gives up only on a request that no session has taken, or that is parked.
func (s *server) await(r *request, conn *connection) *reply {
	if conn.timer == nil {
		conn.timer = time.NewTimer(s.patience)
	}
	conn.timer.Reset(s.patience)
	defer conn.timer.Stop()
	for {
		select {
		case answer := <-r.replies:
			return answer
		case <-s.stopping:
			r.deliver(unavailable(stopping))
			return <-r.replies
		case <-conn.timer.C:
			if s.inbox.withdraw(r) {
				r.discardBody()
				return unavailable("the processor is not taking requests")
			}
		}
	}
}
