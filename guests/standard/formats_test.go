package standard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

// relay is a flow that converts its input through pairs of a reader and a writer.
func relay(pairs ...[2]string) string {
	var services, processors, connections strings.Builder
	from := "in"
	for i, pair := range pairs {
		fmt.Fprintf(&services, "  - {name: r%d, type: %s}\n  - {name: w%[1]d, type: %[3]s}\n", i, pair[0], pair[1])
		fmt.Fprintf(&processors, "  - {name: p%d, type: ConvertRecord, properties: {Record Reader: r%[1]d, Record Writer: w%[1]d}}\n", i)
		fmt.Fprintf(&connections, "  - {from: %s, to: p%d}\n  - {from: p%[2]d, relationships: [failure], to: failure}\n", from, i)
		from = fmt.Sprintf("p%d, relationships: [success]", i)
	}
	return fmt.Sprintf("name: test\ninputPorts: [{name: in}]\noutputPorts: [{name: success}, {name: failure}]\n"+
		"services:\n%sprocessors:\n%sconnections:\n%s  - {from: %s, to: success}\n", &services, &processors, &connections, from)
}

const (
	xmlReader = "XMLReader, properties: {Expect Records as Array: true}"
	xmlWriter = "XMLRecordSetWriter, properties: {Name of Root Tag: all}"
)

func TestValuesSurviveEveryFormat(t *testing.T) {
	rig := flowtest.New(t)
	const table = "zip,qty,n,id,名\n00501,1,12345678901234567890.123456789,9007199254740993,北京\n10001,,0.000000001,-1,Ann\n"
	run(rig, relay(
		[2]string{"CSVReader", "AvroRecordSetWriter"}, [2]string{"AvroReader", xmlWriter},
		[2]string{xmlReader, "JsonRecordSetWriter"}, [2]string{"JsonTreeReader", "CSVRecordSetWriter"},
	), file(table), file("\uFEFFOrders;;;;\r\n;;;;\r\n"+strings.NewReplacer(",", ";", "\n", "\r\n\r\n").Replace(table)))
	requireReceived(t, rig, "success", table, table)
}

func TestEachReaderSendsMalformedInputToFailureWithItsLine(t *testing.T) {
	for reader, content := range map[string]string{
		"CSVReader":                            "a,b\n1,2\n3,4,5\n",
		"JsonTreeReader":                       "{}\n{}\n{a}\n",
		"JsonPathReader, properties: {a: $.a}": "[{},\n{},\n{a}]",
		xmlReader:                              "<all>\n<r/>\n<r></x></all>",
	} {
		rig := flowtest.New(t)
		run(rig, relay([2]string{reader, "JsonRecordSetWriter"}), file(content))
		assert.Equal(t, []string{"3"}, flowtest.Values(requireReceived(t, rig, "failure", content), "record.error.line"), reader)
	}
}

func TestFreeFormTextSeesFieldsAndAttributes(t *testing.T) {
	rig := flowtest.New(t)
	run(rig, relay([2]string{"CSVReader", `FreeFormTextRecordSetWriter, properties: {Text: "${shop}: ${qty:plus(1)} ${item}"}`}),
		file("qty,item\n1,tea\n2,茶\n", "shop", "north", "item", "hidden"))
	requireReceived(t, rig, "success", "north: 2 tea\nnorth: 3 茶\n")
}

func TestConvertAvroToJSON(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"n","type":"int"}]}`
	const marker = "0123456789abcdef"
	container := "Obj\x01\x02\x16avro.schema\x82\x01" + schema + "\x00" + marker
	none, one, two := file(container), file(container+"\x02\x02\x02"+marker), file(container+"\x04\x04\x02\x04"+marker)
	for properties, want := range map[string][]string{
		"":                             {`[]`, `{"n":1}`, `[{"n":1},{"n":2}]`},
		"Wrap Single Record: true":     {`[]`, `[{"n":1}]`, `[{"n":1},{"n":2}]`},
		"JSON container options: none": {``, `{"n":1}`, `{"n":1}` + "\n" + `{"n":2}`},
	} {
		rig := flowtest.New(t)
		run(rig, step("ConvertAvroToJSON", properties, "success", "failure"), none, one, two)
		assert.Equal(t, []string{"0", "1", "2"}, flowtest.Values(requireReceived(t, rig, "success", want...), "record.count"))
	}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("ConvertAvroToJSON", "Avro schema: '"+schema+"'", "success", "failure"), file("\x02\x04\x80"), file("\x06"))
		requireReceived(t, rig, "success", `{"n":3}`)
		assert.Contains(t, requireReceived(t, rig, "failure", "\x02\x04\x80")[0].Attributes["record.error.message"], "record 3: ")
	})
}
