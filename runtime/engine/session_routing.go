package engine

import (
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/store"
)

// route is where a relationship leads.
type route struct {
	name string
	// outputs index the node's outgoing connections. With none, the FlowFile is dropped.
	outputs []int
	retried bool
	// onlyWatched marks one that a rehearsal has connected, though the flow has not.
	onlyWatched bool
	// dropped is the provenance note for that.
	dropped string
}

// These stand for the ways out of a session that are not relationships.
var (
	routeRemoved = &route{dropped: "removed"}
	routeBack    = &route{}
)

// outputUse is what a session has put on one of its outgoing connections.
type outputUse struct {
	*connection
	// left is the room that remains.
	left            store.Volume
	measured, added bool
	sent            Traffic
}

func (s *session) Transfer(handle hostabi.Handle, relationship []byte) {
	f := s.file(handle)
	to := s.task.route(view(relationship))
	switch {
	case len(relationship) == 0 && f.input < 0:
		panic(ruleError("a new FlowFile needs a relationship to be transferred to"))
	case len(relationship) == 0:
		to = routeBack
	case to == nil:
		panic(broken("%q is not one of the processor's relationships, which are: %s",
			shorten(string(relationship), 100), strings.Join(s.task.plan.Relationships, ", ")))
	}
	if s.task.retries {
		s.seal(f)
	} else {
		s.sealWith(f, (*store.Writer).Lend) // dispose copies the content at once
	}
	s.dispose(f, to)
}

func (s *session) Remove(handle hostabi.Handle) { s.dispose(s.file(handle), routeRemoved) }

// dispose ends the guest's use of a file. A node that retries cannot act on it
// until the commit, when it knows what became of the FlowFile's relatives.
func (s *session) dispose(f *file, to *route) {
	s.closeHandle(f)
	if s.task.retries {
		f.route = to
		s.work.deferred = append(s.work.deferred, f)
		return
	}
	s.settle(f, to)
	s.recycle(f)
}

// settle writes a file's fate into the transaction.
func (s *session) settle(f *file, to *route) {
	if f.input >= 0 {
		s.consume(f)
	} else if to == routeRemoved {
		return // as if it had never been
	}
	s.trigger.progressed = true
	f.applyJoin()
	s.recordHistory(f, to)
	f.Queued = max(s.now(), f.Entered)
	if to == routeBack {
		s.putBack(f)
		return
	}
	if len(to.outputs) == 0 {
		s.txn.Event(store.EventDrop, f.ID, 0, to.dropped)
		return
	}
	f.Traps = 0
	if s.task.retries {
		f.Attributes.Remove(s.task.retryAttribute)
	}
	if f.penaltyDue != 0 {
		s.work.penalties++
	}
	original := f.ID
	for i, output := range to.outputs {
		if i > 0 {
			f.ID = s.txn.NewID()
			s.txn.Trace(store.Claim{}, &f.Record)
			s.txn.Event(store.EventClone, f.ID, original, "")
		}
		s.put(&s.outputs[output], f)
	}
}

func (s *session) consume(f *file) {
	input := &s.work.taken[f.input]
	s.txn.Remove(input.claim, &f.stored)
	s.work.in.add(1, f.stored.Size())
	s.inputs[input.source].consumed.add(1, f.stored.Size())
	s.work.growth -= f.storedSize
}

func (s *session) put(out *outputUse, f *file) {
	if !out.measured {
		out.left, out.measured = out.room(), true
	}
	out.added = true
	if out.left.Count, out.left.Bytes = out.left.Count-1, out.left.Bytes-f.Content.Size(); out.left.Count <= 0 || out.left.Bytes <= 0 {
		// Moving FlowFiles round a full cycle makes it no fuller.
		s.trigger.filled = s.trigger.filled || !s.trigger.restricted || out.link.Load().cycle == nil
	}
	s.work.out.add(1, f.Content.Size())
	out.sent.add(1, f.Content.Size())
	s.work.growth += footprint(&f.Record)
	must(out.put(s.txn, &f.Record, f.penaltyDue, &s.rank))
}

// putBack sends a consumed input to the back of the queue that it came from.
func (s *session) putBack(f *file) {
	in := &s.inputs[s.work.taken[f.input].source]
	in.arrived = true
	in.consumed.add(-1, -f.stored.Size())
	if f.penaltyDue != 0 {
		s.work.penalties++
	}
	s.work.growth += footprint(&f.Record)
	must(in.put(s.txn, &f.Record, f.penaltyDue, &s.rank))
}

func (s *session) recordHistory(f *file, to *route) {
	var from store.Claim
	if f.input >= 0 {
		passes := to == routeBack || len(to.outputs) == 1
		if passes && !f.contentChanged && !f.attributesChanged && !f.isParent && len(f.notes) == 0 {
			return
		}
		from = s.work.taken[f.input].claim
	}
	s.txn.Trace(from, &f.Record)
	told := false
	for _, note := range f.notes {
		told = told || note.kind == store.EventReceive
	}
	switch {
	case f.input >= 0 && f.contentChanged:
		s.txn.Event(store.EventContentModified, f.ID, 0, "")
	case f.input >= 0 && f.attributesChanged && len(f.notes) == 0:
		s.txn.Event(store.EventAttributesModified, f.ID, 0, "")
	case f.input >= 0:
	case f.join != nil:
		for _, run := range f.join.parents {
			s.txn.Events(store.EventJoin, run.first, run.count, f.ID, "")
		}
	case f.parent != 0 || !told:
		s.txn.Event(f.origin, f.ID, f.parent, "")
	}
	for _, note := range f.notes {
		s.txn.Event(note.kind, f.ID, 0, note.details)
	}
}

// penaltyDue is when a penalty from now ends, or 0 if it has no length. Ends
// within a millisecond are made equal, so that the FlowFiles share a page.
func (s *session) penaltyDue(penalty time.Duration) int64 {
	if penalty <= 0 {
		return 0
	}
	due := s.config.Clock.Now().Add(penalty).UnixNano()
	if late := due - s.trigger.penaltyDue; late < 0 || late >= int64(time.Millisecond) {
		s.trigger.penaltyDue = due
	}
	return s.trigger.penaltyDue
}
