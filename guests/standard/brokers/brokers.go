// Package brokers holds the processors for Kafka and MQTT.
package brokers

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const demarcator = "Message Demarcator"

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{
		consumeKafka(current), consumeKafka(plain), consumeKafka(ofRecords),
		publishKafka(current), publishKafka(plain), publishKafka(ofRecords),
		consumeMQTT(), publishMQTT(),
	}
}

// options are the arguments that open a subscription or a publisher.
type options hostabi.Fields

func (o *options) set(name, value string) {
	if value != "" {
		*o = options(hostabi.Fields(*o).Text(name).Text(value))
	}
}

// copy takes pairs of an option and the property that gives its value.
func (o *options) copy(c sdk.Context, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		o.set(pairs[i], c.Property(pairs[i+1]).Text)
	}
}

// useRecords reports whether the processor has record services.
func (o *options) useRecords(c sdk.Context) bool {
	if !c.Property(kit.RecordReader).IsSet {
		return false
	}
	o.set("reader", kit.RecordReader)
	o.set("writer", kit.RecordWriter)
	return true
}

func recordServices(required bool, when []sdk.Condition) []sdk.Property {
	services := kit.RecordProperties()
	services[0].Description, services[1].Description = "The service that reads records.", "The service that writes them."
	for i := range services {
		services[i].Required, services[i].When = required, when
	}
	return services
}

func validateLayout(c sdk.Context) error {
	switch reads := c.Property(kit.RecordReader).IsSet; {
	case reads != c.Property(kit.RecordWriter).IsSet:
		return errors.New("set both " + kit.RecordReader + " and " + kit.RecordWriter + ", or neither")
	case reads && c.Property(demarcator).Text != "":
		return errors.New("set " + kit.RecordReader + " or " + demarcator + ", not both")
	}
	return nil
}

func former(names ...string) []string { return names }
