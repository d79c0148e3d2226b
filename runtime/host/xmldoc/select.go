package xmldoc

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/growth"
	"github.com/weirflow/weir/runtime/internal/tab"
)

const (
	maxAnswerBytes = 16 << 20
	maxResultBytes = 1 << 30
)

func selectPaths(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, allowsDTD, asNode, target := arguments.Handle(), arguments.Bool(), arguments.Bool(), arguments.Handle()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	memory := tab.Tab{Payer: call}
	defer memory.Close()
	content := call.Content(file)
	document, err := parse(call, &memory, content, allowsDTD)
	if err != nil {
		return nil, err
	}
	s := &search{tree: document, call: call, memory: &memory}
	for arguments.More() {
		text, found := arguments.Text(), true
		p, err := translate(text)
		if err != nil {
			return nil, err
		}
		produce := func(to io.Writer) error {
			return printTo(to, func(out printer) (err error) {
				found, err = s.evaluate(out, p, asNode)
				return err
			})
		}
		var result strings.Builder
		if target != 0 {
			err = growth.Write(call, target, content.Size(), maxResultBytes, produce)
		} else {
			err = produce(&growth.Bounded{To: &result, Left: int64(maxAnswerBytes - len(answer))})
		}
		if errors.Is(err, growth.ErrTooLarge) {
			return nil, host.Errorf(hostabi.Limit, "%.200s gives more than 16 MiB for attributes, or 1 GiB for content", text)
		} else if err != nil {
			return nil, fmt.Errorf("%.200s: %w", text, err)
		}
		answer = answer.Bool(found).Text(result.String())
	}
	return answer, nil
}

func (s *search) evaluate(out printer, p path, asNode bool) (found bool, err error) {
	s.spend(workPerCheckpoint)
	if !s.isMixed {
		p.text = p.layered
	}
	result, err := s.guarded(func() any {
		s.operands, s.copies = p.operands, 0
		// A compiled path keeps state while it runs, so it cannot be shared.
		return xpath.MustCompile(p.text).Evaluate(&cursor{search: s})
	})
	if err != nil {
		return false, err
	}
	matches, areNodes := result.(*xpath.NodeIterator)
	if asNode && (!areNodes || p.joins) {
		return false, host.Errorf(hostabi.Invalid, "it gives a value, not a node; ask for a string")
	} else if !areNodes {
		out.put(format(result))
		return true, nil
	}
	nodes, err := s.gather(matches)
	switch {
	case err != nil || len(nodes) == 0:
		return !asNode, err
	case asNode && len(nodes) > 1:
		return false, host.Errorf(hostabi.Invalid, "it gives %d nodes, not one; take the first as in (PATH)[1], or use SplitXml", len(nodes))
	case asNode:
		return true, s.print(out, nodes[0])
	case !p.joins:
		nodes = nodes[:1]
	}
	for i := 0; i < len(nodes) && out.err() == nil; i++ {
		if s.spend(1 + len(s.value(nodes[i]))); i > 0 {
			out.put(p.separator)
		}
		out.put(s.value(nodes[i]))
	}
	return true, nil
}

// gather gives each node once and in the document's order, as the library may not.
func (s *search) gather(matches *xpath.NodeIterator) (nodes []uint32, err error) {
	_, err = s.guarded(func() any {
		for tidyAt := 2 * int(s.count); matches.MoveNext(); {
			if nodes = append(nodes, matches.Current().(*cursor).at); len(nodes) == tidyAt {
				slices.Sort(nodes)
				nodes = slices.Compact(nodes)
			}
		}
		return nil
	})
	slices.Sort(nodes)
	return slices.Compact(nodes), err
}

// guarded makes an error of a panic of the library, which is how it reports one.
func (s *search) guarded(work func() any) (result any, err error) {
	defer func() {
		if !s.inHost {
			if fault := recover(); fault != nil {
				err = host.Errorf(hostabi.Invalid, "it cannot be evaluated: %.200v", fault)
			}
		}
	}()
	return work(), nil
}

func format(scalar any) string {
	number, isNumber := scalar.(float64)
	switch {
	case !isNumber:
		return fmt.Sprint(scalar)
	case math.IsInf(number, 0):
		return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(number))
	case number == 0: // also a negative one
		return "0"
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
