package flow_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/weirflow/weir/runtime/flow"
)

// summary is what a plan does, whatever the order of the file's keys.
func summary(plan *flow.Plan) map[string]string {
	all := map[string]string{"name": plan.Name}
	for _, node := range plan.Nodes {
		all[node.ID] = node.Fingerprint + node.Notes.Comments
	}
	for _, link := range plan.Links {
		all["link "+link.ID] = fmt.Sprint(link.Relationships, link.MaxCount, link.MaxBytes, link.Expiration, link.Prioritizers)
	}
	return all
}

func asJSON(t testing.TB, source string) string {
	t.Helper()
	var tree any
	require.NoError(t, yaml.Unmarshal([]byte(source), &tree))
	text, err := json.MarshalIndent(tree, "", "\t")
	require.NoError(t, err)
	return string(text)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	source := sample(t)
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	want := summary(mustPlan(t, source))
	for name, saved := range map[string]string{
		"byte order mark":  "\ufeff" + source,
		"CRLF":             strings.ReplaceAll(source, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(source, "\n", "\r"),
		"UTF-16LE":         utf16(unicode.LittleEndian, source),
		"UTF-16BE":         utf16(unicode.BigEndian, source),
		"document markers": "---\n" + source + "...\n---\n# nothing\n",
		"empty entries":    strings.Replace(source, "services:\n", "labels:\nservices:\n  -\n", 1),
		"revision":         "revision: 7\n" + source,
		"key case":         strings.NewReplacer("processors", "Processors", "autoTerminate", "auto-terminate", "maxTasks", "MAX_TASKS").Replace(source),
		"JSON":             asJSON(t, source),
		"JSON in UTF-16":   utf16(unicode.LittleEndian, asJSON(t, source)),
		"trailing comma":   strings.TrimSuffix(asJSON(t, source), "\n}") + ",\n}",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, summary(mustPlan(t, saved))) })
	}
}

func TestJSONProblemsHaveLines(t *testing.T) {
	_, problems := check("{\r\n\"name\": \"\\ud83d\\ude00\",\r\n\"processors\": [\r\n{\"type\":\r\n\"Mrege\", \"properties\": null}],\r\n\"name\": 1}")
	assertProblems(t, problems, `line 4: Mrege: there is no processor type "Mrege"`, `line 6: "name" is given twice`)
}

func TestUnreadableFilesNameTheCause(t *testing.T) {
	source := sample(t)
	edit := func(old, replacement string) string { return strings.Replace(source, old, replacement, 1) }
	for _, c := range []struct{ source, want string }{
		{"", "the file is empty"},
		{"# only a comment\n", "the file is empty"},
		{"- a\n- b", "line 1: this is not a flow"},
		{"\x00asm\x01", "line 1: this is not UTF-8 text"},
		{edit("Größe", "Gr\xf6\xdfe"), "line 20: this is not UTF-8 text"},
		{edit("Größe", "\x1b"), "line 20: this is not valid YAML: control characters"},
		{edit("    concurrentTasks", "\tconcurrentTasks"), "line 25: this is not valid YAML: the line is indented with a tab"},
		{edit("    concurrentTasks", "   concurrentTasks"), "line 25: this is not valid YAML: did not find expected '-' indicator; check the indentation"},
		{edit("    yieldDuration", "      yieldDuration"), "line 27: this is not valid YAML: mapping values are not allowed"},
		{edit(`"${fileSize:gt(#{limit})}"`, "#{limit}"), "line 61: this is not valid YAML: YAML reads #{…} as a comment"},
		{edit(`"${fileSize:gt(#{limit})}"`, "${size}"), "line 61: this is not valid YAML: inside {…} or […], a value with ${…} must be in quotes"},
		{edit("prices.csv", `"C:\prices.csv"`), "line 12: this is not valid YAML: found unknown escape character; a backslash is special"},
		{edit("prices.csv", "*.csv"), "line 12: this is not valid YAML: did not find expected alphabetic or numeric character; put the value in quotes"},
		{edit("prices.csv", "*csv"), "line 12: this is not valid YAML: a value that starts with *"},
		{source + "---\nname: two\n", "line 66: a second YAML document"},
		{"{\n\"name\": \"a\",\n\"comments\": \"b\"\n\"groups\": []}", "line 4: this is not valid JSON: unexpected character after object key:value pair"},
		{"{\n\"name\": \"a\",\n\"groups\": [", "line 3: this is not valid JSON: unexpected end"},
		{"{\n// note\n\"name\": \"a\"}", "line 2: this is not valid JSON: JSON has no comments"},
		{edit("name: orders", "name:\u00a0orders"), "line 1: this is not valid YAML: the line has a no-break space"},
		{edit("type: PutFile", "type:PutFile"), "line 19: this is not valid YAML: a space must follow the colon"},
		{"```yaml\n" + source + "```\n", "line 1: this is not valid YAML: the line is a Markdown code fence"},
		{"x-a: &a [*a]", "this alias is inside the value that it refers to"},
	} {
		t.Run(c.want, func(t *testing.T) {
			document, problems := flow.Parse([]byte(c.source))
			assert.Nil(t, document)
			assertProblems(t, problems, c.want)
		})
	}
}

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(strings.NewReplacer("%n", fmt.Sprint(i), "%m", fmt.Sprint(i+1)).Replace(format))
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) }
	mustPlan(t, "x-a: "+nested(1000))
	mustPlan(t, strings.Repeat("groups: [{name: g, ", 499)+strings.Repeat("}]", 499))
	megabyte := strings.Repeat("a", 1<<20)
	for _, c := range []struct{ source, want string }{
		{strings.Repeat(" ", flow.MaxFileBytes+1), "larger than the limit of 32 MiB"},
		{"x-a: " + nested(1001), "nested deeper than the limit of 1000"},
		{"x-a: " + nested(100_000), "nested deeper than the limit of 1000"},
		{`{"x-a": ` + nested(1001) + "}", "nested deeper than the limit of 1000"},
		{"x-a: &a " + nested(1000) + "\nx-b: [*a]", "line 2: the flow is nested deeper"},
		{"x-a: [" + strings.Repeat("0,", 500_000) + "]", "lines, commas and brackets"},
		{"x-0: &a0 x\n" + repeat(40, "x-%m: &a%m [*a%n, *a%n, *a%n]\n"), "YAML aliases expand the flow"},
		{"x-a: &a " + megabyte + "\nx-b: [" + strings.Repeat("*a,", 100) + "]", "YAML aliases expand the flow"},
		{"parameters: {a: " + megabyte + "}\n" + single("type: Send, properties: {"+repeat(1000, "a%n: '#{a}',")+"}"), "larger than the limit of 256 MiB"},
		{`{"labels": [` + strings.Repeat("{},", 100_000) + "{}]}", "more than the limit of 100000 components"},
		{"groups:\n- name: " + megabyte + "\n  funnels:\n" + repeat(1000, "  - {name: f%n}\n"), "larger than the limit of 256 MiB"},
	} {
		t.Run(c.want, func(t *testing.T) {
			plan, problems := check(c.source)
			assert.Nil(t, plan)
			assertProblems(t, problems, c.want)
		})
	}
}

// chain is a line of processors, each with a service that needs the one before.
func chain(length int) string {
	return "parameters: {out: ./out}\ninputPorts: [{name: step0}]\nservices:\n- {name: table0, type: Table}\n" +
		repeat(length, "- {name: table%m, type: Table, properties: {Fallback: table%n, Key: key%n}}\n") + "processors:\n" +
		repeat(length, "- {name: step%m, type: PutFile, properties: {Directory: '#{out}/%n'}, autoTerminate: [success, failure]}\n") +
		"connections:\n- {from: step0, to: step1, name: first}\n" +
		strings.SplitN(repeat(length, "- {from: step%n, relationships: [success], to: step%m}\n"), "\n", 2)[1]
}

func misspellTargets(source string) string {
	return regexp.MustCompile(`to: step`).ReplaceAllString(source, "to: setp")
}

func TestALargeFlow(t *testing.T) {
	source := chain(10_000)
	plan := mustPlan(t, source)
	assert.Len(t, plan.Nodes, 10_001)
	assert.Len(t, plan.Links, 10_000)

	_, problems := check(misspellTargets(source))
	assert.Len(t, problems, 10_000)
	assert.Contains(t, problems[0].Message, `did you mean "step1"?`)
}

func BenchmarkCheck(b *testing.B) {
	for _, length := range []int{500, 5000, 50_000} {
		source := chain(length)
		for _, c := range []struct{ name, source string }{{"valid", source}, {"misspelt", misspellTargets(source)}} {
			b.Run(fmt.Sprint(c.name, "/", length), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, _ = check(c.source)
				}
			})
		}
	}
}

func TestTheDensestFilesTakeBoundedMemory(t *testing.T) {
	for _, dense := range []struct{ open, entry, end string }{{"x-a: {", "a,", "}"}, {"x-a: [", "a: b,", "]"}} {
		for entries, mostMebibytes := range map[int]uint64{499_000: 400, 2_350_000: 40} {
			source := []byte(dense.open + strings.Repeat(dense.entry, entries) + dense.end)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _ = flow.Parse(source)
			runtime.ReadMemStats(&after)
			allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
			assert.Less(t, allocated, mostMebibytes, "%d of %q", entries, dense.entry)
		}
	}
}
