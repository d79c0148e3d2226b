package records_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestConvertKeepsEveryValue(t *testing.T) {
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		rig := startWith(flowtest.New(t, way), step("ConvertRecord", csvToLines, "success"),
			"\ufeffid,name\n1,北京\n", "qty,zip\n1,00501\n,10001\n", "z,a\n9007199254740993,12345678901234567890.123456789\n")
		files := receive(t, rig, "success",
			`{"id":1,"name":"北京"}`,
			`{"qty":1,"zip":"00501"}`+"\n"+`{"qty":null,"zip":"10001"}`,
			`{"z":9007199254740993,"a":12345678901234567890.123456789}`)
		assert.Equal(t, []string{"1", "2", "1"}, flowtest.Values(files, "record.count"))
		assert.Equal(t, "application/json", files[0].Attributes["mime.type"])
	})
}

func TestConvertTakesFormerNamesAndCanDropEmptySets(t *testing.T) {
	rig := start(t, step("org.apache.nifi.processors.standard.ConvertRecord",
		"record-reader: json, record-writer: csvOut, include-zero-record-flowfiles: false", "success"), "[]", `[{"a":1,"b":"x,y"}]`)
	receive(t, rig, "success", "a,b\n1,\"x,y\"")
}

// processors has, for each, settings that leave records as they are, and its relationships.
var processors = map[string][]string{
	"ConvertRecord":   {"", "success"},
	"UpdateRecord":    {"Replacement Value Strategy: record-path-value, /name: /name", "success"},
	"LookupRecord":    {"Lookup Service: cities, key: /name, Result RecordPath: /city", "success"},
	"SplitRecord":     {"Records Per Split: 5000", "splits", "original"},
	"PartitionRecord": {"part: /nothing", "success", "original"},
	"MergeRecord":     {"Maximum Number of Records: 1", "merged", "original"},
	"ValidateRecord":  {"", "valid", "invalid"},
}

func TestEveryProcessorKeepsValuesAndFailsAMalformedInputWhole(t *testing.T) {
	const exact = `{"name":"北京","n":12345678901234567890.123456789,"id":9007199254740993,"zip":"00501","e":"","f":1.50,"a":[{"b":null}]}`
	malformed := numbered(`{"name":"a","age":%d}`, 0, 6000) + "\n{\"name\":oops}\n{}"
	for kind, settings := range processors {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			rig := start(t, step(kind, jsonToLines+settings[0], settings[1:]...), malformed, exact)
			failed := receive(t, rig, "failure", malformed)[0]
			assert.Equal(t, "6001", failed.Attributes["record.error.line"])
			assert.True(t, strings.HasPrefix(failed.Attributes["record.error.message"], "line 6001: "))
			assert.NotContains(t, failed.Attributes, "record.count")
			assert.Contains(t, rig.Logs(), "goes to failure: line 6001: ")
			receive(t, rig, settings[1], exact)
			assert.Empty(t, rig.Drain(settings[1]))
		})
	}
}

func TestEveryProcessorNamesTheLineThatCannotBeWritten(t *testing.T) {
	content := numbered(`{"name":"a","age":%d}`, 0, 6000) + "\n" + `{"name":"b","age":"old"}`
	for kind, settings := range processors {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			rig := start(t, step(kind, "Record Reader: json, Record Writer: typedLines, "+settings[0], settings[1:]...), content)
			failed := receive(t, rig, "failure", content)[0]
			assert.Equal(t, "6001", failed.Attributes["record.error.line"])
			assert.Contains(t, failed.Attributes["record.error.message"], "/age")
			assert.Empty(t, rig.Drain(settings[1]))
		})
	}
}

func TestMistakesAreFoundBeforeAFlowRuns(t *testing.T) {
	rig := flowtest.New(t)
	for _, c := range []struct{ kind, properties, problem string }{
		{"UpdateRecord", "", "at least one property"},
		{"UpdateRecord", `"/a[": x`, `the name of property "/a["`},
		{"UpdateRecord", "Replacement Value Strategy: record-path-value, /a: nope(/b)", "nope"},
		{"PartitionRecord", "", "at least one property"},
		{"PartitionRecord", `part: "/a["`, `property "part"`},
		{"LookupRecord", "Lookup Service: cities, zip: /zip", `needs a property named "key"`},
		{"LookupRecord", `Lookup Service: cities, key: /zip, Result RecordPath: "/a["`, `property "Result RecordPath"`},
		{"ValidateRecord", "Schema Access Strategy: schema-text-property, Schema Text: oops", `property "Schema Text"`},
		{"ValidateRecord", "Schema Version: 2", "Schema Version"},
		{"MergeRecord", "Minimum Number of Records: 1001", "is above the Maximum Number of Records"},
		{"SplitRecord", "Records Per Split: 0", "Records Per Split"},
	} {
		assert.ErrorContains(t, rig.Problems(step(c.kind, jsonToLines+c.properties, processors[c.kind][1:]...)), c.problem, c.properties)
	}
}

func TestEveryProcessorTakesAvroAndXML(t *testing.T) {
	const formats = `  - {name: avroIn, type: AvroReader}
  - {name: avroOut, type: AvroRecordSetWriter}
  - {name: xmlIn, type: XMLReader, properties: {Expect Records as Array: true}}
  - {name: xmlOut, type: XMLRecordSetWriter, properties: {Name of Root Tag: all, Name of Record Tag: one}}
`
	const content = `{"name":"北京","zip":"00501","n":1}` + "\n" + `{"name":"b","zip":"10001","n":2}`
	for _, format := range []string{"avro", "xml"} {
		reader, writer := "Record Reader: "+format+"In, ", "Record Writer: "+format+"Out, "
		pass := func(kind, properties, content string, relationships ...string) string {
			return start(t, step(kind, properties, relationships...)+formats, content).Receive(relationships[0], 1)[0].Content
		}
		encoded := pass("ConvertRecord", "Record Reader: json, "+writer, content, "success")
		for kind, settings := range processors {
			encoded = pass(kind, reader+writer+settings[0], encoded, settings[1:]...)
		}
		assert.Equal(t, content, pass("ConvertRecord", reader+"Record Writer: lines", encoded, "success"), format)
	}
}
