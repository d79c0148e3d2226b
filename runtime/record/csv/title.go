package csv

import (
	"slices"
	"strings"
)

const digits = "0123456789"

// placeholders stand where a number is not known, so they name no column.
var placeholders = []string{"-", "--", "?", ".", "n/a", "n.a.", "#n/a", "na", "nan", "nil", "none", "null", `\n`, "missing", "unknown", "tbd"}

// isNumeric is true of numbers, dates and times, however they are punctuated.
func isNumeric(text string) bool {
	return strings.Trim(text, digits+"+-.,:/ ") == "" && strings.ContainsAny(text, digits)
}

// isCaption is true of text that is too wordy for a name, such as "Sales in 2031" or "Source: tills".
func isCaption(text string) bool {
	spaces := strings.Count(text, " ")
	return !isNumeric(text) && (spaces > 1 || strings.Contains(text, ":") || spaces == 1 && strings.ContainsAny(text, digits))
}

func (s sniffer) texts(row sampleRow) []string {
	_, _ = s.scanAt(row.offset)
	texts := make([]string, row.used)
	for i := range texts {
		texts[i] = strings.Clone(strings.TrimSpace(s.cells[i].text))
	}
	return texts
}

// names gives a row's cells if they are distinct words, as a header's are.
func (s sniffer) names(row sampleRow) []string {
	texts, seen := s.texts(row), map[string]bool{}
	for _, text := range texts {
		if seen[text] || text == "" || isNumeric(text) {
			return nil
		}
		seen[text] = true
	}
	return texts
}

// isSpaced tells whether a space follows the row's first separator, as in a sentence.
func (s sniffer) isSpaced(row sampleRow) bool {
	length, _ := s.scanAt(row.offset)
	_, rest, _ := strings.Cut(s.text[row.offset:row.offset+length], s.separator)
	return strings.HasPrefix(rest, " ")
}

// numbersUnder counts the values in the columns that have only numbers below one
// of the first row's names. It leaves out those whose name passes for a value.
func (s sniffer) numbersUnder(table []sampleRow, isValue func(name string) bool) (total int) {
	names := s.names(table[0])
	numbers, hasWords := make([]int, len(names)), make([]bool, len(names))
	for _, row := range table[1:] {
		_, _ = s.scanAt(row.offset)
		for i, c := range s.cells[:min(len(names), row.used)] {
			if isNumeric(c.text) {
				numbers[i]++
			} else if c.text != "" {
				hasWords[i] = true
			}
		}
	}
	for i, name := range names {
		if !hasWords[i] && !isValue(name) {
			total += numbers[i]
		}
	}
	return total
}

func isPlaceholder(text string) bool { return slices.Contains(placeholders, strings.ToLower(text)) }

// isSetApart tells whether a blank row is above the first, but not between all the others.
func isSetApart(table []sampleRow) bool {
	return table[0].afterBlank && slices.ContainsFunc(table, func(row sampleRow) bool { return !row.afterBlank })
}

// isSurelyHeader tells whether the table's first row has only distinct words,
// and is set apart by a blank row above or by a column of numbers below.
func (s sniffer) isSurelyHeader(table []sampleRow) bool {
	return s.numbersUnder(table, isPlaceholder) > 0 || isSetApart(table) && s.names(table[0]) != nil
}

// areTitles tells whether the narrow rows above a table cannot well be the
// header and the first records of a ragged file.
func (s sniffer) areTitles(above, table []sampleRow) bool {
	if !s.isSurelyHeader(table) {
		return false
	}
	widest := 0
	for i, row := range above {
		if widest = max(widest, row.used); row.used == 1 || s.isSpaced(row) && !s.isSpaced(table[0]) {
			continue
		}
		names := s.names(row)
		mayHeadRecords := i+1 < len(above) || s.numbersUnder(table, isPlaceholder) == 0
		if names != nil && mayHeadRecords && !slices.ContainsFunc(names, isCaption) {
			return false
		}
	}
	if len(above) == 1 {
		return true
	}
	// The last row may be a footer.
	if slices.ContainsFunc(table[:len(table)-1], func(row sampleRow) bool { return row.width <= widest }) {
		return false
	}
	return widest > 1 || s.readAsProse(above, isSetApart(table))
}

// readAsProse tells the lines of a title from a column with its name.
func (s sniffer) readAsProse(lines []sampleRow, isApart bool) bool {
	isPhrase := func(line sampleRow) bool { return strings.Contains(s.texts(line)[0], " ") }
	return slices.ContainsFunc(lines, func(line sampleRow) bool { return isCaption(s.texts(line)[0]) }) ||
		isPhrase(lines[0]) && (isApart || isPhrase(lines[len(lines)-1]))
}

// mayBeWideTitle tells whether the second row may be the header, though the first is
// as wide. One word above a few numbers is common in clean files, and is not enough.
func (s sniffer) mayBeWideTitle(table []sampleRow) bool {
	if len(table) < 3 || s.names(table[1]) == nil {
		return false
	}
	first, signs := s.texts(table[0]), 0
	for _, sign := range []bool{
		isSetApart(table[1:]),
		s.isSpaced(table[0]) && !s.isSpaced(table[1]),
		// Wording counts once, since the header of a form may have all of these.
		slices.ContainsFunc(first, isNumeric) || len(first) > 1 && isCaption(first[0]),
	} {
		if sign {
			signs++
		}
	}
	numbers := s.numbersUnder(table[1:], func(name string) bool { return isPlaceholder(name) || strings.ContainsAny(name, digits) })
	const manyNumbers = 3
	return signs > 1 || signs == 1 && numbers > 0 || len(first) > 1 && numbers >= manyNumbers
}
