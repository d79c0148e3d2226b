package listener

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

const (
	// smallBytes is the largest body that waits in memory.
	smallBytes = 32 << 10
	// prefetched is how much of a body fasthttp has read before the handler runs.
	prefetched = 8 << 10
	// chunked is its length for a body without one.
	chunked = -1
)

// request has been read whole, and waits for its one reply.
type request struct {
	head        hostabi.Fields
	wantsNoBody bool
	replies     chan *reply

	// These belong to whoever takes it from the inbox.
	body     []byte
	spool    host.Spool
	prepared *reply
	parked   bool

	mu       sync.Mutex
	answered bool
	// unpark takes it out of a context map.
	unpark func()
}

// deliver reports false if another reply came first.
func (r *request) deliver(answer *reply) bool {
	r.mu.Lock()
	late, unpark := r.answered, r.unpark
	r.answered = true
	r.mu.Unlock()
	if late {
		return false
	}
	if unpark != nil {
		unpark()
	}
	r.replies <- answer
	return true
}

func (r *request) discardBody() {
	if r.spool != nil {
		r.spool.Discard()
	}
	r.body, r.spool = nil, nil
}

func asText(raw []byte) []byte {
	if utf8.Valid(raw) {
		return raw
	}
	return bytes.ToValidUTF8(raw, []byte("\uFFFD"))
}

// standardHeaders get this spelling whatever the client's, as they do in NiFi.
var standardHeaders = bytes.Fields([]byte(`Accept Accept-Charset Accept-Encoding Accept-Language Authorization Cache-Control Connection
	Content-Encoding Content-Language Content-Length Content-Type Cookie Date Expect Forwarded Host If-Match If-Modified-Since If-None-Match
	Origin Pragma Proxy-Authorization Range Referer Transfer-Encoding Upgrade User-Agent Via X-Forwarded-For X-Forwarded-Host X-Forwarded-Proto`))

func respell(name []byte) []byte {
	for _, standard := range standardHeaders {
		if len(standard) == len(name) && bytes.EqualFold(standard, name) {
			return standard
		}
	}
	return name
}

func describe(c *fasthttp.RequestCtx, conn *connection) hostabi.Fields {
	var buffer [512]byte
	header := hostabi.Fields(buffer[:0])
	for name, value := range c.Request.Header.AllInOrder() {
		header = header.Bytes(asText(respell(name))).Bytes(asText(value))
	}
	uri, peer := c.URI(), conn.describePeer()
	head := make(hostabi.Fields, 0, len(header)+len(peer)+2*len(c.RequestURI())+64)
	head = head.Bytes(asText(c.Method())).Bytes(asText(uri.PathOriginal())).Bytes(asText(uri.Path())).Bytes(asText(uri.QueryString()))
	return append(head.Bytes(asText(c.Request.Header.Protocol())).Bytes(header), peer...)
}

// pacedBody fails for a body that is cut short, where fasthttp's stream ends cleanly.
type pacedBody struct {
	source         io.Reader
	connection     *connection
	declared, read int64
}

var errCut = errors.New("the body was cut short")

func (b *pacedBody) Read(into []byte) (int, error) {
	if b.source == nil {
		return 0, io.EOF
	}
	if b.connection.unread {
		if err := b.connection.SetReadDeadline(b.connection.deadline(0)); err != nil {
			return 0, err
		}
	}
	n, err := b.source.Read(into)
	b.read += int64(n)
	b.connection.deadline(n)
	switch {
	case err == nil, err == io.EOF && b.read >= b.declared, errors.Is(err, os.ErrDeadlineExceeded): // a wrapped EOF is a chunk that was cut
		return n, err
	default:
		return n, errCut
	}
}

// receive gives a refusal if the body could not be kept.
func (r *request) receive(in *inbox, from *pacedBody) *reply {
	from.connection.startPacing()
	room := int64(smallBytes)
	if from.declared != chunked {
		room = min(max(from.declared, 0), room)
	}
	buffer := make([]byte, room+1)
	n, err := io.ReadFull(from, buffer)
	switch {
	case err == nil:
		err = r.store(in, buffer, from)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		r.body, err = buffer[:n], nil
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errCut):
		return refusal(http.StatusBadRequest, "the body was cut or broken, and nothing was kept")
	case errors.Is(err, os.ErrDeadlineExceeded):
		from.connection.unread = true
		return refusal(http.StatusRequestTimeout, "the body came too slowly, and nothing was kept")
	case errors.Is(err, hostabi.Limit):
		return refusal(http.StatusRequestEntityTooLarge, err.Error())
	default:
		return unavailable("there is no room for the body now")
	}
}

var errNoMemory = errors.New("no memory for an upload")

// store streams a large body, of which buffer holds the start, to the disk.
func (r *request) store(in *inbox, buffer []byte, from *pacedBody) (err error) {
	if r.spool, err = in.component.NewSpool(max(from.declared, 0)); err != nil {
		return err
	}
	var kept int64
	defer func() { in.keepForUpload(-kept) }()
	for n, ended := len(buffer), false; ; {
		if _, err := r.spool.Write(buffer[:n]); err != nil {
			return err
		}
		if growth := int64(r.spool.Footprint()) - kept; growth > 0 {
			if !in.keepForUpload(growth) {
				return errNoMemory
			}
			kept += growth
		}
		if ended {
			return r.spool.Finish()
		}
		n, err = from.Read(buffer)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
	}
}
