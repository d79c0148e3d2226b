package split

import (
	"encoding/binary"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi/units"
)

// lineReader steps through line boundaries that the host finds in bulk. Its
// page is the SDK's answer buffer, so nothing else may be asked of the host
// meanwhile, apart from content.
type lineReader struct {
	file         sdk.FlowFile
	offset, size int64
	page         []byte
	err          error
}

const (
	pageLines = 8192
	lineBytes = 8
)

// peek gives the next line's length, its ending included, and the length of
// that ending. The length is 0 at the end and after an error.
func (r *lineReader) peek() (length, ending int64) {
	if len(r.page) == 0 && !r.fetch() {
		return 0, 0
	}
	packed := int64(binary.LittleEndian.Uint64(r.page))
	return packed >> 2, packed & 3
}

// advance passes the line that peek gave.
func (r *lineReader) advance() {
	r.offset += int64(binary.LittleEndian.Uint64(r.page)) >> 2
	r.page = r.page[lineBytes:]
}

func (r *lineReader) fetch() bool {
	if r.offset == r.size || r.err != nil {
		return false
	}
	answer, err := sdk.Call("text.lines", sdk.Arguments().Int(int64(r.file)).Int(r.offset).Int(pageLines))
	r.page, r.err = answer.Bytes(), err
	return len(r.page) > 0
}

// piece is a run of whole lines.
type piece struct {
	length int64
	// trimmed is the length without the line endings at the end.
	trimmed int64
	// lines counts those that are not empty.
	lines int64
}

func (p *piece) add(length, ending int64) {
	p.length += length
	if length > ending {
		p.trimmed = p.length - ending
		p.lines++
	}
}

// plan lists consecutive pieces in about four bytes each, so that millions fit
// in an instance's memory.
type plan struct {
	encoded []byte
	// count is the number of pieces that are not empty once trimmed.
	count int64
}

const maxPlanBytes = 20 * units.MiB

func (p *plan) reset() { p.encoded, p.count = p.encoded[:0], 0 }

// add reports false when the plan is full.
func (p *plan) add(next piece) bool {
	p.encoded = binary.AppendUvarint(p.encoded, uint64(next.length))
	p.encoded = binary.AppendUvarint(p.encoded, uint64(next.length-next.trimmed))
	p.encoded = binary.AppendUvarint(p.encoded, uint64(next.lines))
	if next.trimmed > 0 {
		p.count++
	}
	return len(p.encoded) <= maxPlanBytes
}

func decodePiece(encoded []byte) (next piece, rest []byte) {
	length, a := binary.Uvarint(encoded)
	endings, b := binary.Uvarint(encoded[a:])
	lines, c := binary.Uvarint(encoded[a+b:])
	return piece{int64(length), int64(length - endings), int64(lines)}, encoded[a+b+c:]
}
