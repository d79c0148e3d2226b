package expr

import (
	"strings"
	"unicode/utf8"
)

func listFunctions() map[string]function {
	return map[string]function{
		"getDelimitedField": edit(delimitedField, 4, kindWhole, kindText, kindText, kindText, kindBoolean).orElse(text("")),
		"compactDelimitedList": filterList(func(*frame, *call) func(string) bool {
			return func(item string) bool { return item != "" }
		}),
		"unique": filterList(func(f *frame, c *call) func(string) bool {
			const entryWork = 64
			seen := map[string]bool{}
			return func(item string) bool {
				if seen[item] {
					return false
				}
				f.spend(entryWork, &c.place)
				seen[item] = true
				return true
			}
		}),
		"trimDelimitedList": combine(trimList),
	}
}

func filterList(newFilter func(*frame, *call) func(item string) bool) function {
	return edit(func(f *frame, c *call, list string) string {
		delimiter := c.argument(f, 0).text
		if delimiter == "" {
			return list
		}
		var kept strings.Builder
		keep, before := newFilter(f, c), ""
		for item := range strings.SplitSeq(list, delimiter) {
			if keep(item) {
				kept.WriteString(before)
				kept.WriteString(item)
				before = delimiter
			}
		}
		return kept.String()
	}, 0, kindText).orElse(text(""))
}

// trimList splits from the left, which matters for a delimiter that can overlap itself.
func trimList(list, delimiter string) string {
	if delimiter == "" {
		return list
	}
	start, end, offset := 0, 0, 0
	for item := range strings.SplitSeq(list, delimiter) {
		if item != "" {
			if end == 0 {
				start = offset
			}
			end = offset + len(item)
		}
		offset += len(item) + len(delimiter)
	}
	return list[start:end]
}

func (c *call) character(f *frame, i int, role string, standard rune) rune {
	if i >= len(c.arguments) {
		return standard
	}
	written := c.argument(f, i).text
	character, width := utf8.DecodeRuneInString(written)
	if width == 0 || width != len(written) {
		c.arguments[i].place.fail("the %s must be one character, not %.20q", role, written)
	}
	return character
}

func delimitedField(f *frame, c *call, line string) string {
	if line == "" {
		return ""
	}
	wanted := c.required(f, 0).bits
	delimiter, quote, escape := c.character(f, 1, "delimiter", ','), c.character(f, 2, "quote", '"'), c.character(f, 3, "escape", '\\')
	if delimiter == quote || delimiter == escape || quote == escape {
		c.fail("the delimiter, the quote and the escape must all differ")
	}
	strip := c.argument(f, 4).isTrue()
	var field strings.Builder
	index, quoted, escaped := int64(1), false, false
	for _, character := range line {
		isQuote := character == quote && !escaped
		quoted = quoted != isQuote
		if character == delimiter && !escaped && !quoted {
			if index++; index > wanted {
				break
			}
		} else if isMarkup := isQuote || character == escape; index == wanted && (!strip || !isMarkup) {
			field.WriteRune(character)
		}
		escaped = character == escape && !escaped
	}
	return field.String()
}
