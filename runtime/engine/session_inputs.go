package engine

import (
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/internal/spare"
	"github.com/weirflow/weir/runtime/store"
)

// The host ends a batch at whichever of these comes first.
const (
	batchFlowFiles = 1024
	batchSkips     = 10_000
	batchTime      = 50 * time.Millisecond
	// longBatchTime is for a batch that has only skipped, since the next would meet
	// the same inputs, and for a test, whose result should not depend on the machine.
	longBatchTime = time.Second
)

// takenInput is the claim on an input, which outlasts the guest's handle.
type takenInput struct {
	claim store.Claim
	// source is the index of the connection among the node's inputs.
	source int
	fate   fate
	// fromBin marks one that was held; bin and order say where it is to be held.
	fromBin bool
	bin     string
	order   int64
}

var spareInputs spare.Slices[takenInput]

type fate byte

const (
	fateRemoved fate = iota // by the transaction, unless it is rolled back
	fateSkipped
	fateHeld
)

// inputUse is what a session has done to one of its incoming connections.
type inputUse struct {
	*connection
	left, arrived bool
	// consumed leaves out what was put back.
	consumed Traffic
}

func (s *session) Get(batch int32) hostabi.Handle {
	s.needTrigger()
	if s.batchOver(int(batch)) {
		return 0
	}
	f := s.newFile()
	t := s.task
	for range s.inputs {
		source := t.nextInput
		if claim, found := s.take(source, &f.Record); found {
			if s.trigger.taken == 0 && t.plan.ConcurrentTasks > 1 {
				t.node.wake() // there may be enough for another task
			}
			s.admit(f, takenInput{claim: claim, source: source})
			s.trigger.taken++
			return f.handle
		}
		t.rotateInputs()
	}
	s.closeHandle(f)
	s.recycle(f)
	s.trigger.foundNone = true
	return 0
}

func (s *session) batchOver(wanted int) bool {
	t := &s.trigger
	switch {
	case s.task.node.yields.Load() != s.task.yieldsSeen:
		t.foundNone = true
		return true
	case t.batch > 0 && t.taken-t.skipped >= t.batch, t.taken >= s.limits.SessionFlowFiles:
		return true
	case wanted > 0:
		return t.taken >= wanted
	case t.taken == 0:
		return false
	case t.taken-t.skipped >= s.task.hostBatch, t.skipped >= batchSkips, t.filled:
		return true
	case t.taken >= 16 && t.taken%16 != 0: // spares reading the clock
		return false
	case t.taken == t.skipped, s.task.flow.simulated.Load():
		return time.Since(t.started) > longBatchTime
	default:
		return time.Since(t.started) > batchTime
	}
}

// take claims the next FlowFile of an incoming connection that has not expired.
func (s *session) take(source int, r *store.Record) (store.Claim, bool) {
	in := s.inputs[source].connection
	if s.trigger.restricted && !s.task.easesCycle(in) {
		return store.Claim{}, false
	}
	claim, found, err := s.task.flow.takeUnexpired(in, r, s.Checkpoint)
	must(err)
	if sampler := in.sampler.Load(); sampler != nil && found {
		sampler.offer(in, r, false)
	}
	return claim, found
}

// takeUnexpired drops the expired FlowFiles that it meets, whatever becomes of
// the one that it returns. It calls pause between steps.
func (f *Flow) takeUnexpired(c *connection, r *store.Record, pause func()) (store.Claim, bool, error) {
	claim, found, err := c.queue.Take(r)
	link := c.link.Load()
	if link.Expiration == 0 {
		return claim, found, err
	}
	for now := f.clock.Now().UnixMilli(); found && link.expired(r, now); claim, found, err = c.queue.Take(r) {
		txn := f.tenant.disk.NewTxn(f.name, link.ID)
		for step := 1; found && link.expired(r, now); step++ {
			txn.Remove(claim, &r.Content)
			txn.Trace(claim, r)
			txn.Event(store.EventExpire, r.ID, 0, "")
			if found = false; step < batchFlowFiles {
				claim, found, err = c.queue.Take(r)
			}
		}
		txn.Commit()
		c.announceRoom()
		if found || err != nil {
			break
		}
		pause()
	}
	return claim, found, err
}

// admit makes a file of an input whose record has been read into it.
func (s *session) admit(f *file, input takenInput) {
	// Each input earns a little time, however small it is.
	const inputCredit = 128
	f.input, f.blame = len(s.work.taken), len(s.work.taken)
	f.stored, f.storedSize = f.Content, footprint(&f.Record)
	s.work.taken = spareInputs.Append(s.work.taken, input)
	s.work.takenBytes += f.Content.Size()
	s.work.newestInput = max(s.work.newestInput, input.claim.Committed())
	if s.task.retries {
		f.family = new(family)
	}
	if s.config.Tracer != nil {
		s.joinTrace(f)
	}
	s.trigger.unread += f.Content.Size() + inputCredit
	s.earnTime(inputCredit)
	s.weigh(f)
}

// footprint estimates what a record takes in a queue.
func footprint(r *store.Record) int {
	const recordOverhead = 32
	return recordOverhead + r.Attributes.Size() + r.Content.Footprint()
}

func (s *session) Skip(handle hostabi.Handle) {
	s.setAside(s.file(handle), fateSkipped, "skipped")
	s.trigger.skipped++
}

// setAside closes an input that stays in its queue as it is.
func (s *session) setAside(f *file, fate fate, verb string) *takenInput {
	if f.input < 0 {
		panic(broken("only an input can be %s", verb))
	}
	if fate == fateHeld && (f.attributesChanged || f.contentChanged || f.writer != nil) {
		panic(ruleError("a FlowFile that has been changed cannot be held"))
	}
	input := &s.work.taken[f.input]
	input.fate = fate
	s.closeHandle(f)
	s.recycle(f)
	return input
}
