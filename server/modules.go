package server

import (
	"cmp"
	"strings"

	"github.com/weirflow/weir/runtime/workspace"
)

const signatureHeader = "Weir-Signature"

func listComponents(r *request) error {
	return r.result(r.server.workspace.Runtime().Components(), nil)
}
func listModules(r *request) error { return r.result(r.tenant.Modules()) }
func readModule(r *request) error  { return r.result(r.tenant.Module(r.param("module"))) }
func deleteModule(r *request) error {
	return r.done(r.tenant.DeleteModule(r.context(), r.param("module")))
}

func putModule(r *request) error {
	name := r.param("module")
	signature, err := workspace.ParseSignature(r.c.Get(signatureHeader))
	if err := cmp.Or(err, r.tenant.CheckModuleQuota(name)); err != nil {
		return err
	}
	limit := r.server.workspace.Runtime().Settings.SandboxLimits.ModuleBytes
	return r.withUpload("the module", limit, func(wasm []byte) error {
		put := r.tenant.PutModule
		if r.flag(stage) {
			put = r.tenant.StageModule
		}
		info, created, err := put(r.context(), name, wasm, signature)
		r.note("%s", info.Digest)
		return r.stored(info, created, err)
	})
}

func downloadModule(r *request) error {
	wasm, err := r.tenant.ModuleWasm(r.param("module"))
	if err != nil {
		return err
	}
	name, _, _ := strings.Cut(r.param("module"), "@")
	r.attachAs(name + ".wasm")
	return r.bytes(wasmType, wasm)
}
