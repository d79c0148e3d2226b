// Package wasmtest assembles small WebAssembly modules, so that
// tests need no tool but Go. It checks nothing: tests want broken modules too.
package wasmtest

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Code is encoded instructions, or any other part of a module.
type Code = string

// Value types. A list of types is their concatenation.
const (
	I32     = "\x7f"
	I64     = "\x7e"
	V128    = "\x7b"
	Funcref = "\x70"
)

// Instructions whose operands, if any, are always the same in tests.
const (
	Unreachable = "\x00"
	Nop         = "\x01"
	Return      = "\x0f"
	Drop        = "\x1a"
	Load        = "\x28\x02\x00"
	Store       = "\x36\x02\x00"
	MemoryGrow  = "\x40\x00"
	Eqz         = "\x45"
	LtS         = "\x48"
	Add         = "\x6a"
	Sub         = "\x6b"
	Mul         = "\x6c"
	DivU        = "\x6e"
	And         = "\x71"
	RefNull     = "\xd0\x70"
	MemoryCopy  = "\xfc\x0a\x00\x00"
	MemoryFill  = "\xfc\x0b\x00"
	TableGrow   = "\xfc\x0f\x00"
	End         = "\x0b"
)

// The section ids.
const (
	TypeSection      = 1
	ImportSection    = 2
	FunctionSection  = 3
	TableSection     = 4
	MemorySection    = 5
	GlobalSection    = 6
	ExportSection    = 7
	StartSection     = 8
	ElementSection   = 9
	CodeSection      = 10
	DataSection      = 11
	DataCountSection = 12
)

// Header starts every module.
const Header = "\x00asm\x01\x00\x00\x00"

// Number encodes an index, a count or a length.
func Number(n int64) Code { return string(binary.AppendUvarint(nil, uint64(n))) }

// Sized puts a length before its content.
func Sized(content Code) Code { return Number(int64(len(content))) + content }

// Vector puts a count before its entries.
func Vector(entries ...Code) Code { return Number(int64(len(entries))) + strings.Join(entries, "") }

// Section encodes a section.
func Section(id byte, content Code) Code { return string([]byte{id}) + Sized(content) }

func signed(n int64) Code {
	if n >= -64 && n < 64 {
		return string([]byte{byte(n) & 0x7f})
	}
	return string([]byte{byte(n) | 0x80}) + signed(n>>7)
}

// Const pushes each value as an i32.
func Const(values ...int) (code Code) {
	for _, value := range values {
		code += "\x41" + signed(int64(int32(value)))
	}
	return code
}

// Const64 pushes an i64.
func Const64(value int64) Code { return "\x42" + signed(value) }

// Br is the instruction br.
func Br(label int) Code { return "\x0c" + Number(int64(label)) }

// BrIf is the instruction br_if.
func BrIf(label int) Code { return "\x0d" + Number(int64(label)) }

// BrTable is the instruction br_table. The last label is the default.
func BrTable(labels ...int) Code {
	code := "\x0e" + Number(int64(len(labels)-1))
	for _, label := range labels {
		code += Number(int64(label))
	}
	return code
}

// Call is the instruction call.
func Call(function int) Code { return "\x10" + Number(int64(function)) }

// CallIndirect calls through table 0, with the type of the given function.
func CallIndirect(like int) Code { return "\x11" + Number(int64(like)) + "\x00" }

// Get is the instruction local.get.
func Get(local int) Code { return "\x20" + Number(int64(local)) }

// Set is the instruction local.set.
func Set(local int) Code { return "\x21" + Number(int64(local)) }

// GetGlobal is the instruction global.get.
func GetGlobal(global int) Code { return "\x23" + Number(int64(global)) }

// SetGlobal is the instruction global.set.
func SetGlobal(global int) Code { return "\x24" + Number(int64(global)) }

// Block is a block with no parameters or results.
func Block(body Code) Code { return "\x02\x40" + body + End }

// Loop is a loop with no parameters or results.
func Loop(body Code) Code { return "\x03\x40" + body + End }

// If is an if with no else, parameters or results.
func If(body Code) Code { return "\x04\x40" + body + End }

// Forever repeats its body.
func Forever(body Code) Code { return Loop(body + Br(0)) }

// Import is an imported function.
type Import struct{ Module, Name, Params, Results string }

// Function is a defined function. Its name goes in the name section.
type Function struct {
	Name, Export            string
	Params, Results, Locals string
	Body                    Code
}

// Module has one exported memory. Functions are numbered after the imports,
// and each of either has a type of the same number.
type Module struct {
	Imports   []Import
	Functions []Function
	Pages     int64
	Globals   int    // mutable, i32 and zero
	Data      string // at address 0
	// Sections adds sections, or replaces their content.
	Sections map[byte]Code
}

// Bytes encodes the module.
func (m Module) Bytes() []byte {
	var types, imports, functions, bodies, names []Code
	exports := []Code{Sized("memory") + "\x02\x00"}
	addType := func(params, results string) Code {
		types = append(types, "\x60"+Sized(params)+Sized(results))
		return Number(int64(len(types) - 1))
	}
	for _, i := range m.Imports {
		imports = append(imports, Sized(i.Module)+Sized(i.Name)+"\x00"+addType(i.Params, i.Results))
	}
	for _, f := range m.Functions {
		index := addType(f.Params, f.Results)
		var locals []Code
		for i := range len(f.Locals) {
			locals = append(locals, "\x01"+f.Locals[i:i+1])
		}
		functions, bodies = append(functions, index), append(bodies, Sized(Vector(locals...)+f.Body+End))
		if f.Name != "" {
			names = append(names, index+Sized(f.Name))
		}
		if f.Export != "" {
			exports = append(exports, Sized(f.Export)+"\x00"+index)
		}
	}
	sections := map[byte]Code{
		TypeSection:     Vector(types...),
		ImportSection:   Vector(imports...),
		FunctionSection: Vector(functions...),
		MemorySection:   Vector("\x00" + Number(max(m.Pages, 1))),
		GlobalSection:   Vector(slices.Repeat([]Code{I32 + "\x01" + Const(0) + End}, m.Globals)...),
		ExportSection:   Vector(exports...),
		CodeSection:     Vector(bodies...),
		DataSection:     Vector("\x00" + Const(0) + End + Sized(m.Data)),
	}
	encoded := Header
	for _, id := range []byte{1, 2, 3, 4, 5, 6, 7, 8, 9, DataCountSection, 10, 11} {
		if content, given := m.Sections[id]; given {
			encoded += Section(id, content)
		} else if sections[id] != "" {
			encoded += Section(id, sections[id])
		}
	}
	return []byte(encoded + Section(0, Sized("name")+Section(1, Vector(names...))))
}
