package record

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// Coercion converts values to the types of a schema. It never rounds an
// integer or a decimal, or wraps one around: what does not fit is an error.
// Null fits every type here; a format that cannot hold it says so itself.
type Coercion struct {
	Formats Formats
	// Arena holds the records and lists that are made. Nil is the heap.
	Arena *Arena
}

// Coerce converts a value with no date patterns.
func Coerce(v Value, to *Schema) (Value, error) { return Coercion{}.Value(v, to) }

// Record gives a new record with exactly the schema's fields, in its order.
// One that r lacks has its default, or is [Missing]. Texts are shared with r.
func (c Coercion) Record(r *Record, to *Schema) (*Record, error) {
	fitted, named := c.Arena.Record(), 0
	fitted.grow(len(to.Fields))
	for i := range to.Fields {
		named += len(to.Fields[i].Name)
		fitted.fields = append(fitted.fields, field{to.Fields[i].Name, Missing()})
	}
	c.Arena.name(named)
	for i, given := range r.load() {
		if i >= len(to.Fields) || to.Fields[i].Name != given.name {
			// A field's own name wins over an alias.
			if i = to.FieldIndex(given.name); i < 0 || to.Fields[i].Name != given.name && !fitted.fields[i].value.IsMissing() {
				continue
			}
		}
		fitted.fields[i].value = given.value
	}
	for i := range to.Fields {
		declared, v := &to.Fields[i], &fitted.fields[i].value
		if v.IsMissing() && declared.HasDefault && !declared.Default.IsNull() {
			*v = declared.Default.Clone(c.Arena)
		}
		var err error
		if *v, err = c.Value(*v, declared.Schema); err != nil {
			return nil, Within(declared.Name, err)
		}
	}
	return fitted, nil
}

// FieldError is a value that does not fit its type.
type FieldError struct {
	// Path leads from the record to the value, such as /items/2/price.
	Path string
	Err  error
}

func (e *FieldError) Error() string { return "field " + e.Path + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// Within adds a step to the path of a fault.
func Within(name string, err error) error {
	const longest = 500
	inner, isNested := err.(*FieldError) //nolint:errorlint // Only the outermost error has the path so far.
	if !isNested {
		return &FieldError{Path: "/" + name, Err: err}
	} else if len(inner.Path) > longest {
		return inner
	}
	return &FieldError{Path: "/" + name + inner.Path, Err: inner.Err}
}

// Value converts v, which it leaves unchanged. Blank text is null for any type
// that is not text or bytes.
func (c Coercion) Value(v Value, to *Schema) (Value, error) {
	if to = to.NonNull(); v.kind == KindNull {
		return v, nil
	}
	switch {
	case to.Type == TypeUnion:
		_, converted, err := c.Choose(v, to)
		return converted, err
	case to.Type == TypeString && v.kind == KindString:
		return v, nil
	case to.Type == TypeString && v.kind.IsTemporal() && c.Formats.pattern(v.kind) != nil:
		return String(View(c.Formats.Append(nil, v))), nil
	case to.Type == TypeString:
		return String(v.Text()), nil
	case v.kind == KindString && to.Type != TypeBytes && strings.TrimSpace(v.text) == "":
		return Null(), nil
	case to.Type >= TypeRecord:
		return c.nested(v, to)
	}
	if converted, ok := c.scalar(v, to); ok {
		return converted, nil
	}
	return v, mismatch(v, to)
}

// Choose converts v to an option of a union, and tells which. It prefers an
// option of the value's own kind, and of records the one that drops least.
func (c Coercion) Choose(v Value, union *Schema) (int, Value, error) {
	best, bestRank := -1, math.MinInt
	for i, option := range union.Options {
		rank := c.rank(v, option)
		if rank > bestRank && (option.Type >= TypeRecord || c.fits(v, option)) {
			best, bestRank = i, rank
		}
	}
	if best < 0 {
		return -1, v, mismatch(v, union)
	}
	// Nested options are ranked, not tried, or unions within unions would take exponential time.
	converted, err := c.Value(v, union.Options[best])
	return best, converted, err
}

func (c Coercion) fits(v Value, to *Schema) bool {
	if to.Type == TypeString || v.kind == KindNull {
		return true
	}
	_, ok := c.scalar(v, to)
	return ok || to.Type == TypeNull && v.kind == KindString && strings.TrimSpace(v.text) == ""
}

// nativeKinds is the kind of value that each type gives.
var nativeKinds = [...]Kind{
	KindNull, KindBool, KindInt, KindInt, KindFloat, KindFloat, KindDecimal, KindString, KindString, KindString,
	KindBytes, KindBytes, KindDate, KindTime, KindTimestamp, KindRecord, KindMap, KindArray, KindNull,
}

func (c Coercion) rank(v Value, option *Schema) int {
	switch native := nativeKinds[option.Type]; {
	case option.Type == TypeRecord && v.Record() != nil:
		rank := 4 * MaxValues
		for _, given := range v.nested.load() {
			if i := option.FieldIndex(given.name); i < 0 {
				rank -= 2
			} else if to := option.Fields[i].Schema.NonNull(); to.Type < TypeRecord && !c.fits(given.value, to) {
				rank--
			}
		}
		return rank
	case option.Type == TypeMap && v.Record() != nil:
		return 4*MaxValues - 1
	case native == v.kind:
		return 4
	case v.kind == KindNull, native.IsNested():
		return math.MinInt
	case native.IsNumber() && v.kind.IsNumber() && option.Type != TypeFloat:
		return 3
	case option.Type != TypeString && option.Type != TypeBytes:
		return 2
	}
	return 1
}

func (c Coercion) nested(v Value, to *Schema) (Value, error) {
	if v.kind == KindString {
		// Flat formats hold nested values as JSON.
		if parsed, err := ParseJSON(v.Text(), c.Arena); err == nil && parsed.nested != nil {
			v = parsed
		}
	}
	if v.nested == nil || (to.Type == TypeArray) != (v.kind == KindArray) {
		return v, mismatch(v, to)
	} else if to.Type == TypeRecord {
		fitted, err := c.Record(v.nested, to)
		return Nested(fitted), err
	}
	fitted := c.Arena.Record()
	fitted.grow(v.nested.Len())
	for i, entry := range v.nested.load() {
		converted, err := c.Value(entry.value, to.Items)
		if err != nil && to.Type == TypeArray {
			return v, Within(strconv.Itoa(i), err)
		} else if err != nil {
			return v, Within(entry.name, err)
		}
		fitted.fields = append(fitted.fields, field{entry.name, converted})
	}
	return Value{kind: nativeKinds[to.Type], nested: fitted}, nil
}

func (c Coercion) scalar(v Value, to *Schema) (Value, bool) {
	if to.Type == TypeBytes || to.Type == TypeFixed {
		converted, ok := toBytes(v)
		return converted, ok && (to.Type == TypeBytes || len(converted.text) == to.Size)
	} else if v.nested != nil {
		return v, false
	}
	switch to.Type {
	case TypeBoolean:
		if v.kind == KindBool {
			return v, true
		}
		text := strings.TrimSpace(v.Text())
		return Bool(strings.EqualFold(text, "true")), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case TypeInt, TypeLong:
		v, ok := toInteger(v)
		return v, ok && (to.Type == TypeLong || v.Int() == int64(int32(v.Int())))
	case TypeFloat, TypeDouble:
		return toFloat(v, to.Type == TypeFloat)
	case TypeDecimal:
		return toDecimal(v, to)
	case TypeUUID:
		if id, err := uuid.FromBytes(v.Bytes()); v.kind == KindBytes && err == nil {
			return String(id.String()), true
		}
		return String(v.Text()), uuid.Validate(v.Text()) == nil
	case TypeEnum:
		return String(v.Text()), slices.Contains(to.Symbols, v.Text())
	case TypeDate, TypeTime, TypeTimestamp:
		return c.Formats.convert(v, nativeKinds[to.Type])
	}
	return v, false
}

// toBytes also takes the array of numbers that JSON holds bytes in.
func toBytes(v Value) (Value, bool) {
	if v.kind != KindArray {
		return Value{kind: KindBytes, text: v.Text()}, v.kind == KindString || v.kind == KindBytes
	}
	data := make([]byte, v.nested.Len())
	for i, element := range v.nested.fields {
		n := element.value.Int()
		if element.value.kind != KindInt || n < math.MinInt8 || n > math.MaxUint8 {
			return v, false
		}
		data[i] = byte(n)
	}
	return Bytes(data), true
}

func toInteger(v Value) (Value, bool) {
	if v.kind == KindInt {
		return v, true
	} else if v.kind.IsTemporal() {
		return Int(v.Time().UnixMilli()), true
	}
	text := strings.TrimSpace(v.Text())
	if number, ok := Number(text); ok && number.kind == KindInt {
		return number, true
	}
	n, ok := parseNumeral(text)
	if !ok || strings.Trim(n.fraction, "0") != "" {
		return v, false
	}
	n.fraction = ""
	number := n.value()
	return number, number.kind == KindInt
}

// toFloat keeps the spelling, so that text formats lose no digit.
func toFloat(v Value, single bool) (Value, bool) {
	if v.kind == KindFloat {
		return v, !single || math.IsInf(v.Float(), 0) || !math.IsInf(float64(float32(v.Float())), 0)
	}
	text, bits := strings.TrimSpace(v.Text()), 64
	if single {
		bits = 32
	}
	f, err := strconv.ParseFloat(text, bits)
	converted := Float(f)
	if single {
		converted.form = formSingle
	}
	if _, ok := Number(text); ok {
		converted.text = text
	} else if _, ok := parseNumeral(text); !ok && text != "NaN" && text != "Infinity" && text != "-Infinity" {
		return v, false
	}
	return converted, err == nil
}

// toDecimal gives a number without an exponent, and with at most the scale's
// digits after the point.
func toDecimal(v Value, to *Schema) (Value, bool) {
	text := strings.TrimSpace(v.Text())
	n, ok := parseNumeral(text)
	isBounded := to.Precision > 0
	if !ok || isBounded && (len(n.whole) > to.Precision-to.Scale || len(strings.TrimRight(n.fraction, "0")) > to.Scale) {
		return v, false
	}
	if isBounded && len(n.fraction) > to.Scale {
		n.fraction = n.fraction[:to.Scale]
	} else if _, ok := Number(text); ok && !strings.ContainsAny(text, "eE") {
		return Value{kind: KindDecimal, text: text}, true
	}
	return Value{kind: KindDecimal, text: n.value().text}, true
}

func mismatch(v Value, to *Schema) error {
	shown := Quote(v.Text())
	switch to.Type {
	case TypeDecimal:
		return invalid("%s does not fit the type decimal(%d, %d)", shown, to.Precision, to.Scale)
	case TypeDate, TypeTime, TypeTimestamp:
		name := to.Type.String()
		return invalid("%s is not a %s; the property \"%s Format\" says how those are spelt", shown, name, strings.ToUpper(name[:1])+name[1:])
	case TypeEnum:
		return invalid("%s is not one of %s", shown, Quote(strings.Join(to.Symbols, ", ")))
	case TypeUnion:
		var names []string
		for _, option := range to.Options {
			names = append(names, option.Type.String())
		}
		return invalid("%s fits none of the types %s", shown, strings.Join(names, ", "))
	}
	return invalid("%s does not fit the type %s", shown, to.Type)
}
