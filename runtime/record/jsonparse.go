package record

import (
	"errors"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrIncomplete means that text ends inside a JSON value.
var ErrIncomplete = invalid("the JSON ends too soon")

// ParseJSON reads text that is one JSON value. The value is a view of the
// text, with its records and lists in the arena. An error is an [Error].
func ParseJSON(text string, arena *Arena) (Value, error) {
	v, end, err := ScanJSON(text, arena)
	if _, isNumber := Number(strings.Trim(text, jsonSpace)); isNumber {
		v, _ = Number(strings.Trim(text, jsonSpace))
		return v, nil
	} else if rest := strings.TrimLeft(text[end:], jsonSpace); err == nil && rest != "" {
		end, err = len(text)-len(rest), invalid("%s follows the JSON value", Quote(rest))
	}
	if err != nil {
		return Value{}, AtLine(1+strings.Count(text[:end], "\n"), err)
	}
	return v, nil
}

const jsonSpace = " \t\r\n"

// ScanJSON reads the JSON value that text begins with. It gives the offset of
// its end, or of the error. All of it is checked, but only its top level is
// taken apart. If more text could change the outcome, as after a number, the
// error is [ErrIncomplete].
func ScanJSON(text string, arena *Arena) (Value, int, error) {
	p := parser{text: text, arena: arena, eager: 1}
	var v Value
	end := p.value(p.space(0), &v)
	if end < 0 {
		return Value{}, p.failedAt, p.err
	}
	return v, end, nil
}

// expand takes every level apart at once, since scanning again at each level
// would be quadratic in the depth.
func (r *Record) expand() {
	p := parser{text: r.source, arena: r.arena, eager: MaxDepth}
	r.lazy = false
	p.members(0, r)
}

// parser's methods take an offset and give the next, or -1 after a failure.
type parser struct {
	text  string
	arena *Arena
	// eager is how many levels are taken apart.
	eager, depth   int
	values, spaces int
	failedAt       int
	err            error
}

func (p *parser) fail(at int, err error) int {
	p.failedAt, p.err = at, err
	return -1
}

func (p *parser) expected(at int, what string) int {
	if at >= len(p.text) {
		return p.fail(len(p.text), ErrIncomplete)
	}
	found, _, _ := strings.Cut(p.text[at:min(len(p.text), at+20)], "\n")
	return p.fail(at, invalid("expected %s, but found %s", what, Quote(strings.ToValidUTF8(found, "?"))))
}

func (p *parser) space(at int) int {
	for at < len(p.text) && p.text[at] <= ' ' && 1<<p.text[at]&uint64(1<<' '|1<<'\t'|1<<'\r'|1<<'\n') != 0 {
		at++
		p.spaces++
	}
	return at
}

// value only checks if v is nil.
func (p *parser) value(at int, v *Value) int {
	if at >= len(p.text) {
		return p.expected(at, "")
	}
	switch c := p.text[at]; {
	case c == '"':
		end, form := p.string(at + 1)
		if end >= 0 && v != nil {
			v.text, v.kind, v.form = p.text[at+1:end-1], KindString, form
		}
		return end
	case isDigit(c) || c == '-':
		end, kind := scanNumber(p.text, at)
		switch {
		case kind == KindNull || end == len(p.text):
			return p.expected(end, "a digit")
		case isDigit(p.text[end]):
			return p.expected(at, "a number without leading zeros")
		case v != nil:
			v.text, v.kind = p.text[at:end], kind
		}
		return end
	case c == '{':
		return p.nested(at, KindRecord, v)
	case c == '[':
		return p.nested(at, KindArray, v)
	case c == 't':
		return p.word(at, "true", Bool(true), v)
	case c == 'f':
		return p.word(at, "false", Bool(false), v)
	}
	return p.word(at, "null", Null(), v)
}

func (p *parser) word(at int, word string, meaning Value, v *Value) int {
	if rest := p.text[at:]; !strings.HasPrefix(rest, word) {
		if strings.HasPrefix(word, rest) {
			at = len(p.text)
		}
		return p.expected(at, "a value")
	} else if v != nil {
		*v = meaning
	}
	return at + len(word)
}

func (p *parser) nested(at int, kind Kind, v *Value) int {
	if v == nil {
		return p.members(at, nil)
	}
	r, spaces := p.arena.Record(), p.spaces
	v.kind, v.nested = kind, r
	into := r
	if r.lazy = p.depth >= p.eager; r.lazy {
		into = nil
	}
	end := p.members(at, into)
	if end >= 0 {
		r.source, r.spaced = p.text[at:end], p.spaces != spaces
	}
	return end
}

// members reads an object or an array. It only checks if into is nil.
func (p *parser) members(at int, into *Record) int {
	if p.depth++; p.depth > MaxDepth {
		return p.fail(at, ErrTooDeep)
	}
	text := p.text
	closer := text[at] + 2 // ] and } are two after [ and {
	if at = p.space(at + 1); at < len(text) && text[at] == closer {
		p.depth--
		return at + 1
	}
	for {
		if p.values++; p.values > MaxValues {
			return p.fail(at, ErrTooMany)
		}
		var name string
		if closer == '}' {
			if at >= len(text) || text[at] != '"' {
				return p.expected(at, "a name in double quotes")
			}
			end, form := p.string(at + 1)
			if end < 0 {
				return -1
			} else if name = text[at+1 : end-1]; form == formEscaped && into != nil {
				var room [64]byte
				name = p.arena.Keep(View(appendUnescaped(room[:0], name)))
			}
			if at = p.space(end); at >= len(text) || text[at] != ':' {
				return p.expected(at, "a colon")
			}
			at = p.space(at + 1)
		}
		var v *Value
		if into != nil {
			added := into.extend()
			added.name, v = name, &added.value
		}
		if at = p.value(at, v); at < 0 {
			return -1
		}
		switch at = p.space(at); {
		case at < len(text) && text[at] == ',':
			at = p.space(at + 1)
		case at < len(text) && text[at] == closer:
			p.depth--
			return at + 1
		default:
			return p.expected(at, "a comma or "+string(rune(closer)))
		}
	}
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func word(text string) uint64 {
	_ = text[7]
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16 | uint64(text[3])<<24 |
		uint64(text[4])<<32 | uint64(text[5])<<40 | uint64(text[6])<<48 | uint64(text[7])<<56
}

// unusual sets the high bit of the first byte that skipOrdinary stops at.
func unusual(w uint64) uint64 {
	return (w | (w - lowBits*' ') | ((w ^ lowBits*'"') - lowBits) | ((w ^ lowBits*'\\') - lowBits)) & highBits
}

// skipOrdinary finds the next quote, backslash, control character or byte
// outside ASCII, eight bytes at a time.
func skipOrdinary(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := unusual(word(text[at:])); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	if at < len(text) && len(text) >= 8 && unusual(word(text[len(text)-8:])) == 0 {
		return len(text) // the last word overlaps the one before
	}
	for at < len(text) && text[at]-' ' < 0x60 && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// string starts after the opening quote and ends after the closing one.
func (p *parser) string(at int) (int, form) {
	text, form := p.text, formPlain
	for {
		if at = skipOrdinary(text, at); at >= len(text) {
			return p.expected(at, ""), 0
		}
		switch c := text[at]; {
		case c == '"':
			return at + 1, form
		case c == '\\':
			if at, form = p.escape(at), formEscaped; at < 0 {
				return -1, 0
			}
		case c < ' ':
			return p.fail(at, invalid("a string has %q in it, unescaped, or lacks its closing quote", c)), 0
		default:
			for at < len(text) && text[at] >= utf8.RuneSelf {
				r, size := utf8.DecodeRuneInString(text[at:])
				if r == utf8.RuneError && size == 1 {
					if !utf8.FullRuneInString(text[at:]) {
						return p.expected(len(text), ""), 0
					}
					return p.fail(at, invalid("the text is not UTF-8")), 0
				}
				at += size
			}
		}
	}
}

// escapeLetters follow a backslash to stand for the same place in escapedBytes.
const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

func (p *parser) escape(at int) int {
	rest := p.text[at+1:]
	if rest != "" && strings.IndexByte(escapeLetters, rest[0]) >= 0 {
		return at + 2
	} else if rest == "" || rest[0] == 'u' && len(rest) < 5 {
		return p.expected(len(p.text), "")
	} else if _, err := codeUnit(p.text[at:]); err != nil {
		return p.expected(at, `an escape such as \n, \\ or \u00e9`)
	}
	return at + 6
}

func codeUnit(text string) (rune, error) {
	if len(text) < 6 || text[:2] != `\u` {
		return 0, errors.ErrUnsupported
	}
	unit, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(unit), err
}

// appendUnescaped decodes the inside of a string that was already checked.
func appendUnescaped(dst []byte, text string) []byte {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		if text[1] != 'u' {
			dst, text = append(dst, escapedBytes[strings.IndexByte(escapeLetters, text[1])]), text[2:]
			continue
		}
		r, _ := codeUnit(text)
		text = text[6:]
		if low, err := codeUnit(text); err == nil && utf16.DecodeRune(r, low) != utf8.RuneError {
			r, text = utf16.DecodeRune(r, low), text[6:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}
