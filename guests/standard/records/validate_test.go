package records_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const againstPeople = "Schema Access Strategy: schema-text-property, Schema Text: '" + people + "', Validation Details Attribute Name: why, "

func TestValidateIsStrictByDefault(t *testing.T) {
	lines := []string{`{"name":"a","age":1,"extra":true}`, `{"name":"b","age":"2"}`, `{"age":3000000000}`, `{"name":"d","age":4,"note":null}`}
	rig := start(t, step("ValidateRecord", jsonToLines+againstPeople, "valid", "invalid"), strings.Join(lines, "\n"))
	receive(t, rig, "valid", lines[0]+"\n"+lines[3])
	bad := receive(t, rig, "invalid", lines[1]+"\n"+lines[2])[0]
	assert.Equal(t, `line 2: field /age: "2" is of the type string, not int; `+
		`line 3: field /name has no value, and field /age: "3000000000" does not fit the type int`, bad.Attributes["why"])
}

func TestValidateCanAllowConversionsAndRefuseExtraFields(t *testing.T) {
	rig := start(t, step("ValidateRecord", "Record Reader: json, Record Writer: typedLines, Record Writer for Invalid Records: csvOut, "+againstPeople+
		"Strict Type Checking: false, Allow Extra Fields: false, Maximum Validation Details Length: 20", "valid", "invalid"),
		`{"name":"a","age":1,"extra":true} {"name":"b","age":"2"}`)
	receive(t, rig, "valid", `{"name":"b","age":2,"note":null}`)
	assert.Equal(t, "line 1: field /extra", receive(t, rig, "invalid", "name,age,extra\na,1,true")[0].Attributes["why"])
}

func TestValidateCSVByTheReadersSchema(t *testing.T) {
	const content = "name,age,note\na,1,\n42,2,true\nc,old,\nd,,\ne,007,"
	rig := start(t, step("ValidateRecord", "Record Reader: typedCSV, Record Writer: lines", "valid", "invalid"), content)
	receive(t, rig, "valid", `{"name":"a","age":1,"note":null}`+"\n"+`{"name":"42","age":2,"note":"true"}`+"\n"+`{"name":"e","age":7,"note":null}`)
	receive(t, rig, "invalid", `{"name":"c","age":"old","note":null}`+"\n"+`{"name":"d","age":null,"note":null}`)

	rig = start(t, step("ValidateRecord", "Record Reader: typedCSV, Record Writer: lines, Force Types From Reader Schema: true", "valid", "invalid"), content)
	assert.Equal(t, "4", receive(t, rig, "failure", content)[0].Attributes["record.error.line"])
}

func TestValidateLooksInsideNestedValues(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"items","type":{"type":"array","items":` +
		`{"type":"record","name":"item","fields":[{"name":"v","type":["int","boolean"]},{"name":"d","type":"int","default":1}]}}}]}`
	rig := start(t, step("ValidateRecord", jsonToLines+"Schema Access Strategy: schema-text-property, Validation Details Attribute Name: why", "valid", "invalid"))
	rig.Send("in", `{"items":[{"v":1},{"v":true}]} {"items":[{"v":1},{"v":"x"}]}`, "avro.schema", schema)
	receive(t, rig, "valid", `{"items":[{"v":1},{"v":true}]}`)
	assert.Contains(t, rig.Receive("invalid", 1)[0].Attributes["why"], "/items/1/v")

	rig.Send("in", "{}")
	assert.Contains(t, rig.Receive("failure", 1)[0].Attributes["record.error.message"], "Schema Text")
}

func TestOneBadCellLeavesTheRestOfItsColumnValid(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"code","type":"string"},{"name":"age","type":"int"},` +
		`{"name":"born","type":{"type":"int","logicalType":"date"}}]}`
	flow := step("ValidateRecord", "Record Reader: dated, Record Writer: lines, Schema Access Strategy: schema-text-property", "valid", "invalid")
	rig := start(t, flow+"  - {name: dated, type: CSVReader, properties: {Date Format: dd.MM.yyyy}}\n")
	rig.Send("in", "code,age,born\n1,30,31.12.1999\n2,old,31.12.1999\n3,40,never", "avro.schema", schema)
	assert.Contains(t, rig.Receive("valid", 1)[0].Content, `{"code":"1","age":30,"born":`)
	assert.Equal(t, "2", rig.Receive("invalid", 1)[0].Attributes["record.count"])
}

func TestForcedTypesKeepNestedExtraFields(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"in","type":{"type":"record","name":"i","fields":[{"name":"n","type":"int"}]}}]}`
	flow := step("ValidateRecord", "Record Reader: typed, Record Writer: lines, Force Types From Reader Schema: true", "valid", "invalid")
	rig := start(t, flow+"  - {name: typed, type: JsonTreeReader, properties: {Schema Access Strategy: schema-text-property}}\n")
	rig.Send("in", `{"in":{"n":"7","extra":1}}`, "avro.schema", schema)
	receive(t, rig, "valid", `{"in":{"n":7,"extra":1}}`)
}

func TestValidateByASchemaInARegistry(t *testing.T) {
	flow := step("ValidateRecord", jsonToLines+"Schema Access Strategy: schema-name, Schema Registry: registry", "valid", "invalid")
	rig := start(t, flow+"  - {name: registry, type: AvroSchemaRegistry, properties: {person: '"+people+"'}}\n")
	rig.Send("in", `{"name":"a","age":1} {"name":"b"}`, "schema.name", "person")
	receive(t, rig, "valid", `{"name":"a","age":1}`)
	receive(t, rig, "invalid", `{"name":"b"}`)
}
