package records

import (
	"slices"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

func (s *session) compile(text []byte) (*recordpath.Path, error) {
	if path := s.paths[string(text)]; path != nil {
		return path, nil
	}
	const mostPaths = 64
	path, err := compilePath(s.call, string(text))
	if err == nil && len(s.paths) < mostPaths {
		s.tab.Add(expr.CompiledWeight * len(text))
		s.paths[path.String()] = path
	}
	return path, err
}

func compilePath(call host.Call, text string) (path *recordpath.Path, err error) {
	// The shared cache compiles without checkpoints, so it gets only short paths.
	if len(text) <= 1<<10 {
		call.Checkpoint()
		path, err = recordpath.Cached(text)
	} else {
		path, err = recordpath.CompilePaced(text, call)
	}
	if err != nil {
		return nil, invalid("the RecordPath %s: %v", record.Quote(text), err)
	}
	return path, nil
}

func checkPath(call host.Call, in arguments, out answer) (answer, error) {
	_, err := compilePath(call, in.Text())
	return out, err
}

func (r *reader) selectIn(path *recordpath.Path, from item) ([]*recordpath.Field, error) {
	evaluator := &r.session.evaluator
	evaluator.Schema, evaluator.Within = r.schemaSource, from.within
	return evaluator.Select(path, from.Record)
}

// eachSelected visits what a path selects in each of some items.
func (r *reader) eachSelected(items []item, text []byte, visit func(index int, fields []*recordpath.Field) error) error {
	path, err := r.session.compile(text)
	if err != nil {
		return err
	}
	return r.each(items, func(index int, item item) error {
		fields, err := r.selectIn(path, item)
		if err != nil {
			return err
		}
		return visit(index, fields)
	})
}

func (r *reader) selectFields(in arguments, out answer) (answer, error) {
	err := r.eachSelected(r.focus, in.Bytes(), func(index int, fields []*recordpath.Field) error {
		for _, field := range fields {
			out = appendField(out.Int(int64(index)).Int(int64(field.Value.Kind())).Text(field.Name), field.Value.AppendText)
			if err := checkSize(out); err != nil {
				return err
			}
		}
		return nil
	})
	return out, err
}

// focusOn makes the records that a path selects, and those in arrays that it
// selects, the subject of later paths.
func (r *reader) focusOn(in arguments, out answer) (answer, error) {
	var focus []item
	var trail, within []string
	add := func(index int, v record.Value) {
		if inner := v.Record(); inner != nil {
			focus, out = append(focus, item{inner, r.items[index].position, within}), out.Int(int64(index))
		}
	}
	err := r.eachSelected(r.items, in.Bytes(), func(index int, fields []*recordpath.Field) error {
		for _, field := range fields {
			// Most records have the same trail, and share one copy.
			if trail, _ = field.Trail(trail[:0]); !slices.Equal(trail, within) {
				within = slices.Clone(trail)
				r.values += len(within)
			}
			add(index, field.Value)
			for i, list := 0, field.Value.List(); list != nil && i < list.Len(); i++ {
				add(index, list.At(i))
			}
			if err := checkDepth(field); err != nil {
				return err
			} else if err := checkSize(out); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		r.focus = focus
	}
	return out, err
}

// checkDepth keeps one change after another from nesting a record without end.
func checkDepth(field *recordpath.Field) error {
	for depth := 0; field != nil; field = field.Parent {
		if depth++; depth > record.MaxDepth {
			return record.ErrTooDeep
		}
	}
	return nil
}
