package xmldoc

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/recent"
)

const maxPathBytes = 4 << 10

// path is an XPath in the form that the library takes.
type path struct {
	text string
	// layered is a quicker form for a layered tree.
	layered string
	// joins is set if the path was the first argument of string-join.
	joins     bool
	separator string
	operands  int
}

const (
	literalPattern = `"[^"]*"|'[^']*'`
	namePattern    = `[\pL_][\pL\pN_.-]*`
)

var (
	joining = regexp.MustCompile(`(?s)^string-join\s*\((.*),\s*(` + literalPattern + `)\s*\)$`)
	// special finds literals, so as to pass over them, and what needs a closer look.
	special = regexp.MustCompile(literalPattern + `|\*:` + namePattern + `|` + namePattern + `(?::\*|\s*\(|\s*::)|[,()]`)
	// lastChild finds where the library would count the siblings once for each of them.
	lastChild = regexp.MustCompile(literalPattern + `|/(?:\*|(?:\*:|` + namePattern + `:)?` + namePattern + `)\[last\(\)\]`)
	// refused has what the library could not be stopped in, or would get wrong.
	refused = []string{"matches(", "replace(", "string-join(", "processing-instruction(", "namespace::"}
)

var translate = recent.Cache(256, maxPathBytes, func(text string) (p path, err error) {
	if len(text) > maxPathBytes {
		return p, host.Errorf(hostabi.Limit, "an XPath may have %d bytes", maxPathBytes)
	}
	p.text = strings.TrimSpace(text)
	if match := joining.FindStringSubmatch(p.text); match != nil {
		p.text, p.joins, p.separator = match[1], true, match[2][1:len(match[2])-1]
	}
	p.text = lastChild.ReplaceAllStringFunc(p.text, func(token string) string {
		if step, found := strings.CutSuffix(token, "[last()]"); found {
			return step + "[not(following-sibling::" + step[1:] + ")]"
		}
		return token
	})
	depth := 0
	p.text = special.ReplaceAllStringFunc(p.text, func(token string) string {
		switch {
		case token[0] == '"' || token[0] == '\'':
		case strings.HasPrefix(token, "*:"):
			return "*[local-name()='" + token[2:] + "']"
		case strings.HasSuffix(token, ":*"):
			return "*[starts-with(name(),'" + token[:len(token)-1] + "')]"
		case slices.Contains(refused, strings.Join(strings.Fields(token), "")):
			err = fmt.Errorf("%s is not supported here", strings.TrimRight(token, "(: "))
		case token == ",":
			p.operands++
		case strings.HasSuffix(token, "("):
			if depth++; !strings.HasPrefix(token, "text") {
				p.operands++
			}
		case token == ")":
			if depth--; depth < 0 && err == nil {
				err = errors.New("its parentheses do not match")
			}
		}
		return token
	})
	if err == nil {
		p.layered = p.text
		if p.text, err = inOrder(groupOperands(p.text)); mixesDepths.MatchString(text) {
			p.layered = p.text
		}
	}
	if err == nil {
		// The library would pass over whatever follows an expression.
		_, err = xpath.Compile("(" + p.text + ")")
	}
	if err != nil {
		return p, host.Errorf(hostabi.Invalid, "%.200q is not an XPath that Weir can run: %.200v", text, err)
	}
	return p, nil
})

var (
	mixesDepths = regexp.MustCompile(`::|\.\.|\*(?:[^:]|$)|//\s*\w+\s*\(|node\s*\(`)
	descendant  = regexp.MustCompile(`descendant(?:-or-self)?\s*::\s*(?:[\pL\pN_.:*-]+|\w+\(\))\s*$`)
	// oneDescent is always in order.
	oneDescent = regexp.MustCompile(`^\s*\.?//@?` + namePattern + `\s*$`)
	orderless  = regexp.MustCompile(`(?:count|sum|not|boolean)\s*$`)
	wanders    = regexp.MustCompile(`//|::|\.\.`)
	descends   = regexp.MustCompile(`^\s*(?://|/\s*descendant)`)
)

// inOrder works around two shortcuts of the library. It takes the first node
// that it meets for the first in the document, unless that is in a union. And
// on the way down it passes over what is inside a match, though a predicate may
// then reject the match; a step that stays in place prevents that. It refuses
// a form in which the library miscounts positions.
func inOrder(text string) (string, error) {
	type bracket struct {
		start                      int
		needsOrder, isOnDescendant bool
	}
	var out []byte
	var open []bracket
	for i := 0; i < len(text); i++ {
		c, last := text[i], len(open)-1
		if (c == ',' || c == ')') && last >= 0 && open[last].needsOrder && givesNodes(string(out[open[last].start:])) {
			out = append(out, " | /parent::*"...)
		}
		switch out = append(out, c); {
		case c == '"' || c == '\'':
			length := strings.IndexByte(text[i+1:], c) + 1
			out, i = append(out, text[i+1:i+1+length]...), i+length
		case c == '(' || c == '[':
			open = append(open, bracket{len(out), c == '(' && !orderless.MatchString(text[max(i-16, 0):i]), c == '[' && descendant.MatchString(text[:i])})
		case c == ',' && last >= 0:
			open[last].start = len(out)
		case (c == ')' || c == ']') && last >= 0:
			if open[last].isOnDescendant && strings.HasPrefix(strings.TrimSpace(text[i+1:]), "[") {
				return "", errors.New("a descendant step takes one predicate, and with *:name none; write (descendant::a[…])[…]")
			}
			if open = open[:last]; c == ']' && descends.MatchString(text[i+1:]) {
				out = append(out, "/self::node()"...)
			}
		}
	}
	return string(out), nil
}

// givesNodes is false too for a path that only goes from parent to child.
func givesNodes(text string) bool {
	if !wanders.MatchString(text) || oneDescent.MatchString(text) {
		return false
	}
	compiled, err := xpath.Compile(text)
	if err != nil {
		return false
	}
	empty := &search{tree: &tree{pages: [][]node{{{end: 1}, {}}}, count: 2, names: []name{{}}}, work: math.MinInt32}
	result, _ := empty.guarded(func() any { return compiled.Evaluate(&cursor{search: empty}) })
	_, gives := result.(*xpath.NodeIterator)
	return gives
}

func checkPath(_ host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	text := arguments.Text()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	_, err := translate(text)
	return answer, err
}
