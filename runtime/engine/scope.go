package engine

import (
	"os"
	"strconv"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
)

var errUnset = &hostabi.Error{Code: hostabi.NotFound, Message: "the property is not set"}

// scope is what an expression sees. It implements [expr.Scope].
type scope struct {
	session *session
	file    *file
	// values are keys and values that hide attributes.
	values hostabi.FieldReader
	// operator is set if the operator wrote the expression.
	operator bool
}

// evaluate appends a template's value. Authored tells one from the flow file or
// a built-in from one that an uploaded module made up.
func (s *session) evaluate(dst []byte, template *expr.Template, handle hostabi.Handle, values hostabi.FieldReader, authored bool) ([]byte, error) {
	if template.IsConstant() {
		return append(dst, template.Prefix()...), nil
	}
	value, err := template.Append(dst, s.scopeOf(handle, values, authored))
	if err != nil {
		return dst, host.Errorf(hostabi.Invalid, "%v", err)
	}
	return value, nil
}

func (s *session) scopeOf(handle hostabi.Handle, values hostabi.FieldReader, authored bool) *scope {
	s.scope = scope{session: s, values: values, operator: authored && s.access.Policy.Operator}
	if handle != 0 {
		s.scope.file = s.file(handle)
	}
	return &s.scope
}

// Template implements [host.Component].
func (c *component) Template(name string) *expr.Template {
	if property := c.properties[name]; property != nil {
		return property.Value
	}
	return nil
}

// Evaluate implements [host.Call].
func (s *session) Evaluate(template *expr.Template, handle hostabi.Handle) (string, error) {
	value, err := s.evaluate(nil, template, handle, hostabi.FieldReader{}, true)
	return view(value), err
}

// EvaluateWith implements [host.Call].
func (s *session) EvaluateWith(dst []byte, template *expr.Template, handle hostabi.Handle, values hostabi.Fields) ([]byte, error) {
	return s.evaluate(dst, template, handle, hostabi.ReadFields(values), true)
}

func (sc *scope) Lookup(name string) (string, bool) {
	for values := sc.values; values.More(); {
		if key, value := values.Bytes(), values.Bytes(); view(key) == name {
			return view(value), true
		}
	}
	if sc.file != nil {
		if number, found := sc.file.detail(name); found {
			return strconv.FormatInt(number, 10), true
		}
		if value, found := sc.session.attribute(sc.file, name); found {
			return value, true
		}
	}
	if value, found := sc.session.asked.attribute(name); found {
		return value, true
	}
	if sc.operator {
		return os.LookupEnv(name)
	}
	return "", false
}

// detail gives what expressions can read of a FlowFile besides its attributes.
func (f *file) detail(name string) (int64, bool) {
	switch name {
	case "fileSize":
		return f.Content.Size(), true
	case "entryDate":
		return f.Entered, true
	case "lineageStartDate":
		return f.LineageStart, true
	case "lastQueueDate":
		return f.Queued, true
	case "flowFileId":
		return int64(f.ID), true
	case "penaltyExpiresAt":
		return f.penaltyDue / int64(time.Millisecond), f.penaltyDue != 0
	default:
		return 0, false
	}
}

func (sc *scope) Each(yield func(name, value string) bool) {
	var hidden map[string]bool
	for values := sc.values; values.More(); {
		key, value := view(values.Bytes()), view(values.Bytes())
		if hidden == nil {
			hidden = map[string]bool{}
		}
		if !hidden[key] && !yield(key, value) {
			return
		}
		hidden[key] = true
	}
	if sc.file != nil {
		sc.session.eachAttribute(sc.file, func(key, value string) bool { return hidden[key] || yield(key, value) })
	}
}

func (sc *scope) State(key string) (string, bool) {
	if sc.session.task == nil {
		return "", false
	}
	value, found := sc.session.state(key)
	return view(value), found
}

func (sc *scope) Now() time.Time     { return sc.session.config.Clock.Now() }
func (sc *scope) Checkpoint()        { sc.session.Checkpoint() }
func (sc *scope) Detach(work func()) { sc.session.Detach(work) }
func (sc *scope) Operator() bool     { return sc.operator }
func (sc *scope) Thread() string     { return sc.session.plan.Path }
func (sc *scope) Sequence() int64    { return sc.session.sequence.Add(1) - 1 }

// Use counts only in a guest's call, since nothing else can be ended by a panic.
func (sc *scope) Use(bytes int) {
	if sc.session.inCall {
		sc.session.use(bytes)
	}
}
