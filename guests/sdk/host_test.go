//go:build !wasm

package sdk_test

import (
	"fmt"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// fakeHost is as much of a host as the SDK's own logic needs.
type fakeHost struct {
	hostabi.Host
	files      []*fakeFile
	taken      int
	properties map[string]string
	operate    func(operation string, arguments hostabi.FieldReader) (hostabi.Fields, *hostabi.Error)
	// pending is what Result gives.
	pending []byte
	reply   string
	events  []string
}

type fakeFile struct {
	content      string
	attributes   map[string]string
	written      []byte
	replaced     bool
	relationship []byte
}

func (f *fakeFile) outcome() string {
	if f.replaced {
		return string(f.relationship) + ": " + string(f.written)
	}
	return string(f.relationship) + ": " + f.content
}

// attach exports components to a new host that holds the given inputs.
func attach(component sdk.Component, inputs ...string) (*fakeHost, sdk.EntryPoints) {
	h := &fakeHost{}
	for i, content := range inputs {
		h.files = append(h.files, &fakeFile{content: content, attributes: map[string]string{"uuid": fmt.Sprint("id", i)}})
	}
	sdk.Export(component)
	return h, sdk.Attach(h)
}

func (h *fakeHost) outcomes() (all []string) {
	for _, file := range h.files {
		all = append(all, file.outcome())
	}
	return all
}

func (h *fakeHost) answer(text string, into []byte) int32 {
	if len(text) > len(into) {
		h.pending = append(h.pending[:0], text...)
	} else {
		copy(into, text)
	}
	return int32(len(text))
}

func (h *fakeHost) fail(err *hostabi.Error) int32 {
	h.pending = []byte(err.Message)
	return int32(err.Code)
}

func (h *fakeHost) Get(int32) hostabi.Handle {
	if h.taken == len(h.files) {
		return 0
	}
	h.taken++
	h.Revert(hostabi.Handle(h.taken))
	return hostabi.Handle(h.taken)
}

func (h *fakeHost) Revert(file hostabi.Handle) {
	f := h.files[file-1]
	f.written, f.replaced = f.written[:0], false
}

func (h *fakeHost) Transfer(file hostabi.Handle, relationship []byte) {
	f := h.files[file-1]
	f.relationship = append(f.relationship[:0], relationship...)
}

func (h *fakeHost) Size(file hostabi.Handle) int64 { return int64(len(h.files[file-1].content)) }

func (h *fakeHost) Read(file hostabi.Handle, offset int64, into []byte) int32 {
	return int32(copy(into, h.files[file-1].content[offset:]))
}

func (h *fakeHost) Write(file hostabi.Handle, data []byte) {
	f := h.files[file-1]
	f.written, f.replaced = append(f.written, data...), true
}

func (h *fakeHost) Attribute(file hostabi.Handle, key, into []byte) int32 {
	if value, found := h.files[file-1].attributes[string(key)]; found {
		return h.answer(value, into)
	}
	return int32(hostabi.NotFound)
}

func (h *fakeHost) Attributes(file hostabi.Handle, into []byte) int32 {
	var fields hostabi.Fields
	for key, value := range h.files[file-1].attributes {
		fields = fields.Text(key).Text(value)
	}
	return h.answer(string(fields), into)
}

func (h *fakeHost) SetAttribute(file hostabi.Handle, key, value []byte) {
	if attributes := h.files[file-1].attributes; attributes[string(key)] != string(value) {
		attributes[string(key)] = string(value)
	}
}

func (h *fakeHost) Property(name []byte, _ hostabi.Handle, into []byte) int32 {
	value, set := h.properties[string(name)]
	if !set {
		return int32(hostabi.NotFound)
	}
	if strings.HasPrefix(value, "${") {
		return h.fail(&hostabi.Error{Code: hostabi.Invalid, Message: "the expression failed"})
	}
	return h.answer(value, into)
}

func (h *fakeHost) Call(operation, arguments, into []byte) int32 {
	if h.operate == nil {
		return 0
	}
	answer, err := h.operate(string(operation), hostabi.ReadFields(arguments))
	if err != nil {
		return h.fail(err)
	}
	return h.answer(string(answer), into)
}

func (h *fakeHost) Result(into []byte) int32 {
	if len(h.pending) <= len(into) {
		copy(into, h.pending)
	}
	return int32(len(h.pending))
}

func (h *fakeHost) Reply(data []byte) { h.reply = string(data) }

func (h *fakeHost) Log(level hostabi.Level, message []byte) {
	h.events = append(h.events, fmt.Sprintf("log %d %s", level, message))
}

func (h *fakeHost) WakeAfter(millis int64, pending bool) {
	h.events = append(h.events, fmt.Sprint("wake ", millis, " ", pending))
}
