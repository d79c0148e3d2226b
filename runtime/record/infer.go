package record

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// MaxFields is how many different fields, at all depths, the records of one
// FlowFile may have where a schema or a header has to list them.
const MaxFields = 100_000

// ErrTooManyFields is the error for more than [MaxFields].
var ErrTooManyFields = host.Errorf(hostabi.Limit, "the records have more different fields than the limit of %d", MaxFields)

// Infer finds the schema of all the records that next gives before io.EOF.
func Infer(charged *tab.Tab, next func() (*Record, error)) (*Schema, error) {
	inference := Inference{Tab: charged}
	if err := inference.AddAll(next); err != nil {
		return nil, err
	}
	return inference.Schema(), nil
}

// Inference finds a schema that holds, unaltered, every record it is shown.
// Fields are in order of first appearance, and nullable. The zero Inference is
// ready to use.
type Inference struct {
	// Tab, if set, is charged for the inference and for its schema.
	Tab *tab.Tab

	root   shape
	fields int
	named  int
}

// Extend starts from a schema, which may be nil. Its names and types are kept
// wherever the records still fit them. It must come before the first Add.
func (n *Inference) Extend(inherited *Schema) { n.root.base = inherited }

// Add takes a record into account. It keeps nothing of it.
func (n *Inference) Add(r *Record) error {
	if n.add(&n.root, Nested(r)); n.fields > MaxFields {
		return ErrTooManyFields
	}
	return nil
}

// AddAll adds the records that next gives before io.EOF.
func (n *Inference) AddAll(next func() (*Record, error)) error {
	for {
		r, err := next()
		if err == nil {
			err = n.Add(r)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Schema describes the records so far.
func (n *Inference) Schema() *Schema {
	if n.root.records == 0 && n.root.base != nil {
		return n.root.base
	}
	n.named = 0
	schema := n.record(&n.root)
	if n.root.base == nil {
		schema.Name, schema.Namespace = "nifiRecord", "org.apache.nifi"
	}
	schema.Inferred = n.root.base == nil || n.root.base.Inferred
	return schema
}

// shapeBytes is about the memory of a shape, its place in an index and its schema.
const shapeBytes = 512

// shape is what was seen at one place in the records.
type shape struct {
	name string
	base *Schema
	// kinds has a bit for each kind seen that base does not hold.
	kinds uint16
	held  bool
	// present counts the values that are not null.
	present int

	isLong, overflowsDouble bool
	whole, scale            int
	unit                    time.Duration

	records        int
	fields         []*shape
	index          map[string]*shape
	items, entries *shape
}

func (s *shape) saw(kinds ...Kind) bool {
	return slices.ContainsFunc(kinds, func(kind Kind) bool { return s.kinds&(1<<kind) != 0 })
}

func (s *shape) baseOptions() []*Schema {
	if s.base == nil {
		return nil
	} else if s.base.Type == TypeUnion {
		return s.base.Options
	}
	return []*Schema{s.base}
}

// option finds the base's first option of a type, and counts them.
func (s *shape) option(t Type) (first *Schema, count int) {
	for _, option := range s.baseOptions() {
		if option.Type == t {
			if count++; count == 1 {
				first = option
			}
		}
	}
	return first, count
}

func (s *shape) holds(v Value) bool {
	if v.nested != nil {
		_, records := s.option(TypeRecord)
		return records > 1 && v.kind != KindArray
	}
	return slices.ContainsFunc(s.baseOptions(), func(option *Schema) bool { return option.Holds(v) })
}

// Holds tells whether v, which is not nested, is of the schema's type as it is.
func (s *Schema) Holds(v Value) bool {
	native := nativeKinds[s.Type]
	isAlike := native == v.kind || native.IsNumber() && v.kind.IsNumber() && (native != KindFloat || v.fitsDouble())
	return isAlike && Coercion{}.fits(v, s)
}

func (n *Inference) add(s *shape, v Value) {
	if v.kind == KindNull {
		s.kinds |= 1 << KindNull
		return
	} else if s.present++; s.base != nil && s.holds(v) {
		s.held = true
		return
	}
	switch v.kind {
	case KindInt, KindDecimal:
		if !s.addNumber(v) {
			v.kind = KindString
		}
	case KindTime, KindTimestamp:
		if v.nanos%1e3 != 0 {
			s.unit = time.Nanosecond
		} else if v.nanos%1e6 != 0 && s.unit == 0 {
			s.unit = time.Microsecond
		}
	case KindArray:
		n.addItems(s, &s.items, TypeArray, v.nested)
	case KindRecord, KindMap:
		_, maps := s.option(TypeMap)
		if _, records := s.option(TypeRecord); records == 0 && (maps > 0 || v.kind == KindMap) {
			v.kind = KindMap
			n.addItems(s, &s.entries, TypeMap, v.nested)
		} else {
			v.kind = KindRecord
			n.addFields(s, v.nested)
		}
	}
	s.kinds |= 1 << v.kind
}

func (s *shape) addNumber(v Value) bool {
	var room [20]byte
	text := v.text
	if text == "" {
		text = View(strconv.AppendInt(room[:0], v.number, 10))
	}
	n, ok := parseNumeral(text)
	s.whole, s.scale = max(s.whole, len(n.whole)), max(s.scale, len(n.fraction))
	s.isLong = s.isLong || len(n.whole) > 9 && v.Int() != int64(int32(v.Int()))
	s.overflowsDouble = s.overflowsDouble || len(n.whole)+len(n.fraction) > doubleDigits && !v.fitsDouble()
	return ok
}

// doubleDigits is how many decimal digits any double gives back unchanged.
const doubleDigits = 15

// fitsDouble tells whether a number reads the same after being a double.
func (v Value) fitsDouble() bool {
	if v.kind == KindFloat || v.kind == KindInt && v.Int() >= -1<<53 && v.Int() <= 1<<53 {
		return true
	}
	var room [64]byte
	given, ok := parseNumeral(v.Text())
	kept, _ := parseNumeral(View(strconv.AppendFloat(room[:0], v.Float(), 'f', -1, 64)))
	return ok && v.kind == KindDecimal && given.whole == kept.whole && strings.TrimRight(given.fraction, "0") == kept.fraction
}

func (n *Inference) addItems(s *shape, items **shape, t Type, r *Record) {
	if *items == nil {
		n.Tab.Add(shapeBytes)
		*items = &shape{}
		if option, _ := s.option(t); option != nil {
			(*items).base = option.Items
		}
	}
	for i := range r.load() {
		n.add(*items, r.fields[i].value)
	}
}

func (n *Inference) addFields(s *shape, r *Record) {
	s.records++
	for i := range r.load() {
		f := &r.fields[i]
		if i < len(s.fields) && s.fields[i].name == f.name {
			n.add(s.fields[i], f.value)
			continue
		}
		child := s.index[f.name]
		if child == nil {
			if n.fields++; n.fields > MaxFields {
				return
			} else if s.index == nil {
				s.index = map[string]*shape{}
			}
			n.Tab.Add(shapeBytes + len(f.name))
			child = &shape{name: strings.Clone(f.name)}
			if declared := s.baseField(f.name); declared != nil {
				child.base = declared.Schema
			}
			s.fields, s.index[child.name] = append(s.fields, child), child
		}
		n.add(child, f.value)
	}
}

func (s *shape) baseField(name string) *Field {
	if option, _ := s.option(TypeRecord); option != nil {
		if i := option.FieldIndex(name); i >= 0 && option.Fields[i].Name == name {
			return &option.Fields[i]
		}
	}
	return nil
}

func (n *Inference) record(s *shape) *Schema {
	schema := &Schema{Type: TypeRecord}
	if base, _ := s.option(TypeRecord); base != nil {
		schema.Name, schema.Namespace, schema.Doc, schema.Aliases = base.Name, base.Namespace, base.Doc, base.Aliases
	} else if s != &n.root {
		n.named++
		schema.Name = "nested" + strconv.Itoa(n.named)
	}
	for _, child := range s.fields {
		described := Field{Name: child.name, HasDefault: true}
		if declared := s.baseField(child.name); declared != nil {
			described = *declared
		}
		if described.Schema = n.schema(child); child.base == nil || child.present < s.records {
			described.Schema = Optional(described.Schema)
		}
		if child.base != nil && described.Schema != child.base {
			described.Default, described.HasDefault = Null(), described.Schema.Nullable()
		}
		schema.Fields = append(schema.Fields, described)
	}
	return schema
}

func (n *Inference) schema(s *shape) *Schema {
	options := n.options(s)
	if len(options) == 0 && s.base != nil {
		if s.saw(KindNull) {
			return Optional(s.base)
		}
		return s.base
	}
	if s.held {
		for _, option := range slices.Backward(s.baseOptions()) {
			isReplaced := slices.ContainsFunc(options, func(o *Schema) bool {
				return o.Type == option.Type || o.Type == TypeLong && option.Type == TypeInt
			})
			if option.Type != TypeNull && !isReplaced {
				options = slices.Insert(options, 0, option)
			}
		}
	}
	schema := &Schema{Type: TypeUnion, Options: options}
	if len(options) == 0 {
		schema = &Schema{Type: TypeString}
	} else if len(options) == 1 {
		schema = options[0]
	}
	if s.saw(KindNull) || s.base != nil && s.base.Nullable() {
		return Optional(schema)
	}
	return schema
}

func (n *Inference) options(s *shape) (options []*Schema) {
	if s.saw(KindInt, KindDecimal, KindFloat) {
		options = s.numberOptions()
	}
	for _, t := range [...]Type{TypeBoolean, TypeDate, TypeTime, TypeTimestamp, TypeString, TypeBytes, TypeRecord, TypeMap, TypeArray} {
		if !s.saw(nativeKinds[t]) {
			continue
		}
		option := &Schema{Type: t}
		switch t {
		case TypeTime, TypeTimestamp:
			option.Unit = s.unit
		case TypeRecord:
			option = n.record(s)
		case TypeMap:
			option.Items = n.schema(s.entries)
		case TypeArray:
			option.Items = n.schema(s.items)
		}
		options = append(options, option)
	}
	return options
}

func (s *shape) numberOptions() []*Schema {
	exact := &Schema{Type: TypeDecimal, Precision: max(1, s.whole+s.scale), Scale: s.scale}
	if base, _ := s.option(TypeDecimal); base != nil && s.held {
		exact.Scale = max(s.scale, base.Scale)
		exact.Precision = max(s.whole, base.Precision-base.Scale) + exact.Scale
		s.overflowsDouble = true
	}
	switch isWhole := !s.saw(KindDecimal, KindFloat); {
	case isWhole && s.isLong:
		return []*Schema{{Type: TypeLong}}
	case isWhole:
		return []*Schema{{Type: TypeInt}}
	case !s.overflowsDouble && (s.scale > 0 || s.whole <= doubleDigits):
		return []*Schema{{Type: TypeDouble}}
	case s.saw(KindFloat):
		return []*Schema{exact, {Type: TypeDouble}}
	}
	return []*Schema{exact}
}
