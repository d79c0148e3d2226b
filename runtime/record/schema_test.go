package record_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

func schema(t *testing.T, text string) *record.Schema {
	t.Helper()
	parsed, err := avro.ParseSchema(text)
	require.NoError(t, err)
	return parsed
}

func TestCoercion(t *testing.T) {
	const (
		money     = `{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`
		date      = `{"type":"int","logicalType":"date"}`
		timestamp = `{"type":"long","logicalType":"timestamp-millis"}`
		point     = `{"type":"record","name":"p","fields":[{"name":"x","type":"int","aliases":["X"]},{"name":"y","type":"int","default":7}]}`
	)
	for _, c := range []struct{ given, to, want, failure string }{
		{given: `" +007 "`, to: `"int"`, want: `7`},
		{given: `2.0`, to: `"int"`, want: `2`},
		{given: `1e3`, to: `"long"`, want: `1000`},
		{given: `""`, to: `"int"`, want: `null`},
		{given: `-9223372036854775808`, to: `"long"`, want: `-9223372036854775808`},
		{given: `2.5`, to: `"int"`, failure: `"2.5" does not fit the type int`},
		{given: `2147483648`, to: `"int"`, failure: "does not fit"},
		{given: `9223372036854775808`, to: `"long"`, failure: "does not fit"},
		{given: `1e999999999`, to: `"long"`, failure: "does not fit"},
		{given: `"1.10"`, to: `"double"`, want: `1.10`},
		{given: `".5"`, to: `"double"`, want: `0.5`},
		{given: `"0x10"`, to: `"double"`, failure: "does not fit"},
		{given: `1e60`, to: `"float"`, failure: "does not fit"},
		{given: `1.2300`, to: money, want: `1.23`},
		{given: `15e-1`, to: money, want: `1.5`},
		{given: `1.234`, to: money, failure: "decimal(5, 2)"},
		{given: `1000`, to: money, failure: "decimal(5, 2)"},
		{given: `"TRUE"`, to: `"boolean"`, want: `true`},
		{given: `"yes"`, to: `"boolean"`, failure: "does not fit"},
		{given: `1.50`, to: `"string"`, want: `"1.50"`},
		{given: `{"a": 1}`, to: `"string"`, want: `"{\"a\":1}"`},
		{given: `[104,-1]`, to: `"bytes"`, want: `[104,-1]`},
		{given: `"abc"`, to: `{"type":"fixed","name":"f","size":2}`, failure: "does not fit"},
		{given: `"c"`, to: `{"type":"enum","name":"e","symbols":["a","b"]}`, failure: `is not one of "a, b"`},
		{given: `"x"`, to: `{"type":"string","logicalType":"uuid"}`, failure: "does not fit"},
		{given: `"2024-02-29"`, to: date, want: `"2024-02-29"`},
		{given: `"01/02/2024"`, to: date, failure: `"Date Format"`},
		{given: `1700000000123`, to: timestamp, want: `1700000000123`},
		{given: `"12"`, to: `["int","string"]`, want: `"12"`},
		{given: `"12"`, to: `["null","boolean","int"]`, want: `12`},
		{given: `12`, to: `["string","double"]`, want: `12`},
		{given: `"x"`, to: `["null","boolean","int"]`, failure: "fits none of the types"},
		{given: `{"z":0,"X":"1"}`, to: point, want: `{"x":1,"y":7}`},
		{given: `{"x":1,"X":2}`, to: point, want: `{"x":1,"y":7}`},
		{given: `"[\"1\"]"`, to: `{"type":"array","items":"int"}`, want: `[1]`},
		{given: `{"k":[{"x":"a"}]}`, to: `{"type":"map","values":{"type":"array","items":` + point + `}}`, failure: "field /k/0/x: "},
		{given: `{"q":1}`, to: `[` + point + `,{"type":"record","name":"o","fields":[{"name":"q","type":"int"}]}]`, want: `{"q":1}`},
	} {
		got, err := record.Coerce(parse(t, c.given), schema(t, c.to))
		if c.failure != "" {
			assert.ErrorContains(t, err, c.failure, "%s to %s", c.given, c.to)
		} else if assert.NoError(t, err, "%s to %s", c.given, c.to) {
			assert.Equal(t, c.want, string(got.AppendJSON(nil)), "%s to %s", c.given, c.to)
		}
	}
}

func TestTimesAreWrittenByPatternOrAsReadOrInMilliseconds(t *testing.T) {
	american := record.Formats{Date: javatime.MustCompile("MM/dd/yyyy")}
	day := american.Recognize(record.String("02/29/2024"))
	assert.Equal(t, record.KindDate, day.Kind())
	assert.Equal(t, record.KindString, american.Recognize(record.String("02/30/2024")).Kind())
	assert.Equal(t, "02/29/2024", string(record.Formats{}.Append(nil, day)))
	assert.Equal(t, "29.02.24", string(record.Formats{Date: javatime.MustCompile("dd.MM.yy")}.Append(nil, day)))

	for want, at := range map[string]time.Time{"1500": time.UnixMilli(1500), "1.25": time.UnixMicro(1250), "-0.25": time.UnixMicro(-250)} {
		written := record.Timestamp(at).AppendJSON(nil)
		assert.Equal(t, want, string(written))
		back, err := record.Coerce(parse(t, want), &record.Schema{Type: record.TypeTimestamp})
		require.NoError(t, err)
		assert.True(t, at.Equal(back.Time()), want)
	}
}

func TestComputedFloats(t *testing.T) {
	v := record.Array(record.NewList(record.Float(1e10), record.Float32(0.1), record.Float(math.Inf(-1))))
	assert.Equal(t, `[10000000000.0,0.1,"-Infinity"]`, v.Text())
	style := record.JSONStyle{Scientific: true}
	assert.Equal(t, `[1.0E10,0.1,"-Infinity"]`, string(style.Append(nil, v, 0)))
}

func outline(s *record.Schema) string {
	var parts []string
	for _, option := range s.Options {
		parts = append(parts, outline(option))
	}
	for _, field := range s.Fields {
		parts = append(parts, field.Name+":"+outline(field.Schema))
	}
	switch s.Type {
	case record.TypeUnion:
		return strings.Replace(strings.Join(parts, "|"), "null|", "?", 1)
	case record.TypeRecord:
		return "{" + strings.Join(parts, " ") + "}"
	case record.TypeArray:
		return "[" + outline(s.Items) + "]"
	case record.TypeDecimal:
		return fmt.Sprintf("decimal(%d,%d)", s.Precision, s.Scale)
	}
	return s.Type.String()
}

func infer(t *testing.T, base *record.Schema, lines string) *record.Schema {
	t.Helper()
	var inference record.Inference
	inference.Extend(base)
	for _, r := range recordtest.Records(t, lines) {
		require.NoError(t, inference.Add(r))
	}
	return inference.Schema()
}

func TestInferredTypesHoldEveryValue(t *testing.T) {
	for values, want := range map[string]string{
		`1 -2147483648`:                  "?int",
		`1 9007199254740993`:             "?long",
		`1 2.5 0.30000000000000004`:      "?double",
		`0.5 9007199254740993`:           "?decimal(17,1)",
		`12345678901234567890.123456789`: "?decimal(29,9)",
		`100000000000000000000`:          "?decimal(21,0)",
		`1 "x" null`:                     "?int|string",
		`null`:                           "?string",
		`[] [true]`:                      "?[boolean]",
		`{"a":1} {"b":[1,null],"a":2}`:   "?{a:?int b:?[?int]}",
	} {
		got := infer(t, nil, `{"v":`+strings.ReplaceAll(values, " ", "}\n{\"v\":")+"}")
		assert.Equal(t, "{v:"+want+"}", outline(got), values)
		assert.True(t, got.Inferred)
	}
}

func TestRecordsFitTheirInferredSchemaUnaltered(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		var inference record.Inference
		var records []record.Value
		for range 3 {
			scalar := pick(random, "1", "2.50", "9007199254740993", `"007"`, `""`, "true", "null", "[]")
			text := pick(random, "%s", "[%s]", `[%s,"x"]`, `{"k":%s}`)
			records = append(records, parse(t, `{"v":`+fmt.Sprintf(text, scalar)+"}"))
			require.NoError(t, inference.Add(records[len(records)-1].Record()))
		}
		for _, r := range records {
			fitted, err := record.Coerce(r, inference.Schema())
			require.NoError(t, err, outline(inference.Schema()))
			require.Equal(t, r.Text(), fitted.Text(), outline(inference.Schema()))
		}
	}
}

func TestAnInheritedSchemaIsKeptWhereItStillFits(t *testing.T) {
	base := schema(t, `{"type":"record","name":"order","fields":[{"name":"id","type":"long"},{"name":"gone","type":"int"},
		{"name":"kind","type":{"type":"enum","name":"k","symbols":["a"]}},{"name":"n","type":"int"},{"name":"m","type":"int"}]}`)
	got := infer(t, base, `{"id":1,"kind":"a","n":1,"m":"x"}`+"\n"+`{"id":2,"kind":"a","n":5000000000,"late":true}`)
	assert.Equal(t, "{id:long kind:enum n:long m:?string late:?boolean}", outline(got))
	assert.Equal(t, "order", got.Name)
	assert.False(t, got.Inferred)
	assert.Same(t, base, infer(t, base, ""))
}

func TestInferenceRefusesEndlessFields(t *testing.T) {
	n := 0
	_, err := record.Infer(nil, func() (*record.Record, error) {
		n++
		r := &record.Record{}
		r.Append(fmt.Sprint(n), record.Null())
		return r, nil
	})
	assert.ErrorIs(t, err, record.ErrTooManyFields)
}
