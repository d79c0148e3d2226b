//go:build integration

package brokers

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

// runExamples gives the files that the last has saved.
func runExamples(t *testing.T, parameters map[string]string, names ...string) []string {
	t.Helper()
	var rig *flowtest.Rig
	for _, name := range names {
		rig = flowtest.New(t)
		rig.DeployExample(name, parameters)
		rig.RunUntilIdle()
	}
	inbox := ftptest.NewHome(t)
	inbox.Dir = rig.Path("inbox")
	return slices.Collect(maps.Values(inbox.Files()))
}

func (k kafka) runsTheExamples() {
	for i, each := range []struct{ sink, source, saved string }{
		{"PublishKafka.example.yaml", "ConsumeKafka.example.yaml", "hello"},
		{"PublishKafka_2_6.example.yaml", "ConsumeKafka_2_6.example.yaml", "hello\nworld"},
		{"PublishKafkaRecord_2_6.example.yaml", "ConsumeKafkaRecord_2_6.example.yaml", "city,heat\nOslo,4\n"},
	} {
		topic := fmt.Sprint(k.name, i)
		require.NoError(k, k.CreateTopic(k.Context(), topic, 1))
		assert.Equal(k, []string{each.saved}, runExamples(k.T, map[string]string{"brokers": k.Plain, "topic": topic}, each.sink, each.source))
	}
}

func (m *mosquitto) runsTheExamples() {
	parameters := map[string]string{"broker": m.uri, "password": m.password}
	assert.Equal(m, []string{"hello"}, runExamples(m.T, parameters, "PublishMQTT.example.yaml", "ConsumeMQTT.example.yaml"))
}
