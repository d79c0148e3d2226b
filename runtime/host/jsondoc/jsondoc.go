// Package jsondoc selects from, splits, reshapes and builds JSON documents for
// guests. Content is read as a stream, and numbers keep their digits.
package jsondoc

import (
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/joltspec"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

const (
	maxAnswerBytes = 16 << 20
	maxPaths       = 1000
)

var errLargeAnswer = host.Errorf(hostabi.Limit, "the values take more than %d MiB", maxAnswerBytes>>20)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"json.path":      checkPath,
		"json.select":    selectValues,
		"json.split":     split,
		"json.next":      nextElement,
		"json.object":    object,
		"json.flatten":   reshaping(flatten),
		"json.unflatten": reshaping(unflatten),
		"jolt.check":     joltspec.Check,
		"jolt.apply":     Holding(transform),
	}
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

func checkPath(_ host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	_, err := compile(arguments.Text())
	return answer, err
}

func selectValues(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, maxString, scalarsOnly, target := arguments.Handle(), arguments.Int(), arguments.Bool(), arguments.Handle()
	d := newDocument(call, file, maxString)
	defer d.close()
	if err := d.survey(arguments); err != nil {
		return nil, err
	}
	charged := cap(answer)
	for i := range d.places {
		call.Checkpoint()
		kind, text, err := d.selectValue(&d.places[i], scalarsOnly, target)
		if err != nil {
			return nil, err
		} else if len(answer)+len(text) > maxAnswerBytes {
			return nil, errLargeAnswer
		}
		answer = answer.Int(int64(kind)).Bytes(text)
		d.tab.Reach(&charged, cap(answer))
	}
	return answer, nil
}

// selectValue gives text that is valid until the next call, unless there is a target to write it to.
func (d *document) selectValue(p *place, scalarsOnly bool, target hostabi.Handle) (hostabi.JSONKind, []byte, error) {
	r, err := d.open(p)
	if r == nil {
		return hostabi.JSONMissing, nil, err
	}
	kind := r.kind()
	switch {
	case scalarsOnly && kind >= hostabi.JSONArray:
		return kind, nil, r.err
	case target != 0:
		return kind, nil, writeText(r, target)
	}
	d.text.reset(maxAnswerBytes, errLargeAnswer)
	r.copyText(&d.text)
	return kind, d.text.bytes, r.err
}

func writeText(r *reader, target hostabi.Handle) error {
	out := contentSink(r.call, target)
	defer out.output.Close()
	if r.copyText(&out); r.err != nil {
		return r.err
	}
	return out.end()
}

// splitting is the array that a session is taking apart.
type splitting struct {
	document *document
	elements *reader
	level    level
	left     int
}

type splittingKey struct{}

func splittingOf(call host.Call) *splitting {
	return call.Local(splittingKey{}, func() io.Closer { return new(splitting) }).(*splitting)
}

func (s *splitting) Close() error {
	if s.document != nil {
		s.document.close()
	}
	*s = splitting{}
	return nil
}

func split(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	s := splittingOf(call)
	_ = s.Close()
	s.document = newDocument(call, arguments.Handle(), arguments.Int())
	kind, err := s.begin(arguments)
	answer = answer.Int(int64(kind)).Int(int64(s.left))
	if err != nil || s.left == 0 {
		_ = s.Close()
	}
	return answer, err
}

// begin meets every fault that the elements have, so that none is made in vain.
func (s *splitting) begin(arguments *hostabi.FieldReader) (hostabi.JSONKind, error) {
	d := s.document
	if err := d.survey(arguments); err != nil {
		return 0, err
	} else if len(d.places) != 1 {
		return 0, invalid("a split takes one JSONPath")
	}
	p := &d.places[0]
	r, err := d.open(p)
	if r == nil {
		return hostabi.JSONMissing, err
	} else if kind := r.kind(); kind != hostabi.JSONArray {
		return kind, r.err
	}
	count := p.elements
	if !p.isResult() {
		if count = r.skipElements(); r.err != nil {
			return 0, r.err
		} else if r, err = d.open(p); r == nil {
			return 0, err
		}
	}
	s.elements, s.level, s.left = r, r.enter(), count
	return hostabi.JSONArray, r.err
}

func nextElement(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	s, target := splittingOf(call), arguments.Handle()
	if err := arguments.Err(); err != nil {
		return nil, err
	} else if s.left == 0 {
		return nil, host.Errorf(hostabi.NotFound, "no element is left")
	}
	s.elements.next(&s.level)
	kind := s.elements.kind()
	err := writeText(s.elements, target)
	if s.left--; s.left == 0 || err != nil {
		_ = s.Close()
	}
	return answer.Int(int64(kind)), err
}

func object(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, pretty := arguments.Handle(), arguments.Bool()
	held := tab.Tab{Payer: call}
	defer held.Close()
	text, err := appendMembers(call, &held, arguments)
	switch {
	case err != nil:
		return nil, err
	case target == 0 && pretty:
		return nil, invalid("only content can be indented")
	case target == 0:
		return answer.Bytes(text), nil
	}
	out := contentSink(call, target)
	defer out.output.Close()
	if out.bytes = append(out.bytes, text...); pretty {
		out.indent()
	}
	return answer, out.end()
}

func appendMembers(call host.Call, held *tab.Tab, arguments *hostabi.FieldReader) ([]byte, error) {
	text, arena, charged := append(make([]byte, 0, 512), '{'), record.Arena{Tab: held}, 0
	for count := 0; arguments.More(); count++ {
		name, kind, value := record.View(arguments.Bytes()), hostabi.JSONKind(arguments.Int()), record.View(arguments.Bytes())
		if len(text)+len(name)+len(value) > maxAnswerBytes {
			return nil, errLargeAnswer
		} else if count%256 == 255 || len(value) > smallBytes {
			call.Checkpoint()
		}
		const longestEscape = len(`\u0000`)
		held.Reach(&charged, len(text)+longestEscape*(len(name)+len(value)))
		if count > 0 {
			text = append(text, ',')
		}
		switch text = append(record.AppendJSONString(text, name), ':'); kind {
		case hostabi.JSONNull:
			text = append(text, "null"...)
		case hostabi.JSONString:
			text = record.AppendJSONString(text, value)
		default:
			arena.Reset()
			parsed, err := record.ParseJSON(value, &arena)
			if err != nil {
				return nil, invalid("%s is not valid JSON: %v", record.Quote(name), err)
			}
			style := record.JSONStyle{Respell: strings.Contains(value, `\`)}
			text = style.Append(text, parsed, 0)
		}
	}
	if len(text) >= maxAnswerBytes {
		return nil, errLargeAnswer
	}
	return append(text, '}'), arguments.Err()
}
