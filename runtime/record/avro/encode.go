package avro

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/weirflow/weir/runtime/record"
)

// encoder writes records as binary data.
type encoder struct {
	data       []byte
	arena      record.Arena
	scratch    []byte
	checkpoint func()
	// steps counts the values of one record, and the copies made of them.
	steps int
	start int
}

// datum appends a record, or nothing if it does not fit.
func (e *encoder) datum(r *record.Record, s *record.Schema) error {
	e.arena.Reset()
	e.steps, e.start = 0, len(e.data)
	fitted, err := record.Coercion{Arena: &e.arena}.Record(r, s)
	if err == nil {
		err = e.fields(fitted, s)
	}
	if err == nil && len(e.data)-e.start > record.MaxBytes {
		err = record.ErrTooLarge
	}
	if err != nil {
		e.data = e.data[:e.start]
	}
	return err
}

func (e *encoder) long(n int64) { e.data = binary.AppendVarint(e.data, n) }

func (e *encoder) text(text string) {
	e.data = append(binary.AppendVarint(e.data, int64(len(text))), text...)
}

// value writes v, which has been fitted to s.
func (e *encoder) value(v record.Value, s *record.Schema) error {
	if e.steps++; e.steps%stepsPerCheckpoint == 0 {
		e.checkpoint()
	}
	switch {
	case e.steps > 2*record.MaxValues:
		return record.ErrTooMany
	case len(e.data)-e.start > record.MaxBytes:
		return record.ErrTooLarge
	case v.IsNull() && !s.Nullable():
		return invalid("it has no value, and its type does not allow null")
	case s.Type == record.TypeUnion:
		return e.option(v, s)
	case s.Type == record.TypeRecord:
		return e.fields(v.Record(), s)
	case s.Type == record.TypeMap:
		return e.collection(v.Record(), s)
	case s.Type == record.TypeArray:
		return e.collection((*record.Record)(v.List()), s)
	}
	return e.scalar(v, s)
}

func (e *encoder) scalar(v record.Value, s *record.Schema) (err error) {
	switch base := baseType(s); base {
	case record.TypeString:
		e.text(v.Text())
	case record.TypeInt, record.TypeLong:
		n := v.Int()
		if s.Type != base {
			n, err = toCount(v, s)
		}
		e.long(n)
	case record.TypeDouble:
		e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(v.Float()))
		err = checkInteger(v, v.Float(), s)
	case record.TypeFloat:
		e.data = binary.LittleEndian.AppendUint32(e.data, math.Float32bits(float32(v.Float())))
		err = checkInteger(v, float64(float32(v.Float())), s)
	case record.TypeBoolean:
		if e.data = append(e.data, 0); v.Bool() {
			e.data[len(e.data)-1] = 1
		}
	case record.TypeEnum:
		e.long(int64(slices.Index(s.Symbols, v.Text())))
	case record.TypeFixed:
		e.data = appendBytes(e.data, v, s)
	case record.TypeBytes:
		e.scratch = appendBytes(e.scratch[:0], v, s)
		e.text(record.View(e.scratch))
	}
	return err
}

// checkInteger refuses to store a whole number as a float that is another one.
func checkInteger(v record.Value, stored float64, s *record.Schema) error {
	if size := math.Abs(stored); size < 1<<24 || size < 1<<53 && s.Type == record.TypeDouble {
		return nil
	}
	text := v.Text()
	isWhole := !slices.ContainsFunc([]byte(text), func(c byte) bool { return c != '-' && c-'0' > 9 })
	if isWhole && text != strconv.FormatFloat(stored, 'f', 0, 64) && text != strconv.FormatFloat(stored, 'f', -1, 64) {
		return invalid("%s would be rounded by the type %s", record.Quote(text), s.Type)
	}
	return nil
}

func (e *encoder) fields(r *record.Record, s *record.Schema) error {
	for i := range s.Fields {
		field, v := &s.Fields[i], r.At(i)
		if v.IsNull() && field.HasDefault && !field.Schema.Nullable() {
			v = field.Default
		}
		if err := e.value(v, field.Schema); err != nil {
			return record.Within(field.Name, err)
		}
	}
	return nil
}

func (e *encoder) collection(entries *record.Record, s *record.Schema) error {
	if entries.Len() > 0 {
		e.long(int64(entries.Len()))
	}
	for i := range entries.Len() {
		if s.Type == record.TypeMap {
			e.text(entries.Name(i))
		}
		if err := e.value(entries.At(i), s.Items); err != nil {
			return record.Within(stepName(s, entries.Name(i), i), err)
		}
	}
	e.long(0)
	return nil
}

func (e *encoder) option(v record.Value, union *record.Schema) error {
	only := union.NonNull()
	i := slices.Index(union.Options, only)
	if v.IsNull() {
		i = slices.IndexFunc(union.Options, func(s *record.Schema) bool { return s.Type == record.TypeNull })
	} else if only == union {
		// Fitting again tells which option the value was fitted to. It copies the
		// value, so the copy counts as work.
		if e.steps += weigh(v); e.steps > 2*record.MaxValues {
			return record.ErrTooMany
		}
		var err error
		if i, v, err = (record.Coercion{Arena: &e.arena}).Choose(v, union); err != nil {
			return err
		}
	}
	e.long(int64(i))
	return e.value(v, union.Options[i])
}

// weigh counts the values inside v.
func weigh(v record.Value) (count int) {
	entries := entriesOf(v)
	for i := 0; entries != nil && i < entries.Len(); i++ {
		count += 1 + weigh(entries.At(i))
	}
	return count
}

// entriesOf gives the fields, entries or elements of v, or nil.
func entriesOf(v record.Value) *record.Record {
	if list := v.List(); list != nil {
		return (*record.Record)(list)
	}
	return v.Record()
}
