package query

import (
	"slices"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// Dividing integers drops the remainder, so a price that happens to be written 10 must not pass
// for one. Only the schema tells, and inferring it costs a pass over the input.

// typed gives a column's value with its whole numbers as fractions, where the schema has those.
func (j *job) typed(c *column, v record.Value) (record.Value, error) {
	if !number.IsWhole(v) && !v.Kind().IsNested() {
		return v, nil
	}
	schema, known := j.types[c]
	if !known {
		input, err := j.inputSchema()
		if err != nil {
			return v, err
		}
		if field := fieldNamed(input, c.Field); field != nil {
			schema = field.Schema
		}
		if j.types == nil {
			j.types = map[*column]*record.Schema{}
		}
		j.types[c] = schema
	}
	return withFractions(v, schema), nil
}

func withFractions(v record.Value, schema *record.Schema) record.Value {
	if schema == nil {
		return v
	}
	options := schema.Options
	if schema.Type != record.TypeUnion {
		options = []*record.Schema{schema}
	}
	if slices.ContainsFunc(options, (*record.Schema).IsFractional) {
		v = number.AsFraction(v)
	}
	for _, option := range options {
		switch kind := v.Kind(); {
		case kind == record.KindArray && option.Type == record.TypeArray:
			list := &record.List{}
			for i := range v.List().Len() {
				list.Append(withFractions(v.List().At(i), option.Items))
			}
			return record.Array(list)
		case v.Record() != nil && (option.Type == record.TypeRecord || option.Type == record.TypeMap):
			fields := &record.Record{}
			for name, inner := range v.Record().All() {
				of := option.Items
				if i := option.FieldIndex(name); i >= 0 {
					of = option.Fields[i].Schema
				}
				fields.Append(name, withFractions(inner, of))
			}
			if kind == record.KindMap {
				return record.Map(fields)
			}
			return record.Nested(fields)
		}
	}
	return v
}
