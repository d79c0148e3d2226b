package record_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record"
)

func parse(t *testing.T, text string) record.Value {
	t.Helper()
	v, err := record.ParseJSON(text, nil)
	require.NoError(t, err)
	return v
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomString(random *rand.Rand) string {
	text := `"`
	for range random.IntN(6) {
		text += pick(random, "a", "longer text", "北京", "😀", `\n`, `\"`, `\\`, `\/`, `\u00e9`, `\ud83d\ude00`, `\ud83d`, `\u0000`, "]", "\x7f")
	}
	return text + `"`
}

func randomJSON(random *rand.Rand, depth int) string {
	space := func() string { return pick(random, "", "", "", "", "", "", " ", "\r\n\t") }
	kind := random.IntN(min(4, 2+depth))
	switch kind {
	case 0:
		return randomString(random)
	case 1:
		return pick(random, "0", "-0", "12", "-1.50", "1e5", "2.5E-3", "9223372036854775808", "true", "false", "null")
	}
	members := make([]string, random.IntN(4))
	for i := range members {
		if members[i] = space() + randomJSON(random, depth-1) + space(); kind == 2 {
			members[i] = space() + randomString(random) + space() + ":" + members[i]
		}
	}
	return "{["[kind-2:kind-1] + strings.Join(members, ",") + space() + "}]"[kind-2:kind-1]
}

func decode(t *testing.T, text []byte) (decoded any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&decoded), "%s", text)
	return decoded
}

// plain gives what encoding/json decodes to.
func plain(v record.Value) any {
	switch v.Kind() {
	case record.KindRecord:
		fields := map[string]any{}
		for name, value := range v.Record().All() {
			fields[name] = plain(value)
		}
		return fields
	case record.KindArray:
		elements := []any{}
		for i := range v.List().Len() {
			elements = append(elements, plain(v.List().At(i)))
		}
		return elements
	case record.KindString:
		return v.Text()
	case record.KindBool:
		return v.Bool()
	case record.KindNull:
		return nil
	}
	return json.Number(v.Text())
}

func TestJSONAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var arena record.Arena
	for range 20000 {
		text := []byte(randomJSON(random, 4))
		if at := random.IntN(len(text)); random.IntN(2) == 0 {
			text[at] = pick(random, []byte("\"\\{}[],:0-.e ux\n\x00\xff\xe5")...)
		}
		arena.Reset()
		v, err := record.ParseJSON(string(text), &arena)
		require.Equal(t, json.Valid(text) && utf8.Valid(text), err == nil, "%s: %v", text, err)
		if err != nil {
			continue
		}
		want, clone := decode(t, text), v.Clone(nil)
		require.Equal(t, want, decode(t, v.AppendJSON(nil)), "untouched")
		require.Equal(t, want, plain(v), "%s", text)
		require.Equal(t, want, plain(clone), "cloned")
		style := record.JSONStyle{Pretty: true, Respell: true}
		require.Equal(t, want, decode(t, style.Append(nil, v, 0)), "written afresh")
	}
}

func TestEveryBeginningOfJSONIsIncompleteNotWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		text := "[" + randomJSON(random, 3) + "]"
		for end := range len(text) {
			_, _, err := record.ScanJSON(text[:end], nil)
			require.ErrorIs(t, err, record.ErrIncomplete, text[:end])
		}
	}
}

func TestAnyBytesAreWrittenAsAValidString(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		text := ""
		for range random.IntN(20) {
			text += pick(random, "abc", "北", string([]byte{byte(random.Uint32())}))
		}
		want, err := json.Marshal(text)
		require.NoError(t, err)
		got := record.AppendJSONString(nil, text)
		require.True(t, utf8.Valid(got))
		require.Equal(t, decode(t, want), decode(t, got))
	}
}

func TestChangesShowAndTheRestKeepsItsSpelling(t *testing.T) {
	v := parse(t, `{"n":1.50,"s":"\u00e9","in":{"list":[1,{"x":1E+2}]},"gone":0}`)
	untouched := v.Clone(nil)
	inner, _ := v.Record().Get("in")
	inner.Record().At(0).List().At(1).Record().Set("y", record.Float(2))
	assert.Equal(t, `{"n":1.50,"s":"\u00e9","in":{"list":[1,{"x":1E+2,"y":2.0}]},"gone":0}`, v.Text())

	assert.True(t, v.Record().Remove("gone"))
	assert.False(t, v.Record().Remove("gone"))
	v.Record().Rename(0, "m")
	inner.Record().At(0).List().RemoveAt(1)
	assert.Equal(t, `{"m":1.50,"s":"\u00e9","in":{"list":[1]}}`, v.Text())
	assert.Equal(t, `{"n":1.50,"s":"\u00e9","in":{"list":[1,{"x":1E+2}]},"gone":0}`, untouched.Text())
}

func TestACloneOutlivesTheBuffer(t *testing.T) {
	buffer := []byte(`{"name":"Ann","in":{"a":[1]}}`)
	var arena record.Arena
	clone := parse(t, record.View(buffer)).Clone(&arena)
	clear(buffer)
	assert.Equal(t, `{"name":"Ann","in":{"a":[1]}}`, clone.Text())
}

func TestLimitsOfARecord(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	assert.Equal(t, nest(record.MaxDepth), parse(t, nest(record.MaxDepth)).Text())
	_, err := record.ParseJSON(nest(record.MaxDepth+1), nil)
	require.ErrorIs(t, err, record.ErrTooDeep)
	_, err = record.ParseJSON(`{"a":[`+strings.Repeat("0,", record.MaxValues)+"0]}", nil)
	require.ErrorIs(t, err, record.ErrTooMany)
}

func TestAppendedFieldsFollowTheOriginalText(t *testing.T) {
	for source, want := range map[string]string{
		`{"\u0061":1.0}`: `{"\u0061":1.0,"n":1,"m":2}`, `{}`: `{"n":1,"m":2}`, `{ "a": 1 }`: `{"a":1,"n":1,"m":2}`,
	} {
		v := parse(t, source)
		v.Record().Append("n", record.Int(1))
		v.Record().Set("m", record.Int(2))
		require.Equal(t, want, v.Text())
		v.Record().Remove("n")
		require.NotContains(t, v.Text(), `"n"`)
	}
}
