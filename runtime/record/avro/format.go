package avro

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/weirflow/weir/runtime/record"
)

// FormatSchema writes a schema as compact text. It makes up a name for a type
// that has none, or that shares its name with another.
func FormatSchema(s *record.Schema) string { return newFormatter(false).text(s) }

type formatter struct {
	names map[*record.Schema]string
	taken map[string]bool
	// isStrict replaces the names that Avro forbids.
	isStrict bool
}

func newFormatter(isStrict bool) formatter {
	return formatter{names: map[*record.Schema]string{}, taken: map[string]bool{}, isStrict: isStrict}
}

func (f formatter) text(s *record.Schema) string { return f.format(s, "nifiRecord", "").Text() }

func textList(all []string) record.Value {
	list := record.NewList()
	for _, text := range all {
		list.Append(record.String(text))
	}
	return record.Array(list)
}

func annotate(object *record.Record, doc string, aliases []string) {
	if doc != "" {
		object.Append("doc", record.String(doc))
	}
	if len(aliases) > 0 {
		object.Append("aliases", textList(aliases))
	}
}

// format gives s as JSON. The name is for a type that needs one and has none.
func (f formatter) format(s *record.Schema, name, namespace string) record.Value {
	if defined, found := f.names[s]; found {
		return record.String(defined)
	}
	object, base := new(record.Record), baseType(s)
	object.Append("type", record.String(base.String()))
	switch base {
	case record.TypeUnion:
		options := record.NewList()
		for _, option := range s.Options {
			options.Append(f.format(option, name, namespace))
		}
		return record.Array(options)
	case record.TypeArray:
		object.Append("items", f.format(s.Items, name, namespace))
	case record.TypeMap:
		object.Append("values", f.format(s.Items, name, namespace))
	case record.TypeRecord:
		namespace = f.define(object, s, name, namespace)
		object.Append("fields", f.fields(s, namespace))
	case record.TypeEnum:
		f.define(object, s, name, namespace)
		object.Append("symbols", textList(s.Symbols))
	case record.TypeFixed:
		f.define(object, s, name, namespace)
		object.Append("size", record.Int(int64(s.Size)))
	}
	switch {
	case isTemporal(s):
		object.Append("logicalType", record.String(temporalName(s)))
	case s.Type == record.TypeUUID:
		object.Append("logicalType", record.String("uuid"))
	case s.Type == record.TypeDecimal && s.Precision > 0:
		object.Append("logicalType", record.String("decimal"))
		object.Append("precision", record.Int(int64(s.Precision)))
		object.Append("scale", record.Int(int64(s.Scale)))
	case object.Len() == 1:
		return object.At(0)
	}
	return record.Nested(object)
}

// define names a type, and gives its namespace.
func (f formatter) define(object *record.Record, s *record.Schema, fallback, enclosing string) string {
	name, namespace := cmp.Or(s.Name, fallback), s.Namespace
	if s.Name == "" {
		namespace = cmp.Or(namespace, enclosing)
	}
	if f.isStrict {
		name, namespace = legalName(name), legalNamespace(namespace)
	}
	for stem, n := name, len(f.taken); f.taken[fullName(namespace, name)]; n++ {
		name = stem + strconv.Itoa(n)
	}
	f.names[s], f.taken[fullName(namespace, name)] = fullName(namespace, name), true
	object.Append("name", record.String(name))
	if namespace != enclosing {
		object.Append("namespace", record.String(namespace))
	}
	annotate(object, s.Doc, s.Aliases)
	return namespace
}

func (f formatter) fields(s *record.Schema, namespace string) record.Value {
	fields, renamed := record.NewList(), map[string]bool{}
	for _, field := range s.Fields {
		if name := legalName(field.Name); f.isStrict && name != field.Name {
			for stem, n := name, fields.Len()+1; renamed[name] || s.FieldIndex(name) >= 0; n++ {
				name = stem + "_" + strconv.Itoa(n)
			}
			field.Name, field.Aliases, renamed[name] = name, append(slices.Clip(field.Aliases), field.Name), true
		}
		object := new(record.Record)
		object.Append("name", record.String(field.Name))
		object.Append("type", f.format(field.Schema, legalName(field.Name)+"Type", namespace))
		annotate(object, field.Doc, field.Aliases)
		if field.HasDefault {
			object.Append("default", defaultJSON(field.Default, field.Schema))
		}
		fields.Append(record.Nested(object))
	}
	return record.Array(fields)
}
