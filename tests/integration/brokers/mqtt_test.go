//go:build integration

package brokers

import (
	"fmt"
	"net"
	"os/exec"
	"os/user"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/tests/internal/harness"
)

const mosquittoConfiguration = `user %[1]s
password_file %[2]s/passwords
acl_file %[2]s/rights
persistence true
persistence_location %[2]s/
max_queued_messages 0
max_packet_size 1000000
set_tcp_nodelay true
log_type all
listener %[3]s 127.0.0.1
listener %[4]s 127.0.0.1
certfile %[2]s/certificate.pem
keyfile %[2]s/key.pem
listener %[5]s 127.0.0.1
protocol websockets
socket_domain ipv4
`

// mosquitto is Debian's broker. It starts in an instant, so each test has its own.
type mosquitto struct {
	*testing.T
	home              ftptest.Home
	process           *harness.Process
	port, secure, web string
	// uri, password and trust are what the next flow uses.
	uri, password, trust string
}

func TestMQTT(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*mosquitto){
		"versions": (*mosquitto).speaksEveryVersion, "transports": (*mosquitto).speaksTLSAndWebSockets, "records": (*mosquitto).carriesRecords,
		"refusals": (*mosquitto).blamesOnlyTheFlowFileAtFault, "password": (*mosquitto).namesAWrongPassword, "power": (*mosquitto).survivesPowerCuts,
		"outage": (*mosquitto).survivesTheBrokersDeath, "pressure": (*mosquitto).staysConnectedUnderBackPressure, "will": (*mosquitto).leavesAWillOnlyWhenCutOff,
		"examples": (*mosquitto).runsTheExamples,
	}, func(t *testing.T, _ string, test func(*mosquitto)) { test(startMosquitto(t)) })
}

func startMosquitto(t *testing.T) *mosquitto {
	t.Helper()
	certificate := ftptest.NewCertificate(t, "localhost")
	m := &mosquitto{T: t, home: ftptest.NewHome(t), port: flowtest.FreePort(t), secure: flowtest.FreePort(t), web: flowtest.FreePort(t), password: "open-sesame"}
	m.uri, m.trust = "tcp://127.0.0.1:"+m.port, trustService(t, certificate)
	me, err := user.Current()
	require.NoError(t, err)
	m.home.Write("mosquitto.conf", fmt.Sprintf(mosquittoConfiguration, me.Username, m.home.Dir, m.port, m.secure, m.web))
	m.home.Write("rights", "user weir\ntopic deny secret\ntopic readwrite #\n")
	m.home.Write("certificate.pem", certificate.PEM)
	m.home.Write("key.pem", certificate.KeyPEM)
	output, err := exec.CommandContext(t.Context(), "mosquitto_passwd", "-c", "-b", m.home.Path("passwords"), "weir", m.password).CombinedOutput()
	require.NoError(t, err, "run tests/integration/install.sh: %s", output)
	m.resume()
	return m
}

func (m *mosquitto) resume() {
	var err error
	m.process, err = harness.Start(exec.CommandContext(m.Context(), "/usr/sbin/mosquitto", "-c", m.home.Path("mosquitto.conf")))
	require.NoError(m, err)
	m.Cleanup(m.process.Kill)
	m.await("running", 1)
}

func (m *mosquitto) await(logged string, times int) {
	eventually(m.T, func() bool { return strings.Count(m.process.Output(), logged) >= times })
}

func (m *mosquitto) login(properties string) string {
	return fmt.Sprintf("Broker URI: %q, Username: weir, Password: %s, %s", m.uri, m.password, properties)
}

func (m *mosquitto) sink(properties, failures string) *flowtest.Rig {
	return start(m.T, fmt.Sprintf(sinkFlow, "PublishMQTT", m.login(properties), failures, m.trust))
}

// source returns once it has subscribed.
func (m *mosquitto) source(properties, relationships string, options ...flowtest.Option) *flowtest.Rig {
	before := strings.Count(m.process.Output(), "Sending SUBACK")
	rig := start(m.T, fmt.Sprintf(sourceFlow, "ConsumeMQTT", m.login(properties), relationships, m.trust), options...)
	m.await("Sending SUBACK", before+1)
	return rig
}

func (m *mosquitto) speaksEveryVersion() {
	files := append(numbered(200), flowtest.File{}, flowtest.File{Content: strings.Repeat("\x00\xff", 200_000)})
	for _, choice := range [][2]int{{3, 2}, {0, 0}, {4, 1}, {4, 2}, {5, 1}, {5, 2}} {
		both := fmt.Sprintf("MQTT Specification Version: %d, Quality of Service: %d, ", choice[0], choice[1])
		source, sink := m.source(both+"Topic Filter: 'site/+/#'", "Message"), m.sink(both+"Topic: site/北京/heat", "failed")
		sink.SendAll("in", files...)
		got := source.Receive("out", len(files))
		require.Equal(m, flowtest.Contents(files), flowtest.Contents(got), both)
		assert.Subset(m, got[0].Attributes, map[string]string{
			"mqtt.broker": m.uri, "mqtt.topic": "site/北京/heat", "mqtt.topic.segment.1": "北京", "mqtt.qos": fmt.Sprint(choice[1]), "mqtt.isRetained": "false",
		})
		sink.Receive("sent", len(files))
		source.Shut()
		sink.Shut()
	}
}

func (m *mosquitto) speaksTLSAndWebSockets() {
	m.uri = "ssl://localhost:" + m.secure
	sink := m.sink("Topic: a, Retain Message: true, SSL Context Service: tls", "failed")
	sink.Send("in", "kept")
	sink.Receive("sent", 1)
	untrusting := m.sink("Topic: a", "failed")
	untrusting.Send("in", "x")
	untrusting.Receive("failed", 1)
	assert.Contains(m, untrusting.Logs(), "certificate")

	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(m, err)
	require.NoError(m, closed.Close())
	m.uri = "tcp://" + closed.Addr().String() + ", ws://127.0.0.1:" + m.web + "/mqtt"
	got := m.source("Topic Filter: a", "Message").Receive("out", 1)[0]
	assert.Equal(m, []string{"kept", "true"}, []string{got.Content, got.Attributes["mqtt.isRetained"]})
}

func (m *mosquitto) carriesRecords() {
	source := m.source("Topic Filter: '#', Group ID: team, Record Reader: avro, Record Writer: lines", "Message, parse.failure")
	m.sink("Topic: a/b, Record Reader: csv, Record Writer: binary", "failed").Send("in", "id\n7\n")
	assert.JSONEq(m, `{"id":7,"_topic":"a/b","_topicSegments":["a","b"],"_qos":1,"_isDuplicate":false,"_isRetained":false}`, source.Receive("out", 1)[0].Content)
	m.sink("Topic: c, Message Demarcator: ';'", "failed").Send("in", "x;y")
	got := source.Receive("out", 2)
	assert.Equal(m, []string{"x", "y"}, flowtest.Contents(got))
	assert.NotEmpty(m, got[0].Attributes["record.error.message"])
}

func (m *mosquitto) blamesOnlyTheFlowFileAtFault() {
	sink := m.sink(`Topic: "${to}", Quality of Service: "${qos}", MQTT Specification Version: 5`, "failed")
	for _, each := range [][3]string{{"a", "b", "1"}, {"b", "a/#", "1"}, {"c", "", "1"}, {"d", "b", "3"}, {"e", "secret", "2"}, {strings.Repeat("f", 2<<20), "b", "1"}, {"g", "b", "2"}} {
		sink.Send("in", each[0], "to", each[1], "qos", each[2])
	}
	assert.Equal(m, []string{"a", "g"}, flowtest.Contents(sink.Receive("sent", 2)))
	sink.Receive("failed", 5)
	assert.Zero(m, sink.Node("it").Yields)
}

func (m *mosquitto) namesAWrongPassword() {
	m.password = "mistaken"
	source := start(m.T, fmt.Sprintf(sourceFlow, "ConsumeMQTT", m.login("Topic Filter: a"), "Message", ""))
	requireOneBulletin(m.T, source, m.sink("Topic: a", "it"), "Not Authorised")
}

func (m *mosquitto) survivesPowerCuts() {
	const count = 3000
	for _, properties := range []string{"Quality of Service: 1", "Quality of Service: 2, MQTT Specification Version: 5"} {
		var network cable
		source, seen := m.source("Topic Filter: a, Max Queue Size: 100, "+properties, "Message", flowtest.WithResolver(&network)), map[string]int{}
		sink := m.sink("Topic: a, "+properties, "it")
		sink.PowerCutAt(flowtest.CutPoint{Operation: "messages.confirm"}, nil, func() { sink.SendAll("in", numbered(count)...) })
		for range 3 {
			network.cutPower(m.T, source, seen)
		}
		gather(m.T, source, seen, count)
		source.Shut()
	}
}

// Mosquitto keeps what it has confirmed only if it is told to save, so the test
// does that before the kill. The subscriber then has messages that it has not acknowledged.
func (m *mosquitto) survivesTheBrokersDeath() {
	const count = 2000
	files, seen := numbered(count), map[string]int{}
	source, sink := m.source("Topic Filter: a, Quality of Service: 2", "Message"), m.sink("Topic: a, Quality of Service: 2", "it")
	sink.SendAll("in", files[:count/2]...)
	sink.Receive("sent", count/2)
	eventually(m.T, func() bool {
		return source.Status().Queued >= 500 && int64(strings.Count(m.process.Output(), "Received PUBCOMP")) == source.Status().Queued
	})
	require.NoError(m, syscall.Kill(m.process.PID(), syscall.SIGUSR1))
	eventually(m.T, func() bool { return m.home.Files()["mosquitto.db"] != "" })
	m.process.Kill()
	sink.SendAll("in", files[count/2:]...)
	eventually(m.T, func() bool { return sink.Node("it").Yields > 0 })
	m.resume()
	gather(m.T, source, seen, count)
	for content, times := range seen {
		require.Equal(m, 1, times, content)
	}
}

func (m *mosquitto) staysConnectedUnderBackPressure() {
	source, seen := m.source("Topic Filter: a, Quality of Service: 0, Session State: true, Keep Alive: 2, Max Queue Size: 10", "Message"), map[string]int{}
	m.sink("Topic: a", "it").SendAll("in", numbered(900)...)
	m.await("Received PINGREQ", 3)
	assert.Less(m, source.Status().Queued, int64(520))
	gather(m.T, source, seen, 900)
	assert.Empty(m, errorsOf(source))
}

func (m *mosquitto) leavesAWillOnlyWhenCutOff() {
	watcher := m.source("Topic Filter: gone", "Message")
	const will = "Topic Filter: a, Client ID: mortal, Session State: true, Last Will Topic: gone, Last Will Message: "
	m.source(will+"stopped", "Message").Shut()
	m.source(will+"ousted", "Message")
	m.source(will+"ousted", "Message") // the broker cuts the former off, as they share an ID
	assert.Equal(m, "ousted", watcher.Receive("out", 1)[0].Content)
}
