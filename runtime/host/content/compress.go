package content

import (
	"errors"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/codec"
	"github.com/weirflow/weir/runtime/internal/tab"
)

var codecs = map[string]codec.Codec{
	"gzip": codec.Gzip, "zlib": codec.Zlib, "deflate": codec.Deflate, "bzip2": codec.Bzip2, "xz": codec.XZ, "lzma": codec.LZMA,
	"zstd": codec.Zstd, "brotli": codec.Brotli,
	"snappy-framed": codec.SnappyFramed, "snappy-java": codec.SnappyJava, "snappy-hadoop": codec.SnappyHadoop,
}

const (
	// mostWindow is the largest that the zstd and xz tools choose by level.
	mostWindow = 128 << 20
	// Content that grows beyond these is measured before it is stored. A bomb
	// would otherwise fill the disk quota, be rolled back and come again for ever.
	trustedBytes, trustedGrowth = 1 << 20, 32
)

func metered(call host.Call, work func(codec.Meter) error) error {
	memory, peak := tab.Tab{Payer: call}, 0
	defer memory.Close()
	return work(codec.Meter{Checkpoint: call.Checkpoint, MostWindow: mostWindow, Hold: func(bytes int) { memory.Reach(&peak, bytes) }})
}

func compress(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, source, name, level := arguments.Handle(), arguments.Handle(), arguments.Text(), arguments.Int()
	format, err := choose(arguments, "format", name, codecs)
	if err != nil {
		return nil, err
	}
	if level < 0 || level > codec.MaxLevel {
		return nil, host.Errorf(hostabi.Invalid, "the level %d is not from 0 to %d", level, codec.MaxLevel)
	}
	return answer, metered(call, func(meter codec.Meter) error {
		return format.Pack(call.Writer(target), call.Content(source), int(level), meter)
	})
}

func decompress(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, source, name, most := arguments.Handle(), arguments.Handle(), arguments.Text(), arguments.Int()
	format, err := choose(arguments, "format", name, codecs)
	if err != nil {
		return nil, err
	}
	if !format.CanUnpack() {
		return nil, host.Errorf(hostabi.Invalid, "%s cannot be decompressed", name)
	}
	content := call.Content(source)
	unpack := func(to io.Writer, most int64) (size int64, err error) {
		out := &bounded{to, most}
		err = metered(call, func(meter codec.Meter) error { return format.Unpack(out, content, meter) })
		return most - out.left, err
	}
	trusted := min(most, trustedBytes+trustedGrowth*content.Size())
	size, err := unpack(call.Writer(target), trusted)
	if errors.Is(err, errTooLarge) && trusted < most {
		call.Retract(target, size)
		if size, err = unpack(io.Discard, most); err == nil {
			if err := call.ExpectContent(size); err != nil {
				return nil, host.Errorf(hostabi.Limit, "the content decompresses to too much: %v", err)
			}
			_, err = unpack(call.Writer(target), size)
		}
	}
	return answer, explain(err, name, most)
}

func explain(err error, format string, most int64) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooLarge):
		return host.Errorf(hostabi.Limit, "the content decompresses to more than the maximum of %s", units.FormatSize(most))
	case errors.Is(err, codec.ErrWindow):
		return host.Errorf(hostabi.Limit, "the content needs a %s window above the limit of %s", format, units.FormatSize(mostWindow))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return host.Errorf(hostabi.Invalid, "the content is not valid %s: it ends too soon", format)
	}
	return host.Errorf(hostabi.Invalid, "the content is not valid %s: %v", format, err)
}

var errTooLarge = errors.New("too large")

type bounded struct {
	to   io.Writer
	left int64
}

func (b *bounded) Write(data []byte) (int, error) {
	if int64(len(data)) > b.left {
		return 0, errTooLarge
	}
	b.left -= int64(len(data))
	return b.to.Write(data)
}
