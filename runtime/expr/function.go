package expr

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/weirflow/weir/runtime/internal/recent"
)

// function declares one function of the language. The subject and the arguments are converted to
// the kinds given here before its step sees them.
type function struct {
	// subject is kindNull for a function that starts an expression.
	subject    kind
	parameters []kind
	optional   int  // how many parameters at the end may be left out
	variadic   bool // the last parameter may repeat
	result     kind
	// whenNull is the result for a null subject, unless the step seesNull.
	whenNull value
	seesNull bool

	// build prepares a call once, while compiling.
	build func(c *call) step
	// each replaces build in a function that yields many values. See many.go.
	each    func(c *call) sequence
	needAll bool
}

func takes(parameters ...kind) []kind { return parameters }

// orElse returns the function with a result for a null subject.
func (fn function) orElse(v value) function {
	fn.whenNull = v
	return fn
}

// plain builds a function that has nothing to prepare.
func plain(apply func(f *frame, c *call, subject value) value) func(*call) step {
	return func(c *call) step {
		return func(f *frame, subject value) value { return apply(f, c, subject) }
	}
}

// The tables are filled on first use, since evaluateELString refers back to them.
var (
	fillTables                      sync.Once
	chainedFunctions, rootFunctions map[string]*function
)

func functionTable(hasSubject bool) map[string]*function {
	fillTables.Do(func() {
		index := func(families ...map[string]function) map[string]*function {
			table := map[string]*function{}
			for _, family := range families {
				for name, fn := range family {
					fn.seesNull = fn.seesNull || fn.subject == kindNull
					table[name] = &fn
				}
			}
			return table
		}
		chainedFunctions = index(logicFunctions(), textFunctions(), listFunctions(), regexFunctions(), encodingFunctions(),
			hashFunctions(), jsonFunctions(), numberFunctions(), dateFunctions(), reducingFunctions())
		rootFunctions = index(subjectlessFunctions(), manyFunctions())
	})
	if hasSubject {
		return chainedFunctions
	}
	return rootFunctions
}

func findFunction(name string, hasSubject bool, at *place) *function {
	table := functionTable(hasSubject)
	switch misplaced := functionTable(!hasSubject)[name] != nil; {
	case table[name] != nil:
	case misplaced && hasSubject:
		at.fail("%[1]s takes no subject; start an expression with it, as in ${%[1]s(…)}", name)
	case misplaced:
		at.fail("%[1]s needs a subject, as in ${filename:%[1]s(…)}", name)
	default:
		at.fail("unknown function %.40q%s", name, Suggestion(name, maps.Keys(table)))
	}
	return table[name]
}

// Suggestion gives "; did you mean …?" with the nearest of the names, or "" if none is near.
func Suggestion(name string, names iter.Seq[string]) string {
	typed := strings.ToLower(name[:min(len(name), 40)])
	best, fewest := "", 2+len(typed)/4
	for _, candidate := range slices.Sorted(names) {
		known := strings.ToLower(candidate)
		edits := levenshtein.ComputeDistance(typed, known)
		// Java's name is often ours with a tail, as toUpperCase is.
		if len(known) > 3 && strings.HasPrefix(typed, known) {
			edits = min(edits, 2)
		}
		if edits < fewest {
			best, fewest = candidate, edits
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// call is one use of a function.
type call struct {
	place
	function  *function
	arguments []operand
	// subjectKind is the subject's kind before any conversion.
	subjectKind kind
	converts    bool
}

func (c *call) checkArguments() {
	most := len(c.function.parameters)
	least := most - c.function.optional
	if given := len(c.arguments); given < least || given > most && !c.function.variadic {
		expected := fmt.Sprint(least)
		if c.function.variadic {
			expected += " or more"
		} else if most > least {
			expected += fmt.Sprintf(" to %d", most)
		}
		c.fail("the number of arguments must be %s, not %d", expected, given)
	}
	for i := range c.arguments {
		at := &place{before: c.arguments[i].place.before, function: c.place.function}
		c.arguments[i] = c.arguments[i].as(c.function.parameters[min(i, most-1)], at)
		c.arguments[i].place = at
	}
}

// as converts the operand's values to a kind other than a date.
func (o operand) as(to kind, at *place) operand {
	converted := operand{place: at, kind: to}
	switch {
	case !needsConversion(o.kind, to, at):
		return o
	case o.isConstant():
		converted.constant = (*frame)(nil).convert(o.constant, to, at)
	default:
		converted.evaluate = func(f *frame) value { return f.convert(o.get(f), to, at) }
	}
	return converted
}

// argument gives null for one that was left out.
func (c *call) argument(f *frame, i int) value {
	if i >= len(c.arguments) {
		return null
	}
	return c.arguments[i].get(f)
}

// required refuses an argument that is null.
func (c *call) required(f *frame, i int) value {
	v := c.argument(f, i)
	if v.isNull() && c.function.parameters[i] == kindText {
		c.arguments[i].place.fail("argument %d has no value", i+1)
	} else if v.isNull() {
		c.arguments[i].place.fail("argument %d has no value or is not a number", i+1)
	}
	return v
}

// preparation turns text into a pattern, a format or the like.
type preparation[T any] struct {
	fixed    func(string) (T, error)
	changing func(string) (T, error) // must not keep its argument
}

func cached[T any](compile func(string) (T, error)) preparation[T] {
	return preparation[T]{fixed: compile, changing: recent.Cache(256, 1024, compile)}
}

func uncached[T any](compile func(string) (T, error)) preparation[T] {
	return preparation[T]{fixed: compile, changing: compile}
}

// preparationWork is charged for each argument that has to be prepared at run time.
const preparationWork = 256

// prepared is an argument in its prepared form. A constant one is checked while compiling.
type prepared[T any] struct {
	argument *operand
	changing func(string) (T, error)
	ready    T
	isReady  bool
}

func (how preparation[T]) argument(c *call, i int) *prepared[T] {
	p := &prepared[T]{changing: how.changing}
	if i >= len(c.arguments) {
		return p
	}
	if p.argument = &c.arguments[i]; p.argument.isConstant() && !p.argument.constant.isNull() {
		ready, err := how.fixed(p.argument.constant.text)
		p.argument.place.check(err)
		p.ready, p.isReady = ready, true
	}
	return p
}

// try reports present false for an argument that is null or was left out.
func (p *prepared[T]) try(f *frame) (result T, present bool, err error) {
	if p.argument == nil {
		return result, false, nil
	}
	// Even a constant is charged for, since a long pattern is slow to apply.
	v := p.argument.get(f)
	if p.isReady || v.isNull() {
		return p.ready, p.isReady, nil
	}
	f.spend(preparationWork, p.argument.place)
	f.scope.Checkpoint()
	result, err = p.changing(v.text)
	return result, true, err
}

func (p *prepared[T]) get(f *frame) (result T, present bool) {
	result, present, err := p.try(f)
	if err != nil {
		p.argument.place.check(err)
	}
	return result, present
}

func (p *prepared[T]) required(f *frame) T {
	result, present := p.get(f)
	if !present {
		p.argument.place.fail("the argument has no value")
	}
	return result
}

// link builds calls that start from a subject of the given kind, and returns the kind they end in.
func (c *compiler) link(subject kind, calls []*call) ([]link, kind) {
	chain := make([]link, len(calls))
	for i, call := range calls {
		if c.options.Checkpoint != nil {
			c.options.Checkpoint()
		}
		call.subjectKind = subject
		call.converts = call.function.subject != kindNull && needsConversion(subject, call.function.subject, &call.place)
		chain[i], subject = link{call, call.function.build(call)}, call.function.result
	}
	return chain, subject
}

func (c *compiler) compileChain(subject operand, calls []*call) operand {
	if len(calls) == 0 {
		return subject
	}
	chain, result := c.link(subject.kind, calls)
	return operand{place: subject.place, kind: result, evaluate: func(f *frame) value { return f.run(chain, subject.get(f)) }}
}
