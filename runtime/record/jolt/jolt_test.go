package jolt_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/jolt"
)

// What the language does is in tests/agreement/cases/JoltTransformJSON.test.yaml.

type counter int

func (c *counter) Checkpoint() { *c++ }

func apply(t *jolt.Transform, input string, pacer *counter) (string, error) {
	runner := jolt.Runner{Arena: &record.Arena{}, Pacer: pacer}
	v, err := record.ParseJSON(input, runner.Arena)
	if err == nil {
		v, err = runner.Apply(t, v)
	}
	return string(jolt.Style.Append(nil, v, 0)), err
}

func compile(t *testing.T, operation, spec string) *jolt.Transform {
	t.Helper()
	transform, err := jolt.Compile(operation, spec)
	require.NoError(t, err)
	return transform
}

func chainOf(times int, operation, spec string) string {
	link := fmt.Sprintf(`{"operation":%q,"spec":%s}`, operation, spec)
	return "[" + strings.Repeat(link+",", times-1) + link + "]"
}

func TestMistakesNameTheirPlace(t *testing.T) {
	for _, c := range [][3]string{
		{"chain", `{"a":"b"}`, "a chain must be an array"},
		{"chain", `[{"spec":{}}]`, `at [0]: "operation" must name`},
		{"chain", `[{"operation":"shift"}]`, `at [0]["spec"]: expected an object`},
		{"chain", `[{"operation":"shiftr"}]`, `at [0]["operation"]: "shiftr" is not an operation`},
		{"shift", "{} /* open", "follows the JSON value"},
		{"shift", `{"a":{}}`, `at ["a"]: a shift needs at least one key`},
		{"shift", `{"a":["b","c.*"]}`, `at ["a"][1]: * cannot stand there`},
		{"shift", `{"a":"&3"}`, "leads above the root"},
		{"shift", `{"a":"@(1,b"}`, "lacks its closing )"},
		{"shift", `{"a":"b[2000000000]"}`, "past the limit"},
		{"shift", `{"a[0]":"b"}`, "nest an object"},
		{"shift", `{"a|b":"x","b":"y"}`, "comes twice"},
		{"shift", `{"$":{"a":"b"}}`, "needs an output path"},
		{"shift", `{"a**":"b"}`, "two * must have text"},
		{"default", `{"a[]":{"b":1}}`, `at ["a[]"]["b"]: "b" must be an index`},
		{"remove", `{"a":"b"}`, `expected "" or an object`},
		{"cardinality", `{"a":"many"}`, `expected "ONE" or "MANY"`},
		{"modify-define", `{"a":1,"[0]":2}`, "names and indexes"},
		{"modify-define", `{"a":"=trim(b"}`, "must end with )"},
	} {
		_, err := jolt.Compile(c[0], c[1])
		require.ErrorContains(t, err, c[2], c[1])
		assert.ErrorIs(t, err, hostabi.Invalid)
	}
}

func TestResultsAreBounded(t *testing.T) {
	long := `{"a":"` + strings.Repeat("x", 1<<20) + `"}`
	for _, c := range [][3]string{
		{chainOf(1, "shift", `{"*":"[&]"}`), `{"99999999999999999999":1}`, "more values"},
		{chainOf(1, "default", `{"999999999":1}`), `[]`, "more values"},
		{chainOf(40, "shift", `{"@":["a","b"]}`), long, "larger than the limit"},
		{chainOf(600, "shift", `{"@":"a.b"}`), `1`, "nested deeper"},
	} {
		_, err := apply(compile(t, jolt.Chain, c[0]), c[1], new(counter))
		require.ErrorContains(t, err, c[2])
		assert.ErrorIs(t, err, hostabi.Limit)
	}
}

func TestAValueCanBePutInsideItself(t *testing.T) {
	got, err := apply(compile(t, "modify-overwrite", `{"self":"@1"}`), `{"a":1}`, new(counter))
	require.NoError(t, err)
	assert.JSONEq(t, `{"a":1,"self":{"a":1}}`, got)
}

func TestWideObjectsKeepTheirKeysAndReachCheckpoints(t *testing.T) {
	var members, kept []string
	for i := range 50_000 {
		member := fmt.Sprintf(`"k%d":%d`, i, i)
		if members = append(members, member); i%10 != 7 {
			kept = append(kept, member)
		}
	}
	var checkpoints counter
	got, err := apply(compile(t, jolt.Chain, `[{"operation":"shift","spec":{"*":"&"}}, {"operation":"remove","spec":{"*7":""}},
		{"operation":"default","spec":{"k8":0,"k7":"back"}}]`), "{"+strings.Join(members, ",")+"}", &checkpoints)
	require.NoError(t, err)
	assert.Equal(t, "{"+strings.Join(kept, ",")+`,"k7":"back"}`, got)
	assert.Greater(t, checkpoints, counter(10))
}

func TestRandomSpecificationsGiveJSONAndStayUnchanged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() (s string) {
		for range 1 + random.IntN(3) {
			s += pick("a", "b", "0", "*", "&", "&1", "&(0,1)", "$", "#", "@", "@1", "@(1,a)", "|", ".", "[]", "[1]", "[#1]", "[", "(", `\\`, "?", "~")
		}
		return s
	}
	var object func(depth int) string
	object = func(depth int) string {
		var members []string
		for range 1 + random.IntN(2) {
			call := pick("=split", "=join", "=sort", "=divideAndRound", "=elementAt", "=leftPad", "=squashDuplicates", "=min") +
				pick("", "()", "(@1)", "(@0,@(1,a))", "('',@(1,b),3)")
			v := pick(`"`+text()+`"`, `"`+call+`"`, `""`, `"MANY"`, "[[1]]", "null")
			if depth < 2 && random.IntN(2) == 0 {
				v = object(depth + 1)
			}
			members = append(members, `"`+pick("a", "b", "*", text())+`":`+v)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	const input = `{"a":{"a":[1,{"b":null}],"b":"a"},"b":[["x"],2.50]}`
	applied := 0
	for range 20_000 {
		spec := object(0)
		transform, err := jolt.Compile(pick("shift", "default", "remove", "cardinality", "modify-overwrite", "modify-default"), spec)
		if err != nil {
			continue
		}
		first, err := apply(transform, input, new(counter))
		if err != nil {
			continue
		}
		applied++
		_, err = record.ParseJSON(first, nil)
		require.NoError(t, err, spec)
		second, _ := apply(transform, input, new(counter))
		require.Equal(t, first, second, spec)
	}
	assert.Greater(t, applied, 2000)
}
