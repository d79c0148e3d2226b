// Package csv reads and writes records as separated values.
//
// It has a scanner of its own because encoding/csv allocates for each row, and
// knows no escape character, other quote or longer separator.
package csv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

type cell struct {
	text   string
	quoted bool
	// isNull marks the dialect's Null String.
	isNull bool
}

var (
	errShort    = errors.New("the row goes on past the text")
	errUnclosed = host.Errorf(hostabi.Invalid, "a quoted value has no closing quote; see the property %q", quoteCharacter)
)

// scanner splits rows into cells.
type scanner struct {
	dialect
	cells []cell
	// ending is the length of what ended the last row.
	ending int

	arena   record.Arena
	scratch []byte
	// stops repeat, in each byte of a word, a byte that may end a plain cell.
	stops [3]uint64
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func (s *scanner) use(d dialect) {
	s.dialect = d
	s.stops = [3]uint64{lowBits * uint64(d.separator[0]), lowBits * uint64(d.escape), 0}
	if d.rowEnd != "" {
		s.stops[2] = lowBits * uint64(d.rowEnd[0])
	}
}

// nextStop finds a byte of stops or a line ending, eight bytes at a time. It
// also stops at other low control characters.
func (s *scanner) nextStop(text string, at int) int {
	data := unsafe.Slice(unsafe.StringData(text), len(text))
	for ; at+8 <= len(data); at += 8 {
		w := binary.LittleEndian.Uint64(data[at:])
		a, b, c := w^s.stops[0], w^s.stops[1], w^s.stops[2]
		if found := ((a-lowBits)&^a | (b-lowBits)&^b | (c-lowBits)&^c | (w-lowBits*('\r'+1))&^w) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for ; at < len(data); at++ {
		if c := data[at]; c <= '\r' || c == byte(s.stops[0]) || c == byte(s.stops[1]) || c == byte(s.stops[2]) {
			break
		}
	}
	return at
}

// rowEndAt gives the length of the row ending that rest begins with, or 0.
func (s *scanner) rowEndAt(rest string) int {
	switch {
	case s.rowEnd != "" && strings.HasPrefix(rest, s.rowEnd):
		return len(s.rowEnd)
	case s.rowEnd != "" && (len(rest) > 2 || strings.Trim(rest, "\r\n") != ""):
		return 0 // an editor's last line break still ends the last row
	case strings.HasPrefix(rest, "\r\n"):
		return 2
	case rest != "" && (rest[0] == '\n' || rest[0] == '\r'):
		return 1
	}
	return 0
}

func (s *scanner) isPadding(c byte) bool { return (c == ' ' || c == '\t') && c != s.separator[0] }

// row scans the row that text begins with. It gives the offset of the row's
// end, or of the error. A comment is a row with no cells. Unless text isAll
// that is left, a row that nears its end is errShort.
func (s *scanner) row(text string, isAll bool) (int, error) {
	s.cells = s.cells[:0]
	s.arena.Reset()
	var end int
	var err error
	if s.comment != "" && strings.HasPrefix(text, s.comment) {
		for s.ending = 0; end < len(text) && s.ending == 0; end += max(1, s.ending) {
			s.ending = s.rowEndAt(text[end:])
		}
	} else {
		end, err = s.split(text)
	}
	if !isAll && (end+len(s.separator)+len(s.rowEnd) >= len(text) || err != nil && errors.Is(err, errUnclosed)) {
		return 0, errShort
	}
	return end, err
}

func (s *scanner) split(text string) (int, error) {
	first, isShort := s.separator[0], len(s.separator) == 1
	for at := 0; ; {
		if len(s.cells) == record.MaxFields {
			return 0, record.ErrTooManyFields
		}
		for s.trim && at < len(text) && s.isPadding(text[at]) {
			at++
		}
		if at < len(text) && text[at] == s.quote && s.quote != 0 {
			var err error
			if at, err = s.quoted(text, at); err != nil {
				return at, err
			}
		} else if end := s.nextStop(text, at); end < len(text) && text[end] == first && isShort && end > at && text[end-1] > ' ' && !s.hasNull {
			s.cells, at = append(s.cells, cell{text: text[at:end]}), end+1
			continue
		} else {
			at = s.plain(text, at, end)
		}
		if strings.HasPrefix(text[at:], s.separator) {
			at += len(s.separator)
		} else if s.ending = s.rowEndAt(text[at:]); s.ending > 0 || at == len(text) {
			return at + s.ending, nil
		} else {
			found, _, _ := strings.Cut(text[at:], "\n")
			return at, host.Errorf(hostabi.Invalid, "%s follows a closing quote; double a quote inside a value, or see the properties %q and %q",
				record.Quote(found), escapeCharacter, valueSeparator)
		}
	}
}

// plain adds the cell without quotes at start. Its first stop is at end.
func (s *scanner) plain(text string, start, end int) int {
	isEscaped, kept := false, start
	for end < len(text) && s.rowEndAt(text[end:]) == 0 && !strings.HasPrefix(text[end:], s.separator) {
		if text[end] == s.escape && s.escape != 0 && end+1 < len(text) {
			isEscaped, end, kept = true, end+1, end+2
		}
		end = s.nextStop(text, end+1)
	}
	last := end
	for s.trim && last > kept && s.isPadding(text[last-1]) {
		last--
	}
	c := cell{text: text[start:last], isNull: s.hasNull && text[start:last] == s.null}
	if isEscaped {
		c.text = s.unescape(c.text, false)
	}
	s.cells = append(s.cells, c)
	return end
}

func (s *scanner) quoted(text string, opening int) (int, error) {
	at, isEscaped := opening+1, false
	for closing := 0; ; isEscaped = true {
		if closing < at {
			next := strings.IndexByte(text[at:], s.quote)
			if closing = at + next; next < 0 {
				return opening, errUnclosed
			}
		}
		if s.escape != 0 {
			if next := strings.IndexByte(text[at:closing], s.escape); next >= 0 {
				at += next + 2
				continue
			}
		}
		if at = closing + 1; at == len(text) || text[at] != s.quote {
			break
		}
		at++
	}
	c := cell{text: text[opening+1 : at-1], quoted: true}
	if isEscaped {
		c.text = s.unescape(c.text, true)
	}
	s.cells = append(s.cells, c)
	for at < len(text) && s.isPadding(text[at]) {
		at++
	}
	return at, nil
}

// escapeLetters follow the escape character to stand for the same place in
// escapedBytes.
const (
	escapeLetters = "nrtbf"
	escapedBytes  = "\n\r\t\b\f"
)

// unescape keeps an escape character that escapes nothing, as in C:\data.
func (s *scanner) unescape(text string, isQuoted bool) string {
	out := s.scratch[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == s.escape && s.escape != 0 && i+1 < len(text) {
			i++
			if letter := strings.IndexByte(escapeLetters, text[i]); letter >= 0 {
				c = escapedBytes[letter]
			} else if c = text[i]; !s.isSpecial(c) && c > ' ' && (s.comment == "" || c != s.comment[0]) {
				out = append(out, s.escape)
			}
		} else if c == s.quote && isQuoted {
			i++
		}
		out = append(out, c)
	}
	s.scratch = out
	return s.arena.Keep(record.View(out))
}

// isBlank is true of an empty line, a comment and a row of separators.
func (s *scanner) isBlank() bool {
	for _, c := range s.cells {
		if c.quoted || strings.Trim(c.text, " \t") != "" {
			return false
		}
	}
	return true
}

// rows scans the rows of an input.
type rows struct {
	scanner
	input *record.Input
	// text is the last row, with its ending.
	text string
}

// next scans a row, or gives io.EOF.
func (r *rows) next() error {
	for {
		rest := r.input.Rest()
		if r.arena.Tab = &r.input.Tab; rest == "" && r.input.Ended() {
			return io.EOF
		}
		end, err := r.row(rest, r.input.Ended())
		if err == nil {
			r.text = rest[:end]
			r.input.Pass(end)
			return nil
		} else if !errors.Is(err, errShort) {
			return record.AtLine(r.input.Line(end), err)
		}
		if err := r.input.More(); errors.Is(err, record.ErrTooLarge) {
			return fmt.Errorf("%w, or a quoted value has no closing quote", err)
		} else if err != nil {
			return err
		}
	}
}

// Line is where the last row began.
func (r *rows) Line() int { return r.input.Line(-len(r.text)) }

// Close lets the buffer be used again.
func (r *rows) Close() { r.input.Close() }
