package engine

import (
	"unsafe"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/store"
)

// file is a FlowFile that a session has taken or made and not yet disposed of.
type file struct {
	store.Record
	fileSlot
	// input is the index in the session's taken list, or -1 for a new FlowFile.
	input int
	// stored is an input's content as its queue has it.
	stored     store.Content
	storedSize int
	// blame is the input to set aside if this FlowFile's content is damaged.
	blame int

	// origin says how a new FlowFile came about, and parent from which other.
	origin store.EventType
	parent uint64
	join   *join
	notes  []note
	// isParent is set once another FlowFile has been made from this one.
	isParent bool

	attributesChanged, contentChanged, buffered bool
	// heritage caches the attributes in the form that children start from.
	heritage    store.Attributes
	hasHeritage bool
	writer      *store.Writer
	// penaltyDue is in Unix nanoseconds, or 0.
	penaltyDue int64
	// notBefore is the end of a penalty whose length the guest chose. A retry keeps to it.
	notBefore int64
	memory    int

	// family and route are kept only by a node that retries.
	family *family
	route  *route
}

// fileSlot is the part of a file that passes from one FlowFile to the next.
type fileSlot struct {
	handle hostabi.Handle
	open   bool
	buffer *[attributeBuffer]byte
}

type note struct {
	kind    store.EventType
	details string
}

const (
	attributeBuffer = 384
	fileOverhead    = int(unsafe.Sizeof(file{})) + attributeBuffer
	// A handle is a slot number from 1, under a generation that makes a stale
	// handle differ from the slot's next one.
	slotBits = 21
	slotMask = 1<<slotBits - 1
)

type fileTable struct {
	slots, free []*file
	open        int
}

func (s *session) newFile() *file {
	table := &s.files
	if len(table.free) == 0 {
		if len(table.slots) == slotMask {
			panic(broken("a session can have at most %d FlowFiles open at once", slotMask))
		}
		f := &file{fileSlot: fileSlot{handle: hostabi.Handle(len(table.slots) + 1)}}
		table.slots, table.free = append(table.slots, f), append(table.free, f)
	}
	f := table.free[len(table.free)-1]
	table.free = table.free[:len(table.free)-1]
	table.open++
	f.open, f.input, f.blame = true, -1, -1
	return f
}

// closeHandle ends the guest's use of a file.
func (s *session) closeHandle(f *file) {
	f.open = false
	f.handle = (f.handle + 1<<slotBits) & (1<<31 - 1)
	s.files.open--
}

// recycle frees the slot of a file whose handle is closed.
func (s *session) recycle(f *file) {
	s.dropWriter(f)
	s.work.memory -= f.memory
	*f = file{fileSlot: f.fileSlot}
	s.files.free = append(s.files.free, f)
}

func (s *session) file(handle hostabi.Handle) *file {
	if slot := int(handle&slotMask) - 1; slot >= 0 && slot < len(s.files.slots) {
		if f := s.files.slots[slot]; f.handle == handle && f.open {
			return f
		}
	}
	s.needTrigger()
	panic(broken("FlowFile handle %d is not valid: it was transferred, removed, skipped or held, or is from an earlier session", handle))
}

// weigh brings the session's account of a file's memory up to date.
func (s *session) weigh(f *file) {
	memory := fileOverhead + f.Attributes.OwnSize() + f.Content.Footprint()
	if f.hasHeritage || f.join != nil {
		memory += f.Attributes.Size()
	}
	if f.writer != nil {
		memory += f.writer.Footprint()
	}
	change := memory - f.memory
	f.memory = memory
	s.use(change)
}

// now dates FlowFiles, in Unix milliseconds. It may lag within a batch, since
// reading the clock would be a good part of the cost of a small FlowFile.
func (s *session) now() int64 {
	if s.work.dated%64 == 0 {
		s.work.now = s.config.Clock.Now().UnixMilli()
	}
	s.work.dated++
	return s.work.now
}

// makeFile starts a FlowFile, which descends from parent unless that is nil.
func (s *session) makeFile(parent *file, origin store.EventType) *file {
	if s.work.made++; s.work.made > s.limits.SessionFlowFiles {
		panic(broken("the session passed its limit of %d new FlowFiles", s.limits.SessionFlowFiles))
	}
	f := s.newFile()
	f.ID, f.Entered, f.origin = s.txn.NewID(), s.now(), origin
	f.Lineage, f.LineageStart, f.Queued = f.ID, f.Entered, f.Entered
	if parent != nil {
		f.parent, f.Lineage, f.LineageStart, f.blame = parent.ID, parent.Lineage, parent.LineageStart, parent.blame
		f.Attributes = s.heritage(parent)
		f.family, parent.isParent = parent.family, true
	} else if s.task.retries {
		f.family = new(family)
	}
	return f
}

func (s *session) heritage(parent *file) store.Attributes {
	parent.applyJoin()
	if !parent.hasHeritage {
		parent.heritage, parent.hasHeritage = parent.Attributes.Share(), true
		// Children keep it alive, however soon the parent changes.
		s.use(parent.Attributes.OwnSize())
	}
	return parent.heritage
}

func (s *session) Create(parent hostabi.Handle) hostabi.Handle {
	s.needTrigger()
	var f *file
	if parent == 0 {
		f = s.makeFile(nil, store.EventCreate)
		f.Attributes = rootPath
		f.editAttributes().Add(attributeFilename, s.uuid(f))
	} else {
		f = s.makeFile(s.file(parent), store.EventFork)
		for _, key := range uninherited {
			if _, found := f.Attributes.Get(key); found {
				f.editAttributes().Remove(key)
			}
		}
	}
	s.weigh(f)
	return f.handle
}

func (s *session) Clone(handle hostabi.Handle, offset, length int64) hostabi.Handle {
	parent := s.file(handle)
	s.seal(parent)
	length = checkRange(parent, offset, length)
	content, err := parent.Content.Slice(offset, length)
	s.checkRead(parent, err)
	origin := store.EventFork
	if length == parent.Content.Size() {
		origin = store.EventClone
	}
	f := s.makeFile(parent, origin)
	f.Content, f.Entered, f.penaltyDue = content, parent.Entered, parent.penaltyDue
	s.weigh(f)
	return f.handle
}

func (s *session) Revert(handle hostabi.Handle) {
	f := s.file(handle)
	if f.input < 0 {
		panic(ruleError("only an input can be reverted"))
	}
	s.dropWriter(f)
	must(s.work.taken[f.input].claim.Read(&f.Record))
	f.attributesChanged, f.contentChanged, f.buffered, f.hasHeritage = false, false, false, false
	s.weigh(f)
}

func (s *session) Penalize(handle hostabi.Handle) {
	s.file(handle).penaltyDue = s.penaltyDue(s.task.plan.Penalty)
}
