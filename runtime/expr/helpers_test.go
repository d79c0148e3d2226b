package expr

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// testScope stands still at 2030-01-31 08:00:00.123456789 UTC.
type testScope struct {
	Attributes
	zone       *time.Location
	checkpoint func()
}

func (s testScope) Now() time.Time {
	now := time.Date(2030, 1, 31, 8, 0, 0, 123456789, time.UTC)
	if s.zone != nil {
		return now.In(s.zone)
	}
	return now
}

func (s testScope) Checkpoint() {
	if s.checkpoint != nil {
		s.checkpoint()
	}
}

var sample = testScope{Attributes: Attributes{
	"filename": "report.csv", "key": "filename", "tags": "red,green", "empty": "", "blank": " \t",
	"n": "12", "x": "2.5", "yes": " True", "a b": "spaced", "emoji": "a😀b", "part.2": "two", "part.1": "one",
	"json": `{"z": 1.10, "list": [{"id": 1}, {"id": 2}], "a": "é\/"}`, "loop": "${loop:evaluateELString()}",
}}

func testParameter(name string) (string, bool, error) {
	value, set := map[string]string{"dir": "out", "a b": "x", "rule": "${n:plus(1)}", "quote": "'}", "again": "#{dir}"}[name]
	if !set && name != "unset" {
		return "", false, fmt.Errorf("no parameter %s", name)
	}
	return value, set, nil
}

var bothKinds = Options{Expressions: true, Parameter: testParameter}

func evaluate(source string, scope Scope) (string, error) {
	template, err := Compile(source, bothKinds)
	if err != nil {
		return "", err
	}
	result, err := template.Append(nil, scope)
	return string(result), err
}

// table maps a text to its result, or to a part of its error.
type table map[string]string

func (c table) give(t *testing.T, scope Scope) {
	t.Helper()
	for source, expected := range c {
		result, err := evaluate(source, scope)
		if assert.NoError(t, err, source) {
			assert.Equal(t, expected, result, source)
		}
	}
}

func (c table) failToCompile(t *testing.T) {
	t.Helper()
	for source, message := range c {
		_, err := Compile(source, bothKinds)
		assert.ErrorContains(t, err, message, "%.100s", source)
	}
}

func (c table) failToEvaluate(t *testing.T, scope Scope) {
	t.Helper()
	for source, message := range c {
		template, err := Compile(source, bothKinds)
		if assert.NoError(t, err, "%.100s", source) {
			result, err := template.Append([]byte("kept"), scope)
			assert.ErrorContains(t, err, message, "%.100s", source)
			assert.Equal(t, "kept", string(result))
		}
	}
}
