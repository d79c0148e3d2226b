package brokers

import (
	"slices"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/brokers"
)

const (
	groupID           = "Group ID"
	topicFormat       = "Topic Format"
	topics            = "Topics"
	offsetReset       = "auto.offset.reset"
	commitOffsets     = "Commit Offsets"
	uncommittedSize   = "Max Uncommitted Size"
	uncommittedTime   = "Max Uncommitted Time"
	headerFormat      = "Header Format"
	headerPattern     = "Header Name Pattern"
	headerPrefix      = "Header Name Prefix"
	strategy          = "Processing Strategy"
	schemaConflict    = "Schema Conflict Resolution"
	keyAttribute      = "Key Attribute Encoding"
	separateByKey     = "Separate By Key"
	honorTransactions = "honor-transactions"
)

func consumeKafka(f form) sdk.Processor {
	d := f.describe("Consume", "Reads topics of Kafka as a member of a group, and commits offsets once the FlowFiles are on disk.")
	d.Input, d.Properties = hostabi.InputForbidden, slices.Concat(f.connection(brokers.KafkaConsuming()), consumerProperties(), f.consumerLayout())
	d.Relationships = []sdk.Relationship{{Name: sdk.Success, Description: "The messages."}}
	unreadable := sdk.Relationship{Name: "parse.failure", Description: "A message that cannot be read or written as records, as it came."}
	if f == current {
		unreadable.Name, unreadable.When = "parse failure", kit.When(strategy, "RECORD")
	}
	if f != plain {
		d.Relationships = append(d.Relationships, unreadable)
	}
	d.Writes = []sdk.Attribute{
		{Name: "kafka.topic"}, {Name: "kafka.partition"},
		{Name: "kafka.offset", Description: "That of the first message."},
		{Name: "kafka.timestamp", Description: "That of the first message, in milliseconds since 1970."},
		{Name: "kafka.key", Description: "For single messages, or with Separate By Key."},
		{Name: "kafka.tombstone", Description: "true if the only message has no value."},
		{Name: "kafka.header.count", Description: "For single messages, how many headers there were."},
		{Name: "kafka.count", Description: "With a demarcator or records, how many messages there are."},
		{Name: "kafka.max.offset", Description: "With a demarcator or records, the offset of the last."},
		{Name: "kafka.consumer.offsets.committed", Description: "The value of Commit Offsets."},
	}
	return sdk.Processor{Descriptor: d, Validate: validateKafka, Start: func(c sdk.Context) (sdk.Trigger, error) {
		o, cluster := consumerOptions(c)
		source := &consumer{success: sdk.Success, unreadable: unreadable.Name, origin: cluster + c.Property(topics).Text}
		source.subscribe = func(sdk.Session) error {
			_, err := sdk.Call("kafka.subscribe", hostabi.Fields(o))
			return err
		}
		return source.trigger, nil
	}}
}

func consumerOptions(c sdk.Context) (o options, cluster string) {
	o, cluster = connectionOptions(c, brokers.KafkaConsuming())
	o.copy(c, "group", groupID, "topics", topics, "reset", offsetReset, "commit", commitOffsets, "demarcator", demarcator,
		"headers", headerPattern, "headerPrefix", headerPrefix, "headerFormat", headerFormat, "headerCharset", headerEncoding,
		"keyEncoding", keyAttribute, "byKey", separateByKey)
	o.set("pattern", strconv.FormatBool(c.Property(topicFormat).Text == "pattern"))
	o.set("mergeSchemas", strconv.FormatBool(c.Property(schemaConflict).Text == "CONTINUE_WITH_MERGED_SCHEMA"))
	if size := c.Property(uncommittedSize); size.IsSet {
		o.set("batchBytes", strconv.FormatInt(min(size.Size(), 1<<30), 10))
	}
	if c.Property(honorTransactions).Text == "false" {
		o.set(brokers.Isolation, "read_uncommitted")
	}
	if o.useRecords(c) || c.Property(demarcator).Text != "" {
		o.copy(c, "linger", uncommittedTime)
	}
	return o, cluster
}

func consumerProperties() []sdk.Property {
	return []sdk.Property{
		{Name: groupID, FormerNames: former("group.id"), Required: true, Expressions: hostabi.ScopeEnvironment, Description: "The consumer group, which keeps the offsets."},
		{
			Name: topics, FormerNames: former("topic", "Topic Names"), Required: true, Expressions: hostabi.ScopeEnvironment,
			Description: "Names separated by commas, or a pattern.",
		},
		{
			Name: topicFormat, FormerNames: former("topic_type", "Topic Name Format"), Default: "names", Allowed: []string{"names", "pattern"},
			Description: "A pattern is a regular expression in Go's syntax, and must match the whole name.",
		},
		{
			Name: offsetReset, FormerNames: former("Auto Offset Reset", "Offset Reset"), Default: "earliest", NiFiDefault: "latest", Allowed: []string{"earliest", "latest", "none"},
			Description: "Where to start in a partition for which the group has no usable offset. With none, that is an error.",
		},
		kit.Flag(commitOffsets, true, "If not, each start reads from the group's offsets again."),
		{Name: uncommittedSize, Kind: hostabi.KindSize, Description: "The size at which a batch is full. It is never more than 16 MiB."},
		{
			Name: uncommittedTime, FormerNames: former("max-uncommit-offset-wait"), Kind: hostabi.KindDuration, Default: "100 millis",
			Description: "With a demarcator or records, how long a batch that is not full waits for more.",
		},
		{
			Name: headerPattern, FormerNames: former("header-name-regex"), Kind: hostabi.KindRegex,
			Description: "Headers whose names match become attributes. Messages share a FlowFile only if they agree in those.",
		},
		{Name: headerPrefix, Description: "Goes before the names of those attributes."},
		{Name: headerFormat, Default: "string", Allowed: []string{"string", "hex"}, Description: "How their values are written."},
		headerEncodingProperty(),
		{
			Name: keyAttribute, FormerNames: former("key-attribute-encoding"), Default: "utf-8", Allowed: []string{"utf-8", "hex", "do-not-add"},
			Description: "How a key is written in kafka.key.",
		},
		kit.Flag(separateByKey, false, "Whether only messages with the same key share a FlowFile.", "separate-by-key"),
	}
}

func (f form) consumerLayout() []sdk.Property {
	between := sdk.Property{Name: demarcator, FormerNames: former("message-demarcator"), Description: "Goes between the messages of one FlowFile."}
	honor := kit.Flag(honorTransactions, true, "With false, isolation.level is read_uncommitted.", "Honor Transactions")
	if f == plain {
		return []sdk.Property{between, honor}
	}
	var layout []sdk.Property
	var withRecords []sdk.Condition
	if f == current {
		between.Required, between.When, withRecords = true, kit.When(strategy, "DEMARCATOR"), kit.When(strategy, "RECORD")
		layout = append(layout, sdk.Property{
			Name: strategy, Default: "FLOW_FILE", Allowed: []string{"FLOW_FILE", "DEMARCATOR", "RECORD"},
			Description: "Whether a FlowFile is one message, several with a demarcator, or their records.",
		}, between)
	} else {
		layout = append(layout, honor)
	}
	return append(append(layout, recordServices(true, withRecords)...),
		sdk.Property{
			Name: "Output Strategy", FormerNames: former("output-strategy"), Default: "USE_VALUE", Allowed: []string{"USE_VALUE"}, When: withRecords,
			Description: "A record is a message's value, without a wrapper.",
		},
		sdk.Property{
			Name: schemaConflict, Default: "CREATE_NEW_FLOWFILE", Allowed: []string{"CREATE_NEW_FLOWFILE", "CONTINUE_WITH_MERGED_SCHEMA"}, When: withRecords,
			Description: "Whether messages with different fields go to different FlowFiles, where the schema is inferred.",
		},
	)
}
