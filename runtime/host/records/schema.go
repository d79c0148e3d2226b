package records

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

func (r *reader) schema() (*record.Schema, error) {
	if r.declared != nil {
		return r.declared, nil
	}
	return r.stream.Schema()
}

// infer finds the schema of the records as they are in the content.
func (r *reader) infer() (*record.Schema, error) {
	if r.inferred != nil {
		return r.inferred, nil
	}
	stream, err := r.service.OpenReader(r.source.call, r.source.file, record.ReadOptions{Unchecked: true})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	r.inferred, err = record.Infer(stream.Next)
	return r.inferred, err
}

func (r *reader) schemaText(_ arguments, out answer) (answer, error) {
	schema, err := r.schema()
	if err != nil {
		return nil, err
	}
	out = out.Text(r.session.syntax.Format(schema))
	return out, checkSize(out)
}

func (r *reader) declare(in arguments, out answer) (answer, error) {
	schema, err := r.session.findSchema(in.Text(), in.Text())
	if err != nil {
		return nil, err
	}
	r.declared = schema
	return out, nil
}

func (s *session) findSchema(registryProperty, text string) (*record.Schema, error) {
	if registryProperty != "" {
		registry, err := serviceOf[record.Registry](s, registryProperty, "schema registry")
		if err != nil {
			return nil, err
		}
		return registry.Schema(text)
	}
	if s.parsed == nil || s.parsedText != text {
		schema, err := s.parseSchema(text)
		if err != nil {
			return nil, err
		}
		s.parsed, s.parsedText = schema, text
	}
	return s.parsed, nil
}

func (l *library) parseSchema(text string) (*record.Schema, error) {
	schema, err := l.syntax.Parse(text)
	if err == nil && schema.Type != record.TypeRecord {
		return nil, invalid("the schema must describe a record, not the type %s", schema.Type)
	}
	return schema, err
}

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
	defer r.charge()
	err = r.each(r.items, func(index int, item item) error {
		if own != nil {
			if err := r.convert(item.Record, own); err != nil {
				return err
			}
		}
		c.problems = c.problems[:0]
		if c.record(item.Record, schema, nil); len(c.problems) > 0 {
			out = out.Int(int64(index)).Text(item.locate(errors.New(strings.Join(c.problems, ", and "))).Error())
		}
		return checkSize(out)
	})
	return out, err
}

// convert gives fields the types of a schema, and keeps those that it lacks.
func (r *reader) convert(fields *record.Record, to *record.Schema) error {
	for i := range fields.Len() {
		if declared := to.FieldIndex(fields.Name(i)); declared >= 0 {
			value, err := record.Coercion{}.Value(fields.At(i), to.Fields[declared].Schema)
			if err != nil {
				return &record.FieldError{Path: "/" + fields.Name(i), Err: err}
			}
			fields.SetAt(i, value)
		}
	}
	return nil
}

// mostProblems bounds what is told about one record.
const mostProblems = 5

// checker finds where a record departs from a schema.
type checker struct {
	session                  *session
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

func (c *checker) report(at *place, problem string) {
	if len(c.problems) < mostProblems {
		c.problems = append(c.problems, string(at.appendTo([]byte("field ")))+problem)
	}
}

func (c *checker) record(r *record.Record, schema *record.Schema, at *place) {
	for i := range schema.Fields {
		field := &schema.Fields[i]
		value, found := record.Missing(), false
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
	if c.steps++; c.steps%checkpointRecords == 0 {
		c.session.call.Checkpoint()
	}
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
	converted, err := record.Coerce(v, to)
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

func (l *library) checkSchema(_ host.Call, in arguments, out answer) (answer, error) {
	_, err := l.parseSchema(in.Text())
	return out, err
}
