package database

import (
	"math"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	maxRows        = "Max Rows Per FlowFile"
	normalizeNames = "Normalize Table and Column Names"
	logicalTypes   = "Use Avro Logical Types"
	compression    = "Compression Format"
	avroWriter     = "Avro"
)

// resultProperties declares how rows become FlowFiles. The prefixes are those of NiFi 1's names.
func resultProperties(withWriter bool, prefix, recordPrefix string) []sdk.Property {
	const streams = "rows are streamed to disk, and commit together"
	format := choice(compression, "How the Avro file is compressed.", []string{"NONE", "DEFLATE", "SNAPPY", "BZIP2", "LZO"}, "compression-format")
	format.Extension = prefix != "esql"
	names := kit.Flag(normalizeNames, false, "Replaces what Avro forbids in a name with _.", "dbf-normalize", "Normalize Table/Column Names", recordPrefix+"-normalize")
	if withWriter {
		format = sdk.Property{
			Name: kit.RecordWriter, FormerNames: []string{recordPrefix + "-record-writer"}, Required: true, Service: sdk.RecordWriterService, Description: "How the rows are written.",
		}
	}
	return append([]sdk.Property{
		format, names,
		kit.Flag(logicalTypes, false, "Gives decimals, dates and times their own types. Otherwise they are text, as the database spells them.", "dbf-user-logical-types"),
		number(maxRows, "0", "Splits a result into FlowFiles of this many rows. 0 keeps it whole.", prefix+"-max-rows", "Max Rows Per Flow File"),
		unneeded("Output Batch Size", streams, prefix+"-output-batch-size"),
		unneeded("Fetch Size", streams, prefix+"-fetch-size"),
	}, precisionProperties()...)
}

// results writes rows to FlowFiles.
type results struct {
	flags         int64
	writer, codec string
	// countAttribute is set to the number of rows.
	countAttribute string
}

func newResults(c sdk.Context, withWriter bool, countAttribute string) results {
	r := results{writer: kit.RecordWriter, countAttribute: countAttribute}
	if !withWriter {
		r.writer, r.codec = avroWriter, c.Property(compression).Text
	}
	if c.Property(logicalTypes).Bool() {
		r.flags |= hostabi.SQLDecimals | hostabi.SQLTimes
	}
	if c.Property(normalizeNames).Bool() {
		r.flags |= hostabi.SQLPlainNames
	}
	return r
}

func (r results) open(s sdk.Session, file sdk.FlowFile, like sdk.RecordReader) (sdk.RecordWriter, error) {
	if r.writer == avroWriter {
		if err := s.DefineRecordService(avroWriter, "AvroRecordSetWriter", compression, r.codec); err != nil {
			return sdk.RecordWriter{}, err
		}
	}
	return file.WriteRecords(r.writer, like)
}

// fill writes up to most of a reader's rows, or none if the reader is 0.
func (r results) fill(s sdk.Session, file sdk.FlowFile, rows sdk.RecordReader, most int64) (count int64, more bool, err error) {
	writer, err := r.open(s, file, rows)
	if err == nil && rows != 0 {
		count, more, err = rows.Copy(writer, most)
	}
	if err != nil {
		return 0, false, err
	}
	written, err := writer.End()
	if kit.SetNumber(file, r.countAttribute, count); r.writer == avroWriter {
		file.SetAttribute("mime.type", "application/avro-binary")
	} else {
		written.Describe(file)
	}
	return count, more, err
}

// write gives the last statement's rows to at least one new FlowFile. The caller must dispose of them, also after an error.
func (r results) write(s sdk.Session, p pool, parent sdk.FlowFile) (files []sdk.FlowFile, total int64, err error) {
	most, err := parent.Property(maxRows).ParseInt()
	if err != nil {
		return nil, 0, kit.About(maxRows, err)
	}
	defer s.CloseRecords()
	rows, err := p.rows()
	if most <= 0 {
		most = math.MaxInt64
	}
	for more := true; more && err == nil; {
		file, count := childOf(s, parent), int64(0)
		count, more, err = r.fill(s, file, rows, most)
		files, total = append(files, file), total+count
	}
	if most != math.MaxInt64 {
		markFragments(files)
	}
	return files, total, err
}

func removeAll(files []sdk.FlowFile) {
	for _, file := range files {
		file.Remove()
	}
}
