//go:build linux

package limits

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests/puppet"
	w "github.com/weirflow/weir/guests/testguests/wasmtest"
)

// The functions of a module from processor, which come after its imports.
var (
	describe = len(puppet.Imports())
	helper   = describe + 2
)

// processor takes an input and then runs body, which has one local, number 2.
func processor(body w.Code, helpers ...w.Function) w.Module {
	module := puppet.Processor(puppet.Manifest, w.I32, w.Const(0)+puppet.CallHost("get")+w.Drop+body)
	module.Functions = append(module.Functions, helpers...)
	return module
}

func changed(change func(*w.Module)) []byte {
	module := processor("")
	change(&module)
	return module.Bytes()
}

func withSection(id byte, content w.Code) []byte {
	return changed(func(m *w.Module) { m.Sections = map[byte]w.Code{id: content} })
}

func (s *server) testUploads(t *testing.T) {
	billions := w.Number(1<<32 - 1)
	// The compiler's memory grows with locals times blocks.
	costly := w.Function{Locals: strings.Repeat(w.I32, 9000), Body: strings.Repeat(w.Get(0)+w.If(w.Nop), 9000)}
	for local := range 9000 {
		costly.Body += w.Get(local) + w.Drop
	}
	for _, test := range []struct {
		name string
		wasm []byte
		want string
	}{
		{"too large", changed(func(m *w.Module) { m.Data = strings.Repeat("x", 5*mebibyte) }), "4 MiB"},
		{"billions of types", []byte(w.Header + w.Section(w.TypeSection, billions)), "4294967295 types"},
		{"a vast data segment", withSection(w.DataSection, w.Vector("\x01"+billions)), "more bytes are needed"},
		{"a vast table", withSection(w.TableSection, w.Vector(w.Funcref+"\x00"+w.Number(1<<27))), "table entries"},
		{"a vast memory", changed(func(m *w.Module) { m.Pages = 1 << 16 }), "4 GiB"},
		{"a shared memory", withSection(w.MemorySection, w.Vector("\x03\x01\x01")), "shared or 64-bit"},
		{"too many locals", processor("", w.Function{Locals: strings.Repeat(w.I32, 20_000)}).Bytes(), "locals"},
		{"setting its own fuel", processor(w.Const(1<<30) + w.SetGlobal(0)).Bytes(), "global 0, which it does not declare"},
		{"importing another module", changed(func(m *w.Module) { m.Imports[0].Module = "m" }), "the host does not offer"},
		{"costly to compile", processor("", costly).Bytes(), "compiling it takes"},
		{"a manifest outside memory", changed(func(m *w.Module) { m.Functions[0].Body = w.Const(0, -1) + puppet.CallHost("reply") }), "outside"},
		{"a vast manifest", changed(func(m *w.Module) {
			m.Pages, m.Functions[0].Body = 64, w.Const(0, 4*mebibyte)+puppet.CallHost("reply")
		}), "1 MiB"},
		{"FlowFiles at upload", changed(func(m *w.Module) { m.Functions[0].Body = w.Const(0) + puppet.CallHost("create") + w.Drop }), "only log and reply"},
		{"a start that never ends", changed(func(m *w.Module) {
			m.Functions[0].Body, m.Sections = w.Forever(""), map[byte]w.Code{w.StartSection: w.Number(int64(describe))}
		}), "time limit"},
	} {
		s.watch(t, test.name, func(t *testing.T) {
			stranger := s.newTenant(t, "{}")
			_, err := stranger.PutModule(t.Context(), "m", test.wasm)
			require.ErrorContains(t, err, test.want)
		})
	}
}

func (s *server) failsWith(t *testing.T, module w.Module, want string) {
	stranger := s.newTenant(t, "{}")
	stranger.start(t, module.Bytes(), puppetFlow("", ""))
	stranger.send(t, "input")
	stranger.expectFailure(t, want)
}

// callingWASI is a processor whose first import is replaced by one of WASI's.
func callingWASI(name, params, results string, body w.Code) w.Module {
	module := processor(body)
	module.Imports[1] = w.Import{Module: "wasi_snapshot_preview1", Name: name, Params: params, Results: results}
	return module
}

func (s *server) testGuests(t *testing.T) {
	const wasi, size = 1, 2 // a function and a local
	recurse := w.Function{Body: w.Call(helper)}
	fourWords := strings.Repeat(w.I32, 4)
	touchMore := w.Const(16) + w.MemoryGrow + w.Set(size) + w.Get(size) + w.Const(0) + w.LtS + w.If(w.Unreachable) +
		w.Get(size) + w.Const(1<<16) + w.Mul + w.Const(1, mebibyte) + w.MemoryFill
	for _, test := range []struct {
		name   string
		module w.Module
		want   string
	}{
		{"hogging memory", processor(w.Forever(touchMore)), "memory limit"},
		{"endless recursion", processor(w.Call(helper), recurse), "stack overflow"},
		{"recursion with large frames", processor(w.Call(helper), w.Function{Locals: strings.Repeat(w.V128, 5000), Body: recurse.Body}), "stack overflow"},
		{"aborting", processor(w.Unreachable), "panic"},
		{"reading outside memory", processor(w.Const(-8) + w.Load + w.Drop), "fault: out of bounds"},
		{"dividing by zero", processor(w.Const(1, 0) + w.DivU + w.Drop), "fault: integer divide by zero"},
		{"exiting", callingWASI("proc_exit", w.I32, "", w.Const(0)+w.Call(wasi)), "exit: the module exited with code 0"},
		{"sleeping for years", callingWASI("poll_oneoff", fourWords, w.I32, w.Const(4096+28, 1<<30)+w.Store+w.Const(4096, 8192, 1, 9000)+w.Call(wasi)+w.Drop), "time limit: a sleep"},
	} {
		s.watch(t, test.name, func(t *testing.T) { s.failsWith(t, test.module, test.want) })
	}

	twice := w.Get(0) + w.Const(1) + w.Sub + w.Call(helper)
	s.watch(t, "endless work on every core", func(t *testing.T) {
		var all sync.WaitGroup
		for name, module := range map[string]w.Module{
			"a loop":              processor(w.Forever("")),
			"loop-free recursion": processor(w.Const(90)+w.Call(helper), w.Function{Params: w.I32, Body: w.Get(0) + w.If(twice+twice)}),
			"bulk instructions":   processor(w.Const(255) + w.MemoryGrow + w.Drop + w.Forever(w.Const(0, 1, 16*mebibyte)+w.MemoryFill)),
			"printing":            callingWASI("fd_write", fourWords, w.I32, w.Const(4100, 60_000)+w.Store+w.Forever(w.Const(1, 4096, 1, 8192)+w.Call(wasi)+w.Drop)),
			"logging":             processor(w.Forever(w.Const(2, 0, 60_000) + puppet.CallHost("log"))),
		} {
			all.Go(func() {
				t.Run(name, func(t *testing.T) { s.failsWith(t, module, "time limit: the call ran for longer than 3s") })
			})
		}
		s.checkAlive(t)
		all.Wait()
	})
}
