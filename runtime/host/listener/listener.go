// Package listener serves HTTP for any processor that has a listen grant.
// docs/listening.md describes the operations.
//
// Connections have goroutines of their own, which read a whole request before a
// guest hears of it, so a slow client holds up no task. Anything costly, such as
// a pattern or decompression, is left to the guest's trigger, where it is charged.
package listener

import (
	"io"
	"net/http"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// One session takes requests up to these bounds, since all wait for its commit.
const (
	batchRequests = 1024
	batchTime     = 50 * time.Millisecond
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"http.listen": listen, "http.next": next, "http.body": body, "http.park": park, "http.answer": answerTaken,
		"http.respond": respond, "http.parts": openParts, "http.next_part": nextPart,
	}
}

func listen(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	call.BeforeEffect()
	settings, err := readSettings(call.Component(), arguments)
	if err != nil {
		return nil, err
	}
	return answer, inboxOf(call.Component()).listen(settings)
}

// batch is the requests that a session has taken.
type batch struct {
	inbox   *inbox
	taken   []*request
	started time.Time
}

type batchKey struct{}

func batchOf(call host.Call) *batch {
	return call.Local(batchKey{}, func() io.Closer { return &batch{inbox: inboxOf(call.Component()), started: time.Now()} }).(*batch)
}

// Close leaves the requests to settle, which may be running.
func (*batch) Close() error { return nil }

func (b *batch) settle(committed bool) {
	for _, r := range b.taken {
		r.discardBody()
		switch {
		case !committed:
			r.deliver(unavailable("the request was not stored"))
		case r.prepared != nil:
			r.deliver(r.prepared)
		case !r.parked:
			r.deliver(refusal(http.StatusInternalServerError, "the processor gave no answer"))
		}
	}
}

func next(call host.Call, _ *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	b := batchOf(call)
	if len(b.taken) == 0 {
		if err := call.Component().Admit(); err != nil {
			b.inbox.turnAway(err.Error())
		}
	} else if len(b.taken) == batchRequests || time.Since(b.started) > batchTime {
		call.Component().Wake()
		return answer, nil
	}
	r := b.inbox.take()
	if r == nil {
		return answer, nil
	}
	if b.taken = append(b.taken, r); len(b.taken) == 1 {
		call.OnceDurable(b.settle)
	}
	return append(answer.Int(int64(len(b.taken))), r.head...), nil
}

func takenRequest(call host.Call, arguments *hostabi.FieldReader) (*request, error) {
	taken, number := batchOf(call).taken, arguments.Int()
	if number < 1 || number > int64(len(taken)) {
		return nil, host.Errorf(hostabi.NotFound, "this session has taken no request %d", number)
	}
	return taken[number-1], nil
}

func body(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r, err := takenRequest(call, arguments)
	if err != nil {
		return nil, err
	}
	if file := arguments.Handle(); r.spool != nil {
		call.Adopt(file, r.spool)
	} else {
		_, err = call.Writer(file).Write(r.body)
	}
	r.discardBody()
	return answer, err
}
