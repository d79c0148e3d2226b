package records_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

const (
	people = `{"type":"record","name":"person","fields":[{"name":"name","type":"string"},{"name":"age","type":"int"},` +
		`{"name":"note","type":["null","string"]}]}`

	services = `
services:
  - {name: csv, type: CSVReader}
  - {name: json, type: JsonTreeReader}
  - {name: csvOut, type: CSVRecordSetWriter}
  - {name: array, type: JsonRecordSetWriter}
  - {name: lines, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
  - {name: typedCSV, type: CSVReader, properties: {Schema Access Strategy: schema-text-property, Treat First Line as Header: true, Schema Text: '` + people + `'}}
  - {name: typedLines, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline, Schema Access Strategy: schema-text-property, Schema Text: '` + people + `'}}
  - {name: cities, type: SimpleKeyValueLookupService, properties: {"00501": Holtsville, "10001": New York}}
`
	jsonToLines = "Record Reader: json, Record Writer: lines, "
	csvToLines  = "Record Reader: csv, Record Writer: lines, "
)

// step is a flow of the one processor "p", fed from the port "in", with an
// output port for failure and for each given relationship.
func step(kind, properties string, relationships ...string) string {
	ports, connections := "{name: failure}", "\n  - {from: in, to: p}\n  - {from: p, relationships: [failure], to: failure}"
	for _, name := range relationships {
		ports += ", {name: " + name + "}"
		connections += fmt.Sprintf("\n  - {from: p, relationships: [%s], to: %[1]s, backPressure: {count: 0}}", name)
	}
	return fmt.Sprintf("name: test\nprocessors: [{name: p, type: %s, properties: {%s}}]\ninputPorts: [{name: in}]\noutputPorts: [%s]\nconnections:%s%s",
		kind, properties, ports, connections, services)
}

// start runs a flow, and sends it contents that arrive together.
func start(t *testing.T, flow string, contents ...string) *flowtest.Rig {
	t.Helper()
	return startWith(flowtest.New(t), flow, contents...)
}

func startWith(rig *flowtest.Rig, flow string, contents ...string) *flowtest.Rig {
	rig.Deploy(flow)
	rig.Start()
	var files []flowtest.File
	for _, content := range contents {
		files = append(files, flowtest.File{Content: content})
	}
	if len(files) > 0 {
		rig.SendAll("in", files...)
	}
	return rig
}

// receive ignores the newline at the end of each content.
func receive(t *testing.T, rig *flowtest.Rig, port string, contents ...string) []flowtest.File {
	t.Helper()
	files := rig.Receive(port, len(contents))
	for i, file := range files {
		require.Equal(t, contents[i], strings.TrimSuffix(file.Content, "\n"), "FlowFile %d", i)
	}
	return files
}

// numbered gives a line for each number from first, of a format with one %d.
func numbered(format string, first, count int) string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, first+i)
	}
	return strings.Join(lines, "\n")
}
