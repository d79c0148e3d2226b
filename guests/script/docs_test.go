package script_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/flowtest"
)

// example gives the first block of a language below a heading of a page.
func example(t *testing.T, page, heading, language string) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```" + language + "\n(.*?)```").FindSubmatch(text)
	require.NotNil(t, block, heading)
	return string(block[1])
}

// inBothLanguages gives a test the settings that make a scripted type run an
// example of the porting guide. The properties are still open.
func inBothLanguages(t *testing.T, heading string, test func(t *testing.T, rig *flowtest.Rig, settings string)) {
	t.Helper()
	t.Run("JavaScript", func(t *testing.T) {
		test(t, newRig(t), "properties: {Script Body: "+quoted(example(t, "porting-scripts.md", heading, "js"))+", ")
	})
	t.Run("Go", func(t *testing.T) {
		source := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(source, []byte(example(t, "porting-scripts.md", heading, "go")), 0o600))
		test(t, flowtest.New(t, flowtest.WithModule("ported", testguests.Build(t, source))), "module: ported, properties: {")
	})
}

func run(rig *flowtest.Rig, flow string) {
	rig.Deploy(flow)
	rig.Start()
}

func TestPortedRouting(t *testing.T) {
	inBothLanguages(t, "Setting attributes and routing", func(t *testing.T, rig *flowtest.Rig, settings string) {
		run(rig, flowAround("type: ExecuteScript, penaltyDuration: 1 ms, "+settings+"}", ""))
		assert.Equal(t, "csv", pass(rig, "", "filename", "a.b.CSV").Attributes["extension"])
		rig.Send("in", "", "filename", "plain")
		assert.Equal(t, "plain", rig.Receive("failure", 1)[0].Attributes["filename"])
	})
}

func TestPortedRewriting(t *testing.T) {
	inBothLanguages(t, "Rewriting JSON content", func(t *testing.T, rig *flowtest.Rig, settings string) {
		run(rig, flowAround("type: ExecuteScript, "+settings+"}", ""))
		total := pass(rig, `{"id": 9007199254740993, "items": [{"price": 1.5}, {"price": 2}]}`).Content
		assert.Equal(t, `{"id":9007199254740993,"total":3.5}`, strings.TrimSpace(total)) //nolint:testifylint // JSONEq would round the id
		rig.Send("in", "{oops")
		assert.Equal(t, "{oops", rig.Receive("failure", 1)[0].Content)
	})
}

func TestPortedSplitting(t *testing.T) {
	inBothLanguages(t, "Splitting, with a counter in state", func(t *testing.T, rig *flowtest.Rig, settings string) {
		run(rig, flowAround("type: ExecuteScript, "+settings+"}", ""))
		send(rig, "a\r\nb\n", "c")
		var seen []string
		for _, file := range rig.Receive("success", 3) {
			seen = append(seen, file.Attributes["number"]+file.Content)
		}
		assert.Equal(t, []string{"1a", "2b", "3c"}, seen)
	})
}

func TestPortedRecordTransform(t *testing.T) {
	inBothLanguages(t, "Transforming records", func(t *testing.T, rig *flowtest.Rig, settings string) {
		run(rig, flowAround("type: ScriptedTransformRecord, "+settings+"Record Reader: reader, Record Writer: writer}", csvLines))
		assert.Equal(t, "quantity,price,total\n2,1.5,3\n", pass(rig, "quantity,price\n0,9\n2,1.5\n").Content)
	})
}

func TestPortedLookup(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("zip") {
		case "1 & 2":
			_, _ = io.WriteString(w, "Köln")
		case "broken":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	inBothLanguages(t, "Looking up through a web API", func(t *testing.T, rig *flowtest.Rig, settings string) {
		grants := "grants: {http: [" + quoted(server.Listener.Addr().String()) + "]}"
		run(rig, lookupFlow("type: ScriptedLookupService, "+grants+", "+settings+"address: "+quoted(server.URL)+"}"))
		assert.Equal(t, "Köln", found(rig, "1 & 2"))
		assert.Empty(t, found(rig, "0"))
		rig.Send("in", "", "zip", "broken")
		rig.Receive("failure", 1)
		assert.Contains(t, rig.Logs(), "the service answered 500")
	})
}

func TestTheManualsExamples(t *testing.T) {
	rig := started(t, "name: test\ninputPorts: [{name: in}]\noutputPorts: [{name: success}]\n"+example(t, "scripting.md", "Scripting", "yaml")+
		"connections: [{from: in, to: shout}, {from: shout, relationships: [success, failure], to: success}]")
	assert.Equal(t, "HELLO!", pass(rig, "hello").Content)

	rig = started(t, flowAround(transformScript(example(t, "scripting.md", "ScriptedTransformRecord", "js")), csvLines))
	assert.Equal(t, "quantity,price,total\n2,3,6\n", pass(rig, "quantity,price\n2,3\n").Content)

	rig = started(t, lookupFlow(lookupScript(example(t, "scripting.md", "ScriptedLookupService", "js"))))
	assert.JSONEq(t, `{"name":"Japan"}`, found(rig, "jp"))
}
