package sandbox

import (
	"bytes"
	"fmt"

	"github.com/weirflow/weir/hostabi"
)

// How much of one stream, in one call, is kept and logged.
const (
	maxOutputBytes = 32 << 10
	maxOutputLines = 100
)

// output holds the start and the end of what a call wrote to a stream. A
// panic's text comes last after much chatter, and first in a long report.
type output struct {
	head, tail []byte
	dropped    int64
}

func (o *output) write(data []byte) {
	const half = maxOutputBytes / 2
	fits := min(len(data), half-len(o.head))
	o.head, data = append(o.head, data[:fits]...), data[fits:]

	skipped := max(len(data)-half, 0)
	data = data[skipped:]
	evicted := max(len(o.tail)+len(data)-half, 0)
	o.tail = append(o.tail[evicted:], data...)
	o.dropped += int64(skipped + evicted)
}

// take returns the text and empties the stream.
func (o *output) take() []byte {
	text := o.head
	if o.dropped > 0 {
		text = fmt.Appendf(text, "\n(%d bytes of output are left out)\n", o.dropped)
	}
	text = append(text, o.tail...)
	*o = output{}
	return text
}

func (in *instance) hasOutput() bool { return len(in.outputs[0].head)+len(in.outputs[1].head) > 0 }

// logOutput passes on what the call printed. Its error is what the host
// panicked with, as it may in any method.
func (in *instance) logOutput(host hostabi.Host) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			if err, _ = recovered.(error); err == nil {
				err = fmt.Errorf("%v", recovered)
			}
		}
	}()
	for stream, level := range []hostabi.Level{hostabi.LevelInfo, hostabi.LevelWarn} {
		lines := 0
		for line := range bytes.Lines(in.outputs[stream].take()) {
			if line = bytes.TrimRight(line, "\r\n"); len(line) == 0 {
				continue
			}
			if lines++; lines > maxOutputLines {
				host.Log(level, fmt.Appendf(nil, "(output after the first %d lines is left out)", maxOutputLines))
				break
			}
			host.Log(level, line)
		}
	}
	return nil
}
