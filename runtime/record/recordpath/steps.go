package recordpath

import "github.com/weirflow/weir/runtime/record"

// step pushes the fields that one part of a path reaches from a field.
type step func(e *Evaluator, from, root *Field)

func walk(relative bool, steps []step) term {
	return term{push: func(e *Evaluator, at position) {
		base := len(e.stack)
		if relative {
			e.push(at.current)
		} else {
			e.push(at.root)
		}
		for _, next := range steps {
			end := len(e.stack)
			for i := base; i < end; i++ {
				next(e, e.stack[i], at.root)
			}
			e.replace(base, end)
		}
	}}
}

func child(of record.Value, name string) record.Value {
	if of.Kind() != record.KindRecord {
		return record.Missing()
	}
	v, _ := of.Record().Get(name)
	return v
}

func (e *Evaluator) member(of *Field, name string, v record.Value) *Field {
	f := e.field(Field{Value: v, Name: name, Parent: of, key: name, index: -1})
	if of.Value.Kind() == record.KindMap {
		f.Name = of.Name
	}
	return f
}

func (e *Evaluator) element(of *Field, index int) *Field {
	return e.field(Field{Value: of.Value.List().At(index), Name: of.Name, Parent: of, index: int32(index)})
}

// spendOnSearch counts a look-up by name, which goes through the fields.
func (e *Evaluator) spendOnSearch(in *Field) {
	if fields := in.Value.Record(); fields != nil {
		e.spend(fields.Len())
	}
}

func childStep(name string) step {
	return func(e *Evaluator, from, _ *Field) {
		e.spendOnSearch(from)
		e.push(e.field(Field{Value: child(from.Value, name), Name: name, Parent: from, key: name, index: -1}))
	}
}

func childrenStep(e *Evaluator, from, _ *Field) {
	if from.Value.Kind() != record.KindRecord {
		return
	}
	fields := from.Value.Record()
	e.spendOnSearch(from)
	for i := range fields.Len() {
		if v := fields.At(i); !v.IsNull() {
			e.push(e.member(from, fields.Name(i), v))
		}
	}
}

func parentStep(e *Evaluator, from, _ *Field) {
	if from.descended {
		from = from.Parent
	}
	if from.Parent != nil {
		e.push(from.Parent)
	}
}

// descendantStep selects at every depth the fields of one name or, with anyName, all.
func descendantStep(name string, anyName bool) step {
	var descend step
	descend = func(e *Evaluator, from, root *Field) {
		if list := from.Value.List(); list != nil {
			e.spend(list.Len())
			for i := range list.Len() {
				if list.At(i).Kind().IsNested() {
					element := e.element(from, i)
					element.descended = true
					descend(e, element, root)
				}
			}
		}
		fields := from.Value.Record()
		e.spendOnSearch(from)
		for i := 0; fields != nil && i < fields.Len(); i++ {
			v, wanted := fields.At(i), anyName || fields.Name(i) == name
			if v.IsNull() || !wanted && !v.Kind().IsNested() {
				continue
			}
			member := e.member(from, fields.Name(i), v)
			if wanted {
				e.push(member)
			}
			descend(e, member, root)
		}
	}
	return descend
}

// span is a range of indexes, both included. A negative one counts from the end.
type span struct{ first, last int }

func indexStep(spans []span) step {
	return func(e *Evaluator, from, _ *Field) {
		list := from.Value.List()
		if list == nil {
			return
		}
		e.spend(len(spans))
		for _, s := range spans {
			if s.first < 0 {
				s.first += list.Len()
			}
			if s.last < 0 {
				s.last += list.Len()
			}
			for i := max(s.first, 0); i <= min(s.last, list.Len()-1); i++ {
				e.push(e.element(from, i))
			}
		}
	}
}

func keyStep(keys []string) step {
	return func(e *Evaluator, from, _ *Field) {
		if from.Value.Kind() != record.KindMap {
			return
		}
		for _, key := range keys {
			e.spendOnSearch(from)
			v, _ := from.Value.Record().Get(key)
			e.push(e.member(from, key, v))
		}
	}
}

var allElements = indexStep([]span{{0, -1}})

func everyItemStep(e *Evaluator, from, root *Field) {
	if from.Value.Kind() != record.KindMap {
		allElements(e, from, root)
		return
	}
	entries := from.Value.Record()
	for i := range entries.Len() {
		e.push(e.member(from, entries.Name(i), entries.At(i)))
	}
}

func predicateStep(test term) step {
	return func(e *Evaluator, from, root *Field) {
		base, used, made, holds := len(e.stack), e.used, e.made, false
		for _, verdict := range e.all(&test, position{root, from}) {
			holds = holds || verdict.Value.Bool()
		}
		// Nothing that the test made outlives it.
		e.stack, e.used, e.made = e.stack[:base], used, made
		if holds {
			e.push(from)
		}
	}
}
