package csv

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

type readerService struct {
	settings host.Settings
	access   *record.Access
	charset  encoding.Encoding
	// header is true, false, or empty to go by the names in the first row.
	header                         string
	ignoresNames, allowsDuplicates bool
	skipLines                      int
	hasSkipLines                   bool
	trimsQuotes, guardsFormulas    bool
	// decimalMark is empty to go by the values.
	decimalMark string
}

func (s *readerService) OpenReader(call host.Call, file hostabi.Handle, options record.ReadOptions) (record.Reader, error) {
	d, err := dialectFor(s.settings, call, file)
	if err != nil {
		return nil, err
	}
	declared, err := s.access.Declared(call, file)
	if err != nil {
		return nil, err
	}
	r := &reader{service: s, call: call, file: file, declared: declared, schema: declared, fits: declared != nil && !options.Unchecked}
	r.dialect, r.input, r.hasDecimalComma = d, s.newInput(call, file), s.decimalMark == ","
	if err := r.begin(); err != nil {
		r.Close()
		return nil, err
	}
	r.start, r.doubtsPoints = r.input.Offset(), s.decimalMark == "" && r.separator == ";"
	if declared != nil && r.hasDecimalComma {
		r.markNumbers()
	}
	return r, nil
}

// Access implements record.TextService.
func (s *readerService) Access() *record.Access { return s.access }

// IsTyped implements record.TextService.
func (*readerService) IsTyped() bool { return false }

func (s *readerService) newInput(call host.Call, file hostabi.Handle) *record.Input {
	return record.NewInput(call, record.Decode(call.Content(file), s.charset))
}

type column struct {
	// name is empty for a margin.
	name string
	// kind is what every value is. KindDecimal stands for any number, and
	// KindNull for a column that has not been surveyed.
	kind record.Kind
}

type reader struct {
	rows
	service          *readerService
	call             host.Call
	file             hostabi.Handle
	declared, schema *record.Schema
	fits             bool
	columns          []column
	// start is the offset of the first row after the header.
	start                       int64
	isSurveyed, hasDecimalComma bool
	// doubtsPoints is set while 1.000 may mean a thousand.
	doubtsPoints bool
}

// nextRow scans the next row that is not blank.
func (r *reader) nextRow() error {
	for {
		if err := r.next(); err != nil {
			return err
		} else if !utf8.ValidString(r.text) {
			return record.Malformed(r.Line(), "the text is not UTF-8; set the property %q, such as to windows-1252", characterSet)
		} else if len(r.cells) > 0 && r.cells[0].text > "!" || !r.isBlank() {
			return nil
		}
	}
}

func (r *reader) textOf(c *cell) string {
	if c.text == "" || c.text[0] > '\'' {
		return c.text
	}
	return r.unwrap(c.text)
}

func (r *reader) unwrap(text string) string {
	if r.service.guardsFormulas && text[0] == '\'' && IsFormula(text) {
		return text[1:]
	} else if r.service.trimsQuotes && len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

// again opens a second reader at the first row, with the same columns.
func (r *reader) again() (*reader, error) {
	again := &reader{service: r.service, call: r.call, columns: r.columns, isSurveyed: true, hasDecimalComma: r.hasDecimalComma}
	again.use(r.dialect)
	again.input = r.service.newInput(r.call, r.file)
	again.input.LineEnd = r.input.LineEnd
	if err := again.input.PassTo(r.start); err != nil {
		again.Close()
		return nil, err
	}
	return again, nil
}

// survey reads ahead to give each column one kind: 10001 must be text if a
// later row has 00501.
func (r *reader) survey() error {
	if r.isSurveyed = true; r.service.access.Strategy != record.InferSchema {
		return nil
	}
	formats := &r.service.access.Formats
	_, err := r.sift(func(column) bool { return true }, func(ahead *reader, i int, text string) bool {
		c := &r.columns[i]
		if !r.plainKind(&ahead.cells[i], c.kind).IsNumber() {
			c.kind = formats.Widen(c.kind, ahead.guess(text))
		}
		return c.kind != record.KindString
	})
	if err != nil || r.hasDecimalComma {
		return err
	} else if r.hasDecimalComma, err = r.findDecimalComma(); !r.hasDecimalComma {
		return err
	}
	for i := range r.columns {
		r.columns[i].kind = record.KindNull
	}
	return r.survey()
}

// sift reads ahead, and shows keep each value of the chosen columns until it
// turns that column down. It gives those that are left, and ends early if none
// is. A malformed row ends it too, and is reported when its turn comes.
func (r *reader) sift(choose func(column) bool, keep func(ahead *reader, column int, text string) bool) (open []int, err error) {
	ahead, err := r.again()
	if err != nil {
		return nil, err
	}
	defer ahead.Close()
	for i, c := range r.columns {
		if choose(c) {
			open = append(open, i)
		}
	}
	for len(open) > 0 && ahead.next() == nil {
		for at := len(open) - 1; at >= 0; at-- {
			i := open[at]
			if i >= len(ahead.cells) || ahead.cells[i].isNull || strings.TrimLeft(ahead.cells[i].text, " ") == "" {
				continue
			} else if !keep(ahead, i, ahead.cells[i].text) {
				open = slices.Delete(open, at, at+1)
			}
		}
	}
	return open, nil
}

func (r *reader) Next() (*record.Record, error) {
	if !r.isSurveyed {
		if err := r.survey(); err != nil {
			return nil, err
		}
	}
	if err := r.nextRow(); err != nil {
		return nil, err
	}
	if r.doubtsPoints && !r.hasDecimalComma {
		if err := r.checkPoints(); err != nil {
			return nil, err
		}
	}
	next := r.arena.Record()
	for i := range max(len(r.columns), len(r.cells)) {
		switch {
		case i >= len(r.columns) || r.columns[i].name == "":
			if i < len(r.cells) && strings.TrimSpace(r.cells[i].text) != "" {
				return nil, r.strayCell(i)
			}
		case i >= len(r.cells):
			next.Append(r.columns[i].name, record.Missing())
		default:
			column, c := &r.columns[i], &r.cells[i]
			if kind := r.plainKind(c, column.kind); kind != record.KindNull {
				next.AppendSpelt(column.name, kind, c.text)
			} else {
				next.Append(column.name, r.value(c, column.kind))
			}
		}
	}
	if !r.fits {
		return next, nil
	}
	fitted, err := record.Coercion{Formats: r.service.access.Formats, Arena: &r.arena}.Record(next, r.declared)
	if err != nil || r.hasDecimalComma {
		err = r.checkDecimalMarks(err)
	}
	if err != nil {
		return nil, record.AtLine(r.Line(), err)
	}
	return fitted, nil
}

// plainKind gives the kind of a cell that is text or a number just as it is
// spelt, as most are, and otherwise KindNull.
func (r *reader) plainKind(c *cell, column record.Kind) record.Kind {
	switch {
	case c.isNull || c.text == "" || c.text[0] <= '\'':
	case column == record.KindString || column == record.KindNull:
		return record.KindString
	case column == record.KindDecimal && !r.hasDecimalComma:
		if kind := record.GuessKind(c.text); kind.IsNumber() {
			return kind
		}
	}
	return record.KindNull
}

func (r *reader) value(c *cell, kind record.Kind) record.Value {
	isText := kind == record.KindString || kind == record.KindNull
	switch {
	case c.isNull || c.text == "" && !r.hasNull:
		return record.Null()
	case isText:
		return record.String(r.textOf(c))
	case c.text < "!" && strings.TrimLeft(c.text, " ") == "":
		return record.Null()
	case kind.IsTemporal():
		v, _ := r.service.access.Formats.Parse(c.text, kind)
		return v
	}
	return r.guess(c.text)
}

func (r *reader) strayCell(i int) error {
	return record.Malformed(r.Line(), "cell %d, %s, is in no named column; quote a value that has %q in it, or see the properties %q and %q",
		i+1, record.Quote(r.cells[i].text), r.separator, valueSeparator, skipLines)
}

func (r *reader) Schema() (*record.Schema, error) {
	if r.schema != nil {
		return r.schema, nil
	}
	inference := record.Inference{Tab: &r.input.Tab}
	var header record.Record
	for _, c := range r.columns {
		if c.name != "" {
			header.Append(c.name, record.Null())
		}
	}
	err := inference.Add(&header)
	if err == nil && r.service.access.Strategy == record.InferSchema {
		err = r.inferFromRows(&inference)
	}
	if err == nil {
		r.schema = inference.Schema()
	}
	return r.schema, err
}

func (r *reader) inferFromRows(inference *record.Inference) error {
	if !r.isSurveyed {
		if err := r.survey(); err != nil {
			return err
		}
	}
	again, err := r.again()
	if err != nil {
		return err
	}
	defer again.Close()
	return inference.AddAll(again.Next)
}
