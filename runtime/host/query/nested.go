package query

import (
	"errors"
	"fmt"

	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

func nestedFunctions() map[string]function {
	asText := func(v record.Value) (record.Value, error) { return record.String(v.Text()), nil }
	asWhole := func(v record.Value) (record.Value, error) {
		whole, err := number.Whole(v)
		return record.Int(whole), err
	}
	asDouble := func(v record.Value) (record.Value, error) {
		n, err := number.Need(v)
		return record.Float(n.Float()), err
	}
	return map[string]function{
		"RPATH": byPath(nil), "RPATH_STRING": byPath(asText), "RPATH_INT": byPath(asWhole), "RPATH_LONG": byPath(asWhole),
		"RPATH_FLOAT": byPath(asDouble), "RPATH_DOUBLE": byPath(asDouble),
		"RPATH_DATE": byPath(func(v record.Value) (record.Value, error) {
			t, err := needTime(v)
			if err != nil || t.IsNull() {
				return t, err
			}
			return asWhole(t)
		}),
		"item": {body: item},
		"CARDINALITY": named(1, 1, func(_ *engine, arguments []record.Value) (record.Value, error) {
			switch v := arguments[0]; {
			case v.List() != nil:
				return record.Int(int64(v.List().Len())), nil
			case v.Record() != nil:
				return record.Int(int64(v.Record().Len())), nil
			default:
				return v, notNested(v)
			}
		}),
	}
}

func notNested(v record.Value) error {
	return fmt.Errorf("%s is not a record, a map or an array", record.Quote(v.Text()))
}

// item is a.b, a['b'] and a[1], where the first element is 1.
func item(_ *engine, arguments []record.Value) (record.Value, error) {
	whole, key := arguments[0], arguments[1]
	if fields := whole.Record(); fields != nil {
		return (&finder{name: key.Text()}).in(fields), nil
	}
	list := whole.List()
	if list == nil {
		return whole, notNested(whole)
	}
	index, err := number.Whole(key)
	if err != nil || index < 1 || index > int64(list.Len()) {
		return record.Null(), err
	}
	return list.At(int(index) - 1), nil
}

// byPath makes a function that gives one converted value or, with no conversion, an array if there are several.
func byPath(convert func(record.Value) (record.Value, error)) function {
	signature := dialect.Signature{Least: 2, Most: 2, CheckSecond: func(text string) error {
		_, err := recordpath.Cached(text)
		return err
	}}
	return function{Signature: signature, body: func(e *engine, arguments []record.Value) (record.Value, error) {
		path, err := recordpath.Cached(arguments[1].Text())
		if err != nil {
			return record.Null(), err
		}
		values, err := e.selectIn(arguments[0], path, convert == nil)
		switch {
		case err != nil || len(values) == 0:
			return record.Null(), err
		case convert == nil && len(values) == 1:
			return values[0], nil
		case convert == nil:
			return record.Array(record.NewList(values...)), nil
		case len(values) > 1:
			return record.Null(), errors.New("the path selects more than one value; narrow it, or use RPATH")
		}
		return convert(values[0])
	}}
}

// selectIn starts at a record, at each record of an array, or at a map as the current field.
func (e *engine) selectIn(whole record.Value, path *recordpath.Path, nulls bool) (values []record.Value, err error) {
	starts := whole.List()
	if starts == nil {
		starts = record.NewList(whole)
	}
	size := 0
	for i := range starts.Len() {
		var fields []*recordpath.Field
		switch start := starts.At(i); start.Kind() {
		case record.KindNull:
		case record.KindRecord:
			fields, err = e.paths.Select(path, start.Record())
		case record.KindMap:
			holder := &record.Record{}
			holder.Append("root", start)
			fields, err = e.paths.SelectFrom(path, &recordpath.Field{Value: start, Name: "root", Parent: e.paths.Root(holder)})
		default:
			err = notNested(start)
		}
		if err != nil {
			return nil, err
		}
		for _, field := range fields {
			if !nulls && field.Value.IsNull() {
				continue
			}
			// A path may select one large value many times.
			const valueBytes = 64
			e.scratch = encode(e.scratch[:0], field.Value)
			e.spend(len(e.scratch))
			if size += len(e.scratch) + valueBytes; size > maxValueBytes {
				return nil, errTooLong
			}
			values = append(values, field.Value)
		}
	}
	return values, nil
}
