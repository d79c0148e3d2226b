//go:build wasm

// Command guest offers each workload as a component whose trigger returns the
// workload's result. It does without the SDK, so that it runs on bare wazero too.
package main

import (
	"github.com/weirflow/weir/guests/testguests/workloads"
	"github.com/weirflow/weir/hostabi"
)

var all = workloads.All()

//go:wasmimport weir_v1 reply
func reply(data string)

//go:wasmexport weir_describe
func describe() {
	var manifest hostabi.Manifest
	for _, workload := range all {
		manifest.Components = append(manifest.Components, hostabi.Descriptor{Type: workload.Name})
	}
	reply(string(manifest.JSON()))
}

//go:wasmexport weir_trigger
func trigger(kind, _ int32) int32 { return all[kind].Run() }

func main() {}
