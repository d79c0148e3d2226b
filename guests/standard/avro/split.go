package avro

import (
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	outputSize       = "Output Size"
	outputStrategy   = "Output Strategy"
	transferMetadata = "Transfer Metadata"

	datafile, bareRecord = "Datafile", "Bare Record"
)

func splitAvro() sdk.Processor {
	return sdk.Processor{Start: startSplitter, Descriptor: sdk.Descriptor{
		Type: "SplitAvro", FormerTypes: []string{"org.apache.nifi.processors.avro.SplitAvro"},
		Summary: "Divides an Avro container file into smaller ones. The schema, the codec and each record's bytes stay as they are.",
		Properties: []sdk.Property{
			{Name: "Split Strategy", Allowed: []string{"Record"}, Default: "Record", Description: "Files are divided between records."},
			{Name: outputSize, Kind: hostabi.KindPositive, Default: "1", Description: "The records in each piece. The last may have fewer."},
			{Name: outputStrategy, Allowed: []string{datafile, bareRecord}, Default: datafile, Description: "Container files, or records without a header or compression."},
			kit.Flag(transferMetadata, true, "Copies the file's metadata to each header. Bare records get it as attributes, with avro.schema and avro.codec."),
		},
		Relationships: []sdk.Relationship{
			{Name: kit.Split, Description: "The pieces, in order."},
			{Name: kit.Original, Description: "The FlowFile that was split."},
			{Name: sdk.Failure, Description: "A FlowFile that is not an Avro container file, or is damaged anywhere."},
		},
		Writes: kit.SplitAttributes(),
	}}
}

func startSplitter(c sdk.Context) (sdk.Trigger, error) {
	size, isBare, withMetadata := c.Property(outputSize).Int(), c.Property(outputStrategy).Text == bareRecord, c.Property(transferMetadata).Bool()
	return kit.Splitter(func(file sdk.FlowFile) (int64, func(sdk.FlowFile) error, error) {
		opened, err := kit.OpenAvro(file, true)
		if err != nil || opened.Records == 0 {
			return 0, nil, err
		}
		count := (opened.Records-1)/size + 1
		if isBare {
			if withMetadata {
				lendMetadata(file, opened)
			}
			return count, func(piece sdk.FlowFile) error { return kit.CopyAvro(piece, size, "") }, nil
		}
		return count, func(piece sdk.FlowFile) error {
			if err := kit.WriteAvroHeader(piece, withMetadata); err != nil {
				return err
			}
			return kit.CopyAvro(piece, size, opened.Marker)
		}, nil
	}), nil
}

// lendMetadata leaves out what would let a file choose where its pieces are written.
func lendMetadata(file sdk.FlowFile, opened *kit.AvroFile) {
	for key, value := range opened.Metadata {
		if strings.TrimSpace(key) != "" && key != "filename" && key != "path" {
			file.SetAttribute(strings.ToValidUTF8(key, "\uFFFD"), strings.ToValidUTF8(value, "\uFFFD"))
		}
	}
	file.SetAttribute("avro.schema", opened.Schema)
	file.SetAttribute("avro.codec", opened.Codec)
}
