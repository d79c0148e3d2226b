// Package sdk writes Weir processors and lookup services in Go.
//
// A processor is a descriptor and one function:
//
//	func init() {
//		sdk.Export(sdk.Processor{
//			Descriptor: sdk.Descriptor{Type: "Copy", Relationships: []sdk.Relationship{{Name: sdk.Success}}},
//			Trigger: sdk.Transform(func(in io.Reader, out io.Writer) error {
//				_, err := io.Copy(out, in)
//				return err
//			}),
//		})
//	}
//
//	func main() {}
//
// Build it with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared
//
// The host creates and drops instances as it likes, so variables are only a
// cache: what must last belongs in state or in a bin. Nothing runs between
// calls, and the package is not safe for use from several goroutines.
package sdk

import (
	"errors"

	"github.com/weirflow/weir/hostabi"
)

type (
	// Descriptor declares a component. It and its parts are aliases, so that a
	// simple guest imports this package alone.
	Descriptor = hostabi.Descriptor
	// Property declares one setting.
	Property = hostabi.Property
	// Relationship declares one way out of a processor.
	Relationship = hostabi.Relationship
	// Attribute documents an attribute that a processor writes.
	Attribute = hostabi.Attribute
	// Dynamic declares that a component takes properties named by the user.
	Dynamic = hostabi.Dynamic
	// Condition limits a property or relationship to some configurations.
	Condition = hostabi.Condition
)

// The conventional relationship names.
const (
	Success = "success"
	Failure = "failure"
)

// Component is a [Processor] or a [LookupService].
type Component interface {
	describe() Descriptor
	validate(Context) error
	start(Context) (running, error)
}

// running is a started component: one of its functions is set.
type running struct {
	trigger Trigger
	lookup  Lookup
}

// Trigger does one round of a processor's work. A nil result commits the
// session. An error rolls it back and counts against the input, which is
// penalized and in the end quarantined; after [Session.Yield] it counts
// against nothing, since the processor has said that the fault lies elsewhere.
type Trigger func(Session) error

// Processor is a component that works on FlowFiles. Set Trigger, or set Start
// to read properties once and return the Trigger that uses them.
type Processor struct {
	Descriptor
	Trigger Trigger
	// Start runs once in each instance that serves the processor.
	Start func(Context) (Trigger, error)
	// Validate checks what the descriptor cannot express. Each line of its
	// error is one problem; a line that starts with "warning:" does not make
	// the processor invalid.
	Validate func(Context) error
}

func (p Processor) describe() Descriptor { return p.Descriptor }

func (p Processor) validate(c Context) error {
	if p.Trigger == nil && p.Start == nil {
		return errors.New("the processor has neither Trigger nor Start")
	}
	if p.Validate == nil {
		return nil
	}
	return p.Validate(c)
}

func (p Processor) start(c Context) (running, error) {
	if p.Start == nil {
		return running{trigger: p.Trigger}, nil
	}
	trigger, err := p.Start(c)
	return running{trigger: trigger}, err
}

// module is what this instance exports and has started.
var module struct {
	shareable  bool
	components []Component
	started    map[int32]running
	current    *Descriptor
	described  []Descriptor
}

// Export declares the module's components. Call it once, from init: the host
// never runs main.
func Export(components ...Component) {
	module.shareable, module.components = false, components
	module.started = map[int32]running{}
	module.described = make([]Descriptor, len(components))
	for i, component := range components {
		module.described[i] = component.describe()
	}
}

// ExportShareable is [Export] for components that keep nothing in package
// variables. One instance then serves many components of a tenant.
func ExportShareable(components ...Component) {
	Export(components...)
	module.shareable = true
}
