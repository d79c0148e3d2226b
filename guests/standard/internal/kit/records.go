package kit

import "github.com/weirflow/weir/guests/sdk"

// The properties that name a processor's record services.
const (
	RecordReader = "Record Reader"
	RecordWriter = "Record Writer"
)

// RecordProperties declares RecordReader and RecordWriter, and then the others.
func RecordProperties(others ...sdk.Property) []sdk.Property {
	return append([]sdk.Property{
		{
			Name: RecordReader, FormerNames: []string{"record-reader"}, Required: true, Service: sdk.RecordReaderService,
			Description: "The service that reads the input.",
		},
		{
			Name: RecordWriter, FormerNames: []string{"record-writer"}, Required: true, Service: sdk.RecordWriterService,
			Description: "The service that writes the output.",
		},
	}, others...)
}

// RecordFailure declares the relationship of [sdk.EachRecordSet].
func RecordFailure() sdk.Relationship {
	return sdk.Relationship{Name: sdk.Failure, Description: "An input that could not be read, processed or written, with its content untouched."}
}

// RecordAttributes documents what every processor of records writes, and then the others.
func RecordAttributes(others ...sdk.Attribute) []sdk.Attribute {
	return append([]sdk.Attribute{
		{Name: "record.count", Description: "How many records the FlowFile has."},
		{Name: "mime.type", Description: "That of the writer's format."},
		{Name: sdk.RecordErrorMessage, Description: "On failure, the reason."},
		{Name: sdk.RecordErrorLine, Description: "On failure, the line of the record at fault, if there is one."},
	}, others...)
}
