package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

// codec packs the blocks of a container file. Both functions append to an
// empty buffer.
type codec struct {
	pack   func(into *bytes.Buffer, block paced) error
	unpack func(into *inflation, packed []byte) error
}

const noCodec = "null"

var codecs = map[string]codec{
	noCodec:     {},
	"deflate":   {packDeflate, unpackDeflate},
	"snappy":    {packSnappy, unpackSnappy},
	"bzip2":     {packBzip2, unpackBzip2},
	"xz":        {packXZ, unpackXZ},
	"zstandard": {packZstandard, unpackZstandard},
}

var errBlockTooLarge = host.Errorf(hostabi.Limit, "a block is larger than the limit of %d MiB", record.MaxBytes>>20)

// inflation receives a block as it is unpacked, up to the limit.
type inflation struct {
	data       bytes.Buffer
	checkpoint func()
	tab        *tab.Tab
	// mostData and mostWindow are what the tab was charged.
	mostData, mostWindow int
}

// expect charges for a block of some size. The buffer doubles, so as it grows it
// is half as large again.
func (i *inflation) expect(size int) { i.tab.Reach(&i.mostData, size+size/2) }

func (i *inflation) readFrom(source io.Reader) error {
	for {
		i.checkpoint()
		i.expect(i.data.Len())
		switch _, err := io.CopyN(&i.data, source, blockBytes); {
		case i.data.Len() > record.MaxBytes:
			return errBlockTooLarge
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		}
	}
}

// paced is a block that is packed with checkpoints.
type paced struct {
	data       []byte
	checkpoint func()
}

func writeAll(packer io.WriteCloser, block paced) error {
	for piece := range slices.Chunk(block.data, blockBytes) {
		block.checkpoint()
		if _, err := packer.Write(piece); err != nil {
			return err
		}
	}
	return packer.Close()
}

// Packers and unpackers are pooled, since each holds up to a few MiB of tables.
var (
	deflaters = sync.Pool{New: func() any {
		packer, _ := flate.NewWriter(nil, flate.DefaultCompression)
		return packer
	}}
	inflaters   = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	zstdPackers = sync.Pool{New: func() any {
		packer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2*blockBytes))
		return packer
	}}
	zstdUnpackers = sync.Pool{New: func() any {
		unpacker, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(record.MaxBytes))
		return unpacker
	}}
)

func packDeflate(into *bytes.Buffer, block paced) error {
	packer := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(packer)
	packer.Reset(into)
	return writeAll(packer, block)
}

func unpackDeflate(into *inflation, packed []byte) error {
	unpacker := inflaters.Get().(io.Reader)
	defer inflaters.Put(unpacker)
	if err := unpacker.(flate.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
		return err
	}
	return into.readFrom(unpacker)
}

func packSnappy(into *bytes.Buffer, block paced) error {
	into.Grow(snappy.MaxEncodedLen(len(block.data)) + crc32.Size)
	room := into.AvailableBuffer()
	into.Write(binary.BigEndian.AppendUint32(snappy.Encode(room[:cap(room)], block.data), crc32.ChecksumIEEE(block.data)))
	return nil
}

func unpackSnappy(into *inflation, packed []byte) error {
	if len(packed) < crc32.Size {
		return io.ErrUnexpectedEOF
	}
	packed, sum := packed[:len(packed)-crc32.Size], binary.BigEndian.Uint32(packed[len(packed)-crc32.Size:])
	size, err := snappy.DecodedLen(packed)
	if err != nil {
		return err
	} else if size > record.MaxBytes {
		return errBlockTooLarge
	}
	into.expect(size)
	into.data.Grow(size)
	block, err := snappy.Decode(into.data.AvailableBuffer()[:size], packed)
	if err == nil && crc32.ChecksumIEEE(block) != sum {
		return errors.New("its checksum is wrong")
	}
	into.data.Write(block)
	return err
}

func packBzip2(into *bytes.Buffer, block paced) error {
	// The level is the size of bzip2's own blocks, in units of 100 kB.
	packer, err := bzip2writer.NewWriter(into, &bzip2writer.WriterConfig{Level: 1})
	if err != nil {
		return err
	}
	return writeAll(packer, block)
}

func unpackBzip2(into *inflation, packed []byte) error {
	return into.readFrom(bzip2.NewReader(bytes.NewReader(packed)))
}

func packXZ(into *bytes.Buffer, block paced) error {
	packer, err := xz.WriterConfig{DictCap: 2 * blockBytes}.NewWriter(into)
	if err != nil {
		return err
	}
	return writeAll(packer, block)
}

func unpackXZ(into *inflation, packed []byte) error {
	// The library tells the size of a dictionary only by refusing it.
	for window := 2 * blockBytes; ; {
		into.tab.Reach(&into.mostWindow, window)
		unpacker, err := xz.ReaderConfig{DictCap: window}.NewReader(bytes.NewReader(packed))
		if err == nil {
			err = into.readFrom(unpacker)
		}
		refusal, refused := errors.AsType[*lzma.ErrDictSize](err)
		if !refused || refusal.HeaderDictSize > record.MaxBytes {
			return err
		}
		window = max(int(refusal.HeaderDictSize), min(2*window, record.MaxBytes))
		into.data.Reset()
	}
}

func packZstandard(into *bytes.Buffer, block paced) error {
	packer := zstdPackers.Get().(*zstd.Encoder)
	defer zstdPackers.Put(packer)
	packer.Reset(into)
	return writeAll(packer, block)
}

func unpackZstandard(into *inflation, packed []byte) error {
	// A decoder keeps the largest window that it has met.
	var header zstd.Header
	if err := header.Decode(packed); err != nil && len(packed) > 0 {
		return err
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	const usualWindow = 2 << 20
	window = min(max(window, usualWindow), record.MaxBytes)
	unpacker := zstdUnpackers.Get().(*zstd.Decoder)
	if window == usualWindow {
		defer zstdUnpackers.Put(unpacker)
	} else {
		into.tab.Reach(&into.mostWindow, int(window))
	}
	if err := unpacker.ResetWithOptions(bytes.NewReader(packed), zstd.WithDecoderMaxWindow(window)); err != nil {
		return err
	}
	return into.readFrom(unpacker)
}
