package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"go.opentelemetry.io/otel/trace"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

// request is one call of a handler. It is reused, so nothing that outlives the
// handler, such as a streamed answer, may refer to it.
type request struct {
	server *Server
	c      *fiber.Ctx
	body   body
	token  *workspace.TokenInfo
	// owner is the token's tenant, and nil for the operator.
	owner *workspace.Tenant
	// trail is nil unless the request is audited.
	trail *trail
	turn  turn
	// span is nil unless the request is traced.
	span trace.Span
	// tenant and flow are those that the path names.
	tenant *workspace.Tenant
	flow   *engine.Flow
	ctx    context.Context
	cancel context.CancelFunc
	// attributes and scratch spare a small post its allocations.
	attributes map[string]string
	scratch    []byte
}

// serve is the only way into a handler.
func (s *Server) serve(c *fiber.Ctx, route *route) {
	r, _ := s.requests.Get().(*request)
	conn, _ := c.Context().Conn().(*connection)
	r.c, r.body = c, newBody(c, conn)
	if err := r.run(route); err != nil {
		r.fail(err)
	}
	r.turn.end()
	if r.trail != nil {
		r.finishAudit()
	}
	if r.token == nil {
		conn.makeAnonymous()
	}
	// What is left of a body must not be taken for the next request.
	if !r.body.discard() {
		r.closeConnection()
	}
	s.answers.add(c.Response().StatusCode())
	r.endSpan(route)

	if r.cancel != nil {
		r.cancel()
	}
	clear(r.attributes)
	*r = request{server: s, attributes: r.attributes, scratch: r.scratch}
	s.requests.Put(r)
}

func (r *request) run(route *route) (err error) {
	defer recoverAsError(&err)
	if err := r.authorize(route); err != nil {
		return err
	}
	r.startSpan(route)
	if !route.queryIsAttributes {
		if err := r.checkQuery(route); err != nil {
			return err
		}
	}
	// Settings sent in a body by mistake, such as a target, must not be ignored.
	if route.takes == nil && !route.permission.open && !r.body.whole() && r.readJSON(&struct{}{}) != nil {
		return refuse(http.StatusBadRequest, "this request takes no body; its settings go in the query")
	}
	if route.isAudited() && !r.flag(dryRun) {
		if err := r.admitChange(route); err != nil {
			return err
		}
		if err := r.beginAudit(route.id); err != nil {
			return err
		}
	}
	if route.inEngine {
		if r.flow, err = r.tenant.Flow(r.param("flow")); err != nil {
			return err
		}
	}
	if route.method == http.MethodGet && !route.urgent {
		if err := r.awaitAnswerTurn(); err != nil {
			return err
		}
	}
	return route.handle(r)
}

func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

func (r *request) closeConnection() {
	r.c.Response().SetConnectionClose()
	r.body.connection.linger.Store(true)
}

// context ends with the handler, at operationTimeout, or when shutdown runs out of patience.
func (r *request) context() context.Context {
	if r.ctx == nil {
		r.ctx, r.cancel = context.WithTimeout(r.server.working, operationTimeout)
	}
	return r.ctx
}

// param is a segment of the path. It is decoded only after routing, so that it may hold "/".
func (r *request) param(name string) string {
	raw := r.c.Params(name)
	if decoded, err := url.PathUnescape(raw); err == nil {
		return decoded
	}
	return raw
}

// places has the tenant and the flow that the path names.
func (r *request) places() (places []slog.Attr) {
	const longestName = 128
	for _, key := range []string{"tenant", "flow"} {
		if name := r.param(key); name != "" && len(name) <= longestName {
			places = append(places, slog.String(key, name))
		}
	}
	return places
}

func (r *request) logger() *slog.Logger {
	return slog.New(r.server.options.Logger.Handler().WithAttrs(r.places()))
}

// checkQuery refuses a parameter that the route does not declare, since a
// misspelt target would otherwise stop a whole flow, and reads each one that it does.
func (r *request) checkQuery(route *route) error {
	for name := range r.c.Context().QueryArgs().All() {
		index := slices.IndexFunc(route.query, func(p *parameter) bool { return p.name == string(name) })
		if index < 0 {
			known := make([]string, len(route.query))
			for i, p := range route.query {
				known[i] = p.name
			}
			return refuse(http.StatusBadRequest, "%q is not among this request's query parameters, %q", name, known)
		}
		if _, err := route.query[index].parse(r.c.Query(string(name))); err != nil {
			return refuse(http.StatusBadRequest, "%s: %v", name, err)
		}
	}
	return nil
}

// parameter declares a query parameter.
type parameter struct {
	name, description string
	kind              parameterKind
	// fallback is the value of a count or a time that is left out.
	fallback int64
	// least and most bound a count or a time.
	least, most int64
}

// parameterKind is the parameter's type in OpenAPI, but for kindDuration.
type parameterKind string

const (
	kindText     parameterKind = "string"
	kindFlag     parameterKind = "boolean"
	kindCount    parameterKind = "integer"
	kindDuration parameterKind = "duration"
)

func (p *parameter) parse(text string) (int64, error) {
	switch p.kind {
	case kindFlag:
		if set, err := strconv.ParseBool(strings.ToLower(text)); set || text == "" {
			return 1, nil
		} else if err != nil {
			return 0, fmt.Errorf("%q is neither true nor false", text)
		}
	case kindCount:
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil || count < p.least || count > p.most {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, p.least, p.most)
		}
		return count, nil
	case kindDuration:
		duration, err := units.ParseDuration(text)
		if err == nil && (int64(duration) < p.least || int64(duration) > p.most) {
			err = fmt.Errorf("%q is not a time from %v to %v", text, time.Duration(p.least), time.Duration(p.most))
		}
		return int64(duration), err
	case kindText:
	}
	return 0, nil
}

// value cannot fail, since checkQuery has read the same text.
func (r *request) value(p *parameter) int64 {
	if !r.c.Context().QueryArgs().Has(p.name) {
		return p.fallback
	}
	value, _ := p.parse(r.text(p))
	return value
}

func (r *request) text(p *parameter) string            { return r.c.Query(p.name) }
func (r *request) flag(p *parameter) bool              { return r.value(p) != 0 }
func (r *request) count(p *parameter) int              { return int(r.value(p)) }
func (r *request) duration(p *parameter) time.Duration { return time.Duration(r.value(p)) }
