// Package grok matches content against Grok expressions for guests, and has
// the record reader that does so line by line.
package grok

import (
	"io"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
	"github.com/weirflow/weir/runtime/host/resource"
	"github.com/weirflow/weir/runtime/host/text"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/grok"
)

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{"grok.check": check, "grok.extract": extract}
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

// choice names an expression by the properties that have it and its patterns.
type choice struct {
	expression, patterns string
	scope                grok.Scope
}

func readChoice(arguments *hostabi.FieldReader) choice {
	c := choice{expression: arguments.Text(), patterns: arguments.Text()}
	if arguments.Bool() {
		c.scope = grok.Named
	}
	return c
}

func (c choice) compile(call host.Call) (*grok.Expression, int, error) {
	definitions, err := resource.Value(call, c.patterns)
	if err == nil {
		definitions, err = resource.Read(call.Component().Access(), definitions)
	}
	if err != nil {
		return nil, 0, resource.About(c.patterns, err)
	}
	source, err := resource.Value(call, c.expression)
	if err != nil {
		return nil, 0, err
	}
	compiled, err := grok.Compile(source, definitions, c.scope)
	if err != nil {
		return nil, 0, invalid("property %q: %v", c.expression, err)
	}
	return compiled, compiled.Weight(), nil
}

func check(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	_, _, err := readChoice(arguments).compile(call)
	return answer, err
}

func extract(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	c := readChoice(arguments)
	file, charsetName, most, keepEmpty, toContent := arguments.Handle(), arguments.Text(), arguments.Int(), arguments.Bool(), arguments.Bool()
	charset, known := flow.FindCharset(charsetName)
	if err := arguments.Err(); err != nil {
		return nil, err
	} else if !known {
		return nil, invalid("%q is not a known character set", charsetName)
	}
	const cached = 16
	expression, err := resource.Cached(call, cached, c, func() (*grok.Expression, int, error) { return c.compile(call) })
	if err != nil {
		return nil, err
	}
	content := call.Content(file)
	size := min(max(most, 0), content.Size())
	err = text.Search(call, record.Decode(io.NewSectionReader(content, 0, size), charset), size, func(call host.Call, whole string) error {
		found, err := grok.Search{Pacer: call, KeepEmpty: keepEmpty}.Find(expression, whole)
		if err != nil {
			return regex.LimitError(err)
		} else if answer = answer.Bool(found != nil); found == nil {
			return nil
		} else if !toContent {
			answer, err = appendCaptures(answer, found)
			return err
		}
		out := record.NewOutput(call, file)
		defer out.Close()
		style := record.JSONStyle{Output: out}
		out.Buffer = style.Append(out.Buffer, record.Nested(found), 0)
		return out.End()
	})
	return answer, err
}

// appendCaptures spells an array as NiFi's attributes have it: [a, null, b].
func appendCaptures(answer hostabi.Fields, found *record.Record) (hostabi.Fields, error) {
	size := 0
	spell := func(v record.Value) string {
		if size += v.Spelling(); v.IsNull() || size > regex.MaxAnswerBytes {
			return "null"
		}
		return strings.ToValidUTF8(v.Text(), "\uFFFD")
	}
	for name, v := range found.All() {
		if list := v.List(); list != nil {
			items := make([]string, list.Len())
			for i := range items {
				items[i] = spell(list.At(i))
			}
			answer = answer.Text(name).Text("[" + strings.Join(items, ", ") + "]")
		} else if !v.IsNull() {
			answer = answer.Text(name).Text(spell(v))
		}
	}
	if size > regex.MaxAnswerBytes {
		return nil, host.Errorf(hostabi.Limit, "the captures take more than %d MiB", regex.MaxAnswerBytes>>20)
	}
	return answer, nil
}
