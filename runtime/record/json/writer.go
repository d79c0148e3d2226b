package json

import (
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

type compression struct {
	mimeType string
	// memory is about what one compressor holds.
	memory int
	// open starts no goroutine, since only the call's own may write content.
	open func(to io.Writer, level int) (io.WriteCloser, error)
}

var compressions = map[string]compression{
	"none": {mimeType: "application/json"},
	"gzip": {"application/gzip", 1 << 20, func(to io.Writer, level int) (io.WriteCloser, error) {
		return gzip.NewWriterLevel(to, level)
	}},
	"zstd": {"application/zstd", 1 << 20, func(to io.Writer, _ int) (io.WriteCloser, error) {
		return zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(256<<10))
	}},
	"snappy framed": {"application/x-snappy-framed", 256 << 10, func(to io.Writer, _ int) (io.WriteCloser, error) {
		return s2.NewWriter(to, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), nil
	}},
}

type writerService struct {
	access      *record.Access
	style       record.JSONStyle
	isArray     bool
	compression compression
	level       int
}

func (s *writerService) OpenWriter(call host.Call, file hostabi.Handle, inherited record.SchemaSource) (record.Writer, error) {
	writing, err := s.access.NewWriting(call, file, inherited)
	if err != nil {
		return nil, err
	}
	w := &writer{Writing: writing, service: s, style: s.style, isArray: s.isArray}
	w.style.Output = w.Output
	if s.compression.open != nil {
		w.Tab.Add(s.compression.memory)
		if w.compressor, err = s.compression.open(w.To, s.level); err != nil {
			return nil, err
		}
		w.To = w.compressor
	}
	return w, nil
}

type writer struct {
	*record.Writing
	service    *writerService
	style      record.JSONStyle
	compressor io.WriteCloser
	isArray    bool
}

// Alone, called before the only Write, leaves out the array around the record.
func (w *writer) Alone() { w.isArray = false }

func (w *writer) Write(r *record.Record) error {
	r, err := w.Fit(r)
	if err != nil {
		return err
	}
	out, depth := w.Buffer, 0
	switch {
	case w.isArray && w.Count == 0:
		out = append(out, '[')
	case w.isArray:
		out = append(out, ',')
	case w.Count > 0:
		out = append(out, '\n')
	}
	if w.service.style.Pretty && w.isArray {
		out, depth = append(out, "\n  "...), 1
	}
	w.Buffer = w.style.Append(out, record.Nested(r), depth)
	return w.EndRecord()
}

func (w *writer) Finish() (record.Summary, error) {
	switch {
	case w.isArray && w.Count == 0:
		w.Buffer = append(w.Buffer, "[]"...)
	case w.isArray && w.service.style.Pretty:
		w.Buffer = append(w.Buffer, "\n]"...)
	case w.isArray:
		w.Buffer = append(w.Buffer, ']')
	}
	err := w.Flush()
	if err == nil && w.compressor != nil {
		err = w.compressor.Close()
	}
	if err != nil {
		return record.Summary{}, err
	}
	return w.Summary(w.service.compression.mimeType)
}
