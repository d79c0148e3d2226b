package server

import (
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/runtime/workspace"
)

const lingerTime = 2 * time.Second

type connection struct {
	// Conn is the socket, or TLS over it.
	net.Conn
	socket net.Conn
	all    *connections
	// anonymous is its place in that list, and known that it has left the list.
	anonymous *list.Element
	known     bool
	// tenant is the one whose quota it counts toward: that of its latest token.
	tenant *workspace.Tenant
	// linger is set when the client may still be sending. Closing at once would
	// then reset the connection, and could destroy the answer that says why.
	linger            atomic.Bool
	once, misdirected sync.Once
}

// Read tells a client that speaks plain HTTP to a TLS port what is wrong.
func (c *connection) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
			c.misdirected.Do(func() { turnAway(c.socket, refuse(http.StatusBadRequest, "this server speaks TLS; use https://")) })
		}
	}
	return n, err
}

// belongTo counts the connection for a tenant, or with nil for the operator.
func (c *connection) belongTo(tenant *workspace.Tenant) error {
	if tenant != c.tenant {
		if c.tenant != nil {
			c.tenant.Gate().ReleaseConnection()
			c.tenant = nil
		}
		if tenant != nil {
			if err := tenant.Gate().AdmitConnection(); err != nil {
				return err
			}
		}
		c.tenant = tenant
	}
	if !c.known {
		c.all.mu.Lock()
		defer c.all.mu.Unlock()
		c.all.anonymous.Remove(c.anonymous)
		c.known = true
	}
	return nil
}

// makeAnonymous follows a request without a valid token. Otherwise whoever lost
// a token could hold its tenant's connections for ever.
func (c *connection) makeAnonymous() {
	if c.known {
		_ = c.belongTo(nil) // which no quota refuses
		c.all.mu.Lock()
		defer c.all.mu.Unlock()
		c.anonymous, c.known = c.all.anonymous.PushBack(c), false
	}
}

// Write renews the deadline, so that an answer may take any time but not stall.
func (c *connection) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.all.options.StallTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *connection) renewReadDeadline() error {
	return c.SetReadDeadline(time.Now().Add(c.all.options.StallTimeout))
}

func (c *connection) Close() (err error) {
	c.once.Do(func() {
		if half, ok := c.Conn.(interface{ CloseWrite() error }); ok && c.linger.Load() {
			if half.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
				_, _ = io.Copy(io.Discard, c.Conn)
			}
		}
		err = c.Conn.Close()
		if c.tenant != nil {
			c.tenant.Gate().ReleaseConnection()
		}
		c.all.mu.Lock()
		c.all.forget(c)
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
