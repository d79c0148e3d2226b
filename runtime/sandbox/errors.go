package sandbox

import (
	"errors"
	"fmt"
)

// Errors that end a call through no fault of the guest.
var (
	ErrStopped     = errors.New("the call was stopped")
	ErrMemoryQuota = errors.New("the tenant's memory quota is used up")
	ErrClosed      = errors.New("the sandbox is closed")
)

// RefusalError says why a module cannot be admitted.
type RefusalError struct{ Reason string }

func (e *RefusalError) Error() string { return "the module is refused: " + e.Reason }

func refuse(format string, arguments ...any) error {
	return &RefusalError{fmt.Sprintf(format, arguments...)}
}

// StartError is a failure to make an instance ready for a component. Err is
// nil if weir_start returned a failure, whose message went to the host's Reply.
type StartError struct{ Err error }

func (e *StartError) Error() string {
	if e.Err == nil {
		return "the component failed to start"
	}
	return "the component failed to start: " + e.Err.Error()
}

func (e *StartError) Unwrap() error { return e.Err }

// TrapKind names a way in which a guest's call ends abnormally.
type TrapKind string

// The kinds of trap.
const (
	TrapPanic         TrapKind = "panic"
	TrapTimeLimit     TrapKind = "time limit"
	TrapMemoryLimit   TrapKind = "memory limit"
	TrapStackOverflow TrapKind = "stack overflow"
	TrapFault         TrapKind = "fault" // a bad address, a division by zero and the like
	TrapExit          TrapKind = "exit"
)

// Trap is a call that the guest's own behaviour ended.
type Trap struct {
	Kind TrapKind
	// Message includes the guest's panic text.
	Message string
	// Stack holds function names, innermost first.
	Stack []string
	// Source is the file and line of the innermost function, where the guest
	// reported them.
	Source string
	// Fresh says that this was the instance's first call, so that nothing left
	// by earlier calls can be the cause.
	Fresh bool
}

func (t *Trap) Error() string {
	text := string(t.Kind) + ": " + t.Message
	switch {
	case len(t.Stack) == 0:
		return text
	case t.Source == "":
		return fmt.Sprintf("%s (in %s)", text, t.Stack[0])
	default:
		return fmt.Sprintf("%s (in %s, %s)", text, t.Stack[0], t.Source)
	}
}
