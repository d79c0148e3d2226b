package brokers

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/brokers"
)

const (
	topicName         = "Topic Name"
	failureStrategy   = "Failure Strategy"
	acks              = "acks"
	compression       = "compression.type"
	requestSize       = "max.request.size"
	transactions      = "Transactions Enabled"
	transactionPrefix = "Transactional ID Prefix"
	partitionerClass  = "partitioner.class"
	partition         = "partition"
	keyField          = "Message Key Field"
	attributePattern  = "FlowFile Attribute Header Pattern"
	kafkaKey          = "Kafka Key"
	keyEncoding       = "Kafka Key Attribute Encoding"

	byKey      = "org.apache.kafka.clients.producer.internals.DefaultPartitioner"
	roundRobin = "org.apache.kafka.clients.producer.RoundRobinPartitioner"
)

func publishKafka(f form) sdk.Processor {
	d := f.describe("Publish", "Sends FlowFiles to Kafka, each as one message or as many.")
	d.Properties = slices.Concat(f.connection(brokers.KafkaPublishing()), producerProperties(), f.producerLayout())
	if f == plain {
		d.FormerTypes = append(d.FormerTypes, "org.apache.nifi.processors.kafka.PutKafka")
	}
	d.Relationships = []sdk.Relationship{
		{Name: sdk.Success, Description: "A FlowFile whose messages have all been confirmed."},
		{Name: sdk.Failure, Description: "Any other, penalized."},
	}
	d.Writes = []sdk.Attribute{{Name: "msg.count", Description: "How many messages were sent."}}
	return sdk.Processor{Descriptor: d, Validate: validateProducer, Start: func(c sdk.Context) (sdk.Trigger, error) {
		o, cluster := connectionOptions(c, brokers.KafkaPublishing())
		o.copy(c, "acks", acks, "compression", compression, "transactionPrefix", transactionPrefix, "headerCharset", headerEncoding)
		o.set("transactions", strconv.FormatBool(c.Property(transactions).Bool() && c.Property(acks).Text == "all"))
		o.set("messageBytes", strconv.FormatInt(c.Property(requestSize).Size(), 10))
		o.set("roundRobin", strconv.FormatBool(c.Property(partitionerClass).Text != byKey))
		o.useRecords(c)
		a := &kafkaAddresser{
			topic: newSetting(c, topicName), partition: newSetting(c, partition), key: newSetting(c, kafkaKey),
			keyField: newSetting(c, keyField), demarcator: newSetting(c, demarcator),
			keyEncoding: c.Property(keyEncoding).Text, headers: c.Property(attributePattern).Text,
		}
		sink := &publisher{
			operation: "kafka.publisher", options: o, address: a.address,
			destination: cluster, counted: "msg.count", rollBack: c.Property(failureStrategy).Text == "Rollback",
		}
		return sink.trigger, nil
	}}
}

func validateProducer(c sdk.Context) error {
	var problem error
	if size := c.Property(requestSize).Size(); size < 1 || size > 128<<20 {
		problem = errors.New(requestSize + " must be from 1 B to 128 MB")
	} else if c.Property(transactions).Bool() && c.Property(acks).Text != "all" {
		problem = errors.New("warning: transactions need acks to be all, so there will be none; set " + transactions + " to false")
	}
	return errors.Join(validateKafka(c), problem)
}

type kafkaAddresser struct {
	topic, partition, key, keyField, demarcator setting
	keyEncoding, headers                        string
}

func (a *kafkaAddresser) address(file sdk.FlowFile, e *envelope) (err error) {
	e.topic, e.keyField, e.demarcator = a.topic.of(file, &err), a.keyField.of(file, &err), a.demarcator.of(file, &err)
	if e.key = a.key.of(file, &err); !a.key.isSet() && a.keyEncoding != "do-not-add" {
		e.key = file.Attribute("kafka.key")
	}
	marked, _ := file.AttributeBytes("kafka.tombstone")
	e.tombstone = string(marked) == "true"
	chosen, number := a.partition.of(file, &err), int64(-1)
	if err == nil && chosen != "" {
		number, err = wholeNumber(partition, chosen)
	}
	if err == nil && a.keyEncoding == "hex" {
		e.key, err = fromHex(e.key)
	}
	if e.address = e.address.Int(number); err != nil || a.headers == "" {
		return err
	}
	attributes := file.Attributes()
	names, err := kit.Matching(a.headers, slices.Sorted(maps.Keys(attributes)), true)
	for _, name := range names {
		e.address = e.address.Text(name).Text(attributes[name])
	}
	return err
}

// fromHex does without encoding/hex, which would bring in fmt.
func fromHex(text string) (string, error) {
	key := make([]byte, 0, len(text)/2)
	for rest := text; rest != ""; rest = rest[2:] {
		value, err := strconv.ParseUint(rest[:min(2, len(rest))], 16, 8)
		if err != nil || len(rest) < 2 {
			return "", errors.New("the key " + strconv.Quote(text) + " is not hexadecimal")
		}
		key = append(key, byte(value))
	}
	return string(key), nil
}

func producerProperties() []sdk.Property {
	const perFile = hostabi.ScopeFlowFile
	return []sdk.Property{
		{Name: topicName, FormerNames: former("topic"), Required: true, Expressions: perFile, Description: "The topic to send to."},
		{
			Name: failureStrategy, Default: "Route to Failure", Allowed: []string{"Route to Failure", "Rollback"},
			Description: "With Rollback, a FlowFile that fails stays in its queue. That keeps the order through an outage.",
		},
		{
			Name: acks, FormerNames: former("Delivery Guarantee"), Default: "all", Allowed: []string{"all", "1", "0"},
			Description: "How many replicas must confirm a message. Less than all can lose it.",
		},
		{
			Name: compression, FormerNames: former("Compression Type", "Compression Codec", "Compress Codec"), Default: "none", Allowed: []string{"none", "gzip", "snappy", "lz4", "zstd"},
			Description: "How batches of messages are compressed.",
		},
		{
			Name: requestSize, FormerNames: former("Max Request Size", "Max Record Size"), Kind: hostabi.KindSize, Default: "1 MB",
			Description: "The largest message, and the largest batch for a partition.",
		},
		kit.Flag(transactions, true, "Whether consumers see a FlowFile's messages all or not at all. It needs acks to be all.", "use-transactions", "Use Transactions"),
		{
			Name: transactionPrefix, FormerNames: former("transactional-id-prefix"), Expressions: hostabi.ScopeEnvironment, When: kit.When(transactions, "true"),
			Description: "Goes before the random transactional ID.",
		},
		{
			Name: partitionerClass, Default: byKey, Allowed: []string{byKey, roundRobin, "org.apache.nifi.processors.kafka.pubsub.Partitioners$RoundRobinPartitioner"},
			Description: "The default hashes a key as Java's client does. The others take the partitions in turn.",
		},
		{Name: partition, Expressions: perFile, Description: "The number of the partition, in place of the partitioner's choice."},
		{Name: kafkaKey, FormerNames: former("kafka-key"), Expressions: perFile, Description: "The messages' key. Unset, it is the attribute kafka.key."},
		{
			Name: keyEncoding, FormerNames: former("key-attribute-encoding"), Default: "utf-8", Allowed: []string{"utf-8", "hex", "do-not-add"},
			Description: "How that key is written. With do-not-add, the attribute is not used.",
		},
		{Name: attributePattern, FormerNames: former("attribute-name-regex"), Kind: hostabi.KindRegex, Description: "Attributes whose names match become headers."},
		headerEncodingProperty(),
	}
}

func (f form) producerLayout() (layout []sdk.Property) {
	if f != ofRecords {
		layout = append(layout, sdk.Property{
			Name: demarcator, FormerNames: former("message-demarcator"), Expressions: hostabi.ScopeFlowFile,
			Description: "Divides the content into messages. Empty ones are left out.",
		})
	}
	if f == plain {
		return layout
	}
	withRecords := kit.When(kit.RecordReader)
	return append(append(layout, recordServices(f == ofRecords, nil)...),
		sdk.Property{
			Name: keyField, FormerNames: former("message-key-field"), Expressions: hostabi.ScopeFlowFile, When: withRecords,
			Description: "The field whose value is the key of a record's message, unless it is null.",
		},
		sdk.Property{
			Name: "Publish Strategy", FormerNames: former("publish-strategy"), Default: "USE_VALUE", Allowed: []string{"USE_VALUE"}, When: withRecords,
			Description: "A record is a message's value, without a wrapper.",
		},
	)
}
