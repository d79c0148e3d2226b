package xml

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

const (
	defaultContentField = "value"
	instanceNamespace   = "http://www.w3.org/2001/XMLSchema-instance"
	space               = " \t\r\n"
)

// layout says which parts of a document become records and fields.
type layout struct {
	isArray, keepsAttributes bool
	prefix, contentField     string
}

// meter bounds what encoding/xml gathers, since it holds a whole token.
type meter struct {
	from io.Reader
	call host.Call
	tab  tab.Tab
	// bytes and values count since the record began, and tokenBytes and signs
	// since the token did. Each equals sign may be an attribute.
	bytes, values, tokenBytes, signs int
	peak                             int
	// total counts from the start of the document.
	total int64
}

// weight is about what the decoder and the scanner hold outside the arena: a
// token in a buffer that doubles, its attributes, and the record's names and texts.
func (m *meter) weight() int {
	const attributeBytes, nameBytes = 160, 32
	return m.tokenBytes + attributeBytes*m.signs + m.bytes + nameBytes*m.values
}

func (m *meter) Read(into []byte) (int, error) {
	if m.call.Checkpoint(); m.bytes > record.MaxBytes {
		return 0, record.ErrTooLarge
	} else if m.signs > record.MaxValues {
		return 0, record.ErrTooMany
	}
	n, err := m.from.Read(into)
	m.bytes, m.signs = m.bytes+n, m.signs+bytes.Count(into[:n], []byte{'='})
	m.tokenBytes, m.total = m.tokenBytes+n, m.total+int64(n)
	m.tab.Reach(&m.peak, m.weight())
	return n, err
}

// scanner gives elements as records whose values are text or null. A name that
// is repeated gives an array.
type scanner struct {
	layout
	lexer
	scope Scope
	meter meter
	arena record.Arena
	// text is a stack of the open elements' texts.
	text []byte
	line int
	// enclosing is the name of the element around the records, while that is open.
	enclosing xml.Name
	// isDecoded is true once the character set is settled.
	isDecoded bool
}

func newScanner(call host.Call, content *io.SectionReader, l layout) *scanner {
	text := record.Decode(content, nil)
	s := &scanner{layout: l, meter: meter{from: text, call: call, tab: tab.Tab{Payer: call}}, isDecoded: text != io.Reader(content)}
	s.arena.Tab, s.scope.Tab = &s.meter.tab, &s.meter.tab
	s.source = tokenSource{from: &s.meter, meter: &s.meter, readBytes: int(min(content.Size()+utf8.UTFMax, mostReadBytes))}
	s.decoder = xml.NewDecoder(&s.source)
	s.decoder.CharsetReader = func(name string, _ io.Reader) (io.Reader, error) {
		decoded, err := s.decode(name, new(s.source))
		s.source = tokenSource{from: decoded, meter: &s.meter, readBytes: s.source.readBytes}
		return &s.source, err
	}
	return s
}

// Close gives back the memory that the scanner was charged for.
func (s *scanner) Close() { s.meter.tab.Close() }

// decode follows the declaration, unless a byte order mark came before it. One
// that could be read without such a mark is not in UTF-16, whatever it says.
func (s *scanner) decode(name string, rest io.Reader) (io.Reader, error) {
	if s.isDecoded || strings.HasPrefix(strings.ToUpper(name), "UTF-16") {
		return rest, nil
	}
	charset, known := flow.FindCharset(name)
	if s.isDecoded = true; !known {
		return nil, errors.New("it is not a known character set")
	}
	return charset.NewDecoder().Reader(rest), nil
}

// step reads a token inside an element, or outside all if that has no name.
func (s *scanner) step(element xml.Name) error {
	s.meter.tokenBytes, s.meter.signs = 0, 0
	err, isOutside := s.advance(), element.Local == ""
	switch {
	case err == io.EOF && isOutside:
		return err
	case err == io.EOF:
		err = io.ErrUnexpectedEOF
	case err != nil:
	case s.token.Kind != End || s.token.Name == element:
		return nil
	case isOutside:
		err = fmt.Errorf("unexpected end element </%s>", Qualified(s.token.Name))
	default:
		err = fmt.Errorf("element <%s> closed by </%s>", Qualified(element), Qualified(s.token.Name))
	}
	return s.explain(err, "write & as &amp;, since declared entities are never expanded")
}

// explain words a fault of the decoder.
func (s *scanner) explain(err error, entityAdvice string) error {
	if errors.Is(err, record.ErrTooLarge) || errors.Is(err, record.ErrTooMany) {
		return s.pastLimit(err)
	}
	message := strings.TrimPrefix(err.Error(), "xml: ")
	if fault, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = fault.Msg
	}
	const longest = 200
	switch message = strings.ToValidUTF8(message[:min(len(message), longest)], "?"); {
	case strings.HasPrefix(message, "invalid character entity"):
		message += "; " + entityAdvice
	case message == "invalid UTF-8":
		message += `; declare the encoding, as in <?xml version="1.0" encoding="windows-1252"?>`
	}
	return record.Malformed(s.position(), "the XML is malformed: %s", message)
}

func (s *scanner) pastLimit(err error) error {
	if !s.isArray {
		err = fmt.Errorf("%w; if the root holds many records, see the property %q", err, recordsAsArray)
	}
	return record.AtLine(s.line, err)
}

// next gives a record, which is stale after the next call, or io.EOF.
func (s *scanner) next() (*record.Record, error) {
	for {
		s.line, s.meter.bytes, s.meter.values, s.text = s.position(), 0, 0, s.text[:0]
		if err := s.step(s.enclosing); err != nil {
			return nil, err
		}
		switch s.token.Kind {
		case End:
			s.enclosing = xml.Name{}
			s.scope.Leave(-1)
		case Text:
			if text := strings.TrimLeft(record.View(s.token.Text), space); text != "" {
				return nil, record.Malformed(s.position()-strings.Count(text, "\n"), "the text %s is outside any record", record.Quote(strings.TrimRight(text, space)))
			}
		case Start:
			if s.isArray && s.enclosing.Local == "" {
				s.enclosing = s.token.Name
				s.scope.Enter(&s.token, 0)
				continue
			}
			s.arena.Reset()
			v, err := s.element(1)
			return s.asRecord(v), err
		}
	}
}

// asRecord makes an element that has only text one with the content field.
func (s *scanner) asRecord(v record.Value) *record.Record {
	if v.Record() != nil {
		return v.Record()
	}
	fields := s.arena.Record()
	if !v.IsNull() {
		fields.Append(s.contentField, v)
	}
	return fields
}

// element reads the one whose start is the current token.
func (s *scanner) element(depth int) (record.Value, error) {
	name := s.token.Name
	if s.meter.values += 1 + len(s.token.Attr); s.meter.values > record.MaxValues {
		return record.Null(), s.pastLimit(record.ErrTooMany)
	} else if depth > record.MaxDepth {
		return record.Null(), record.AtLine(s.position(), record.ErrTooDeep)
	}
	s.scope.Enter(&s.token, depth)
	fields, textStart := members{arena: &s.arena}, len(s.text)
	for _, attribute := range s.token.Attr {
		if s.keepsAttributes && s.isData(attribute.Name) {
			fields.add(s.prefix+attribute.Name.Local, textValue(attribute.Value))
		}
	}
	for {
		if err := s.step(name); err != nil {
			return record.Null(), err
		}
		switch s.token.Kind {
		case Text:
			if !isIndentation(s.token.Text) {
				s.text = append(s.text, s.token.Text...)
			}
		case Start:
			field := s.token.Name.Local
			child, err := s.element(depth + 1)
			if err != nil {
				return child, err
			}
			fields.add(field, child)
		case End:
			s.scope.Leave(depth - 1)
			text := s.arena.Keep(record.View(s.text[textStart:]))
			if s.text = s.text[:textStart]; fields.record == nil {
				return textValue(text), nil
			} else if strings.Trim(text, space) != "" {
				fields.add(s.contentField, record.String(text))
			}
			return record.Nested(fields.record), nil
		}
	}
}

// isData is false of the attributes that declare a namespace or mark a null.
func (s *scanner) isData(name xml.Name) bool {
	_, declares := DeclaredPrefix(name)
	return !declares && (name.Local != "nil" || name.Space == "" || s.scope.URIs[name.Space] != instanceNamespace)
}

func isIndentation(text []byte) bool {
	return len(bytes.TrimLeft(text, space)) == 0 && bytes.IndexByte(text, '\n') >= 0
}

func textValue(text string) record.Value {
	if text == "" {
		return record.Null()
	}
	return record.String(text)
}

// members gathers the fields of one element.
type members struct {
	arena  *record.Arena
	record *record.Record
	// index has each field's place, once there are too many to search.
	index map[string]int
}

func (m *members) find(name string) int {
	const searched = 32
	if m.record.Len() < searched {
		return m.record.Index(name)
	} else if m.index == nil {
		m.index = map[string]int{}
	}
	for i := len(m.index); i < m.record.Len(); i++ {
		m.index[m.record.Name(i)] = i
	}
	if i, found := m.index[name]; found {
		return i
	}
	return -1
}

func (m *members) add(name string, v record.Value) {
	if m.record == nil {
		m.record = m.arena.Record()
	}
	if i := m.find(name); i < 0 {
		m.record.Append(name, v)
	} else {
		repeated := asArray(m.record.At(i), m.arena)
		repeated.List().Append(v)
		m.record.SetAt(i, repeated)
	}
}

func asArray(v record.Value, arena *record.Arena) record.Value {
	if v.List() != nil {
		return v
	}
	list := arena.List()
	list.Append(v)
	return record.Array(list)
}
