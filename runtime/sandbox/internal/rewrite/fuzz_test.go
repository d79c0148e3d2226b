package rewrite

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
)

// FuzzRewrite also runs what is admitted. Only the meter can end a module that
// loops, so one that escapes it hangs, which the fuzzer reports.
func FuzzRewrite(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample)
	}
	for _, endless := range []w.Code{
		w.Forever(""),
		w.Get(0) + w.Call(0) + w.Get(0) + w.Call(0) + w.Add + w.Drop,
		w.Forever(w.Const(0, 1, 60_000) + w.MemoryFill),
		w.Loop(w.Block(w.Block(w.Get(0)+w.BrTable(0, 1, 1))+w.Const(1)+w.Set(0)+w.Br(1)) + w.Const(0) + w.Set(0) + w.Br(0)),
	} {
		f.Add([]byte(withBody(endless)))
	}
	m := newMachine(f, wazero.NewRuntimeConfigInterpreter().WithMemoryLimitPages(16))
	m.onRefuel = func() { panic(errors.New("out of fuel")) }
	f.Fuzz(func(t *testing.T, wasm []byte) {
		if !checkScan(t, m, wasm) {
			return
		}
		rewritten, _, err := Rewrite(wasm, testPolicy)
		require.NoError(t, err)
		module, err := m.InstantiateWithConfig(t.Context(), rewritten, wazero.NewModuleConfig().WithName("").WithStartFunctions(StartExport))
		if err != nil {
			return
		}
		if run := module.ExportedFunction("run"); run != nil {
			_, _ = run.Call(t.Context(), 3) // it may trap
		}
		require.NoError(t, module.Close(t.Context()))
	})
}
