package jsondoc_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/jsonpath"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/host/jsondoc"
)

// rig notes the most memory that was charged, and requires that all is given back.
type rig struct {
	*hosttest.Call
	peak int
}

func newRig(t *testing.T) *rig {
	r := &rig{Call: hosttest.New(t, host.Access{}, nil)}
	t.Cleanup(func() { assert.Zero(t, r.Memory) })
	return r
}

func (r *rig) Use(bytes int) {
	r.Call.Use(bytes)
	r.peak = max(r.peak, r.Memory)
}

var operations = jsondoc.Operations()

func (r *rig) run(operation string, arguments ...any) (*hostabi.FieldReader, error) {
	answer, err := operations[operation](r, new(hostabi.ReadFields(hosttest.Fields(arguments...))), nil)
	return new(hostabi.ReadFields(answer)), err
}

func (r *rig) split(content, path string) (pieces []string, err error) {
	answer, err := r.run("json.split", r.Add(content), -1, path)
	for _, count := answer.Int(), answer.Int(); count > 0 && err == nil; count-- {
		piece := r.Add("")
		_, err = r.run("json.next", piece)
		pieces = append(pieces, r.Written(piece))
	}
	return pieces, err
}

func (r *rig) reshape(operation, content string, mode hostabi.FlattenMode) (string, error) {
	file := r.Add(content)
	_, err := r.run(operation, file, "UTF-8", false, int(mode), ".", false)
	return r.Written(file), err
}

// randomJSON is compact, and has about size values.
func randomJSON(random *rand.Rand, size int, names []string) string {
	if size <= 1 {
		scalars := []string{"1", "2", "1.10", "-0", "12345678901234567890123", "1E+400", "null", "true", `"北京"`, `"a\"\\\n"`, `""`, "[]", "{}"}
		return scalars[random.IntN(len(scalars))]
	}
	var parts []string
	if random.IntN(2) == 0 {
		count := 1 + random.IntN(size/2)
		for range count {
			parts = append(parts, randomJSON(random, random.IntN(size/count+1), names))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	count := 1 + random.IntN(len(names))
	for _, i := range random.Perm(len(names))[:count] {
		parts = append(parts, fmt.Sprintf("%q:%s", names[i], randomJSON(random, (size-1)/count, names)))
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func indented(t *testing.T, compact string) string {
	var out bytes.Buffer
	require.NoError(t, json.Indent(&out, []byte(compact), "", "\t"))
	return out.String()
}

func TestStreamingGivesWhatTheWholeDocumentGives(t *testing.T) {
	paths := []string{
		"$", "$.*", "$.a", "$.a.b", "$[1].a", "$.a[9]", "$.a[9].*", "$[-1]", "$[*].a", "$.a[*][0]", "$..b", "$.a..c", "$.b[1:3]", "$.a['b','c']",
		"$[?(@.a == 1)]", "$.a[?(@.b)].b", "$..[?(@.a == 2)]", "$.a[?(@ == $.b)]", "$.a.length()", "$[*].length()", "$.a.concat($.b)",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		compact := randomJSON(random, 40, []string{"a", "b", "c"})
		if round < 2 { // several windows, at the top and in a member
			elements := make([]string, 1500)
			for i := range elements {
				elements[i] = randomJSON(random, 30, []string{"a", "b", "c"})
			}
			compact = fmt.Sprintf([]string{"[%s]", `{"c":1,"a":[%s],"b":2}`}[round], strings.Join(elements, ","))
		}
		r := newRig(t)
		arguments := []any{r.Add(indented(t, compact)), -1, false, 0}
		for _, path := range paths {
			arguments = append(arguments, path)
		}
		answer, err := r.run("json.select", arguments...)
		require.NoError(t, err, compact)
		document, err := jsonpath.Parse(compact)
		require.NoError(t, err)
		for _, text := range paths {
			kind, got := hostabi.JSONKind(answer.Int()), answer.Text()
			path, err := jsonpath.Compile(text)
			require.NoError(t, err)
			value, err := path.Read(document, nil)
			if errors.Is(err, jsonpath.ErrNotFound) {
				require.Equal(t, hostabi.JSONMissing, kind, "%s in %s", text, compact)
				continue
			}
			want, _ := value.AppendJSON(nil, math.MaxInt, nil)
			if value.IsScalar() {
				plain, _ := value.Text(math.MaxInt, nil)
				want = []byte(plain)
			}
			require.NotEqual(t, hostabi.JSONMissing, kind, "%s in %s", text, compact)
			require.Equal(t, string(want), got, "%s in %s", text, compact)
		}
	}
}

func TestContentAsItIsSaved(t *testing.T) {
	for _, content := range []string{
		"\uFEFF{\"a\": [\"é/\"]}\r\n", `{"\u0061":["\u00e9\/"]}`, `{"a":[1,2],"a":["é/"]}`,
		"\xff\xfe{\x00\"\x00a\x00\"\x00:\x00[\x00\"\x00\xe9\x00/\x00\"\x00]\x00}\x00",
	} {
		pieces, err := newRig(t).split(content, "$.a")
		require.NoError(t, err)
		assert.Equal(t, []string{"é/"}, pieces, content)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	long := "[" + strings.Repeat("{\"a\":1},\n", 30_000)
	for content, want := range map[string]string{
		" \n":                     "the content is empty",
		"[1]\n[2]":                "line 2: expected the end after one JSON value",
		"[1,\n]":                  "line 2: expected a value",
		"[1 2]":                   "expected a comma",
		"[1\x00]":                 "expected a comma",
		"[{a:1}]":                 "a name in double quotes",
		"[\"\xff\"]":              "not UTF-8",
		long:                      "line 30001: the JSON ends too soon",
		long + `{"a":01}]`:        "line 30001: expected a number without leading zeros",
		strings.Repeat("[", 5000): "nested deeper",
	} {
		r := newRig(t)
		pieces, err := r.split(content, "$")
		assert.ErrorContains(t, err, want)
		assert.Empty(t, pieces)
		for _, operation := range []string{"json.flatten", "json.unflatten"} {
			_, err = r.run(operation, r.Add(content), "UTF-8", true, int(hostabi.FlattenKeepScalarArrays), ".", false)
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestDamagedContentIsRefusedExactlyWhenItIsNotJSON(t *testing.T) {
	const damage = `{}[]:,"\ 0-e.n`
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 3000 {
		content := []byte(randomJSON(random, random.IntN(20), []string{"a", "b"}))
		if at := random.IntN(len(content)); round%5 == 0 {
			content = content[:at]
		} else {
			content[at] = damage[random.IntN(len(damage))]
		}
		r, valid := newRig(t), json.Valid(content) && utf8.Valid(content)
		_, err := r.run("json.select", r.Add(string(content)), -1, false, 0, "$.a.b", "$[0][*]")
		require.Equal(t, valid, err == nil, "%s: %v", content, err)
		file := r.Add(string(content))
		_, err = r.run("json.flatten", file, "UTF-8", true, round%3, ".", false)
		require.Equal(t, valid, err == nil && json.Valid([]byte(r.Written(file))), "%s: %v", content, err)
		if _, err = r.reshape("json.unflatten", string(content), hostabi.FlattenAll); !valid {
			require.Error(t, err, "%s", content)
		}
	}
}

func TestStringsAreMeasuredInCharacters(t *testing.T) {
	r := newRig(t)
	file := r.Add(`{"a":1,"b":{"c":["北京\u5e02"]}}`)
	_, err := r.run("json.select", file, 3, false, 0, "$.a")
	require.NoError(t, err)
	_, err = r.run("json.select", file, 2, false, 0, "$.a")
	assert.ErrorIs(t, err, hostabi.Limit)
}

func TestLargeArraysTakeLittleMemory(t *testing.T) {
	element := `{"id":7,"text":{"x":"` + strings.Repeat("x", 1000) + `"}}`
	content := `{"items":[` + strings.Repeat(element+",", 3999) + element + "]}"
	r := newRig(t)
	for _, path := range []string{"$.items", "$.items[?(@.id == 7)].text"} {
		pieces, err := r.split(content, path)
		require.NoError(t, err)
		assert.Len(t, pieces, 4000)
	}
	_, err := r.reshape("json.flatten", content, hostabi.FlattenAll)
	require.NoError(t, err)
	answer, err := r.run("json.select", r.Add(content), -1, true, 0, "$.items.length()")
	require.NoError(t, err)
	assert.Equal(t, []any{int64(hostabi.JSONNumber), "4000"}, []any{answer.Int(), answer.Text()})
	assert.Less(t, r.peak, len(content)/8)
	assert.Greater(t, r.Checkpoints, 100)

	_, err = r.split(content, "$.items[1:]")
	require.NoError(t, err)
	assert.Greater(t, r.peak, len(content), "a slice holds the array, and pays for it")
}

func TestAnUnfinishedSplitEndsWithItsSession(t *testing.T) {
	r := newRig(t)
	_, err := r.run("json.split", r.Add("[1,2]"), -1, "$")
	require.NoError(t, err)
	require.NoError(t, r.Commit())
	_, err = r.run("json.next", r.Add(""))
	assert.ErrorIs(t, err, hostabi.NotFound)
}

func TestFlattenModes(t *testing.T) {
	const content = `{"a":{"b":[1.10,"é"],"c":[{"d":{"e":null}},[]],"f":{}}}`
	for mode, want := range map[hostabi.FlattenMode]string{
		hostabi.FlattenAll:              `{"a.b[0]":1.10,"a.b[1]":"é","a.c[0].d.e":null,"a.c[1]":[],"a.f":{}}`,
		hostabi.FlattenKeepArrays:       `{"a.b":[1.10,"é"],"a.c":[{"d.e":null},[]],"a.f":{}}`,
		hostabi.FlattenKeepScalarArrays: `{"a.b":[1.10,"é"],"a.c[0].d.e":null,"a.c[1]":[],"a.f":{}}`,
		hostabi.FlattenDotted:           `{"a.b.0":1.10,"a.b.1":"é","a.c.0.d.e":null,"a.c.1":[],"a.f":{}}`,
	} {
		got, err := newRig(t).reshape("json.flatten", content, mode)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err := newRig(t).reshape("json.flatten", `{"a.b":1}`, hostabi.FlattenDotted)
	assert.ErrorContains(t, err, "dot notation cannot express")
}

func TestUnflatteningUndoesFlattening(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 1000 {
		mode, names, size := hostabi.FlattenMode(round%4), []string{"a", "北", "", "c[0]", `q"`, "d.e", "7"}, random.IntN(60)
		if mode == hostabi.FlattenDotted {
			names = names[:5]
		}
		if round < 8 {
			size = 40_000
		}
		r, content := newRig(t), randomJSON(random, size, names)
		flat, err := r.reshape("json.flatten", indented(t, content), mode)
		require.NoError(t, err)
		back, err := r.reshape("json.unflatten", flat, mode)
		require.NoError(t, err, flat)
		require.Equal(t, content, back, flat)
	}
}

func TestUnflatteningKeysInAnyOrder(t *testing.T) {
	r := newRig(t)
	got, err := r.reshape("json.unflatten", `{"a[2].b":1,"size [cm]":2,"a[0]":3,"No.":4}`, hostabi.FlattenAll)
	require.NoError(t, err)
	assert.Equal(t, `{"a":[3,null,{"b":1}],"size [cm]":2,"No.":4}`, got)
	for content, want := range map[string]string{
		`{"a":1,"a.b":2}`:     `"a.b" clashes`,
		`{"a.b":1,"a":2}`:     `"a" clashes`,
		`{"a.b":1,"a[0]":2}`:  `"a[0]" clashes`,
		`{"a[2000000000]":1}`: "MiB of memory",
	} {
		_, err := r.reshape("json.unflatten", content, hostabi.FlattenAll)
		assert.ErrorContains(t, err, want)
	}
}
