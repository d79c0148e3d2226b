package avro

import (
	"io"
	"slices"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// The most that a writer holds back while it infers the records' schema.
const (
	heldRecords = 256
	heldBytes   = 256 << 10
)

// stretch is a run of records that were written with one layout.
type stretch struct {
	layout *layout
	start  int64
	count  int
	// isInferred is true if the writer's inference has seen these records.
	isInferred bool
}

// writer uses its declared schema, or the inherited one for as long as records
// match it exactly. After that it infers a schema from the records. Avro names
// its schema first, so if that changes on the way, Finish writes it all again.
type writer struct {
	output
	service *writerService
	call    host.Call
	file    hostabi.Handle
	// given is the declared or inherited schema, or nil.
	given      *record.Schema
	isDeclared bool
	stretches  []stretch
	count      int

	inference *record.Inference
	held      []*record.Record
	arena     record.Arena
}

func (w *writer) Write(r *record.Record) error {
	if w.inference == nil && (w.isDeclared || w.given != nil && matches(record.Nested(r), w.given)) {
		if w.layout == nil {
			if err := w.beginStretch(w.service.layoutOf(w.given)); err != nil {
				return err
			}
		}
		return w.put(r)
	}
	if err := w.infer().Add(r); err != nil {
		return err
	} else if w.held = append(w.held, r.Clone(&w.arena)); len(w.held) < heldRecords && w.arena.Size() < heldBytes {
		return nil
	}
	return w.release()
}

// matches tells whether a value has the very fields and types of a schema.
func matches(v record.Value, s *record.Schema) bool {
	entries := entriesOf(v)
	switch {
	case v.IsNull():
		return s.Nullable()
	case s.Type == record.TypeUnion && entries != nil:
		// Trying only one option keeps this linear.
		i := slices.IndexFunc(s.Options, func(option *record.Schema) bool { return hasShape(v, option) })
		return i >= 0 && matches(v, s.Options[i])
	case s.Type == record.TypeUnion:
		return slices.ContainsFunc(s.Options, func(option *record.Schema) bool { return matches(v, option) })
	case entries == nil:
		return s.Holds(v) && (!isTemporal(s) || isCountable(v, s))
	case !hasShape(v, s):
		return false
	}
	for i := range entries.Len() {
		inner := s.Items
		if s.Type == record.TypeRecord {
			inner = s.Fields[i].Schema
		}
		if !matches(entries.At(i), inner) {
			return false
		}
	}
	return true
}

func isCountable(v record.Value, s *record.Schema) bool {
	_, err := toCount(v, s)
	return err == nil
}

func hasShape(v record.Value, s *record.Schema) bool {
	fields := v.Record()
	if fields == nil || s.Type != record.TypeRecord {
		return fields == nil && s.Type == record.TypeArray || fields != nil && s.Type == record.TypeMap
	}
	for i := range min(fields.Len(), len(s.Fields)) {
		if fields.Name(i) != s.Fields[i].Name {
			return false
		}
	}
	return fields.Len() == len(s.Fields)
}

func (w *writer) infer() *record.Inference {
	if w.inference == nil {
		w.inference = &record.Inference{Tab: &w.Tab}
		w.inference.Extend(w.given)
	}
	return w.inference
}

func (w *writer) beginStretch(l *layout) error {
	if w.layout != nil {
		if err := w.flush(); err != nil {
			return err
		}
		const memoryPerByte = 8
		w.Tab.Add(memoryPerByte * len(l.text))
	}
	w.stretches = append(w.stretches, stretch{layout: l, start: w.size, isInferred: w.inference != nil})
	w.begin(l)
	return nil
}

func (w *writer) put(r *record.Record) error {
	w.count++
	if err := w.write(r); err != nil {
		return atRecord(w.count, err)
	}
	w.stretches[len(w.stretches)-1].count++
	return nil
}

// release writes the held records, with the schema that is known by now.
func (w *writer) release() error {
	l := newLayout(w.infer().Schema())
	if w.layout == nil || w.layout.text != l.text {
		if err := w.beginStretch(l); err != nil {
			return err
		}
	}
	for _, r := range w.held {
		if err := w.put(r); err != nil {
			return err
		}
	}
	w.held = w.held[:0]
	w.arena.Reset()
	return nil
}

func (w *writer) Finish() (_ record.Summary, err error) {
	if w.inference == nil && w.layout == nil && w.given != nil {
		err = w.beginStretch(w.service.layoutOf(w.given))
	} else if len(w.held) > 0 || w.layout == nil {
		err = w.release()
	}
	if err == nil {
		err = w.flush()
	}
	if err == nil && len(w.stretches) > 1 {
		err = w.rewrite()
	}
	if err != nil {
		return record.Summary{}, err
	}
	attributes, err := w.service.access.Attributes(w.call, w.file, func() (*record.Schema, error) { return w.layout.schema, nil })
	return record.Summary{Count: w.count, MIMEType: "application/avro-binary", Attributes: attributes}, err
}

// rewrite turns the stretches into one.
func (w *writer) rewrite() error {
	content := w.Restart()
	if first := w.stretches[0]; !first.isInferred {
		if err := w.replay(content, first, w.inference.Add); err != nil {
			return err
		}
	}
	w.begin(newLayout(w.inference.Schema()))
	for _, written := range w.stretches {
		if err := w.replay(content, written, w.write); err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *writer) replay(content *io.SectionReader, written stretch, visit func(*record.Record) error) error {
	content = io.NewSectionReader(content, written.start, content.Size()-written.start)
	var from source
	if w.codecName == "" {
		from = openBare(w.call, content, written.layout.schema, true)
	} else if file, err := openContainer(w.call, content); err == nil {
		file.schema, from = written.layout.schema, file
	} else {
		return err
	}
	defer from.close()
	for range written.count {
		v, err := from.next()
		if err == nil {
			err = visit(v.Record())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
