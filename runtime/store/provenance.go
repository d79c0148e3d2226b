package store

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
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
	EventReplay // the FlowFile is a copy of the related one as it once was
	eventTypeCount
)

var eventNames = [eventTypeCount]string{
	"CREATE", "RECEIVE", "FETCH", "SEND", "REMOTE_INVOCATION", "DROP", "EXPIRE", "FORK", "JOIN", "CLONE",
	"CONTENT_MODIFIED", "ATTRIBUTES_MODIFIED", "ROUTE", "ADDINFO", "QUARANTINE", "REQUEUE", "REPLAY",
}

func (e EventType) String() string { return eventNames[e%eventTypeCount] }

// ParseEventType is the reverse of String.
func ParseEventType(name string) (EventType, bool) {
	index := slices.Index(eventNames[:], name)
	return EventType(index), index >= 0
}

// EventNames lists the types by name.
func EventNames() []string { return slices.Clone(eventNames[:]) }

type eventRun struct {
	first, count, related uint64
	details, filename     string
}

// segmentBytes is about the most that is decoded to find one FlowFile's events.
const segmentBytes = 32 << 10

// eventLog run-length encodes a transaction's events. It is cut into segments
// that can each be decoded alone, and that hold all of a FlowFile's step.
type eventLog struct {
	runs [eventTypeCount]eventRun
	// started lists the types with an open run, oldest first.
	started []EventType
	// encoded has the runs and steps, and content what the steps have kept.
	encoded, content []byte
	cuts             []segmentEnd
	cutAt            int
	// last has the texts of the last encoded run, which the next may repeat.
	last eventRun
	// filename is that of the FlowFile being traced, and sharedName the one in shared.
	filename, sharedName string
	shared               []byte
	nameBytes            int
	steps                stepLog
}

type segmentEnd struct{ encoded, content int }

// Trace begins the events of a FlowFile, which is as r has it after them. From
// is the claim on it, or zero if the transaction has made it.
func (t *Txn) Trace(from Claim, r *Record) {
	log := &t.events
	if len(log.encoded)-log.cutAt > segmentBytes {
		log.cut()
	}
	// A session that makes millions of names must not run out of memory for them.
	if log.nameBytes > 2*t.store.tuning.spillBytes {
		log.filename = ""
	} else if name := log.filenameIn(&r.Attributes); name != log.filename {
		log.filename = strings.Clone(name)
	}
	t.keepStep(from, r)
}

// filenameIn spares most FlowFiles the decoding of their attributes.
func (log *eventLog) filenameIn(a *Attributes) string {
	const key, longest = "filename", 512
	name := ""
	if bytes.Contains(a.own, []byte("\x08"+key)) {
		name, _ = a.Get(key)
	} else if len(a.shared) > 0 {
		if len(a.shared) != len(log.shared) || &a.shared[0] != &log.shared[0] {
			entry, _, _ := findAttribute(a.shared, key)
			log.shared, log.sharedName = a.shared, entry.value
		}
		name = log.sharedName
	}
	return name[:min(len(name), longest)]
}

// Event records what happened to the FlowFile being traced. Related is another's ID, or 0.
func (t *Txn) Event(kind EventType, id, related uint64, details string) {
	t.Events(kind, id, 1, related, details)
}

// Events is Event for count FlowFiles with consecutive IDs.
func (t *Txn) Events(kind EventType, first, count, related uint64, details string) {
	log := &t.events
	run := &log.runs[kind]
	switch {
	case run.count == 0:
		log.started = append(log.started, kind)
	case first == run.first+run.count && related == run.related && details == run.details && log.filename == run.filename:
		run.count += count
		return
	default:
		log.encode(kind)
	}
	*run = eventRun{first, count, related, details, log.filename}
}

// EventBytes is the memory that the transaction's events take, apart from
// filenames and steps, which have bounds of their own.
func (t *Txn) EventBytes() int {
	return len(t.events.encoded) - t.events.nameBytes - t.events.steps.bytes
}

// A run is its type with these flags, the first ID, the count, the related ID,
// any new details and any new filename. A step has stepHead for a type.
const (
	sameDetails = 0x80
	newFilename = 0x40
	stepHead    = 0x3f
)

func (log *eventLog) encode(kind EventType) {
	run, head := &log.runs[kind], byte(kind)
	if run.details == log.last.details {
		head |= sameDetails
	}
	if run.filename != log.last.filename {
		head |= newFilename
	}
	log.encoded = append(log.encoded, head)
	for _, number := range [...]uint64{run.first, run.count, run.related} {
		log.encoded = binary.AppendUvarint(log.encoded, number)
	}
	if head&sameDetails == 0 {
		log.encoded = appendBytes(log.encoded, run.details)
	}
	if head&newFilename != 0 {
		log.encoded = appendBytes(log.encoded, run.filename)
		log.nameBytes += len(run.filename)
	}
	log.last, *run = *run, eventRun{}
}

// cut ends a segment.
func (log *eventLog) cut() {
	for _, kind := range log.started {
		log.encode(kind)
	}
	if len(log.encoded) > log.cutAt {
		log.cuts = append(log.cuts, segmentEnd{len(log.encoded), len(log.content)})
	}
	log.started, log.cutAt, log.last = log.started[:0], len(log.encoded), eventRun{}
	log.steps.attributes.reset()
}

// reset follows a cut.
func (log *eventLog) reset() {
	log.encoded, log.content, log.cuts = recycleBytes(log.encoded), recycleBytes(log.content), recycle(log.cuts)
	log.cutAt, log.nameBytes, log.filename, log.sharedName, log.shared = 0, 0, "", "", nil
	log.steps.reset()
}

func recycleBytes(data []byte) []byte { return recycle(data[:0]) }
