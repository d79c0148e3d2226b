package json_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/json"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

type properties = recordtest.Properties

const person = `{"type":"record","name":"person","fields":[{"name":"id","type":"int"},{"name":"name","type":["null","string"]}]}`

func reader(t testing.TB, p properties) *recordtest.Rig {
	return recordtest.New(t, json.Reader(avro.Syntax), p)
}
func writer(t testing.TB, p properties) *recordtest.Rig {
	return recordtest.New(t, json.Writer(avro.Syntax), p)
}

func read(t *testing.T, p properties, content string) string {
	t.Helper()
	got, err := reader(t, p).Read(content)
	require.NoError(t, err, content)
	return got
}

func write(t *testing.T, p properties, lines string) string {
	t.Helper()
	got, _, err := writer(t, p).Write(nil, recordtest.Records(t, lines)...)
	require.NoError(t, err)
	return got
}

func TestEveryArrangementGivesTheSameRecords(t *testing.T) {
	const a, b = `{"id":1,"city":"北京"}`, `{"id":2}`
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(a + b)
	require.NoError(t, err)
	for _, content := range []string{
		"[" + a + "," + b + "]", a + "\n" + b + "\n", "\r\n" + a + "\r\n\r\n" + b, a + b, "[" + a + "][]\n[" + b + "]",
		"\uFEFF" + a + b, utf16, "[\n  {\n    \"id\": 1,\n    \"city\": \"北京\"\n  },\n  { \"id\" : 2 }\n]\n",
	} {
		assert.Equal(t, a+"\n"+b, read(t, nil, content))
	}
	assert.Empty(t, read(t, nil, " \n"))
	assert.Empty(t, read(t, nil, "[ ]"))
}

func TestEveryDigitSurvives(t *testing.T) {
	const line = `{"n":12345678901234567890.123456789,"id":9007199254740993}`
	source, err := reader(t, nil).Open(line)
	require.NoError(t, err)
	r, err := source.Next()
	require.NoError(t, err)
	r.Set("seen", record.Bool(true))
	got, summary, err := writer(t, properties{"Schema Write Strategy": "full-schema-attribute"}).Write(source.Schema, r)
	require.NoError(t, err)
	assert.Equal(t, `[{"n":12345678901234567890.123456789,"id":9007199254740993,"seen":true}]`, got)
	assert.Equal(t, "application/json", summary.MIMEType)

	passedOn := properties{"Schema Access Strategy": "schema-text-property", "Schema Text": summary.Attributes["avro.schema"]}
	assert.Equal(t, got, "["+read(t, passedOn, got)+"]")
}

func TestAMistakeIsReportedWithItsLine(t *testing.T) {
	many := strings.Repeat(`{"id":1,"note":"enough to fill several windows"}`+"\n", 10000)
	for content, want := range map[string]string{
		"{}\n{\"a\":\n tru}":      "line 3: expected a value",
		"{}\n{\"a\":1\n":          "line 2: the JSON ends too soon",
		"[{},\n{}":                "line 2: the JSON ends too soon",
		"[{},\n]":                 "line 2: expected a value",
		"// note\n{}":             `set the property "Parsing Strategy" to LENIENT`,
		"[{}\n{}]":                "line 2: expected a comma",
		"{},\n{}":                 "line 1: expected a value",
		"[{},\n1]":                `line 2: a record must be a JSON object, but this is "1"`,
		"[[{}]]":                  "line 1: a record must be a JSON object",
		"null\n":                  "line 1: a record must be a JSON object",
		`{"zip":00501}`:           "line 1: expected a number without leading zeros",
		"{\"a\":\"caf\xe9\"}":     "line 1: the text is not UTF-8",
		"{\"a\":\"open\n{}":       "line 1: a string has",
		many + "{\"id\":}\n{}":    "line 10001: expected a value",
		strings.Repeat("[", 2000): "nested deeper than the limit",
	} {
		_, err := reader(t, nil).Read(content)
		assert.ErrorContains(t, err, want)
	}
}

func TestRecordsLargerThanTheWindowUpToTheLimit(t *testing.T) {
	large := `{"text":"` + strings.Repeat("北\\n", 1<<18) + `"}`
	rig := reader(t, nil)
	got, err := rig.Read("{}\n" + large + "\n{}")
	require.NoError(t, err)
	assert.True(t, got == "{}\n"+large+"\n{}")
	assert.Greater(t, rig.Checkpoints, 3)

	_, err = rig.Read("{}\n{\"text\":\"" + strings.Repeat("x", record.MaxBytes+100) + `"}`)
	require.ErrorIs(t, err, record.ErrTooLarge)
	assert.ErrorContains(t, err, "line 2")

	_, err = reader(t, properties{"Max String Length": "4 B"}).Read(`{"a":"1234"}` + "\n" + `{"a":[{"b":"12345"}]}`)
	assert.ErrorContains(t, err, `line 2: a string is longer than the property "Max String Length"`)
}

func TestStartingField(t *testing.T) {
	nested := properties{"Starting Field Strategy": "NESTED_FIELD", "Starting Field Name": "items"}
	for content, want := range map[string]string{
		`{"n":{"items":2},"page":{"items":[{"id":1},{"id":2}],"x":[{"items":[{"id":9}]}]},"z":"]"}`: `{"id":1}` + "\n" + `{"id":2}`,
		`{"items":{"id":1}}` + "\n" + `{"items":[{"id":2}]}`:                                        `{"id":1}` + "\n" + `{"id":2}`,
		`{"items":null}`: "",
		`{"items":[]}`:   "",
	} {
		assert.Equal(t, want, read(t, nested, content))
	}
	_, err := reader(t, nested).Read(`{"Items":[{}]}`)
	require.ErrorContains(t, err, `no field "items" holds records`)
	_, err = reader(t, nested).Read(`{"items":[{}],"a" 1}`)
	require.ErrorContains(t, err, "expected a colon")

	nested["Schema Access Strategy"], nested["Schema Application Strategy"] = "schema-text-property", "WHOLE_JSON"
	nested["Schema Text"] = `{"type":"record","name":"page","fields":[{"name":"items","type":{"type":"array","items":` + person + `}}]}`
	assert.Equal(t, `{"id":1,"name":null}`, read(t, nested, `{"items":[{"id":"1"}]}`))
}

func TestLenientParsing(t *testing.T) {
	const content = "// people\n[{id: +1, 'name': 'O\\'Neil \"Al\"', /* a\n*/ url: \"http://x/#y\\\\\", zip: 00501, l: [1,],}, # end\n]"
	const want = `{"id":1,"name":"O'Neil \"Al\"","url":"http://x/#y\\","zip":"00501","l":[1]}`
	assert.Equal(t, want, read(t, properties{"Parsing Strategy": "LENIENT"}, content))
	assert.Equal(t, want, read(t, properties{"Allow Comments": "true"}, content))
	_, err := reader(t, nil).Read(content)
	require.ErrorContains(t, err, "line 1")
	_, err = reader(t, properties{"Parsing Strategy": "LENIENT"}).Read(content + "\n{a: b}")
	assert.ErrorContains(t, err, "line 5")
}

type registry map[string]*record.Schema

func (r registry) Schema(name string) (*record.Schema, error) { return r[name], nil }

func TestDeclaredSchemas(t *testing.T) {
	schema, err := avro.ParseSchema(person)
	require.NoError(t, err)
	for _, strategy := range []string{"schema-text-property", "schema-name"} {
		rig := reader(t, properties{"Schema Access Strategy": strategy})
		_, err := rig.Read("{}")
		require.ErrorContains(t, err, "is empty")

		rig.Attributes = expr.Attributes{"avro.schema": person, "schema.name": "people"}
		rig.Services["Schema Registry"] = registry{"people": schema}
		got, err := rig.Read(`{"name":5,"other":0,"id":"7"}` + "\n\n" + `{"id":"x"}`)
		assert.Equal(t, `{"id":7,"name":"5"}`, got)
		require.EqualError(t, err, `line 3: field /id: "x" does not fit the type int`)

		unchecked, err := rig.Enable().(record.ReaderService).OpenReader(rig, rig.Add(`{"id":"x"}`), record.ReadOptions{Unchecked: true})
		require.NoError(t, err)
		t.Cleanup(unchecked.Close)
		r, err := unchecked.Next()
		require.NoError(t, err)
		assert.Equal(t, `{"id":"x"}`, record.Nested(r).Text())
	}

	rig := writer(t, properties{"Schema Access Strategy": "schema-name", "Schema Name": "people", "Schema Write Strategy": "schema-name"})
	rig.Services["Schema Registry"] = registry{"people": schema}
	got, summary, err := rig.Write(nil, recordtest.Records(t, `{"other":0,"id":"7"}`)...)
	require.NoError(t, err)
	assert.Equal(t, `[{"id":7,"name":null}]`, got)
	assert.Equal(t, record.Summary{Count: 1, MIMEType: "application/json", Attributes: map[string]string{"schema.name": "people"}}, summary)
}

func TestDatesChangeTheirPatternOnlyIfTheWriterHasOne(t *testing.T) {
	source, err := reader(t, properties{"Date Format": "MM/dd/yyyy"}).Open(`{"in":["02/29/2024","soon"]}`)
	require.NoError(t, err)
	r, err := source.Next()
	require.NoError(t, err)
	for pattern, want := range map[string]string{"": "02/29/2024", "yyyy-MM-dd": "2024-02-29"} {
		got, _, err := writer(t, properties{"Date Format": pattern}).Write(nil, r)
		require.NoError(t, err)
		assert.Equal(t, `[{"in":["`+want+`","soon"]}]`, got)
	}
}

func TestWriterProperties(t *testing.T) {
	const lines = `{"id":1,"name":null}` + "\n" + `{"id":2}`
	assert.Equal(t, "[]", write(t, nil, ""))
	assert.Equal(t, lines, write(t, properties{"Output Grouping": "output-oneline"}, lines))
	assert.Equal(t, "[ {\n  \"a\" : [ 1 ],\n  \"b\" : { }\n} ]", write(t, properties{"Pretty Print JSON": "true"}, `{"a":[1],"b":{}}`))
	assert.Equal(t, `[{"a":"é"}]`, write(t, properties{"Serialized JSON Input Handling": "DISABLED"}, `{"a":"\u00e9"}`))
	assert.Equal(t, `[{"a":{"c":[null]}}]`, write(t, properties{"Suppress Null Values": "always-suppress"}, `{"a":{"b":null,"c":[null]}}`))
	for policy, want := range map[string]string{
		"never-suppress":   `[{"id":1,"name":null},{"id":2,"name":null}]`,
		"suppress-missing": `[{"id":1,"name":null},{"id":2}]`,
		"always-suppress":  `[{"id":1},{"id":2}]`,
	} {
		p := properties{"Suppress Null Values": policy, "Schema Access Strategy": "schema-text-property", "Schema Text": person}
		assert.Equal(t, want, write(t, p, lines))
	}
}

func TestCompression(t *testing.T) {
	for format, open := range map[string]func(io.Reader) (io.Reader, error){
		"gzip":          func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"zstd":          func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		"snappy framed": func(r io.Reader) (io.Reader, error) { return snappy.NewReader(r), nil },
	} {
		inflated, err := open(strings.NewReader(write(t, properties{"Compression Format": format}, `{"a":1}`)))
		require.NoError(t, err)
		var got bytes.Buffer
		_, err = got.ReadFrom(inflated)
		require.NoError(t, err)
		assert.Equal(t, `[{"a":1}]`, got.String())
	}
	assert.Contains(t, write(t, properties{"Compression Format": "gzip", "Compression Level": "0"}, `{"a":1}`), `[{"a":1}]`)
}

func TestMistakenPropertiesAreFoundAtValidation(t *testing.T) {
	for want, p := range map[string]properties{
		"Pretty Print JSON": {"Pretty Print JSON": "true", "Output Grouping": "output-oneline"},
		"Date Format":       {"Date Format": "yyyy-'"},
		"Schema Text":       {"Schema Access Strategy": "schema-text-property", "Schema Text": `"int"`},
	} {
		assert.ErrorContains(t, json.Writer(avro.Syntax).Validate(writer(t, p).Settings), want)
	}
}

func events(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `{"id":%d,"time":"2026-03-01T12:00:%02dZ","user":"user-%d","kind":"%s","price":%d.25,"quantity":%d,`+
			`"place":{"city":"Zürich","tags":["a","b"]},"note":"the quick brown fox jumps over the lazy dog, and over again"}`+"\n",
			1000000+i, i%60, i%977, []string{"view", "sale"}[i%2], i%500, i%9)
	}
	return text.String()
}

// enricher reads a record, adds a field and writes it, to nowhere.
func enricher(t testing.TB, content string) func() {
	rig := reader(t, nil)
	file, service := rig.Add(content), rig.Enable().(record.ReaderService)
	target, err := writer(t, properties{"Output Grouping": "output-oneline"}).Enable().(record.WriterService).OpenWriter(recordtest.Discarding{Call: rig}, 0, nil)
	require.NoError(t, err)
	t.Cleanup(target.Close)
	return recordtest.Stepper(t, service, rig, file, func(r *record.Record) error {
		quantity, _ := r.Get("quantity")
		r.Set("twice", record.Int(2*quantity.Int()))
		return target.Write(r)
	})
}

func TestNothingIsAllocatedForARecord(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(5000, enricher(t, events(6000))))
}

func BenchmarkReadChangeWrite(b *testing.B) {
	step := enricher(b, events(50000))
	for b.Loop() {
		step()
	}
}
