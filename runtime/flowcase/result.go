package flowcase

import (
	"net/http"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
)

// Result is what came of a case.
type Result struct {
	// Path and Line say where the case is.
	Path     string
	Line     int
	Name     string
	Duration time.Duration
	// Directory is what #{dir} stood for. It has been removed.
	Directory string
	// Invalid is why the settings were refused, if they were.
	Invalid *FileError
	// Steps has an Outcome for each step that ran.
	Steps []*Outcome
	// Mismatches lists how that differs from what was expected.
	Mismatches []Mismatch
	// Err is why the case could not be run to its end.
	Err error
}

// Passed reports whether the case ran, and met every expectation.
func (r *Result) Passed() bool { return r.Err == nil && len(r.Mismatches) == 0 }

// Outcome is what happened during one step, whatever was expected.
type Outcome struct {
	// Outputs is by relationship; for a flow, by output port and watched relationship.
	Outputs map[string][]FlowFile
	// Queued is what waits at the end, outside the quarantine.
	Queued []FlowFile
	// Waiting says why, for each processor that has some.
	Waiting  []string
	Failures []engine.Failure
	Yields   int64
	Logs     []Log
	Requests []Request
	Answers  []Found
	// Files, State and Counters are as at the end.
	Files           map[string][]byte
	State, Counters map[string]string
}

// FlowFile is one that a case produced.
type FlowFile struct {
	Attributes map[string]string
	Content    []byte
	// Penalty is the time that was left of it when the FlowFile was seen.
	Penalty time.Duration
	// Held marks one in a bin, of which nothing is known before the last step.
	Held bool
}

// Log is a message of a component, or of the engine about one.
type Log struct{ Level, Component, Message string }

// Request is an HTTP request that was made.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
}

// Found is a lookup service's answer.
type Found struct {
	Kind  hostabi.ValueKind
	Value string
	// Error is set instead if the service returned one, or crashed.
	Error string
}

// Mismatch is an expectation that was not met. Its text may have many lines.
type Mismatch struct {
	Line int
	Text string
}
