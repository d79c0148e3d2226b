package json

import (
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/codec"
	"github.com/weirflow/weir/runtime/record"
)

type compression struct {
	mimeType string
	// format is nil for none.
	format *codec.Codec
}

var compressions = map[string]compression{
	"none":          {mimeType: "application/json"},
	"gzip":          {"application/gzip", &codec.Gzip},
	"zstd":          {"application/zstd", &codec.Zstd},
	"snappy framed": {"application/x-snappy-framed", &codec.SnappyFramed},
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
	if format := s.compression.format; format != nil {
		if w.compressor, err = format.NewWriter(w.To, s.level, w.Tab.Add); err != nil {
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
	out := w.Buffer
	switch {
	case w.isArray && w.Count == 0:
		out = append(out, '[')
	case w.isArray:
		out = append(out, ',')
	case w.Count > 0:
		out = append(out, '\n')
	}
	if w.service.style.Pretty && w.isArray {
		out = append(out, ' ')
	}
	w.Buffer = w.style.Append(out, record.Nested(r), 0)
	return w.EndRecord()
}

func (w *writer) Finish() (record.Summary, error) {
	if w.isArray {
		if w.Count == 0 {
			w.Buffer = append(w.Buffer, '[')
		}
		if w.service.style.Pretty {
			w.Buffer = append(w.Buffer, ' ')
		}
		w.Buffer = append(w.Buffer, ']')
	}
	err := w.Flush()
	if err == nil && w.compressor != nil {
		err, w.compressor = w.compressor.Close(), nil
	}
	if err != nil {
		return record.Summary{}, err
	}
	return w.Summary(w.service.compression.mimeType)
}
