package query

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

var (
	condition   = dialect.Signature{Condition: true}
	booleanType = &record.Schema{Type: record.TypeBoolean}
)

func comparisonFunctions() map[string]function {
	return map[string]function{
		"among":        {Signature: condition, seesNull: true, body: among},
		"truth":        {Signature: condition, body: castBoolean},
		"cast_boolean": {body: castBoolean},
		"boolean": {body: func(_ *engine, arguments []record.Value) (record.Value, error) {
			return record.Bool(arguments[0].Int() != 0), nil
		}},
		"numeric": {body: func(_ *engine, arguments []record.Value) (record.Value, error) {
			if n, isNumber := number.Of(arguments[0]); isNumber {
				return n, nil
			}
			return arguments[0], nil
		}},
		"distinct": {Signature: condition, seesNull: true, body: func(_ *engine, arguments []record.Value) (record.Value, error) {
			return record.Bool(!equal(arguments[0], arguments[1])), nil
		}},
		"compare": {quick: compareShort, body: func(_ *engine, arguments []record.Value) (record.Value, error) {
			order, err := compare(arguments[0], arguments[1])
			if err != nil && (isBlank(arguments[0]) || isBlank(arguments[1])) {
				return record.Null(), nil
			}
			return record.Int(int64(order)), err
		}},
		"NULLIF": {Signature: dialect.Signature{Least: 2, Most: 2}, seesNull: true, body: nullIf},
		"LEAST":  named(2, 100, extreme(-1)), "GREATEST": named(2, 100, extreme(1)),
	}
}

func compareShort(x, y float64, _ bool) (float64, bool) {
	return float64(cmp.Compare(x, y)), number.IsShort(x) && number.IsShort(y)
}

func castBoolean(_ *engine, arguments []record.Value) (record.Value, error) {
	if v := arguments[0]; v.Kind().IsNumber() {
		return record.Bool(v.Float() != 0), nil
	}
	return record.Coerce(arguments[0], booleanType)
}

// align converts text to the kind of the other value, as Calcite does. It reports whether the two
// can then be compared.
func align(a, b record.Value) (_, _ record.Value, ok bool) {
	switch {
	case a.Kind() == b.Kind(), a.Kind().IsTemporal() && b.Kind().IsTemporal():
		return a, b, true
	case a.Kind().IsNumber() || b.Kind().IsNumber():
		x, first := comparedNumber(a)
		y, second := comparedNumber(b)
		return x, y, first && second
	case a.Kind() == record.KindString:
		b, a, ok = align(b, a)
		return a, b, ok
	case b.Kind() != record.KindString:
		return a, b, false
	case a.Kind() == record.KindBool:
		b, err := record.Coerce(b, booleanType)
		return a, b, err == nil && !b.IsNull()
	case a.Kind().IsTemporal():
		b, err := needTime(b)
		return a, b, err == nil && !b.IsNull()
	}
	return a, b, false
}

func holding(schema *record.Schema) (holds dialect.Holding) {
	for _, option := range append([]*record.Schema{schema}, schema.Options...) {
		holds.Text = holds.Text || option.Type == record.TypeString
		holds.Numbers = holds.Numbers || option.Type >= record.TypeInt && option.Type <= record.TypeDecimal
	}
	return holds
}

// comparedNumber takes true for 1 and false for 0.
func comparedNumber(v record.Value) (record.Value, bool) {
	switch {
	case v.Kind() != record.KindBool:
		return number.Of(v)
	case v.Bool():
		return record.Int(1), true
	}
	return record.Int(0), true
}

func compareAligned(a, b record.Value) int {
	switch {
	case a.Kind().IsNumber():
		return number.Compare(a, b)
	case a.Kind().IsTemporal():
		return a.Time().Compare(b.Time())
	}
	return strings.Compare(a.Text(), b.Text())
}

func compare(a, b record.Value) (int, error) {
	x, y, ok := align(a, b)
	if !ok {
		return 0, fmt.Errorf("cannot compare the %s %s with the %s %s", a.Kind(), record.Quote(a.Text()), b.Kind(), record.Quote(b.Text()))
	}
	return compareAligned(x, y), nil
}

// equal holds of two nulls, and never of values that cannot be compared.
func equal(a, b record.Value) bool {
	if x, y, ok := align(a, b); ok {
		return compareAligned(x, y) == 0
	}
	return a.Kind().IsTemporal() != b.Kind().IsTemporal() && a.Text() == b.Text()
}

// among tells whether the first argument equals another, by SQL's logic of nulls.
func among(_ *engine, arguments []record.Value) (record.Value, error) {
	verdict := record.Bool(false)
	for _, other := range arguments[1:] {
		if other.IsNull() || arguments[0].IsNull() {
			verdict = record.Null()
		} else if equal(arguments[0], other) {
			return record.Bool(true), nil
		}
	}
	return verdict, nil
}

func nullIf(_ *engine, arguments []record.Value) (record.Value, error) {
	if equal(arguments[0], arguments[1]) {
		return record.Null(), nil
	}
	return arguments[0], nil
}

func extreme(direction int) body {
	return func(_ *engine, arguments []record.Value) (record.Value, error) {
		best := arguments[0]
		for _, other := range arguments[1:] {
			order, err := compare(other, best)
			if err != nil {
				return best, err
			}
			if cmp.Compare(order, 0) == direction {
				best = other
			}
		}
		return best, nil
	}
}

// appendKey adds bytes that the engine sorts as the values should be: booleans, then numbers, then
// times, then text. No key starts another, unless text holds a NUL.
func appendKey(dst []byte, v record.Value) []byte {
	const booleans, numbers, times, others = 0, 1, 2, 3
	switch kind := v.Kind(); {
	case kind == record.KindBool:
		return v.AppendText(append(dst, booleans))
	case kind.IsNumber():
		return number.AppendKey(append(dst, numbers), v)
	case kind.IsTemporal():
		dst = binary.BigEndian.AppendUint64(append(dst, times), uint64(v.Time().Unix())^1<<63)
		return binary.BigEndian.AppendUint32(dst, uint32(v.Time().Nanosecond()))
	}
	return append(v.AppendText(append(dst, others)), 0)
}

func (e *engine) orderKey(result sqlite3.Context, given ...sqlite3.Value) {
	if v := e.argument(given[0]); !v.IsNull() {
		e.scratch = appendKey(e.scratch[:0], v)
		result.ResultBlob(e.scratch)
	}
}

// ranked puts a value behind its key, so that the engine's MIN and MAX pick the right one.
func (e *engine) ranked(result sqlite3.Context, given ...sqlite3.Value) {
	if v := e.argument(given[0]); !v.IsNull() {
		key := appendKey(e.scratch[:0], v)
		e.scratch = binary.BigEndian.AppendUint32(encode(key, v), uint32(len(key)))
		result.ResultBlob(e.scratch)
	}
}

func (e *engine) unranked(result sqlite3.Context, given ...sqlite3.Value) {
	if blob := given[0].RawBlob(); len(blob) > 0 {
		keyLength := binary.BigEndian.Uint32(blob[len(blob)-4:])
		e.give(result, (&decoder{rest: blob[keyLength:]}).value())
	}
}
