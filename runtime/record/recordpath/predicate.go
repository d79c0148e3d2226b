package recordpath

import (
	"strings"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/javatext"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// compare tests each field on the left against the first value on the right that is not null.
func compare(left term, operator string, right term) term {
	less, same, greater := operator[0] == '<', strings.HasSuffix(operator, "="), operator[0] == '>'
	return term{isTest: true, push: func(e *Evaluator, at position) {
		base, other := len(e.stack), record.Null()
		for _, f := range e.all(&right, at) {
			if other.IsNull() {
				other = f.Value
			}
		}
		if e.stack = e.stack[:base]; other.IsNull() {
			return
		}
		for i, f := range e.all(&left, at) {
			holds := false
			switch {
			case f.Value.IsNull():
			case !less && !greater:
				holds = e.equal(f.Value, other) == (operator == "=")
			default:
				order, ok := e.order(f.Value, other)
				holds = ok && (less && order < 0 || same && order == 0 || greater && order > 0)
			}
			e.stack[base+i] = e.field(Field{Value: record.Bool(holds), Name: operator})
		}
	}}
}

func (e *Evaluator) equal(a, b record.Value) bool {
	switch {
	case a.Kind().IsNumber() && b.Kind().IsNumber():
		order, _ := e.order(a, b)
		return order == 0
	case a.Kind().IsTemporal() && b.Kind().IsTemporal():
		return a.Time().Equal(b.Time())
	case a.Kind().IsNested() != b.Kind().IsNested():
		return false
	}
	return e.text(a) == e.text(b)
}

func (e *Evaluator) order(a, b record.Value) (order int, bothNumbers bool) {
	for _, v := range [...]record.Value{a, b} {
		if v.Kind() == record.KindString || v.Kind() == record.KindDecimal {
			e.text(v)
		}
	}
	a, first := number.Of(a)
	b, second := number.Of(b)
	if !first || !second {
		return 0, false
	}
	return number.Compare(a, b), true
}

func testFunctions() map[string]function {
	return map[string]function{
		"contains": textTest(strings.Contains), "startsWith": textTest(strings.HasPrefix), "endsWith": textTest(strings.HasSuffix),
		"containsRegex": patternTest((*javaregex.Regexp).Contains), "matchesRegex": patternTest((*javaregex.Regexp).MatchString),
		"isEmpty": emptinessTest(func(text string) bool { return text == "" }), "isBlank": emptinessTest(javatext.IsBlank),
		"not": {least: 1, most: 1, isTest: true, build: func(c *call) evaluation {
			if !c.arguments[0].isTest {
				c.fail("the argument must be a comparison or a test")
			}
			return c.eachField(func(_ *Evaluator, _ position, f *Field) record.Value { return record.Bool(!f.Value.Bool()) })
		}},
	}
}

func emptinessTest(holds func(string) bool) function {
	return function{least: 1, most: 1, isTest: true, build: func(c *call) evaluation {
		return c.eachField(func(e *Evaluator, _ position, f *Field) record.Value { return record.Bool(holds(e.text(f.Value))) })
	}}
}

func textTest(holds func(text, sought string) bool) function {
	return function{least: 2, most: 2, isTest: true, build: func(c *call) evaluation {
		return c.eachField(func(e *Evaluator, at position, f *Field) record.Value {
			sought, present := c.text(e, at, 1)
			return record.Bool(present && !f.Value.IsNull() && holds(e.text(f.Value), sought))
		})
	}}
}

func patternTest(search func(*javaregex.Regexp, string, javaregex.Pacer) (bool, error)) function {
	return function{least: 2, most: 2, isTest: true, build: func(c *call) evaluation {
		patterns := prepare(c, 1, javaregex.Cached)
		return c.eachField(func(e *Evaluator, at position, f *Field) record.Value {
			pattern, present := patterns(e, at)
			if !present || f.Value.IsNull() {
				return record.Bool(false)
			}
			found, err := search(pattern, e.text(f.Value), e.Pacer)
			c.check(err)
			return record.Bool(found)
		})
	}}
}
