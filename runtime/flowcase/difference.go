package flowcase

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/weirflow/weir/hostabi/units"
)

const (
	mostQuotedBytes = 200
	mostDiffLines   = 60
)

func quote(text string) string {
	if len(text) > mostQuotedBytes {
		return fmt.Sprintf("%q… (%d bytes)", text[:mostQuotedBytes], len(text))
	}
	return strconv.Quote(text)
}

// indent moves each line that is not empty.
func indent(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = "  " + line
		}
	}
	return strings.Join(lines, "\n")
}

// describe leaves out the attributes that every FlowFile gets.
func describe(file FlowFile) string {
	if file.Held {
		return "(in a bin)"
	}
	text := quote(string(file.Content))
	for _, key := range slices.Sorted(maps.Keys(file.Attributes)) {
		if value := file.Attributes[key]; value != file.Attributes["uuid"] && (key != "path" || value != "./") {
			text += " " + key + "=" + quote(value)
		}
	}
	return text
}

func (j *judge) differences(wanted *Expected, got FlowFile) []string {
	differences := j.contentDifferences(wanted.Line, wanted.Pattern, got.Content)
	differences = append(differences, j.valueDifferences("attribute", wanted.Attributes, lookIn(got.Attributes))...)
	length, err := units.ParseDuration(wanted.Penalized)
	if wanted.Penalized != "" && wanted.Penalized != strconv.FormatBool(got.Penalty > 0) && (err != nil || length != got.Penalty) {
		differences = append(differences, fmt.Sprintf("penalized: expected %s, got a penalty of %v", wanted.Penalized, got.Penalty))
	}
	if got.Held && (wanted.ways()+len(wanted.Contains)+len(wanted.Matches)+len(wanted.Attributes) > 0) {
		return []string{"it is in a bin, where it can only be counted until the last step"}
	}
	return differences
}

func lookIn(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, found := values[name]
		return value, found
	}
}

func (j *judge) valueDifferences(noun string, wanted Map[*Value], look func(string) (string, bool)) (differences []string) {
	for _, entry := range wanted {
		value, present := look(entry.Name)
		var expected string
		switch want := entry.Value; {
		case want == nil && present:
			expected = "none"
		case want == nil:
		case want.Equals != nil && (!present || value != j.trial.expand(*want.Equals)):
			expected = quote(j.trial.expand(*want.Equals))
		case !present || !regexp.MustCompile(string(want.Matches)).MatchString(value):
			expected = "a match of " + cmp.Or(string(want.Matches), "anything")
		}
		if got := quote(value); expected != "" {
			if !present {
				got = "none"
			}
			differences = append(differences, fmt.Sprintf("%s %s: expected %s, got %s", noun, entry.Name, expected, got))
		}
	}
	return differences
}

func (j *judge) contentDifferences(line int, wanted Pattern, got []byte) (differences []string) {
	for _, text := range wanted.Contains {
		if !bytes.Contains(got, []byte(text)) {
			differences = append(differences, fmt.Sprintf("%s is not in %s", quote(text), quote(string(got))))
		}
	}
	if wanted.Matches != "" && !regexp.MustCompile(string(wanted.Matches)).Match(got) {
		differences = append(differences, fmt.Sprintf("%s has no match in %s", wanted.Matches, quote(string(got))))
	}
	if wanted.ways() == 0 {
		return differences
	}
	expected, err := j.trial.suite.Bytes(wanted.Content)
	if err != nil {
		j.err = cmp.Or(j.err, j.trial.suite.mistake(line, "%v", err))
		return differences
	}
	if lines := wanted.JSONLines != nil; lines || wanted.JSON != "" {
		canonical, err := canonicalJSON(got, lines)
		if err != nil {
			return append(differences, fmt.Sprintf("%s is not the JSON expected: %v", quote(string(got)), err))
		}
		got = canonical
		expected, _ = canonicalJSON(expected, lines) // parsing has checked it
	}
	if !bytes.Equal(expected, got) {
		differences = append(differences, Diff(expected, got))
	}
	return differences
}

// Diff shows how two contents differ: by lines if they are text, and otherwise
// from the first byte that does.
func Diff(expected, got []byte) string {
	same := 0
	for same < min(len(expected), len(got)) && expected[same] == got[same] {
		same++
	}
	const context = 20
	lineStart := bytes.LastIndexByte(got[:same], '\n') + 1
	visible := func(text []byte) []byte { return bytes.Join(bytes.Fields(text), []byte(" ")) }
	if !isText(expected) || !isText(got) || same-lineStart > mostQuotedBytes || bytes.Equal(visible(expected), visible(got)) ||
		!bytes.Contains(expected, []byte("\n")) && !bytes.Contains(got, []byte("\n")) {
		heading, from := "--- expected\n+++ got", 0
		if same > mostQuotedBytes-context {
			from = same - context
			heading += fmt.Sprintf("\n@@ from byte %d @@", from)
		}
		return fmt.Sprintf("%s\n-%s\n+%s", heading, quote(string(expected[from:])), quote(string(got[from:])))
	}
	lines := strings.Split(strings.TrimSuffix(string(diff.Diff("expected", expected, "got", got)), "\n"), "\n")[1:]
	if len(lines) > mostDiffLines {
		lines = append(lines[:mostDiffLines], fmt.Sprintf("(%d more lines)", len(lines)-mostDiffLines))
	}
	for i, line := range lines {
		if lines[i] = strings.ReplaceAll(line, "\r", `\r`); len(line) > 2*mostQuotedBytes {
			lines[i] = strings.ToValidUTF8(lines[i][:2*mostQuotedBytes], "") + "…"
		}
	}
	return strings.Join(lines, "\n")
}

// canonicalJSON writes equal values alike, and a member to a line.
func canonicalJSON(text []byte, byLine bool) ([]byte, error) {
	documents := [][]byte{text}
	if byLine {
		documents = slices.DeleteFunc(slices.Collect(bytes.Lines(text)), func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 })
	}
	var canonical bytes.Buffer
	encoder := json.NewEncoder(&canonical)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	for _, document := range documents {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(document))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return nil, errors.New("more follows the first value")
		}
		if err := encoder.Encode(withPlainNumbers(value)); err != nil {
			return nil, err
		}
	}
	return canonical.Bytes(), nil
}

// withPlainNumbers makes 1.0, 1e0 and 1 the same, without rounding any.
func withPlainNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			value[key] = withPlainNumbers(member)
		}
	case []any:
		for i, item := range value {
			value[i] = withPlainNumbers(item)
		}
	case json.Number:
		if _, err := value.Float64(); err == nil {
			if exact, ok := new(big.Rat).SetString(value.String()); ok {
				digits, _ := exact.FloatPrec()
				return json.Number(exact.FloatString(digits))
			}
		}
	}
	return value
}
