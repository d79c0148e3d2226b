package script

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
)

// preludeMark starts the JavaScript in a module, so that it can be found again.
const preludeMark = "/* weir prelude */"

// Placeholder is the segment of glue.wat before it has a prelude.
var Placeholder = preludeSegment(nil)

func preludeSegment(prelude []byte) []byte {
	text := slices.Concat([]byte(preludeMark), prelude, []byte{0})
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...)
}

func sized(content []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
}

// SetPrelude returns the interpreter's module with other JavaScript to boot from.
// That is the end of its data section, so no linker is needed.
func SetPrelude(wasm, prelude []byte) ([]byte, error) {
	const headerBytes, dataSection, lengthBytes = 8, 11, 4
	for at := headerBytes; at < len(wasm); {
		size, width := binary.Uvarint(wasm[at+1:])
		start, end := at+1+width, at+1+width+int(size)
		if section := wasm[start:end]; wasm[at] == dataSection {
			if mark := bytes.Index(section, []byte(preludeMark)); mark >= lengthBytes {
				if others, isLast := bytes.CutSuffix(section, sized(section[mark-lengthBytes:])); isLast {
					return slices.Concat(wasm[:at+1], sized(slices.Concat(others, sized(preludeSegment(prelude)))), wasm[end:]), nil
				}
			}
		}
		at = end
	}
	return nil, errors.New("the JavaScript interpreter is stale; run `make scripts` in Weir's source")
}
