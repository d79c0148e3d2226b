package text_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestRouteOnContent(t *testing.T) {
	rig := flowtest.New(t)
	run(rig, step("RouteOnContent", `a: 'a.*', b: '.*b', odd: '${odd}'`, "a", "b", "odd", "unmatched"), "\ufeffab", "bac", `a.\E$1\"`)
	assert.Equal(t, []string{"a", "a"}, flowtest.Values(expect(t, rig, "a", "\ufeffab", `a.\E$1\"`), "RouteOnContent.Route"))
	assert.Equal(t, []string{"b"}, flowtest.Values(expect(t, rig, "b", "\ufeffab"), "RouteOnContent.Route"))
	assert.Equal(t, []string{"unmatched"}, flowtest.Values(expect(t, rig, "unmatched", "bac"), "RouteOnContent.Route"))
	expect(t, rig, "odd", `a.\E$1\"`)

	run(rig, step("RouteOnContent", "Match Requirement: content must contain match, Content Buffer Size: 3 B, a: a", "a", "unmatched"), "bac", "bbba", "")
	expect(t, rig, "a", "bac")
	expect(t, rig, "unmatched", "bbba", "")
}

func TestLongContentIsSearchedToItsEnd(t *testing.T) {
	rig := flowtest.New(t)
	needle := strings.Repeat("n", 2000)
	content := strings.Repeat("hay ", 1<<19) + needle
	run(rig, step("RouteOnContent", "Match Requirement: content must contain match, found: nnn", "found", "-unmatched"), content)
	assert.Len(t, rig.Receive("found", 1)[0].Content, len(content))

	run(rig, step("ExtractText", "needle: (nn+)", "matched", "-unmatched"), content)
	assert.Equal(t, needle, rig.Receive("matched", 1)[0].Attributes["needle"])
}

func TestRouteTextConditions(t *testing.T) {
	rig := flowtest.New(t)
	const (
		content = "\ufeffab\r\n AB \n\nba\rAnn"
		all     = `Routing Strategy: "Route to 'matched' if line matches all conditions", `
		either  = `Routing Strategy: "Route to 'matched' if lines matches any condition", `
	)
	for _, c := range []struct{ properties, matched, unmatched string }{
		{"Starts With, matched: a", "\ufeffab\r\n", " AB \n\nba\rAnn"},
		{"Ends With, Ignore Case: true, matched: B", "\ufeffab\r\n AB \n", "\nba\rAnn"},
		{"Equals, matched: '${who}'", "Ann", "\ufeffab\r\n AB \n\nba\r"},
		{"Matches Regular Expression, Ignore Case: true, Ignore Leading/Trailing Whitespace: false, matched: '(ab)?'", "\ufeffab\r\n\n", " AB \nba\rAnn"},
		{"Contains Regular Expression, " + either + "x: B, y: n+", " AB \nAnn", "\ufeffab\r\n\nba\r"},
		{"Contains, " + all + "x: a, y: ba", "ba\r", "\ufeffab\r\n AB \n\nAnn"},
		{`Satisfies Expression, matched: "${lineNo:equals(2):or(${line:equals(${who})})}"`, " AB \nAnn", "\ufeffab\r\n\nba\r"},
	} {
		run(rig, step("RouteText", "Matching Strategy: "+c.properties, "matched", "unmatched", "original"), content)
		for port, want := range map[string]string{"matched": c.matched, "unmatched": c.unmatched, "original": content} {
			assert.Equal(t, []string{port}, flowtest.Values(expect(t, rig, port, want), "RouteText.Route"))
		}
	}
}

func TestRouteTextGroupsAndCopies(t *testing.T) {
	rig := flowtest.New(t)
	flow := step("RouteText", `Matching Strategy: Contains, Grouping Regular Expression: '(.),(.).*', a: a, b: b`, "a", "b", "-unmatched", "-original")
	run(rig, flow, "1,2 a\n3,4 ab\nc\n1,2 aa\na\n")
	files := expect(t, rig, "a", "1,2 a\n1,2 aa\n", "3,4 ab\n", "a\n")
	assert.Equal(t, []string{"1, 2", "3, 4", ""}, flowtest.Values(files, "RouteText.Group"))
	assert.Equal(t, "Ann", expect(t, rig, "b", "3,4 ab\n")[0].Attributes["who"])

	run(rig, step("RouteText", "Matching Strategy: Equals, Character Set: UTF-16, a: ä", "a", "-unmatched", "-original"), "\xff\xfe\xe4\x00\n\x00b\x00\n\x00\xe4\x00")
	expect(t, rig, "a", "\xfe\xff\x00\xe4\x00\n\x00\xe4")
}

func TestRouteTextWithManyGroupsBuiltInAndUploaded(t *testing.T) {
	const groups = 2000
	var content strings.Builder
	want := make([]string, groups)
	for i := range 10 * groups {
		line := fmt.Sprintf("%d,%d\n", i%groups, i)
		content.WriteString(line)
		want[i%groups] += line
	}
	flowtest.BothWays(t, func(t *testing.T, way flowtest.Option) {
		rig := flowtest.New(t, way)
		rig.Deploy(step("RouteText", `Matching Strategy: Contains, Grouping Regular Expression: '(.*?),.*', a: ','`, "a", "-unmatched", "-original"))
		rig.Start()
		rig.Send("in", content.String())
		expect(t, rig, "a", want...)
	})
}
