package record

import (
	"io"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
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
	// To is the FlowFile's content. A writer may wrap it, as in a compressor.
	To io.Writer

	call   host.Call
	pooled *[]byte
}

// NewOutput adds to a FlowFile's new content.
func NewOutput(call host.Call, file hostabi.Handle) *Output {
	pooled := outputBuffers.Get().(*[]byte)
	return &Output{Buffer: (*pooled)[:0], To: call.Writer(file), call: call, pooled: pooled}
}

// EndRecord counts a record, and flushes the buffer if it is full.
func (o *Output) EndRecord() error {
	if o.Count++; len(o.Buffer) < flushBytes {
		return nil
	}
	return o.Flush()
}

// Flush empties the buffer into the content, and is a checkpoint.
func (o *Output) Flush() error {
	o.call.Checkpoint()
	_, err := o.To.Write(o.Buffer)
	o.Buffer = o.Buffer[:0]
	return err
}

// Close gives the buffer up without flushing it.
func (o *Output) Close() {
	if o.pooled != nil && cap(o.Buffer) <= 4*flushBytes {
		*o.pooled = o.Buffer
		outputBuffers.Put(o.pooled)
	}
	o.Buffer, o.pooled = nil, nil
}
