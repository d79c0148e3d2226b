package split

import (
	"encoding/binary"

	"github.com/weirflow/weir/guests/sdk"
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

// gather takes the next lines: at least one, at most maxLines, and no more than
// fit in room. The piece is empty at the end and after an error.
func (r *lineReader) gather(maxLines, room int64) (p piece) {
	for len(r.page) > 0 || r.fetch() {
		packed := int64(binary.LittleEndian.Uint64(r.page))
		length, ending := packed>>2, packed&3
		if p.length > 0 && p.length+length > room {
			break
		}
		r.page, r.offset, p.length = r.page[lineBytes:], r.offset+length, p.length+length
		if length > ending {
			p.trimmed = p.length - ending
			p.lines++
		}
		if maxLines--; maxLines == 0 {
			break
		}
	}
	return p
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

// plan lists consecutive pieces, most in four bytes each, so that millions fit
// in an instance's memory.
type plan struct {
	// packed has a piece's length, line endings and lines in 16, 8 and 8 bits,
	// or 0 for the next of large.
	packed []uint32
	large  []piece
	// count is the number of pieces that are not empty once trimmed.
	count int64
}

const maxPieces, maxLargePieces = 5_000_000, 500_000

func (p *plan) reset() { *p = plan{packed: p.packed[:0], large: p.large[:0]} }

// add reports false when the plan is full.
func (p *plan) add(next piece) bool {
	endings := next.length - next.trimmed
	if next.length < 1<<16 && endings|next.lines < 1<<8 {
		p.packed = append(p.packed, uint32(next.length<<16|endings<<8|next.lines))
	} else {
		p.packed, p.large = append(p.packed, 0), append(p.large, next)
	}
	if next.trimmed > 0 {
		p.count++
	}
	return len(p.packed) <= maxPieces && len(p.large) <= maxLargePieces
}

func unpack(packed uint32) piece {
	length := int64(packed >> 16)
	return piece{length, length - int64(packed>>8&0xff), int64(packed & 0xff)}
}

// counter is a number in decimal digits, which is far cheaper to step than to format.
type counter []byte

func (c *counter) step() {
	digits := *c
	last := len(digits) - 1
	for ; last >= 0 && digits[last] == '9'; last-- {
		digits[last] = '0'
	}
	if last >= 0 {
		digits[last]++
	} else {
		*c = append(counter{'1'}, digits...)
	}
}
