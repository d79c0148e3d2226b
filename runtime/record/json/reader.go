// Package json reads and writes records as JSON.
package json

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// Syntax says where in JSON the records are, and how strictly it is read.
type Syntax struct {
	// StartingField names the field that holds the records, or is empty if
	// they are at the top.
	StartingField string
	// Lenient also takes comments and other habits of JavaScript.
	Lenient bool
	// MaxString is the most bytes in a string, or 0 for a record's limit.
	MaxString int64
}

// expectation is what may come next.
type expectation uint8

const (
	aValue expectation = iota
	aName
	aColon
	aComma
)

var expectations = [...]string{"a value", "a name in double quotes", "a colon", "a comma or a closing bracket"}

// Scanner gives the objects in an array, on lines or one after another, as they
// are. It walks token by token only through what surrounds them.
type Scanner struct {
	syntax Syntax
	input  *record.Input
	arena  record.Arena
	// length is that of the last record, which ends where the input is.
	length int

	// closers has the bracket that each open level awaits.
	closers  []byte
	expected expectation
	// isEmpty is true just after an opening bracket.
	isEmpty bool
	// inArray is the depth of the open array of records, or 0.
	inArray int
	// isSelected is true between the starting field's name and its value.
	isSelected bool
	// foundAt is the depth at which the starting field was first found, or 0.
	foundAt int
	sawAny  bool
}

// NewScanner reads content, which may have a byte order mark.
func NewScanner(call host.Call, content *io.SectionReader, syntax Syntax) *Scanner {
	text := record.Decode(content, nil)
	if syntax.Lenient {
		text = newLenientReader(text)
	}
	s := &Scanner{syntax: syntax, input: record.NewInput(call, text)}
	s.arena.Tab = &s.input.Tab
	return s
}

// Line is where the last record began.
func (s *Scanner) Line() int { return s.input.Line(-s.length) }

// Close lets the buffer be used again.
func (s *Scanner) Close() { s.input.Close() }

// Next gives a record, which is stale after the next call, or io.EOF.
func (s *Scanner) Next() (*record.Record, error) {
	for {
		c, err := s.peek()
		if err != nil {
			return nil, err
		}
		depth, wasEmpty := len(s.closers), s.isEmpty
		s.isEmpty, s.sawAny = false, true
		switch {
		case depth > 0 && c == s.closers[depth-1] && (wasEmpty || s.expected == aComma):
			if s.closers = s.closers[:depth-1]; depth == s.inArray {
				s.inArray = 0
			}
			s.input.Pass(1)
			s.endValue()
		case s.expected == aValue:
			if r, err := s.value(c); r != nil || err != nil {
				return r, err
			}
		case s.expected == aComma && c == ',':
			if s.expected = aValue; s.closers[depth-1] == '}' {
				s.expected = aName
			}
			s.input.Pass(1)
		case s.expected == aColon && c == ':':
			s.expected = aValue
			s.input.Pass(1)
		case s.expected == aName && c == '"':
			name, err := s.scan()
			if err != nil {
				return nil, err
			}
			s.expected = aColon
			s.isSelected = s.foundAt == 0 || s.foundAt == depth
			s.isSelected = s.isSelected && name.Text() == s.syntax.StartingField
		default:
			found, _, _ := strings.Cut(s.input.Rest(), "\n")
			return nil, s.fault(0, host.Errorf(hostabi.Invalid, "expected %s, but found %s", expectations[s.expected], record.Quote(found)))
		}
	}
}

// peek passes white space and gives the byte after it.
func (s *Scanner) peek() (byte, error) {
	for {
		rest := s.input.Rest()
		for i := range len(rest) {
			if c := rest[i]; c != '\n' && c != ' ' && c != '\r' && c != '\t' {
				s.input.Pass(i)
				return c, nil
			}
		}
		if s.input.Pass(len(rest)); s.input.Ended() {
			return 0, s.end()
		} else if err := s.input.More(); err != nil {
			return 0, err
		}
	}
}

func (s *Scanner) end() error {
	if len(s.closers) > 0 {
		return record.AtLine(s.input.Line(0), record.ErrIncomplete)
	} else if s.syntax.StartingField != "" && s.sawAny && s.foundAt == 0 {
		return record.Malformed(s.input.Line(0), "no field %q holds records; see the property %q", s.syntax.StartingField, startingFieldName)
	}
	return io.EOF
}

func (s *Scanner) endValue() {
	if s.expected = aComma; len(s.closers) == 0 {
		s.expected = aValue
	}
}

// value gives nil for all but a record.
func (s *Scanner) value(c byte) (*record.Record, error) {
	depth := len(s.closers)
	isStart := s.isSelected && (c == '{' || c == '[' || c == 'n') || depth == 0 && s.syntax.StartingField == ""
	isRecord := isStart && c != '[' && (c != 'n' || depth == 0) || depth > 0 && depth == s.inArray
	if s.isSelected = false; isStart {
		s.foundAt = depth
	}
	if !isRecord && (c == '{' || c == '[') {
		if depth == record.MaxDepth {
			return nil, record.AtLine(s.input.Line(0), record.ErrTooDeep)
		} else if isStart {
			s.inArray = depth + 1
		}
		if s.closers, s.isEmpty = append(s.closers, c+2), true; c == '{' {
			s.expected = aName
		}
		s.input.Pass(1)
		return nil, nil
	}
	v, err := s.scan()
	switch s.endValue(); {
	case err != nil || !isRecord:
		return nil, err
	case v.Kind() != record.KindRecord:
		return nil, record.Malformed(s.Line(), "a record must be a JSON object, but this is %s", record.Quote(string(v.AppendJSON(nil))))
	case s.syntax.MaxString > 0 && int64(s.length) > s.syntax.MaxString && LongestString(v) > s.syntax.MaxString:
		return nil, record.AtLine(s.Line(), host.Errorf(hostabi.Limit, "a string is longer than the property %q allows", maxStringLength))
	}
	return v.Record(), nil
}

func (s *Scanner) scan() (record.Value, error) {
	for {
		s.arena.Reset()
		v, end, err := record.ScanJSON(s.input.Rest(), &s.arena)
		switch {
		case err == nil:
			s.input.Pass(end)
			s.length = end
			return v, nil
		case !errors.Is(err, record.ErrIncomplete):
			return v, s.fault(end, err)
		case s.input.Ended():
			return v, record.AtLine(s.input.Line(0), err)
		}
		if err := s.input.More(); err != nil {
			return v, err
		}
	}
}

// fault locates a mistake, and says so if it looks like a habit of JavaScript.
func (s *Scanner) fault(offset int, err error) error {
	if rest := s.input.Rest(); !s.syntax.Lenient && offset < len(rest) && strings.IndexByte("/'}]", rest[offset]) >= 0 {
		err = fmt.Errorf("%w; for comments, single quotes or trailing commas, set the property %q to LENIENT", err, parsingStrategy)
	}
	return record.AtLine(s.input.Line(offset), err)
}

// LongestString counts the bytes of the longest string in a value.
func LongestString(v record.Value) (longest int64) {
	if list := v.List(); list != nil {
		for i := range list.Len() {
			longest = max(longest, LongestString(list.At(i)))
		}
	} else if fields := v.Record(); fields != nil {
		for _, value := range fields.All() {
			longest = max(longest, LongestString(value))
		}
	} else if v.Kind() == record.KindString {
		return int64(len(v.Text()))
	}
	return longest
}

// reader fits a scanner's records to a schema, or finds the times in them.
type reader struct {
	*Scanner
	service *readerService
	call    host.Call
	file    hostabi.Handle
	schema  *record.Schema
	fits    bool
}

func (r *reader) Next() (*record.Record, error) {
	next, err := r.Scanner.Next()
	if err == nil && r.service.paths != nil {
		next, err = r.extract(next)
	}
	if err != nil {
		return nil, err
	}
	if formats := r.service.access.Formats; r.fits {
		if next, err = (record.Coercion{Formats: formats, Arena: &r.arena}).Record(next, r.schema); err != nil {
			return nil, record.AtLine(r.Line(), err)
		}
	} else if !formats.IsZero() && r.service.access.Strategy == record.InferSchema {
		formats.Recognize(record.Nested(next))
	}
	return next, nil
}

func (r *reader) Schema() (schema *record.Schema, err error) {
	if r.schema == nil {
		again := r.service.open(r.call, r.file)
		defer again.Close()
		r.schema, err = record.Infer(&r.input.Tab, again.Next)
	}
	return r.schema, err
}
