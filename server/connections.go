package server

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const lingerTime = 2 * time.Second

// connections knows which are open. Fasthttp closes one only after its last
// handler and answer, so waiting for connections waits for those too.
type connections struct {
	stallTimeout time.Duration
	closed       sync.WaitGroup

	mu   sync.Mutex
	open map[*connection]struct{}
	cut  bool
}

func newConnections(stallTimeout time.Duration) *connections {
	return &connections{stallTimeout: stallTimeout, open: map[*connection]struct{}{}}
}

func (all *connections) watch(inner net.Listener) net.Listener {
	return &listener{Listener: inner, all: all}
}

func (all *connections) cutAndWait() {
	all.mu.Lock()
	all.cut = true
	for c := range all.open {
		_ = c.Conn.Close()
	}
	all.mu.Unlock()
	all.closed.Wait()
}

type listener struct {
	net.Listener
	all *connections
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.all.mu.Lock()
	defer l.all.mu.Unlock()
	if l.all.cut {
		_ = inner.Close()
		return nil, net.ErrClosed
	}
	c := &connection{Conn: inner, all: l.all}
	l.all.open[c] = struct{}{}
	l.all.closed.Add(1)
	return c, nil
}

type connection struct {
	net.Conn
	all *connections
	// linger is set when the client may still be sending. Closing at once would
	// then reset the connection, and could destroy the answer that says why.
	linger atomic.Bool
	once   sync.Once
}

// Write renews the deadline, so that an answer may take any time but not stall.
func (c *connection) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.all.stallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *connection) renewReadDeadline() error {
	return c.SetReadDeadline(time.Now().Add(c.all.stallTimeout))
}

func (c *connection) Close() (err error) {
	c.once.Do(func() {
		if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.linger.Load() {
			if half.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
				_, _ = io.Copy(io.Discard, c.Conn)
			}
		}
		err = c.Conn.Close()
		c.all.mu.Lock()
		delete(c.all.open, c)
		c.all.mu.Unlock()
		c.all.closed.Done()
	})
	return err
}

// watchForHangUp calls cancel if the client leaves, which fasthttp does not
// notice during a handler. The request must have been read to its end. stop
// ends the watch and says what it saw: if the client sent more, the connection
// has lost a byte and cannot be used again.
func (c *connection) watchForHangUp(cancel context.CancelFunc) (stop func() (left, sentMore bool)) {
	// A deadline can only fail to be set on a closed connection, which Read reports.
	_ = c.SetReadDeadline(time.Time{})
	result := make(chan error, 1)
	go func() {
		_, err := c.Read(make([]byte, 1))
		if err != nil {
			cancel()
		}
		result <- err
	}()
	return func() (left, sentMore bool) {
		_ = c.SetReadDeadline(time.Unix(1, 0))
		err := <-result
		return err != nil && !errors.Is(err, os.ErrDeadlineExceeded), err == nil
	}
}
