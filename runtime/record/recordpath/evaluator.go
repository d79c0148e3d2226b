package recordpath

import (
	"fmt"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// The limits of one Select, with the calls of SelectFrom and Set that follow it.
const (
	maxFields    = 1_000_000
	maxMadeBytes = record.MaxBytes

	// valueBytes is roughly what a value takes in memory besides its text.
	valueBytes = 64
	chunkSize  = 64
	// checkpointWork is in bytes of text, of which a field counts as valueBytes.
	checkpointWork = 128 << 10
)

var (
	errTooMany  = host.Errorf(hostabi.Limit, "the path passes through more fields than the limit of %d", maxFields)
	errTooLarge = host.Errorf(hostabi.Limit, "the path makes more than the limit of %d MiB of values", maxMadeBytes>>20)
)

// Evaluator runs paths, and keeps its memory from one record to the next. The zero Evaluator is
// ready to use, by one goroutine.
//
// The fields that it gives are stale after its next Select, First or Matches. Their values last
// as long as the record does.
type Evaluator struct {
	// Pacer, if set, is called during long work and may panic to end it. A host.Call is one.
	Pacer javaregex.Pacer
	// Tab, if set, is charged for the most that one evaluation has held.
	Tab *tab.Tab
	// Schema, if set, tells arithmetic which whole numbers are in a field of fractions.
	// Within is the [Field.Trail] of the record, if that is inside the one that Schema describes.
	Schema record.SchemaSource
	Within []string

	trail  []string
	stack  []*Field
	chunks []*[chunkSize]Field
	used   int
	made   int
	work   int
	peak   int
}

// Select gives the fields that a path selects, in order. A child that is absent is selected too,
// with a null value, so that it can be set. The record is also where relative paths start.
func (e *Evaluator) Select(path *Path, from *record.Record) ([]*Field, error) {
	return e.SelectFrom(path, e.Root(from))
}

// Root gives the field of a whole record, and makes earlier fields stale.
func (e *Evaluator) Root(of *record.Record) *Field {
	const keptChunks = 64
	if len(e.chunks) > keptChunks {
		e.chunks, e.stack = nil, nil
	}
	e.stack, e.used, e.made = e.stack[:0], 0, 0
	return e.field(Field{Value: record.Nested(of), Name: "root"})
}

// SelectFrom is Select with relative paths starting at a field of the record. Earlier fields stay valid.
func (e *Evaluator) SelectFrom(path *Path, current *Field) (_ []*Field, err error) {
	defer catch(&err)
	root := current
	for root.Parent != nil {
		root = root.Parent
	}
	fields := e.all(&path.term, position{root, current})
	return fields[:len(fields):len(fields)], nil
}

// First gives the value of the first field that a path selects, or null.
func (e *Evaluator) First(path *Path, from *record.Record) (record.Value, error) {
	if path.names != nil {
		v := record.Nested(from)
		for _, name := range path.names {
			v = child(v, name)
		}
		return v, nil
	}
	fields, err := e.Select(path, from)
	if len(fields) == 0 {
		return record.Null(), err
	}
	return fields[0].Value, nil
}

// Matches takes a path as a condition. It holds if any value selected is neither null nor false.
func (e *Evaluator) Matches(path *Path, from *record.Record) (bool, error) {
	fields, err := e.Select(path, from)
	for _, f := range fields {
		if !f.Value.IsNull() && (f.Value.Kind() != record.KindBool || f.Value.Bool()) {
			return true, nil
		}
	}
	return false, err
}

// all leaves a term's fields on the stack, and returns them.
func (e *Evaluator) all(t *term, at position) []*Field {
	base := len(e.stack)
	t.push(e, at)
	return e.stack[base:]
}

// first gives a term's first field, or nil.
func (e *Evaluator) first(t *term, at position) (found *Field) {
	if t.constant != nil {
		return t.constant
	}
	base := len(e.stack)
	if fields := e.all(t, at); len(fields) > 0 {
		found = fields[0]
	}
	e.stack = e.stack[:base]
	return found
}

// replace puts the fields that were pushed after end in the place of those from base to end.
func (e *Evaluator) replace(base, end int) { e.stack = append(e.stack[:base], e.stack[end:]...) }

func (e *Evaluator) field(f Field) *Field {
	if e.used == len(e.chunks)*chunkSize {
		if e.used >= maxFields {
			panic(failure{errTooMany})
		}
		e.chunks = append(e.chunks, new([chunkSize]Field))
	}
	slot := &e.chunks[e.used/chunkSize][e.used%chunkSize]
	*slot = f
	e.used++
	e.spend(valueBytes)
	return slot
}

func (e *Evaluator) push(f *Field) {
	if len(e.stack) >= 2*maxFields {
		panic(failure{errTooMany})
	}
	e.stack = append(e.stack, f)
	e.spend(1)
}

// pushValue adds a computed value, which has a name but no place in the record.
func (e *Evaluator) pushValue(name string, v record.Value) {
	e.push(e.field(Field{Value: v, Name: name}))
}

func (e *Evaluator) spend(work int) {
	if e.work += work; e.work >= checkpointWork {
		const fieldBytes = 2 * valueBytes
		e.Tab.Reach(&e.peak, e.made+e.used*fieldBytes)
		if e.work = 0; e.Pacer != nil {
			e.Pacer.Checkpoint()
		}
	}
}

// reserve is called before memory is taken for a value.
func (e *Evaluator) reserve(bytes int64) {
	if bytes > int64(maxMadeBytes-e.made) {
		panic(failure{errTooLarge})
	}
	e.made += int(bytes)
	e.spend(int(bytes))
}

// reserveCopy counts a value in full, since values that share parts grow when they are written.
func (e *Evaluator) reserveCopy(v record.Value, depth int) {
	e.reserve(valueBytes)
	switch fields, list := v.Record(), v.List(); {
	case depth > record.MaxDepth:
		panic(failure{record.ErrTooDeep})
	case fields != nil:
		for name, inner := range fields.All() {
			e.reserve(int64(len(name)))
			e.reserveCopy(inner, depth+1)
		}
	case list != nil:
		for i := range list.Len() {
			e.reserveCopy(list.At(i), depth+1)
		}
	default:
		e.reserve(int64(len(v.Text())))
	}
}

// text gives a value as text, and counts the work that is about to be done on it.
func (e *Evaluator) text(v record.Value) string {
	text := v.Text()
	e.spend(len(text))
	return text
}

// Field is a value with its place in a record.
type Field struct {
	Value record.Value
	// Name is that of the field. An element of an array or an entry of a map has its holder's.
	Name string
	// Parent is nil for the record itself and for a value that a function made.
	Parent *Field

	// anchor is the field that holds a record which anchored made the root.
	anchor *Field
	// key or index finds the value in its parent.
	key   string
	index int32
	// descended is set for an element that // went through. Its ".." is the array's parent.
	descended bool
}

// Key is the name of a field, or the key of a map's entry. Index is the position in an array, or else -1.
func (f *Field) Key() (key string, index int) {
	if f.Parent != nil && f.Parent.Value.List() != nil {
		return "", int(f.index)
	}
	return f.key, -1
}

// Set changes a field in its record. It makes any records that are missing above it, and copies a
// nested value. The record itself can be set to a record or a map, whose fields replace its own.
func (e *Evaluator) Set(f *Field, v record.Value) (err error) {
	defer catch(&err)
	if v.Kind().IsNested() {
		depth := 0
		for above := f.Parent; above != nil; above = above.Parent {
			depth++
		}
		e.reserveCopy(v, depth)
		v = v.Clone(nil)
	} else if v.Kind() == record.KindString {
		e.reserve(int64(len(v.Text())))
	}
	return f.set(v)
}

func (f *Field) set(v record.Value) error {
	if f.Parent == nil {
		return f.setRoot(v)
	}
	if f.Parent.Value.IsNull() {
		if err := f.Parent.set(record.Nested(&record.Record{})); err != nil {
			return err
		}
	}
	switch fields, list := f.Parent.Value.Record(), f.Parent.Value.List(); {
	case fields != nil && f.index < 0:
		fields.Set(f.key, v)
	case list != nil && f.index >= 0 && int(f.index) < list.Len():
		list.SetAt(int(f.index), v)
	default:
		return fmt.Errorf("cannot set %.60q, since %.60q is of the kind %s", f.Name, f.Parent.Name, f.Parent.Value.Kind())
	}
	f.Value = v
	return nil
}

func (f *Field) setRoot(v record.Value) error {
	root := f.Value.Record()
	switch {
	case root == nil || f.Name != "root":
		return fmt.Errorf("the result of %s is not a field, so it cannot be set", f.Name)
	case v.Record() == nil:
		return fmt.Errorf("a whole record cannot be set to a value of the kind %s", v.Kind())
	}
	root.Reset()
	for name, inner := range v.Record().All() {
		root.Append(name, inner)
	}
	return nil
}

// Remove takes fields out of their records, maps or arrays. They must come from one Select.
func Remove(fields []*Field) {
	doomed := map[*record.List]map[int]bool{}
	for _, f := range fields {
		if f.Parent == nil {
			continue
		}
		if holder, list := f.Parent.Value.Record(), f.Parent.Value.List(); holder != nil {
			holder.Remove(f.key)
		} else if list != nil && f.index >= 0 {
			if doomed[list] == nil {
				doomed[list] = map[int]bool{}
			}
			doomed[list][int(f.index)] = true
		}
	}
	for list, indexes := range doomed {
		kept := 0
		for i := range list.Len() {
			if !indexes[i] {
				list.SetAt(kept, list.At(i))
				kept++
			}
		}
		for list.Len() > kept {
			list.RemoveAt(list.Len() - 1)
		}
	}
}
