package files

import (
	"strconv"
	"strings"
)

// pack makes one value of state from several texts. No path has the separator.
func pack(parts ...string) string { return strings.Join(parts, "\x00") }

// unpack leaves the parts that the value lacks empty.
func unpack(value string, parts ...*string) {
	for _, part := range parts {
		*part, value, _ = strings.Cut(value, "\x00")
	}
}

func decimal(number int64) string { return strconv.FormatInt(number, 10) }

// number reads what decimal wrote, and gives 0 for empty text.
func number(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}
