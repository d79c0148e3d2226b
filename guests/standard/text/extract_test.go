package text_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestExtractText(t *testing.T) {
	rig := flowtest.New(t)
	const noZero = "Include Capture Group 0: false, "
	type found = map[string]string
	for name, c := range map[string]struct {
		properties, content string
		want                found
	}{
		"groups":       {`x: '(\w)(-)?(\d)', x2: b2`, "a1 b2", found{"x": "a", "x.0": "a1", "x.1": "a", "x.3": "1", "x2.0": "b2"}},
		"repeating":    {`extract-text-enable-repeating-capture-group: true, x: '(\w)(\d)'`, "a1 b2", found{"x": "a", "x.0": "a1", "x.1": "a", "x.2": "1", "x.3": "b", "x.4": "2"}},
		"named":        {`Enable named group support: true, Enable Repeating Capture Group: true, x: '(?<n>\d)!'`, "1! 2!", found{"x": "1!", "x.n": "1", "x.n.1": "2"}},
		"length":       {noZero + "Maximum Capture Group Length: 2, x: '(?s)(^.*$)'", "\ufeffäöü", found{"x": "äö", "x.1": "äö"}},
		"buffer":       {"Maximum Buffer Size: 3 B, x: .*", "abä", found{"x.0": "ab\ufffd"}},
		"lines":        {"Enable Multiline Mode: true, Enable DOTALL Mode: true, x: '^b.c$'", "a\nb\nc\nd", found{"x.0": "b\nc"}},
		"unix lines":   {"Enable Unix Lines Mode: true, x: .*", "a\rb\nc", found{"x.0": "a\rb"}},
		"case":         {"Enable Case-insensitive Matching: true, Enable Unicode-aware Case Folding: true, x: äb", "ÄB", found{"x.0": "ÄB"}},
		"classes":      {`Enable Unicode Predefined Character Classes: true, Permit Whitespace and Comments in Pattern: true, x: '\w + # word'`, "Köln!", found{"x.0": "Köln"}},
		"literal":      {`Enable Literal Parsing of the Pattern: true, x: '(.\E'`, `(a\E (.\E`, found{"x.0": `(.\E`}},
		"charset":      {"Character Set: windows-1252, x: '.€'", "5\x80", found{"x.0": "5€"}},
		"no match":     {"x: (b)", "a", found{}},
		"empty groups": {noZero + "x: a(b*)", "a", found{}},
	} {
		t.Log(name)
		port := "matched"
		if len(c.want) == 0 {
			port = "unmatched"
		}
		run(rig, step("ExtractText", c.properties, "matched", "unmatched"), c.content)
		got := expect(t, rig, port, c.content)[0].Attributes
		maps.DeleteFunc(got, func(key, _ string) bool { return !strings.HasPrefix(key, "x") })
		assert.Equal(t, c.want, got)
	}
}
