package record

import (
	"iter"
	"slices"
	"strings"
)

type field struct {
	name  string
	value Value
}

// Record is named values in order. The zero Record is empty and ready to use.
// It keeps the names and values it is given without copying them. A record
// must not be put inside itself; put a clone there.
//
// Even reading may decode, so only one goroutine may use a record at a time.
type Record struct {
	fields []field
	// source is the JSON that the record was read from, until it changes.
	source string
	// added counts the fields at the end that were appended to those of source.
	added int32
	// lazy means that source has not been split into fields yet.
	lazy bool
	// spaced means that source has white space between its tokens.
	spaced bool
	arena  *Arena
}

func (r *Record) load() []field {
	if r.lazy {
		r.expand()
	}
	return r.fields
}

func (r *Record) edit() []field {
	fields := r.load()
	r.source, r.added = "", 0
	return fields
}

// Len counts the fields.
func (r *Record) Len() int { return len(r.load()) }

// Name gives the name of field i.
func (r *Record) Name(i int) string { return r.load()[i].name }

// At gives the value of field i.
func (r *Record) At(i int) Value { return r.load()[i].value }

// Index finds a field, or gives -1. Of two with one name it finds the last, as
// JSON parsers do.
func (r *Record) Index(name string) int {
	fields := r.load()
	for i := len(fields) - 1; i >= 0; i-- {
		if fields[i].name == name {
			return i
		}
	}
	return -1
}

// Get gives the value of a field, or [Missing] and false.
func (r *Record) Get(name string) (Value, bool) {
	if i := r.Index(name); i >= 0 {
		return r.fields[i].value, true
	}
	return Missing(), false
}

// All yields the fields in order.
func (r *Record) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i := 0; i < r.Len() && yield(r.fields[i].name, r.fields[i].value); i++ { //nolint:revive // yield is the body
		}
	}
}

// Set replaces the value of a field, or adds the field at the end.
func (r *Record) Set(name string, v Value) {
	if i := r.Index(name); i >= 0 {
		r.SetAt(i, v)
	} else {
		r.Append(name, v)
	}
}

// SetAt replaces the value of field i.
func (r *Record) SetAt(i int, v Value) { r.edit()[i].value = v }

// Append adds a field without looking for another of that name.
func (r *Record) Append(name string, v Value) {
	if r.fields = append(r.load(), field{name, v}); r.source != "" {
		r.added++
	}
}

// AppendSpelt is a quicker Append of a string, or of a number that [Number]
// finds to be of that kind.
func (r *Record) AppendSpelt(name string, kind Kind, text string) {
	r.fields = append(r.edit(), field{})
	added := &r.fields[len(r.fields)-1]
	added.name, added.value.kind, added.value.text = name, kind, text
}

// Rename gives field i another name.
func (r *Record) Rename(i int, name string) { r.edit()[i].name = name }

// RemoveAt removes field i.
func (r *Record) RemoveAt(i int) { r.fields = slices.Delete(r.edit(), i, i+1) }

// Remove removes every field of a name, and tells whether there was one.
func (r *Record) Remove(name string) bool {
	if r.Index(name) < 0 {
		return false
	}
	r.fields = slices.DeleteFunc(r.edit(), func(f field) bool { return f.name == name })
	return true
}

// Reset empties the record and keeps its memory.
func (r *Record) Reset() {
	r.fields, r.source, r.added, r.lazy, r.spaced = r.fields[:0], "", 0, false, false
}

// Clone copies r and all that it refers to into an arena, or to the heap if
// that is nil.
func (r *Record) Clone(into *Arena) *Record {
	clone := into.Record()
	if r.lazy {
		clone.source, clone.lazy, clone.spaced = into.Keep(r.source), true, r.spaced
		return clone
	}
	clone.fields = append(clone.fields, r.fields...)
	for i := range clone.fields {
		f := &clone.fields[i]
		f.name, f.value = into.Keep(f.name), f.value.Clone(into)
	}
	return clone
}

// List is the elements of an array. The zero List is empty and ready to use.
type List Record

// NewList makes a list on the heap.
func NewList(elements ...Value) *List {
	l := &List{fields: make([]field, len(elements))}
	for i, element := range elements {
		l.fields[i].value = element
	}
	return l
}

// Len counts the elements.
func (l *List) Len() int { return (*Record)(l).Len() }

// At gives element i.
func (l *List) At(i int) Value { return (*Record)(l).At(i) }

// SetAt replaces element i.
func (l *List) SetAt(i int, v Value) { (*Record)(l).SetAt(i, v) }

// Append adds an element.
func (l *List) Append(v Value) { (*Record)(l).Append("", v) }

// RemoveAt removes element i.
func (l *List) RemoveAt(i int) { (*Record)(l).RemoveAt(i) }

// Arena hands out records, lists and text that all go stale at its Reset, and
// then uses their memory again. The zero Arena is ready to use. A nil one
// allocates from the heap.
type Arena struct {
	records []*Record
	used    int
	text    []byte
	size    int
}

// keptFields is the most room that a record keeps when it is used again, so
// that wide records at different places do not add up.
const keptFields = 1024

// Record gives an empty record.
func (a *Arena) Record() *Record {
	if a == nil {
		return &Record{}
	} else if a.used == len(a.records) {
		a.records = append(a.records, &Record{arena: a})
		if a.used == 0 { // a reader of one small record would spend its time growing this
			a.records[0].fields = make([]field, 0, 8)
		}
	}
	r := a.records[a.used]
	a.used++
	r.Reset()
	return r
}

// List gives an empty list.
func (a *Arena) List() *List { return (*List)(a.Record()) }

// Keep copies text.
func (a *Arena) Keep(text string) string {
	if a == nil {
		return strings.Clone(text)
	}
	if len(text) > cap(a.text)-len(a.text) {
		a.text = make([]byte, 0, max(2*cap(a.text), len(text), 256))
	}
	start := len(a.text)
	a.text = append(a.text, text...)
	a.size += len(text)
	return View(a.text[start:])
}

// Size is how many bytes of text were kept since the last Reset.
func (a *Arena) Size() int { return a.size }

// Reset makes stale all that the arena handed out.
func (a *Arena) Reset() {
	// The first few are left whole: they are the top levels of every record.
	for i := 4; i < a.used; i++ {
		if r := a.records[i]; cap(r.fields) > keptFields {
			r.fields = nil
		}
	}
	a.used, a.text, a.size = 0, a.text[:0], 0
}
