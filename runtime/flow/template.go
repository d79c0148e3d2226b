package flow

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/weirflow/weir/runtime/expr"
)

// usage says what a value is for, and so what it may hold.
type usage struct {
	// label is what messages call the value.
	label       string
	expressions bool
	sensitive   bool
}

// cost estimates the memory of a text once compiled, before that is taken.
func (u usage) cost(text string) int {
	if !u.expressions {
		return len(text)
	}
	return len(text) + termCost*(strings.Count(text, "{")+strings.Count(text, "(")+strings.Count(text, ","))
}

// soleParameter matches text that is one parameter reference and nothing else.
var soleParameter = regexp.MustCompile(`^#\{'?([\pL\pN ._-]+)'?\}$`)

// errReported ends work whose problem is already on record.
var errReported = errors.New("reported")

// template fills in parameters and compiles expressions. If it fails, the
// problem is on record.
func (s *subject) template(v value, use usage) (*expr.Template, bool) {
	if !s.spend(v.line, use.cost(v.text)) {
		return nil, false
	}
	ok := true
	// What looks like a reference inside a secret must not be repeated.
	hidden := use.sensitive && !soleParameter.MatchString(v.text)
	template, err := expr.Compile(v.text, expr.Options{
		Expressions: use.expressions,
		Parameter: func(name string) (string, bool, error) {
			if hidden && (!use.expressions || !strings.HasPrefix(v.text, "${") || s.findParameter(v.line, name) == nil) {
				s.fail(v.line, "%s is sensitive, so a parameter in it must exist and be the whole value; write ##{ for the text #{", use.label)
				ok = false
				return "", false, errReported
			}
			p := s.parameterFor(v.line, name, use)
			if p == nil || !s.spend(v.line, use.cost(p.text)) {
				ok = false
				return "", true, nil // Go on, to find the other problems.
			}
			s.noteParameter(name, p)
			return p.text, p.set, nil
		},
	})
	switch {
	case !ok:
	case err != nil && use.sensitive:
		s.fail(v.line, "%s is not valid Expression Language; write $${ for the text ${", use.label)
	case err != nil:
		s.fail(v.line, "%s: %v", use.label, err)
	}
	return template, ok && err == nil
}

func (s *subject) noteParameter(name string, p *parameter) {
	if s.component == nil || p.sensitive {
		return
	}
	if s.component.Parameters == nil {
		s.component.Parameters = map[string]string{}
	}
	s.component.Parameters[name] = p.text
}

// parameterFor gives a resolved parameter, or records why it cannot be used.
func (s *subject) parameterFor(line int, name string, use usage) *parameter {
	p := s.findParameter(line, name)
	if p == nil {
		if s.document.partial || s.lostContext || s.context != nil && s.context.incomplete {
			s.keep(line, false, "its parameters could not be read")
		} else {
			s.fail(line, "%s: there is no parameter %s%s", use.label, quote(name), s.explainMissing(name))
		}
		return nil
	}
	if !s.admit(line, p, use) {
		return nil
	}
	// A value that is one reference stands for that parameter, one step only.
	if match := soleParameter.FindStringSubmatch(p.text); match != nil {
		if other := s.findParameter(line, match[1]); other != nil {
			if p = other; !s.admit(line, p, use) {
				return nil
			}
		} else if !p.sensitive {
			s.fail(line, "%s: parameter %s refers to %s, which does not exist%s", use.label, quote(name), quote(match[1]), s.explainMissing(match[1]))
			return nil
		}
	}
	return p
}

func (s *subject) admit(line int, p *parameter, use usage) bool {
	switch {
	case p.value.unreadable:
		s.keep(line, false, "its parameters could not be read")
		return false
	case p.sensitive && !use.sensitive:
		s.fail(line, "%s is not a sensitive property, so it cannot use the sensitive parameter %s", use.label, quote(p.name))
		return false
	case use.sensitive && !p.sensitive:
		message := fmt.Sprintf("%s is sensitive, so the parameter %s must be too; declare it with sensitive: true", use.label, quote(p.name))
		if s.note(line, false, message); p.value.text != "" && !s.isDisabled() {
			s.plan.Exposures = append(s.plan.Exposures, Problem{Line: line, Component: s.path, Message: message})
		}
		return false
	}
	if s.resolve(p); p.failure != "" {
		if !p.reported {
			p.reported = !s.isDisabled()
			s.add(Problem{Line: p.line, Message: p.failure, Warning: s.isDisabled()})
		}
		s.keep(p.line, false, p.failure)
		return false
	}
	if p.sensitive {
		s.reveal(p.text)
	}
	return true
}
