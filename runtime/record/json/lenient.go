package json

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

// lenientReader turns JSON with JavaScript's habits into strict JSON on the
// same lines. It leaves mistakes for the scanner to report.
type lenientReader struct {
	from *bufio.Reader
	out  bytes.Buffer
	err  error
	// quote is that of the open string, or 0.
	quote byte
	// comment is what ends the open comment, or empty.
	comment string
	// hasComma holds a comma back until it is known not to be a trailing one.
	hasComma bool
}

func newLenientReader(from io.Reader) *lenientReader {
	return &lenientReader{from: bufio.NewReader(from)}
}

func (l *lenientReader) Read(into []byte) (int, error) {
	// Every step but that for a comma writes, so a long comment cannot hold up a checkpoint.
	for l.out.Len() < len(into) && l.err == nil {
		var c byte
		if c, l.err = l.from.ReadByte(); l.err == nil {
			l.step(c)
		} else if l.err == io.EOF && l.comment == "*/" {
			l.err = errors.New("a comment lacks its closing */")
		}
	}
	if l.out.Len() == 0 {
		return 0, l.err
	}
	return l.out.Read(into)
}

func (l *lenientReader) takes(next string) bool {
	ahead, _ := l.from.Peek(len(next))
	if string(ahead) != next {
		return false
	}
	_, _ = l.from.Discard(len(next))
	return true
}

func (l *lenientReader) step(c byte) {
	switch {
	case l.quote != 0:
		l.inString(c)
	case l.comment != "":
		if c == l.comment[0] && l.takes(l.comment[1:]) {
			l.comment = ""
		}
		if c != '\n' {
			c = ' '
		}
		l.out.WriteByte(c)
	case c == '#' || c == '/' && l.takes("/"):
		l.comment = "\n"
	case c == '/' && l.takes("*"):
		l.comment = "*/"
	case c <= ' ':
		l.out.WriteByte(c)
	default:
		if l.hasComma && c != '}' && c != ']' {
			l.out.WriteByte(',')
		}
		if l.hasComma = c == ','; !l.hasComma {
			l.token(c)
		}
	}
}

func (l *lenientReader) inString(c byte) {
	switch {
	case c == l.quote:
		l.quote = 0
		l.out.WriteByte('"')
	case c == '\\' && l.takes("'"):
		l.out.WriteByte('\'')
	case c == '\\' && l.takes(`\`):
		l.out.WriteString(`\\`)
	case c == '"' || c == '\\' && l.takes(`"`):
		l.out.WriteString(`\"`)
	case c == '\t':
		l.out.WriteString(`\t`)
	default:
		l.out.WriteByte(c)
	}
}

func isWordByte(c byte) bool { return c > ' ' && !strings.ContainsRune(`{}[],:"'/#\`, rune(c)) }

func (l *lenientReader) token(c byte) {
	if c == '"' || c == '\'' {
		l.quote, c = c, '"'
	}
	if !isWordByte(c) {
		l.out.WriteByte(c)
		return
	}
	_ = l.from.UnreadByte()
	ahead, _ := l.from.Peek(256)
	end := 0
	for end < len(ahead) && isWordByte(ahead[end]) {
		end++
	}
	word := string(ahead[:end])
	if bytes.HasPrefix(bytes.TrimLeft(ahead[end:], " \t\r\n"), []byte(":")) || isTextLikeNumber(word) {
		word = `"` + word + `"`
	} else if _, isNumber := record.Number(strings.TrimPrefix(word, "+")); isNumber {
		word = strings.TrimPrefix(word, "+")
	}
	l.out.WriteString(word)
	_, _ = l.from.Discard(end)
}

// isTextLikeNumber is true of what no JSON number can hold unaltered.
func isTextLikeNumber(word string) bool {
	word = strings.TrimLeft(word, "+-")
	return word == "NaN" || word == "Infinity" || len(word) > 1 && word[0] == '0' && strings.Trim(word, "0123456789") == ""
}
