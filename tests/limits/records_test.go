//go:build linux

package limits

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"
)

func avroLong(n int) string { return string(binary.AppendVarint(nil, int64(n))) }

func avroText(text string) string { return avroLong(len(text)) + text }

// avroFile has one block of one record, whose one field is of the given type.
func avroFile(fieldType, codec, block string) string {
	const marker = "0123456789abcdef"
	return "Obj\x01" + avroLong(2) + avroText("avro.schema") + avroText(schemaWith(fieldType)) + avroText("avro.codec") + avroText(codec) +
		avroLong(0) + marker + avroLong(1) + avroText(block) + marker
}

func schemaWith(fieldType string) string {
	return `{"type": "record", "name": "r", "fields": [{"name": "a", "type": ` + fieldType + `}]}`
}

// avroBomb's block unpacks to more than a tenant's quota. Except with deflate,
// one stream can follow another, which is quicker to make.
func avroBomb(t *testing.T, codec string, open func(io.Writer) (io.WriteCloser, error)) string {
	size, streams := int64(mebibyte), 2*tenantMemory/mebibyte
	if codec == "deflate" {
		size, streams = 2*tenantMemory, 1
	}
	var stream bytes.Buffer
	packer, err := open(&stream)
	require.NoError(t, err)
	_, err = io.CopyN(packer, zeros{}, size)
	require.NoError(t, cmp.Or(err, packer.Close()))
	return avroFile(`"bytes"`, codec, strings.Repeat(stream.String(), streams))
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func recordServices(reader, writer string) string {
	return "{name: reader, type: " + cmp.Or(reader, "JsonTreeReader") + "}, {name: writer, type: " + cmp.Or(writer, "JsonRecordSetWriter") + "}"
}

func (s *server) tryData(t *testing.T, name, source, content, want string) {
	s.watch(t, name, func(t *testing.T) {
		stranger := s.newTenant(t, "{}")
		stranger.start(t, nil, strings.Replace(source, "[success]", "[success, failure]", 1))
		stranger.send(t, content)
		stranger.expectFailure(t, want)
	})
}

func (s *server) testRecords(t *testing.T) {
	const services = "properties: {Record Reader: reader, Record Writer: writer"
	const avro, xml = "AvroReader", "XMLReader"
	repeat := strings.Repeat
	declaring := func(fieldType string) string {
		return `JsonTreeReader, properties: {Schema Access Strategy: schema-text-property, Schema Text: '` + schemaWith(fieldType) + `'}`
	}
	manyEmpty := `{"a": [` + repeat("{},", 50_000) + `{}]}`
	entities := `<!ENTITY e0 "ha">`
	for level := range 9 {
		entities += fmt.Sprintf(`<!ENTITY e%d "%s">`, level+1, repeat(fmt.Sprintf("&e%d;", level), 10))
	}
	for _, test := range []struct{ name, reader, writer, content, want string }{
		{"a deflate bomb", avro, "", avroBomb(t, "deflate", func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, 1) }), sessionLimit},
		{"a bzip2 bomb", avro, "", avroBomb(t, "bzip2", func(to io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(to, nil) }), sessionLimit},
		{"an xz bomb", avro, "", avroBomb(t, "xz", func(to io.Writer) (io.WriteCloser, error) { return xz.NewWriter(to) }), sessionLimit},
		{"a zstandard bomb", avro, "", avroBomb(t, "zstandard", func(to io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(to) }), sessionLimit},
		{"a snappy bomb", avro, "", avroFile(`"bytes"`, "snappy", string(binary.AppendUvarint(nil, 1<<30))+"12345678"), "limit of 64 MiB"},
		{"millions of Avro nulls", avro, "", avroFile(`{"type": "array", "items": "null"}`, "null", avroLong(1_900_000)+avroLong(0)), sessionLimit},
		{"nested XML entities", xml, "", "<!DOCTYPE r [" + entities + "]><r><a>&e9;</a></r>", "entities are never expanded"},
		{"an external XML entity", xml, "", `<!DOCTYPE r [<!ENTITY e SYSTEM "file:other.txt">]><r><a>&e;</a></r>`, "entities are never expanded"},
		{"millions of XML elements", xml, "", "<r>" + repeat("<a><b/></a>", 1_100_000) + "</r>", sessionLimit},
		{"a million XML attributes", xml, "", "<r" + repeat(` a=""`, 1_900_000) + "/>", sessionLimit},
		{"deep XML", xml, "", repeat("<a>", 100_000), "1000 levels"},
		{"deep JSON", "", "", repeat(`{"a":`, 100_000), "1000 levels"},
		{"millions of JSON values", "", "AvroRecordSetWriter", `{"a": [` + repeat("[],", 1_900_000) + `[]]}`, sessionLimit},
		{"a schema inferred without end", "", "AvroRecordSetWriter", numbered(`{"f%d":`+repeat("[", 900)+repeat("]", 900)+"}", 3000), sessionLimit},
		{"a CSV quote that never closes", "CSVReader", "", "a,b\n\"" + repeat("x", 20*mebibyte), sessionLimit},
		{"a long name in every element", declaring(`{"type": "array", "items": {"type": "record", "name": "e", "fields": [{"name": "` + repeat("n", 100_000) + `", "type": "null"}]}}`), "", manyEmpty, sessionLimit},
		{"a long default in every element", declaring(`{"type": "array", "items": {"type": "record", "name": "e", "fields": [{"name": "n", "type": "string", "default": "` + repeat("d", 100_000) + `"}]}}`), "", manyEmpty, sessionLimit},
		{"a long null in every column", "", "CSVRecordSetWriter, properties: {Null String: " + repeat("n", 100_000) + "}", "{" + numbered(`"f%d":null,`, 20_000) + `"a":1}`, sessionLimit},
	} {
		s.tryData(t, test.name, through(recordServices(test.reader, test.writer), "type: ConvertRecord, "+services+"}"), test.content, test.want)
	}

	rows := numbered(`{"n": %d, "text": "`+repeat("x", 100)+`"}`, 2000)
	for _, test := range []struct{ name, query, want string }{
		{"a query that never ends", "SELECT COUNT(*) FROM FLOWFILE a, FLOWFILE b, FLOWFILE c, FLOWFILE d WHERE a.n + b.n + c.n + d.n < 0", "time limit"},
		{"a query that sorts billions of rows", "SELECT a.text FROM FLOWFILE a, FLOWFILE b, FLOWFILE c ORDER BY a.n + b.n + c.n", sessionLimit},
	} {
		settings := "type: QueryRecord, autoTerminate: [original], " + services + ", success: '" + test.query + "'}"
		s.tryData(t, test.name, through(recordServices("", ""), settings), rows, test.want)
	}
}
