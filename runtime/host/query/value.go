package query

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// The engine has nulls, integers, doubles and text. Any other value goes through it as a blob,
// which it can group and pass on but never looks into. A query cannot spell a blob of its own.

// give sets the result of a function or a column.
func (e *engine) give(result sqlite3.Context, v record.Value) {
	switch kind := v.Kind(); {
	case kind == record.KindNull:
		result.ResultNull()
	case kind == record.KindInt:
		result.ResultInt64(v.Int())
	case kind == record.KindString:
		text := v.Text()
		e.spend(len(text))
		result.ResultText(text)
	case kind == record.KindDecimal && !number.IsLong(v):
		result.ResultFloat(v.Float())
	case kind == record.KindFloat && !math.IsNaN(v.Float()):
		result.ResultFloat(double(v))
	default:
		e.giveEncoded(result, v)
	}
}

// double goes by the digits of a float that may have only 32 bits, so that 0.1 stays 0.1.
func double(v record.Value) float64 {
	if f := v.Float(); float64(float32(f)) != f || f == math.Trunc(f) && math.Abs(f) < 1<<24 {
		return f
	}
	if digits, isFinite := record.Number(v.Text()); isFinite {
		return digits.Float()
	}
	return v.Float()
}

func (e *engine) giveEncoded(result sqlite3.Context, v record.Value) {
	e.scratch = encode(e.scratch[:0], v)
	e.spend(len(e.scratch))
	result.ResultBlob(e.scratch)
}

// valueOf gives a view, which is stale when the engine goes on.
func valueOf(v sqlite3.Value, arena *record.Arena) record.Value {
	switch v.Type() {
	case sqlite3.INTEGER:
		return record.Int(v.Int64())
	case sqlite3.FLOAT:
		return record.Float(v.Float())
	case sqlite3.TEXT:
		return record.String(record.View(v.RawText()))
	case sqlite3.BLOB:
		return (&decoder{v.RawBlob(), arena}).value()
	default:
		return record.Null()
	}
}

// These are encoded beside the kind.
const (
	flagSet     = 0x80 // true, or missing
	flagNumeral = 0x40
	kindMask    = 0x3f
)

func encodeText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func encode(dst []byte, v record.Value) []byte {
	tag := byte(v.Kind())
	switch kind := v.Kind(); {
	case v.IsMissing() || v.Bool():
		return append(dst, tag|flagSet)
	case kind == record.KindNull || kind == record.KindBool:
		return append(dst, tag)
	case kind.IsTemporal():
		spelling := ""
		if text := v.Text(); text == record.View(record.Formats{}.Append(nil, v)) {
			spelling = text
		}
		if (record.Formats{}).IsNumeral(v) {
			tag |= flagNumeral
		}
		dst = binary.AppendUvarint(append(dst, tag), uint64(v.Time().Unix()))
		return encodeText(binary.AppendUvarint(dst, uint64(v.Time().Nanosecond())), spelling)
	case kind == record.KindArray:
		dst = binary.AppendUvarint(append(dst, tag), uint64(v.List().Len()))
		for i := range v.List().Len() {
			dst = encode(dst, v.List().At(i))
		}
		return dst
	case kind.IsNested():
		dst = binary.AppendUvarint(append(dst, tag), uint64(v.Record().Len()))
		for name, inner := range v.Record().All() {
			dst = encode(encodeText(dst, name), inner)
		}
		return dst
	}
	return encodeText(append(dst, tag), v.Text())
}

type decoder struct {
	rest  []byte
	arena *record.Arena
}

func (d *decoder) count() uint64 {
	count, width := binary.Uvarint(d.rest)
	d.rest = d.rest[width:]
	return count
}

func (d *decoder) bytes() (taken []byte) {
	length := d.count()
	taken, d.rest = d.rest[:length], d.rest[length:]
	return taken
}

var doubleType = &record.Schema{Type: record.TypeDouble}

func (d *decoder) value() record.Value {
	tag := d.rest[0]
	d.rest = d.rest[1:]
	switch kind := record.Kind(tag & kindMask); kind {
	case record.KindNull:
		if tag&flagSet != 0 {
			return record.Missing()
		}
		return record.Null()
	case record.KindBool:
		return record.Bool(tag&flagSet != 0)
	case record.KindInt, record.KindDecimal:
		n, _ := record.Number(record.View(d.bytes()))
		return n
	case record.KindFloat:
		n, _ := record.Coerce(record.String(record.View(d.bytes())), doubleType)
		return n
	case record.KindString:
		return record.String(record.View(d.bytes()))
	case record.KindBytes:
		return record.Bytes(d.bytes())
	case record.KindArray:
		list := d.arena.List()
		for range d.count() {
			list.Append(d.value())
		}
		return record.Array(list)
	case record.KindRecord, record.KindMap:
		fields := d.arena.Record()
		for range d.count() {
			fields.Append(record.View(d.bytes()), d.value())
		}
		if kind == record.KindMap {
			return record.Map(fields)
		}
		return record.Nested(fields)
	default:
		v := timeOfKind(time.Unix(int64(d.count()), int64(d.count())).UTC(), kind)
		if spelling := d.bytes(); len(spelling) > 0 {
			return v.Spelt(record.View(spelling), tag&flagNumeral != 0)
		}
		return v
	}
}
