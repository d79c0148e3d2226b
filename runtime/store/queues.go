package store

import (
	"fmt"
	"math"
)

// This file opens, lists and deletes a tenant's queues.

type queueName struct{ flow, name string }

// Queue returns the queue of a flow's connection, making it if need be.
func (t *Tenant) Queue(flow, name string) *Queue {
	s := t.store
	s.mu.Lock()
	defer s.mu.Unlock()
	q := t.queues[queueName{flow, name}]
	if q == nil {
		q = t.addQueue(flow, name, s.ids.take(1))
	}
	return q
}

// Queues lists the queues of a flow, or of all flows if flow is "".
func (t *Tenant) Queues(flow string) []*Queue {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	var queues []*Queue
	for name, q := range t.queues {
		if flow == "" || name.flow == flow {
			queues = append(queues, q)
		}
	}
	return queues
}

func (t *Tenant) addQueue(flow, name string, id uint64) *Queue {
	q := &Queue{store: t.store, tenant: t, id: id, flow: flow, name: name, oldest: math.MaxInt64, hidden: map[uint64]bool{}}
	for id := range laneCount {
		prefix := string(append(newKey(spacePage).number(q.id), byte(id)))
		q.lanes[id] = lane{queue: q, id: id, prefix: prefix, resident: map[string]*page{}}
	}
	t.queues[queueName{flow, name}] = q
	t.store.countQueues(1)
	return q
}

// countQueues shares the memory for queue windows among the queues.
func (s *Store) countQueues(change int64) {
	s.queueCount += change
	s.window.Store(min(max(s.tuning.windows/max(s.queueCount, 1), 2*loadBytes), s.tuning.windows/4))
}

// Label is a text that is stored with the queue.
func (q *Queue) Label() string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.label
}

// SetLabel changes the label, no sooner than the commits before it are stored.
func (q *Queue) SetLabel(label string) {
	q.store.lockForChange()
	defer q.store.unlockAfterChange()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.label = label
	q.store.touch(q)
}

// Delete forgets a queue, which must be empty and out of use.
func (q *Queue) Delete() error {
	if count := q.Stats().Total(); count > 0 {
		return fmt.Errorf("queue %q still holds %d FlowFiles", q.name, count)
	}
	s := q.store
	s.lockForChange()
	q.mu.Lock()
	q.deleted = true
	q.mu.Unlock()
	delete(q.tenant.queues, queueName{q.flow, q.name})
	s.countQueues(-1)
	s.touch(q)
	s.unlockAfterChange()
	s.Sync()
	return nil
}

func (q *Queue) infoKey() key {
	return newKey(spaceQueueInfo).number(q.tenant.id).name(q.flow).text(q.name)
}

func (q *Queue) encodeInfo() []byte {
	info := appendInts(make([]byte, 0, 64), int64(q.id), q.stored)
	for i := range q.lanes {
		info = appendInts(info, q.lanes[i].Count, q.lanes[i].Bytes)
	}
	return q.cohorts.encode(appendBytes(info, q.label))
}

// loadQueues reads counts only, so opening takes the same time at any depth.
func (t *Tenant) loadQueues() error {
	prefix := newKey(spaceQueueInfo).number(t.id)
	return t.store.each(prefix, prefix.end(), func(stored, info []byte) (bool, error) {
		flow, name := cutName(stored[len(prefix):])
		d := decoder{rest: info}
		q := t.addQueue(flow, string(name), uint64(d.int()))
		q.stored = d.int()
		q.oldest = math.MinInt64
		for i := range q.lanes {
			l := &q.lanes[i]
			if l.Volume = (Volume{d.int(), d.int()}); l.Count > 0 {
				l.cold = l.prefix
			}
		}
		if q.lanes[Penalized].Count > 0 {
			q.nextDue.Store(1)
		}
		q.label = string(d.bytes())
		q.cohorts = decodeCohorts(&d)
		t.charge(q.stored)
		if d.failed {
			return false, fmt.Errorf("the entry of queue %q of flow %q is damaged", name, flow)
		}
		return true, nil
	})
}
