package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirflow/weir/hostabi/brokers"
	"github.com/weirflow/weir/runtime/host/messaging"
)

// consumer is a member of a group. It implements [messaging.Source].
type consumer struct {
	describer
	cluster  *cluster
	options  []kgo.Opt
	commits  bool
	inflater inflater
	// client is set by Run, and abandon ends all that it is waiting for.
	client  *kgo.Client
	abandon context.CancelFunc
}

func newConsumer(reached *cluster, o *messaging.Options) (messaging.Source, error) {
	c := &consumer{cluster: reached, describer: newDescriber(o), commits: o.Values["commit"] != "false"}
	o.Values["batch"] = o.Values[brokers.PollRecords]
	var topics []string
	for topic := range strings.SplitSeq(o.Values["topics"], ",") {
		if topic = strings.TrimSpace(topic); o.Bool("pattern") {
			topics = []string{"^(?:" + o.Values["topics"] + ")$"}
		} else if isTopic(topic) {
			topics = append(topics, topic)
		} else if topic != "" {
			o.Fail("topics", fmt.Sprintf("has %q; %s", topic, topicRule))
		}
	}
	if len(topics) == 0 || o.Values["group"] == "" {
		o.Fail("topics", "and group must both be set")
	}
	session := time.Duration(o.Int(brokers.SessionTimeout, 10_000, 1<<31-1)) * time.Millisecond
	c.options = slices.Concat(reached.options, []kgo.Opt{
		kgo.ConsumerGroup(o.Values["group"]), kgo.ConsumeTopics(topics...),
		kgo.ConsumeResetOffset(messaging.Choose(o, "reset", map[string]kgo.Offset{
			"": kgo.NewOffset().AtStart(), "earliest": kgo.NewOffset().AtStart(), "latest": kgo.NewOffset().AtEnd(), "none": kgo.NewOffset().AtCommitted(),
		})),
		kgo.FetchIsolationLevel(messaging.Choose(o, brokers.Isolation, map[string]kgo.IsolationLevel{
			"": kgo.ReadCommitted(), "read_committed": kgo.ReadCommitted(), "read_uncommitted": kgo.ReadUncommitted(),
		})),
		// Only what Acknowledge has marked is ever committed.
		kgo.AutoCommitMarks(), kgo.AutoCommitInterval(500 * time.Millisecond),
		kgo.SessionTimeout(session), kgo.HeartbeatInterval(min(session/3, 3*time.Second)),
		kgo.RetryTimeout(o.Duration(brokers.ClientTimeout, time.Minute)), kgo.MetadataMaxAge(30 * time.Second),
		kgo.FetchMaxBytes(4 << 20), kgo.MaxConcurrentFetches(8), kgo.FetchMaxWait(time.Second), kgo.WithDecompressor(&c.inflater),
	})
	if o.Bool("pattern") {
		c.options = append(c.options, kgo.ConsumeRegex())
	}
	if o.Err != nil {
		return nil, o.Err
	}
	return c, kgo.ValidateOpts(c.options...)
}

func (c *consumer) Run(ctx context.Context, to *messaging.Subscription) {
	report := func(err error) {
		if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, errInflated) {
			if cause, ok := errors.AsType[*kgo.ErrGroupSession](err); ok {
				err = cause.Err
			}
			to.Report(messaging.Unavailable(c.cluster.name, err))
		}
	}
	var lifetime context.Context
	lifetime, c.abandon = context.WithCancel(context.WithoutCancel(ctx))
	client, err := kgo.NewClient(append(c.options, kgo.WithContext(lifetime), kgo.WithHooks(connectHook(report)),
		kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { to.Joined() }),
		kgo.AutoCommitCallback(func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, reply *kmsg.OffsetCommitResponse, _ error) {
			report(commitRefusal(reply))
		}),
	)...)
	if c.client = client; err != nil {
		report(err)
		return
	}
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() { report(c.checkTopics(ctx)) })
	for ctx.Err() == nil {
		if client.BufferedFetchRecords() == 0 {
			c.inflater.bytes.Store(0)
		}
		fetches := client.PollRecords(ctx, 10_000)
		if count := fetches.NumRecords(); count > 0 {
			slab, messages := make([]messaging.Message, 0, count), make([]*messaging.Message, 0, count)
			fetches.EachRecord(func(r *kgo.Record) {
				slab = append(slab, messaging.Message{Topic: r.Topic, Value: r.Value, Detail: r})
				messages = append(messages, &slab[len(slab)-1])
			})
			to.Deliver(ctx, messages...)
		}
		fetches.EachError(func(topic string, _ int32, err error) {
			if topic != "" {
				err = fmt.Errorf("topic %q: %w", topic, err)
			}
			report(err)
		})
	}
}

// checkTopics says if there is nothing to consume, for which the client would wait in silence.
func (c *consumer) checkTopics(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	if isPattern := c.client.OptValue(kgo.ConsumeRegex).(bool); isPattern {
		select {
		case <-ctx.Done():
		case <-time.After(5 * time.Second):
			if len(c.client.GetConsumeTopics()) == 0 && c.client.Ping(ctx) == nil {
				return errors.New("no topic matches the pattern yet")
			}
		}
		return nil
	}
	for _, topic := range c.client.GetConsumeTopics() {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	reply, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return err
	}
	for _, topic := range reply.Topics {
		if topic.ErrorCode == kerr.UnknownTopicOrPartition.Code && topic.Topic != nil {
			return fmt.Errorf("the topic %q does not exist yet", *topic.Topic)
		}
	}
	return nil
}

// commitRefusal leaves out what passes by itself, such as a rebalance.
func commitRefusal(reply *kmsg.OffsetCommitResponse) error {
	if reply == nil {
		return nil
	}
	for _, topic := range reply.Topics {
		for _, partition := range topic.Partitions {
			if code := partition.ErrorCode; code == kerr.GroupAuthorizationFailed.Code || code == kerr.TopicAuthorizationFailed.Code {
				return fmt.Errorf("committing offsets: %w", kerr.ErrorForCode(code))
			}
		}
	}
	return nil
}

func (c *consumer) Acknowledge(messages []*messaging.Message) {
	if !c.commits {
		return
	}
	var ends []*kgo.Record
	for i, m := range messages {
		if r := recordOf(m); i == len(messages)-1 || recordOf(messages[i+1]).Offset != r.Offset+1 ||
			recordOf(messages[i+1]).Partition != r.Partition || messages[i+1].Topic != r.Topic {
			ends = append(ends, r)
		}
	}
	c.client.MarkCommitRecords(ends...)
}

// Close commits the marked offsets and leaves the group, if that can be done soon.
func (c *consumer) Close() {
	defer c.abandon()
	if c.client != nil {
		defer time.AfterFunc(3*time.Second, c.abandon).Stop()
		c.client.Close()
	}
}

var errInflated = errors.New("enough has been decompressed for now")

// inflater bounds what all the batches of some fetches inflate to, where the
// client bounds only each. What it refuses is fetched again.
type inflater struct{ bytes atomic.Int64 }

// boundedDecompressor is the client's own, which only a client can be asked for.
var boundedDecompressor = sync.OnceValues(func() (kgo.Decompressor, error) {
	unused, err := kgo.NewClient(kgo.MaxDecompressBatchBytes(mostReplyBytes), kgo.DisableClientMetrics(), kgo.Dialer(neverDial))
	if err != nil {
		return nil, err
	}
	defer unused.Close()
	return unused.OptValue(kgo.WithDecompressor).(kgo.Decompressor), nil
})

func neverDial(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }

func (i *inflater) Decompress(compressed []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if codec == kgo.CodecNone {
		return compressed, nil
	} else if i.bytes.Load() > 16<<20 {
		return nil, errInflated
	}
	decompressor, err := boundedDecompressor()
	if err != nil {
		return nil, err
	}
	inflated, err := decompressor.Decompress(compressed, codec)
	i.bytes.Add(int64(len(inflated)))
	return inflated, err
}
