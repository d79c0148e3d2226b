// Package avro reads and writes Avro: its schema text, its container files and
// its bare binary data. It also holds the registry of schemas by name.
package avro

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/pretty"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// Syntax is Avro's schema text, for the services of every format.
var Syntax = record.SchemaSyntax{Parse: ParseSchema, Format: FormatSchema}

const (
	maxSchemaBytes = record.MaxSchemaBytes
	// maxDigits bounds a decimal, since printing one takes more than linear time.
	maxDigits = 1000
	// maxOptions bounds a union, since each value is tried against its options.
	maxOptions = 1000
)

var primitives = map[string]record.Type{
	"null": record.TypeNull, "boolean": record.TypeBoolean, "int": record.TypeInt, "long": record.TypeLong,
	"float": record.TypeFloat, "double": record.TypeDouble, "string": record.TypeString, "bytes": record.TypeBytes,
}

// temporalType is a logical type that counts days or parts of a second.
type temporalType struct {
	name          string
	base, logical record.Type
	unit          time.Duration
	local         bool
}

var temporalTypes = []temporalType{
	{"date", record.TypeInt, record.TypeDate, 0, false},
	{"time-millis", record.TypeInt, record.TypeTime, time.Millisecond, false},
	{"time-micros", record.TypeLong, record.TypeTime, time.Microsecond, false},
	{"timestamp-millis", record.TypeLong, record.TypeTimestamp, time.Millisecond, false},
	{"timestamp-micros", record.TypeLong, record.TypeTimestamp, time.Microsecond, false},
	{"timestamp-nanos", record.TypeLong, record.TypeTimestamp, time.Nanosecond, false},
	{"local-timestamp-millis", record.TypeLong, record.TypeTimestamp, time.Millisecond, true},
	{"local-timestamp-micros", record.TypeLong, record.TypeTimestamp, time.Microsecond, true},
	{"local-timestamp-nanos", record.TypeLong, record.TypeTimestamp, time.Nanosecond, true},
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

// ParseSchema reads a schema of any type. It allows comments, as Avro for Java
// does, and any text as a field's name, so that one can match a CSV header.
func ParseSchema(text string) (*record.Schema, error) {
	if len(text) > maxSchemaBytes {
		return nil, host.Errorf(hostabi.Limit, "the schema is larger than the limit of %d MiB", maxSchemaBytes>>20)
	}
	tree, err := record.ParseJSON(record.View(pretty.Spec([]byte(text))), nil)
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	p := parser{named: map[string]*record.Schema{}}
	schema, err := p.parse(tree, "")
	if err != nil {
		return nil, err
	}
	return schema, p.fitDefaults()
}

type parser struct {
	named   map[string]*record.Schema
	records []*record.Schema
	// defaultValues counts the values that defaults were expanded to.
	defaultValues int
}

func member(object *record.Record, name string) record.Value {
	v, _ := object.Get(name)
	return v
}

func texts(v record.Value) (all []string) {
	for i := 0; v.List() != nil && i < v.List().Len(); i++ {
		all = append(all, v.List().At(i).Text())
	}
	return all
}

func fullName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (p *parser) parse(v record.Value, namespace string) (*record.Schema, error) {
	switch v.Kind() {
	case record.KindString:
		return p.byName(v.Text(), namespace)
	case record.KindArray:
		return p.union(v.List(), namespace)
	case record.KindRecord:
		return p.object(v.Record(), namespace)
	}
	return nil, invalid("a type must be a name, an object or an array, not %s", v.AppendJSON(nil))
}

func (p *parser) byName(name, namespace string) (*record.Schema, error) {
	if primitive, found := primitives[name]; found {
		return &record.Schema{Type: primitive}, nil
	}
	for _, candidate := range []string{fullName(namespace, name), name} {
		if schema := p.named[candidate]; schema != nil {
			return schema, nil
		}
	}
	return nil, invalid("the type %s is not defined", record.Quote(name))
}

func (p *parser) union(options *record.List, namespace string) (*record.Schema, error) {
	if options.Len() > maxOptions {
		return nil, host.Errorf(hostabi.Limit, "a union has more types than the limit of %d", maxOptions)
	}
	union := &record.Schema{Type: record.TypeUnion}
	for i := range options.Len() {
		option, err := p.parse(options.At(i), namespace)
		if err != nil {
			return nil, err
		} else if option.Type == record.TypeUnion {
			return nil, invalid("a union cannot hold another union")
		}
		union.Options = append(union.Options, option)
	}
	return union, nil
}

func (p *parser) object(object *record.Record, namespace string) (*record.Schema, error) {
	kind := member(object, "type")
	if kind.IsNull() {
		return nil, invalid(`%s has no "type"`, record.Quote(record.Nested(object).Text()))
	} else if kind.Kind() != record.KindString {
		return p.parse(kind, namespace)
	}
	switch kind.Text() {
	case "array":
		return p.collection(record.TypeArray, object, "items", namespace)
	case "map":
		return p.collection(record.TypeMap, object, "values", namespace)
	case "record", "error", "enum", "fixed":
		return p.define(kind.Text(), object, namespace)
	}
	schema, err := p.byName(kind.Text(), namespace)
	if err != nil || schema.Name != "" {
		return schema, err
	}
	return schema, applyLogicalType(schema, object)
}

func (p *parser) collection(kind record.Type, object *record.Record, key, namespace string) (*record.Schema, error) {
	if member(object, key).IsNull() {
		return nil, invalid("the type %s needs %q", kind, key)
	}
	items, err := p.parse(member(object, key), namespace)
	return &record.Schema{Type: kind, Items: items}, err
}

func (p *parser) define(kind string, object *record.Record, namespace string) (*record.Schema, error) {
	if given := member(object, "namespace"); !given.IsNull() {
		namespace = given.Text()
	}
	name := member(object, "name").Text()
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		namespace, name = name[:dot], name[dot+1:]
	}
	full := fullName(namespace, name)
	if name == "" {
		return nil, invalid(`the type %s needs "name"`, kind)
	} else if p.named[full] != nil {
		return nil, invalid("the type %s is defined twice", record.Quote(full))
	}
	schema := &record.Schema{
		Name: name, Namespace: namespace, Doc: member(object, "doc").Text(), Aliases: texts(member(object, "aliases")),
	}
	p.named[full] = schema
	switch kind {
	case "enum":
		schema.Type, schema.Symbols = record.TypeEnum, texts(member(object, "symbols"))
		if member(object, "symbols").List() == nil {
			return nil, invalid(`the enum %s needs "symbols"`, record.Quote(name))
		}
		return schema, nil
	case "fixed":
		size := member(object, "size")
		if size.Kind() != record.KindInt || size.Int() < 0 || size.Int() > record.MaxBytes {
			return nil, invalid(`the fixed %s needs a "size" from 0 to %d`, record.Quote(name), record.MaxBytes)
		}
		schema.Type, schema.Size = record.TypeFixed, int(size.Int())
		return schema, applyLogicalType(schema, object)
	}
	schema.Type = record.TypeRecord
	return schema, p.fields(schema, member(object, "fields").List())
}

func (p *parser) fields(schema *record.Schema, list *record.List) error {
	if list == nil {
		return invalid(`the record %s needs "fields"`, record.Quote(schema.Name))
	}
	p.records = append(p.records, schema)
	seen := make(map[string]bool, list.Len())
	for i := range list.Len() {
		object := list.At(i).Record()
		if object == nil || member(object, "name").Kind() != record.KindString || member(object, "type").IsNull() {
			return invalid(`field %d of the record %s needs "name" and "type"`, i+1, record.Quote(schema.Name))
		}
		field := record.Field{
			Name: member(object, "name").Text(), Doc: member(object, "doc").Text(), Aliases: texts(member(object, "aliases")),
		}
		if seen[field.Name] {
			return invalid("the record %s has two fields named %s", record.Quote(schema.Name), record.Quote(field.Name))
		}
		seen[field.Name] = true
		var err error
		if field.Schema, err = p.parse(member(object, "type"), schema.Namespace); err != nil {
			return record.Within(field.Name, err)
		}
		field.Default, field.HasDefault = object.Get("default")
		schema.Fields = append(schema.Fields, field)
	}
	return nil
}

// applyLogicalType leaves the base type where a logical one is unknown or does
// not suit it, as Avro's specification asks.
func applyLogicalType(schema *record.Schema, object *record.Record) error {
	name, isFixed := member(object, "logicalType").Text(), schema.Type == record.TypeFixed
	switch {
	case name == "decimal" && (schema.Type == record.TypeBytes || isFixed):
		precision, scale := member(object, "precision").Int(), member(object, "scale").Int()
		if precision > maxDigits {
			return host.Errorf(hostabi.Limit, "a decimal has more digits than the limit of %d", maxDigits)
		}
		fits := !isFixed || float64(precision) <= float64(8*schema.Size-1)*math.Log10(2)
		if precision > 0 && scale >= 0 && scale <= precision && fits {
			schema.Type, schema.Precision, schema.Scale = record.TypeDecimal, int(precision), int(scale)
		}
	case name == "uuid" && (schema.Type == record.TypeString || isFixed && schema.Size == 16):
		schema.Type = record.TypeUUID
	default:
		i := slices.IndexFunc(temporalTypes, func(t temporalType) bool { return t.name == name && t.base == schema.Type })
		if i >= 0 {
			schema.Type, schema.Unit, schema.Local = temporalTypes[i].logical, temporalTypes[i].unit, temporalTypes[i].local
		}
	}
	return nil
}
