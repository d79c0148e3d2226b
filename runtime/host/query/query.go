// Package query runs SQL over a FlowFile's records.
//
// The engine is SQLite, in a Go translation whose every connection has a bounded memory of its
// own. It sees the records as a virtual table, and has no files.
package query

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/record"
)

// Operations returns the service. The clock gives CURRENT_TIMESTAMP.
func Operations(clock clockwork.Clock) host.Operations {
	return host.Operations{
		"query.check": classified(check),
		"query.run": classified(func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
			return run(call, arguments, answer, clock.Now())
		}),
	}
}

// classified makes *invalid* the code of errors that have none.
func classified(operation host.Operation) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		answer, err := operation(call, arguments, answer)
		if _, coded := errors.AsType[hostabi.Code](err); err != nil && !coded {
			err = host.Errorf(hostabi.Invalid, "%v", err)
		}
		return answer, err
	}
}

// source gives the text of a query. With no FlowFile, each expression stands for a number.
// The result is nil if one expression is the whole query, which is then unknown.
func source(call host.Call, property string, file hostabi.Handle) ([]dialect.Piece, error) {
	template := call.Component().Template(property)
	if template == nil {
		return nil, host.Errorf(hostabi.NotFound, "property %.100q is not set", property)
	}
	var pieces []dialect.Piece
	var inserted []int
	written := false
	for _, part := range template.Pieces() {
		piece := dialect.Piece{Text: part.Prefix(), Inserted: !part.IsConstant()}
		if piece.Inserted {
			piece.Text, inserted = "1", append(inserted, len(pieces))
		} else if strings.TrimSpace(piece.Text) != "" {
			written = true
		}
		if piece.Inserted && file != 0 {
			var err error
			if piece.Text, err = call.Evaluate(part, file); err != nil {
				return nil, err
			}
			piece.Text = strings.Clone(piece.Text[:min(len(piece.Text), dialect.MaxBytes+1)])
		}
		pieces = append(pieces, piece)
	}
	switch {
	case written || len(inserted) != 1:
		return pieces, nil
	case file == 0:
		return nil, nil
	}
	return []dialect.Piece{{Text: pieces[inserted[0]].Text}}, nil
}

func check(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	pieces, err := source(call, arguments.Text(), 0)
	if err != nil || pieces == nil {
		return answer, err
	}
	e := &engine{}
	defer e.close()
	return answer, e.guard(&job{call: call}, func() error {
		return e.prepare(pieces, func() (*record.Schema, error) { return &record.Schema{}, nil })
	})
}

// job is one query over one FlowFile.
type job struct {
	call    host.Call
	pool    *pool
	pieces  []dialect.Piece
	readers record.ReaderService
	input   hostabi.Handle
	now     time.Time
	// described is a reader that is kept for its schema.
	described record.Reader
	// types has the schemas of the columns that a division has asked about.
	types map[*column]*record.Schema
	// read is how many records the longest scan gave.
	read int64
}

func service[T any](call host.Call, property, what string) (T, error) {
	found, err := call.Component().Service(property)
	typed, ok := found.(T)
	if err == nil && !ok {
		err = host.Errorf(hostabi.Invalid, "property %.100q must name %s", property, what)
	}
	return typed, err
}

func run(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields, now time.Time) (_ hostabi.Fields, err error) {
	property := arguments.Text()
	readerProperty, input := arguments.Text(), arguments.Handle()
	writerProperty, output := arguments.Text(), arguments.Handle()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	j := &job{call: call, input: input, now: now}
	if j.readers, err = service[record.ReaderService](call, readerProperty, "a record reader"); err != nil {
		return nil, err
	}
	writers, err := service[record.WriterService](call, writerProperty, "a record writer")
	if err != nil {
		return nil, err
	}
	call.Content(input) // a stale handle, 0 included, ends the call
	if j.pieces, err = source(call, property, input); err != nil {
		return nil, err
	}
	resource, err := call.Component().Resource(poolKey(property), func() (io.Closer, error) { return &pool{}, nil })
	if err != nil {
		return nil, err
	}
	j.pool = resource.(*pool)
	summary, err := j.write(writers, output)
	if err != nil {
		return nil, err
	}
	answer = answer.Int(j.read).Int(int64(summary.Count)).Text("record.count").Text(strconv.Itoa(summary.Count))
	if summary.MIMEType != "" {
		answer = answer.Text("mime.type").Text(summary.MIMEType)
	}
	for _, key := range slices.Sorted(maps.Keys(summary.Attributes)) {
		answer = answer.Text(key).Text(summary.Attributes[key])
	}
	return answer, nil
}

func (j *job) write(writers record.WriterService, output hostabi.Handle) (summary record.Summary, err error) {
	defer func() {
		if j.described != nil {
			j.described.Close()
		}
	}()
	writer, err := writers.OpenWriter(j.call, output, sync.OnceValues(j.outputSchema))
	if err != nil {
		return summary, err
	}
	defer writer.Close()
	if err := j.withEngine(func(e *engine) error { return e.rows(writer.Write) }); err != nil {
		return summary, err
	}
	return writer.Finish()
}

func (j *job) inputSchema() (_ *record.Schema, err error) {
	if j.described == nil {
		if j.described, err = j.readers.OpenReader(j.call, j.input, record.ReadOptions{}); err != nil {
			return nil, err
		}
	}
	return j.described.Schema()
}

// withEngine lends an engine that has the query prepared.
func (j *job) withEngine(use func(*engine) error) error {
	e, reusable := j.pool.take(), false
	defer func() {
		if reusable {
			j.pool.give(e)
		} else {
			e.close()
		}
	}()
	err := e.guard(j, func() error {
		if err := e.prepare(j.pieces, j.inputSchema); err != nil {
			return err
		}
		return use(e)
	})
	const mostIdleBytes = 1 << 20
	reusable = err == nil && e.size() <= mostIdleBytes
	return err
}

type poolKey string

// pool keeps the idle engines of one property, so that small FlowFiles need not prepare its query.
type pool struct {
	mutex sync.Mutex
	idle  []*engine
}

func (p *pool) take() *engine {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idle) == 0 {
		return &engine{}
	}
	e := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	idleEngines.Add(-1)
	return e
}

func (p *pool) give(e *engine) {
	// Idle engines count toward no tenant's memory, so the process keeps only so many. Each reserves
	// addresses for maxMemory, which a 32-bit machine has few of.
	mostIdle := int32(32)
	if strconv.IntSize == 32 {
		mostIdle = 2
	}
	if idleEngines.Load() >= mostIdle {
		e.close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	idleEngines.Add(1)
	p.idle = append(p.idle, e)
}

var idleEngines atomic.Int32

func (p *pool) Close() error {
	for len(p.idle) > 0 {
		p.take().close()
	}
	return nil
}
