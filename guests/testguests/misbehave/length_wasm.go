package main

import "github.com/weirflow/weir/guests/sdk"

//go:wasmimport weir_v1 write
func rawWrite(file int32, pointer, length uint32)

func writeImpossibleLength(file sdk.FlowFile) { rawWrite(int32(file), 16, 0xfffffff0) }
