package query_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/sandbox"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// flow sends every relationship to the port out. Properties are the inside of a YAML flow mapping.
func flow(properties string, queries ...string) string {
	return fmt.Sprintf(`
name: test
inputPorts: [{name: in}]
outputPorts: [{name: out}]
services:
  - {name: csv, type: CSVReader}
  - {name: json, type: JsonRecordSetWriter}
processors:
  - {name: query, type: QueryRecord, penaltyDuration: 1 ms, properties: {Record Reader: csv, Record Writer: json, %s}}
connections:
  - {from: in, to: query}
  - {from: query, relationships: [%s], to: out}
`, properties, strings.Join(append(queries, "original", "failure"), ", "))
}

const people = "name,age,zip\nAda,36,0150\nO'Neil,9,007\n"

// routed passes one FlowFile through, and gives what came out by relationship.
func routed(t *testing.T, r *flowtest.Rig, content string, attributes ...string) map[string]flowtest.File {
	r.Send("in", content, attributes...)
	r.RunUntilIdle()
	files := map[string]flowtest.File{}
	for _, file := range r.Drain("out") {
		route := file.Attributes["QueryRecord.Route"]
		require.NotContains(t, files, route)
		files[route] = file
	}
	return files
}

func TestEachQueryHasItsRelationship(t *testing.T) {
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		r := flowtest.New(t, way)
		r.Deploy(flow(`adults: SELECT * FROM FLOWFILE WHERE age >= 18, named: "SELECT zip FROM FLOWFILE WHERE name = '${who}'",
      none: SELECT * FROM FLOWFILE WHERE age > 99`, "adults", "named", "none"))
		files := routed(t, r, people, "who", "O'Neil")
		require.Len(t, files, 4)
		assert.Equal(t, people, files["original"].Content)
		assert.Equal(t, `[{"name":"Ada","age":36,"zip":"0150"}]`, files["adults"].Content)
		assert.Equal(t, `[{"zip":"007"}]`, files["named"].Content)
		assert.Equal(t, `[]`, files["none"].Content)
		assert.Subset(t, files["adults"].Attributes, map[string]string{"record.count": "1", "mime.type": "application/json", "who": "O'Neil"})
	})
}

func TestEmptyResultsCanBeLeftOut(t *testing.T) {
	r := flowtest.New(t)
	r.Deploy(flow(`include-zero-record-flowfiles: false, cache-schema: true, none: SELECT * FROM FLOWFILE WHERE age > 99`, "none"))
	files := routed(t, r, people)
	assert.Len(t, files, 1)
	assert.Contains(t, files, "original")
}

func TestOneFailedQuerySendsOnlyTheInputOn(t *testing.T) {
	r := flowtest.New(t)
	r.Deploy(flow(`all: SELECT * FROM FLOWFILE, older: SELECT age + 1 FROM FLOWFILE`, "all", "older"))
	const content = people + "Bo,n/a,1\n"
	files := routed(t, r, content)
	require.Len(t, files, 1)
	assert.Equal(t, content, files["failure"].Content)
	assert.Subset(t, files["failure"].Attributes, map[string]string{
		"record.error.line": "4", "record.error.message": `line 4: "n/a" is not a number (in query "older")`,
	})
}

func TestValidation(t *testing.T) {
	r := flowtest.New(t)
	assert.ErrorContains(t, r.Problems(flow("")), "add a query")
	assert.ErrorContains(t, r.Problems(flow("original: SELECT * FROM FLOWFILE")), `"original"`)
	assert.ErrorContains(t, r.Problems(flow("q: SELECT * FORM FLOWFILE", "q")), `query "q": character 10: expected the end of the query`)
}

func TestARunawayQueryMeetsTheTimeLimit(t *testing.T) {
	r := flowtest.New(t, flowtest.WithSandboxLimits(sandbox.Limits{CallTime: 100 * time.Millisecond}))
	r.Deploy(flow(`q: "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n WHERE ${endless}) SELECT COUNT(*) AS n FROM n"`, "q"))
	r.Send("in", people, "endless", "true")
	r.Send("in", people, "endless", "false")
	r.Start()
	assert.Contains(t, flowtest.Contents(r.Receive("out", 2)), `[{"n":1}]`)
	r.Await("the quarantine", func() bool { return r.Status().Quarantined == 1 })
	assert.Contains(t, r.Logs(), "time limit")
}
