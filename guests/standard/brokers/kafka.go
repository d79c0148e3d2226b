package brokers

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/brokers"
)

const (
	connectionService = "Kafka Connection Service"
	headerEncoding    = "Header Encoding"
)

// form tells NiFi 2's type from the two that NiFi 1 had for each version of Kafka.
type form int

const (
	current form = iota
	plain
	ofRecords
)

// describe starts the descriptor of the type that consumes or publishes.
func (f form) describe(verb, summary string) sdk.Descriptor {
	d := sdk.Descriptor{Type: verb + "Kafka", Summary: summary, Needs: []hostabi.Need{hostabi.NeedSockets}, Serial: true}
	if f == current {
		d.FormerTypes = former("org.apache.nifi.kafka.processors." + d.Type)
		return d
	}
	const pubsub = "org.apache.nifi.processors.kafka.pubsub."
	d.Summary = "Is " + d.Type + " as NiFi 1 had it, for any version of Kafka"
	unversioned := pubsub + d.Type
	if f == ofRecords {
		d.Type, d.Summary, unversioned = d.Type+"Record", d.Summary+" and for records", unversioned+"2RecordCDP"
	}
	for _, version := range []string{"_2_6", "_2_0", "_1_0", "_0_11", "_0_10"} {
		d.FormerTypes = append(d.FormerTypes, pubsub+d.Type+version)
	}
	d.Type, d.Summary, d.FormerTypes = d.Type+"_2_6", d.Summary+".", append(d.FormerTypes, unversioned)
	return d
}

// connection declares how the cluster is reached: in NiFi 2's types, by a service or else as in the others.
func (f form) connection(own []sdk.Property) []sdk.Property {
	all := append(brokers.KafkaConnection("PLAINTEXT"), own...)
	if f != current {
		return all
	}
	for i := range all {
		if all[i].Extension = true; i > 0 && all[i].When == nil {
			all[i].When = []sdk.Condition{{Property: brokers.Servers}}
		}
	}
	all[0].Required = false
	return append([]sdk.Property{{
		Name: connectionService, Service: brokers.KafkaConnectionService,
		Description: "The service that says how to reach the cluster. Without one, set " + brokers.Servers + ".",
	}}, all...)
}

func validateKafka(c sdk.Context) error {
	if c.Property(connectionService).IsSet == c.Property(brokers.Servers).IsSet {
		return errors.New("set either " + connectionService + " or " + brokers.Servers)
	}
	return validateLayout(c)
}

// connectionOptions passes on the properties that connection has declared, and names the cluster.
func connectionOptions(c sdk.Context, own []sdk.Property) (o options, cluster string) {
	if c.Property(connectionService).IsSet {
		o.set("service", connectionService)
		return o, "kafka:"
	}
	for _, property := range plain.connection(own) {
		o.copy(c, property.Name, property.Name)
	}
	return o, "kafka://" + c.Property(brokers.Servers).Text + "/"
}

func headerEncodingProperty() sdk.Property {
	return sdk.Property{
		Name: headerEncoding, FormerNames: former("message-header-encoding", "Message Header Encoding"), Kind: hostabi.KindCharset, Default: "UTF-8",
		Description: "The character set of the headers' values.",
	}
}
