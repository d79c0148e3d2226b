package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	jsonReader = "{name: reader, type: JsonTreeReader}"
	jsonWriter = "{name: writer, type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}"
	jsonLines  = jsonReader + ", " + jsonWriter
	csvLines   = "{name: reader, type: CSVReader}, {name: writer, type: CSVRecordSetWriter}"
)

func transformScript(source string) string {
	return `type: ScriptedTransformRecord, properties: {Record Reader: reader, Record Writer: writer, who: "${name}", Script Body: ` + quoted(source) + "}"
}

func TestResults(t *testing.T) {
	const one, two = `{"a":1,"b":{"c":[1]}}`, `{"a":2,"b":{"c":[]}}`
	rig := newRig(t)
	for script, want := range map[string]string{
		`record`:                                    one + two,
		`record.b = null`:                           `{"a":1,"b":null}{"a":2,"b":null}`,
		`record.b = {c: [7]} // note`:               `{"a":1,"b":{"c":[7]}}{"a":2,"b":{"c":[7]}}`,
		`delete record.b`:                           `{"a":1}{"a":2}`,
		`record.b.c.push(5); record`:                `{"a":1,"b":{"c":[1,5]}}{"a":2,"b":{"c":[5]}}`,
		`record.a > 1 ? record : null`:              two,
		`record.b.c.pop()`:                          `{"a":1,"b":{"c":[]}}` + two,
		`record.getValue("b").c?.reverse()`:         one + two,
		`record.b = new Map([["c", new Set([7])]])`: `{"a":1,"b":{"c":[7]}}{"a":2,"b":{"c":[7]}}`,
		`null`: ``,
		"if (record.a > 1) {\n null\n} else {\n record\n}":                      one,
		"if (record.a > 1) return null\nconst n = 5\nrecord.a += n\nrecord":     `{"a":6,"b":{"c":[1]}}`,
		`switch (record.a) { case 1: null; break; default: record }`:            two,
		`record.b.c.map(c => ({c}))`:                                            `{"c":1}`,
		`record.a > 1 ? [record, null, record] : []`:                            two + two,
		`({i: recordIndex, n: attributes.name, w: who.getValue()})`:             `{"i":0,"n":"Zoë","w":"Zoë"}{"i":1,"n":"Zoë","w":"Zoë"}`,
		`({k: Object.keys(record).join(), has: "a" in record, s: "" + record})`: `{"k":"a,b","has":true,"s":` + quoted(one) + `}{"k":"a,b","has":true,"s":` + quoted(two) + `}`,
		`if (record.a == 1) var x = 1; return {x: x ?? 0}`:                      `{"x":1}{"x":0}`,
		`record.setValue("b", record.getAsString("a") + record.getValue("z"))`:  `{"a":1,"b":"1null"}{"a":2,"b":"2null"}`,
	} {
		rig.Deploy(flowAround(transformScript(script), jsonLines))
		rig.Start()
		assert.Equal(t, want, strings.ReplaceAll(pass(rig, one+"\n"+two, "name", "Zoë").Content, "\n", ""), script)
	}
}

func TestValuesSurvive(t *testing.T) {
	const fields = `"n":12345678901234567890.123456789,"id":9007199254740993,"price":1.50,"2020":"北京","zip":"00501","none":null,"deep":{"x":[1.0,18446744073709551616]}`
	rig := newRig(t)
	for script, want := range map[string]string{
		`record.x = 1`:                                `{` + fields + `,"x":1}`,
		`JSON.stringify(record); record.x = 1`:        `{` + fields + `,"x":1}`,
		`record.x = [record.n, record.id + 1n]`:       `{` + fields + `,"x":[12345678901234567890.123456789,9007199254740994]}`,
		`record.x = JSON.parse("[9007199254740993]")`: `{` + fields + `,"x":[9007199254740993]}`,
		// JavaScript puts keys that are whole numbers first.
		`({...record, x: 1})`: `{"2020":"北京",` + strings.Replace(fields, `"2020":"北京",`, "", 1) + `,"x":1}`,
	} {
		rig.Deploy(flowAround(transformScript(script), jsonLines))
		rig.Start()
		assert.Equal(t, want, strings.TrimSpace(pass(rig, "{"+fields+"}").Content), script)
	}
}

func TestColumnsFollowTheScript(t *testing.T) {
	rig := newRig(t)
	for script, want := range map[string]string{
		`record.twice = record.qty * 2`:                  "qty,zip,price,twice\n1,00501,1.50,2\n,10001,2.00,0\n",
		`delete record.qty`:                              "zip,price\n00501,1.50\n10001,2.00\n",
		`record.qty = "some"`:                            "qty,zip,price\nsome,00501,1.50\nsome,10001,2.00\n",
		`if (recordIndex) record.late = true`:            "qty,zip,price,late\n1,00501,1.50,\n,10001,2.00,true\n",
		`return {code: record.zip, price: record.price}`: "code,price\n00501,1.50\n10001,2.00\n",
	} {
		rig.Deploy(flowAround(transformScript(script), csvLines))
		rig.Start()
		assert.Equal(t, want, pass(rig, "qty,zip,price\n1,00501,1.50\n,10001,2.00\n").Content, script)
	}
}

func TestManyBatchesWithARecordKeptAcrossThem(t *testing.T) {
	const count = 3000
	var in, want strings.Builder
	for n := range count {
		fmt.Fprintf(&in, `{"n":%d}`+"\n", n)
		if n > 0 {
			fmt.Fprintf(&want, `{"n":%d}`+"\n", n-1)
		}
	}
	rig := started(t, flowAround(transformScript(`const last = recordIndex ? globalThis.kept : null; globalThis.kept = record; last`), jsonLines))
	file := pass(rig, in.String())
	assert.Equal(t, strings.TrimSpace(want.String()), strings.TrimSpace(file.Content))
	assert.Equal(t, "2999", file.Attributes["record.count"])
	assert.Equal(t, "application/json", file.Attributes["mime.type"])
}

func TestAFailureHidesTheScriptsSecrets(t *testing.T) {
	script := strings.Replace(transformScript("throw new Error('not ' + who)"), "${name}", "hush-hush", 1)
	rig := started(t, flowAround(script+", sensitiveProperties: [who]", jsonLines))
	rig.Send("in", "{}")
	assert.Contains(t, rig.Receive("failure", 1)[0].Attributes["record.error.message"], "Error: not ******** (recordIndex 0)")
}

func TestAFailureSendsTheUntouchedInputOn(t *testing.T) {
	good := strings.Repeat(`{"a":{"b":1}}`+"\n", 2000)
	rig := newRig(t)
	for _, c := range []struct{ script, in, message, line string }{
		{"\nrecord.c = record.a.b", good + "{}", "Script Body, line 2: TypeError: cannot read property 'b' of undefined (recordIndex 2000)", ""},
		{"record.a.b > 0", good, "the result is a value of the type boolean", ""},
		{"[[record]]", good, "an array that holds a value of the type Array", ""},
		{"record", good + "{oops}", "line 2001: ", "2001"},
	} {
		rig.Deploy(flowAround(transformScript(c.script), jsonLines))
		rig.Start()
		rig.Send("in", c.in)
		file := rig.Receive("failure", 1)[0]
		assert.Len(t, file.Content, len(c.in))
		assert.Contains(t, file.Attributes["record.error.message"], c.message)
		assert.Equal(t, c.line, file.Attributes["record.error.line"])
	}
}
