package engine

import (
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/internal/heap"
)

const (
	// A session's first bytes are part of its instance's overhead, and the rest
	// are reserved in steps, so that most sessions never touch the account.
	sessionFreeBytes, sessionStepBytes = 64 << 10, 256 << 10
	// keptBufferBytes is the largest buffer that a session keeps between calls.
	keptBufferBytes = 256 << 10
	// claimBytes is the memory behind one input that is taken or held.
	claimBytes = 64
)

// use counts memory against the session's limit and the tenant's quota.
func (s *session) use(bytes int) {
	if s.work.memory += bytes; bytes <= 0 {
		return
	}
	used := s.work.memory
	if s.txn != nil {
		used += s.txn.EventBytes()
	}
	if claims := len(s.work.taken) * claimBytes; used+claims > s.reserved+sessionFreeBytes || used > s.limits.SessionBytes {
		s.reserve(used, claims)
	}
}

// MemoryLimit implements [host.Call].
func (s *session) MemoryLimit() int { return int(s.account.Portion(4, int64(s.limits.SessionBytes))) }

func (s *session) reserve(used, claims int) {
	if limit := s.MemoryLimit(); used > limit {
		cause := ""
		if limit < s.limits.SessionBytes {
			cause = ", which is what the tenant's memory quota allows,"
		}
		panic(broken("the session passed its limit of %s%s of the host's memory; that covers a record, a query or an expression in progress, and FlowFiles and state that are not yet sent on or committed",
			units.FormatSize(int64(limit)), cause))
	}
	more := used + claims + sessionStepBytes - s.reserved
	must(s.account.Reserve(int64(more)))
	s.reserved += more
}

// releaseMemory follows the end of a session.
func (s *session) releaseMemory() {
	const worthCollecting = 8 << 20
	if s.reserved > worthCollecting {
		heap.ReleaseSoon()
	}
	if s.reserved > 0 {
		s.account.Overdraw(-int64(s.reserved))
		s.reserved = 0
	}
}

// weighBuffer counts an answer or a reply that is larger than any before it.
// It may be kept twice, as it is made and as it waits for the guest.
func (s *session) weighBuffer(size int) {
	if size > keptBufferBytes && 2*size > s.work.buffers {
		growth := 2*size - s.work.buffers
		s.work.buffers += growth
		s.use(growth)
	}
}

// shrink empties a buffer, and lets go of one that a rare large answer grew.
func shrink(buffer []byte) []byte {
	if cap(buffer) > keptBufferBytes {
		return nil
	}
	return buffer[:0]
}
