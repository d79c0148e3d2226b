package avro

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// legalName gives the nearest name that Avro for Java reads.
func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, name)
	if first, _ := utf8.DecodeRuneInString(name); name == "" || unicode.IsDigit(first) {
		return "_" + name
	}
	return name
}
