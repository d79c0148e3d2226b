package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/brokers"
	"github.com/weirflow/weir/runtime/host/messaging"
)

// producer implements [messaging.Sink].
type producer struct {
	cluster                *cluster
	options                []kgo.Opt
	charset                encoding.Encoding
	connectWait, wholeWait time.Duration
	// transactionID is "" without transactions. It outlasts a client, so that the
	// next one aborts what that has left open.
	transactionID string

	client        *kgo.Client
	inTransaction bool
	// refusal is why the latest connection failed, which says more than a time-out.
	refusal atomic.Pointer[error]
}

func newProducer(reached *cluster, o *messaging.Options) (messaging.Sink, error) {
	p := &producer{cluster: reached, charset: headerCharset(o), connectWait: o.Duration(brokers.MetadataWait, 5*time.Second)}
	ackWait := o.Duration(brokers.AckWait, 5*time.Second)
	p.wholeWait = p.connectWait + ackWait
	const brokerDefault, framing = 1 << 20, 1 << 10
	largest := o.Int("messageBytes", brokerDefault, messaging.MostMessageBytes)
	o.Values["messageBytes"] = fmt.Sprint(largest)
	acks := messaging.Choose(o, "acks", map[string]kgo.Acks{"": kgo.AllISRAcks(), "all": kgo.AllISRAcks(), "1": kgo.LeaderAck(), "0": kgo.NoAck()})
	p.options = slices.Concat(reached.options, []kgo.Opt{
		kgo.RequiredAcks(acks), kgo.AllowAutoTopicCreation(), kgo.ProduceRequestTimeout(max(ackWait, time.Second)),
		kgo.ProducerBatchMaxBytes(int32(max(largest, framing))), kgo.BrokerMaxWriteBytes(messaging.MostMessageBytes + framing),
		kgo.MaxBufferedRecords(math.MaxInt32), // a round is bounded already
		kgo.ProducerBatchCompression(messaging.Choose(o, "compression", map[string]kgo.CompressionCodec{
			"": kgo.NoCompression(), "none": kgo.NoCompression(), "gzip": kgo.GzipCompression(),
			"snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
		})),
		kgo.RecordPartitioner(partitioner{roundRobin: o.Bool("roundRobin")}),
		kgo.WithHooks(connectHook(func(err error) { p.refusal.Store(&err) })),
	})
	if o.Bool("transactions") {
		p.transactionID = o.Values["transactionPrefix"] + uuid.NewString()
		p.options = append(p.options, kgo.TransactionalID(p.transactionID), kgo.TransactionTimeout(time.Minute))
	} else if acks != kgo.AllISRAcks() {
		p.options = append(p.options, kgo.DisableIdempotentWrite())
	}
	if o.Err != nil {
		return nil, o.Err
	}
	return p, kgo.ValidateOpts(p.options...)
}

const topicRule = "a topic's name has 1 to 249 letters, digits, dots, underscores and hyphens"

func isTopic(name string) bool {
	return name != "" && len(name) <= 249 && name != "." && name != ".." && !strings.ContainsFunc(name, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '.' && c != '_' && c != '-'
	})
}

// address is the Detail of an outgoing message. The partition may be anyPartition.
type address struct {
	partition int32
	headers   []kgo.RecordHeader
}

const anyPartition = -1

func (p *producer) Address(topic string, in hostabi.FieldReader) (any, error) {
	partition := in.Int()
	if !isTopic(topic) {
		return nil, fmt.Errorf("%.300q is no topic; %s", topic, topicRule)
	} else if partition < anyPartition || partition > math.MaxInt32 {
		return nil, fmt.Errorf("%d is no partition", partition)
	}
	to := &address{partition: int32(partition)}
	for in.More() && in.Err() == nil {
		const mostHeaders = 10_000
		header := kgo.RecordHeader{Key: in.Text(), Value: append([]byte{}, in.Bytes()...)}
		if len(to.headers) == mostHeaders {
			return nil, fmt.Errorf("a message may have %d headers", mostHeaders)
		} else if p.charset != nil {
			var err error
			if header.Value, err = p.charset.NewEncoder().Bytes(header.Value); err != nil {
				return nil, fmt.Errorf("the header %q cannot be written in the Header Encoding: %w", header.Key, err)
			}
		}
		to.headers = append(to.headers, header)
	}
	return to, in.Err()
}

func (p *producer) connect(ctx context.Context) (err error) {
	if p.client == nil {
		p.refusal.Store(nil)
		if p.client, err = kgo.NewClient(p.options...); err != nil {
			return err
		}
		// Unlike producing, this is not repeated after a wrong password.
		ctx, cancel := context.WithTimeout(ctx, p.connectWait)
		defer cancel()
		if err := p.client.Ping(ctx); err != nil {
			return err
		}
	}
	if p.transactionID != "" && !p.inTransaction {
		client := p.client
		defer context.AfterFunc(ctx, client.Close)() // nothing else ends the wait for a coordinator
		p.inTransaction = true
		return client.BeginTransaction()
	}
	return nil
}

func (p *producer) Send(ctx context.Context, messages []messaging.Message) error {
	ctx, cancel := context.WithTimeout(ctx, p.wholeWait)
	defer cancel()
	if err := p.connect(ctx); err != nil {
		return p.blame(cmp.Or(ctx.Err(), err))
	}
	records := make([]kgo.Record, len(messages))
	var pending sync.WaitGroup
	var mu sync.Mutex
	failures := map[*kgo.Record]error{}
	promise := func(r *kgo.Record, err error) {
		if err != nil {
			mu.Lock()
			failures[r] = err
			mu.Unlock()
		}
		pending.Done()
	}
	pending.Add(len(records))
	now := time.Now()
	for i, m := range messages {
		to := m.Detail.(*address)
		records[i] = kgo.Record{Topic: m.Topic, Key: m.Key, Value: m.Value, Headers: to.headers, Partition: to.partition, Timestamp: now}
		p.client.Produce(context.WithoutCancel(ctx), &records[i], promise)
	}
	if err := p.client.Flush(ctx); err != nil {
		return p.blame(err)
	}
	pending.Wait() // a flush does not wait for the records that were refused at once
	for i := 0; i < len(records) && len(failures) > 0; i++ {
		if err := failures[&records[i]]; err != nil {
			if messages[i].Err = ownFault(&records[i], err); messages[i].Err == nil {
				return p.blame(err)
			}
		}
	}
	return nil
}

// ownFault explains a refusal, or gives nil if any message would have met it.
func ownFault(r *kgo.Record, err error) error {
	code, _ := errors.AsType[*kerr.Error](err)
	switch code {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.CorruptMessage, kerr.InvalidTimestamp:
		return fmt.Errorf("topic %q: %w: %w", r.Topic, messaging.ErrShared, err)
	case kerr.UnknownTopicOrPartition, kerr.InvalidTopicException, kerr.TopicAuthorizationFailed:
		return fmt.Errorf("topic %q: %w", r.Topic, err)
	}
	if strings.Contains(err.Error(), "invalid record partitioning choice") {
		return fmt.Errorf("the topic %q has no partition %d", r.Topic, r.Partition)
	}
	return nil
}

func (p *producer) blame(err error) error {
	if refusal := p.refusal.Load(); refusal != nil && errors.Is(err, context.DeadlineExceeded) {
		err = cmp.Or(*refusal, err)
	}
	return messaging.Unavailable(p.cluster.name, err)
}

func (p *producer) End(ctx context.Context, whole bool) (undone bool, err error) {
	if !p.inTransaction {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.wholeWait)
	defer cancel()
	if err := p.client.EndTransaction(ctx, kgo.TransactionEndTry(whole)); err != nil {
		return false, p.blame(err)
	}
	p.inTransaction = false
	return !whole, nil
}

func (p *producer) Close() {
	if p.client == nil {
		return
	}
	if p.inTransaction {
		// An open transaction holds up consumers until it times out.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if p.client.AbortBufferedRecords(ctx) == nil {
			_ = p.client.EndTransaction(ctx, kgo.TryAbort)
		}
	}
	p.client.Close()
	p.client, p.inTransaction = nil, false
}

// partitioner follows a record's own choice, and otherwise hashes keys as Java's client does.
type partitioner struct{ roundRobin bool }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	if p.roundRobin {
		return topicPartitioner{kgo.RoundRobinPartitioner().ForTopic(topic)}
	}
	return topicPartitioner{kgo.StickyKeyPartitioner(nil).ForTopic(topic)}
}

type topicPartitioner struct{ usual kgo.TopicPartitioner }

func (p topicPartitioner) RequiresConsistency(r *kgo.Record) bool {
	return r.Partition != anyPartition || p.usual.RequiresConsistency(r)
}

func (p topicPartitioner) Partition(r *kgo.Record, partitions int) int {
	if r.Partition != anyPartition {
		return int(r.Partition)
	}
	return p.usual.Partition(r, partitions)
}

// OnNewBatch implements kgo.TopicPartitionerOnNewBatch.
func (p topicPartitioner) OnNewBatch() {
	if sticky, ok := p.usual.(kgo.TopicPartitionerOnNewBatch); ok {
		sticky.OnNewBatch()
	}
}
