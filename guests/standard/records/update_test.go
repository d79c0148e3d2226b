package records_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUpdate(t *testing.T) {
	const byPath = "Replacement Value Strategy: record-path-value, "
	for name, c := range map[string]struct{ properties, in, out string }{
		"literals keep the type that they fit": {
			`/a: "5", /b: "007", /c: "5", /d: "false", /new/deep: x`,
			`{"a":1,"b":2,"c":"x","d":true}`, `{"a":5,"b":"007","c":"5","d":false,"new":{"deep":"x"}}`,
		},
		"expressions see the field": {
			`/n: "${field.value:plus(1)}", "/tags[*]": "${field.value:toUpper()}", /s: "${field.name} ${field.type} ${field.value:isNull()} ${record.index}"`,
			`{"n":9007199254740993,"tags":["a","b"]}`, `{"n":9007199254740994,"tags":["A","B"],"s":"s STRING true 1"}`,
		},
		"a gap among numbers stays null": {`/n: "${field.value:plus(1)}"`, `{"n":null} {"n":1}`, `{"n":null}` + "\n" + `{"n":2}`},
		"several of one name make an array": {
			byPath + `/all: "/l[*]/k"`, `{"l":[{"k":1},{"k":2}]}`, `{"l":[{"k":1},{"k":2}],"all":[1,2]}`,
		},
		"a filter limits the change": {
			`"/items[*][./price > 5]/dear": yes`,
			`{"items":[{"price":1},{"price":9}]}`, `{"items":[{"price":1},{"price":9,"dear":"yes"}]}`,
		},
		"paths apply in order": {
			byPath + `/full: "concat(/first, ' ', /last)", /copy: /full, /gone: /absent`,
			`{"first":"A","last":"B","gone":1}`, `{"first":"A","last":"B","gone":null,"full":"A B","copy":"A B"}`,
		},
		"a relative path starts at the field": {
			byPath + `"/items[*]/to": ../from`, `{"items":[{"from":1},{"from":2}]}`, `{"items":[{"from":1,"to":1},{"from":2,"to":2}]}`,
		},
		"a field with fractions has no integers": {
			byPath + `/a: "divide(/p, 8)", /b: "divide(/n, 2)", /c: "divide(add(/p, 1), 2)", /d: "anchored(/l, divide(/p, 2))"`,
			`{"p":100,"n":7,"l":[{"p":1}]} {"p":0.5,"n":1,"l":[{"p":0.5}]}`,
			`{"p":100,"n":7,"l":[{"p":1}],"a":12.5,"b":3,"c":50.5,"d":0.5}` + "\n" + `{"p":0.5,"n":1,"l":[{"p":0.5}],"a":0.0625,"b":0,"c":0.75,"d":0.25}`,
		},
		"empty text is a value": {`/a: ""`, `{"a":"x"}`, `{"a":""}`},
		"a copy is independent": {byPath + "/b: /a, /b/x: /n", `{"a":{"x":1},"n":2}`, `{"a":{"x":1},"n":2,"b":{"x":2}}`},
		"a record holds itself": {byPath + "/a: /", `{"a":1}`, `{"a":{"a":1}}`},
		"the root is replaced":  {byPath + "/: /inner", `{"inner":{"a":1},"b":2}`, `{"a":1}`},
		"several make a record": {byPath + "/all: /inner/*", `{"inner":{"a":1,"b":2}}`, `{"inner":{"a":1,"b":2},"all":{"a":1,"b":2}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			receive(t, start(t, step("UpdateRecord", jsonToLines+c.properties, "success"), c.in), "success", c.out)
		})
	}
}

func TestUpdateCountsRecordsAcrossBatchesAndAddsAColumn(t *testing.T) {
	rig := start(t, step("UpdateRecord", `Record Reader: csv, Record Writer: csvOut, /row: "${record.index}"`, "success"), "a\n"+strings.Repeat("x\n", 3000))
	receive(t, rig, "success", "a,row\n"+numbered("x,%d", 1, 3000))
}

func TestAFieldThatOnlyALateRecordGetsIsWritten(t *testing.T) {
	const count = 30_000
	rig := start(t, step("UpdateRecord", `Record Reader: csv, Record Writer: csvOut, "/id[. = 30000]/../last": yes`, "success"), "id\n"+numbered("%d", 1, count))
	receive(t, rig, "success", "id,last\n"+numbered("%d,", 1, count)+"yes")
}

func TestUpdateNamesTheLineOfAFailedExpression(t *testing.T) {
	const content = "n\n1\n0\n"
	rig := start(t, step("UpdateRecord", csvToLines+`/n: "${literal(1):divide(${field.value})}"`, "success"), content)
	assert.Equal(t, "3", rig.Receive("failure", 1)[0].Attributes["record.error.line"])
}
