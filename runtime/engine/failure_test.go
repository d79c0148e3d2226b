package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestOneBadFlowFileBacksOffAndIsQuarantinedWhileItsNeighboursPass(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("", "ok1"), doing("write:changed panic", "bad"), doing("", "ok2"))
	require.Equal(t, []string{"ok1", "ok2"}, r.received("out", 2))
	for range 2 {
		require.Equal(t, 30*time.Second, r.awaitState("probe", engine.StatePenalized).Until.Sub(r.clock.Now()))
		r.Restart() // the count of tries is stored
		r.clock.Advance(30 * time.Second)
	}
	file := r.awaitQuarantine(1)[0]
	require.Contains(t, file.Quarantine.Reason, "panic: asked to")
	require.Contains(t, file.Quarantine.Stack, "main.act")
	require.Contains(t, r.Logs(), file.UUID)
	require.Empty(t, r.Drain("out"))

	r.Deploy(probeFlow("properties: {Do: read}", ""))
	count, err := r.queue("queue", true).Requeue(file.UUID)
	require.NoError(t, err)
	require.EqualValues(t, 1, count)
	cured := r.Receive("out", 1)[0]
	require.Equal(t, "bad", cured.Content)
	require.Equal(t, file.Attributes, cured.Attributes)
}

const misbehavingFlow = `
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors: [{name: guest, type: Misbehave, module: bad, penaltyDuration: 0s}]
connections: [{name: queue, from: in, to: guest}, {from: guest, relationships: [success], to: out}]`

func TestEachMisdeedEndsInANamedErrorAndLaterFlowFilesProceed(t *testing.T) {
	r := newRig(t, flowtest.WithModule("bad", testguests.Misbehaving(t)), flowtest.WithEngineLimits(engine.Limits{Traps: 2}),
		flowtest.WithSandboxLimits(sandbox.Limits{CallTime: time.Second, InstanceMemory: 32 << 20}))
	r.run(misbehavingFlow)
	for i, c := range [][2]string{
		{"loop", "time limit"}, {"recurse", "time limit"}, {"deep", "stack overflow"}, {"hog", "memory limit"},
		{"panic", "bad price (in main.parsePrice"}, {"undeclared", `"nope" is not one of the processor's relationships`},
		{"length", "outside"}, {"forget", "had not been transferred"},
	} {
		r.SendAll("in", flowtest.File{Content: c[0]})
		require.Contains(t, r.awaitQuarantine(int64(i + 1))[i].Quarantine.Reason, c[1], c[0])
		r.Send("in", "after "+c[0])
		require.Equal(t, []string{"after " + c[0]}, r.received("out", 1))
	}
}

func TestALeakingModuleIsRecycledWithoutLoss(t *testing.T) {
	r := newRig(t, flowtest.WithModule("bad", testguests.Misbehaving(t)), flowtest.WithSandboxLimits(sandbox.Limits{InstanceMemory: 32 << 20}))
	r.run(misbehavingFlow)
	files := make([]flowtest.File, 200)
	for i := range files {
		files[i].Content = "leak"
	}
	r.SendAll("in", files...)
	require.Len(t, r.Receive("out", len(files)), len(files))
	require.Zero(t, r.Status().Quarantined+r.Status().Queued)
}

func TestReadingTheSameContentAgainEarnsNoMoreTime(t *testing.T) {
	r := newRig(t, flowtest.WithEngineLimits(engine.Limits{Traps: 1}), flowtest.WithSandboxLimits(sandbox.Limits{CallTime: 500 * time.Millisecond}))
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("reread", strings.Repeat("x", 100<<10)))
	require.Contains(t, r.awaitQuarantine(1)[0].Quarantine.Reason, "time limit")
}

func TestAStopEndsARunawayTriggerAndBlamesNobody(t *testing.T) {
	r := newRig(t, flowtest.WithModule("bad", testguests.Misbehaving(t)), flowtest.WithEngineLimits(engine.Limits{Traps: 1}),
		flowtest.WithSandboxLimits(sandbox.Limits{CallTime: time.Hour}))
	r.run(misbehavingFlow)
	r.Send("in", "loop")
	r.Await("the trigger", func() bool { return r.connection("queue").InFlight == 1 })
	require.NoError(t, r.Flow.Stop(""))
	queue := r.connection("queue")
	require.Equal(t, engine.Traffic{Count: 1, Bytes: 4}, queue.Queued)
	require.Zero(t, queue.Penalized+queue.InFlight+queue.Held+queue.Quarantined.Count)
	require.Zero(t, r.Node("guest").Failures)
}

func TestAStopLetsAShortTriggerCommit(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("sleep:50", "x"))
	r.Await("the trigger", func() bool { return r.Node("probe").Triggers > 0 })
	r.Restart()
	require.EqualValues(t, 1, r.connection("result").Queued.Count)
}

func TestAFailureAfterAYieldIsNotTheFlowFilesFault(t *testing.T) {
	r := newTimedRig(t, flowtest.WithEngineLimits(engine.Limits{Traps: 1}))
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("yield fail", "x"))
	for range 3 {
		r.awaitState("probe", engine.StateYielded)
		require.Zero(t, r.connection("queue").Penalized+r.Status().Quarantined)
		r.clock.Advance(time.Second)
	}
}

func TestAFailureNamesTheYieldThatWasAskedFor(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("rest:7 fail", "x"))
	r.Await("a bulletin", func() bool { return len(r.Node("probe").Bulletins) > 0 })
	require.Contains(t, r.Node("probe").Bulletins[0].Message, "it yields for 7s")
}

func TestAFullQuarantineHoldsTheProcessor(t *testing.T) {
	r := newRig(t, flowtest.WithEngineLimits(engine.Limits{Traps: 1, Quarantined: 2}))
	r.run(probeFlow("", "backPressure: {count: 2}"))
	r.SendAll("in", doing("fail", ""), doing("fail", ""))
	require.Equal(t, "queue", r.awaitState("probe", engine.StateHeld).Connection)
	r.Send("in", "waits") // the quarantine exerts no back pressure
	require.Empty(t, r.Drain("out"))
	_, err := r.queue("queue", true).Drop("")
	require.NoError(t, err)
	require.Equal(t, []string{"waits"}, r.received("out", 1))
}

func TestABinThatKeepsCrashingItsProcessorIsQuarantined(t *testing.T) {
	r := newTimedRig(t)
	r.run(strings.Replace(misbehavingFlow, "Misbehave, module: bad", "BinCrasher, module: probe", 1))
	r.SendAll("in", numbered(3)...)
	for _, pause := range []time.Duration{time.Second, 2 * time.Second} {
		require.Equal(t, pause, r.awaitState("guest", engine.StateHeld).Until.Sub(r.clock.Now()))
		require.EqualValues(t, 3, r.connection("queue").Held)
		r.clock.Advance(pause)
	}
	require.Contains(t, r.awaitQuarantine(3)[2].Quarantine.Reason, "cannot merge")
	r.Await("the bin to be gone", func() bool { return r.connection("queue").Held == 0 })
}

func TestAFullQuotaSlowsAFlowAndLosesNothing(t *testing.T) {
	r := newRig(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: 4 << 20}))
	r.run(probeFlow("", ""))
	content, accepted := strings.Repeat("x", 100<<10), 0
	for ; ; accepted++ {
		if _, err := r.trySend("", content); err != nil {
			require.ErrorIs(t, err, engine.ErrStorageFull)
			break
		}
	}
	require.InDelta(t, 32, accepted, 1)
	require.Len(t, r.Receive("out", accepted), accepted)
	r.Await("room", func() bool {
		_, err := r.trySend("", content)
		return err == nil
	})
}

func TestAProcessorThatMultipliesItsInputStopsAtTheQuota(t *testing.T) {
	const quota = 2 << 20
	r := newRig(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: quota}))
	r.run(`
inputPorts: [{name: in}]
processors: [{name: probe, type: Probe, module: probe, autoTerminate: [failure], properties: {Do: "fork:1"}}]
connections: [{from: in, to: probe}, {from: probe, relationships: [success], to: probe}]`)
	r.Send("in", "")
	require.Contains(t, r.awaitState("probe", engine.StateHeld).Reason, "disk quota")
	require.Less(t, r.Tenant.Usage().DiskBytes, int64(quota*13/10))
	require.Zero(t, r.Status().Quarantined)
}
