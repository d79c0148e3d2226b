package engine_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

func TestFlowFilesKeepTheirOrderAndCoreAttributes(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("", ""))
	files := numbered(5000)
	files[0].Attributes = map[string]string{"uuid": "forged", "do": "set:uuid=forged set:a=b"}
	r.SendAll("in", files...)
	got := r.Receive("out", len(files))
	require.Equal(t, flowtest.Contents(files), flowtest.Contents(got))
	uuid := got[0].Attributes["uuid"]
	require.Len(t, uuid, 36)
	require.Equal(t, map[string]string{"uuid": uuid, "filename": uuid, "path": "./", "a": "b", "do": files[0].Attributes["do"]}, got[0].Attributes)
}

func TestARelationshipWithTwoConnectionsClones(t *testing.T) {
	r := newRig(t)
	r.run(`
inputPorts: [{name: in}]
outputPorts: [{name: a}, {name: b}]
processors: [{name: probe, type: Probe, module: probe, autoTerminate: [failure]}]
connections:
  - {from: in, to: probe}
  - {from: probe, relationships: [success], to: a}
  - {from: probe, relationships: [success], to: b}`)
	content := strings.Repeat("large ", 50_000)
	r.SendAll("in", doing("failure", "dropped"), doing("", content))
	a := r.Receive("a", 1)[0]
	r.Restart() // the content that they share must outlive the first
	b := r.Receive("b", 1)[0]
	require.Equal(t, []string{content, content}, []string{a.Content, b.Content})

	events, err := r.Tenant.Provenance().Events(t.Context(), b.Attributes["uuid"], 10)
	require.NoError(t, err)
	require.Equal(t, "CLONE", events[0].Type)
	require.Equal(t, []string{a.Attributes["uuid"]}, events[0].Parents)
	require.Zero(t, r.Status().Queued)
}

func TestProvenanceTellsAFlowFilesStory(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("properties: {Do: 'fork:2 write:new'}", ""))
	receipt, err := r.trySend("", "old")
	require.NoError(t, err)
	files := r.Receive("out", 3)
	events, err := r.Tenant.Provenance().Events(t.Context(), receipt.UUIDs[0], 10)
	require.NoError(t, err)
	var story []string
	for _, event := range events {
		story = append(story, event.Component+" "+event.Type)
	}
	require.Equal(t, []string{"in RECEIVE", "probe FORK", "probe CONTENT_MODIFIED", "out SEND", "out DROP"}, story)
	require.Contains(t, events[1].Children, files[0].Attributes["uuid"])
}

func TestStateIsNeverLostBetweenTasksAndIsUndoneWithItsSession(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("concurrentTasks: 4", ""))
	r.SendAll("in", doing("count fail", "bad"))
	for range 300 {
		r.SendAll("in", doing("count", ""))
	}
	counts := map[string]bool{}
	for _, file := range r.Receive("out", 300) {
		counts[file.Attributes["count"]] = true
	}
	require.Len(t, counts, 300)
	r.Await("the counter", func() bool { return r.Node("probe").Counters["counted"] == 300 })
	r.Restart()
	state, err := r.Flow.State("probe")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"count": "300"}, state)

	require.NoError(t, r.Flow.ClearState("probe"))
	r.SendAll("in", doing("count", ""))
	require.Equal(t, "1", r.Receive("out", 1)[0].Attributes["count"])
}

func TestSkippedFlowFilesKeepTheirPlaceWithoutABusyLoop(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("set:a=b skip", "1"), doing("", "2"), doing("skip", "3"))
	require.Equal(t, []string{"2"}, r.received("out", 1))
	require.LessOrEqual(t, r.awaitState("probe", engine.StateIdle).Triggers, int64(3))
	files := r.list("queue", false)
	require.Equal(t, []string{"set:a=b skip", "skip"}, []string{files[0].Attributes["do"], files[1].Attributes["do"]})
	require.NotContains(t, files[0].Attributes, "a")
}

func TestASlowSkipDoesNotHideTheInputsBehindIt(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("sleep:60 skip", "1"), doing("", "2"))
	require.Equal(t, []string{"2"}, r.received("out", 1))
}

func TestASessionLargerThanMemoryCommitsWholeOrNotAtAll(t *testing.T) {
	const children = 150_000
	r := newTimedRig(t)
	r.run(probeFlow("", ""))
	r.SendAll("in", doing("fork:"+strconv.Itoa(children)+" fail", ""))
	r.awaitState("probe", engine.StatePenalized)
	require.Zero(t, r.connection("result").Queued.Count)
	require.Less(t, r.Tenant.Usage().DiskBytes, int64(10_000))

	r.SendAll("in", doing("fork:"+strconv.Itoa(children)+" remove", ""))
	r.Await("the children", func() bool { return r.connection("result").Queued.Count > 0 })
	r.Restart()
	dropped, err := r.queue("result", false).Drop("")
	require.NoError(t, err)
	require.EqualValues(t, children, dropped)
}

func TestSessionLimitsAreNamed(t *testing.T) {
	limits := engine.Limits{Traps: 1, AttributeBytes: 10_000, SessionFlowFiles: 5000, SessionBytes: 1 << 20}
	r := newRig(t, flowtest.WithEngineLimits(limits))
	r.run(probeFlow("", ""))
	for i, c := range [][2]string{
		{"bloat:9000 set:more=" + strings.Repeat("x", 2000), "attributes of one FlowFile must not exceed"},
		{"fork:5001", "limit of 5000 new FlowFiles"},
		{"hoard", "limit of 1 MiB"},
		{"failure failure", "is not valid"},
		{"set:=blank", "must not be blank"},
	} {
		r.SendAll("in", doing(c[0], ""))
		require.Contains(t, r.awaitQuarantine(int64(i + 1))[i].Quarantine.Reason, c[1])
	}
	r.SendAll("in", doing("bloat:6000 bloat:6000 bloat:6001", "fits"))
	require.Equal(t, []string{"fits"}, r.received("out", 1))
}

func TestOnlyTheOperatorsOwnExpressionsReadTheEnvironment(t *testing.T) {
	t.Setenv("WEIR_TEST_VALUE", "visible")
	source := probeFlow("properties: {Do: 'set:authored=${WEIR_TEST_VALUE} eval:WEIR_TEST_VALUE'}", "")
	for want, options := range map[string][]flowtest.Option{
		"visible": nil,
		"":        {flowtest.WithTenant(engine.TenantConfig{Policy: host.Policy{}})},
	} {
		r := newRig(t, options...)
		r.run(source)
		r.Send("in", "")
		attributes := r.Receive("out", 1)[0].Attributes
		require.Equal(t, want, attributes["authored"])
		require.Empty(t, attributes["result"], "an uploaded module never can")
	}
}

func TestSecretsAreHiddenFromLogsBulletinsProvenanceAndQuarantine(t *testing.T) {
	r := newRig(t, flowtest.WithEngineLimits(engine.Limits{Traps: 1}))
	r.run(probeFlow("properties: {Password: hunter2}", ""))
	r.SendAll("in", doing("leak", ""))
	events, err := r.Tenant.Provenance().Events(t.Context(), r.Receive("out", 1)[0].Attributes["uuid"], 10)
	require.NoError(t, err)
	require.Equal(t, "ftp://user:********@host", events[1].Details)
	r.SendAll("in", doing("fail", ""))
	require.Equal(t, "failed with ********", r.awaitQuarantine(1)[0].Quarantine.Reason)
	require.Equal(t, "the password is ********", r.Node("probe").Bulletins[0].Message)
	require.NotContains(t, r.Logs(), "hunter2")
}

func TestRetryUndoesAFamilyWithDoublingPenalties(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("penaltyDuration: 10s, retry: {relationships: [failure], count: 3, maxBackoff: 25s}", ""))
	r.SendAll("in", doing("fork:1 write:changed failure", "original"), doing("", "neighbour"))
	require.Equal(t, []string{"neighbour"}, r.received("out", 1))
	for attempt, delay := range []time.Duration{10 * time.Second, 20 * time.Second, 25 * time.Second} {
		r.Await("the retry", func() bool {
			files := r.list("queue", false)
			return len(files) == 1 && files[0].Attributes["retryCount.probe"] == strconv.Itoa(attempt+1)
		})
		file := r.list("queue", false)[0]
		require.Equal(t, delay, file.PenaltyExpiresAt.Sub(r.clock.Now()))
		require.EqualValues(t, len("original"), file.Size)
		require.Empty(t, r.Drain("out"), "the child is undone with its parent")
		r.clock.Advance(delay)
	}
	failed := r.Receive("failed", 1)[0]
	require.Equal(t, "changed", failed.Content)
	require.NotContains(t, failed.Attributes, "retryCount.probe")
	require.NotContains(t, r.Receive("out", 1)[0].Attributes, "retryCount.probe")
}

func TestRetryCanYieldTheProcessorInstead(t *testing.T) {
	r := newTimedRig(t)
	r.run(probeFlow("yieldDuration: 3s, retry: {relationships: [failure], count: 2, backoff: yield}", ""))
	r.SendAll("in", doing("failure", "x"))
	for _, delay := range []time.Duration{3 * time.Second, 6 * time.Second} {
		require.Equal(t, delay, r.awaitState("probe", engine.StateYielded).Until.Sub(r.clock.Now()))
		require.Zero(t, r.connection("queue").Penalized)
		r.clock.Advance(delay)
	}
	require.Equal(t, []string{"x"}, r.received("failed", 1))
}
