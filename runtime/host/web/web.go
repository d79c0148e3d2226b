// Package web offers HTTP and HTTPS to any guest that has an http grant.
// docs/http.md describes the operation.
package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service. Every host name goes to the resolver; nil is
// the system's. The clock dates Retry-After; time-outs are in real time.
func Operations(clock clockwork.Clock, resolver host.Resolver) host.Operations {
	return host.Operations{
		"http.request": func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
			r, err := readRequest(arguments)
			if err != nil {
				return nil, asFailure(causeInvalid, err)
			}
			e := exchange{request: r, call: call, clock: clock}
			if err := e.prepare(resolver); err != nil {
				return nil, asFailure(causeInvalid, err)
			}
			if !slices.Contains(safeMethods, r.method) {
				call.BeforeEffect()
			}
			err = call.Wait(func(ctx context.Context) (err error) {
				answer, err = e.run(ctx, answer)
				return err
			})
			if err != nil {
				failed := asFailure(causeTimeout, err) // only the wait limit has no cause yet
				return nil, &failure{failed.cause, e.credentials.hide(failed.detail)}
			}
			return answer, nil
		},
	}
}

var safeMethods = []string{http.MethodGet, http.MethodHead, http.MethodOptions}

// cause is the first word of an error's message, by which flows route.
type cause string

const (
	causeInvalid cause = "invalid"
	causeDenied  cause = "denied"
	causeResolve cause = "resolve"
	causeConnect cause = "connect"
	causeTLS     cause = "tls"
	causeTimeout cause = "timeout"
	causeBroken  cause = "broken"
	causeLimit   cause = "limit"
)

// failure is why no whole reply came. Of the URL it names only the host and
// port, since the rest may hold a key.
type failure struct {
	cause  cause
	detail string
}

func fail(why cause, format string, values ...any) error {
	return &failure{why, fmt.Sprintf(format, values...)}
}

func (f *failure) Error() string { return string(f.cause) + ": " + f.detail }

// Unwrap gives the code that the guest sees.
func (f *failure) Unwrap() error {
	switch f.cause {
	case causeInvalid:
		return hostabi.Invalid
	case causeDenied:
		return hostabi.Denied
	case causeLimit:
		return hostabi.Limit
	default:
		return hostabi.Unavailable
	}
}

// asFailure gives a cause to an error that has none.
func asFailure(why cause, err error) *failure {
	if known, found := errors.AsType[*failure](err); found {
		return known
	}
	if errors.Is(err, hostabi.Denied) {
		why = causeDenied
	}
	return &failure{why, err.Error()}
}
