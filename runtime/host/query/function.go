package query

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ncruces/go-sqlite3"

	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

var errSeveralRows = errors.New("a subquery that stands for a value gives more than one row; use IN, an aggregate or LIMIT 1")

// body computes a function's value.
type body = func(e *engine, arguments []record.Value) (record.Value, error)

type function struct {
	// Signature is set if queries may call the function by its name, which is then in capitals.
	// The others are what the translation writes for operators and special forms.
	dialect.Signature
	body body
	// seesNull is set unless any null argument makes the result null.
	seesNull bool
	// quick, if set, is tried first on two of the engine's own numbers, which then need no converting.
	// Whole is set if both are integers.
	quick func(x, y float64, whole bool) (result float64, done bool)
}

func named(least, most int, compute body) function {
	return function{Signature: dialect.Signature{Least: least, Most: most}, body: compute}
}

var functions = sync.OnceValue(func() map[string]function {
	all := map[string]function{}
	for _, family := range []map[string]function{
		comparisonFunctions(), numberFunctions(), textFunctions(), timeFunctions(), nestedFunctions(),
	} {
		maps.Copy(all, family)
	}
	return all
})

var signatures = sync.OnceValue(func() map[string]dialect.Signature {
	all := map[string]dialect.Signature{}
	for name, f := range functions() {
		if f.Most > 0 {
			all[name] = f.Signature
		}
	}
	return all
})

func (e *engine) register() error {
	const anyCount, flags = -1, sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	errs := []error{
		e.connection.CreateWindowFunction(dialect.Prefix+"sum", 1, flags, func() sqlite3.AggregateFunction {
			return &sum{engine: e, name: "SUM", total: record.Int(0)}
		}),
		e.connection.CreateWindowFunction(dialect.Prefix+"avg", 1, flags, func() sqlite3.AggregateFunction {
			return &average{sum{engine: e, name: "AVG", total: record.Int(0)}}
		}),
		e.connection.CreateFunction(dialect.Prefix+"order", 1, flags, e.orderKey),
		e.connection.CreateFunction(dialect.Prefix+"ranked", 1, flags, e.ranked),
		e.connection.CreateFunction(dialect.Prefix+"unranked", 1, flags, e.unranked),
	}
	for name, f := range functions() {
		errs = append(errs, e.connection.CreateFunction(dialect.Prefix+name, anyCount, flags, e.adapt(name, f)))
	}
	return errors.Join(errs...)
}

func (e *engine) adapt(name string, f function) sqlite3.ScalarFunction {
	return func(result sqlite3.Context, given ...sqlite3.Value) {
		if f.quick != nil && f.tryQuick(result, given[0], given[1]) {
			return
		}
		e.arguments = slices.Grow(e.arguments[:0], len(given))[:len(given)]
		for i, argument := range given {
			if e.arguments[i] = e.argument(argument); !f.seesNull && e.arguments[i].IsNull() {
				return
			}
		}
		v, err := f.body(e, e.arguments)
		if err != nil && f.Most > 0 {
			err = fmt.Errorf("%s: %w", name, err)
		}
		switch {
		case err != nil:
			result.ResultError(e.fail(e.located(err)))
		case f.Condition && !v.IsNull():
			result.ResultBool(v.Bool())
		default:
			e.give(result, v)
		}
	}
}

func (f *function) tryQuick(result sqlite3.Context, a, b sqlite3.Value) bool {
	typeA, typeB := a.Type(), b.Type()
	if typeA != sqlite3.INTEGER && typeA != sqlite3.FLOAT || typeB != sqlite3.INTEGER && typeB != sqlite3.FLOAT {
		return false
	}
	computed, done := f.quick(a.Float(), b.Float(), typeA == sqlite3.INTEGER && typeB == sqlite3.INTEGER)
	if done {
		result.ResultFloat(computed)
	}
	return done
}

// argument counts the work that is about to be done on a value.
func (e *engine) argument(given sqlite3.Value) record.Value {
	v := valueOf(given, nil)
	switch kind := v.Kind(); {
	case kind == record.KindString:
		e.spend(len(v.Text()))
	case kind == record.KindDecimal:
		e.spend(checkpointWork / 16)
	case kind > record.KindString:
		e.spend(len(given.RawBlob()))
	}
	return v
}

func numberFunctions() map[string]function {
	all := map[string]function{
		"add": arithmetic('+'), "subtract": arithmetic('-'), "multiply": arithmetic('*'), "divide": arithmetic('/'),
		"MOD":    named(2, 2, arithmetic('%').body),
		"number": {body: ofNumber(func(n record.Value) (record.Value, error) { return n, nil })},
		"double": {body: ofNumber(func(n record.Value) (record.Value, error) { return record.Float(n.Float()), nil })},
		"ROUND":  named(1, 2, round(false)), "TRUNCATE": named(1, 2, round(true)),
		"FLOOR": named(1, 1, towards(-1)), "CEIL": named(1, 1, towards(1)), "CEILING": named(1, 1, towards(1)),
		"ABS": named(1, 1, ofNumber(func(n record.Value) (record.Value, error) {
			if number.Compare(n, record.Int(0)) < 0 {
				return number.Operator('-').Apply(record.Int(0), n)
			}
			return n, nil
		})),
		"cast_integer": {body: ofNumber(func(n record.Value) (record.Value, error) {
			whole, err := number.Whole(n)
			return record.Int(whole), err
		})},
		"cast_decimal": {body: castDecimal},
		"shown": {body: func(e *engine, arguments []record.Value) (record.Value, error) {
			return record.String(e.withScale(arguments[0], arguments[1].Int()).Text()), nil
		}},
		"single": {body: func(_ *engine, arguments []record.Value) (record.Value, error) {
			if arguments[0].Int() > 1 {
				return record.Null(), errSeveralRows
			}
			return arguments[0], nil
		}},
	}
	all["cast_double"] = all["double"]
	return all
}

// isBlank tells an empty cell, which is null wherever text is not wanted.
func isBlank(v record.Value) bool {
	return v.Kind() == record.KindString && strings.TrimSpace(v.Text()) == ""
}

// needNumber gives null for blank text.
func needNumber(v record.Value) (record.Value, error) {
	if v.IsNull() || isBlank(v) {
		return record.Null(), nil
	}
	return number.Need(v)
}

func ofNumber(compute func(record.Value) (record.Value, error)) body {
	return func(_ *engine, arguments []record.Value) (record.Value, error) {
		n, err := needNumber(arguments[0])
		if err != nil || n.IsNull() {
			return n, err
		}
		return compute(n)
	}
}

func arithmetic(operator number.Operator) function {
	quick := func(x, y float64, whole bool) (float64, bool) {
		if whole {
			return 0, false
		}
		return operator.OnShort(x, y)
	}
	return function{quick: quick, body: func(_ *engine, arguments []record.Value) (record.Value, error) {
		a, errA := needNumber(arguments[0])
		b, errB := needNumber(arguments[1])
		if err := cmp.Or(errA, errB); err != nil || a.IsNull() || b.IsNull() {
			return record.Null(), err
		}
		return operator.ApplyDecimal(a, b)
	}}
}

// wholeArgument gives otherwise if there is no such argument.
func wholeArgument(arguments []record.Value, index int, otherwise int64) (int64, error) {
	if index >= len(arguments) {
		return otherwise, nil
	}
	return number.Whole(arguments[index])
}

// rounding keeps a fraction one, so that ROUND(x * 100) / 100 does not divide integers.
func rounding(compute func(record.Value) (record.Value, error)) body {
	return ofNumber(func(n record.Value) (record.Value, error) {
		rounded, err := compute(n)
		if !number.IsWhole(n) {
			rounded = number.AsFraction(rounded)
		}
		return rounded, err
	})
}

func round(cut bool) body {
	return func(e *engine, arguments []record.Value) (record.Value, error) {
		places, err := wholeArgument(arguments, 1, 0)
		if err != nil {
			return record.Null(), err
		}
		e.spend(stepWork)
		return rounding(func(n record.Value) (record.Value, error) {
			if n.Kind() == record.KindInt && places >= 0 {
				return n, nil
			}
			return number.Round(n, places, cut)
		})(e, arguments)
	}
}

func towards(direction int) body {
	return rounding(func(n record.Value) (record.Value, error) {
		whole, err := number.Round(n, 0, true)
		if err != nil || number.Compare(n, whole) != direction {
			return whole, err
		}
		return number.Operator('+').Apply(whole, record.Int(int64(direction)))
	})
}

// castDecimal takes the value, and perhaps a precision and a scale.
func castDecimal(e *engine, arguments []record.Value) (record.Value, error) {
	return ofNumber(func(n record.Value) (record.Value, error) {
		if len(arguments) > 1 {
			scale, _ := wholeArgument(arguments, 2, 0)
			return number.Round(n, scale, false)
		}
		return number.AsFraction(n), nil
	})(e, arguments)
}

// withScale spells a number with so many decimal places, unless that would change it.
func (e *engine) withScale(v record.Value, scale int64) record.Value {
	if scale == 0 || !v.Kind().IsNumber() {
		return v
	}
	e.spend(stepWork + int(scale))
	if padded, err := number.Round(v, scale, false); err == nil && number.Compare(padded, v) == 0 {
		return padded
	}
	return v
}

// sum replaces the engine's, which would round long numbers and fail on large totals.
type sum struct {
	engine *engine
	name   string
	total  record.Value
	count  int64
}

func (s *sum) Step(result sqlite3.Context, given ...sqlite3.Value) { s.add(result, given[0], '+', 1) }
func (s *sum) Inverse(result sqlite3.Context, given ...sqlite3.Value) {
	s.add(result, given[0], '-', -1)
}

func (s *sum) add(result sqlite3.Context, given sqlite3.Value, operator number.Operator, count int64) {
	n, err := needNumber(s.engine.argument(given))
	if err == nil && !n.IsNull() {
		s.count += count
		s.total, err = operator.ApplyDecimal(s.total, n)
	}
	if err != nil {
		result.ResultError(s.engine.fail(fmt.Errorf("%s: %w", s.name, err)))
	}
}

func (s *sum) Value(result sqlite3.Context) {
	// The engine also asks when it drops a query that was stopped.
	if s.count > 0 && s.engine.job != nil {
		s.engine.give(result, s.total)
	}
}

type average struct{ sum }

func (a *average) Value(result sqlite3.Context) {
	if a.count == 0 || a.engine.job == nil {
		return
	}
	mean, err := number.Operator('/').ApplyDecimal(number.AsFraction(a.total), record.Int(a.count))
	if err != nil {
		result.ResultError(a.engine.fail(fmt.Errorf("%s: %w", a.name, err)))
		return
	}
	a.engine.give(result, mean)
}
