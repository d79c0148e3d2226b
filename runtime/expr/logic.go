package expr

import (
	"cmp"
	"math"
	"strings"

	"github.com/weirflow/weir/runtime/internal/javatext"
)

func logicFunctions() map[string]function {
	return map[string]function{
		"isNull":  test(kindAny, nil, func(_ *frame, _ *call, v value) bool { return v.isNull() }),
		"notNull": test(kindAny, nil, func(_ *frame, _ *call, v value) bool { return !v.isNull() }),
		"isEmpty": test(kindText, nil, func(_ *frame, _ *call, v value) bool { return javatext.IsBlank(v.text) }),
		"not":     test(kindBoolean, nil, func(_ *frame, _ *call, v value) bool { return !v.isTrue() }),
		"and": test(kindBoolean, takes(kindBoolean), func(f *frame, c *call, v value) bool {
			return v.isTrue() && c.argument(f, 0).isTrue()
		}),
		"or": test(kindBoolean, takes(kindBoolean), func(f *frame, c *call, v value) bool {
			return v.isTrue() || c.argument(f, 0).isTrue()
		}),
		"equals": test(kindAny, takes(kindAny), func(f *frame, c *call, v value) bool {
			return !v.isNull() && f.equal(v, c.argument(f, 0))
		}),
		"equalsIgnoreCase": textTest(strings.EqualFold),
		"startsWith":       textTest(strings.HasPrefix),
		"endsWith":         textTest(strings.HasSuffix),
		"contains":         textTest(strings.Contains),
		"gt":               comparison(1, 1),
		"ge":               comparison(0, 1),
		"lt":               comparison(-1, -1),
		"le":               comparison(-1, 0),
		"in": {
			subject: kindText, parameters: takes(kindText), variadic: true, result: kindBoolean, whenNull: boolean(false),
			build: plain(func(f *frame, c *call, v value) value {
				for i := range c.arguments {
					if c.argument(f, i) == v {
						return boolean(true)
					}
				}
				return boolean(false)
			}),
		},
		"ifElse": {
			subject: kindBoolean, parameters: takes(kindText, kindText), result: kindText, seesNull: true,
			build: plain(func(f *frame, c *call, v value) value {
				if v.isTrue() {
					return c.argument(f, 0)
				}
				return c.argument(f, 1)
			}),
		},
		"replaceNull":  fallback(value.isNull),
		"replaceEmpty": fallback(func(v value) bool { return javatext.IsBlank(v.text) }),
	}
}

// test declares a function that gives true or false. Its subject may be null.
func test(subject kind, parameters []kind, holds func(f *frame, c *call, subject value) bool) function {
	return function{subject: subject, parameters: parameters, result: kindBoolean, seesNull: true, build: func(c *call) step {
		return func(f *frame, v value) value { return boolean(holds(f, c, v)) }
	}}
}

func textTest(holds func(subject, argument string) bool) function {
	return test(kindText, takes(kindText), func(f *frame, c *call, v value) bool {
		if v.isNull() {
			return false
		}
		argument := c.argument(f, 0)
		return !argument.isNull() && holds(v.text, argument.text)
	})
}

func comparison(least, most int) function {
	return test(kindNumber, takes(kindNumber), func(f *frame, c *call, a value) bool {
		if a.isNull() {
			return false
		}
		b := c.argument(f, 0)
		if b.isNull() || math.IsNaN(a.float()) || math.IsNaN(b.float()) {
			return false
		}
		order := cmp.Compare(a.float(), b.float())
		if a.kind == kindWhole && b.kind == kindWhole {
			order = cmp.Compare(a.bits, b.bits)
		}
		return least <= order && order <= most
	})
}

// equal compares values of different kinds as text, a date as its milliseconds.
func (f *frame) equal(a, b value) bool {
	if a.kind == b.kind && a.kind != kindDecimal || b.isNull() {
		return a == b
	}
	spell := func(v value) string {
		if v.kind == kindDate {
			v = whole(v.time().UnixMilli())
		}
		return f.textOf(v)
	}
	return spell(a) == spell(b)
}

func fallback(needed func(value) bool) function {
	return function{
		subject: kindText, parameters: takes(kindText), result: kindText, seesNull: true,
		build: plain(func(f *frame, c *call, v value) value {
			if needed(v) {
				return c.argument(f, 0)
			}
			return v
		}),
	}
}
