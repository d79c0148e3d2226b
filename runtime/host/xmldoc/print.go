package xmldoc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// The layout is NiFi's: three spaces a level, and attributes by name, on lines
// of their own if they are long.
const indentation, longAttributes = 3, 80

var (
	printedText      = escapes{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\r': "&#xD;"}
	printedAttribute = escapes{'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&#34;", '\r': "&#xD;", '\n': "&#xA;", '\t': "&#x9;"}
)

// verbatim is the level of what must not be indented.
const verbatim = -1

// print writes a node as a document.
func (s *search) print(out printer, at uint32) error {
	out.put(declaration)
	switch s.name(at).kind {
	case xpath.AttributeNode:
		return host.Errorf(hostabi.Invalid, "it gives an attribute, which makes no document; ask for a string")
	case xpath.TextNode:
		out.escaped(s.value(at), &printedText)
		return nil
	case xpath.RootNode:
		s.printChildren(out, at, 0)
	default:
		out.put("\n")
		s.printNode(out, at, 0, true)
	}
	out.put("\n")
	return nil
}

func (s *search) breakLine(out printer, columns int) {
	const spaces = "                                "
	s.spend(columns / len(spaces))
	for out.put("\n"); columns > 0; columns -= len(spaces) {
		out.put(spaces[:min(columns, len(spaces))])
	}
}

func (s *search) printChildren(out printer, parent uint32, level int) {
	for child := s.firstChild(parent); child < s.node(parent).end && out.err() == nil; child = s.node(child).end {
		if level == verbatim {
			s.printNode(out, child, level, false)
		} else if s.name(child).kind != xpath.TextNode {
			s.breakLine(out, indentation*level)
			s.printNode(out, child, level, false)
		}
	}
}

func (s *search) printNode(out printer, at uint32, level int, isOutermost bool) {
	s.spend(1)
	switch n := s.name(at); n.kind {
	case xpath.TextNode:
		out.escaped(s.value(at), &printedText)
	case xpath.CommentNode:
		out.put("<!--", s.value(at), "-->")
	case instructionNode:
		out.put("<?", strings.TrimSpace(n.local+" "+s.value(at)), "?>")
	default:
		tag := n.qualified()
		out.put("<", tag)
		s.printAttributes(out, s.attributes(at, isOutermost), level, len(tag))
		if s.firstChild(at) == s.node(at).end {
			out.put("/>")
			return
		}
		if out.put(">"); level == verbatim || !s.canIndent(at) {
			s.printChildren(out, at, verbatim)
		} else {
			s.printChildren(out, at, level+1)
			s.breakLine(out, indentation*level)
		}
		out.put("</", tag, ">")
	}
}

// canIndent is false where white space may mean something.
func (s *search) canIndent(element uint32) (can bool) {
	for child := element + 1; child < s.node(element).end; child = s.node(child).end {
		switch n := s.name(child); {
		case n.kind == xpath.TextNode && strings.Trim(s.value(child), " \t\r\n") != "",
			n.prefix == "xml" && n.local == "space" && s.value(child) == "preserve":
			return false
		case n.kind != xpath.TextNode && !s.isAttribute(child):
			can = true
		}
	}
	return can
}

type attribute struct{ name, value string }

// attributes starts with the namespaces. The outermost element declares those
// of its ancestors too.
func (s *search) attributes(element uint32, isOutermost bool) (all []attribute) {
	var plain []attribute
	declared := map[string]string{}
	for at := element; at == element || isOutermost && at > 0; at = s.node(at).parent {
		for i := at + 1; s.isAttribute(i); i++ {
			n := s.name(i)
			if _, isHidden := declared[n.local]; n.kind == declarationNode && !isHidden {
				declared[n.local] = s.value(i)
			} else if n.kind == xpath.AttributeNode && at == element {
				plain = append(plain, attribute{n.qualified(), s.value(i)})
			}
			s.spend(1)
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(declared)) {
		if declared[prefix] != "" || !isOutermost {
			all = append(all, attribute{declarationOf(prefix), declared[prefix]})
		}
	}
	slices.SortFunc(plain, func(a, b attribute) int { return cmp.Compare(a.name, b.name) })
	return append(all, plain...)
}

func (s *search) printAttributes(out printer, attributes []attribute, level, tagLength int) {
	width := 0
	for _, a := range attributes {
		if width += len(a.name) + len(a.value) + len(` =""`); !strings.HasPrefix(a.name, "xmlns") {
			width += len(` =""`) // NiFi counts them twice
		}
	}
	for i, a := range attributes {
		if i > 0 && width > longAttributes && level != verbatim {
			s.breakLine(out, indentation*level+len("< ")+tagLength)
		} else {
			out.put(" ")
		}
		out.put(a.name, `="`)
		out.escaped(a.value, &printedAttribute)
		out.put(`"`)
	}
}
