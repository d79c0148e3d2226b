package server

import "strings"

func listComponents(r *request) error {
	return r.result(r.server.workspace.Runtime().Components(), nil)
}
func listModules(r *request) error  { return r.result(r.tenant.Modules()) }
func readModule(r *request) error   { return r.result(r.tenant.Module(r.param("module"))) }
func deleteModule(r *request) error { return r.done(r.tenant.DeleteModule(r.param("module"))) }

func putModule(r *request) error {
	limit := r.server.workspace.Runtime().Settings.SandboxLimits.ModuleBytes
	return r.withUpload("the module", limit, func(wasm []byte) error {
		return r.stored(r.tenant.PutModule(r.context(), r.param("module"), wasm))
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
