package avro

import (
	"golang.org/x/text/encoding/charmap"

	"github.com/weirflow/weir/runtime/record"
)

// maxDefaultValues bounds the defaults of a schema, which may refer to each other.
const maxDefaultValues = 100_000

// fitDefaults turns each default from JSON into a whole value of its field's
// type. It runs last, since a default may be of a record that encloses it.
func (p *parser) fitDefaults() error {
	fitted := map[*record.Field]record.Value{}
	for _, schema := range p.records {
		for i := range schema.Fields {
			field := &schema.Fields[i]
			v, err := p.defaultValue(field.Default, field.Schema, 0)
			if err != nil {
				return invalid("the default of the field %s: %v", record.Quote(field.Name), err)
			}
			fitted[field] = v
		}
	}
	for field, v := range fitted {
		field.Default = v
	}
	return nil
}

func (p *parser) defaultValue(v record.Value, schema *record.Schema, depth int) (record.Value, error) {
	if p.defaultValues++; depth > record.MaxDepth || depth > 0 && p.defaultValues > maxDefaultValues {
		return v, invalid("it holds itself, or more than %d values", maxDefaultValues)
	} else if v.IsNull() {
		return record.Null(), nil
	} else if schema.Type == record.TypeUnion {
		schema = defaultOption(v, schema)
	}
	switch base := baseType(schema); {
	case schema.Type == record.TypeArray && v.List() != nil:
		list := record.NewList()
		for i := range v.List().Len() {
			element, err := p.defaultValue(v.List().At(i), schema.Items, depth+1)
			if err != nil {
				return v, err
			}
			list.Append(element)
		}
		return record.Array(list), nil
	case (schema.Type == record.TypeMap || schema.Type == record.TypeRecord) && v.Record() != nil:
		return p.defaultEntries(v.Record(), schema, depth+1)
	case schema.Type >= record.TypeRecord && schema.Type != record.TypeUnion:
		return v, invalid("%s does not fit the type %s", record.Quote(v.Text()), schema.Type)
	case (base == record.TypeBytes || base == record.TypeFixed) && v.Kind() == record.KindString:
		data, err := charmap.ISO8859_1.NewEncoder().Bytes(v.Bytes())
		if err != nil || base == record.TypeFixed && len(data) != schema.Size {
			return v, invalid("%s does not spell the bytes of the type %s", record.Quote(v.Text()), schema.Type)
		}
		return fromBytes(data, schema, nil)
	case isTemporal(schema) && v.Kind() == record.KindInt:
		return fromCount(v.Int(), schema)
	}
	return record.Coerce(v, schema)
}

// defaultOption gives the first option of a union that JSON spells as v is spelt.
func defaultOption(v record.Value, union *record.Schema) *record.Schema {
	for _, option := range union.Options {
		var matches bool
		switch baseType(option) {
		case record.TypeNull:
		case record.TypeBoolean:
			matches = v.Kind() == record.KindBool
		case record.TypeInt, record.TypeLong:
			matches = v.Kind() == record.KindInt
		case record.TypeFloat, record.TypeDouble:
			matches = v.Kind().IsNumber()
		case record.TypeArray:
			matches = v.List() != nil
		case record.TypeRecord, record.TypeMap:
			matches = v.Record() != nil
		default:
			matches = v.Kind() == record.KindString
		}
		if matches {
			return option
		}
	}
	// A default such as "0" for a number is common in schemas that people type.
	for _, option := range union.Options {
		if option.Type != record.TypeNull {
			return option
		}
	}
	return &record.Schema{Type: record.TypeNull}
}

func (p *parser) defaultEntries(given *record.Record, schema *record.Schema, depth int) (record.Value, error) {
	entries := new(record.Record)
	if schema.Type == record.TypeMap {
		for name, entry := range given.All() {
			fitted, err := p.defaultValue(entry, schema.Items, depth)
			if err != nil {
				return fitted, err
			}
			entries.Append(name, fitted)
		}
		return record.Map(entries), nil
	}
	for _, field := range schema.Fields {
		entries.Append(field.Name, field.Default)
	}
	for name, entry := range given.All() {
		if i := schema.FieldIndex(name); i >= 0 {
			entries.SetAt(i, entry)
		}
	}
	for i, field := range schema.Fields {
		fitted, err := p.defaultValue(entries.At(i), field.Schema, depth)
		if err != nil {
			return fitted, err
		}
		entries.SetAt(i, fitted)
	}
	return record.Nested(entries), nil
}

// defaultJSON undoes defaultValue.
func defaultJSON(v record.Value, schema *record.Schema) record.Value {
	if v.IsNull() {
		return v
	} else if schema.Type == record.TypeUnion {
		i, _, err := record.Coercion{}.Choose(v, schema)
		if err != nil {
			return v
		}
		schema = schema.Options[i]
	}
	switch base := baseType(schema); {
	case schema.Type == record.TypeArray && v.List() != nil:
		list := record.NewList()
		for i := range v.List().Len() {
			list.Append(defaultJSON(v.List().At(i), schema.Items))
		}
		return record.Array(list)
	case v.Record() != nil:
		entries := new(record.Record)
		for name, entry := range v.Record().All() {
			if schema.Type == record.TypeMap {
				entries.Append(name, defaultJSON(entry, schema.Items))
			} else if i := schema.FieldIndex(name); i >= 0 {
				entries.Append(name, defaultJSON(entry, schema.Fields[i].Schema))
			}
		}
		return record.Nested(entries)
	case base == record.TypeBytes || base == record.TypeFixed:
		text, _ := charmap.ISO8859_1.NewDecoder().Bytes(appendBytes(nil, v, schema))
		return record.String(string(text))
	case isTemporal(schema):
		count, _ := toCount(v, schema)
		return record.Int(count)
	}
	return v
}
