package flow_test

import (
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flow"
)

// encrypt ties a value to its place, as a real cipher would.
func encrypt(where, plain string) (string, error) {
	return flow.SealedPrefix + hex.EncodeToString([]byte(where+"\x00"+plain)), nil
}

func decrypt(source flow.ParameterSource) (string, error) {
	text, err := hex.DecodeString(strings.TrimPrefix(source.Sealed, flow.SealedPrefix))
	plain, ok := strings.CutPrefix(string(text), source.Where+"\x00")
	if err != nil || !ok {
		return "", errors.New("the value was sealed for another place")
	}
	return plain, nil
}

func mask(string, string) (string, error) { return flow.Masked, nil }

// assertSealsWhole checks that sealing hides each "xyzzy" and changes no behaviour.
func assertSealsWhole(t *testing.T, source string) {
	t.Helper()
	want := mustPlan(t, source)
	sealed, err := flow.Seal([]byte(source), catalog{}, encrypt)
	require.NoError(t, err, source)
	assert.NotContains(t, string(sealed), "xyzzy")
	assert.Equal(t, strings.Count(source, "\n"), strings.Count(string(sealed), "\n"))
	assert.Equal(t, strings.Count(source, "# note"), strings.Count(string(sealed), "# note"))
	got, problems := flow.Check(sealed, flow.Options{Catalog: catalog{}, Resolve: decrypt})
	require.Empty(t, problems)
	assert.Equal(t, want.Secrets, got.Secrets)
	assert.Equal(t, summary(want), summary(got))
}

func TestSealChangesNothingButSecrets(t *testing.T) {
	source := sample(t)
	var places []string
	masked, err := flow.Seal([]byte(source), catalog{}, func(where, _ string) (string, error) {
		places = append(places, where)
		return flow.Masked, nil
	})
	require.NoError(t, err)
	assert.Equal(t, strings.NewReplacer(
		"hunter2", `"********"`, "90817263", `"********"`,
		"|\n        first-secret-line\n        second-secret-line", "\"********\"\n\n",
	).Replace(source), string(masked))
	assert.Equal(t, []string{`parameter "password"`, `property "Key" of component "prices"`, `property "PIN" of component "send"`}, places)
	assert.Equal(t, []string{"first-secret-line\nsecond-secret-line\n", "90817263", "hunter2"}, mustPlan(t, source).Secrets)

	_, problems := check(string(masked))
	assertProblems(t, problems, "enter it again", "enter it again", "enter it again")
}

func TestSealHandlesEveryWayToWriteAValue(t *testing.T) {
	for _, value := range []string{
		"xyzzy", "xyzzy # note", "é😀xyzzy#1", "xyzzy\n      xyzzy\n\n      xyzzy", "\n      xyzzy",
		`"xyzzy\"\\" # note`, "\"xyzzy\\\n      xyzzy\" # note", `'xyzzy''s'`, "'xyzzy\n\n      xyzzy'",
		"|\n      xyzzy\n\n        # xyzzy\n    # note", ">- # note\n      xyzzy\n      xyzzy\n", "|+2\n        xyzzy\n\n",
		"!!str xyzzy", "&a xyzzy", "&a !!str # note\n      xyzzy", "*shared",
	} {
		source := "name: ü😀\nx-values: [ü😀, &shared xy" + map[bool]string{true: "zzy"}[value == "*shared"] + "]\n" +
			"processors:\n- name: p\n  type: Send\n  properties:\n    Password: " + value + "\n    Port: 22\n"
		assertSealsWhole(t, source)
		assertSealsWhole(t, "\ufeff"+strings.ReplaceAll(source, "\n", "\r\n"))
	}
	assertSealsWhole(t, `{"name": "\ud83d\ude00 ü", "processors": [{"type": "Send", "sensitiveProperties": ["t"],`+"\n\t"+
		`"properties": {"Password" : "xyzzy\"\/", "PIN":1234, "t": "xyzzy"}}]}`)
	assertSealsWhole(t, "processors:\n- &one {name: a, type: Send, properties: {Password: xyzzy}}\n- {<<: *one, name: b}\n")
}

func TestSealHidesWhatMightBeASecret(t *testing.T) {
	for _, keys := range []string{
		"type: Send, properties: {Pasword: xyzzy}",
		"type: Table, properties: {Passphrase: xyzzy}",
		"type: Unknown, properties: {Anything: xyzzy}",
		"type: Send, module: gone, properties: {Password: xyzzy}",
		"type: Send, properties: {PIN: '${xyzzy}'}",
		"type: Send, properties: {Password: \"${a:append('xyzzy')}\"}",
	} {
		masked, err := flow.Seal([]byte(single(keys)), catalog{}, mask)
		require.NoError(t, err)
		assert.NotContains(t, string(masked), "xyzzy")
	}
}

func TestSealLeavesReferencesAlone(t *testing.T) {
	source := "parameters: {a: {env: A, sensitive: true}}\n" + single(`type: Send, properties: {Password: "${password}", PIN: "#{a}"}`)
	masked, err := flow.Seal([]byte(source), catalog{}, mask)
	require.NoError(t, err)
	assert.Equal(t, source, string(masked))
}

func TestSealRefusesAFileThatItCannotFollow(t *testing.T) {
	for _, keys := range []string{"propertes: {Password: x}", "properties: {Password: x, Password: y}", "sensitiveProperties: tokn, properties: {token: x}"} {
		_, err := flow.Seal([]byte(single("type: Send, "+keys)), catalog{}, mask)
		var problems flow.Problems
		require.ErrorAs(t, err, &problems)
	}
	failure := errors.New("no key")
	_, err := flow.Seal([]byte(sample(t)), catalog{}, func(string, string) (string, error) { return "", failure })
	assert.ErrorIs(t, err, failure)
}
