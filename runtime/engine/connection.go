package engine

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/store"
)

// connection is a queue between two nodes. It outlives edits that keep its ID.
type connection struct {
	queue *store.Queue
	link  atomic.Pointer[link]
	// held counts the FlowFiles that wait in their consumer's bins.
	held traffic
	// in and out count what has passed its two ends.
	in, out traffic
	sweeper *sweeper
	// sampler is set while a rehearsal wants copies of what the consumer takes.
	sampler atomic.Pointer[sampler]
}

// link is a connection's settings and place in the graph. An edit replaces it.
type link struct {
	*flow.Link
	from, to *node
	order    ordering
	// cycle has the connections that lie on a cycle with this one, if any does.
	cycle []*connection
	// dependants may be able to run once FlowFiles leave the queue.
	dependants []*node
	// unbounded lifts back pressure from a queue that gathers a group's batch,
	// which could otherwise never be completed.
	unbounded bool
	// arrived tells the sweeper, if there is one.
	arrived chan struct{}
}

type traffic struct{ count, bytes atomic.Int64 }

func (t *traffic) add(count, bytes int64) {
	t.count.Add(count)
	t.bytes.Add(bytes)
}

func (t *traffic) load() Traffic { return Traffic{t.count.Load(), t.bytes.Load()} }

func (c *connection) name() string {
	link := c.link.Load()
	return cmp.Or(link.Name, link.ID)
}

// room is how much more the queue takes before it exerts back pressure.
func (c *connection) room() store.Volume {
	link, room := c.link.Load(), store.Volume{Count: math.MaxInt64, Bytes: math.MaxInt64}
	if link.unbounded {
		return room
	}
	stats := c.queue.Stats()
	if link.MaxCount > 0 {
		room.Count = link.MaxCount - (stats.Ready.Count + stats.Penalized.Count - c.held.count.Load())
	}
	if link.MaxBytes > 0 {
		room.Bytes = link.MaxBytes - (stats.Ready.Bytes + stats.Penalized.Bytes - c.held.bytes.Load())
	}
	return room
}

func (c *connection) full() bool {
	room := c.room()
	return room.Count <= 0 || room.Bytes <= 0
}

func firstFull(connections []*connection) *connection {
	for _, c := range connections {
		if c.full() {
			return c
		}
	}
	return nil
}

// put adds a record, penalized until due unless that is 0. Rank is scratch space.
func (c *connection) put(txn *store.Txn, r *store.Record, due int64, rank *[]byte) error {
	at := store.Placement{Due: due}
	if due != 0 {
		at.Lane = store.Penalized
	}
	if order := c.link.Load().order; len(order) > 0 {
		*rank = order.appendRank((*rank)[:0], r)
		at.Rank = *rank
	}
	return txn.Put(c.queue, at, r)
}

// announceArrival follows a commit that added to the queue.
func (c *connection) announceArrival() {
	link := c.link.Load()
	link.to.arrivals.Add(1)
	link.to.wake()
	if link.arrived != nil {
		signal(link.arrived)
	}
}

// announceRoom follows a commit that took from the queue.
func (c *connection) announceRoom() {
	for _, n := range c.link.Load().dependants {
		n.wake()
	}
}

// promote ends the penalties that are over by now, in Unix nanoseconds.
func (c *connection) promote(now int64) error {
	if due := c.queue.NextDue(); due == 0 || due > now {
		return nil
	}
	defer c.announceArrival()
	return c.queue.Promote(now)
}

// expired reports whether a record is past its age at a time in Unix milliseconds.
func (l *link) expired(r *store.Record, now int64) bool {
	return l.Expiration > 0 && r.Entered+l.Expiration.Milliseconds() < now
}

func signal(wanted chan struct{}) {
	select {
	case wanted <- struct{}{}:
	default:
	}
}
