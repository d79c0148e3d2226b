package ftp

import (
	"context"
	"sync"

	"github.com/weirflow/weir/runtime/host/internal/remote"
)

type poolKey struct{}

// pool holds one component's idle connections and the paths its tasks are writing.
type pool struct {
	remote.Idle[server, *connection]
	mutex   sync.Mutex
	claimed map[claimKey]chan struct{}
}

func newPool() *pool { return &pool{claimed: map[claimKey]chan struct{}{}} }

// use runs work on an idle connection to the server, or on a new one. An idle
// one that the server has hung up on has done nothing, so the work is repeated.
func (p *pool) use(ctx context.Context, to server, work func(*connection) error, connect func() (*connection, error)) error {
	if c, found := p.Take(to); found {
		if stale, err := p.lend(ctx, c, work); !stale {
			return err
		}
	}
	c, err := connect()
	if err != nil {
		return err
	}
	_, err = p.lend(ctx, c, work)
	return err
}

func (p *pool) lend(ctx context.Context, c *connection, work func(*connection) error) (stale bool, err error) {
	c.ctx, c.pool, c.answered = ctx, p, false
	detach := context.AfterFunc(ctx, c.abort)
	returned := false // the engine may end work by a panic, in mid-transfer
	defer func() {
		if detach() && returned && !c.spent {
			p.Put(c.server, c)
		} else {
			c.abort()
		}
	}()
	err = work(c)
	returned = true
	return c.hungUp && !c.answered, err
}

type claimKey struct{ address, path string }

// lock waits until no other task of the component is writing the path. FTP
// cannot create a file exclusively, so looking and writing are two steps.
func (p *pool) lock(ctx context.Context, key claimKey) (unlock func(), err error) {
	for {
		p.mutex.Lock()
		released, busy := p.claimed[key]
		if !busy {
			released = make(chan struct{})
			p.claimed[key] = released
		}
		p.mutex.Unlock()
		if !busy {
			return func() {
				p.mutex.Lock()
				defer p.mutex.Unlock()
				delete(p.claimed, key)
				close(released)
			}, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
