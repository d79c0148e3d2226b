//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/tests/internal/kafkabroker"
)

// kafka sends the events to Kafka's broker and reads them back, beside a bare program on the same library.
var kafka = workload{
	name:       "kafka",
	contenders: []contender{{run: timeKafka}},
	goals: []goal{
		{figure: "publish-lines", over: "publish, bare", atLeast: 0.5}, {figure: "publish-singly", over: "publish, bare", atLeast: 0.5},
		{figure: "consume-lines", over: "consume, bare", atLeast: 0.5}, {figure: "consume-singly", over: "consume, bare", atLeast: 0.5},
	},
}

func timeKafka(t *trial) error {
	events, err := t.data.eventFile()
	if err != nil {
		return err
	}
	content, err := os.ReadFile(events.path)
	if err != nil {
		return err
	}
	lines := bytes.Split(bytes.TrimSuffix(content, []byte("\n")), []byte("\n"))
	broker, err := kafkabroker.Start(t.ctx, t.directory, nil)
	if err != nil {
		return err
	}
	defer broker.Kill()
	for _, topic := range []string{"warm-up", "bare", "lines", "singly"} {
		if err := broker.CreateTopic(t.ctx, topic, 3); err != nil {
			return err
		}
	}
	s, err := t.prepareKafkaFlow(broker, events.path, len(lines))
	if err != nil {
		return err
	}
	run := func(node string, done func(engine.NodeStatus) bool) func() error {
		return func() error {
			return errors.Join(s.start(node), s.await(func(status engine.Status) bool {
				return slices.ContainsFunc(status.Nodes, func(n engine.NodeStatus) bool { return n.Path == node && done(n) })
			}))
		}
	}
	count, size := int64(len(lines)), int64(len(content))
	check := func(topic string) func() error {
		return func() error {
			var got tally
			if err := t.consumeBare(broker, topic, len(lines), got.add); err != nil || got == events.plain {
				return err
			}
			return fmt.Errorf("the topic %s does not hold the events", topic)
		}
	}
	// A step without a name is not timed.
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"", func() error { return t.publishBare(broker, "warm-up", lines) }},
		{"", check("warm-up")},
		{"publish, bare", func() error { return t.publishBare(broker, "bare", lines) }},
		{"publish-lines", run("publish-lines", func(n engine.NodeStatus) bool { return n.In.Count == 1 })},
		{"publish-singly", run("publish-singly", func(n engine.NodeStatus) bool { return n.In.Count == count })},
		{"", check("lines")},
		{"", check("singly")},
		{"consume, bare", func() error { return t.consumeBare(broker, "bare", len(lines), func([]byte) {}) }},
		// A FlowFile lacks only its last line's end.
		{"consume-lines", run("consume-lines", func(n engine.NodeStatus) bool { return n.Out.Bytes+n.Out.Count == size })},
		{"consume-singly", run("consume-singly", func(n engine.NodeStatus) bool { return n.Out.Count == count && n.Out.Bytes+count == size })},
	} {
		began := time.Now()
		if err := step.run(); err != nil {
			return err
		} else if step.name != "" {
			t.record(step.name, perSecond(len(lines), began), "/s")
		}
	}
	return s.Stop(os.Interrupt)
}

// prepareKafkaFlow leaves the file and its lines before the stopped publishers.
func (t *trial) prepareKafkaFlow(broker *kafkabroker.Broker, events string, lines int) (*server, error) {
	source, err := os.ReadFile(t.built("kafka.yaml"))
	if err != nil {
		return nil, err
	}
	s, err := t.serve()
	if err != nil {
		return nil, err
	}
	if _, err := s.Change(t.ctx, map[string]any{"grants": map[string]any{"sockets": []string{broker.Plain}}}); err != nil {
		return nil, err
	}
	if _, err := s.flow.Deploy(t.ctx, bytes.Replace(source, []byte("BROKER"), []byte(broker.Plain), 1), client.DeployOptions{}); err != nil {
		return nil, err
	}
	if err := errors.Join(offer(events, t.path(tenantHome, "in", "events")), s.start("get", "split")); err != nil {
		return nil, err
	}
	return s, s.await(func(status engine.Status) bool { return status.Queued == int64(lines)+1 })
}

func (t *trial) publishBare(broker *kafkabroker.Broker, topic string, lines [][]byte) error {
	producer, err := kgo.NewClient(kgo.SeedBrokers(broker.Plain), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.TransactionalID(topic))
	if err != nil {
		return err
	}
	defer producer.Close()
	if err := producer.BeginTransaction(); err != nil {
		return err
	}
	first := kgo.AbortingFirstErrPromise(producer)
	for _, line := range lines {
		producer.Produce(t.ctx, &kgo.Record{Topic: topic, Value: line}, first.Promise())
	}
	return errors.Join(producer.Flush(t.ctx), first.Err(), producer.EndTransaction(t.ctx, kgo.TryCommit))
}

func (t *trial) consumeBare(broker *kafkabroker.Broker, topic string, count int, visit func([]byte)) error {
	consumer, err := kgo.NewClient(kgo.SeedBrokers(broker.Plain), kgo.ConsumeTopics(topic), kgo.ConsumerGroup("bare-"+topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer consumer.Close()
	for count > 0 {
		fetches := consumer.PollFetches(t.ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		count -= fetches.NumRecords()
		fetches.EachRecord(func(r *kgo.Record) { visit(r.Value) })
	}
	return nil
}
