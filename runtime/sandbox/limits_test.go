package sandbox

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

const helper = firstFunction + 1

func grow(pages int) w.Code { return w.Const(pages) + w.MemoryGrow }

// endless holds triggers that would run for years. Each first calls transfer.
func endless() map[string][]byte {
	fibonacci := w.Function{Name: "fibonacci", Params: w.I32, Results: w.I32, Body: w.Get(0) + w.Const(2) + w.LtS + w.If(w.Get(0)+w.Return) +
		w.Get(0) + w.Const(1) + w.Sub + w.Call(helper) + w.Get(0) + w.Const(2) + w.Sub + w.Call(helper) + w.Add}
	const big = 255 << 16
	start := transfer() + grow(255) + w.Drop
	return map[string][]byte{
		"a loop":              triggering(start + w.Forever("")),
		"loop-free recursion": triggering(start+w.Const(90)+w.Call(helper)+w.Drop, fibonacci),
		"bulk instructions":   triggering(start + w.Forever(w.Const(0, 1, big)+w.MemoryFill)),
		"growing by nothing":  triggering(start + w.Forever(grow(0)+w.Drop)),
		"host calls":          triggering(start + w.Forever(w.Const(0)+w.Call(callGet)+w.Drop)),
		"large replies":       triggering(start + w.Forever(w.Const(0, big)+w.Call(callReply))),
		"randomness":          triggering(start + w.Forever(w.Const(0, big)+w.Call(callRandom)+w.Drop)),
		"printing": triggering(start + w.Const(1004, big) + w.Store +
			w.Forever(w.Const(1, 1000, 1, 2000)+w.Call(callPrint)+w.Drop)),
	}
}

func TestEndlessWorkMeetsTheTimeLimit(t *testing.T) {
	onEachEngine(t, func(t *testing.T, config Config) {
		config.Limits.CallTime = 100 * time.Millisecond
		for name, wasm := range endless() {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, config, wasm)
				r.discard = true
				trap := r.trap(t)
				assert.Equal(t, TrapTimeLimit, trap.Kind)
				assert.Equal(t, "the call ran for longer than 100ms", trap.Message)
				assert.GreaterOrEqual(t, r.account.CPU().Used(), 100*time.Millisecond)
			})
		}
	})
}

// Were any of these beyond reach, the collection would hang the process.
func TestEndlessWorkOnEveryCoreCanBeStopped(t *testing.T) {
	for name, wasm := range endless() {
		t.Run(name, func(t *testing.T) {
			first := newRig(t, Config{Limits: Limits{CallTime: time.Hour}}, wasm)
			ctx, stop := context.WithCancel(t.Context())
			var running, ended sync.WaitGroup
			for range min(runtime.GOMAXPROCS(0), 8) {
				r := first.sibling(t, first.account)
				running.Add(1)
				r.onTransfer, r.discard = running.Done, true
				ended.Go(func() {
					_, err := r.caller.Call(ctx, hostabi.ExportTrigger)
					assert.Equal(t, ErrStopped, err)
				})
			}
			running.Wait()
			runtime.GC()
			stop()
			ended.Wait()
			assert.Zero(t, first.account.Memory())
		})
	}
}

func TestALoopOfHostCallsStopsWithinAFewCalls(t *testing.T) {
	r := newRig(t, Config{}, triggering(w.Forever(transfer())))
	ctx, stop := context.WithCancel(t.Context())
	calls := 0
	r.discard, r.onTransfer = true, func() { calls++; stop() }
	_, err := r.caller.Call(ctx, hostabi.ExportTrigger)
	assert.Equal(t, ErrStopped, err)
	assert.LessOrEqual(t, calls, workSlice/workPerCall)
}

func TestASleepCanBeStopped(t *testing.T) {
	r := goRig(t, Config{Limits: Limits{CallTime: 24 * time.Hour}}, goProbe)
	require.NoError(t, r.trigger())
	ctx, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	r.offer("sleep 1h")
	_, err := r.caller.Call(ctx, hostabi.ExportTrigger)
	assert.Equal(t, ErrStopped, err)
}

func TestClosingTheSandboxStopsCalls(t *testing.T) {
	r := newRig(t, Config{}, triggering(transfer()+w.Forever("")))
	assert.Equal(t, ErrStopped, r.during(func() { assert.NoError(t, r.sandbox.Close()) }))
	assert.Zero(t, r.sandbox.Stats().Instances)
	_, err := r.sandbox.Load(t.Context(), triggering(""))
	assert.Equal(t, ErrClosed, err)
}

func TestWaitingIsFreeAndReadingEarnsTime(t *testing.T) {
	const limit = 200 * time.Millisecond
	r := newRig(t, Config{Limits: Limits{CallTime: limit}}, triggering(transfer()))
	overrun := func() { time.Sleep(limit + time.Millisecond) }

	require.NoError(t, r.during(func() {
		r.caller.Runner().Pause(overrun)
		r.caller.Checkpoint()
	}))
	assert.Less(t, r.account.CPU().Used(), limit)

	require.NoError(t, r.during(func() {
		r.caller.CountRead(60 << 20)
		overrun()
		r.caller.Checkpoint()
	}))

	require.ErrorContains(t, r.during(func() {
		overrun()
		r.caller.Checkpoint()
	}), "time limit")
	assert.NotPanics(t, r.caller.Checkpoint, "outside a call")
}

func TestFaultsAreNamed(t *testing.T) {
	recurse := w.Function{Name: "recurse", Body: w.Call(helper)}
	fat := recurse
	fat.Locals = strings.Repeat(w.I64, 5000)
	toStderr := func(text string) (code w.Code) {
		for i, c := range []byte(text) {
			code += w.Const(3000+i, int(c)) + w.Store
		}
		return code + w.Const(1000, 3000) + w.Store + w.Const(1004, len(text)) + w.Store + w.Const(2, 1000, 1, 2000) + w.Call(callPrint) + w.Drop
	}
	onEachEngine(t, func(t *testing.T, config Config) {
		config.Limits.InstanceMemory = 4 << 20
		for name, test := range map[string]struct {
			wasm []byte
			want string
		}{
			"recursion":    {triggering(w.Call(helper), recurse), "stack overflow: calls are nested too deeply (in recurse)"},
			"large frames": {triggering(w.Call(helper), fat), "stack overflow: calls are nested too deeply (in recurse)"},
			"a hog": {
				triggering(w.Loop(w.Const(0)+grow(1)+w.LtS+w.BrIf(0)) + w.Unreachable),
				"memory limit: the module needs more than the 4 MiB that an instance may have (in weir_trigger)",
			},
			"an abort":   {triggering(w.Call(helper), w.Function{Name: "check(x)\n", Body: w.Unreachable}), "unreachable instruction (in check(x)?)"},
			"last words": {triggering(toStderr("x > 0 failed\n") + w.Unreachable), "panic: x > 0 failed (in weir_trigger)"},
			"a panic report": {
				triggering(w.Call(helper), w.Function{Name: "core::panicking::panic_fmt", Body: toStderr("panicked at src/lib.rs:7:9:\nbad price\n") + w.Unreachable}),
				"panic: bad price (in weir_trigger, src/lib.rs:7)",
			},
			"a script's frames": {triggering(toStderr("panicked at main.js:3:\nno\n    at price\n    at each\n") + w.Unreachable), "panic: no (in price, main.js:3)"},
			"a bad address":     {triggering(w.Const(-4) + w.Load + w.Drop), "fault: out of bounds memory access"},
			"a zero divisor":    {triggering(w.Const(1, 0) + w.DivU + w.Drop), "fault: integer divide by zero"},
			"a long buffer":     {triggering(w.Const(1, 0, 65537) + w.Call(callWrite)), "fault: the host was given a buffer of length 65537 at address 0"},
			"a wrapping span":   {triggering(w.Const(1, -1, 2) + w.Call(callWrite)), "length 2 at address 4294967295"},
		} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, config, test.wasm)
				assert.ErrorContains(t, r.trap(t), test.want)
				assert.Zero(t, r.account.Memory())
			})
		}
	})
}

func TestDeepButFiniteRecursionWorksAndIsCharged(t *testing.T) {
	descend := w.Function{Params: w.I32, Body: w.Get(0) + w.If(w.Get(0)+w.Const(1)+w.Sub+w.Call(helper)+w.Return) + transfer()}
	r := newRig(t, Config{}, triggering(w.Const(100_000)+w.Call(helper), descend))
	if r.sandbox.engine == interpreter {
		t.Skip("the interpreter has room for 2,000 frames")
	}
	require.NoError(t, r.during(func() { assert.Greater(t, r.account.Memory(), int64(1<<20)) }))
	assert.Zero(t, r.account.Memory(), "an instance with a large stack is not kept")
}

// Each frame keeps a thousand vectors across its call, at a few instructions each.
func TestFramesLargerThanTheirEstimateOverflowEarly(t *testing.T) {
	const values, load, add, store = 1000, "\xfd\x00\x04\x00", "\xfd\xae\x01", "\xfd\x0b\x04\x00"
	fat := w.Function{Body: transfer() + w.Const(0) + strings.Repeat(w.Const(0)+load, values) + w.Call(helper) + strings.Repeat(add, values-1) + store}
	onEachEngine(t, func(t *testing.T, config Config) {
		r := newRig(t, config, triggering(w.Call(helper), fat))
		var depth, charged int64
		require.ErrorContains(t, r.during(func() { depth, charged = depth+1, r.account.Memory() }), "stack overflow")
		assert.Less(t, depth*values*16, int64(maxStack*3/2))
		assert.Greater(t, charged, int64(maxStack/4))
	})
}

func TestAGuestMayCopeWithTheMemoryLimit(t *testing.T) {
	r := newRig(t, Config{}, guest(plainManifest, exported(hostabi.ExportTrigger, grow(60_000))).Bytes())
	assert.Equal(t, -1, r.status(t, hostabi.ExportTrigger))
}

func TestWhatTheHostPanicsWithComesBack(t *testing.T) {
	var logs bytes.Buffer
	r := newRig(t, Config{Logger: slog.New(slog.NewTextHandler(&logs, nil))}, triggering(transfer()))

	for _, thrown := range []error{errors.New("wasm error: unreachable"), errors.New("stack overflow"), &Trap{Kind: TrapPanic, Stack: []string{"lookup"}}} {
		assert.Same(t, thrown, r.during(func() { panic(thrown) }))
		assert.Zero(t, r.sandbox.Stats().Instances)
	}
	require.EqualError(t, r.during(func() { panic("plain text") }), "a host function panicked: plain text")
	assert.Empty(t, logs.String())

	var bug runtime.Error
	require.ErrorAs(t, r.during(func() { r.Seal(0) }), &bug)
	assert.Contains(t, logs.String(), "limits_test.go")
}

func TestFreshSaysWhetherEarlierCallsCouldBeToBlame(t *testing.T) {
	r := newRig(t, Config{}, triggering(w.Const(0)+w.Call(callGet)+w.If(w.Unreachable)))
	require.NoError(t, r.trigger())
	assert.False(t, r.trap(t, "input").Fresh)
	assert.True(t, r.trap(t, "input").Fresh)
}
