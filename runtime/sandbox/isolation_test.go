package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

// The tests here are of what wazero would do, or leave undone, by itself.

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAModulesOwnNameRegistersNothing(t *testing.T) {
	named := append(triggering(transfer()), w.Section(0, w.Sized("name")+w.Section(0, w.Sized("victim")))...)
	a := newRig(t, Config{}, named)
	require.NoError(t, a.during(func() {
		require.NoError(t, a.sibling(t, a.sandbox.NewAccount(0)).during(nil), "a second instance would clash with the name")
		assert.Nil(t, a.module.program.Load().runtime.Module("victim"))
	}))
}

func TestMemoryGrowsInPlaceOutsideTheHeap(t *testing.T) {
	const pages = 800
	r := newRig(t, Config{}, triggering(grow(pages/2)+w.Drop))
	require.NoError(t, r.trigger())
	memory := &r.component.pool.idle[0].memory
	start := &memory.bytes[0]
	assert.Less(t, allocated(func() { require.NoError(t, r.trigger()) }), uint64(1<<20))
	assert.Same(t, start, &memory.bytes[0])
	assert.Greater(t, r.account.Memory(), int64(pages<<16))
}

func TestTablesAndSegmentsAreCharged(t *testing.T) {
	const size = 100_000
	module := guest(plainManifest, exported(hostabi.ExportTrigger, w.Const(0)))
	module.Sections = map[byte]w.Code{
		w.TableSection:   w.Vector(w.Funcref + "\x01" + w.Number(0) + w.Number(size)),
		w.ElementSection: w.Vector("\x01\x00" + w.Sized(strings.Repeat(w.Number(firstFunction), size))),
		w.DataSection:    w.Vector("\x00"+w.Const(0)+w.End+w.Sized(plainManifest), "\x01"+w.Sized(strings.Repeat("x", 10*size))),
	}
	r := newRig(t, Config{}, module.Bytes())
	require.NoError(t, r.account.Adopt(r.module))
	live := func() int64 {
		var heap runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&heap)
		return int64(heap.HeapAlloc)
	}
	before := live()
	require.NoError(t, r.trigger())
	kept := live() - before
	use, _ := r.account.MemoryUse()
	assert.Greater(t, use.Instances, kept)
	assert.Greater(t, use.Instances, int64(40*size))
	assert.Greater(t, use.Code, int64(10*size))
}

func TestAnInstanceThatFailsToBeMadeHoldsNothing(t *testing.T) {
	r := newRig(t, Config{}, triggering(""))
	// Less than the overhead, and then less than the initial memory.
	for _, quota := range []int64{1, instanceOverhead + 1000} {
		r.account.SetMemoryLimit(quota)
		assert.Equal(t, ErrMemoryQuota, r.trigger())
		assert.Zero(t, r.account.Memory())
	}
	outside := guest(plainManifest)
	outside.Sections = map[byte]w.Code{w.StartSection: w.Number(firstFunction)}
	outside.Functions = append([]w.Function{{Body: grow(10) + w.Drop + w.Unreachable}}, outside.Functions...)
	_, err := r.sandbox.Load(t.Context(), outside.Bytes())
	require.ErrorContains(t, err, "unreachable")
	assert.Zero(t, r.sandbox.Stats().Instances)
}

func TestAnUnloadedModulesCodeIsUnmapped(t *testing.T) {
	if runtime.GOOS != "linux" || platformEngine() == interpreter {
		t.Skip("it reads Linux's list of mappings")
	}
	nativeCode := func() (total uint64) {
		maps, err := os.ReadFile("/proc/self/maps")
		require.NoError(t, err)
		for line := range strings.Lines(string(maps)) {
			var from, to uint64
			if fields := strings.Fields(line); len(fields) == 5 && strings.Contains(fields[1], "x") {
				_, err := fmt.Sscanf(fields[0], "%x-%x", &from, &to)
				require.NoError(t, err)
				total += to - from
			}
		}
		return total
	}
	s := open(t, Config{})
	module, err := s.Load(t.Context(), triggering(strings.Repeat(transfer(), 2000)))
	require.NoError(t, err)
	for range 3 { // what earlier tests left goes first
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	loaded := nativeCode()
	module.Release()
	require.Eventually(t, func() bool { return nativeCode()+20_000 < loaded }, time.Minute, 10*time.Millisecond)
}

func TestWASIGivesNoDescriptorAndNoEndlessWait(t *testing.T) {
	calling := func(name string, arguments w.Code) *rig {
		module := guest(plainManifest, exported(hostabi.ExportTrigger, arguments+w.Call(callRandom)))
		signature := offers()[wasiModule][name].signature
		module.Imports[callRandom] = w.Import{Module: wasiModule, Name: name, Params: signature.Params, Results: signature.Results}
		return newRig(t, Config{}, module.Bytes())
	}
	renumbering := calling("fd_renumber", w.Const(3, 1<<30))
	assert.Less(t, allocated(func() { assert.EqualValues(t, errnoBadFile, renumbering.status(t, hostabi.ExportTrigger)) }), uint64(1<<20))
	assert.EqualValues(t, errnoBadFile, calling("path_symlink", w.Const(0, 2, 3, 0, 2)).status(t, hostabi.ExportTrigger))
	assert.EqualValues(t, errnoInvalid, calling("fd_write", w.Const(1, 1000, maxVectors+1, 0)).status(t, hostabi.ExportTrigger))

	const readable = 1 // a subscription to standard input, with no clock beside it
	assert.EqualValues(t, errnoSuccess, calling("poll_oneoff", w.Const(1008, readable)+w.Store+w.Const(1000, 2000, 1, 3000)).status(t, hostabi.ExportTrigger))
}

func TestASmallQuotaLowersTheLimitsOfMemoryAndStack(t *testing.T) {
	for want, wasm := range map[string][]byte{
		"more than the 4 MiB that an instance may have under the tenant's memory quota": triggering(w.Loop(w.Const(0)+grow(1)+w.LtS+w.BrIf(0)) + w.Unreachable),
		"stack overflow": triggering(w.Call(helper), w.Function{Body: w.Call(helper)}),
	} {
		r := newRig(t, Config{}, wasm)
		r.account.SetMemoryLimit(8 << 20)
		assert.ErrorContains(t, r.trap(t), want)
	}
}
