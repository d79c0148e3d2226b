package avro_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

type properties = recordtest.Properties

func schemaOf(fields string) string { return `{"type":"record","name":"r","fields":[` + fields + `]}` }

func oneField(kind string) string { return schemaOf(`{"name":"a","type":` + kind + `}`) }

func declared(schema string) properties {
	return properties{"Schema Access Strategy": "schema-text-property", "Schema Text": schema}
}

func read(t testing.TB, p properties, content string) (string, error) {
	return recordtest.New(t, avro.Reader(), p).Read(content)
}

func write(t testing.TB, p properties, lines string) (string, error) {
	content, _, err := recordtest.New(t, avro.Writer(), p).Write(nil, recordtest.Records(t, lines)...)
	return content, err
}

func roundTrip(t *testing.T, p properties, lines string) string {
	t.Helper()
	content, err := write(t, p, lines)
	require.NoError(t, err)
	got, err := read(t, nil, content)
	require.NoError(t, err)
	return got
}

func long(n int) string { return string(binary.AppendVarint(nil, int64(n))) }

func sized(text string) string { return long(len(text)) + text }

const marker = "0123456789abcdef"

func header(schema, codec string) string {
	return "Obj\x01" + long(2) + sized("avro.schema") + sized(schema) + sized("avro.codec") + sized(codec) + long(0) + marker
}

func block(count int, data string) string { return long(count) + sized(data) + marker }

func TestEachTypeHasTheBytesOfTheSpecification(t *testing.T) {
	for _, c := range []struct{ kind, value, data string }{
		{`"boolean"`, `true`, "\x01"},
		{`"int"`, `-64`, "\x7f"},
		{`"long"`, `9007199254740993`, "\x82\x80\x80\x80\x80\x80\x80\x20"},
		{`"float"`, `0.1`, "\xcd\xcc\xcc\x3d"},
		{`"double"`, `1.5`, "\x00\x00\x00\x00\x00\x00\xf8\x3f"},
		{`"string"`, `"北"`, "\x06北"},
		{`"bytes"`, `[0,-1]`, "\x04\x00\xff"},
		{`{"type":"fixed","name":"f","size":2}`, `[1,2]`, "\x01\x02"},
		{`{"type":"enum","name":"e","symbols":["x","y"]}`, `"y"`, "\x02"},
		{`{"type":"array","items":"long"}`, `[3,27]`, "\x04\x06\x36\x00"},
		{`{"type":"map","values":"int"}`, `{"k":1}`, "\x02\x02k\x02\x00"},
		{`["null","string","int"]`, `7`, "\x04\x0e"},
		{`["null","r"]`, `{"a":null}`, "\x02\x00"},
		{`{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`, `-1.29`, "\x04\xff\x7f"},
		{`{"type":"bytes","logicalType":"decimal","precision":30}`, `18446744073709551616`, "\x12\x01\x00\x00\x00\x00\x00\x00\x00\x00"},
		{`{"type":"fixed","name":"f","size":3,"logicalType":"decimal","precision":4,"scale":3}`, `-0.001`, "\xff\xff\xff"},
		{`{"type":"int","logicalType":"date"}`, `86400000`, "\x02"},
		{`{"type":"long","logicalType":"timestamp-micros"}`, `-0.001`, "\x01"},
	} {
		p, line := declared(oneField(c.kind)), `{"a":`+c.value+`}`
		got, err := read(t, p, c.data)
		require.NoError(t, err, c.kind)
		assert.Equal(t, line, got)
		assert.Equal(t, line, roundTrip(t, p, line))
		p["Schema Write Strategy"] = "no-schema"
		got, err = write(t, p, line)
		require.NoError(t, err, c.kind)
		assert.Equal(t, c.data, got, c.kind)
	}
}

func TestEveryCodecKeepsEveryValue(t *testing.T) {
	lines := strings.Repeat(`{"z":12345678901234567890.123456789,"id":9007199254740993,"zip":"00501","城市":"北京","no":null,"in":{"a":[0.1]}}`+"\n", 2500)
	for _, codec := range []string{"NONE", "DEFLATE", "SNAPPY", "BZIP2", "XZ", "ZSTANDARD"} {
		assert.Equal(t, lines, roundTrip(t, properties{"Compression Format": codec}, lines)+"\n", codec)
	}
	assert.Empty(t, roundTrip(t, nil, ""))
}

func TestALateFieldOrTypeWidensTheSchema(t *testing.T) {
	early := strings.Repeat(`{"a":1}`+"\n", 1000)
	want := strings.Repeat(`{"a":1,"b":null}`+"\n", 1000) + `{"a":"x","b":2}`
	assert.Equal(t, want, roundTrip(t, properties{"Compression Format": "DEFLATE"}, early+`{"a":"x","b":2}`))

	inherited := func() (*record.Schema, error) { return avro.ParseSchema(oneField(`"int"`)) }
	content, summary, err := recordtest.New(t, avro.Writer(), properties{"Schema Write Strategy": "full-schema-attribute"}).
		Write(inherited, recordtest.Records(t, early+`{"a":"x","b":2}`)...)
	require.NoError(t, err)
	got, err := read(t, declared(summary.Attributes["avro.schema"]), content)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestNamesThatAvroForbidsAreReplaced(t *testing.T) {
	assert.Equal(t, `{"first_name_1":1,"first_name":2,"_1st":3}`, roundTrip(t, nil, `{"first name":1,"first_name":2,"1st":3}`))
}

func TestWhatDoesNotFitADeclaredSchemaIsRefused(t *testing.T) {
	for _, c := range []struct{ kind, value, want string }{
		{`"int"`, `2147483648`, "does not fit the type int"},
		{`"int"`, `null`, "it has no value"},
		{`"double"`, `9007199254740993`, "would be rounded"},
		{`{"type":"bytes","logicalType":"decimal","precision":4,"scale":1}`, `1.25`, "does not fit the type decimal(4, 1)"},
		{`{"type":"long","logicalType":"timestamp-millis"}`, `"2024-01-01T00:00:00.0001Z"`, "more precise"},
	} {
		_, err := write(t, declared(oneField(c.kind)), `{"a":`+c.value+`}`)
		require.ErrorContains(t, err, "field /a: ")
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAContainerIsFittedToTheReadersSchema(t *testing.T) {
	content := header(oneField(`"int"`), "null") + block(1, long(5))
	got, err := read(t, declared(schemaOf(`{"name":"new","type":"string","default":"x"},{"name":"b","aliases":["a"],"type":"long"}`)), content)
	require.NoError(t, err)
	assert.Equal(t, `{"new":"x","b":5}`, got)
	got, err = read(t, nil, header(`"string"`, "null")+block(1, sized("x")))
	require.NoError(t, err)
	assert.Equal(t, `{"value":"x"}`, got)
}

func TestDamageIsReportedWithTheRecordsNumber(t *testing.T) {
	good := header(oneField(`"string"`), "null") + block(2, sized("x")+sized("y"))
	for content, want := range map[string]string{
		good + block(1, sized("\xff")):           "record 3: field /a: a string is not UTF-8",
		good + block(2, sized("x")):              "record 4: field /a: the data ends too soon",
		good + block(1, sized("x")+"more"):       "a block has more data than its records",
		good[:len(good)-1] + "!":                 "record 1: a block does not end with the file's marker",
		good[:len(good)-3]:                       "record 1: the data ends too soon",
		header(oneField(`"string"`), "lz4"):      `the Avro codec "lz4" is not known`,
		header(oneField(`"text"`), "null"):       `the type "text" is not defined`,
		header(`"int"`, "snappy") + block(1, ""): "a compressed block is damaged",
		"a,b\n":                                  "not an Avro container file",
	} {
		_, err := read(t, nil, content)
		assert.ErrorContains(t, err, want)
	}
}

func TestDeclaredSizesAndUnpackingAreBounded(t *testing.T) {
	zeros := make([]byte, record.MaxBytes+1)
	var deflated bytes.Buffer
	deflater, err := flate.NewWriter(&deflated, flate.BestSpeed)
	require.NoError(t, err)
	_, err = deflater.Write(zeros)
	require.NoError(t, err)
	require.NoError(t, deflater.Close())
	var packed bytes.Buffer
	packer, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
	require.NoError(t, err)
	_, err = packer.Write(zeros)
	require.NoError(t, err)
	require.NoError(t, packer.Close())

	const vast = 1 << 30
	nulls := `{"type":"array","items":"null"}`
	for content, want := range map[string]string{
		header(`"int"`, "deflate") + block(1, deflated.String()):                             "a block is larger than the limit of 64 MiB",
		header(`"int"`, "zstandard") + block(1, packed.String()):                             "a block is larger than the limit of 64 MiB",
		header(`"int"`, "snappy") + block(1, string(binary.AppendUvarint(nil, vast))+"sum!"): "a block is larger than the limit of 64 MiB",
		header(`"int"`, "null") + long(1) + long(vast):                                       "ends too soon",
		"Obj\x01" + long(1) + long(vast):                                                     "ends too soon",
		header(`"null"`, "null") + block(vast, ""):                                           "cannot hold",
		header(`"bytes"`, "null") + block(1, long(vast)):                                     "larger than the limit",
		header(`"bytes"`, "null") + block(1, long(-1)):                                       "negative",
		header(nulls, "null") + block(1, long(vast)):                                         "more values than the limit",
		header(oneField(`"r"`), "null") + block(1, ""):                                       "nested deeper than the limit",
	} {
		_, err := read(t, nil, content)
		assert.ErrorContains(t, err, want)
	}
}

func TestAChangedByteGivesRecordsOrAnErrorThatNamesThePlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, codec := range []string{"NONE", "DEFLATE", "SNAPPY", "ZSTANDARD"} {
		content, err := write(t, properties{"Compression Format": codec}, strings.Repeat(`{"a":[1,"x",{"b":1e30}],"c":1.5,"d":true}`+"\n", 30))
		require.NoError(t, err)
		rig := recordtest.New(t, avro.Reader(), nil)
		for range 300 {
			changed := []byte(content)
			changed[random.IntN(len(changed))] = byte(random.Uint32())
			if _, err := rig.Read(string(changed)); err != nil {
				require.Regexp(t, `^record \d+: |Avro`, err.Error())
			}
		}
	}
}

func TestTheRegistry(t *testing.T) {
	service := avro.Registry()
	rig := recordtest.New(t, avro.Reader(), properties{"Schema Access Strategy": "schema-name"})
	rig.Services["Schema Registry"] = recordtest.New(t, service, properties{"counts": oneField(`"int"`)}).Enable()
	rig.Attributes = expr.Attributes{"schema.name": "counts"}
	got, err := rig.Read(long(1) + long(2))
	require.NoError(t, err)
	assert.Equal(t, `{"a":1}`+"\n"+`{"a":2}`, got)
	rig.Attributes["schema.name"] = "other"
	_, err = rig.Read("")
	require.ErrorContains(t, err, `no schema named "other"`)

	spaced := schemaOf(`{"name":"a b","type":"int"}`)
	for schema, want := range map[string]string{
		"{": "not JSON", `"int"`: "must describe a record", spaced: "Validation Strategy", oneField(`["int","int"]`): "twice",
		schemaOf(`{"name":"a","type":"int","default":"x"}`): "the default of the field",
		schemaOf(`{"name":"a","type":"r","default":{}}`):    "holds itself",
	} {
		require.ErrorContains(t, service.Validate(recordtest.New(t, service, properties{"s": schema}).Settings), want)
	}
	assert.NoError(t, service.Validate(recordtest.New(t, service, properties{"s": spaced, "Validation Strategy": "NONE"}).Settings))
}

func BenchmarkReadAndWrite(b *testing.B) {
	var lines strings.Builder
	for i := range 10000 {
		fmt.Fprintf(&lines, `{"id":%d,"name":"Ann Lee","zip":"00501","amount":%d.25,"ok":true}`+"\n", i, i)
	}
	content, err := write(b, nil, lines.String())
	require.NoError(b, err)
	rig := recordtest.New(b, avro.Reader(), nil)
	source, err := rig.Open(content)
	require.NoError(b, err)
	to, err := recordtest.New(b, avro.Writer(), nil).Enable().(record.WriterService).OpenWriter(recordtest.Discarding{Call: rig}, 1, source.Schema)
	require.NoError(b, err)
	step := recordtest.Stepper(b, rig.Enable().(record.ReaderService), rig, rig.Add(content), to.Write)
	for b.Loop() {
		step()
	}
}
