package sandbox

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/hostabi"
)

// inEachLanguage runs a benchmark on a guest's Go and C versions.
func inEachLanguage(b *testing.B, goPackage, cSource string, run func(*testing.B, []byte)) {
	b.Run("go", func(b *testing.B) { run(b, testguests.Build(b, goPackage)) })
	b.Run("c", func(b *testing.B) { run(b, testguests.BuildC(b, cSource)) })
}

// BenchmarkMetering times each workload in the sandbox and on wazero with no
// limits at all, turn about, and reports the ratio.
func BenchmarkMetering(b *testing.B) {
	inEachLanguage(b, goWorkloads, cWorkloads, func(b *testing.B, wasm []byte) {
		r, bare := newRig(b, Config{}, wasm), bareTrigger(b, wasm)
		for kind, descriptor := range r.module.Manifest().Components {
			b.Run(descriptor.Type, func(b *testing.B) {
				component := r.module.NewComponent(r.account, kind)
				defer component.Close()
				caller := component.NewCaller(r.fakeHost)
				var bareTimes, meteredTimes []float64
				for b.Loop() {
					start := monotonic()
					want, bareErr := bare.Call(b.Context(), uint64(kind), 0)
					middle := monotonic()
					got, err := caller.Call(b.Context(), hostabi.ExportTrigger)
					bareTimes, meteredTimes = append(bareTimes, float64(middle-start)), append(meteredTimes, float64(monotonic()-middle))
					require.NoError(b, bareErr)
					require.NoError(b, err)
					require.Equal(b, int32(want[0]), got)
				}
				b.ReportMetric(median(meteredTimes), "ns/op")
				b.ReportMetric(median(bareTimes), "bare-ns/op")
				b.ReportMetric(median(meteredTimes)/median(bareTimes), "x-bare")
			})
		}
	})
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func bareTrigger(b *testing.B, wasm []byte) api.Function {
	ctx := b.Context()
	bare := wazero.NewRuntime(ctx)
	b.Cleanup(func() { require.NoError(b, bare.Close(ctx)) })
	wasi_snapshot_preview1.MustInstantiate(ctx, bare)
	_, err := bare.NewHostModuleBuilder(hostabi.ImportModule).
		NewFunctionBuilder().WithFunc(func(_, _ uint32) {}).Export("reply").Instantiate(ctx)
	require.NoError(b, err)
	config := wazero.NewModuleConfig().WithStartFunctions(hostabi.ExportInitialize).WithSysNanotime().WithSysWalltime()
	module, err := bare.InstantiateWithConfig(ctx, wasm, config)
	require.NoError(b, err)
	return module.ExportedFunction(hostabi.ExportTrigger)
}

// BenchmarkFlowFile times the upper-casing examples on 230-byte FlowFiles,
// against a host that does next to nothing.
func BenchmarkFlowFile(b *testing.B) {
	inEachLanguage(b, goUpper, cUpper, func(b *testing.B, wasm []byte) {
		r := newRig(b, Config{}, wasm)
		r.discard = true
		batch := slices.Repeat([]string{strings.Repeat("Some text.", 23)}, 500)
		require.NoError(b, r.trigger())
		b.ReportAllocs()
		for b.Loop() {
			if err := r.trigger(batch...); err != nil {
				b.Fatal(err)
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(batch)), "ns/FlowFile")
	})
}
