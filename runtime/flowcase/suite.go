// Package flowcase reads, runs and writes the test cases that docs/testing.md
// describes.
//
// [Load] gives a [Suite], and a [Runner] gives each of its cases a [Result],
// which holds both what happened and how that differs from what was expected.
// The package flowtest runs case files inside `go test`.
package flowcase

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Suffix ends the name of every case file.
const Suffix = ".test.yaml"

// Suite is one case file. Its yaml tags, and those below it, define the format.
type Suite struct {
	// Path is where it was read from, and where relative paths start.
	Path   string `yaml:"-"`
	Line   int    `yaml:"-"`
	Type   string `yaml:"type,omitempty"`
	Module string `yaml:"module,omitempty"`
	Flow   string `yaml:"flow,omitempty"`
	Setup  `yaml:",inline"`
	Cases  []Case `yaml:"cases"`
}

// Setup is the surroundings of a case.
type Setup struct {
	// Properties has nil for one that is unset.
	Properties Map[*string]    `yaml:"properties,omitempty"`
	Settings   Map[*yaml.Node] `yaml:"settings,omitempty"`
	Services   []*yaml.Node    `yaml:"services,omitempty"`
	Parameters Map[string]     `yaml:"parameters,omitempty"`
	// Stubs gives the relationship to which each of these processors passes its input.
	Stubs   Map[string]   `yaml:"stubs,omitempty"`
	Files   Map[*Fixture] `yaml:"files,omitempty"`
	State   Map[string]   `yaml:"state,omitempty"`
	HTTP    []Mock        `yaml:"http,omitempty"`
	Lookups Map[[]Answer] `yaml:"lookups,omitempty"`
	Clock   time.Time     `yaml:"clock,omitempty"`
}

// Case has either an Action of its own, or Steps.
type Case struct {
	Line          int    `yaml:"-"`
	Name          string `yaml:"name"`
	Setup         `yaml:",inline"`
	Action        `yaml:",inline"`
	ExpectInvalid Texts  `yaml:"expectInvalid,omitempty"`
	Steps         []Step `yaml:"steps,omitempty"`
}

// Step is one part of a longer case.
type Step struct {
	Line    int           `yaml:"-"`
	Files   Map[*Fixture] `yaml:"files,omitempty"`
	HTTP    []Mock        `yaml:"http,omitempty"`
	Restart bool          `yaml:"restart,omitempty"`
	Action  `yaml:",inline"`
}

// Action is what is done, and what should come of it.
type Action struct {
	Input []Input  `yaml:"input,omitempty"`
	Ask   []Answer `yaml:"ask,omitempty"`
	// Advance is nil to run until the flow is idle.
	Advance        *time.Duration  `yaml:"advance,omitempty"`
	AnyOrder       bool            `yaml:"anyOrder,omitempty"`
	Expect         Map[[]Expected] `yaml:"expect,omitempty"`
	ExpectQueued   Queued          `yaml:"expectQueued,omitempty"`
	ExpectError    Texts           `yaml:"expectError,omitempty"`
	ExpectCrash    Texts           `yaml:"expectCrash,omitempty"`
	ExpectYield    *bool           `yaml:"expectYield,omitempty"`
	ExpectLogs     []ExpectedLog   `yaml:"expectLogs,omitempty"`
	ExpectFiles    Map[*Pattern]   `yaml:"expectFiles,omitempty"`
	ExpectState    Map[*Value]     `yaml:"expectState,omitempty"`
	ExpectCounters Map[*Value]     `yaml:"expectCounters,omitempty"`
	ExpectRequests *[]ExpectedCall `yaml:"expectRequests,omitempty"`
}

// Content is bytes, given in at most one way.
type Content struct {
	Text      *string `yaml:"content,omitempty"`
	Base64    *string `yaml:"base64,omitempty"`
	File      string  `yaml:"file,omitempty"`
	JSON      JSON    `yaml:"json,omitempty"`
	JSONLines *[]JSON `yaml:"jsonLines,omitempty"`
}

// JSON is valid JSON text, or "" for none.
type JSON string

// ContentOf writes bytes as text where that is readable and exact.
func ContentOf(data []byte) Content {
	if isText(data) {
		return Content{Text: new(string(data))}
	}
	return Content{Base64: new(base64.StdEncoding.EncodeToString(data))}
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' })
}

// Input is a FlowFile to send.
type Input struct {
	Line       int    `yaml:"-"`
	Port       string `yaml:"port,omitempty"`
	Content    `yaml:",inline"`
	Attributes Map[string] `yaml:"attributes,omitempty"`
	Repeat     *int        `yaml:"repeat,omitempty"`
}

// Fixture is a file for the case's directory.
type Fixture struct {
	Content  `yaml:",inline"`
	Modified time.Time `yaml:"modified,omitempty"`
}

// Pattern is what content must be like.
type Pattern struct {
	Content  `yaml:",inline"`
	Contains Texts  `yaml:"contains,omitempty"`
	Matches  Regexp `yaml:"matches,omitempty"`
}

// Texts must each occur.
type Texts []string

// Regexp is a valid expression in Go's syntax.
type Regexp string

// Expected is a FlowFile that must come.
type Expected struct {
	Line       int `yaml:"-"`
	Pattern    `yaml:",inline"`
	Attributes Map[*Value] `yaml:"attributes,omitempty"`
	// Penalized is "", "true", "false" or a duration.
	Penalized string `yaml:"penalized,omitempty"`
	Repeat    *int   `yaml:"repeat,omitempty"`
}

// Queued is the FlowFiles that must be left waiting.
type Queued []Expected

// Value is what an attribute or the like must be. A nil one must be absent.
type Value struct {
	Equals  *string `yaml:"equals,omitempty"`
	Matches Regexp  `yaml:"matches,omitempty"`
}

// ExpectedLog is a message that must be logged.
type ExpectedLog struct {
	Line     int    `yaml:"-"`
	Level    string `yaml:"level,omitempty"`
	Contains string `yaml:"contains,omitempty"`
}

// ExpectedCall is an HTTP request that must be made.
type ExpectedCall struct {
	Line    int         `yaml:"-"`
	Method  string      `yaml:"method,omitempty"`
	URL     string      `yaml:"url,omitempty"`
	Headers Map[*Value] `yaml:"headers,omitempty"`
	Body    Pattern     `yaml:"body,omitempty"`
}

// Mock answers HTTP requests.
type Mock struct {
	Line    int         `yaml:"-"`
	Method  string      `yaml:"method,omitempty"`
	URL     string      `yaml:"url,omitempty"`
	Times   *int        `yaml:"times,omitempty"`
	Status  int         `yaml:"status,omitempty"`
	Headers Map[string] `yaml:"headers,omitempty"`
	Content `yaml:",inline"`
	Error   string `yaml:"error,omitempty"`
}

// Answer is a lookup and its result. With no Text, JSON or Error it is a miss.
type Answer struct {
	Line        int         `yaml:"-"`
	Coordinates Map[string] `yaml:"coordinates,omitempty"`
	Text        *string     `yaml:"text,omitempty"`
	JSON        JSON        `yaml:"json,omitempty"`
	Error       string      `yaml:"error,omitempty"`
}

// Map is a mapping that keeps its order and its lines.
type Map[T any] []Named[T]

// Named is an entry of a Map.
type Named[T any] struct {
	Name  string
	Value T
	Line  int
}

// MapOf sorts a Go map by key.
func MapOf[T any](values map[string]T) (m Map[T]) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		m = append(m, Named[T]{Name: name, Value: values[name]})
	}
	return m
}

// Values gives the entries as a Go map.
func (m Map[T]) Values() map[string]T {
	values := make(map[string]T, len(m))
	for _, entry := range m {
		values[entry.Name] = entry.Value
	}
	return values
}

func (m Map[T]) index(name string) int {
	return slices.IndexFunc(m, func(entry Named[T]) bool { return entry.Name == name })
}

// with replaces entries in their places, and adds the others.
func (m Map[T]) with(changes Map[T]) Map[T] {
	merged := slices.Clone(m)
	for _, change := range changes {
		if at := merged.index(change.Name); at >= 0 {
			merged[at] = change
		} else {
			merged = append(merged, change)
		}
	}
	return merged
}

// defaultClock is when a case starts unless it says otherwise.
var defaultClock = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Resolve gives a case with the file's defaults filled in, no unset properties,
// and at least one step.
func (s *Suite) Resolve(c Case) Case {
	c.Properties = slices.DeleteFunc(s.Properties.with(c.Properties), func(p Named[*string]) bool { return p.Value == nil })
	c.Settings, c.Parameters, c.Stubs = s.Settings.with(c.Settings), s.Parameters.with(c.Parameters), s.Stubs.with(c.Stubs)
	c.Files, c.State, c.Lookups = s.Files.with(c.Files), s.State.with(c.State), s.Lookups.with(c.Lookups)
	c.HTTP = slices.Concat(c.HTTP, s.HTTP)
	services := byName(s.Services).with(byName(c.Services))
	c.Services = nil
	for _, service := range services {
		c.Services = append(c.Services, service.Value)
	}
	for _, clock := range []time.Time{s.Clock, defaultClock} {
		if c.Clock.IsZero() {
			c.Clock = clock
		}
	}
	if len(c.Steps) == 0 {
		c.Steps = []Step{{Line: c.Line, Action: c.Action}}
	}
	return c
}

func byName(services []*yaml.Node) (m Map[*yaml.Node]) {
	for _, service := range services {
		var known struct{ Name, ID, Type string }
		_ = service.Decode(&known) // compiling the flow reports what is malformed
		m = append(m, Named[*yaml.Node]{Name: cmp.Or(known.Name, known.ID, known.Type), Value: service})
	}
	return m
}
