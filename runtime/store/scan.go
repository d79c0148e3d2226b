package store

import "strings"

// Cursor is a place in a lane. The zero value is its start.
type Cursor struct {
	// Page is a page's key without the lane's prefix.
	Page  string
	Index int
}

// Verdict is what a scan does with a record.
type Verdict int

// The verdicts.
const (
	Pass  Verdict = iota
	Seize         // claim it
	Halt          // end the scan before it
)

// Scanned is a record that a scan meets.
type Scanned struct {
	Record
	// Due is when its penalty ends, in Unix nanoseconds, or 0.
	Due  int64
	Rank string
	// Claim is set once the record has been seized.
	Claim Claim
}

// Scan shows the next stretch of a lane's unclaimed records to judge, in order,
// and moves the cursor past them. It returns those that were seized, and
// whether the lane may have more. The queue is locked while judge runs.
func (q *Queue) Scan(lane Lane, at *Cursor, judge func(*Scanned) Verdict) (seized []Scanned, more bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := &q.lanes[lane]
	from := l.prefix + at.Page
	pages, next, err := l.stretch(from)
	if err != nil {
		return nil, false, err
	}
	var met Scanned
	for _, p := range pages {
		data, err := q.peek(p)
		if err != nil {
			return seized, false, err
		}
		met.Due, met.Rank = p.deadline(), p.key[lanePrefixSize:len(p.key)-12]
		if lane == Penalized {
			met.Rank = met.Rank[8:]
		}
		for index := range p.count {
			if p.busy.has(index) || p.key == from && index < at.Index {
				continue
			}
			decodeRecord(data, index, &met.Record)
			switch judge(&met) {
			case Halt:
				*at = Cursor{Page: p.key[lanePrefixSize:], Index: index}
				return seized, true, nil
			case Seize:
				if l.resident[p.key] == nil {
					l.admit(p)
				}
				seized = append(seized, met)
				seized[len(seized)-1].Claim = q.claim(p, index, &met.Record)
			case Pass:
			}
		}
	}
	*at = Cursor{Page: strings.TrimPrefix(next, l.prefix)}
	return seized, next != "", nil
}
