// Package remote has what the clients of file servers share.
package remote

import (
	"slices"
	"sync"
	"time"
)

const (
	maxIdle     = 16
	idleTimeout = 30 * time.Second
)

// Idle keeps one component's connections between requests, each for a while.
// Its zero value is ready for use.
type Idle[Server comparable, Connection interface{ Quit() }] struct {
	mutex  sync.Mutex
	kept   []*kept[Server, Connection] // oldest first
	closed bool
}

type kept[Server, Connection any] struct {
	server     Server
	connection Connection
	expiry     *time.Timer
}

// Take gives the newest connection to a server, if there is one.
func (p *Idle[Server, Connection]) Take(server Server) (connection Connection, found bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, k := range slices.Backward(p.kept) {
		if k.server == server {
			return p.remove(i), true
		}
	}
	return connection, false
}

// Put keeps a connection, in place of the oldest if there are many.
func (p *Idle[Server, Connection]) Put(server Server, connection Connection) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		connection.Quit()
		return
	}
	if len(p.kept) == maxIdle {
		p.remove(0).Quit()
	}
	k := &kept[Server, Connection]{server: server, connection: connection}
	p.kept = append(p.kept, k)
	k.expiry = time.AfterFunc(idleTimeout, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if i := slices.Index(p.kept, k); i >= 0 {
			p.remove(i).Quit()
		}
	})
}

func (p *Idle[Server, Connection]) remove(i int) Connection {
	k := p.kept[i]
	k.expiry.Stop()
	p.kept = slices.Delete(p.kept, i, i+1)
	return k.connection
}

// Close logs out of every idle connection.
func (p *Idle[Server, Connection]) Close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.closed = true
	for len(p.kept) > 0 {
		p.remove(0).Quit()
	}
	return nil
}
