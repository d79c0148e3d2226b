package brokers_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

// What needs a real broker is in tests/integration/brokers.

func TestMain(m *testing.M) { flowtest.Main(m) }

func source(typeName, properties string) string {
	return fmt.Sprintf("processors: [{name: it, type: %s, properties: {%s}, autoTerminate: [%s]}]", typeName, properties,
		map[bool]string{true: "Message", false: "success"}[typeName == "ConsumeMQTT"])
}

func TestMistakesAreNamed(t *testing.T) {
	const kafka, mqtt = "Topics: a, Group ID: g, ", "Topic Filter: a, "
	rig := flowtest.New(t)
	for flow, cause := range map[string]string{
		source("ConsumeKafka", kafka):                                                                                             "set either Kafka Connection Service or bootstrap.servers",
		source("ConsumeKafka", kafka+"bootstrap.servers: localhost"):                                                              "needs a port",
		source("ConsumeMQTT", mqtt+"Broker URI: 'localhost:1883'"):                                                                "must start with tcp://",
		source("ConsumeMQTT", mqtt+"Broker URI: 'tcp://a:b@localhost'"):                                                           "may not hold a login",
		source("ConsumeMQTT", mqtt+"Broker URI: 'tcp://localhost', Keep Alive: long"):                                             "Keep Alive",
		source("ConsumeMQTT", "Broker URI: 'tcp://localhost', Topic Filter: 'a/#/b'"):                                             "the whole last level",
		source("ConsumeKafka_2_0", kafka+"bootstrap.servers: 'localhost:1', security.protocol: SASL_SSL, sasl.mechanism: GSSAPI"): `"GSSAPI" is not allowed`,
	} {
		assert.ErrorContains(t, rig.Problems(flow), cause)
	}
}

// serve answers every connection with the same bytes, and counts them.
func serve(t *testing.T, reply string) (string, *atomic.Int64) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var connections atomic.Int64
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			go func() {
				defer connection.Close()
				_, _ = io.WriteString(connection, reply)
				_, _ = io.Copy(io.Discard, connection)
			}()
		}
	}()
	return listener.Addr().String(), &connections
}

func sources(endpoint string) (kafka, mqtt string) {
	return source("ConsumeKafka", "Topics: a, Group ID: g, bootstrap.servers: '"+endpoint+"'"), source("ConsumeMQTT", "Topic Filter: a, Broker URI: 'tcp://"+endpoint+"'")
}

func awaitLog(t *testing.T, flow, cause string, options ...flowtest.Option) {
	t.Helper()
	rig := flowtest.New(t, options...)
	rig.Deploy(flow)
	rig.Start()
	rig.Await(cause, func() bool { return strings.Contains(rig.Logs(), cause) })
}

func TestAHugeAnswerIsRefusedUnread(t *testing.T) {
	endpoint, _ := serve(t, "\x7f\xff\xff\xff")
	kafka, _ := sources(endpoint)
	awaitLog(t, kafka, "67108864")

	const welcome, hugeMessage = "\x20\x02\x00\x00", "\x30\xff\xff\xff\x7f"
	endpoint, _ = serve(t, welcome+hugeMessage)
	_, mqtt := sources(endpoint)
	awaitLog(t, mqtt, "larger than the limit of 64 MiB")
}

type simulation struct{ host.Simulation }

func (simulation) Refuse(string) error { return host.Errorf(hostabi.Denied, "this is a simulation") }

func TestASimulationReachesNoBroker(t *testing.T) {
	endpoint, connections := serve(t, "")
	kafka, mqtt := sources(endpoint)
	for _, flow := range []string{kafka, mqtt} {
		awaitLog(t, flow, "this is a simulation", flowtest.WithTenant(engine.TenantConfig{Policy: host.Policy{Operator: true, Simulation: simulation{}}}))
	}
	assert.Zero(t, connections.Load())
}
