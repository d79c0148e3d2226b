package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestUntilIdleFiresGeneratorsOnceAndDrainsMergesUpstreamFirst(t *testing.T) {
	r := newRig(t)
	r.Deploy(`
outputPorts: [{name: out}]
processors:
  - {name: second, type: MergeContent, autoTerminate: [original, failure], properties: {Minimum Number of Entries: 100, Max Bin Age: 1 hour}}
  - {name: first, type: MergeContent, autoTerminate: [original, failure], properties: {Minimum Number of Entries: 2, Maximum Number of Entries: 2}}
  - {name: delay, type: Probe, module: probe, penaltyDuration: 50ms, autoTerminate: [failure], properties: {Do: penalize}}
  - {name: generate, type: GenerateFlowFile, concurrentTasks: 3, schedule: {period: 0s}, properties: {Custom Text: x, Batch Size: 5}}
connections:
  - {from: generate, relationships: [success], to: delay}
  - {from: delay, relationships: [success], to: first}
  - {from: first, relationships: [merged], to: second}
  - {from: second, relationships: [merged], to: out}`)
	r.RunUntilIdle()
	require.Equal(t, []string{"xxxxx"}, flowtest.Contents(r.Drain("out")))
	require.False(t, r.Status().Running)
}

func TestUntilIdleNamesWhatIsStuckOrQuarantined(t *testing.T) {
	r := newRig(t)
	r.Deploy(probeFlow("penaltyDuration: 1ms", ""))
	r.SendAll("in", doing("panic", ""), doing("skip", ""), doing("", ""))
	var stuck *engine.StuckError
	require.ErrorAs(t, r.Flow.RunUntilIdle(t.Context()), &stuck)
	require.Len(t, stuck.Reasons, 2)
	require.Contains(t, stuck.Reasons[0], "asked to")
	require.Contains(t, stuck.Reasons[1], `connection "queue" has 1 FlowFile that "probe" does not take`)
}

func TestUntilIdleGivesUpWithItsContext(t *testing.T) {
	r := newRig(t)
	r.Deploy(probeFlow("penaltyDuration: 1 hour", ""))
	r.SendAll("in", doing("rollback", ""))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, r.Flow.RunUntilIdle(ctx), context.DeadlineExceeded)
}
