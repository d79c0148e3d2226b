//go:build !wasm

package main

import "github.com/weirflow/weir/guests/sdk"

// Outside the sandbox a buffer is a slice, which cannot have such a length.
func writeImpossibleLength(sdk.FlowFile) { panic("impossible length") }
