// Package mqtt subscribes and publishes by MQTT 3.1, 3.1.1 and 5, on Paho's
// packet codecs. docs/messaging.md describes the operations.
package mqtt

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/eclipse/paho.golang/packets"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/certificates"
	"github.com/weirflow/weir/runtime/host/messaging"
)

// Operations lists the ways to open a subscription or a publisher. A nil resolver is the system's.
func Operations(resolver host.Resolver) host.Operations {
	return host.Operations{
		"mqtt.subscribe": func(call host.Call, in *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
			options := messaging.ReadOptions(in)
			return out, messaging.Subscribe(call, options, func() (messaging.Source, error) {
				return newSubscriber(newClient(call.Component(), resolver, options), options), nil
			})
		},
		"mqtt.publisher": func(call host.Call, in *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
			options := messaging.ReadOptions(in)
			return out, messaging.Publish(call, options, func() (messaging.Sink, error) {
				return &publisher{client: newClient(call.Component(), resolver, options)}, nil
			})
		},
	}
}

// client is how to reach a broker.
type client struct {
	name      string
	component host.Component
	resolver  host.Resolver
	// brokers and versions are tried in order.
	brokers  []broker
	versions []byte
	tls      *tls.Config
	hello    packets.Connect
	timeout  time.Duration
}

type broker struct {
	uri      *url.URL
	endpoint string
}

// newClient leaves any mistake in the options.
func newClient(component host.Component, resolver host.Resolver, o *messaging.Options) *client {
	c := &client{
		name: "MQTT broker " + o.Values["brokers"], component: component, resolver: resolver,
		versions: messaging.Choose(o, "version", map[string][]byte{"": {4, 3}, "0": {4, 3}, "3": {3}, "4": {4}, "5": {5}}),
		timeout:  cmp.Or(o.Duration("timeout", 0), 30*time.Second),
	}
	for text := range strings.SplitSeq(o.Values["brokers"], ",") {
		uri, err := url.Parse(strings.TrimSpace(text))
		endpoints, wrong := flow.BrokerEndpoints(text)
		if err != nil || wrong != nil || !slices.Contains([]string{"tcp", "mqtt", "ssl", "mqtts", "ws", "wss"}, uri.Scheme) {
			o.Fail("brokers", "must be URIs such as tcp://host:1883 or ssl://host:8883")
			break
		}
		c.brokers = append(c.brokers, broker{uri, endpoints[0]})
	}
	config, err := certificates.Config(component, o.Values["tls"])
	c.tls, o.Err = cmp.Or(config, &tls.Config{MinVersion: tls.VersionTLS12}), cmp.Or(o.Err, err)
	c.hello = packets.Connect{
		ClientID: cmp.Or(o.Values["client"], "weir"+rand.Text()[:19]), CleanStart: !o.Bool("resume"),
		KeepAlive: uint16(min(o.Duration("keepAlive", time.Minute).Seconds(), math.MaxUint16)),
		Username:  o.Values["user"], UsernameFlag: o.Values["user"] != "",
		Password: []byte(o.Values["password"]), PasswordFlag: o.Values["password"] != "",
		Properties: &packets.Properties{ReceiveMaximum: new(uint16(1000))},
	}
	if o.Bool("resume") {
		c.hello.Properties.SessionExpiryInterval = new(uint32(min(o.Duration("expiry", 24*time.Hour).Seconds(), math.MaxUint32)))
	}
	if will := o.Values["will"]; will != "" {
		c.hello.WillFlag, c.hello.WillMessage, c.hello.WillProperties = true, []byte(will), &packets.Properties{}
		c.hello.WillTopic, c.hello.WillQOS, c.hello.WillRetain = o.Values["willTopic"], byte(o.Int("willQos", 0, 2)), o.Bool("willRetain")
		if !isTopic(c.hello.WillTopic) {
			o.Fail("willTopic", "is no topic; "+topicRule)
		}
	}
	return c
}

const topicRule = "a topic has 1 to 65,535 bytes of text, without + or # or control characters"

// isTopic keeps out what a broker would answer by closing the connection.
func isTopic(name string) bool {
	return name != "" && len(name) <= math.MaxUint16 && utf8.ValidString(name) && !strings.ContainsFunc(name, func(c rune) bool {
		return c == '+' || c == '#' || unicode.IsControl(c) || unicode.Is(unicode.Noncharacter_Code_Point, c)
	})
}
