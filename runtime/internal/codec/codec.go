// Package codec compresses and decompresses streams on behalf of a session: on
// the caller's goroutine, with checkpoints, and charging for memory before it is
// taken.
package codec

import (
	"bufio"
	"errors"
	"io"
	"sync"
)

// MaxLevel packs tightest, and level 0 is quickest.
const MaxLevel = 9

// Meter connects the work to whoever pays for it. Its functions may panic.
type Meter struct {
	Checkpoint func()
	// Hold is told how much memory the work is about to have in all.
	Hold func(bytes int)
	// MostWindow bounds the history that packed data may ask to have kept.
	MostWindow int
}

// Codec is one format.
type Codec struct {
	pack   func(*packing) error
	unpack func(*unpacking) error
	// open is nil for a format whose packer must know the size of its input.
	open func(to io.Writer, level int, hold func(bytes int)) (io.WriteCloser, error)
}

// ErrWindow refuses data that needs more than [Meter.MostWindow].
var ErrWindow = errors.New("its window is too large to unpack")

const pieceBytes = 32 << 10

// buffers spare small inputs an allocation.
type buffers struct {
	in    *bufio.Reader
	out   *bufio.Writer
	piece [pieceBytes]byte
}

var spareBuffers = sync.Pool{New: func() any {
	return &buffers{in: bufio.NewReaderSize(nil, pieceBytes), out: bufio.NewWriterSize(nil, pieceBytes)}
}}

func (b *buffers) release() {
	b.in.Reset(nil)
	b.out.Reset(nil)
	spareBuffers.Put(b)
}

// copy is io.Copy with checkpoints, and without the shortcuts that would skip them.
func (b *buffers) copy(to io.Writer, from io.Reader, checkpoint func()) error {
	for {
		checkpoint()
		n, err := from.Read(b.piece[:])
		if _, err := to.Write(b.piece[:n]); err != nil {
			return err
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

type packing struct {
	Meter
	*buffers
	from  *io.SectionReader
	level int
}

// Pack compresses at a level from 0 to [MaxLevel].
func (c Codec) Pack(to io.Writer, from *io.SectionReader, level int, meter Meter) error {
	p := &packing{meter, spareBuffers.Get().(*buffers), from, level}
	defer p.release()
	p.out.Reset(to)
	if err := c.pack(p); err != nil {
		return err
	}
	return p.out.Flush()
}

// through takes what a constructor returns, and sends the input through it.
func (p *packing) through(packer io.WriteCloser, err error) error {
	if err == nil {
		err = p.copy(packer, p.from, p.Checkpoint)
	}
	if err == nil {
		err = packer.Close()
	}
	return err
}

type resettable interface {
	io.WriteCloser
	Reset(io.Writer)
}

// pooled is a format whose writers are kept by level, since each has tables to
// set up. One that a panic cut short is not kept.
func pooled[W resettable](memory func(level int) int, create func(level int) (W, error), unpack func(*unpacking) error) Codec {
	var pools [MaxLevel + 1]sync.Pool
	open := func(to io.Writer, level int, hold func(int)) (_ io.WriteCloser, err error) {
		hold(memory(level))
		packer, found := pools[level].Get().(W)
		if !found {
			if packer, err = create(level); err != nil {
				return nil, err
			}
		}
		packer.Reset(to)
		return &lent{packer, &pools[level]}, nil
	}
	return Codec{func(p *packing) error { return p.through(open(p.out, p.level, p.Hold)) }, unpack, open}
}

// lent is a packer that goes back to its pool when it is closed.
type lent struct {
	resettable
	home *sync.Pool
}

func (l *lent) Close() error {
	err := l.resettable.Close()
	if err == nil {
		l.home.Put(l.resettable)
	}
	l.resettable = nil
	return err
}

// NewWriter is Pack for input that comes bit by bit, in [Deflate], [Gzip],
// [Zlib], [Zstd], [SnappyFramed] or [LZ4]. The writer must be closed at most
// once, and checkpoints are the caller's to make.
func (c Codec) NewWriter(to io.Writer, level int, hold func(bytes int)) (io.WriteCloser, error) {
	return c.open(to, level, hold)
}

type unpacking struct {
	Meter
	*buffers
	from *io.SectionReader
	to   io.Writer
	// position is how far this attempt has come, and written how far any has.
	position, written int64
}

// CanUnpack is false for a format that is only written.
func (c Codec) CanUnpack() bool { return c.unpack != nil }

// Unpack decompresses. To bound the result, have the writer fail: its error is
// returned as it is.
func (c Codec) Unpack(to io.Writer, from *io.SectionReader, meter Meter) error {
	u := &unpacking{Meter: meter, buffers: spareBuffers.Get().(*buffers), from: from, to: to}
	defer u.release()
	u.rewind()
	if err := c.unpack(u); err != io.EOF {
		return err
	}
	return io.ErrUnexpectedEOF
}

// rewind starts an attempt. Libraries tell of a larger window only by refusing
// it, which may be in the middle of the data.
func (u *unpacking) rewind() {
	u.in.Reset(&paced{from: io.NewSectionReader(u.from, 0, u.from.Size()), checkpoint: u.Checkpoint, every: 1})
	u.position = 0
}

// Write passes on what no earlier attempt has.
func (u *unpacking) Write(data []byte) (int, error) {
	fresh := data[min(u.written-u.position, int64(len(data))):]
	u.position += int64(len(data))
	u.written += int64(len(fresh))
	_, err := u.to.Write(fresh)
	return len(data), err
}

// drain takes what a constructor returns, and reads it to its end.
func (u *unpacking) drain(unpacker io.Reader, err error) error {
	if err != nil {
		return err
	}
	return u.copy(u, unpacker, u.Checkpoint)
}

// drainAll is drain for a library that would pass over what follows its stream.
func (u *unpacking) drainAll(unpacker io.Reader, err error) error {
	if err = u.drain(unpacker, err); err != nil {
		return err
	}
	if _, err = u.in.Peek(1); err == nil {
		return errors.New("other data follows its end")
	}
	return nil
}

// paced has checkpoints for input that gives no output.
type paced struct {
	from        io.Reader
	checkpoint  func()
	every, read int
}

func (p *paced) Read(into []byte) (int, error) {
	n, err := p.from.Read(into)
	if p.read += n; p.read >= p.every {
		p.read = 0
		p.checkpoint()
	}
	return n, err
}
