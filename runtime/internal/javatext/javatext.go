// Package javatext measures and prints text and numbers as Java does.
package javatext

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Double prints the fewest digits that identify x, with an exponent outside 0.001 to 10⁷.
func Double(x float64) string {
	var digits, exponent string
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		digits = strconv.FormatFloat(x, 'f', -1, 64)
	default:
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		exponent = "E" + strconv.Itoa(power)
	}
	if !strings.Contains(digits, ".") {
		return digits + ".0" + exponent
	}
	return digits + exponent
}

// Length counts UTF-16 code units.
func Length(text string) int {
	units := 0
	for _, c := range text {
		units += utf16.RuneLen(c)
	}
	return units
}

// Slice returns the UTF-16 code units from start up to end, which must be in range.
// A character that is cut in half becomes U+FFFD.
func Slice(text string, start, end int) string {
	if start == end {
		return ""
	}
	from, splitFirst := offset(text, start)
	head := ""
	if splitFirst {
		head, from, start = string(utf8.RuneError), from+utf8.UTFMax, start+1
	}
	length, splitLast := offset(text[from:], end-start)
	if splitLast {
		return head + text[from:from+length] + string(utf8.RuneError)
	}
	return head + text[from:from+length]
}

// offset finds the character that holds a code unit, and whether that is its second.
func offset(text string, unit int) (index int, second bool) {
	for index, c := range text {
		width := utf16.RuneLen(c)
		if unit < width {
			return index, unit == 1
		}
		unit -= width
	}
	return len(text), false
}

// Trim removes spaces and ASCII control characters from both ends.
func Trim(text string) string {
	for text != "" && text[0] <= ' ' {
		text = text[1:]
	}
	for text != "" && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// IsBlank reports whether text is all white space. A non-breaking space is not.
func IsBlank(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool {
		white := unicode.IsSpace(c) || 0x1c <= c && c <= 0x1f
		return !white || c == 0x85 || c == 0xa0 || c == 0x2007 || c == 0x202f
	})
}
