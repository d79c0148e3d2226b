package server

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/weirflow/weir/hostabi"
)

// tagger is a module of a few hundred bytes, which compiles at once. Its
// processor copies its version and its property Password into attributes. Its
// check never ends if Password has more than 99 bytes.
type tagger struct {
	version string
	// typeName defaults to Tag.
	typeName string
	// plainPassword leaves Password not sensitive.
	plainPassword bool
	// replyFrom replaces the module that the first import comes from.
	replyFrom string
	padding   int
	// crashes makes it trap on every FlowFile.
	crashes bool
}

func (g tagger) wasm() []byte {
	manifest := hostabi.Manifest{Components: []hostabi.Descriptor{{
		Type:          cmp.Or(g.typeName, "Tag"),
		Properties:    []hostabi.Property{{Name: "Password", Sensitive: !g.plainPassword}, {Name: "Helper", Service: "Help"}},
		Relationships: []hostabi.Relationship{{Name: "success"}},
		Needs:         []hostabi.Need{hostabi.NeedFiles},
	}, {
		Type: "Helper", Provides: []string{"Help"},
	}}}
	const (
		i32, void                                     = 0x7f, 0x40
		loop, branch, ifTrue, end, leave, call        = 0x03, 0x0c, 0x04, 0x0b, 0x0f, 0x10
		getLocal, teeLocal, isZero, atLeast, branchIf = 0x20, 0x22, 0x45, 0x4e, 0x0d
		reply, get, transfer, setAttribute, value     = 0, 1, 2, 3, 4
		file, length, buffer                          = 2, 3, 4096
	)
	size := func(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }
	sized := func(data []byte) []byte { return append(size(len(data)), data...) }
	name := func(text string) []byte { return sized([]byte(text)) }
	section := func(id byte, items ...[]byte) []byte {
		return append([]byte{id}, sized(append(size(len(items)), slices.Concat(items...)...))...)
	}
	signature := func(parameters, results int) []byte {
		return slices.Concat([]byte{0x60}, sized(slices.Repeat([]byte{i32}, parameters)), sized(slices.Repeat([]byte{i32}, results)))
	}
	imported := func(module, function string, index byte) []byte {
		return slices.Concat(name(module), name(function), []byte{0, index})
	}
	constant := func(n int) []byte { return []byte{0x41, byte(n) | 0x80, byte(n >> 7)} }
	var data []byte
	text := func(s string) []byte {
		data = append(data, s...)
		return append(constant(len(data)-len(s)), constant(len(s))...)
	}

	describe := slices.Concat([]byte{0}, text(string(manifest.JSON())), []byte{call, reply, end})
	trigger := slices.Concat([]byte{1, 2, i32, loop, void},
		constant(0), []byte{call, get, teeLocal, file, isZero, ifTrue, void}, constant(0), []byte{leave, end},
		[]byte{getLocal, file}, text("version"), text(g.version), []byte{call, setAttribute},
		text("Password"), constant(0), constant(buffer), constant(buffer), []byte{call, value, teeLocal, length},
		constant(0), []byte{atLeast, ifTrue, void, getLocal, file}, text("password"), constant(buffer),
		[]byte{getLocal, length, call, setAttribute, end},
		[]byte{getLocal, file}, text("success"), []byte{call, transfer, branch, 0, end}, constant(0), []byte{end})
	if g.crashes {
		const drop, unreachable = 0x1a, 0x00
		trigger = slices.Concat([]byte{0}, constant(0), []byte{call, get, drop, unreachable, end})
	}
	validate := slices.Concat([]byte{0, loop, void}, text("Password"), constant(0), constant(buffer), constant(buffer), []byte{call, value},
		constant(100), []byte{atLeast, branchIf, 0, end}, constant(0), []byte{end})
	first := imported("weir_v1", "reply", 0)
	if g.replyFrom != "" {
		first = imported(g.replyFrom, "nope", 0)
	}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(1, signature(2, 0), signature(1, 1), signature(3, 0), signature(5, 0), signature(5, 1), signature(0, 0), signature(2, 1)),
		section(2, first, imported("weir_v1", "get", 1), imported("weir_v1", "transfer", 2),
			imported("weir_v1", "set_attribute", 3), imported("weir_v1", "property", 4)),
		section(3, []byte{5}, []byte{6}, []byte{6}),
		section(5, []byte{0, 1}),
		section(7, append(name("memory"), 2, 0), append(name("weir_describe"), 0, 5), append(name("weir_trigger"), 0, 6),
			append(name("weir_validate"), 0, 7)),
		section(10, sized(describe), sized(trigger), sized(validate)),
		section(11, slices.Concat([]byte{0}, constant(0), []byte{end}, sized(data))),
		[]byte{0}, sized(append(name("padding"), make([]byte, g.padding)...)))
}
