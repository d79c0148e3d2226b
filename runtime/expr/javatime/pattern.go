// Package javatime formats and parses times by the patterns of Java's DateTimeFormatter,
// in US English, and does Java's calendar arithmetic.
package javatime

import (
	"errors"
	"fmt"
	"strings"
)

// MaxPatternBytes is the length of the longest pattern.
const MaxPatternBytes = 1024

// Pattern is a compiled date pattern. It is safe for concurrent use.
type Pattern struct {
	source   string
	elements []element
}

type style uint8

const (
	styleLiteral style = iota
	styleNumber
	styleTwoDigitYear
	styleFraction
	styleName
	styleOffset    // X, x and Z
	styleGMTOffset // O
	styleZoneID
	styleZoneName
	styleOptional
)

type element struct {
	style    style
	field    field
	letter   byte
	count    int // of letters, which is also a number's least width
	padTo    int
	text     string
	children []element

	// Numbers that touch, as in yyyyMMdd, are told apart by width.
	fixedWidth bool // the letters allow one width only
	touching   bool
	reserved   int // digits that the numbers after it need
}

func (e *element) isNumeric() bool {
	return e.padTo == 0 && (e.style == styleNumber || e.style == styleTwoDigitYear || e.style == styleFraction)
}

// letters gives each numeric or named letter its field and its greatest count.
var letters = map[byte]struct {
	field field
	most  int
}{
	'G': {era, 5}, 'u': {year, 19}, 'y': {yearOfEra, 19}, 'Y': {weekYear, 19}, 'Q': {quarter, 5}, 'q': {quarter, 5},
	'M': {month, 5}, 'L': {month, 5}, 'D': {dayOfYear, 3}, 'd': {day, 2}, 'g': {julianDay, 19},
	'w': {weekOfYear, 2}, 'W': {weekOfMonth, 1}, 'F': {alignedWeek, 1}, 'E': {weekday, 5}, 'e': {weekday, 5},
	'c': {weekday, 5}, 'a': {halfDay, 1}, 'B': {dayPeriod, 5}, 'H': {hour, 2}, 'k': {clockHour, 2},
	'K': {halfDayHour, 2}, 'h': {halfDayClockHour, 2}, 'm': {minute, 2}, 's': {second, 2},
	'S': {nanosecond, 9}, 'n': {nanosecond, 19}, 'A': {milliOfDay, 19}, 'N': {nanoOfDay, 19},
}

// Compile checks a pattern and prepares it.
func Compile(pattern string) (*Pattern, error) {
	if len(pattern) > MaxPatternBytes {
		return nil, fmt.Errorf("the date pattern is longer than %d bytes", MaxPatternBytes)
	}
	rest := pattern
	elements, err := compileSection(&rest, false)
	if err != nil {
		return nil, fmt.Errorf("invalid date pattern %q: %w", pattern, err)
	}
	return &Pattern{source: pattern, elements: elements}, nil
}

// MustCompile is Compile for patterns in the program's own text.
func MustCompile(pattern string) *Pattern {
	p, err := Compile(pattern)
	if err != nil {
		panic(err)
	}
	return p
}

// compileSection consumes rest up to the end or, in an optional section, the closing bracket.
func compileSection(rest *string, optional bool) (elements []element, err error) {
	for *rest != "" {
		var e element
		switch c := (*rest)[0]; {
		case c == ']' && optional:
			*rest = (*rest)[1:]
			return markTouching(elements), nil
		case c == '[':
			*rest = (*rest)[1:]
			e.style = styleOptional
			e.children, err = compileSection(rest, true)
		case c == '\'':
			e.text, err = compileQuoted(rest)
		case isLetter(c):
			e, err = compileLetters(rest)
		case strings.IndexByte("]{}#", c) >= 0:
			err = fmt.Errorf("%c must be in single quotes", c)
		default:
			e.text, *rest = (*rest)[:1], (*rest)[1:]
		}
		if err != nil {
			return nil, err
		}
		elements = append(elements, e)
	}
	return markTouching(elements), nil
}

func markTouching(elements []element) []element {
	for i := len(elements) - 2; i >= 0; i-- {
		if this, next := &elements[i], &elements[i+1]; this.isNumeric() && next.isNumeric() {
			this.touching, this.reserved = true, next.count+next.reserved
			next.touching = next.touching || next.style == styleNumber
		}
	}
	return elements
}

func compileQuoted(rest *string) (string, error) {
	source := *rest
	for i := 1; i < len(source); i++ {
		switch {
		case strings.HasPrefix(source[i:], "''"):
			i++
		case source[i] != '\'':
		case i == 1:
			*rest = source[2:]
			return "'", nil
		default:
			*rest = source[i+1:]
			return strings.ReplaceAll(source[1:i], "''", "'"), nil
		}
	}
	return "", errors.New("a closing quote is missing")
}

func compileLetters(rest *string) (element, error) {
	source := *rest
	*rest = strings.TrimLeft(source, source[:1])
	e := element{letter: source[0], count: len(source) - len(*rest)}
	var valid bool
	switch e.letter {
	case 'p':
		if *rest == "" || !isLetter((*rest)[0]) {
			return e, errors.New("p must come before a letter to pad")
		}
		padded, err := compileLetters(rest)
		padded.padTo = e.count
		return padded, err
	case 'X', 'x', 'Z':
		if e.style, valid = styleOffset, e.count <= 5; e.letter == 'Z' && e.count == 4 {
			e.style = styleGMTOffset
		}
	case 'O':
		e.style, valid = styleGMTOffset, e.count == 1 || e.count == 4
	case 'V':
		e.style, valid = styleZoneID, e.count == 2
	case 'z':
		e.style, valid = styleZoneName, e.count <= 4
	case 'v':
		e.style, valid = styleZoneName, e.count == 1 || e.count == 4
	default:
		meaning, known := letters[e.letter]
		if !known {
			return e, fmt.Errorf("the letter %c means nothing; put plain text in single quotes", e.letter)
		}
		e.field, valid = meaning.field, e.count <= meaning.most
		e.style = fieldStyle(e)
		e.fixedWidth = e.style != styleNumber || e.count > 1 && meaning.most <= 5 && (e.letter != 'D' || e.count == 3)
	}
	if !valid {
		return e, fmt.Errorf("%s has the wrong number of letters", source[:e.count])
	}
	return e, nil
}

func fieldStyle(e element) style {
	switch {
	case e.letter == 'S':
		return styleFraction
	case e.count == 2 && (e.field == year || e.field == yearOfEra || e.field == weekYear):
		return styleTwoDigitYear
	case fields[e.field].names != nil && (e.count > 2 || strings.IndexByte("GEaB", e.letter) >= 0):
		return styleName
	default:
		return styleNumber
	}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
