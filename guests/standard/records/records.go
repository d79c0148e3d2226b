// Package records has the processors that work on records. Each decides batch
// by batch; the host reads, changes and writes the records.
package records

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const original = "original"

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{convertRecord(), lookupRecord(), partitionRecord(), splitRecord(), updateRecord(), validateRecord()}
}

// output is a child FlowFile that is made when the first record needs it.
type output struct {
	sdk.RecordWriter
	property string
	options  sdk.WriteOption
	// records counts those of a finished output.
	records int64
}

func (o *output) open(parent sdk.FlowFile, like sdk.RecordReader) (_ sdk.RecordWriter, err error) {
	if o.File == 0 {
		o.RecordWriter, err = parent.Child().WriteRecords(o.property, like, o.options)
	}
	return o.RecordWriter, err
}

// finishAll ends the outputs that were opened. After any error, including an
// earlier one, it removes them all.
func finishAll(err error, outputs ...*output) error {
	for _, o := range outputs {
		if err == nil && o.File != 0 {
			var written sdk.Written
			written, err = o.Finish()
			o.records = written.Records
		}
	}
	for _, o := range outputs {
		if err != nil && o.File != 0 {
			o.File.Remove()
		}
	}
	return err
}

func (o *output) transfer(relationship string) {
	if o.File != 0 {
		o.File.Transfer(relationship)
	}
}

// pathsOf evaluates properties that hold RecordPaths.
func pathsOf(file sdk.FlowFile, properties ...string) ([]string, error) {
	paths := make([]string, len(properties))
	for i, property := range properties {
		value := file.Property(property)
		if value.Err != nil {
			return nil, kit.About(property, value.Err)
		}
		paths[i] = value.Text
	}
	return paths, nil
}

// checkPaths validates the RecordPaths of properties that are set and have no
// expression.
func checkPaths(c sdk.Context, properties ...string) error {
	var problems []error
	for _, property := range properties {
		if c.IsConstant(property) {
			problems = append(problems, kit.About(`property "`+property+`"`, sdk.CheckRecordPath(c.Property(property).Text)))
		}
	}
	return errors.Join(problems...)
}

// needDynamic refuses a processor that has no user-named property.
func needDynamic(c sdk.Context, example string) error {
	if len(c.DynamicProperties()) == 0 {
		return errors.New("add at least one property of your own, such as " + example)
	}
	return nil
}

// column is what a RecordPath selects in a batch.
type column struct {
	path      string
	all, rest []sdk.Field
}

// columnsOf has a column for each property, which holds a RecordPath.
func columnsOf(file sdk.FlowFile, properties []string) ([]column, error) {
	paths, err := pathsOf(file, properties...)
	columns := make([]column, len(paths))
	for i, path := range paths {
		columns[i].path = path
	}
	return columns, err
}

func loadColumns(reader sdk.RecordReader, columns []column) (err error) {
	for i := 0; i < len(columns) && err == nil; i++ {
		c := &columns[i]
		c.all, err = reader.Select(c.all[:0], c.path)
		c.rest = c.all
	}
	return err
}

// take gives the fields of a record. It must be called for each in turn.
func (c *column) take(record int) (fields []sdk.Field) {
	count := 0
	for count < len(c.rest) && c.rest[count].Record == record {
		count++
	}
	fields, c.rest = c.rest[:count], c.rest[count:]
	return fields
}
