package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/workspace"
)

// turnsPerTenant is how many uploads a tenant may have in memory at once, and
// how many answers. Each may be tens of megabytes, and slow to make.
const turnsPerTenant = 4

type turns struct {
	uploads, answers chan struct{}
	watch            *watch
}

func (s *Server) turnsOf(tenant *workspace.Tenant) turns {
	found, known := s.turns.Load(tenant.Name())
	if !known {
		found, _ = s.turns.LoadOrStore(tenant.Name(), turns{
			make(chan struct{}, turnsPerTenant), make(chan struct{}, turnsPerTenant), &watch{recent: map[string]*observation{}},
		})
	}
	return found.(turns)
}

func (r *request) awaitUploadTurn() error { return r.awaitTurn(r.server.turnsOf(r.tenant).uploads) }

// awaitAnswerTurn spares the operator, whom no tenant may keep waiting.
func (r *request) awaitAnswerTurn() error {
	if r.owner == nil || r.turn != nil {
		return nil
	}
	return r.awaitTurn(r.server.turnsOf(r.owner).answers)
}

func (r *request) awaitTurn(slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		r.turn = slots
		return nil
	default:
	}
	ctx, done := r.whileClientWaits(r.context()) // clients that gave up must not keep others waiting
	defer done()
	select {
	case slots <- struct{}{}:
		r.turn = slots
		return r.body.pass.check()
	case <-ctx.Done():
		return cmp.Or(r.context().Err(), error(refuse(http.StatusTooManyRequests, "the tenant has %d large requests under way", turnsPerTenant)))
	}
}

// whileClientWaits gives a context that also ends if the client hangs up. That
// can be seen only once the body has been read.
func (r *request) whileClientWaits(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(parent)
	if !r.body.whole() {
		return ctx, cancel
	}
	stop := r.body.connection.watchForHangUp(cancel)
	return ctx, func() {
		if left, sentMore := stop(); left || sentMore {
			r.closeConnection()
		}
		cancel()
	}
}

// turn is held until the handler returns, or by a large answer until it is sent.
type turn chan struct{}

func (t *turn) end() {
	if *t != nil {
		<-*t
		*t = nil
	}
}
