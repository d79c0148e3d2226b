package standard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
)

const order = `{"id": 12345678901234567890123, "price": 1.10, "city": "北京", "note": null, "items": [{"z": 1, "a": "x"}, "text", null]}`

func evaluateJSON(properties string) string {
	return step("EvaluateJsonPath", properties, "matched", "unmatched", "failure")
}

func splitJSON(properties string) string {
	return step("SplitJson", properties, "split", "original", "failure")
}

func rewriting(kind, properties string) string { return step(kind, properties, "success", "failure") }

func TestEvaluateJSONPathSetsAttributes(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, evaluateJSON(`Destination: flowfile-attribute, Path Not Found Behavior: warn, Max String Length: 10 B, `+
			`id: $.id, price: $.price, city: $.city, note: $.note, gone: $.gone, count: $.items.length()`),
			file(order, "gone", "old"), file(`{"id": 1, "price": [2]}`), file("{"), file(`{"other": "eleven long"}`))
		got := requireReceived(t, rig, "matched", order)[0].Attributes
		assert.Subset(t, got, map[string]string{"id": "12345678901234567890123", "price": "1.10", "city": "北京", "note": "", "gone": "", "count": "3"})
		assert.NotContains(t, rig.Receive("failure", 3)[0].Attributes, "id")
		for _, message := range []string{"lacks $.gone for the attribute gone", "$.price gives an array, not a scalar", "ends too soon", "limit of 10 characters"} {
			assert.Contains(t, rig.Logs(), message)
		}
	})
}

func TestEvaluateJSONPathSkipsAndReturnsJSON(t *testing.T) {
	rig := flowtest.New(t)
	run(rig, evaluateJSON(`Destination: flowfile-attribute, Path Not Found Behavior: skip, Return Type: json, `+
		`Null Value Representation: "the string 'null'", note: $.note, gone: $.gone, first: "$.items[0]", none: $..gone`), file(order, "gone", "old"))
	assert.Subset(t, rig.Receive("matched", 1)[0].Attributes, map[string]string{"note": "null", "gone": "old", "first": `{"z":1,"a":"x"}`, "none": "[]"})
}

func TestEvaluateJSONPathReplacesContent(t *testing.T) {
	rig := flowtest.New(t)
	run(rig, evaluateJSON("any: $.items"), file(order), file(`{"items": "a\nb"}`), file(`{"items": null}`), file("42"))
	requireReceived(t, rig, "matched", `[{"z":1,"a":"x"},"text",null]`, "a\nb", "")
	requireReceived(t, rig, "unmatched", "42")

	rig = flowtest.New(t)
	run(rig, evaluateJSON(`any: $.items, Return Type: scalar, Null Value Representation: "the string 'null'"`), file(order), file(`{"items": null}`))
	requireReceived(t, rig, "failure", order)
	requireReceived(t, rig, "matched", "null")
}

func TestSplitJSON(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, splitJSON(`JsonPath Expression: $.items, Null Value Representation: "the string 'null'"`),
			file(`{"items": [1, 2], `), file(`{"items": {}}`), file("{}"), file(order, "filename", "order.json"), file(`{"items": []}`))
		requireReceived(t, rig, "failure", `{"items": [1, 2], `, `{"items": {}}`, "{}")
		pieces := requireReceived(t, rig, "split", `{"z":1,"a":"x"}`, "text", "null")
		originals := requireReceived(t, rig, "original", order, `{"items": []}`)
		assert.Equal(t, []string{"0", "1", "2"}, flowtest.Values(pieces, "fragment.index"))
		assert.Equal(t, []string{"3", "0"}, flowtest.Values(originals, "fragment.count"))
		assert.NotContains(t, originals[0].Attributes, "segment.original.filename")
		assert.Len(t, originals[0].Attributes["fragment.identifier"], 36)
		assert.Subset(t, pieces[2].Attributes, map[string]string{
			"fragment.count": "3", "segment.original.filename": "order.json", "fragment.identifier": originals[0].Attributes["fragment.identifier"],
		})
		assert.Contains(t, rig.Logs(), "$.items gives an object, not an array")
	})
}

func TestFlattenJSON(t *testing.T) {
	for _, c := range [][3]string{
		{"", `{"a": {"b.c": 1.10, "d": [{"e": {"f": "北"}}]}}`, `{"a[\"b.c\"]":1.10,"a.d":[{"e.f":"北"}]}`},
		{`flatten-json-separator: "${by}", flatten-mode: dot notation, ignore-reserved-characters: true`, `{"a": {"b_c": [1]}}`, `{"a_b_c_0":1}`},
		{
			"flatten-json-return-type: unflatten, flatten-json-pretty-print-json: true, flatten-json-character-set: ISO-8859-1",
			"{\"a.\xe9\": [1, 2]}", "{\n  \"a\" : {\n    \"\xe9\" : [ 1, 2 ]\n  }\n}",
		},
	} {
		rig := flowtest.New(t)
		run(rig, rewriting("FlattenJson", c[0]), file(c[1], "by", "_"), file(`{"a": {"b": 1}`, "by", "_"))
		requireReceived(t, rig, "success", c[2])
		requireReceived(t, rig, "failure", `{"a": {"b": 1}`)
	}
}

func TestAttributesToJSON(t *testing.T) {
	input := file("body", "z", "北\"\n", "n1", ` {"b": [1.10, {}], "a": ":,\""} `, "filename", "f")
	for properties, want := range map[string]string{
		"Include Core Attributes: false": `{"n1":" {\"b\": [1.10, {}], \"a\": \":,\\\"\"} ","z":"北\"\n"}`,
		`Attributes List: "z, gone,z", attributes-to-json-regex: "file.*|z", Include Core Attributes: false`: `{"z":"北\"\n","gone":"","filename":"f"}`,
	} {
		rig := flowtest.New(t)
		run(rig, rewriting("AttributesToJSON", properties), input)
		assert.Equal(t, want, requireReceived(t, rig, "success", "body")[0].Attributes["JSONAttributes"])
	}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, rewriting("AttributesToJSON", `Attributes List: "gone,n1", Null Value: true, JSON Handling Strategy: NESTED, `+
			`Destination: flowfile-content, Pretty Print: true`), input, file("body", "n1", "[INFO]"))
		got := requireReceived(t, rig, "success", "{\n  \"gone\" : null,\n  \"n1\" : {\n    \"b\" : [ 1.10, { } ],\n    \"a\" : \":,\\\"\"\n  }\n}")
		assert.Equal(t, "application/json", got[0].Attributes["mime.type"])
		assert.NotContains(t, requireReceived(t, rig, "failure", "body")[0].Attributes, "mime.type")
		assert.Contains(t, rig.Logs(), "is not valid JSON")
	})
}

func TestAttributesToCSV(t *testing.T) {
	input := file("body", "z", "北\"\n", "a,b", "=1+1", "n", "-5", "filename", "f", "columns", `z, "a,b",gone`)
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, rewriting("AttributesToCSV", `attribute-list: "${columns}", attributes-regex: "n|filename", include-core-attributes: false, `+
			`null-value: true, include-schema: true, destination: flowfile-content`), input, file("body", "columns", `"z`))
		got := requireReceived(t, rig, "success", "z,\"a,b\",gone,n\n\"北\"\"\n\",'=1+1,null,-5")
		assert.Equal(t, "text/csv", got[0].Attributes["mime.type"])
		requireReceived(t, rig, "failure", "body")
	})
	rig := flowtest.New(t)
	run(rig, rewriting("AttributesToCSV", "Include Schema: true, Formula Guard: false"), file("body", "z", "=1+1", "a", "", "filename", "f"))
	got := requireReceived(t, rig, "success", "body")[0].Attributes
	assert.Equal(t, "a,z,path,filename,uuid", got["CSVSchema"])
	assert.Equal(t, ",=1+1,./,f,"+got["uuid"], got["CSVData"])
}

func TestWrongJSONSettingsAreNamed(t *testing.T) {
	rig := flowtest.New(t)
	for flow, want := range map[string]string{
		evaluateJSON("a: $.a, b: $.b"):                         "needs exactly one JSONPath",
		evaluateJSON(`city: "$.a["`):                           "city: invalid JSONPath",
		splitJSON("JsonPath Expression: $.a b"):                "JsonPath Expression: invalid JSONPath",
		rewriting("FlattenJson", "Separator: __"):              "must be one character",
		rewriting("AttributesToCSV", `Attribute List: 'a,"b'`): "Attribute List: a closing quote is missing",
	} {
		assert.Contains(t, rig.Problems(flow).Error(), want)
	}
}

func TestADocumentBeyondTheSessionsMemoryGoesToFailure(t *testing.T) {
	large := "[" + strings.Repeat(`{"a":1},`, 100_000) + "{}]"
	for _, processor := range [][]string{
		{"JoltTransformJSON", "Jolt Transform: jolt-transform-sort", "success", "failure"},
		{"ValidateJson", "JSON Schema: '{}'", "valid", "invalid", "failure"},
	} {
		rig := flowtest.New(t, flowtest.WithEngineLimits(engine.Limits{SessionBytes: 4 << 20}))
		run(rig, step(processor[0], processor[1], processor[2:]...), file("[1]"), file(large), file(large), file("[2]"))
		requireReceived(t, rig, processor[2], "[1]", "[2]")
		requireReceived(t, rig, "failure", large, large)
		require.Contains(t, rig.Logs(), "more memory than the 4 MiB that a session has; split the document")
		require.Zero(t, rig.Node("p").Failures)
	}
}
