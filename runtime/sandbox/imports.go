package sandbox

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/sandbox/internal/rewrite"
)

// Fuel does not run down while the host works, so a loop of host calls is
// metered here. The unit is a byte moved, and a slice takes about as long as a
// slice of fuel. Reading the clock on every call would double the cost of one.
const (
	workSlice   = 256 << 10
	workPerCall = workSlice / 32
)

func (in *instance) spend(work int) {
	if in.work -= work; in.work < 0 {
		in.checkpoint()
	}
}

func (in *instance) checkpoint() {
	in.work = workSlice
	in.caller.Checkpoint()
}

// session returns the host for one call to it.
func (in *instance) session() hostabi.Host {
	if in.work -= workPerCall; in.work < 0 || in.host == nil {
		in.checkSession()
	}
	return in.host
}

func (in *instance) checkSession() {
	if in.host == nil {
		in.caller.raise(TrapFault, "only log and reply may be called while a module initializes, describes itself or stops")
	}
	in.checkpoint()
}

// input is a buffer that the host will read.
func (in *instance) input(pointer, length uint64) []byte {
	data := in.memory.view(pointer, length)
	in.work -= min(len(data), workSlice)
	return data
}

// answered accounts for the answer that the host wrote, and encodes its length.
func (in *instance) answered(length int32) uint64 {
	in.work -= min(max(int(length), 0), workSlice)
	return api.EncodeI32(length)
}

// get ends the batch early for an instance that is due to be replaced, if the
// guest has left the batch's size to the host.
func (in *instance) get(batch int32) hostabi.Handle {
	host := in.session()
	if in.tookOne && batch == 0 && in.hasOutgrown() {
		return 0
	}
	in.tookOne = true
	return host.Get(batch)
}

// hostFunction takes its arguments from the stack and leaves its result there.
type hostFunction func(in *instance, stack []uint64)

// Call implements api.GoFunction, the one kind that wazero calls without
// reflection or a module look-up.
func (f hostFunction) Call(ctx context.Context, stack []uint64) {
	in, _ := ctx.(*instance)
	f(in, stack)
}

func file(value uint64) hostabi.Handle  { return hostabi.Handle(int32(value)) }
func handle(file hostabi.Handle) uint64 { return api.EncodeI32(int32(file)) }
func isTrue(value uint64) bool          { return uint32(value) != 0 }

// abiFunctions has an entry for each of hostabi.Imports.
func abiFunctions() map[string]hostFunction {
	return map[string]hostFunction{
		"get":    func(in *instance, s []uint64) { s[0] = handle(in.get(int32(s[0]))) },
		"skip":   func(in *instance, s []uint64) { in.session().Skip(file(s[0])) },
		"create": func(in *instance, s []uint64) { s[0] = handle(in.session().Create(file(s[0]))) },
		"clone": func(in *instance, s []uint64) {
			s[0] = handle(in.session().Clone(file(s[0]), int64(s[1]), int64(s[2])))
		},
		"join":     func(in *instance, s []uint64) { in.session().Join(file(s[0]), file(s[1]), hostabi.JoinMode(s[2])) },
		"remove":   func(in *instance, s []uint64) { in.session().Remove(file(s[0])) },
		"revert":   func(in *instance, s []uint64) { in.session().Revert(file(s[0])) },
		"transfer": func(in *instance, s []uint64) { in.session().Transfer(file(s[0]), in.input(s[1], s[2])) },
		"penalize": func(in *instance, s []uint64) { in.session().Penalize(file(s[0])) },
		"yield":    func(in *instance, _ []uint64) { in.session().Yield() },
		"commit": func(in *instance, _ []uint64) {
			in.session().Commit()
			in.checkpoint()
		},
		"rollback": func(in *instance, s []uint64) {
			in.session().Rollback(isTrue(s[0]))
			in.checkpoint()
		},
		"hold":       func(in *instance, s []uint64) { in.session().Hold(file(s[0]), in.input(s[1], s[2]), int64(s[3])) },
		"take_held":  func(in *instance, s []uint64) { s[0] = handle(in.session().TakeHeld(in.input(s[0], s[1]))) },
		"wake_after": func(in *instance, s []uint64) { in.session().WakeAfter(int64(s[0]), isTrue(s[1])) },

		"size": func(in *instance, s []uint64) { s[0] = uint64(in.session().Size(file(s[0]))) },
		"read": func(in *instance, s []uint64) {
			s[0] = in.answered(in.session().Read(file(s[0]), int64(s[1]), in.memory.view(s[2], s[3])))
		},
		"write":  func(in *instance, s []uint64) { in.session().Write(file(s[0]), in.input(s[1], s[2])) },
		"append": func(in *instance, s []uint64) { in.session().Append(file(s[0]), file(s[1]), int64(s[2]), int64(s[3])) },
		"seal":   func(in *instance, s []uint64) { in.session().Seal(file(s[0])) },
		"attribute": func(in *instance, s []uint64) {
			s[0] = in.answered(in.session().Attribute(file(s[0]), in.input(s[1], s[2]), in.memory.view(s[3], s[4])))
		},
		"attributes": func(in *instance, s []uint64) {
			s[0] = in.answered(in.session().Attributes(file(s[0]), in.memory.view(s[1], s[2])))
		},
		"set_attribute": func(in *instance, s []uint64) {
			in.session().SetAttribute(file(s[0]), in.input(s[1], s[2]), in.input(s[3], s[4]))
		},
		"remove_attribute": func(in *instance, s []uint64) { in.session().RemoveAttribute(file(s[0]), in.input(s[1], s[2])) },

		"property": func(in *instance, s []uint64) {
			s[0] = in.answered(in.session().Property(in.input(s[0], s[1]), file(s[2]), in.memory.view(s[3], s[4])))
		},
		"call": func(in *instance, s []uint64) {
			s[0] = in.answered(in.session().Call(in.input(s[0], s[1]), in.input(s[2], s[3]), in.memory.view(s[4], s[5])))
			in.checkpoint()
		},
		"result": func(in *instance, s []uint64) { s[0] = in.answered(in.session().Result(in.memory.view(s[0], s[1]))) },
		"log": func(in *instance, s []uint64) {
			in.spend(workPerCall)
			in.caller.host.Log(hostabi.Level(s[0]), in.input(s[1], s[2]))
		},
		"reply": func(in *instance, s []uint64) {
			in.spend(workPerCall)
			in.caller.host.Reply(in.input(s[0], s[1]))
		},
	}
}

// sessionless is the host of calls that no flow is behind. Only Log and Reply
// can be reached; see [instance.checkSession].
type sessionless struct {
	hostabi.Host
	reply []byte
}

func (*sessionless) Log(hostabi.Level, []byte) {}

func (h *sessionless) Reply(data []byte) {
	h.reply = bytes.Clone(data[:min(len(data), maxManifestBytes+1)])
}

// offer is a function that guests may import.
type offer struct {
	signature rewrite.Signature
	function  hostFunction
}

// signatureOf reads the notation of [hostabi.Function].
func signatureOf(params, results string) rewrite.Signature {
	const i32, i64 = string(rune(rewrite.I32)), string(rune(rewrite.I64))
	types := strings.NewReplacer("i", i32, "I", i64, "b", i32+i32)
	return rewrite.Signature{Params: types.Replace(params), Results: types.Replace(results)}
}

// offers lists what guests may import, by module and name.
var offers = sync.OnceValue(func() map[string]map[string]offer {
	abi, functions := map[string]offer{}, abiFunctions()
	for _, f := range hostabi.Imports() {
		abi[f.Name] = offer{signatureOf(f.Params, f.Result), functions[f.Name]}
	}
	return map[string]map[string]offer{hostabi.ImportModule: abi, wasiModule: wasiFunctions()}
})

func admission() rewrite.Policy {
	policy := rewrite.Policy{
		Imports: map[string]map[string]rewrite.Signature{},
		Exports: map[string]rewrite.Signature{exportCommand: {}, hostabi.ExportInitialize: {}, hostabi.ExportDescribe: {}},
		Memory:  hostabi.ExportMemory,
	}
	for module, functions := range offers() {
		policy.Imports[module] = map[string]rewrite.Signature{}
		for name, offer := range functions {
			policy.Imports[module][name] = offer.signature
		}
	}
	for _, name := range exportNames[exportValidate:] {
		policy.Exports[name] = signatureOf("ii", "i")
	}
	return policy
}

// bindImports gives the program's runtime the functions that it imports.
func (p *program) bindImports() error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range p.compiled.ImportedFunctions() {
		module, name, _ := imported.Import()
		function := offers()[module][name].function
		if module == rewrite.MeterModule {
			function = (*instance).meter
		}
		if builders[module] == nil {
			builders[module] = p.runtime.NewHostModuleBuilder(module)
		}
		builders[module].NewFunctionBuilder().WithGoFunction(function, imported.ParamTypes(), imported.ResultTypes()).Export(name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(context.Background()); err != nil {
			return err
		}
	}
	return nil
}
