package record

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// Decode gives content as UTF-8. A byte order mark overrides the character
// set, which may be nil for UTF-8. That passes unchecked.
func Decode(content *io.SectionReader, charset encoding.Encoding) io.Reader {
	var start [3]byte
	n, _ := content.ReadAt(start[:], 0)
	switch {
	case string(start[:n]) == "\uFEFF":
		return io.NewSectionReader(content, 3, content.Size()-3)
	case charset != nil && charset != unicode.UTF8:
		return transform.NewReader(content, unicode.BOMOverride(charset.NewDecoder()))
	case start[0] >= 0xFE:
		return transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	}
	return content
}

// windowBytes keeps the window within a core's own cache.
const windowBytes = 128 << 10

var windows = sync.Pool{New: func() any { return new([windowBytes]byte) }}

// Input is a window on text that a reader scans in place. It grows to hold one
// record, and knows line numbers.
type Input struct {
	// LineEnd is the byte that lines are counted by.
	LineEnd byte
	// Tab is charged for a window that has grown, and for what else its reader holds.
	Tab tab.Tab

	call   host.Call
	from   io.Reader
	pooled *[windowBytes]byte
	window []byte
	at     int
	ended  bool
	// dropped counts the bytes before the window.
	dropped int64
	// line is that of the offset counted.
	line, counted int
	largest       int
}

// NewInput makes an empty window on from.
func NewInput(call host.Call, from io.Reader) *Input {
	pooled := windows.Get().(*[windowBytes]byte)
	return &Input{LineEnd: '\n', Tab: tab.Tab{Payer: call}, call: call, from: from, pooled: pooled, window: pooled[:0], line: 1}
}

// Rest is the text not yet passed. It is stale after More.
func (in *Input) Rest() string { return View(in.window[in.at:]) }

// Ended tells whether Rest reaches the end of the content.
func (in *Input) Ended() bool { return in.ended }

// Pass moves on by n bytes.
func (in *Input) Pass(n int) { in.at += n }

// Offset counts the bytes that were passed.
func (in *Input) Offset() int64 { return in.dropped + int64(in.at) }

// PassTo moves on to an Offset.
func (in *Input) PassTo(offset int64) error {
	for {
		if in.at = int(min(offset-in.dropped, int64(len(in.window)))); in.Offset() == offset || in.ended {
			return nil
		} else if err := in.More(); err != nil {
			return err
		}
	}
}

// Line gives the line at an offset from the start of Rest. The offset may be
// negative, to reach what was passed since More.
func (in *Input) Line(offset int) int {
	at := max(0, in.at+offset)
	if end := []byte{in.LineEnd}; at >= in.counted {
		in.line += bytes.Count(in.window[in.counted:at], end)
	} else {
		in.line -= bytes.Count(in.window[at:in.counted], end)
	}
	in.counted = at
	return in.line
}

// More lengthens Rest, or finds that it has Ended. It is a checkpoint. The
// window doubles when it is full, so scanning a record again stays linear.
func (in *Input) More() error {
	in.call.Checkpoint()
	line, rest := in.Line(0), in.window[in.at:]
	// A record at the limit needs room for what ends it.
	const most = MaxBytes + 16
	if len(rest) >= most {
		return AtLine(line, ErrTooLarge)
	} else if len(rest) > cap(in.window)/2 && cap(in.window) < most {
		size := 2 * cap(in.window)
		if size >= MaxBytes {
			size = most
		}
		in.Tab.Reach(&in.largest, size)
		in.window = make([]byte, 0, size)
	}
	in.dropped += int64(in.at)
	in.window, in.at, in.counted = append(in.window[:0], rest...), 0, 0
	n, err := io.ReadFull(in.from, in.window[len(rest):cap(in.window)])
	in.window = in.window[:len(rest)+n]
	if in.ended = err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF); in.ended || err == nil {
		return nil
	}
	return AtLine(in.Line(len(in.window)), err)
}

// Close gives the window up, and closes the Tab.
func (in *Input) Close() {
	in.Tab.Close()
	if in.pooled != nil {
		windows.Put(in.pooled)
	}
	in.pooled, in.window, in.at, in.counted, in.ended = nil, nil, 0, 0, true
}
