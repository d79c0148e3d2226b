package engine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

const mebibyte = 1 << 20

func misbehaving(t *testing.T) flowtest.Option {
	return flowtest.WithModule("misbehave", testguests.Build(t, "./guests/testguests/misbehave"))
}

// fanOut sends each input to so many processors, which have the given settings.
func fanOut(count int, settings string) string {
	processors, connections := "processors:\n", "connections:\n"
	for i := range count {
		processors += fmt.Sprintf("- {name: p%d, %s}\n", i, settings)
		connections += fmt.Sprintf("- {name: q%d, from: in, to: p%[1]d}\n- {from: p%[1]d, relationships: [success], to: out}\n", i)
	}
	return "inputPorts: [{name: in}]\noutputPorts: [{name: out}]\n" + processors + connections
}

const misbehave = "type: Misbehave, module: misbehave, penaltyDuration: 1 ms"

func TestABusyTenantAtItsQuotasSlowsOnlyItself(t *testing.T) {
	const spinners = 8
	noisy := newRig(t, misbehaving(t), flowtest.WithSandboxLimits(sandbox.Limits{CallTime: time.Hour}),
		flowtest.WithTenant(engine.TenantConfig{MemoryBytes: 128 * mebibyte, DiskBytes: mebibyte}))
	noisy.run(fanOut(spinners, misbehave))
	noisy.Send("in", "loop")
	noisy.Await("all to spin", func() bool { return noisy.Sandbox.Stats().Instances >= spinners })
	var err error
	for err == nil {
		_, err = noisy.trySend("", strings.Repeat("x", 20_000))
	}
	require.ErrorIs(t, err, engine.ErrStorageFull)

	quiet := &rig{Rig: noisy.Neighbour("quiet", engine.TenantConfig{MemoryBytes: 128 * mebibyte, DiskBytes: mebibyte}), t: t}
	quiet.run(probeFlow("", ""))
	for i := range 10 {
		quiet.Send("in", fmt.Sprint(i))
		require.Equal(t, []string{fmt.Sprint(i)}, quiet.received("out", 1))
	}
	assert.Zero(t, quiet.Node("probe").Failures)
	assert.LessOrEqual(t, noisy.Tenant.Usage().MemoryBytes, int64(128*mebibyte))

	_, err = noisy.trySend("", "more")
	require.ErrorIs(t, err, engine.ErrStorageFull)

	require.NoError(t, noisy.Flow.Stop(""))
	for i := range spinners {
		assert.Zero(t, noisy.Node(fmt.Sprint("p", i)).Failures, "a stop is no failure")
	}
	assert.Positive(t, noisy.Tenant.Usage().CPU)
}

func TestFiftyProcessorsShareOneCompilationAndABudget(t *testing.T) {
	const quota, processors = 64 * mebibyte, 50
	r := newRig(t, misbehaving(t), flowtest.WithIdleTime(300*time.Millisecond), flowtest.WithTenant(engine.TenantConfig{MemoryBytes: quota}))
	before := r.Sandbox.Stats()
	r.run(fanOut(processors, misbehave))
	r.Send("in", "hello")
	r.Await("every processor to work", func() bool {
		require.LessOrEqual(t, r.Tenant.Usage().MemoryBytes, int64(quota))
		return r.connectionsHold("out", processors)
	})
	after := r.Sandbox.Stats()
	assert.LessOrEqual(t, after.Compilations-before.Compilations, int64(1))
	assert.Equal(t, before.Modules+1, after.Modules)
	assert.Len(t, r.received("out", processors), processors)

	r.Await("the instances to be released", func() bool { return r.Sandbox.Stats().Instances == 0 })
	usage := r.Tenant.Usage()
	assert.Greater(t, usage.Memory.Code, int64(mebibyte))
	assert.Equal(t, usage.Memory.Code, usage.MemoryBytes, "only the code stays, once")
	assert.Positive(t, usage.MemoryByteSeconds)
	require.NoError(t, r.Tenant.DeleteFlow("test", true))
	assert.Zero(t, r.Tenant.Usage().MemoryBytes)
}

// connectionsHold reports whether so many FlowFiles wait for a node.
func (r *rig) connectionsHold(node string, count int64) bool {
	for _, c := range r.Status().Connections {
		if c.To == node {
			count -= c.Queued.Count
		}
	}
	return count == 0
}

func TestCodeThatTheQuotaHasNoRoomForIsRefused(t *testing.T) {
	r := newRig(t, flowtest.WithTenant(engine.TenantConfig{MemoryBytes: 16 * mebibyte}))
	assert.ErrorContains(t, r.Problems(probeFlow("", "")), "compiled code may take half of its 16 MiB")
	assert.Zero(t, r.Tenant.Usage().MemoryBytes)
}

func TestAHogIsQuarantinedUnderAQuotaBelowTheInstanceLimit(t *testing.T) {
	r := newRig(t, misbehaving(t), flowtest.WithTenant(engine.TenantConfig{MemoryBytes: 48 * mebibyte}))
	r.run(fanOut(3, misbehave))
	r.SendAll("in", flowtest.File{Content: "hog"}, flowtest.File{Content: "fine"})
	for _, queue := range []string{"q0", "q1", "q2"} {
		r.Await("the hog to be quarantined", func() bool { return r.connection(queue).Quarantined.Count == 1 })
		assert.Contains(t, r.list(queue, true)[0].Quarantine.Reason, "that an instance may have under the tenant's memory quota")
	}
	assert.Equal(t, []string{"fine", "fine", "fine"}, r.received("out", 3))
}

func TestASessionsMemoryIsTheTenants(t *testing.T) {
	r := newRig(t, flowtest.WithTenant(engine.TenantConfig{MemoryBytes: 64 * mebibyte}))
	r.run(probeFlow("penaltyDuration: 1 ms", ""))
	r.SendAll("in", doing("bloat:1000000 sleep:9000", ""))
	r.Await("the attribute to be charged", func() bool { return r.Tenant.Usage().Memory.Host > 1_000_000 })
	require.NoError(t, r.Flow.Stop(""))
	assert.Zero(t, r.Tenant.Usage().Memory.Host)

	_, err := r.queue("queue", false).Drop("")
	require.NoError(t, err)
	r.Start()
	r.SendAll("in", doing("hoard", ""))
	assert.Contains(t, r.awaitQuarantine(1)[0].Quarantine.Reason, "what the tenant's memory quota allows")
	r.Await("the memory to return", func() bool { return r.Tenant.Usage().Memory.Host == 0 })
}

func TestBinsAndLookupCachesAreCharged(t *testing.T) {
	r := newRig(t)
	r.run(`
inputPorts: [{name: in}]
services: [{name: table, type: Table, module: probe, properties: {Value: ` + strings.Repeat("v", 10_000) + `, Cache Size: 100}}]
processors:
  - {name: probe, type: Probe, module: probe, properties: {Table: table}, autoTerminate: [failure]}
  - {name: merge, type: MergeContent, properties: {Minimum Number of Entries: 500}, autoTerminate: [merged, original, failure]}
connections: [{from: in, to: probe}, {from: probe, relationships: [success], to: merge}]`)
	r.SendAll("in", doing("lookup:a", ""), doing("lookup:b", ""))
	r.Await("the cache and the bin to be charged", func() bool {
		host := r.Tenant.Usage().Memory.Host
		return host > 22_000 && host < 30_000
	})
	require.NoError(t, r.Tenant.DeleteFlow("test", true))
	assert.Zero(t, r.Tenant.Usage().Memory.Host)
}

const savingFlow = `
inputPorts: [{name: in}]
processors:
  - {name: save, type: PutFile, properties: {Directory: saved, Conflict Resolution Strategy: replace}, autoTerminate: [success, failure]}
connections: [{name: queue, from: in, to: save}]`

func TestPrivateFilesCountTowardTheDiskQuota(t *testing.T) {
	const size = 100 << 10
	r := newRig(t, flowtest.WithTenant(engine.TenantConfig{DiskBytes: 4 * mebibyte}))
	r.Deploy(savingFlow)
	r.Send("in", "first", "filename", "0")
	for i := range 25 {
		r.Send("in", strings.Repeat("x", size), "filename", fmt.Sprint(i))
	}
	r.Start()
	r.Await("the files to fill their half", func() bool {
		return r.connection("queue").Queued.Count == 5 && strings.Contains(r.Node("save").Reason, "may take half of its disk quota of 4 MiB")
	})
	require.NoError(t, r.Flow.Stop(""))
	saved, err := os.ReadDir(r.Path("saved"))
	require.NoError(t, err)
	assert.Len(t, saved, 20)
	assert.Zero(t, r.Node("save").Failures)
	r.Await("the usage to settle", func() bool { return r.Tenant.Usage().FileBytes == 20*size+4096 })

	r.Restart()
	usage := r.Tenant.Usage()
	assert.EqualValues(t, 20*size+4096, usage.FileBytes)
	assert.Greater(t, usage.DiskBytes, usage.FileBytes+5*size)

	require.NoError(t, os.RemoveAll(r.Path("saved")))
	r.Start()
	r.Await("the rest to be saved", func() bool { return r.Status().Queued == 0 })
}

func TestALogIsBoundedAndSaysWhatItLeftOut(t *testing.T) {
	r := newTimedRig(t, flowtest.WithEngineLimits(engine.Limits{LogBytes: 100}))
	r.run(probeFlow("", ""))
	chatter := func() {
		r.SendAll("in", doing(strings.Repeat("leak ", 500), ""))
		r.Receive("out", 1)
	}
	chatter()
	const fitting = 32 * 100 / (128 + len("the password is "))
	assert.Equal(t, fitting, strings.Count(r.Logs(), "the password is"))
	assert.Equal(t, 1, strings.Count(r.Logs(), "messages are left out"))

	r.clock.Advance(time.Minute)
	chatter()
	assert.Equal(t, 2*fitting, strings.Count(r.Logs(), "the password is"))
	assert.Contains(t, r.Logs(), fmt.Sprint("omitted=", 500-fitting-1))
}

func TestAStopDoesNotWaitForABacktrackingSearch(t *testing.T) {
	r := newRig(t)
	r.run(fanOut(4, `type: UpdateAttribute, properties: {found: '${text:matches("(a|aa)+\1(?!!)\W")}'}`))
	before := r.Tenant.Usage().CPU
	r.Send("in", "", "text", strings.Repeat("a", 60)+"!")
	r.Await("the searches to begin", func() bool { return r.Tenant.Usage().CPU-before > 10*time.Millisecond })
	require.NoError(t, r.Flow.Stop(""))
	assert.Less(t, r.Tenant.Usage().CPU-before, 2*time.Second, "no search has run to its limit")
	assert.EqualValues(t, 4, r.Status().Queued)
}
