package sandbox

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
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
func (r *rig) sibling(t testing.TB, account *Account) *rig {
	other := &rig{fakeHost: &fakeHost{}, sandbox: r.sandbox, module: r.module, account: account}
	other.component = r.module.NewComponent(account, 0)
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
