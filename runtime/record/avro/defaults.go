package avro

import (
	"golang.org/x/text/encoding/charmap"

	"github.com/weirflow/weir/runtime/record"
)

// fitDefaults turns each default from JSON into a value of its field's type. It
// runs last, since a default may be of a record that encloses its field.
func (p *parser) fitDefaults() error {
	for _, schema := range p.records {
		for i := range schema.Fields {
			field := &schema.Fields[i]
			if !field.HasDefault {
				continue
			}
			var err error
			if field.Default, err = defaultValue(field.Default, field.Schema); err != nil {
				return invalid("the default of the field %s: %v", record.Quote(field.Name), err)
			}
		}
	}
	return nil
}

func defaultValue(v record.Value, schema *record.Schema) (record.Value, error) {
	if v.IsNull() {
		return v, nil
	} else if schema.Type == record.TypeUnion {
		schema = defaultOption(v, schema)
	}
	switch base := baseType(schema); {
	case schema.Type == record.TypeArray && v.List() != nil:
		list := record.NewList()
		for i := range v.List().Len() {
			element, err := defaultValue(v.List().At(i), schema.Items)
			if err != nil {
				return v, err
			}
			list.Append(element)
		}
		return record.Array(list), nil
	case (schema.Type == record.TypeMap || schema.Type == record.TypeRecord) && v.Record() != nil:
		return defaultEntries(v.Record(), schema)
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

func defaultEntries(given *record.Record, schema *record.Schema) (record.Value, error) {
	entries := new(record.Record)
	for name, entry := range given.All() {
		entrySchema := schema.Items
		if schema.Type == record.TypeRecord {
			i := schema.FieldIndex(name)
			if i < 0 {
				continue
			}
			entrySchema = schema.Fields[i].Schema
		}
		fitted, err := defaultValue(entry, entrySchema)
		if err != nil {
			return fitted, err
		}
		entries.Append(name, fitted)
	}
	if schema.Type == record.TypeMap {
		return record.Map(entries), nil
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
