package nifi

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow/outline"
)

// harmless lists NiFi's properties that change no result:
// at any value, because they tune memory or choose a library, or at the one value given.
var harmless = []struct {
	// only names the type, and must for one that takes user-named properties.
	only  string
	names []string
	value string
}{
	{names: []string{"encoder-pool-size", "Encoder Pool Size"}},
	{names: []string{"schema-cache", "Schema Cache", "schema-inference-cache", "Schema Inference Cache"}},
	{names: []string{"csv-writer", "CSV Writer"}},
	// It matters only to schema references, which are refused.
	{names: []string{"schema-protocol-version", "Schema Protocol Version"}},
	{only: "UpdateAttribute", names: []string{"canonical-value-lookup-cache-size", "Cache Value Lookup Cache Size"}},
	// It matters only to the Avro format.
	{only: "MergeContent", names: []string{"mergecontent-metadata-strategy", "Metadata Strategy"}},
	// It matters only with a proxy host, which is refused.
	{only: "InvokeHTTP", names: []string{"Proxy Type"}},
	// It matters only with the response cache, which is refused.
	{only: "InvokeHTTP", names: []string{"etag-max-cache-size", "Response Cache Size"}},
	// Connections need no threads, and forms are streamed.
	{only: "ListenHTTP", names: []string{"max-thread-pool-size", "Maximum Thread Pool Size", "multipart-read-buffer-size", "Multipart Read Buffer Size"}},
	{only: "HandleHttpRequest", names: []string{"Maximum Threads", "multipart-read-buffer-size", "Multipart Read Buffer Size"}},
	// A request is confirmed at once, so none is held.
	{only: "ListenHTTP", names: []string{"Max Unconfirmed Flowfile Time"}},
	// A client that is offered both can do with HTTP/1.1.
	{names: []string{"HTTP Protocols"}, value: "H2_HTTP_1_1"},

	// A map cache is always on disk, and has no socket.
	{only: "MapCacheServer", names: []string{"Persistence Directory", "SSL Context Service"}},
	{only: "MapCacheClientService", names: []string{"SSL Context Service"}},
	// What has been listed is kept in the processor's own state.
	{names: []string{"et-state-cache", "Entity Tracking State Cache", "et-node-identifier", "Entity Tracking Node Identifier"}},
	{only: "ListFile", names: []string{"Distributed Cache Service"}},
	// They only make NiFi log how long the disk takes.
	{only: "ListFile", names: []string{
		"track-performance", "Track Performance", "max-performance-metrics", "Maximum Number of Files to Track",
		"max-operation-time", "Max Disk Operation Time", "max-listing-time", "Max Directory Listing Time",
	}},
	{only: "TailFile", names: []string{"pre-allocated-buffer-size", "Preallocated Buffer Size"}},
	// Rotation is followed whatever the strategy.
	{only: "TailFile", names: []string{"tailfile-rolling-strategy"}, value: "Fixed name"},
	// It matters only with a wrapper, which is refused.
	{names: []string{"Record Metadata Strategy", "key-format", "Key Format"}},
	// NiFi writes this default out even where nobody logs in. Where somebody does, the mechanism is then missing.
	{names: []string{"sasl.mechanism"}, value: "GSSAPI"},
	// They tune the batches and waits of PutKafka, and of MiNiFi C++'s processors for Kafka.
	{only: "PublishKafka_2_6", names: []string{"Async Batch Size", "Communications Timeout", "Max Buffer Size", "Queue Buffering Max Time"}},
	{only: "PublishKafka", names: []string{"Batch Size", "Message Timeout", "Request Timeout"}},
	{only: "ConsumeKafka", names: []string{"Max Poll Time", "Session Timeout"}},
	{only: "ConsumeKafka", names: []string{"Honor Transactions"}, value: "true"},
	{names: []string{"MQTT Version"}, value: "3.x AUTO"},
	// An SFTP connection idles only briefly, and a directory is never listed just to see that it exists.
	{names: []string{"Send Keep Alive On Timeout", "Disable Directory Listing"}},
	// These are MiNiFi C++'s.
	{only: "ListenHTTP", names: []string{"Batch Size", "Buffer Size"}},
	{only: "LogAttribute", names: []string{"FlowFiles To Log", "Maximum Payload Line Length"}},
	{only: "LogAttribute", names: []string{"Hexencode Payload"}, value: "false"},
	{only: "TailFile", names: []string{"State File"}},
	{only: "MergeContent", names: []string{"Batch Size"}},
	{only: "CompressContent", names: []string{"Batch Size"}},
	{only: "CompressContent", names: []string{"Encapsulate in TAR"}, value: "false"},
	{only: "InvokeHTTP", names: []string{"Disable Peer Verification"}, value: "false"},
	{names: []string{"Proxy Type"}, value: "DIRECT"},
	{only: "PutFTP", names: []string{"Proxy Type"}, value: "DIRECT"},
}

func isHarmless(descriptor *hostabi.Descriptor, property outline.Property) bool {
	for _, rule := range harmless {
		if (rule.only == descriptor.Type || rule.only == "" && descriptor.Dynamic == nil) && slices.Contains(rule.names, property.Name) &&
			(rule.value == "" || strings.EqualFold(rule.value, property.Value)) {
			return true
		}
	}
	return false
}
