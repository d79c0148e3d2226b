package codec

import (
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"
)

// The formats. Deflate has no header or checksum.
var (
	Deflate = pooled(deflateMemory, func(level int) (*flate.Writer, error) { return flate.NewWriter(nil, level) }, unpackDeflate)
	Gzip    = pooled(deflateMemory, func(level int) (*gzip.Writer, error) { return gzip.NewWriterLevel(nil, level) }, unpackGzip)
	Zlib    = pooled(deflateMemory, func(level int) (*zlib.Writer, error) { return zlib.NewWriterLevel(nil, level) }, unpackZlib)
	Bzip2   = Codec{pack: packBzip2, unpack: unpackBzip2}
	Zstd    = pooled(zstdMemory, newZstdWriter, unpackZstd)
	Brotli  = Codec{pack: packBrotli, unpack: unpackBrotli}
)

const mebibyte = 1 << 20

func deflateMemory(int) int { return 3 * mebibyte / 2 }

var (
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	gunzips   = sync.Pool{New: func() any { return new(gzip.Reader) }}
	unzlibs   sync.Pool
	unzstds   = sync.Pool{New: func() any {
		unpacker, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)) // the option is valid
		return unpacker
	}}
)

func unpackDeflate(u *unpacking) error {
	unpacker := inflaters.Get().(io.Reader)
	defer inflaters.Put(unpacker)
	return u.drain(unpacker, unpacker.(flate.Resetter).Reset(u.in, nil))
}

func unpackGzip(u *unpacking) error {
	unpacker := gunzips.Get().(*gzip.Reader)
	defer gunzips.Put(unpacker)
	return u.drain(unpacker, unpacker.Reset(u.in))
}

func unpackZlib(u *unpacking) (err error) {
	unpacker, found := unzlibs.Get().(io.Reader)
	if found {
		err = unpacker.(zlib.Resetter).Reset(u.in, nil)
	} else {
		unpacker, err = zlib.NewReader(u.in)
	}
	if err = u.drainAll(unpacker, err); err == nil {
		unzlibs.Put(unpacker)
	}
	return err
}

// bzip2Unit is what each level adds to the size of a block.
const bzip2Unit = 100_000

func packBzip2(p *packing) error {
	const memoryPerByte = 24
	level := int(min(int64(max(p.level, 1)), p.from.Size()/bzip2Unit+1))
	p.Hold(memoryPerByte * bzip2Unit * level)
	return p.through(bzip2writer.NewWriter(p.out, &bzip2writer.WriterConfig{Level: level}))
}

func unpackBzip2(u *unpacking) error {
	u.Hold(4 * bzip2Unit * MaxLevel)
	return u.drain(bzip2.NewReader(u.in), nil)
}

// zstdSpeed spreads the levels over Zstandard's own, of which 0 is its default.
func zstdSpeed(level int) zstd.EncoderLevel {
	if level == 0 {
		return zstd.SpeedDefault
	}
	return min(zstd.EncoderLevelFromZstd(2*level), zstd.SpeedBestCompression)
}

func zstdMemory(level int) int {
	return [...]int{zstd.SpeedFastest: 2, zstd.SpeedDefault: 5, zstd.SpeedBetterCompression: 8, zstd.SpeedBestCompression: 40}[zstdSpeed(level)] * mebibyte
}

func newZstdWriter(level int) (*zstd.Encoder, error) {
	window := mebibyte
	if zstdSpeed(level) == zstd.SpeedFastest { // a session may have many of these open
		window /= 4
	}
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstdSpeed(level)), zstd.WithWindowSize(window), zstd.WithZeroFrames(true))
}

func unpackZstd(u *unpacking) error {
	const usualWindow = 2 * mebibyte
	var header zstd.Header
	start, _ := u.in.Peek(zstd.HeaderMaxSize)
	if err := header.Decode(start); err != nil && len(start) > 0 {
		return err
	}
	window := header.WindowSize
	if header.SingleSegment {
		window = header.FrameContentSize
	}
	for window = max(window, usualWindow); window <= uint64(u.MostWindow); window *= 2 {
		u.Hold(int(window) + mebibyte)
		unpacker := unzstds.Get().(*zstd.Decoder)
		err := u.drain(unpacker, unpacker.ResetWithOptions(u.in, zstd.WithDecoderMaxWindow(window)))
		if window == usualWindow { // a decoder keeps the largest that it has met
			unzstds.Put(unpacker)
		}
		if !errors.Is(err, zstd.ErrWindowSizeExceeded) && !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			return err
		}
		u.rewind()
	}
	return ErrWindow
}

func packBrotli(p *packing) error {
	const windowBits = 20
	// From level 5, the hash table doubles with each.
	p.Hold(14*mebibyte + 2*mebibyte<<max(p.level-5, 0))
	return p.through(brotli.NewWriterOptions(p.out, p.level, brotli.WriterOptions{LGWin: windowBits, SizeHint: uint(min(p.from.Size(), 1<<30))}))
}

func unpackBrotli(u *unpacking) error {
	// RFC 7932, 9.1: these bits of the first byte give any window above 128 KiB.
	window := 1 << 17
	if first, _ := u.in.Peek(1); len(first) == 1 && first[0]&1 == 1 {
		window <<= first[0] >> 1 & 7
	}
	u.Hold(window + mebibyte)
	unpacker := brotli.NewReader(u.in)
	defer unpacker.Close()
	return u.drainAll(unpacker, nil)
}
