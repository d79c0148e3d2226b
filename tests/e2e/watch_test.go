package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
)

// save writes a file as an editor does, with the time of now.
func (s *shell) save(name, content string) {
	s.t.Helper()
	s.write(name, content)
	require.NoError(s.t, os.Chtimes(s.path(name), time.Now(), time.Now()))
}

// counting makes numbered lines as fast as a step takes them.
func counting(step string) string {
	return `outputPorts: [{name: out}]
processors:
  - {name: make, type: GenerateFlowFile, schedule: 1 ms, properties: {Batch Size: 20}}
  - name: number
    type: UpdateAttribute
    properties: {Store State: Store state locally, Stateful Variables Initial Value: 0, n: "${getStateValue('n'):plus(1)}"}
    autoTerminate: [set state fail]
  - {name: write, type: ReplaceText, properties: {Replacement Strategy: Always Replace, Evaluation Mode: Entire text, Replacement Value: "<${n}:a>\n"}, autoTerminate: [failure]}
  - {name: step, ` + step + `}
connections:
  - {from: make, relationships: [success], to: number, backPressure: {count: 100}}
  - {from: number, relationships: [success], to: write, backPressure: {count: 100}}
  - {from: write, relationships: [success], to: step, backPressure: {count: 100}}
  - {from: step, relationships: [success], to: out}
`
}

func TestWatchSwapsUnderLoadAndSurvivesBadSaves(t *testing.T) {
	sh := newShell(t)
	testguests.BuildC(t, "guests/examples/upper-c/upper.c") // which skips the test without clang
	source, err := os.ReadFile(root + "/guests/examples/upper-c/upper.c")
	require.NoError(t, err)
	flow := counting("type: Upper, module: upper")
	sh.write("upper/upper.c", `#include "../shared.h"`+"\n"+string(source))
	sh.write("shared.h", "")
	sh.write("flow.yaml", flow)
	run := sh.start(weir, "run", "flow.yaml", "--watch", "--receive", "out")
	sh.await(run, `:A>`)

	sh.save("shared.h", "#error outside the folder")
	sh.await(run, `(?s)outside the folder.*The running version stays`)
	sh.save("upper/upper.c", string(source)+"oops")
	sh.await(run, `(?s)upper\.c:\d+.*oops.*The running version stays`)
	sh.save("upper/upper.c", strings.ReplaceAll(string(source), "'A'", "'B'"))
	running := sh.await(run, `step now runs (sha256:\w+)`)[1]
	assert.Contains(t, sh.weir("inspect", "upper", "--json"), running)
	sh.await(run, `:B>`)

	sh.save("flow.yaml", flow+"  - {from: nowhere")
	sh.await(run, `flow\.yaml:\d+: .*\n(?s:.*)The running version stays`)
	// The output port gets another connection, which takes its leases back.
	sh.save("flow.yaml", strings.NewReplacer(":a>", ":c>", ", autoTerminate: [failure]", "").Replace(flow)+"  - {from: write, relationships: [failure], to: out}\n")
	sh.await(run, `:D>`)
	require.NoError(t, run.Stop(syscall.SIGTERM))

	for i, match := range regexp.MustCompile(`<(\d+):\w>`).FindAllStringSubmatch(run.Output(), -1) {
		require.Equal(t, strconv.Itoa(i+1), match[1], "each line comes once, in order")
	}
}

func TestWatchTakesUpAScriptAndDropsNoQueue(t *testing.T) {
	sh := newShell(t)
	script := func(suffix string) string {
		return fmt.Sprintf("const file = session.get();\nif (file) { %s; session.transfer(file, REL_SUCCESS); }", suffix)
	}
	flow := through("type: ExecuteScript, properties: {Script File: step.js}, autoTerminate: [failure]")
	sh.write("step.js", script("throw new Error('not yet')"))
	sh.write("flow.yaml", flow)
	sh.write("a", "a")
	run := sh.start(weir, "run", "flow.yaml", "--watch", "--force", "--send", "in=a", "--max-traps", "1", "--quarantined", "retry")
	sh.await(run, `is quarantined`)
	sh.save("step.js", script("log.warn('version 2')"))
	sh.await(run, `version 2`)

	sh.save("flow.yaml", strings.Replace(flow, "{from: step,", "{name: other, from: step,", 1))
	sh.await(run, `The running version stays: the change would drop queued data`)
	require.NoError(t, run.Stop(syscall.SIGTERM))
	sh.write("flow.yaml", flow)
	assert.Equal(t, "a", sh.weir("run", "flow.yaml", "--until-idle", "--receive", "out"))
}
