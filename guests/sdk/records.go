package sdk

import (
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"github.com/weirflow/weir/hostabi"
)

// The values of a property's Service that make it name a record reader or writer.
const (
	RecordReaderService = "RecordReaderFactory"
	RecordWriterService = "RecordSetWriterFactory"
)

// The attributes that [EachRecordSet] puts on a FlowFile that fails.
const (
	RecordErrorMessage = "record.error.message"
	RecordErrorLine    = "record.error.line"
)

// EachRecordSet is [Each] for a processor of records. It closes the readers and
// writers that handle leaves open, and says in attributes why a FlowFile failed.
// The processor must have the relationship "failure".
func EachRecordSet(handle func(Session, FlowFile) (relationship string, err error)) Trigger {
	return Each(func(s Session, file FlowFile) (string, error) {
		relationship, err := handle(s, file)
		s.CloseRecords()
		if err == nil {
			return relationship, nil
		}
		s.FailRecords(file, err)
		return "", nil
	})
}

// FailRecords undoes the changes to an input, and sends it to "failure" with
// the error in the log and in attributes.
func (s Session) FailRecords(file FlowFile, err error) {
	file.Revert()
	s.ExplainRecords(file, err)
}

// ExplainRecords is FailRecords without undoing the changes.
func (s Session) ExplainRecords(file FlowFile, err error) {
	s.Error("FlowFile " + file.Attribute("uuid") + " goes to failure: " + err.Error())
	file.SetAttribute(RecordErrorMessage, s.Mask(err.Error()))
	file.RemoveAttribute(RecordErrorLine)
	if rest, found := strings.CutPrefix(err.Error(), "line "); found {
		if line, _, _ := strings.Cut(rest, ":"); strings.Trim(line, "0123456789") == "" {
			file.SetAttribute(RecordErrorLine, line)
		}
	}
	file.Transfer(Failure)
}

// CloseRecords closes every reader and writer, as the end of a session does.
func (Session) CloseRecords() { RecordReader(0).Close() }

// RecordReader steps through a FlowFile's records, which stay in the host. Most
// of its methods work on the current batch.
type RecordReader int64

// ReadRecords opens the content with the reader service that a property names.
func (f FlowFile) ReadRecords(property string) (RecordReader, error) {
	return f.readRecords(property, false)
}

// ReadRecordsUnchecked is ReadRecords for records that need not fit the
// reader's schema; see [RecordReader.Check].
func (f FlowFile) ReadRecordsUnchecked(property string) (RecordReader, error) {
	return f.readRecords(property, true)
}

func (f FlowFile) readRecords(property string, unchecked bool) (RecordReader, error) {
	fields, err := Call("records.reader", Arguments().Text(property).Int(int64(f)).Bool(unchecked))
	return RecordReader(fields.Int()), err
}

// ReadRecordsIn opens bytes, such as a reply's body, with the reader service
// that a property names. It also works outside a trigger.
func (Context) ReadRecordsIn(property string, content []byte) (RecordReader, error) {
	fields, err := Call("records.reader_bytes", Arguments().Text(property).Bytes(content))
	return RecordReader(fields.Int()), err
}

// ReadRecordsAt is ReadRecordsIn for a granted file.
func (Context) ReadRecordsAt(property, path string) (RecordReader, error) {
	fields, err := Call("records.reader_file", Arguments().Text(property).Text(path))
	return RecordReader(fields.Int()), err
}

func (r RecordReader) arguments() hostabi.Fields { return Arguments().Int(int64(r)) }

// Close frees the reader. Writers that inherit its schema keep working.
func (r RecordReader) Close() { mustCall("records.close", r.arguments()) }

// Next loads a batch of at most the given size and counts it. The end gives 0.
func (r RecordReader) Next(most int) (int, error) {
	fields, err := Call("records.next", r.arguments().Int(int64(most)))
	return int(fields.Int()), err
}

// Batches calls visit with the size of each batch that is left.
func (r RecordReader) Batches(visit func(size int) error) error {
	for {
		size, err := r.Next(math.MaxInt32)
		if err != nil || size == 0 {
			return err
		}
		if err := visit(size); err != nil {
			return err
		}
	}
}

// CopyAll writes the records after the batch, and counts them. With the zero
// RecordWriter it only counts.
func (r RecordReader) CopyAll(to RecordWriter) (int64, error) {
	count, _, err := r.Copy(to, math.MaxInt64)
	return count, err
}

// Copy is CopyAll for some of the records. It reports whether more follow.
func (r RecordReader) Copy(to RecordWriter, most int64) (count int64, more bool, err error) {
	fields, err := Call("records.copy", r.arguments().Int(to.handle).Int(most))
	return fields.Int(), fields.Bool(), err
}

var routeBuffer []byte

// Route gives each record of a batch of the given size to the writer that
// choose picks for its index. The zero RecordWriter drops it.
func (r RecordReader) Route(size int, choose func(record int) (RecordWriter, error)) error {
	routes := routeBuffer[:0]
	routeBuffer = nil // choose may route another reader's batch
	for record := range size {
		to, err := choose(record)
		if err != nil {
			return err
		}
		routes = binary.LittleEndian.AppendUint32(routes, uint32(to.handle))
	}
	routeBuffer = routes
	_, err := Call("records.write", r.arguments().Bytes(routes))
	return err
}

// WriteBatch gives all records of the batch to one writer.
func (r RecordReader) WriteBatch(to RecordWriter) error {
	_, err := Call("records.write", r.arguments().Bytes(binary.LittleEndian.AppendUint32(nil, uint32(to.handle))))
	return err
}

// Where names the place of a record of the batch, as "line 7", or as "record 7"
// in a binary format. Start an error's message with it and a colon.
func (r RecordReader) Where(record int) string {
	fields := mustCall("records.where", r.arguments().Int(int64(record)))
	return fields.Text()
}

// JSON copies the batch into the guest, as one JSON object for each record.
func (r RecordReader) JSON() ([]string, error) {
	var objects []string
	fields, err := callAndKeep("records.json", r.arguments())
	for fields.More() {
		objects = append(objects, constant(fields.Bytes()))
	}
	return objects, err
}

// callAndKeep is Call with the answer in memory that never changes, so that
// strings can be parts of it.
func callAndKeep(operation string, arguments hostabi.Fields) (hostabi.FieldReader, error) {
	fields, err := callRaw(operation, arguments)
	return hostabi.ReadFields(view(string(fields))), err
}

// Schema gives the Avro schema of all the records. Inferring it takes a pass
// over the content.
func (r RecordReader) Schema() (string, error) {
	fields, err := Call("records.schema", r.arguments())
	return fields.Text(), err
}

// Survey reads the records after the batch and counts them. Sets have the same
// fingerprint if they have the same schema or, where that would be inferred,
// the same field names. It is good until Weir restarts.
func (r RecordReader) Survey() (count, fingerprint int64, err error) {
	fields, err := Call("records.survey", r.arguments())
	return fields.Int(), fields.Int(), err
}

// Declare replaces the schema that Check uses and writers inherit. With a
// property that names a schema registry, schema is a name; with "", Avro's text.
func (r RecordReader) Declare(registryProperty, schema string) error {
	_, err := Call("records.declare", r.arguments().Text(registryProperty).Text(schema))
	return err
}

// Rules says what [RecordReader.Check] accepts.
type Rules struct {
	// ExtraFields allows fields that the schema lacks.
	ExtraFields bool
	// Convertible allows a value of another type that converts, such as "7" for an int.
	Convertible bool
	// ReaderTypes first converts values to the types of the reader's own schema.
	ReaderTypes bool
}

// Check compares the batch with the schema. It calls invalid, in order, for each
// record that does not fit.
func (r RecordReader) Check(rules Rules, invalid func(record int, problem string)) error {
	fields, err := callAndKeep("records.check", r.arguments().Bool(rules.ExtraFields).Bool(rules.Convertible).Bool(rules.ReaderTypes))
	for fields.More() {
		invalid(int(fields.Int()), constant(fields.Bytes()))
	}
	return err
}

// RecordWriter writes records as a FlowFile's new content.
type RecordWriter struct {
	// File is the FlowFile that is written.
	File   FlowFile
	handle int64
}

// Handle is the writer as an argument of [Call].
func (w RecordWriter) Handle() int64 { return w.handle }

// WriteOption changes how a RecordWriter writes.
type WriteOption int64

const (
	// Alone promises one record, which is then written without what would enclose a set.
	Alone WriteOption = 1 << iota
	// InferSchema inherits a schema found from the records, whatever the reader declares.
	InferSchema
)

// WriteRecords starts new content with the writer service that a property
// names. Unless that has a schema of its own, it inherits the one of like,
// which may be 0.
func (f FlowFile) WriteRecords(property string, like RecordReader, options ...WriteOption) (RecordWriter, error) {
	var flags WriteOption
	for _, option := range options {
		flags |= option
	}
	fields, err := Call("records.writer", Arguments().Text(property).Int(int64(f)).Int(int64(like)).Int(int64(flags)))
	return RecordWriter{File: f, handle: fields.Int()}, err
}

// WriteJSON writes a record for each JSON object.
func (w RecordWriter) WriteJSON(objects ...string) error {
	arguments := Arguments().Int(w.handle).Int(0)
	for _, object := range objects {
		if object == "" {
			return errors.New("a record must be a JSON object, not empty text")
		}
		arguments = arguments.Int(-1).Text(object).Bytes(nil)
	}
	_, err := Call("records.put", arguments)
	return err
}

// Written describes a finished set of records.
type Written struct {
	Records, Bytes int64
	// Attributes has keys and values: record.count, mime.type and the writer's own.
	Attributes []string
}

// Describe sets the attributes on a FlowFile.
func (w Written) Describe(file FlowFile) {
	for i := 0; i < len(w.Attributes); i += 2 {
		file.SetAttribute(w.Attributes[i], w.Attributes[i+1])
	}
}

// Finish ends the content, closes the writer and sets the FlowFile's attributes.
func (w RecordWriter) Finish() (Written, error) {
	written, err := w.End()
	written.Describe(w.File)
	return written, err
}

// End is Finish without setting attributes.
func (w RecordWriter) End() (Written, error) {
	fields, err := Call("records.finish", Arguments().Int(w.handle))
	written := Written{Records: fields.Int(), Bytes: fields.Int(), Attributes: make([]string, 0, 4)}
	for fields.More() {
		written.Attributes = append(written.Attributes, fields.Text())
	}
	return written, err
}

// DefineRecordService configures a reader or writer of a type such as
// "AvroReader", with alternating property names and values. For the rest of the
// session, name stands for it where a property would.
func (Context) DefineRecordService(name, serviceType string, properties ...string) error {
	arguments := Arguments().Text(name).Text(serviceType)
	for _, text := range properties {
		arguments = arguments.Text(text)
	}
	_, err := Call("records.service", arguments)
	return err
}

// CheckSchema gives the mistake in a record's Avro schema, if it has one.
func CheckSchema(text string) error {
	_, err := Call("records.parse_schema", Arguments().Text(text))
	return err
}
