// Package records lets guests read, change and write records that stay in the
// host. docs/services.md describes the operations.
package records

import (
	"io"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

// The limits of one session.
const (
	// mostReaders is low because each may buffer a record of record.MaxBytes.
	mostReaders  = 4
	mostWriters  = 512
	mostServices = 16
	answerBytes  = 16 << 20
)

var errAnswerTooLarge = host.Errorf(hostabi.Limit, "the values taken from one batch of records are larger than the limit of %d MiB", answerBytes>>20)

type (
	arguments = *hostabi.FieldReader
	answer    = hostabi.Fields
)

// Operations lists the record operations. Guests may configure the given
// services for themselves.
func Operations(syntax record.SchemaSyntax, services []host.Service) host.Operations {
	shared := &library{syntax: syntax, services: services}
	inSession := func(operation func(*session, arguments, answer) (answer, error)) host.Operation {
		return func(call host.Call, in arguments, out answer) (answer, error) {
			local := call.Local(shared, func() io.Closer { return newSession(call, shared) })
			return operation(local.(*session), in, out)
		}
	}
	onReader := func(operation func(*reader, arguments, answer) (answer, error)) host.Operation {
		return inSession(func(s *session, in arguments, out answer) (answer, error) {
			r, err := s.reader(in.Int())
			if err != nil {
				return nil, err
			}
			return operation(r, in, out)
		})
	}
	return host.Operations{
		"records.service":      inSession((*session).defineService),
		"records.reader":       inSession((*session).openReader),
		"records.reader_bytes": inSession((*session).readBytes),
		"records.reader_file":  inSession((*session).readFile),
		"records.writer":       inSession((*session).openWriter),
		"records.put":          inSession((*session).put),
		"records.finish":       inSession((*session).finish),
		"records.close":        inSession((*session).closeHandle),
		"records.next":         onReader((*reader).loadBatch),
		"records.copy":         onReader((*reader).copyRecords),
		"records.write":        onReader((*reader).route),
		"records.jolt":         onReader((*reader).transform),
		"records.json":         onReader((*reader).asJSON),
		"records.fields":       onReader((*reader).asFields),
		"records.where":        onReader((*reader).where),
		"records.schema":       onReader((*reader).schemaText),
		"records.survey":       onReader((*reader).survey),
		"records.declare":      onReader((*reader).declare),
		"records.check":        onReader((*reader).check),
		"records.parse_schema": shared.checkSchema,
		"records.select":       onReader((*reader).selectFields),
		"records.focus":        onReader((*reader).focusOn),
		"records.set":          onReader((*reader).set),
		"records.assign":       onReader((*reader).assign),
		"records.path":         checkPath,
	}
}

// library is what all sessions share.
type library struct {
	syntax   record.SchemaSyntax
	services []host.Service
}

// session has what a guest has open.
type session struct {
	*library
	call host.Call
	// tab is charged for what lasts as long as the session.
	tab            tab.Tab
	readers        map[int64]*reader
	writers        map[int64]*writer
	defined        map[string]any
	largestService int
	// lastHandle only grows, so that a closed handle stays invalid.
	lastHandle int64
	// sources counts the readers that are open, or that a writer still needs.
	sources   int
	paths     map[string]*recordpath.Path
	evaluator recordpath.Evaluator
	// scratch holds one record at a time.
	scratch record.Arena
	// parsed is the latest schema that the guest spelt out.
	parsed     *record.Schema
	parsedText string
	// hashed is the latest schema that a survey met.
	hashed *record.Schema
	hash   uint64
	names  nameSet
}

func newSession(call host.Call, shared *library) *session {
	s := &session{
		library: shared, call: call, evaluator: recordpath.Evaluator{Pacer: call},
		readers: map[int64]*reader{}, writers: map[int64]*writer{}, paths: map[string]*recordpath.Path{},
	}
	s.tab.Payer, s.evaluator.Tab, s.scratch.Tab = call, &s.tab, &s.tab
	return s
}

func (s *session) newHandle() int64 {
	s.lastHandle++
	return s.lastHandle
}

func (s *session) reader(handle int64) (*reader, error) {
	if r := s.readers[handle]; r != nil {
		return r, nil
	}
	return nil, invalid("%d is not an open record reader", handle)
}

func (s *session) writer(handle int64) (*writer, error) {
	if w := s.writers[handle]; w != nil {
		return w, nil
	}
	return nil, invalid("%d is not an open record writer", handle)
}

func (s *session) closeHandle(in arguments, out answer) (answer, error) {
	switch handle := in.Int(); {
	case in.Err() != nil:
	case handle == 0:
		for _, r := range s.readers {
			r.dropBatch()
		}
		s.closeStreams()
	case s.readers[handle] != nil:
		s.readers[handle].dropBatch()
		s.readers[handle].release()
		delete(s.readers, handle)
	case s.writers[handle] != nil:
		s.writers[handle].close()
		delete(s.writers, handle)
	}
	return out, nil
}

func (s *session) closeStreams() {
	for _, w := range s.writers {
		w.close()
	}
	for _, r := range s.readers {
		r.release()
	}
	clear(s.writers)
	clear(s.readers)
}

// Close runs when the engine's session ends, however that comes about.
func (s *session) Close() error {
	s.closeStreams()
	s.tab.Close()
	for _, service := range s.defined {
		closeService(service)
	}
	return nil
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}
