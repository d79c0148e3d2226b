package content

import (
	"errors"
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/growth"
	"github.com/weirflow/weir/runtime/internal/codec"
	"github.com/weirflow/weir/runtime/internal/tab"
)

var codecs = map[string]codec.Codec{
	"gzip": codec.Gzip, "zlib": codec.Zlib, "deflate": codec.Deflate, "bzip2": codec.Bzip2, "xz": codec.XZ, "lzma": codec.LZMA,
	"zstd": codec.Zstd, "brotli": codec.Brotli, "lz4": codec.LZ4,
	"snappy-framed": codec.SnappyFramed, "snappy-java": codec.SnappyJava, "snappy-hadoop": codec.SnappyHadoop,
}

// mostWindow is the largest that the zstd and xz tools choose by level.
const mostWindow = 128 << 20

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
	err = growth.Write(call, target, content.Size(), most, func(out io.Writer) error {
		return metered(call, func(meter codec.Meter) error { return format.Unpack(out, content, meter) })
	})
	return answer, explain(err, name, most)
}

func explain(err error, format string, most int64) error {
	switch {
	case err == nil || errors.Is(err, hostabi.Limit):
		return err
	case errors.Is(err, growth.ErrTooLarge):
		return host.Errorf(hostabi.Limit, "the content decompresses to more than the maximum of %s", units.FormatSize(most))
	case errors.Is(err, codec.ErrWindow):
		return host.Errorf(hostabi.Limit, "the content needs a %s window above the limit of %s", format, units.FormatSize(mostWindow))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return host.Errorf(hostabi.Invalid, "the content is not valid %s: it ends too soon", format)
	}
	return host.Errorf(hostabi.Invalid, "the content is not valid %s: %v", format, err)
}
