package listener

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/valyala/fasthttp"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/web"
)

const mostReplyHeaderBytes = 32 << 10

type reply struct {
	status int
	// header is alternating names and values.
	header []string
	body   []byte
	// stream, if set, is the body, of the given length. Writing the reply closes it.
	stream io.ReadCloser
	length int64
}

func refusal(status int, reason string, header ...string) *reply {
	return &reply{status: status, header: append(header, "Content-Type", "text/plain; charset=utf-8"), body: []byte(reason + "\n")}
}

func unavailable(reason string) *reply {
	return refusal(http.StatusServiceUnavailable, reason, "Retry-After", "1")
}

// readReply reads a status, a header and a small body.
func readReply(in *hostabi.FieldReader) (*reply, error) {
	status, header, body := in.Int(), in.Bytes(), in.Bytes()
	switch {
	case in.Err() != nil:
		return nil, in.Err()
	case status < 200 || status > 599:
		return nil, host.Errorf(hostabi.Invalid, "the status %d is not from 200 to 599", status)
	case len(header) > mostReplyHeaderBytes || len(body) > smallBytes:
		return nil, host.Errorf(hostabi.Limit, "a reply's headers, and a body that is no FlowFile, can have 32 KiB each")
	}
	r := &reply{status: int(status), body: bytes.Clone(body)}
	if err := web.ReadHeader(header, func(name, value string) { r.header = append(r.header, name, value) }); err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	return r, nil
}

func (r *reply) writeTo(c *fasthttp.RequestCtx) {
	c.SetStatusCode(r.status)
	header := &c.Response.Header
	for i := 0; i < len(r.header); i += 2 {
		header.Add(r.header[i], r.header[i+1])
	}
	switch {
	case r.stream != nil:
		c.SetBodyStream(r.stream, int(r.length))
	case len(r.body) == 0:
		header.SetContentLength(int(r.length)) // that of the body which HEAD leaves out
	default:
		c.Response.SetBodyRaw(r.body)
	}
	if (r.stream != nil || len(r.body) > 0) && len(header.ContentType()) == 0 {
		header.Set("X-Content-Type-Options", "nosniff") // or a browser might run a client's own text as a page
	}
}

func answerTaken(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r, err := takenRequest(call, arguments)
	if err == nil {
		r.prepared, err = readReply(arguments)
	}
	return answer, err
}

var errGone = host.Errorf(hostabi.NotFound, "no request waits under this identifier: it was answered, it expired, or its listener stopped")

// respond answers a parked request with a FlowFile's content.
func respond(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	requests, err := contextMapOf(call, arguments.Text())
	if err != nil {
		return nil, err
	}
	id, file := arguments.Text(), arguments.Handle()
	made, err := readReply(arguments)
	if err != nil {
		return nil, err
	}
	var content *io.SectionReader
	if file != 0 {
		content = call.Content(file)
	}
	var waiting *parked
	// A rollback leaves the request to be answered by the next try.
	call.OnceDurable(func(committed bool) {
		if waiting != nil && committed {
			waiting.deliver(made)
		} else if waiting != nil {
			waiting.claimed.Store(false)
		}
	})
	if waiting = requests.claim(id); waiting == nil {
		return nil, errGone
	}
	switch {
	case content == nil, made.status == http.StatusNoContent, made.status == http.StatusNotModified:
	case waiting.wantsNoBody:
		made.body, made.length = nil, content.Size()
	case content.Size() <= smallBytes:
		made.body = make([]byte, content.Size())
		_, err = io.ReadFull(content, made.body)
	default:
		err = stream(call, waiting.request, made, content)
	}
	return answer, err
}

// piped spares fasthttp's own copy, which makes a system call for every 4 KiB.
type piped struct{ *io.PipeReader }

func (p piped) WriteTo(to io.Writer) (int64, error) {
	return io.Copy(struct{ io.Writer }{to}, p.PipeReader)
}

// stream sends a large body now, as content can be read only during a session.
func stream(call host.Call, r *request, made *reply, content *io.SectionReader) error {
	call.BeforeEffect()
	from, to := io.Pipe()
	defer to.CloseWithError(errCut) // after a panic, the client must not see a clean end
	made.stream, made.length = piped{from}, content.Size()
	if !r.deliver(made) {
		return errGone
	}
	return call.Wait(func(ctx context.Context) error {
		defer context.AfterFunc(ctx, func() { _ = to.CloseWithError(errCut) })()
		_, err := io.Copy(to, content)
		if errors.Is(err, io.ErrClosedPipe) {
			return host.Errorf(hostabi.Unavailable, "the client left or stalled before it had the whole reply")
		}
		_ = to.CloseWithError(err)
		return err
	})
}
