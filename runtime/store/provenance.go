package store

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// EventType is a kind of provenance event. The values are stored.
type EventType byte

// The event types.
const (
	EventCreate EventType = iota
	EventReceive
	EventFetch
	EventSend
	EventRemoteInvocation
	EventDrop
	EventExpire
	EventFork  // the FlowFile was made from the related one
	EventJoin  // the FlowFile went into the related one
	EventClone // the FlowFile is a copy of the related one
	EventContentModified
	EventAttributesModified
	EventRoute
	EventAddInfo
	EventQuarantine
	EventRequeue
	eventTypeCount
)

var eventNames = [eventTypeCount]string{
	"CREATE", "RECEIVE", "FETCH", "SEND", "REMOTE_INVOCATION", "DROP", "EXPIRE", "FORK", "JOIN", "CLONE",
	"CONTENT_MODIFIED", "ATTRIBUTES_MODIFIED", "ROUTE", "ADDINFO", "QUARANTINE", "REQUEUE",
}

func (e EventType) String() string { return eventNames[e%eventTypeCount] }

// ParseEventType is the reverse of String.
func ParseEventType(name string) (EventType, bool) {
	index := slices.Index(eventNames[:], name)
	return EventType(index), index >= 0
}

// Event says what happened to Count FlowFiles with consecutive IDs from First.
type Event struct {
	Type            EventType
	First, Count    uint64
	Related         uint64
	Details         string
	Time            time.Time
	Flow, Component string
}

type eventRun struct {
	first, count, related uint64
	details               string
}

// eventLog run-length encodes a transaction's events.
type eventLog struct {
	runs [eventTypeCount]eventRun
	// started lists the types with an open run, oldest first.
	started []EventType
	encoded []byte
	// details are those of the last encoded run, which the next may repeat.
	details string
	ids     idRange
}

type idRange struct{ least, most uint64 }

func (r *idRange) include(least, most uint64) {
	if r.most == 0 || least < r.least {
		r.least = least
	}
	r.most = max(r.most, most)
}

// Event records what happened to a FlowFile. Related is another's ID, or 0.
func (t *Txn) Event(kind EventType, id, related uint64, details string) {
	log := &t.events
	run := &log.runs[kind]
	switch {
	case run.count == 0:
		log.started = append(log.started, kind)
	case id == run.first+run.count && related == run.related && details == run.details:
		run.count++
		return
	default:
		log.encode(kind)
	}
	*run = eventRun{first: id, count: 1, related: related, details: details}
}

// EventBytes is the memory that the transaction's events take.
func (t *Txn) EventBytes() int { return len(t.events.encoded) }

// A run is its type, with the top bit set if it repeats the last details, then
// the first ID, the count, the related ID and any new details.
const sameDetails = 0x80

func (log *eventLog) encode(kind EventType) {
	run, head := &log.runs[kind], byte(kind)
	if run.details == log.details {
		head |= sameDetails
	}
	log.encoded = append(log.encoded, head)
	for _, number := range [...]uint64{run.first, run.count, run.related} {
		log.encoded = binary.AppendUvarint(log.encoded, number)
	}
	if run.details != log.details {
		log.encoded, log.details = appendBytes(log.encoded, run.details), run.details
	}
	log.ids.include(run.first, run.first+run.count-1)
	if run.related != 0 {
		log.ids.include(run.related, run.related)
	}
	*run = eventRun{}
}

func (log *eventLog) close() {
	for _, kind := range log.started {
		log.encode(kind)
	}
	log.started = log.started[:0]
}

func (log *eventLog) reset() { log.encoded, log.details, log.ids = recycle(log.encoded), "", idRange{} }

// eventBlock is a tenant's events of one flush: the range of the IDs in it, and
// then for each transaction its time, flow, component and runs.
type eventBlock struct {
	ids  idRange
	data []byte
}

func (b *eventBlock) include(t *Txn) {
	b.ids.include(t.events.ids.least, t.events.ids.most)
	b.data = binary.AppendVarint(b.data, t.store.clock.Now().UnixMilli())
	b.data = appendBytes(appendBytes(appendBytes(b.data, t.flow), t.component), t.events.encoded)
}

func (t *Tenant) historyPrefix() key { return newKey(spaceProvenance).number(t.id) }

// writeHistory stores a flush's events and drops those past their retention.
func (t *Tenant) writeHistory(batch *pebble.Batch, block *eventBlock) error {
	// Charging the sum keeps others from seeing the new events without the pruning.
	defer func(before int64) { t.charge(t.history - before) }(t.history)
	now := t.store.clock.Now()
	// Only a later flush could prune a block, and one too large might leave no room for that.
	if size := int64(len(block.data)); size > 0 && size <= t.historyLimit() {
		// Keys must rise even if the clock goes back, or pruning would skip some.
		t.latestEvent = max(t.latestEvent, now.UnixMilli())
		stored := t.historyPrefix().number(uint64(t.latestEvent)).number(t.store.ids.take(1))
		value := append(appendInts(nil, int64(block.ids.least), int64(block.ids.most)), block.data...)
		_ = batch.Set(stored, value, nil)
		t.history += int64(len(stored) + len(value))
	}
	const slack = time.Minute // so that pruning happens in steps
	cutoff, limit := now.Add(-time.Duration(t.retention.Load())).UnixMilli(), t.historyLimit()
	if t.history <= limit && t.earliestEvent >= cutoff-slack.Milliseconds() {
		return nil
	}
	return t.pruneHistory(batch, cutoff, limit-min(limit/16, 4<<20))
}

func (t *Tenant) pruneHistory(batch *pebble.Batch, cutoff, limit int64) error {
	prefix := t.historyPrefix()
	from := slices.Clone(prefix).number(uint64(t.earliestEvent))
	var last key
	before := t.history
	t.earliestEvent = t.latestEvent
	err := t.store.each(from, prefix.end(), func(stored, value []byte) (bool, error) {
		if at := int64(binary.BigEndian.Uint64(stored[len(prefix):])); at >= cutoff && t.history <= limit {
			t.earliestEvent = at
			return false, nil
		}
		last = append(last[:0], stored...)
		t.history -= int64(len(stored) + len(value))
		return true, nil
	})
	if last != nil {
		_ = batch.DeleteRange(from, last.end(), nil)
		t.store.janitor.deleted(from, last.end(), before-t.history)
	}
	return err
}

// Events returns, oldest first, up to most of the events that concern a
// FlowFile or name it as related. It reads only the blocks whose IDs span it.
func (t *Tenant) Events(id uint64, most int) ([]Event, error) {
	t.store.Sync()
	var events []Event
	err := t.store.each(t.historyPrefix(), t.historyPrefix().end(), func(_, value []byte) (bool, error) {
		d := decoder{rest: value}
		if least, greatest := uint64(d.int()), uint64(d.int()); id < least || id > greatest {
			return true, nil
		}
		for len(d.rest) > 0 {
			event := Event{Time: time.UnixMilli(d.int()), Flow: string(d.bytes()), Component: string(d.bytes())}
			events = appendEvents(events, event, d.bytes(), id)
		}
		return len(events) < most, nil
	})
	return events[:min(len(events), most)], err
}

func appendEvents(events []Event, event Event, runs []byte, id uint64) []Event {
	for d := (decoder{rest: runs}); len(d.rest) > 0; {
		head := d.take(1)[0]
		event.Type, event.First, event.Count, event.Related = EventType(head&^sameDetails), d.uint(), d.uint(), d.uint()
		if head&sameDetails == 0 {
			event.Details = string(d.bytes())
		}
		if event.Related == id {
			events = append(events, event)
		} else if id-event.First < event.Count {
			event.First, event.Count = id, 1
			events = append(events, event)
		}
	}
	return events
}
