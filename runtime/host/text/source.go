package text

import (
	"bytes"
	"errors"
	"io"
	"unsafe"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

const byteOrderMark = "\ufeff"

// source reads content as UTF-8, whole or by lines. The text that it gives is
// valid until it is asked for more, or closed.
type source struct {
	call   host.Call
	reader io.Reader
	// size is that of the content, before it is decoded.
	size   int64
	memory tab.Tab
	window *[windowSize + 1]byte
	// buffer holds what has been read. It is the window until that is outgrown.
	buffer []byte
	ended  bool

	endings endings
	// at is where the next line starts in the buffer.
	at    int
	lines int64
}

// openSource reads the first bytes of a FlowFile, up to most.
func openSource(call host.Call, file hostabi.Handle, set charset, most int64) *source {
	content := call.Content(file)
	if most < content.Size() {
		content = io.NewSectionReader(content, 0, max(most, 0))
	}
	return newSource(call, set.reader(content), content.Size())
}

func newSource(call host.Call, reader io.Reader, size int64) *source {
	window := windows.Get().(*[windowSize + 1]byte)
	return &source{
		call: call, reader: reader, size: size,
		memory: tab.Tab{Payer: call}, window: window, buffer: window[:0],
	}
}

func (s *source) close() {
	windows.Put(s.window)
	s.memory.Close()
}

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func (s *source) grow(size int64) {
	const beyondAnyLimit = 1 << 30
	size = min(size, beyondAnyLimit)
	s.memory.Add(int(size) - cap(s.buffer))
	s.buffer = append(make([]byte, 0, size), s.buffer...)
}

// fill reads until the buffer, which it first enlarges if need be, is full.
func (s *source) fill() error {
	if len(s.buffer) == cap(s.buffer) {
		s.grow(2 * int64(cap(s.buffer)))
	}
	if len(s.buffer) == cap(s.buffer) {
		return host.Errorf(hostabi.Limit, "the text is too large to hold in memory")
	}
	for !s.ended && len(s.buffer) < cap(s.buffer) {
		s.call.Checkpoint()
		n, err := s.reader.Read(s.buffer[len(s.buffer):min(cap(s.buffer), len(s.buffer)+windowSize+1)])
		s.buffer = s.buffer[:len(s.buffer)+n]
		if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
			return err
		}
	}
	return nil
}

func (s *source) whole() (string, error) {
	if s.size >= int64(cap(s.buffer)) {
		s.grow(s.size + 1) // with room to meet the end
	}
	for !s.ended {
		if err := s.fill(); err != nil {
			return "", err
		}
	}
	return view(s.buffer), nil
}

// block gives the next piece of the text, of any length.
func (s *source) block() (string, error) {
	s.buffer = s.buffer[:0]
	err := s.fill()
	return view(s.buffer), err
}

// span is a line, or the whole text or a block of it.
type span struct {
	// text includes the line ending, whose length is ending. It is empty after the last line.
	text        string
	ending      int
	first, last bool
}

func (l span) body() string { return l.text[:len(l.text)-l.ending] }

func (s *source) line(most int64) (span, error) {
	for {
		start, end := s.endings.next(s.at)
		if int64(end-s.at) > most {
			return span{}, host.Errorf(hostabi.Limit, "line %d is longer than %d bytes", s.lines+1, most)
		}
		// A line that reaches the buffer's end may go on, or may not be the last.
		if end < len(s.buffer) || s.ended {
			text := s.buffer[s.at:end]
			s.at = end
			s.lines++
			return span{view(text), end - start, s.lines == 1, end == len(s.buffer)}, nil
		}
		s.buffer = s.buffer[:copy(s.buffer, s.buffer[s.at:])]
		if err := s.fill(); err != nil {
			return span{}, err
		}
		if s.lines == 0 && (bytes.HasPrefix(s.buffer, []byte("\xff\xfe")) || bytes.HasPrefix(s.buffer, []byte("\xfe\xff"))) {
			return span{}, host.Errorf(hostabi.Invalid, "the content is UTF-16, whose characters would be cut apart; set the character set")
		}
		s.at, s.endings = 0, endingsOf(s.buffer)
	}
}
