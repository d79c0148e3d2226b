package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// replace gives the document's text with new values for some scalars. Each is
// written as a JSON string, which is also YAML.
func (d *Document) replace(replacements map[*yaml.Node]string) ([]byte, error) {
	maps.DeleteFunc(replacements, func(node *yaml.Node, text string) bool { return node.Value == text })
	if len(replacements) == 0 {
		return []byte(d.text), nil
	}
	var out []byte
	place, copied := newCursor(d.text), 0
	for _, node := range slices.SortedFunc(maps.Keys(replacements), func(a, b *yaml.Node) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column)
	}) {
		start := max(copied, place.toPlace(node.Line, node.Column).offset)
		start += len(anchorAndTag.FindString(d.text[start:]))
		old := d.text[start:][:scalarLength(d.text[start:], node)]
		quoted, err := json.Marshal(replacements[node])
		if err != nil {
			return nil, fmt.Errorf("quoting a sealed value: %w", err)
		}
		out = append(append(append(out, d.text[copied:start]...), quoted...), filler(old, node)...)
		copied = start + len(old)
	}
	out = append(out, d.text[copied:]...)
	// Reading the result back proves that no part of a secret was left behind.
	_, tree, problem := readTree(out)
	if problem != nil && problem.Line == 0 {
		return nil, Problems{*problem}
	} else if problem != nil || !sameTree(d.tree, tree, replacements) {
		return nil, errors.New("a sensitive value is written in a form that cannot be sealed; write it on one line, in quotes")
	}
	return out, nil
}

var (
	anchorAndTag = regexp.MustCompile(`^(?:[&!]\S*\s+(?:#.*\s+)*)*`)
	doubleQuoted = regexp.MustCompile(`^"(?s:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
)

// scalarLength measures the scalar that text starts with. The parser tells only
// where a scalar starts.
func scalarLength(text string, node *yaml.Node) int {
	length := 0
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return len(doubleQuoted.FindString(text))
	case node.Style&yaml.SingleQuotedStyle != 0:
		return len(singleQuoted.FindString(text))
	case isBlock(node):
		length = len(restOfLine(text))
	}
	// Without quotes, the file and the value differ only in white space.
	for word := range strings.FieldsSeq(node.Value) {
		rest := strings.TrimLeftFunc(text[length:], unicode.IsSpace)
		length = len(text) - len(strings.TrimPrefix(rest, word))
	}
	return length
}

func isBlock(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

// filler keeps the line count of a replaced scalar, and the comment on the first
// line of a block.
func filler(old string, node *yaml.Node) string {
	comment := ""
	if _, text, found := strings.Cut(restOfLine(old), " #"); found && isBlock(node) {
		comment = " #" + text
	}
	lineBreak := "\n"
	if strings.Contains(old, "\r\n") {
		lineBreak = "\r\n"
	}
	return comment + strings.Repeat(lineBreak, newCursor(old).toOffset(len(old)).line-1)
}

func sameTree(old, rewritten *yaml.Node, replacements map[*yaml.Node]string) bool {
	want, replaced := replacements[old]
	if !replaced {
		want = old.Value
	}
	return old.Kind == rewritten.Kind && rewritten.Value == want &&
		slices.EqualFunc(old.Content, rewritten.Content, func(a, b *yaml.Node) bool { return sameTree(a, b, replacements) })
}
