package expr_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

// FuzzExpressions reads each text as Expression Language and as a RecordPath,
// which share their patterns, dates and errors. The manual's examples are the seeds.
func FuzzExpressions(f *testing.F) {
	expressions, err := os.ReadFile("../../docs/expressions.md")
	require.NoError(f, err)
	for _, example := range regexp.MustCompile("`(\\$\\{[^`]+)`").FindAllSubmatch(expressions, -1) {
		f.Add(string(example[1]), `{"a": [1, "2030-01-31"]}`)
	}
	paths, err := os.ReadFile("../../docs/record-path.md")
	require.NoError(f, err)
	object := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(paths)[1]
	for _, example := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllSubmatch(paths, -1) {
		f.Add(string(example[1]), string(object))
	}
	f.Add(`${a:replaceAll('(?i)(?<x>[a-f&&[^c]]{1,2})\.\Qc\E(?=\1)', "$1${n:plus(1.5e1)}")} #{p}`, "ab.cab")
	f.Add(`${a:jsonPath("$..list[?(@.id in [1,{'a':2}] && !(@['x'] =~ /a\/b/i))][0:1].length()")}`, `{"list": [{"id": 1}]}`)
	f.Add(`${a:toDate("ppd MMM ''yy[ HH:mm]XXX zzzz"):plusDuration('1 day'):format('YYYY-ww')}`, " 1 Jan '30Z UTC")

	f.Fuzz(func(t *testing.T, text, data string) {
		defer func() {
			if caught := recover(); caught != nil && caught != (outOfTime{}) {
				panic(caught)
			}
		}()
		scope := hurried{expr.Attributes{"a": data, "filename": "report.csv", "n": "12"}, time.Now().Add(50 * time.Millisecond)}
		checkExpression(t, text, scope)
		checkPath(t, text, data, scope)
	})
}

// hurried ends costly work at a checkpoint, as a time limit would. Work that
// has no checkpoints hangs, which the fuzzer reports.
type hurried struct {
	expr.Attributes
	deadline time.Time
}

type outOfTime struct{}

func (h hurried) Checkpoint() {
	if time.Now().After(h.deadline) {
		panic(outOfTime{})
	}
}

func checkExpression(t *testing.T, text string, scope hurried) {
	parameter := func(name string) (string, bool, error) { return name, true, nil }
	template, err := expr.Compile(text, expr.Options{Expressions: true, Parameter: parameter, Checkpoint: scope.Checkpoint})
	if err != nil {
		require.ErrorAs(t, err, new(*expr.Error), "a mistake has a position")
		return
	}
	const before = "kept"
	result, err := template.Append([]byte(before), scope)
	require.Equal(t, before, string(result[:len(before)]))
	require.LessOrEqual(t, len(result)-len(before), 16<<20)
	require.True(t, err == nil || len(result) == len(before), "a failure adds nothing")
}

func checkPath(t *testing.T, text, data string, scope hurried) {
	path, err := recordpath.CompilePaced(text, scope)
	if err != nil {
		require.ErrorAs(t, err, new(*expr.Error), "a mistake has a position")
		return
	}
	root, err := record.ParseJSON(data, nil)
	if err != nil || root.Kind() != record.KindRecord {
		return
	}
	before := root.AppendJSON(nil)
	fields, _ := (&recordpath.Evaluator{Pacer: scope}).Select(path, root.Record())
	for _, field := range fields {
		field.Value.AppendJSON(nil)
	}
	require.Equal(t, before, root.AppendJSON(nil), "selecting changes nothing")
}
