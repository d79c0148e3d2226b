package flow

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/hostabi/units"
)

// readTree turns a file into UTF-8 text and its syntax tree.
func readTree(source []byte) (string, *yaml.Node, *Problem) {
	if len(source) > MaxFileBytes {
		return "", nil, problemAt(0, "the flow file is larger than the limit of %s", units.FormatSize(MaxFileBytes))
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return "", nil, problemAt(0, "the file's text cannot be decoded: %v", err)
	}
	text := string(decoded)
	root, problem := parseText(text)
	if problem == nil {
		problem = checkTree(root)
	}
	return text, root, problem
}

func problemAt(line int, format string, values ...any) *Problem {
	return &Problem{Line: line, Message: fmt.Sprintf(format, values...)}
}

func parseText(text string) (*yaml.Node, *Problem) {
	for offset, letter := range text {
		if letter == 0 || letter == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			return nil, problemAt(newCursor(text).toOffset(offset).line, "this is not UTF-8 text; save the flow as UTF-8")
		}
	}
	if problem := checkDensity(text); problem != nil {
		return nil, problem
	}
	root, jsonProblem := parseJSON(text)
	if root != nil {
		return root, nil
	}
	documents, err := parseYAML(text)
	switch {
	case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
		return nil, tooDeep(0)
	case err != nil && jsonProblem != nil:
		return nil, jsonProblem
	case err != nil:
		return nil, explainYAML(text, err)
	case len(documents) == 0:
		return nil, problemAt(0, "the flow file is empty")
	case len(documents) > 1:
		return nil, problemAt(documents[1].Line, "a second YAML document starts here; a file holds one flow")
	}
	return documents[0].Content[0], nil
}

// parseYAML gives the first two documents that are not empty.
func parseYAML(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(documents) < 2; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

var (
	yamlError        = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	swallowedBracket = regexp.MustCompile(`[:,\[] *#\{[^}\n]*\}[^"'\n]*[}\]]`)
	unquotedInBraces = regexp.MustCompile(`[:,\[]\s*[^"'\s][^"':,]*\$\{|[:,\[]\s*\$\{`)
)

// explainYAML words a syntax error without repeating the file's text, which may
// be a secret.
func explainYAML(text string, err error) *Problem {
	parts := yamlError.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1])
	line, message := failingLine(text, max(reported, 1), err), parts[2]
	// A comment that swallows a closing bracket shows only on a later line.
	place := newCursor(text).toPlace(reported, 1)
	suspect := text[place.offset:newCursor(text).toPlace(line+1, 1).offset]
	if at := swallowedBracket.FindStringIndex(suspect); at != nil && strings.Contains(message, "did not find expected") {
		return problemAt(place.toOffset(place.offset+at[0]).line, "this is not valid YAML: %s", commentedParameter)
	}
	content := restOfLine(text[newCursor(text).toPlace(line, 1).offset:])
	indentation := content[:len(content)-len(strings.TrimLeft(content, " \t"))]
	switch {
	case strings.HasPrefix(message, "unknown anchor"):
		message = "a value that starts with * names an anchor, and there is no such anchor; put the value in quotes"
	case strings.Contains(indentation, "\t"):
		message = "the line is indented with a tab; YAML needs spaces"
	case strings.Contains(content, "\u00a0"):
		message += "; the line has a no-break space where YAML needs a plain one"
	case strings.Contains(message, "expected ','") && unquotedInBraces.MatchString(content):
		message = "inside {…} or […], a value with ${…} must be in quotes"
	case strings.Contains(message, "escape"), strings.Contains(message, "hexdecimal"):
		message += `; a backslash is special in "…", so use '…' instead`
	case strings.Contains(message, "mapping values are not allowed"):
		message += `; check the indentation, and put a value that holds ": " in quotes`
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "alphabetic or numeric"):
		message += "; put the value in quotes"
	case strings.Contains(message, "expected key"), strings.Contains(message, "expected '-'"):
		message += "; check the indentation and the quotes"
	}
	return problemAt(line, "this is not valid YAML: %s", message)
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
