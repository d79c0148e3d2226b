package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/bits"

	"github.com/weirflow/weir/runtime/expr/internal/rounded"
)

// method is one of java.lang.Math's, in its forms for whole numbers and for decimals.
type method struct {
	binary   bool
	wholes   func(a, b int64) (int64, error)
	decimals func(a, b float64) value
}

func unary(apply func(float64) float64) method {
	return method{decimals: func(a, _ float64) value { return decimal(apply(a)) }}
}

func binary(apply func(a, b float64) float64) method {
	return method{binary: true, decimals: func(a, b float64) value { return decimal(apply(a, b)) }}
}

func (m method) forWholes(apply func(a, b int64) int64) method {
	m.wholes = func(a, b int64) (int64, error) { return apply(a, b), nil }
	return m
}

var errOverflow = errors.New("the result overflows")

// exact declares a method of whole numbers that fails rather than wrap.
func exact(binary bool, apply func(result, a, b *big.Int) *big.Int) method {
	return method{binary: binary, wholes: func(a, b int64) (int64, error) {
		result := apply(new(big.Int), big.NewInt(a), big.NewInt(b))
		if !result.IsInt64() {
			return 0, errOverflow
		}
		return result.Int64(), nil
	}}
}

// division rounds the quotient down (-1), toward zero (0) or up (1).
func division(direction int64, wantRemainder, mayWrap bool) method {
	return method{binary: true, wholes: func(a, b int64) (int64, error) {
		if b == 0 {
			return 0, errors.New("division by zero")
		}
		if a == math.MinInt64 && b == -1 && !mayWrap {
			return 0, errOverflow
		}
		quotient := a / b
		if negative := (a < 0) != (b < 0); a%b != 0 && negative == (direction < 0) {
			quotient += direction
		}
		if wantRemainder {
			return a - quotient*b, nil
		}
		return quotient, nil
	}}
}

var methods = map[string]method{
	"abs":  unary(math.Abs).forWholes(func(a, _ int64) int64 { return max(a, -a) }),
	"max":  binary(func(a, b float64) float64 { return max(a, b) }).forWholes(func(a, b int64) int64 { return max(a, b) }),
	"min":  binary(func(a, b float64) float64 { return min(a, b) }).forWholes(func(a, b int64) int64 { return min(a, b) }),
	"ceil": unary(math.Ceil), "floor": unary(math.Floor), "rint": unary(math.RoundToEven),
	"round": method{decimals: func(a, _ float64) value { return whole(roundHalfUp(a)) }}.forWholes(func(a, _ int64) int64 { return a }),
	"sqrt":  unary(math.Sqrt), "cbrt": unary(rounded.Cbrt), "pow": binary(rounded.Pow), "hypot": binary(rounded.Hypot),
	"exp": unary(rounded.Exp), "expm1": unary(math.Expm1),
	"log": unary(rounded.Log), "log10": unary(rounded.Log10), "log1p": unary(math.Log1p),
	"sin": unary(rounded.Sin), "cos": unary(rounded.Cos), "tan": unary(rounded.Tan),
	"asin": unary(rounded.Asin), "acos": unary(rounded.Acos), "atan2": binary(rounded.Atan2),
	"atan": unary(func(a float64) float64 { return rounded.Atan2(a, 1) }),
	"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
	"toDegrees":     unary(func(a float64) float64 { return a * (180 / math.Pi) }),
	"toRadians":     unary(func(a float64) float64 { return a * (math.Pi / 180) }),
	"signum":        unary(signum),
	"copySign":      binary(math.Copysign),
	"IEEEremainder": binary(math.Remainder),
	"scalb":         binary(func(a, b float64) float64 { return math.Ldexp(a, int(min(max(truncate(b), -4096), 4096))) }),
	"nextAfter":     binary(math.Nextafter),
	"nextUp":        unary(func(a float64) float64 { return math.Nextafter(a, math.Inf(1)) }),
	"nextDown":      unary(func(a float64) float64 { return math.Nextafter(a, math.Inf(-1)) }),
	"ulp":           unary(ulp),
	"getExponent":   {decimals: func(a, _ float64) value { return whole(exponent(a)) }},

	"addExact":       exact(true, (*big.Int).Add),
	"subtractExact":  exact(true, (*big.Int).Sub),
	"multiplyExact":  exact(true, (*big.Int).Mul),
	"absExact":       exact(false, func(result, a, _ *big.Int) *big.Int { return result.Abs(a) }),
	"negateExact":    exact(false, func(result, a, _ *big.Int) *big.Int { return result.Neg(a) }),
	"incrementExact": exact(false, func(result, a, _ *big.Int) *big.Int { return result.Add(a, big.NewInt(1)) }),
	"decrementExact": exact(false, func(result, a, _ *big.Int) *big.Int { return result.Sub(a, big.NewInt(1)) }),
	"multiplyHigh":   exact(true, func(result, a, b *big.Int) *big.Int { return result.Rsh(result.Mul(a, b), 64) }),
	"unsignedMultiplyHigh": method{binary: true}.forWholes(func(a, b int64) int64 {
		high, _ := bits.Mul64(uint64(a), uint64(b))
		return int64(high)
	}),
	"toIntExact": {wholes: func(a, _ int64) (int64, error) {
		if a < math.MinInt32 || a > math.MaxInt32 {
			return 0, errOverflow
		}
		return a, nil
	}},
	"divideExact": division(0, false, false),
	"floorDiv":    division(-1, false, true), "floorDivExact": division(-1, false, false), "floorMod": division(-1, true, true),
	"ceilDiv": division(1, false, true), "ceilDivExact": division(1, false, false), "ceilMod": division(1, true, true),
}

func roundHalfUp(a float64) int64 {
	below := math.Floor(a)
	if a-below >= 0.5 {
		below++
	}
	return truncate(below)
}

func signum(a float64) float64 {
	if a == 0 || math.IsNaN(a) {
		return a
	}
	return math.Copysign(1, a)
}

func exponent(a float64) int64 { return int64(math.Float64bits(a)>>52&0x7ff) - 1023 }

func ulp(a float64) float64 {
	if math.IsNaN(a) || math.IsInf(a, 0) {
		return math.Abs(a)
	}
	return math.Ldexp(1, int(max(exponent(a), -1022))-52)
}

func buildMath(c *call) step {
	hasSecond := len(c.arguments) > 1
	chosen := uncached(func(name string) (method, error) {
		m, known := methods[name]
		switch {
		case !known:
			return m, fmt.Errorf("unknown method %.40q%s", name, Suggestion(name, maps.Keys(methods)))
		case m.binary && !hasSecond:
			return m, fmt.Errorf("%s needs a second number", name)
		case !m.binary && hasSecond:
			return m, fmt.Errorf("%s takes no second number", name)
		}
		return m, nil
	}).argument(c, 0)
	return func(f *frame, a value) value {
		m, present := chosen.get(f)
		b := whole(0)
		if hasSecond {
			b = c.argument(f, 1)
		}
		switch {
		case !present || b.isNull():
			return null
		case m.wholes != nil && a.kind == kindWhole && b.kind == kindWhole:
			result, err := m.wholes(a.bits, b.bits)
			c.check(err)
			return whole(result)
		case m.decimals == nil:
			c.fail("this method takes whole numbers; convert with toNumber()")
		}
		return m.decimals(a.float(), b.float())
	}
}
