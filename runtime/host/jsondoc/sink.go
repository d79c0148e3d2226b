package jsondoc

import (
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// sink gathers text, for a FlowFile if it has an output and otherwise in memory.
type sink struct {
	bytes  []byte
	output *record.Output

	tab            *tab.Tab
	charged, limit int
	tooLarge       error
}

// contentSink adds to a FlowFile's new content. Its output must be closed.
func contentSink(call host.Call, file hostabi.Handle) sink {
	output := record.NewOutput(call, file)
	return sink{bytes: output.Buffer, output: output}
}

// reset empties a sink in memory, and gives it a limit.
func (s *sink) reset(limit int, tooLarge error) {
	s.bytes, s.limit, s.tooLarge = s.bytes[:0], limit, tooLarge
}

func (s *sink) add(c byte) { s.bytes = append(s.bytes, c) }

// settle follows each value. It hands text on, or else charges for it.
func (s *sink) settle() (err error) {
	switch {
	case len(s.bytes) < smallBytes:
	case s.output != nil:
		s.output.Buffer = s.bytes
		err = s.output.Flush()
		s.bytes = s.output.Buffer
	case len(s.bytes) > s.limit:
		return s.tooLarge
	default:
		s.tab.Reach(&s.charged, cap(s.bytes))
	}
	return err
}

func (s *sink) end() error {
	s.output.Buffer = s.bytes
	return s.output.End()
}

// indent has the content laid out as NiFi does: a line for each member, and
// the elements of an array on one line.
func (s *sink) indent() { s.output.To = &indenter{to: s.output.To} }

// indenter takes compact JSON, cut anywhere.
type indenter struct {
	to      io.Writer
	text    []byte
	openers []byte
	objects int

	inString, escaped, justOpened bool
}

func (n *indenter) Write(compact []byte) (int, error) {
	for i, c := range compact {
		if n.step(c); len(n.text) >= smallBytes || i == len(compact)-1 {
			if _, err := n.to.Write(n.text); err != nil {
				return i, err
			}
			n.text = n.text[:0]
		}
	}
	return len(compact), nil
}

func (n *indenter) step(c byte) {
	if n.inString {
		n.text, n.inString, n.escaped = append(n.text, c), n.escaped || c != '"', !n.escaped && c == '\\'
		return
	}
	wasOpened := n.justOpened
	if n.justOpened = false; c == '}' || c == ']' {
		if c == '}' {
			n.objects--
		}
		if wasOpened {
			n.text = append(n.text, ' ')
		} else {
			n.space()
		}
		n.text, n.openers = append(n.text, c), n.openers[:len(n.openers)-1]
		return
	} else if wasOpened {
		n.space()
	}
	if c == ':' {
		n.text = append(n.text, " : "...)
		return
	}
	switch n.text = append(n.text, c); c {
	case ',':
		n.space()
	case '"':
		n.inString = true
	case '{':
		n.objects++
		fallthrough
	case '[':
		n.openers, n.justOpened = append(n.openers, c), true
	}
}

func (n *indenter) space() {
	if n.openers[len(n.openers)-1] == '{' {
		n.text = record.AppendIndent(n.text, n.objects)
	} else {
		n.text = append(n.text, ' ')
	}
}
