package records

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const (
	includeEmpty   = "Include Zero Record FlowFiles"
	processedCount = "Records Processed"
)

func convertRecord() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "ConvertRecord", FormerTypes: kit.NiFiClass("ConvertRecord"),
			Summary: "Reads records in one format or schema and writes them in another.",
			Properties: kit.RecordProperties(
				kit.Flag(includeEmpty, true, "Whether a FlowFile with no records goes on. If not, it is dropped.", "include-zero-record-flowfiles"),
			),
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The converted FlowFile."}, kit.RecordFailure()},
			Writes:        kit.RecordAttributes(),
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			keepsEmpty := c.Property(includeEmpty).Bool()
			return sdk.EachRecordSet(func(s sdk.Session, file sdk.FlowFile) (string, error) {
				count, err := rewrite(s, file, func(from sdk.RecordReader, to sdk.RecordWriter) error {
					_, err := from.CopyAll(to)
					return err
				})
				if err == nil && count == 0 && !keepsEmpty {
					file.Remove()
					return "", nil
				}
				return sdk.Success, err
			}), nil
		},
	}
}

// rewrite replaces a FlowFile's records with those that pass writes, and counts them.
func rewrite(s sdk.Session, file sdk.FlowFile, pass func(sdk.RecordReader, sdk.RecordWriter) error) (int64, error) {
	from, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return 0, err
	}
	to, err := file.WriteRecords(kit.RecordWriter, from)
	if err == nil {
		err = pass(from, to)
	}
	if err != nil {
		return 0, err
	}
	written, err := to.Finish()
	s.Count(processedCount, written.Records)
	return written.Records, err
}
