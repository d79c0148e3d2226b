package records

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// The flags of records.writer.
const (
	writeAlone = 1 << iota
	inferSchema
)

// writer is also the host.Call that its stream sees, so that it can count bytes.
type writer struct {
	host.Call
	stream  record.Writer
	content io.Writer
	bytes   int64
	// source is the reader whose schema is inherited, or nil.
	source         *reader
	alone, started bool
	// err stands once it is set, since a record may be half written.
	err error
}

// Writer implements host.Call.
func (w *writer) Writer(file hostabi.Handle) io.Writer {
	w.content = w.Call.Writer(file)
	return w
}

// Retract implements host.Call.
func (w *writer) Retract(file hostabi.Handle, length int64) *io.SectionReader {
	w.bytes -= length
	return w.Call.Retract(file, length)
}

func (w *writer) Write(data []byte) (int, error) {
	w.bytes += int64(len(data))
	return w.content.Write(data)
}

func (s *session) openWriter(in arguments, out answer) (answer, error) {
	property, file, like, flags := record.View(in.Bytes()), in.Handle(), in.Int(), in.Int()
	service, err := serviceOf[record.WriterService](s, property, "record writer")
	if err = errors.Join(in.Err(), err); err != nil {
		return nil, err
	} else if len(s.writers) == mostWriters {
		return nil, host.Errorf(hostabi.Limit, "a session can have %d record writers open at once", mostWriters)
	}
	w := &writer{Call: s.call, alone: flags&writeAlone != 0}
	var inherited record.SchemaSource
	if like != 0 {
		if w.source, err = s.reader(like); err != nil {
			return nil, err
		} else if inherited = w.source.schema; flags&inferSchema != 0 {
			inherited = w.source.infer
		}
	}
	if w.stream, err = service.OpenWriter(w, file, inherited); err != nil {
		return nil, err
	}
	if w.source != nil {
		w.source.users++
	}
	handle := s.newHandle()
	s.writers[handle] = w
	return out.Int(handle), nil
}

func (w *writer) write(r *record.Record) error {
	if w.err != nil {
		return w.err
	}
	if w.alone {
		if w.started {
			return invalid("the writer was opened for one record alone")
		} else if stream, ok := w.stream.(interface{ Alone() }); ok {
			stream.Alone()
		}
		w.started = true
	}
	w.err = w.stream.Write(r)
	return w.err
}

func (w *writer) close() {
	w.stream.Close()
	if w.source != nil {
		w.source.release()
	}
}

func (s *session) finish(in arguments, out answer) (answer, error) {
	handle := in.Int()
	w, err := s.writer(handle)
	if err != nil {
		return nil, err
	}
	delete(s.writers, handle)
	defer w.close()
	if w.err != nil {
		return nil, w.err
	}
	summary, err := w.stream.Finish()
	if err != nil {
		return nil, err
	}
	out = out.Int(int64(summary.Count)).Int(w.bytes).Text("record.count").Text(strconv.Itoa(summary.Count)).Text("mime.type").Text(summary.MIMEType)
	if len(summary.Attributes) > 0 {
		for _, key := range slices.Sorted(maps.Keys(summary.Attributes)) {
			out = out.Text(key).Text(summary.Attributes[key])
		}
	}
	return out, nil
}

// route gives each record of the batch to the writer that the guest chose.
func (r *reader) route(in arguments, out answer) (answer, error) {
	routes := in.Bytes()
	if len(routes) != 4*len(r.items) && len(routes) != 4 {
		return nil, invalid("the batch needs one writer, or one for each of its %d records", len(r.items))
	}
	return out, r.each(r.items, func(index int, item item) error {
		handle := binary.LittleEndian.Uint32(routes[4*index%len(routes):])
		if handle == 0 {
			return nil
		}
		to, err := r.session.writer(int64(handle))
		if err != nil {
			return err
		}
		return to.write(item.Record)
	})
}
