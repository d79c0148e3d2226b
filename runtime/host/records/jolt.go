package records

import (
	"github.com/weirflow/weir/runtime/host/joltspec"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/jolt"
)

// transform writes what a Jolt specification makes of each record after the batch.
func (r *reader) transform(in arguments, out answer) (answer, error) {
	s := r.session
	to, err := s.writer(in.Int())
	if err != nil {
		return nil, err
	}
	spec, _, err := joltspec.Load(s.call, in)
	if err != nil {
		return nil, err
	}
	runner := jolt.Runner{Arena: &s.scratch, Pacer: s.call}
	defer s.scratch.Reset()
	for r.peek() {
		next := r.take()
		s.scratch.Reset()
		result, err := runner.Apply(spec, record.Nested(next.Record))
		if list := result.List(); list != nil {
			for i := 0; i < list.Len() && err == nil; i++ {
				err = to.writeResult(list.At(i))
			}
		} else if err == nil {
			err = to.writeResult(result)
		}
		if err != nil {
			return nil, next.locate(err)
		}
	}
	return out, r.fault()
}

func (w *writer) writeResult(v record.Value) error {
	if v.IsNull() {
		return nil
	} else if v.Record() == nil {
		return invalid("the specification must give objects, but it gave a value of the kind %s", v.Kind())
	}
	return w.write(v.Record())
}
