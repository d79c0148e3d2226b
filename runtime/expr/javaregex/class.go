package javaregex

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

// class reads what follows an opening bracket.
func (t *translator) class() runeSet {
	t.enter()
	negated := t.skip("^")
	result := everything
	var operand runeSet
	filled := false
	closeOperand := func() {
		if filled {
			result = result.intersection(union(operand))
			t.charge(len(result))
		}
		operand, filled = nil, false
	}
	for first := true; first || !t.take("]"); first = false {
		if t.take("&&") {
			closeOperand()
			continue
		}
		item := t.classItem()
		t.charge(4 * len(item))
		operand, filled = append(operand, item...), true
	}
	closeOperand()
	t.depth--
	if negated {
		return result.complement()
	}
	return result
}

func (t *translator) classItem() runeSet {
	if t.take("[") {
		return t.class()
	}
	if start := t.at; t.take(`\`) {
		if set, ok := t.namedSet(); ok {
			return set
		}
		t.at = start
	}
	low := t.classCharacter()
	high := low
	if t.sees("-") && !t.sees("-]") && !t.sees("-[") {
		t.next()
		if high = t.classCharacter(); high < low {
			t.fail("the range ends before it starts")
		}
	}
	return t.folded(runeSet{{low, high}})
}

func (t *translator) classCharacter() rune {
	if t.peek() == end {
		t.fail("a closing ] is missing")
	}
	if t.take(`\`) {
		return t.escapedCharacter()
	}
	return t.next()
}

func (t *translator) dot() runeSet {
	switch {
	case t.has(flagDotAll):
		return everything
	case t.has(flagUnixLines):
		return setOf("\n").complement()
	default:
		return setOf(lineBreaks).complement()
	}
}

// folded adds to one range the other cases of its letters, as far as the flags ask.
func (t *translator) folded(set runeSet) runeSet {
	if !t.has(flagIgnoreCase) {
		return set
	}
	low, high := set[0].low, set[0].high
	if !t.has(flagsForUnicodeCase) {
		for c := max(low, 'A'); c <= min(high, 'z'); c++ {
			if isAlphanumeric(c) {
				set = append(set, runeRange{c ^ 0x20, c ^ 0x20})
			}
		}
		return union(set)
	}
	pairs := casePairs()
	first, _ := slices.BinarySearchFunc(pairs, low, func(pair [2]rune, c rune) int { return int(pair[0] - c) })
	for _, pair := range pairs[first:] {
		if pair[0] > high {
			break
		}
		if other := pair[1]; other < low || other > high {
			set = append(set, runeRange{other, other})
		}
	}
	return union(set)
}

// casePairs lists, in order, each character with each of its other cases.
var casePairs = sync.OnceValue(func() (pairs [][2]rune) {
	for c := range rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi) + 1 {
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			pairs = append(pairs, [2]rune{c, other})
		}
	}
	return pairs
})

// namedSet reads a class such as \d or \p{L}, after its backslash, if one comes next.
func (t *translator) namedSet() (runeSet, bool) {
	start := t.at
	letter := t.next()
	if !strings.ContainsRune("dswhvpDSWHVP", letter) {
		t.at = start
		return nil, false
	}
	var set runeSet
	switch unicode.ToLower(letter) {
	case 'd':
		set = t.property("Digit")
	case 's':
		set = t.property("Space")
	case 'w':
		if set = spans("09AZ__az"); t.has(flagUnicodeClasses) {
			set = unicodeWord()
		}
	case 'h':
		set = horizontalSpace
	case 'v':
		set = verticalSpace
	default:
		if t.skip("{") {
			set = t.property(t.until("}"))
		} else {
			set = t.property(string(t.next()))
		}
	}
	if unicode.IsUpper(letter) {
		set = set.complement()
	}
	return set, true
}

// escapedCharacter reads the spelling of one character, after its backslash.
func (t *translator) escapedCharacter() rune {
	c := t.next()
	if index := strings.IndexRune("tnrfae", c); index >= 0 {
		return rune("\t\n\r\f\a\x1b"[index])
	}
	switch {
	case c == end:
		t.fail("it ends in a backslash")
	case c == '0':
		return t.octal()
	case c == 'x' && t.skip("{"):
		return t.hexadecimal(t.until("}"))
	case c == 'x':
		return t.fixedHexadecimal(2)
	case c == 'u':
		return t.utf16Escape()
	case c == 'c' && t.at < len(t.pattern):
		return t.next() ^ 0x40
	case isAlphanumeric(c):
		t.fail(`\%c is not supported here`, c)
	}
	return c
}

func (t *translator) octal() rune {
	start, value := t.at, rune(0)
	for t.at < min(start+3, len(t.pattern)) && t.pattern[t.at]&^7 == '0' && value < 0o40 {
		value = value*8 + t.next() - '0'
	}
	if t.at == start {
		t.fail(`\0 needs octal digits`)
	}
	return value
}

func (t *translator) utf16Escape() rune {
	first := t.fixedHexadecimal(4)
	if start := t.at; utf16.IsSurrogate(first) && t.skip(`\u`) {
		if pair := utf16.DecodeRune(first, t.fixedHexadecimal(4)); pair != unicode.ReplacementChar {
			return pair
		}
		t.at = start
	}
	return first
}

func (t *translator) fixedHexadecimal(digits int) rune {
	if t.at+digits > len(t.pattern) {
		t.fail("the escape needs %d hexadecimal digits", digits)
	}
	t.at += digits
	return t.hexadecimal(t.pattern[t.at-digits : t.at])
}

func (t *translator) hexadecimal(digits string) rune {
	value, err := strconv.ParseUint(digits, 16, 21)
	if err != nil || value > unicode.MaxRune {
		t.fail("%.20q is not a character's number in hexadecimal", digits)
	}
	return rune(value)
}
