package sdk

import (
	"unsafe"

	"github.com/weirflow/weir/hostabi"
)

// imports is the real host. It is a concrete type so that calls are direct and
// buffers stay on the stack.
type imports struct{}

var (
	host imports
	_    hostabi.Host = host
)

// buffer passes a slice the way go:wasmimport passes a string: as a pointer
// and a length.
func buffer(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

//go:wasmimport weir_v1 get
func importGet(batch int32) hostabi.Handle

func (imports) Get(batch int32) hostabi.Handle { return importGet(batch) }

//go:wasmimport weir_v1 skip
func importSkip(file hostabi.Handle)

func (imports) Skip(file hostabi.Handle) { importSkip(file) }

//go:wasmimport weir_v1 create
func importCreate(parent hostabi.Handle) hostabi.Handle

func (imports) Create(parent hostabi.Handle) hostabi.Handle { return importCreate(parent) }

//go:wasmimport weir_v1 clone
func importClone(file hostabi.Handle, offset int64, length int64) hostabi.Handle

func (imports) Clone(file hostabi.Handle, offset int64, length int64) hostabi.Handle {
	return importClone(file, offset, length)
}

//go:wasmimport weir_v1 join
func importJoin(child hostabi.Handle, parent hostabi.Handle, mode hostabi.JoinMode)

func (imports) Join(child hostabi.Handle, parent hostabi.Handle, mode hostabi.JoinMode) {
	importJoin(child, parent, mode)
}

//go:wasmimport weir_v1 remove
func importRemove(file hostabi.Handle)

func (imports) Remove(file hostabi.Handle) { importRemove(file) }

//go:wasmimport weir_v1 revert
func importRevert(file hostabi.Handle)

func (imports) Revert(file hostabi.Handle) { importRevert(file) }

//go:wasmimport weir_v1 transfer
//go:noescape
func importTransfer(file hostabi.Handle, relationship string)

func (imports) Transfer(file hostabi.Handle, relationship []byte) {
	importTransfer(file, buffer(relationship))
}

//go:wasmimport weir_v1 penalize
func importPenalize(file hostabi.Handle)

func (imports) Penalize(file hostabi.Handle) { importPenalize(file) }

//go:wasmimport weir_v1 yield
func importYield()

func (imports) Yield() { importYield() }

//go:wasmimport weir_v1 commit
func importCommit()

func (imports) Commit() { importCommit() }

//go:wasmimport weir_v1 rollback
func importRollback(penalize bool)

func (imports) Rollback(penalize bool) { importRollback(penalize) }

//go:wasmimport weir_v1 hold
//go:noescape
func importHold(file hostabi.Handle, bin string, order int64)

func (imports) Hold(file hostabi.Handle, bin []byte, order int64) {
	importHold(file, buffer(bin), order)
}

//go:wasmimport weir_v1 take_held
//go:noescape
func importTakeHeld(bin string) hostabi.Handle

func (imports) TakeHeld(bin []byte) hostabi.Handle { return importTakeHeld(buffer(bin)) }

//go:wasmimport weir_v1 wake_after
func importWakeAfter(millis int64, pending bool)

func (imports) WakeAfter(millis int64, pending bool) { importWakeAfter(millis, pending) }

//go:wasmimport weir_v1 size
func importSize(file hostabi.Handle) int64

func (imports) Size(file hostabi.Handle) int64 { return importSize(file) }

//go:wasmimport weir_v1 read
//go:noescape
func importRead(file hostabi.Handle, offset int64, into string) int32

func (imports) Read(file hostabi.Handle, offset int64, into []byte) int32 {
	return importRead(file, offset, buffer(into))
}

//go:wasmimport weir_v1 write
//go:noescape
func importWrite(file hostabi.Handle, data string)

func (imports) Write(file hostabi.Handle, data []byte) { importWrite(file, buffer(data)) }

//go:wasmimport weir_v1 append
func importAppend(file hostabi.Handle, source hostabi.Handle, offset int64, length int64)

func (imports) Append(file hostabi.Handle, source hostabi.Handle, offset int64, length int64) {
	importAppend(file, source, offset, length)
}

//go:wasmimport weir_v1 seal
func importSeal(file hostabi.Handle)

func (imports) Seal(file hostabi.Handle) { importSeal(file) }

//go:wasmimport weir_v1 attribute
//go:noescape
func importAttribute(file hostabi.Handle, key string, into string) int32

func (imports) Attribute(file hostabi.Handle, key []byte, into []byte) int32 {
	return importAttribute(file, buffer(key), buffer(into))
}

//go:wasmimport weir_v1 attributes
//go:noescape
func importAttributes(file hostabi.Handle, into string) int32

func (imports) Attributes(file hostabi.Handle, into []byte) int32 {
	return importAttributes(file, buffer(into))
}

//go:wasmimport weir_v1 set_attribute
//go:noescape
func importSetAttribute(file hostabi.Handle, key string, value string)

func (imports) SetAttribute(file hostabi.Handle, key []byte, value []byte) {
	importSetAttribute(file, buffer(key), buffer(value))
}

//go:wasmimport weir_v1 remove_attribute
//go:noescape
func importRemoveAttribute(file hostabi.Handle, key string)

func (imports) RemoveAttribute(file hostabi.Handle, key []byte) {
	importRemoveAttribute(file, buffer(key))
}

//go:wasmimport weir_v1 property
//go:noescape
func importProperty(name string, file hostabi.Handle, into string) int32

func (imports) Property(name []byte, file hostabi.Handle, into []byte) int32 {
	return importProperty(buffer(name), file, buffer(into))
}

//go:wasmimport weir_v1 log
//go:noescape
func importLog(level hostabi.Level, message string)

func (imports) Log(level hostabi.Level, message []byte) { importLog(level, buffer(message)) }

//go:wasmimport weir_v1 call
//go:noescape
func importCall(operation string, arguments string, into string) int32

func (imports) Call(operation []byte, arguments []byte, into []byte) int32 {
	return importCall(buffer(operation), buffer(arguments), buffer(into))
}

//go:wasmimport weir_v1 result
//go:noescape
func importResult(into string) int32

func (imports) Result(into []byte) int32 { return importResult(buffer(into)) }

//go:wasmimport weir_v1 reply
//go:noescape
func importReply(data string)

func (imports) Reply(data []byte) { importReply(buffer(data)) }
