// Package kafka consumes from and publishes to Kafka, on franz-go.
// docs/messaging.md describes the operations.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/brokers"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/certificates"
	"github.com/weirflow/weir/runtime/host/messaging"
)

// mostReplyBytes bounds what a broker may send, and what a batch may inflate to.
const mostReplyBytes = 64 << 20

// Operations lists the ways to open a subscription or a publisher. A nil resolver is the system's.
func Operations(resolver host.Resolver) host.Operations {
	return host.Operations{
		"kafka.subscribe": func(call host.Call, in *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
			options := messaging.ReadOptions(in)
			return out, messaging.Subscribe(call, options, func() (messaging.Source, error) {
				return newConsumer(newCluster(call.Component(), resolver, options), options)
			})
		},
		"kafka.publisher": func(call host.Call, in *hostabi.FieldReader, out hostabi.Fields) (hostabi.Fields, error) {
			options := messaging.ReadOptions(in)
			return out, messaging.Publish(call, options, func() (messaging.Sink, error) {
				return newProducer(newCluster(call.Component(), resolver, options), options)
			})
		},
	}
}

// connectionService is an enabled Kafka3ConnectionService.
type connectionService struct{ settings host.Settings }

// Service returns the type of controller service.
func Service() host.Service {
	return host.Service{
		Descriptor: hostabi.Descriptor{
			Type: "Kafka3ConnectionService", FormerTypes: []string{"org.apache.nifi.kafka.service.Kafka3ConnectionService"},
			Summary:    "Says how ConsumeKafka and PublishKafka reach a cluster.",
			Provides:   []string{brokers.KafkaConnectionService},
			Needs:      []hostabi.Need{hostabi.NeedSockets},
			Properties: slices.Concat(brokers.KafkaConnection("SSL"), brokers.KafkaConsuming(), brokers.KafkaPublishing()),
		},
		Enable: func(settings host.Settings) (any, error) { return connectionService{settings}, nil },
	}
}

// cluster is how to reach the brokers.
type cluster struct {
	name     string
	payer    host.Component
	access   *host.Access
	resolver host.Resolver
	tls      *tls.Config
	options  []kgo.Opt
}

// newCluster leaves any mistake in the options, to which it adds those of a connection service.
func newCluster(component host.Component, resolver host.Resolver, o *messaging.Options) *cluster {
	owner := component
	if property := o.Values["service"]; property != "" {
		found, _ := component.Service(property)
		if service, ok := found.(connectionService); ok {
			owner = service.settings.Component
			maps.Copy(o.Values, service.settings.Values)
		} else {
			o.Fail(property, "does not name an enabled Kafka connection service")
		}
	}
	endpoints, err := flow.BrokerEndpoints(o.Values[brokers.Servers])
	if err != nil {
		o.Fail(brokers.Servers, "is wrong: "+err.Error())
	}
	c := &cluster{name: "Kafka at " + strings.Join(endpoints, ","), payer: component, access: owner.Access(), resolver: resolver}
	c.options = []kgo.Opt{
		kgo.SeedBrokers(endpoints...), kgo.Dialer(c.dial), kgo.ClientID(cmp.Or(o.Values[brokers.ClientID], "weir")),
		kgo.BrokerMaxReadBytes(mostReplyBytes), kgo.DisableClientMetrics(), kgo.MetadataMinAge(250 * time.Millisecond),
	}
	type security struct{ encrypts, logsIn bool }
	chosen := messaging.Choose(o, brokers.Protocol, map[string]security{
		"": {}, "PLAINTEXT": {}, "SSL": {true, false}, "SASL_PLAINTEXT": {false, true}, "SASL_SSL": {true, true},
	})
	if chosen.encrypts {
		config, err := certificates.Config(owner, brokers.SSLContext)
		c.tls, o.Err = cmp.Or(config, &tls.Config{MinVersion: tls.VersionTLS12}), cmp.Or(o.Err, err)
	}
	if chosen.logsIn {
		login := scram.Auth{User: o.Values[brokers.Username], Pass: o.Values[brokers.Password], IsToken: o.Bool(brokers.TokenAuth)}
		c.options = append(c.options, kgo.SASL(messaging.Choose(o, brokers.Mechanism, map[string]sasl.Mechanism{
			"PLAIN":         plain.Auth{User: login.User, Pass: login.Pass}.AsMechanism(),
			"SCRAM-SHA-256": login.AsSha256Mechanism(),
			"SCRAM-SHA-512": login.AsSha512Mechanism(),
		})))
	}
	return c
}

// dial makes every connection, to the brokers that the cluster names too.
func (c *cluster) dial(ctx context.Context, _, endpoint string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	connection, err := messaging.Dial(ctx, c.payer, c.access, c.resolver, endpoint)
	if errors.Is(err, hostabi.Unavailable) {
		// The client tries again after the network's own errors only.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: err}
	} else if err != nil || c.tls == nil {
		return connection, err
	}
	config := c.tls.Clone()
	config.ServerName, _, _ = net.SplitHostPort(endpoint)
	secure := tls.Client(connection, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = connection.Close()
		return nil, err
	}
	return secure, nil
}

// connectHook is told how each attempt to connect and log in has ended.
type connectHook func(error)

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (h connectHook) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if !errors.Is(err, context.Canceled) {
		h(err)
	}
}

// headerCharset gives nil for UTF-8.
func headerCharset(o *messaging.Options) encoding.Encoding {
	charset, known := flow.FindCharset(cmp.Or(o.Values["headerCharset"], "UTF-8"))
	if !known {
		o.Fail("headerCharset", "is not a known character set")
	} else if charset != unicode.UTF8 {
		return charset
	}
	return nil
}
