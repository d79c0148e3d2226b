package sandbox

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	w "github.com/weirflow/weir/guests/testguests/wasmtest"
	"github.com/weirflow/weir/hostabi"
)

func TestMain(m *testing.M) {
	RunChildIfAsked()
	m.Run()
}

// fakeHost hands out inputs and records what a guest does with them. A method
// that it lacks panics with a nil dereference.
type fakeHost struct {
	hostabi.Host
	inputs     []string
	taken      int
	written    []byte
	wrote      bool
	outputs    []string
	discard    bool
	logs       []string
	reply      string
	onTransfer func()
}

func (h *fakeHost) offer(inputs ...string) { h.inputs, h.taken, h.outputs = inputs, 0, nil }

func (h *fakeHost) Get(int32) hostabi.Handle {
	if h.taken == len(h.inputs) {
		return 0
	}
	h.taken++
	h.written, h.wrote = h.written[:0], false
	return hostabi.Handle(h.taken)
}

func (h *fakeHost) Size(file hostabi.Handle) int64 { return int64(len(h.inputs[file-1])) }

func (h *fakeHost) Read(file hostabi.Handle, offset int64, into []byte) int32 {
	return int32(copy(into, h.inputs[file-1][offset:]))
}

func (h *fakeHost) Write(_ hostabi.Handle, data []byte) {
	h.written, h.wrote = append(h.written, data...), true
}

func (h *fakeHost) Transfer(file hostabi.Handle, _ []byte) {
	if h.onTransfer != nil {
		h.onTransfer()
	}
	switch {
	case h.discard:
	case h.wrote:
		h.outputs = append(h.outputs, string(h.written))
	default:
		h.outputs = append(h.outputs, h.inputs[file-1])
	}
}

func (h *fakeHost) Log(level hostabi.Level, message []byte) {
	h.logs = append(h.logs, []string{"trace", "debug", "info", "warn", "error"}[level]+": "+string(message))
}

func (h *fakeHost) Reply(data []byte) { h.reply = string(data) }

func open(t testing.TB, config Config) *Sandbox {
	t.Helper()
	s, err := New(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// rig is one component of a module, with a caller and its host.
type rig struct {
	*fakeHost
	sandbox   *Sandbox
	module    *Module
	account   *Account
	component *Component
	caller    *Caller
}

func newRig(t testing.TB, config Config, wasm []byte) *rig {
	t.Helper()
	s := open(t, config)
	module, err := s.Load(t.Context(), wasm)
	require.NoError(t, err)
	t.Cleanup(module.Release)
	return (&rig{sandbox: s, module: module}).sibling(t, s.NewAccount(0))
}

// goRig runs a Go guest. Those take seconds to compile, so it uses the cache
// that lasts between test runs.
func goRig(t testing.TB, config Config, packagePath string) *rig {
	t.Helper()
	var err error
	config.CacheDir, err = DefaultCacheDir()
	require.NoError(t, err)
	config.Limits.CompileTime = 10 * DefaultLimits().CompileTime // the race detector slows the compiler
	return newRig(t, config, testguests.Build(t, packagePath))
}

// sibling is another component of the same module.
func (r *rig) sibling(t testing.TB, account *Account) *rig { return r.ofType(t, account, 0) }

func (r *rig) ofType(t testing.TB, account *Account, typeIndex int) *rig {
	other := &rig{fakeHost: &fakeHost{}, sandbox: r.sandbox, module: r.module, account: account}
	other.component = r.module.NewComponent(account, typeIndex)
	t.Cleanup(other.component.Close)
	other.caller = other.component.NewCaller(other.fakeHost)
	return other
}

func (r *rig) trigger(inputs ...string) error {
	r.offer(inputs...)
	_, err := r.caller.Call(context.Background(), hostabi.ExportTrigger)
	return err
}

func (r *rig) trap(t *testing.T, inputs ...string) *Trap {
	t.Helper()
	var trap *Trap
	require.ErrorAs(t, r.trigger(inputs...), &trap)
	return trap
}

// status calls an export that must not trap.
func (r *rig) status(t *testing.T, export string) int {
	t.Helper()
	status, err := r.caller.Call(t.Context(), export)
	require.NoError(t, err)
	return int(status)
}

func onEachEngine(t *testing.T, test func(*testing.T, Config)) {
	t.Run("default", func(t *testing.T) { test(t, Config{}) })
	t.Run("interpreter", func(t *testing.T) { test(t, Config{Interpreter: true}) })
}

const (
	plainManifest     = `{"components": [{"type": "Test"}]}`
	shareableManifest = `{"shareable": true, "components": [{"type": "Test"}]}`
)

// The functions of a module from [guest].
const (
	callReply = iota
	callGet
	callTransfer
	callWrite
	callPrint
	callRandom
	firstFunction
)

// guest is a module with the given functions and then weir_describe. Its
// memory starts with the manifest, and it has two globals.
func guest(manifest string, functions ...w.Function) w.Module {
	imported := func(module, name string) w.Import {
		signature := offers()[module][name].signature
		return w.Import{Module: module, Name: name, Params: signature.Params, Results: signature.Results}
	}
	const abi = hostabi.ImportModule
	return w.Module{
		Imports: []w.Import{
			imported(abi, "reply"), imported(abi, "get"), imported(abi, "transfer"), imported(abi, "write"),
			imported(wasiModule, "fd_write"), imported(wasiModule, "random_get"),
		},
		Functions: append(functions, w.Function{Export: hostabi.ExportDescribe, Body: w.Const(0, len(manifest)) + w.Call(callReply)}),
		Pages:     int64(len(manifest)>>16 + 1),
		Globals:   2,
		Data:      manifest,
	}
}

// exported is an export that is called for a component.
func exported(name string, body w.Code) w.Function {
	return w.Function{Name: name, Export: name, Params: w.I32 + w.I32, Results: w.I32, Body: body}
}

// triggering is a module whose trigger runs body and succeeds. Further
// functions are numbered from firstFunction+1.
func triggering(body w.Code, more ...w.Function) []byte {
	return guest(plainManifest, append([]w.Function{exported(hostabi.ExportTrigger, body+w.Const(0))}, more...)...).Bytes()
}

func increment(global int) w.Code {
	return w.GetGlobal(global) + w.Const(1) + w.Add + w.SetGlobal(global)
}

// transfer calls the host's Transfer, which tests hook.
func transfer() w.Code { return w.Const(1, 0, 0) + w.Call(callTransfer) }

// during runs work inside the rig's next trigger, which must call [transfer].
func (r *rig) during(work func()) error {
	r.onTransfer, r.discard = work, true
	defer func() { r.onTransfer = nil }()
	return r.trigger()
}
