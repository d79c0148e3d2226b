package standard_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

func listingAndFetching(directory, fetch string) string {
	return fmt.Sprintf(`
name: test
outputPorts: [{name: success}, {name: other}]
processors:
  - {name: list, type: ListFile, properties: {Input Directory: %q, Settle Time: 1 ms}}
  - {name: p, type: FetchFile, penaltyDuration: 0 sec, properties: {%s}}
connections:
  - {from: list, relationships: [success], to: p}
  - {from: p, relationships: [success], to: success}
  - {from: p, relationships: [not.found, permission.denied, failure], to: other}
`, directory, fetch)
}

func TestListFileListsEachVersionOnceWhateverItsTime(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		moment := time.Now().Add(-time.Hour)
		add := func(name, content string) {
			require.NoError(t, os.WriteFile(rig.Path("staged"), []byte(content), 0o600))
			require.NoError(t, os.Chtimes(rig.Path("staged"), moment, moment))
			require.NoError(t, os.Rename(rig.Path("staged"), rig.Path("in/"+name)))
		}
		require.NoError(t, os.Mkdir(rig.Path("in"), 0o700))
		add("a.txt", "a")
		run(rig, listingAndFetching("in", ""))
		requireReceived(t, rig, "success", "a")
		rig.Restart()
		add("b.txt", "b")
		requireReceived(t, rig, "success", "b")
		add("a.txt", "c")
		requireReceived(t, rig, "success", "c")

		require.NoError(t, os.Remove(rig.Path("in/b.txt")))
		rig.RunUntilIdle()
		require.Empty(t, rig.Drain("success"))
		state, err := rig.Flow.State("list")
		require.NoError(t, err)
		require.Contains(t, state, "a.txt")
		require.NotContains(t, state, "b.txt")
	})
}

func TestListFileGoesThroughALargeDirectoryAcrossAPowerCut(t *testing.T) {
	const count = 10_050
	rig := flowtest.New(t)
	put(t, rig, "in/0", "", time.Hour)
	for _, name := range numbered(count)[1:] {
		require.NoError(t, os.Link(rig.Path("in/0"), rig.Path("in/"+name)))
	}
	rig.Deploy(source("ListFile", "properties: {Input Directory: in}", "success"))
	rig.PowerCutAt(flowtest.CutPoint{Operation: "files.status", Skip: 100}, nil, rig.Start)
	rig.RunUntilIdle()
	rig.RunUntilIdle()
	require.Equal(t, slices.Sorted(slices.Values(numbered(count))), flowtest.Values(rig.Drain("success"), "filename"))
}

func TestFetchFileReachesWhatWasListedAndNoMore(t *testing.T) {
	rig, outside := flowtest.New(t), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(outside, "in"), 0o700))
	for _, name := range []string{"in/a", "private"} {
		require.NoError(t, os.WriteFile(filepath.Join(outside, name), []byte(name), 0o600))
	}
	run(rig, listingAndFetching(outside+"/in", "")+"  - {from: in, to: p}\ninputPorts: [{name: in}]\n", file("", "absolute.path", outside+"/in", "filename", "../private"))
	requireReceived(t, rig, "success", "in/a")
	requireReceived(t, rig, "other", "")
	require.Contains(t, rig.Logs(), "goes to permission.denied")
}

func TestFetchFileReachesOnlyTheSourcesThatFeedIt(t *testing.T) {
	rig, near, far := flowtest.New(t), t.TempDir(), t.TempDir()
	for _, directory := range []string{near, far} {
		require.NoError(t, os.WriteFile(filepath.Join(directory, "a"), []byte("a"), 0o600))
	}
	run(rig, fmt.Sprintf(`
inputPorts: [{name: in}]
outputPorts: [{name: success}, {name: other}]
funnels: [{name: between}]
processors:
  - {name: near, type: ListFile, properties: {Input Directory: %q, Settle Time: 1 ms}}
  - {name: far, type: ListFile, properties: {Input Directory: %q}, autoTerminate: [success]}
  - {name: p, type: FetchFile, penaltyDuration: 0 sec, properties: {Completion Strategy: Delete File}}
connections:
  - {from: in, to: p}
  - {from: near, relationships: [success], to: between}
  - {from: between, to: p}
  - {from: p, relationships: [success], to: success}
  - {from: p, relationships: [not.found, permission.denied, failure], to: other}
`, near, far), file("", "absolute.path", far, "filename", "a"))
	requireReceived(t, rig, "success", "a")
	requireReceived(t, rig, "other", "")
	require.FileExists(t, filepath.Join(far, "a"))
}

func TestAttributesCannotMakeFetchFileClimb(t *testing.T) {
	rig := flowtest.New(t)
	put(t, rig, "in/a", "new", time.Hour)
	put(t, rig, "in/b", "b", time.Hour)
	put(t, rig, "a", "mine", time.Hour)
	const properties = "File to Fetch: '${from}/${filename}', Completion Strategy: Move File, Move Conflict Strategy: Replace File, Move Destination Directory: 'in/../done/${to}'"
	run(rig, step("FetchFile", properties, "success", "not.found", "permission.denied", "failure"),
		file("", "from", "in", "filename", "../a"), file("", "from", "in", "filename", "a", "to", ".."), file("", "from", "in", "filename", "b", "to", "x"))
	requireReceived(t, rig, "success", "b")
	requireReceived(t, rig, "failure", "")
	require.Contains(t, rig.Logs(), `goes to permission.denied: \"in/../a\": an attribute puts`)
	require.Equal(t, "mine", read(t, rig, "a"))
}

func TestAPowerCutAtAnyStepOfAFetchLeavesNothingUndone(t *testing.T) {
	for _, point := range []flowtest.CutPoint{
		{Operation: "files.import", Skip: 1, After: true}, {Operation: "files.move"}, {Operation: "files.move", After: true}, {Operation: "files.move", Skip: 1, After: true},
	} {
		rig := flowtest.New(t)
		put(t, rig, "in/a", "a", 2*time.Hour)
		put(t, rig, "in/b.txt", "b", time.Hour)
		put(t, rig, "done/b.txt", "old", time.Hour)
		rig.Deploy(listingAndFetching("in", "Completion Strategy: Move File, Move Destination Directory: done"))
		rig.PowerCutAt(point, rand.New(rand.NewPCG(1, 2)), rig.Start)
		rig.RunUntilIdle()
		files := requireReceived(t, rig, "success", "a", "b")
		require.Empty(t, rig.Drain("other"))
		require.Equal(t, []string{"a", "old", "b"}, []string{read(t, rig, "done/a"), read(t, rig, "done/b.txt"), read(t, rig, "done/b-"+files[1].Attributes["uuid"]+".txt")})
		require.False(t, exists(rig, "in/a") || exists(rig, "in/b.txt"))
		requireState(t, rig, 0)
	}
}

// Leaving the tenant's directory takes a copy, as going to another file system does.
func TestFetchFileMovesByCopying(t *testing.T) {
	outside := t.TempDir()
	policy := host.Policy{}
	policy.Grants.Files = []string{outside}
	rig := flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{Policy: policy}))
	put(t, rig, "in/a", "hello", time.Hour)
	rig.Deploy(listingAndFetching("in", "Completion Strategy: Move File, Move Destination Directory: "+outside))
	rig.RunUntilIdle()
	moved, err := os.ReadFile(filepath.Join(outside, "a"))
	require.NoError(t, err, rig.Logs())
	require.Equal(t, "hello", string(moved))
	require.False(t, exists(rig, "in/a"))
}

func TestFetchFileDeletesNothingThroughALink(t *testing.T) {
	rig := flowtest.New(t)
	put(t, rig, "kept", "hello", time.Hour)
	require.NoError(t, os.Symlink("kept", rig.Path("link")))
	run(rig, step("FetchFile", "File to Fetch: '${filename}', Completion Strategy: Delete File", "success", "not.found", "permission.denied", "failure"), file("", "filename", "link"))
	requireReceived(t, rig, "success", "hello")
	rig.RunUntilIdle()
	require.True(t, exists(rig, "kept"))
	require.Contains(t, rig.Logs(), "is a link")
}
