// Package text scans, searches, rewrites and converts text for guests.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"text.lines":      lines,
		"text.find":       find,
		"text.encode":     encode,
		"text.decode":     decode,
		"text.match":      match,
		"text.extract":    extract,
		"text.replace":    replace,
		"text.route":      route,
		"text.route_next": routeNext,
	}
}

const (
	maxLines   = 1 << 16
	windowSize = 64 << 10
)

// A window has room to look one byte ahead, for the LF after a CR.
var windows = sync.Pool{New: func() any { return new([windowSize + 1]byte) }}

func lines(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	file, offset, most := arguments.Handle(), arguments.Int(), arguments.Int()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	content := call.Content(file)
	if offset < 0 || offset > content.Size() || most < 1 {
		return nil, host.Errorf(hostabi.Invalid, "cannot find %d lines from offset %d of %d bytes", most, offset, content.Size())
	}
	window := windows.Get().(*[windowSize + 1]byte)
	defer windows.Put(window)

	// The field is built in place; its length is filled in at the end.
	scanner := lineScanner{answer: answer.Bytes(nil), start: offset, wanted: min(most, maxLines)}
	first := len(scanner.answer)
	for offset < content.Size() && scanner.wanted > 0 {
		call.Checkpoint()
		n, err := content.ReadAt(window[:], offset)
		if err != nil && (n == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		offset = scanner.scan(window[:n], offset)
	}
	if scanner.wanted > 0 && scanner.start < content.Size() {
		scanner.emit(content.Size(), 0)
	}
	binary.LittleEndian.PutUint32(scanner.answer[len(answer):], uint32(len(scanner.answer)-first))
	return scanner.answer, nil
}

type lineScanner struct {
	answer hostabi.Fields
	// start is the offset of the line whose end is sought.
	start  int64
	wanted int64
}

// scan emits the lines that end in a window, and returns where the next begins.
func (s *lineScanner) scan(window []byte, offset int64) int64 {
	searched := min(len(window), windowSize)
	at, endings := 0, endingsOf(window)
	for at < searched && s.wanted > 0 {
		start, end := endings.next(at)
		if start >= searched {
			return offset + int64(searched)
		}
		at = end
		s.emit(offset+int64(end), end-start)
	}
	return offset + int64(at)
}

func (s *lineScanner) emit(end int64, ending int) {
	s.answer = binary.LittleEndian.AppendUint64(s.answer, uint64(end-s.start)<<2|uint64(ending))
	s.start = end
	s.wanted--
}

// endings finds the ends of lines. Each kind is sought anew only once it has
// been passed, so text without one costs a single search.
type endings struct {
	text   []byte
	lf, cr int
}

func endingsOf(text []byte) endings { return endings{text: text, lf: -1, cr: -1} }

// next gives the bounds of the first ending from an offset, or the text's length twice.
func (e *endings) next(from int) (start, end int) {
	if e.lf < from {
		e.lf = e.seek('\n', from)
	}
	if e.cr < from {
		e.cr = e.seek('\r', from)
	}
	start = min(e.lf, e.cr)
	if e.lf == start+1 && e.lf < len(e.text) {
		return start, start + 2
	}
	return start, min(start+1, len(e.text))
}

func (e *endings) seek(c byte, from int) int {
	if i := bytes.IndexByte(e.text[from:], c); i >= 0 {
		return from + i
	}
	return len(e.text)
}
