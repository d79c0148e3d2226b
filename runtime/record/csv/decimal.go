package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/record"
)

func (r *reader) guess(text string) record.Value {
	if !r.hasDecimalComma {
		return record.Guess(text)
	} else if number, ok := r.commaNumber(text); ok {
		return number
	} else if strings.Contains(text, ".") {
		return record.String(text)
	}
	return record.Guess(text)
}

// commaNumber reads a number that has a decimal comma.
func (r *reader) commaNumber(text string) (record.Value, bool) {
	whole, fraction, found := strings.Cut(text, ",")
	if !found {
		return record.Null(), false
	}
	r.scratch = append(append(append(r.scratch[:0], whole...), '.'), fraction...)
	return record.Number(r.arena.Keep(record.View(r.scratch)))
}

// mayBeThousands is true of 1,234 and false of 1,23 and 0,234, if the mark is a comma.
func mayBeThousands(number, mark string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), mark)
	return len(fraction) == 3 && len(whole) <= 3 && whole != "0" && strings.Trim(fraction, digits) == ""
}

// findDecimalComma looks, after a survey, for a column of text that would be
// numbers with a decimal comma. Spreadsheets save semicolons where that is usual.
func (r *reader) findDecimalComma() (found bool, err error) {
	if r.service.decimalMark != "" || r.separator != ";" {
		return false, nil
	}
	isSure, doubts := make([]bool, len(r.columns)), make([]error, len(r.columns))
	numeric, err := r.sift(func(c column) bool { return c.kind == record.KindString }, func(ahead *reader, i int, text string) bool {
		if _, ok := ahead.commaNumber(text); !ok {
			return record.Guess(text).Kind() == record.KindInt
		} else if !mayBeThousands(text, ",") {
			isSure[i] = true
		} else if doubts[i] == nil {
			doubts[i] = record.Malformed(ahead.Line(), `the comma in %s may mark a fraction or thousands; set the property %q to "," for a fraction, or to "." to keep it as text`,
				record.Quote(text), decimalSeparator)
		}
		return true
	})
	if len(numeric) == 0 || slices.ContainsFunc(numeric, func(i int) bool { return isSure[i] }) {
		return len(numeric) > 0, err
	}
	return false, doubts[numeric[0]]
}

// checkPoints refuses a number such as 1.000 in the row, unless another in the
// file shows that a point marks a fraction. It reads ahead at most once.
func (r *reader) checkPoints() error {
	isNumber := func(c column) bool {
		return c.kind == record.KindDecimal || r.declared != nil && r.isDeclaredNumber(c.name)
	}
	for i, c := range r.columns[:min(len(r.columns), len(r.cells))] {
		text := r.cells[i].text
		if !mayBeThousands(text, ".") || !isNumber(c) || !record.GuessKind(text).IsNumber() {
			continue
		}
		_, err := r.sift(isNumber, func(_ *reader, _ int, text string) bool {
			if strings.Contains(text, ".") && !mayBeThousands(text, ".") && record.GuessKind(text).IsNumber() {
				r.doubtsPoints = false
			}
			return r.doubtsPoints
		})
		if err != nil || !r.doubtsPoints {
			return err
		}
		return record.Malformed(r.Line(), `the point in %s may mark a fraction or thousands; set the property %q to "." for a fraction, or to "," to keep it as text`,
			record.Quote(text), decimalSeparator)
	}
	return nil
}

// markNumbers has decimal commas read in the columns declared as numbers.
func (r *reader) markNumbers() {
	for i, c := range r.columns {
		if r.isDeclaredNumber(c.name) {
			r.columns[i].kind = record.KindDecimal
		}
	}
}

func (r *reader) isDeclaredNumber(name string) bool {
	at := r.declared.FieldIndex(name)
	if at < 0 {
		return false
	}
	t := r.declared.Fields[at].Schema.NonNull().Type
	return t >= record.TypeInt && t <= record.TypeDecimal
}

// checkDecimalMarks finds a declared number in the row whose mark is not the
// one in use. It adds that to err, the fault in fitting the row, which may be nil.
func (r *reader) checkDecimalMarks(err error) error {
	for i, c := range r.columns[:min(len(r.columns), len(r.cells))] {
		text := r.cells[i].text
		if r.hasDecimalComma && c.kind == record.KindDecimal && strings.Contains(text, ".") {
			return invalid("field /%s: %s has a point, but the property %q is a comma", c.name, record.Quote(text), decimalSeparator)
		} else if r.hasDecimalComma {
			continue
		} else if _, ok := r.commaNumber(text); ok && r.isDeclaredNumber(c.name) {
			return fmt.Errorf("%w; for a decimal comma, set the property %q", err, decimalSeparator)
		}
	}
	return err
}
