package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
)

const (
	maxOffsets = 1 << 16
	// maxSequence lets every window advance by half or more.
	maxSequence = windowSize / 2
)

func find(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, offset, most, sequence := arguments.Handle(), arguments.Int(), min(arguments.Int(), maxOffsets), arguments.Bytes()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	if len(sequence) == 0 || len(sequence) > maxSequence {
		return nil, host.Errorf(hostabi.Invalid, "the sequence must have from 1 to %d bytes", maxSequence)
	}
	content := call.Content(file)
	if offset < 0 || offset > content.Size() || most < 1 {
		return nil, host.Errorf(hostabi.Invalid, "cannot find %d sequences from offset %d of %d bytes", most, offset, content.Size())
	}
	window := windows.Get().(*[windowSize + 1]byte)
	defer windows.Put(window)
	var offsets []byte
	for most > 0 && offset+int64(len(sequence)) <= content.Size() {
		call.Checkpoint()
		n, err := content.ReadAt(window[:], offset)
		if err != nil && (n < len(sequence) || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		at := 0
		for ; most > 0; most-- {
			skip := bytes.Index(window[at:n], sequence)
			if skip < 0 {
				break
			}
			offsets = binary.LittleEndian.AppendUint64(offsets, uint64(offset)+uint64(at+skip))
			at += skip + len(sequence)
		}
		offset += int64(max(at, n-len(sequence)+1))
	}
	return answer.Bytes(offsets), nil
}

// head is the start of a FlowFile, which is read once for many patterns.
type head struct {
	file    hostabi.Handle
	charset string
	size    int64
}

func readHead(arguments *hostabi.FieldReader) head {
	return head{arguments.Handle(), arguments.Text(), arguments.Int()}
}

// search visits the remaining arguments, which are patterns.
func (h head) search(call host.Call, patterns *hostabi.FieldReader, visit visitor) error {
	if err := patterns.Err(); err != nil {
		return err
	}
	set, err := findCharset(h.charset)
	if err != nil {
		return err
	}
	return host.WithinMemory(call, searchAdvice, func(call host.Call) error {
		from := openSource(call, h.file, set, h.size)
		defer from.close()
		return from.search(patterns, visit)
	})
}

const searchAdvice = "split it, or set a buffer size to search only its start"

// Search gives all of a text, of about that size, to a search that keeps no part of it.
func Search(call host.Call, text io.Reader, size int64, search func(call host.Call, text string) error) error {
	return host.WithinMemory(call, searchAdvice, func(call host.Call) error {
		from := newSource(call, text, size)
		defer from.close()
		whole, err := from.whole()
		if err != nil {
			return err
		}
		return search(call, whole)
	})
}

type visitor func(pattern *javaregex.Regexp, from *source, text string) error

func (s *source) search(patterns *hostabi.FieldReader, visit visitor) error {
	text, err := s.whole()
	if err != nil {
		return err
	}
	for patterns.More() {
		s.call.Checkpoint()
		pattern, err := regex.Compile(patterns.Text())
		if err != nil {
			return err
		}
		if err := visit(pattern, s, strings.TrimPrefix(text, byteOrderMark)); err != nil {
			return regex.LimitError(err)
		}
	}
	return patterns.Err()
}

func match(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	content, test := readHead(arguments), (*javaregex.Regexp).Contains
	if arguments.Bool() {
		test = (*javaregex.Regexp).MatchString
	}
	err := content.search(call, arguments, func(pattern *javaregex.Regexp, _ *source, text string) error {
		matched, err := test(pattern, text, call)
		answer = answer.Bool(matched)
		return err
	})
	return answer, err
}

var errTooManyMatches = errors.New("the matches take more than 16 MiB")

func extract(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	content, most, matchLength, groupLength := readHead(arguments), arguments.Int(), arguments.Int(), arguments.Int()
	peak := cap(answer)
	err := content.search(call, arguments, func(pattern *javaregex.Regexp, from *source, text string) error {
		// The field is built in place; its length is filled in at the end.
		start, left := len(answer), most
		answer = answer.Bytes(nil)
		first := len(answer)
		err := pattern.FindAll(text, call, func(match []int) bool {
			for group, length := 0, matchLength; 2*group < len(match) && len(answer) <= regex.MaxAnswerBytes; group, length = group+1, groupLength {
				captured := shorten(captured(text, match, group), min(length, regex.MaxAnswerBytes))
				answer = answer.Text(strings.ToValidUTF8(captured, "\ufffd"))
				from.memory.Reach(&peak, cap(answer))
			}
			left--
			return left > 0 && len(answer) <= regex.MaxAnswerBytes
		})
		if len(answer) > regex.MaxAnswerBytes {
			return errTooManyMatches
		}
		binary.LittleEndian.PutUint32(answer[start:], uint32(len(answer)-first))
		return err
	})
	return answer, err
}

// captured is empty for a group that took no part.
func captured(text string, match []int, group int) string {
	if match[2*group] < 0 {
		return ""
	}
	return text[match[2*group]:match[2*group+1]]
}

// shorten keeps the first characters of a text.
func shorten(text string, characters int64) string {
	if int64(len(text)) > characters {
		for i := range text {
			if characters--; characters < 0 {
				return text[:i]
			}
		}
	}
	return text
}
