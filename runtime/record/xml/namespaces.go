package xml

import (
	"encoding/xml"

	"github.com/weirflow/weir/runtime/internal/tab"
)

// Scope has the namespaces that are declared where a reader stands.
type Scope struct {
	Tab *tab.Tab
	// URIs is by prefix.
	URIs map[string]string
	// hidden has what to restore as elements end.
	hidden []binding
	// Changes counts up whenever URIs does change.
	Changes int
}

type binding struct {
	prefix, uri string
	depth       int
	weight      int
}

// Enter takes the declarations of an element that starts.
func (s *Scope) Enter(start *Token, depth int) {
	const bindingBytes = 128
	for _, attribute := range start.Attr {
		if prefix, declares := DeclaredPrefix(attribute.Name); declares {
			weight := bindingBytes + len(prefix) + len(attribute.Value)
			s.Tab.Add(weight)
			s.hidden = append(s.hidden, binding{prefix, s.URIs[prefix], depth, weight})
			s.bind(prefix, attribute.Value)
		}
	}
}

// Leave takes the depth that remains.
func (s *Scope) Leave(depth int) {
	for last := len(s.hidden) - 1; last >= 0 && s.hidden[last].depth > depth; last-- {
		s.bind(s.hidden[last].prefix, s.hidden[last].uri)
		s.Tab.Add(-s.hidden[last].weight)
		s.hidden = s.hidden[:last]
	}
}

func (s *Scope) bind(prefix, uri string) {
	if s.Changes++; uri == "" {
		delete(s.URIs, prefix)
	} else if s.URIs == nil {
		s.URIs = map[string]string{prefix: uri}
	} else {
		s.URIs[prefix] = uri
	}
}

// Knows tells whether a name may have the prefix.
func (s *Scope) Knows(prefix string) bool {
	return prefix == "" || prefix == "xml" || prefix == "xmlns" || s.URIs[prefix] != ""
}

// DeclaredPrefix tells whether an attribute declares a namespace, and for what.
func DeclaredPrefix(attribute xml.Name) (prefix string, declares bool) {
	if attribute.Space == "xmlns" {
		return attribute.Local, true
	}
	return "", attribute == xml.Name{Local: "xmlns"}
}
