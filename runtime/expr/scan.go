package expr

import (
	"fmt"
	"strings"
)

// compiler is the state of one call of Compile.
type compiler struct {
	options Options
	// source is the text after parameters were pasted. Positions refer to it.
	source            string
	operandParameters strings.Builder
	depth             int
	operands          int
}

func (c *compiler) placeAt(offset int) *place {
	return &place{before: c.source[:min(offset, len(c.source))]}
}

// marker finds the next run of a sign before an opening brace, at or after from.
// The run is text[start:brace]. Each pair in it stands for one plain sign.
func marker(text string, sign byte, from int) (start, brace int, found bool) {
	index := strings.Index(text[from:], string([]byte{sign, '{'}))
	if index < 0 {
		return 0, 0, false
	}
	brace = from + index + 1
	for start = brace; start > from && text[start-1] == sign; {
		start--
	}
	return start, brace, true
}

// closingBrace returns the index of the brace that closes the one at open, or -1.
func closingBrace(text string, open int) int {
	depth, moreLines := 0, true
	for i := open; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		case '\'', '"':
			if i = closingQuote(text, i); i < 0 {
				return -1
			}
		case '#':
			// A comment may hold quotes and braces.
			if moreLines && isSpace(text[i-1]) && !strings.HasPrefix(text[i:], "#{") {
				length := strings.IndexByte(text[i:], '\n')
				i, moreLines = i+max(length, 0), length >= 0
			}
		}
	}
	return -1
}

func closingQuote(text string, open int) int {
	for i := open + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[open]:
			return i
		}
	}
	return -1
}

// nextExpression finds the next ${…} at or after from, as text[start:end]. After a "${" that is
// never closed there are none.
func nextExpression(text string, from int) (start, end int, found bool) {
	for {
		run, brace, found := marker(text, '$', from)
		if !found {
			return 0, 0, false
		}
		if (brace-run)%2 == 1 {
			closing := closingBrace(text, brace)
			return brace - 1, closing + 1, closing >= 0
		}
		from = brace + 1
	}
}

// interpolate compiles the expressions in text, which starts at offset base of the source.
// The text between them goes through plain.
func (c *compiler) interpolate(text string, base int, plain func(string) string) (parts []part, suffix string) {
	for from := 0; ; {
		start, end, found := nextExpression(text, from)
		if !found {
			rest := text[from:]
			closed := strings.LastIndexByte(rest, '}') + 1
			return parts, plain(unescapeDollars(rest[:closed]) + rest[closed:])
		}
		// The "${" is borrowed, so that the signs before it count as escapes too.
		prefix := strings.TrimSuffix(unescapeDollars(text[from:start]+"{"), "{")
		p := parser{compiler: c, text: text[start:end], base: base + start}
		parts = append(parts, part{prefix: plain(prefix), expression: p.whole(), source: text[start:end]})
		from = end
	}
}

// unescapeDollars halves each run of an even number of dollar signs before a brace.
func unescapeDollars(text string) string {
	var out strings.Builder
	for from := 0; ; {
		run, brace, found := marker(text, '$', from)
		if !found || (brace-run)%2 == 1 {
			return out.String() + text[from:]
		}
		out.WriteString(text[from : run+(brace-run)/2])
		from = brace
	}
}

// pasteParameters fills in the references outside expressions.
func (c *compiler) pasteParameters(text string) (pasted string, sawValueless bool) {
	var out strings.Builder
	for from := 0; from < len(text); {
		start, end, found := nextExpression(text, from)
		if !found || !c.options.Expressions {
			start, end = len(text), len(text)
		}
		sawValueless = c.pasteInto(&out, text[from:start]) || sawValueless
		out.WriteString(text[start:end])
		from = end
	}
	return out.String(), sawValueless
}

func (c *compiler) pasteInto(out *strings.Builder, text string) (sawValueless bool) {
	for {
		run, brace, found := marker(text, '#', 0)
		inner, after, closed := strings.Cut(text[brace:], "}")
		if !found || !closed {
			out.WriteString(text)
			return sawValueless
		}
		out.WriteString(text[:run+(brace-run)/2])
		name, valid := parameterName(inner[1:], "'")
		switch {
		case (brace-run)%2 == 0:
			out.WriteString(inner + "}")
		case !valid:
			out.WriteString("#" + inner + "}")
		default:
			v := c.parameter(name)
			(&place{}).checkSize(out.Len() + len(v.text))
			out.WriteString(v.text)
			sawValueless = sawValueless || v.isNull()
		}
		text = after
	}
}

// parameterName removes the quotes that a name may have.
func parameterName(written, quotes string) (name string, valid bool) {
	if len(written) >= 2 && written[0] == written[len(written)-1] && strings.IndexByte(quotes, written[0]) >= 0 {
		written = written[1 : len(written)-1]
	}
	return written, !strings.Contains(written, "'")
}

func (c *compiler) parameter(name string) value {
	written, set, err := c.options.Parameter(name)
	if err != nil {
		panic(failure{err})
	}
	return textIf(written, set)
}

// operandParameter resolves a reference inside an expression, where its value is never parsed.
func (c *compiler) operandParameter(name string, at *place) value {
	if c.options.Parameter == nil {
		at.fail("parameters such as #{%.40s} cannot be used here", name)
	}
	v := c.parameter(name)
	if !v.isNull() {
		at.checkSize(c.operandParameters.Len() + len(v.text))
		fmt.Fprintf(&c.operandParameters, "\n#{%s}=%q", name, v.text)
	}
	return v
}
