// Package expr compiles and evaluates property values written in NiFi's Expression Language.
//
// Expressions come from tenants and run natively, so every evaluation is bounded in size, depth
// and work, and sees nothing but its Scope.
package expr

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Options says which kinds of reference a text may hold.
type Options struct {
	// Expressions enables ${…}. Without it, "${" is plain text.
	Expressions bool
	// Parameter gives the value of #{name}, with set false if it exists but has none.
	// If it is nil, "#{" is plain text.
	Parameter func(name string) (value string, set bool, err error)
	// Checkpoint, if not nil, is called before each function is prepared. It may panic.
	Checkpoint func()
}

// Scope is what an expression can see. The strings it gives must stay intact until Append returns.
//
// A Scope may also have any of these methods:
//
//	State(key string) (string, bool) // for getStateValue
//	Operator() bool                  // true lets ip and hostname reveal the machine
//	Sequence() int64                 // for nextInt, in place of one counter for the process
//	Thread() string                  // for thread
type Scope interface {
	// Lookup returns the value of ${name}.
	Lookup(name string) (string, bool)
	// Each lists the attributes until yield returns false.
	Each(yield func(name, value string) bool)
	// Now is the current time. Its location is the zone of date functions that name none.
	Now() time.Time
	// Checkpoint is called during long work, and may panic to end it.
	Checkpoint()
}

// Template is a compiled property value. It is safe for concurrent use.
type Template struct {
	source string
	parts  []part
	suffix string
	unset  bool
}

// part is constant text and the expression that follows it.
type part struct {
	prefix     string
	expression operand
	// source is the expression as it was written.
	source string
}

// Constant returns a template that always gives text.
func Constant(text string) *Template { return &Template{source: text, suffix: text} }

// Compile fills in parameters and compiles expressions. An error from options.Parameter is
// returned as it is. Any other is an *Error.
func Compile(text string, options Options) (_ *Template, err error) {
	defer catch(&err)
	c := &compiler{options: options}
	t := &Template{}
	if options.Parameter != nil {
		var valueless bool
		text, valueless = c.pasteParameters(text)
		t.unset = valueless && text == ""
	}
	t.source, t.suffix = text, text
	if options.Expressions {
		c.source = text
		t.parts, t.suffix = c.interpolate(text, 0, func(plain string) string { return plain })
		t.source += c.operandParameters.String()
	}
	return t, nil
}

// IsConstant reports whether the template holds no expression.
func (t *Template) IsConstant() bool { return len(t.parts) == 0 }

// Prefix returns the constant text before the first expression, or all of it if there is none.
func (t *Template) Prefix() string {
	if t.IsConstant() {
		return t.suffix
	}
	return t.parts[0].prefix
}

// Source returns the text with parameter values filled in, followed by those used inside
// expressions. It changes whenever the template's meaning does.
func (t *Template) Source() string { return t.source }

// Unset reports whether the text was made only of parameters without a value.
func (t *Template) Unset() bool { return t.unset }

// Pieces splits a template into its constant texts and its single expressions, in order, for a
// caller that must keep the values of expressions apart from the text around them.
func (t *Template) Pieces() (pieces []*Template) {
	for _, p := range t.parts {
		pieces = append(pieces, Constant(p.prefix), &Template{parts: []part{{expression: p.expression}}})
	}
	return append(pieces, Constant(t.suffix))
}

// maxPlainParts is how many attributes Append copies before it needs a frame and its checkpoints.
const maxPlainParts = 64

// Append evaluates the template onto dst. On failure it returns dst as it was, and an *Error.
func (t *Template) Append(dst []byte, scope Scope) ([]byte, error) {
	start := len(dst)
	for i := range t.parts {
		p := &t.parts[i]
		if p.expression.attribute == "" || i == maxPlainParts {
			return t.appendEvaluated(dst, start, t.parts[i:], scope)
		}
		text, _ := scope.Lookup(p.expression.attribute)
		if len(dst)-start+len(p.prefix)+len(text) > MaxResultBytes {
			return dst[:start], p.expression.place.error(errTooLarge)
		}
		dst = append(append(dst, p.prefix...), text...)
	}
	return append(dst, t.suffix...), nil
}

func (t *Template) appendEvaluated(dst []byte, start int, parts []part, scope Scope) (result []byte, err error) {
	result = dst[:start]
	defer catch(&err)
	f := newFrame(scope)
	defer f.release()
	dst = f.appendParts(dst, start, parts)
	return append(dst, t.suffix...), nil
}

// Error is a fault in an expression, found while compiling or evaluating it.
type Error struct {
	// Line and Column count from 1, in the text with parameter values filled in.
	Line, Column int
	Err          error
}

func (e *Error) Error() string {
	if e.Line > 1 {
		return fmt.Sprintf("line %d, character %d: %v", e.Line, e.Column, e.Err)
	}
	return fmt.Sprintf("character %d: %v", e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// place is a position in a template, held as the text before it, and the function called there.
type place struct {
	before   string
	function string
}

func (p *place) error(err error) *Error {
	if p.function != "" {
		err = fmt.Errorf("%s: %w", p.function, err)
	}
	return ErrorAfter(p.before, err)
}

// ErrorAfter places an error at the end of the text that comes before it.
func ErrorAfter(before string, err error) *Error {
	lastLine := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(lastLine) + 1, Err: err}
}

// failure carries an error out of nested closures, so that the usual path returns plain values.
type failure struct{ error }

func (p *place) check(err error) {
	if err != nil {
		panic(failure{p.error(err)})
	}
}

func (p *place) fail(format string, args ...any) { p.check(fmt.Errorf(format, args...)) }

// catch lets any other panic, such as a Checkpoint's, pass on.
func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.error
	default:
		panic(caught)
	}
}
