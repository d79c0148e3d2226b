package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
)

const (
	passOn = "type: UpdateAttribute"
	ticker = `
processors:
  - {name: tick, type: GenerateFlowFile, schedule: 10 ms}
  - {name: say, type: LogMessage, properties: {Log Message: "tock\e[2J"}, autoTerminate: [success]}
connections:
  - {from: tick, relationships: [success], to: say}
`
)

func TestRunNeedsOnlyTheBinaryTheFlowAndItsModules(t *testing.T) {
	sh := newShell(t)
	sh.write("flows/upper.wasm", string(upperModule(t)))
	sh.write("flows/flow.yaml", `
parameters: {out: ./elsewhere}
processors:
  - {name: get, type: GetFile, properties: {Input Directory: in}}
  - {name: upper, type: Upper, module: upper}
  - {name: put, type: PutFile, properties: {Directory: "#{out}"}, autoTerminate: [success, failure]}
connections:
  - {from: get, relationships: [success], to: upper}
  - {from: upper, relationships: [success], to: put}
`)
	sh.write("in/a.txt", "quiet")
	command := sh.command(weir, "run", "flows/flow.yaml", "--until-idle", "--param", "out=result")
	command.Env = []string{} // no tools, no home directory and no cache
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, "QUIET", sh.read("result/a.txt"))
	assert.Regexp(t, `upper +Upper +1 \(5 B\) +1 \(5 B\)`, string(output))
	assert.Contains(t, string(output), "0 queued and 0 quarantined")
}

func TestRunKeepsQueuedDataUnlessForced(t *testing.T) {
	sh := newShell(t)
	sh.write("a.txt", "a")
	sh.write("flow.yaml", "name: first\n"+through(passOn))
	assert.Contains(t, sh.weir("run", "flow.yaml", "--until-idle", "--send", "in=a.txt"), "1 queued")

	sh.write("flow.yaml", "name: renamed\n"+through(passOn))
	assert.Equal(t, "a", sh.weir("run", sh.path("flow.yaml"), "--until-idle", "--receive", "out"))
	assert.Contains(t, sh.weir("run", "./flow.yaml", "--until-idle", "--send", "in=a.txt"), "1 queued")

	sh.write("flow.yaml", strings.ReplaceAll(through(passOn), "step", "other"))
	assertContainsAll(t, sh.fails("run", "flow.yaml", "--until-idle"), "step->out", "--force")
	assert.Contains(t, sh.weir("run", "flow.yaml", "--until-idle", "--force"), "0 queued")
}

func TestFlowsOfOneNameShareNoDefaultData(t *testing.T) {
	sh := newShell(t)
	for _, name := range []string{"one", "two"} {
		sh.write(name+"/flow.yaml", through(passOn))
		sh.stdin = name
		sh.weir("run", name+"/flow.yaml", "--until-idle", "--send", "in=-")
	}
	one := sh.start(weir, "run", "one/flow.yaml", "--receive", "out")
	sh.await(one, `(?m)^one$`)
	assert.Equal(t, "two", sh.weir("run", "two/flow.yaml", "--until-idle", "--receive", "out"))
	assert.Contains(t, sh.fails("run", "one/flow.yaml"), "in use")
}

func TestRunEndsGracefullyOnSignals(t *testing.T) {
	sh := newShell(t)
	sh.write("flow.yaml", ticker)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		running := sh.start(weir, "run", "flow.yaml")
		sh.await(running, "INFO say: tock")
		require.NoError(t, running.Stop(signal))
		assertContainsAll(t, running.Output(), "flow ran for", "tock␛[2J")
		assert.NotContains(t, running.Output(), "\x1b")
	}
}

func TestTimeoutFailsOnlyARunThatWasToEndWhenIdle(t *testing.T) {
	sh := newShell(t)
	sh.write("ticker.yaml", ticker)
	assert.Contains(t, sh.weir("run", "ticker.yaml", "--timeout", "100 ms"), "ticker ran for")

	sh.write("misbehave.wasm", string(testguests.Misbehaving(t)))
	sh.write("flow.yaml", through(misbehave))
	sh.stdin = "loop"
	assertContainsAll(t, sh.fails("run", "flow.yaml", "--until-idle", "--send", "in=-", "--timeout", "1s", "--max-trigger-time", "1h"),
		"the timeout of 1s passed", "1 queued")
}

func TestRunShowsAPanicAndOffersAWayOut(t *testing.T) {
	sh := newShell(t)
	sh.write("misbehave.wasm", string(testguests.Misbehaving(t)))
	sh.write("flow.yaml", through(misbehave))
	sh.write("order.json", "panic")
	assertContainsAll(t, sh.fails("run", "flow.yaml", "--until-idle", "--send", "in=order.json"),
		"Quarantined on in->step: order.json", "bad price", "parsePrice", "--quarantined retry")

	sh.write("flow.yaml", through(passOn))
	assert.Contains(t, sh.fails("run", "flow.yaml", "--until-idle"), "1 quarantined")
	assert.Equal(t, "panic", sh.weir("run", "flow.yaml", "--until-idle", "--quarantined", "retry", "--receive", "out"))

	sh.write("flow.yaml", through(misbehave))
	sh.fails("run", "flow.yaml", "--until-idle", "--send", "in=order.json")
	assert.Contains(t, sh.weir("run", "flow.yaml", "--until-idle", "--quarantined", "drop"), "0 queued and 0 quarantined")
}

func TestRunExplainsRootPorts(t *testing.T) {
	sh := newShell(t)
	sh.write("flow.yaml", through(passOn))
	sh.write("a.txt", "a")
	assert.Contains(t, sh.fails("run", "flow.yaml", "--send", "in=a.txt", "--receive", "nope"), `no root output port "nope"`)
	assert.Contains(t, sh.fails("run", "flow.yaml", "--send", "in=a.txt", "--send", "in=missing.txt"), "missing.txt")
	output, err := sh.command(weir, "run", "flow.yaml", "--until-idle").CombinedOutput()
	require.NoError(t, err)
	assertContainsAll(t, string(output), "--send in=FILE", "--receive out", "0 queued")
}

func TestRunCannotPickUpItsOwnStore(t *testing.T) {
	sh := newShell(t)
	sh.write("a.txt", "a")
	sh.write("weir-data/server/keys/admin-token", "secret")
	sh.write(".flow.yaml", `
outputPorts: [{name: out}]
processors: [{name: get, type: GetFile, properties: {Input Directory: ., Settle Time: 0 sec}}]
connections: [{from: get, relationships: [success], to: out}]
`)
	assert.Equal(t, "a", sh.weir("run", ".flow.yaml", "--until-idle", "--receive", "out"))
}
