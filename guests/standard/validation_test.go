package standard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestWrongSettingsAreNamed(t *testing.T) {
	merge := func(properties string) string { return step("MergeContent", properties, mergeWays...) }
	rules := func(text string) string { return step("UpdateAttribute", `Advanced Rules: "`+text+`"`, "success") }
	rate := func(properties string) string { return step("ControlRate", properties, "success", "failure") }
	get := func(properties string) string {
		return source("GetFile", "properties: {Input Directory: in, "+properties+"}", "success")
	}
	generate := func(properties string) string {
		return source("GenerateFlowFile", "properties: {"+properties+"}", "success")
	}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		for _, c := range [][2]string{
			{merge("Merge Format: Parquet"), "Binary Concatenation"},
			{merge("Minimum Number of Entries: 2000"), "is above the Maximum Number of Entries, which is 1000"},
			{merge("Minimum Group Size: 2 KB, Maximum Group Size: 1 KB"), "is above the Maximum Group Size"},
			{step("SplitText", "Line Split Count: 0", splitWays...), "needs a Maximum Fragment Size"},
			{rules("name: a"), "line 1: write a list of rules"},
			{rules("- [a"), "Advanced Rules: yaml:"},
			{rules(`- name: a\n  wen: x`), `line 2: "wen" is not a key of a rule`},
			{rules(`- name: a\n  when: big`), "line 2: a condition is one expression"},
			{rules(`- name: a\n  set:\n    b: ${c:nope()}`), "line 3: "},
			{rules(`- set: {a: b}`), "the rule has no name"},
			{source("GenerateFlowFile", "properties: {token: a}, sensitiveProperties: token", "success"), `"token" cannot be sensitive`},
			{rate("Maximum Rate: 5"), `Maximum Rate for the criteria "data rate"`},
			{rate("Rate Control Criteria: flowfile count, Maximum Rate: 0"), "above zero"},
			{step("RouteOnAttribute", `big: "${size} > 5"`, "big", "unmatched"), "not true or false"},
			{step("LogMessage", "Log Level: loud", "success"), `"loud" is not one of`},
			{step("PutFile", "Directory: out, Permissions: rw", "success", "failure"), "not a set of permissions"},
			{get("Minimum File Size: 2 B, Maximum File Size: 1 B"), "no file would be taken"},
			{get("Maximum File Age: 500 ms"), "no file would be taken"},
			{generate("Custom Text: a, Unique FlowFiles: true"), "Unique FlowFiles must be false"},
			{generate("Custom Text: 北, Character Set: US-ASCII"), "a character that US-ASCII lacks"},
		} {
			assert.Contains(t, rig.Problems(c[0]).Error(), c[1])
		}
	})
}

func TestFormerNamesAreAccepted(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		assert.Empty(t, rig.Problems(step("org.apache.nifi.processors.standard.MergeContent",
			"Maximum number of Bins: 3, Delimiter Strategy: Text, Demarcator File: x", mergeWays...)))
		assert.Empty(t, rig.Problems(step("org.apache.nifi.processors.attributes.UpdateAttribute", "a: b", "success")))
	})
}
