package sdk

//go:wasmexport weir_describe
func exportDescribe() { entryPoints{}.Describe() }

//go:wasmexport weir_validate
func exportValidate(kind, component int32) int32 { return entryPoints{}.Validate(kind, component) }

//go:wasmexport weir_start
func exportStart(kind, component int32) int32 { return entryPoints{}.Start(kind, component) }

//go:wasmexport weir_trigger
func exportTrigger(kind, component int32) int32 { return entryPoints{}.Trigger(kind, component) }

//go:wasmexport weir_lookup
func exportLookup(kind, component int32) int32 { return entryPoints{}.Lookup(kind, component) }

//go:wasmexport weir_stop
func exportStop(kind, component int32) int32 { return entryPoints{}.Stop(kind, component) }
