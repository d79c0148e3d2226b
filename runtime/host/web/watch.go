package web

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http/httptrace"
	"sync"
	"time"
)

// phase is what a request is waiting for.
type phase int

const (
	connecting phase = iota
	sending
	receiving
)

// watch ends a request that makes no progress within its phase's time-out, and
// knows where one that failed had got to. The transport calls it from its own
// goroutines.
type watch struct {
	endpoint string
	timeouts [3]time.Duration
	ctx      context.Context
	cancel   context.CancelCauseFunc

	mu        sync.Mutex
	timer     *time.Timer
	phase     phase
	handshake error
	ended     bool
}

func startWatch(ctx context.Context, endpoint string, r *request) *watch {
	w := &watch{endpoint: endpoint, timeouts: [...]time.Duration{r.connectTimeout, r.writeTimeout, r.readTimeout}}
	ctx = context.WithValue(ctx, connectTimeoutKey{}, r.connectTimeout)
	w.ctx, w.cancel = context.WithCancelCause(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn:      func(string) { w.enter(connecting) },
		GotConn:      func(httptrace.GotConnInfo) { w.enter(sending) },
		WroteRequest: func(httptrace.WroteRequestInfo) { w.enter(receiving) },
		TLSHandshakeDone: func(_ tls.ConnectionState, err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.handshake = err
		},
	}))
	w.timer = time.AfterFunc(r.connectTimeout, w.expire)
	return w
}

func (w *watch) enter(next phase) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase = next; !w.ended {
		w.timer.Reset(w.timeouts[next])
	}
}

// progress restarts the time-out, unless the request has moved on.
func (w *watch) progress(during phase) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase == during && !w.ended {
		w.timer.Reset(w.timeouts[during])
	}
}

func (w *watch) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch timeout := w.timeouts[w.phase]; w.phase {
	case connecting:
		w.cancel(fail(causeConnect, "%s could not be reached within %v", w.endpoint, timeout))
	case sending:
		w.cancel(fail(causeTimeout, "%s took no more of the request for %v", w.endpoint, timeout))
	case receiving:
		w.cancel(fail(causeTimeout, "%s sent nothing for %v", w.endpoint, timeout))
	}
}

func (w *watch) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	w.timer.Stop()
	w.cancel(nil)
}

// explain gives the cause of an error from the transport.
func (w *watch) explain(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, found := errors.AsType[*failure](err); found {
		return known
	}
	remote, _ := errors.AsType[*net.OpError](err)
	switch {
	case w.ctx.Err() != nil:
		return context.Cause(w.ctx)
	// Under TLS 1.3 a client certificate is refused only after the handshake.
	case w.handshake != nil, remote != nil && remote.Op == "remote error":
		return fail(causeTLS, "%s: %.300s", w.endpoint, err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fail(causeBroken, "%s closed the connection before its reply was whole", w.endpoint)
	}
	return fail(causeBroken, "%s: %.300s", w.endpoint, err)
}

// watchedReply counts a reply's bytes, and times only the waits for them.
type watchedReply struct {
	io.Reader
	watch *watch
	bytes int64
}

func (r *watchedReply) Read(into []byte) (int, error) {
	r.watch.enter(receiving)
	n, err := r.Reader.Read(into)
	r.watch.timer.Stop()
	r.bytes += int64(n)
	return n, err
}
