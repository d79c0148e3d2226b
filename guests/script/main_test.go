package script_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// newRig skips the test after a plain `go build`, which has no interpreter.
func newRig(t *testing.T, options ...flowtest.Option) *flowtest.Rig {
	t.Helper()
	if _, err := builtin.NewScripts().Wasm(); err != nil {
		t.Skip(err)
	}
	return flowtest.New(t, options...)
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// flowAround leads the port in through a processor to the ports success and failure.
func flowAround(processor, services string) string {
	return fmt.Sprintf(`
name: test
services: [%s]
inputPorts: [{name: in}]
outputPorts: [{name: success}, {name: failure}]
processors:
  - {name: step, %s}
connections:
  - {name: input, from: in, to: step}
  - {from: step, relationships: [success], to: success}
  - {from: step, relationships: [failure], to: failure}
`, services, processor)
}

func scriptFlow(source string, properties ...string) string {
	return flowAround(executeScript(source, properties...), "")
}

func executeScript(source string, properties ...string) string {
	properties = append(properties, "Script Body: "+quoted(source))
	return "type: ExecuteScript, penaltyDuration: 1 ms, properties: {" + strings.Join(properties, ", ") + "}"
}

// withFile runs a script on a FlowFile named file, which it then sends to success.
func withFile(source string) string {
	return "const file = session.get(); if (!file) return;\n" + source + "\nsession.transfer(file, REL_SUCCESS)"
}

func started(t *testing.T, flow string, options ...flowtest.Option) *flowtest.Rig {
	t.Helper()
	rig := newRig(t, options...)
	rig.Deploy(flow)
	rig.Start()
	return rig
}

// pass sends one FlowFile and gives the one that succeeds.
func pass(rig *flowtest.Rig, content string, attributes ...string) flowtest.File {
	rig.Send("in", content, attributes...)
	return rig.Receive("success", 1)[0]
}

// quarantineReason waits until the one bad input is set aside.
func quarantineReason(t *testing.T, rig *flowtest.Rig) (reason string) {
	t.Helper()
	queue, err := rig.Flow.Queue("input", true)
	require.NoError(t, err)
	rig.Await("a quarantined FlowFile", func() bool {
		files, _, err := queue.List("", 1)
		require.NoError(t, err)
		if len(files) > 0 {
			reason = files[0].Quarantine.Reason
		}
		return reason != ""
	})
	return reason
}

// send queues FlowFiles together, so that they meet in one batch.
func send(rig *flowtest.Rig, contents ...string) {
	files := make([]flowtest.File, len(contents))
	for i, content := range contents {
		files[i].Content = content
	}
	rig.SendAll("in", files...)
}
