package cache

import (
	"bytes"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// port is the key of a server among what a tenant's services share.
type port int

// client looks for its server at every call, since that may be in another flow.
type client struct {
	tenant   *sync.Map
	port     port
	patience time.Duration
}

func (c *client) server() (*server, error) {
	if found, _ := c.tenant.Load(c.port); found != nil {
		return found.(*server), nil
	}
	return nil, host.Errorf(hostabi.Unavailable, "no MapCacheServer with the port %d is enabled; add one to this flow or to another of the tenant's", c.port)
}

func (c *client) Get(call host.Call, key string) ([]byte, error) {
	s, err := c.server()
	if err != nil {
		return nil, err
	}
	return s.get(call, key), nil
}

func (c *client) Put(call host.Call, key string, value []byte) (evicted bool, err error) {
	t, err := c.begin(call)
	if err != nil {
		return false, err
	}
	return t.put(key, value)
}

func (c *client) Swap(call host.Call, key string, expected, value []byte) (found []byte, evicted bool, err error) {
	t, err := c.begin(call)
	if err != nil {
		return nil, false, err
	}
	if found = t.server.get(call, key); bytes.Equal(found, expected) {
		evicted, err = t.put(key, value)
	}
	return found, evicted, err
}

func (c *client) begin(call host.Call) (*transaction, error) {
	s, err := c.server()
	if err != nil {
		return nil, err
	}
	return s.begin(call, c.patience)
}

func (c *client) Watch(call host.Call, key string) error {
	s, err := c.server()
	if err != nil {
		return err
	}
	return s.watchers.add(call.Component(), key)
}
