package csv

import (
	"cmp"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// The values of Quote Mode.
const (
	quoteMinimal    = "MINIMAL"
	quoteAll        = "ALL"
	quoteNonNumeric = "NON_NUMERIC"
	quoteNone       = "NONE"
)

type writerService struct {
	settings                        host.Settings
	access                          *record.Access
	charset                         encoding.Encoding
	quotesText, quotesNumbers       bool
	neverQuotes                     bool
	hasHeader, hasTrailingSeparator bool
	guardsFormulas                  bool
}

func (s *writerService) OpenWriter(call host.Call, file hostabi.Handle, inherited record.SchemaSource) (record.Writer, error) {
	d, err := dialectFor(s.settings, call, file)
	if err != nil {
		return nil, err
	}
	writing, err := s.access.NewWriting(call, file, inherited)
	if err != nil {
		return nil, err
	}
	// A named dialect trims only when it reads.
	d.separator, d.trim = cmp.Or(d.separator, ","), s.settings.Values[trimFields] == "true"
	w := &writer{Writing: writing, dialect: d, service: s, call: call, index: map[string]int{}}
	for _, c := range []byte{'\n', '\r', d.separator[0], d.quote, d.escape, d.lineEnd[0]} {
		w.special[c] = d.isSpecial(c)
	}
	w.Encode(s.charset)
	return w, nil
}

// stretch is the rows, from one on, that were written with the same columns.
type stretch struct{ first, width int }

// writer takes its columns from the first record. A field that appears later
// adds a column, and Finish then writes the content again with the whole header.
type writer struct {
	*record.Writing
	dialect
	service *writerService
	call    host.Call
	special [256]bool

	names     []string
	index     map[string]int
	stretches []stretch
	// places has, for each column, the field of the record at hand, or -1.
	places  []int
	scratch []byte
	// refused is a value that could be neither quoted nor escaped.
	refused string
}

func (w *writer) Write(r *record.Record) error {
	r, err := w.Fit(r)
	if err == nil {
		err = w.place(r)
	}
	if err != nil {
		return err
	}
	if w.Count == 0 {
		w.writeHeader()
	}
	if w.Count == 0 || w.stretches[len(w.stretches)-1].width != len(w.names) {
		w.stretches = append(w.stretches, stretch{w.Count, len(w.names)})
	}
	out, start := w.Buffer, len(w.Buffer)
	for i, place := range w.places {
		if i > 0 {
			out = w.appendSeparator(out)
		}
		if place < 0 {
			out = append(out, w.null...)
		} else {
			out = w.appendValue(out, r.At(place))
			if i == 0 && len(out) == start && w.canQuote() && r.At(place).Kind() == record.KindString {
				out = append(out, w.quote, w.quote) // as NiFi writes empty text at the start of a row
			}
		}
		w.Weigh(out)
	}
	w.Buffer = out
	w.endRow(start, len(w.places))
	return w.explain(w.EndRecord())
}

func (w *writer) appendSeparator(out []byte) []byte {
	if len(w.separator) == 1 {
		return append(out, w.separator[0])
	}
	return append(out, w.separator...)
}

// place matches a record's fields with the columns, adding those it needs.
func (w *writer) place(r *record.Record) error {
	for i := range w.places {
		w.places[i] = -1
	}
	for i := range r.Len() {
		name, at := r.Name(i), i
		if i >= len(w.names) || w.names[i] != name {
			var known bool
			if at, known = w.index[name]; !known {
				if at = len(w.names); at == record.MaxFields {
					return record.ErrTooManyFields
				}
				const columnBytes = 80
				w.Tab.Add(columnBytes + len(name))
				w.names, w.places = append(w.names, strings.Clone(name)), append(w.places, -1)
				w.index[w.names[at]] = at
			}
		}
		w.places[at] = i
	}
	return nil
}

func (w *writer) writeHeader() {
	if !w.service.hasHeader {
		return
	}
	start := len(w.Buffer)
	for i, name := range w.names {
		if i > 0 {
			w.Buffer = w.appendSeparator(w.Buffer)
		}
		w.Buffer = w.appendValue(w.Buffer, record.String(name))
		w.Weigh(w.Buffer)
	}
	w.endRow(start, len(w.names))
}

// endRow quotes the first cell of an empty row, so that it is not read as blank.
func (w *writer) endRow(start, width int) {
	if separators := max(0, width-1); len(w.Buffer)-start == separators*len(w.separator) && w.canQuote() {
		w.Buffer = append(append(w.Buffer[:start], w.quote, w.quote), strings.Repeat(w.separator, separators)...)
	}
	if w.service.hasTrailingSeparator {
		w.Buffer = w.appendSeparator(w.Buffer)
	}
	w.Buffer = append(w.Buffer, w.lineEnd...)
}

func (w *writer) canQuote() bool { return w.quote != 0 && !w.service.neverQuotes }

func (w *writer) appendValue(out []byte, v record.Value) []byte {
	formats := &w.service.access.Formats
	switch kind := v.Kind(); {
	case kind == record.KindNull:
		return append(out, w.null...)
	case kind != record.KindString && !kind.IsNested() && kind != record.KindBytes:
		w.scratch = formats.Append(w.scratch[:0], v)
		return w.appendText(out, record.View(w.scratch), w.service.quotesNumbers || w.service.quotesText && !formats.IsNumeral(v))
	case kind == record.KindString:
		w.scratch = v.AppendText(append(w.scratch[:0], '\''))
	default:
		style := record.JSONStyle{Formats: *formats, Output: w.Output}
		w.scratch = style.Append(append(w.scratch[:0], '\''), v, 0)
	}
	// The scratch has an apostrophe before the text, in case it needs a guard.
	text := record.View(w.scratch[1:])
	if w.trim {
		text = strings.Trim(text, " \t")
		w.scratch = append(w.scratch[:1], text...)
		text = record.View(w.scratch[1:])
	}
	if w.service.guardsFormulas && IsFormula(text) {
		text = record.View(w.scratch)
	}
	return w.appendText(out, text, w.service.quotesText)
}

// needsCare tells whether text would be read back as something else.
func (w *writer) needsCare(text string) bool {
	if w.hasNull && text == w.null {
		return true
	} else if text == "" {
		return false
	}
	for i := range len(text) {
		if w.special[text[i]] {
			return true
		}
	}
	return text[0] <= ' ' || text[len(text)-1] <= ' ' || strings.HasPrefix(text, "\uFEFF") ||
		w.comment != "" && text[0] == w.comment[0] || len(w.names) == 1 && strings.ContainsAny(text, ",;\t|")
}

func (w *writer) appendText(out []byte, text string, isQuoted bool) []byte {
	// Another program may take a leading # or ! for a comment.
	isQuoted = isQuoted || text != "" && text[0] <= '#' && w.canQuote()
	if !isQuoted && !w.needsCare(text) {
		return append(out, text...)
	} else if !w.canQuote() {
		return w.appendEscaped(out, text)
	}
	out = append(out, w.quote)
	for i := range len(text) {
		if c := text[i]; c == w.quote || c == w.escape && c != 0 {
			out = append(out, c)
		}
		out = append(out, text[i])
	}
	return append(out, w.quote)
}

func (w *writer) appendEscaped(out []byte, text string) []byte {
	if w.escape == 0 {
		if strings.ContainsAny(text, "\r\n") || strings.Contains(text, w.separator) || strings.Contains(text, w.lineEnd) {
			w.refused = record.Quote(text)
		}
		return append(out, text...)
	}
	for i := range len(text) {
		c := text[i]
		if w.special[c] || i == 0 && w.comment != "" && c == w.comment[0] {
			if out = append(out, w.escape); c == '\n' || c == '\r' || c == '\t' {
				c = escapeLetters[strings.IndexByte(escapedBytes, c)]
			}
		}
		out = append(out, c)
	}
	return out
}

// explain names the property behind a failure to write.
func (w *writer) explain(err error) error {
	if w.refused != "" {
		return invalid("%s has a separator in it and may not be quoted; see the properties %q and %q", w.refused, quoteMode, escapeCharacter)
	}
	return err
}

func (w *writer) flush() error { return w.explain(w.End()) }

func (w *writer) Finish() (record.Summary, error) {
	if w.Count == 0 && w.service.hasHeader {
		schema, err := w.Expected()
		if err != nil {
			return record.Summary{}, err
		} else if schema != nil && len(schema.Fields) > 0 {
			for _, field := range schema.Fields {
				w.names = append(w.names, field.Name)
			}
			w.writeHeader()
		}
	}
	if len(w.stretches) > 1 {
		if err := w.widen(); err != nil {
			return record.Summary{}, err
		}
	}
	if err := w.flush(); err != nil {
		return record.Summary{}, err
	}
	return w.Summary("text/csv")
}

// takeBack gives the text so far, and leaves the content empty.
func (w *writer) takeBack() (io.Reader, error) {
	if !w.Flushed {
		text := string(w.Buffer)
		w.Buffer = w.Buffer[:0]
		return strings.NewReader(text), nil
	} else if err := w.flush(); err != nil {
		return nil, err
	}
	content := w.Restart()
	w.Encode(w.service.charset)
	return record.Decode(content, w.service.charset), nil
}

// widen writes the content again, with every column in every row.
func (w *writer) widen() error {
	text, err := w.takeBack()
	if err != nil {
		return err
	}
	written := rows{input: record.NewInput(w.call, text)}
	defer written.Close()
	d := w.dialect
	if d.comment, d.trim = "", false; !w.canQuote() {
		d.quote = 0
	}
	written.use(d)
	if w.writeHeader(); w.service.hasHeader {
		if err := written.next(); err != nil {
			return err
		}
	}
	padding, count := w.separator+w.null, w.Count
	if w.service.hasTrailingSeparator {
		padding = w.null + w.separator
	}
	for w.Count = 0; w.Count < count; {
		if len(w.stretches) > 1 && w.stretches[1].first == w.Count {
			w.stretches = w.stretches[1:]
		}
		if err := written.next(); err != nil {
			return err
		}
		w.Buffer = append(w.Buffer, written.text[:len(written.text)-written.ending]...)
		for range len(w.names) - max(1, w.stretches[0].width) {
			w.Buffer = append(w.Buffer, padding...)
			w.Weigh(w.Buffer)
		}
		w.Buffer = append(w.Buffer, w.lineEnd...)
		if err := w.EndRecord(); err != nil {
			return w.explain(err)
		}
	}
	return nil
}
