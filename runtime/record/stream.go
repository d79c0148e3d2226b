package record

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// The limits of one record.
const (
	MaxBytes = 64 << 20
	MaxDepth = 1000
	// MaxValues counts fields and elements at every depth. A decoded value
	// takes far more memory than the two bytes that it may take in a file.
	MaxValues = 2_000_000
)

// The errors for a record that is past a limit.
var (
	ErrTooLarge = host.Errorf(hostabi.Limit, "the record is larger than the limit of %d MiB", MaxBytes>>20)
	ErrTooDeep  = host.Errorf(hostabi.Limit, "the record is nested deeper than the limit of %d levels", MaxDepth)
	ErrTooMany  = host.Errorf(hostabi.Limit, "the record has more values than the limit of %d", MaxValues)
)

// The interfaces that descriptors name in Provides and in a property's Service.
const (
	ReaderInterface   = "RecordReaderFactory"
	WriterInterface   = "RecordSetWriterFactory"
	RegistryInterface = "SchemaRegistry"
)

// ReaderService is what an enabled record reader is. Tasks share it.
type ReaderService interface {
	// OpenReader reads a FlowFile's content, for as long as call is valid.
	OpenReader(call host.Call, file hostabi.Handle, options ReadOptions) (Reader, error)
}

// TextService is also implemented by a ReaderService whose content carries no schema.
type TextService interface {
	// Access has the service's properties for schemas and times.
	Access() *Access
	// IsTyped is false of a format such as CSV, in which every value is text.
	IsTyped() bool
}

// ReadOptions changes how records are read.
type ReadOptions struct {
	// Unchecked gives records as the content has them, where they would be
	// fitted to a declared schema. It is for a caller that validates them.
	Unchecked bool
}

// Reader gives the records of one FlowFile in order.
type Reader interface {
	// Next gives a record, or io.EOF. The caller may change it. It is stale
	// after the next call.
	Next() (*Record, error)
	// Schema describes all the records. It may be called at any time and leaves
	// the position alone. The first call may read the whole content to infer
	// it, so ask only if it is needed.
	Schema() (*Schema, error)
	// Line is where the last record began, from 1, or 0 in a binary format.
	Line() int
	// Close lets the reader's buffers be used again.
	Close()
}

// SchemaSource gives a schema on demand, as [Reader.Schema] does.
type SchemaSource func() (*Schema, error)

// WriterService is what an enabled record writer is. Tasks share it.
type WriterService interface {
	// OpenWriter writes a FlowFile's new content, for as long as call is valid.
	// Properties are evaluated against that FlowFile. Inherited, which may be
	// nil, describes the records as they were read, and must stay callable
	// until Finish. It is a hint: the records written may have other fields,
	// and those are written too unless the writer has a schema of its own.
	OpenWriter(call host.Call, file hostabi.Handle, inherited SchemaSource) (Writer, error)
}

// Writer writes one set of records.
type Writer interface {
	// Write neither keeps nor changes the record.
	Write(*Record) error
	// Finish ends the content.
	Finish() (Summary, error)
	// Close lets the writer's buffers be used again, finished or not.
	Close()
}

// Summary describes what a writer wrote.
type Summary struct {
	Count    int
	MIMEType string
	// Attributes are those to set besides record.count and mime.type.
	Attributes map[string]string
}

// Registry is what an enabled schema registry is. Tasks share it.
type Registry interface {
	// Schema finds a record's schema by name.
	Schema(name string) (*Schema, error)
}

// Error is a fault in content, with its line.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// AtLine gives err a line number. It passes nil and io.EOF on as they are.
func AtLine(line int, err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	return &Error{Line: line, Err: err}
}

// Malformed makes an [Error] that reaches a guest as hostabi.Invalid.
func Malformed(line int, format string, values ...any) error {
	return AtLine(line, invalid(format, values...))
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

// Quote shows the start of some content in a message.
func Quote(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strconv.Quote(text)
}
