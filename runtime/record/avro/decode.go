package avro

import (
	"encoding/binary"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/record"
)

// stepsPerCheckpoint is how many values take about a millisecond at worst.
const stepsPerCheckpoint = 1 << 13

var (
	errShort    = invalid("the data ends too soon")
	errNegative = invalid("a length is negative")
)

// decoder takes binary data apart. The values that it gives are views of data.
type decoder struct {
	data       []byte
	at         int
	arena      record.Arena
	checkpoint func()
	steps      int
	// values and spelt count what the record holds and the text that its schema
	// supplies, since either can be vast where the data is a few bytes.
	values, spelt, mostSpelt int
}

func (d *decoder) long() (int64, error) {
	n, size := binary.Varint(d.data[d.at:])
	if size == 0 {
		return 0, errShort
	} else if size < 0 {
		return 0, invalid("a number has more than 64 bits")
	}
	d.at += size
	return n, nil
}

func (d *decoder) take(size int64) ([]byte, error) {
	switch {
	case size < 0:
		return nil, errNegative
	case size > record.MaxBytes:
		return nil, record.ErrTooLarge
	case int(size) > len(d.data)-d.at:
		return nil, errShort
	}
	d.at += int(size)
	return d.data[d.at-int(size) : d.at], nil
}

func (d *decoder) bytes() ([]byte, error) {
	size, err := d.long()
	if err != nil {
		return nil, err
	}
	return d.take(size)
}

func (d *decoder) text() (string, error) {
	data, err := d.bytes()
	if !utf8.Valid(data) {
		return "", invalid("a string is not UTF-8")
	}
	return record.View(data), err
}

func (d *decoder) index(count int, of string) (int, error) {
	i, err := d.long()
	if err == nil && (i < 0 || i >= int64(count)) {
		return 0, invalid("%s has no entry %d", of, i)
	}
	return int(i), err
}

// datum reads a whole record, and makes the one before it stale.
func (d *decoder) datum(s *record.Schema) (record.Value, error) {
	d.arena.Reset()
	d.values, d.spelt = 0, 0
	return d.value(s, 0)
}

func (d *decoder) value(s *record.Schema, depth int) (record.Value, error) {
	if d.steps++; d.steps%stepsPerCheckpoint == 0 {
		d.checkpoint()
	}
	if d.values++; d.values > record.MaxValues {
		return record.Null(), record.ErrTooMany
	} else if d.spelt+d.arena.Size() > record.MaxBytes {
		return record.Null(), record.ErrTooLarge
	}
	d.arena.Tab.Reach(&d.mostSpelt, d.spelt)
	if s.Type == record.TypeUnion {
		i, err := d.index(len(s.Options), "the union")
		if err != nil {
			return record.Null(), err
		}
		s = s.Options[i]
	}
	switch {
	case s.Type < record.TypeRecord:
		return d.scalar(s)
	case depth == record.MaxDepth:
		return record.Null(), record.ErrTooDeep
	case s.Type == record.TypeRecord:
		return d.fields(s, depth+1)
	}
	return d.collection(s, depth+1)
}

func (d *decoder) scalar(s *record.Schema) (record.Value, error) {
	switch base := baseType(s); base {
	case record.TypeString:
		text, err := d.text()
		return record.String(text), err
	case record.TypeInt, record.TypeLong:
		n, err := d.long()
		if base == record.TypeInt && n != int64(int32(n)) {
			return record.Null(), invalid("%d does not fit the type int", n)
		} else if err == nil && s.Type != base {
			return fromCount(n, s)
		}
		return record.Int(n), err
	case record.TypeDouble:
		data, err := d.take(8)
		if err != nil {
			return record.Null(), err
		}
		return record.Float(math.Float64frombits(binary.LittleEndian.Uint64(data))), nil
	case record.TypeFloat:
		data, err := d.take(4)
		if err != nil {
			return record.Null(), err
		}
		return record.Float32(math.Float32frombits(binary.LittleEndian.Uint32(data))), nil
	case record.TypeBoolean:
		data, err := d.take(1)
		if err == nil && data[0] > 1 {
			err = invalid("%d is not a boolean", data[0])
		}
		return record.Bool(err == nil && data[0] == 1), err
	case record.TypeEnum:
		i, err := d.index(len(s.Symbols), "the enum")
		if err != nil {
			return record.Null(), err
		}
		d.spelt += len(s.Symbols[i])
		return record.String(s.Symbols[i]), nil
	case record.TypeBytes, record.TypeFixed:
		return d.binary(s, base)
	}
	return record.Null(), nil
}

func (d *decoder) binary(s *record.Schema, base record.Type) (v record.Value, err error) {
	var data []byte
	if base == record.TypeFixed {
		data, err = d.take(int64(s.Size))
	} else {
		data, err = d.bytes()
	}
	if err != nil {
		return v, err
	}
	return fromBytes(data, s, &d.arena)
}

func (d *decoder) fields(s *record.Schema, depth int) (record.Value, error) {
	fields := d.arena.Record()
	for i := range s.Fields {
		field := &s.Fields[i]
		d.spelt += len(field.Name)
		v, err := d.value(field.Schema, depth)
		if err != nil {
			return v, record.Within(field.Name, err)
		}
		fields.Append(field.Name, v)
	}
	return record.Nested(fields), nil
}

// count reads how many items the next run of an array or a map has.
func (d *decoder) count() (int, error) {
	count, err := d.long()
	if count < 0 { // The run's size in bytes follows.
		count = -count
		_, err = d.long()
	}
	if count < 0 || count > int64(record.MaxValues-d.values) {
		return 0, record.ErrTooMany
	}
	return int(count), err
}

func (d *decoder) collection(s *record.Schema, depth int) (record.Value, error) {
	entries := d.arena.Record()
	for {
		count, err := d.count()
		switch {
		case err != nil:
			return record.Null(), err
		case count == 0 && s.Type == record.TypeMap:
			return record.Map(entries), nil
		case count == 0:
			return record.Array((*record.List)(entries)), nil
		}
		for range count {
			var key string
			if s.Type == record.TypeMap {
				if key, err = d.text(); err != nil {
					return record.Null(), err
				}
			}
			v, err := d.value(s.Items, depth)
			if err != nil {
				return v, record.Within(stepName(s, key, entries.Len()), err)
			}
			entries.Append(key, v)
		}
	}
}

func stepName(collection *record.Schema, key string, index int) string {
	if collection.Type == record.TypeArray {
		return strconv.Itoa(index)
	}
	return key
}
