// Package grok takes text apart by Grok expressions, which are regular
// expressions that use named patterns, and reads lines as records by them.
package grok

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/record"
)

// Scope says which patterns capture.
type Scope uint8

// The scopes.
const (
	// Everything also captures a pattern without a field's name, under its own.
	Everything Scope = iota
	// Named captures the patterns that have a field's name.
	Named
	// Outermost leaves out the named ones that are inside another.
	Outermost
)

// Expression is a compiled Grok expression. It is safe for concurrent use.
type Expression struct {
	regexp *javaregex.Regexp
	fields []field
}

// field is a name with the groups that capture for it.
type field struct {
	name   string
	groups []group
}

type group struct {
	number  int
	convert conversion
}

// groupPrefix starts the names of the groups that stand for patterns.
const groupPrefix = "weirGrok"

// expansion writes out the patterns of an expression.
type expansion struct {
	own   map[string]string
	scope Scope
	text  strings.Builder
	// open lists the patterns that are being written out.
	open     []string
	captures []capture
}

type capture struct {
	name    string
	convert conversion
}

// Compile prepares an expression. Definitions has a line for each pattern that
// is added to the standard ones or replaces one.
func Compile(expression, definitions string, scope Scope) (*Expression, error) {
	own, err := parseDefinitions(definitions)
	if err != nil {
		return nil, err
	}
	x := expansion{own: own, scope: scope}
	if err := x.write(expression, false); err != nil {
		return nil, err
	}
	e := &Expression{}
	if e.regexp, err = javaregex.Compile(x.text.String()); err != nil {
		return nil, fmt.Errorf("with its patterns written out: %w", err)
	}
	places := map[string]int{}
	for number, name := range e.regexp.GroupNames() {
		c := capture{name: name}
		if digits, isOurs := strings.CutPrefix(name, groupPrefix); isOurs {
			if i, err := strconv.Atoi(digits); err == nil && i < len(x.captures) {
				c = x.captures[i]
			}
		} else if name == "" {
			continue
		}
		if _, seen := places[c.name]; !seen {
			places[c.name], e.fields = len(e.fields), append(e.fields, field{name: c.name})
		}
		f := &e.fields[places[c.name]]
		f.groups = append(f.groups, group{number, c.convert})
	}
	return e, nil
}

func (x *expansion) write(text string, inField bool) error {
	for {
		plain, rest, found := strings.Cut(text, "%{")
		if x.text.WriteString(plain); x.text.Len() > javaregex.MaxPatternBytes {
			return fmt.Errorf("with its patterns written out, it is longer than the limit of %d bytes", javaregex.MaxPatternBytes)
		} else if !found {
			return nil
		}
		end := closingBrace(rest)
		if end < 0 {
			return fmt.Errorf("%s lacks its closing }", record.Quote("%{"+rest))
		} else if err := x.use(rest[:end], inField); err != nil {
			return err
		}
		text = rest[end+1:]
	}
}

func closingBrace(text string) int {
	for at, open := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '{':
			open++
		case '}':
			if open--; open < 0 {
				return at
			}
		}
	}
	return -1
}

// use writes out NAME:field:type=definition, of which only the name is needed.
func (x *expansion) use(reference string, inField bool) error {
	reference, inline, defines := strings.Cut(reference, "=")
	name, label, isField := strings.Cut(reference, ":")
	if defines {
		x.own[name] = inline
	}
	pattern, known := x.own[name]
	if !known {
		pattern, known = standard()[name]
	}
	const mostNesting = 100
	switch {
	case !known:
		return fmt.Errorf("the pattern %s is not defined", record.Quote(name))
	case slices.Contains(x.open, name):
		return fmt.Errorf("the pattern %s uses itself", record.Quote(name))
	case len(x.open) == mostNesting:
		return fmt.Errorf("patterns are nested deeper than the limit of %d", mostNesting)
	}
	c := capture{name: name}
	if isField {
		var err error
		if c, err = parseLabel(label); err != nil {
			return fmt.Errorf("in %s: %w", record.Quote("%{"+reference+"}"), err)
		}
	}
	if c.name == "UNWANTED" || !isField && x.scope != Everything || inField && x.scope == Outermost {
		x.text.WriteString("(?:")
	} else {
		fmt.Fprintf(&x.text, "(?<%s%d>", groupPrefix, len(x.captures))
		x.captures = append(x.captures, c)
	}
	x.open = append(x.open, name)
	err := x.write(pattern, inField || isField)
	x.open = x.open[:len(x.open)-1]
	x.text.WriteByte(')')
	return err
}

// parseLabel reads a field's name, which a type and its format may follow.
func parseLabel(label string) (c capture, err error) {
	cut := func(text string) (string, string) {
		if at := strings.IndexAny(text, ":;"); at >= 0 {
			return text[:at], text[at+1:]
		}
		return text, ""
	}
	if c.name, label = cut(label); c.name == "" {
		return c, errors.New("the field has no name")
	} else if label != "" {
		c.convert, err = conversionTo(cut(label))
	}
	return c, err
}

// Names lists the fields in order.
func (e *Expression) Names() []string {
	names := make([]string, len(e.fields))
	for i, f := range e.fields {
		names[i] = f.name
	}
	return names
}

// Weight estimates the expression's memory.
func (e *Expression) Weight() int {
	const perByte = 256
	return perByte * len(e.regexp.String())
}

// Search finds what expressions capture.
type Search struct {
	Pacer javaregex.Pacer
	// KeepEmpty gives null for a pattern that took no part in the match.
	KeepEmpty bool
	// Arena holds the results. Nil is the heap.
	Arena *record.Arena
}

// Find gives the fields of the first match, as views of the text. A name that
// captured several times has an array. It gives nil if nothing was captured.
func (s Search) Find(e *Expression, text string) (found *record.Record, err error) {
	match, err := e.regexp.FindLikely(text, s.Pacer)
	if match == nil || err != nil {
		return nil, err
	}
	found = s.Arena.Record()
	for i := range e.fields {
		s.addField(found, &e.fields[i], text, match)
	}
	if found.Len() == 0 {
		return nil, err
	}
	return found, nil
}

func (s Search) addField(to *record.Record, f *field, text string, match []int) {
	var room [4]record.Value
	values := room[:0]
	for _, g := range f.groups {
		start, end := match[2*g.number], match[2*g.number+1]
		switch {
		case start < 0 && s.KeepEmpty:
			values = append(values, record.Null())
		case start < 0:
		case g.convert == nil:
			values = append(values, record.String(unquote(text[start:end])))
		default:
			v, err := g.convert(text[start:end])
			if err != nil {
				v = record.String(text[start:end])
				to.Set(f.name+"_grokfailure", record.String(err.Error()))
			}
			values = append(values, v)
		}
	}
	if len(values) == 1 {
		to.Append(f.name, values[0])
	} else if len(values) > 1 {
		list := s.Arena.List()
		for _, v := range values {
			list.Append(v)
		}
		to.Append(f.name, record.Array(list))
	}
}

// unquote removes the quotes around a text that has no other such quote.
func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && strings.IndexByte(text[1:], text[0]) == len(text)-2 {
		return text[1 : len(text)-1]
	}
	return text
}
