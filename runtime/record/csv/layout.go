package csv

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

// How a file is laid out is judged from its first rows.
const sampleRows = 50

var usualSeparators = []string{",", ";", "\t", "|"}

// sampleRow is a row that is not blank.
type sampleRow struct {
	offset int
	// width counts cells; used does so up to the last that is not empty.
	width, used int
	afterBlank  bool
}

// sample is the first rows as one separator splits them.
type sample struct {
	separator string
	rows      []sampleRow
	// start is the row that seems to begin the table.
	start int
	// fitting counts the rows from there that are split and no wider than it,
	// and exact those of just its width.
	fitting, exact int
}

// sniffer finds the separator and the header at the start of an input.
type sniffer struct {
	*rows
	text  string
	isAll bool
}

func (s sniffer) scanAt(offset int) (int, error) { return s.row(s.text[offset:], s.isAll) }

func (s sniffer) useSeparator(separator string) {
	d := s.dialect
	d.separator = separator
	s.use(d)
}

func (s sniffer) sample(separator string) sample {
	s.useSeparator(separator)
	found, afterBlank := sample{separator: separator}, false
	for offset := 0; offset < len(s.text) && len(found.rows) < sampleRows; {
		length, err := s.scanAt(offset)
		if err != nil {
			break
		}
		used := len(s.cells)
		for used > 0 && strings.TrimSpace(s.cells[used-1].text) == "" {
			used--
		}
		if used > 0 {
			found.rows = append(found.rows, sampleRow{offset, len(s.cells), used, afterBlank})
		}
		offset, afterBlank = offset+length, used == 0
	}
	if len(found.rows) == 0 {
		return found
	}
	found.start = tableStart(found.rows)
	for _, row := range found.rows[found.start:] {
		if width := found.rows[found.start].width; row.width > 1 && row.used <= width {
			if found.fitting++; row.width == width {
				found.exact++
			}
		}
	}
	return found
}

// tableStart passes what may be titles: rows of one cell, or narrower rows that
// a blank row sets apart, provided that the rest is mostly wider.
func tableStart(rows []sampleRow) int {
	const mostTitles = 10
	start, widest := 0, rows[0].used
	for i := 1; i < len(rows) && i <= mostTitles; i++ {
		if rows[i].used > widest && (widest == 1 || rows[i].afterBlank) {
			wider := 0
			for _, row := range rows[i:] {
				if row.used > widest {
					wider++
				}
			}
			if 2*wider > len(rows)-i {
				start = i
			}
		}
		widest = max(widest, rows[i].used)
	}
	return start
}

func compareSamples(a, b sample) int {
	return cmp.Or(cmp.Compare(b.fitting, a.fitting), cmp.Compare(b.exact, a.exact))
}

// candidates gives the usual separators that split the text, best first.
func (s sniffer) candidates() (found []sample) {
	for _, separator := range usualSeparators {
		if separator[0] != s.quote && separator[0] != s.escape && separator != s.rowEnd && strings.Contains(s.text, separator) {
			if candidate := s.sample(separator); candidate.fitting > 0 {
				found = append(found, candidate)
			}
		}
	}
	slices.SortStableFunc(found, compareSamples)
	return found
}

// chooseSeparator leaves the scanner using the one that it chose.
func (s sniffer) chooseSeparator(hasHeader bool) (chosen sample, err error) {
	defer func() { s.useSeparator(cmp.Or(chosen.separator, ",")) }()
	if s.separator != "" {
		if chosen = s.sample(s.separator); chosen.fitting > 0 || len(chosen.rows) == 0 || !hasHeader {
			return chosen, nil
		}
		for _, other := range s.candidates() {
			if other.start == 0 && other.exact == len(chosen.rows) {
				return chosen, record.Malformed(s.input.Line(chosen.rows[0].offset), "the values are separated by %q, not %q; change the property %q",
					other.separator, chosen.separator, valueSeparator)
			}
		}
		return chosen, nil
	}
	found := s.candidates()
	if len(found) == 0 {
		return s.sample(","), nil
	} else if len(found) > 1 && compareSamples(found[0], found[1]) == 0 {
		return chosen, record.Malformed(s.input.Line(found[0].rows[found[0].start].offset), "both %q and %q could separate the values; set the property %q",
			found[0].separator, found[1].separator, valueSeparator)
	}
	return found[0], nil
}

// passLine moves past one line, whatever quotes it has.
func (r *rows) passLine() error {
	for {
		rest := r.input.Rest()
		if at := strings.IndexByte(rest, r.input.LineEnd); at >= 0 {
			r.input.Pass(at + 1)
			return nil
		} else if r.input.Pass(len(rest)); r.input.Ended() {
			return nil
		} else if err := r.input.More(); err != nil {
			return err
		}
	}
}

// passPreface moves past Excel's sep= line, whose separator it adopts, and the
// lines to skip.
func (r *rows) passPreface(skipped int) error {
	if err := r.input.More(); err != nil {
		return err
	}
	text := r.input.Rest()
	first := text
	if at := strings.IndexAny(text, "\r\n"); at >= 0 {
		if first = text[:at]; text[at] == '\r' && !strings.HasPrefix(text[at:], "\r\n") {
			r.input.LineEnd = '\r'
		}
	}
	if strings.HasPrefix(first, "PK\x03\x04") || strings.HasPrefix(first, "\xd0\xcf\x11\xe0") {
		return record.Malformed(1, "this is a workbook or an archive, not CSV; save it as CSV")
	} else if strings.Contains(first, "\x00") {
		return record.Malformed(1, "the text has zero bytes, as UTF-16 does; set the property %q", characterSet)
	}
	if hint := strings.Trim(first, `"`); len(hint) >= 5 && strings.EqualFold(hint[:4], "sep=") && strings.Trim(hint[5:], hint[4:5]) == "" {
		r.separator, skipped = strings.Clone(hint[4:5]), max(skipped, 1)
	}
	for ; skipped > 0 && (r.input.Rest() != "" || !r.input.Ended()); skipped-- {
		if err := r.passLine(); err != nil {
			return err
		}
	}
	return r.check()
}

// newSniffer makes sure that the window has some whole rows.
func (r *rows) newSniffer() (sniffer, error) {
	const enough = 64 << 10
	for !r.input.Ended() && (len(r.input.Rest()) < enough || strings.Count(r.input.Rest(), cmp.Or(r.rowEnd, string(r.input.LineEnd))) < 2) {
		if err := r.input.More(); errors.Is(err, record.ErrTooLarge) {
			break
		} else if err != nil {
			return sniffer{}, err
		}
	}
	return sniffer{r, r.input.Rest(), r.input.Ended()}, nil
}
