// Package kafkabroker runs Apache Kafka's own broker on loopback, as a cluster of one node.
package kafkabroker

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirflow/weir/tests/internal/harness"
)

//go:embed pom.xml
var pom []byte

// The one login, for every mechanism.
const (
	User     = "weir"
	Password = "open-sesame"
)

const configuration = `process.roles=broker,controller
node.id=1
log.dirs=%[1]s/data
controller.quorum.voters=1@%[2]s
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAIN
listeners=CONTROLLER://%[2]s,PLAIN://%[3]s,DETOUR://%[4]s%[5]s
advertised.listeners=PLAIN://%[3]s,DETOUR://localhost:%[6]s%[7]s
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAIN:PLAINTEXT,DETOUR:PLAINTEXT,SECURE:SASL_SSL
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_` + User + `="` + Password + `";
listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.secure.ssl.keystore.type=PEM
listener.name.secure.ssl.keystore.location=%[1]s/identity.pem
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
log.cleaner.enable=false
`

// Broker is a running one.
type Broker struct {
	// Plain needs no login. Secure needs TLS and one. Detour is like Plain, but
	// names the broker by another host in its metadata.
	Plain, Secure, Detour string

	directory, classPath string
	javaFlags            []string
	process              *harness.Process
}

// Start keeps the broker's files in a directory. With an identity, which is a
// PKCS #8 key and a certificate for localhost as PEM text, the broker also listens on Secure.
func Start(ctx context.Context, directory string, identity []byte, javaFlags ...string) (*Broker, error) {
	jars, err := fetch(ctx)
	if err != nil {
		return nil, err
	}
	ports, err := freeEndpoints(4)
	if err != nil {
		return nil, err
	}
	b := &Broker{Plain: ports[1], Detour: ports[2], directory: directory, classPath: filepath.Join(jars, "*"), javaFlags: javaFlags}
	var secure, advertised string
	if identity != nil {
		b.Secure = strings.Replace(ports[3], "127.0.0.1", "localhost", 1)
		secure, advertised = ",SECURE://"+ports[3], ",SECURE://"+b.Secure
	}
	_, detourPort, _ := net.SplitHostPort(b.Detour)
	err = errors.Join(
		os.WriteFile(filepath.Join(directory, "identity.pem"), identity, 0o600),
		os.WriteFile(b.settings(), fmt.Appendf(nil, configuration, directory, ports[0], b.Plain, b.Detour, secure, detourPort, advertised), 0o600),
	)
	if err != nil {
		return nil, err
	}
	const login = "=[name=" + User + ",password=" + Password + "]"
	format := b.java(ctx, "kafka.tools.StorageTool", "format", "--cluster-id", "d2Vpci10ZXN0LWNsdXN0ZQ", "--config", b.settings(),
		"--add-scram", "SCRAM-SHA-256"+login, "--add-scram", "SCRAM-SHA-512"+login)
	if output, err := format.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("formatting Kafka's storage: %w\n%s", err, output)
	}
	return b, b.Resume(ctx)
}

func (b *Broker) settings() string { return filepath.Join(b.directory, "server.properties") }

func (b *Broker) java(ctx context.Context, arguments ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "java", slices.Concat([]string{"-Xmx512m", "-XX:+UseSerialGC", "-cp", b.classPath}, b.javaFlags, arguments)...)
}

// Resume starts the broker on the data that it has, and waits until it answers.
func (b *Broker) Resume(ctx context.Context) (err error) {
	if b.process, err = harness.Start(b.java(ctx, "kafka.Kafka", b.settings())); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if err = b.ask(func(client *kgo.Client) error { return client.Ping(ctx) }); err == nil {
			return nil
		}
	}
	b.Kill()
	return fmt.Errorf("the Kafka broker did not start: %w\n%s", err, b.process.Output())
}

// Kill ends the broker as kill -9 does.
func (b *Broker) Kill() { b.process.Kill() }

func (b *Broker) ask(question func(*kgo.Client) error) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Plain))
	if err != nil {
		return err
	}
	defer client.Close()
	return question(client)
}

// CreateTopic takes alternating names and values of settings.
func (b *Broker) CreateTopic(ctx context.Context, name string, partitions int32, settings ...string) error {
	request, topic := kmsg.NewPtrCreateTopicsRequest(), kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, partitions, 1
	for i := 0; i < len(settings); i += 2 {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: settings[i], Value: &settings[i+1]})
	}
	request.Topics = append(request.Topics, topic)
	return b.ask(func(client *kgo.Client) error {
		reply, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(reply.Topics[0].ErrorCode)
	})
}

// Committed sums a group's offsets.
func (b *Broker) Committed(ctx context.Context, group string) (sum int64, err error) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = group
	err = b.ask(func(client *kgo.Client) error {
		reply, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				sum += max(partition.Offset, 0)
			}
		}
		return nil
	})
	return sum, err
}

// fetch gives the directory of the broker's jars, which Maven fills the first time.
func fetch(ctx context.Context) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "weir-ci", fmt.Sprintf("kafka-%.6x", sha256.Sum256(pom)))
	jars, partial := filepath.Join(home, "jars"), filepath.Join(home, "partial")
	if _, err := os.Stat(jars); err == nil {
		return jars, nil
	}
	if err := errors.Join(os.MkdirAll(home, 0o750), os.WriteFile(filepath.Join(home, "pom.xml"), pom, 0o600)); err != nil {
		return "", err
	}
	maven := exec.CommandContext(ctx, "mvn", "--quiet", "--batch-mode", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory="+partial)
	maven.Dir = home
	if output, err := maven.CombinedOutput(); err != nil {
		return "", fmt.Errorf("fetching Kafka, which needs Maven and Java 17 or later: %w\n%s", err, output)
	}
	return jars, os.Rename(partial, jars)
}

func freeEndpoints(count int) (endpoints []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		endpoints = append(endpoints, listener.Addr().String())
	}
	return endpoints, nil
}
