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
	allowsDTD bool
	// open has the names of the elements that have begun and not ended.
	open    []xml.Name
	hasRoot bool
	// openBytes is about what those take, and peak the most that was charged for it.
	openBytes, peak int
}

// NewTokens refuses a document type declaration, unless it is allowed.
func NewTokens(call host.Call, content *io.SectionReader, allowsDTD bool) *Tokens {
	return &Tokens{scanner: newScanner(call, content, layout{isArray: true}), allowsDTD: allowsDTD}
}

// Close gives back the memory that was charged for.
func (t *Tokens) Close() { t.scanner.Close() }

// Depth is how many elements are open.
func (t *Tokens) Depth() int { return len(t.open) }

// BytesRead is about how far into the document the last token was.
func (t *Tokens) BytesRead() int64 { return t.scanner.meter.total }

// Malformed makes an error that names the current line.
func (t *Tokens) Malformed(format string, values ...any) error {
	return record.Malformed(t.scanner.position(), "the XML is malformed: "+format, values...)
}

// Next gives an element's start or end, text inside the root, a comment or a
// processing instruction, which is stale after the next call. Or it gives io.EOF.
func (t *Tokens) Next() (*Token, error) {
	for s, token := t.scanner, &t.scanner.token; ; {
		s.line, s.meter.bytes, s.meter.tokenBytes, s.meter.signs = s.position(), 0, 0, 0
		err, isContent := s.advance(), true
		if err != nil {
			return nil, t.end(err)
		}
		switch token.Kind {
		case Start:
			err = t.begin(token)
		case End:
			err = t.finish(token.Name)
		case Text:
			if isContent = len(t.open) > 0; !isContent && len(bytes.Trim(token.Text, space)) > 0 {
				err = t.Malformed("the text %s is outside the root element", record.Quote(string(bytes.Trim(token.Text, space))))
			}
		case Instruction:
			isContent = token.Name.Local != "xml"
		case directive:
			isContent, err = false, t.declare(token.Text)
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

func (t *Tokens) begin(start *Token) error {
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
	source := &t.scanner.source
	tag := bytes.TrimPrefix(source.buffer[source.start:source.at], []byte("<")) // text before it may have read that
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
func (t *Tokens) declare(doctype []byte) error {
	const maxDTDBytes = 256 << 10
	switch {
	case t.hasRoot || t.scanner.decoder.Entity != nil || !bytes.HasPrefix(doctype, []byte("DOCTYPE")):
		return t.Malformed("the declaration %s is out of place", record.Quote(string(doctype)))
	case !t.allowsDTD:
		return record.Malformed(t.scanner.position(), "the XML has a DOCTYPE declaration, which is not allowed")
	case len(doctype) > maxDTDBytes:
		return record.Malformed(t.scanner.position(), "the DOCTYPE declaration is larger than the limit of %d KiB", maxDTDBytes>>10)
	}
	entities := map[string]string{}
	for _, match := range entityDeclaration.FindAllSubmatch(doctype, maxEntities) {
		name, text := string(match[1]), string(match[2])+string(match[3])
		if _, isDeclared := entities[name]; isDeclared || len(text) > maxEntityBytes {
			continue
		}
		t.scanner.meter.call.Checkpoint()
		decoder := xml.NewDecoder(strings.NewReader("<e>" + text + "</e>"))
		if decoder.Entity = entities; decoder.Decode(&text) == nil && len(text) <= maxEntityBytes {
			entities[name], t.scanner.source.longestEntity = text, max(t.scanner.source.longestEntity, len(text))
		}
	}
	t.scanner.decoder.Entity = entities
	return nil
}
