// Package avro has the processors that work on Avro without a reader service.
package avro

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const (
	containerOptions = "JSON container options"
	wrapSingle       = "Wrap Single Record"
	avroSchema       = "Avro schema"
)

// Components lists the package's processors.
func Components() []sdk.Component { return []sdk.Component{convertToJSON(), splitAvro()} }

func convertToJSON() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "ConvertAvroToJSON", FormerTypes: []string{"org.apache.nifi.processors.avro.ConvertAvroToJSON"},
			Summary: "Converts Avro to JSON, as ConvertRecord does with an AvroReader and a JsonRecordSetWriter.",
			Properties: []sdk.Property{
				{Name: containerOptions, Default: "array", Allowed: []string{"array", "none"}, Description: "One array, or an object on each line."},
				kit.Flag(wrapSingle, false, "Whether a single record is put in an array too."),
				{Name: avroSchema, Description: "The schema of bare Avro data, which has none of its own."},
			},
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The converted FlowFile."}, kit.RecordFailure()},
			Writes:        kit.RecordAttributes(),
		},
		Validate: func(c sdk.Context) error {
			if schema := c.Property(avroSchema).Text; schema != "" {
				return kit.About(`property "`+avroSchema+`"`, sdk.CheckSchema(schema))
			}
			return nil
		},
		Start: start,
	}
}

func start(c sdk.Context) (sdk.Trigger, error) {
	var reading, writing []string
	if schema := c.Property(avroSchema).Text; schema != "" {
		reading = []string{"Schema Access Strategy", "schema-text-property", "Schema Text", schema}
	}
	if c.Property(containerOptions).Text == "none" {
		writing = []string{"Output Grouping", "output-oneline"}
	}
	wrapsSingle := c.Property(wrapSingle).Bool()
	convertEach := sdk.EachRecordSet(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		return sdk.Success, convert(file, wrapsSingle)
	})
	return func(s sdk.Session) error {
		if err := errors.Join(
			s.DefineRecordService(kit.RecordReader, "AvroReader", reading...),
			s.DefineRecordService(kit.RecordWriter, "JsonRecordSetWriter", writing...),
		); err != nil {
			return err
		}
		return convertEach(s)
	}, nil
}

func convert(file sdk.FlowFile, wrapsSingle bool) error {
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return err
	}
	first, err := from.Next(1)
	if err != nil {
		return err
	}
	_, more, err := from.Copy(sdk.RecordWriter{}, 0)
	if err != nil {
		return err
	}
	var option sdk.WriteOption
	if first == 1 && !more && !wrapsSingle {
		option = sdk.Alone
	}
	to, err := file.WriteRecords(kit.RecordWriter, from, option)
	if err == nil {
		err = from.WriteBatch(to)
	}
	if err == nil {
		_, err = from.CopyAll(to)
	}
	if err == nil {
		_, err = to.Finish()
	}
	return err
}
