package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

func versionedFlow(settings string) string {
	return strings.Replace(tagFlow("m", "autoTerminate: [other]\n    penaltyDuration: 1 ms\n    "+settings), "type: Tag", "type: Versioned", 1)
}

// newUpgradeRig has a stopped flow on version 1, and version 2 staged.
func newUpgradeRig(t *testing.T, settings string) *rig {
	r := newRig(t)
	r.do("PUT", home, `{"grants": {"http": ["127.0.0.1:*"]}}`).want(200)
	r.do("PUT", module, testguests.Versioned(t, "1")).want(201)
	r.do("PUT", pipe, versionedFlow(settings)).want(201)
	r.do("PUT", module+"?stage=true", testguests.Versioned(t, "2")).want(200)
	return r
}

func (c *client) rehearse(query string) workspace.Rehearsal {
	c.t.Helper()
	return decode[workspace.Rehearsal](c.do("POST", module+"/rehearse?"+query, nil).want(200))
}

func describeDifferences(trial engine.Trial) (lines []string) {
	for _, d := range trial.Differences {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s | %s", d.Kind, d.Relationship, d.Name, *d.Current, *d.Candidate))
	}
	return lines
}

func TestARehearsalShowsEachKindOfDifferenceAndChangesNothing(t *testing.T) {
	r := newUpgradeRig(t, "properties: {Password: open sesame}")
	r.do("POST", pipe+"/start", nil).want(200)
	r.send(pipe, "count", "crash 1", "crash 12")
	r.receive(pipe, 1)
	r.await("the quarantine", func() bool { return r.status(pipe).Quarantined == 2 })
	r.do("POST", pipe+"/stop", nil).want(200)
	large := strings.Repeat("é", 100_000)
	uuids := r.send(pipe, "same", "random", "noise", "attribute", "route", "penalize", "crash 2", "count", "hold", "hold", large)

	traces := func() (all string) {
		for _, path := range []string{pipe + "/status", pipe + "/components/tag/state", pipe + "/connections/before/queue", home + "/logs", home + "/provenance/" + uuids[0]} {
			all += r.get(path).body
		}
		return all
	}
	before, usage := traces(), decode[workspace.TenantInfo](r.get(home)).Usage
	rehearsal := r.rehearse("")
	assert.Equal(t, before, traces())
	after := decode[workspace.TenantInfo](r.get(home)).Usage
	assert.Greater(t, after.CPUSeconds, usage.CPUSeconds)
	assert.Equal(t, usage.HostBytes, after.HostBytes)
	assert.Equal(t, usage.CodeBytes, after.CodeBytes)

	assert.False(t, rehearsal.Matches)
	assert.Equal(t, map[engine.Outcome]int{"same": 5, "different": 5, "unsure": 1, "crashes": 1, "fixed": 1, "stillCrashes": 1}, rehearsal.Outcomes)
	comparison := rehearsal.Processors[0]
	assert.ElementsMatch(t, []string{"nonce", "filename"}, comparison.Varying)
	trials := map[string]engine.Trial{}
	for _, trial := range comparison.Trials {
		trials[trial.UUID] = trial
	}
	assert.Contains(t, trials[uuids[2]].Doubt, "two runs of the current version")
	assert.Equal(t, []string{"attribute success by: \x1b[31m1 ******** | \x1b[31m2 ********"}, describeDifferences(trials[uuids[3]]))
	assert.Equal(t, []string{"routing  : 1 to success | 1 to other"}, describeDifferences(trials[uuids[4]]))
	assert.Equal(t, []string{"penalty success : false | true"}, describeDifferences(trials[uuids[5]]))
	assert.Contains(t, trials[uuids[6]].Candidate.Crash, "bad price")
	assert.Contains(t, trials[uuids[6]].Candidate.Stack, "treat")
	tail := "…" + strings.Repeat("é", 25)
	assert.Equal(t, []string{"content success : " + tail + "1 | " + tail + "2"}, describeDifferences(trials[uuids[10]]))
	assert.EqualValues(t, len(large), trials[uuids[10]].Differences[0].Offset)
	assert.Equal(t, []string{"content success : 11 | 22", "state  count: 11 | 12"}, describeDifferences(trials[""]))
}

func TestARehearsalReachesNothingOutside(t *testing.T) {
	var requests atomic.Int32
	mock := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer mock.Close()
	endpoint := mock.Listener.Addr().String()
	r := newUpgradeRig(t, fmt.Sprintf("properties: {URL: %q}\n    grants: {http: [%q], files: [out]}", mock.URL, endpoint))
	exported := filepath.Join(r.settings.DataDir, "tenants", "default", "out")
	r.send(pipe, "GET", "POST", "export")

	rehearsal := r.rehearse("")
	assert.Equal(t, map[engine.Outcome]int{"unsure": 3}, rehearsal.Outcomes)
	assert.False(t, rehearsal.Matches)
	for i, attempt := range []string{"http.request " + endpoint, "http.request", "files.export"} {
		assert.Equal(t, []string{attempt}, rehearsal.Processors[0].Trials[i].Candidate.Blocked)
	}
	assert.Zero(t, requests.Load())
	assert.NoDirExists(t, exported)

	r.do("POST", pipe+"/start", nil).want(200)
	r.receive(pipe, 3)
	assert.EqualValues(t, 2, requests.Load(), "the same FlowFiles do have effects in earnest")
	assert.FileExists(t, filepath.Join(exported, "exported"))
}

func TestARehearsalCanWatchAFlowThatKeepsUp(t *testing.T) {
	r := newUpgradeRig(t, "")
	r.do("POST", pipe+"/start", nil).want(200)
	assert.False(t, r.rehearse("").Matches, "nothing was tried")

	result := make(chan workspace.Rehearsal, 1)
	go func() { result <- r.rehearse("wait=1m&max=3") }()
	r.await("the rehearsal", func() bool {
		r.send(pipe, "same")
		assert.Equal(t, "same", contents(r.receive(pipe, 1))[0])
		return len(result) > 0
	})
	rehearsal := <-result
	assert.True(t, rehearsal.Matches)
	assert.Equal(t, map[engine.Outcome]int{"same": 3}, rehearsal.Outcomes)
}

func TestARehearsalIsBounded(t *testing.T) {
	r := newUpgradeRig(t, "")
	r.do("PATCH", home, `{"quotas": {"memory": "256 MiB"}}`).want(200)
	r.send(pipe, "flood", "same", strings.Repeat("x", 9<<20))
	comparison := r.rehearse("").Processors[0]
	assert.Equal(t, map[engine.Outcome]int{"unsure": 1, "same": 1}, comparison.Outcomes)
	assert.Contains(t, comparison.Trials[0].Doubt, "MiB of memory")
	assert.Equal(t, 1, comparison.Skipped)

	r.do("DELETE", pipe+"/connections/before/queue", nil).want(200)
	r.send(pipe, "loop")
	comparison = r.rehearse("time=200ms").Processors[0]
	assert.Equal(t, "the time was up", comparison.Incomplete)
	assert.Empty(t, comparison.Outcomes)

	reserved := func() bool { return decode[workspace.TenantInfo](r.get(home)).Usage.HostBytes > 32<<20 }
	ctx, leave := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, "POST", "http://"+*r.address+module+"/rehearse", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	go func() { _, _ = r.http.Do(request) }() //nolint:bodyclose // it is cancelled
	r.await("the memory to be charged", reserved)
	r.do("POST", module+"/rehearse", nil).want(429, "under way")
	leave()
	r.await("the rehearsal to end with its client", func() bool { return !reserved() })
}

func TestANewLookupServiceIsRehearsedThroughItsUsers(t *testing.T) {
	r := newUpgradeRig(t, "")
	const lookups = home + "/flows/lookups"
	r.do("PUT", lookups, `inputPorts: [{name: in}]
services: [{name: versions, type: VersionLookup, module: m}]
processors:
  - {name: ask, type: LookupAttribute, properties: {Lookup Service: versions, answer: x}, autoTerminate: [matched, unmatched, failure]}
connections: [{from: in, to: ask}]
`).want(201)
	r.send(lookups, "a")
	comparisons := r.rehearse("processor=ask").Processors
	require.Len(t, comparisons, 1)
	assert.Equal(t, []string{"attribute matched answer: 1 | 2"}, describeDifferences(comparisons[0].Trials[0]))
	r.do("POST", module+"/rehearse?processor=nope", nil).want(404)
	r.do("POST", module+"/rehearse?flow=nope", nil).want(404)
}

func TestStagingSwappingAndRollingBack(t *testing.T) {
	r := newRig(t)
	version := func(name string) []byte { return tagger{version: name}.wasm() }
	digest := func(name string) string { return sandbox.Digest(version(name)) }
	r.do("PUT", module+"?stage=true", version("1")).want(201)
	r.run(pipe, tagFlow("m", ""))
	r.do("POST", module+"/swap", nil).want(409, "no staged version")
	r.do("POST", module+"/rollback", nil).want(409, "no earlier version")
	r.do("PUT", module, version("2")).want(200)
	for i := range 12 {
		assert.True(t, decode[workspace.ModuleInfo](r.do("PUT", module+"?stage=true", version(fmt.Sprint("try", i))).want(200)).Staged)
	}
	r.restart()
	assert.Equal(t, "2", r.process(pipe)["version"])
	assert.Len(t, decode[workspace.ModuleInfo](r.get(module)).Versions, 5, "staging pushes out no earlier version")

	r.do("POST", module+"/swap?from="+digest("1"), nil).want(412, digest("2"))
	swap := decode[workspace.Swap](r.do("POST", module+"/swap?from="+digest("2"), nil).want(200))
	assert.Equal(t, []any{digest("try11"), digest("2"), []string{"pipe"}}, []any{swap.Digest, swap.Replaced, swap.Following})
	assert.Equal(t, "try11", r.process(pipe)["version"])
	for _, expected := range []string{"2", "1"} {
		r.do("POST", module+"/rollback", nil).want(200)
		r.restart()
		assert.Equal(t, expected, r.process(pipe)["version"])
	}
	r.do("POST", module+"/swap", nil).want(200)
	assert.Equal(t, "2", r.process(pipe)["version"], "a swap undoes a rollback")

	r.do("PUT", module+"?stage=true", tagger{typeName: "Renamed"}.wasm()).want(200)
	assert.Contains(t, r.rehearse("").Broken["pipe"].Error(), `"Tag"`)
	r.do("POST", module+"/swap", nil).want(422, `would break flow "pipe"`)
	assert.Equal(t, "2", r.process(pipe)["version"])
}

func TestLogsCanBeFollowed(t *testing.T) {
	r := newRig(t)
	r.run(pipe, `inputPorts: [{name: in}]
processors:
  - {name: say, type: LogMessage, properties: {Log Message: "${text}", Log Level: "${level}"}, autoTerminate: [success]}
connections: [{from: in, to: say}]
`)
	read := func(query string) (page engine.LogPage, messages []string) {
		page = decode[engine.LogPage](r.get(home + "/logs?" + query))
		for _, entry := range page.Entries {
			messages = append(messages, entry.Flow+" "+entry.Component+" "+entry.Level+" "+entry.Message)
		}
		return page, messages
	}
	start, _ := read("")
	after := func(page engine.LogPage) string { return fmt.Sprint("wait=1m&after=", page.Next) }
	r.do("POST", pipe+"/ports/in?level=info&text=one", nil).want(202)
	r.do("POST", pipe+"/ports/in?level=warn&text=two", nil).want(202)
	_, messages := read(after(start) + "&level=warn&component=say&flow=pipe")
	assert.Equal(t, []string{"pipe say warn two"}, messages)
	first, messages := read(after(start) + "&max=1")
	assert.Equal(t, []string{"pipe say info one"}, messages)
	second, messages := read(after(first))
	assert.Equal(t, []string{"pipe say warn two"}, messages)
	_, messages = read("max=1")
	assert.Equal(t, []string{"pipe say warn two"}, messages)
	_, messages = read("component=sa")
	assert.Empty(t, messages)
	r.do("GET", home+"/logs?level=loud", nil).want(400, "warn")
	r.do("GET", home+"/logs?flow=nope", nil).want(404)

	for range 150 {
		r.do("POST", pipe+"/ports/in?level=info&text="+strings.Repeat("x", 8000), nil).want(202)
	}
	r.await("the first entries to be forgotten", func() bool {
		page, _ := read(after(second) + "&max=1")
		return page.Gap
	})
	r.do("PUT", acme, `{}`).want(201)
	assert.Empty(t, decode[engine.LogPage](r.get(acme+"/logs")).Entries)
}
