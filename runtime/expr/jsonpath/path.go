// Package jsonpath reads and edits JSON by paths in the dialect of Jayway JsonPath, which NiFi
// uses. Go's JSONPath libraries follow other dialects and lose key order or digits.
package jsonpath

import (
	"slices"

	"github.com/weirflow/weir/runtime/internal/tab"
)

// Path is a compiled path. It is safe for concurrent use.
type Path struct {
	relative bool // starts at @, the value that a filter is testing
	steps    []step
	function *functionCall
	// needsRoot means that a filter or a function may look anywhere in the document.
	needsRoot bool
}

// step is one selector. Exactly one of its ways to select is set.
type step struct {
	scan bool // applies at every depth

	names    []string
	indexes  []int
	slice    *[2]int
	wildcard bool
	filter   predicate
}

// selectsOne reports whether the step gives at most one value. At the end of a path, several
// names give one object.
func (s *step) selectsOne(last bool) bool {
	return !s.scan && (len(s.indexes) == 1 || len(s.names) == 1 || len(s.names) > 1 && last)
}

// IsDefinite reports whether the path names a single value rather than an array of matches.
func (p *Path) IsDefinite() bool {
	for i := range p.steps {
		if !p.steps[i].selectsOne(i == len(p.steps)-1) {
			return false
		}
	}
	return true
}

// Read returns the value that a definite path names, and an array of matches for any other.
func (p *Path) Read(document *Value, pacer Pacer) (_ *Value, err error) {
	defer catch(&err)
	w := &work{root: document, pacer: pacer, tab: tab.For(pacer)}
	defer w.tab.Close()
	return w.read(p, document)
}

func (w *work) read(p *Path, current *Value) (*Value, error) {
	s := selection{work: w, merge: true}
	if !s.collect(p, current) {
		return nil, ErrNotFound
	}
	switch {
	case p.function != nil:
		return w.call(p, s.matches, current)
	case p.IsDefinite():
		return s.matches[0], nil
	default:
		return container(kindArray, s.matches), nil
	}
}

// selection gathers the values that a path selects.
type selection struct {
	*work
	merge   bool // several names at the end make one object
	matches []*Value
}

// collect reports false if the definite start of the path leads nowhere.
func (s *selection) collect(p *Path, current *Value) bool {
	if !p.relative {
		current = s.root
	}
	return s.follow(p.steps, current) && (len(s.matches) > 0 || !p.IsDefinite())
}

func (s *selection) follow(steps []step, v *Value) (found bool) {
	s.spend(1)
	switch {
	case len(steps) == 0:
		if s.matches = append(s.matches, v); len(s.matches) > maxValues {
			s.hold(len(s.matches))
		}
		return true
	case steps[0].scan:
		s.scan(steps, v)
		return true
	default:
		return s.apply(&steps[0], steps[1:], v)
	}
}

func (s *selection) scan(steps []step, v *Value) {
	if s.spend(1); v.IsScalar() {
		return
	}
	first := &steps[0]
	lacksName := slices.ContainsFunc(first.names, func(name string) bool { return s.member(v, name) == nil })
	// An array's elements are tested when the scan reaches them.
	if (!lacksName || len(steps) > 1) && (first.filter == nil || v.kind == kindObject) {
		s.apply(first, steps[1:], v)
	}
	for _, child := range s.open(v) {
		s.scan(steps, child)
	}
}

func (s *selection) apply(first *step, rest []step, v *Value) (found bool) {
	var chosen []*Value
	switch {
	case first.names != nil:
		return v.kind == kindObject && s.applyNames(first.names, rest, v)
	case first.wildcard:
		chosen = s.open(v)
	case first.filter != nil && v.kind == kindObject:
		chosen = []*Value{v}
	case v.kind != kindArray:
		return false
	case first.filter != nil:
		chosen = s.open(v)
	case first.slice != nil:
		elements := s.open(v)
		from, to := clampIndex(first.slice[0], len(elements)), clampIndex(first.slice[1], len(elements))
		chosen = elements[from:max(from, to)]
	default:
		for _, index := range first.indexes {
			if element := s.element(v, index); element != nil && !s.follow(rest, element) && len(first.indexes) == 1 {
				return false
			}
		}
	}
	for _, candidate := range chosen {
		if first.filter == nil || first.filter(s.work, candidate) {
			s.follow(rest, candidate)
		}
	}
	return true
}

func (s *selection) applyNames(names []string, rest []step, object *Value) (found bool) {
	if len(names) == 1 {
		member := s.member(object, names[0])
		return member != nil && s.follow(rest, member)
	}
	var members []*Value
	for _, name := range names {
		if member := s.member(object, name); member != nil {
			members = append(members, member)
		}
	}
	if s.merge && len(rest) == 0 {
		s.hold(1 + len(members)/8)
		return s.follow(nil, container(kindObject, members))
	}
	for _, member := range members {
		s.follow(rest, member)
	}
	return true
}

// element counts a negative index from the end.
func (w *work) element(array *Value, index int) *Value {
	w.spend(1)
	elements := w.open(array)
	if index < 0 {
		index += len(elements)
	}
	if index < 0 || index >= len(elements) {
		return nil
	}
	return elements[index]
}

func clampIndex(index, length int) int {
	if index < 0 {
		index += length
	}
	return min(max(index, 0), length)
}
