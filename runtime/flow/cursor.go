package flow

import (
	"strings"
	"unicode/utf8"
)

// lineBreaks are those that the YAML parser counts.
const lineBreaks = "\n\r\u0085\u2028\u2029"

// cursor moves forward through a text, and translates between byte offsets and
// the parser's lines and columns.
type cursor struct {
	text                 string
	offset, line, column int
}

func newCursor(text string) *cursor { return &cursor{text: text, line: 1, column: 1} }

func (c *cursor) step() {
	letter, size := utf8.DecodeRuneInString(c.text[c.offset:])
	c.offset += size
	c.column++
	isBreak := (letter < ' ' || letter >= utf8.RuneSelf) && strings.ContainsRune(lineBreaks, letter)
	if isBreak && (letter != '\r' || !strings.HasPrefix(c.text[c.offset:], "\n")) {
		c.line, c.column = c.line+1, 1
	}
}

func (c *cursor) toOffset(offset int) *cursor {
	for c.offset < min(offset, len(c.text)) {
		c.step()
	}
	return c
}

func (c *cursor) toPlace(line, column int) *cursor {
	for c.offset < len(c.text) && (c.line < line || c.line == line && c.column < column) {
		c.step()
	}
	return c
}

// restOfLine leaves out the line break.
func restOfLine(text string) string {
	if end := strings.IndexAny(text, lineBreaks); end >= 0 {
		return text[:end]
	}
	return text
}
