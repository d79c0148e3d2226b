package server

import (
	"container/list"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// leastAnonymous keeps a burst of new clients from evicting each other on a small server.
	leastAnonymous = 64
	// mostRefusals is how many connections past the limit can be told so at once.
	mostRefusals = 64
)

// connections knows which are open. Fasthttp closes one only after its last
// handler and answer, so waiting for connections waits for those too.
type connections struct {
	options  *Options
	closed   sync.WaitGroup
	refusals chan struct{}

	mu   sync.Mutex
	open map[*connection]struct{}
	// anonymous has, oldest first, those whose latest request had no valid token. They
	// may fill half of the limit, and give way at it, so that strangers cannot lock tenants out.
	anonymous list.List
	cut       bool
}

func newConnections(options *Options) *connections {
	return &connections{options: options, open: map[*connection]struct{}{}, refusals: make(chan struct{}, mostRefusals)}
}

func (all *connections) watch(inner net.Listener) net.Listener {
	return &listener{Listener: inner, all: all}
}

func (all *connections) cutAndWait() {
	all.mu.Lock()
	all.cut = true
	for c := range all.open {
		_ = c.socket.Close()
	}
	all.mu.Unlock()
	all.closed.Wait()
}

type listener struct {
	net.Listener
	all *connections
}

// Accept applies the limit itself. Fasthttp would write its refusal from the
// accepting goroutine, where one silent TLS client would stop all others.
func (l *listener) Accept() (net.Conn, error) {
	for {
		socket, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &connection{Conn: socket, socket: socket, all: l.all}
		if config := l.all.options.TLS; config != nil {
			c.Conn = tls.Server(socket, config)
		}
		if l.all.add(c) {
			return c, nil
		}
		select {
		case l.all.refusals <- struct{}{}:
			go func() {
				turnAway(c.Conn, refuse(http.StatusServiceUnavailable, "the server has its limit of %d connections", l.all.options.MaxConnections))
				_ = socket.Close()
				<-l.all.refusals
			}()
		default:
			_ = socket.Close()
		}
	}
}

func (all *connections) add(c *connection) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if count, most := all.anonymous.Len(), all.options.MaxConnections; count >= leastAnonymous && (count >= most/2 || len(all.open) >= most) {
		oldest, _ := all.anonymous.Front().Value.(*connection)
		all.forget(oldest)
		_ = oldest.socket.Close()
	}
	if all.cut || len(all.open) >= all.options.MaxConnections {
		return false
	}
	all.open[c], c.anonymous = struct{}{}, all.anonymous.PushBack(c)
	all.closed.Add(1)
	return true
}

func (all *connections) forget(c *connection) {
	delete(all.open, c)
	all.anonymous.Remove(c.anonymous) // which does nothing the second time
}

// turnAway answers a connection that fasthttp will not serve, and waits a moment
// for the client to read that.
func turnAway(conn net.Conn, answer *problem) {
	body, _ := json.Marshal(answer) // a problem holds nothing that could fail to encode
	_ = conn.SetDeadline(time.Now().Add(lingerTime))
	_, err := fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nConnection: close\r\nRetry-After: 1\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
		answer.Status, answer.Title, problemType, len(body), body)
	if err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
