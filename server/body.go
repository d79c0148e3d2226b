package server

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"reflect"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/hostabi/units"
)

const (
	// prefetched is how much of a fixed-length body fasthttp reads before the handler.
	prefetched    = 8 * units.KiB
	unlimited     = math.MaxInt64
	settingsLimit = 64 * units.KiB
	// inflatedLimit caps a compressed body even where a plain one has no limit.
	inflatedLimit = units.GiB
)

// body is the only way that a request's bytes are read. Fasthttp's own stream
// has no limit, and ends cleanly when a fixed-length upload is cut.
type body struct {
	source     io.Reader
	connection *connection
	pass       pass
	// declared is the Content-Length, or negative if the body is chunked.
	declared, read int64
	// err is io.EOF once the whole body has been read.
	err error
}

func newBody(c *fiber.Ctx, conn *connection) body {
	b := body{source: c.Context().RequestBodyStream(), connection: conn, declared: int64(c.Request().Header.ContentLength())}
	if b.source == nil || b.declared == 0 {
		b.declared, b.err = 0, io.EOF
	}
	return b
}

func (b *body) inMemory() bool { return b.declared >= 0 && b.declared <= prefetched }

func (b *body) whole() bool { return errors.Is(b.err, io.EOF) }

func (b *body) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	if !b.inMemory() {
		if err := b.pass.check(); err != nil {
			b.err = explain(err)
			return 0, b.err
		}
		err = b.connection.renewReadDeadline()
	}
	if err == nil {
		n, err = b.source.Read(p)
		b.read += int64(n)
	}
	switch {
	case err == nil, err == io.EOF && b.read >= b.declared: // a wrapped EOF is a chunk that was cut
		b.err = err
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.err = refuse(http.StatusRequestTimeout, "the body stalled after %d bytes, and nothing was kept", b.read)
	default:
		b.err = refuse(http.StatusBadRequest, "the body was cut or broken after %d bytes, and nothing was kept", b.read)
	}
	return n, b.err
}

// discard skips a body that has already arrived, and reports whether the next
// bytes on the connection start a request.
func (b *body) discard() bool {
	if b.err == nil && b.inMemory() {
		_, _ = io.Copy(io.Discard, b)
	}
	return b.whole()
}

// content returns the body, decoded, as a reader that fails past the limit.
func (r *request) content(what string, limit int64) (io.Reader, error) {
	encoding := r.c.Request().Header.ContentEncoding()
	var source io.Reader = &r.body
	switch {
	case r.body.declared > limit:
		return nil, tooLarge(what, limit)
	case bytes.EqualFold(encoding, []byte("gzip")):
		inflater, err := gzip.NewReader(source)
		if err != nil {
			return nil, explainGzip(err)
		}
		source = gzipReader{inflater}
		if limit > inflatedLimit {
			what, limit = "the decompressed body", inflatedLimit
		}
	case len(encoding) > 0 && !bytes.EqualFold(encoding, []byte("identity")):
		return nil, refuse(http.StatusUnsupportedMediaType, "Content-Encoding %q is not accepted; use gzip or none", encoding)
	}
	if limit == unlimited {
		return source, nil
	}
	return &limitedReader{source: source, what: what, limit: limit}, nil
}

type gzipReader struct{ *gzip.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explainGzip(err)
	}
	return n, err
}

func explainGzip(err error) error {
	if _, fromBody := errors.AsType[*problem](err); fromBody {
		return err
	}
	return refuse(http.StatusBadRequest, "the body is not valid gzip: %v", err)
}

type limitedReader struct {
	source      io.Reader
	what        string
	limit, read int64
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.source.Read(p)
	if l.read += int64(n); l.read > l.limit {
		return 0, tooLarge(l.what, l.limit)
	}
	return n, err
}

func tooLarge(what string, limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "%s is larger than the limit of %s", what, units.FormatSize(limit))
}

// readAll takes memory as bytes arrive, not as the client declares them.
func (r *request) readAll(what string, limit int64) ([]byte, error) {
	if strings.HasPrefix(r.mediaType(), "multipart/") {
		return nil, refuse(http.StatusUnsupportedMediaType, "send %s as the raw body, not as a form; with curl, use --data-binary @FILE", what)
	}
	content, err := r.content(what, limit)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(content)
	if r.token != nil {
		err = r.stillAllowed(err)
	}
	return data, err
}

// withUpload reads a large document once the tenant has room for it in memory.
func (r *request) withUpload(what string, limit int64, use func([]byte) error) error {
	if err := r.awaitUploadTurn(); err != nil {
		return err
	}
	data, err := r.readAll(what, limit)
	if err != nil {
		return err
	}
	return use(data)
}

// readJSON fills value from a small body, of which none means {}.
func (r *request) readJSON(value any) error {
	data, err := r.readAll("the JSON", settingsLimit)
	if err != nil {
		return err
	}
	return decodeJSON(data, value)
}

// decodeJSON replaces only the fields that the data names.
func decodeJSON(data []byte, value any) (err error) {
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(value); err == nil && decoder.InputOffset() < int64(len(data)) {
		err = errors.New("more follows the object")
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return refuse(http.StatusBadRequest, "the JSON has a value of the wrong kind (%s) at %q%s", mismatch.Value, "."+mismatch.Field,
			map[reflect.Kind]string{reflect.Int: "; write a whole number", reflect.Slice: "; write a list"}[mismatch.Type.Kind()])
	} else if err != nil {
		return refuse(http.StatusBadRequest, "cannot read the JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// mediaType is the Content-Type in lower case, without its parameters.
func (r *request) mediaType() string {
	name, _, _ := bytes.Cut(r.c.Request().Header.ContentType(), []byte(";"))
	return strings.ToLower(string(bytes.TrimSpace(name)))
}
