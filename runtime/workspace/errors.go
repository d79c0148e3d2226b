package workspace

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// Errors match these or the engine's by errors.Is, and are worded for users.
var (
	// ErrUnauthenticated is a token that is unknown, revoked or expired.
	ErrUnauthenticated = errors.New("the token is not valid")
	// ErrSuspended is a request of a tenant that is suspended.
	ErrSuspended = errors.New("the tenant is suspended")
	// ErrNoMember is a sign-in that no entry of the tenant's members allows.
	ErrNoMember = errors.New("not a member")
	// ErrStale is an edit of a revision that is not the current one, or the creation of what exists.
	ErrStale = errors.New("the flow has changed")
	// ErrUnacceptable is a flow with problems, or a module that would give one some or lacks a signature.
	ErrUnacceptable = errors.New("the flow has problems")
)

// Error is a refusal of the workspace's own.
type Error struct {
	kind    error
	Message string
	// Problems are those of the flow that Message names, if any.
	Problems flow.Problems
}

func (e *Error) Error() string {
	if len(e.Problems) == 0 {
		return e.Message
	}
	return e.Message + ":\n" + e.Problems.Error()
}

func (e *Error) Unwrap() error { return e.kind }

func refuse(kind error, format string, values ...any) error {
	return &Error{kind: kind, Message: fmt.Sprintf(format, values...)}
}

func notFound(what, name string) error {
	return refuse(engine.ErrNotFound, "there is no %s %q", what, name)
}

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
	// A tenant's name is also a directory's, on file systems that may ignore
	// case and trailing dots.
	tenantPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)
)

func checkName(what, name string) error {
	if namePattern.MatchString(name) {
		return nil
	}
	return refuse(engine.ErrInvalid, "%q cannot name a %s: use up to 128 letters, digits, '.', '_' and '-', starting with a letter or a digit", name, what)
}
