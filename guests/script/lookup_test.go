package script_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

// lookupFlow looks the attribute zip up, and puts a hit in the attribute found.
func lookupFlow(service string) string {
	flow := flowAround(`type: LookupAttribute, properties: {Lookup Service: table, found: "${zip}"}`, "{name: table, "+service+"}")
	return strings.Replace(flow, "[success]", "[matched, unmatched]", 1)
}

func lookupScript(source string, properties ...string) string {
	return "type: ScriptedLookupService, properties: {" + strings.Join(append(properties, "Script Body: "+quoted(source)), ", ") + "}"
}

func found(rig *flowtest.Rig, zip string) string {
	return pass(rig, "", "zip", zip).Attributes["found"]
}

func TestLookupResults(t *testing.T) {
	rig := started(t, lookupFlow(lookupScript(`
		const table = {text: "北京", record: {id: 9007199254740993n}, zero: 0, later: Promise.resolve("soon")}
		function lookup(coordinates) {
			if (coordinates.key === "bad") throw new Error("no such thing")
			return table[coordinates.get("key")]
		}`)))
	for key, want := range map[string]string{"text": "北京", "record": `{"id":9007199254740993}`, "zero": "0", "later": "soon"} {
		assert.Equal(t, want, found(rig, key))
	}
	assert.Empty(t, found(rig, "absent"))
	rig.Send("in", "", "zip", "bad")
	rig.Receive("failure", 1)
	assert.Contains(t, rig.Logs(), "Script Body, line 4: Error: no such thing")
}

func TestALookupServiceTakesUpNewSettings(t *testing.T) {
	flow := func(value string) string {
		return lookupFlow(lookupScript(`
			lookupService = new class {
				onEnabled(context) { this.table = context.getProperties() }
				getRequiredKeys() { return new Set(["key"]) }
				lookup({key}) { return this.table[key] }
			}`, `k: "#{value}"`, "Cache Size: 10")) + "parameters: {value: " + value + "}"
	}
	rig := started(t, flow("old"))
	assert.Equal(t, "old", found(rig, "k"))
	require.NoError(t, rig.Flow.Disable("table"))
	rig.Deploy(flow("new"))
	require.NoError(t, rig.Flow.Enable("table"))
	rig.Start()
	assert.Equal(t, "new", found(rig, "k"))
}

func TestALookupScriptThatFailsToStartIsNotEnabled(t *testing.T) {
	for source, message := range map[string]string{
		"function lookup() {}\nthrow new Error('no table')": "Script Body, line 2: Error: no table",
		"function lookupOne() {}":                           "must define a function lookup",
	} {
		rig := newRig(t)
		rig.Deploy(lookupFlow(lookupScript(source)))
		require.ErrorContains(t, rig.Flow.Enable("table"), message)
		require.Error(t, rig.Flow.Start("step"))
		assert.NotEmpty(t, rig.Node("step").Problems)
	}
}

func TestUsersLearnTheRequiredKeys(t *testing.T) {
	rig := started(t, lookupFlow(lookupScript(`const requiredKeys = ["lat"], lookup = coordinates => coordinates`)))
	assert.JSONEq(t, `{"lat":"1"}`, found(rig, "1"))
}

func TestHTTPNeedsTheGrant(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, _, _ := r.BasicAuth()
		w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
		w.WriteHeader(http.StatusTeapot)
		_, _ = fmt.Fprintf(w, "\xe9 %s %s %s %s %s %s", r.Method, r.URL.RawQuery, r.Header.Get("Content-Type"), r.Header.Get("X-A"), user, body) //nolint:gosec // an echo
	}))
	defer server.Close()
	script := executeScript(withFile(`
		try {
			const reply = http.post(address + "?a=1", {n: 1}, {query: {q: ["x&y", 2]}, headers: {"X-A": 7}, timeout: "5 sec", user: "me"})
			session.write(file, [reply.status, reply.ok, reply.headers["content-type"], reply.text()].join("|"))
		} catch (error) {
			session.write(file, error.code + " " + error.message)
		}`), "address: "+server.URL)

	rig := started(t, flowAround(script, ""))
	assert.Regexp(t, `^denied .*grant`, pass(rig, "").Content)
	rig.Deploy(flowAround(script+", grants: {http: ["+quoted(server.Listener.Addr().String())+"]}", ""))
	assert.Equal(t, `418|false|text/plain; charset=ISO-8859-1|é POST a=1&q=x%26y&q=2 application/json 7 me {"n":1}`, pass(rig, "").Content)
}
