package engine_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
)

const splitAndMerge = `
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors:
  - {name: split, type: SplitText, properties: {Line Split Count: 1}, autoTerminate: [original, failure]}
  - {id: t1, name: tag, type: UpdateAttribute, properties: {filename: "part-${fragment.index}", Delete Attributes Expression: gone}}
  - {name: merge, type: MergeContent, properties: {Merge Strategy: Defragment}, autoTerminate: [original, failure]}
connections:
  - {name: whole, from: in, to: split}
  - {name: parts, from: split, relationships: [splits], to: tag}
  - {from: tag, relationships: [success], to: merge}
  - {from: merge, relationships: [merged], to: out}
`

// search follows every page.
func (r *rig) search(query engine.EventQuery) (events []engine.Event) {
	r.t.Helper()
	for query.Most = max(query.Most, 7); ; {
		page, err := r.Tenant.Provenance().Search(r.t.Context(), query)
		require.NoError(r.t, err)
		if events, query.After = append(events, page.Events...), page.Next; page.Next == "" {
			return events
		}
	}
}

func (r *rig) details(event engine.Event) engine.EventDetails {
	r.t.Helper()
	details, err := r.Tenant.Provenance().Details(r.t.Context(), event.UUID, event.ID)
	require.NoError(r.t, err)
	return details
}

func (r *rig) keptContent(event engine.Event, before bool) string {
	r.t.Helper()
	content, err := r.Tenant.Provenance().Content(r.t.Context(), event.UUID, event.ID, before)
	require.NoError(r.t, err)
	var text strings.Builder
	require.NoError(r.t, content.Read(func(kept io.Reader) error {
		_, err := io.Copy(&text, kept)
		return err
	}))
	return text.String()
}

func TestSearchPagesThroughEachEventOnceNewestFirst(t *testing.T) {
	r := newTimedRig(t)
	r.run(splitAndMerge)
	r.Send("in", strings.Repeat("line\n", 20), "filename", "early.txt")
	r.Receive("out", 1)
	r.clock.Advance(time.Hour)
	r.Send("in", "a\nb\n", "filename", "late.txt")
	merged := r.Receive("out", 1)[0].Attributes["uuid"]

	all := r.search(engine.EventQuery{})
	require.Len(t, all, 2*6+22*3, "a file has RECEIVE, a change and DROP, its merge JOIN, SEND and DROP, and a line FORK, a change and DROP")
	require.Equal(t, r.search(engine.EventQuery{Most: 1000}), all)
	require.Equal(t, []string{"DROP", merged, "RECEIVE", "early.txt"}, []string{all[0].Type, all[0].UUID, all[len(all)-1].Type, all[len(all)-1].Filename})
	between := r.clock.Now().Add(-time.Second)
	for count, query := range map[int]engine.EventQuery{
		0:  {Flow: "other"},
		1:  {Filename: "early.txt", Types: []string{"receive"}},
		2:  {Types: []string{"JOIN"}, Flow: "test"},
		3:  {UUID: " " + strings.ToUpper(merged)},
		4:  {Filename: "part-2"},
		12: {Since: between},
		22: {Component: "tag"},
		44: {Filename: "*art-*"},
		66: {Until: between},
	} {
		require.Len(t, r.search(query), count, "%+v", query)
	}
	_, err := r.Tenant.Provenance().Search(t.Context(), engine.EventQuery{Types: []string{"DROPPED"}})
	require.ErrorContains(t, err, `"DROPPED" is not one of the event types`)

	other := r.Neighbour("other", engine.TenantConfig{}).Tenant.Provenance()
	page, err := other.Search(t.Context(), engine.EventQuery{Most: 10})
	require.NoError(t, err)
	require.Empty(t, page.Events)
	_, err = other.Replay(t.Context(), merged, all[0].ID)
	require.ErrorIs(t, err, engine.ErrNotFound)
}

func TestALargeSplitIsFoldedAndItsParentCanStillBeReplayed(t *testing.T) {
	const lines = 20_000
	r := newTimedRig(t)
	r.run(splitAndMerge)
	r.Send("in", strings.Repeat("line\n", lines), "gone", "soon")
	merged := r.Receive("out", 1)[0]
	r.Restart()
	trace := func(uuid string, expand ...string) engine.Lineage {
		lineage, err := r.Tenant.Provenance().Lineage(t.Context(), engine.LineageQuery{UUID: uuid, Expand: expand, Most: 20})
		require.NoError(t, err)
		return lineage
	}
	lineage := trace(merged.Attributes["uuid"])
	require.Len(t, lineage.FlowFiles, 1+4+1)
	require.Len(t, lineage.Descents, 8)
	require.Len(t, lineage.Folds, 2)
	require.EqualValues(t, lines-4, lineage.Folds[0].Count)
	wider := trace(merged.Attributes["uuid"], lineage.Folds[0].Expand)
	require.Len(t, wider.FlowFiles, 1+14+1)
	require.False(t, wider.Truncated)
	require.True(t, trace(merged.Attributes["uuid"], wider.Folds[0].Expand).Truncated)
	require.Len(t, trace(lineage.FlowFiles[1].UUID).FlowFiles, 3, "a line has its file and its merge, and no siblings")

	first := r.details(lineage.FlowFiles[1].Events[1])
	require.Equal(t, []string{"t1", "tag", "parts"}, []string{first.Component, first.ComponentName, first.Connection})
	require.Len(t, first.Changes, 2)
	require.Equal(t, "part-1", *first.Changes[0].After)
	require.Equal(t, engine.AttributeChange{Key: "gone", Before: new("soon")}, first.Changes[1])
	last := r.search(engine.EventQuery{Filename: "part-20000", Component: "t1"})[0]
	require.Contains(t, r.details(last).NotKept, "were not kept")
	_, err := r.Tenant.Provenance().Replay(t.Context(), last.UUID, last.ID)
	require.ErrorIs(t, err, engine.ErrConflict)

	fork := lineage.FlowFiles[5].Events[1]
	require.Equal(t, []any{"FORK", int64(lines)}, []any{fork.Type, fork.Count})
	replayed, err := r.Tenant.Provenance().Replay(t.Context(), fork.UUID, fork.ID)
	require.NoError(t, err)
	require.Equal(t, "whole", replayed.Connection)
	require.Equal(t, merged.Content, r.Receive("out", 1)[0].Content)
	require.Contains(t, trace(fork.UUID).Descents, engine.Descent{Parent: fork.UUID, Child: replayed.UUID, Type: "REPLAY"})
	require.Contains(t, r.details(r.search(engine.EventQuery{UUID: fork.UUID})[0]).NotKept, "leaves the original")
}

func TestAReplayHasTheContentFromBeforeAndNeedsItsQueue(t *testing.T) {
	r := newRig(t)
	r.run(probeFlow("properties: {Do: 'write:new'}", ""))
	r.Send("in", "old")
	r.Receive("out", 1)
	event := r.search(engine.EventQuery{Component: "probe"})[0]
	require.Equal(t, []string{"old", "new"}, []string{r.keptContent(event, true), r.keptContent(event, false)})
	require.Contains(t, r.details(r.search(engine.EventQuery{Component: "in"})[0]).NotReplayable, "came from no queue")

	r.Deploy(pipeFlow(""))
	_, err := r.Tenant.Provenance().Replay(t.Context(), event.UUID, event.ID)
	require.NoError(t, err)
	r.PowerCut(nil)
	require.Equal(t, []string{"old"}, r.received("out", 1))
	r.Deploy(strings.Replace(pipeFlow(""), "queue", "renamed", 1))
	_, err = r.Tenant.Provenance().Replay(t.Context(), event.UUID, event.ID)
	require.ErrorContains(t, err, "is gone")
}
