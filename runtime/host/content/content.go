// Package content compresses, encodes, hashes and converts whole FlowFiles for
// guests, as streams.
package content

import (
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"content.compress": compress, "content.decompress": decompress,
		"content.encode": encode, "content.decode": decode,
		"content.hash": hashContent, "content.recode": recode, "content.identify": identify,
	}
}

// pieceBytes is a multiple of every encoding's group.
const pieceBytes = 60 << 10

// scratch is all the memory that an operation without a codec needs.
type scratch struct {
	in          [pieceBytes]byte
	middle, out [3 * pieceBytes]byte
}

var spareScratch = sync.Pool{New: func() any { return new(scratch) }}

// borrow charges for a scratch until it is given back.
func borrow(call host.Call) (s *scratch, giveBack func()) {
	const size = len(s.in) + len(s.middle) + len(s.out)
	call.Use(size)
	s = spareScratch.Get().(*scratch)
	return s, func() {
		spareScratch.Put(s)
		call.Use(-size)
	}
}

// eachPiece visits content in full pieces and a last one, which may be empty.
// What the visitor does not use comes again at the start of the next.
func (s *scratch) eachPiece(call host.Call, content *io.SectionReader, visit func(piece []byte, last bool) (used int, err error)) error {
	for offset := int64(0); ; {
		call.Checkpoint()
		n, err := content.ReadAt(s.in[:], offset)
		if err != nil && err != io.EOF {
			return err
		}
		last := offset+int64(n) == content.Size()
		used, err := visit(s.in[:n], last)
		if err != nil || last {
			return err
		}
		offset += int64(used)
	}
}

// choose finds a name, unless the arguments were malformed.
func choose[T any](arguments *hostabi.FieldReader, kind, name string, known map[string]T) (T, error) {
	chosen, found := known[name]
	if err := arguments.Err(); err != nil || found {
		return chosen, err
	}
	return chosen, host.Errorf(hostabi.Invalid, "%.40q is not a known %s; use one of %s", name, kind, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}
