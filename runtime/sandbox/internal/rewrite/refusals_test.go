package rewrite

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
)

func withBody(body w.Code) string {
	return string(w.Module{Globals: 1, Functions: []w.Function{run("", body+w.Const(0))}}.Bytes())
}

func withSection(id byte, content w.Code) string {
	return string(w.Module{Functions: []w.Function{run("", w.Const(0))}, Sections: map[byte]w.Code{id: content}}.Bytes())
}

func importing(imported w.Import) string {
	return string(w.Module{Imports: []w.Import{imported}}.Bytes())
}

func TestRefusalsNameTheirCause(t *testing.T) {
	huge := w.Number(1<<32 - 1)
	crowded := w.Function{Locals: strings.Repeat(w.I32, maxLocals)}
	for name, test := range map[string]struct{ wasm, reason string }{
		"an empty file":   {"", "the file is empty"},
		"a text file":     {"Dear Weir,\nplease run this.", "not a WebAssembly binary but a text file"},
		"the text format": {"\n(module)", "assemble it first"},
		"a native binary": {"\x7fELF\x02\x01\x01\x00", `does not start with \0asm`},
		"a component":     {"\x00asm\x0d\x00\x01\x00", "WebAssembly component"},
		"a cut header":    {"\x00as", "truncated"},
		"a cut section":   {withBody("")[:30], "truncated"},

		"an unknown import":     {importing(w.Import{Module: "host", Name: "nope"}), `"host.nope", which the host does not offer`},
		"the meter's import":    {importing(w.Import{Module: MeterModule, Name: MeterFunction, Params: w.I32}), "does not offer"},
		"a mistyped import":     {importing(w.Import{Module: "host", Name: "double", Params: w.I64}), "as (i64) -> (), but that function is (i32) -> (i32)"},
		"an imported memory":    {withSection(w.ImportSection, w.Vector(w.Sized("env")+w.Sized("memory")+"\x02\x00\x01")), "not a function"},
		"a mistyped export":     {string(w.Module{Functions: []w.Function{{Export: "run"}}}.Bytes()), "must be (i32) -> (i32)"},
		"no exported memory":    {withSection(w.ExportSection, w.Vector()), "does not export its memory"},
		"a shared memory":       {withSection(w.MemorySection, w.Vector("\x03\x01\x01")), "shared or 64-bit"},
		"two memories":          {withSection(w.MemorySection, w.Vector("\x00\x01", "\x00\x01")), "2 memories"},
		"sections out of order": {withBody("") + w.Section(w.TypeSection, w.Vector()), "out of order"},
		"data outside memory":   {withSection(w.DataSection, w.Vector("\x00"+w.Const(-1)+w.End+w.Sized("x"))), "outside its memory"},

		"setting the fuel":          {withBody(w.Const(1<<30) + w.SetGlobal(1)), "global 1, which it does not declare"},
		"setting the stack":         {withBody(w.Const(1<<30) + w.SetGlobal(2)), "global 2, which it does not declare"},
		"exporting the fuel":        {withSection(w.ExportSection, w.Vector(w.Sized("fuel")+"\x03\x00")), "global 0, which it does not declare"},
		"calling the refuel":        {withBody(w.Call(1)), "function 1, which it does not declare"},
		"the refuel in a table":     {withSection(w.ElementSection, w.Vector("\x01\x00"+w.Vector("\x01"))), "function 1, which it does not declare"},
		"the scratch local":         {withBody(w.Const(0) + w.Set(1)), "local 1, which it does not declare"},
		"an added type":             {withBody("\x02\x01" + w.End), "type 1, which it does not declare"},
		"a branch past the wrapper": {withBody(w.Br(1)), "label 1, which it does not declare"},
		"code after the last end":   {withBody(w.End + w.Nop), "left over"},

		"an unknown opcode":     {withBody("\xff"), "opcode 0xff, which is not supported"},
		"a tail call":           {withBody("\x12\x00"), "tail calls"},
		"an atomic":             {withBody("\xfe\x03\x00"), "threads"},
		"an exception":          {withBody("\x08\x00"), "exception handling"},
		"a relaxed vector op":   {withBody("\xfd\x80\x02"), "0xfd 256"},
		"an unknown bulk op":    {withBody("\xfc\x12"), "0xfc 18"},
		"ref.func in code":      {withBody("\xd2\x00" + w.Drop), "ref.func"},
		"an overlong constant":  {withBody("\x41\x80\x80\x80\x80\x10"), "too large"},
		"billions of types":     {w.Header + w.Section(w.TypeSection, huge), "4294967295 types"},
		"more types than bytes": {w.Header + w.Section(w.TypeSection, w.Number(5000)), "cannot fit"},
		"a huge data segment":   {withSection(w.DataSection, w.Vector("\x01"+huge)), "more bytes are needed"},
		"a huge branch table":   {withBody("\x0e" + huge), "targets of a branch"},
		"a million locals":      {withSection(w.CodeSection, w.Vector(w.Sized(w.Vector(w.Number(1e6)+w.I32)+w.End))), "1000001 locals"},
		"locals in all":         {string(w.Module{Functions: slices.Repeat([]w.Function{crowded}, 401)}.Bytes()), "locals in all"},
		"a huge table":          {withSection(w.TableSection, w.Vector(w.Funcref+"\x00"+w.Number(1<<27))), "table entries"},
		"many tables":           {withSection(w.TableSection, w.Vector(slices.Repeat([]w.Code{w.Funcref + "\x00\x00"}, 9)...)), "9 tables"},
		"many parameters":       {string(w.Module{Functions: []w.Function{{Params: strings.Repeat(w.I32, 129)}}}.Bytes()), "129 parameters"},
		"many results":          {string(w.Module{Functions: []w.Function{{Results: strings.Repeat(w.I32, 17)}}}.Bytes()), "17 results"},
		"many elements":         {withSection(w.ElementSection, w.Vector("\x01\x00"+w.Sized(strings.Repeat("\x00", maxTableEntries+1)))), "elements"},
		"deep nesting":          {withBody(strings.Repeat("\x02\x40", maxNesting)), "nests blocks"},
		"nothing but loops":     {withBody(strings.Repeat(w.Loop(""), 200_000)), "more than double its size"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := Rewrite([]byte(test.wasm), testPolicy)
			require.ErrorContains(t, err, test.reason)
		})
	}
}

func TestCustomSectionsNeverReachTheCompiler(t *testing.T) {
	hostile := w.Section(0, w.Sized("name")+w.Section(1, w.Number(1<<32-1))) + w.Section(0, w.Sized(".debug_info")+"junk")
	wasm, _, err := Rewrite([]byte(withBody("")+hostile), testPolicy)
	require.NoError(t, err)
	assert.NotContains(t, string(wasm), "junk")
	assert.Equal(t, []uint32{0}, newMachine(t, wazero.NewRuntimeConfig()).results(t, wasm, 0))
}

// wazero reads one byte of a vector opcode, so it would take this padded
// v128.const for another instruction, and its operand for code.
func TestPaddedOpcodesCannotHideInstructions(t *testing.T) {
	hidden := w.Const(1) + w.SetGlobal(1)
	wasm, _, err := Rewrite([]byte(withBody("\xfd\x8c\x00"+hidden+strings.Repeat(w.Nop, 16-len(hidden))+w.Drop)), testPolicy)
	require.NoError(t, err)
	assert.Contains(t, string(wasm), "\xfd\x0c"+hidden)
}

func TestTablesCannotGrowPastTheCap(t *testing.T) {
	module := w.Module{
		Functions: []w.Function{run("", w.RefNull+w.Get(0)+w.TableGrow)},
		Sections:  map[byte]w.Code{w.TableSection: w.Vector(w.Funcref + "\x00\x01")},
	}
	wasm, facts, err := Rewrite(module.Bytes(), testPolicy)
	require.NoError(t, err)
	const refused = 1<<32 - 1
	assert.Equal(t, []uint32{1, refused}, newMachine(t, wazero.NewRuntimeConfig()).results(t, wasm, 10, maxTableEntries))
	assert.GreaterOrEqual(t, facts.Overhead, int64(maxTableEntries*tableEntryBytes))
}

func mutate(random *rand.Rand, wasm []byte) []byte {
	wasm = slices.Clone(wasm)
	for range 1 + random.IntN(3) {
		switch at := len(w.Header) + random.IntN(len(wasm)-len(w.Header)); random.IntN(8) {
		case 0:
			wasm = slices.Delete(wasm, at, at+1)
		case 1:
			wasm = slices.Insert(wasm, at, byte(random.Uint32()))
		case 2:
			copy(wasm[at:], "\xff\xff\xff\xff\x0f")
		case 3, 4, 5:
			wasm[at] += byte(random.IntN(5) - 2)
		default:
			wasm[at] = byte(random.Uint32())
		}
	}
	return wasm
}

// checkScan fails if the scanner panics, or admits what makes wazero's decoder
// allocate out of proportion. It reports whether the module was admitted.
func checkScan(t *testing.T, m *machine, wasm []byte) bool {
	rewritten, _, err := Rewrite(wasm, testPolicy)
	if err != nil {
		return false
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if compiled, err := m.CompileModule(t.Context(), rewritten); err == nil {
		require.NoError(t, compiled.Close(t.Context()))
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20+1000*len(wasm)), "%x", wasm)
	return true
}

func samples() [][]byte {
	return [][]byte{everyFeature().Bytes(), generator{Rand: rand.New(rand.NewPCG(3, 0))}.function().Bytes()}
}

func TestMutatedModulesAreRefusedOrHarmless(t *testing.T) {
	m, random := newMachine(t, wazero.NewRuntimeConfigInterpreter()), rand.New(rand.NewPCG(1, 2))
	for _, sample := range samples() {
		const tries = 10_000
		admitted := 0
		for range tries {
			if checkScan(t, m, mutate(random, sample)) {
				admitted++
			}
		}
		assert.Greater(t, admitted, tries/50, "the mutations must reach past the first checks")
		assert.Less(t, admitted, tries/2)
	}
}
