package xml

import (
	"encoding/xml"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	// maxNameBytes is also as long a name as Java's parsers take by default.
	maxNameBytes = 1000
	// keptOutlets is how many are remembered from one record to the next. The keys of a map may never repeat.
	keptOutlets = 10_000
	// outletBytes is about what an outlet takes, apart from its names.
	outletBytes = 256
)

// outlet is a path of fields that has been written.
type outlet struct {
	tag string
	// fields has the outlets inside it by name, and owners the name that took each tag with an underscore.
	fields map[string]*outlet
	owners map[string]string
}

// outletIn finds a field's outlet, and refuses a tag that another field there has.
func (w *writer) outletIn(parent *outlet, name string) (*outlet, error) {
	if known := parent.fields[name]; known != nil {
		return known, nil
	}
	name = strings.Clone(name)
	tag, err := w.tagFor(name)
	if err != nil {
		return nil, err
	} else if owner, isTaken := parent.owners[tag]; isTaken {
		return nil, invalid("the fields %s and %s would both be the element %s; rename one of them", record.Quote(owner), record.Quote(name), record.Quote(tag))
	}
	w.outlets, w.outletsBytes = w.outlets+1, w.outletsBytes+outletBytes+len(name)+len(tag)
	w.Tab.Reach(&w.outletsPeak, w.outletsBytes)
	if parent.fields == nil {
		parent.fields, parent.owners = map[string]*outlet{}, map[string]string{}
	}
	if strings.Contains(tag, "_") {
		parent.owners[tag] = name
	}
	parent.fields[name] = &outlet{tag: tag}
	return parent.fields[name], nil
}

// tagFor gives the nearest name that an element may have.
func (w *writer) tagFor(name string) (string, error) {
	if len(name) > maxNameBytes {
		return "", host.Errorf(hostabi.Limit, "the name %s is longer than the limit of %d bytes for an XML element", record.Quote(name), maxNameBytes)
	}
	w.call.Checkpoint()
	tag := name
	if !isName(tag) {
		tag = strings.Map(func(c rune) rune {
			if isName("_" + string(c)) {
				return c
			}
			return '_'
		}, name)
	}
	if !isName(tag) {
		tag = "_" + tag
	}
	if !canEncode(w.charset, tag) {
		return "", invalid("the name %s has a character that the %q lacks", record.Quote(name), record.CharacterSet)
	}
	return tag, nil
}

// isName asks the parser, which has XML's tables of characters. A name with a
// colon is refused, since it would need a namespace.
func isName(name string) bool {
	token, _ := xml.NewDecoder(strings.NewReader("<" + name + ">")).RawToken()
	start, ok := token.(xml.StartElement)
	return ok && start.Name.Local == name && !strings.Contains(name, ":")
}
