package grok_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func TestAllOfTheContentIsSearched(t *testing.T) {
	r := flowtest.New(t)
	r.Deploy(`
inputPorts: [{name: in}]
outputPorts: [{name: out}]
processors: [{name: grok, type: ExtractGrok, properties: {Grok Expression: 'code %{INT:code}'}}]
connections: [{from: in, to: grok}, {from: grok, relationships: [matched, unmatched], to: out}]
`)
	r.Start()
	r.Send("in", strings.Repeat("all is well\n", 200_000)+"code 7")
	assert.Equal(t, []string{"7"}, flowtest.Values(r.Receive("out", 1), "grok.code"))
}
