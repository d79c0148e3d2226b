package flow

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weirflow/weir/hostabi"
)

// Reader takes apart another kind of file that is written by a flow file's
// rules, and gathers its problems.
type Reader struct{ reader reader }

// Entry is a member of a mapping or a list.
type Entry struct{ entry entry }

// Key is the member's key, or that of its list.
func (e Entry) Key() string { return e.entry.key }

// Line is 1-based.
func (e Entry) Line() int { return e.entry.line }

// Node is nil if the member is absent or null.
func (e Entry) Node() *yaml.Node { return e.entry.node }

// NewReader parses YAML or JSON. Messages call the whole by the noun.
func NewReader(source []byte, noun string) (*Reader, Entry) {
	text, tree, problem := readTree(source)
	r := &Reader{reader{lostValues: findLostValues(text)}}
	if problem != nil {
		r.reader.add(*problem)
		return r, Entry{}
	}
	return r, Entry{entry{key: noun, line: tree.Line, node: tree}}
}

// Fields reads a mapping with known keys.
func (r *Reader) Fields(e Entry, noun string, keys []string) map[string]Entry {
	found, _ := r.reader.fields(e.entry, newShape(noun, strings.Join(keys, " ")))
	fields := make(map[string]Entry, len(found))
	for key, member := range found {
		fields[key] = Entry{member}
	}
	return fields
}

// Entries reads a mapping with any keys.
func (r *Reader) Entries(e Entry) []Entry {
	members, _ := r.reader.entries(e.entry, "{name: value}")
	return r.export(members)
}

// Items reads a list. Anything else counts as a list of one.
func (r *Reader) Items(e Entry) []Entry { return r.export(r.reader.items(e.entry)) }

func (r *Reader) export(members []entry) []Entry {
	entries := make([]Entry, len(members))
	for i, member := range members {
		entries[i] = Entry{r.reader.refuseCommented(member)}
	}
	return entries
}

// Text reads a value as it was typed.
func (r *Reader) Text(e Entry) string { return r.reader.value(e.entry).text }

// Bool reads true or false.
func (r *Reader) Bool(e Entry) bool {
	truth, err := parseBool(r.Text(e))
	if err != nil {
		r.Reject(e.Line(), "%s must be true or false", e.Key())
	}
	return truth
}

// Reject records a problem.
func (r *Reader) Reject(line int, format string, values ...any) {
	r.reader.reject(line, "", format, values...)
}

// Problems lists those so far, in file order.
func (r *Reader) Problems() Problems { return sorted(slices.Clone(r.reader.problems)) }

// FromTree is Parse for a flow that was put together from parts of a Reader's
// file, whose lines its problems then have.
func FromTree(tree *yaml.Node) (*Document, Problems) { return parseTree("", tree) }

// ReplaceService gives each service with a name, path or id a built-in type and
// no settings. It reports whether there is one.
func (d *Document) ReplaceService(name, typeName string) (found bool) {
	for _, c := range d.components {
		if c.kind == "" && (c.name == name || c.path == name || c.id == name) {
			*c = componentSpec{identity: c.identity, typeName: value{text: typeName, line: c.line, node: new(yaml.Node)}}
			found = true
		}
	}
	return found
}

// FindType gives the type that a flow would mean by a name, or nil.
func FindType(types []Type, name string) *hostabi.Descriptor {
	if info := newTypeIndex(typeList(types), nil).find(&componentSpec{typeName: value{text: name}}); info != nil {
		return info.Descriptor
	}
	return nil
}

type typeList []Type

func (l typeList) Types(string) ([]Type, error) { return l, nil }
func (typeList) Check(*Component) Problems      { return nil }
