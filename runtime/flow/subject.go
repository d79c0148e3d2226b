package flow

import "fmt"

// subject is the part of a flow whose settings are being read.
type subject struct {
	*scope
	path string
	// component is nil for a group or a connection, which cannot be merely
	// invalid: a problem there leaves the flow without a plan.
	component *Component
	failures  int
	// revealed lists the secrets in the subject's settings.
	revealed []string
}

func (s *subject) fail(line int, format string, values ...any) {
	s.note(line, false, fmt.Sprintf(format, values...))
}

func (s *subject) warn(line int, format string, values ...any) {
	s.note(line, true, fmt.Sprintf(format, values...))
}

func (s *subject) note(line int, warning bool, message string) {
	s.add(Problem{Line: line, Component: s.path, Message: message, Warning: warning || s.isDisabled()})
	s.keep(line, warning, message)
}

// keep records a problem with the subject alone. It serves for the effects of a
// cause that the flow's list has already.
func (s *subject) keep(line int, warning bool, message string) {
	if !warning {
		s.failures++
	}
	if s.component == nil {
		s.broken = s.broken || !warning
	} else if s.spend(line, len(message)) {
		s.component.Problems = append(s.component.Problems, Problem{line, s.path, message, warning})
	}
}

// succeeds reports whether work found nothing worse than warnings.
func (s *subject) succeeds(work func()) bool {
	before := s.failures
	work()
	return s.failures == before
}

func (s *subject) isDisabled() bool { return s.component != nil && s.component.Disabled }
