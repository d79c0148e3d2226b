package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

const (
	mostBins     = 100_000
	binTextBytes = 1 << 10
)

// bins has the FlowFiles that a serial processor holds across triggers. They
// are claims on records that stay in their queues, so nothing about a bin needs
// to be stored, and a restart offers them again.
type bins struct {
	byName map[string]*bin
	// byAge has the oldest first.
	byAge []*bin
	// opened has the bins that the session has taken from.
	opened []*bin
	count  int
	// charged is the memory that the tenant is charged for them.
	charged int64
	// lastName spares an allocation while one bin is being filled.
	lastName string
}

type bin struct {
	name, note string
	created    time.Time
	held       []heldFile
	bytes      int64
	sorted     bool
	// taken is how many, from the front, the session has.
	taken int
}

type heldFile struct {
	claim  store.Claim
	source int
	order  int64
}

func (s *session) Hold(handle hostabi.Handle, name []byte, order int64) {
	f, b := s.file(handle), &s.task.bins
	switch {
	case !s.plan.Type.Descriptor.Serial:
		panic(ruleError("only a component that is declared serial can hold FlowFiles"))
	case len(name) > binTextBytes:
		panic(broken("a bin's name must not exceed %d bytes", binTextBytes))
	case b.count >= s.limits.SessionFlowFiles+len(s.work.taken):
		panic(broken("a processor can hold at most %d FlowFiles", s.limits.SessionFlowFiles))
	}
	if view(name) != b.lastName {
		if len(b.byName) >= mostBins && b.byName[view(name)] == nil {
			panic(broken("a processor can have at most %d bins", mostBins))
		}
		s.use(len(name))
		b.lastName = string(name)
	}
	input := s.setAside(f, fateHeld, "held")
	input.bin, input.order = b.lastName, order
	s.trigger.progressed = s.trigger.progressed || !input.fromBin
}

func (s *session) TakeHeld(name []byte) hostabi.Handle {
	s.needTrigger()
	b := &s.task.bins
	from := b.byName[view(name)]
	if from == nil || from.taken == len(from.held) {
		return 0
	}
	if from.taken == 0 {
		b.opened = append(b.opened, from)
		if !from.sorted {
			slices.SortStableFunc(from.held, func(a, b heldFile) int { return cmp.Compare(a.order, b.order) })
			from.sorted = true
		}
	}
	held, f := from.held[from.taken], s.newFile()
	must(held.claim.Read(&f.Record))
	from.taken++
	s.admit(f, takenInput{claim: held.claim, source: held.source, fromBin: true})
	return f.handle
}

// commit follows the commit of a session's transaction.
func (b *bins) commit(s *session) {
	for _, from := range b.opened {
		for _, held := range from.held[:from.taken] {
			b.account(s, from, held, -1)
		}
		clear(from.held[:from.taken])
		from.held, from.taken = from.held[from.taken:], 0
	}
	var to *bin
	for i := range s.work.taken {
		if input := &s.work.taken[i]; input.fate == fateHeld {
			if to == nil || to.name != input.bin {
				to = b.open(input.bin, s.config.Clock.Now())
			}
			held := heldFile{input.claim, input.source, input.order}
			to.sorted = len(to.held) == 0 || to.sorted && to.held[len(to.held)-1].order <= held.order
			to.held = append(to.held, held)
			b.account(s, to, held, 1)
		}
	}
	for name, note := range s.work.binNotes {
		if noted := b.byName[name]; noted != nil {
			noted.note = note
		}
	}
	b.closeEmpty()
}

// rollback gives the bins back what the session took, except for what moved.
func (b *bins) rollback(s *session, moved []bool) {
	gone := map[store.Claim]bool{}
	for i, input := range s.work.taken {
		if moved[i] && input.fromBin {
			gone[input.claim] = true
		}
	}
	for _, from := range b.opened {
		from.taken = 0
		from.held = slices.DeleteFunc(from.held, func(held heldFile) bool {
			if gone[held.claim] {
				b.account(s, from, held, -1)
			}
			return gone[held.claim]
		})
	}
	b.closeEmpty()
}

// release returns everything to its queue.
func (b *bins) release(s *session) {
	for _, from := range b.byAge {
		for _, held := range from.held {
			b.account(s, from, held, -1)
			held.claim.Release()
		}
	}
	s.account.Overdraw(-b.charged)
	*b = bins{}
}

// charge follows each session, which had reserved room for what it held.
func (b *bins) charge(account *sandbox.Account) {
	const binBytes = 128 + 2*binTextBytes
	if bytes := int64(b.count)*claimBytes + int64(len(b.byName))*binBytes; bytes != b.charged {
		account.Overdraw(bytes - b.charged)
		b.charged = bytes
	}
}

func (b *bins) account(s *session, in *bin, held heldFile, change int64) {
	b.count += int(change)
	in.bytes += change * held.claim.Size()
	s.inputs[held.source].held.add(change, change*held.claim.Size())
}

func (b *bins) open(name string, now time.Time) *bin {
	if b.byName[name] == nil {
		if b.byName == nil {
			b.byName = map[string]*bin{}
		}
		b.byName[name] = &bin{name: name, created: now}
		b.byAge = append(b.byAge, b.byName[name])
	}
	return b.byName[name]
}

func (b *bins) closeEmpty() {
	known := len(b.byName)
	for _, from := range b.opened {
		if len(from.held) == 0 {
			delete(b.byName, from.name)
		}
	}
	if len(b.byName) < known {
		b.byAge = slices.DeleteFunc(b.byAge, func(candidate *bin) bool { return len(candidate.held) == 0 })
	}
	b.opened = nil
}
