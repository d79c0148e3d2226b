package rewrite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
)

var testPolicy = Policy{
	Imports: map[string]map[string]Signature{"host": {"double": {w.I32, w.I32}}},
	Exports: map[string]Signature{"run": {w.I32, w.I32}},
	Memory:  "memory",
}

func run(locals string, body w.Code) w.Function {
	return w.Function{Export: "run", Params: w.I32, Results: w.I32, Locals: locals, Body: body}
}

// machine runs modules on bare wazero, with a meter that only counts.
type machine struct {
	wazero.Runtime
	refuels int
	// leastStack is the lowest allowance that the meter was told of.
	leastStack int32
	onRefuel   func()
}

func newMachine(t testing.TB, config wazero.RuntimeConfig) *machine {
	m := &machine{Runtime: wazero.NewRuntimeWithConfig(t.Context(), config), leastStack: StackAllowance}
	t.Cleanup(func() { require.NoError(t, m.Close(context.Background())) })
	export := func(module, name string, function any) {
		_, err := m.NewHostModuleBuilder(module).NewFunctionBuilder().WithFunc(function).Export(name).Instantiate(t.Context())
		require.NoError(t, err)
	}
	export("host", "double", func(n int32) int32 { return 2 * n })
	export(MeterModule, MeterFunction, func(stack int32) {
		m.refuels++
		m.leastStack = min(m.leastStack, stack)
		if m.onRefuel != nil {
			m.onRefuel()
		}
	})
	return m
}

func onEachEngine(t *testing.T, test func(*testing.T, *machine)) {
	t.Run("default", func(t *testing.T) { test(t, newMachine(t, wazero.NewRuntimeConfig())) })
	t.Run("interpreter", func(t *testing.T) { test(t, newMachine(t, wazero.NewRuntimeConfigInterpreter())) })
}

// results calls run with each argument, in one instance.
func (m *machine) results(t *testing.T, wasm []byte, arguments ...uint64) (results []uint32) {
	module, err := m.InstantiateWithConfig(t.Context(), wasm, wazero.NewModuleConfig().WithStartFunctions(StartExport))
	require.NoError(t, err)
	defer func() { require.NoError(t, module.Close(t.Context())) }()
	for _, argument := range arguments {
		result, err := module.ExportedFunction("run").Call(t.Context(), argument)
		require.NoError(t, err)
		results = append(results, uint32(result[0]))
	}
	return results
}

func metered(t testing.TB, m w.Module) []byte {
	t.Helper()
	wasm, _, err := Rewrite(m.Bytes(), testPolicy)
	require.NoError(t, err)
	return wasm
}

// countDown repeats body as often as local 0 says.
func countDown(body w.Code) w.Code {
	return w.Loop(body + w.Get(0) + w.Const(1) + w.Sub + w.Set(0) + w.Get(0) + w.BrIf(0))
}

// everyFeature uses each section, and each kind of index that the rewrite moves.
func everyFeature() w.Module {
	const double, pair, triple, setUp = 0, 2, 3, 4
	vector := "\xfd\x0c" + strings.Repeat("\x03", 16)
	return w.Module{
		Imports: []w.Import{{Module: "host", Name: "double", Params: w.I32, Results: w.I32}},
		Functions: []w.Function{
			run(w.I32, w.Const(100, 0, 4)+"\xfc\x08\x00\x00"+ // memory.init
				w.Const(104, 100)+w.Get(0)+w.MemoryCopy+w.Const(200, 7, 3)+w.MemoryFill+
				w.Const(1, 0, 1)+"\xfc\x0c\x01\x00"+ // table.init
				w.Const(2)+w.GetGlobal(1)+"\x26\x00"+ // table.set
				w.Get(0)+w.Call(pair)+w.Add+w.Const(0)+w.CallIndirect(double)+
				w.Const(1)+w.CallIndirect(double)+w.Const(2)+w.CallIndirect(double)+
				w.Const(104)+w.Load+w.Add+w.Const(200)+w.Load+w.Add+w.GetGlobal(0)+w.Add+
				vector+vector+"\xfd\xae\x01"+"\xfd\x1b\x02"+w.Add+ // i32x4.add, extract_lane
				"\x03\x00"+w.Const(1)+w.Add+w.End+ // a loop with a parameter
				"\x03\x7f"+w.Const(5)+w.End+w.Add), // a loop with a result
			{Name: "pair", Params: w.I32, Results: w.I32 + w.I32, Body: w.Get(0) + w.If(w.Get(0)+w.Call(triple)+w.Const(1)+w.Return) + w.Const(8, 9)},
			{Name: "triple", Params: w.I32, Results: w.I32, Body: w.Get(0) + w.Const(3) + w.Mul},
			{Body: w.Const(1000) + w.SetGlobal(0)},
		},
		Sections: map[byte]w.Code{
			w.TableSection:     w.Vector(w.Funcref + "\x00\x03"),
			w.GlobalSection:    w.Vector(w.I32+"\x01"+w.Const(0)+w.End, w.Funcref+"\x00\xd2"+w.Number(triple)+w.End),
			w.StartSection:     w.Number(setUp),
			w.ElementSection:   w.Vector("\x00"+w.Const(0)+w.End+w.Vector(w.Number(double)), "\x05"+w.Funcref+w.Vector("\xd2"+w.Number(triple)+w.End)),
			w.DataCountSection: "\x01",
			w.DataSection:      w.Vector("\x01" + w.Sized("weir")),
		},
	}
}

func TestEveryFeatureGivesTheSameResults(t *testing.T) {
	onEachEngine(t, func(t *testing.T, m *machine) {
		want := m.results(t, everyFeature().Bytes(), 0, 1, 4, 2000)
		assert.Equal(t, want, m.results(t, metered(t, everyFeature()), 0, 1, 4, 2000))
	})
}

// generator writes random functions in the shape of Go's: local 0 selects a
// part, local 1 sums up the path taken and local 2 counts steps.
type generator struct {
	*rand.Rand
	values int
}

func (g generator) function() w.Module {
	parts := 1 + g.IntN(12)
	g.values = 1 + g.IntN(2*parts)
	table := make([]int, g.values)
	for i := range table {
		table[i] = g.IntN(parts)
	}
	if g.IntN(10) > 0 {
		slices.Sort(table)
	}
	code := w.Get(0) + w.BrTable(table...)
	for part := range parts {
		code = w.Block(code) + g.part(parts-1-part)
	}
	body := w.Block(w.Loop(code)+g.mix()) + w.Get(1)
	return w.Module{Functions: []w.Function{run(w.I32+w.I32, body), {Params: w.I32, Results: w.I32, Body: w.Get(0) + w.Const(7) + w.Add}}}
}

func (g generator) mix() w.Code {
	return w.Get(1) + w.Const(31) + w.Mul + w.Const(g.IntN(1000)) + w.Add + w.Set(1)
}

func (g generator) maybe() w.Code { return w.Get(1) + w.Const(1<<g.IntN(10)) + w.And }

func (g generator) part(loopLabel int) w.Code {
	jump := func(depth int) w.Code { return w.Const(g.IntN(g.values+1)) + w.Set(0) + w.Br(loopLabel+depth) }
	step := w.Get(2) + w.Const(1) + w.Add + w.Set(2) + w.Const(200) + w.Get(2) + w.LtS
	code := step + w.BrIf(loopLabel+1)
	for range g.IntN(4) {
		code += g.mix()
		switch choice := g.IntN(100); {
		case choice < 55:
			code += g.maybe() + w.If(jump(1))
		case choice < 65:
			code += jump(0)
		case choice < 75:
			code += w.Get(1) + w.Call(1) + w.Set(1)
		case choice < 80:
			code += g.maybe() + w.If(g.maybe()+w.If(w.Get(1)+w.Return))
		case choice < 85: // as Go borrows the selector
			code += w.Get(1) + w.Set(0) + w.Const(3) + w.Get(0) + w.Add + w.Set(1)
		case choice < 94:
			code += w.Block(w.Loop(step + w.BrIf(loopLabel+3) + g.mix() + g.maybe() + w.BrIf(0) + g.maybe() + w.If(jump(3))))
		case choice < 96: // this and the rest rule out rebuilding the function
			code += w.Block(w.Loop(step + w.BrIf(1) + g.mix() + w.Get(1) + w.Const(3) + w.And + w.BrTable(0, 1, loopLabel+3, 0)))
		case choice < 98:
			code += g.maybe() + w.BrIf(g.IntN(loopLabel+1))
		default:
			code += w.Get(0) + w.Get(1) + w.Add + w.Set(1)
		}
	}
	return code
}

func TestRandomControlFlowGivesTheSameResults(t *testing.T) {
	arguments := []uint64{1 << 31, 1<<32 - 1}
	for argument := range uint64(26) {
		arguments = append(arguments, argument)
	}
	onEachEngine(t, func(t *testing.T, m *machine) {
		for seed := range uint64(600) {
			module := generator{Rand: rand.New(rand.NewPCG(seed, 0))}.function()
			require.Equal(t, m.results(t, module.Bytes(), arguments...), m.results(t, metered(t, module), arguments...), "seed %d", seed)
		}
	})
}

func TestLoopsNestedPastTheRegionDepthGiveTheSameResults(t *testing.T) {
	const loops = 2 * maxRegionDepth
	table := make([]int, 2*loops)
	for i := range table {
		table[i] = i
	}
	g, code := generator{Rand: rand.New(rand.NewPCG(1, 0))}, w.Get(0)+w.BrTable(table...)
	for part := range table {
		code = w.Block(code) + g.mix() + w.Get(2) + w.Const(1) + w.Add + w.Set(2)
		if mirror := len(table) - 1 - part; part >= loops {
			code += g.maybe() + w.If(w.Get(2)+w.Const(500)+w.LtS+w.If(w.Const(mirror)+w.Set(0)+w.Br(mirror+2)))
		}
	}
	module := w.Module{Functions: []w.Function{run(w.I32+w.I32, w.Loop(code)+w.Get(1))}}
	onEachEngine(t, func(t *testing.T, m *machine) {
		assert.Equal(t, m.results(t, module.Bytes(), 0, 5, 12, 20, 99), m.results(t, metered(t, module), 0, 5, 12, 20, 99))
	})
}

func TestForwardJumpsInGoFunctionsUseNoLoop(t *testing.T) {
	code := w.Block(w.Block(w.Block(w.Get(0)+w.BrTable(0, 1, 2))+w.Const(2)+w.Set(0)+w.Br(2)) + w.Unreachable)
	wasm := metered(t, w.Module{Functions: []w.Function{run("", w.Loop(code)+w.Const(0))}})
	assert.NotContains(t, string(wasm), string([]byte{opLoop, blockEmpty}))
}

func TestJoiningDataSegmentsKeepsTheMemory(t *testing.T) {
	m := newMachine(t, wazero.NewRuntimeConfigInterpreter())
	sum := w.Const(1000) + w.Set(0) + countDown(w.Get(1)+w.Const(31)+w.Mul+w.Get(0)+w.Load+w.Add+w.Set(1)) + w.Get(1)
	for seed := range uint64(100) {
		random, address := rand.New(rand.NewPCG(seed, 0)), 100
		var segments []w.Code
		for i := range 8 {
			address = max(0, address+random.IntN(200)-80) // some overlap, and some go back
			segments = append(segments, "\x00"+w.Const(address)+w.End+w.Sized(strings.Repeat(fmt.Sprint(i), random.IntN(40))))
		}
		module := w.Module{Functions: []w.Function{run(w.I32, sum)}, Sections: map[byte]w.Code{w.DataSection: w.Vector(segments...)}}
		require.Equal(t, m.results(t, module.Bytes(), 0), m.results(t, metered(t, module), 0), "seed %d", seed)
	}
}

func TestWorkOfEveryKindUsesFuel(t *testing.T) {
	const slices = 4
	long := strings.Repeat(w.Nop, 10_000)
	fill := func(length w.Code) w.Code { return w.Const(0, 0) + length + w.MemoryFill }
	for name, test := range map[string]struct {
		body, callee w.Code
		rounds       uint64
	}{
		"a tight loop":            {body: countDown(""), rounds: slices * fuelSlice / 6},
		"a long loop":             {body: countDown(long), rounds: slices * fuelSlice / 10_000},
		"a loop with a call":      {body: countDown(w.Call(1)), rounds: slices * fuelSlice / callCost},
		"a long callee":           {body: countDown(w.Call(1)), callee: long, rounds: slices * fuelSlice / 10_000},
		"a short constant fill":   {body: countDown(fill(w.Const(1024))), rounds: slices * fuelSlice / 128},
		"fills with no loop":      {body: strings.Repeat(fill(w.Const(1<<20)), slices*8+8)},
		"fills of varying length": {body: strings.Repeat(fill(w.Get(0)), slices*8+8), rounds: 1 << 20},
		"a loop longer than a slice": {
			body: countDown(strings.Repeat(w.Nop, 2*fuelSlice)), rounds: 2*slices + 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, wazero.NewRuntimeConfig())
			module := w.Module{Pages: 16, Functions: []w.Function{run("", test.body+w.Const(0)), {Body: test.callee}}}
			m.results(t, metered(t, module), test.rounds)
			assert.GreaterOrEqual(t, m.refuels, slices-1)
			assert.LessOrEqual(t, m.refuels, 2*slices)
		})
	}
}

func TestEveryWayOutOfAFunctionGivesBackItsFrame(t *testing.T) {
	for name, exit := range map[string]w.Code{
		"the end":          "",
		"return":           w.Block(w.Return),
		"br":               w.Block(w.Br(1)),
		"br_if":            w.Const(1) + w.BrIf(0),
		"br_table":         w.Block(w.Const(1) + w.BrTable(0, 1)),
		"return in a loop": w.Block(w.Forever(w.Const(1) + w.If(w.Return))),
		"br in a loop":     w.Forever(w.Br(1)),
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, wazero.NewRuntimeConfig())
			module := w.Module{Functions: []w.Function{run("", countDown(w.Call(1))+w.Const(0)), {Body: w.Call(2) + exit}, {}}}
			m.results(t, metered(t, module), 100_000)
			assert.Positive(t, m.refuels)
			assert.InDelta(t, StackAllowance, m.leastStack, 500)
		})
	}
}

// Cached modules are found by Version, so it must change with the output.
func TestVersionChangesWithTheOutput(t *testing.T) {
	sum := sha256.New()
	sum.Write(metered(t, everyFeature()))
	for seed := range uint64(50) {
		sum.Write(metered(t, generator{Rand: rand.New(rand.NewPCG(seed, 0))}.function()))
	}
	assert.Equal(t, "version 3: 88821463f780d953", fmt.Sprintf("version %d: %.8x", Version, sum.Sum(nil)))
}
