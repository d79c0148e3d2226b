package jsonpath

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// MaxPathBytes is the length of the longest path.
	MaxPathBytes = 16 << 10
	maxNesting   = 32
)

type parser struct {
	source string
	rest   string
	depth  int
	// sawRoot means that an operand starts at $.
	sawRoot bool
}

// Compile checks a path and prepares it. A leading "$." may be left out.
func Compile(path string) (_ *Path, err error) {
	defer catch(&err)
	if len(path) > MaxPathBytes {
		return nil, fmt.Errorf("the JSONPath is longer than %d bytes", MaxPathBytes)
	}
	if path = strings.TrimSpace(path); !strings.HasPrefix(path, "$") && !strings.HasPrefix(path, "@") {
		path = "$." + path
	}
	p := &parser{source: path, rest: path}
	compiled := p.path(" ")
	if p.rest != "" {
		p.fail("expected . or [; write a name with spaces as ['a name']")
	}
	compiled.needsRoot = p.sawRoot || compiled.function != nil && len(compiled.function.arguments) > 0
	return compiled, nil
}

func (p *parser) fail(format string, args ...any) {
	position := utf8.RuneCountInString(p.source[:len(p.source)-len(p.rest)]) + 1
	stop(fmt.Errorf("invalid JSONPath %.80q: %s (at its character %d)", p.source, fmt.Sprintf(format, args...), position))
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

// skip takes text if it comes next.
func (p *parser) skip(text string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, text)
	return found
}

// take is skip after any white space.
func (p *parser) take(text string) bool {
	p.skipSpace()
	return p.skip(text)
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail("expected %s", text)
	}
}

// sees reports whether one of the characters comes next, after any white space.
func (p *parser) sees(characters string) bool {
	p.skipSpace()
	return p.rest != "" && strings.IndexByte(characters, p.rest[0]) >= 0
}

// span takes the longest run of the characters.
func (p *parser) span(characters string) string {
	before := p.rest
	p.rest = strings.TrimLeft(before, characters)
	return before[:len(before)-len(p.rest)]
}

func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > maxNesting {
		p.fail("it is nested more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

// path reads from $ or @. A name after a dot ends at any of the terminators.
func (p *parser) path(terminators string) *Path {
	defer p.nest()()
	path := &Path{relative: p.rest[0] == '@'}
	p.rest = p.rest[1:]
	for path.function == nil {
		scan := p.skip("..")
		dotted := scan || p.skip(".")
		var s step
		switch {
		case p.skip("["):
			s = p.bracket()
		case !dotted:
			return path
		case p.skip("*"):
			s.wildcard = true
		default:
			length := strings.IndexAny(p.rest, terminators+".[(")
			if length < 0 {
				length = len(p.rest)
			}
			if length == 0 {
				p.fail("expected a name after the dot")
			}
			s.names, p.rest = []string{p.rest[:length]}, p.rest[length:]
			if !scan && p.skip("(") {
				path.function = p.functionCall(s.names[0])
				continue
			}
		}
		s.scan = scan
		path.steps = append(path.steps, s)
	}
	return path
}

func (p *parser) bracket() (s step) {
	switch {
	case p.take("*"):
		s.wildcard = true
	case p.take("?"):
		s.filter = p.anyOf()
	case p.sees(`'"`):
		for more := true; more; more = p.take(",") {
			s.names = append(s.names, p.quoted())
		}
	default:
		first := 0
		if !p.sees(":") {
			first = p.index()
		}
		if p.take(":") {
			if s.slice = &[2]int{first, math.MaxInt}; !p.sees("]") {
				s.slice[1] = p.index()
			}
			break
		}
		for s.indexes = []int{first}; p.take(","); {
			s.indexes = append(s.indexes, p.index())
		}
	}
	p.expect("]")
	return s
}

func (p *parser) index() int {
	p.skipSpace()
	index, err := strconv.ParseInt(p.span("-0123456789"), 10, 32)
	if err != nil {
		p.fail("expected an index, a quoted name, * or a filter")
	}
	return int(index)
}

// delimited takes the text between the next character and its next unescaped twin.
func (p *parser) delimited() string {
	for i := 1; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case p.rest[0]:
			inner := p.rest[1:i]
			p.rest = p.rest[i+1:]
			return inner
		}
	}
	p.fail("a closing %c is missing", p.rest[0])
	return ""
}

var toJSONEscapes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func (p *parser) quoted() string {
	if !p.sees(`'"`) {
		p.fail("expected a quoted string")
	}
	asJSON := `"` + toJSONEscapes.Replace(p.delimited()) + `"`
	if !gjson.Valid(asJSON) {
		p.fail("the string holds an unknown escape")
	}
	return gjson.Parse(asJSON).Str
}

// literal reads a JSON value, whose strings may be in single quotes. The result is fully opened,
// so that goroutines can share it.
func (p *parser) literal() *Value {
	defer p.nest()()
	switch {
	case p.sees(`'"`):
		return String(p.quoted())
	case p.take("["):
		return container(kindArray, p.list("]", p.literal))
	case p.take("{"):
		return container(kindObject, p.list("}", func() *Value {
			key := p.quoted()
			p.expect(":")
			return p.literal().named(key)
		}))
	case p.sees("tfn"):
		if value, err := Parse(p.span("truefalsn")); err == nil {
			return value
		}
	default:
		digits := p.span("+-.0123456789eE")
		if _, err := strconv.ParseFloat(digits, 64); err == nil {
			return number(digits)
		}
	}
	p.fail("expected a path, a quoted string, a number, true, false or null")
	return nil
}

func (p *parser) list(closer string, item func() *Value) (items []*Value) {
	for !p.take(closer) {
		if len(items) > 0 {
			p.expect(",")
		}
		items = append(items, item())
	}
	return items
}

// operand gives a value for the one being tested, or nil if its path leads nowhere.
type operand func(w *work, current *Value) *Value

func (p *parser) operand() operand {
	if !p.sees("$@") {
		value := p.literal()
		return func(*work, *Value) *Value { return value }
	}
	path := p.path(" \t\r\n)]<>=!~&|,")
	p.sawRoot = p.sawRoot || !path.relative
	return func(w *work, current *Value) *Value {
		value, _ := w.read(path, current)
		return value
	}
}
