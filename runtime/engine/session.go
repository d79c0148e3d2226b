package engine

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/fair"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
)

// session is the host as one task's guest calls see it. It implements
// [hostabi.Host] and [host.Call], and serves one call after another.
//
// A method ends the guest's call by panicking with an error; the sandbox, or
// guard, turns that back into a result.
type session struct {
	*component
	limits *Limits
	caller *sandbox.Caller
	runner *fair.Runner
	// reserved is what the session holds of the tenant's memory.
	reserved int
	ctx      context.Context
	inCall   bool
	// answer is what Result gives, and reply what the guest last passed to Reply.
	answer, reply []byte
	scratch       []byte
	// asked is what a lookup service is answering.
	asked     question
	scope     scope
	templates templateCache
	arguments hostabi.FieldReader
	// waitTimer ends the current Wait; moving content resets it.
	waitTimer *time.Timer

	// The rest is unset for calls other than triggers.
	task    *task
	txn     *store.Txn
	reader  *store.Reader
	files   fileTable
	writers []*store.Writer
	rank    []byte
	// outputs and inputs follow the order of the node's connections.
	outputs []outputUse
	inputs  []inputUse
	trigger triggerState
	work    uncommitted
}

// triggerState lasts for a trigger, through any commits in it.
type triggerState struct {
	started        time.Time
	taken, skipped int
	// batch is the most inputs that the trigger may take, or 0.
	batch int
	// restricted allows only the inputs that ease a full cycle.
	restricted bool
	draining   bool
	// filled is set once a destination has no more room.
	filled bool
	// foundNone is set if a get found the queues empty or the node yielded.
	foundNone, yielded bool
	longestYield       time.Duration
	// progressed is set once a FlowFile has moved, and advanced once that is committed.
	progressed, advanced bool
	wakeAt               time.Time
	wakePending          bool
	// unread is the content for which reading still earns time.
	unread int64
	// received counts the bytes from outside that have earned time.
	received int64
	// penaltyDue is the latest penalty's end, in Unix nanoseconds.
	penaltyDue int64
	spans      triggerSpans
}

// uncommitted lasts until the next commit or rollback.
type uncommitted struct {
	taken      []takenInput
	takenBytes int64
	made       int
	// now is the cached time, and dated counts its uses.
	now   int64
	dated int
	// memory is the size of the open FlowFiles and of changes to state.
	memory int
	// buffers is the part of memory that stands for large answers.
	buffers int
	// growth estimates how much more the queues will hold, apart from blobs.
	growth      int
	in, out     Traffic
	penalties   int64
	deferred    []*file
	binNotes    map[string]string
	counters    map[string]int64
	finishing   map[any]bool
	finishes    []func() error
	onceDurable []func(committed bool)
	locals      map[any]io.Closer
	hasState    bool
	// synced is set once earlier commits are known to be on disk.
	synced      bool
	newestInput store.Moment
}

// guestError is the message with which a guest reported failure.
type guestError string

func (e guestError) Error() string { return string(e) }

// ruleError means that a guest broke a rule or passed a limit of its session.
type ruleError string

func (e ruleError) Error() string { return string(e) }

func broken(format string, values ...any) ruleError {
	return ruleError(fmt.Sprintf(format, values...))
}

// hostError carries a failure of the host's own out of a guest's call.
type hostError struct{ error }

func (e hostError) Unwrap() error { return e.error }

func must(err error) {
	if err != nil {
		panic(hostError{err})
	}
}

// guard runs session code outside a guest's call.
func guard(work func()) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case ruleError:
			err = failure
		case hostError:
			err = failure
		default:
			panic(failure)
		}
	}()
	work()
	return nil
}

func (c *component) newSession() *session {
	s := &session{component: c, limits: &c.config.Limits, ctx: context.Background()}
	s.scope.session = s
	if c.guest != nil {
		s.caller = c.guest.NewCaller(s)
		s.runner = s.caller.Runner()
	} else {
		s.runner = c.account.CPU().NewRunner()
	}
	s.runner.Meter = &c.meter.cpu
	return s
}

// call runs one of the guest's exports.
func (s *session) call(ctx context.Context, export string) error {
	if s.unreadable != nil {
		return s.unreadable
	}
	s.ctx, s.inCall, s.reply = ctx, true, s.reply[:0]
	status, err := s.caller.Call(ctx, export)
	s.inCall = false
	s.meter.countIfTrap(err)
	if s.task == nil { // only a trigger has a commit to end its session
		s.closeLocals()
		s.work = uncommitted{}
		s.releaseMemory()
	}
	s.answer, s.scratch = shrink(s.answer), shrink(s.scratch)
	if start, failed := err.(*sandbox.StartError); failed && start.Err == nil { //nolint:errorlint // a wrapped one is a service's
		return &sandbox.StartError{Err: s.replyError()}
	}
	if err == nil && status != 0 {
		return s.replyError()
	}
	return err
}

func (s *session) replyError() error {
	if len(s.reply) == 0 {
		return guestError("it failed without a message")
	}
	return guestError(shorten(string(s.reply), bulletinBytes))
}

// needTrigger guards what only a trigger may do.
func (s *session) needTrigger() {
	if s.task == nil {
		panic(ruleError("FlowFiles, bins and state can be used only in a trigger"))
	}
}

func (s *session) Yield() {
	s.needTrigger()
	s.rest(s.task.plan.Yield)
}

func (s *session) rest(duration time.Duration) {
	s.trigger.yielded, s.trigger.longestYield = true, max(s.trigger.longestYield, duration)
	s.task.node.yieldFor(duration)
}

func (s *session) WakeAfter(millis int64, pending bool) {
	const longest = 100 * 365 * 24 * time.Hour
	s.needTrigger()
	at := s.config.Clock.Now().Add(time.Duration(min(max(millis, 0), longest.Milliseconds())) * time.Millisecond)
	s.trigger.wakeAt = earliest(s.trigger.wakeAt, at)
	s.trigger.wakePending = s.trigger.wakePending || pending
}
