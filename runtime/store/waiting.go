package store

import (
	"cmp"
	"math"
	"slices"
)

// A cohort spans cohortMillis until there are mostCohorts. Then the two closest are merged.
const cohortMillis, mostCohorts = 1000, 64

// cohort counts the waiting records of a run of commits.
type cohort struct {
	// lastOrder ends the run, which begins after that of the cohort before.
	lastOrder uint64
	// since and until bound when its pages' oldest records were queued.
	since, until int64
	count        int64
}

func (c cohort) with(other cohort) cohort {
	return cohort{max(c.lastOrder, other.lastOrder), min(c.since, other.since), max(c.until, other.until), c.count + other.count}
}

func (c cohort) width() int64 { return c.until - c.since }

// cohorts dates a queue's oldest record without reading any, whatever the
// prioritizers. It leaves out the quarantine.
type cohorts []cohort

func (all cohorts) find(order uint64) int {
	at, _ := slices.BinarySearchFunc(all, order, func(c cohort, order uint64) int { return cmp.Compare(c.lastOrder, order) })
	return at
}

func (all *cohorts) add(lane Lane, order uint64, queued, count int64) {
	if lane == Quarantined {
		return
	}
	list, added := *all, cohort{order, queued, queued, count}
	at := list.find(order)
	if at == len(list) && at > 0 && list[at-1].with(added).width() < cohortMillis {
		at--
	}
	if at < len(list) {
		list[at] = list[at].with(added)
		return
	}
	if *all = append(*all, added); len(*all) > mostCohorts {
		all.mergeClosest()
	}
}

func (all *cohorts) mergeClosest() {
	list, best, least := *all, 0, int64(math.MaxInt64)
	for i := range len(list) - 1 {
		if width := list[i].with(list[i+1]).width(); width < least {
			best, least = i, width
		}
	}
	*all = slices.Replace(list, best, best+2, list[best].with(list[best+1]))
}

func (all *cohorts) remove(p *page, count int64) {
	list := *all
	if at := list.find(pageOrder(p.key)); p.lane != Quarantined && at < len(list) {
		if list[at].count -= count; list[at].count <= 0 {
			*all = slices.Delete(list, at, at+1)
		}
	}
}

func (all cohorts) encode(data []byte) []byte {
	var previous cohort
	for _, c := range all {
		data, previous = appendInts(data, int64(c.lastOrder-previous.lastOrder), c.since-previous.since, c.width(), c.count), c
	}
	return data
}

func decodeCohorts(d *decoder) (all cohorts) {
	for c := (cohort{}); len(d.rest) > 0 && !d.failed; all = append(all, c) {
		c.lastOrder += uint64(d.int())
		c.since += d.int()
		c.until, c.count = c.since+d.int(), d.int()
	}
	return all
}

// WaitingSince is when the record that has waited longest was queued, in Unix
// milliseconds, or 0. Records that came at nearly the same time share the date of the first.
func (q *Queue) WaitingSince() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.cohorts) == 0 {
		return 0
	}
	return slices.MinFunc(q.cohorts, func(a, b cohort) int { return cmp.Compare(a.since, b.since) }).since
}
