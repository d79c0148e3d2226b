// Package host defines how native services are offered to guests. Each
// subpackage is one service; grants are checked here and nowhere else.
package host

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
)

// Operation is one function of a service. It reads its arguments, which are
// views of guest memory, and appends its answer to the field list it is given.
//
// An error reaches the guest with the code of the *hostabi.Error it wraps, or
// as hostabi.Failed.
type Operation func(call Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error)

// Operations maps the names that guests use, such as "files.list", to code.
type Operations map[string]Operation

// Call is the guest call on whose behalf an operation runs. It must be used
// only from the operation's goroutine.
//
// Its methods, and the readers and writers they return, panic to end the
// guest's call: on a broken rule, a passed limit, a stop, a full quota or
// damaged content. Operations therefore clean up with defer.
type Call interface {
	// Content opens a FlowFile's sealed content.
	Content(file hostabi.Handle) *io.SectionReader
	// Writer adds to the content that will replace a FlowFile's own.
	Writer(file hostabi.Handle) io.Writer
	// Retract takes the last bytes of what was written back, and opens them.
	Retract(file hostabi.Handle, length int64) *io.SectionReader
	// Evaluate gives the value of a service's property for a FlowFile.
	Evaluate(template *expr.Template, file hostabi.Handle) (string, error)
	// EvaluateWith appends such a value. The keys and values hide attributes.
	EvaluateWith(dst []byte, template *expr.Template, file hostabi.Handle, values hostabi.Fields) ([]byte, error)
	// ExpectContent may precede the writing of content whose size is known. It
	// ends the call if there is no room now, and fails if there never will be.
	ExpectContent(bytes int64) error
	// Checkpoint is called during long computations, about every millisecond,
	// so that the time limit and stop requests take effect.
	Checkpoint()
	// Wait runs work that blocks, and charges only the CPU that its goroutine
	// uses. The context ends at a stop, or when the wait limit passes without any
	// content being read or written.
	Wait(work func(context.Context) error) error
	// Detach runs a computation that cannot call Checkpoint. A stop does not wait
	// for it, so it must end by itself and use neither the Call nor guest memory.
	Detach(work func())
	// BeforeEffect returns once the session's inputs and earlier commits are
	// on disk. It must precede every change to the outside world.
	BeforeEffect()
	// BeforeCommit runs finish once before the session commits, which lets a
	// service make a batch of effects durable at one go. Only the first
	// registration of a key counts. An error rolls the session back.
	BeforeCommit(key any, finish func() error)
	// OnceDurable runs done on another goroutine once the session's commit is on
	// disk, or with false as soon as it rolls back. A stop waits for it.
	OnceDurable(done func(committed bool))
	// Adopt adds a finished spool to a FlowFile's new content without copying it.
	Adopt(file hostabi.Handle, spool Spool)
	// Local returns the value kept under key for this session, making it the
	// first time. It is closed when the session commits or rolls back, or at the
	// end of a call that is no trigger, and may then only give memory back.
	// See also [Committer].
	Local(key any, create func() io.Closer) io.Closer
	// Use counts memory against the session's limit, until the session ends or a
	// negative amount gives it back.
	Use(bytes int)
	// MemoryLimit is the most that the session may use. See [WithinMemory].
	MemoryLimit() int
	// Component is the component that is being served.
	Component() Component
}

// Traced is a Call that may be part of a trace.
type Traced interface {
	// TraceParent is the value for a header of that name, or "".
	TraceParent() string
}

// Component is a running processor or service, shared by all of its tasks.
type Component interface {
	// Access is what the component may reach.
	Access() *Access
	// Resource returns the value kept under key, opening it the first time.
	// It is closed when the component stops.
	Resource(key any, open func() (io.Closer, error)) (io.Closer, error)
	// Keep counts a cache's memory toward the tenant's quota, until the component
	// stops or a negative amount gives it back. It reports whether there is room.
	Keep(bytes int64) bool
	// Service returns the enabled native service that a property refers to,
	// or nil if the property is unset.
	Service(property string) (any, error)
	// Template returns a property before its expressions are evaluated, or nil
	// if it is unset. See Call.Evaluate.
	Template(property string) *expr.Template
	// Wake asks for a trigger. It may be called from any goroutine.
	Wake()
	// Admit fails while a processor should take nothing from outside, for back
	// pressure or a full disk. It may be called from any goroutine.
	Admit() error
	// Gate holds the clients of its listeners to the tenant's quotas.
	Gate() Gate
	// NewSpool starts content of about the given size, for a processor. It fails
	// with hostabi.Limit if that will never fit. It may be called from any goroutine.
	NewSpool(bytes int64) (Spool, error)
}

// Gate counts the requests and connections of all of a tenant's listeners. It
// may be used from any goroutine.
type Gate interface {
	AdmitRequest() error
	// AdmitConnection counts one until ReleaseConnection.
	AdmitConnection() error
	ReleaseConnection()
}

// OpenGate is a Gate without quotas.
type OpenGate struct{}

// AdmitRequest implements Gate.
func (OpenGate) AdmitRequest() error { return nil }

// AdmitConnection implements Gate.
func (OpenGate) AdmitConnection() error { return nil }

// ReleaseConnection implements Gate.
func (OpenGate) ReleaseConnection() {}

// Spool stores content that arrives outside any session, so that a slow sender
// holds up no task. It counts toward the disk quota.
type Spool interface {
	io.Writer
	// Footprint is the memory that it takes until Finish.
	Footprint() int
	Finish() error
	// Discard deletes the content, unless a session has adopted it.
	Discard()
}

// Service is a type of controller service that is implemented natively.
type Service struct {
	Descriptor hostabi.Descriptor
	// Validate, if set, checks what the descriptor cannot express. Each line of
	// its error is one problem. No other service is enabled yet.
	Validate func(Settings) error
	// Enable builds the value that the service's users share. If that is an
	// io.Closer, it is closed when the service is disabled.
	Enable func(Settings) (any, error)
}

// Settings is the configuration of a native service.
type Settings struct {
	// Component gives its grants, and the services that it refers to.
	Component
	// Values has the properties that are set, apart from those in Templates.
	Values map[string]string
	// Templates has those whose expressions need a FlowFile; see Call.Evaluate.
	Templates map[string]*expr.Template
	// Dynamic lists the user-named properties, in the flow's order.
	Dynamic []string
	// State is what the service has stored. It is unset while a flow is checked.
	State State
	// Tenant is shared by all of a tenant's services, in which they find each other.
	Tenant *sync.Map
}

// Errorf makes an error that reaches the guest with the given code.
func Errorf(code hostabi.Code, format string, values ...any) error {
	return &hostabi.Error{Code: code, Message: fmt.Sprintf(format, values...)}
}

// Receiver is a Call that gives time for data from outside, as for content that is read.
type Receiver interface{ Received(bytes int64) }
