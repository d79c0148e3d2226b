package xmldoc

import (
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/growth"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
	xmltext "github.com/weirflow/weir/runtime/record/xml"
)

// Every piece repeats the namespaces around it, so the pieces could be far
// larger than their document.
const mostPieceBytes, mostGrowth = 1 << 30, 32

var (
	splitText      = escapes{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\'': "&apos;", '"': "&quot;", '\r': "&#13;"}
	splitAttribute = escapes{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\'': "&apos;", '"': "&quot;", '\r': "&#13;", '\n': "&#10;", '\t': "&#9;"}
)

func split(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, source, depth := arguments.Handle(), arguments.Handle(), arguments.Int()
	if err := arguments.Err(); err != nil {
		return nil, err
	} else if depth < 0 {
		return nil, host.Errorf(hostabi.Invalid, "the depth is negative")
	}
	var count int64
	size := call.Content(source).Size()
	err := growth.Write(call, target, size, mostPieceBytes+mostGrowth*size, func(to io.Writer) error {
		return printTo(to, func(out printer) error {
			s := splitter{out: out, tokens: xmltext.NewTokens(call, call.Content(source), false), depth: int(min(depth, record.MaxDepth))}
			defer s.tokens.Close()
			s.scope.Tab = &tab.Tab{Payer: call}
			defer s.scope.Tab.Close()
			err := s.run(call)
			count = s.count
			return err
		})
	})
	if errors.Is(err, growth.ErrTooLarge) {
		err = host.Errorf(hostabi.Limit, "the pieces would take more than 1 GiB plus %d times the document", mostGrowth)
	}
	return answer.Int(count), err
}

type splitter struct {
	out    printer
	tokens *xmltext.Tokens
	depth  int
	count  int64
	scope  xmltext.Scope
	// prefixes are those of the scope in order, as of its change sortedAt.
	prefixes []string
	sortedAt int
}

func (s *splitter) run(call host.Call) error {
	for {
		token, err := s.tokens.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		depth := s.tokens.Depth()
		switch token.Kind {
		case xmltext.Start:
			if len(s.scope.URIs) > 16 && depth == s.depth+1 { // little was read for much to write
				call.Checkpoint()
			}
			err = s.begin(token, depth)
		case xmltext.Text:
			if depth > s.depth {
				s.out.escaped(record.View(token.Text), &splitText)
			}
		case xmltext.End:
			if s.scope.Leave(depth); depth >= s.depth {
				s.name("</", token.Name)
				s.out.put(">")
			}
			if depth == s.depth {
				s.out.put("\x00")
				s.count++
			}
			err = s.out.err()
		}
		if err != nil {
			return err
		}
	}
}

func (s *splitter) name(before string, name xml.Name) {
	if name.Space == "" {
		s.out.put(before, name.Local)
	} else {
		s.out.put(before, name.Space, ":", name.Local)
	}
}

func (s *splitter) attribute(name xml.Name, value string) {
	s.name(" ", name)
	s.out.put(`="`)
	s.out.escaped(value, &splitAttribute)
	s.out.put(`"`)
}

func (s *splitter) begin(start *xmltext.Token, depth int) error {
	s.scope.Enter(start, depth)
	if !s.scope.Knows(start.Name.Space) {
		return s.tokens.Malformed("the prefix %s is not declared", record.Quote(start.Name.Space))
	}
	for _, attribute := range start.Attr {
		if !s.scope.Knows(attribute.Name.Space) {
			return s.tokens.Malformed("the prefix %s is not declared", record.Quote(attribute.Name.Space))
		}
	}
	if depth <= s.depth {
		return nil
	} else if depth == s.depth+1 {
		s.out.put(declaration)
	}
	s.name("<", start.Name)
	for _, attribute := range start.Attr {
		s.attribute(attribute.Name, attribute.Value)
	}
	if depth == s.depth+1 {
		s.inherit(start.Attr)
	}
	s.out.put(">")
	return nil
}

// inherit declares the namespaces from outside a piece, but for those that it declares itself.
func (s *splitter) inherit(own []xml.Attr) {
	if s.sortedAt != s.scope.Changes {
		s.prefixes, s.sortedAt = slices.Sorted(maps.Keys(s.scope.URIs)), s.scope.Changes
	}
	isOwn := map[string]bool{}
	for _, attribute := range own {
		if prefix, declares := xmltext.DeclaredPrefix(attribute.Name); declares {
			isOwn[prefix] = true
		}
	}
	for _, prefix := range s.prefixes {
		if !isOwn[prefix] {
			s.attribute(xml.Name{Local: declarationOf(prefix)}, s.scope.URIs[prefix])
		}
	}
}
