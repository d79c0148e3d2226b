package codec

import (
	"bytes"
	"errors"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// XZ and its forerunner.
var (
	XZ   = Codec{pack: packXZ, unpack: unpackXZ}
	LZMA = Codec{pack: packLZMA, unpack: unpackLZMA}
)

const leastDictionary = 128 << 10

// dictionary doubles with the level up to 8 MiB, as far as the input can use it.
func (p *packing) dictionary() int {
	size := leastDictionary
	for most := 512 << 10 << min(p.level, 4); size < most && int64(size) < p.from.Size(); {
		size *= 2
	}
	const memoryPerByte = 9
	p.Hold(memoryPerByte*size + mebibyte)
	return size
}

func packXZ(p *packing) error {
	return p.through(xz.WriterConfig{DictCap: p.dictionary()}.NewWriter(p.out))
}

func packLZMA(p *packing) error {
	return p.through(lzma.WriterConfig{DictCap: p.dictionary()}.NewWriter(p.out))
}

func unpackXZ(u *unpacking) error {
	err := u.widen(func(dictionary int) (io.Reader, error) {
		// A block of a few bytes can make the library set up a whole dictionary.
		return xz.ReaderConfig{DictCap: dictionary}.NewReader(&paced{from: u.in, checkpoint: u.Checkpoint, every: 256})
	})
	if err == nil && !u.endsWithFooter() {
		return io.ErrUnexpectedEOF
	}
	return err
}

// endsWithFooter finds data that is cut between blocks, which the library takes for whole.
func (u *unpacking) endsWithFooter() bool {
	for end := u.from.Size(); end > 0; end -= pieceBytes {
		u.Checkpoint()
		tail := u.piece[:min(end, pieceBytes)]
		n, _ := u.from.ReadAt(tail, end-int64(len(tail)))
		if tail = bytes.TrimRight(tail[:n], "\x00"); len(tail) > 0 {
			return bytes.HasSuffix(tail, []byte("YZ"))
		}
	}
	return false
}

func unpackLZMA(u *unpacking) error {
	return u.widen(func(dictionary int) (io.Reader, error) { return lzma.ReaderConfig{DictCap: dictionary}.NewReader(u.in) })
}

// widen unpacks with a dictionary that grows until the library accepts it.
func (u *unpacking) widen(open func(dictionary int) (io.Reader, error)) error {
	for dictionary := leastDictionary; ; u.rewind() {
		u.Hold(dictionary)
		err := u.drainAll(open(dictionary))
		refusal, refused := errors.AsType[*lzma.ErrDictSize](err)
		if !refused {
			return err
		} else if int64(refusal.HeaderDictSize) > int64(u.MostWindow) {
			return ErrWindow
		}
		dictionary = max(int(refusal.HeaderDictSize), min(2*dictionary, u.MostWindow))
	}
}
