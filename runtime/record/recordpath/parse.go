package recordpath

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

const (
	whiteSpace = " \t\r\n\f"
	endOfName  = whiteSpace + `/[]*"',=?<>()`
)

var (
	leadingNumber = regexp.MustCompile(`^-?\d+(\.\d+)?`)
	leadingIndex  = regexp.MustCompile(`^-?\d+\s*(?:[,\]]|\.\.|$)`)
)

type parser struct {
	source string
	offset int
	depth  int
	pacer  javaregex.Pacer
	// plain holds as long as the path has been no more than the children in names.
	plain bool
	names []string
}

// rest skips white space.
func (p *parser) rest() string {
	rest := strings.TrimLeft(p.source[p.offset:], whiteSpace)
	p.offset = len(p.source) - len(rest)
	return rest
}

func (p *parser) here() place {
	p.rest()
	return place{before: p.source[:p.offset]}
}

func (p *parser) at(symbol string) bool { return strings.HasPrefix(p.rest(), symbol) }
func (p *parser) atQuote() bool         { return p.at("'") || p.at(`"`) }

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.offset += len(symbol)
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.expected(symbol)
	}
}

func (p *parser) expected(what string) {
	if p.rest() == "" {
		p.here().fail("expected %s, but the path ends", what)
	}
	next, _ := utf8.DecodeRuneInString(p.rest())
	p.here().fail("expected %s, not %q", what, next)
}

func (p *parser) whole() term {
	t := p.comparison()
	if p.rest() != "" {
		p.expected("the end of the path (put a name with spaces or punctuation in quotes)")
	}
	return t
}

func (p *parser) comparison() term {
	if p.depth++; p.depth > maxDepth {
		p.here().fail("the path is nested more than %d levels deep", maxDepth)
	}
	defer func() { p.depth-- }()
	left := p.operand()
	for _, operator := range []string{"<=", ">=", "!=", "<", ">", "="} {
		if p.accept(operator) {
			p.plain = false
			return compare(left, operator, p.operand())
		}
	}
	return left
}

func (p *parser) operand() term {
	if p.at("/") || p.at(".") || p.at("[") {
		return p.path()
	}
	p.plain = false
	if p.atQuote() {
		return literal(record.String(p.quoted()))
	}
	if digits := leadingNumber.FindString(p.rest()); digits != "" {
		value, err := number.Need(record.String(digits))
		p.here().check(err)
		p.offset += len(digits)
		return literal(value)
	}
	at, name := p.here(), p.word()
	if name == "" {
		p.expected("a path, a function, a number or text in quotes")
	}
	if !p.accept("(") {
		at.fail("write /%.40[1]s for a field, or '%.40[1]s' for text", name)
	}
	var arguments []term
	for more := !p.at(")"); more; more = p.accept(",") {
		arguments = append(arguments, p.comparison())
	}
	if !p.accept(")") {
		p.expected(", or )")
	}
	if p.pacer != nil {
		p.pacer.Checkpoint()
	}
	return build(at, name, arguments)
}

func literal(v record.Value) term {
	constant := &Field{Value: v, Name: "literal"}
	return term{constant: constant, push: func(e *Evaluator, _ position) { e.push(e.field(*constant)) }}
}

func (p *parser) word() string {
	word := p.rest()
	if end := strings.IndexAny(word, endOfName); end >= 0 {
		if end > 0 && strings.HasPrefix(word[end-1:], "!=") {
			end--
		}
		word = word[:end]
	}
	p.offset += len(word)
	return word
}

// quoted keeps a backslash that starts no escape, and a doubled one, as patterns need them.
func (p *parser) quoted() string {
	at, rest := p.here(), p.rest()
	var text strings.Builder
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == rest[0]:
			p.offset += i + 1
			return text.String()
		case c != '\\' || i+1 == len(rest):
			text.WriteByte(c)
		default:
			i++
			if escape := strings.IndexByte(`"'rnt`, rest[i]); escape >= 0 {
				text.WriteByte("\"'\r\n\t"[escape])
			} else {
				text.WriteString(rest[i-1 : i+1])
			}
		}
	}
	at.fail("the quote %c is not closed", rest[0])
	return ""
}

func (p *parser) path() term {
	var steps []step
	relative := p.at(".")
	if p.accept("..") {
		steps = append(steps, parentStep)
	} else {
		p.accept(".")
	}
	for first := !relative; ; first = false {
		switch {
		case p.accept("//"):
			name, anyName := p.fieldName()
			steps = append(steps, descendantStep(name, anyName))
		case p.accept("/"):
			if next := p.childStep(first); next != nil {
				steps = append(steps, next)
			}
		case p.accept("["):
			steps = append(steps, p.filter())
			p.expect("]")
		default:
			p.plain = p.plain && !relative && len(steps) == len(p.names)
			return walk(relative, steps)
		}
	}
}

// childStep gives nil for a step that goes nowhere.
func (p *parser) childStep(first bool) step {
	switch rest := p.rest(); {
	case p.accept(".."):
		return parentStep
	case p.accept("."):
		return nil
	case first && (rest == "" || strings.ContainsAny(rest[:1], "[],)=<>") || p.at("!=")):
		return nil
	}
	name, anyName := p.fieldName()
	if anyName {
		return childrenStep
	}
	p.names = append(p.names, name)
	return childStep(name)
}

func (p *parser) fieldName() (name string, anyName bool) {
	switch {
	case p.accept("*"):
		return "", true
	case p.atQuote():
		return p.quoted(), false
	}
	if name = p.word(); name == "" {
		p.expected("the name of a field")
	}
	return name, false
}

func (p *parser) filter() step {
	p.plain = false
	switch {
	case p.accept("*"):
		return everyItemStep
	case leadingIndex.MatchString(p.rest()):
		return p.indexes()
	case p.atQuote():
		start := p.offset
		keys := []string{p.quoted()}
		for p.accept(",") {
			if !p.atQuote() {
				p.expected("a key in quotes")
			}
			keys = append(keys, p.quoted())
		}
		if len(keys) > 1 || p.at("]") || p.rest() == "" {
			return keyStep(keys)
		}
		p.offset = start
	}
	at, test := p.here(), p.comparison()
	if !test.isTest {
		at.fail("a predicate must be a comparison, such as ./a = 1, or a test, such as isEmpty(./a)")
	}
	return predicateStep(test)
}

func (p *parser) indexes() step {
	var spans []span
	for more := true; more; more = p.accept(",") {
		first := p.index()
		last := first
		if p.accept("..") {
			last = p.index()
		}
		spans = append(spans, span{first, last})
	}
	return indexStep(spans)
}

func (p *parser) index() int {
	digits := leadingNumber.FindString(p.rest())
	index, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		p.expected("an index from -2147483648 to 2147483647")
	}
	p.offset += len(digits)
	return int(index)
}
