package avro

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cachedBytes bounds the schema text that one service's cache stands for.
const cachedBytes = 1 << 20

// cache keeps what was made from the schemas used last.
type cache[K comparable, V any] struct {
	mutex sync.Mutex
	// recent is nil if nothing is kept.
	recent *simplelru.LRU[K, weighed[V]]
	bytes  int
}

type weighed[V any] struct {
	value V
	bytes int
}

func newCache[K comparable, V any](entries int) *cache[K, V] {
	c := new(cache[K, V])
	c.recent, _ = simplelru.NewLRU(entries, func(_ K, dropped weighed[V]) { c.bytes -= dropped.bytes })
	return c
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var entry weighed[V]
	var found bool
	if c.recent != nil {
		entry, found = c.recent.Get(key)
	}
	return entry.value, found
}

func (c *cache[K, V]) add(key K, value V, bytes int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.recent == nil || c.recent.Contains(key) {
		return
	}
	c.recent.Add(key, weighed[V]{value, bytes})
	for c.bytes += bytes; c.bytes > cachedBytes; {
		c.recent.RemoveOldest()
	}
}
