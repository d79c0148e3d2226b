package mqtt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host/messaging"
)

// Before version 5 a broker does not say how many unconfirmed messages it takes,
// so the window is Mosquitto's default.
const (
	usualWindow = 20
	mostWindow  = 1024
)

// publisher implements [messaging.Sink].
type publisher struct {
	*client
	link *link
	// replies is closed once the link has failed, for the reason in failure.
	replies chan packets.Packet
	failure *error
	lastID  uint16
}

// manner is the Detail of an outgoing message.
type manner struct {
	qos    byte
	retain bool
}

func (*publisher) Address(topic string, in hostabi.FieldReader) (any, error) {
	qos, retain := in.Int(), in.Bool()
	if !isTopic(topic) {
		return nil, fmt.Errorf("%.300q is no topic; %s", topic, topicRule)
	} else if qos < 0 || qos > 2 {
		return nil, fmt.Errorf("the QoS must be 0, 1 or 2, not %d", qos)
	}
	return manner{byte(qos), retain}, in.Err()
}

func (p *publisher) open(ctx context.Context) error {
	if p.link != nil {
		select {
		case <-p.link.closed:
		default:
			return nil
		}
	}
	// Unconfirmed FlowFiles are sent anew. In a resumed session, a broker would take
	// a new QoS 2 message for the repeat of one that had the same packet ID, and drop it.
	p.hello.CleanStart, p.hello.Properties.SessionExpiryInterval = true, nil
	l, err := p.connect(ctx)
	if err != nil {
		return err
	}
	replies, failure := make(chan packets.Packet, 2*mostWindow), new(error)
	p.link, p.replies, p.failure = l, replies, failure
	go func() {
		defer l.drop()
		defer close(replies)
		for *failure == nil {
			var packet packets.Packet
			switch packet, *failure = l.read(); packet.(type) {
			case *packets.Puback, *packets.Pubrec, *packets.Pubcomp:
				select {
				case replies <- packet:
				default:
					*failure = errors.New("the broker confirms messages that were not sent")
				}
			}
		}
	}()
	return nil
}

func (p *publisher) Send(ctx context.Context, messages []messaging.Message) error {
	err := p.open(ctx)
	if err == nil {
		defer context.AfterFunc(ctx, p.link.drop)()
		err = p.exchange(messages)
	}
	if err != nil {
		return messaging.Unavailable(p.name, err)
	}
	return nil
}

// exchange keeps a window of messages under way, in their order.
func (p *publisher) exchange(messages []messaging.Message) error {
	window := min(int(*cmp.Or(p.link.welcome.Properties.ReceiveMaximum, new(uint16(usualWindow)))), mostWindow)
	unconfirmed := map[uint16]*messaging.Message{}
	silence := time.NewTimer(p.timeout)
	defer silence.Stop()
	var out []packets.Packet
	for len(messages) > 0 || len(unconfirmed) > 0 {
		for ; len(messages) > 0 && len(unconfirmed) < max(window, 1); messages = messages[1:] {
			m, how := &messages[0], messages[0].Detail.(manner)
			if m.Err = p.link.allows(m, how); m.Err != nil {
				continue
			}
			packet := &packets.Publish{Topic: m.Topic, Payload: m.Value, QoS: how.qos, Retain: how.retain, Properties: &packets.Properties{}}
			for how.qos > 0 && packet.PacketID == 0 {
				if p.lastID++; p.lastID != 0 && unconfirmed[p.lastID] == nil {
					packet.PacketID, unconfirmed[p.lastID] = p.lastID, m
				}
			}
			out = append(out, packet)
		}
		if err := p.link.write(out...); err != nil {
			return err
		}
		out = out[:0]
		silence.Reset(p.timeout)
		for first := true; len(unconfirmed) > 0 && (first || len(p.replies) > 0); first = false {
			select {
			case <-silence.C:
				return context.DeadlineExceeded
			case reply, open := <-p.replies:
				if !open {
					return *p.failure
				}
				out = settle(unconfirmed, reply, out)
			}
		}
	}
	return nil
}

// settle takes in a reply, and appends the answer to it, if it needs one.
func settle(unconfirmed map[uint16]*messaging.Message, reply packets.Packet, out []packets.Packet) []packets.Packet {
	const firstFailure = 0x80
	var id uint16
	var refusal string
	switch r := reply.(type) {
	case *packets.Puback:
		if id = r.PacketID; r.ReasonCode >= firstFailure {
			refusal = cmp.Or(r.Reason(), "no reason given")
		}
	case *packets.Pubrec:
		if r.ReasonCode < firstFailure {
			return append(out, &packets.Pubrel{PacketID: r.PacketID, Properties: &packets.Properties{}})
		}
		id, refusal = r.PacketID, cmp.Or(r.Reason(), "no reason given")
	case *packets.Pubcomp:
		id = r.PacketID
	}
	if m := unconfirmed[id]; m != nil && refusal != "" {
		m.Err = fmt.Errorf("the broker refuses the message for %q: %s", m.Topic, refusal)
	}
	delete(unconfirmed, id)
	return out
}

// allows checks a message against the limits that the broker has announced.
func (l *link) allows(m *messaging.Message, how manner) error {
	const framing = 10
	limits := l.welcome.Properties
	switch most := *cmp.Or(limits.MaximumPacketSize, new(uint32(math.MaxUint32))); {
	case int64(len(m.Topic)+len(m.Value)+framing) > int64(most):
		return fmt.Errorf("the message is larger than the broker's limit of %d bytes", most)
	case limits.MaximumQOS != nil && how.qos > *limits.MaximumQOS:
		return fmt.Errorf("the broker allows no more than QoS %d", *limits.MaximumQOS)
	case how.retain && limits.RetainAvailable != nil && *limits.RetainAvailable == 0:
		return errors.New("the broker does not retain messages")
	}
	return nil
}

func (*publisher) End(context.Context, bool) (undone bool, err error) { return false, nil }

func (p *publisher) Close() {
	if p.link != nil {
		p.link.leave()
		p.link = nil
	}
}
