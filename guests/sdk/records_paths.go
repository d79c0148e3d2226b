package sdk

import (
	"slices"

	"github.com/weirflow/weir/hostabi"
)

// FieldKind is what a field of a record holds.
type FieldKind int64

// The kinds of field.
const (
	FieldNull FieldKind = iota
	FieldBoolean
	FieldInteger
	FieldFloat
	FieldDecimal
	FieldString
	FieldBytes
	FieldDate
	FieldTime
	FieldTimestamp
	FieldRecord
	FieldMap
	FieldArray
)

// IsNested is true of a record, a map and an array.
func (k FieldKind) IsNested() bool { return k >= FieldRecord }

// Field is a value that a RecordPath selected.
type Field struct {
	// Record is the record's index in the batch, and Place the field's among
	// those selected in that record.
	Record, Place int
	Kind          FieldKind
	Name          string
	// Text is empty for a null, and JSON for what is nested.
	Text string
}

// CheckRecordPath gives the mistake in a RecordPath, if it has one.
func CheckRecordPath(path string) error {
	_, err := Call("records.path", Arguments().Text(path))
	return err
}

// Select appends what a RecordPath selects in the batch, record by record.
func (r RecordReader) Select(into []Field, path string) ([]Field, error) {
	fields, err := callAndKeep("records.select", r.arguments().Text(path))
	for previous, place := -1, 0; fields.More(); place++ {
		record := int(fields.Int())
		if record != previous {
			previous, place = record, 0
		}
		// Filling it in place spares copies, which are slow in the sandbox.
		into = slices.Grow(into, 1)[:len(into)+1]
		field := &into[len(into)-1]
		field.Record, field.Place, field.Kind = record, place, FieldKind(fields.Int())
		field.Name, field.Text = constant(fields.Bytes()), constant(fields.Bytes())
	}
	return into, err
}

// Every stands for all records or all places in an [Edit].
const Every = -1

// Edit is a new value for a field that a RecordPath selects.
type Edit struct {
	// Record and Place are as in [Field], or Every.
	Record, Place int
	// Value comes from [Text], [JSON] or a lookup. A miss changes nothing.
	Value Found
}

// SetMode changes how [RecordReader.Set] stores a value.
type SetMode int64

const (
	// Replace stores the value as it is.
	Replace SetMode = iota
	// MergeFields adds the fields of a JSON object to a record that is already there.
	MergeFields
	// KeepType lets text that is spelt as a number or a boolean replace one as such.
	KeepType
)

// Set changes or adds the fields that a RecordPath selects in the batch. Edits
// of one record must be neighbours.
func (r RecordReader) Set(path string, mode SetMode, edits ...Edit) error {
	arguments := r.arguments().Text(path).Int(int64(mode))
	for i := range edits {
		if edit := &edits[i]; edit.Value.Kind != hostabi.ValueMissing {
			arguments = arguments.Int(int64(edit.Record)).Int(int64(edit.Place)).Int(int64(edit.Value.Kind)).Text(edit.Value.Value)
		}
	}
	_, err := Call("records.set", arguments)
	return err
}

// Assign gives each field that target selects in the batch the value of source.
// A relative source starts from that field.
func (r RecordReader) Assign(target, source string) error {
	_, err := Call("records.assign", r.arguments().Text(target).Text(source))
	return err
}

// Focus makes Select, Set and Assign work on the records that a RecordPath finds
// inside those of the batch, until the next batch. For each of them it appends
// the index of the record that holds it.
func (r RecordReader) Focus(into []int, path string) ([]int, error) {
	fields, err := Call("records.focus", r.arguments().Text(path))
	for fields.More() {
		into = append(into, int(fields.Int()))
	}
	return into, err
}

// LookupEncoded is [FlowFile.Lookup] without a map for each lookup, for batches
// of records. The request has one field for each lookup, which is a field list
// of keys and values. The results are appended to into.
func (f FlowFile) LookupEncoded(into []Found, property string, request hostabi.Fields) ([]Found, error) {
	if len(request) == 0 {
		return into, nil
	}
	fields, err := callAndKeep(hostabi.OpLookupFor, append(Arguments().Text(property).Int(int64(f)), request...))
	for fields.More() {
		into = append(into, Found{hostabi.ValueKind(fields.Int()), constant(fields.Bytes())})
	}
	return into, err
}
