package flowcase

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// judge compares a step's outcome with what it expects.
type judge struct {
	trial *trial
	Step
	got *Outcome
	// err is the first expectation that could not be read.
	err error
}

func (t *trial) mismatch(line int, format string, values ...any) {
	t.result.Mismatches = append(t.result.Mismatches, Mismatch{line, fmt.Sprintf(format, values...)})
}

func (t *trial) judgeValidity() error {
	invalid := t.result.Invalid
	if len(t.ExpectInvalid) == 0 {
		return invalid
	} else if invalid == nil {
		t.mismatch(t.Line, "the settings are valid, but should be refused with %q", t.ExpectInvalid[0])
		return nil
	}
	for _, text := range t.ExpectInvalid {
		if !slices.ContainsFunc(invalid.Problems, func(p flow.Problem) bool { return strings.Contains(p.Message, text) }) {
			t.mismatch(t.Line, "the settings are refused, but not with %q:\n%v", text, invalid)
		}
	}
	return nil
}

// report adds a mismatch if there are differences.
func (j *judge) report(line int, subject string, differences ...string) {
	if len(differences) > 0 {
		j.trial.mismatch(cmp.Or(line, j.Line), "%s:\n%s", subject, indent(strings.Join(differences, "\n")))
	}
}

func (j *judge) compare() error {
	j.compareFailures("crash", "CRASH", true, j.ExpectCrash)
	j.compareFailures("error", "rejected with an error", false, j.ExpectError)
	j.compareOutputs()
	queued := "left in the queue"
	if len(j.got.Waiting) > 0 {
		queued += " (" + strings.Join(j.got.Waiting, "; ") + ")"
	}
	j.compareFlowFiles(j.Line, queued, j.ExpectQueued, j.got.Queued)
	if yielded := j.got.Yields > 0; j.ExpectYield != nil && *j.ExpectYield != yielded {
		j.trial.mismatch(j.Line, "expectYield is %t, but there were %d yields", *j.ExpectYield, j.got.Yields)
	}
	for _, wanted := range j.ExpectLogs {
		if !slices.ContainsFunc(j.got.Logs, func(log Log) bool {
			return cmp.Or(wanted.Level, log.Level) == log.Level && strings.Contains(log.Message, wanted.Contains)
		}) {
			j.trial.mismatch(wanted.Line, "no %s has %q", strings.TrimSpace(wanted.Level+" message"), wanted.Contains)
		}
	}
	j.report(firstLine(j.ExpectState), "state", j.valueDifferences("key", j.ExpectState, lookIn(j.got.State))...)
	j.report(firstLine(j.ExpectCounters), "counters", j.valueDifferences("counter", j.ExpectCounters, lookIn(j.got.Counters))...)
	j.compareFiles()
	j.compareRequests()
	j.compareAnswers()
	return j.err
}

func firstLine[T any](m Map[T]) int {
	if len(m) == 0 {
		return 0
	}
	return m[0].Line
}

func (j *judge) compareFailures(noun, heading string, crash bool, wanted Texts) {
	failures := slices.DeleteFunc(slices.Clone(j.got.Failures), func(f engine.Failure) bool { return f.Crash != crash })
	for _, text := range wanted {
		if !slices.ContainsFunc(failures, func(f engine.Failure) bool { return strings.Contains(f.Message, text) }) {
			j.trial.mismatch(j.Line, "there was no %s with %q", noun, text)
		}
	}
	for _, failure := range failures {
		if !slices.ContainsFunc(wanted, func(text string) bool { return strings.Contains(failure.Message, text) }) {
			lines := []string{failure.Message}
			for _, function := range failure.Stack {
				lines = append(lines, "  at "+function)
			}
			j.report(j.Line, failure.Component+": "+heading, lines...)
		}
	}
}

func (j *judge) compareOutputs() {
	named := map[string]bool{}
	for _, expected := range j.Expect {
		name := j.trial.harness.watched[expected.Name]
		named[name] = true
		j.compareFlowFiles(expected.Line, name, expected.Value, j.got.Outputs[name])
	}
	for _, name := range j.trial.harness.strict {
		if !named[name] {
			j.compareFlowFiles(j.Line, name, nil, j.got.Outputs[name])
		}
	}
}

// mostShown is how many FlowFiles of one relationship a report goes into.
const mostShown = 5

func (j *judge) compareFlowFiles(line int, subject string, listed []Expected, got []FlowFile) {
	var wanted []*Expected
	for i := range listed {
		wanted = append(wanted, slices.Repeat([]*Expected{&listed[i]}, times(listed[i].Repeat))...)
	}
	if len(wanted) != len(got) {
		var lines []string
		for _, file := range got[:min(len(got), mostShown)] {
			lines = append(lines, "\n"+describe(file))
		}
		j.trial.mismatch(cmp.Or(line, j.Line), "%s: expected %s, got %d%s", subject, countFlowFiles(len(wanted)), len(got), indent(strings.Join(lines, "")))
		return
	}
	order := inOrder(len(got))
	if j.AnyOrder {
		order = pair(len(got), func(w, g int) bool { return len(j.differences(wanted[w], got[g])) == 0 })
	}
	for w, shown := 0, 0; w < len(wanted) && shown < mostShown; w++ {
		if differences := j.differences(wanted[w], got[order[w]]); len(differences) > 0 {
			j.report(wanted[w].Line, fmt.Sprintf("%s, FlowFile %d of %d", subject, order[w]+1, len(got)), differences...)
			shown++
		}
	}
}

func countFlowFiles(count int) string {
	if count == 1 {
		return "1 FlowFile"
	}
	return fmt.Sprintf("%d FlowFiles", count)
}

func inOrder(count int) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	return order
}

// pair gives each expectation a FlowFile, so that as many as possible fit. A
// loose expectation may have to give its first choice up to a strict one.
func pair(count int, fits func(wanted, got int) bool) []int {
	const free = -1
	takenBy, next := slices.Repeat([]int{free}, count), 0
	var assign func(wanted int, tried map[int]bool) bool
	assign = func(wanted int, tried map[int]bool) bool {
		for offset := range count {
			if got := (next + offset) % count; takenBy[got] == free && fits(wanted, got) {
				takenBy[got], next = wanted, got+1
				return true
			}
		}
		for got, rival := range takenBy {
			if rival != free && !tried[got] && fits(wanted, got) {
				if tried[got] = true; assign(rival, tried) {
					takenBy[got] = wanted
					return true
				}
			}
		}
		return false
	}
	var unmet []int
	for wanted := range count {
		if len(unmet) >= mostShown || !assign(wanted, map[int]bool{}) {
			unmet = append(unmet, wanted)
		}
	}
	order := make([]int, count)
	for got, wanted := range takenBy {
		if wanted == free {
			wanted, unmet = unmet[0], unmet[1:]
		}
		order[wanted] = got
	}
	return order
}

func (j *judge) compareFiles() {
	for _, wanted := range j.ExpectFiles {
		content, exists := j.got.Files[path.Clean(wanted.Name)]
		switch {
		case wanted.Value == nil && exists:
			j.trial.mismatch(wanted.Line, "the file %s should not exist", wanted.Name)
		case wanted.Value == nil:
		case !exists:
			j.trial.mismatch(wanted.Line, "there is no file %s; the files are %q", wanted.Name, slices.Sorted(maps.Keys(j.got.Files)))
		default:
			j.report(wanted.Line, "the file "+wanted.Name, j.contentDifferences(wanted.Line, *wanted.Value, content)...)
		}
	}
}

func (j *judge) compareRequests() {
	if j.ExpectRequests == nil {
		return
	}
	wanted, got := *j.ExpectRequests, j.got.Requests
	if len(wanted) != len(got) {
		var lines strings.Builder
		for _, request := range got[:min(len(got), mostShown)] {
			fmt.Fprintf(&lines, "\n%s %s", request.Method, request.URL)
		}
		j.trial.mismatch(j.Line, "HTTP requests: expected %d, got %d%s", len(wanted), len(got), indent(lines.String()))
		return
	}
	for i, request := range got {
		differences := j.valueDifferences("header", wanted[i].Headers, func(name string) (string, bool) {
			values := request.Header.Values(name)
			return strings.Join(values, ", "), len(values) > 0
		})
		if !request.fits(wanted[i].Method, wanted[i].URL) {
			differences = append(differences, "expected "+strings.TrimSpace(wanted[i].Method+" "+wanted[i].URL))
		}
		differences = append(differences, j.contentDifferences(wanted[i].Line, wanted[i].Body, request.Body)...)
		j.report(wanted[i].Line, fmt.Sprintf("request %d, %s %s", i+1, request.Method, request.URL), differences...)
	}
}

func (j *judge) compareAnswers() {
	for i, got := range j.got.Answers {
		asked, wanted := j.Ask[i], j.Ask[i].found()
		subject := fmt.Sprintf("the lookup of %q", asked.Coordinates.Values())
		switch {
		case wanted.Error != "" && strings.Contains(got.Error, wanted.Error):
		case wanted.Error != "" || got.Error != "" || wanted.Kind != got.Kind:
			j.report(asked.Line, subject, fmt.Sprintf("expected %v, got %v", wanted, got))
		default:
			j.report(asked.Line, subject, j.contentDifferences(asked.Line, Pattern{Content: Content{Text: asked.Text, JSON: asked.JSON}}, []byte(got.Value))...)
		}
	}
}

func (f Found) String() string {
	switch {
	case f.Error != "":
		return fmt.Sprintf("the error %q", f.Error)
	case f.Kind == hostabi.ValueText:
		return "the text " + quote(f.Value)
	case f.Kind == hostabi.ValueJSON:
		return "the JSON " + quote(f.Value)
	}
	return "a miss"
}
