package xml

import (
	"cmp"
	"encoding/base64"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

type writerService struct {
	access                       *record.Access
	charset                      encoding.Encoding
	declaration                  string
	rootTag, recordTag, arrayTag string
	wrapping                     string
	nulls                        record.Nulls
	isPretty                     bool
}

// referring is a character set that writes what it lacks as a reference.
type referring struct{ encoding.Encoding }

func (r referring) NewEncoder() *encoding.Encoder {
	return encoding.HTMLEscapeUnsupported(r.Encoding.NewEncoder())
}

func (s *writerService) OpenWriter(call host.Call, file hostabi.Handle, inherited record.SchemaSource) (record.Writer, error) {
	writing, err := s.access.NewWriting(call, file, inherited)
	if err != nil {
		return nil, err
	}
	if s.charset != unicode.UTF8 {
		writing.Encode(referring{s.charset})
	}
	return &writer{Writing: writing, writerService: *s, call: call}, nil
}

type writer struct {
	*record.Writing
	writerService
	call host.Call
	// top is the outlet of a record, and outlets counts those inside it.
	top                                outlet
	outlets, outletsBytes, outletsPeak int
	depth                              int
	scratch                            []byte
	// isEmpty is true just after an opening tag.
	isEmpty bool
}

// Alone, called before the only Write, leaves out the root around the record.
func (w *writer) Alone() { w.rootTag = "" }

func (w *writer) begin() {
	if w.Buffer = append(w.Buffer, w.declaration...); w.rootTag != "" {
		w.open(w.rootTag)
	}
}

func (w *writer) nameRecords() error {
	schema, err := w.Expected()
	if err != nil {
		return err
	}
	w.recordTag = "nifiRecord"
	if schema != nil {
		w.recordTag, err = w.tagFor(cmp.Or(schema.Name, w.recordTag))
	}
	return err
}

func (w *writer) Write(r *record.Record) error {
	r, err := w.Fit(r)
	if err == nil && w.recordTag == "" {
		err = w.nameRecords()
	}
	switch {
	case err != nil:
		return err
	case w.Count == 0:
		w.begin()
	case w.rootTag == "":
		return invalid("an XML document has one root, so more than one record needs the property %q", rootTag)
	}
	if w.outlets > keptOutlets {
		w.top, w.outlets, w.outletsBytes = outlet{}, 0, 0
	}
	if err := w.element(&w.top, w.recordTag, record.Nested(r)); err != nil {
		return err
	}
	return w.EndRecord()
}

func (w *writer) open(tag string) {
	if w.isPretty && (w.depth > 0 || w.declaration != "") {
		w.Buffer = record.AppendIndent(w.Buffer, w.depth)
	}
	w.Buffer = append(append(append(w.Buffer, '<'), tag...), '>')
	w.depth, w.isEmpty = w.depth+1, true
}

func (w *writer) close(tag string) {
	if w.depth--; w.isPretty && !w.isEmpty {
		w.Buffer = record.AppendIndent(w.Buffer, w.depth)
	}
	w.Buffer, w.isEmpty = append(append(append(w.Buffer, "</"...), tag...), '>'), false
}

func (w *writer) element(at *outlet, tag string, v record.Value) (err error) {
	switch w.open(tag); {
	case v.Record() != nil:
		err = w.fields(at, v.Record())
	case v.List() != nil:
		err = w.repeat(at, tag, v.List())
	case v.Kind() == record.KindBytes:
		w.Buffer = base64.StdEncoding.AppendEncode(w.Buffer, v.Bytes())
	default:
		w.scratch = w.access.Formats.Append(w.scratch[:0], v)
		w.Buffer, err = appendEscaped(w.Buffer, record.View(w.scratch))
	}
	if err != nil {
		return err
	}
	w.close(tag)
	// Tags can make a record many times larger than it was read.
	return w.FlushIfFull()
}

func (w *writer) repeat(at *outlet, tag string, list *record.List) (err error) {
	for i := 0; i < list.Len() && err == nil; i++ {
		if !w.nulls.Omits(list.At(i)) {
			err = w.element(at, tag, list.At(i))
		}
	}
	return err
}

func (w *writer) fields(parent *outlet, r *record.Record) error {
	for name, v := range r.All() {
		if w.nulls.Omits(v) {
			continue
		}
		at, err := w.outletIn(parent, name)
		if err != nil {
			return err
		} else if err := w.field(at, v); err != nil {
			return record.Within(name, err)
		}
	}
	return nil
}

func (w *writer) field(at *outlet, v record.Value) error {
	if v.List() == nil {
		return w.element(at, at.tag, v)
	} else if w.wrapping == noWrapping {
		return w.repeat(at, at.tag, v.List())
	}
	outer, inner := at.tag, w.arrayTag
	if w.wrapping == tagAsWrapper {
		outer, inner = inner, outer
	}
	w.open(outer)
	defer w.close(outer)
	return w.repeat(at, inner, v.List())
}

func (w *writer) Finish() (record.Summary, error) {
	if w.rootTag != "" {
		if w.Count == 0 {
			w.begin()
		}
		w.close(w.rootTag)
	}
	if w.isPretty && (w.rootTag != "" || w.Count > 0) {
		w.Buffer = append(w.Buffer, '\n')
	}
	if err := w.End(); err != nil {
		return record.Summary{}, err
	}
	return w.Summary("application/xml")
}

func canEncode(charset encoding.Encoding, text string) bool {
	_, err := charset.NewEncoder().String(text)
	return err == nil
}

// appendEscaped refuses what xml.EscapeText would silently replace.
func appendEscaped(dst []byte, text string) ([]byte, error) {
	for _, c := range text {
		switch {
		case c == '&':
			dst = append(dst, "&amp;"...)
		case c == '<':
			dst = append(dst, "&lt;"...)
		case c == '>':
			dst = append(dst, "&gt;"...)
		case c == '\r':
			dst = append(dst, "&#13;"...)
		case c < ' ' && c != '\n' && c != '\t', c == 0xFFFE, c == 0xFFFF:
			return dst, invalid("XML cannot hold the character %U in %s", c, record.Quote(text))
		default:
			dst = utf8.AppendRune(dst, c)
		}
	}
	return dst, nil
}
