package record

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// Number makes a KindInt or a KindDecimal that keeps its spelling. It accepts
// only JSON's grammar, so 007, +1 and 1. are not numbers.
func Number(text string) (Value, bool) {
	end, kind := scanNumber(text, 0)
	if kind == KindNull || end != len(text) {
		return Value{}, false
	}
	return Value{kind: kind, text: text}, true
}

// Guess types text from a format that has no types: as a [Number], as true or
// false, or else as a string. Each keeps its spelling. A bare exponent, as in
// the part number 12E3, is a string.
func Guess(text string) Value {
	v := Value{kind: GuessKind(text), text: text}
	if v.kind == KindBool && len(text) == len("true") {
		v.number = 1
	}
	return v
}

// GuessKind is the kind that [Guess] gives.
func GuessKind(text string) Kind {
	if end, kind := scanNumber(text, 0); end == len(text) && kind != KindNull && (kind == KindInt || !hasBareExponent(text)) {
		return kind
	}
	switch text {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return KindBool
	}
	return KindString
}

func hasBareExponent(number string) bool {
	at := skipDigits(number, 1)
	return at < len(number) && number[at] != '.' && isDigit(number[at+1])
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(text string, at int) int {
	for at < len(text) && isDigit(text[at]) {
		at++
	}
	return at
}

// scanNumber finds the end of the JSON number at start. Its kind is KindNull
// if a digit is lacking at that end.
func scanNumber(text string, start int) (int, Kind) {
	first := start
	if first < len(text) && text[first] == '-' {
		first++
	}
	at := skipDigits(text, first)
	if at == first {
		return at, KindNull
	} else if text[first] == '0' {
		at = first + 1
	}
	whole := at
	if at < len(text) && text[at] == '.' {
		if at = skipDigits(text, at+1); at == whole+1 {
			return at, KindNull
		}
	}
	if at < len(text) && text[at]|0x20 == 'e' {
		if at++; at < len(text) && (text[at] == '+' || text[at] == '-') {
			at++
		}
		exponent := at
		if at = skipDigits(text, at); at == exponent {
			return at, KindNull
		}
	}
	const largest = "9223372036854775807"
	if digits := text[first:at]; at != whole || len(digits) > len(largest) ||
		len(digits) == len(largest) && digits > largest && text[start:at] != "-9223372036854775808" {
		return at, KindDecimal
	}
	return at, KindInt
}

// appendFloat writes the shortest digits that read back the same, always with
// a point, and with Java's exponent if that is allowed.
func (v Value) appendFloat(dst []byte, scientific bool) []byte {
	f, bits, start := v.Float(), 64, len(dst)
	if v.form&formSingle != 0 {
		bits = 32
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case scientific && f != 0 && (size < 1e-3 || size >= 1e7):
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, bits), "e")
		power, _ := strconv.ParseInt(exponent, 10, 64)
		return strconv.AppendInt(append(withPoint(append(dst, digits...), start), 'E'), power, 10)
	}
	return withPoint(strconv.AppendFloat(dst, f, 'f', -1, bits), start)
}

func withPoint(dst []byte, start int) []byte {
	if bytes.IndexByte(dst[start:], '.') < 0 {
		return append(dst, ".0"...)
	}
	return dst
}

// maxExponent bounds the zeros that an exponent may be turned into.
const maxExponent = 1000

// numeral is a number in decimal notation, taken apart.
type numeral struct {
	negative bool
	// whole has no leading zeros, and so is empty below 1.
	whole, fraction string
}

// parseNumeral also takes what people type: +1, 007, .5 and 5. are numbers.
func parseNumeral(text string) (n numeral, ok bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	end := skipDigits(text, 0)
	if n.whole, text = text[:end], text[end:]; text != "" && text[0] == '.' {
		end = skipDigits(text, 1)
		n.fraction, text = text[1:end], text[end:]
	}
	if n.whole == "" && n.fraction == "" {
		return n, false
	}
	if text != "" {
		exponent, err := strconv.Atoi(text[1:])
		if text[0]|0x20 != 'e' || err != nil || exponent > maxExponent || exponent < -maxExponent {
			return n, false
		}
		digits, point := n.whole+n.fraction, len(n.whole)+exponent
		digits = strings.Repeat("0", max(0, -point)) + digits + strings.Repeat("0", max(0, point-len(digits)))
		n.whole, n.fraction = digits[:max(0, point)], digits[max(0, point):]
	}
	for n.whole != "" && n.whole[0] == '0' {
		n.whole = n.whole[1:]
	}
	return n, true
}

// value spells n by JSON's grammar.
func (n numeral) value() Value {
	text := n.whole
	if text == "" {
		text = "0"
	}
	if n.fraction != "" {
		text += "." + n.fraction
	}
	if n.negative {
		text = "-" + text
	}
	number, _ := Number(text)
	return number
}
