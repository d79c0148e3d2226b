package sandbox

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

func refusal(t *testing.T, config Config, wasm []byte) string {
	t.Helper()
	s := open(t, config)
	_, err := s.Load(t.Context(), wasm)
	var refused *RefusalError
	require.ErrorAs(t, err, &refused)
	assert.Zero(t, s.Stats().Modules+s.Stats().Instances)
	left, err := os.ReadDir(s.cache.dir)
	require.NoError(t, err)
	assert.Empty(t, left, "a refused module leaves nothing in the cache")
	return refused.Reason
}

func TestRefusals(t *testing.T) {
	changed := func(change func(*w.Module)) []byte {
		module := guest(plainManifest, exported(hostabi.ExportTrigger, w.Const(0)))
		change(&module)
		return module.Bytes()
	}
	describing := func(body w.Code) []byte { return changed(func(m *w.Module) { m.Functions[1].Body = body }) }
	good := triggering("")
	config := Config{Limits: Limits{ModuleBytes: 4096, CallTime: 200 * time.Millisecond}}
	for name, test := range map[string]struct {
		wasm   []byte
		reason string
	}{
		"a text file":        {[]byte("hello\n"), "not a WebAssembly binary but a text file"},
		"a truncated module": {good[:len(good)/2], "it is truncated"},
		"too many bytes":     {make([]byte, 4097), "4097 bytes, more than the limit of 4 KiB"},
		"an unknown import":  {changed(func(m *w.Module) { m.Imports[1] = w.Import{Module: "host", Name: "nope"} }), `"host.nope"`},
		"a mistyped import":  {changed(func(m *w.Module) { m.Imports[1].Params = w.I64 }), "weir_v1.get as (i64) -> (i32), but that function is (i32) -> (i32)"},
		"aiming at the fuel": {triggering(w.Const(1<<30) + w.SetGlobal(2)), "global 2, which it does not declare"},
		"a type error":       {triggering(w.Add), "it is not valid WebAssembly"},
		"no describe":        {changed(func(m *w.Module) { m.Functions[1].Export = "" }), "does not export weir_describe"},
		"a huge memory":      {changed(func(m *w.Module) { m.Pages = 4096 }), "starts with 256 MiB of memory, more than the limit of 128 MiB"},

		"a silent describe":  {describing(""), "did not pass a manifest"},
		"a looping describe": {describing(w.Forever("")), "failed to describe itself: time limit"},
		"a greedy describe":  {describing(transfer()), "only log and reply may be called"},
		"a looping start section": {changed(func(m *w.Module) {
			m.Functions = append(m.Functions, w.Function{Body: w.Forever("")})
			m.Sections = map[byte]w.Code{w.StartSection: w.Number(firstFunction + 2)}
		}), "time limit"},
		"a command": {changed(func(m *w.Module) {
			m.Functions[1].Body = w.Unreachable
			m.Functions = append(m.Functions, w.Function{Export: exportCommand})
		}), "-buildmode=c-shared"},
	} {
		t.Run(name, func(t *testing.T) { assert.Contains(t, refusal(t, config, test.wasm), test.reason) })
	}
}

// compilerBomb is a few kilobytes that cost the compiler locals times blocks.
func compilerBomb(t *testing.T) []byte {
	if platformEngine() == interpreter {
		t.Skip("this platform has no compiler")
	}
	const size = 5000
	body := strings.Repeat(w.Loop(w.Get(0)+w.BrIf(0)), size)
	for local := range size {
		body += w.Get(local) + w.SetGlobal(0)
	}
	return triggering("", w.Function{Locals: strings.Repeat(w.I32, size), Body: body})
}

func TestCompilationIsLimited(t *testing.T) {
	bomb := compilerBomb(t)
	assert.Equal(t, "compiling it takes more memory than the limit of 64 MiB", refusal(t, Config{Limits: Limits{CompileMemory: 64 << 20}}, bomb))
	assert.Equal(t, "compiling it takes longer than the limit of 100ms", refusal(t, Config{Limits: Limits{CompileTime: 100 * time.Millisecond}}, bomb))
}

func TestACompilationIsChargedEvenIfItIsRefused(t *testing.T) {
	account := open(t, Config{Limits: Limits{CompileMemory: 64 << 20}}).NewAccount(0)
	_, err := account.Load(t.Context(), compilerBomb(t))
	require.ErrorContains(t, err, "more memory than the limit")
	assert.Positive(t, account.CPU().Used())
}

func TestACompilationDelaysNoRefusalAndCanBeCancelled(t *testing.T) {
	bomb, s := compilerBomb(t), open(t, Config{})
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		_, err := s.Load(ctx, bomb)
		result <- err
	}()
	require.Eventually(t, func() bool { return s.Stats().Compilations == 1 }, time.Minute, time.Millisecond)
	_, err := s.Load(t.Context(), []byte("text"))
	require.ErrorContains(t, err, "text file")
	cancel()
	assert.Equal(t, context.Canceled, <-result)
}

func TestEveryFunctionOnOfferCanBeImported(t *testing.T) {
	module := guest(plainManifest)
	for from, functions := range offers() {
		for name, offer := range functions {
			require.NotNil(t, offer.function, name)
			module.Imports = append(module.Imports, w.Import{Module: from, Name: name, Params: offer.signature.Params, Results: offer.signature.Results})
		}
	}
	module.Functions = append(module.Functions, exported(hostabi.ExportTrigger, w.Const(0)))
	require.NoError(t, newRig(t, Config{}, module.Bytes()).trigger())
	assert.Len(t, abiFunctions(), len(hostabi.Imports()))
}

func TestManifestProblemsAreNamed(t *testing.T) {
	component := func(members string) string { return `{"components": [{"type": "T", ` + members + `}]}` }
	property := func(members string) string { return component(`"properties": [{"name": "P", ` + members + `}]`) }
	for manifest, reason := range map[string]string{
		`{"components": [`:                     "cannot be read",
		plainManifest + "\x00":                 "more follows the JSON object",
		`{}`:                                   "declares no components",
		strings.Repeat(" ", 2<<20):             "larger than the limit of 1 MiB",
		`{"components": [{}]}`:                 "a component type has no name",
		`{"components": [{"type": "a\nb"}]}`:   "control character",
		component(`"formerTypes": ["T"]`):      `the component type "T" is declared twice`,
		component(`"input": "maybe"`):          `in "T", input is "maybe", not one of ["required" "allowed" "forbidden"]`,
		component(`"needs": ["root"]`):         `a need is "root"`,
		component(`"period": "often"`):         "the period is wrong",
		component(`"dynamic": {"kind": "x"}`):  `for dynamic properties, kind is "x"`,
		component(`"relationships": [{}]`):     "a relationship has no name",
		property(`"sensitiv": true`):           `unknown field "sensitiv"`,
		property(`"formerNames": ["P"]`):       `the property "P" is declared twice`,
		property(`"expressions": "all"`):       `in "T", property "P", expressions is "all"`,
		property(`"when": [{"property":"Q"}]`): `undeclared property "Q"`,

		component(`"provides": ["LookupService"]`):                       "needs the export weir_lookup",
		component(`"provides": ["X"], "relationships": [{"name": "r"}]`): "a service cannot have relationships",
		property(`"default": "c", "allowed": ["a", "b"]`):                `the default "c" is not an allowed value`,
	} {
		_, err := parseManifest([]byte(manifest), []string{hostabi.ExportTrigger})
		require.ErrorContains(t, err, reason)
	}
	assert.Contains(t, refusal(t, Config{}, guest(plainManifest).Bytes()), "a processor needs the export weir_trigger")
}

func TestSettingsAreChecked(t *testing.T) {
	_, err := New(Config{Limits: Limits{CallTime: -1}})
	require.ErrorContains(t, err, "negative")
	_, err = New(Config{Limits: Limits{InstanceMemory: 4 << 30}})
	require.ErrorContains(t, err, "at most 2 GiB")
	assert.Equal(t, DefaultLimits(), open(t, Config{}).Limits())
	assert.Equal(t, "interpreter", open(t, Config{Interpreter: true}).Stats().Engine)
}
