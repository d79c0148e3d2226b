package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Problem is one thing wrong with a flow.
type Problem struct {
	// Line is 1-based, or 0 when the problem has no place in the file.
	Line int `json:"line,omitempty"`
	// Component is the path of what the problem concerns, if anything.
	Component string `json:"component,omitempty"`
	Message   string `json:"message"`
	// Warning marks a problem that stops nothing.
	Warning bool `json:"warning,omitempty"`
}

// String gives the problem without its line.
func (p Problem) String() string {
	text := p.Message
	if p.Component != "" {
		text = p.Component + ": " + text
	}
	if p.Warning {
		text = "warning: " + text
	}
	return text
}

// Problems is every problem found, in file order.
type Problems []Problem

// Invalid reports whether any problem is more than a warning.
func (p Problems) Invalid() bool {
	return slices.ContainsFunc(p, func(problem Problem) bool { return !problem.Warning })
}

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.String()
		if problem.Line > 0 {
			lines[i] = fmt.Sprintf("line %d: %s", problem.Line, lines[i])
		}
	}
	return strings.Join(lines, "\n")
}
