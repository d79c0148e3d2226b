package javatext

import (
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// ToUpper uses Unicode's full mappings, as Java does: ß becomes SS.
func ToUpper(text string) string { return changeCase(text, 'a', 'z', cases.Upper) }

// ToLower is the counterpart of ToUpper.
func ToLower(text string) string { return changeCase(text, 'A', 'Z', cases.Lower) }

// changeCase flips the letters from first to last in one pass, as long as the text is ASCII.
func changeCase(text string, first, last byte, full func(language.Tag, ...cases.Option) cases.Caser) string {
	changed := []byte(text)
	for i, c := range changed {
		if c >= utf8.RuneSelf {
			return full(language.Und).String(text)
		}
		if first <= c && c <= last {
			changed[i] ^= 'a' - 'A'
		}
	}
	return string(changed)
}
