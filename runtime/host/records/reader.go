package records

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// A batch ends at either size. It is small enough to stay in the CPU's cache.
const (
	batchRecords = 1024
	batchBytes   = 512 << 10
	// valueBytes is about what a decoded value takes, apart from its text.
	valueBytes = 64
	// checkpointRecords is how many records are handled between checkpoints.
	checkpointRecords = 128
)

// position is where a record is in the content.
type position struct {
	line   int
	number int64
}

func (p position) String() string {
	if p.line == 0 {
		return fmt.Sprint("record ", p.number)
	}
	return fmt.Sprint("line ", p.line)
}

// locate makes an error say which record it is about.
func (p position) locate(err error) error {
	if _, located := errors.AsType[*record.Error](err); err == nil || located {
		return err
	}
	return fmt.Errorf("%v: %w", p, err)
}

// item is a record of a batch, or one inside it.
type item struct {
	*record.Record
	position
	// within has the keys that lead to one that is inside another.
	within []string
}

// batch is records that a guest is deciding about.
type batch struct {
	arena record.Arena
	items []item
	// focus is what RecordPaths work on: items, unless the guest chose others.
	focus []item
	// values counts those that were decoded or added.
	values int
	// added is the weight of the values that changes put in it.
	added int
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func (b *batch) size() int { return b.arena.Size() + b.values*valueBytes }

// isSmall tells whether the batch is worth using again.
func (b *batch) isSmall() bool { return b.arena.Held()+b.added <= 8*batchBytes }

type reader struct {
	session *session
	service record.ReaderService
	source  source
	stream  record.Reader
	// users counts the guest's handle and the writers that inherit the schema.
	users int
	// ahead has been read but not handed out. Once err is set, it stands.
	ahead item
	err   error
	count int64
	// work counts changes, for checkpoints.
	work int

	*batch
	// batchTab is charged for the batch, and schemaTab for the schemas below.
	batchTab, schemaTab tab.Tab
	mostAdded           int
	declared, inferred  *record.Schema
	// schemaSource is the method schema, bound once.
	schemaSource record.SchemaSource
}

func (s *session) openReader(in arguments, out answer) (answer, error) {
	property, file, unchecked := in.Text(), in.Handle(), in.Bool()
	if err := in.Err(); err != nil {
		return nil, err
	}
	return s.open(property, source{call: s.call, file: file}, record.ReadOptions{Unchecked: unchecked}, out)
}

// open answers with a reader, which then owns the source.
func (s *session) open(property string, from source, options record.ReadOptions, out answer) (answer, error) {
	service, err := serviceOf[record.ReaderService](s, property, "record reader")
	if err != nil {
		return nil, err
	} else if s.sources == mostReaders {
		return nil, host.Errorf(hostabi.Limit, "a session can have %d record readers open at once", mostReaders)
	}
	stream, err := service.OpenReader(from.call, from.file, options)
	if err != nil {
		return nil, err
	}
	handle := s.newHandle()
	r := &reader{session: s, service: service, source: from, stream: stream, users: 1, batch: batches.Get().(*batch)}
	r.batchTab.Payer, r.schemaTab.Payer, r.arena.Tab = s.call, s.call, &r.batchTab
	r.schemaSource = r.schema
	s.readers[handle] = r
	s.sources++
	return out.Int(handle), nil
}

func (r *reader) release() {
	if r.users--; r.users > 0 {
		return
	}
	r.stream.Close()
	r.source.close()
	r.session.sources--
	r.batchTab.Close()
	r.schemaTab.Close()
	if r.arena.Tab = nil; r.isSmall() {
		r.empty()
		batches.Put(r.batch)
	}
	r.batch = nil
}

func (b *batch) empty() {
	b.arena.Reset()
	b.items, b.focus, b.values, b.added = b.items[:0], nil, 0, 0
}

// dropBatch ends the batch, and lets go of memory that a large one took.
func (r *reader) dropBatch() {
	if !r.isSmall() {
		r.batchTab.Close()
		r.batch, r.mostAdded = &batch{arena: record.Arena{Tab: &r.batchTab}}, 0
	}
	r.empty()
}

// peek reports whether another record follows, and leaves it in ahead.
func (r *reader) peek() bool {
	if r.ahead.Record != nil || r.err != nil {
		return r.err == nil
	}
	if r.count++; r.count%checkpointRecords == 0 {
		r.session.call.Checkpoint()
	}
	next, err := r.stream.Next()
	if err != nil {
		r.err = err
		return false
	}
	r.ahead = item{Record: next, position: position{r.stream.Line(), r.count}}
	return true
}

// take hands out the record that peek found. It is stale after the next peek.
func (r *reader) take() item {
	taken := r.ahead
	r.ahead.Record = nil
	return taken
}

// fault is why peek found no record, unless that is the end of the content.
func (r *reader) fault() error {
	if errors.Is(r.err, io.EOF) && errors.Unwrap(r.err) == nil {
		return nil
	}
	return r.err
}

func (r *reader) loadBatch(in arguments, out answer) (answer, error) {
	most := int(min(max(in.Int(), 1), batchRecords))
	r.dropBatch()
	for len(r.items) < most && r.size() < batchBytes && r.peek() {
		next := r.take()
		next.Record = next.Clone(&r.arena)
		r.items = append(r.items, next)
		r.values += next.Len()
	}
	if err := r.fault(); err != nil {
		r.dropBatch()
		return nil, err
	}
	r.focus = r.items
	return out.Int(int64(len(r.items))), nil
}

// copyRecords passes records on without making batches of them.
func (r *reader) copyRecords(in arguments, out answer) (_ answer, err error) {
	var to *writer
	if handle := in.Int(); handle != 0 {
		if to, err = r.session.writer(handle); err != nil {
			return nil, err
		}
	}
	count, most := int64(0), in.Int()
	for ; count < most && r.peek(); count++ {
		if next := r.take(); to != nil {
			if err := to.write(next.Record); err != nil {
				return nil, next.locate(err)
			}
		}
	}
	more := r.peek()
	return out.Int(count).Bool(more), r.fault()
}

func (r *reader) where(in arguments, out answer) (answer, error) {
	index := in.Int()
	if index < 0 || index >= int64(len(r.focus)) {
		return nil, errNoRecord(index)
	}
	return out.Text(r.focus[index].String()), nil
}

func errNoRecord(index int64) error { return invalid("the batch has no record %d", index) }

// each visits items with checkpoints between them, and locates a visit's error.
func (r *reader) each(items []item, visit func(index int, item item) error) error {
	for index, item := range items {
		if index%checkpointRecords == 0 {
			r.session.call.Checkpoint()
		}
		if err := visit(index, item); err != nil {
			return item.locate(err)
		}
	}
	return nil
}
