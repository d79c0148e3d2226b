package flowcase_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/guests/testguests"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func TestPassingCases(t *testing.T) { flowtest.RunCases(t, flowcase.Options{}, "testdata/passing") }

func newRunner(t *testing.T, options flowcase.Options) *flowcase.Runner {
	t.Helper()
	options.ReadModule = func(_ context.Context, path string) ([]byte, error) {
		return testguests.Build(t, "./guests/testguests/"+filepath.Base(path)), nil
	}
	runner, err := flowcase.NewRunner(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, runner.Close()) })
	return runner
}

// runFirst runs a file's first case, as if that lay beside the passing ones.
func runFirst(t *testing.T, runner *flowcase.Runner, source string) *flowcase.Result {
	t.Helper()
	suite, err := flowcase.Parse("testdata/passing/x.test.yaml", []byte(source))
	require.NoError(t, err)
	return runner.Run(t.Context(), suite, suite.Cases[0])
}

func TestTheManualsExamplesPass(t *testing.T) {
	manual, err := os.ReadFile("../../docs/testing.md")
	require.NoError(t, err)
	runner, examples := newRunner(t, flowcase.Options{}), regexp.MustCompile("(?s)```yaml\n(type: .*?)```").FindAllSubmatch(manual, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		assert.Empty(t, runFirst(t, runner, string(example[1])).Explain())
	}
}

func TestEveryExpectationCanFail(t *testing.T) {
	const (
		pass   = "type: UpdateAttribute\nproperties: {k: v}\ncases:\n- name: x\n  "
		passA  = pass + "input: [a]\n  "
		passOK = passA + "expect: {success: [a]}\n  "
		get    = "type: InvokeHTTP\nproperties: {HTTP URL: 'http://a.example/x'}\ncases:\n- name: x\n  input: [a]\n  "
		got    = get + "http: [{}]\n  expect: {Original: [a], Response: ['']}\n  "
		table  = "type: SimpleKeyValueLookupService\nproperties: {a: b}\ncases:\n- name: x\n  "
		whole  = "flow: flow.yaml\nparameters: {out: out, password: secret}\nlookups: {names: [{text: Ada}]}\ncases:\n- name: x\n  "
	)
	runner := newRunner(t, flowcase.Options{})
	for _, c := range [][2]string{
		{passA + "expect: {success: [b]}", "x.test.yaml:6: success, FlowFile 1 of 1:\n  --- expected\n  +++ got\n  -\"b\"\n  +\"a\""},
		{pass + "input: [\"a\\nb\\n\"]\n  expect: {success: [\"a\\nc\\n\"]}", "   a\n  -c\n  +b"},
		{pass + "input: [\"a\\r\\n\"]\n  expect: {success: [\"a\\n\"]}", `+"a\r\n"`},
		{passA, "success: expected 0 FlowFiles, got 1\n  \"a\" k=\"v\""},
		{passA + "expect: {success: [{repeat: 2}]}", "expected 2 FlowFiles, got 1"},
		{pass + "input: [a, b]\n  expect: {success: [b, a]}", "FlowFile 2 of 2"},
		{pass + "input: [a, b]\n  anyOrder: true\n  expect: {success: [b, b]}", `+"a"`},
		{passA + "expect: {success: [{base64: AA}]}", `-"\x00"`},
		{passA + "expect: {success: [{file: ../tree/leaf.txt}]}", "-leaf"},
		{passA + "expect: {success: [{file: nowhere}]}", "x.test.yaml:6: open testdata/passing/nowhere"},
		{passA + "expect: {success: [{json: 1}]}", `"a" is not the JSON expected`},
		{pass + "input: ['[12345678901234567890]']\n  expect: {success: [{json: [12345678901234567891]}]}", "+  12345678901234567890"},
		{pass + "input: ['1 2']\n  expect: {success: [{json: 1}]}", "more follows"},
		{pass + "input: ['1']\n  expect: {success: [{jsonLines: []}]}", "+1"},
		{passA + "expect: {success: [{contains: b}]}", `"b" is not in "a"`},
		{passA + "expect: {success: [{matches: ^b}]}", `^b has no match`},
		{passA + "expect: {success: [{attributes: {k: w}}]}", `attribute k: expected "w", got "v"`},
		{passA + "expect: {success: [{attributes: {k: null}}]}", `expected none, got "v"`},
		{passA + "expect: {success: [{attributes: {j: ''}}]}", `expected "", got none`},
		{passA + "expect: {success: [{attributes: {k: {matches: w}}}]}", `expected a match of w`},
		{passA + "expect: {success: [{penalized: true}]}", "penalized: expected true"},
		{passA + "expect: {succss: [a]}", `x.test.yaml:6: UpdateAttribute has no relationship "succss"; did you mean "success"?`},
		{passOK + "expectQueued: 1", "left in the queue: expected 1 FlowFile, got 0"},
		{passOK + "expectError: no", `there was no error with "no"`},
		{passOK + "expectCrash: no", `there was no crash with "no"`},
		{passOK + "expectYield: true", "there were 0 yields"},
		{passOK + "expectLogs: [{level: warn}]", "no warn message"},
		{passOK + "expectState: {a: b}", `key a: expected "b", got none`},
		{passOK + "expectCounters: {a: 1}", `counter a: expected "1", got none`},
		{passOK + "expectFiles: {a: b}", "there is no file a"},
		{passOK + "files: {a: c}\n  expectFiles: {a: b}", `+"c"`},
		{passOK + "files: {a: c}\n  expectFiles: {a: null}", "should not exist"},
		{pass + "expectInvalid: no", "the settings are valid"},
		{pass + "properties: {Store State: perhaps}", `x.test.yaml:5: UpdateAttribute: property "Store State"`},
		{pass + "properties: {Store State: perhaps}\n  expectInvalid: other", `refused, but not with "other"`},
		{"type: UpdateAtribute\ncases: [{name: x, expectInvalid: type}]", `did you mean "UpdateAttribute"?`},
		{"type: GetFile\nproperties: {Input Directory: .}\ncases: [{name: x, input: [a]}]", "GetFile takes no input"},
		{"type: MergeContent\nproperties: {Minimum Number of Entries: 2}\ncases: [{name: x, input: [a], advance: 0 sec}]", "left in the queue (MergeContent is idle"},
		{get, "no mock answers GET http://a.example/x; add one under http"},
		{get + "http: [{method: POST}, {url: 'http://a.example/'}]", "no mock answers"},
		{got + "expectRequests: []", "expected 0, got 1\n  GET http://a.example/x"},
		{got + "expectRequests: [{method: PUT}]", "expected PUT"},
		{got + "expectRequests: [{headers: {A: b}}]", "header A"},
		{got + "expectRequests: [{body: b}]", `-"b"`},
		{get + "http: [{status: 500}]\n  settings: {retry: {relationships: [Retry], count: 5000}}", "not at rest after 1000 jumps"},
		{table + "ask: [{coordinates: {key: a}}]", `expected a miss, got the text "b"`},
		{table + "ask: [{coordinates: {key: a}, text: c}]", `-"c"`},
		{table + "ask: [{coordinates: {other: a}}]", `needs the coordinate \"key\"`},
		{"type: SimpleCsvFileLookupService\nproperties: {CSV File: t.csv, Lookup Key Column: a, Lookup Value Column: b}\nfiles: {t.csv: ''}\n" +
			"cases: [{name: x, ask: [{coordinates: {key: a}}]}]", "t.csv"},
		{table + "input: [a]", "is a service"},
		{whole + "input: [{attributes: {id: 1}}]", "a test cannot connect to ftp.example.com:21"},
		{whole + "input: [{port: inn}]", `did you mean "in"?`},
		{whole + "expect: {sav/success: []}", `did you mean "save"?`},
		{whole + "lookups: {other: []}", `the flow has no service "other"`},
		{strings.Replace(whole, ", password: secret", "", 1), "a test reads no environment variable"},
	} {
		result := runFirst(t, runner, c[0])
		assert.False(t, result.Passed(), c[0])
		assert.Contains(t, result.Explain(), c[1], c[0])
	}
}

func TestARejectionReadsDifferentlyFromACrash(t *testing.T) {
	runner := newRunner(t, flowcase.Options{})
	run := func(rest string) *flowcase.Result {
		return runFirst(t, runner, "module: misbehave\ncases:\n- name: x\n  expect: {success: [a, b]}\n  "+rest)
	}
	assert.Equal(t, "testdata/passing/x.test.yaml:3: Misbehave: rejected with an error:\n  the input was rejected", run("input: [a, fail, b]").Explain())
	assert.Regexp(t, `Misbehave: CRASH:\n  panic: bad price \(in main.parsePrice, main.go:\d+\)\n    at main.parsePrice\n    at main.misbehave`, run("input: [a, panic, b]").Explain())

	assert.Contains(t, run("input: [a, undeclared, b]").Explain(), "CRASH:\n  \"nope\" is not one of")

	assert.Empty(t, run("input: [a, fail, panic, b]\n  expectError: rejected\n  expectCrash: bad price").Explain())
	assert.False(t, run("input: [a, panic, b]\n  expectError: bad price").Passed())
	assert.False(t, run("input: [a, fail, b]\n  expectCrash: rejected").Passed())
}

func TestACaseThatNeverEndsIsStopped(t *testing.T) {
	result := runFirst(t, newRunner(t, flowcase.Options{Timeout: 100 * time.Millisecond}), "module: misbehave\ncases: [{name: x, input: [loop]}]")
	require.ErrorContains(t, result.Err, "still busy after 100ms")
	require.NoDirExists(t, result.Directory)
}

func TestJUnitHoldsEveryVerdictAsText(t *testing.T) {
	const hostile = "]]></a>\x00"
	var text bytes.Buffer
	require.NoError(t, flowcase.WriteJUnit(&text, []*flowcase.Result{
		{Path: "a", Name: "<good>", Duration: time.Second, Steps: []*flowcase.Outcome{{Logs: []flowcase.Log{{Level: "warn", Component: "p", Message: hostile}}}}},
		{Path: "a", Name: "bad", Mismatches: []flowcase.Mismatch{{Line: 3, Text: hostile}}},
		{Path: "b", Name: "broken", Err: os.ErrNotExist},
	}))
	var report struct {
		Tests    int      `xml:"tests,attr"`
		Failures int      `xml:"failures,attr"`
		Errors   int      `xml:"errors,attr"`
		Seconds  float64  `xml:"time,attr"`
		Texts    []string `xml:"testsuite>testcase>failure"`
		Logs     []string `xml:"testsuite>testcase>system-out"`
	}
	require.NoError(t, xml.Unmarshal(text.Bytes(), &report))
	assert.Equal(t, []int{3, 1, 1, 1}, []int{report.Tests, report.Failures, report.Errors, int(report.Seconds)})
	assert.Equal(t, []string{"a:3: ]]></a>\uFFFD"}, report.Texts)
	assert.Equal(t, []string{"WARN  p: ]]></a>\uFFFD"}, report.Logs)
}
