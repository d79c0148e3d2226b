package messaging

import (
	"bytes"
	"errors"
	"hash/maphash"
	"io"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

type recordServices struct {
	reader record.ReaderService
	writer record.WriterService
}

func (l layout) services(call host.Call) (found recordServices, err error) {
	if l.reader == "" {
		return found, nil
	}
	reader, readerErr := call.Component().Service(l.reader)
	writer, writerErr := call.Component().Service(l.writer)
	found.reader, _ = reader.(record.ReaderService)
	found.writer, _ = writer.(record.WriterService)
	if err = errors.Join(readerErr, writerErr); err == nil && (found.reader == nil || found.writer == nil) {
		err = host.Errorf(hostabi.Invalid, "the properties %q and %q must name a record reader and a record writer", l.reader, l.writer)
	}
	return found, err
}

// messageCall shows messages to a record service as the FlowFile that they will become.
type messageCall struct {
	host.Call
	source   Source
	messages []*Message
	content  bytes.Reader
}

func (c *messageCall) Content(hostabi.Handle) *io.SectionReader {
	c.content.Reset(c.messages[0].Value)
	return io.NewSectionReader(&c.content, 0, c.content.Size())
}

func (c *messageCall) Evaluate(template *expr.Template, file hostabi.Handle) (string, error) {
	value, err := c.EvaluateWith(nil, template, file, c.source.Describe(c.Call, nil, c.messages))
	return string(value), err
}

// parsed is a message's records. Those of one kind can share a FlowFile.
type parsed struct {
	records []*record.Record
	schema  *record.Schema
	kind    int64
}

type parser struct {
	*batch
	view    messageCall
	schemas []*record.Schema
	seed    maphash.Seed
}

func newParser(b *batch) *parser {
	return &parser{batch: b, view: messageCall{Call: b.call, source: b.from.source, messages: make([]*Message, 1)}, seed: maphash.MakeSeed()}
}

func (p *parser) parse(m *Message) (read parsed, err error) {
	if len(m.Value) == 0 {
		return read, errors.New("the message is empty")
	}
	p.view.messages[0] = m
	stream, err := p.services.reader.OpenReader(&p.view, 0, record.ReadOptions{})
	if err != nil {
		return read, err
	}
	defer stream.Close()
	err = eachRecord(p.call, stream, func(r *record.Record) error {
		read.records = append(read.records, r.Clone(&p.arena))
		return nil
	})
	if err != nil || len(read.records) == 0 {
		return read, err
	}
	if text, ok := p.services.reader.(record.TextService); ok {
		read.schema, err = text.Access().Declared(&p.view, 0)
	} else {
		read.schema, err = stream.Schema()
	}
	if read.schema != nil {
		read.schema, read.kind = p.intern(read.schema)
	} else if !p.from.layout.merged {
		for name := range read.records[0].All() {
			read.kind += int64(maphash.String(p.seed, name))
		}
	}
	for _, r := range read.records {
		p.from.source.Annotate(r, m)
	}
	return read, err
}

// intern numbers the different schemas of a batch.
func (p *parser) intern(schema *record.Schema) (*record.Schema, int64) {
	at := slices.IndexFunc(p.schemas, func(known *record.Schema) bool { return known == schema || reflect.DeepEqual(known, schema) })
	if at < 0 {
		p.call.Checkpoint()
		at, p.schemas = len(p.schemas), append(p.schemas, schema)
	}
	return p.schemas[at], int64(at)
}

func eachRecord(call host.Call, stream record.Reader, visit func(*record.Record) error) error {
	for count := 1; ; count++ {
		if count%128 == 0 {
			call.Checkpoint()
		}
		next, err := stream.Next()
		if err == io.EOF { // one that is wrapped is content that ends too soon
			return nil
		} else if err != nil {
			return err
		} else if err := visit(next); err != nil {
			return err
		}
	}
}

func (b *batch) eachOf(one *bundle, visit func(*record.Record) error) error {
	count := 0
	for _, records := range one.records {
		for _, r := range records {
			if count++; count%128 == 0 {
				b.call.Checkpoint()
			}
			if err := visit(r); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) writeRecords(one *bundle, file hostabi.Handle) (record.Summary, error) {
	// A stated schema lacks the fields that the source has added.
	schema := sync.OnceValues(func() (*record.Schema, error) {
		inference := record.Inference{Tab: &b.tab}
		if one.schema != nil {
			inference.Extend(one.schema)
		}
		if err := b.eachOf(one, inference.Add); err != nil {
			return nil, err
		}
		return inference.Schema(), nil
	})
	stream, err := b.services.writer.OpenWriter(&messageCall{Call: b.call, source: b.from.source, messages: one.messages}, file, schema)
	if err != nil {
		return record.Summary{}, err
	}
	defer stream.Close()
	if err := b.eachOf(one, stream.Write); err != nil {
		return record.Summary{}, err
	}
	return stream.Finish()
}

func appendSummary(out hostabi.Fields, summary record.Summary) hostabi.Fields {
	for name, value := range summary.Attributes {
		out = out.Text(name).Text(value)
	}
	return out.Text("record.count").Text(strconv.Itoa(summary.Count)).Text("mime.type").Text(summary.MIMEType)
}

// captureCall keeps what a record writer would put in a FlowFile.
type captureCall struct {
	host.Call
	content []byte
}

func (c *captureCall) Writer(hostabi.Handle) io.Writer { return c }

func (c *captureCall) Write(data []byte) (int, error) {
	if len(c.content)+len(data) > record.MaxBytes {
		return 0, record.ErrTooLarge
	}
	c.content = append(c.content, data...)
	return len(data), nil
}

func (c *captureCall) Retract(_ hostabi.Handle, length int64) *io.SectionReader {
	kept := len(c.content) - int(length)
	taken := bytes.Clone(c.content[kept:])
	c.content = c.content[:kept]
	return io.NewSectionReader(bytes.NewReader(taken), 0, length)
}

// eachAlone writes each record of a FlowFile by itself. The value is stale after the visit.
func (s recordServices) eachAlone(call host.Call, file hostabi.Handle, visit func(r *record.Record, value []byte) error) error {
	from, err := s.reader.OpenReader(call, file, record.ReadOptions{})
	if err != nil {
		return err
	}
	defer from.Close()
	capture, schema := &captureCall{Call: call}, sync.OnceValues(from.Schema)
	write := func(r *record.Record) error {
		to, err := s.writer.OpenWriter(capture, file, schema)
		if err != nil {
			return err
		}
		defer to.Close()
		if single, ok := to.(interface{ Alone() }); ok {
			single.Alone()
		}
		if err = to.Write(r); err == nil {
			_, err = to.Finish()
		}
		return err
	}
	return eachRecord(call, from, func(r *record.Record) error {
		capture.content = capture.content[:0]
		if err := write(r); err != nil {
			return err
		}
		return visit(r, capture.content)
	})
}
