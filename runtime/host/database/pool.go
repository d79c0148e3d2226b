package database

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/jdbc"
	"github.com/weirflow/weir/runtime/record"
)

// client is one connection of a driver. Its errors have their codes: Invalid
// for a fault of the statement, Failed if it may work another time, and
// Unavailable for a fault of the database, after which it is not used again.
type client interface {
	// watch makes the work until done end with the context.
	watch(ctx context.Context, call host.Call) (done func())
	// query starts a statement that has ? for each value.
	query(statement string, values []record.Value) (rows, error)
	// repeat runs a statement for each run of width values.
	repeat(statement string, values []record.Value, width int) error
	// footprint is about the most memory that it has taken for one row.
	footprint() int
	reusable() bool
	close()
}

// rows is the result of a statement, which must be read to its end.
type rows interface {
	columns() []record.Field
	// next gives values that are stale after the next call, or io.EOF.
	next(into []record.Value) error
	// generatedKey is what an INSERT has given its row, or 0.
	generatedKey() int64
}

type connection struct {
	client
	opened, returned time.Time
	expiry           *time.Timer
}

// idleBytes is about what an idle connection's buffers take.
const idleBytes = 128 << 10

// pool is an enabled DBCPConnectionPool.
type pool struct {
	settings
	owner host.Component
	// places has an element for each connection in use.
	places chan struct{}

	mutex  sync.Mutex
	idle   []*connection
	closed bool
}

func (p *pool) borrow(ctx context.Context, call host.Call, resolver host.Resolver) (lent *connection, err error) {
	var tooLong <-chan time.Time
	if p.wait > 0 {
		tooLong = time.After(p.wait)
	}
	select {
	case p.places <- struct{}{}:
	case <-tooLong:
		return nil, host.Errorf(hostabi.Unavailable, "all %d connections of the pool are in use; raise %q or %q", p.total, totalProperty, waitProperty)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() {
		if lent == nil {
			<-p.places
		}
	}()
	if p.connectTimeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, p.connectTimeout)
		defer cancel()
	}
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		if p.isAlive(ctx, call, c) {
			return c, nil
		}
		c.close()
	}
	opened, err := p.connect(ctx, resolver)
	if errors.Is(err, hostabi.Denied) {
		return nil, err
	} else if err != nil {
		return nil, host.Errorf(hostabi.Unavailable, "cannot open the %s database: %v", p.Dialect, err)
	}
	return &connection{client: opened, opened: time.Now()}, nil
}

func (p *pool) connect(ctx context.Context, resolver host.Resolver) (client, error) {
	access := p.owner.Access()
	if p.Dialect == jdbc.SQLite {
		return openSQLite(access, p.Database)
	}
	addresses, err := access.Resolve(ctx, resolver, p.Host, p.Port)
	if err != nil {
		return nil, err
	}
	// Whatever address a library asks for, it gets this one.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		socket, err := host.DialFirst(ctx, resolver, addresses, p.Port)
		if err != nil {
			return nil, err
		}
		return socket, nil
	}
	if p.Dialect == jdbc.PostgreSQL {
		return openPostgreSQL(ctx, &p.settings, dial)
	}
	return openMySQL(ctx, &p.settings, dial)
}

// isAlive spares a connection that was at work a moment ago the round trip.
func (p *pool) isAlive(ctx context.Context, call host.Call, c *connection) bool {
	check := p.check
	switch {
	case p.lifetime > 0 && time.Since(c.opened) > p.lifetime:
		return false
	case check == "" && time.Since(c.returned) < time.Second/2:
		return true
	case check == "":
		check = "SELECT 1"
	}
	defer c.watch(ctx, call)()
	return execute(c, check) == nil
}

func (p *pool) takeIdle() *connection {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	return p.remove(len(p.idle) - 1)
}

func (p *pool) remove(i int) *connection {
	c := p.idle[i]
	if p.idle = slices.Delete(p.idle, i, i+1); c.expiry != nil {
		c.expiry.Stop()
	}
	p.owner.Keep(-idleBytes)
	return c
}

func (p *pool) giveBack(c *connection, clean bool) {
	defer func() { <-p.places }()
	if !clean || !c.reusable() || !p.keep(c) {
		c.close()
	}
}

func (p *pool) keep(c *connection) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed || len(p.idle) >= p.mostIdle || !p.owner.Keep(idleBytes) {
		return false
	}
	if p.idle, c.returned = append(p.idle, c), time.Now(); p.idleTime > 0 {
		c.expiry = time.AfterFunc(p.idleTime, func() {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			if i := slices.Index(p.idle, c); i >= 0 {
				p.remove(i).close()
			}
		})
	}
	return true
}

// Close ends the idle connections.
func (p *pool) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.closed = true; len(p.idle) > 0; {
		p.remove(0).close()
	}
	return nil
}

type dialer = func(ctx context.Context, network, address string) (net.Conn, error)

var errRowTooLarge = host.Errorf(hostabi.Limit, "the database sent a row or a message larger than the limit of %d MiB", record.MaxBytes>>20)

// wire is a client's socket. It bounds what a server can make a library hold,
// by counting the bytes that have not been handed on as rows.
type wire struct {
	net.Conn
	held, peak atomic.Int64
}

// through makes the first connection that dial gives the wire's own.
func (w *wire) through(dial dialer) dialer {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := dial(ctx, network, address)
		if err != nil || w.Conn != nil {
			return socket, err // a later one only cancels a statement
		}
		w.Conn = socket
		return w, nil
	}
}

func (w *wire) Read(into []byte) (int, error) {
	if w.held.Load() > record.MaxBytes {
		return 0, errRowTooLarge
	}
	n, err := w.Conn.Read(into)
	w.peak.Store(max(w.peak.Load(), w.held.Add(int64(n))))
	return n, err
}

func (w *wire) handOn(bytes int) {
	if w.held.Add(-int64(bytes)) < 0 {
		w.held.Store(0)
	}
}

func (w *wire) watch(ctx context.Context, _ host.Call) func() {
	stop := context.AfterFunc(ctx, func() { _ = w.Close() })
	return func() { stop() }
}

func (w *wire) footprint() int { return idleBytes + 2*int(w.peak.Load()) }

func (w *wire) reusable() bool { return w.peak.Load() < 8*idleBytes }

// lost explains an error that is not the server's answer.
func (w *wire) lost(err error) error {
	if w.held.Load() > record.MaxBytes {
		return errRowTooLarge
	}
	return host.Errorf(hostabi.Unavailable, "the connection to the database was lost: %v", err)
}
