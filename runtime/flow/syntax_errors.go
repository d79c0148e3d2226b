package flow

import (
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
)

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// causes are habits that break YAML. Each counts only with a parser message that
// has the given words, and only on the failing line or the one before it.
var causes = []struct {
	words   string
	pattern *regexp.Regexp
	message string
}{
	{"", regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "the line is indented with a tab; YAML needs spaces"},
	{"", regexp.MustCompile(`(?m)(^ *-?|:)\x{a0}`), "the line has a no-break space where YAML needs a plain one"},
	{"cannot start", regexp.MustCompile("(?m)^```"), "the line is a Markdown code fence; remove it"},
	{"did not find expected", regexp.MustCompile(`[:,\[] *#\{[^}\n]*\}[^"'\n]*[}\]]`), commentedParameter},
	{"expected ','", regexp.MustCompile(`[:,\[][^"':,\n]*\$\{`), "inside {…} or […], a value with ${…} must be in quotes"},
	{"", regexp.MustCompile(`(?m)^ *\w+:[^\s\x{a0}]`), "a space must follow the colon after a key"},
}

// hints add the usual remedy to the parser's messages.
var hints = []struct{ words, hint string }{
	{"escape", `a backslash is special in "…", so use '…' instead`},
	{"hexdecimal", `a backslash is special in "…", so use '…' instead`},
	{"mapping values are not allowed", `check the indentation, and put a value that holds ": " in quotes`},
	{"cannot start any token", "put the value in quotes"},
	{"alphabetic or numeric", "put the value in quotes"},
	{"expected key", "check the indentation and the quotes"},
	{"expected '-'", "check the indentation and the quotes"},
}

// explainYAML words a syntax error without repeating the file's text, which may
// be a secret.
func explainYAML(text string, err error) *Problem {
	const invalid = "this is not valid YAML: %s"
	parts := yamlError.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1])
	line, message := failingLine(text, max(reported, 1), err), parts[2]
	if strings.HasPrefix(message, "unknown anchor") {
		return problemAt(line, invalid, "a value that starts with * names an anchor, and there is no such anchor; put the value in quotes")
	}
	place := newCursor(text).toPlace(line-1, 1)
	suspect := text[place.offset:newCursor(text).toPlace(line+1, 1).offset]
	for _, cause := range causes {
		if at := cause.pattern.FindStringIndex(suspect); at != nil && strings.Contains(message, cause.words) {
			return problemAt(place.toOffset(place.offset+at[0]).line, invalid, cause.message)
		}
	}
	for _, usual := range hints {
		if strings.Contains(message, usual.words) {
			return problemAt(line, invalid, message+"; "+usual.hint)
		}
	}
	return problemAt(line, invalid, message)
}

// failingLine finds the first line by which the text already fails with err.
// The parser often names only the line where the enclosing block starts.
func failingLine(text string, reported int, err error) int {
	if len(text) > units.MiB {
		return reported // Each probe parses the text again.
	}
	last := newCursor(text).toOffset(len(strings.TrimRight(text, lineBreaks))).line
	return min(last, reported+sort.Search(last-reported, func(i int) bool {
		_, again := parseYAML(text[:newCursor(text).toPlace(reported+i+1, 1).offset])
		return again != nil && again.Error() == err.Error()
	}))
}
