package expr

import (
	"strconv"
	"strings"
)

const (
	maxNesting = 64
	// maxOperands bounds the attributes, arguments and calls in one template.
	maxOperands = 100_000
	// nameTerminators end an attribute name that has no quotes.
	nameTerminators = "${}()[],:;/*' \t\r\n"
)

// parser compiles one ${…} while reading it.
type parser struct {
	*compiler
	text string
	base int // of text in the source; approximate inside a string with escapes
	at   int
	// lastNewline is where comments stop, since each needs a line end.
	lastNewline int
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// peek skips white space and comments, and returns the next byte or 0.
func (p *parser) peek() byte {
	for p.at < len(p.text) {
		rest := p.text[p.at:]
		if isSpace(rest[0]) {
			p.at++
			continue
		}
		if rest[0] != '#' || strings.HasPrefix(rest, "#{") || p.at > p.lastNewline {
			return rest[0]
		}
		p.at += strings.IndexByte(rest, '\n')
	}
	return 0
}

func (p *parser) here() *place {
	p.peek()
	return p.placeAt(p.base + p.at)
}

func (p *parser) take(c byte) bool {
	found := p.peek() == c
	if found {
		p.at++
	}
	return found
}

func (p *parser) expect(c byte, expected string) {
	if !p.take(c) {
		p.here().fail("expected %s", expected)
	}
}

func (p *parser) word() string {
	p.peek()
	length := strings.IndexAny(p.text[p.at:], nameTerminators)
	if length < 0 {
		length = len(p.text) - p.at
	}
	p.at += length
	return p.text[p.at-length : p.at]
}

func (p *parser) startOperand() *place {
	at := p.here()
	if p.operands++; p.operands > maxOperands {
		at.fail("there are more than %d attributes, arguments and calls", maxOperands)
	}
	return at
}

// whole reads all of the parser's text as one expression.
func (p *parser) whole() operand {
	p.lastNewline = strings.LastIndexByte(p.text, '\n')
	compiled := p.expression()
	if p.at < len(p.text) {
		p.here().fail("expected the end of the expression")
	}
	return compiled
}

func (p *parser) expression() operand {
	if p.depth++; p.depth > maxNesting {
		p.here().fail("expressions are nested more than %d deep", maxNesting)
	}
	p.expect('$', "${")
	p.expect('{', "{ after $")
	subject, many := p.subject()
	var calls []*call
	for p.take(':') {
		at := p.startOperand()
		name := p.word()
		if name == "" {
			at.fail("expected a function after the colon")
		}
		calls = append(calls, p.call(name, at, true))
	}
	p.expect('}', ": and a function, or }; a name with spaces or punctuation needs quotes")
	p.depth--
	if many != nil {
		return p.compileMany(many, calls)
	}
	return p.compileChain(subject, calls)
}

// subject reads the start of an expression. It gives a call instead if that yields many values.
func (p *parser) subject() (_ operand, many *call) {
	at := p.startOperand()
	switch c := p.peek(); {
	case c == '$':
		return attributeNamed(p.expression(), at), nil
	case c == '\'' || c == '"':
		return attributeNamed(p.quoted(at), at), nil
	case strings.HasPrefix(p.text[p.at:], "#{"):
		return p.parameterReference(at), nil
	case isDigit(c):
		at.fail("a name that starts with a digit needs quotes; for a number, use literal()")
	}
	name := p.word()
	if name == "" {
		at.fail("expected an attribute's name or a function; write $${ for a plain ${")
	}
	if p.peek() != '(' {
		return attributeNamed(constant(text(name), at), at), nil
	}
	first := p.call(name, at, false)
	if first.function.each != nil {
		return operand{}, first
	}
	return p.compileChain(constant(null, at), []*call{first}), nil
}

func constant(v value, at *place) operand {
	return operand{place: at, kind: max(v.kind, kindText), constant: v}
}

func attributeNamed(name operand, at *place) operand {
	attribute := operand{place: at, kind: kindText}
	if name.isConstant() && name.kind == kindText && name.constant.text != "" {
		fixed := name.constant.text
		if fixed == "queueDateIndex" {
			at.fail("queueDateIndex is not kept; use lastQueueDate for the time, or flowFileId to tell FlowFiles apart")
		}
		attribute.attribute = fixed
		attribute.evaluate = func(f *frame) value { return textIf(f.scope.Lookup(fixed)) }
		return attribute
	}
	attribute.evaluate = func(f *frame) value {
		if v := name.get(f); !v.isNull() {
			return textIf(f.scope.Lookup(f.textOf(v)))
		}
		return null
	}
	return attribute
}

func (p *parser) call(name string, at *place, hasSubject bool) *call {
	c := &call{place: place{before: at.before, function: name}, function: findFunction(name, hasSubject, at)}
	p.expect('(', "( after "+name)
	for !p.take(')') {
		if len(c.arguments) > 0 {
			p.expect(',', "a comma or ) in the call of "+name)
		}
		c.arguments = append(c.arguments, p.argument())
	}
	c.checkArguments()
	return c
}

func (p *parser) argument() operand {
	at := p.startOperand()
	switch c := p.peek(); {
	case c == '$':
		return p.expression()
	case c == '\'' || c == '"':
		return p.quoted(at)
	case strings.HasPrefix(p.text[p.at:], "#{"):
		return p.parameterReference(at)
	}
	word := p.word()
	switch {
	case word == "null":
		return constant(null, at)
	case word == "true" || word == "false":
		return constant(boolean(word == "true"), at)
	case word == "":
		at.fail("expected an argument")
	case strings.Trim(word, "+-0123456789") == "":
		n, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			at.fail("%.40s is not a 64-bit whole number", word)
		}
		return constant(whole(n), at)
	}
	number := parseDecimal(word)
	if number.isNull() || strings.Trim(word, "+-.0123456789eE") != "" {
		at.fail("write '%[1]s' for the text or ${%[1]s} for the attribute", word[:min(len(word), 40)])
	}
	return constant(number, at)
}

func (p *parser) parameterReference(at *place) operand {
	written, _, closed := strings.Cut(p.text[p.at+len("#{"):], "}")
	name, valid := parameterName(written, `'"`)
	if !closed || !valid {
		at.fail("expected a parameter such as #{name}")
	}
	p.at += len("#{}") + len(written)
	return constant(p.operandParameter(name, at), at)
}

// A string's escapes are read in two passes, as in NiFi. A doubled backslash survives the first,
// so a string inside an embedded expression needs no more backslashes than any other.
var unescapeQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

// halveBackslashes also drops a lone backslash before an embedded expression.
func halveBackslashes(plain string) string {
	trailing := len(plain) - len(strings.TrimRight(plain, `\`))
	return strings.ReplaceAll(plain[:len(plain)-trailing%2], `\\`, `\`)
}

func (p *parser) quoted(at *place) operand {
	open, closing := p.at, closingQuote(p.text, p.at)
	if closing < 0 {
		at.fail("a closing quote is missing")
	}
	p.at = closing + 1
	parts, suffix := p.interpolate(unescapeQuotes.Replace(p.text[open+1:closing]), p.base+open+1, halveBackslashes)
	switch {
	case len(parts) == 0:
		return constant(text(suffix), at)
	case len(parts) == 1 && parts[0].prefix == "" && suffix == "":
		// A lone expression stays null if it is.
		return parts[0].expression.as(kindText, at)
	}
	return operand{place: at, kind: kindText, evaluate: func(f *frame) value {
		var buffer [128]byte
		return text(string(append(f.appendParts(buffer[:0], 0, parts), suffix...)))
	}}
}
