package codec

import (
	"sync"

	"github.com/pierrec/lz4/v4"
)

// LZ4 is the frame format, which the lz4 tool writes.
var LZ4 = pooled(func(int) int { return mebibyte }, newLZ4Writer, unpackLZ4)

func newLZ4Writer(int) (*lz4.Writer, error) {
	packer := lz4.NewWriter(nil)
	return packer, packer.Apply(lz4.BlockSizeOption(lz4.Block256Kb), lz4.ConcurrencyOption(1))
}

var lz4Readers = sync.Pool{New: func() any { return lz4.NewReader(nil) }}

func unpackLZ4(u *unpacking) error {
	// Any frame may have the legacy format's blocks, of which the reader holds two.
	const largestBlock = 8 * mebibyte
	u.Hold(2 * largestBlock)
	if _, err := u.in.Peek(1); err != nil {
		return err
	}
	unpacker := lz4Readers.Get().(*lz4.Reader)
	defer lz4Readers.Put(unpacker)
	unpacker.Reset(u.in)
	return u.drainAll(unpacker, nil)
}
