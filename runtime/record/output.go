package record

import (
	"io"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// flushBytes is how much a writer gathers before it hands content on.
const flushBytes = 64 << 10

// outputBuffers start empty and grow, since a thousand writers of a few
// records each may be open at once.
var outputBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Output is the buffer between a [Writer] and a FlowFile.
type Output struct {
	// Buffer is what the writer appends to.
	Buffer []byte
	// Count is how many records were ended.
	Count int
	// Flushed tells whether any of them have left the buffer.
	Flushed bool
	// To is the FlowFile's content. A writer may wrap it, as in a compressor.
	To io.Writer
	// Tab is charged for the buffer, and for what else its writer holds.
	Tab tab.Tab

	call    host.Call
	file    hostabi.Handle
	content countingWriter
	pooled  *[]byte
	weighed int
	// encoder is To, if the content is text that is not UTF-8.
	encoder io.WriteCloser
}

// NewOutput adds to a FlowFile's new content.
func NewOutput(call host.Call, file hostabi.Handle) *Output {
	pooled := outputBuffers.Get().(*[]byte)
	o := &Output{Buffer: (*pooled)[:0], Tab: tab.Tab{Payer: call}, call: call, file: file, content: countingWriter{to: call.Writer(file)}, pooled: pooled}
	o.To = &o.content
	return o
}

// EndRecord counts a record, and flushes the buffer if it is full.
func (o *Output) EndRecord() error {
	o.Count++
	return o.FlushIfFull()
}

// Weigh charges for a buffer that may have grown. A writer calls it within a
// record, which its settings can make any number of times larger.
func (o *Output) Weigh(buffer []byte) {
	if len(buffer) > o.weighed {
		o.Tab.Reach(&o.weighed, len(buffer)+len(buffer)/4)
	}
}

// FlushIfFull flushes the buffer if it is full.
func (o *Output) FlushIfFull() error {
	if o.Weigh(o.Buffer); len(o.Buffer) < flushBytes {
		return nil
	}
	return o.Flush()
}

// Flush empties the buffer into the content, and is a checkpoint.
func (o *Output) Flush() error {
	o.Weigh(o.Buffer)
	o.call.Checkpoint()
	_, err := o.To.Write(o.Buffer)
	o.Buffer, o.Flushed = o.Buffer[:0], true
	return o.explain(err)
}

// Encode has the text that is flushed from now on converted to a character set.
func (o *Output) Encode(charset encoding.Encoding) {
	if charset != unicode.UTF8 {
		o.encoder = transform.NewWriter(o.To, charset.NewEncoder())
		o.To = o.encoder
	}
}

// End flushes for the last time, unless [Output.Restart] follows.
func (o *Output) End() error {
	if err := o.Flush(); err != nil || o.encoder == nil {
		return err
	}
	return o.explain(o.encoder.Close())
}

func (o *Output) explain(err error) error {
	if err != nil && o.encoder != nil {
		return invalid("a value has a character that the %q lacks: %v", CharacterSet, err)
	}
	return err
}

// Restart takes back all that was flushed, to be read while it is written
// afresh. It is for a format whose header turns out not to fit later records.
func (o *Output) Restart() *io.SectionReader {
	written := o.call.Retract(o.file, o.content.written)
	o.content.written, o.To, o.encoder = 0, &o.content, nil
	return written
}

type countingWriter struct {
	to      io.Writer
	written int64
}

func (c *countingWriter) Write(data []byte) (int, error) {
	n, err := c.to.Write(data)
	c.written += int64(n)
	return n, err
}

// Close gives the buffer up without flushing it, and closes the Tab.
func (o *Output) Close() {
	o.Tab.Close()
	if o.pooled != nil && cap(o.Buffer) <= 4*flushBytes {
		*o.pooled = o.Buffer
		outputBuffers.Put(o.pooled)
	}
	o.Buffer, o.pooled = nil, nil
}
