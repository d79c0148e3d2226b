package jsonschema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/record"
)

// impatient ends the call as the time limit would.
type impatient struct{ *hosttest.Call }

func (c impatient) Checkpoint() {
	if c.Call.Checkpoint(); c.Checkpoints > 200 {
		panic("out of time")
	}
}

func validate(t *testing.T, call host.Call, text, document string) error {
	t.Helper()
	s, err := newSchema(nil, text, "DRAFT_2020_12")
	require.NoError(t, err)
	v, err := s.borrow(call)
	require.NoError(t, err)
	parsed, err := record.ParseJSON(document, nil)
	require.NoError(t, err)
	return v.validate(parsed)
}

// chain defines schemas d0 to dN, of which each but the last uses the next by a link.
func chain(length int, link, last string) string {
	var definitions strings.Builder
	for i := range length {
		fmt.Fprintf(&definitions, `"d%d":%s,`, i, strings.ReplaceAll(link, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":%s}}`, definitions.String(), length, last)
}

func TestNothingIsLoaded(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	for _, text := range []string{`{"$ref":"URL/a"}`, `{"$schema":"URL/a"}`, `{"$id":"URL/a","items":{"$dynamicRef":"b"}}`, `{"$ref":"other.json"}`} {
		_, err := newSchema(nil, strings.ReplaceAll(text, "URL", server.URL), "DRAFT_2020_12")
		require.ErrorContains(t, err, "nothing is loaded from outside it", text)
	}
	assert.Zero(t, requests.Load())
}

func TestExponentialSchemasMeetTheTimeLimit(t *testing.T) {
	for link, document := range map[string]string{
		`{"anyOf":[NEXT,NEXT]}`:          "1",
		`{"items":NEXT,"contains":NEXT}`: strings.Repeat("[", 60) + strings.Repeat("]", 60),
	} {
		call := impatient{hosttest.New(t, host.Access{}, nil)}
		assert.PanicsWithValue(t, "out of time", func() { _ = validate(t, call, chain(60, link, "false"), document) })
	}
}

func TestLongChainsOfReferencesDoNotExhaustTheStack(t *testing.T) {
	text := chain(100, "NEXT", `{"items":{"$ref":"#/$defs/d0"}}`)
	err := validate(t, hosttest.New(t, host.Access{}, nil), text, strings.Repeat("[", 900)+strings.Repeat("]", 900))
	require.ErrorIs(t, err, hostabi.Limit)
	assert.ErrorContains(t, err, "nest too deep")
}

func TestMistakesAreListedInOrderAndBounded(t *testing.T) {
	call := hosttest.New(t, host.Access{}, nil)
	numbers := func(count int) string { return "[" + strings.Repeat("1,", count-1) + "1]" }
	err := validate(t, call, `{"items":{"type":"string"}}`, numbers(25))
	assert.Regexp(t, `^at '/0': got number, want string; at '/1'.*'/19'[^;]*; and 5 more$`, err)
	err = validate(t, call, `{"items":{"type":"string"}}`, numbers(mostChecks+1))
	require.ErrorAs(t, err, new(misfitError))
	require.ErrorContains(t, err, "too large to list")
	assert.Zero(t, call.Memory)
}

func TestNumbersAreExactAndBounded(t *testing.T) {
	call := hosttest.New(t, host.Access{}, nil)
	require.NoError(t, validate(t, call, `{"multipleOf":0.01}`, "19.99"))
	require.ErrorAs(t, validate(t, call, `{"maximum":9007199254740992}`, "9007199254740993"), new(misfitError))
	assert.ErrorIs(t, validate(t, call, `{"maximum":1}`, "1e99999999999999999999"), hostabi.Limit)
}

func TestLongEnumsStillDecide(t *testing.T) {
	call := hosttest.New(t, host.Access{}, nil)
	values := make([]string, 100)
	for i := range values {
		values[i] = fmt.Sprint(i)
	}
	text := `{"enum":[` + strings.Join(values, ",") + "]}"
	require.NoError(t, validate(t, call, text, "99"))
	assert.ErrorContains(t, validate(t, call, text, "100"), "must be one of")
}
