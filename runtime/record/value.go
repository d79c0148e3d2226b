// Package record is the model that record readers, writers and RecordPath
// share. Each format is a subpackage.
//
// Reading allocates nothing per record. The names and texts in a record are
// views of the reader's buffer, so they are stale after its next record: keep
// one with [Record.Clone], [Value.Clone] or strings.Clone. Numbers, escaped
// text and nested JSON are decoded only when they are asked for.
package record

import (
	"math"
	"strconv"
	"time"
	"unsafe"
)

// Kind is what a value holds.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBool
	KindInt     // fits 64 bits
	KindFloat   // binary floating point
	KindDecimal // any other number, exactly as it was written
	KindString
	KindBytes
	KindDate
	KindTime // of day
	KindTimestamp
	KindRecord
	KindMap
	KindArray
)

var kindNames = [...]string{
	"null", "boolean", "integer", "floating-point number", "decimal", "string", "bytes",
	"date", "time", "timestamp", "record", "map", "array",
}

func (k Kind) String() string { return kindNames[k] }

// IsNumber is true of KindInt, KindFloat and KindDecimal.
func (k Kind) IsNumber() bool { return k >= KindInt && k <= KindDecimal }

// IsTemporal is true of KindDate, KindTime and KindTimestamp.
func (k Kind) IsTemporal() bool { return k >= KindDate && k <= KindTimestamp }

// IsNested is true of KindRecord, KindMap and KindArray.
func (k Kind) IsNested() bool { return k >= KindRecord }

// form says more about how a value is held.
type form uint8

const (
	formPlain   form = 1 << iota // the text can stand between JSON's quotes
	formEscaped                  // the text still has JSON's escapes
	formNumeral                  // a time's text is a number
	formSingle                   // a float has 32 bits
	formMissing                  // a null stands for a field that was absent
)

// Value is one value of any kind. The zero Value is null. Copies of a nested
// value share its fields or elements.
type Value struct {
	// text is also the original spelling of a number or a time, if it had one.
	text   string
	nested *Record
	number int64
	nanos  int32
	kind   Kind
	form   form
}

// View is bytes as a string, without a copy. It is stale once they change.
func View(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// Null makes a null.
func Null() Value { return Value{} }

// Missing makes the null of a field that a schema has and a record lacked.
func Missing() Value { return Value{form: formMissing} }

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, number: 1}
	}
	return Value{kind: KindBool}
}

// Int makes an integer.
func Int(n int64) Value { return Value{kind: KindInt, number: n} }

// Float makes a number of double precision.
func Float(f float64) Value { return Value{kind: KindFloat, number: int64(math.Float64bits(f))} }

// Float32 makes a number that prints with the digits of single precision.
func Float32(f float32) Value {
	v := Float(float64(f))
	v.form = formSingle
	return v
}

// String makes text, which must be UTF-8.
func String(text string) Value { return Value{kind: KindString, text: text} }

// Bytes makes a view of binary data.
func Bytes(data []byte) Value { return Value{kind: KindBytes, text: View(data)} }

// Date makes the day that t is in, in its own location.
func Date(t time.Time) Value {
	year, month, day := t.Date()
	return Value{kind: KindDate, number: time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()}
}

// TimeOfDay makes a time from how long after midnight it is.
func TimeOfDay(since time.Duration) Value {
	return Value{kind: KindTime, number: int64(since / time.Second), nanos: int32(since % time.Second)}
}

// Timestamp makes an instant.
func Timestamp(t time.Time) Value {
	return Value{kind: KindTimestamp, number: t.Unix(), nanos: int32(t.Nanosecond())}
}

// Nested makes a value of a record.
func Nested(r *Record) Value { return Value{kind: KindRecord, nested: r} }

// Map makes a map whose entries are the fields of r.
func Map(r *Record) Value { return Value{kind: KindMap, nested: r} }

// Array makes a value of a list.
func Array(l *List) Value { return Value{kind: KindArray, nested: (*Record)(l)} }

// Kind tells what v holds.
func (v Value) Kind() Kind { return v.kind }

// IsNull is true of [Null] and [Missing].
func (v Value) IsNull() bool { return v.kind == KindNull }

// IsMissing is true of [Missing].
func (v Value) IsMissing() bool { return v.form&formMissing != 0 }

// Bool is false for every kind but KindBool.
func (v Value) Bool() bool { return v.kind == KindBool && v.number != 0 }

// Int gives a KindInt, and 0 for other kinds. [Coerce] converts those.
func (v Value) Int() int64 {
	if v.kind != KindInt {
		return 0
	} else if v.text == "" {
		return v.number
	}
	n, _ := strconv.ParseInt(v.text, 10, 64)
	return n
}

// Float gives the nearest to any number, and 0 for other kinds.
func (v Value) Float() float64 {
	switch v.kind {
	case KindFloat:
		return math.Float64frombits(uint64(v.number))
	case KindInt:
		return float64(v.Int())
	case KindDecimal:
		f, _ := strconv.ParseFloat(v.text, 64)
		return f
	}
	return 0
}

// Time gives a timestamp, the start of a date, or a time of day on 1 January
// 1970, each in UTC.
func (v Value) Time() time.Time { return time.Unix(v.number, int64(v.nanos)).UTC() }

// Spelling counts the bytes of text that v holds, without decoding them.
func (v Value) Spelling() int { return len(v.text) }

// Bytes is [Value.Text] as bytes, which must not be changed.
func (v Value) Bytes() []byte {
	text := v.Text()
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

// Record gives the fields of a record or the entries of a map, or else nil.
func (v Value) Record() *Record {
	if v.kind == KindArray {
		return nil
	}
	return v.nested
}

// List gives the elements of an array, or else nil.
func (v Value) List() *List {
	if v.kind != KindArray {
		return nil
	}
	return (*List)(v.nested)
}

// Text is [Value.AppendText] as a string. It allocates only if v was not read
// in that spelling.
func (v Value) Text() string {
	if v.form&formEscaped == 0 && (v.text != "" || v.kind == KindString) {
		return v.text
	}
	return View(v.AppendText(nil))
}

// AppendText adds v as text: nothing for null, bytes as they are, a number or
// a time as it was read (else a time by ISO 8601), and JSON for what is nested.
func (v Value) AppendText(dst []byte) []byte {
	switch {
	case v.form&formEscaped != 0:
		return appendUnescaped(dst, v.text)
	case v.text != "":
		return append(dst, v.text...)
	}
	switch v.kind {
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindInt:
		return strconv.AppendInt(dst, v.number, 10)
	case KindFloat:
		return v.appendFloat(dst, false)
	case KindDate:
		return v.Time().AppendFormat(dst, time.DateOnly)
	case KindTime:
		return v.Time().AppendFormat(dst, "15:04:05.999999999")
	case KindTimestamp:
		return v.Time().AppendFormat(dst, time.RFC3339Nano)
	case KindRecord, KindMap, KindArray:
		return v.AppendJSON(dst)
	}
	return dst
}

// Clone copies v and all that it refers to into an arena, or to the heap if
// that is nil.
func (v Value) Clone(into *Arena) Value {
	if v.nested != nil {
		v.nested = v.nested.Clone(into)
	} else if v.text != "" {
		v.text = into.Keep(v.text)
	}
	return v
}
