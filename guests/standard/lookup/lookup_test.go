package lookup_test

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// tableFlow looks the attribute k up, and puts a hit in the attribute found.
func tableFlow(kind, properties string) string {
	return fmt.Sprintf(`
services: [{name: table, type: %s, properties: {%s}}]
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors: [{name: ask, type: LookupAttribute, properties: {Lookup Service: table, found: "${k}"}}]
connections: [{from: in, to: ask}, {from: ask, relationships: [matched, unmatched, failure], to: out}]
`, kind, properties)
}

func valueFlow(properties string) string {
	return tableFlow("SimpleCsvFileLookupService", "CSV File: t.csv, Lookup Key Column: zip, Lookup Value Column: city, "+properties)
}

func recordFlow(properties string) string {
	return tableFlow("org.apache.nifi.lookup.CSVRecordLookupService", "csv-file: t.csv, lookup-key-column: zip, "+properties)
}

func withTable(t *testing.T, content string, options ...flowtest.Option) *flowtest.Rig {
	t.Helper()
	rig := flowtest.New(t, options...)
	require.NoError(t, os.WriteFile(rig.Path("t.csv"), []byte(content), 0o600))
	return rig
}

func run(rig *flowtest.Rig, flow string) {
	rig.Deploy(flow)
	rig.Start()
}

func find(rig *flowtest.Rig, key string) string {
	rig.Send("in", "", "k", key)
	return rig.Receive("out", 1)[0].Attributes["found"]
}

func TestKeysAndValuesFollowTheirParameters(t *testing.T) {
	rig := flowtest.New(t)
	for _, value := range []string{"old", "new"} {
		run(rig, tableFlow("SimpleKeyValueLookupService", `k: "#{value}", Cache Size: 10`)+"parameters: {value: "+value+"}")
		assert.Equal(t, value, find(rig, "k"))
		assert.Empty(t, find(rig, "Cache Size"))
	}
}

func TestLookupAttributeRoutesByWhatItFinds(t *testing.T) {
	flow := func(includeEmpty bool) string {
		return fmt.Sprintf(`
services: [{name: table, type: SimpleKeyValueLookupService, properties: {a: "1", blank: " "}}]
inputPorts: [{name: in}]
outputPorts: [{name: matched}, {name: unmatched}]
processors: [{name: ask, type: LookupAttribute, autoTerminate: [failure], properties: {Lookup Service: table, Include Empty Values: %t, x: "${k}", y: blank}}]
connections: [{from: in, to: ask}, {from: ask, relationships: [matched], to: matched}, {from: ask, relationships: [unmatched], to: unmatched}]
`, includeEmpty)
	}
	rig := flowtest.New(t)
	run(rig, flow(false))
	rig.Send("in", "", "k", "a")
	assert.Equal(t, "1", rig.Receive("matched", 1)[0].Attributes["x"])
	rig.Send("in", "", "k", "b")
	assert.NotContains(t, rig.Receive("unmatched", 1)[0].Attributes, "y")
	run(rig, flow(true))
	rig.Send("in", "", "k", "b")
	assert.Subset(t, rig.Receive("matched", 1)[0].Attributes, map[string]string{"x": "null", "y": ""})
}

func TestATableIsReadHoweverItWasSaved(t *testing.T) {
	for name, content := range map[string]string{
		"clean":        "city,zip,note\n\"Köln, \"\"Dom\"\"\",00501,\"two\nlines\"\n北京,1.50,\n",
		"spreadsheet":  "\uFEFFCities of the world;;\r\n\r\ncity;ZIP;note\r\n\"Köln, \"\"Dom\"\"\";00501;\"two\nlines\"\r\n;;\r\n北京;1.50;\r\n",
		"typed, short": "city\t zip\tnote\n\"Köln, \"\"Dom\"\"\"\t00501 \t\"two\nlines\"\n北京\t1.50",
	} {
		rig := withTable(t, content)
		run(rig, valueFlow(""))
		assert.Equal(t, `Köln, "Dom"`, find(rig, "00501"), name)
		assert.Empty(t, find(rig, "501"), name)
		run(rig, recordFlow(""))
		assert.JSONEq(t, `{"city":"Köln, \"Dom\"","note":"two\nlines"}`, find(rig, "00501"), name)
		assert.JSONEq(t, `{"city":"北京","note":""}`, find(rig, "1.50"), name)
	}
}

func TestTheDialectAndDuplicates(t *testing.T) {
	rig := withTable(t, "zip:city\n# 1:none\n1:first\n1:'caf\xe9:'\n")
	run(rig, valueFlow(`Value Separator: ":", Comment Marker: "#", Quote Character: "'", Character Set: windows-1252, Quote Mode: MINIMAL`))
	assert.Equal(t, "café:", find(rig, "1"))
	assert.Contains(t, rig.Logs(), `line 4: the key \"1\" is there twice`)
	assert.Contains(t, fmt.Sprint(rig.Problems(valueFlow("Quote Character: ab"))), "one ASCII character")
}

func TestAHeaderAloneIsAnEmptyTable(t *testing.T) {
	rig := withTable(t, "zip,city\n")
	run(rig, recordFlow(""))
	assert.Empty(t, find(rig, "1"))
	assert.Contains(t, rig.Logs(), "t.csv has no rows")
	assert.NotContains(t, rig.Logs(), "goes to failure")
}

func TestTheManualsFlowsAreValid(t *testing.T) {
	rig := flowtest.New(t)
	for _, page := range []string{"lookups.md", "http.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		require.NoError(t, err)
		flows := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1)
		require.NotEmpty(t, flows)
		for _, flow := range flows {
			assert.Empty(t, rig.Problems(string(flow[1])), page)
		}
	}
}

func TestABadTableIsNotEnabled(t *testing.T) {
	for content, message := range map[string]string{
		"code,city\n1,a\n":        `t.csv: property "Lookup Key Column" is "zip", but the columns are: code, city`,
		"":                        "without even a header",
		"zip,city\n1,a\n,b\n":     `line 3: the key, in the column "zip", is empty`,
		"zip,city\n1,a\n1,b\n":    `line 3: the key "1" is there twice; see the property "Ignore Duplicates"`,
		"zip,city\n1,a\n2,\"b\n":  "line 3",
		"zip,city\n1,a\n2,\xe9\n": "Character Set",
	} {
		rig := withTable(t, content)
		rig.Deploy(valueFlow("Ignore Duplicates: false"))
		require.ErrorContains(t, rig.Flow.Enable("table"), message)
	}
}

func TestATableMustBeTheTenants(t *testing.T) {
	other := withTable(t, "zip,city\n1,a\n").Path("t.csv")
	rig := flowtest.New(t, flowtest.WithTenant(engine.TenantConfig{}))
	assert.Contains(t, fmt.Sprint(rig.Problems(strings.Replace(valueFlow(""), "t.csv", other, 1))), "outside the tenant's directory")
}

func TestATableFollowsItsFile(t *testing.T) {
	clock := clockwork.NewFakeClock()
	rig := withTable(t, "zip,city\n1,old\n", flowtest.WithClock(clock))
	run(rig, valueFlow(""))
	later := func() string {
		clock.Advance(2 * time.Second)
		return find(rig, "1")
	}
	assert.Equal(t, "old", later())

	file, err := os.Create(rig.Path("t.csv"))
	require.NoError(t, err)
	_, _ = file.WriteString("zip,city\n1,ne")
	if runtime.GOOS == "linux" {
		assert.Equal(t, "old", later(), "half a file was taken")
	}
	_, _ = file.WriteString("wer\n")
	require.NoError(t, file.Close())
	assert.Equal(t, "newer", later())

	require.NoError(t, os.Remove(rig.Path("t.csv")))
	assert.Empty(t, later())
	assert.Contains(t, rig.Logs(), "goes to failure")
	require.NoError(t, os.WriteFile(rig.Path("t.csv"), []byte("zip,city\n1,back\n"), 0o600))
	assert.Equal(t, "back", later())
}

func TestATableOfManyBatchesFitsOrNamesTheLimit(t *testing.T) {
	rows := func(count int) string {
		table := []byte("zip,city\n")
		for i := range count {
			table = fmt.Appendf(table, "%d,%0500d\n", i, i)
		}
		return string(table)
	}
	limits := flowtest.WithSandboxLimits(sandbox.Limits{InstanceMemory: 24 << 20})
	rig := withTable(t, rows(3000), limits)
	run(rig, valueFlow(""))
	assert.Equal(t, fmt.Sprintf("%0500d", 2999), find(rig, "2999"))

	rig = withTable(t, rows(50_000), limits)
	rig.Deploy(valueFlow(""))
	require.ErrorContains(t, rig.Flow.Enable("table"), "memory limit")
}
