package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

// contract is the OpenAPI document as a client reads it. Every answer that a test gets is held to it.
type contract struct {
	Paths      map[string]map[string]struct{ Responses map[string]describedResponse }
	Components struct{ Responses map[string]describedResponse }

	patterns map[string]*regexp.Regexp
	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

type describedResponse struct {
	Headers map[string]struct{ Required bool }
	Content map[string]json.RawMessage
}

var theContract = sync.OnceValues(func() (*contract, error) {
	text, err := json.Marshal(OpenAPI("test"))
	if err != nil {
		return nil, err
	}
	c := &contract{compiler: jsonschema.NewCompiler(), patterns: map[string]*regexp.Regexp{}}
	if err := json.Unmarshal(text, c); err != nil {
		return nil, err
	}
	for path := range c.Paths {
		c.patterns[path] = regexp.MustCompile("^" + pathParameter.ReplaceAllString(path, "[^/]+") + "$")
	}
	// The document leaves room for later fields, but must have all of today's.
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(bytes.ReplaceAll(text, []byte(`{"properties":`), []byte(`{"additionalProperties":false,"properties":`))))
	if err != nil {
		return nil, err
	}
	c.compiler.AssertFormat()
	return c, c.compiler.AddResource("weir:api", document)
})

// usualHeaders are HTTP's own, or speak to browsers and proxies.
var usualHeaders = []string{"Cache-Control", "Connection", "Content-Length", "Content-Security-Policy", "Content-Type", "Date", "Vary", "X-Accel-Buffering", "X-Content-Type-Options"}

// check passes a request that the document does not have, such as one for the canvas.
func (c *contract) check(request *http.Request, a *answer) error {
	method := strings.ToLower(request.Method)
	for _, path := range slices.Sorted(maps.Keys(c.Paths)) { // a fixed segment sorts before a parameter
		operation, described := c.Paths[path][method]
		if !described || !c.patterns[path].MatchString(request.URL.EscapedPath()) {
			continue
		}
		status := strconv.Itoa(a.status)
		if a.status >= http.StatusBadRequest {
			return c.checkResponse(a, c.Components.Responses["Refusal"], "components", "responses", "Refusal")
		}
		if response, described := operation.Responses[status]; described {
			return c.checkResponse(a, response, "paths", path, method, "responses", status)
		}
		return fmt.Errorf("the status %s is not described", status)
	}
	return nil
}

func (c *contract) checkResponse(a *answer, response describedResponse, place ...string) error {
	others := a.header.Clone()
	for name, header := range response.Headers {
		if others.Del(name); header.Required && a.header.Get(name) == "" {
			return fmt.Errorf("the header %s is missing", name)
		}
	}
	for name := range others {
		if !slices.Contains(usualHeaders, name) {
			return fmt.Errorf("the header %s is not described", name)
		}
	}
	if response.Content == nil && a.body == "" {
		return nil
	}
	given, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	for mediaType := range response.Content {
		if bare, _, _ := mime.ParseMediaType(mediaType); bare == given && strings.HasSuffix(given, "json") {
			return c.checkJSON(a.body, append(place, "content", mediaType, "schema"))
		} else if bare == given {
			return nil
		}
	}
	return fmt.Errorf("the media type %q is not described", given)
}

func (c *contract) checkJSON(body string, place []string) error {
	pointer := "weir:api#"
	for _, key := range place {
		pointer += "/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(key)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	schema, err := c.compiler.Compile(pointer)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func holdToContract(t testing.TB, request *http.Request, a *answer) {
	t.Helper()
	if _, timed := t.(*testing.B); timed || request == nil {
		return
	}
	c, err := theContract()
	require.NoError(t, err)
	assert.NoError(t, c.check(request, a), "the answer to %s %s differs from the OpenAPI document", request.Method, request.URL.Path)
}

func TestTheContractCatchesAnAnswerThatDrifts(t *testing.T) {
	c, err := theContract()
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, apiPath+"/whoami", nil)
	require.NoError(t, err)
	check := func(status int, body string) error {
		return c.check(request, &answer{status: status, body: body, header: http.Header{"Content-Type": {jsonType}}})
	}
	require.NoError(t, check(200, `{"id": "a", "role": "viewer"}`))
	require.Error(t, check(201, `{"id": "a", "role": "viewer"}`))
	for _, body := range []string{`{"id": "a"}`, `{"id": "a", "role": "king"}`, `{"id": "a", "role": "viewer", "ports": null}`, `{"id": "a", "role": "viewer", "more": 1}`} {
		assert.Error(t, check(200, body), body)
	}
}

// No other test of this package gets these.
func TestTheRarerAnswersFitTheContract(t *testing.T) {
	const connection = pipe + "/connections/before"
	r := newRig(t, func(r *rig) { r.settings.EngineLimits.Traps = 1 })
	r.do("PUT", home+"/modules/bad", tagger{crashes: true}.wasm()).want(201)
	r.run(pipe, tagFlow("bad", ""))
	uuids := r.send(pipe, "a", "b", "c")
	r.await("the quarantine", func() bool { return r.status(pipe).Quarantined == 3 })
	r.do("POST", pipe+"/stop", nil).want(200)
	r.get(connection + "/quarantine/" + uuids[0])
	r.get(connection + "/quarantine/" + uuids[0] + "/replay")
	r.do("POST", connection+"/quarantine/"+uuids[0]+"/requeue", nil).want(200)
	r.do("DELETE", connection+"/quarantine/"+uuids[1], nil).want(200)
	r.do("DELETE", connection+"/quarantine", nil).want(200)
	r.do("POST", connection+"/queue/requeue", nil).want(200)
	r.get(home + "/tokens/" + decode[workspace.NewToken](r.do("POST", home+"/tokens", `{"role": "viewer"}`)).ID)

	stream, err := r.open("GET", pipe+"/events", nil)
	require.NoError(t, err)
	defer stream.Body.Close()
	line, err := bufio.NewReader(stream.Body).ReadString('\n')
	require.NoError(t, err)
	c, err := theContract()
	require.NoError(t, err)
	assert.NoError(t, c.checkJSON(strings.TrimPrefix(line, "data: "), []string{"components", "schemas", "StatusEvent"}))
}

func TestEveryRouteAndTypeCanBeDescribed(t *testing.T) {
	_, faults := describeRoutes(routes(), "test")
	assert.Empty(t, faults)

	type Status struct{}
	_, faults = describeRoutes([]route{{path: "/{new}", takes: asJSON(Status{}), gives: asJSON(engine.Status{})}}, "test")
	assert.Equal(t, []string{`pathParameters lacks "new"`, "engine.Status and server.Status are both named Status; tell them apart in schemaName"}, faults)
}

func TestEnumerationsHaveEveryConstant(t *testing.T) {
	constantsOf := func(kind reflect.Type) (values []string) {
		files, err := filepath.Glob(filepath.Join("..", strings.TrimPrefix(kind.PkgPath(), "github.com/weirflow/weir/"), "*.go"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, match := range regexp.MustCompile(`\w +`+kind.Name()+` += "([^"]*)"`).FindAllSubmatch(source, -1) {
				values = append(values, string(match[1]))
			}
		}
		return values
	}
	for _, values := range enumerations {
		var listed []string
		for _, value := range reflect.ValueOf(values).Seq2() {
			listed = append(listed, value.String())
		}
		assert.ElementsMatch(t, constantsOf(reflect.TypeOf(values).Elem()), listed, "%T", values)
	}
	named := newSchemas()
	for _, route := range routes() {
		route.describe(named)
	}
	for kind := range named.texts {
		assert.Empty(t, constantsOf(kind), "%v belongs in enumerations", kind)
	}
}

func TestNilListsAreWrittenEmptyAndTheValueIsLeftAlone(t *testing.T) {
	value := []*workspace.Rehearsal{{Processors: []engine.Comparison{{}}}}
	text, err := json.Marshal(withoutNulls(value))
	require.NoError(t, err)
	assert.NotContains(t, string(text), "null")
	assert.NotContains(t, string(text), "varying")
	assert.Equal(t, []*workspace.Rehearsal{{Processors: []engine.Comparison{{}}}}, value)
}
