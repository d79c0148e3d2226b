package host

import (
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

// WithinMemory runs work that holds one input whole. If that input alone would
// fill the session's memory, the work ends with hostabi.Limit and the advice,
// so that the guest can route the FlowFile and keep its session.
func WithinMemory(call Call, advice string, work func(Call) error) (err error) {
	bounded := &boundedCall{Call: call}
	defer func() {
		if !bounded.exceeded {
			return
		} else if caught := recover(); caught != nil && caught != any(bounded) {
			panic(caught)
		}
		err = Errorf(hostabi.Limit, "the content needs more memory than the %s that a session has; %s", units.FormatSize(int64(bounded.limit)), advice)
	}()
	return work(bounded)
}

type boundedCall struct {
	Call
	held, limit int
	exceeded    bool
	// refused was never passed on, though the work's clean-up gives it back.
	refused int
}

func (c *boundedCall) Use(bytes int) {
	const (
		// Asking for the limit takes a lock, which small inputs are spared.
		smallBytes = 256 << 10
		// One part in this many is left for the rest of the session.
		spare = 16
	)
	if c.held += bytes; c.held > smallBytes && c.limit == 0 {
		c.limit = c.MemoryLimit()
	}
	if bytes > 0 && c.limit > 0 && c.held > c.limit-c.limit/spare {
		c.exceeded, c.refused = true, c.refused+bytes
		panic(c)
	}
	forgiven := min(c.refused, max(-bytes, 0))
	c.refused -= forgiven
	c.Call.Use(bytes + forgiven)
}
