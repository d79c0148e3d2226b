// Package messaging is what the clients of message brokers share: a
// subscription that waits in the host and acknowledges after a durable commit,
// a publisher, and the passage between messages and FlowFiles.
// docs/messaging.md describes the operations.
package messaging

import (
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

// Message is one on its way in or out.
type Message struct {
	Topic string
	// Value is nil in a tombstone.
	Value []byte
	// Key is that of an outgoing message, or nil.
	Key []byte
	// Detail is the protocol's own: a received packet, or how to send one.
	Detail any
	// Err says why an outgoing message was refused.
	Err error
}

// overheadBytes is about what a message takes here and in a client, apart from its text.
const overheadBytes = 320

// Operations lists what works on any subscription or publisher.
func Operations() host.Operations {
	return host.Operations{"messages.take": take, "messages.next": next, "messages.send": send, "messages.confirm": confirm}
}

// Options are named texts. An empty one counts as unset.
type Options struct {
	Values map[string]string
	// Err is the first mistake that reading them has met.
	Err error
}

// ReadOptions reads the rest of the arguments as alternating names and values.
func ReadOptions(in *hostabi.FieldReader) *Options {
	const mostOptions, mostBytes = 100, 1 << 16
	o := &Options{Values: map[string]string{}}
	for in.More() && o.Err == nil {
		name, value := in.Bytes(), in.Bytes()
		if len(o.Values) == mostOptions || len(name) >= mostBytes || len(value) >= mostBytes {
			o.Err = host.Errorf(hostabi.Limit, "there may be %d options, each shorter than 64 KiB", mostOptions)
		} else {
			o.Values[string(name)], o.Err = string(value), in.Err()
		}
	}
	return o
}

// Fail notes a mistake in an option.
func (o *Options) Fail(name, problem string) {
	if o.Err == nil {
		o.Err = host.Errorf(hostabi.Invalid, "%s %s", name, problem)
	}
}

// Bool reports whether an option is "true".
func (o *Options) Bool(name string) bool { return o.Values[name] == "true" }

// Int reads a whole number from 0 to most.
func (o *Options) Int(name string, unset, most int) int {
	if o.Values[name] == "" {
		return unset
	}
	number, err := strconv.Atoi(o.Values[name])
	if err != nil || number < 0 || number > most {
		o.Fail(name, "must be a whole number from 0 to "+strconv.Itoa(most))
		return unset
	}
	return number
}

// Duration reads a time, as a property spells it.
func (o *Options) Duration(name string, unset time.Duration) time.Duration {
	if o.Values[name] == "" {
		return unset
	}
	duration, err := units.ParseDuration(o.Values[name])
	if err != nil {
		o.Fail(name, "must be a time")
	}
	return duration
}

// Choose gives what an option's value stands for. The key "" is the default.
func Choose[T any](o *Options, name string, choices map[string]T) T {
	choice, known := choices[o.Values[name]]
	if !known {
		o.Fail(name, "cannot be "+strconv.Quote(o.Values[name]))
	}
	return choice
}

// ErrNoMemory is the refusal of [host.Component.Keep].
var ErrNoMemory = host.Errorf(hostabi.Unavailable, "the tenant's memory quota has no room for more messages or connections")

// Dial connects under the grants of access, and charges the connection to a component.
func Dial(ctx context.Context, payer host.Component, access *host.Access, resolver host.Resolver, endpoint string) (net.Conn, error) {
	const connectionBytes = 256 << 10
	name, digits, err := net.SplitHostPort(endpoint)
	if err != nil {
		return nil, err
	}
	port, _ := strconv.Atoi(digits) // the dialer refuses 0
	if !payer.Keep(connectionBytes) {
		return nil, ErrNoMemory
	}
	refund := sync.OnceFunc(func() { payer.Keep(-connectionBytes) })
	connection, err := access.Dial(ctx, resolver, name, port)
	if err != nil {
		refund()
		return nil, err
	}
	return chargedConnection{connection, refund}, nil
}

type chargedConnection struct {
	net.Conn
	refund func()
}

func (c chargedConnection) Close() error {
	c.refund()
	return c.Conn.Close()
}

// Unavailable blames a broker, in words that stay the same while the cause does.
func Unavailable(broker string, err error) error {
	if coded, ok := errors.AsType[*hostabi.Error](err); ok {
		return host.Errorf(hostabi.Unavailable, "%s: %s", broker, coded.Message)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Source != nil {
		err = failure.Err // without the local port
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return host.Errorf(hostabi.Unavailable, "%s: there was no answer in time", broker)
	} else if err == io.EOF { // one that is wrapped says more
		return host.Errorf(hostabi.Unavailable, "%s: the connection was closed", broker)
	}
	return host.Errorf(hostabi.Unavailable, "%s: %v", broker, err)
}

// resource gives a component's subscription or publisher.
func resource[T io.Closer](call host.Call, key any, missing string) (found T, err error) {
	value, err := call.Component().Resource(key, func() (io.Closer, error) { return nil, host.Errorf(hostabi.NotFound, "%s", missing) })
	if err != nil {
		return found, err
	}
	return value.(T), nil
}
