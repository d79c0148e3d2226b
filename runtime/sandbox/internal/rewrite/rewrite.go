// Package rewrite checks an untrusted WebAssembly module and writes a copy
// that meters itself.
//
// The scan bounds every count and checks every index, so that the copy is safe
// to hand to a decoder that allocates what a module declares. It does not
// check operand types: the compiler does, and the added code leaves the
// operand stack as it found it.
package rewrite

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Version changes whenever the same input would give a different result.
const Version = 3

// What the rewritten module imports and exports beyond its own.
const (
	// MeterModule and MeterFunction name an import of type (i32) -> (), called
	// when a slice of fuel or the stack allowance is spent. It is given the
	// allowance that is left, and must end the call if that is negative.
	MeterModule   = "weir:sandbox"
	MeterFunction = "meter"
	// StartExport replaces the start section, so that instantiation runs no code.
	StartExport = "weir:start"
	// StackAllowance is the most call stack, in estimated bytes.
	StackAllowance = 8 << 20
)

// The caps on what a module may declare. docs/sandbox.md lists them.
const (
	maxTypes         = 10_000
	maxParameters    = 128
	maxResults       = 16
	maxImports       = 256
	maxFunctions     = 250_000
	maxFunctionBytes = 4 << 20
	maxLocals        = 10_000
	maxModuleLocals  = 4_000_000
	maxNesting       = 50_000
	maxBranchTargets = 1 << 17
	maxTables        = 8
	maxTableEntries  = 1 << 19 // in all tables together, and again in all element segments
	maxGlobals       = 4096
	maxExports       = 100_000
	maxSegments      = 200_000
	maxNameBytes     = 4096
	maxMemoryPages   = 1 << 16
)

// PageSize is the unit in which a module's memory grows.
const PageSize = 64 << 10

// The value types.
const (
	I32           = 0x7f
	I64           = 0x7e
	typeF32       = 0x7d
	typeF64       = 0x7c
	typeV128      = 0x7b
	typeFuncref   = 0x70
	typeExternref = 0x6f
)

func typeName(t byte) string {
	switch t {
	case I32:
		return "i32"
	case I64:
		return "i64"
	case typeF32:
		return "f32"
	case typeF64:
		return "f64"
	case typeV128:
		return "v128"
	case typeFuncref:
		return "funcref"
	case typeExternref:
		return "externref"
	}
	return ""
}

// Signature is a function's type. Each byte of its strings is a value type.
type Signature struct{ Params, Results string }

func (s Signature) String() string { return typeList(s.Params) + " -> " + typeList(s.Results) }

func typeList(types string) string {
	names := make([]string, len(types))
	for i := range names {
		names[i] = typeName(types[i])
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// Policy says what a module may import, and which exports matter.
type Policy struct {
	// Imports holds the functions on offer, by module and name.
	Imports map[string]map[string]Signature
	// Exports holds the functions that the host may call. Others are dropped.
	Exports map[string]Signature
	// Memory is the name under which the memory must be exported.
	Memory string
}

// Facts is what the host needs to know of a module to run it.
type Facts struct {
	Exports []string `json:"exports"`
	// InitialMemory is the size in bytes that the memory starts with.
	InitialMemory int64 `json:"initialMemory"`
	// Overhead estimates the bytes that tables, globals and passive segments
	// hold outside that memory.
	Overhead int64 `json:"overhead"`
}

const header = "\x00asm\x01\x00\x00\x00"

// Rewrite returns the metered copy of a module. An error completes the
// sentence "the module is refused:".
func Rewrite(wasm []byte, policy Policy) (metered []byte, facts Facts, err error) {
	m := module{policy: policy}
	err = catch(func() {
		checkHeader(wasm)
		m.scan(&reader{wasm[len(header):], len(wasm)})
		metered = m.encode(len(wasm))
	})
	return metered, m.facts, err
}

func checkHeader(wasm []byte) {
	const magic = 4
	start := wasm[:min(len(wasm), 64)]
	switch {
	case bytes.HasPrefix(wasm, []byte(header)):
	case len(wasm) == 0:
		fail("the file is empty")
	case strings.HasPrefix(header, string(start)):
		fail("it is truncated: the file ends inside the WebAssembly header")
	case bytes.HasPrefix(wasm, []byte(header[:magic]+"\x0d\x00\x01\x00")):
		fail("it is a WebAssembly component; build a core module, for a target such as wasip1")
	case bytes.HasPrefix(wasm, []byte(header[:magic])):
		fail("it is not version 1 of the WebAssembly binary format")
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("(module")):
		fail("it is not a WebAssembly binary but the text format; assemble it first, for example with wat2wasm")
	case utf8.Valid(start) && !bytes.ContainsRune(start, 0):
		fail("it is not a WebAssembly binary but a text file")
	default:
		fail("it is not a WebAssembly binary: it does not start with \\0asm")
	}
}
