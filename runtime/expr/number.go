package expr

import (
	"math"
	"strconv"
	"strings"
)

func numberFunctions() map[string]function {
	return map[string]function{
		"toNumber":  {subject: kindWhole, result: kindWhole, build: unchanged},
		"toDecimal": {subject: kindDecimal, result: kindDecimal, build: unchanged},
		"plus":      arithmetic(add[int64], add[float64], false),
		"minus":     arithmetic(subtract[int64], subtract[float64], false),
		"multiply":  arithmetic(multiply[int64], multiply[float64], false),
		"divide":    arithmetic(divide[int64], divide[float64], true),
		"mod":       arithmetic(func(a, b int64) int64 { return a % b }, math.Mod, true),
		"toRadix":   {subject: kindWhole, parameters: takes(kindWhole, kindWhole), optional: 1, result: kindText, build: plain(toRadix)},
		"fromRadix": {subject: kindText, parameters: takes(kindWhole), result: kindWhole, build: plain(fromRadix)},
		"math":      {subject: kindNumber, parameters: takes(kindText, kindNumber), optional: 1, result: kindNumber, build: buildMath},
	}
}

func add[N int64 | float64](a, b N) N      { return a + b }
func subtract[N int64 | float64](a, b N) N { return a - b }
func multiply[N int64 | float64](a, b N) N { return a * b }
func divide[N int64 | float64](a, b N) N   { return a / b }

// arithmetic stays whole, wrapping at 64 bits, unless either side is a decimal.
func arithmetic(wholes func(a, b int64) int64, decimals func(a, b float64) float64, divides bool) function {
	return function{subject: kindNumber, parameters: takes(kindNumber), result: kindNumber, build: plain(func(f *frame, c *call, a value) value {
		b := c.argument(f, 0)
		switch {
		case b.isNull():
			return null
		case a.kind == kindDecimal || b.kind == kindDecimal:
			return decimal(decimals(a.float(), b.float()))
		case divides && b.bits == 0:
			c.fail("division by zero")
		}
		return whole(wholes(a.bits, b.bits))
	})}
}

func (c *call) radix(f *frame) (radix int, present bool) {
	v := c.argument(f, 0)
	if !v.isNull() && (v.bits < 2 || v.bits > 36) {
		c.fail("the base must be from 2 to 36, not %d", v.bits)
	}
	return int(v.bits), !v.isNull()
}

func toRadix(f *frame, c *call, v value) value {
	radix, present := c.radix(f)
	if !present {
		return null
	}
	written := strconv.FormatInt(v.bits, radix)
	zeros := c.repeated("0", max(c.argument(f, 1).bits, 0)-int64(len(written)))
	if digits, negative := strings.CutPrefix(written, "-"); negative {
		return text("-" + zeros + digits)
	}
	return text(zeros + written)
}

func fromRadix(f *frame, c *call, v value) value {
	radix, present := c.radix(f)
	if !present {
		return null
	}
	n, err := strconv.ParseInt(v.text, radix, 64)
	if err != nil {
		c.fail("%.80q is not a 64-bit whole number in base %d", v.text, radix)
	}
	return whole(n)
}
