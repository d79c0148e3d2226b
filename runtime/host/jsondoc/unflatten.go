package jsondoc

import (
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	// maxHeldBytes bounds the objects that are being put together, whose keys may come in any order.
	maxHeldBytes = 128 << 20
	nodeBytes    = 160
)

var errLargeObject = host.Errorf(hostabi.Limit, "an object needs more than %d MiB of memory to be unflattened", maxHeldBytes>>20)

// node is a value, an array or an object. The zero node is a gap in an array.
type node struct {
	name     string
	json     string
	opener   byte
	children []*node
	byName   map[string]*node
}

type unflattener struct {
	keyStyle
	*reader
	held, charged int
	// unpaced is what was held since the last checkpoint.
	unpaced int
}

func unflatten(style keyStyle, r *reader, _ func() *reader, out *sink) {
	(&unflattener{keyStyle: style, reader: r}).value(out)
}

func (u *unflattener) hold(bytes int) bool {
	if u.unpaced += bytes; u.unpaced > 1<<20 {
		u.unpaced = 0
		u.call.Checkpoint()
	}
	if u.held += bytes; u.held > maxHeldBytes {
		u.fail(errLargeObject)
	} else {
		u.in.Tab.Reach(&u.charged, u.held)
	}
	return u.err == nil
}

func (u *unflattener) value(out *sink) {
	switch u.peek() {
	case '{':
		u.object(out)
	case '[':
		l := u.enter()
		for out.add('['); u.next(&l); u.value(out) {
			if l.count > 1 {
				out.add(',')
			}
		}
		out.add(']')
	default:
		_, spelling := u.scalar()
		out.bytes = append(out.bytes, spelling...)
	}
	u.fail(out.settle())
}

func (u *unflattener) object(out *sink) {
	var root node
	values := sink{tab: &u.in.Tab}
	defer func(outer int) {
		u.held = outer
		u.in.Tab.Add(-values.charged)
	}(u.held)
	for l := u.enter(); u.next(&l) && u.hold(len(u.name)); {
		leaf := u.find(&root, strings.Clone(u.nameText()))
		if values.reset(record.MaxBytes, errLargeObject); leaf == nil {
			return
		} else if u.peek() == '{' {
			u.copy(&values)
		} else {
			u.value(&values)
		}
		if u.hold(len(values.bytes)) {
			leaf.json = string(values.bytes)
		}
	}
	if root.opener == 0 {
		root.opener = '{'
	}
	u.write(&root, out)
}

// find makes the way to the node that a key names. It gives nil after a fault.
func (u *unflattener) find(n *node, key string) *node {
	if len(key) > maxKeyBytes {
		u.failAt(0, errLongKey)
		return nil
	}
	for rest, depth := key, 0; depth == 0 || rest != ""; depth++ {
		var (
			name   string
			index  int
			opener = byte('[')
		)
		if name, index, rest = u.cutKey(rest); index < 0 {
			opener = '{'
		}
		if depth == record.MaxDepth {
			u.failAt(0, record.ErrTooDeep)
			return nil
		} else if n.opener != opener && (n.opener != 0 || n.json != "") {
			return u.clash(key)
		}
		if n.opener = opener; index < 0 {
			n = u.member(n, name)
		} else {
			n = u.element(n, index)
		}
		if u.err != nil {
			return nil
		}
	}
	if n.opener != 0 || n.json != "" {
		return u.clash(key)
	}
	return n
}

func (u *unflattener) clash(key string) *node {
	u.failAt(0, invalid("the key %s clashes with an earlier one", record.Quote(key)))
	return nil
}

// cutKey takes the first part off a key: an index, or -1 and a name.
func (u *unflattener) cutKey(key string) (name string, index int, rest string) {
	if quoted, found := strings.CutPrefix(key, `["`); found {
		if name, rest, found = strings.Cut(quoted, `"]`); found {
			return name, -1, strings.TrimPrefix(rest, u.separator)
		}
	} else if inner, found := strings.CutPrefix(key, "["); found && u.mode != hostabi.FlattenDotted {
		digits, rest, closed := strings.Cut(inner, "]")
		if index = parseIndex(digits); closed && index >= 0 {
			return "", index, strings.TrimPrefix(rest, u.separator)
		}
	}
	// A name has at least one byte, so a stray bracket or separator stays in it.
	end := min(1, len(key))
	for end < len(key) && !u.startsPart(key[end:]) {
		end++
	}
	if name, index = key[:end], -1; u.mode == hostabi.FlattenDotted {
		index = parseIndex(name)
	}
	return name, index, strings.TrimPrefix(key[end:], u.separator)
}

func (u *unflattener) startsPart(text string) bool {
	if text[0] != '[' {
		return text[0] == u.separator[0] && len(text) > len(u.separator) && strings.HasPrefix(text, u.separator)
	}
	afterDigits := strings.TrimLeft(text[1:], "0123456789")
	isIndex := u.mode != hostabi.FlattenDotted && len(afterDigits) < len(text)-1 && strings.HasPrefix(afterDigits, "]")
	return isIndex || strings.HasPrefix(text, `["`)
}

// parseIndex gives -1 for what is not one.
func parseIndex(digits string) int {
	if digits == "" || digits[0] < '0' || digits[0] > '9' {
		return -1
	} else if index, err := strconv.ParseInt(digits, 10, 32); err == nil {
		return int(index)
	}
	return -1
}

func (u *unflattener) member(object *node, name string) *node {
	const searched = 8 // members, before they get an index
	for _, child := range object.children[:min(len(object.children), searched)] {
		if child.name == name {
			return child
		}
	}
	child := object.byName[name]
	if child == nil && u.hold(nodeBytes) {
		child = &node{name: name}
		if object.children = append(object.children, child); len(object.children) > searched {
			if object.byName == nil {
				object.byName = map[string]*node{}
			}
			object.byName[name] = child
		}
	}
	return child
}

func (u *unflattener) element(array *node, index int) *node {
	for len(array.children) <= index {
		if !u.hold(nodeBytes) {
			return nil
		}
		array.children = append(array.children, &node{})
	}
	return array.children[index]
}

func (u *unflattener) write(n *node, out *sink) {
	switch {
	case u.err != nil:
	case n.json != "":
		out.bytes = append(out.bytes, n.json...)
	case n.opener == 0:
		out.bytes = append(out.bytes, "null"...)
	default:
		out.add(n.opener)
		for i, child := range n.children {
			if i > 0 {
				out.add(',')
			}
			if n.opener == '{' {
				out.bytes = append(record.AppendJSONString(out.bytes, child.name), ':')
			}
			u.write(child, out)
		}
		out.add(n.opener + 2)
	}
	if u.err == nil {
		u.fail(out.settle())
	}
}
