package jolt

import (
	"math"
	"math/big"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

func isNumber(v record.Value) bool { return v.Kind().IsNumber() }

// toNumber also reads text.
func toNumber(r *Runner, v record.Value) (record.Value, bool) {
	r.spend(1 + v.Spelling()/bytesPerStep)
	return number.Of(v)
}

// toWhole drops a fraction. Unlike Java's, an integer never wraps around.
func toWhole(r *Runner, v record.Value) (record.Value, bool) {
	n, ok := toNumber(r, v)
	if !ok || number.IsWhole(n) {
		return n, ok
	}
	whole, err := number.Whole(n)
	return record.Int(whole), err == nil
}

func double(f float64) (record.Value, bool) {
	return record.Float(f), !math.IsInf(f, 0) && !math.IsNaN(f)
}

func toDouble(r *Runner, v record.Value) (record.Value, bool) {
	if n, ok := toNumber(r, v); ok {
		return double(n.Float())
	}
	return none()
}

func absolute(r *Runner, v record.Value) (record.Value, bool) {
	n, ok := toNumber(r, v)
	if !ok {
		return none()
	} else if n.Kind() == record.KindFloat {
		return double(math.Abs(n.Float()))
	}
	return record.Number(strings.TrimPrefix(n.Text(), "-"))
}

// extreme finds the least number for a sign of -1, and the greatest for 1.
func extreme(sign int) function {
	return func(r *Runner, arguments []record.Value) (best record.Value, found bool) {
		all, isList := r.spread(arguments)
		if !isList {
			return all[0], isNumber(all[0])
		}
		for _, v := range all {
			if n, ok := toNumber(r, v); ok && (!found || number.Compare(n, best)*sign > 0) {
				best, found = n, true
			}
		}
		return best, found
	}
}

func compute(operator number.Operator, a, b record.Value) record.Value {
	result, err := operator.Apply(a, b)
	if err != nil {
		stop(hostabi.Invalid, "%v", err)
	}
	return result
}

// total adds up the values that convert, and counts them.
func (r *Runner) total(all []record.Value, convert conversion) (total record.Value, count int) {
	total, _ = convert(r, record.Int(0))
	for _, v := range all {
		if n, ok := convert(r, v); ok {
			total, count = compute('+', total, n), count+1
		}
	}
	return total, count
}

func sum(convert conversion) function {
	return func(r *Runner, all []record.Value) (record.Value, bool) {
		total, _ := r.total(all, convert)
		return total, true
	}
}

func average(r *Runner, all []record.Value) (record.Value, bool) {
	total, count := r.total(all, toDouble)
	return double(total.Float() / float64(count))
}

func subtract(accepts func(record.Value) bool, convert conversion) function {
	return func(r *Runner, all []record.Value) (record.Value, bool) {
		if len(all) != 2 || !accepts(all[0]) || !accepts(all[1]) {
			return none()
		}
		a, hasFirst := convert(r, all[0])
		b, hasSecond := convert(r, all[1])
		if !hasFirst || !hasSecond {
			return none()
		}
		return compute('-', a, b), true
	}
}

func divide(r *Runner, all []record.Value) (record.Value, bool) {
	if len(all) != 2 {
		return none()
	}
	a, hasFirst := toDouble(r, all[0])
	b, hasSecond := toDouble(r, all[1])
	if !hasFirst || !hasSecond {
		return none()
	}
	return double(a.Float() / b.Float())
}

// divideAndRound rounds the exact value of the binary quotient, halves away from zero.
func divideAndRound(r *Runner, all []record.Value) (record.Value, bool) {
	const beyondAnyDouble, cost = 400, 64
	quotient, ok := divide(r, all[1:])
	if !ok || !isInt(all[0]) {
		return none()
	}
	r.spend(cost)
	places := min(max(all[0].Int(), -beyondAnyDouble), beyondAnyDouble)
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(max(places, -places)), nil))
	if places < 0 {
		scale.Inv(scale)
	}
	exact := new(big.Rat).SetFloat64(quotient.Float())
	exact.SetString(exact.Mul(exact, scale).FloatString(0))
	rounded, _ := exact.Quo(exact, scale).Float64()
	return double(rounded)
}
