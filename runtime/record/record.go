package record

import (
	"iter"
	"slices"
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

// extend adds an empty field.
func (r *Record) extend() *field {
	if len(r.fields) == cap(r.fields) {
		r.grow(1)
	}
	r.fields = append(r.fields, field{})
	return &r.fields[len(r.fields)-1]
}

// grow makes room for more fields, and charges for it first.
func (r *Record) grow(more int) {
	if needed := len(r.fields) + more; needed > cap(r.fields) {
		room := max(needed, min(2*cap(r.fields), cap(r.fields)+MaxValues/4))
		r.arena.charge((room - cap(r.fields)) * fieldBytes)
		r.fields = append(make([]field, 0, room), r.fields...)
	}
}

// Undecoded is the length of the JSON that r has yet to take apart, or 0. Such a
// record is cheap to clone.
func (r *Record) Undecoded() int {
	if !r.lazy {
		return 0
	}
	return len(r.source)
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
	r.load()
	if *r.extend() = (field{name, v}); r.source != "" {
		r.added++
	}
}

// AppendSpelt is a quicker Append of a string, or of a number that [Number]
// finds to be of that kind.
func (r *Record) AppendSpelt(name string, kind Kind, text string) {
	r.edit()
	added := r.extend()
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
	clone.grow(len(r.fields))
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
