package sandbox

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/guests/testguests/workloads"
	"github.com/weirflow/weir/hostabi"
)

const (
	goMisbehave = "./guests/testguests/misbehave"
	goProbe     = "./guests/testguests/probe"
	goWorkloads = "./guests/testguests/workloads/guest"
	cWorkloads  = "guests/testguests/workloads-c/workloads.c"
	goUpper     = "./guests/examples/upper"
	cUpper      = "guests/examples/upper-c/upper.c"
)

// inBothLanguages runs a test on a guest's Go and C versions.
func inBothLanguages(t *testing.T, goPackage, cSource string, test func(*testing.T, *rig)) {
	config := Config{Limits: Limits{CallTime: 10 * time.Minute}} // enough for the interpreter
	t.Run("go", func(t *testing.T) { test(t, goRig(t, config, goPackage)) })
	t.Run("c", func(t *testing.T) { test(t, newRig(t, config, testguests.BuildC(t, cSource))) })
}

func TestCompiledGuestsComputeWhatNativeCodeDoes(t *testing.T) {
	inBothLanguages(t, goWorkloads, cWorkloads, func(t *testing.T, r *rig) {
		for kind := range r.module.Manifest().Components {
			workload := workloads.All()[kind]
			assert.Equal(t, int(workload.Run()), r.ofType(t, r.account, kind).status(t, hostabi.ExportTrigger), workload.Name)
		}
	})
}

func TestTheUpperExamplesChangeOnlyASCIILetters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var inputs, want []string
	for _, size := range []int{0, 1, 15, 16, 17, 230, 32 << 10, 64<<10 - 1, 64 << 10, 64<<10 + 1, 1 << 20} {
		input, upper := make([]byte, size), make([]byte, size)
		for i := range input {
			input[i] = byte(random.Uint32())
			if upper[i] = input[i]; input[i] < 0x80 {
				upper[i] = strings.ToUpper(string(input[i : i+1]))[0]
			}
		}
		inputs, want = append(inputs, string(input)), append(want, string(upper))
	}
	inBothLanguages(t, goUpper, cUpper, func(t *testing.T, r *rig) {
		assert.Equal(t, hostabi.Descriptor{
			Type: "Upper", Summary: "Turns ASCII letters to upper case.", Relationships: []hostabi.Relationship{{Name: "success"}},
		}, r.module.Manifest().Components[0])
		require.NoError(t, r.trigger(inputs...))
		assert.True(t, slices.Equal(want, r.outputs))
	})
}

func TestAGoGuestsMisdeedsAreNamed(t *testing.T) {
	for _, test := range []struct {
		input    string
		limits   Limits
		kind     TrapKind
		message  string
		function string
	}{
		{"loop", Limits{CallTime: time.Second}, TrapTimeLimit, "longer than 1s", "main.misbehave"},
		{"recurse", Limits{CallTime: time.Second}, TrapTimeLimit, "longer than 1s", "main.fibonacci"},
		{"deep", Limits{}, TrapStackOverflow, "nested too deeply", "main.descend"},
		{"hog", Limits{InstanceMemory: 32 << 20}, TrapMemoryLimit, "more than the 32 MiB", "main.keepMebibyte"},
		{"panic", Limits{}, TrapPanic, "bad price", "main.parsePrice"},
		{"length", Limits{}, TrapFault, "buffer of length 4294967280", "main.rawWrite"},
	} {
		t.Run(test.input, func(t *testing.T) {
			r := goRig(t, Config{Limits: test.limits}, goMisbehave)
			trap := r.trap(t, test.input)
			assert.Equal(t, test.kind, trap.Kind)
			assert.Contains(t, trap.Message, test.message)
			assert.Equal(t, test.function, trap.Stack[0])
			assert.NotContains(t, strings.Join(trap.Stack, " "), "runtime")
			assert.Zero(t, r.account.Memory())

			require.NoError(t, r.trigger("fine"))
			assert.Equal(t, []string{"fine"}, r.outputs)
		})
	}
}

func TestAGoPanicReadsAsItsAuthorWouldExpect(t *testing.T) {
	assert.Regexp(t, `^panic: bad price \(in main\.parsePrice, main\.go:\d+\)$`, goRig(t, Config{}, goMisbehave).trap(t, "panic").Error())

	r := goRig(t, Config{}, goProbe)
	chatter := "stderr " + strings.Repeat("chatter\n", 100_000)
	assert.Regexp(t, `^panic: runtime error: slice bounds out of range \[50:0\] \(in main\.ask, main\.go:\d+\)$`, r.trap(t, chatter, "index").Error())
	assert.Equal(t, "exit: the module exited with code 3 (in syscall.Exit)", r.trap(t, "exit 3").Error())
	assert.Equal(t, TrapExit, r.trap(t, "exit 0").Kind, "the work of a call that exits is not finished")
}

func TestAGuestsOwnFailureKeepsItsInstance(t *testing.T) {
	r := goRig(t, Config{}, goMisbehave)
	r.offer("fail")
	assert.Equal(t, 1, r.status(t, hostabi.ExportTrigger))
	assert.Equal(t, "the input was rejected", r.reply)
	assert.EqualValues(t, 1, r.sandbox.Stats().Instances)
}

func TestALeakingGuestIsReplacedBeforeItFails(t *testing.T) {
	const limit, inputs = 32 << 20, 100
	r := goRig(t, Config{Limits: Limits{InstanceMemory: limit}}, goMisbehave)
	made := r.sandbox.Stats().InstancesMade
	for left := inputs; left > 0; left -= len(r.outputs) {
		require.NoError(t, r.trigger(slices.Repeat([]string{"leak"}, left)...))
		require.NotEmpty(t, r.outputs)
		require.Equal(t, r.taken, len(r.outputs))
		require.Less(t, r.account.Memory(), int64(limit))
	}
	assert.Greater(t, r.sandbox.Stats().InstancesMade-made, int64(inputs<<20/limit))
}

func TestAGoGuestCollectsItsGarbage(t *testing.T) {
	r := goRig(t, Config{}, goProbe)
	r.discard = true
	require.NoError(t, r.trigger())
	made := r.sandbox.Stats().InstancesMade
	batch := slices.Repeat([]string{strings.Repeat("x", 1024)}, 500)
	for range 200 { // 300 MB of garbage
		require.NoError(t, r.trigger(batch...))
	}
	assert.Equal(t, made, r.sandbox.Stats().InstancesMade)
	assert.Less(t, r.account.Memory(), int64(32<<20))
}

func TestNeitherSideAllocatesForAFlowFile(t *testing.T) {
	probe := goRig(t, Config{}, goProbe)
	r := probe.ofType(t, probe.account, 1)
	allocationsInGuest := func() string {
		r.discard = false
		require.NoError(t, r.trigger(""))
		r.discard = true
		return r.outputs[0]
	}
	batch := slices.Repeat([]string{"some content"}, 100)
	allocationsInGuest()
	before := allocationsInGuest()
	allocationsInHost := testing.AllocsPerRun(100, func() { _ = r.trigger(batch...) })
	if r.sandbox.engine == compiler { // the interpreter allocates for each frame
		assert.Zero(t, allocationsInHost)
	}
	assert.Equal(t, len(batch), r.taken)
	assert.Equal(t, before, allocationsInGuest())
	assert.Regexp(t, `^\d+$`, before)
}

func TestWhatAGoGuestSeesOfTheWorld(t *testing.T) {
	t.Setenv("SECRET", "hidden")
	noon := time.Date(2030, 5, 6, 12, 0, 0, 0, time.UTC)
	r := goRig(t, Config{Now: func() time.Time { return noon }}, goProbe)
	ask := func(r *rig, question string) string {
		require.NoError(t, r.trigger(question))
		return r.outputs[0]
	}
	assert.Equal(t, "2030-05-06T12:00:00Z", ask(r, "time"))
	assert.Equal(t, "12:00 UTC", ask(r, "zone Local"))
	assert.Equal(t, "21:00 JST", ask(r, "zone Asia/Tokyo"))
	assert.Equal(t, "GOMEMLIMIT=100663296", ask(r, "environment"))
	assert.Contains(t, ask(r, "open "+t.TempDir()), "Bad file number")
	assert.Equal(t, "true", ask(r, "sleep 20ms"))
	assert.NotEqual(t, ask(r.sibling(t, r.account), "random"), ask(r.sibling(t, r.account), "random"))

	trap := r.trap(t, "sleep 1h")
	assert.Equal(t, TrapTimeLimit, trap.Kind)
	assert.Contains(t, trap.Message, "would pass the call's limit of 10s")
}

func TestPrintedLinesGoToTheLog(t *testing.T) {
	r := goRig(t, Config{}, goProbe)
	require.NoError(t, r.trigger("stdout one\r\n\ntw", "stderr trouble\n", "stdout o"))
	assert.Equal(t, []string{"info: one", "info: two", "warn: trouble"}, r.logs)

	r.logs = nil
	require.NoError(t, r.trigger("stdout "+strings.Repeat("line\n", 1000)))
	assert.Len(t, r.logs, maxOutputLines+1)

	r.logs = nil
	require.NoError(t, r.trigger("stdout "+strings.Repeat("x", 1<<20)))
	assert.Contains(t, r.logs, "info: (1015808 bytes of output are left out)")
}
