// Package text finds line boundaries and converts character sets for guests.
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
	return host.Operations{"text.lines": lines, "text.encode": encode, "text.decode": decode}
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
	searched := window[:min(len(window), windowSize)]
	find := func(c byte, from int) int {
		if i := bytes.IndexByte(searched[from:], c); i >= 0 {
			return from + i
		}
		return len(searched)
	}
	// Each kind of ending is sought anew only once it has been passed, so text
	// without one costs a single search.
	at, lf, cr := 0, -1, -1
	for at < len(searched) && s.wanted > 0 {
		if lf < at {
			lf = find('\n', at)
		}
		if cr < at {
			cr = find('\r', at)
		}
		if at = min(lf, cr); at == len(searched) {
			break
		}
		ending := 1
		if at == cr && at+1 < len(window) && window[at+1] == '\n' {
			ending = 2
		}
		at += ending
		s.emit(offset+int64(at), ending)
	}
	return offset + int64(at)
}

func (s *lineScanner) emit(end int64, ending int) {
	s.answer = binary.LittleEndian.AppendUint64(s.answer, uint64(end-s.start)<<2|uint64(ending))
	s.start = end
	s.wanted--
}
