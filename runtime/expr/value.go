package expr

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/internal/javatext"
)

type kind uint8

const (
	kindNull kind = iota
	kindText
	kindBoolean
	kindWhole
	kindDecimal
	kindDate    // to the millisecond
	kindInstant // to the nanosecond
	// These two describe functions and operands, never values.
	kindNumber // whole or decimal
	kindAny
)

func (k kind) String() string {
	return [...]string{"null", "text", "true or false", "a whole number", "a decimal", "a date", "an instant", "a number", "anything"}[k]
}

// value is small enough to travel in registers. Its zero is null.
type value struct {
	text  string
	bits  int64 // a boolean, a whole number, a decimal's bits or a time's seconds
	nanos int32
	kind  kind
}

var null value

func text(s string) value     { return value{kind: kindText, text: s} }
func whole(n int64) value     { return value{kind: kindWhole, bits: n} }
func decimal(x float64) value { return value{kind: kindDecimal, bits: int64(math.Float64bits(x))} }

func boolean(b bool) value {
	if b {
		return value{kind: kindBoolean, bits: 1}
	}
	return value{kind: kindBoolean}
}

func textIf(s string, found bool) value {
	if !found {
		return null
	}
	return text(s)
}

// moment makes a date or an instant.
func moment(k kind, t time.Time) value {
	v := value{kind: k, bits: t.Unix(), nanos: int32(t.Nanosecond())}
	if k == kindDate {
		v.nanos -= v.nanos % 1e6
	}
	return v
}

func (v value) isNull() bool    { return v.kind == kindNull }
func (v value) isTrue() bool    { return v.kind == kindBoolean && v.bits != 0 }
func (v value) time() time.Time { return time.Unix(v.bits, int64(v.nanos)) }

// float is for whole numbers and decimals.
func (v value) float() float64 {
	if v.kind == kindWhole {
		return float64(v.bits)
	}
	return math.Float64frombits(uint64(v.bits))
}

// truncate is Java's cast to long, which saturates where Go's is undefined.
func truncate(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	case x <= math.MinInt64:
		return math.MinInt64
	default:
		return int64(x)
	}
}

var (
	printedDate = javatime.MustCompile("EEE MMM dd HH:mm:ss zzz yyyy")
	slashedDate = javatime.MustCompile("yyyy/MM/dd HH:mm:ss[.SSS]")
)

// textOf gives "" for null. Only a date needs the frame.
func (f *frame) textOf(v value) string {
	switch v.kind {
	case kindBoolean:
		return strconv.FormatBool(v.isTrue())
	case kindWhole:
		return strconv.FormatInt(v.bits, 10)
	case kindDecimal:
		return javatext.Double(v.float())
	case kindDate:
		return printedDate.Format(v.time().In(f.zone()))
	case kindInstant:
		return javatime.FormatInstant(v.time())
	default:
		return v.text
	}
}

func (f *frame) zone() *time.Location { return f.scope.Now().Location() }

// needsConversion also refuses, while compiling, a conversion that can never work.
func needsConversion(from, to kind, at *place) bool {
	switch {
	case from == to, to == kindAny, to == kindNumber && (from == kindWhole || from == kindDecimal):
		return false
	case from != kindText && to != kindText && (from == kindBoolean || to == kindBoolean):
		at.fail("expected %v, but this is %v", to, from)
	}
	return true
}

// convert gives null for text that is not a number, as NiFi does. Only dates need the frame.
func (f *frame) convert(v value, to kind, at *place) value {
	if v.isNull() || v.kind == to {
		return v
	}
	switch to {
	case kindText:
		return text(f.textOf(v))
	case kindBoolean:
		return boolean(strings.EqualFold(javatext.Trim(v.text), "true"))
	case kindDate, kindInstant:
		return moment(to, f.timeOf(v, to, at))
	}
	switch v.kind {
	case kindText:
		var err error
		v, err = parseNumber(javatext.Trim(v.text))
		at.check(err)
	case kindDate, kindInstant:
		v = whole(v.time().UnixMilli())
	}
	switch {
	case v.kind == kindDecimal && to == kindWhole:
		return whole(truncate(v.float()))
	case v.kind == kindWhole && to == kindDecimal:
		return decimal(v.float())
	default:
		return v
	}
}

func (f *frame) timeOf(v value, to kind, at *place) time.Time {
	if v.kind == kindDate || v.kind == kindInstant {
		return v.time()
	}
	if v.kind != kindText {
		return time.UnixMilli(f.convert(v, kindWhole, at).bits)
	}
	written := javatext.Trim(v.text)
	if milliseconds, err := strconv.ParseInt(written, 10, 64); err == nil {
		return time.UnixMilli(milliseconds)
	}
	for _, pattern := range []*javatime.Pattern{printedDate, slashedDate} {
		if to == kindInstant {
			break
		}
		if t, err := pattern.Parse(written, f.zone()); err == nil {
			return t
		}
	}
	t, err := javatime.ParseInstant(written)
	if err != nil && to == kindDate {
		at.fail("%.80q is not a date; read it with toDate and a pattern", written)
	}
	at.check(err)
	return t
}

var (
	hexadecimalSyntax = regexp.MustCompile(`^0[xX][[:xdigit:]]+$`)
	hexFloatSyntax    = regexp.MustCompile(`^0[xX][[:xdigit:].]+[pP][-+]?\d+$`)
)

// parseNumber reads decimal and hexadecimal numbers, Infinity and NaN. Anything else is null.
func parseNumber(written string) (value, error) {
	unsigned := written
	if written != "" && (written[0] == '-' || written[0] == '+') {
		unsigned = written[1:]
	}
	base := 10
	switch {
	case unsigned == "NaN":
		return decimal(math.NaN()), nil
	case unsigned == "Infinity":
		return parseDecimal(written), nil
	case unsigned == "" || unsigned[0] != '.' && !isDigit(unsigned[0]):
		return null, nil
	case !strings.ContainsFunc(unsigned, notDigit):
	case !strings.ContainsFunc(unsigned, notInDecimal):
		// NiFi wants a digit after the point, so that "1." and an identifier like "12e4" stay text.
		if _, fraction, _ := strings.Cut(unsigned, "."); fraction == "" || !isDigit(fraction[0]) {
			return null, nil
		}
		return parseDecimal(written), nil
	case hexFloatSyntax.MatchString(unsigned):
		return parseDecimal(written), nil
	case hexadecimalSyntax.MatchString(unsigned):
		base = 0
	default:
		return null, nil
	}
	n, err := strconv.ParseInt(written, base, 64)
	if err != nil {
		return null, fmt.Errorf("%.40s does not fit a 64-bit whole number", written)
	}
	return whole(n), nil
}

func parseDecimal(written string) value {
	x, err := strconv.ParseFloat(written, 64)
	if err != nil && !math.IsInf(x, 0) {
		return null
	}
	return decimal(x)
}

func notDigit(c rune) bool { return c < '0' || c > '9' }

func notInDecimal(c rune) bool {
	return notDigit(c) && c != '.' && c|0x20 != 'e' && c != '+' && c != '-'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
