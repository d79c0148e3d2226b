package xmldoc

import (
	"encoding/xml"

	"github.com/weirflow/weir/runtime/internal/tab"
)

// scope has the namespaces that are declared where a reader stands.
type scope struct {
	tab *tab.Tab
	// uris is by prefix.
	uris map[string]string
	// hidden has what to restore as elements end.
	hidden []binding
	// changes counts up whenever uris does change.
	changes int
}

type binding struct {
	prefix, uri string
	depth       int
	weight      int
}

func (s *scope) enter(start xml.StartElement, depth int) {
	const bindingBytes = 128
	for _, attribute := range start.Attr {
		if prefix, declares := declaredPrefix(attribute.Name); declares {
			weight := bindingBytes + len(prefix) + len(attribute.Value)
			s.tab.Add(weight)
			s.hidden = append(s.hidden, binding{prefix, s.uris[prefix], depth, weight})
			s.bind(prefix, attribute.Value)
		}
	}
}

// leave takes the depth that remains.
func (s *scope) leave(depth int) {
	for last := len(s.hidden) - 1; last >= 0 && s.hidden[last].depth > depth; last-- {
		s.bind(s.hidden[last].prefix, s.hidden[last].uri)
		s.tab.Add(-s.hidden[last].weight)
		s.hidden = s.hidden[:last]
	}
}

func (s *scope) bind(prefix, uri string) {
	if s.changes++; uri == "" {
		delete(s.uris, prefix)
	} else if s.uris == nil {
		s.uris = map[string]string{prefix: uri}
	} else {
		s.uris[prefix] = uri
	}
}

func (s *scope) knows(prefix string) bool {
	return prefix == "" || prefix == "xml" || prefix == "xmlns" || s.uris[prefix] != ""
}
