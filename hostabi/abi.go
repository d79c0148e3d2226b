// Package hostabi is the contract between Weir and the WebAssembly modules it
// runs: function signatures, encodings, error codes and descriptors.
// docs/abi.md states the same contract for authors in other languages.
//
// The package is compiled into every Go guest, so it stays clear of fmt,
// reflect and encoding/json.
package hostabi

// ImportModule is the module name under which a guest imports host functions.
const ImportModule = "weir_v1"

// The names a guest exports. Memory and Describe are required; a processor
// needs Trigger and a service needs Lookup.
const (
	ExportMemory     = "memory"
	ExportInitialize = "_initialize"   // () -> ()
	ExportDescribe   = "weir_describe" // () -> ()
	ExportValidate   = "weir_validate" // this and the rest: (type, component: i32) -> i32
	ExportStart      = "weir_start"
	ExportTrigger    = "weir_trigger"
	ExportLookup     = "weir_lookup"
	ExportStop       = "weir_stop"
)

// Function is the signature of one import. In Params and Result, 'i' is an
// i32, 'I' is an i64, and 'b' is a buffer: an i32 pointer and an i32 length.
type Function struct {
	Name, Params, Result string
}

// Imports lists every host function, in the order of the methods of [Host].
func Imports() []Function {
	return []Function{
		{"get", "i", "i"},
		{"skip", "i", ""},
		{"create", "i", "i"},
		{"clone", "iII", "i"},
		{"join", "iii", ""},
		{"remove", "i", ""},
		{"revert", "i", ""},
		{"transfer", "ib", ""},
		{"penalize", "i", ""},
		{"yield", "", ""},
		{"commit", "", ""},
		{"rollback", "i", ""},
		{"hold", "ibI", ""},
		{"take_held", "b", "i"},
		{"wake_after", "Ii", ""},
		{"size", "i", "I"},
		{"read", "iIb", "i"},
		{"write", "ib", ""},
		{"append", "iiII", ""},
		{"seal", "i", ""},
		{"attribute", "ibb", "i"},
		{"attributes", "ib", "i"},
		{"set_attribute", "ibb", ""},
		{"remove_attribute", "ib", ""},
		{"property", "bib", "i"},
		{"log", "ib", ""},
		{"call", "bbb", "i"},
		{"result", "b", "i"},
		{"reply", "b", ""},
	}
}

// Handle names a FlowFile within one session. Zero means none.
type Handle int32

// JoinMode says which attributes a FlowFile made from several parents keeps.
type JoinMode int32

// The join modes.
const (
	JoinCommon JoinMode = iota // those that every parent has, with one value
	JoinUnique                 // those on whose value no two parents disagree
)

// Level is the severity of a log message.
type Level int32

// The log levels, from least to most severe.
const (
	LevelTrace Level = iota
	LevelDebug
	LevelInfo
	LevelWarn
	LevelError
)

// ToEnd as a length means the rest of the content.
const ToEnd = -1

// Host is the import table as Go sees it, from either side.
//
// Every slice is a view of guest memory, valid only until the method returns.
// A method with an `into` parameter returns the length of its answer, or a
// negative [Code]. An answer longer than `into` is not written; Result fetches
// it, and fetches the message that goes with a code.
//
// A method ends the guest's call by panicking with an error when a session
// rule is broken, a limit is passed or the component is told to stop.
type Host interface {
	// Get takes the next input, or returns zero when the batch is over. A
	// positive batch is the most this trigger wants; zero lets the host choose.
	Get(batch int32) Handle
	// Skip leaves an input in its queue, unchanged and in its place.
	Skip(file Handle)
	// Create makes an empty FlowFile, with the attributes of parent if given.
	Create(parent Handle) Handle
	// Clone copies a FlowFile, sharing the given range of its content.
	Clone(file Handle, offset, length int64) Handle
	// Join adds a parent to a FlowFile made by Create(0).
	Join(child, parent Handle, mode JoinMode)
	// Remove drops a FlowFile.
	Remove(file Handle)
	// Revert undoes the session's changes to an input.
	Revert(file Handle)
	// Transfer sends a FlowFile on; an empty name returns an input to its queue.
	Transfer(file Handle, relationship []byte)
	// Penalize hides a FlowFile from its next consumer for the penalty duration.
	Penalize(file Handle)
	// Yield rests the whole processor for its yield duration.
	Yield()
	// Commit makes the session's work final and starts a new session.
	Commit()
	// Rollback undoes the session's work and starts a new session.
	Rollback(penalize bool)
	// Hold puts an unchanged input in a named bin, which outlives the trigger.
	Hold(file Handle, bin []byte, order int64)
	// TakeHeld takes a bin's next FlowFile by order, or returns zero.
	TakeHeld(bin []byte) Handle
	// WakeAfter asks for a trigger even if no input arrives. Pending says that
	// known work falls due then, so the flow does not count as idle.
	WakeAfter(millis int64, pending bool)

	// Size is the length of a FlowFile's sealed content.
	Size(file Handle) int64
	// Read fills into from sealed content, and is short only at the end.
	Read(file Handle, offset int64, into []byte) int32
	// Write adds bytes to the content that will replace a FlowFile's own.
	Write(file Handle, data []byte)
	// Append is Write from another FlowFile, without entering guest memory.
	Append(file, source Handle, offset, length int64)
	// Seal replaces a FlowFile's content with what was written. Transfer and
	// Clone imply it.
	Seal(file Handle)
	// Attribute answers with one value, or NotFound.
	Attribute(file Handle, key, into []byte) int32
	// Attributes answers with a field list of alternating keys and values.
	Attributes(file Handle, into []byte) int32
	SetAttribute(file Handle, key, value []byte)
	RemoveAttribute(file Handle, key []byte)

	// Property answers with a property's value, evaluated against file if
	// given, or NotFound when it is unset.
	Property(name []byte, file Handle, into []byte) int32
	Log(level Level, message []byte)
	// Call runs a service operation. Arguments and answer are field lists.
	Call(operation, arguments, into []byte) int32
	// Result answers with the last answer that did not fit, the message of the
	// last error, or the request at the start of a lookup.
	Result(into []byte) int32
	// Reply hands over an export's answer, or its message when it fails.
	Reply(data []byte)
}
