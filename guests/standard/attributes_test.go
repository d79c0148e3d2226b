package standard_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
)

func TestUpdateAttributeReadsTheIncomingValues(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("UpdateAttribute", `a: "${b}", b: "${a}", tmp.old: x, tmp.new: x, Delete Attributes Expression: 'tmp\..*|uuid'`, "success"),
			file("content", "a", "1", "b", "2", "tmp.old", "3"))
		got := requireReceived(t, rig, "success", "content")[0].Attributes
		require.Subset(t, got, map[string]string{"a": "2", "b": "1", "tmp.new": "x"})
		require.NotContains(t, got, "tmp.old")
		require.Contains(t, got, "uuid")
	})
}

func TestAFailingExpressionNamesItsProperty(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("UpdateAttribute", `share: "${a:divide(${b})}"`, "success"), file("", "a", "1", "b", "0"))
		rig.Await("a bulletin", func() bool { return len(rig.Node("p").Bulletins) > 0 })
		require.Contains(t, rig.Node("p").Bulletins[0].Message, `property "share": character 5: divide`)
	})
}

func TestUpdateAttributeStateOutlastsARestart(t *testing.T) {
	flow := step("UpdateAttribute", `Store State: Store state locally, Stateful Variables Initial Value: 10,
		n: "${getStateValue('n'):plus(1)}", previous: "${getStateValue('n')}", note: "${note}"`, "success", "set state fail")
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, strings.Replace(flow, "{name: p,", "{name: p, concurrentTasks: 4,", 1), make([]flowtest.File, 3000)...)
		seen := map[string]bool{}
		for _, n := range flowtest.Values(rig.Receive("success", 3000), "n") {
			seen[n] = true
		}
		require.Len(t, seen, 3000)

		rig.Restart()
		rig.Send("in", "too large", "note", strings.Repeat("x", 1<<20+1))
		requireReceived(t, rig, "set state fail", "too large")
		rig.Send("in", "next")
		require.Subset(t, rig.Receive("success", 1)[0].Attributes, map[string]string{"n": "3011", "previous": "3010"})
	})
}

func TestUpdateAttributeRules(t *testing.T) {
	properties := `size: small, kind: other, Advanced Rules: ` + strconv.Quote(`
- name: big
  when: ${fileSize:gt(3)}
  set:
    size: ${fileSize} bytes
- name: big table
  when:
    - ${fileSize:gt(3)}
    - ${filename:endsWith('.csv')}
  set: {kind: table}
`)
	input := []flowtest.File{file("a", "filename", "a.csv"), file("a,b,c", "filename", "b.csv")}
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("UpdateAttribute", properties, "success"), input...)
		files := requireReceived(t, rig, "success", "a", "a,b,c", "a,b,c")
		require.Equal(t, []string{"", "big", "big table"}, flowtest.Values(files, "UpdateAttribute.matchedRule"))
		require.Equal(t, []string{"small", "5 bytes", "small"}, flowtest.Values(files, "size"))
		require.Equal(t, []string{"other", "other", "table"}, flowtest.Values(files, "kind"))

		run(rig, step("UpdateAttribute", properties+", FlowFile Policy: use original", "success"), input[1])
		require.Subset(t, rig.Receive("success", 1)[0].Attributes,
			map[string]string{"size": "5 bytes", "kind": "table", "UpdateAttribute.matchedRule": "big table"})
		require.Empty(t, rig.Drain("success"))
	})
}

func TestGenerateFlowFile(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		generate := func(properties string) []flowtest.File {
			rig.Deploy(source("GenerateFlowFile", "properties: {Batch Size: 2, "+properties+"}", "success"))
			require.NoError(t, rig.Flow.RunOnce(t.Context(), "p"))
			files := rig.Drain("success")
			require.Len(t, files, 2)
			require.Equal(t, flowtest.Values(files, "uuid"), flowtest.Values(files, "filename"))
			return files
		}
		require.Equal(t, []string{"", ""}, flowtest.Contents(generate("")))

		files := generate(`Custom Text: "Köln ${literal(1):plus(1)}", Character Set: ISO-8859-1, Mime Type: text/plain, batch: "${UUID()}"`)
		require.Equal(t, []string{"K\xf6ln 2", "K\xf6ln 2"}, flowtest.Contents(files))
		require.Subset(t, files[1].Attributes, map[string]string{"mime.type": "text/plain", "batch": files[0].Attributes["batch"]})
		require.Len(t, files[0].Attributes["batch"], 36)

		files = generate("File Size: 100 KB")
		require.Len(t, files[0].Content, 100<<10)
		require.Regexp(t, `^[ -~\n]+$`, files[0].Content)
		require.Equal(t, files[0].Content, files[1].Content)

		files = generate("File Size: 1001 B, Unique FlowFiles: true, Data Format: Binary")
		require.Len(t, files[1].Content, 1001)
		require.NotRegexp(t, `^[ -~\n]+$`, files[0].Content)
		require.NotEqual(t, files[0].Content, files[1].Content)
	})
}

// logged is the text as slog's handler writes it inside a quoted message.
func logged(text string) string { return strings.Trim(strconv.Quote(text), `"`) }

func TestLogAttribute(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("LogAttribute", `Log Prefix: "${b}", Log Level: warn, Log Payload: true, Character Set: ISO-8859-1`, "success"),
			file("K\xf6ln", "b", "22", "a", "1"))
		requireReceived(t, rig, "success", "K\xf6ln")
		rule := strings.Repeat("-", 24) + "22" + strings.Repeat("-", 24)
		require.Contains(t, rig.Logs(), logged("Key: 'fileSize'\n\tValue: '4'\nFlowFile Attribute Map Content\nKey: 'a'\n\tValue: '1'\nKey: 'b'"))
		require.Contains(t, rig.Logs(), logged(rule+"\nKöln"))
		require.Regexp(t, `level=WARN.*entryDate'\\n\\tValue: '2\d{3}-`, rig.Logs())

		run(rig, step("LogAttribute", `Output Format: Single Line, Log FlowFile Properties: false, Log Prefix: short,
			Attributes to Log: "k1, k2,k3,k4,x", Attributes to Log Regular Expression: 'k\d', Attributes to Ignore: k2,
			Attributes to Ignore Regular Expression: .3`, "success"),
			file("", "k1", "1", "k2", "2", "k3", "3", "k4", "two\nlines", "k5", "5", "x", "6"))
		rig.Receive("success", 1)
		require.Contains(t, rig.Logs(), strconv.Quote(`short "k1"="1" "k4"="two\nlines"`))
	})
}

func TestLogMessage(t *testing.T) {
	both(t, func(t *testing.T, rig *flowtest.Rig) {
		run(rig, step("LogMessage", `Log Level: "${level}", Log Prefix: "got ", Log Message: "${filename}"`, "success"),
			file("a", "filename", "a.txt", "level", "ERROR"), file("b", "filename", "b.txt"))
		requireReceived(t, rig, "success", "a", "b")
		require.Regexp(t, `level=ERROR.*got a\.txt`, rig.Logs())
		require.Regexp(t, `level=INFO.*got b\.txt`, rig.Logs())
	})
}
