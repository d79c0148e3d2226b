package store

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// Event says what happened to Count FlowFiles with consecutive IDs from First.
// Filename is theirs, but for a JOIN that of the related one.
type Event struct {
	Place             Place
	Type              EventType
	First, Count      uint64
	Related           uint64
	Details, Filename string
	Time              time.Time
	Flow, Component   string
}

// Place is where an event is stored: a block, and how many of its bytes follow the event.
type Place struct {
	Time  int64
	Block uint64
	Left  int
}

func (p Place) block() blockName { return blockName{p.Time, p.Block} }

// History reads a tenant's provenance for one query, and does only so much for
// it. It is for one goroutine.
type History struct {
	tenant *Tenant
	pace   func()
	// effort is how many more bytes may be decoded.
	effort int
	// buckets and blocks remember what has been read, since relatives lie close together.
	buckets map[uint64][]blockName
	blocks  map[blockName][]byte
}

const (
	queryEffort = 64 << 20
	// fetchEffort stands for finding a block, however short it is.
	fetchEffort = 512
	// mostRuns bounds the memory of one FlowFile's events.
	mostRuns = 100_000
)

// History starts a query of what has been flushed. It calls pace between blocks.
func (t *Tenant) History(pace func()) *History {
	return &History{tenant: t, pace: pace, effort: queryEffort, buckets: map[uint64][]blockName{}, blocks: map[blockName][]byte{}}
}

// Exhausted reports that the query has done all that it may, and left something out.
func (h *History) Exhausted() bool { return h.effort < 0 }

// Of returns the events that concern a FlowFile, oldest first.
func (h *History) Of(id uint64) (events []Event, err error) {
	names, err := h.blocksOf(id >> bucketBits)
	for i := 0; i < len(names) && err == nil && !h.Exhausted(); i++ {
		var value []byte
		value, err = h.block(names[i])
		if least, most, segments := cutRange(value); least <= id && id <= most {
			h.spend(len(segments))
			for s := range segmentsOf(segments) {
				events = s.appendEvents(events, names[i], id, func(e *entry) bool { return id-e.first < e.count || id == e.related })
			}
		}
		if len(events) >= mostRuns {
			h.effort = -1
		}
	}
	return events, err
}

func (h *History) spend(bytes int) {
	h.effort -= bytes
	h.pace()
}

func (h *History) blocksOf(bucket uint64) ([]blockName, error) {
	names, known := h.buckets[bucket]
	if known {
		return names, nil
	}
	prefix := h.tenant.prefix(spaceEventIndex).number(bucket)
	err := h.tenant.store.each(prefix, prefix.end(), func(stored, _ []byte) (bool, error) {
		names = append(names, nameIn(stored))
		return len(names) <= queryEffort/fetchEffort, nil
	})
	h.buckets[bucket] = names
	return names, err
}

// block gives nothing for one that has been pruned.
func (h *History) block(name blockName) ([]byte, error) {
	value, known := h.blocks[name]
	if known {
		return value, nil
	}
	value, err := h.tenant.store.get(h.tenant.prefix(spaceProvenance).block(name))
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	h.blocks[name] = value
	h.spend(fetchEffort + len(value))
	return value, nil
}

// IsParent reports that a FlowFile, which the event concerns, gave rise to another in it.
func (e *Event) IsParent(id uint64) bool {
	return e.Related != 0 && (e.Type == EventJoin) != (e.Related == id)
}

// stage orders the events of one transaction, which are stored as their runs
// ended. With no subject, a FlowFile's clones follow its other changes.
func (e *Event) stage(subject uint64) int {
	switch e.Type {
	case EventCreate:
		return 0
	case EventReceive, EventFetch:
		return 1
	case EventFork, EventJoin, EventReplay:
		if subject != 0 && e.IsParent(subject) {
			return 2
		}
		return 0
	case EventContentModified, EventAttributesModified:
		return 3
	case EventClone:
		if subject == 0 || e.IsParent(subject) {
			return 5
		}
		return 0
	case EventDrop, EventExpire, EventQuarantine:
		return 6
	default:
		return 4
	}
}

func (s *segment) appendEvents(events []Event, block blockName, subject uint64, wanted func(*entry) bool) []Event {
	start := len(events)
	r := entryReader{d: decoder{rest: s.entries}}
	for r.next() {
		if r.kind != stepHead && wanted(&r.entry) {
			events = append(events, Event{
				Place: Place{block.time, block.id, s.left + len(r.d.rest)}, Type: r.kind, First: r.first, Count: r.count, Related: r.related,
				Details: r.details, Filename: r.filename, Time: time.UnixMilli(s.time), Flow: s.flow, Component: s.component,
			})
		}
	}
	slices.SortStableFunc(events[start:], func(a, b Event) int { return cmp.Compare(a.stage(subject), b.stage(subject)) })
	return events
}

// Filter chooses events. What is left zero chooses all.
type Filter struct {
	Types        []EventType
	Since, Until time.Time
	// Filename is the whole name, or with Partial any part of it.
	Filename string
	Partial  bool
	Origin   func(flow, component string) bool
}

func (f *Filter) admitsSegment(at time.Time, flow, component string) bool {
	return !at.Before(f.Since) && (f.Until.IsZero() || !at.After(f.Until)) && (f.Origin == nil || f.Origin(flow, component))
}

func (f *Filter) admitsRun(kind EventType, filename string) bool {
	return (len(f.Types) == 0 || slices.Contains(f.Types, kind)) &&
		(f.Filename == "" || filename == f.Filename || f.Partial && strings.Contains(filename, f.Filename))
}

// Admits reports whether the filter chooses an event.
func (f *Filter) Admits(e *Event) bool {
	return f.admitsSegment(e.Time, e.Flow, e.Component) && f.admitsRun(e.Type, e.Filename)
}

// Search passes the chosen events to visit, a block at a time and oldest first
// within it. It goes back from a place's block, or from the newest if the place
// is zero, until visit reports false. If it is exhausted before, it returns the
// place to go on from. The events' texts are valid until visit returns.
func (h *History) Search(filter *Filter, from Place, visit func([]Event) bool) (rest Place, err error) {
	prefix := h.tenant.prefix(spaceProvenance)
	newest := blockName{math.MaxInt64, 0}
	if from != (Place{}) {
		newest = from.block()
	} else if !filter.Until.IsZero() {
		newest.time = max(0, filter.Until.Add(time.Minute).UnixMilli()) // a block is dated when it is flushed
	}
	if newest.time < filter.Since.UnixMilli() {
		return rest, nil
	}
	it, err := h.tenant.store.db.NewIter(&pebble.IterOptions{
		LowerBound: slices.Clone(prefix).number(uint64(max(0, filter.Since.UnixMilli()))), UpperBound: prefix.block(newest).end(),
	})
	if err != nil {
		return rest, err
	}
	var events []Event
	for more := it.Last(); more; more = it.Prev() {
		name := nameIn(it.Key())
		if h.Exhausted() {
			rest = Place{Time: name.time, Block: name.id}
			break
		}
		_, _, segments := cutRange(it.Value())
		if !bytes.Contains(segments, []byte(filter.Filename)) {
			h.spend((fetchEffort + len(segments)) / 8)
			continue
		}
		h.spend(fetchEffort + len(segments))
		events = events[:0]
		for s := range segmentsOf(segments) {
			if filter.admitsSegment(time.UnixMilli(s.time), s.flow, s.component) {
				events = s.appendEvents(events, name, 0, func(e *entry) bool { return filter.admitsRun(e.kind, e.filename) })
			}
		}
		if len(events) > 0 && !visit(events) {
			break
		}
	}
	return rest, it.Close()
}

// Step returns what was kept of a FlowFile in the transaction of an event, or nil.
func (h *History) Step(e *Event, id uint64) (*Step, error) {
	value, err := h.block(e.Place.block())
	_, _, segments := cutRange(value)
	for s := range segmentsOf(segments) {
		if s.left <= e.Place.Left {
			if step := s.step(id, e.Place.block()); step != nil {
				return step, nil
			}
			break
		}
	}
	// The event was recorded while a relative was traced, perhaps in another segment.
	if err != nil || !e.IsParent(id) {
		return nil, err
	}
	names, err := h.blocksOf(id >> bucketBits)
	for i := 0; i < len(names) && err == nil; i++ {
		if names[i].time != e.Place.Time {
			continue
		}
		value, err = h.block(names[i])
		_, _, segments = cutRange(value)
		for s := range segmentsOf(segments) {
			if s.time == e.Time.UnixMilli() && s.flow == e.Flow && s.component == e.Component {
				if step := s.step(id, names[i]); step != nil {
					return step, nil
				}
			}
		}
	}
	return nil, err
}

func (s *segment) step(id uint64, block blockName) *Step {
	var coder attributeCoder
	for r := (entryReader{d: decoder{rest: s.entries}}); r.next(); {
		if r.kind == stepHead {
			if step := coder.decodeStep(r.first, r.step, block); r.first == id {
				return step
			}
		}
	}
	return nil
}
