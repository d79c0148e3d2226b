// Package hosttest stands in for the engine in tests of host services.
package hosttest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"sync"
	"testing"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
)

// Call is a host.Call and its host.Component, with content in memory.
type Call struct {
	// Context is what Wait hands to its work.
	Context context.Context
	// Services are the native services, by the property that refers to each.
	Services map[string]any
	// Templates are the properties, by name.
	Templates map[string]*expr.Template
	// Attributes are those of every FlowFile.
	Attributes expr.Attributes
	// Woken has a value after Wake was called.
	Woken chan struct{}
	// Effects and Checkpoints count the calls of BeforeEffect and Checkpoint.
	Effects, Checkpoints int
	// Memory is the sum of what Use was given in this session. MostMemory, unless it
	// is 0, is what MemoryLimit gives.
	Memory, MostMemory int
	// Kept is the sum of what Keep allowed, which is up to MostKept unless that is 0.
	Kept, MostKept int64

	access     host.Access
	operations host.Operations
	contents   [][]byte
	written    map[hostabi.Handle]*bytes.Buffer
	registered map[any]bool
	finishers  []func() error
	locals     map[any]io.Closer
	mutex      sync.Mutex
	resources  map[any]io.Closer
}

// New makes a call that offers the operations. Its resources are closed when
// the test ends.
func New(t testing.TB, access host.Access, operations host.Operations) *Call {
	c := &Call{
		Context:    t.Context(),
		Services:   map[string]any{},
		Woken:      make(chan struct{}, 1),
		access:     access,
		operations: operations,
		written:    map[hostabi.Handle]*bytes.Buffer{},
		registered: map[any]bool{},
		locals:     map[any]io.Closer{},
		resources:  map[any]io.Closer{},
	}
	t.Cleanup(c.Stop)
	return c
}

// Run calls an operation with arguments encoded by [Fields].
func (c *Call) Run(operation string, arguments ...any) (*hostabi.FieldReader, error) {
	reader := hostabi.ReadFields(Fields(arguments...))
	answer, err := c.operations[operation](c, &reader, nil)
	return new(hostabi.ReadFields(answer)), err
}

// Fields encodes strings, bytes, field lists, integers, handles and booleans.
func Fields(values ...any) hostabi.Fields {
	var fields hostabi.Fields
	for _, value := range values {
		switch value := value.(type) {
		case string:
			fields = fields.Text(value)
		case []byte:
			fields = fields.Bytes(value)
		case hostabi.Fields:
			fields = fields.Bytes(value)
		case int:
			fields = fields.Int(int64(value))
		case int64:
			fields = fields.Int(value)
		case hostabi.Handle:
			fields = fields.Int(int64(value))
		case bool:
			fields = fields.Bool(value)
		default:
			panic(fmt.Sprintf("a %T is not a field", value))
		}
	}
	return fields
}

// Add makes a FlowFile.
func (c *Call) Add(content string) hostabi.Handle {
	c.contents = append(c.contents, []byte(content))
	return hostabi.Handle(len(c.contents))
}

// Written returns what operations wrote to a FlowFile.
func (c *Call) Written(file hostabi.Handle) string { return c.buffer(file).String() }

// Commit runs what BeforeCommit registered, and ends the session.
func (c *Call) Commit() error {
	var err error
	for _, finish := range c.finishers {
		err = errors.Join(err, finish())
	}
	for _, local := range c.locals {
		err = errors.Join(err, local.Close())
	}
	c.finishers, c.Memory = nil, 0
	clear(c.locals)
	clear(c.registered)
	return err
}

// Stop closes the component's resources.
func (c *Call) Stop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, resource := range c.resources {
		_ = resource.Close()
	}
	clear(c.resources)
}

// Evaluate implements host.Call.
func (c *Call) Evaluate(template *expr.Template, _ hostabi.Handle) (string, error) {
	value, err := template.Append(nil, c.Attributes)
	return string(value), err
}

// EvaluateWith implements host.Call.
func (c *Call) EvaluateWith(dst []byte, template *expr.Template, _ hostabi.Handle, values hostabi.Fields) ([]byte, error) {
	scope := expr.Attributes{}
	maps.Copy(scope, c.Attributes)
	for fields := hostabi.ReadFields(values); fields.More(); {
		key := fields.Text()
		scope[key] = fields.Text()
	}
	return template.Append(dst, scope)
}

// Content implements host.Call.
func (c *Call) Content(file hostabi.Handle) *io.SectionReader {
	content := c.contents[file-1]
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// Writer implements host.Call.
func (c *Call) Writer(file hostabi.Handle) io.Writer { return c.buffer(file) }

// Retract implements host.Call.
func (c *Call) Retract(file hostabi.Handle, length int64) *io.SectionReader {
	written := c.buffer(file)
	kept := written.Len() - int(length)
	tail := bytes.Clone(written.Bytes()[kept:])
	written.Truncate(kept)
	return io.NewSectionReader(bytes.NewReader(tail), 0, length)
}

func (c *Call) buffer(file hostabi.Handle) *bytes.Buffer {
	if c.written[file] == nil {
		c.written[file] = &bytes.Buffer{}
	}
	return c.written[file]
}

// Checkpoint implements host.Call.
func (c *Call) Checkpoint() { c.Checkpoints++ }

// Wait implements host.Call.
func (c *Call) Wait(work func(context.Context) error) error { return work(c.Context) }

// Detach implements host.Call.
func (c *Call) Detach(work func()) { work() }

// ExpectContent implements host.Call.
func (*Call) ExpectContent(int64) error { return nil }

// BeforeEffect implements host.Call.
func (c *Call) BeforeEffect() { c.Effects++ }

// BeforeCommit implements host.Call.
func (c *Call) BeforeCommit(key any, finish func() error) {
	if !c.registered[key] {
		c.registered[key] = true
		c.finishers = append(c.finishers, finish)
	}
}

// Local implements host.Call.
func (c *Call) Local(key any, create func() io.Closer) io.Closer {
	if c.locals[key] == nil {
		c.locals[key] = create()
	}
	return c.locals[key]
}

// Use implements host.Call.
func (c *Call) Use(bytes int) { c.Memory += bytes }

// MemoryLimit implements host.Call.
func (c *Call) MemoryLimit() int { return cmp.Or(c.MostMemory, math.MaxInt) }

// Component implements host.Call.
func (c *Call) Component() host.Component { return c }

// Access implements host.Component.
func (c *Call) Access() *host.Access { return &c.access }

// Resource implements host.Component.
func (c *Call) Resource(key any, open func() (io.Closer, error)) (io.Closer, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.resources[key] == nil {
		resource, err := open()
		if err != nil {
			return nil, err
		}
		c.resources[key] = resource
	}
	return c.resources[key], nil
}

// Keep implements host.Component.
func (c *Call) Keep(bytes int64) bool {
	if bytes > 0 && c.MostKept > 0 && c.Kept+bytes > c.MostKept {
		return false
	}
	c.Kept += bytes
	return true
}

// Service implements host.Component.
func (c *Call) Service(property string) (any, error) { return c.Services[property], nil }

// Wake implements host.Component.
func (c *Call) Wake() {
	select {
	case c.Woken <- struct{}{}:
	default:
	}
}

// Template implements host.Component.
func (c *Call) Template(property string) *expr.Template { return c.Templates[property] }
