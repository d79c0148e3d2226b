package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/hostabi/units"
)

const (
	jsonType   = "application/json"
	yamlType   = "application/yaml"
	textType   = "text/plain; charset=utf-8"
	binaryType = "application/octet-stream"
	wasmType   = "application/wasm"
	// unknownLength makes a streamed answer chunked.
	unknownLength = -1
	maxFilename   = 200
	// answerPiece is how much of a long answer is written at once.
	answerPiece = 64 * units.KiB
)

// begin sets the headers of an answer that may hold users' text, which a
// browser must neither reinterpret, run nor keep.
func (r *request) begin(status int, contentType string) {
	r.c.Status(status)
	r.c.Set(fiber.HeaderContentType, contentType)
	r.c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	r.c.Set(fiber.HeaderContentSecurityPolicy, "default-src 'none'; sandbox")
	r.c.Set(fiber.HeaderCacheControl, "no-store")
}

func (r *request) bytes(contentType string, data []byte) error {
	r.begin(http.StatusOK, contentType)
	return r.send(data)
}

func (r *request) send(data []byte) error {
	if len(data) <= answerPiece {
		return r.c.Send(data)
	}
	r.sendStream(int64(len(data)), &stream{takesMemory: true, produce: func(w io.Writer) error {
		for piece := range slices.Chunk(data, answerPiece) {
			if _, err := w.Write(piece); err != nil {
				return err
			}
		}
		return nil
	}})
	return nil
}

func (r *request) json(status int, value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // connection ids hold "->"
	if err := encoder.Encode(withoutNulls(value)); err != nil {
		return err
	}
	r.begin(status, jsonType)
	return r.send(encoded.Bytes())
}

// result answers with the outcome of a call.
func (r *request) result(value any, err error) error {
	if err != nil {
		return err
	}
	return r.json(http.StatusOK, value)
}

// stored answers with the outcome of a PUT.
func (r *request) stored(value any, created bool, err error) error {
	if err == nil && created {
		return r.json(http.StatusCreated, value)
	}
	return r.result(value, err)
}

// done answers with the outcome of a call that returns nothing.
func (r *request) done(err error) error {
	r.c.Status(http.StatusNoContent)
	return err
}

// attachAs makes the answer a download, under a name with no directory and no
// characters that could break the header or disguise the name.
func (r *request) attachAs(filename string) {
	name := []rune(strings.TrimLeft(filename[strings.LastIndexAny(filename, `/\`)+1:], ". "))
	for i, character := range name {
		if !unicode.IsPrint(character) {
			name[i] = '_'
		}
	}
	parameters := map[string]string{}
	if len(name) > 0 {
		parameters["filename"] = string(name[:min(len(name), maxFilename)])
	}
	r.c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", parameters))
}

// stream is an answer that is produced after its handler has returned, on the
// connection's own goroutine. If that fails the connection is cut, so the
// client cannot take a part for the whole.
type stream struct {
	produce func(io.Writer) error
	// abandoned, if set, is called unless the whole answer was written.
	abandoned func()
	// takesMemory makes it keep the request's turn.
	takesMemory bool
	// unbuffered sends each write at once.
	unbuffered bool

	turn     turn
	pass     pass
	logger   *slog.Logger
	produced bool
}

func (r *request) stream(contentType string, length int64, answer *stream) error {
	r.begin(http.StatusOK, contentType)
	r.sendStream(length, answer)
	return nil
}

func (r *request) sendStream(length int64, answer *stream) {
	answer.logger, answer.pass = r.logger().With("path", r.c.Path()), r.body.pass
	if answer.takesMemory {
		answer.turn, r.turn = r.turn, nil
	}
	if int64(int(length)) != length { // on a 32-bit machine
		length = unknownLength
	}
	r.c.Context().SetBodyStream(answer, int(length))
}

// SupportsBodyWriteTo tells fasthttp to call WriteTo, and never Read.
func (*stream) SupportsBodyWriteTo() bool { return true }

func (*stream) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s *stream) WriteTo(w io.Writer) (int64, error) {
	client := &countingWriter{Writer: w, pass: s.pass}
	size := answerPiece
	if s.unbuffered {
		size = 1 // a write that is larger than the buffer passes it
	}
	err := s.produceTo(bufio.NewWriterSize(client, size))
	if err != nil && !client.failed {
		s.logger.Error("An answer broke off", "error", err)
	}
	s.produced = err == nil
	return client.written, err
}

func (s *stream) produceTo(buffer *bufio.Writer) (err error) {
	defer recoverAsError(&err)
	if err := s.produce(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// CloseWithError is called by fasthttp once, whatever became of the answer.
func (s *stream) CloseWithError(cause error) (err error) {
	defer recoverAsError(&err)
	s.turn.end()
	if (cause != nil || !s.produced) && s.abandoned != nil {
		s.abandoned()
	}
	return nil
}

type countingWriter struct {
	io.Writer
	pass    pass
	written int64
	failed  bool
}

func (w *countingWriter) Write(p []byte) (n int, err error) {
	if err = w.pass.check(); err == nil {
		n, err = w.Writer.Write(p)
	}
	w.written += int64(n)
	w.failed = w.failed || err != nil
	return n, err
}
