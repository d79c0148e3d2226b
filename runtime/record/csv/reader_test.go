package csv_test

import (
	standard "encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/csv"
	"github.com/weirflow/weir/runtime/record/json"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

type properties = recordtest.Properties

func reader(t testing.TB, p properties) *recordtest.Rig {
	return recordtest.New(t, csv.Reader(avro.Syntax), p)
}

func read(t *testing.T, p properties, content string) string {
	t.Helper()
	got, err := reader(t, p).Read(content)
	require.NoError(t, err, "%.200q", content)
	return got
}

func lines(texts ...string) string { return strings.Join(texts, "\n") }

func TestAFileAsASpreadsheetSavesIt(t *testing.T) {
	const clean = "id,name\n1,北京\n2,Ann\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	require.NoError(t, err)
	for _, content := range []string{
		clean, "\uFEFF" + clean, utf16, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", ",\n"),
		strings.ReplaceAll(clean, ",", ";"), strings.ReplaceAll(clean, ",", "|"), strings.ReplaceAll(clean, ",", " , "),
		"sep=:\r\n" + strings.ReplaceAll(clean, ",", ":"), "\"sep=,\"\n" + clean,
		"\n,\nid,name\n\n1,北京\n , \n2,Ann\n,\n\n", "\"id\",\"name\"\n\"1\",\"北京\"\n\"2\",\"Ann\"\n", ",id,name\n,1,北京\n,2,Ann\n",
		"Cities\n" + clean, "Cities,\n,\n" + clean, "Cities, by size\n\n" + strings.ReplaceAll(clean, ",", ";"),
	} {
		assert.Equal(t, lines(`{"id":1,"name":"北京"}`, `{"id":2,"name":"Ann"}`), read(t, nil, content), "%q", content)
	}
	assert.Empty(t, read(t, nil, ""))
	assert.Empty(t, read(t, nil, "id,name\n"))
}

func TestInferredTypesAlterNoValue(t *testing.T) {
	assert.Equal(t, lines(`{"qty":1,"zip":"00501"}`, `{"qty":null,"zip":"10001"}`), read(t, nil, "qty,zip\n1,00501\n,10001\n"))
	assert.Equal(t,
		`{"a":12345678901234567890.123456789,"b":1.50,"c":"+49","d":"12E3","e":1.2E+05,"f":true,"g":"1,5","h":"C:\\new","i":" x "}`,
		read(t, nil, "a,b,c,d,e,f,g,h,i\n"+`12345678901234567890.123456789,1.50,+49,12E3,1.2E+05,TRUE,"1,5",C:\new," x "`))

	late, err := reader(t, nil).Open("n,zip\n" + strings.Repeat("1,10001\n", 40000) + "2.5,00501\n")
	require.NoError(t, err)
	first, err := late.Next()
	require.NoError(t, err)
	schema, err := late.Schema()
	require.NoError(t, err)
	assert.Equal(t, `{"n":1,"zip":"10001"}`, record.Nested(first).Text())
	assert.Equal(t, record.TypeDouble, schema.Fields[0].Schema.NonNull().Type)
	assert.Equal(t, record.TypeString, schema.Fields[1].Schema.NonNull().Type)
	assert.Equal(t, 2, late.Line())
}

func TestDecimalCommasBetweenSemicolons(t *testing.T) {
	assert.Equal(t, lines(`{"a":1.234,"b":-12.50,"c":"1.234","d":"1,2"}`, `{"a":5,"b":null,"c":"7","d":"1,2,3"}`),
		read(t, nil, "a;b;c;d\n1,234;-12,50;1.234;1,2\n5;;7;1,2,3\n"))

	p := properties{"Schema Access Strategy": "schema-text-property", "Schema Text": `{"type":"record","name":"r","fields":[{"name":"a","type":"string"},{"name":"b","type":"double"}]}`}
	_, err := reader(t, p).Read("a;b\nx;12,5\n")
	require.EqualError(t, err, `line 2: field /b: "12,5" does not fit the type double; for a decimal comma, set the property "Decimal Separator"`)
	p["Decimal Separator"] = ","
	_, err = reader(t, p).Read("a;b\nx.y;12,5\nx;1.234\n")
	assert.ErrorContains(t, err, `line 3: field /b: "1.234" has a point`)
}

func TestWhatIsAmbiguousNamesThePropertyThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		content, failure string
		settled          properties
		want             string
	}{
		{"People\nfirst,last\nAnn,Lee\n", `line 1: this is either a title or a header`, properties{"Skip Lines": "1"}, `{"first":"Ann","last":"Lee"}`},
		{"name\nLee, Ann\n", `"Skip Lines"`, properties{"Value Separator": ";"}, `{"name":"Lee, Ann"}`},
		{"Who,,Sum\nid,name,net\n1,Ann,2\n", `line 1: this is either a header with gaps`, properties{"Skip Lines": "1"}, `{"id":1,"name":"Ann","net":2}`},
		{"a;b\nx;1,234\n", `line 2: the comma in "1,234" may mark`, properties{"Decimal Separator": ","}, `{"a":"x","b":1.234}`},
		{"a;b\nx;1,234\n", `line 2: the comma in "1,234" may mark`, properties{"Decimal Separator": "."}, `{"a":"x","b":"1,234"}`},
		{"a;b\nx;1.000\n", `line 2: the point in "1.000" may mark`, properties{"Decimal Separator": "."}, `{"a":"x","b":1.000}`},
		{"a;b\n1.5x;1.000\n", `line 2: the point in "1.000" may mark`, properties{"Decimal Separator": ","}, `{"a":"1.5x","b":"1.000"}`},
		{"Sales, March\n\nid,name\n1,Ann\n", `line 1: this is either the header or a title`, properties{"Skip Lines": "2"}, `{"id":1,"name":"Ann"}`},
		{"a,b;c\n1,2;3\n", `line 1: both "," and ";" could separate`, properties{"Value Separator": ";"}, `{"a,b":1.2,"c":3}`},
		{"a,b\n1,caf\xe9\n", `line 2: the text is not UTF-8`, properties{"Character Set": "windows-1252"}, `{"a":1,"b":"café"}`},
		{"a\x00\n\x001\x00", `zero bytes`, properties{"Character Set": "UTF-16LE"}, `{"a":1}`},
		{"a,b\n\"x\\\"y\",1\n", `follows a closing quote`, properties{"Escape Character": `\`}, `{"a":"x\"y","b":1}`},
		{"a,b\n\"x,1\n", `line 2: a quoted value has no closing quote`, properties{"Quote Character": ""}, `{"a":"\"x","b":1}`},
	} {
		_, err := reader(t, nil).Read(c.content)
		require.ErrorContains(t, err, c.failure)
		for property := range c.settled {
			require.ErrorContains(t, err, property)
		}
		assert.Equal(t, c.want, read(t, c.settled, c.content))
	}
	_, err := reader(t, properties{"Value Separator": ","}).Read("a;b\n1;2\n")
	assert.ErrorContains(t, err, `separated by ";", not ","`)
}

func TestNoRowIsLostOrTakenForTheHeaderByAGuess(t *testing.T) {
	for _, content := range []string{
		"name\nAnn\nBob,absent\nCy,3\nDi,4\n", "id\n1\n2\n\nx,y\n3,4\n", "name\nAnn Lee\nBo Li,x\nCy Ma,3\n",
		"id,name\n1,Ann\n\nx,y,z\n1,2,3\n", "name,city\nAnn,Oslo\n\nBob,Rome,x\nCy,Nice,y\n", "name,city\n\nBob,Rome,x\nCy,Nice,y\n",
		"name\n\nLee,Ann\n\nLi,Bo\n", "name\nBob,n/a\nCy,3\n", "full name\nAnn Lee\nBo,x\nCy,3\nDi\nEd,4\nFa,5\n",
		"Sales report,2031\nid,name\n1,Ann\n", "Sales, March\nid,name\n1,Ann\n", "Sales,March\nid,qty\n1,2\n3,4\n",
		"Staff, 2031\nfirst,last\nAnn,Lee\n", "Sales, March, final\nid,name\n1,Ann\n", "Orders\n\nid\n1\n2\n",
	} {
		_, err := reader(t, nil).Read(content)
		assert.ErrorContains(t, err, `"Skip Lines"`, "%q", content)
	}
	for _, title := range []string{
		"Sales report\nFirst quarter\n", "Sales\nPrinted: today\n", "Sales report\n2031\n\n", "Sales, March\n\n", "Sales,March\n\n", "Account,17\nYear,2031\n\n",
	} {
		assert.Equal(t, `{"id":1,"name":"Ann","n":2}`, read(t, nil, title+"id,name,n\n1,Ann,2\n"), title)
	}
	for _, clean := range []string{
		"name,score\nAnn,n/a\nBo,1\nCy,2\nDi,3\n", "name,code\nAnn,A7\nBo,1\nCy,2\nDi,3\n", "name,age\nAnn,old\nBo,1\nCy,2\n",
		"first, last\nAnn,Lee\nBo,Li\n", "land,2030,2031\nPeru,1,2\nMali,3,4\n", "v\nx\n1\n2\n3\n",
		"Name:,Town:\nAnn,Oslo\nBo,Rome\n", "Name of team,2030,2031\nReds,won,lost\nBlues,lost,won\n",
	} {
		assert.Equal(t, read(t, properties{"Skip Lines": "0"}, clean), read(t, nil, clean))
	}
}

func TestAPointBetweenSemicolonsMayMarkThousands(t *testing.T) {
	assert.Equal(t, lines(`{"a":1.000,"b":2}`, `{"a":3,"b":0.125}`), read(t, nil, "a;b\n1.000;2\n3;0.125\n"))
	assert.Equal(t, `{"a":1.000,"b":2}`, read(t, nil, "a,b\n1.000,2\n"))

	p := properties{"Schema Access Strategy": "schema-text-property", "Schema Text": `{"type":"record","name":"r","fields":[{"name":"a","type":"string"},{"name":"b","type":"double"}]}`}
	_, err := reader(t, p).Read("a;b\n1.000;2\n1.5;-1.000\n")
	assert.ErrorContains(t, err, `line 3: the point in "-1.000"`)
}

func TestAMalformedRowIsReportedWithItsLine(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		content := "a,b\n\"two\nlines\",1\n" + strings.Repeat("some text,2\n", 30000) + "x,3,4\n"
		_, err := reader(t, nil).Read(strings.ReplaceAll(content, "\n", ending))
		require.ErrorContains(t, err, `line 30004: cell 3, "4", is in no named column`)
	}
	_, err := reader(t, properties{"Schema Access Strategy": "csv-header-derived"}).Read("a\n1\n\"" + strings.Repeat("x", record.MaxBytes+100))
	require.ErrorIs(t, err, record.ErrTooLarge)
	require.ErrorContains(t, err, "line 3")
	_, err = reader(t, nil).Read("PK\x03\x04")
	assert.ErrorContains(t, err, "save it as CSV")
}

func TestReaderProperties(t *testing.T) {
	for _, c := range []struct {
		p             properties
		content, want string
	}{
		{nil, "a,a,,a_2\n1,2,3,4\n5", lines(`{"a":1,"a_3":2,"column_3":3,"a_2":4}`, `{"a":5,"a_3":null,"column_3":null,"a_2":null}`)},
		{properties{"Schema Access Strategy": "csv-header-derived"}, "a,b\n1,true", `{"a":"1","b":"true"}`},
		{properties{"Value Separator": "||", "Record Separator": "~~"}, "a||b~~x|y||1~2~~\n", `{"a":"x|y","b":"1~2"}`},
		{properties{"Value Separator": `\t`, "Quote Character": "'"}, "a\tb\n'x\t''y'\t", `{"a":"x\t'y","b":null}`},
		{properties{"Comment Marker": "#"}, "# it's \"odd\na,b\n#1,2\n3,#4", `{"a":3,"b":"#4"}`},
		{properties{"Null String": "NULL"}, "a,b,c,d\nNULL,\"NULL\",,1\nx,x,x,NULL", lines(`{"a":null,"b":"NULL","c":"","d":1}`, `{"a":"x","b":"x","c":"x","d":null}`)},
		{properties{"Trim Fields": "false"}, "a,b\n 1,x ", `{"a":" 1","b":"x "}`},
		{properties{"Escape Character": `\`}, "a,b\n" + `x\,y\n,C:\data`, `{"a":"x,y\n","b":"C:\\data"}`},
		{properties{"Decimal Separator": ","}, "a;b\n-1,50;1.234\n2;5", lines(`{"a":-1.50,"b":"1.234"}`, `{"a":2,"b":"5"}`)},
		{properties{"CSV Format": "mysql"}, "a\tb\n\"x\\ty\t\\N", `{"a":"\"x\ty","b":null}`},
		{properties{"CSV Format": "rfc-4180", "Trim Double Quote": "true"}, "a\n\"\"\"x\"\"\"", `{"a":"x"}`},
		{properties{"Formula Guard": "false"}, "a\n'=1+1", `{"a":"'=1+1"}`},
	} {
		assert.Equal(t, c.want, read(t, c.p, c.content), "%v", c.p)
	}

	_, err := reader(t, properties{"Allow Duplicate Header Names": "false"}).Read("a,a\n1,2")
	require.ErrorContains(t, err, `line 1: the header has "a" twice`)

	rig := reader(t, properties{"Value Separator": "${separator}", "Date Format": "dd.MM.yyyy"})
	rig.Attributes = expr.Attributes{"separator": ":"}
	source, err := rig.Open("day:text\n29.02.2024:01.01.2024\n:never")
	require.NoError(t, err)
	r, err := source.Next()
	require.NoError(t, err)
	assert.Equal(t, []record.Kind{record.KindDate, record.KindString}, []record.Kind{r.At(0).Kind(), r.At(1).Kind()})
}

func TestADeclaredSchema(t *testing.T) {
	declared := func(more ...string) properties {
		p := properties{
			"Schema Access Strategy": "schema-text-property",
			"Schema Text":            `{"type":"record","name":"r","fields":[{"name":"qty","type":["null","double"]},{"name":"zip","type":"string"}]}`,
		}
		for i := 0; i < len(more); i += 2 {
			p[more[i]] = more[i+1]
		}
		return p
	}
	want := lines(`{"qty":1.5,"zip":"00501"}`, `{"qty":null,"zip":"10001"}`)
	for content, p := range map[string]properties{
		"1.5,00501\n,10001":                     declared(),
		"ZIP;x;Qty\n00501;0;1.5\n10001;0;":      declared(),
		"Stock\nqty,zip\n1.5,00501\n,10001":     declared(),
		"Stock,May\nqty,zip\n1.5,00501\n,10001": declared(),
		"qty;zip\n1,5;00501\n;10001":            declared("Decimal Separator", ","),
		"a,b\n1.5,00501\n,10001":                declared(firstLine, "true", "Ignore CSV Header Column Names", "true"),
	} {
		assert.Equal(t, want, read(t, p, content), content)
	}
	_, err := reader(t, declared(firstLine, "true")).Read("a,b\n1,2")
	require.ErrorContains(t, err, "line 1: the header names no field of the schema")
	_, err = reader(t, declared()).Read("Qty,Postal code\n1,2")
	require.ErrorContains(t, err, "line 1: this is either a record or a header")
	_, err = reader(t, declared(firstLine, "false")).Read("qty,zip\n1,2")
	assert.ErrorContains(t, err, `line 1: field /qty: "qty" does not fit the type double`)
}

const firstLine = "Treat First Line as Header"

func randomText(random *rand.Rand) (text string) {
	pieces := []string{"a", "longer plain text", "北京", ",", `"`, "\n", " ", "\t", ";", `\`, "=", "'", "-", "#", "|", "~", "N", "\x01"}
	for range random.IntN(5) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

func TestReadingAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, useCRLF := range []bool{false, true} {
		var content strings.Builder
		out := standard.NewWriter(&content)
		out.UseCRLF = useCRLF
		require.NoError(t, out.Write([]string{"a", "b", "c"}))
		for range 40000 {
			require.NoError(t, out.Write([]string{randomText(random), "x" + randomText(random), randomText(random)}))
		}
		out.Flush()
		want, err := standard.NewReader(strings.NewReader(content.String())).ReadAll()
		require.NoError(t, err)

		source, err := reader(t, properties{"CSV Format": "rfc-4180", "Formula Guard": "false"}).Open(content.String())
		require.NoError(t, err)
		for _, row := range want[1:] {
			r, err := source.Next()
			require.NoError(t, err)
			for i, text := range row {
				// The standard library turns CR LF inside quotes into LF.
				require.Equal(t, text, strings.ReplaceAll(r.At(i).Text(), "\r\n", "\n"))
			}
		}
		_, err = source.Next()
		require.Equal(t, io.EOF, err)
	}
}

func TestAnyTextGivesRecordsOrAnErrorWithALine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, p := range []properties{nil, {"Escape Character": `\`, "Comment Marker": "#", "Null String": "N"}, {"Record Separator": "~"}} {
		rig := reader(t, p)
		for range 1500 {
			content := ""
			for range 12 {
				content += randomText(random) + []string{",", "\n", ";", "1", "\r"}[random.IntN(5)]
			}
			source, err := rig.Open(content)
			for err == nil {
				if _, err = source.Next(); err != nil {
					source.Close()
				}
			}
			if err != io.EOF {
				require.ErrorContains(t, err, "line ", "%q", content)
			}
		}
	}
}

// converter reads a row and writes it as JSON, to nowhere.
func converter(t testing.TB, count int) func() {
	var content strings.Builder
	content.WriteString("id,time,user,kind,price,quantity,city,note\n")
	for i := range count {
		fmt.Fprintf(&content, "%d,2026-03-01T12:00:%02dZ,user-%d,%s,%d.25,%d,Zürich,\"the quick brown fox jumps over the lazy dog, and over again\"\n",
			1000000+i, i%60, i%977, []string{"view", "sale"}[i%2], i%500, i%9)
	}
	rig := reader(t, nil)
	file, service := rig.Add(content.String()), rig.Enable().(record.ReaderService)
	target, err := recordtest.New(t, json.Writer(avro.Syntax), nil).Enable().(record.WriterService).OpenWriter(recordtest.Discarding{Call: rig}, 0, nil)
	require.NoError(t, err)
	t.Cleanup(target.Close)
	return recordtest.Stepper(t, service, rig, file, target.Write)
}

func TestNothingIsAllocatedForARow(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(5000, converter(t, 6000)))
}

func BenchmarkConvertToJSON(b *testing.B) {
	step := converter(b, 50000)
	for b.Loop() {
		step()
	}
}
