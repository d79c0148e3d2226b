package standard_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host"
)

func cacheServices(server string) string {
	return "services: [{name: server, type: MapCacheServer, properties: {" + server + "}}, {name: cache, type: MapCacheClientService}]\n"
}

func detecting(server, settings string) string {
	return source("DetectDuplicate", settings+"properties: {Distributed Cache Service: cache, Cache Entry Identifier: '${id}'}", "duplicate", "non-duplicate", "failure") +
		"  - {from: in, to: p, backPressure: {count: 0}}\ninputPorts: [{name: in}]\n" + cacheServices(server)
}

func keyed(ids ...string) (files []flowtest.File) {
	for _, id := range ids {
		files = append(files, file(id, "id", id))
	}
	return files
}

func numbered(count int) (ids []string) {
	for n := range count {
		ids = append(ids, strconv.Itoa(n))
	}
	return ids
}

// detect gives those of the keys that count as new.
func detect(rig *flowtest.Rig, ids ...string) []string {
	rig.SendAll("in", keyed(ids...)...)
	rig.RunUntilIdle()
	rig.Drain("duplicate")
	return flowtest.Contents(rig.Drain("non-duplicate"))
}

func TestEachEvictionStrategyChoosesItsEntry(t *testing.T) {
	for strategy, evicted := range map[string]string{"First In, First Out": "a", "Least Recently Used": "b", "Least Frequently Used": "c"} {
		t.Run(strategy, func(t *testing.T) {
			rig := flowtest.New(t)
			rig.Deploy(detecting("Maximum Cache Entries: 3, Eviction Strategy: '"+strategy+"'", ""))
			require.Equal(t, []string{"a", "b", "c", "d"}, detect(rig, "a", "b", "c", "b", "b", "a", "c", "a", "d"))
			rig.Restart()
			kept := slices.DeleteFunc([]string{"a", "b", "c", "d"}, func(id string) bool { return id == evicted })
			require.Equal(t, []string{evicted}, detect(rig, append(kept, evicted)...))
		})
	}
}

func TestConcurrentTasksLetEachKeyPassOnce(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		ids := numbered(1500)
		rig.Deploy(detecting("", "concurrentTasks: 4, "))
		passed := detect(rig, slices.Concat(ids, ids, ids)...)
		require.Equal(t, slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(passed)))
	})
}

func TestAPowerCutMakesNoFlowFileADuplicateOfItself(t *testing.T) {
	for _, skip := range []int{0, 700, 1500} {
		rig, ids := flowtest.New(t), numbered(2000)
		rig.Deploy(detecting("", ""))
		rig.SendAll("in", keyed(ids...)...)
		rig.PowerCutAt(flowtest.CutPoint{Operation: "cache.swap", Skip: skip, After: true}, rand.New(rand.NewPCG(1, uint64(skip))), rig.Start)
		rig.RunUntilIdle()
		require.Empty(t, rig.Drain("duplicate"))
		// What the old engine did after the cut is not on the disk that survived.
		require.Equal(t, ids, flowtest.Contents(rig.Drain("non-duplicate")))
	}
}

func TestTenantsShareNoCacheAndOneWithoutAServerWaits(t *testing.T) {
	rig := flowtest.New(t)
	rig.Deploy(detecting("", ""))
	require.Equal(t, []string{"a"}, detect(rig, "a"))

	other := rig.Neighbour("other", engine.TenantConfig{Policy: host.Policy{Home: t.TempDir()}})
	run(other, detecting("Port: 1", ""), keyed("a")...)
	other.Await("the processor to rest", func() bool { return strings.Contains(other.Node("p").Reason, "no MapCacheServer with the port 4557") })
	require.Empty(t, other.Drain("failure"))
	other.Deploy(detecting("", ""))
	other.RunUntilIdle()
	requireReceived(t, other, "non-duplicate", "a")
}

func TestACacheOutlastsAnEditAndCanBeEmptied(t *testing.T) {
	rig := flowtest.New(t)
	rig.Deploy(detecting("", ""))
	detect(rig, "a")
	rig.Deploy(detecting("Maximum Cache Entries: 5", ""))
	require.Empty(t, detect(rig, "a"))
	require.NoError(t, rig.Flow.ClearState("server"))
	require.Equal(t, []string{"a"}, detect(rig, "a"))
}

func TestACacheStopsGrowingAtTheDiskQuota(t *testing.T) {
	rig := flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: 1 << 20}))
	run(rig, `
name: test
processors:
  - {name: make, type: GenerateFlowFile, schedule: {period: 0 sec}, properties: {File Size: 20 KB}}
  - {name: p, type: PutDistributedMapCache, properties: {Distributed Cache Service: cache, Cache Entry Identifier: '${uuid}'}, autoTerminate: [success, failure]}
connections: [{from: make, relationships: [success], to: p, backPressure: {count: 1}}]
`+cacheServices(""))
	rig.Await("the quota to stop intake", func() bool {
		return strings.Contains(rig.Node("make").Reason, "disk quota") && rig.Node("p").In.Count > 30
	})
	require.Less(t, rig.Node("p").In.Count, int64(500))
}

// signalling has Wait, fed from "in", and Notify, fed from "signals".
func signalling(wait, loop string) string {
	return fmt.Sprintf(`
name: test
inputPorts: [{name: in}, {name: signals}]
outputPorts: [{name: out}]
funnels: [{name: round}]
processors:
  - name: wait
    type: Wait
    properties: {Distributed Cache Service: cache, Release Signal Identifier: '${id}', %s}
    autoTerminate: [failure, expired]
  - name: notify
    type: Notify
    concurrentTasks: 3
    properties: {Distributed Cache Service: cache, Release Signal Identifier: '${id}', Attribute Cache Regular Expression: note}
    autoTerminate: [success, failure]
connections:
  - {from: in, to: wait, backPressure: {count: 0}}
  - {from: signals, to: notify, backPressure: {count: 0}}
  - {from: wait, relationships: [success], to: out, backPressure: {count: 0}}
  - {from: wait, relationships: [wait], to: %s, backPressure: {count: 0}}
  - {from: round, to: wait}
`, wait, loop) + cacheServices("")
}

func TestWaitSleepsUntilItsSignalComes(t *testing.T) {
	for _, mode := range []string{"wait", "keep"} {
		t.Run(mode, func(t *testing.T) {
			both(t, func(t *testing.T, rig *flowtest.Rig) {
				run(rig, signalling("Target Signal Count: 2, Wait Mode: "+mode, "wait"), keyed("a", "b")...)
				awaitQuiet(rig)
				triggers := rig.Node("wait").Triggers
				rig.SendAll("signals", keyed("unrelated")...)
				awaitQuiet(rig)
				require.Equal(t, triggers, rig.Node("wait").Triggers)

				rig.SendAll("signals", file("", "id", "b", "note", "a \"b\"\n"))
				awaitQuiet(rig)
				require.Empty(t, rig.Drain("out"))
				rig.Restart()
				rig.SendAll("signals", keyed("b")...)
				released := requireReceived(t, rig, "out", "b")[0]
				require.Equal(t, "a \"b\"\n", released.Attributes["note"])
				require.NotContains(t, released.Attributes, "wait.start.timestamp")
			})
		})
	}
}

func TestWaitPausesInALoopThroughOtherComponents(t *testing.T) {
	rig := flowtest.New(t)
	start := time.Now()
	run(rig, signalling("Wait Penalty Duration: 50 ms", "round"), keyed("a")...)
	rig.Await("four rounds", func() bool { return rig.Node("wait").Out.Count >= 4 })
	require.GreaterOrEqual(t, time.Since(start), 100*time.Millisecond)
	rig.SendAll("signals", keyed("a")...)
	requireReceived(t, rig, "out", "a")
}

func TestWaitReachesTheEndOfALongQueue(t *testing.T) {
	rig := flowtest.New(t)
	run(rig, signalling("", "wait"), keyed(numbered(12_000)...)...)
	rig.Await("all to wait", func() bool { return rig.Node("wait").Out.Count == 12_000 })
	rig.SendAll("signals", keyed("11999")...)
	requireReceived(t, rig, "out", "11999")
}

func TestAPowerCutLosesAndDoublesNoSignal(t *testing.T) {
	const signals = 1200
	for _, skip := range []int{5, 1100, 1500, 2300} {
		rig := flowtest.New(t)
		rig.Deploy(signalling("", "wait"))
		rig.SendAll("signals", slices.Repeat(keyed("a"), signals)...)
		rig.SendAll("in", slices.Repeat(keyed("a"), signals+10)...)
		rig.PowerCutAt(flowtest.CutPoint{Operation: "cache.swap", Skip: skip, After: true}, rand.New(rand.NewPCG(2, uint64(skip))), rig.Start)
		rig.Start()
		rig.Receive("out", signals)
		awaitQuiet(rig)
		require.Empty(t, rig.Drain("out"))
	}
}
