//go:build integration

package brokers

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/tests/internal/kafkabroker"
)

// kafka gives each test a topic and a group of one name.
type kafka struct {
	*kafkabroker.Broker
	*testing.T
	name, trust string
}

func TestKafka(t *testing.T) {
	t.Parallel()
	certificate := ftptest.NewCertificate(t, "localhost")
	broker, err := kafkabroker.Start(t.Context(), t.TempDir(), []byte(certificate.KeyPEM+certificate.PEM), "-XX:TieredStopAtLevel=1")
	require.NoError(t, err)
	t.Cleanup(broker.Kill)
	run := func(t *testing.T, name string, test func(kafka)) {
		require.NoError(t, broker.CreateTopic(t.Context(), name, 3))
		test(kafka{broker, t, name, trustService(t, certificate)})
	}
	// They wait more than they compute, so all run at once.
	together(t, map[string]func(kafka){
		"attributes": kafka.carriesKeysHeadersAndTombstones, "records": kafka.carriesRecords, "demarcators": kafka.splitsAndJoins,
		"refusals": kafka.blamesOnlyTheFlowFileAtFault, "logins": kafka.logsIn, "password": kafka.namesAWrongPassword,
		"grants": kafka.checksAdvertisedBrokers, "power": kafka.survivesPowerCuts, "idle": kafka.runsUntilIdle, "inflation": kafka.inflatesPieceByPiece,
		"examples": kafka.runsTheExamples,
	}, run)
	t.Run("outage", func(t *testing.T) { run(t, "outage", kafka.survivesTheBrokersDeath) })
}

func (k kafka) sink(typeName, properties, failures string, options ...flowtest.Option) *flowtest.Rig {
	return start(k.T, fmt.Sprintf(sinkFlow, typeName, fmt.Sprintf("bootstrap.servers: %q, %s", k.Plain, properties), failures, ""), options...)
}

func (k kafka) source(typeName, properties, relationships string, options ...flowtest.Option) *flowtest.Rig {
	properties = fmt.Sprintf("bootstrap.servers: %q, topic: %s, group.id: %[2]s, %s", k.Plain, k.name, properties)
	return start(k.T, fmt.Sprintf(sourceFlow, typeName, properties, relationships, ""), options...)
}

// produce fills partition 0, without Weir.
func (k kafka) produce(values ...string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(k.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	require.NoError(k, err)
	defer client.Close()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: k.name, Value: []byte(value)})
	}
	require.NoError(k, client.ProduceSync(k.Context(), records...).FirstErr())
}

func (k kafka) committed() int64 {
	sum, err := k.Committed(k.Context(), k.name)
	require.NoError(k, err)
	return sum
}

func (k kafka) carriesKeysHeadersAndTombstones() {
	sink := k.sink("PublishKafka_2_0", "topic: attributes, partition: 2, attribute-name-regex: 'x.*|kafka.topic', key-attribute-encoding: hex, compression.type: lz4", "failed", flowtest.AsUpload())
	sink.Send("in", "\x00\xff Grüße", "kafka.key", "00ff", "x-city", "北京", "other", "left out", "kafka.topic", "forged")
	sink.Send("in", "", "kafka.tombstone", "true")
	sink.Send("in", "")
	assert.Equal(k, []string{"1", "1", "1"}, flowtest.Values(sink.Receive("sent", 3), "msg.count"))

	files := k.source("ConsumeKafka_0_10", "header-name-regex: '.*', key-attribute-encoding: hex", "success", flowtest.AsUpload()).Receive("out", 3)
	assert.Equal(k, []string{"\x00\xff Grüße", "", ""}, flowtest.Contents(files))
	assert.Subset(k, files[0].Attributes, map[string]string{"kafka.key": "00ff", "x-city": "北京", "kafka.topic": "attributes", "kafka.partition": "2", "kafka.offset": "0"})
	assert.NotContains(k, files[0].Attributes, "other")
	assert.Equal(k, []string{"", "true", ""}, flowtest.Values(files, "kafka.tombstone"))
}

func (k kafka) carriesRecords() {
	sink := k.sink("PublishKafkaRecord_2_6", "topic: records, partition: 0, record-reader: csv, record-writer: lines, message-key-field: name", "failed")
	sink.Send("in", "id,name\n1,Ada\n2,Ada\n")
	assert.Equal(k, "2", sink.Receive("sent", 1)[0].Attributes["msg.count"])
	k.produce(`{"id": 3, "name": "Bo", "late": true}`, `{"id": `, `{"id": "four"}`)

	files := k.source("ConsumeKafka", "Processing Strategy: RECORD, Record Reader: json, Record Writer: table, Commit Offsets: false, "+
		"Schema Conflict Resolution: CONTINUE_WITH_MERGED_SCHEMA, Max Uncommitted Time: 1 sec", "success, parse failure")
	got := files.Receive("out", 2)
	assert.Equal(k, []string{"id,name,late\n1,Ada,\n2,Ada,\n3,Bo,true\nfour,,\n", `{"id": `}, flowtest.Contents(got))
	assert.Subset(k, got[0].Attributes, map[string]string{"record.count": "4", "mime.type": "text/csv", "kafka.offset": "0"})
	files.Shut()

	// The writer's schema refuses the last message too.
	got = k.source("ConsumeKafkaRecord_2_6", "record-reader: json, record-writer: numbers, separate-by-key: true", "success, parse.failure").Receive("out", 4)
	assert.Equal(k, []string{"2", "1", "", ""}, flowtest.Values(got, "record.count"))
	assert.Equal(k, "Ada", got[0].Attributes["kafka.key"])
	assert.Equal(k, `{"id": "four"}`, got[3].Content)
	assert.Contains(k, got[3].Attributes["record.error.message"], "four")
}

func (k kafka) splitsAndJoins() {
	content := strings.Join(flowtest.Contents(numbered(60_000)), "<>")
	sink := k.sink("PublishKafka", "Topic Name: demarcators, Kafka Key: same, Message Demarcator: '<>'", "failed")
	sink.Send("in", "<>"+content+"<><>")
	assert.Equal(k, "60000", sink.Receive("sent", 1)[0].Attributes["msg.count"])
	files := k.source("ConsumeKafka_2_6", "message-demarcator: '<>', max.poll.records: 20000, max-uncommit-offset-wait: 1 min", "success").Receive("out", 3)
	assert.Equal(k, []string{"20000", "20000", "20000"}, flowtest.Values(files, "kafka.count"))
	assert.True(k, content == strings.Join(flowtest.Contents(files), "<>")) //nolint:testifylint // a diff would be huge
}

func (k kafka) blamesOnlyTheFlowFileAtFault() {
	require.NoError(k, k.CreateTopic(k.Context(), "small", 1, "max.message.bytes", "2000"))
	file := func(content, topic, partition string) flowtest.File {
		return flowtest.File{Content: content, Attributes: map[string]string{"to": topic, "part": partition}}
	}
	sink := k.sink("PublishKafka", `Topic Name: "${to}", partition: "${part}", Message Demarcator: ",", max.request.size: 100 KB`, "failed")
	sink.SendAll("in", file("a", k.name, ""), file("b", "no such", ""), file("c", "missing", ""), file("d", k.name, "7"), file("e", k.name, "x"),
		file("f,"+strings.Repeat("f", 200_000), k.name, ""), file("g", "small", ""), file(strings.Repeat("h", 3000), "small", ""), file("i", k.name, ""))
	assert.ElementsMatch(k, []string{"a", "g", "i"}, flowtest.Contents(sink.Receive("sent", 3)))
	sink.Receive("failed", 6)
	assert.Zero(k, sink.Node("it").Yields)
	for _, cause := range []string{"is no topic", "UNKNOWN_TOPIC_OR_PARTITION", "has no partition 7", "not a whole number", "limit of 102400 bytes", "MESSAGE_TOO_LARGE"} {
		assert.Contains(k, sink.Logs(), cause)
	}
	source := k.source("ConsumeKafka", "", "success")
	source.RunUntilIdle()
	assert.ElementsMatch(k, []string{"a", "i"}, flowtest.Contents(source.Drain("out")), "aborted messages stay hidden")
}

func (k kafka) secured(mechanism, password string) (source, sink *flowtest.Rig) {
	service := k.trust + fmt.Sprintf("  - {name: cluster, type: Kafka3ConnectionService, properties: {bootstrap.servers: %q, security.protocol: SASL_SSL, "+
		"sasl.mechanism: %s, sasl.username: %s, sasl.password: %s, SSL Context Service: tls}}\n", k.Secure, mechanism, kafkabroker.User, password)
	return start(k.T, fmt.Sprintf(sourceFlow, "ConsumeKafka", "Kafka Connection Service: cluster, Topics: "+k.name+", Group ID: "+k.name, "success", service)),
		start(k.T, fmt.Sprintf(sinkFlow, "PublishKafka", "Kafka Connection Service: cluster, Topic Name: "+k.name, "it", service))
}

func (k kafka) logsIn() {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		source, sink := k.secured(mechanism, kafkabroker.Password)
		sink.Send("in", mechanism)
		assert.Equal(k, mechanism, source.Receive("out", 1)[0].Content, "a stop commits the offsets, so nothing repeats")
		source.Shut()
	}
}

func (k kafka) namesAWrongPassword() {
	source, sink := k.secured("SCRAM-SHA-512", "mistaken")
	requireOneBulletin(k.T, source, sink, "SASL_AUTHENTICATION_FAILED")
	k.trust = trustService(k.T, ftptest.NewCertificate(k.T, "localhost"))
	source, sink = k.secured("PLAIN", kafkabroker.Password)
	requireOneBulletin(k.T, source, sink, "certificate")
}

func (k kafka) checksAdvertisedBrokers() {
	k.Broker = new(*k.Broker)
	k.Plain = k.Detour
	advertised := strings.Replace(k.Detour, "127.0.0.1", "localhost", 1)
	requireOneBulletin(k.T, k.source("ConsumeKafka", "", "success"), k.sink("PublishKafka", "Topic Name: grants, max.block.ms: 500 ms, ack.wait.time: 100 ms", "it"), "needs grants")

	flow := fmt.Sprintf(sinkFlow, "PublishKafka, grants: {sockets: ['"+advertised+"']}", "Topic Name: grants, bootstrap.servers: '"+k.Detour+"'", "it", "")
	granted := start(k.T, flow)
	granted.Send("in", "a")
	granted.Receive("sent", 1)
}

func (k kafka) survivesPowerCuts() {
	const count = 6000
	k.produce(flowtest.Contents(numbered(count))...)
	var network cable
	source, seen := k.source("ConsumeKafka", "max.poll.records: 100, session.timeout.ms: 3000", "success", flowtest.WithResolver(&network)), map[string]int{}
	eventually(k.T, func() bool { return k.committed() == 500 })
	assert.EqualValues(k, 500, source.Status().Queued, "back pressure stops the reading, and only what is stored is committed")
	for range 2 {
		network.cutPower(k.T, source, seen)
	}
	gather(k.T, source, seen, count)
	eventually(k.T, func() bool { gatherOnce(source, seen); return k.committed() == count })
}

func (k kafka) runsUntilIdle() {
	k.produce("a", "b")
	source := flowtest.New(k.T)
	source.Deploy(fmt.Sprintf(sourceFlow, "ConsumeKafka", "bootstrap.servers: '"+k.Plain+"', Topics: 'id.e', Topic Format: pattern, Group ID: idle", "success", ""))
	source.RunUntilIdle()
	assert.Equal(k, []string{"a", "b"}, flowtest.Contents(source.Drain("out")))

	k.name = "absent"
	waiting := k.source("ConsumeKafka", "", "success")
	eventually(k.T, func() bool { return strings.Contains(waiting.Logs(), "does not exist yet") })
}

// Far more than the consumer inflates at once fits into one fetch.
func (k kafka) inflatesPieceByPiece() {
	const count, size = 80, 900_000
	values := make([]string, count)
	for i := range values {
		values[i] = strings.Repeat("z", size)
	}
	k.produce(values...)
	source := k.source("ConsumeKafka", "", "success")
	eventually(k.T, func() bool { return k.committed() == count })
	assert.EqualValues(k, count, source.Status().Queued)
	assert.Empty(k, errorsOf(source))
}

func (k kafka) survivesTheBrokersDeath() {
	const count = 9000
	files, seen := numbered(count), map[string]int{}
	source, sink := k.source("ConsumeKafka", "max.poll.records: 100", "success"), k.sink("PublishKafka", "Topic Name: outage, max.block.ms: 2 sec", "it")
	sink.SendAll("in", files[:count/3]...)
	gather(k.T, source, seen, 100)
	sink.SendAll("in", files[count/3:2*count/3]...)
	k.Kill()
	sink.SendAll("in", files[2*count/3:]...)
	require.NoError(k, k.Resume(context.WithoutCancel(k.Context())))
	gather(k.T, source, seen, count)
	sink.Receive("sent", count)
	assert.LessOrEqual(k, len(errorsOf(source))+len(errorsOf(sink)), 10, "%s%s", errorsOf(source), errorsOf(sink))
}
