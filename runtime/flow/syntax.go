package flow

import (
	"errors"
	"fmt"
	"io"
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
		return "", nil, problemAt(0, "the file is larger than the limit of %s", units.FormatSize(MaxFileBytes))
	}
	text, err := decode(string(source))
	if err != nil {
		return "", nil, problemAt(0, "the file's text cannot be decoded: %v", err)
	}
	root, problem := parseText(text)
	if problem == nil {
		problem = checkTree(root)
	}
	return text, root, problem
}

// decode reads UTF-8, or UTF-16 with a byte order mark.
func decode(data string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func problemAt(line int, format string, values ...any) *Problem {
	return &Problem{Line: line, Message: fmt.Sprintf(format, values...)}
}

func parseText(text string) (*yaml.Node, *Problem) {
	for offset, letter := range text {
		if letter == 0 || letter == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			return nil, problemAt(newCursor(text).toOffset(offset).line, "this is not UTF-8 text; save the file as UTF-8")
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
		return nil, problemAt(0, "the file is empty")
	case len(documents) > 1:
		return nil, problemAt(documents[1].Line, "a second YAML document starts here; a file holds only one")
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
