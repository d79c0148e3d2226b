package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/snappy"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	streams "github.com/weirflow/weir/runtime/internal/codec"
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
	"deflate":   streamed(streams.Deflate, 5),
	"snappy":    {packSnappy, unpackSnappy},
	"bzip2":     streamed(streams.Bzip2, 1),
	"xz":        streamed(streams.XZ, 0),
	"zstandard": streamed(streams.Zstd, 2),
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

func (i *inflation) Write(piece []byte) (int, error) {
	size := i.data.Len() + len(piece)
	if size > record.MaxBytes {
		return 0, errBlockTooLarge
	}
	i.expect(size)
	return i.data.Write(piece)
}

// paced is a block that is packed with checkpoints.
type paced struct {
	data       []byte
	checkpoint func()
}

// streamed is a codec whose blocks are whole streams of a format.
func streamed(format streams.Codec, level int) codec {
	open := func(data []byte) *io.SectionReader {
		return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	return codec{
		pack: func(into *bytes.Buffer, block paced) error {
			// A writer has a packer only for this moment, and at these levels it is small.
			return format.Pack(into, open(block.data), level, streams.Meter{Checkpoint: block.checkpoint, Hold: func(int) {}})
		},
		unpack: func(into *inflation, packed []byte) error {
			hold := func(bytes int) { into.tab.Reach(&into.mostWindow, bytes) }
			return format.Unpack(into, open(packed), streams.Meter{Checkpoint: into.checkpoint, Hold: hold, MostWindow: record.MaxBytes})
		},
	}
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
