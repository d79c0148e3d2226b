package csv_test

import (
	standard "encoding/csv"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/csv"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

func writer(t testing.TB, p properties) *recordtest.Rig {
	return recordtest.New(t, csv.Writer(avro.Syntax), p)
}

func write(t *testing.T, p properties, records ...*record.Record) string {
	t.Helper()
	got, summary, err := writer(t, p).Write(nil, records...)
	require.NoError(t, err)
	assert.Equal(t, record.Summary{Count: len(records), MIMEType: "text/csv"}, summary)
	return got
}

func TestWriterProperties(t *testing.T) {
	records := recordtest.Records(t, `{"n":1.50,"s":" a,é","z":null,"l":["x"]}`)
	for want, p := range map[string]properties{
		"n,s,z,l\n" + `1.50," a,é",,"[""x""]"` + "\n":              nil,
		`"1.50"," a,é",,"[""x""]"` + "\n":                          {"Quote Mode": "ALL", "Include Header Line": "false"},
		`"n","s","z","l"` + "\n" + `1.50," a,é",,"[""x""]"` + "\n": {"Quote Mode": "NON_NUMERIC"},
		"n,s,z,l\n" + `1.50, a\,é,,[\"x\"]` + "\n":                 {"Quote Mode": "NONE", "Escape Character": `\`},
		"n;s;z;l;\r\n" + `1.50;a,é;-;["x"];` + "\r\n":              {"Value Separator": ";", "Record Separator": `\r\n`, "Null String": "-", "Trim Fields": "true", "Quote Character": "'", "Include Trailing Delimiter": "true"},
		"n\ts\tz\tl\n1.50\t a,\xe9\t\\N\t[\"x\"]\n":                {"CSV Format": "mysql", "Character Set": "ISO-8859-1"},
		"n,s,z,l\r\n" + `1.50," a,é",,"[""x""]"` + "\r\n":          {"CSV Format": "excel"},
	} {
		assert.Equal(t, want, write(t, p, records...))
	}
	for want, p := range map[string]properties{`"Quote Mode"`: {"Quote Mode": "NONE"}, `"Character Set"`: {"Character Set": "US-ASCII"}} {
		_, _, err := writer(t, p).Write(nil, records...)
		require.ErrorContains(t, err, want)
	}
	for _, p := range []properties{{"Quote Character": "''"}, {"Value Separator": `"`}, {"Record Separator": ""}} {
		for property := range p {
			require.ErrorContains(t, csv.Writer(avro.Syntax).Validate(writer(t, p).Settings), property)
		}
	}
}

func TestNoRecordsStillHaveAHeader(t *testing.T) {
	source, err := reader(t, nil).Open("a,b\n")
	require.NoError(t, err)
	got, _, err := writer(t, nil).Write(source.Schema)
	require.NoError(t, err)
	assert.Equal(t, "a,b\n", got)
}

func TestALateFieldGetsAColumn(t *testing.T) {
	for _, count := range []int{1, 20000} {
		records := recordtest.Records(t, strings.Repeat(`{"a":"two\nlines"}`+"\n", count)+lines(`{"b":1,"a":"é"}`, `{}`, `{"c":2}`))
		want := "a,b,c\n" + strings.Repeat("\"two\nlines\",,\n", count) + "é,1,\n\"\",,\n,,2\n"
		assert.True(t, want == write(t, nil, records...), count)

		utf16 := write(t, properties{"Character Set": "UTF-16", "Include Trailing Delimiter": "true"}, records...)
		assert.True(t, read(t, nil, want) == read(t, nil, utf16), count)
	}
}

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	const line = `{"=h":"=1+1","b":"@SUM(A1)","c":"-2+cmd","d":"\t=x","e":"'=x","f":"+1+A1","g":-5,"h":"-5,5","i":"-","j":"'tis"}`
	got := write(t, nil, recordtest.Records(t, line)...)
	assert.Equal(t, "'=h,b,c,d,e,f,g,h,i,j\n'=1+1,'@SUM(A1),'-2+cmd,'\t=x,''=x,'+1+A1,-5,\"-5,5\",-,'tis\n", got)
	assert.Equal(t, line, read(t, nil, got))
	assert.Equal(t, "a\n=1+1\n", write(t, properties{"Formula Guard": "false"}, recordtest.Records(t, `{"a":"=1+1"}`)...))
}

func TestATelephoneNumberIsNoFormula(t *testing.T) {
	for text, guard := range map[string]string{
		"+49 30 1234": "", "+1 (555) 010-99.1/2": "", "'+49 30": "",
		"+49 30 A1": "'", "+1+1": "'", "-49 30": "'", "=49 30": "'", "+(-)": "'", "+1 (cmd) 2": "'",
	} {
		line := `{"a":"` + text + `"}`
		got := write(t, nil, recordtest.Records(t, line)...)
		assert.Equal(t, "a\n"+guard+text+"\n", got)
		assert.Equal(t, line, read(t, nil, got))
	}
}

func randomRecords(random *rand.Rand) (records []*record.Record, rows [][]string) {
	for range 3000 {
		r, row := &record.Record{}, []string{randomText(random), "x" + randomText(random), randomText(random)}
		for i, text := range row {
			r.Append(string(rune('a'+i)), record.String(text))
		}
		records, rows = append(records, r), append(rows, row)
	}
	return records, rows
}

func TestTheStandardLibraryReadsWhatIsWritten(t *testing.T) {
	records, want := randomRecords(rand.New(rand.NewPCG(5, 6)))
	got, err := standard.NewReader(strings.NewReader(write(t, properties{"Formula Guard": "false"}, records...))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, want, got[1:])
}

func TestEveryDialectReadsBackWhatItWrote(t *testing.T) {
	records, want := randomRecords(rand.New(rand.NewPCG(7, 8)))
	for _, p := range []properties{
		{}, {"CSV Format": "mysql"}, {"CSV Format": "tdf"}, {"CSV Format": "informix-unload"}, {"CSV Format": "informix-unload-csv"},
		{"Escape Character": `\`, "Comment Marker": "#", "Null String": "N"},
		{"Value Separator": "||", "Record Separator": "~", "Quote Character": "'"},
	} {
		source, err := reader(t, p).Open(write(t, p, records...))
		require.NoError(t, err, "%v", p)
		for _, row := range want {
			r, err := source.Next()
			require.NoError(t, err, "%v", p)
			require.Equal(t, row, []string{r.At(0).Text(), r.At(1).Text(), r.At(2).Text()}, "%v", p)
		}
	}
}
