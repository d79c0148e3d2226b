// Package number compares and computes with the numbers in records, for RecordPath and SQL.
//
// Integers stay integers and fractions are doubles, as in NiFi. A number with more digits than a
// double holds is worked on exactly.
package number

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

// maxDigits bounds the length and the exponent of a number in exact arithmetic.
const maxDigits = 1000

var (
	errDivision = errors.New("division by zero")
	errTooLong  = fmt.Errorf("a number has more digits than the limit of %d", maxDigits)
	errRange    = errors.New("the result is too large for a number")

	typed = regexp.MustCompile(`^(?:(-)|\+)?(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)
)

// Of converts text, also as people type it (+1, 007, .5), and gives a time in milliseconds since 1970.
func Of(v record.Value) (record.Value, bool) {
	switch kind := v.Kind(); {
	case kind.IsNumber():
		return v, true
	case kind.IsTemporal():
		return record.Int(v.Time().UnixMilli()), true
	case kind != record.KindString:
		return v, false
	}
	text := strings.TrimSpace(v.Text())
	if n, ok := record.Number(text); ok {
		return n, true
	}
	if text == "" || text[0] > '9' || len(text) > maxDigits {
		return v, false
	}
	parts := typed.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return v, false
	}
	whole := cmp.Or(strings.TrimLeft(parts[2], "0"), "0")
	return record.Number(parts[1] + strings.TrimSuffix(whole+"."+parts[3], ".") + parts[4])
}

// Need is Of with an error that shows the value.
func Need(v record.Value) (record.Value, error) {
	n, ok := Of(v)
	if !ok {
		return n, fmt.Errorf("%s is not a number", record.Quote(v.Text()))
	}
	return n, nil
}

// Whole converts as Of does, and drops any fraction. It fails outside 64 bits.
func Whole(v record.Value) (int64, error) {
	n, err := Need(v)
	if err == nil && n.Kind() != record.KindInt {
		n, err = Round(n, 0, true)
		n, _ = record.Number(strings.TrimSuffix(n.Text(), ".0"))
	}
	if err == nil && n.Kind() != record.KindInt {
		err = fmt.Errorf("%s does not fit in 64 bits", record.Quote(v.Text()))
	}
	return n.Int(), err
}

// IsLong reports whether a decimal would change by passing through a double.
func IsLong(n record.Value) bool {
	if n.Kind() != record.KindDecimal {
		return false
	}
	text := n.Text()
	if len(text) <= 15 && !strings.ContainsAny(text, "eE") {
		return false
	}
	return IsWhole(n) || !bytes.Equal(AppendKey(nil, n), AppendKey(nil, record.Float(n.Float())))
}

// IsWhole reports whether a value is a number that is spelt as an integer.
func IsWhole(n record.Value) bool {
	return n.Kind() == record.KindInt || n.Kind() == record.KindDecimal && !strings.ContainsAny(n.Text(), ".eE")
}

// AsFraction spells a whole number as a fraction, so that dividing it keeps the remainder.
// Any other value stays as it is.
func AsFraction(n record.Value) record.Value {
	if IsWhole(n) {
		n, _ = record.Number(n.Text() + ".0")
	}
	return n
}

// outgrowsDouble is IsLong, for integers too.
func outgrowsDouble(n record.Value) bool {
	return n.Kind() == record.KindInt && (n.Int() > 1<<53 || n.Int() < -1<<53) || IsLong(n)
}

// Compare orders two numbers exactly.
func Compare(a, b record.Value) int {
	if a.Kind() == record.KindInt && b.Kind() == record.KindInt {
		return cmp.Compare(a.Int(), b.Int())
	}
	if order := cmp.Compare(a.Float(), b.Float()); order != 0 && !isSingle(a) && !isSingle(b) {
		return order
	}
	var first, second [48]byte
	return bytes.Compare(AppendKey(first[:0], a), AppendKey(second[:0], b))
}

// isSingle reports whether a float may have only 32 bits, so that its digits say what it means.
func isSingle(n record.Value) bool {
	return n.Kind() == record.KindFloat && float64(float32(n.Float())) == n.Float()
}

// AppendKey adds bytes that sort as the numbers do, and of which none starts another.
func AppendKey(dst []byte, n record.Value) []byte {
	const negativeInfinity, negative, zero, positive, positiveInfinity, notANumber = 0, 1, 2, 3, 4, 5
	var buffer [32]byte
	text := n.AppendText(buffer[:0])
	switch string(text) {
	case "-Infinity":
		return append(dst, negativeInfinity)
	case "Infinity":
		return append(dst, positiveInfinity)
	case "NaN":
		return append(dst, notANumber)
	}
	text, isNegative := bytes.CutPrefix(text, []byte("-"))
	var exponent int64
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, _ = strconv.ParseInt(string(text[at+1:]), 10, 48) // what is beyond becomes the nearest
		text = text[:at]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	digits := bytes.TrimLeft(append(whole, fraction...), "0")
	exponent += int64(len(digits) - len(fraction))
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return append(dst, zero)
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint64(append(dst, positive), uint64(exponent)^1<<63)
	dst = append(append(dst, digits...), 0)
	if isNegative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		dst[start] = negative
	}
	return dst
}

// Operator is one of + - * / %.
type Operator byte

// Apply computes with two numbers. Dividing integers drops the remainder, and an integer that
// outgrows 64 bits keeps its digits.
func (o Operator) Apply(a, b record.Value) (record.Value, error) {
	if (o == '/' || o == '%') && b.Float() == 0 && !IsLong(b) {
		return record.Null(), errDivision
	}
	switch {
	case a.Kind() == record.KindInt && b.Kind() == record.KindInt:
		x, y := a.Int(), b.Int()
		if math.Abs(o.onDoubles(float64(x), float64(y))) < 1<<62 {
			return record.Int(o.Wrapping(x, y)), nil
		}
	case !outgrowsDouble(a) && !outgrowsDouble(b):
		result := o.onDoubles(a.Float(), b.Float())
		if math.IsInf(result, 0) {
			return record.Null(), errRange
		}
		return record.Float(result), nil
	}
	return o.exactly(a, b)
}

// ApplyDecimal is Apply, except that it tries OnShort for fractions.
func (o Operator) ApplyDecimal(a, b record.Value) (record.Value, error) {
	if (a.Kind() != record.KindInt || b.Kind() != record.KindInt) && !IsLong(a) && !IsLong(b) {
		if result, isShort := o.OnShort(a.Float(), b.Float()); isShort {
			return record.Float(result), nil
		}
	}
	return o.Apply(a, b)
}

// OnShort computes by the digits of short fractions, so that 0.1 + 0.2 gives 0.3. They are scaled
// to whole numbers, on which doubles are exact.
func (o Operator) OnShort(a, b float64) (result float64, isShort bool) {
	x, scaleX := scaled(a)
	y, scaleY := scaled(b)
	scale := scaleX * scaleY
	if scale == 0 || y == 0 {
		return 0, false
	} else if o != '*' {
		scale = max(scaleX, scaleY)
		x, y = x*(scale/scaleX), y*(scale/scaleY)
	}
	result = o.onDoubles(x, y)
	isShort = IsShort(x) && IsShort(y) && IsShort(result)
	if o != '/' {
		result /= scale
	}
	return result, isShort
}

// IsShort is true of the whole numbers whose digits a double keeps wherever the point is.
func IsShort(whole float64) bool { return math.Abs(whole) < 1e15 }

// scaled gives a number as a whole one over a power of ten, which is 0 if there is none.
func scaled(f float64) (whole, scale float64) {
	const mostScale = 1e11 // the product of two is still exact
	for scale = 1; scale <= mostScale; scale *= 10 {
		if whole = math.Round(f * scale); whole/scale == f {
			return whole, scale
		}
	}
	return 0, 0
}

// Wrapping computes as Java does with longs. The divisor must not be zero.
func (o Operator) Wrapping(x, y int64) int64 {
	if o == '%' {
		return x % y
	}
	return basic(o, x, y)
}

func (o Operator) onDoubles(x, y float64) float64 {
	if o == '%' {
		return math.Mod(x, y)
	}
	return basic(o, x, y)
}

func basic[T int64 | float64](o Operator, x, y T) T {
	switch o {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	default:
		return x / y
	}
}

func (o Operator) exactly(a, b record.Value) (record.Value, error) {
	x, errA := fraction(a)
	y, errB := fraction(b)
	if err := cmp.Or(errA, errB); err != nil {
		return record.Null(), err
	}
	result := new(big.Rat)
	switch {
	case o == '+':
		result.Add(x, y)
	case o == '-':
		result.Sub(x, y)
	case o == '*':
		result.Mul(x, y)
	case o == '%':
		result.Sub(x, result.Mul(truncate(result.Quo(x, y)), y))
	case IsWhole(a) && IsWhole(b):
		truncate(result.Quo(x, y))
	default:
		result.Quo(x, y)
	}
	places, ends := result.FloatPrec()
	if !ends {
		const significant, bitsPerDigit = 34, 3
		places = significant + max(0, result.Denom().BitLen()-result.Num().BitLen())/bitsPerDigit
	} else if !IsWhole(a) || !IsWhole(b) {
		places = max(places, 1)
	}
	return spelt(result, places), nil
}

func fraction(n record.Value) (*big.Rat, error) {
	text := n.Text()
	_, exponent, _ := strings.Cut(strings.ToLower(text[:min(len(text), maxDigits)]), "e")
	if power, _ := strconv.Atoi(cmp.Or(exponent, "0")); len(text) > maxDigits || power > maxDigits || power < -maxDigits {
		return nil, errTooLong
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, fmt.Errorf("%s is not a finite number", text)
	}
	return exact, nil
}

func truncate(x *big.Rat) *big.Rat { return x.SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

func spelt(x *big.Rat, places int) record.Value {
	n, _ := record.Number(x.FloatString(places))
	return n
}

// Round keeps so many places after the point, or before it if places is negative. Halves go away
// from zero, unless it is to cut off the rest. It goes by a double's digits, so 1.005 gives 1.01.
func Round(n record.Value, places int64, cut bool) (record.Value, error) {
	whole, scale := scaled(n.Float())
	unit := math.Pow10(int(max(0, min(places, maxDigits))))
	if places < 0 || scale == 0 || !IsShort(max(1, math.Abs(whole))*unit) || IsLong(n) {
		return roundExactly(n, places, cut)
	}
	rounded := math.Round(whole * unit / scale)
	if cut {
		rounded = math.Trunc(whole * unit / scale)
	}
	n, _ = record.Number(strconv.FormatFloat(rounded/unit+0, 'f', int(places), 64)) // adding 0 drops the sign of -0
	return n, nil
}

func roundExactly(n record.Value, places int64, cut bool) (record.Value, error) {
	x, err := fraction(n)
	if err != nil || places > maxDigits || places < -maxDigits {
		return record.Null(), cmp.Or(err, errTooLong)
	}
	scale, _ := new(big.Rat).SetString("1e" + strconv.FormatInt(places, 10))
	if x.Mul(x, scale); !cut {
		x.Add(x, big.NewRat(int64(x.Sign()), 2))
	}
	return spelt(x.Quo(truncate(x), scale), int(max(places, 0))), nil
}
