package workspace

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestAStampIsATopLevelKeyAndCutsCleanly(t *testing.T) {
	for _, source := range []string{
		"name: a",
		"name: a\r\ncomments: b\r\n",
		"\ufeffname: a\n",
		"# title\n\n%YAML 1.1\n--- # start\nname: a\n",
		"  name: a\n  comments: |\n    revision: 9\n",
		"parameters:\n  revision: 9\n",
		"\"name\": a\n",
		"{name: a}",
		"\n{\n\t\"name\": \"a\",\n\t\"parameters\": {\"revision\": 9}\n}\n",
		"{ }",
	} {
		read := FlowSource{Source: source}
		read.Revision = 12
		stamped := read.Stamped()
		var got, want map[string]any
		require.NoError(t, yaml.Unmarshal(stamped, &got), "%q", stamped)
		require.NoError(t, yaml.Unmarshal([]byte(source), &want))
		want["revision"] = 12
		assert.Equal(t, want, got)
		assert.Equal(t, json.Valid([]byte(source)), json.Valid(stamped))

		rest, number := cutRevision(stamped)
		assert.Equal(t, source, string(rest))
		assert.Equal(t, 12, number)
		rest, number = cutRevision(rest)
		assert.Equal(t, source, string(rest))
		assert.Zero(t, number)
	}
}

func TestAStampIsFoundWhereAnEncoderMovedIt(t *testing.T) {
	for source, want := range map[string]string{
		"name: a\n'revision': \"7\" # read on Monday\nid: b\n": "name: a\nid: b\n",
		"name: a\nrevision: 7":                                 "name: a\n",
		"Revision: 7\nname: a\n":                               "name: a\n",
		`{"name":"a","REVISION":7}`:                            `{"name":"a"}`,
		`{"revision":7,"name":"a"}`:                            `{"name":"a"}`,
		`{"name":"a" , "revision":7}`:                          `{"name":"a"}`,
		"{\n \"id\": \"b\",\n \"revision\": 7,\n \"x\": 1\n}":  "{\n \"id\": \"b\",\n \"x\": 1\n}",
	} {
		rest, number := cutRevision([]byte(source))
		assert.Equal(t, want, string(rest))
		assert.Equal(t, 7, number)
	}
}

func TestAStampThatCannotBeCutIsStillSeen(t *testing.T) {
	assert.True(t, hasRevision([]byte("{name: a, Revision: 7}")))
	assert.False(t, hasRevision([]byte("parameters: {revision: 7}")))
}
