package hostabi

// The operations of [Host.Call] that concern the component itself. Each
// comment gives the arguments, then the answer.
const (
	OpID                = "context.id"         // -> the component's ID
	OpDynamicProperties = "context.dynamic"    // -> name…
	OpConnected         = "context.connected"  // relationship -> bool
	OpLoops             = "context.loops"      // file, relationship -> bool
	OpHasRoom           = "context.room"       // relationship -> bool
	OpStarted           = "context.started"    // -> Unix nanoseconds
	OpDraining          = "context.draining"   // -> bool
	OpCounterAdd        = "counter.add"        // name, delta ->
	OpProvenance        = "provenance.note"    // file, event type, details ->
	OpStateGet          = "state.get"          // key -> value
	OpStateSet          = "state.set"          // key, value ->
	OpStateDelete       = "state.delete"       // key ->
	OpStateList         = "state.list"         // from key, most -> (key, value)…
	OpBins              = "bins.list"          // -> (name, count, bytes, age in ms, note)…
	OpBinNote           = "bins.note"          // name, note ->
	OpEvaluate          = "expression.eval"    // expression, file, (key, value)… -> text
	OpPropertyWith      = "property.with"      // name, file, (key, value)… -> text
	OpLookup            = "service.lookup"     // property, coordinates… -> (kind, value)…
	OpLookupFor         = "service.lookup_for" // property, file, coordinates… -> (kind, value)…
	OpLookupKeys        = "service.keys"       // property -> key…
	OpIsSource          = "context.source"     // -> bool
	OpSensitive         = "property.sensitive" // name -> bool
	OpMask              = "property.mask"      // text -> text
	OpConstant          = "property.constant"  // name -> bool
	OpPropertyURL       = "property.url"       // name, file, (key, value)… -> text
	OpPenalizeFor       = "penalty.set"        // file, milliseconds ->
	OpYieldFor          = "yield.set"          // milliseconds ->
	OpParseDuration     = "parse.duration"     // text -> nanoseconds
	OpParseSize         = "parse.size"         // text -> bytes
)

// ValueKind says what a lookup found.
type ValueKind int64

// The kinds of lookup result.
const (
	ValueMissing ValueKind = iota
	ValueText
	ValueJSON
)
