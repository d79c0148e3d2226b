package flowcase_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowcase"
)

func TestMistakesHaveTheirLines(t *testing.T) {
	const start = "type: T\ncases:\n- name: x\n  "
	for _, c := range [][2]string{
		{"", "f: the file is empty"},
		{"- a", "f:1: a case file must be keys with values"},
		{"cases: [{name: x}]", "f:1: say what is tested"},
		{"type: T\nflow: f\ncases: [{name: x}]", "either a flow, or"},
		{"type: T", "the file has no cases"},
		{"flow: f\nproperties: {a: b}\ncases: [{name: x}]", "a flow has its own properties"},
		{start + "expects: {}", `f:4: a case has no key "expects"; did you mean "expect"?`},
		{start + "input: [{contnet: a}]", `f:4: an input has no key "contnet"; did you mean "content"?`},
		{start + "input: [{content: a, file: b}]", "f:4: give only one of"},
		{start + "input: [{base64: '!'}]", "f:4: base64:"},
		{start + "input: [{json: '{'}]", "f:4: json: the text is not JSON"},
		{start + "input: [null]", "f:4: input has an empty entry"},
		{start + "input: [{repeat: -1}]", "f:4: repeat:"},
		{start + "expect: {success: [{content: }]}", "f:4: content has no value"},
		{start + "expect:\n    success:\n    - contains: #tag", "f:6: contains has no value"},
		{start + "expect:\n    success:\n    - attributes:\n      content: a", "f:6: attributes has no value"},
		{start + "expect: {success: [{file: ''}]}", "f:4: file needs a path"},
		{start + "expectLogs: #1 is late", "f:4: expectLogs has no value"},
		{start + "expectState:", "f:4: expectState has no value"},
		{start + "expect: {success: [{matches: '('}]}", "f:4: matches:"},
		{start + "expect: {success: [{penalized: often}]}", "f:4: penalized:"},
		{start + "expectLogs: [{level: loud}]", `f:4: there is no level "loud"`},
		{start + "advance: soon", "f:4: advance:"},
		{start + "clock: noon", "f:4: clock:"},
		{start + "http: [{status: 7}]", "f:4: status:"},
		{start + "files: {../a: b}", "f:4: \"../a\" is not a relative path inside"},
		{start + "properties:\n    Directory: #{dir}", "f:5: Directory: YAML reads #{…} as a comment"},
		{start + "input: [a]\n  steps: [{}]", "f:3: a case with steps"},
		{start + "expectInvalid: a\n  expectYield: true", "f:3: with expectInvalid nothing runs"},
		{start + "\n- name: x", `f:5: the name "x" is already used on line 3`},
	} {
		_, err := flowcase.Parse("f", []byte(c[0]))
		assert.ErrorContains(t, err, c[1], c[0])
	}
}

func TestMarshalledFilesStillPass(t *testing.T) {
	paths, err := flowcase.Find("testdata/passing")
	require.NoError(t, err)
	runner := newRunner(t, flowcase.Options{})
	for _, path := range paths {
		original, err := flowcase.Load(path)
		require.NoError(t, err)
		text, err := original.Marshal()
		require.NoError(t, err)
		suite, err := flowcase.Parse(path, text)
		require.NoError(t, err, "%s", text)
		require.Len(t, suite.Cases, len(original.Cases))
		for _, c := range suite.Cases {
			assert.Empty(t, runner.Run(t.Context(), suite, c).Explain())
		}
	}
}

func TestMarshallingKeepsAnyContentAndAttribute(t *testing.T) {
	pieces := []string{"a", " ", "\n", "\r\n", "\t", "#{x}", "null", "~", "007", ": ", "- ", "<<", "\u0085", "\u2028", "\uFEFF", "é", "'", `"`, "\x00", "\xff"}
	rng := rand.New(rand.NewPCG(1, 2))
	text := func(from []string) (text string) {
		for range rng.IntN(4) {
			text += from[rng.IntN(len(from))]
		}
		return text
	}
	for range 2000 {
		content, attributes := text(pieces), map[string]string{text(pieces[:len(pieces)-1]): text(pieces[:len(pieces)-1])}
		input := flowcase.Input{Content: flowcase.ContentOf([]byte(content)), Attributes: flowcase.MapOf(attributes)}
		written, err := (&flowcase.Suite{Type: "T", Cases: []flowcase.Case{{Name: "x", Action: flowcase.Action{Input: []flowcase.Input{input}}}}}).Marshal()
		require.NoError(t, err, "%q %q", content, attributes)
		suite, err := flowcase.Parse("f", written)
		require.NoError(t, err, "%s", written)
		read, err := suite.Bytes(suite.Cases[0].Input[0].Content)
		require.NoError(t, err)
		require.Equal(t, content, string(read), "%s", written)
		require.Equal(t, attributes, suite.Cases[0].Input[0].Attributes.Values(), "%s", written)
	}
}
