//go:build integration

// Package brokers runs Weir against Kafka's broker and Mosquitto, which it starts on loopback.
package brokers

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

const services = `
services:
  - {name: json, type: JsonTreeReader}
  - {name: lines, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
  - {name: csv, type: CSVReader}
  - {name: table, type: CSVRecordSetWriter}
  - {name: avro, type: AvroReader}
  - {name: binary, type: AvroRecordSetWriter}
  - name: numbers
    type: AvroRecordSetWriter
    properties:
      Schema Access Strategy: schema-text-property
      Schema Text: '{"type":"record","name":"r","fields":[{"name":"id","type":"int"}]}'
`

// sinkFlow takes a type, its properties, where failure leads, and further services.
const sinkFlow = `
name: sink
inputPorts: [{name: in}, {name: unused}]
outputPorts: [{name: sent}, {name: failed}]
processors:
  - {name: it, type: %s, penaltyDuration: 50 ms, yieldDuration: 50 ms, properties: {%s}}
connections:
  - {from: in, to: it}
  - {from: it, relationships: [success], to: sent, backPressure: {count: 1000000}}
  - {from: it, relationships: [failure], to: %s}
  - {from: unused, to: failed}
` + services + "%s"

// sourceFlow takes a type, its properties, its relationships and further services.
const sourceFlow = `
name: source
outputPorts: [{name: out}]
processors:
  - {name: it, type: %s, properties: {%s}}
connections:
  - {from: it, relationships: [%s], to: out, backPressure: {count: 500}}
` + services + "%s"

func start(t *testing.T, flow string, options ...flowtest.Option) *flowtest.Rig {
	t.Helper()
	rig := flowtest.New(t, append([]flowtest.Option{flowtest.WithResolver(loopback{})}, options...)...)
	rig.Deploy(flow)
	rig.Start()
	return rig
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 2*time.Minute, 20*time.Millisecond)
}

func numbered(count int) (files []flowtest.File) {
	for i := range count {
		files = append(files, flowtest.File{Content: fmt.Sprintf("message %06d", i)})
	}
	return files
}

// gather drains a source until it has given count different contents, and adds to their tally.
func gather(t *testing.T, source *flowtest.Rig, seen map[string]int, count int) {
	t.Helper()
	for deadline := time.Now().Add(flowtest.Patience); len(seen) < count; time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "%d of %d have arrived\n%s", len(seen), count, source.Logs())
		gatherOnce(source, seen)
	}
}

func errorsOf(rig *flowtest.Rig) (lines []string) {
	for line := range strings.Lines(rig.Logs()) {
		if strings.Contains(line, "level=ERROR") {
			lines = append(lines, line)
		}
	}
	return lines
}

// requireOneBulletin lets a source and a sink, whose failures loop, try several times.
func requireOneBulletin(t *testing.T, source, sink *flowtest.Rig, cause string) {
	t.Helper()
	sink.SendAll("in", numbered(20)...)
	eventually(t, func() bool { return sink.Node("it").Yields >= 5 && len(errorsOf(source)) > 0 })
	time.Sleep(time.Second)
	for _, rig := range []*flowtest.Rig{source, sink} {
		require.Len(t, errorsOf(rig), 1)
		require.Contains(t, errorsOf(rig)[0], cause)
	}
	require.EqualValues(t, 20, sink.Status().Queued)
}

func trustService(t *testing.T, certificate *ftptest.Certificate) string {
	t.Helper()
	home := ftptest.NewHome(t)
	home.Write("ca.pem", certificate.AuthorityPEM)
	return fmt.Sprintf("  - {name: tls, type: StandardSSLContextService, properties: {Truststore Filename: %q}}\n", home.Path("ca.pem"))
}

func gatherOnce(source *flowtest.Rig, seen map[string]int) {
	for _, file := range source.Drain("out") {
		seen[file.Content]++
	}
}

// together runs subtests at once, however few cores there are.
func together[T any](t *testing.T, tests map[string]T, run func(t *testing.T, name string, test T)) {
	t.Helper()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, func(t *testing.T) { run(t, name, test) }) })
	}
	running.Wait()
}

// loopback resolves every name to this machine.
type loopback struct{}

func (loopback) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

// cable is a network that fails together with the power. Otherwise the engine
// that is being shut would go on to acknowledge what the cut has lost.
type cable struct {
	loopback
	mutex       sync.Mutex
	connections []net.Conn
	isCut       bool
}

func (c *cable) DialContext(ctx context.Context, network, endpoint string) (net.Conn, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.isCut {
		return nil, syscall.ENETDOWN
	}
	connection, err := new(net.Dialer).DialContext(ctx, network, endpoint)
	if err == nil {
		c.connections = append(c.connections, connection)
	}
	return connection, err
}

func (c *cable) set(isCut bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, connection := range c.connections {
		_ = connection.Close()
	}
	c.connections, c.isCut = nil, isCut
}

// cutPower strikes just after a source that was under back pressure has gone on.
func (c *cable) cutPower(t *testing.T, source *flowtest.Rig, seen map[string]int) {
	t.Helper()
	eventually(t, func() bool { return source.Status().Queued >= 500 })
	for _, file := range source.Receive("out", 400) {
		seen[file.Content]++
	}
	source.Await("more messages", func() bool { return source.Status().Queued >= 300 })
	c.set(true)
	source.PowerCut(nil)
	c.set(false)
}
