// Package expr compiles and evaluates property values written in NiFi's Expression Language.
package expr

import (
	"errors"
	"strings"
	"time"
)

// Options says which kinds of reference a text may hold.
type Options struct {
	Expressions bool
	Parameter   func(name string) (value string, set bool, err error)
}

// Scope is what an expression can see.
type Scope interface {
	Lookup(name string) (string, bool)
	Each(yield func(name, value string) bool)
	Now() time.Time
	Checkpoint()
}

// Template is a compiled property value.
type Template struct {
	source string
	parts  []string // text and attribute names, alternating
	unset  bool
}

// Constant returns a template that always gives text.
func Constant(text string) *Template { return &Template{source: text, parts: []string{text}} }

// Compile fills in parameters and compiles expressions.
func Compile(text string, options Options) (*Template, error) {
	var filled strings.Builder
	valueless := false
	for options.Parameter != nil {
		before, rest, found := strings.Cut(text, "#{")
		name, after, closed := strings.Cut(rest, "}")
		if !found || !closed {
			break
		}
		value, set, err := options.Parameter(strings.Trim(name, "'"))
		if err != nil {
			return nil, err
		}
		valueless = valueless || !set
		filled.WriteString(before + value)
		text = after
	}
	text = filled.String() + text
	t := &Template{source: text, unset: valueless && text == ""}
	for options.Expressions {
		before, rest, found := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !found || !closed {
			break
		}
		if strings.ContainsAny(name, ":(") {
			return nil, errors.New("unknown function")
		}
		t.parts = append(t.parts, before, strings.Trim(name, "' "))
		text = after
	}
	t.parts = append(t.parts, text)
	return t, nil
}

// IsConstant reports whether the template holds no expression.
func (t *Template) IsConstant() bool { return len(t.parts) == 1 }

// Prefix returns the constant text before the first expression.
func (t *Template) Prefix() string { return t.parts[0] }

// Source returns the text with parameter values filled in.
func (t *Template) Source() string { return t.source }

// Unset reports whether the text was made only of valueless parameters.
func (t *Template) Unset() bool { return t.unset }

// Append evaluates the template and appends the result to dst.
func (t *Template) Append(dst []byte, scope Scope) ([]byte, error) {
	for i, part := range t.parts {
		if i%2 == 1 {
			part, _ = scope.Lookup(part)
		}
		dst = append(dst, part...)
	}
	return dst, nil
}
