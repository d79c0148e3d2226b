package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runExpr(t *testing.T, input string, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	command := newExprCommand()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(append([]string{}, args...))
	command.SetIn(strings.NewReader(input))
	command.SetOut(&out)
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

func TestExprSeesAttributesParametersAndTheEnvironment(t *testing.T) {
	t.Setenv("WEIR_TEST_SITE", "north")
	out, err := runExpr(t, "", "#{dir}/${WEIR_TEST_SITE}/${name:toUpper()}", "--attr", "name=a=b,c", "--param", "dir=out")
	require.NoError(t, err)
	assert.Equal(t, "out/north/A=B,C\n", out)
}

func TestExprExplainsMistakes(t *testing.T) {
	for message, args := range map[string][]string{
		`character 5: unknown function "toUper"; did you mean toUpper?`: {"${a:toUper()}"},
		"an argument is missing":   {},
		"unexpected argument":      {"--batch", "${a}"},
		"NAME=VALUE":               {"${a}", "--attr", "a"},
		`parameter "b" is not set`: {"#{b}", "--param", "a=1"},
		"needs a record":           {"/name"},
		"must be a JSON object":    {"/name", "--record", "7"},
		"is not JSON":              {"/name", "--record", "{name}"},
		"did you mean trim?":       {"trimm(/name)"},
	} {
		_, err := runExpr(t, "", args...)
		assert.ErrorContains(t, err, message)
	}
}

func TestExprBatchAnswersEveryLine(t *testing.T) {
	t.Setenv("WEIR_TEST_SITE", "north")
	input := "\ufeff" + strings.Join([]string{
		`{"expression": "<${a}${b}${c}>", "attributes": {"a": "é", "b": 1.50, "c": null}, "expected": "ignored"}`,
		``,
		`{"expression": "${a:isNull()} ${c} ${WEIR_TEST_SITE}"}`,
		`{"expression": "${literal(1):mod(0)}"}`,
		`{"record": {"a": 1}, "path": "/a["}`,
		`{}`,
		`{"expression": `,
	}, "\r\n")
	out, err := runExpr(t, input, "--batch", "--attr", "c=shared")
	require.NoError(t, err)
	answers := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	require.Len(t, answers, 6)
	assert.Equal(t, `{"result":"<é1.50>"}`, answers[0])
	assert.Equal(t, `{"result":"true shared "}`, answers[1])
	for i, message := range []string{"mod: division by zero", "but the path ends", "line 6 has no", "line 7 is not an object"} {
		assert.Regexp(t, `^\{"error":".*`+message, answers[2+i])
	}
}

func TestExprSelectsFromEachRecord(t *testing.T) {
	for _, input := range []string{
		`{"n": [1, 12345678901234567890]} {"n": ["é"]}`,
		"\ufeff[{\"n\": [1, 12345678901234567890]},\r\n{\"n\": [\"é\"]}]\r\n",
	} {
		out, err := runExpr(t, input, "/n[*]")
		require.NoError(t, err)
		assert.Equal(t, "1\n12345678901234567890\n\"é\"\n", out)
	}
	out, err := runExpr(t, "", `replaceRegex(/tags['a'], '(?<x>b)', '${x}!')`, "--record", `{"tags": {"a": "b"}}`, "--map", "tags")
	require.NoError(t, err)
	assert.Equal(t, "\"b!\"\n", out)
}

func TestExprBatchAnswersAPathWithAList(t *testing.T) {
	out, err := runExpr(t, `{"record": {"m": {"k": 1.50}}, "path": "/m['k', 'other']", "maps": ["m"]}
		{"record": {"m": {"k": 1.50}}, "path": "/m['k']"}`, "--batch")
	require.NoError(t, err)
	assert.Equal(t, "{\"result\":[1.50,null]}\n{\"result\":[]}\n", out)
}
