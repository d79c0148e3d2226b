package store

import (
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

// Lane is a part of a queue with an order of its own.
type Lane byte

// The lanes.
const (
	Ready       Lane = iota // by rank, then by arrival
	Penalized               // by deadline
	Quarantined             // by arrival
	laneCount
)

const lanePrefixSize = 10

// loadBytes is how much of a lane one visit to the disk brings in.
const loadBytes = 256 << 10

// lane is a sorted run of pages, of which memory holds a window. The order of
// the keys is the order of the queue, so the head is right at any depth.
type lane struct {
	queue  *Queue
	id     Lane
	prefix string
	// resident has every page whose state on disk is not its true state,
	// including those that wait to be deleted.
	resident map[string]*page
	// open has the resident pages with free records, in order.
	open []*page
	// Pages that are not resident have keys from cold on; "" means none.
	cold string

	Volume
	claimed int64
}

func comparePage(p *page, pageKey string) int { return strings.Compare(p.key, pageKey) }

func (l *lane) list(p *page) {
	if last := len(l.open) - 1; last < 0 || l.open[last].key < p.key {
		l.open = append(l.open, p)
		return
	}
	at, _ := slices.BinarySearchFunc(l.open, p.key, comparePage)
	l.open = slices.Insert(l.open, at, p)
}

func (l *lane) unlist(p *page) {
	if l.open[0] == p {
		l.open[0] = nil
		l.open = l.open[1:]
		return
	}
	at, _ := slices.BinarySearchFunc(l.open, p.key, comparePage)
	l.open = slices.Delete(l.open, at, at+1)
}

func (l *lane) admit(p *page) {
	l.resident[p.key] = p
	if p.free > 0 {
		l.list(p)
	}
	l.queue.keepWarm(p)
}

func (l *lane) markCold(pageKey string) {
	if l.cold == "" || pageKey < l.cold {
		l.cold = pageKey
	}
}

// head returns the first page with a free record, or nil.
func (l *lane) head() (*page, error) {
	for l.cold != "" && (len(l.open) == 0 || l.open[0].key >= l.cold) {
		l.queue.trim()
		pages, next, err := l.read(l.cold)
		if err != nil {
			return nil, err
		}
		for _, p := range pages {
			l.admit(p)
		}
		l.cold = next
	}
	if len(l.open) == 0 {
		l.writeOffMissing()
		return nil, nil
	}
	return l.open[0], nil
}

// writeOffMissing corrects the count of a lane that has run out early, which
// happens only if pages were lost to damage.
func (l *lane) writeOffMissing() {
	missing := l.Count - l.claimed
	if missing <= 0 {
		return
	}
	q := l.queue
	q.store.log.Error("queued FlowFiles are missing from the store",
		"tenant", q.tenant.name, "flow", q.flow, "connection", q.name, "count", missing)
	if l.Count = l.claimed; l.Count == 0 {
		l.Bytes = 0
	}
	if q.lanes[Ready].Count+q.lanes[Penalized].Count == 0 {
		q.cohorts = nil
	}
}

// read returns some of the stored pages from a key on that are not resident,
// and the key to go on from, which is "" at the end.
func (l *lane) read(from string) (pages []*page, next string, err error) {
	q := l.queue
	it, err := q.store.db.NewIter(&pebble.IterOptions{LowerBound: key(from), UpperBound: key(l.prefix).end()})
	if err != nil {
		return nil, "", err
	}
	var last *page
	budget := int64(loadBytes)
	for it.First(); it.Valid(); it.Next() {
		stored := it.Key()
		pageKey, kind := asText(stored[:len(stored)-1]), stored[len(stored)-1]
		if kind == kindRemoved {
			if last != nil && last.key == pageKey {
				last.applyRemovals(it.Value())
			}
			continue
		}
		if budget <= 0 {
			next = strings.Clone(pageKey)
			break
		}
		budget -= pageOverhead
		if l.resident[pageKey] != nil || q.hidden[pageOrder(pageKey)] {
			continue
		}
		last = q.newPage(l.id, strings.Clone(pageKey), slices.Clone(it.Value()))
		last.written, last.committed = true, q.lastSpill
		budget -= int64(last.size)
		pages = append(pages, last)
	}
	return pages, next, it.Close()
}

// stretch returns, in order, some of the pages from a key on that have free
// records, whether resident or not, and the key to go on from.
func (l *lane) stretch(from string) (pages []*page, next string, err error) {
	const mostResident = 64
	at, _ := slices.BinarySearchFunc(l.open, from, comparePage)
	resident := l.open[at:]
	if len(resident) > mostResident {
		resident, next = resident[:mostResident], resident[mostResident].key
	}
	if l.cold != "" && (next == "" || l.cold < next) {
		var nextStored string
		if pages, nextStored, err = l.read(max(from, l.cold)); err != nil {
			return nil, "", err
		}
		if nextStored != "" && (next == "" || nextStored < next) {
			next = nextStored
		}
	}
	pages = slices.DeleteFunc(append(pages, resident...), func(p *page) bool { return next != "" && p.key >= next })
	slices.SortFunc(pages, func(a, b *page) int { return comparePage(a, b.key) })
	return pages, next, nil
}
