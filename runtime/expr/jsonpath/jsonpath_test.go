package jsonpath

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const station = `{"name": "weir", "a b": null, "limit": 2, "levels": [3, 1.50, 2], "gates": [
	{"id": 1, "open": true, "tags": ["n", "s"], "flow": 2.5},
	{"id": 9007199254740993, "tags": [], "flow": 1, "note": "Stuck"}]}`

func prepare(t *testing.T, path, document string) (*Path, *Value) {
	t.Helper()
	compiled, err := Compile(path)
	require.NoError(t, err, path)
	parsed, err := Parse(document)
	require.NoError(t, err)
	return compiled, parsed
}

func asJSON(t *testing.T, v *Value) string {
	t.Helper()
	written, err := v.AppendJSON(nil, 1<<20, nil)
	require.NoError(t, err)
	return string(written)
}

func read(t *testing.T, path string) string {
	t.Helper()
	compiled, document := prepare(t, path, station)
	found, err := compiled.Read(document, nil)
	if err != nil {
		return err.Error()
	}
	return asJSON(t, found)
}

func TestRead(t *testing.T) {
	missing := ErrNotFound.Error()
	for path, expected := range map[string]string{
		"name": `"weir"`, "$['a b']": "null", `$["limit", 'name', 'no']`: `{"limit":2,"name":"weir"}`,
		"$.levels[-1]": "2", "$.levels[0,2,7]": "[3,2]", "$.levels[1:]": "[1.50,2]", "$.levels[:-2]": "[3]", "$.levels[2:1]": "[]",
		"$.gates[*].note": `["Stuck"]`, "$.gates.*.tags[1]": `["s"]`, "$..flow": "[2.5,1]", "$..[?(@.open)].id": "[1]",
		"$..['id','note']": `[{"id":9007199254740993,"note":"Stuck"}]`,
		"$.no":             missing, "$.no[*]": missing, "$.levels[3]": missing, "$.name[0]": missing, "$.name.x": missing,
		"$.levels.length()": "3", "$.gates[*].tags.size()": "[2,0]", "$..flow.sum()": "3.5", "$.levels.min()": "1.5",
		"$.max($.levels, 7)": "7.0", "$.gates[0].tags.first()": `"n"`, "$.levels.index(-2)": "1.50", "$.gates[0].keys()": `["id","open","tags","flow"]`,
		"$.concat($.name, '-', $.limit)": `"weir-2"`, "$.levels.append(4)": "[3,1.50,2,4]", "$.name.avg()": ErrWrongType.Error(),
	} {
		assert.Equal(t, expected, read(t, path), path)
	}
}

func TestFilters(t *testing.T) {
	for expected, filters := range map[string][]string{
		"[2.5]": {
			"@.open", "!@.note", "@.flow>$.limit", "@.flow == 2.50", "@.id == '1'", "'s' in @.tags", "@.tags contains 'n'",
			"@.tags anyof ['s', 'x']", "@.tags size 2", "@.tags == ['n','s']", "@.tags.length() >= 1", "!(@.flow <= 1) && (@.no || @.open == true)",
		},
		"[1]":     {"@.note =~ /s.*/i", "@.id > 9007199254740992", "@.tags empty true", "@.tags subsetof ['n']", "@.id nin [1]", "@.note >= 'S'"},
		"[]":      {"@.id === '1'", "@.note =~ /tuck/", "@.note > 1", "@.no == null"},
		"[2.5,1]": {"@.no != 1", "@.tags noneof ['x']"},
	} {
		for _, filter := range filters {
			assert.Equal(t, expected, read(t, "$.gates[?("+filter+")].flow"), filter)
		}
	}
}

func TestEdits(t *testing.T) {
	x := String("x\n")
	for _, c := range []struct {
		path, edit, expected string
	}{
		{"$..k", "delete", `{"l":[1,{},3]}`},
		{"$.l[0,-1]", "delete", `{"k":2,"l":[{"k":0}]}`},
		{"$['k','l']", "set", `{"k":"x\n","l":"x\n"}`},
		{"$.l", "add", `{"k":2,"l":[1,{"k":0},3,"x\n"]}`},
		{"$.l[1]", "put", `{"k":2,"l":[1,{"k":"x\n"},3]}`},
		{"$.no", "set", ErrNotFound.Error()},
		{"$", "delete", ErrWrongType.Error()},
		{"$.k", "add", ErrWrongType.Error()},
		{"$.l", "put", ErrWrongType.Error()},
	} {
		// The repeated key must not let a deleted value through.
		path, document := prepare(t, c.path, `{"k": 1, "l": [1, {"k": 0}, 3], "\u006b": 2}`)
		err := map[string]func() error{
			"delete": func() error { return path.Delete(document, nil) },
			"set":    func() error { return path.Set(document, x, nil) },
			"add":    func() error { return path.Add(document, x, nil) },
			"put":    func() error { return path.Put(document, "k", x, nil) },
		}[c.edit]()
		if err != nil {
			assert.EqualError(t, err, c.expected, c.path)
		} else {
			assert.Equal(t, c.expected, asJSON(t, document), c.path)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, path := range []string{"", "$.", "$..", "$.a b", "$[", "$['a", "$[a]", "$.a.nope()", "$[?(@.a = 1)]", "$[?(@ =~ /(/)]", "$[?" + strings.Repeat("(", 99)} {
		_, err := Compile(path)
		assert.ErrorContains(t, err, "invalid JSONPath", path)
	}
	for _, document := range []string{"", "{", "{} x", "{'a': 1}", strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)} {
		_, err := Parse(document)
		assert.ErrorContains(t, err, "invalid JSON", "%.20s", document)
	}
}

func TestScansAreBounded(t *testing.T) {
	path, document := prepare(t, "$..*..*..*..*", strings.Repeat("[", 300)+strings.Repeat("]", 300))
	_, err := path.Read(document, nil)
	assert.ErrorIs(t, err, ErrTooCostly)
}
