package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

// groupFlow has a probe in the group "g", whose two ports lead to out and failed.
func groupFlow(group, processor string) string {
	return `
inputPorts: [{name: in}]
outputPorts: [{name: out}, {name: failed}]
connections: [{name: outside, from: in, to: g/enter}, {from: g/good, to: out}, {from: g/bad, to: failed}]
groups:
  - {name: g, ` + group + `,
     inputPorts: [{name: enter}], outputPorts: [{name: good}, {name: bad}],
     processors: [{name: probe, type: Probe, module: probe, ` + processor + `}],
     connections: [{id: inside, from: enter, to: probe},
                   {id: exit, from: probe, relationships: [success], to: good, backPressure: {count: 2}},
                   {from: probe, relationships: [failure], to: bad}]}`
}

func TestAGroupCanBeStartedStoppedAndRunOnceAsAWhole(t *testing.T) {
	r := newRig(t)
	r.Deploy(groupFlow("comments: plain", ""))
	r.SendAll("in", numbered(50)...)
	require.NoError(t, r.Flow.RunOnce(t.Context(), "g"))
	require.Equal(t, []string{"0"}, flowtest.Contents(r.Drain("out")))
	require.NoError(t, r.Flow.Start("g"))
	require.Equal(t, flowtest.Contents(numbered(50)[1:]), r.received("out", 49))
	require.NoError(t, r.Flow.Stop("g"))
	require.Equal(t, engine.StateStopped, r.Node("g/probe").State)
}

func TestANewMemberOfAGroupRunsOnlyIfTheGroupDoes(t *testing.T) {
	r := newRig(t)
	withMember := func(name string) string {
		return groupFlow("groups: [{name: h, processors: [{name: "+name+", type: GenerateFlowFile, autoTerminate: success}]}]", "")
	}
	r.run(groupFlow("comments: plain", ""))
	require.NoError(t, r.Flow.Stop("g"))
	r.Deploy(withMember("first"))
	require.Equal(t, engine.StateStopped, r.Node("g/h/first").State)

	require.NoError(t, r.Flow.Start("h"))
	r.Restart()
	r.Deploy(withMember("second"))
	r.awaitState("g/h/second", engine.StateIdle)
	require.Equal(t, engine.StateStopped, r.Node("g/probe").State)

	require.NoError(t, r.Flow.Stop("g"))
	require.Equal(t, engine.StateStopped, r.Node("g/h/second").State)
	require.ErrorContains(t, r.Flow.Start("g/prob"), `did you mean "g/probe"?`)
}

func TestAGroupAdmitsOneFlowFileAtATimeAndReleasesItsBatchWhole(t *testing.T) {
	r := newRig(t)
	r.run(groupFlow("flowFileConcurrency: singleFlowFile, outboundPolicy: batch", ""))
	require.NoError(t, r.Flow.Stop("g/probe"))
	r.SendAll("in", doing("fork:5 failure", "first"), doing("", "second"))
	r.awaitState("g/enter", engine.StateHeld)
	require.EqualValues(t, 1, r.connection("inside").Queued.Count)

	require.NoError(t, r.Flow.Start("probe"))
	files := r.Receive("out", 6)
	require.Subset(t, files[0].Attributes, map[string]string{"batch.output.good": "5", "batch.output.bad": "1"})
	require.Subset(t, r.Receive("failed", 1)[0].Attributes, map[string]string{"batch.output.good": "5"})
	require.Subset(t, files[5].Attributes, map[string]string{"batch.output.good": "1", "batch.output.bad": "0"})
}

func TestABatchLeavesOnlyWhenAllOfItIsDone(t *testing.T) {
	r := newTimedRig(t)
	r.run(groupFlow("flowFileConcurrency: singleBatch, outboundPolicy: batch", "retry: {relationships: [failure], count: 1}"))
	r.SendAll("in", append(numbered(3000), doing("failure", "slow"))...)
	r.Await("all but one", func() bool { return r.connection("exit").Queued.Count == 3000 })
	r.awaitState("g/probe", engine.StatePenalized)
	r.Send("in", "next")
	r.awaitState("g/enter", engine.StateHeld)
	require.Empty(t, r.Drain("out"))

	r.clock.Advance(30 * time.Second)
	require.Equal(t, append(flowtest.Contents(numbered(3000)), "next"), r.received("out", 3001))
}

func TestAGroupCapsItsTasks(t *testing.T) {
	r := newRig(t)
	r.run(groupFlow("maxTasks: 2", "concurrentTasks: 6, properties: {Do: 'sleep:60 remove'}"))
	r.SendAll("in", numbered(12)...)
	most := 0
	r.Await("the work", func() bool {
		status := r.Node("g/probe")
		most = max(most, status.ActiveTasks)
		return status.In.Count == 12
	})
	require.Equal(t, 2, most)
}

func TestAGroupsRunSchedulePacesItsProcessors(t *testing.T) {
	r := newTimedRig(t)
	r.run(groupFlow("runSchedule: 7 sec", ""))
	r.SendAll("in", numbered(2)...)
	r.Receive("out", 1)
	require.Equal(t, 7*time.Second, r.awaitState("g/probe", engine.StateIdle).Until.Sub(r.clock.Now()))
}

func TestPenalizeNoCompletionHoldsAProcessorThatTraps(t *testing.T) {
	r := newTimedRig(t, flowtest.WithEngineLimits(engine.Limits{Traps: 1}))
	r.run(groupFlow("penalizeNoCompletion: true", "penaltyDuration: 20s"))
	r.SendAll("in", doing("panic", ""))
	require.Equal(t, 20*time.Second, r.awaitState("g/probe", engine.StateHeld).Until.Sub(r.clock.Now()))
	r.Send("in", "waits")
	r.Await("it to arrive", func() bool { return r.connection("inside").Queued.Count == 1 })
	require.Empty(t, r.Drain("out"))
	r.clock.Advance(20 * time.Second)
	require.Equal(t, []string{"waits"}, r.received("out", 1))
}
