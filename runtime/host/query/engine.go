package query

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/query/internal/dialect"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

const (
	// maxMemory is what one query may use to sort, group and join.
	maxMemory = 128 << 20
	// maxValueBytes keeps each step, which cannot be interrupted, short.
	maxValueBytes = record.MaxBytes

	// Work is counted in bytes of text.
	checkpointWork = 64 << 10
	stepWork       = 256
)

var (
	errMemory = host.Errorf(hostabi.Limit,
		"the query needs more memory than the limit of %d MiB; select fewer columns or split the input", maxMemory>>20)
	errTooLong = host.Errorf(hostabi.Limit, "the query makes a value larger than the limit of %d MiB", maxValueBytes>>20)
	errComplex = host.Errorf(hostabi.Limit, "the query is too complex")
)

// engine is a connection with one prepared query. The zero engine is ready to use.
type engine struct {
	connection *sqlite3.Conn
	statement  *sqlite3.Stmt
	memory     reflect.Value
	// pieces, fields and holds are what the query was prepared from.
	pieces  []dialect.Piece
	fields  []string
	holds   []dialect.Holding
	query   *dialect.Query
	columns []column
	// selected is the select list of the run that is under way.
	selected []output

	job *job
	// cursors are the open scans of the records.
	cursors []*cursor
	// failure is the first error of a callback, which the engine can only pass on as text.
	failure   error
	paths     recordpath.Evaluator
	scratch   []byte
	arguments []record.Value
	// spent is the work of this job, and checked is what it was at the last checkpoint.
	spent, checked int64
	// charged is how much of the session's memory the engine has taken.
	charged int
}

// guard runs work for a job, and turns the panics by which the library reports exhaustion into errors.
func (e *engine) guard(j *job, work func() error) (err error) {
	e.job, e.failure, e.spent, e.checked = j, nil, 0, 0
	e.paths = recordpath.Evaluator{Pacer: j.call}
	defer func() {
		e.charge(0)
		e.job, e.paths, e.scratch, e.arguments, e.selected = nil, recordpath.Evaluator{}, nil, nil, nil
		switch caught := recover(); {
		case caught == nil:
		case fmt.Sprint(caught) == "sqlite3: out of memory":
			err = errMemory
		case overflowedStack(caught):
			err = errComplex
		default:
			panic(caught)
		}
	}()
	return work()
}

// overflowedStack recognizes an access below the engine's memory, where its small stack ends.
func overflowedStack(caught any) bool {
	if _, isFault := caught.(runtime.Error); !isFault {
		return false
	}
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") {
			return strings.HasPrefix(frame.Function, "github.com/ncruces/go-sqlite3")
		}
	}
	return false
}

func (e *engine) spend(work int) {
	if e.spent += int64(work); e.spent-e.checked >= checkpointWork {
		e.checked = e.spent
		e.job.call.Checkpoint()
	}
}

// pacing is a context that never ends. The engine asks for its Err at every row and every
// thousand instructions, which is the one way to be called back while it computes.
type pacing struct {
	context.Context
	engine *engine
}

func (p pacing) Err() error {
	if e := p.engine; e.job != nil {
		size := e.size()
		e.charge(size)
		// The more memory there is, the more one instruction may have copied or compared.
		e.spend(size / 256)
	}
	return nil
}

const noFilesName = "weir-no-files"

// noFiles stands where the engine's file system would be.
type noFiles struct{}

func (noFiles) Open(string, vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	return nil, 0, sqlite3.PERM
}
func (noFiles) Delete(string, bool) error                   { return sqlite3.PERM }
func (noFiles) Access(string, vfs.AccessFlag) (bool, error) { return false, nil }
func (noFiles) FullPathname(name string) (string, error)    { return name, nil }

var registerNoFiles = sync.OnceFunc(func() { vfs.Register(noFilesName, noFiles{}) })

// onlyReads is a second guard, since the translation gives nothing but a SELECT.
func onlyReads(action sqlite3.AuthorizerActionCode, _, _, _, _ string) sqlite3.AuthorizerReturnCode {
	switch action {
	case sqlite3.AUTH_SELECT, sqlite3.AUTH_READ, sqlite3.AUTH_FUNCTION, sqlite3.AUTH_RECURSIVE:
		return sqlite3.AUTH_OK
	default:
		return sqlite3.AUTH_DENY
	}
}

func (e *engine) open() (err error) {
	registerNoFiles()
	e.connection, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(context.Background(), maxMemory),
		"file:query?mode=memory&vfs="+noFilesName+"&_pragma=temp_store(memory)")
	if err != nil {
		return err
	}
	e.memory = memoryOf(e.connection)
	e.connection.Limit(sqlite3.LIMIT_ATTACHED, 0)
	e.connection.Limit(sqlite3.LIMIT_LENGTH, maxValueBytes)
	e.connection.SetInterrupt(pacing{context.Background(), e})
	return errors.Join(e.connection.SetAuthorizer(onlyReads), e.register())
}

// close is also right after a panic has passed through the engine: Close then frees the memory
// without running any of its code.
func (e *engine) close() {
	for _, c := range slices.Clone(e.cursors) {
		_ = c.Close() // it cannot fail
	}
	if e.connection.Close() != nil {
		e.closeStatement()
		_ = e.connection.Close()
	}
}

// closeStatement ignores the repeated failure of the last step, which is a panic if memory ran out.
func (e *engine) closeStatement() {
	statement := e.statement
	e.statement = nil
	defer func() { _ = recover() }()
	_ = statement.Close()
}

// prepare does nothing if the query and the fields are those of the last time.
func (e *engine) prepare(pieces []dialect.Piece, schema record.SchemaSource) (err error) {
	options := dialect.Options{Functions: signatures(), Checkpoint: e.job.call.Checkpoint}
	query, unchanged := e.query, slices.Equal(pieces, e.pieces)
	if !unchanged {
		if query, err = dialect.Translate(pieces, options); err != nil {
			return err
		}
	}
	if query.NeedsFields {
		described, err := schema()
		if err != nil {
			return err
		}
		for _, field := range described.Fields {
			options.Fields = append(options.Fields, field.Name)
			options.Holds = append(options.Holds, holding(field.Schema))
		}
	}
	if unchanged && slices.Equal(options.Fields, e.fields) && slices.Equal(options.Holds, e.holds) {
		return nil
	}
	if options.Fields != nil {
		if query, err = dialect.Translate(pieces, options); err != nil {
			return err
		}
	}
	if e.connection == nil {
		if err := e.open(); err != nil {
			return err
		}
	}
	e.pieces, e.fields, e.holds, e.query = pieces, options.Fields, options.Holds, query
	return e.compile()
}

// compile takes the columns from the query itself if there are no records to give them.
func (e *engine) compile() error {
	for fields := e.fields; ; {
		e.closeStatement()
		err := e.declare(fields)
		if err == nil {
			e.statement, _, err = e.connection.Prepare(e.query.SQL)
		}
		if err = e.explain(err); err == nil {
			return nil
		}
		name, isMissing := missingColumn(err)
		if isMissing && len(e.fields) > 0 {
			return unknownColumn(name, slices.Values(fields))
		}
		if !isMissing || slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, name) }) {
			return err
		}
		fields = append(fields, name)
	}
}

func missingColumn(err error) (name string, found bool) {
	if rest, found := strings.CutPrefix(err.Error(), "cannot join using column "); found {
		name, _, _ = strings.Cut(rest, " - column not present")
		return name, true
	}
	name, found = strings.CutPrefix(err.Error(), "no such column: ")
	if unqualified, isQuoted := strings.CutSuffix(name, `" - should this be a string literal in single-quotes?`); isQuoted {
		return unqualified[1:], found
	}
	if _, afterTable, qualified := strings.Cut(name, "."); qualified {
		name = afterTable
	}
	return name, found
}

// explain gives the cause of an error, without the engine's own names.
func (e *engine) explain(err error) error {
	switch {
	case e.failure != nil:
		return e.failure
	case err == nil:
		return nil
	case errors.Is(err, sqlite3.TOOBIG):
		return errTooLong
	case strings.HasSuffix(err.Error(), "Recursion limit"), strings.HasSuffix(err.Error(), "nested too deep"):
		return errComplex
	}
	message := strings.TrimPrefix(err.Error(), "sqlite3: SQL logic error: ")
	return errors.New(strings.ReplaceAll(message, dialect.Prefix, ""))
}

// errCallback has a message, since a function that fails with a bare code is taken to give NULL.
var errCallback = errors.New("a callback failed")

// fail remembers the error of a callback.
func (e *engine) fail(err error) error {
	if e.failure == nil {
		e.failure = err
	}
	return errCallback
}
