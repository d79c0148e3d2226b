package xmldoc

import (
	"encoding/xml"
	"io"

	"github.com/antchfx/xpath"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
	xmltext "github.com/weirflow/weir/runtime/record/xml"
)

const maxTreeBytes = 192 << 20

// The kinds of node that the library lacks. It never sees a declaration.
const instructionNode, declarationNode xpath.NodeType = 100, 101

// tree is a document as a list of nodes in order, with an element's attributes
// right after it. The first node is the root, and the last only marks the end.
type tree struct {
	// pages hold the nodes, so that growing does not copy them.
	pages [][]node
	count uint32
	names []name
	// text has all text in order, so that an element's is one slice of it. The
	// values of other nodes are in aside.
	text, aside []byte
	// isMixed is set if an element's name occurs at two depths. Otherwise the tree is
	// layered, and names are met in order on any way down.
	isMixed bool
}

const pageNodes = 1 << 12

type node struct {
	// end is the first node after this one's descendants.
	parent, end uint32
	name        uint32
	// text and aside are how long those were when the node began.
	text, aside uint32
}

type name struct {
	kind               xpath.NodeType
	prefix, local, uri string
}

func (n *name) qualified() string {
	return xmltext.Qualified(xml.Name{Space: n.prefix, Local: n.local})
}

func (t *tree) node(i uint32) *node { return &t.pages[i/pageNodes][i%pageNodes] }

func (t *tree) name(i uint32) *name { return &t.names[t.node(i).name] }

func (t *tree) isAttribute(i uint32) bool {
	kind := t.name(i).kind
	return kind == xpath.AttributeNode || kind == declarationNode
}

func (t *tree) value(i uint32) string {
	first, after := t.node(i), t.node(t.node(i).end)
	switch t.name(i).kind {
	case xpath.RootNode, xpath.ElementNode, xpath.TextNode:
		return record.View(t.text[first.text:after.text])
	default:
		return record.View(t.aside[first.aside:after.aside])
	}
}

// firstChild gives the node's end if it has none.
func (t *tree) firstChild(i uint32) uint32 {
	child := i + 1
	for child < t.node(i).end && t.isAttribute(child) {
		child++
	}
	return child
}

type builder struct {
	tree
	scope   xmltext.Scope
	indexes map[name]uint32
	// depths is by the local names of elements.
	depths map[string]int
	open   uint32
	// nameBytes is about what the names take.
	nameBytes int
}

// The text and the comments of a document share these names.
const rootName, textName, commentName = 0, 1, 2

// parse charges the tab for the tree.
func parse(call host.Call, memory *tab.Tab, content *io.SectionReader, allowsDTD bool) (*tree, error) {
	tokens := xmltext.NewTokens(call, content, allowsDTD)
	defer tokens.Close()
	b := builder{scope: xmltext.Scope{Tab: memory}, indexes: map[name]uint32{}, depths: map[string]int{}}
	b.names = []name{rootName: {kind: xpath.RootNode}, textName: {kind: xpath.TextNode}, commentName: {kind: xpath.CommentNode}}
	b.add(rootName, "")
	for charged := 0; ; {
		token, err := tokens.Next()
		if err == io.EOF {
			b.node(0).end = b.count
			b.add(rootName, "")
			return &b.tree, nil
		} else if err != nil {
			return nil, err
		}
		if needed := len(b.text) + len(token.Text); token.Kind == xmltext.Text && needed > cap(b.text) {
			b.reserveText(needed, float64(content.Size())/float64(tokens.BytesRead()))
		}
		b.take(token, tokens.Depth())
		const nodeBytes, step = 20, 64 << 10
		if weight := nodeBytes*int(b.count) + cap(b.text) + cap(b.aside) + b.nameBytes; weight-cap(b.text)+len(b.text) > maxTreeBytes {
			return nil, host.Errorf(hostabi.Limit, "the document takes more than %d MiB of memory; split it with SplitXml first", maxTreeBytes>>20)
		} else if weight > charged {
			memory.Reach(&charged, weight+step)
		}
	}
}

// reserveText aims at what the whole document will need, if the rest is like what
// was read. Growing as append does would copy a large text five times over.
func (b *builder) reserveText(needed int, wholeOverRead float64) {
	const margin, mostGrowth = 1.1, 4
	size := min(float64(needed)*margin*min(max(wholeOverRead, 1), mostGrowth), maxTreeBytes)
	b.text = append(make([]byte, 0, max(needed, int(size))), b.text...)
}

func (b *builder) add(name uint32, aside string) {
	page := int(b.count / pageNodes)
	if page == len(b.pages) {
		const firstNodes = 128
		b.pages = append(b.pages, make([]node, 0, min(firstNodes+b.count, pageNodes)))
	}
	b.pages[page] = append(b.pages[page], node{b.open, b.count + 1, name, uint32(len(b.text)), uint32(len(b.aside))})
	b.aside = append(b.aside, aside...)
	b.count++
}

func (b *builder) intern(n name) uint32 {
	const entryBytes = 250
	index, found := b.indexes[n]
	if !found {
		index = uint32(len(b.names))
		b.names, b.indexes[n] = append(b.names, n), index
		b.nameBytes += entryBytes + len(n.prefix) + len(n.local)
	}
	return index
}

func (b *builder) take(token *xmltext.Token, depth int) {
	switch token.Kind {
	case xmltext.Start:
		b.scope.Enter(token, depth)
		b.add(b.intern(name{xpath.ElementNode, token.Name.Space, token.Name.Local, b.scope.URIs[token.Name.Space]}), "")
		b.open = b.count - 1
		if earlier, found := b.depths[token.Name.Local]; !found {
			b.depths[token.Name.Local] = depth
		} else if earlier != depth {
			b.isMixed = true
		}
		for _, attribute := range token.Attr {
			n := name{kind: xpath.AttributeNode, prefix: attribute.Name.Space, local: attribute.Name.Local}
			if prefix, declares := xmltext.DeclaredPrefix(attribute.Name); declares {
				n = name{kind: declarationNode, local: prefix}
			} else if n.prefix != "" {
				n.uri = b.scope.URIs[n.prefix]
			}
			b.add(b.intern(n), attribute.Value)
		}
	case xmltext.End:
		b.scope.Leave(depth)
		b.node(b.open).end, b.open = b.count, b.node(b.open).parent
	case xmltext.Text:
		if last := b.node(b.count - 1); len(token.Text) > 0 && (last.name != textName || last.parent != b.open) {
			b.add(textName, "")
		}
		b.text = append(b.text, token.Text...)
	case xmltext.Comment:
		b.add(commentName, record.View(token.Text))
	case xmltext.Instruction:
		b.add(b.intern(name{kind: instructionNode, local: token.Name.Local}), record.View(token.Text))
	}
}
