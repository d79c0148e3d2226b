package recordpath

import (
	"fmt"
	"slices"

	"github.com/weirflow/weir/runtime/record"
)

// SelectJSON gives the values that a path selects in a JSON object. JSON cannot tell a map from a
// record, so maps names the fields, at any depth, that are maps.
func (p *Path) SelectJSON(object string, maps []string) (*record.List, error) {
	root, err := record.ParseJSON(object, nil)
	if err != nil {
		return nil, fmt.Errorf("the record is not JSON: %w", err)
	} else if root.Kind() != record.KindRecord {
		return nil, fmt.Errorf("the record must be a JSON object, not %s", record.Quote(object))
	}
	if len(maps) > 0 {
		markMaps(root, maps)
	}
	fields, err := new(Evaluator).Select(p, root.Record())
	values := record.NewList()
	for _, f := range fields {
		values.Append(f.Value)
	}
	return values, err
}

func markMaps(v record.Value, maps []string) {
	for i, list := 0, v.List(); list != nil && i < list.Len(); i++ {
		markMaps(list.At(i), maps)
	}
	for i, fields := 0, v.Record(); fields != nil && i < fields.Len(); i++ {
		inner := fields.At(i)
		if markMaps(inner, maps); inner.Record() != nil && slices.Contains(maps, fields.Name(i)) {
			fields.SetAt(i, record.Map(inner.Record()))
		}
	}
}
