package xml

import (
	"bytes"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// An entity is plain text of a bounded length, so that none can be a bomb.
const maxEntities, maxEntityBytes = 1000, 1 << 10

const entityAdvice = "write & as &amp;, or declare the entity in the document as plain text of up to 1 KiB"

// Tokens reads one well-formed document, and never anything that it refers to.
// The Space of a name is its prefix.
type Tokens struct {
	scanner   *scanner
	source    tokenSource
	allowsDTD bool
	// open has the names of the elements that have begun and not ended.
	open    []xml.Name
	hasRoot bool
	// openBytes is about what those take, and peak the most that was charged for it.
	openBytes, peak int
}

// tokenSource keeps the text of the token that is being read, and counts what
// its entities may expand to.
type tokenSource struct {
	from  io.Reader
	meter *meter
	// buffer[start:at] is the token so far.
	buffer        []byte
	start, at     int
	longestEntity int
}

func (s *tokenSource) Read(into []byte) (n int, err error) {
	if s.at == len(s.buffer) {
		return s.from.Read(into)
	}
	n = copy(into, s.buffer[s.at:])
	s.at += n
	return n, nil
}

func (s *tokenSource) ReadByte() (byte, error) {
	for s.at == len(s.buffer) {
		const readBytes = 4 << 10
		s.buffer = slices.Grow(append(s.buffer[:0], s.buffer[s.start:]...), readBytes)
		s.start, s.at = 0, len(s.buffer)
		n, err := s.from.Read(s.buffer[s.at : s.at+readBytes])
		if s.buffer = s.buffer[:s.at+n]; n == 0 && err != nil {
			return 0, err
		}
		if s.longestEntity > 0 {
			s.meter.bytes += s.longestEntity * bytes.Count(s.buffer[s.at:], []byte{'&'})
		}
	}
	s.at++
	return s.buffer[s.at-1], nil
}

// NewTokens refuses a document type declaration, unless it is allowed.
func NewTokens(call host.Call, content *io.SectionReader, allowsDTD bool) *Tokens {
	s := newScanner(call, content, layout{isArray: true})
	t := &Tokens{scanner: s, source: tokenSource{from: &s.meter, meter: &s.meter}, allowsDTD: allowsDTD}
	s.decoder = xml.NewDecoder(&t.source)
	s.decoder.CharsetReader = func(name string, _ io.Reader) (io.Reader, error) {
		decoded, err := s.decode(name, new(t.source))
		t.source = tokenSource{from: decoded, meter: &s.meter}
		return &t.source, err
	}
	return t
}

// Close gives back the memory that was charged for.
func (t *Tokens) Close() { t.scanner.Close() }

// Depth is how many elements are open.
func (t *Tokens) Depth() int { return len(t.open) }

// Malformed makes an error that names the current line.
func (t *Tokens) Malformed(format string, values ...any) error {
	return record.Malformed(t.scanner.position(), "the XML is malformed: "+format, values...)
}

// Next gives an element's start or end, text inside the root, a comment or a
// processing instruction, which is stale after the next call. Or it gives io.EOF.
func (t *Tokens) Next() (xml.Token, error) {
	for s := t.scanner; ; {
		s.line, s.meter.bytes, s.meter.tokenBytes, s.meter.signs, t.source.start = s.position(), 0, 0, 0, t.source.at
		token, err := s.decoder.RawToken()
		isContent := true
		switch typed := token.(type) {
		case nil:
			err = t.end(err)
		case xml.StartElement:
			err = t.begin(typed)
		case xml.EndElement:
			err = t.finish(typed.Name)
		case xml.CharData:
			if isContent = len(t.open) > 0; !isContent && len(bytes.Trim(typed, space)) > 0 {
				err = t.Malformed("the text %s is outside the root element", record.Quote(string(bytes.Trim(typed, space))))
			}
		case xml.ProcInst:
			isContent = typed.Target != "xml"
		case xml.Directive:
			isContent, err = false, t.declare(typed)
		}
		if err != nil {
			return nil, err
		} else if isContent {
			return token, nil
		}
	}
}

func (t *Tokens) end(err error) error {
	switch {
	case err != io.EOF:
		return t.scanner.explain(err, entityAdvice)
	case len(t.open) > 0:
		return t.Malformed("it ends inside the element %s", record.Quote(Qualified(t.open[len(t.open)-1])))
	case !t.hasRoot:
		return t.Malformed("it has no root element")
	}
	return io.EOF
}

// Qualified gives a name as it was written.
func Qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func (t *Tokens) begin(start xml.StartElement) error {
	if len(t.open) == 0 && t.hasRoot {
		return t.Malformed("it has a second root element, %s", record.Quote(Qualified(start.Name)))
	} else if len(t.open) == record.MaxDepth {
		return record.AtLine(t.scanner.position(), record.ErrTooDeep)
	} else if name, found := repeated(start.Attr); found {
		return t.Malformed("an element has the attribute %s twice", record.Quote(Qualified(name)))
	}
	t.open, t.hasRoot = append(t.open, start.Name), true
	t.openBytes += len(start.Name.Space) + len(start.Name.Local)
	t.scanner.meter.tab.Reach(&t.peak, t.openBytes)
	if slices.ContainsFunc(start.Attr, func(a xml.Attr) bool { return strings.ContainsAny(a.Value, "\t\n") }) {
		t.normalize(start.Attr)
	}
	return nil
}

func repeated(attributes []xml.Attr) (xml.Name, bool) {
	if len(attributes) > 1 {
		seen := map[xml.Name]bool{}
		for _, attribute := range attributes {
			if seen[attribute.Name] {
				return attribute.Name, true
			}
			seen[attribute.Name] = true
		}
	}
	return xml.Name{}, false
}

var blanks = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

// normalize reads a tag again with spaces for its line breaks and tabs, as XML
// asks. The decoder leaves them, and does not tell them from &#10;.
func (t *Tokens) normalize(attributes []xml.Attr) {
	tag := bytes.TrimPrefix(t.source.buffer[t.source.start:t.source.at], []byte("<")) // text before it may have read that
	decoder := xml.NewDecoder(strings.NewReader("<" + blanks.Replace(string(tag))))
	decoder.Entity = t.scanner.decoder.Entity
	if token, err := decoder.RawToken(); err == nil {
		copy(attributes, token.(xml.StartElement).Attr)
	}
}

func (t *Tokens) finish(name xml.Name) error {
	last := len(t.open) - 1
	if last < 0 {
		return t.Malformed("the element %s ends without having begun", record.Quote(Qualified(name)))
	} else if t.open[last] != name {
		return t.Malformed("the element %s is ended by %s", record.Quote(Qualified(t.open[last])), record.Quote(Qualified(name)))
	}
	t.open, t.openBytes = t.open[:last], t.openBytes-len(name.Space)-len(name.Local)
	return nil
}

var entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+(?:"([^"<]*)"|'([^'<]*)')\s*>`)

// declare takes the entities of a DTD that are plain text. Using any other is an error.
func (t *Tokens) declare(directive []byte) error {
	const maxDTDBytes = 256 << 10
	switch {
	case t.hasRoot || t.scanner.decoder.Entity != nil || !bytes.HasPrefix(directive, []byte("DOCTYPE")):
		return t.Malformed("the declaration %s is out of place", record.Quote(string(directive)))
	case !t.allowsDTD:
		return record.Malformed(t.scanner.position(), "the XML has a DOCTYPE declaration, which is not allowed")
	case len(directive) > maxDTDBytes:
		return record.Malformed(t.scanner.position(), "the DOCTYPE declaration is larger than the limit of %d KiB", maxDTDBytes>>10)
	}
	entities := map[string]string{}
	for _, match := range entityDeclaration.FindAllSubmatch(directive, maxEntities) {
		name, text := string(match[1]), string(match[2])+string(match[3])
		if _, isDeclared := entities[name]; isDeclared || len(text) > maxEntityBytes {
			continue
		}
		t.scanner.meter.call.Checkpoint()
		decoder := xml.NewDecoder(strings.NewReader("<e>" + text + "</e>"))
		if decoder.Entity = entities; decoder.Decode(&text) == nil && len(text) <= maxEntityBytes {
			entities[name], t.source.longestEntity = text, max(t.source.longestEntity, len(text))
		}
	}
	t.scanner.decoder.Entity = entities
	return nil
}
