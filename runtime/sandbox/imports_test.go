package sandbox

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

// echoHost notes each call's arguments, and answers -3.
type echoHost struct{ calls []string }

func (h *echoHost) note(name string, arguments ...any) int32 {
	for _, argument := range arguments {
		if data, isBuffer := argument.([]byte); isBuffer {
			argument = string(data)
		}
		name += fmt.Sprint(" ", argument)
	}
	h.calls = append(h.calls, name)
	return -3
}

func (h *echoHost) Begin(export string) { h.note("begin", export) }

type id = hostabi.Handle

func (h *echoHost) Get(a int32) id                          { return id(h.note("get", a)) }
func (h *echoHost) Skip(a id)                               { h.note("skip", a) }
func (h *echoHost) Create(a id) id                          { return id(h.note("create", a)) }
func (h *echoHost) Clone(a id, b, c int64) id               { return id(h.note("clone", a, b, c)) }
func (h *echoHost) Join(a, b id, c hostabi.JoinMode)        { h.note("join", a, b, c) }
func (h *echoHost) Remove(a id)                             { h.note("remove", a) }
func (h *echoHost) Revert(a id)                             { h.note("revert", a) }
func (h *echoHost) Transfer(a id, b []byte)                 { h.note("transfer", a, b) }
func (h *echoHost) Penalize(a id)                           { h.note("penalize", a) }
func (h *echoHost) Yield()                                  { h.note("yield") }
func (h *echoHost) Commit()                                 { h.note("commit") }
func (h *echoHost) Rollback(a bool)                         { h.note("rollback", a) }
func (h *echoHost) Hold(a id, b []byte, c int64)            { h.note("hold", a, b, c) }
func (h *echoHost) TakeHeld(a []byte) id                    { return id(h.note("take_held", a)) }
func (h *echoHost) WakeAfter(a int64, b bool)               { h.note("wake_after", a, b) }
func (h *echoHost) Size(a id) int64                         { return int64(h.note("size", a)) }
func (h *echoHost) Read(a id, b int64, c []byte) int32      { return h.note("read", a, b, c) }
func (h *echoHost) Write(a id, b []byte)                    { h.note("write", a, b) }
func (h *echoHost) Append(a, b id, c, d int64)              { h.note("append", a, b, c, d) }
func (h *echoHost) Seal(a id)                               { h.note("seal", a) }
func (h *echoHost) Attribute(a id, b, c []byte) int32       { return h.note("attribute", a, b, c) }
func (h *echoHost) Attributes(a id, b []byte) int32         { return h.note("attributes", a, b) }
func (h *echoHost) SetAttribute(a id, b, c []byte)          { h.note("set_attribute", a, b, c) }
func (h *echoHost) RemoveAttribute(a id, b []byte)          { h.note("remove_attribute", a, b) }
func (h *echoHost) Property(a []byte, b id, c []byte) int32 { return h.note("property", a, b, c) }
func (h *echoHost) Log(a hostabi.Level, b []byte)           { h.note("log", a, b) }
func (h *echoHost) Call(a, b, c []byte) int32               { return h.note("call", a, b, c) }
func (h *echoHost) Result(a []byte) int32                   { return h.note("result", a) }
func (h *echoHost) Reply(a []byte)                          { h.note("reply", a) }

func TestEveryImportPassesItsArgumentsAndResult(t *testing.T) {
	module := guest(plainManifest)
	var body w.Code
	want := []string{"reply ", "begin weir_trigger"}
	for _, function := range hostabi.Imports() {
		call := []string{function.Name}
		for position, kind := range function.Params {
			switch n := position + 3; {
			case kind == 'b':
				body, call = body+w.Const(n, 2), append(call, plainManifest[n:n+2])
			case kind == 'I':
				body, call = body+w.Const64(int64(-n)<<40), append(call, fmt.Sprint(int64(-n)<<40))
			case function.Name == "rollback", function.Name == "wake_after":
				body, call = body+w.Const(n), append(call, "true")
			default:
				body, call = body+w.Const(-n), append(call, fmt.Sprint(-n))
			}
		}
		const i32NotEqual, i64NotEqual = "\x47", "\x52"
		body += w.Call(len(module.Imports)) + map[string]w.Code{
			"i": w.Const(-3) + i32NotEqual + w.If(w.Unreachable),
			"I": w.Const64(-3) + i64NotEqual + w.If(w.Unreachable),
		}[function.Result]
		signature := signatureOf(function.Params, function.Result)
		module.Imports = append(module.Imports, w.Import{Module: hostabi.ImportModule, Name: function.Name, Params: signature.Params, Results: signature.Results})
		want = append(want, strings.Join(call, " "))
	}
	module.Functions = append(module.Functions,
		exported(hostabi.ExportStart, w.Const(0, 0)+w.Call(callReply)+w.Const(0)), exported(hostabi.ExportTrigger, body+w.Const(0)))

	onEachEngine(t, func(t *testing.T, config Config) {
		host := &echoHost{}
		_, err := newRig(t, config, module.Bytes()).component.NewCaller(host).Call(t.Context(), hostabi.ExportTrigger)
		require.NoError(t, err)
		assert.Equal(t, want, host.calls)
	})
}

func TestWASISignaturesAreThoseOfPreview1(t *testing.T) {
	reference := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer func() { require.NoError(t, reference.Close(t.Context())) }()
	wasi_snapshot_preview1.MustInstantiate(t.Context(), reference)
	want, got := map[string]string{}, map[string]string{}
	for name, function := range reference.Module(wasiModule).ExportedFunctionDefinitions() {
		want[name] = rewrite.Signature{Params: string(function.ParamTypes()), Results: string(function.ResultTypes())}.String()
	}
	for name, offer := range wasiFunctions() {
		got[name] = offer.signature.String()
	}
	assert.Equal(t, want, got)
}
