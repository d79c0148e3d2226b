package recordpath

import (
	"slices"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// Trail adds the keys that lead from the record to the field, without the indexes of arrays.
// It gives false for a value that a function made.
func (f *Field) Trail(keys []string) (_ []string, isInRecord bool) {
	switch {
	case f.anchor != nil:
		return f.anchor.Trail(keys)
	case f.Parent == nil:
		return keys, f.Name == "root"
	}
	keys, isInRecord = f.Parent.Trail(keys)
	if key, index := f.Key(); index < 0 {
		keys = append(keys, key)
	}
	return keys, isInRecord
}

// typed gives a field's value as a fraction if its type has those, so that a price that
// happens to be written 100 does not pass for an integer.
func (e *Evaluator) typed(f *Field) record.Value {
	if e.Schema == nil || f.Parent == nil || !number.IsWhole(f.Value) {
		return f.Value
	}
	var isInRecord bool
	if e.trail, isInRecord = f.Trail(append(e.trail[:0], e.Within...)); !isInRecord {
		return f.Value
	}
	schema, err := e.Schema()
	if err != nil {
		panic(failure{err})
	} else if e.hasFractions(schema, e.trail) {
		return number.AsFraction(f.Value)
	}
	return f.Value
}

func (e *Evaluator) hasFractions(s *record.Schema, keys []string) bool {
	switch e.spend(1); {
	case s == nil:
		return false
	case s.Type == record.TypeUnion:
		return slices.ContainsFunc(s.Options, func(option *record.Schema) bool { return e.hasFractions(option, keys) })
	case s.Type == record.TypeArray:
		return e.hasFractions(s.Items, keys)
	case len(keys) == 0:
		return s.IsFractional()
	case s.Type == record.TypeMap:
		return e.hasFractions(s.Items, keys[1:])
	}
	i := s.FieldIndex(keys[0])
	return i >= 0 && e.hasFractions(s.Fields[i].Schema, keys[1:])
}
