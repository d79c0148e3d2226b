package records

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

func (r *reader) check(in arguments, out answer) (answer, error) {
	c := checker{extraFields: in.Bool(), convertible: in.Bool(), session: r.session}
	schema, err := r.schema()
	var own *record.Schema
	if readerTypes := in.Bool(); readerTypes && err == nil {
		own, err = r.stream.Schema()
	}
	if err != nil {
		return nil, err
	}
	// Where all is text, a value's type is only a guess, which the schema overrules.
	isUntyped := false
	if text, ok := r.service.(record.TextService); ok {
		c.coercion.Formats, isUntyped = text.Access().Formats, !text.IsTyped()
		c.convertible = c.convertible || isUntyped
	}
	err = r.each(r.items, func(index int, item item) error {
		if own != nil {
			if _, err := c.convert(record.Nested(item.Record), own, nil); err != nil {
				return err
			}
		}
		c.problems = c.problems[:0]
		if c.record(item.Record, schema, nil); len(c.problems) > 0 {
			out = out.Int(int64(index)).Text(item.locate(errors.New(strings.Join(c.problems, ", and "))).Error())
		} else if isUntyped {
			if _, err := c.convert(record.Nested(item.Record), schema, nil); err != nil {
				return err
			}
		}
		return checkSize(out)
	})
	return out, err
}

// mostProblems bounds what is told about one record.
const mostProblems = 5

// checker finds where a record departs from a schema.
type checker struct {
	session                  *session
	coercion                 record.Coercion
	extraFields, convertible bool
	problems                 []string
	steps                    int
}

// place leads to a value. It is spelt out only for a problem.
type place struct {
	parent *place
	name   string
	index  int
}

func (p *place) appendTo(dst []byte) []byte {
	if p == nil {
		return dst
	}
	const longest = 100
	name := cmp.Or(p.name, strconv.Itoa(p.index))
	return append(append(p.parent.appendTo(dst), '/'), strings.ToValidUTF8(name[:min(len(name), longest)], "")...)
}

func (c *checker) step() {
	if c.steps++; c.steps%checkpointRecords == 0 {
		c.session.call.Checkpoint()
	}
}

func (c *checker) report(at *place, problem string) {
	if len(c.problems) < mostProblems {
		c.problems = append(c.problems, string(at.appendTo([]byte("field ")))+problem)
	}
}

func (c *checker) record(r *record.Record, schema *record.Schema, at *place) {
	for i := range schema.Fields {
		field := &schema.Fields[i]
		var value record.Value
		var found bool
		if i < r.Len() && r.Name(i) == field.Name {
			value, found = r.At(i), true
		} else {
			value, found = r.Get(field.Name)
		}
		for j := 0; !found && j < len(field.Aliases); j++ {
			value, found = r.Get(field.Aliases[j])
		}
		if !value.IsMissing() || !field.HasDefault {
			c.value(value, field.Schema, &place{parent: at, name: field.Name})
		}
	}
	for i := 0; !c.extraFields && i < r.Len(); i++ {
		if schema.FieldIndex(r.Name(i)) < 0 {
			c.report(&place{parent: at, name: r.Name(i)}, " is not in the schema")
		}
	}
}

func (c *checker) value(v record.Value, schema *record.Schema, at *place) {
	c.step()
	switch to := schema.NonNull(); {
	case v.IsNull():
		if !schema.Nullable() {
			c.report(at, " has no value")
		}
	case to.Type == record.TypeUnion:
		if !slices.ContainsFunc(to.Options, func(option *record.Schema) bool { return c.fits(v, option) }) {
			c.report(at, ": "+record.Quote(v.Text())+" fits none of its types")
		}
	case to.Type == record.TypeRecord && v.Record() != nil:
		c.record(v.Record(), to, at)
	case to.Type == record.TypeMap && v.Record() != nil:
		for name, entry := range v.Record().All() {
			c.value(entry, to.Items, &place{parent: at, name: name})
		}
	case to.Type == record.TypeArray && v.List() != nil:
		for i := range v.List().Len() {
			c.value(v.List().At(i), to.Items, &place{parent: at, index: i})
		}
	default:
		c.leaf(v, schema, at)
	}
}

func (c *checker) fits(v record.Value, option *record.Schema) bool {
	earlier := c.problems
	c.problems = nil
	c.value(v, option, nil)
	fits := len(c.problems) == 0
	c.problems = earlier
	return fits
}

func (c *checker) leaf(v record.Value, schema *record.Schema, at *place) {
	to := schema.NonNull()
	converted, err := c.coercion.Value(v, to)
	switch {
	case err != nil:
		c.report(at, ": "+err.Error())
	case converted.IsNull() && !schema.Nullable():
		c.report(at, " has no value")
	case !c.convertible && !converted.IsNull() && !isOfType(v.Kind(), to.Type):
		c.report(at, ": "+record.Quote(v.Text())+" is of the type "+v.Kind().String()+", not "+to.Type.String())
	}
}

// isOfType is true where a format may have no closer way to hold the type.
func isOfType(kind record.Kind, to record.Type) bool {
	switch to {
	case record.TypeBoolean:
		return kind == record.KindBool
	case record.TypeInt, record.TypeLong:
		return kind == record.KindInt
	case record.TypeFloat, record.TypeDouble, record.TypeDecimal:
		return kind.IsNumber()
	case record.TypeString, record.TypeEnum:
		return kind == record.KindString || kind.IsTemporal()
	default:
		return to < record.TypeRecord
	}
}

// convert gives a value the types of a schema. Unlike a coercion it works in
// place, and keeps the fields that the schema lacks.
func (c *checker) convert(v record.Value, schema *record.Schema, at *place) (_ record.Value, err error) {
	c.step()
	switch to, fields, list := schema.NonNull(), v.Record(), v.List(); {
	case fields != nil && (to.Type == record.TypeRecord || to.Type == record.TypeMap):
		for i := 0; i < fields.Len() && err == nil; i++ {
			if inner := schemaOfField(to, i, fields.Name(i)); inner != nil {
				var converted record.Value
				converted, err = c.convert(fields.At(i), inner, &place{parent: at, name: fields.Name(i)})
				fields.SetAt(i, converted)
			}
		}
	case list != nil && to.Type == record.TypeArray:
		for i := 0; i < list.Len() && err == nil; i++ {
			var converted record.Value
			converted, err = c.convert(list.At(i), to.Items, &place{parent: at, index: i})
			list.SetAt(i, converted)
		}
	case to.Type == record.TypeUnion && v.Kind().IsNested():
	default:
		if v, err = c.coercion.Value(v, to); err != nil {
			err = &record.FieldError{Path: string(at.appendTo(nil)), Err: err}
		}
	}
	return v, err
}

// schemaOfField gives nil for a field that a record's schema lacks.
func schemaOfField(of *record.Schema, index int, name string) *record.Schema {
	if of.Type == record.TypeMap {
		return of.Items
	} else if index >= len(of.Fields) || of.Fields[index].Name != name {
		if index = of.FieldIndex(name); index < 0 {
			return nil
		}
	}
	return of.Fields[index].Schema
}
