package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/net/http/httpguts"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// bufferedBytes is the most content that is copied before it is sent. Only
// such a body can be sent again when a pooled connection turns out to be dead.
const bufferedBytes = 256 << 10

// body is what a request sends.
type body struct {
	// bytes is a view of the guest's memory.
	bytes         []byte
	source        hostabi.Handle
	parts         []part
	boundary      string
	gzip, chunked bool
}

type part struct {
	header textproto.MIMEHeader
	value  []byte
	source hostabi.Handle
}

// formEscapes are those of browsers for a name in a form.
var formEscapes = strings.NewReplacer("\r", "%0D", "\n", "%0A", `"`, "%22", `\`, `\\`)

func (b *body) readPart(encoded []byte) error {
	if len(b.parts) == mostParts {
		return fail(causeLimit, "a form can have at most %d parts", mostParts)
	}
	in := hostabi.ReadFields(encoded)
	name, filename, contentType := in.Text(), in.Text(), in.Text()
	disposition := `form-data; name="` + formEscapes.Replace(name) + `"`
	if filename != "" {
		disposition += `; filename="` + formEscapes.Replace(filename) + `"`
	}
	if !httpguts.ValidHeaderFieldValue(disposition + contentType) {
		return errors.New("the name or type of a form's part has a control character")
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	b.parts = append(b.parts, part{header, in.Bytes(), in.Handle()})
	return in.Err()
}

func (b *body) isSet() bool { return len(b.bytes) > 0 || b.source != 0 || b.parts != nil }

// describe sets the headers that follow from how the body is encoded.
func (b *body) describe(header http.Header) {
	if b.parts != nil {
		form := multipart.NewWriter(io.Discard)
		b.boundary = form.Boundary()
		header.Set("Content-Type", form.FormDataContentType())
	}
	if b.gzip && b.isSet() {
		header.Set("Content-Encoding", "gzip")
	}
}

// size is the length before any compression.
func (b *body) size(call host.Call) int64 {
	var total counter
	_ = b.encode(&total, func(_ io.Writer, source hostabi.Handle) error { // a counter cannot fail
		total += counter(call.Content(source).Size())
		return nil
	})
	return int64(total)
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

func (b *body) encode(to io.Writer, copyContent func(io.Writer, hostabi.Handle) error) error {
	write := func(to io.Writer, value []byte, source hostabi.Handle) error {
		if source != 0 {
			return copyContent(to, source)
		}
		_, err := to.Write(value)
		return err
	}
	if b.parts == nil {
		return write(to, b.bytes, b.source)
	}
	form := multipart.NewWriter(to)
	if err := form.SetBoundary(b.boundary); err != nil {
		return err
	}
	for _, p := range b.parts {
		content, err := form.CreatePart(p.header)
		if err == nil {
			err = write(content, p.value, p.source)
		}
		if err != nil {
			return err
		}
	}
	return form.Close()
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// writeTo must run on the operation's goroutine, as it reads FlowFiles.
func (b *body) writeTo(to io.Writer, call host.Call) error {
	copyContent := func(to io.Writer, source hostabi.Handle) error { return copyBuffered(to, call.Content(source)) }
	if !b.gzip {
		return b.encode(to, copyContent)
	}
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(to)
	if err := b.encode(compressor, copyContent); err != nil {
		return err
	}
	return compressor.Close()
}

type copyBuffer [64 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func copyBuffered(to io.Writer, from io.Reader) error {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(to, from, buffer[:])
	return err
}

// roundTrip sends one request with the body.
func (e *exchange) roundTrip(outgoing *http.Request) (*http.Response, error) {
	if !e.body.isSet() {
		return e.transport.RoundTrip(outgoing)
	}
	size := e.body.size(e.call)
	if size > bufferedBytes {
		if outgoing.ContentLength = size; e.body.gzip || e.body.chunked {
			outgoing.ContentLength = -1
		}
		return e.stream(outgoing)
	}
	whole := bytes.NewBuffer(make([]byte, 0, size))
	if err := e.body.writeTo(struct{ io.Writer }{whole}, e.call); err != nil { // its ReadFrom would grow it
		return nil, err
	}
	if outgoing.ContentLength = int64(whole.Len()); e.body.chunked {
		outgoing.ContentLength = -1
	}
	if whole.Len() > 0 {
		outgoing.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(whole.Bytes())), nil }
		outgoing.Body, _ = outgoing.GetBody()
	} else {
		outgoing.ContentLength = 0
	}
	return e.transport.RoundTrip(outgoing)
}

var errAbandoned = errors.New("the request was abandoned")

// stream feeds a large body through a pipe, because net/http reads on a
// goroutine of its own, from which FlowFiles must not be touched.
func (e *exchange) stream(outgoing *http.Request) (*http.Response, error) {
	type outcome struct {
		reply *http.Response
		err   error
	}
	from, to := io.Pipe()
	defer to.CloseWithError(errAbandoned) // after a panic, the server must not see a clean end
	outgoing.Body = watchedBody{from, e.watch}
	done := make(chan outcome, 1)
	go func() {
		reply, err := e.transport.RoundTrip(outgoing) //nolint:bodyclose // the receiver does, or the context's end
		if err != nil || reply.StatusCode >= http.StatusMultipleChoices {
			_ = from.Close() // the server wants no more
		}
		done <- outcome{reply, err}
	}()
	// The transport does not interrupt its own read of the body.
	defer context.AfterFunc(outgoing.Context(), func() { _ = from.CloseWithError(errAbandoned) })()
	writeErr := e.body.writeTo(to, e.call)
	_ = to.CloseWithError(writeErr)
	result := <-done
	if result.err == nil && writeErr != nil && result.reply.StatusCode < http.StatusMultipleChoices {
		_ = result.reply.Body.Close()
		return nil, errors.New("it answered without taking the whole request")
	}
	return result.reply, result.err
}

// watchedBody restarts the write time-out whenever the transport takes more.
type watchedBody struct {
	io.ReadCloser
	watch *watch
}

func (w watchedBody) Read(into []byte) (int, error) {
	n, err := w.ReadCloser.Read(into)
	w.watch.progress(sending)
	return n, err
}
