package codec

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

// Three ways to frame Snappy's blocks: its own, the Java library's and Hadoop's.
var (
	SnappyFramed = Codec{packFramed, unpackFramed, frames.open}
	SnappyJava   = Codec{pack: packJava, unpack: unpackJava}
	SnappyHadoop = Codec{pack: packHadoop}
)

const (
	framedHeader = "\xff\x06\x00\x00sNaPpY"
	javaMagic    = "\x82SNAPPY\x00"
	// javaHeader ends with its version, and the oldest that can read it.
	javaHeader = javaMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"

	framedMemory = 256 << 10
)

var (
	frames = pooled(func(int) int { return framedMemory }, func(int) (*s2.Writer, error) {
		return s2.NewWriter(nil, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), nil
	}, unpackFramed)
	frameReaders = sync.Pool{New: func() any { return snappy.NewReader(nil) }}
)

func packFramed(p *packing) error {
	if p.from.Size() == 0 { // the library would write nothing
		_, err := p.out.WriteString(framedHeader)
		return err
	}
	return frames.pack(p)
}

func unpackFramed(u *unpacking) error {
	u.Hold(framedMemory)
	unpacker := frameReaders.Get().(*snappy.Reader)
	defer frameReaders.Put(unpacker)
	unpacker.Reset(u.in)
	return u.drain(unpacker, nil)
}

// blockWriter makes a block of each write, and puts its packed length before it.
type blockWriter struct {
	to io.Writer
	// withSize puts the unpacked length before that.
	withSize     bool
	packed, head []byte
}

func (w *blockWriter) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	w.packed, w.head = s2.EncodeSnappy(w.packed[:cap(w.packed)], data), w.head[:0]
	if w.withSize {
		w.head = binary.BigEndian.AppendUint32(w.head, uint32(len(data)))
	}
	w.head = binary.BigEndian.AppendUint32(w.head, uint32(len(w.packed)))
	if _, err := w.to.Write(w.head); err != nil {
		return 0, err
	}
	_, err := w.to.Write(w.packed)
	return len(data), err
}

func packJava(p *packing) error {
	if _, err := p.out.WriteString(javaHeader); err != nil {
		return err
	}
	return p.copy(&blockWriter{to: p.out}, p.from, p.Checkpoint)
}

func packHadoop(p *packing) error {
	return p.copy(&blockWriter{to: p.out, withSize: true}, p.from, p.Checkpoint)
}

// unpackJava also takes one bare block, as the Java library does.
func unpackJava(u *unpacking) error {
	blocks := blockReader{unpacking: u}
	if !u.startsWith(javaMagic) {
		return blocks.next(u.from.Size())
	}
	for {
		var length [4]byte
		if u.startsWith(javaMagic) {
			if _, err := u.in.Discard(len(javaHeader)); err != nil {
				return err
			}
		} else if _, err := io.ReadFull(u.in, length[:]); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		} else if err := blocks.next(int64(binary.BigEndian.Uint32(length[:]))); err != nil {
			return err
		}
	}
}

func (u *unpacking) startsWith(prefix string) bool {
	next, _ := u.in.Peek(len(prefix))
	return string(next) == prefix
}

type blockReader struct {
	*unpacking
	packed, plain []byte
}

func (r *blockReader) next(length int64) error {
	// The best that Snappy does is 64 bytes from 3.
	const mostGrowth = 22
	r.Checkpoint()
	start, _ := r.in.Peek(binary.MaxVarintLen32)
	size, err := snappy.DecodedLen(start)
	switch {
	case err != nil || length > r.from.Size() || int64(size) > mostGrowth*length || length > 2*int64(size)+64:
		return snappy.ErrCorrupt
	case size > r.MostWindow:
		return ErrWindow
	}
	r.Hold(max(int(length), cap(r.packed)) + max(size, cap(r.plain)))
	r.packed = slices.Grow(r.packed[:0], int(length))[:length]
	if _, err = io.ReadFull(r.in, r.packed); err != nil {
		return err
	}
	if r.plain, err = snappy.Decode(r.plain[:cap(r.plain)], r.packed); err != nil {
		return err
	}
	_, err = r.Write(r.plain)
	return err
}
