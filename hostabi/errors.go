package hostabi

// Code is a failure that a guest can handle. Codes are negative, so they never
// collide with a length or a handle.
type Code int32

// The error codes.
const (
	NotFound    Code = -1 // no such attribute, property, key or file
	Invalid     Code = -2 // an argument or the data is malformed
	Denied      Code = -3 // the component lacks the grant
	Exists      Code = -4 // the target is already there
	Unavailable Code = -5 // an outside system cannot be reached or timed out
	Limit       Code = -6 // a stated limit was passed
	Failed      Code = -7 // anything else
)

// Error makes a Code usable as the target of errors.Is.
func (c Code) Error() string {
	switch c {
	case NotFound:
		return "not found"
	case Invalid:
		return "invalid"
	case Denied:
		return "denied"
	case Exists:
		return "already exists"
	case Unavailable:
		return "unavailable"
	case Limit:
		return "limit exceeded"
	default:
		return "failed"
	}
}

// Error is a code with its readable message.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// Unwrap lets errors.Is match the code.
func (e *Error) Unwrap() error { return e.Code }
