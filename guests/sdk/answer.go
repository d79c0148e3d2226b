package sdk

import (
	"unsafe"

	"github.com/weirflow/weir/hostabi"
)

// Every answer lands in one buffer and every request is built in another, so
// that talking to the host does not allocate.
var (
	answerBuffer   = make([]byte, 4096)
	argumentBuffer = make(hostabi.Fields, 0, 4096)
)

// view lends a string's bytes to the host, which only reads them.
func view(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// answer completes a call that was given answerBuffer and returned length. The
// bytes are valid until the next such call.
func answer(length int32) ([]byte, error) {
	if length < 0 {
		message, _ := answer(host.Result(answerBuffer))
		return nil, &hostabi.Error{Code: hostabi.Code(length), Message: string(message)}
	}
	if int(length) > len(answerBuffer) {
		answerBuffer = make([]byte, max(int(length), 2*len(answerBuffer)))
		host.Result(answerBuffer)
	}
	return answerBuffer[:length], nil
}

// Arguments starts the field list for a [Call], in a buffer that the next use
// of Arguments overwrites.
func Arguments() hostabi.Fields { return argumentBuffer[:0] }

// Call runs a host operation of docs/abi.md or docs/services.md. The answer's
// bytes are valid until the next attribute, property or service request.
func Call(operation string, arguments hostabi.Fields) (hostabi.FieldReader, error) {
	fields, err := callRaw(operation, arguments)
	return hostabi.ReadFields(fields), err
}

func callRaw(operation string, arguments hostabi.Fields) ([]byte, error) {
	if cap(arguments) > cap(argumentBuffer) {
		argumentBuffer = make(hostabi.Fields, 0, cap(arguments)) // so that the next such request fits
	}
	return answer(host.Call(view(operation), arguments, answerBuffer))
}

// mustCall is Call for operations that fail only when the SDK misuses them.
func mustCall(operation string, arguments hostabi.Fields) hostabi.FieldReader {
	fields, err := Call(operation, arguments)
	if err != nil {
		panic(err)
	}
	return fields
}

// keep reads a text without copying it, from an answer that is the caller's own.
func keep(fields *hostabi.FieldReader) string {
	text := fields.Bytes()
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// keepAll is keep for a whole field list.
func keepAll(encoded []byte) []string {
	if len(encoded) == 0 {
		return nil
	}
	texts := make([]string, 0, 16)
	for fields := hostabi.ReadFields(encoded); fields.More(); {
		texts = append(texts, keep(&fields))
	}
	return texts
}
