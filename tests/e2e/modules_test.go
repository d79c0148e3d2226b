package e2e

import (
	"fmt"
	"net/http"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/tests/internal/harness"
)

const misbehave = "type: Misbehave, module: misbehave, penaltyDuration: 10 ms"

// serveWithNeighbour starts a server that has the misbehaving module, and a sound flow, "neighbour".
func serveWithNeighbour(t *testing.T, flags ...string) server {
	s := newShell(t).serve(flags...)
	s.upload("upper", upperModule(t))
	s.upload("misbehave", testguests.Misbehaving(t))
	s.run("neighbour", through("type: Upper, module: upper"))
	return s
}

func (s server) assertNeighbourWorks() {
	s.t.Helper()
	s.send("neighbour", "still here")
	assert.Equal(s.t, "STILL HERE", s.receive("neighbour"))
}

func TestMisdeedsEndInNamedErrorsWhileOthersGoOn(t *testing.T) {
	s := serveWithNeighbour(t, "--max-trigger-time", "1s", "--max-instance-memory", "24MiB", "--max-traps", "2")
	for misdeed, words := range map[string][]string{
		"loop":    {"time limit"},
		"recurse": {"time limit", "fibonacci"},
		"hog":     {"memory limit", "24 MiB"},
		"panic":   {"panic", "bad price", "parsePrice"},
	} {
		s.run(misdeed, through(misbehave))
		s.send(misdeed, "before", misdeed, "after")
		s.await(misdeed, func(status engine.Status) bool {
			s.assertNeighbourWorks()
			return status.Quarantined == 1
		})
		assert.ElementsMatch(t, []string{"before", "after"}, []string{s.receive(misdeed), s.receive(misdeed)})

		page, err := s.Flow(misdeed).Queue("in->step", true).List(t.Context(), "", 10)
		require.NoError(t, err)
		require.Len(t, page.FlowFiles, 1)
		culprit := page.FlowFiles[0]
		assertContainsAll(t, culprit.Quarantine.Reason+culprit.Quarantine.Stack, words...)
		assert.Contains(t, s.Output(), culprit.UUID, "the log names the FlowFile")
	}
}

// The time limit is out of reach, so only the stop can end the loops.
func TestLoopsOnEveryCoreLeaveTheServerInControl(t *testing.T) {
	s := serveWithNeighbour(t, "--max-trigger-time", "1h")
	loops := min(runtime.NumCPU(), 16)
	for i := range loops {
		name := fmt.Sprint("loop", i)
		s.run(name, through(misbehave))
		s.send(name, "loop")
		s.await(name, func(status engine.Status) bool { return status.Connections[0].InFlight == 1 })
	}
	s.assertNeighbourWorks()
	for i := range loops {
		name := fmt.Sprint("loop", i)
		_, err := s.Flow(name).Stop(t.Context(), "")
		require.NoError(t, err)
		status := s.await(name, func(status engine.Status) bool { return node(status, "step").ActiveTasks == 0 })
		assert.EqualValues(t, 1, status.Queued, "the input goes back")
		assert.Zero(t, node(status, "step").Failures, "a stop is not a trap")
	}
}

func TestBadUploadsAreRefusedAndTheRunningVersionStays(t *testing.T) {
	s, upper := newShell(t).serve(), upperModule(t)
	s.upload("upper", upper)
	s.run("neighbour", through("type: Upper, module: upper"))
	const importsNope = "\x00asm\x01\x00\x00\x00" + "\x01\x04\x01\x60\x00\x00" + "\x02\x0d\x01\x04host\x04nope\x00\x00"
	for reason, upload := range map[string][]byte{
		`host\.nope`:          []byte(importsNope),
		`not .*WebAssembly`:   []byte("Dear server,\nplease run this.\n"),
		`truncated|cut short`: upper[:len(upper)/2],
	} {
		_, err := s.PutModule(t.Context(), "upper", upload)
		var refusal *client.Error
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, http.StatusUnprocessableEntity, refusal.Status)
		assert.Regexp(t, reason, refusal.Detail)
		s.assertNeighbourWorks()
	}
}

func TestARestartCompilesNothing(t *testing.T) {
	const modules, noCompilations = 10, "\nweir_sandbox_compilations_total 0\n"
	sh, wasm := newShell(t), testguests.BuildC(t, "guests/examples/upper-c/upper.c")
	s := sh.serve()
	for i := range modules {
		name := fmt.Sprint("upper", i)
		s.upload(name, harness.Variant(wasm, byte(i)))
		s.run(name, through("type: Upper, module: "+name))
	}
	require.NotContains(t, s.metrics(), noCompilations)
	require.NoError(t, s.Stop(syscall.SIGTERM))

	s = sh.serve()
	for i := range modules {
		s.send(fmt.Sprint("upper", i), "again")
		assert.Equal(t, "AGAIN", s.receive(fmt.Sprint("upper", i)))
	}
	assert.Contains(t, s.metrics(), noCompilations)
}
