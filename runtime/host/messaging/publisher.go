package messaging

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	// MostMessageBytes is the most that any option can allow.
	MostMessageBytes = 128 << 20
	// roundBytes of messages are sent and confirmed together.
	roundBytes = 8 << 20
	slabBytes  = 64 << 10
)

// Sink is a broker's side of a publisher. One session uses it at a time.
type Sink interface {
	// Address checks a FlowFile's topic and reads its options, which become the Detail of its messages.
	Address(topic string, options hostabi.FieldReader) (any, error)
	// Send connects if need be, and returns once each message is confirmed or has
	// its Err. Its own error says that the broker is at fault, and Close follows.
	Send(context.Context, []Message) error
	// End ends what has been sent since the last End. It reports whether that was undone.
	End(ctx context.Context, whole bool) (undone bool, err error)
	// Close disconnects. The sink can be used again.
	Close()
}

type publisher struct {
	Sink
	layout       layout
	messageBytes int
	inUse        atomic.Bool
}

type publisherKey struct{}

func (p *publisher) Close() error {
	p.Sink.Close()
	return nil
}

// Publish sets up the component's publisher, unless it has one.
func Publish(call host.Call, options *Options, open func() (Sink, error)) error {
	_, err := call.Component().Resource(publisherKey{}, func() (io.Closer, error) {
		sink, err := open()
		p := &publisher{Sink: sink, layout: readLayout(options), messageBytes: options.Int("messageBytes", MostMessageBytes, MostMessageBytes)}
		return p, cmp.Or(err, options.Err)
	})
	return err
}

// shipment is what became of one messages.send.
type shipment struct {
	messages int64
	// begun is set once one of them has been handed to the sink.
	begun bool
	err   error
}

// outbox is what a session has sent since it last asked for confirmation.
type outbox struct {
	call      host.Call
	to        *publisher
	services  recordServices
	shipments []shipment
	// round has the messages that are yet to go, and owners the shipment of each.
	round  []Message
	owners []int
	bytes  int
	slab   []byte
	// broken is the broker's failure.
	broken error
}

type outboxKey struct{}

func outboxOf(call host.Call) *outbox {
	return call.Local(outboxKey{}, func() io.Closer { return &outbox{call: call} }).(*outbox)
}

func (o *outbox) open() error {
	p, err := resource[*publisher](o.call, publisherKey{}, "the component has no publisher")
	if err != nil {
		return err
	} else if o.services, err = p.layout.services(o.call); err != nil {
		return err
	}
	o.call.BeforeCommit(o, func() error {
		if o.to != nil {
			return host.Errorf(hostabi.Invalid, "messages.confirm must follow messages.send before the commit")
		}
		return nil
	})
	if !p.inUse.CompareAndSwap(false, true) {
		return host.Errorf(hostabi.Unavailable, "another task is using the publisher")
	}
	o.to = p
	return nil
}

// Close drops the connection of a session that ends in mid-send, since its state is unknown.
func (o *outbox) Close() error {
	if o.to != nil {
		o.to.Sink.Close()
		o.to.inUse.Store(false)
	}
	return nil
}

// shipmentBytes is charged for each send until it is confirmed.
const shipmentBytes = 128

func send(call host.Call, in *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
	o := outboxOf(call)
	if o.to == nil {
		if err := o.open(); err != nil {
			return nil, err
		}
	}
	file, topic, key, keyField, demarcator, tombstone := in.Handle(), in.Text(), in.Bytes(), in.Text(), in.Bytes(), in.Bool()
	own := len(o.shipments)
	call.Use(shipmentBytes)
	o.shipments = append(o.shipments, shipment{})
	address := in.Bytes()
	detail, err := o.to.Address(topic, hostabi.ReadFields(address))
	if err = cmp.Or(in.Err(), err); err == nil && o.broken == nil {
		model := Message{Topic: topic, Detail: detail}
		if len(key) > 0 {
			model.Key = o.keep(key)
		}
		o.charge(len(address) + len(key) + len(topic))
		err = o.split(file, model, keyField, demarcator, tombstone)
	}
	if o.shipments[own].err = cmp.Or(o.shipments[own].err, err); err != nil {
		// Where it can be helped, a FlowFile that fails sends nothing.
		for len(o.owners) > 0 && o.owners[len(o.owners)-1] == own {
			o.round, o.owners = o.round[:len(o.round)-1], o.owners[:len(o.owners)-1]
		}
	}
	return out.Bool(o.broken == nil), nil
}

// split adds the messages of a FlowFile.
func (o *outbox) split(file hostabi.Handle, m Message, keyField string, demarcator []byte, tombstone bool) error {
	content := o.call.Content(file)
	switch size := content.Size(); {
	case tombstone && size == 0:
		return o.add(m)
	case o.services.reader != nil:
		fallback := m.Key
		return o.services.eachAlone(o.call, file, func(r *record.Record, value []byte) error {
			if m.Key = fallback; keyField != "" {
				if key, _ := r.Get(keyField); key.Kind() == record.KindBytes {
					m.Key = o.keep(key.Bytes())
				} else if !key.IsNull() {
					m.Key = key.AppendText([]byte{})
				}
			}
			return o.addCopy(m, value)
		})
	case len(demarcator) > 0:
		scanner := bufio.NewScanner(content)
		scanner.Buffer(make([]byte, min(size+1, slabBytes)), o.to.messageBytes+len(demarcator))
		scanner.Split(splitAt(demarcator))
		for scanner.Scan() {
			if len(scanner.Bytes()) == 0 {
				continue
			} else if err := o.addCopy(m, scanner.Bytes()); err != nil {
				return err
			}
		}
		if errors.Is(scanner.Err(), bufio.ErrTooLong) {
			return o.tooLarge()
		}
		return scanner.Err()
	case size > int64(o.to.messageBytes):
		return o.tooLarge()
	default:
		m.Value = o.allocate(int(size))
		if _, err := io.ReadFull(content, m.Value); err != nil {
			return err
		}
		return o.add(m)
	}
}

func splitAt(demarcator []byte) bufio.SplitFunc {
	return func(data []byte, ended bool) (int, []byte, error) {
		if at := bytes.Index(data, demarcator); at >= 0 {
			return at + len(demarcator), data[:at], nil
		} else if ended && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	}
}

func (o *outbox) tooLarge() error {
	return host.Errorf(hostabi.Invalid, "a message is larger than the limit of %d bytes", o.to.messageBytes)
}

func (o *outbox) charge(bytes int) {
	o.call.Use(bytes)
	o.bytes += bytes
}

// allocate never gives nil, which would be a tombstone.
func (o *outbox) allocate(size int) []byte {
	if size >= len(o.slab) {
		o.charge(max(size, slabBytes))
		o.slab = make([]byte, max(size, slabBytes))
	}
	piece := o.slab[:size:size]
	o.slab = o.slab[size:]
	return piece
}

func (o *outbox) keep(data []byte) []byte { return append(o.allocate(len(data))[:0], data...) }

func (o *outbox) addCopy(m Message, value []byte) error {
	if len(value) > o.to.messageBytes {
		return o.tooLarge()
	}
	m.Value = o.keep(value)
	return o.add(m)
}

func (o *outbox) add(m Message) error {
	own := len(o.shipments) - 1
	o.shipments[own].messages++
	o.round, o.owners = append(o.round, m), append(o.owners, own)
	if o.charge(overheadBytes + len(m.Key)); o.bytes >= roundBytes {
		o.flush()
	}
	return cmp.Or(o.shipments[own].err, o.broken)
}

func (o *outbox) flush() {
	if len(o.round) > 0 && o.broken == nil {
		o.call.BeforeEffect()
		o.broken = o.call.Wait(func(ctx context.Context) error { return o.to.Send(ctx, o.round) })
	}
	for i, own := range o.owners {
		s := &o.shipments[own]
		s.begun, s.err = true, cmp.Or(s.err, o.round[i].Err)
	}
	o.call.Use(-o.bytes)
	clear(o.round)
	o.round, o.owners, o.bytes = o.round[:0], o.owners[:0], 0
}

// ErrShared marks a refusal that may be owed to another message that went with it.
var ErrShared = errors.New("the broker has refused the batch")

// What messages.confirm answers in place of a count.
const (
	refused = -1 - iota
	refusedTogether
	aborted
	unreachable
)

func confirm(call host.Call, _ *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
	o := outboxOf(call)
	if o.to == nil {
		return out, nil
	}
	o.flush()
	whole, undone := true, false
	for _, s := range o.shipments {
		// One that failed before anything of it was sent spoils nothing.
		whole = whole && (s.err == nil || !s.begun)
	}
	if o.broken == nil {
		o.broken = call.Wait(func(ctx context.Context) (err error) {
			undone, err = o.to.End(ctx, whole)
			return err
		})
	}
	if o.broken != nil {
		_ = call.Wait(func(context.Context) error { return o.to.Close() }) // which cannot fail
	}
	for _, s := range o.shipments {
		switch {
		case o.broken != nil:
			out = out.Int(unreachable).Text(o.broken.Error())
		case errors.Is(s.err, ErrShared):
			out = out.Int(refusedTogether).Text(s.err.Error())
		case s.err != nil:
			out = out.Int(refused).Text(s.err.Error())
		case undone:
			out = out.Int(aborted).Text("")
		default:
			out = out.Int(s.messages).Text("")
		}
	}
	call.Use(-shipmentBytes * len(o.shipments))
	o.to.inUse.Store(false)
	*o = outbox{call: call}
	return out, nil
}
