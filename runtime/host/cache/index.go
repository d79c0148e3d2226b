package cache

import "container/heap"

// index ranks a cache's keys, the next to be evicted first.
type index struct {
	strategy string
	byKey    map[string]*entry
	ranked   ranking
	// clock is the latest tick.
	clock uint64
}

type entry struct {
	key string
	// hits counts uses and tick dates the last, as far as the strategy goes by them.
	hits, tick uint64
	place      int
}

func (e *entry) weight() int64 { return int64(112 + len(e.key)) }

func (x *index) add(e *entry) {
	x.byKey[e.key], x.clock = e, max(x.clock, e.tick)
	heap.Push(&x.ranked, e)
}

// apply returns by how much the index has grown.
func (x *index) apply(c change) int64 {
	if c.added {
		x.add(c.entry)
		return c.weight()
	}
	delete(x.byKey, c.key)
	heap.Remove(&x.ranked, c.place)
	return -c.weight()
}

// use notes a read, and reports whether the key is there.
func (x *index) use(key string) bool {
	e := x.byKey[key]
	if e == nil {
		return false
	}
	switch x.strategy {
	case leastFrequent:
		e.hits++
	case leastRecent:
		x.clock++
		e.tick = x.clock
	}
	heap.Fix(&x.ranked, e.place)
	return true
}

// ranking implements [heap.Interface].
type ranking []*entry

func (r ranking) Len() int { return len(r) }

func (r ranking) Less(i, j int) bool {
	return r[i].hits < r[j].hits || r[i].hits == r[j].hits && r[i].tick < r[j].tick
}

func (r ranking) Swap(i, j int) {
	r[i], r[j] = r[j], r[i]
	r[i].place, r[j].place = i, j
}

func (r *ranking) Push(item any) {
	e := item.(*entry)
	e.place, *r = len(*r), append(*r, e)
}

func (r *ranking) Pop() any {
	last := len(*r) - 1
	e := (*r)[last]
	(*r)[last], *r = nil, (*r)[:last]
	return e
}
