package text_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

const (
	entire  = "Evaluation Mode: Entire text, "
	literal = "Replacement Strategy: Literal Replace, "
	marking = "Replacement Strategy: Prepend, Replacement Value: '>', Line-by-Line Evaluation Mode: "
)

func TestReplaceText(t *testing.T) {
	rig := flowtest.New(t)
	// Each case has the properties, and then inputs with their results.
	for name, c := range map[string][]string{
		"defaults":             {"", "a\r\nb\xff\n", "a\r\nb\xff\n", "", ""},
		"groups":               {`Regular Expression: '(\w)(\d)', Replacement Value: '$2$1$0'`, "a1 b2\n-", "1aa1 2bb2\n-"},
		"end of a line":        {`Search Value: '..$', Replacement Value: ''`, "abc\r\ndef\nghi", "a\r\nd\ng"},
		"a line's ending":      {`Search Value: '\n', Replacement Value: ','`, "a\nb\n", "a,b,"},
		"missing groups":       {`Search Value: '(a)', Replacement Value: '$8 $12 \$1 \\ $'`, "a", `$8 a2 $1 \ $`},
		"plain dollar":         {`Search Value: '(a)', Replacement Value: '{"$set": "$1\n"}'`, "a", `{"$set": "$1\n"}`},
		"group in expression":  {`Search Value: '(\w+)(!)?', Replacement Value: "${'$1':toUpper()}${'$2':isNull()}"`, "ab c!", "ABtrue Cfalse"},
		"values stay text":     {`Search Value: '(${odd})+', Replacement Value: '<${odd}|$1>'`, `a.\E$1\" ax\E$1\"`, `<a.\E$1\"|a.\E$1\"> ax\E$1\"`},
		"whole text":           {entire + `Replacement Value: '${who}: [$1]'`, "a\nb\n", "Ann: [a\nb\n]", "", "Ann: []"},
		"across lines":         {entire + `Search Value: 'a\nb', Replacement Value: c`, "a\nb\n", "c\n"},
		"dot star":             {`Search Value: '.*', Replacement Value: '$1'`, "a\r\nb", "$1\r\n$1"},
		"emptying":             {entire + "Replacement Value: '', Maximum Buffer Size: 1 B", "abc", ""},
		"literal":              {literal + `Search Value: '.', Replacement Value: '$1\'`, "a.b.\n", "a$1\\b$1\\\n"},
		"always":               {entire + "Replacement Strategy: Always Replace, Replacement Value: '${who}', Maximum Buffer Size: 1 B", "a\nb", "Ann", "", "Ann"},
		"append":               {"Replacement Strategy: Append, Replacement Value: ;", "a\r\n\rb", "a;\r\n;\rb;", "", ""},
		"surround":             {entire + "Replacement Strategy: Surround, Text to Prepend: '[', Text to Append: ']', Maximum Buffer Size: 1 B", "\ufeffa\nb\n", "\ufeff[a\nb\n]", "", "[]"},
		"first":                {marking + "First-Line", "a\nb\n", ">a\nb\n", "a", ">a"},
		"last":                 {marking + "Last-Line", "a\nb\n", "a\n>b\n", "a", ">a"},
		"except first":         {marking + "Except-First-Line", "a\nb\nc", "a\n>b\n>c", "a", "a"},
		"except last":          {marking + "Except-Last-Line", "a\nb\nc", ">a\n>b\nc", "a", "a"},
		"variables":            {"Replacement Strategy: Substitute Variables", "${who} $${who} ${no} ${no:-x} ${nested} ${who", "Ann ${who} ${no} x ${who} ${who"},
		"single-byte set":      {"Character Set: ISO-8859-1, Search Value: ö, Replacement Value: ä", "K\xf6ln", "K\xe4ln"},
		"lines of a wider set": {"Character Set: UTF-16LE, " + marking + "All", "a\x00\n\x00b\x00", ">\x00a\x00\n\x00>\x00b\x00"},
	} {
		t.Log(name)
		var inputs, results []string
		for i := 1; i < len(c); i += 2 {
			inputs, results = append(inputs, c[i]), append(results, c[i+1])
		}
		run(rig, step("ReplaceText", c[0], "success", "-failure"), inputs...)
		expect(t, rig, "success", results...)
	}
}

func TestReplaceTextFailsWithTheContentUnchanged(t *testing.T) {
	rig := flowtest.New(t)
	for _, c := range []struct{ properties, content, reason string }{
		{"Maximum Buffer Size: 4 B", strings.Repeat("abc\n", 20000) + "abcde", "line 20001 is longer than 4 bytes; raise the Maximum Buffer Size"},
		{entire + "Maximum Buffer Size: 4 B", "a\nb\nc", "larger than 4 bytes; raise the Maximum Buffer Size"},
		{"Character Set: US-ASCII, Replacement Value: ö", "a", "a character that US-ASCII lacks"},
		{literal + "Search Value: '${unset}'", "a", "the text to search for is empty"},
		{"Search Value: a, Replacement Value: b$2", "a", "the pattern has none"},
		{`Replacement Value: "${'$1':toDate('yyyy')}"`, "soon", "toDate"},
		{marking + "All", "\xff\xfea\x00\n\x00", "the content is UTF-16"},
	} {
		run(rig, step("ReplaceText", c.properties, "-success", "failure"), c.content)
		expect(t, rig, "failure", c.content)
		assert.Contains(t, rig.Logs(), c.reason)
	}
}
