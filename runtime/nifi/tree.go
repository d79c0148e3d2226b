package nifi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/runtime/flow"
)

const (
	// maxDepth leaves room for the nesting that a flow file allows, since
	// no format takes fewer levels for a group.
	maxDepth    = 900
	maxElements = 1_000_000
)

var (
	errTooDeep = fmt.Errorf("the file is nested deeper than the limit of %d levels", maxDepth)
	errTooMany = fmt.Errorf("the file has more than the limit of %d values", maxElements)
)

// element is a value of an XML, JSON or YAML file. As in XML, a list is a run
// of children with the same name. Methods take nil for an absent element.
type element struct {
	name, text string
	children   []*element
	line       int
	null       bool
	// listed marks a member of a JSON or YAML list.
	listed bool
}

// all lists the children that have one of the names, in any letter case.
func (e *element) all(names ...string) (found []*element) {
	for _, child := range e.members() {
		for _, name := range names {
			if !child.null && strings.EqualFold(child.name, name) {
				found = append(found, child)
			}
		}
	}
	return found
}

func (e *element) members() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// child gives the first child with the earliest of the names.
func (e *element) child(names ...string) *element {
	for _, name := range names {
		for _, child := range e.members() {
			if !child.null && strings.EqualFold(child.name, name) {
				return child
			}
		}
	}
	return nil
}

// raw gives a child's text as it is.
func (e *element) raw(names ...string) string {
	if child := e.child(names...); child != nil {
		return child.text
	}
	return ""
}

func (e *element) get(names ...string) string { return strings.TrimSpace(e.raw(names...)) }

func (e *element) is(name, value string) bool { return strings.EqualFold(e.get(name), value) }

func (e *element) number(name string) float64 {
	number, err := strconv.ParseFloat(e.get(name), 64)
	if err != nil || number-number != 0 { // not finite
		return 0
	}
	return number
}

// texts gives those of a list, without blank ones.
func (e *element) texts(names ...string) (texts []string) {
	for _, child := range e.all(names...) {
		if strings.TrimSpace(child.text) != "" {
			texts = append(texts, child.text)
		}
	}
	return texts
}

// pair is a member of a map. Its value is nil if it has none.
type pair struct {
	key   string
	value *element
}

// pairs reads maps in each of their spellings: as an object, as XML entries,
// and as a list of keys or names with values.
func (e *element) pairs(names ...string) (pairs []pair) {
	addEntry := func(entry *element) { pairs = append(pairs, pair{entry.raw("key", "name"), entry.child("value")}) }
	for _, holder := range e.all(names...) {
		if holder.listed || holder.name == "property" || holder.name == "variable" {
			addEntry(holder)
			continue
		}
		for _, member := range holder.children {
			switch {
			case member.name == "entry" && member.child("key") != nil:
				addEntry(member)
			case member.null:
				pairs = append(pairs, pair{key: member.name})
			default:
				pairs = append(pairs, pair{member.name, member})
			}
		}
	}
	return pairs
}

// builder grows a tree within the limits.
type builder struct {
	open  []*element
	count int
}

func newBuilder() *builder { return &builder{open: []*element{{}}} }

func (b *builder) top() *element { return b.open[len(b.open)-1] }

func (b *builder) start(e *element) error {
	b.top().children = append(b.top().children, e)
	b.open = append(b.open, e)
	if b.count++; b.count > maxElements {
		return errTooMany
	} else if len(b.open) > maxDepth {
		return errTooDeep
	}
	return nil
}

func (b *builder) end() { b.open = b.open[:len(b.open)-1] }

func (b *builder) leaf(e *element) error {
	defer b.end()
	return b.start(e)
}

// syntaxError leaves out what the parser says, which may quote part of a secret.
func syntaxError(language string, line int, cutShort bool) error {
	message := "this is not valid " + language
	if cutShort {
		message = "the " + language + " ends too early; the file may have been cut short"
	}
	return flow.Problems{{Line: line, Message: message}}
}

// readXML resolves no entities but XML's own. wasDecoded means that the text is
// UTF-8, whatever it declares.
func readXML(text []byte, wasDecoded bool) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		if charset, known := flow.FindCharset(name); known && !wasDecoded {
			return transform.NewReader(input, charset.NewDecoder()), nil
		}
		return input, nil
	}
	b := newBuilder()
	var content []byte
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if errors.Is(err, io.EOF) {
			return b.top(), nil
		} else if err != nil {
			return nil, syntaxError("XML", line, strings.Contains(err.Error(), "unexpected EOF"))
		}
		switch token := token.(type) {
		case xml.StartElement:
			content, err = content[:0], b.start(&element{name: token.Name.Local, line: line})
			for _, attribute := range token.Attr {
				err = cmp.Or(err, b.leaf(&element{name: attribute.Name.Local, text: attribute.Value, line: line}))
			}
		case xml.CharData:
			content = append(content, token...)
		case xml.EndElement:
			b.top().text, content = string(content), content[:0]
			b.end()
		}
		if err != nil {
			return nil, err
		}
	}
}

type jsonReader struct {
	*builder
	decoder      *json.Decoder
	text         []byte
	offset, line int
}

func readJSON(text []byte) (*element, error) {
	r := &jsonReader{builder: newBuilder(), decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	r.decoder.UseNumber()
	if err := r.value("", 0, false); err != nil {
		return nil, err
	}
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, flow.Problems{{Line: r.line, Message: "more text follows the JSON document; a file holds one flow"}}
	}
	return r.top().child(""), nil
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	offset := max(r.offset, int(r.decoder.InputOffset()))
	r.offset, r.line = offset, r.line+bytes.Count(r.text[r.offset:offset], []byte("\n"))
	if err != nil {
		return nil, syntaxError("JSON", r.line, errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF))
	}
	return token, nil
}

func (r *jsonReader) value(name string, depth int, listed bool) error {
	token, err := r.token()
	if err != nil {
		return err
	} else if depth > maxDepth {
		return errTooDeep
	}
	e := &element{name: name, line: r.line, listed: listed, null: token == nil}
	switch token {
	case json.Delim('['):
		for err == nil && r.decoder.More() {
			err = r.value(name, depth+1, true)
		}
	case json.Delim('{'):
		defer r.end()
		for err = r.start(e); err == nil && r.decoder.More(); {
			if token, err = r.token(); err == nil {
				err = r.value(fmt.Sprint(token), depth+1, false)
			}
		}
	case nil:
		return r.leaf(e)
	default:
		e.text = fmt.Sprint(token)
		return r.leaf(e)
	}
	if err == nil {
		_, err = r.token()
	}
	return err
}

func readYAML(text []byte) (*element, error) {
	node, err := flow.ReadYAML(text)
	if err != nil {
		return nil, err
	}
	top := new(element)
	top.addYAML("", node, false)
	return top.child(""), nil
}

// addYAML takes a tree whose size, with its aliases written out, is bounded.
func (e *element) addYAML(name string, node *yaml.Node, listed bool) {
	switch node.Kind {
	case yaml.AliasNode:
		e.addYAML(name, node.Alias, listed)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			e.addYAML(name, item, true)
		}
	default:
		child := &element{name: name, text: node.Value, line: node.Line, listed: listed, null: node.Tag == "!!null"}
		merged := new(element)
		for i := 0; i+1 < len(node.Content); i += 2 {
			into := child
			if node.Content[i].Tag == "!!merge" {
				into = merged
			}
			into.addYAML(node.Content[i].Value, node.Content[i+1], false)
		}
		if merged.children != nil {
			child.inherit(merged.children)
		}
		e.children = append(e.children, child)
	}
}

// inherit adds the members that e lacks, from the first source that has them.
func (e *element) inherit(sources []*element) {
	owners := map[string]*element{}
	for _, source := range append([]*element{e}, sources...) {
		for _, child := range source.children {
			if owners[child.name] = cmp.Or(owners[child.name], source); owners[child.name] == source && source != e {
				e.children = append(e.children, child)
			}
		}
	}
}
