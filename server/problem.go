package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/flowfilev3"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

const problemType = "application/problem+json"

// problem is an error as RFC 9457 describes it.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Problems are those of a flow.
	Problems flow.Problems `json:"problems,omitempty"`
}

func (p *problem) Error() string { return p.Detail }

func refuse(status int, format string, values ...any) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, values...)}
}

// statuses lists the errors whose text is meant for users.
var statuses = []struct {
	kind   error
	status int
}{
	{engine.ErrBackPressure, http.StatusTooManyRequests},
	{engine.ErrNotFound, http.StatusNotFound},
	{engine.ErrInvalid, http.StatusBadRequest},
	{engine.ErrConflict, http.StatusConflict},
	{engine.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{engine.ErrStorageFull, http.StatusInsufficientStorage},
	{engine.ErrClosed, http.StatusServiceUnavailable},
	{sandbox.ErrClosed, http.StatusServiceUnavailable},
	{sandbox.ErrMemoryQuota, http.StatusTooManyRequests},
	{flowfilev3.ErrMalformed, http.StatusBadRequest},
	{flowfilev3.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{workspace.ErrUnauthenticated, http.StatusUnauthorized},
	{workspace.ErrSuspended, http.StatusForbidden},
	{workspace.ErrNoMember, http.StatusForbidden},
	{workspace.ErrStale, http.StatusPreconditionFailed},
	{workspace.ErrUnacceptable, http.StatusUnprocessableEntity},
}

// explain returns nil for an error that is the server's own fault.
func explain(err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	if refusal, ok := errors.AsType[*sandbox.RefusalError](err); ok {
		return refuse(http.StatusUnprocessableEntity, "%v", refusal)
	}
	if loss, ok := errors.AsType[*engine.DataLossError](err); ok {
		return refuse(http.StatusConflict, "%v with ?force=true or --force", loss)
	}
	for _, entry := range statuses {
		if !errors.Is(err, entry.kind) {
			continue
		}
		answer := refuse(entry.status, "%v", err)
		if refusal, ok := errors.AsType[*workspace.Error](err); ok {
			answer.Detail, answer.Problems = refusal.Message, refusal.Problems
		}
		return answer
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusServiceUnavailable, "the request did not finish within %v", operationTimeout)
	case errors.Is(err, context.Canceled):
		return refuse(http.StatusServiceUnavailable, "the server is shutting down")
	}
	return nil
}

func (r *request) fail(err error) {
	answer := explain(err)
	// A long list would be cut for a token that has ended meanwhile.
	if answer != nil && answer.Problems != nil {
		answer = cmp.Or(explain(r.body.pass.check()), answer)
	}
	if answer == nil {
		r.logger().Error("A request failed", "method", r.c.Method(), "path", r.c.Path(), "error", err)
		answer = refuse(http.StatusInternalServerError, "the server met an error of its own, which is in its log")
	}
	switch answer.Status {
	case http.StatusUnauthorized:
		r.c.Set(fiber.HeaderWWWAuthenticate, `Bearer realm="weir"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		r.c.Set(fiber.HeaderRetryAfter, "1")
	case http.StatusInsufficientStorage:
		r.c.Set(fiber.HeaderRetryAfter, "10")
	}
	r.c.Response().ResetBody()
	// A problem holds nothing that could fail to encode.
	_ = r.json(answer.Status, answer)
	r.c.Set(fiber.HeaderContentType, problemType)
}

// refuseUnrouted answers what Fiber could not parse or route.
func (s *Server) refuseUnrouted(c *fiber.Ctx, cause error) error {
	status := http.StatusBadRequest
	if known, ok := errors.AsType[*fiber.Error](cause); ok {
		status = known.Code
	}
	s.serve(c, &route{permission: anyone, queryIsAttributes: true, handle: func(r *request) error {
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			return refuse(status, "%s %s is not a request of this API, which %s describes", c.Method(), c.Path(), openAPIPath)
		}
		r.closeConnection()
		switch status {
		case http.StatusRequestHeaderFieldsTooLarge:
			return refuse(status, "the URL and headers are larger than the limit of %s; send large attributes as %s",
				units.FormatSize(headerLimit), flowfilev3.MediaType)
		case http.StatusRequestTimeout:
			return refuse(status, "the request did not arrive within %v", s.options.StallTimeout)
		}
		return refuse(http.StatusBadRequest, "the request was cut or is not valid HTTP/1.1, and nothing was kept")
	}})
	return nil
}
