package flowcase

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weirflow/weir/runtime/engine"
)

// eachQueued visits what waits, unclaimed, on the connections that are wanted.
func (t *trial) eachQueued(wanted func(connection string) bool, use func(connection string, file FlowFile)) error {
	return t.tenant.EachQueued(func(at engine.Place, stored engine.FlowFile, content io.Reader) (err error) {
		if at.Quarantined || !wanted(at.Connection) {
			return nil
		}
		file := FlowFile{Attributes: stored.Attributes}
		if !stored.PenaltyExpiresAt.IsZero() {
			file.Penalty = max(t.clock.Until(stored.PenaltyExpiresAt), 0)
		}
		file.Content, err = io.ReadAll(content)
		use(at.Connection, file)
		return err
	})
}

func penalizedLast(files []FlowFile) []FlowFile {
	slices.SortStableFunc(files, func(a, b FlowFile) int { return cmp.Compare(a.Penalty, b.Penalty) })
	return files
}

// collectOutputs empties the exits before the clock moves, while penalties still show.
func (t *trial) collectOutputs(outcome *Outcome, line int) error {
	filled := slices.DeleteFunc(t.flow.Status().Connections, func(c engine.ConnectionStatus) bool {
		return c.Queued.Count == 0 || !t.harness.isExit(c.ID)
	})
	if len(filled) == 0 {
		return nil
	}
	files := map[string][]FlowFile{}
	if err := t.eachQueued(t.harness.isExit, func(connection string, file FlowFile) { files[connection] = append(files[connection], file) }); err != nil {
		return err
	}
	for _, connection := range filled {
		name := t.harness.exits[connection.ID]
		if connection.Full {
			return t.suite.mistake(line, "%s got %d FlowFiles at one moment, which is the limit; a source that never runs dry must be declared a generator", name, mostFlowFiles)
		}
		outcome.Outputs[name] = append(outcome.Outputs[name], penalizedLast(files[connection.ID])...)
		queue, err := t.flow.Queue(connection.ID, false)
		if err == nil {
			_, err = queue.Drop("")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// collectRest notes how things stand at the end of a step.
func (t *trial) collectRest(outcome *Outcome, last bool) (err error) {
	status := t.flow.Status()
	outcome.State, outcome.Counters = map[string]string{}, map[string]string{}
	for _, node := range status.Nodes {
		if node.State == engine.StateInvalid {
			return t.suite.mistake(t.Line, "%s cannot run: %s", node.Path, strings.Join(node.Problems, "; "))
		}
		state, err := t.flow.State(node.ID)
		if err != nil {
			return err
		}
		for key, value := range state {
			outcome.State[t.harness.qualify(node.Path, key)] = value
		}
		for key, count := range node.Counters {
			outcome.Counters[t.harness.qualify(node.Path, key)] = strconv.FormatInt(count, 10)
		}
		if slices.ContainsFunc(status.Connections, func(c engine.ConnectionStatus) bool { return c.To == node.Path && c.Queued.Count > 0 }) {
			outcome.Waiting = append(outcome.Waiting, fmt.Sprintf("%s is %s", node.Path, strings.TrimSuffix(string(node.State)+": "+node.Reason, ": ")))
		}
	}
	if last { // which opens the bins, and closes files
		if err := t.flow.Stop(""); err != nil {
			return err
		}
	}
	if err := t.eachQueued(func(string) bool { return true }, func(_ string, file FlowFile) { outcome.Queued = append(outcome.Queued, file) }); err != nil {
		return err
	}
	for penalizedLast(outcome.Queued); int64(len(outcome.Queued)) < status.Queued; {
		outcome.Queued = append(outcome.Queued, FlowFile{Held: true})
	}
	outcome.Files, err = ReadFiles(t.directory)
	return err
}

// mostLogs bounds the messages that are kept of one step.
const mostLogs = 100_000

// recorder gathers what the flow's goroutines report during a step.
type recorder struct {
	mu       sync.Mutex
	logs     []Log
	failures []engine.Failure
	requests []Request
}

// fail keeps a failure once, though a batch fails again when its FlowFiles are tried alone.
func (r *recorder) fail(failure engine.Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.ContainsFunc(r.failures, func(known engine.Failure) bool {
		return known.Component == failure.Component && known.Message == failure.Message
	}) {
		r.failures = append(r.failures, failure)
	}
}

func (r *recorder) request(request Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request)
}

func (r *recorder) moveTo(outcome *Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome.Logs, outcome.Failures, outcome.Requests = r.logs, r.failures, r.requests
	r.logs, r.failures, r.requests = nil, nil, nil
}

type logHandler struct {
	recorder  *recorder
	component string
}

func (logHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h logHandler) WithGroup(string) slog.Handler { return h }

func (h logHandler) WithAttrs(attributes []slog.Attr) slog.Handler {
	for _, attribute := range attributes {
		if attribute.Key == "component" {
			h.component = attribute.Value.String()
		}
	}
	return h
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	const step = slog.LevelWarn - slog.LevelInfo
	level := levels[min(max(int(record.Level/step)+slices.Index(levels, "info"), 0), len(levels)-1)]
	h.recorder.mu.Lock()
	defer h.recorder.mu.Unlock()
	if len(h.recorder.logs) < mostLogs {
		h.recorder.logs = append(h.recorder.logs, Log{level, h.component, record.Message})
	}
	return nil
}
