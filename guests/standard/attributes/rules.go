package attributes

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// rule sets attributes on the FlowFiles that meet all of its conditions.
type rule struct {
	name       string
	conditions []string
	actions    []action
}

func (r rule) holds(file sdk.FlowFile) (bool, error) {
	for _, condition := range r.conditions {
		value := file.Evaluate(condition)
		if value.Err != nil {
			return false, kit.About("rule "+strconv.Quote(r.name), value.Err)
		}
		if !value.Bool() {
			return false, nil
		}
	}
	return true, nil
}

// node is a value as the host's yaml.parse gives it. A map's children are
// alternating keys and values.
type node struct {
	kind, line int64
	text       string
	children   []node
}

const (
	kindText = iota
	kindList
	kindMap
)

func readNode(fields *hostabi.FieldReader) node {
	n := node{kind: fields.Int(), line: fields.Int()}
	if n.kind == kindText {
		n.text = fields.Text()
		return n
	}
	for range fields.Int() {
		n.children = append(n.children, readNode(fields))
	}
	return n
}

// ruleReader collects every problem with the rules.
type ruleReader struct{ problems []error }

func parseRules(text string) ([]rule, error) {
	answer, err := sdk.Call("yaml.parse", sdk.Arguments().Text(text))
	if err != nil || !answer.More() {
		return nil, kit.About(advancedRules, err)
	}
	var (
		reader ruleReader
		rules  []rule
	)
	if list := readNode(&answer); reader.expect(list, kindList, `write a list of rules, each starting with "- name:"`) {
		for _, item := range list.children {
			if reader.expect(item, kindMap, "a rule is a map of name, when and set") {
				rules = append(rules, reader.rule(item))
			}
		}
	}
	return rules, errors.Join(reader.problems...)
}

func (r *ruleReader) report(at node, problem string) {
	r.problems = append(r.problems, errors.New(advancedRules+", line "+strconv.FormatInt(at.line, 10)+": "+problem))
}

func (r *ruleReader) expect(n node, kind int64, problem string) bool {
	if n.kind != kind {
		r.report(n, problem)
	}
	return n.kind == kind
}

// eachPair visits a map, and refuses a key that is blank or repeated.
func (r *ruleReader) eachPair(n node, visit func(key, value node)) {
	seen := map[string]bool{}
	for i := 0; i < len(n.children); i += 2 {
		switch key := n.children[i]; {
		case strings.TrimSpace(key.text) == "":
			r.report(key, "a key must be text that is not blank")
		case seen[key.text]:
			r.report(key, strconv.Quote(key.text)+" is given twice")
		default:
			seen[key.text] = true
			visit(key, n.children[i+1])
		}
	}
}

func (r *ruleReader) rule(item node) (parsed rule) {
	r.eachPair(item, func(key, value node) {
		switch key.text {
		case "name":
			parsed.name = strings.TrimSpace(value.text)
		case "when":
			parsed.conditions = r.conditions(value)
		case "set":
			if r.expect(value, kindMap, "set is a map from attribute names to values") {
				r.eachPair(value, func(name, value node) {
					parsed.actions = append(parsed.actions, action{name: name.text, expression: r.expression(value), fromRule: true})
				})
			}
		default:
			r.report(key, strconv.Quote(key.text)+" is not a key of a rule; use name, when and set")
		}
	})
	if parsed.name == "" {
		r.report(item, "the rule has no name")
	}
	return parsed
}

func (r *ruleReader) conditions(value node) (conditions []string) {
	items := []node{value}
	if value.kind == kindList {
		items = value.children
	}
	for _, item := range items {
		condition := strings.TrimSpace(r.expression(item))
		if item.kind == kindText && (!strings.HasPrefix(condition, "${") || !strings.HasSuffix(condition, "}")) {
			r.report(item, "a condition is one expression that gives true or false, such as ${fileSize:gt(0)}")
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

func (r *ruleReader) expression(value node) string {
	if r.expect(value, kindText, "write one piece of text here") {
		if _, err := sdk.Call("expression.check", sdk.Arguments().Text(value.text)); err != nil {
			r.report(value, err.Error())
		}
	}
	return value.text
}
