package jsonpath

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/javatext"
)

type predicate func(w *work, current *Value) bool

func (p *parser) anyOf() predicate {
	return p.joined("||", true, func() predicate { return p.joined("&&", false, p.condition) })
}

// joined reads terms between operators. The first term to give decisive settles the whole.
func (p *parser) joined(operator string, decisive bool, term func() predicate) predicate {
	terms := []predicate{term()}
	for p.take(operator) {
		terms = append(terms, term())
	}
	return func(w *work, current *Value) bool {
		for _, term := range terms {
			if w.spend(1); term(w, current) == decisive {
				return decisive
			}
		}
		return !decisive
	}
}

func (p *parser) condition() predicate {
	defer p.nest()()
	if p.take("!") {
		inner := p.condition()
		return func(w *work, current *Value) bool { return !inner(w, current) }
	}
	if p.take("(") {
		inner := p.anyOf()
		p.expect(")")
		return inner
	}
	left := p.operand()
	if p.sees(")]&|") {
		return func(w *work, current *Value) bool { return left(w, current) != nil }
	}
	operator := p.span("<>=!~")
	if operator == "" {
		operator = strings.ToLower(p.span("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
	}
	if operator == "=~" {
		return p.regexMatch(left)
	}
	compare, known := operators[operator]
	if !known {
		p.fail("expected an operator such as ==, <, =~ or in")
	}
	right := p.operand()
	return func(w *work, current *Value) bool { return compare(w, left(w, current), right(w, current)) }
}

func (p *parser) regexMatch(subject operand) predicate {
	if !p.sees("/") {
		p.fail("expected a regular expression between slashes")
	}
	pattern := p.delimited()
	if flags := p.span("idmsuxU"); flags != "" {
		pattern = "(?" + flags + ")" + pattern
	}
	re, err := javaregex.Compile(pattern)
	if err != nil {
		p.fail("%v", err)
	}
	return func(w *work, current *Value) bool {
		matches := func(v *Value) bool {
			if v == nil || !v.IsScalar() || v.IsNull() {
				return false
			}
			// A pattern can cost far more than its text's length suggests.
			w.spend(16 + len(v.text))
			matched, err := re.MatchString(v.text, w.pacer)
			if err != nil {
				stop(err)
			}
			return matched
		}
		v := subject(w, current)
		return matches(v) || is(v, kindArray) && slices.ContainsFunc(w.open(v), matches)
	}
}

// operators compare two operands, either of which may be nil.
var operators = map[string]func(w *work, a, b *Value) bool{
	"==":  (*work).equal,
	"!=":  func(w *work, a, b *Value) bool { return !w.equal(a, b) },
	"===": (*work).identical,
	"!==": func(w *work, a, b *Value) bool { return !w.identical(a, b) },
	"<":   ordered(-1, -1),
	"<=":  ordered(-1, 0),
	">":   ordered(1, 1),
	">=":  ordered(0, 1),
	"in":  func(w *work, a, b *Value) bool { return w.holds(b, a) },
	"nin": func(w *work, a, b *Value) bool { return !w.holds(b, a) },
	"contains": func(w *work, a, b *Value) bool {
		if is(a, kindString) && is(b, kindString) {
			w.spend(len(a.text) / bytesPerStep)
			return strings.Contains(a.text, b.text)
		}
		return w.holds(a, b)
	},
	"subsetof": overlap(func(shared, all int) bool { return shared == all }),
	"anyof":    overlap(func(shared, _ int) bool { return shared > 0 }),
	"noneof":   overlap(func(shared, _ int) bool { return shared == 0 }),
	"all": func(w *work, a, b *Value) bool {
		return overlap(func(shared, all int) bool { return shared == all })(w, b, a)
	},
	"size": func(w *work, a, b *Value) bool {
		size, ok := w.size(a)
		return ok && w.identical(integer(size), b)
	},
	"empty": func(w *work, a, b *Value) bool {
		size, ok := w.size(a)
		return ok && is(b, kindBoolean) && b.text == strconv.FormatBool(size == 0)
	},
	"exists": func(_ *work, a, b *Value) bool {
		return is(b, kindBoolean) && b.text == strconv.FormatBool(a != nil)
	},
}

func is(v *Value, k kind) bool { return v != nil && v.kind == k }

func (w *work) size(v *Value) (size int, ok bool) {
	if is(v, kindString) {
		w.spend(len(v.text) / bytesPerStep)
		return javatext.Length(v.text), true
	}
	if v == nil || v.IsScalar() {
		return 0, false
	}
	return len(w.open(v)), true
}

func (w *work) holds(array, v *Value) bool {
	return is(array, kindArray) && slices.ContainsFunc(w.open(array), func(element *Value) bool { return w.equal(v, element) })
}

// overlap judges two arrays by how many elements of the first are in the second.
func overlap(judge func(shared, all int) bool) func(w *work, a, b *Value) bool {
	return func(w *work, a, b *Value) bool {
		if !is(a, kindArray) || !is(b, kindArray) {
			return false
		}
		shared := 0
		for _, element := range w.open(a) {
			if w.holds(b, element) {
				shared++
			}
		}
		return judge(shared, len(a.children))
	}
}

func ordered(least, most int) func(w *work, a, b *Value) bool {
	return func(w *work, a, b *Value) bool {
		if a == nil || !is(b, a.kind) || a.kind != kindString && a.kind != kindNumber {
			return false
		}
		w.spend((len(a.text) + len(b.text)) / bytesPerStep)
		order := strings.Compare(a.text, b.text)
		if a.kind == kindNumber {
			order, _ = compareNumbers(a.text, b.text)
		}
		return least <= order && order <= most
	}
}

// compareNumbers is exact for 64-bit integers, which a float would round.
func compareNumbers(a, b string) (order int, ok bool) {
	if x, err := strconv.ParseInt(a, 10, 64); err == nil {
		if y, err := strconv.ParseInt(b, 10, 64); err == nil {
			return cmp.Compare(x, y), true
		}
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if x == y && isLongInteger(a) && isLongInteger(b) && len(a) == len(b) {
		return strings.Compare(a, b) * cmp.Compare(x, 0), true
	}
	return cmp.Compare(x, y), errX == nil && errY == nil
}

func isLongInteger(digits string) bool {
	return len(digits) > 18 && strings.Trim(digits, "-0123456789") == ""
}

func (w *work) identical(a, b *Value) bool { return a != nil && is(b, a.kind) && w.equal(a, b) }

// equal lets a string equal the number that it spells.
func (w *work) equal(a, b *Value) bool {
	if a == nil || b == nil {
		return false
	}
	w.spend(1 + (len(a.text)+len(b.text))/bytesPerStep)
	switch {
	case a.kind == kindNumber && (b.kind == kindNumber || b.kind == kindString):
		order, ok := compareNumbers(a.text, b.text)
		return ok && order == 0
	case a.kind == kindString && b.kind == kindNumber:
		return a.text == b.text
	case a.kind != b.kind:
		return false
	case a.kind == kindArray:
		return slices.EqualFunc(w.open(a), w.open(b), w.identical)
	case a.kind == kindObject:
		differs := func(member *Value) bool { return !w.identical(member, w.member(b, member.key)) }
		return len(w.open(a)) == len(w.open(b)) && !slices.ContainsFunc(a.children, differs)
	default:
		return a.text == b.text
	}
}
