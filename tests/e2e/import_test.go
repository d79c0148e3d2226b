package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/nifi"
)

const nifiTemplate = `<template encoding-version="1.3"><name>Rows to JSON</name><snippet>
<inputPorts><id>1</id><name>in</name></inputPorts>
<outputPorts><id>2</id><name>out</name></outputPorts>
<controllerServices><id>3</id><name>csv</name><state>DISABLED</state><type>org.apache.nifi.csv.CSVReader</type></controllerServices>
<controllerServices><id>4</id><name>json</name><state>DISABLED</state><type>org.apache.nifi.json.JsonRecordSetWriter</type>
  <properties><entry><key>schema-protocol-version</key><value>1</value></entry></properties></controllerServices>
<processors><id>5</id><name>convert</name><type>org.apache.nifi.processors.standard.ConvertRecord</type>
  <config><properties>
    <entry><key>record-reader</key><value>3</value></entry><entry><key>record-writer</key><value>4</value></entry>
  </properties></config>
  <relationships><autoTerminate>true</autoTerminate><name>failure</name></relationships></processors>
<connections><id>6</id><source><id>1</id></source><destination><id>5</id></destination></connections>
<connections><id>7</id><source><id>5</id></source><destination><id>2</id></destination><selectedRelationships>success</selectedRelationships></connections>
</snippet></template>`

func TestNiFiFilesRunAsTheyAre(t *testing.T) {
	// NiFi's default escape character makes this one value.
	const rows, records = "a\nx\\,y\n", `[{"a":"x,y"}]`
	sh := newShell(t)
	sh.write("rows.xml", nifiTemplate)
	sh.write("rows.csv", rows)
	assert.Contains(t, sh.weir("run", "rows.xml", "--until-idle", "--send", "in=rows.csv", "--receive", "out"), records)
	assert.Contains(t, sh.weir("export", "rows.xml"), `"type": "org.apache.nifi.csv.CSVReader"`)

	s := sh.serve()
	assert.Contains(t, sh.weir("flow", "deploy", "rows.xml", "--start"), "Rows-to-JSON is at revision 1 and running")
	s.send("Rows-to-JSON", rows)
	assert.Contains(t, s.receive("Rows-to-JSON"), records)
	assert.Contains(t, sh.weir("flow", "get", "Rows-to-JSON"), "Record Reader: csv")

	sh.write("rows.xml", strings.Replace(nifiTemplate, "ConvertRecord", "ExecuteStreamCommand", 1))
	for _, command := range [][]string{{"validate"}, {"run"}, {"flow", "deploy"}} {
		assert.Regexp(t, "rows.xml:7: convert: .*`weir new`", sh.fails(append(command, "rows.xml")...))
	}
	assert.Contains(t, sh.weir("import", "rows.xml", "--report", "report.json"), "record-reader: 3")
	var report nifi.Report
	require.NoError(t, json.Unmarshal([]byte(sh.read("report.json")), &report))
	require.Len(t, report.UnsupportedTypes, 1)
	assert.Equal(t, []string{"convert"}, report.UnsupportedTypes[0].Components)
}
