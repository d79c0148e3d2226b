package mqtt

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/messaging"
	"github.com/weirflow/weir/runtime/record"
)

// subscriber implements [messaging.Source].
type subscriber struct {
	*client
	wanted    packets.SubOptions
	annotates bool

	mu sync.Mutex
	// unreleased has the QoS 2 messages that the broker may send again, by packet ID.
	unreleased map[uint16]*arrival
}

// arrival is the Detail of a received message.
type arrival struct {
	id                  uint16
	qos                 byte
	duplicate, retained bool
	broker              string
	checksum            uint32
	// by is the link that may acknowledge it. It and durable are guarded by the subscriber.
	by      *link
	durable bool
}

func newSubscriber(c *client, o *messaging.Options) *subscriber {
	filter := o.Values["filter"]
	if !isTopic(strings.NewReplacer("+", "_", "#", "_").Replace(filter)) {
		o.Fail("filter", "must be a topic filter")
	}
	const onlyIfNew = 1 // so that resuming a session does not repeat retained messages
	return &subscriber{
		client: c, annotates: o.Bool("annotate"), unreleased: map[uint16]*arrival{},
		wanted: packets.SubOptions{Topic: filter, QoS: byte(o.Int("qos", 1, 2)), RetainHandling: onlyIfNew},
	}
}

func (s *subscriber) Run(ctx context.Context, to *messaging.Subscription) {
	const shortest, longest = 100 * time.Millisecond, 5 * time.Second
	for rest := shortest; ; rest = min(2*rest, longest) {
		began := time.Now()
		l, err := s.connect(ctx)
		if err == nil {
			err = s.receive(ctx, l, to)
			l.drop()
		}
		if ctx.Err() != nil {
			return
		}
		if to.Report(messaging.Unavailable(s.name, err)); time.Since(began) > longest {
			rest = shortest
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
	}
}

func (s *subscriber) receive(ctx context.Context, l *link, to *messaging.Subscription) error {
	if !l.welcome.SessionPresent {
		s.mu.Lock()
		clear(s.unreleased)
		s.mu.Unlock()
	}
	// A stop comes after the last acknowledgement, and ends the reading below.
	defer context.AfterFunc(ctx, l.leave)()
	err := l.write(&packets.Subscribe{PacketID: 1, Subscriptions: []packets.SubOptions{s.wanted}, Properties: &packets.Properties{}})
	for err == nil {
		var packet packets.Packet
		packet, err = l.read()
		switch p := packet.(type) {
		case *packets.Suback:
			if len(p.Reasons) != 1 || p.Reasons[0] > 2 {
				return fmt.Errorf("the subscription to %q was refused with code %#x", s.wanted.Topic, p.Reasons)
			}
			if to.Joined(); p.Reasons[0] < s.wanted.QoS {
				to.Report(messaging.Unavailable(s.name, fmt.Errorf("it grants only QoS %d, not %d", p.Reasons[0], s.wanted.QoS)))
			}
		case *packets.Publish:
			a := &arrival{broker: l.broker, by: l, id: p.PacketID, qos: p.QoS, duplicate: p.Duplicate, retained: p.Retain}
			if s.isNew(a, p.Payload) {
				to.Deliver(ctx, &messaging.Message{Topic: p.Topic, Value: p.Payload, Detail: a})
			}
		case *packets.Pubrel:
			s.mu.Lock()
			delete(s.unreleased, p.PacketID)
			s.mu.Unlock()
			err = l.write(&packets.Pubcomp{PacketID: p.PacketID, Properties: &packets.Properties{}})
		}
	}
	return err
}

// isNew is false of a QoS 2 message that came by an earlier link, and is then acknowledged by this one.
func (s *subscriber) isNew(a *arrival, payload []byte) bool {
	if a.qos != 2 {
		return true
	}
	a.checksum = crc32.ChecksumIEEE(payload)
	s.mu.Lock()
	known := s.unreleased[a.id]
	if known == nil || !a.duplicate || known.checksum != a.checksum {
		s.unreleased[a.id] = a
		s.mu.Unlock()
		return true
	}
	known.by = a.by
	durable := known.durable
	s.mu.Unlock()
	if durable {
		_ = a.by.write(a.receipt()) // the next read learns of a failure
	}
	return false
}

func (a *arrival) receipt() packets.Packet {
	if a.qos == 2 {
		return &packets.Pubrec{PacketID: a.id, Properties: &packets.Properties{}}
	}
	return &packets.Puback{PacketID: a.id, Properties: &packets.Properties{}}
}

// Acknowledge lets a write fail, as the broker then sends the message again.
func (s *subscriber) Acknowledge(messages []*messaging.Message) {
	receipts := map[*link][]packets.Packet{}
	s.mu.Lock()
	for _, m := range messages {
		if a := m.Detail.(*arrival); a.qos > 0 {
			a.durable, receipts[a.by] = true, append(receipts[a.by], a.receipt())
		}
	}
	s.mu.Unlock()
	for l, all := range receipts {
		_ = l.write(all...)
	}
}

func (*subscriber) Close() {}

func (*subscriber) Weigh(*messaging.Message) int { return 0 }

func (s *subscriber) AppendGroup(_ host.Call, group hostabi.Fields, _ *messaging.Message) hostabi.Fields {
	return group
}

// Describe gives what all the messages have in common.
func (s *subscriber) Describe(_ host.Call, out hostabi.Fields, messages []*messaging.Message) hostabi.Fields {
	const mostSegments = 1000
	first, topic := messages[0].Detail.(*arrival), messages[0].Topic
	out = out.Text("mqtt.broker").Text(first.broker)
	if slices.ContainsFunc(messages, func(m *messaging.Message) bool { return m.Topic != topic }) {
		return out
	}
	out = out.Text("mqtt.topic").Text(topic)
	for i, segment := range strings.SplitN(topic, "/", mostSegments) {
		out = out.Text("mqtt.topic.segment." + strconv.Itoa(i)).Text(segment)
	}
	if len(messages) > 1 {
		return out
	}
	return out.Text("mqtt.qos").Text(strconv.Itoa(int(first.qos))).
		Text("mqtt.isDuplicate").Text(strconv.FormatBool(first.duplicate)).
		Text("mqtt.isRetained").Text(strconv.FormatBool(first.retained))
}

func (s *subscriber) Annotate(r *record.Record, m *messaging.Message) {
	if !s.annotates {
		return
	}
	a, segments := m.Detail.(*arrival), record.NewList()
	for segment := range strings.SplitSeq(m.Topic, "/") {
		segments.Append(record.String(segment))
	}
	r.Set("_topic", record.String(m.Topic))
	r.Set("_topicSegments", record.Array(segments))
	r.Set("_qos", record.Int(int64(a.qos)))
	r.Set("_isDuplicate", record.Bool(a.duplicate))
	r.Set("_isRetained", record.Bool(a.retained))
}
