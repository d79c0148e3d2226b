package engine

import (
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	// lookupCacheBytes bounds one service's cache, whatever its size in entries.
	lookupCacheBytes    = 64 << 20
	lookupEntryOverhead = 160
	// mostConsulted is how many attributes a cached result may depend on.
	mostConsulted = 32
)

// lookupCache remembers a service's results while it is enabled.
type lookupCache struct {
	service  *component
	lifetime time.Duration

	mu      sync.Mutex
	entries *simplelru.LRU[string, cachedResult]
	bytes   int
	// attributes lists those that the service's expressions have asked for. A
	// result depends on them as on its coordinates, so they are part of its key.
	// It only grows.
	attributes []string
}

type cachedResult struct {
	// fields is the kind and the value.
	fields hostabi.Fields
	asked  time.Time
}

func (r cachedResult) weight(key string) int { return len(key) + len(r.fields) + lookupEntryOverhead }

// newLookupCache returns nil for a service whose cache is off.
func newLookupCache(service *component) *lookupCache {
	// Validation has checked both, and both have defaults.
	size, _ := strconv.ParseInt(service.properties[hostabi.LookupCacheSize].Value.Prefix(), 10, 64)
	lifetime, _ := units.ParseDuration(service.properties[hostabi.LookupCacheExpiration].Value.Prefix())
	if size <= 0 {
		return nil
	}
	c := &lookupCache{service: service, lifetime: lifetime}
	c.entries, _ = simplelru.NewLRU(int(min(size, math.MaxInt32)), func(key string, result cachedResult) {
		c.bytes -= result.weight(key)
		service.Keep(-int64(result.weight(key)))
	})
	return c
}

// answer asks the service once for each distinct lookup that it does not know.
func (c *lookupCache) answer(callee *session, in arguments, out answer) (answer, error) {
	asked, now := &callee.asked, callee.config.Clock.Now()
	context := c.contextOf(asked)
	var (
		key     hostabi.Fields
		results []*cachedResult
		unknown = map[string]*cachedResult{}
	)
	for in.More() {
		coordinates := in.Bytes()
		key = append(key[:0].Bytes(coordinates), context...)
		result := unknown[view(key)]
		if result == nil {
			if result = c.find(view(key), now); result == nil {
				result = &cachedResult{asked: now}
				unknown[string(key)], asked.batch = result, asked.batch.Bytes(coordinates)
			}
		}
		if results = append(results, result); len(results)%1024 == 0 {
			asked.by.Checkpoint()
		}
	}
	if err := callee.answerLookups(len(unknown)); err != nil {
		return nil, err
	}
	learnt := c.contextOf(asked)
	for batch, reply := hostabi.ReadFields(asked.batch), hostabi.ReadFields(callee.reply); batch.More(); {
		key = key[:0].Bytes(batch.Bytes())
		result := unknown[string(append(key, context...))]
		result.fields = hostabi.Fields(nil).Int(reply.Int()).Bytes(reply.Bytes())
		c.keep(string(append(key, learnt...)), *result)
	}
	for _, result := range results {
		// A repeated lookup multiplies its result without the service's memory limit.
		if out = append(out, result.fields...); len(out) > asked.by.limits.SessionBytes {
			return nil, guestError("its results are too large for one batch")
		}
	}
	return out, nil
}

// contextOf gives the values of the attributes that results depend on.
func (c *lookupCache) contextOf(asked *question) (context hostabi.Fields) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range asked.consulted {
		if len(c.attributes) <= mostConsulted && !slices.Contains(c.attributes, name) {
			c.attributes = append(c.attributes, name)
		}
	}
	for _, name := range c.attributes {
		value, found := asked.by.attributeOf(asked.about, name)
		context = context.Bool(found).Text(value)
	}
	return context
}

func (c *lookupCache) find(key string, now time.Time) *cachedResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	if result, found := c.entries.Get(key); found && (c.lifetime == 0 || now.Sub(result.asked) < c.lifetime) {
		return &result
	}
	return nil
}

func (c *lookupCache) keep(key string, result cachedResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.attributes) > mostConsulted {
		return
	}
	c.entries.Remove(key)
	for !c.service.Keep(int64(result.weight(key))) {
		if _, _, evicted := c.entries.RemoveOldest(); !evicted {
			return
		}
	}
	c.entries.Add(key, result)
	for c.bytes += result.weight(key); c.bytes > lookupCacheBytes; {
		c.entries.RemoveOldest()
	}
}
