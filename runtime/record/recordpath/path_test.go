package recordpath

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
)

// selected gives the values as JSON, with commas between them.
func selected(text, object string) (string, error) {
	path, err := Compile(text)
	if err != nil {
		return "", err
	}
	values, err := path.SelectJSON(object, []string{"tags"})
	if err != nil {
		return "", err
	}
	var all []string
	for i := range values.Len() {
		all = append(all, string(values.At(i).AppendJSON(nil)))
	}
	return strings.Join(all, ", "), nil
}

// manual gives the record and the examples of the manual, each as a path and its values.
func manual(t *testing.T) (object string, examples [][]string) {
	page, err := os.ReadFile("../../../docs/record-path.md")
	require.NoError(t, err)
	object = regexp.MustCompile("(?s)```json\n(.*?)```").FindStringSubmatch(string(page))[1]
	return object, regexp.MustCompile("(?m)^\\| `([^`]+)` \\| `([^`]+)` \\|").FindAllStringSubmatch(string(page), -1)
}

func TestTheManualShowsEveryFunctionTruly(t *testing.T) {
	object, examples := manual(t)
	var paths strings.Builder
	for _, example := range examples {
		values, err := selected(example[1], object)
		require.NoError(t, err, example[1])
		assert.Equal(t, example[2], values, example[1])
		paths.WriteString(example[1])
	}
	for name := range functions() {
		assert.Contains(t, paths.String(), name+"(")
	}
}

const awkward = `{"big": 123456789012345678901234567890, "long": 9007199254740993, "exact": 0.10, "zip": "007", "nil": null,
	"名前": "太郎😀", "a b": 1, "yes": true, "list": [[1, 2], [3]], "none": [], "tags": {"k": {"deep": 1}}, "bytes": [104, -61, -87]}`

func TestAwkwardValues(t *testing.T) {
	for path, want := range map[string]string{
		"/big":                           "123456789012345678901234567890",
		"add(/big, 1)":                   "123456789012345678901234567891",
		"/long[. = 9007199254740992]":    "",
		"/long[. > 9007199254740992]":    "9007199254740993",
		"add(9223372036854775807, 1)":    "-9223372036854775808",
		"/exact[. = 0.1]":                "0.10",
		"/zip[. = 7]":                    "",
		"/zip[. < 8]":                    `"007"`,
		"/zip[. != 8]":                   `"007"`,
		"/nil[. != 1]":                   "",
		"/yes[. = 'true']":               "true",
		"/'a b'":                         "1",
		"substring(/名前, 0, 2)":           `"太郎"`,
		"/list[*][0]":                    "1, 3",
		"/list[-9..9][-1]":               "2, 3",
		"/none[*]":                       "",
		"/zip[0]":                        "",
		"/tags/k":                        "null",
		"/tags['k']/deep":                "1",
		"//deep":                         "1",
		"join('', /list)":                `"123"`,
		"toString(/bytes, 'UTF-8')":      `"hé"`,
		"add(/nil, 1)":                   "",
		"coalesce(/nil, /absent)":        "",
		"toDate(/zip, 'yyyy-MM-dd')":     `"007"`,
		"format(0, 'yyyy-MM-dd HH:mm')":  `"1970-01-01 00:00"`,
		" concat ( 'a\\'b' , \"\\t\" ) ": `"a'b\t"`,
	} {
		values, err := selected(path, awkward)
		require.NoError(t, err, path)
		assert.Equal(t, want, values, path)
	}
}

func TestMistakesShowWhenAPathIsCompiled(t *testing.T) {
	for path, message := range map[string]string{
		"":                           "but the path ends",
		"name":                       "write /name for a field",
		"/first name":                "character 8: expected the end of the path",
		"/a[1":                       "expected ]",
		"/a['k":                      "the quote ' is not closed",
		"/a[trim(.)]":                "a predicate must be a comparison",
		"/a[99999999999]":            "expected an index",
		"toUppercase(/a)":            "did you mean toUpperCase?",
		"substring(/a, 1)":           "must be 3, not 2",
		"mapOf('k')":                 "pairs",
		"not(/a)":                    "must be a comparison or a test",
		"replaceRegex(/a, '(', '')":  "replaceRegex",
		"hash(/a, 'CRC')":            "CRC",
		"toBytes(/a, 'Klingon')":     "not a known character set",
		"format(/a, 'y', 'Nowhere')": "Nowhere",
		"uuid5(/a, 'x')":             "UUID",

		strings.Repeat("trim(", 101):     "nested more than 100",
		strings.Repeat("/a", MaxBytes+1): "longer than the limit",
	} {
		_, err := Compile(path)
		assert.ErrorContains(t, err, message, "%.40s", path)
		assert.ErrorAs(t, err, new(*expr.Error), "%.40s", path)
	}
}

func TestValuesThatAFunctionCannotUse(t *testing.T) {
	for path, message := range map[string]string{
		"add(/名前, 1)":              `"太郎😀" is not a number`,
		"divide(1, 0)":             "division by zero",
		"add(/none[0], 1)":         "argument 1 selects nothing",
		"hash(/zip, /nil)":         "the algorithm is null",
		"unescapeJson(/zip)":       "unescapeJson",
		"base64Decode(/名前)":        "base64",
		"toBytes(/名前, 'US-ASCII')": "the character set lacks",
	} {
		_, err := selected(path, awkward)
		assert.ErrorContains(t, err, message, path)
	}
}

type pacer func()

func (p pacer) Checkpoint() { p() }

func TestWorkIsBoundedAndCanBeStopped(t *testing.T) {
	explosive := "/list" + strings.Repeat("[0,0,0,0,0,0,0,0,0,0]/..", 8)
	for _, path := range []string{explosive, "padLeft(/zip, 1000000000)"} {
		_, err := selected(path, awkward)
		assert.ErrorIs(t, err, hostabi.Limit, path)
	}
	e := Evaluator{Pacer: pacer(func() { panic("stopped") })}
	assert.PanicsWithValue(t, "stopped", func() { _, _ = e.Select(compiled(t, explosive), parsed(t, awkward)) })
}

func compiled(t *testing.T, text string) *Path {
	path, err := Compile(text)
	require.NoError(t, err)
	return path
}

func parsed(t *testing.T, object string) *record.Record {
	v, err := record.ParseJSON(object, nil)
	require.NoError(t, err)
	return v.Record()
}

func TestSetAndRemove(t *testing.T) {
	const object = `{"a":1,"list":[1,2,3],"in":{"b":2}}`
	for _, c := range []struct{ path, set, removed string }{
		{"/a", `{"a":0,"list":[1,2,3],"in":{"b":2}}`, `{"list":[1,2,3],"in":{"b":2}}`},
		{"/list[0, -1]", `{"a":1,"list":[0,2,0],"in":{"b":2}}`, `{"a":1,"list":[2],"in":{"b":2}}`},
		{"//b", `{"a":1,"list":[1,2,3],"in":{"b":0}}`, `{"a":1,"list":[1,2,3],"in":{}}`},
		{"/x/y", `{"a":1,"list":[1,2,3],"in":{"b":2},"x":{"y":0}}`, object},
	} {
		var e Evaluator
		changed, shortened := parsed(t, object), parsed(t, object)
		fields, err := e.Select(compiled(t, c.path), changed)
		require.NoError(t, err)
		for _, f := range fields {
			require.NoError(t, e.Set(f, record.Int(0)))
		}
		assert.Equal(t, c.set, record.Nested(changed).Text(), c.path)

		fields, err = e.Select(compiled(t, c.path), shortened)
		require.NoError(t, err)
		Remove(fields)
		assert.Equal(t, c.removed, record.Nested(shortened).Text(), c.path)
	}
	for path, message := range map[string]string{"/a/b": "is of the kind integer", "/": "a whole record", "count(/a)": "is not a field"} {
		var e Evaluator
		fields, err := e.Select(compiled(t, path), parsed(t, object))
		require.NoError(t, err)
		assert.ErrorContains(t, e.Set(fields[0], record.Int(0)), message, path)
	}
}

// Paths are spliced from halves of good ones. Those that compile must leave the record alone, and
// the short cut of First must agree with Select.
func TestSplicedPaths(t *testing.T) {
	object, examples := manual(t)
	rng, valid := rand.New(rand.NewPCG(1, 2)), 0
	r := parsed(t, object)
	before := record.Nested(r).Text()
	var e Evaluator
	for range 20_000 {
		a, b := examples[rng.IntN(len(examples))][1], examples[rng.IntN(len(examples))][1]
		path, err := Compile(strings.ToValidUTF8(a[:rng.IntN(len(a)+1)]+b[rng.IntN(len(b)+1):], ""))
		if err != nil {
			continue
		}
		valid++
		first, errFirst := e.First(path, r)
		fields, err := e.Select(path, r)
		require.Equal(t, err, errFirst, path)
		if len(fields) > 0 {
			require.Equal(t, fields[0].Value.Text(), first.Text(), path)
		}
	}
	assert.Greater(t, valid, 1000)
	assert.Equal(t, before, record.Nested(r).Text())
}
