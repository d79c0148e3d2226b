package xml_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/recordtest"
	"github.com/weirflow/weir/runtime/record/xml"
)

type properties = recordtest.Properties

var many = properties{"Expect Records as Array": "true"}

func reader(t testing.TB, p properties) *recordtest.Rig {
	return recordtest.New(t, xml.Reader(avro.Syntax), p)
}

func writer(t testing.TB, p properties) *recordtest.Rig {
	return recordtest.New(t, xml.Writer(avro.Syntax), p)
}

func read(t *testing.T, p properties, content string) string {
	t.Helper()
	got, err := reader(t, p).Read(content)
	require.NoError(t, err, content)
	return got
}

func TestEverySpellingGivesTheSameRecord(t *testing.T) {
	const clean = `<p id="1"><name>café &amp; co</name></p>`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + clean)
	require.NoError(t, err)
	for _, content := range []string{
		clean, "\uFEFF" + clean, utf16, `<?xml version="1.0" encoding="utf-16"?>` + clean,
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.Replace(clean, "é", "\xe9", 1),
		"<!DOCTYPE p>\r\n<!-- note -->\r\n<p id='1'>\r\n  <name>\r\n    <![CDATA[café & co]]>\r\n  </name>\r\n</p>\r\n",
		`<a:p xmlns="urn:x" xmlns:a="urn:a" a:id="1"> <a:name>caf&#xE9; <!-- -->&amp; co</a:name> </a:p>`,
	} {
		assert.Equal(t, `{"id":1,"name":"café & co"}`, read(t, nil, content), content)
	}
	assert.Empty(t, read(t, nil, ""))
	assert.Empty(t, read(t, many, "<all/>"))
}

func TestTypesSuitTheWholeDocumentAndAlterNoValue(t *testing.T) {
	const content = `<all xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
		<r><zip>10001</zip><n>12345678901234567890.123456789</n><tag>a</tag><ok>true</ok><城市>北京</城市></r>
		<r><zip>00501</zip><n i:nil="true"/><tag>b</tag><ok></ok><tag>c</tag></r>
		<r>7</r><r/></all>`
	assert.Equal(t, `{"zip":"10001","n":12345678901234567890.123456789,"tag":["a"],"ok":true,"城市":"北京"}
{"zip":"00501","n":null,"tag":["b","c"],"ok":null}
{"value":7}
{}`, read(t, many, content))

	source, err := reader(t, many).Open(content)
	require.NoError(t, err)
	schema, err := source.Schema()
	require.NoError(t, err)
	assert.Equal(t, record.TypeArray, schema.Fields[2].Schema.NonNull().Type)
	_, err = source.Next()
	require.NoError(t, err)
	assert.Equal(t, 2, source.Line())
}

func TestARepeatIsFoundAmongManyFields(t *testing.T) {
	var content strings.Builder
	for i := range 100 {
		fmt.Fprintf(&content, "<f%d>%d</f%[1]d>", i%90, i)
	}
	got := read(t, nil, "<r>"+content.String()+"</r>")
	assert.Contains(t, got, `"f9":[9,99],"f10":10`)
}

func TestReaderProperties(t *testing.T) {
	const content = `<r id="1"><price unit="EUR">5</price><on>31/12/2024</on></r>`
	assert.Equal(t, `{"id":1,"price":{"unit":"EUR","value":5},"on":"31/12/2024"}`, read(t, nil, content))
	assert.Equal(t, `{"price":5,"on":"31/12/2024"}`, read(t, properties{"Parse XML Attributes": "false"}, content))
	assert.Contains(t, read(t, properties{"Attribute Prefix": "@", "Field Name for Content": "text"}, content), `{"@unit":"EUR","text":5}`)

	source, err := reader(t, properties{"Date Format": "dd/MM/yyyy"}).Open(content)
	require.NoError(t, err)
	r, err := source.Next()
	require.NoError(t, err)
	assert.Equal(t, record.KindDate, r.At(2).Kind())

	rig := reader(t, properties{"Expect Records as Array": "${xml.stream.is.array}"})
	_, err = rig.Read(content)
	require.ErrorContains(t, err, `"Expect Records as Array" must be true or false`)
	rig.Attributes = expr.Attributes{"xml.stream.is.array": "true"}
	got, err := rig.Read("<all><r><a>1</a></r><r><a>2</a></r></all>")
	require.NoError(t, err)
	assert.Equal(t, `{"a":1}`+"\n"+`{"a":2}`, got)
}

func TestADeclaredSchemaSettlesTheShape(t *testing.T) {
	got, err := reader(t, properties{"Expect Records as Array": "true", "Schema Access Strategy": "schema-text-property", "Schema Text": `
		{"type":"record","name":"r","fields":[{"name":"id","type":"int"},{"name":"tag","type":{"type":"array","items":"string"}},
		{"name":"price","type":"double"},{"name":"data","type":"bytes"},{"name":"m","type":{"type":"map","values":"int"}},
		{"name":"note","type":{"type":"record","name":"note","fields":[{"name":"value","type":"string"}]}}]}`,
	}).Read(`<all><r id="007"><x/><tag>1</tag><price unit="EUR">1.50</price><data>AP8=</data><m><k>2</k></m><note>hi</note></r>
		<r id="x"/></all>`)
	assert.Equal(t, `{"id":7,"tag":["1"],"price":1.50,"data":[0,-1],"m":{"k":2},"note":{"value":"hi"}}`, got)
	assert.EqualError(t, err, `line 2: field /id: "x" does not fit the type int`)
}

func TestAMistakeIsReportedWithItsLine(t *testing.T) {
	for content, want := range map[string]string{
		"<all>\n<r/>\n<r><a></b></r></all>":          "line 3: the XML is malformed: element <a> closed by </b>",
		"<all>\n<r/>\n":                              "line 3: the XML is malformed: unexpected EOF",
		"<all>\n<r/>\nstray\n\n<r/></all>":           `line 3: the text "stray" is outside any record`,
		"<all>\n<r>AT&T</r></all>":                   "write & as &amp;",
		"<all>\n<r>caf\xe9</r></all>":                "line 2: the XML is malformed: invalid UTF-8; declare the encoding",
		`<?xml version="1.0" encoding="x-odd"?><a/>`: "not a known character set",
		`{"a":1}`: "line 1: the text",
	} {
		_, err := reader(t, many).Read(content)
		assert.ErrorContains(t, err, want)
	}
}

func TestDeclaredEntitiesAreNotExpanded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "outside")
	require.NoError(t, os.WriteFile(path, []byte("outside"), 0o600))
	for _, entity := range []string{`"inside"`, `SYSTEM "file://` + path + `"`} {
		got, err := reader(t, nil).Read("<!DOCTYPE r [<!ENTITY e " + entity + ">]>\n<r><a>&e;</a></r>")
		require.ErrorContains(t, err, "line 2: the XML is malformed: invalid character entity &e;")
		assert.Empty(t, got)
	}
}

func TestLimits(t *testing.T) {
	_, err := reader(t, nil).Read(strings.Repeat("<a>", record.MaxDepth+1))
	require.ErrorIs(t, err, record.ErrTooDeep)

	declared := properties{"Schema Access Strategy": "schema-text-property", "Schema Text": `{"type":"record","name":"r","fields":[]}`}
	_, err = reader(t, declared).Read("\n<a>" + strings.Repeat("x", record.MaxBytes+1<<16) + "</a>")
	require.ErrorIs(t, err, record.ErrTooLarge)
	require.ErrorContains(t, err, "line 2")
	require.ErrorContains(t, err, "Expect Records as Array")

	var names strings.Builder
	for i := range record.MaxFields + 1 {
		fmt.Fprintf(&names, "<r><f%d/></r>", i)
	}
	_, err = reader(t, nil).Read(names.String())
	assert.ErrorIs(t, err, record.ErrTooManyFields)
}

func TestTwoFieldsCannotShareAnElement(t *testing.T) {
	for content, want := range map[string]string{
		`{"a b":1,"a_b":2}`:               `the fields "a b" and "a_b" would both be the element "a_b"`,
		`{"l":[{"a_b":1},{"a/b":2}]}`:     `"a_b" and "a/b"`,
		`{"1st":1}` + "\n" + `{"_1st":2}`: `"1st" and "_1st"`,
	} {
		_, _, err := writer(t, properties{"Name of Root Tag": "all"}).Write(nil, recordtest.Records(t, content)...)
		require.ErrorContains(t, err, want)
	}
	got, _, err := writer(t, nil).Write(nil, recordtest.Records(t, `{"a b":{"a_b":1}}`)...)
	require.NoError(t, err)
	assert.Contains(t, got, "<a_b><a_b>1</a_b></a_b>")
}

func TestWriterProperties(t *testing.T) {
	const line = `{"id":9007199254740993,"first name":"a<&>é北","tag":[1,[2,3]],"no":null,"1st":{"a":true}}`
	const start, end = `<id>9007199254740993</id><first_name>a&lt;&amp;&gt;é北</first_name>`, `<no></no><_1st><a>true</a></_1st></nifiRecord>`
	for _, c := range []struct {
		p    properties
		want string
	}{
		{nil, `<?xml version="1.0" ?><nifiRecord>` + start + `<tag>1</tag><tag><tag>2</tag><tag>3</tag></tag>` + end},
		{properties{"Wrap Elements of Arrays": "use-property-as-wrapper", "Array Tag Name": "w"}, `<w><tag>1</tag><tag><tag>2`},
		{properties{"Wrap Elements of Arrays": "use-property-for-elements", "Array Tag Name": "w"}, `<tag><w>1</w><w><w>2`},
		{properties{"Suppress Null Values": "always-suppress"}, `</tag><_1st>`},
		{properties{"Character Set": "ISO-8859-1"}, "encoding=\"ISO-8859-1\"?><nifiRecord><id>9007199254740993</id><first_name>a&lt;&amp;&gt;\xe9&#21271;<"},
	} {
		got, summary, err := writer(t, c.p).Write(nil, recordtest.Records(t, line)...)
		require.NoError(t, err)
		assert.Contains(t, got, c.want)
		assert.Equal(t, "application/xml", summary.MIMEType)
	}

	pretty := writer(t, properties{"Name of Root Tag": "all", "Name of Record Tag": "r", "Pretty Print XML": "true", "Omit XML Declaration": "true"})
	got, _, err := pretty.Write(nil, recordtest.Records(t, `{"a":{"b":1}}`+"\n{}")...)
	require.NoError(t, err)
	assert.Equal(t, "<all>\n  <r>\n    <a>\n      <b>1</b>\n    </a>\n  </r>\n  <r></r>\n</all>\n", got)
	got, _, err = pretty.Write(nil)
	require.NoError(t, err)
	assert.Equal(t, "<all></all>\n", got)
}

func TestWhatXMLCannotHoldIsRefused(t *testing.T) {
	_, _, err := writer(t, nil).Write(nil, recordtest.Records(t, "{}\n{}")...)
	require.ErrorContains(t, err, `"Name of Root Tag"`)
	_, _, err = writer(t, nil).Write(nil, recordtest.Records(t, `{"a":{"b":"\u0001"}}`)...)
	require.ErrorContains(t, err, "field /a/b: XML cannot hold the character U+0001")
	_, _, err = writer(t, properties{"Character Set": "US-ASCII"}).Write(nil, recordtest.Records(t, `{"é":1}`)...)
	require.ErrorContains(t, err, `"Character Set" lacks`)
	rig := writer(t, properties{"Name of Root Tag": "a b"})
	assert.ErrorContains(t, xml.Writer(avro.Syntax).Validate(rig.Settings), "cannot be the name of an XML element")
}

func TestAnyNameAndTextReadBack(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "1", " ", "\t", "\r", "\n", "<", ">", "&", "]]>", `"`, ":", "/", "é", "µ", "北", "😀", "<!--"}
	text := func() (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	var records []*record.Record
	for i := range 2000 {
		// The number keeps two names from sharing an element.
		r := new(record.Record)
		r.Append(fmt.Sprintf("%s-%d", text(), i), record.String(text()+"x"+text()))
		records = append(records, r)
	}
	for _, charset := range []string{"UTF-8", "UTF-16", "GB18030"} {
		content, _, err := writer(t, properties{"Name of Root Tag": "all", "Pretty Print XML": "true", "Character Set": charset}).Write(nil, records...)
		require.NoError(t, err)
		source, err := reader(t, many).Open(content)
		require.NoError(t, err)
		for _, want := range records {
			got, err := source.Next()
			require.NoError(t, err)
			require.Equal(t, 1, got.Len())
			require.Equal(t, want.At(0).Text(), got.At(0).Text())
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const row = `<r id="12345"><name>Ann Lee</name><city>Holtsville</city><zip>00501</zip><amount>12.50</amount><ok>true</ok></r>` + "\n"
	rig := reader(b, many)
	step := recordtest.Stepper(b, rig.Enable().(record.ReaderService), rig, rig.Add("<all>"+strings.Repeat(row, 1000)+"</all>"),
		func(*record.Record) error { return nil })
	b.SetBytes(int64(len(row)))
	for b.Loop() {
		step()
	}
}
