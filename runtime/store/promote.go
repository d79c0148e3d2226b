package store

// Promote makes ready every record whose penalty has ended by now, in Unix
// nanoseconds. Each takes the place that its rank and arrival give it.
func (q *Queue) Promote(now int64) error {
	for {
		if due := q.NextDue(); due == 0 || due > now {
			return nil
		}
		if err := q.promoteSome(now); err != nil {
			return err
		}
	}
}

func (q *Queue) promoteSome(now int64) error {
	s := q.store
	s.lockForChange()
	defer s.unlockAfterChange()
	q.mu.Lock()
	defer q.mu.Unlock()
	for moved := int64(0); ; {
		p, err := q.lanes[Penalized].head()
		if p == nil {
			if err == nil {
				q.nextDue.Store(0)
			}
			return err
		}
		if p.deadline() > now || moved >= loadBytes {
			q.nextDue.Store(p.deadline())
			return nil
		}
		if err := q.fetch(p); err != nil {
			return err
		}
		q.promote(p)
		moved += p.footprint()
	}
}

// promote gives a page its key in the ready lane. Claims on it stay valid.
func (q *Queue) promote(p *page) {
	from, to := &q.lanes[Penalized], &q.lanes[Ready]
	var r Record
	for index := range p.count {
		if !p.removed.has(index) {
			decodeRecord(p.data, index, &r)
			from.add(-1, -r.Content.size)
			to.add(1, r.Content.size)
		}
	}
	claimed := int64(p.live - p.free)
	from.claimed, to.claimed = from.claimed-claimed, to.claimed+claimed

	from.unlist(p)
	delete(from.resident, p.key)
	if p.written {
		tombstone := &page{queue: q, lane: Penalized, key: p.key, size: p.size, written: true, marked: p.marked}
		from.resident[p.key] = tombstone
		q.noteChange(tombstone)
		q.store.dirtyBytes += p.footprint()
	}
	p.lane, p.key = Ready, to.prefix+p.key[lanePrefixSize+8:]
	p.written, p.marked = false, false
	to.admit(p)
	q.noteChange(p)
}
