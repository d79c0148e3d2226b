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

// Suite is one case file. Its key tags, and those below it, define the format.
type Suite struct {
	// Path is where it was read from, and where relative paths start.
	Path   string
	Line   int
	Type   string `key:"type"`
	Module string `key:"module"`
	Flow   string `key:"flow"`
	Setup
	Cases []Case `key:"cases"`
}

// Setup is the surroundings of a case.
type Setup struct {
	// Properties has nil for one that is unset.
	Properties Map[*string]    `key:"properties"`
	Settings   Map[*yaml.Node] `key:"settings"`
	Services   []*yaml.Node    `key:"services"`
	Parameters Map[string]     `key:"parameters"`
	// Stubs gives the relationship to which each of these processors passes its input.
	Stubs   Map[string]   `key:"stubs"`
	Files   Map[*Fixture] `key:"files"`
	State   Map[string]   `key:"state"`
	Cache   Map[string]   `key:"cache"`
	HTTP    []Mock        `key:"http"`
	Lookups Map[[]Answer] `key:"lookups"`
	Clock   time.Time     `key:"clock"`
}

// Case has either an Action of its own, or Steps.
type Case struct {
	Line int
	Name string `key:"name"`
	Setup
	Action
	ExpectInvalid Texts  `key:"expectInvalid"`
	Steps         []Step `key:"steps"`
}

// Step is one part of a longer case.
type Step struct {
	Line    int
	Files   Map[*Fixture] `key:"files"`
	HTTP    []Mock        `key:"http"`
	Restart bool          `key:"restart"`
	Action
}

// Action is what is done, and what should come of it.
type Action struct {
	Input []Input  `key:"input"`
	Ask   []Answer `key:"ask"`
	// Advance is nil to run until the flow is idle.
	Advance        *time.Duration  `key:"advance"`
	AnyOrder       bool            `key:"anyOrder"`
	Expect         Map[[]Expected] `key:"expect"`
	ExpectQueued   Queued          `key:"expectQueued"`
	ExpectError    Texts           `key:"expectError"`
	ExpectCrash    Texts           `key:"expectCrash"`
	ExpectYield    *bool           `key:"expectYield"`
	ExpectLogs     []ExpectedLog   `key:"expectLogs"`
	ExpectFiles    Map[*Pattern]   `key:"expectFiles"`
	ExpectState    Map[*Value]     `key:"expectState"`
	ExpectCounters Map[*Value]     `key:"expectCounters"`
	ExpectRequests *[]ExpectedCall `key:"expectRequests"`
}

// Content is bytes, given in at most one way.
type Content struct {
	Text      *string `key:"content"`
	Base64    *string `key:"base64"`
	File      string  `key:"file"`
	JSON      JSON    `key:"json"`
	JSONLines *[]JSON `key:"jsonLines"`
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
	Line int
	Port string `key:"port"`
	Content
	Attributes Map[string] `key:"attributes"`
	Repeat     *int        `key:"repeat"`
}

// Fixture is a file for the case's directory.
type Fixture struct {
	Content
	Modified time.Time `key:"modified"`
}

// Pattern is what content must be like.
type Pattern struct {
	Content
	Contains Texts  `key:"contains"`
	Matches  Regexp `key:"matches"`
}

// Texts must each occur.
type Texts []string

// Regexp is a valid expression in Go's syntax.
type Regexp string

// Expected is a FlowFile that must come.
type Expected struct {
	Line int
	Pattern
	Attributes Map[*Value] `key:"attributes"`
	// Penalized is "", "true", "false" or a duration.
	Penalized string `key:"penalized"`
	Repeat    *int   `key:"repeat"`
}

// Queued is the FlowFiles that must be left waiting.
type Queued []Expected

// Value is what an attribute or the like must be. A nil one must be absent.
type Value struct {
	Equals  *string `key:"equals"`
	Matches Regexp  `key:"matches"`
}

// ExpectedLog is a message that must be logged.
type ExpectedLog struct {
	Line     int
	Level    string `key:"level"`
	Contains string `key:"contains"`
}

// ExpectedCall is an HTTP request that must be made.
type ExpectedCall struct {
	Line    int
	Method  string      `key:"method"`
	URL     string      `key:"url"`
	Headers Map[*Value] `key:"headers"`
	Body    Pattern     `key:"body"`
}

// Mock answers HTTP requests.
type Mock struct {
	Line    int
	Method  string      `key:"method"`
	URL     string      `key:"url"`
	Times   *int        `key:"times"`
	Status  int         `key:"status"`
	Headers Map[string] `key:"headers"`
	Content
	Error string `key:"error"`
}

// Answer is a lookup and its result. With no Text, JSON or Error it is a miss.
type Answer struct {
	Line        int
	Coordinates Map[string] `key:"coordinates"`
	Text        *string     `key:"text"`
	JSON        JSON        `key:"json"`
	Error       string      `key:"error"`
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
	c.Cache = s.Cache.with(c.Cache)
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
