package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestAPenalizedFlowFileCostsNoTriggersAndReturnsOnTime(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("penaltyDuration: 5s", ""))
	r.SendAll("in", doing("rollback", "x"))
	due := r.clock.Now().Add(5 * time.Second)
	require.True(t, due.Equal(r.awaitState("probe", engine.StatePenalized).Until))
	r.Restart()
	require.True(t, due.Equal(r.list("queue", false)[0].PenaltyExpiresAt), "a penalty survives a restart")

	r.clock.Advance(5*time.Second - time.Nanosecond)
	require.Zero(t, r.awaitState("probe", engine.StatePenalized).Triggers)
	r.clock.Advance(time.Nanosecond)
	require.EqualValues(t, 1, r.awaitState("probe", engine.StatePenalized).Triggers)
}

func TestAPenaltyTravelsToTheNextQueueAndCanBeLifted(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("penalize", "1"), doing("penalize", "2"), doing("", "3"))
	require.Equal(t, []string{"3"}, r.received("out", 1))
	_, err := r.queue("result", false).Requeue(r.list("result", false)[1].UUID)
	require.NoError(t, err)
	require.Equal(t, []string{"2"}, flowtest.Contents(r.Drain("out")))
	r.clock.Advance(30 * time.Second)
	require.Equal(t, []string{"1"}, r.received("out", 1))
}

func TestAYieldRestsAllTasksEvenThroughAStop(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("yieldDuration: 5 min, concurrentTasks: 3", ""))
	r.SendAll("in", doing("yield", "1"))
	require.Equal(t, []string{"1"}, r.received("out", 1))
	r.Send("in", "2")
	require.NoError(t, r.Flow.Stop("probe"))
	require.NoError(t, r.Flow.Start("probe"))
	require.Equal(t, 5*time.Minute, r.awaitState("probe", engine.StateYielded).Until.Sub(r.clock.Now()))
	require.Empty(t, r.Drain("out"))
	r.clock.Advance(5 * time.Minute)
	require.Equal(t, []string{"2"}, r.received("out", 1))
}

func generatorFlow(settings string) string {
	return `
outputPorts: [{name: out}]
processors: [{name: generate, type: GenerateFlowFile, ` + settings + `}]
connections: [{name: queue, from: generate, relationships: [success], to: out, backPressure: {count: 5}}]`
}

// awaitRest waits until a generator has made a total, and returns how long it then rests.
func (r *rig) awaitRest(total int64) (rest time.Duration) {
	r.t.Helper()
	r.Await("the generator to rest", func() bool {
		status := r.Node("generate")
		rest = status.Until.Sub(r.clock.Now())
		return status.Out.Count == total && status.State == engine.StateIdle
	})
	return rest
}

func TestEachTaskOfATimerFiresOncePerPeriod(t *testing.T) {
	r := newTimedRig(t)
	r.run(generatorFlow("concurrentTasks: 2, schedule: {period: 10s}"))
	require.Equal(t, 10*time.Second, r.awaitRest(2))
	r.clock.Advance(10 * time.Second)
	require.Equal(t, 10*time.Second, r.awaitRest(4))
}

func TestCronFiresOnTimeAndMakesUpNothing(t *testing.T) {
	r := newTimedRig(t)
	r.run(generatorFlow(`schedule: {strategy: cron, cron: "0 30 * * * ?", timeZone: UTC}`))
	require.Equal(t, 30*time.Minute, r.awaitRest(0))
	r.clock.Advance(30 * time.Minute)
	require.Equal(t, time.Hour, r.awaitRest(1))
	r.clock.Advance(3*time.Hour + 10*time.Minute)
	require.Equal(t, 50*time.Minute, r.awaitRest(2))
}

func TestAPeriodLetsOneFlowFileThroughAtATime(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("schedule: {period: 1s}", ""))
	r.SendAll("in", numbered(3)...)
	for i := range 3 {
		require.Equal(t, []string{fmt.Sprint(i)}, r.received("out", 1))
		r.awaitState("probe", engine.StateIdle)
		require.Empty(t, r.Drain("out"))
		r.clock.Advance(time.Second)
	}
}

func TestBackPressureStopsASourceAtTheThresholdUntilThereIsRoom(t *testing.T) {
	r := newRig(t)
	r.run(generatorFlow("schedule: {period: 0s}"))
	status := r.awaitState("generate", engine.StateBackPressured)
	require.Equal(t, "queue", status.Connection)
	require.EqualValues(t, 5, r.connection("queue").Queued.Count)
	require.Len(t, r.Receive("out", 20), 20)
}

func TestRunOnceTakesOneFlowFileThroughAStoppedProcessor(t *testing.T) {
	r := newRig(t)
	r.Deploy(probeFlow("", ""))
	require.ErrorContains(t, r.Flow.RunOnce(t.Context(), "probe"), "nothing to do")
	r.SendAll("in", numbered(2)...)
	require.NoError(t, r.Flow.RunOnce(t.Context(), "probe"))
	require.Equal(t, []string{"0"}, flowtest.Contents(r.Drain("out")))
	require.Equal(t, engine.StateStopped, r.Node("probe").State)
	r.Start()
	require.ErrorIs(t, r.Flow.RunOnce(t.Context(), "probe"), engine.ErrConflict)
}

func TestWhatWasStartedAndStoppedStaysSoAfterARestart(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("", ""))
	r.Restart()
	r.awaitState("probe", engine.StateIdle)
	require.NoError(t, r.Flow.Stop("probe"))
	require.NoError(t, r.Flow.Stop("in"))
	r.PowerCut(nil)
	require.Equal(t, engine.StateStopped, r.Node("probe").State)
	_, err := r.trySend("", "")
	require.ErrorIs(t, err, engine.ErrConflict)
	require.ErrorIs(t, r.Flow.Start("nobody"), engine.ErrNotFound)

	r.run(probeFlow("enabled: false", ""))
	require.Equal(t, engine.StateDisabled, r.Node("probe").State)
	require.ErrorContains(t, r.Flow.Start("probe"), "disabled")
}

const cycleFlow = `
inputPorts: [{name: in}, {name: side}]
outputPorts: [{name: out}]
processors:
  - {name: a, type: UpdateAttribute, properties: {laps: "${laps:replaceNull(0):plus(1)}"}}
  - {name: b, type: RouteOnAttribute, properties: {done: "${laps:ge(20)}"}}
connections:
  - {from: in, to: a}
  - {name: there, from: a, relationships: [success], to: b, backPressure: {count: %[1]d}}
  - {name: back, from: b, relationships: [unmatched], to: a, backPressure: {count: %[1]d}}
  - {from: side, to: b}
  - {from: b, relationships: [done], to: out}`

func TestACycleOfTwoFullQueuesFinishes(t *testing.T) {
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		r := newRig(t, way)
		r.Deploy(fmt.Sprintf(cycleFlow, 1000))
		r.SendAll("in", numbered(50)...)
		require.NoError(t, r.Flow.Start("a"))
		r.Await("the first queue to fill", func() bool { return r.connection("there").Queued.Count == 50 })
		require.NoError(t, r.Flow.Stop("a"))
		r.SendAll("side", numbered(50)...)
		for r.connection("back").Queued.Count < 30 {
			require.NoError(t, r.Flow.RunOnce(t.Context(), "b"))
		}
		r.Deploy(fmt.Sprintf(cycleFlow, 10))
		require.True(t, r.connection("there").Full && r.connection("back").Full)

		r.SendAll("in", numbered(500)...)
		r.RunUntilIdle()
		require.Len(t, r.Drain("out"), 600)
	})
}

func TestAFullLoopPassesBackPressureUpstream(t *testing.T) {
	r := newTimedRig(t)
	r.run(`
inputPorts: [{name: in}]
funnels: [{name: funnel}]
processors: [{name: probe, type: Probe, module: probe, autoTerminate: [success], properties: {Do: penalize failure}}]
connections:
  - {name: queue, from: in, to: probe}
  - {name: loop, from: probe, relationships: [failure], to: funnel, backPressure: {count: 10}}
  - {from: funnel, to: probe, backPressure: {count: 10}}`)
	r.SendAll("in", numbered(1000)...)
	for range 5 {
		r.Await("the loop to settle", func() bool {
			return r.connection("loop").Penalized >= 10 && r.Node("probe").State == engine.StateBackPressured
		})
		r.clock.Advance(30 * time.Second)
	}
	require.Greater(t, r.connection("queue").Queued.Count, int64(900))
}

func TestALoopedFailureDoesNotStarveOtherInput(t *testing.T) {
	r := newTimedRig(t)
	r.run(`
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors: [{name: probe, type: Probe, module: probe}]
connections:
  - {from: in, to: probe}
  - {from: probe, relationships: [failure], to: probe}
  - {from: probe, relationships: [success], to: out}`)
	r.SendAll("in", doing("yield failure", "bad"))
	for range 2 {
		r.awaitState("probe", engine.StateYielded)
		r.Send("in", "good")
		r.clock.Advance(time.Second)
		require.Equal(t, []string{"good"}, r.received("out", 1))
		r.clock.Advance(time.Second)
	}
}
