package recordpath

import (
	"maps"
	"math"
	"sync"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

const many = math.MaxInt

type evaluation = func(e *Evaluator, at position)

type function struct {
	least, most int
	isTest      bool
	build       func(c *call) evaluation
}

// call is one use of a function.
type call struct {
	place
	arguments []term
}

var functions = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for _, family := range []map[string]function{
		testFunctions(), textFunctions(), conversionFunctions(), collectionFunctions(), mathFunctions(),
	} {
		maps.Copy(all, family)
	}
	return all
})

func build(at place, name string, arguments []term) term {
	f, known := functions()[name]
	if !known {
		at.fail("unknown function %.40q%s", name, expr.Suggestion(name, maps.Keys(functions())))
	}
	at.function = name
	switch count := len(arguments); {
	case count >= f.least && count <= f.most:
	case f.most == many:
		at.fail("the number of arguments must be at least %d, not %d", f.least, count)
	case f.least == f.most:
		at.fail("the number of arguments must be %d, not %d", f.least, count)
	default:
		at.fail("the number of arguments must be from %d to %d, not %d", f.least, f.most, count)
	}
	return term{push: f.build(&call{at, arguments}), isTest: f.isTest}
}

// change gives the value that a function makes of a field.
type change = func(e *Evaluator, at position, f *Field) record.Value

// eachField applies a change to every field of the first argument. The results keep their names.
func (c *call) eachField(apply change) evaluation { return c.each(true, apply) }

// eachValue is eachField without the fields that are null.
func (c *call) eachValue(apply change) evaluation { return c.each(false, apply) }

func (c *call) each(nulls bool, apply change) evaluation {
	return func(e *Evaluator, at position) {
		base := len(e.stack)
		c.arguments[0].push(e, at)
		kept := base
		for i := base; i < len(e.stack); i++ {
			if f := *e.stack[i]; nulls || !f.Value.IsNull() {
				used := e.used
				f.Value = apply(e, at, e.stack[i])
				e.used = used
				e.stack[kept] = e.field(f)
				kept++
			}
		}
		e.stack = e.stack[:kept]
	}
}

// value gives the first value of an argument. It is null if there is none, or no such argument.
func (c *call) value(e *Evaluator, at position, argument int) record.Value {
	if argument < len(c.arguments) {
		if f := e.first(&c.arguments[argument], at); f != nil {
			return f.Value
		}
	}
	return record.Null()
}

func (c *call) text(e *Evaluator, at position, argument int) (text string, present bool) {
	v := c.value(e, at, argument)
	return e.text(v), !v.IsNull()
}

func (c *call) integer(e *Evaluator, at position, argument int) (_ int, present bool) {
	n, ok := number.Of(c.value(e, at, argument))
	if !ok {
		return 0, false
	}
	return int(max(-1<<30, min(n.Float(), 1<<30))), true
}

// prepare compiles an argument: once if it is a literal, or else each time. One that is null gives false.
func prepare[T any](c *call, argument int, compile func(string) (T, error)) func(*Evaluator, position) (T, bool) {
	if argument < len(c.arguments) && c.arguments[argument].constant != nil {
		fixed, err := compile(c.arguments[argument].constant.Value.Text())
		c.check(err)
		return func(*Evaluator, position) (T, bool) { return fixed, true }
	}
	return func(e *Evaluator, at position) (compiled T, present bool) {
		text, present := c.text(e, at, argument)
		if present {
			var err error
			compiled, err = compile(text)
			c.check(err)
			e.spend(len(text) * valueBytes)
		}
		return compiled, present
	}
}

// newText counts text that was just made.
func (e *Evaluator) newText(text string) record.Value {
	e.reserve(int64(len(text)))
	return record.String(text)
}

func mathFunctions() map[string]function {
	return map[string]function{
		"add": arithmetic('+'), "subtract": arithmetic('-'), "multiply": arithmetic('*'), "divide": arithmetic('/'),
		"toNumber": {least: 1, most: 1, build: func(c *call) evaluation {
			return func(e *Evaluator, at position) { e.pushValue(c.function, c.number(e, at, 0)) }
		}},
	}
}

func (c *call) required(e *Evaluator, at position, argument int) *Field {
	f := e.first(&c.arguments[argument], at)
	if f == nil {
		c.fail("argument %d selects nothing", argument+1)
	}
	return f
}

func (c *call) number(e *Evaluator, at position, argument int) record.Value {
	v := e.typed(c.required(e, at, argument))
	if v.IsNull() {
		return v
	}
	n, err := number.Need(v)
	c.check(err)
	return n
}

func arithmetic(operator number.Operator) function {
	return function{least: 2, most: 2, build: func(c *call) evaluation {
		return func(e *Evaluator, at position) {
			a, b := c.number(e, at, 0), c.number(e, at, 1)
			if a.IsNull() || b.IsNull() {
				return
			}
			result, err := operator.ApplyDecimal(a, b)
			c.check(err)
			if result.Kind() == record.KindDecimal {
				e.spend(checkpointWork / 16)
				// NiFi's guide says that longs overflow, so they do here.
				if a.Kind() == record.KindInt && b.Kind() == record.KindInt {
					result = record.Int(operator.Wrapping(a.Int(), b.Int()))
				}
			}
			e.pushValue(c.function, result)
		}
	}}
}
