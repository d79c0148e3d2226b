package text_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

// step is a flow of one processor, with an output port for each relationship.
// One that starts with "-" is auto-terminated.
func step(kind, properties string, relationships ...string) string {
	var ports, dropped []string
	connections := "\n  - {from: in, to: p}"
	for _, name := range relationships {
		if name, drop := strings.CutPrefix(name, "-"); drop {
			dropped = append(dropped, name)
			continue
		}
		ports = append(ports, "{name: "+name+"}")
		connections += fmt.Sprintf("\n  - {from: p, relationships: [%s], to: %[1]s, backPressure: {count: 0}}", name)
	}
	return fmt.Sprintf("name: test\nprocessors: [{name: p, type: %s, autoTerminate: [%s], properties: {%s}}]\ninputPorts: [{name: in}]\noutputPorts: [%s]\nconnections:%s\n",
		kind, strings.Join(dropped, ", "), properties, strings.Join(ports, ", "), connections)
}

var attributes = map[string]string{"filename": "in.txt", "who": "Ann", "odd": `a.\E$1\"`, "nested": "${who}"}

// run replaces the flow and sends it contents, each with the attributes above.
func run(rig *flowtest.Rig, flow string, contents ...string) {
	rig.Deploy(flow)
	rig.Start()
	for _, content := range contents {
		rig.SendAll("in", flowtest.File{Content: content, Attributes: maps.Clone(attributes)})
	}
}

func expect(t *testing.T, rig *flowtest.Rig, port string, contents ...string) []flowtest.File {
	t.Helper()
	files := rig.Receive(port, len(contents))
	assert.Equal(t, contents, flowtest.Contents(files))
	return files
}

func TestWrongSettingsAreNamed(t *testing.T) {
	replace := func(properties string) string { return step("ReplaceText", properties, "success", "failure") }
	extract := func(properties string) string { return step("ExtractText", properties, "matched", "unmatched") }
	split := func(properties string) string { return step("SplitContent", properties, "splits", "original") }
	lines := func(properties string) string { return step("RouteText", properties, "a", "unmatched", "original") }
	rig := flowtest.New(t)
	for _, c := range [][2]string{
		{replace("Search Value: ("), `"Search Value": invalid regular expression`},
		{replace("Search Value: a"), "has no group"},
		{replace("Replacement Strategy: Literal Replace, Search Value: ''"), "is empty"},
		{replace("Replacement Strategy: Surround, Text to Append: a"), `"Text to Prepend" is required`},
		{extract("a: ("), `"a": invalid regular expression`},
		{extract("a: b, Include Capture Group 0: false"), "needs a group"},
		{extract("a: '(?<x>b)(c)', Enable Named Groups: true"), "every group needs a name"},
		{extract("Enable Canonical Equivalence: true"), "Enable Canonical Equivalence"},
		{step("RouteOnContent", "a: (", "a", "unmatched"), "not a regular expression"},
		{step("RouteOnContent", "unmatched: a", "unmatched"), "unmatched"},
		{split("Byte Sequence: abc"), "two hexadecimal digits"},
		{split("Byte Sequence: zz"), "two hexadecimal digits"},
		{split("Byte Sequence: ''"), "from 1 byte"},
		{step("RouteText", "Matching Strategy: Equals", "unmatched", "original"), "there is no condition"},
		{lines("Matching Strategy: Satisfies Expression, a: b"), "write an expression"},
		{lines("Matching Strategy: Contains Regular Expression, a: ("), `"a": invalid regular expression`},
		{lines("Matching Strategy: Equals, a: b, Grouping Regular Expression: c"), "needs a group"},
	} {
		assert.Contains(t, rig.Problems(c[0]).Error(), c[1], c[0])
	}
}
