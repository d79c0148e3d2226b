package jsondoc

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/joltspec"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/jolt"
)

// transform rewrites a FlowFile's content by Jolt or, given text, answers with that rewritten.
func transform(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	spec, file, err := joltspec.Load(call, arguments)
	if err != nil {
		return nil, err
	}
	documents := Documents{Lines: arguments.Bool(), MaxString: arguments.Int()}
	pretty, onlyASCII := arguments.Bool(), arguments.Bool()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	var content *io.SectionReader
	var reply *answerCall
	if arguments.More() {
		text := arguments.Bytes()
		content, reply = io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))), &answerCall{Call: call}
		call = reply
	} else {
		content = call.Content(file)
	}
	out := contentSink(call, file)
	defer out.output.Close()
	if pretty && !documents.Lines {
		out.indent()
	}
	runner, style := jolt.Runner{Arena: &documents.Arena, Pacer: call}, jolt.Style
	style.Output = out.output
	err = documents.Each(call, content, func(v record.Value, text string) error {
		v, err := runner.Apply(spec, v)
		if err != nil {
			return err
		}
		start := len(out.bytes)
		style.Respell = strings.Contains(text, `\u`) || strings.Contains(text, `\/`)
		if out.bytes = style.Append(out.bytes, v, 0); onlyASCII {
			out.escapeFrom(start)
		}
		if documents.Lines {
			out.add('\n')
		}
		return out.settle()
	})
	if err == nil {
		err = out.end()
	}
	if reply != nil {
		answer = answer.Bytes(reply.text)
	}
	return answer, err
}

// answerCall keeps what would be written to a FlowFile.
type answerCall struct {
	host.Call
	text []byte
}

func (c *answerCall) Writer(hostabi.Handle) io.Writer { return c }

func (c *answerCall) Write(text []byte) (int, error) {
	if len(c.text)+len(text) > maxAnswerBytes {
		return 0, errLargeAnswer
	}
	c.text = append(c.text, text...)
	return len(text), nil
}

// escapeFrom spells what is not ASCII in the last bytes as \u escapes.
func (s *sink) escapeFrom(start int) {
	skip := bytes.IndexFunc(s.bytes[start:], func(c rune) bool { return c >= utf8.RuneSelf })
	if skip < 0 {
		return
	}
	rest := string(s.bytes[start+skip:])
	s.bytes = s.bytes[:start+skip]
	var units [2]uint16
	for _, c := range rest {
		if c < utf8.RuneSelf {
			s.add(byte(c))
			continue
		}
		for _, unit := range utf16.AppendRune(units[:0], c) {
			s.bytes = fmt.Appendf(s.bytes, `\u%04X`, unit)
		}
		s.output.Weigh(s.bytes)
	}
}
