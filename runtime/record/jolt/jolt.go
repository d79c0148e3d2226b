// Package jolt reshapes values by specifications in the Jolt language, which
// docs/jolt.md describes.
package jolt

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// The operations that [Compile] treats apart.
const (
	// Chain takes a list of other operations with their specifications.
	Chain = "chain"
	// Sort needs no specification.
	Sort = "sort"
)

// step is one operation. It may change its input.
type step func(*Runner, record.Value) record.Value

var operations = map[string]func(spec) step{
	"shift":            compileShift,
	"default":          compileDefault,
	"remove":           compileRemove,
	"cardinality":      compileCardinality,
	Sort:               func(spec) step { return sortKeys },
	"modify-overwrite": overwrite.compile,
	"modify-default":   fillNull.compile,
	"modify-define":    fillMissing.compile,
}

// Transform is a compiled specification. It is safe for concurrent use.
type Transform struct{ steps []step }

// Compile checks the specification of an operation. An error names the place of
// the mistake. The result refers to the text.
func Compile(operation, text string) (_ *Transform, err error) {
	defer catch(&err)
	root := spec{}
	if operation != Sort {
		if root.Value, err = record.ParseCommentedJSON(text, nil); err != nil {
			return nil, err
		}
	}
	if operation != Chain {
		return &Transform{[]step{root.operation(operation)(root)}}, nil
	}
	if root.List() == nil || root.List().Len() == 0 {
		root.refuse(`a chain must be an array such as [{"operation": "shift", "spec": {…}}]`)
	}
	t := &Transform{}
	for _, link := range root.elements() {
		name, body := link.member("operation"), link.member("spec")
		if name.Kind() != record.KindString {
			link.refuse(`"operation" must name what to do, such as "shift"`)
		}
		t.steps = append(t.steps, name.operation(name.Text())(body))
	}
	return t, nil
}

// spec is a part of a specification that knows where it is.
type spec struct {
	record.Value
	parent *spec
	key    string
	// depth counts the object keys that lead here.
	depth int
}

func (s spec) operation(name string) func(spec) step {
	compile := operations[name]
	if compile == nil && strings.HasPrefix(name, "modify") {
		compile = operations[strings.TrimSuffix(name, "-beta")]
	}
	switch {
	case compile != nil:
	case strings.Contains(name, "."):
		s.refuse("%s is a custom Java class, which cannot be loaded; use a script or a module of your own", record.Quote(name))
	default:
		s.refuse("%s is not an operation; use %s", record.Quote(name), strings.Join(slices.Sorted(maps.Keys(operations)), ", "))
	}
	return compile
}

func (s spec) refuse(format string, values ...any) {
	place := ""
	for at := &s; at.parent != nil; at = at.parent {
		if at.parent.List() != nil {
			place = "[" + at.key + "]" + place
		} else {
			place = "[" + record.Quote(at.key) + "]" + place
		}
	}
	if place != "" {
		place = "at " + place + ": "
	}
	stop(hostabi.Invalid, "%s%s", place, fmt.Sprintf(format, values...))
}

func (s spec) object() *record.Record {
	if s.Record() == nil {
		s.refuse("expected an object, but found %s", record.Quote(string(s.AppendJSON(nil))))
	}
	return s.Record()
}

func (s spec) member(name string) spec {
	v, _ := s.object().Get(name)
	return spec{Value: v, parent: &s, key: name}
}

// members gives a repeated key its first place and its last value.
func (s spec) members() (all []spec) {
	places := map[string]int{}
	for name, v := range s.object().All() {
		if at, repeated := places[name]; repeated {
			all[at].Value = v
			continue
		}
		places[name] = len(all)
		all = append(all, spec{v, &s, name, s.depth + 1})
	}
	return all
}

func (s spec) elements() (all []spec) {
	for i := range s.List().Len() {
		all = append(all, spec{s.List().At(i), &s, strconv.Itoa(i), s.depth})
	}
	return all
}

// constant decodes all of a value, after which reading it changes nothing, so
// that tasks can share it.
func constant(v record.Value) record.Value {
	if v.Kind() == record.KindString {
		return record.String(v.Text())
	} else if inner := children(v); inner != nil {
		for i := range inner.Len() {
			inner.SetAt(i, constant(inner.At(i)))
		}
	}
	return v
}

// stopped carries an error out of a deep walk.
type stopped struct{ error }

func stop(code hostabi.Code, format string, values ...any) {
	panic(stopped{host.Errorf(code, format, values...)})
}

func catch(err *error) {
	if caught := recover(); caught != nil {
		cause, isOurs := caught.(stopped)
		if !isOurs {
			panic(caught)
		}
		*err = cause.error
	}
}
