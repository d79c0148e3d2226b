package engine

import (
	"time"

	"github.com/weirflow/weir/runtime/store"
)

func (s *session) Commit() {
	s.needTrigger()
	if open := s.files.open; open > 0 {
		panic(broken("at commit, %s had not been transferred, removed, skipped or held", countFlowFiles(int64(open))))
	}
	s.settleDeferred()
	if growth := s.work.growth; growth > 0 {
		const slightGrowth = 1 << 10 // for each input
		// A source has been admitted already, and what it took may be gone outside.
		slight := len(s.work.taken) == 0 || s.work.out.Count <= s.work.in.Count && growth <= slightGrowth*len(s.work.taken)
		must(s.task.flow.tenant.disk.AdmitGrowth(slight))
	}
	for _, finish := range s.work.finishes {
		s.runner.Block(func() { must(finish()) })
	}
	s.runner.Stall(s.txn.Commit) // it waits when the disk is behind
	s.confirmLocals()
	s.trigger.advanced = s.trigger.progressed
	s.task.bins.commit(s)
	for i := range s.work.taken {
		input := &s.work.taken[i]
		if input.fate == fateSkipped {
			input.claim.Release()
		} else {
			s.inputs[input.source].left = true
		}
	}
	s.countTraffic()
	s.announce()
	s.reportDurable(true)
	s.reset()
}

func (s *session) countTraffic() {
	s.task.node.count(&s.work)
	for i := range s.outputs {
		if use := &s.outputs[i]; use.added {
			use.in.add(use.sent.Count, use.sent.Bytes)
		}
	}
	for i := range s.inputs {
		if use := &s.inputs[i]; use.left {
			use.out.add(use.consumed.Count, use.consumed.Bytes)
		}
	}
}

// announce wakes the nodes that a commit concerns.
func (s *session) announce() {
	for i := range s.outputs {
		if s.outputs[i].added {
			s.outputs[i].announceArrival()
		}
	}
	for i := range s.inputs {
		in := &s.inputs[i]
		if in.arrived {
			in.announceArrival()
		}
		if in.left {
			in.announceRoom()
		}
	}
}

func (s *session) Rollback(penalize bool) {
	s.needTrigger()
	var penalty func(int, *store.Record) inputVerdict
	if penalize {
		penalty = func(int, *store.Record) inputVerdict { return inputVerdict{penalty: s.task.plan.Penalty, change: true} }
	}
	s.rollback(penalty)
}

// inputVerdict is what happens to an input after a rollback. The zero value
// leaves it in its place.
type inputVerdict struct {
	// change stores the record again, with the penalty.
	change     bool
	penalty    time.Duration
	quarantine *Quarantine
}

// rollback undoes the session, and then lets judge, if given, see each input
// that the guest did not skip.
func (s *session) rollback(judge func(input int, r *store.Record) inputVerdict) {
	s.txn.Rollback()
	s.reportDurable(false)
	for i := range s.inputs {
		s.inputs[i].left, s.inputs[i].arrived = false, false
	}
	for i := range s.outputs {
		s.outputs[i].added = false
	}
	moved := make([]bool, len(s.work.taken))
	if judge != nil {
		if err := guard(func() { s.judgeInputs(judge, moved) }); err != nil {
			s.txn.Rollback()
			clear(moved)
			s.task.node.holdAfterRefusal(err)
		}
		s.txn.Commit()
	}
	s.task.bins.rollback(s, moved)
	for i, input := range s.work.taken {
		if !moved[i] && !input.fromBin {
			input.claim.Release()
		}
	}
	if s.task.plan.ConcurrentTasks > 1 {
		s.task.node.wake()
	}
	s.announce()
	s.reset()
}

func (s *session) judgeInputs(judge func(int, *store.Record) inputVerdict, moved []bool) {
	var r store.Record
	var penalties int64
	for i, input := range s.work.taken {
		if input.fate == fateSkipped {
			continue
		}
		must(input.claim.Read(&r))
		in := &s.inputs[input.source]
		switch verdict := judge(i, &r); {
		case verdict.quarantine != nil:
			must(quarantine(s.txn, input.claim, &r, *verdict.quarantine))
		case verdict.change:
			s.txn.Remove(input.claim, &r.Content)
			must(in.put(s.txn, &r, s.penaltyDue(verdict.penalty), &s.rank))
			in.arrived = true
			if verdict.penalty > 0 {
				penalties++
			}
		default:
			continue
		}
		moved[i], in.left, s.trigger.progressed = true, true, true
	}
	s.task.node.count(&uncommitted{penalties: penalties})
}

// reset starts a new session.
func (s *session) reset() {
	const worthKeeping = 4 * batchFlowFiles
	s.closeLocals()
	if s.files.open+len(s.work.deferred) > 0 || len(s.files.free) < len(s.files.slots) {
		s.files.free = s.files.free[:0]
		for _, f := range s.files.slots {
			if f.open {
				s.closeHandle(f)
			}
			s.recycle(f)
		}
	}
	if len(s.files.slots) > worthKeeping {
		s.files = fileTable{}
	}
	for i := range s.outputs {
		s.outputs[i] = outputUse{connection: s.outputs[i].connection}
	}
	for i := range s.inputs {
		s.inputs[i] = inputUse{connection: s.inputs[i].connection}
	}
	if s.work.hasState {
		<-s.task.node.stateLock
	}
	s.work = uncommitted{taken: spareInputs.Empty(s.work.taken)}
	s.releaseMemory()
	s.task.bins.charge(s.account)
}
