package recordpath

import (
	"cmp"
	"errors"
	"strings"

	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/internal/javatext"
	"github.com/weirflow/weir/runtime/record"
)

func textFunctions() map[string]function {
	return map[string]function{
		"substring":           {least: 3, most: 3, build: substring},
		"substringBefore":     cut(strings.Index, true),
		"substringBeforeLast": cut(strings.LastIndex, true),
		"substringAfter":      cut(strings.Index, false),
		"substringAfterLast":  cut(strings.LastIndex, false),
		"replace":             {least: 3, most: 3, build: replace},
		"replaceRegex":        {least: 3, most: 3, build: replaceRegex},
		"trim":                ofText(javatext.Trim),
		"toUpperCase":         ofText(javatext.ToUpper),
		"toLowerCase":         ofText(javatext.ToLower),
		"padLeft":             pad(true),
		"padRight":            pad(false),
		"concat":              {most: many, build: func(c *call) evaluation { return join(c, false) }},
		"join":                {least: 2, most: many, build: func(c *call) evaluation { return join(c, true) }},
		"fieldName": {least: 1, most: 1, build: func(c *call) evaluation {
			return c.eachField(func(_ *Evaluator, _ position, f *Field) record.Value { return record.String(f.Name) })
		}},
	}
}

func ofText(apply func(string) string) function {
	return function{least: 1, most: 1, build: func(c *call) evaluation {
		return c.eachField(func(e *Evaluator, _ position, f *Field) record.Value { return e.newText(apply(e.text(f.Value))) })
	}}
}

func substring(c *call) evaluation {
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		start, hasStart := c.integer(e, at, 1)
		end, hasEnd := c.integer(e, at, 2)
		text := e.text(f.Value)
		length := javatext.Length(text)
		if start < 0 {
			start += length + 1
		}
		if end < 0 {
			end += length + 1
		}
		if end = min(end, length); !hasStart || !hasEnd || start < 0 || start >= end {
			return record.String("")
		}
		return e.newText(javatext.Slice(text, start, end))
	})
}

func cut(find func(text, sought string) int, keepStart bool) function {
	return function{least: 2, most: 2, build: func(c *call) evaluation {
		return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
			sought, _ := c.text(e, at, 1)
			text := e.text(f.Value)
			switch index := find(text, sought); {
			case sought == "" || index < 0:
				return f.Value
			case keepStart:
				return e.newText(text[:index])
			default:
				return e.newText(text[index+len(sought):])
			}
		})
	}}
}

func replace(c *call) evaluation {
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		sought, hasSought := c.text(e, at, 1)
		replacement, hasReplacement := c.text(e, at, 2)
		if !hasSought || !hasReplacement {
			return f.Value
		}
		text := e.text(f.Value)
		e.reserve(int64(len(text)) + int64(strings.Count(text, sought))*int64(len(replacement)-len(sought)))
		return record.String(strings.ReplaceAll(text, sought, replacement))
	})
}

func replaceRegex(c *call) evaluation {
	patterns := prepare(c, 1, javaregex.Cached)
	return c.eachValue(func(e *Evaluator, at position, f *Field) record.Value {
		replacement, hasReplacement := c.text(e, at, 2)
		pattern, hasPattern := patterns(e, at)
		if !hasPattern || !hasReplacement {
			return f.Value
		}
		replaced, err := pattern.ReplaceAll(nil, e.text(f.Value), replacement, maxMadeBytes-e.made, e.Pacer)
		if errors.Is(err, javaregex.ErrTooLarge) {
			err = errTooLarge
		}
		c.check(err)
		return e.newText(record.View(replaced))
	})
}

func pad(left bool) function {
	return function{least: 2, most: 3, build: func(c *call) evaluation {
		return c.eachField(func(e *Evaluator, at position, f *Field) record.Value {
			length, hasLength := c.integer(e, at, 1)
			if !hasLength {
				return record.String("")
			} else if f.Value.IsNull() {
				return f.Value
			}
			filler, _ := c.text(e, at, 2)
			filler, text := cmp.Or(filler, "_"), e.text(f.Value)
			missing := max(0, length-javatext.Length(text))
			repeats := missing/javatext.Length(filler) + 1
			e.reserve(int64(repeats)*int64(len(filler)) + int64(len(text)))
			padding := javatext.Slice(strings.Repeat(filler, repeats), 0, missing)
			if left {
				return record.String(padding + text)
			}
			return record.String(text + padding)
		})
	}}
}

// shown is how NiFi puts a value into longer text.
func (e *Evaluator) shown(v record.Value) string {
	if v.IsNull() {
		return "null"
	}
	return e.text(v)
}

// join with a separator also goes through the elements of arrays.
func join(c *call, separated bool) evaluation {
	return func(e *Evaluator, at position) {
		j, arguments := joiner{e: e, flattens: separated}, c.arguments
		if separated {
			j.separator, _ = c.text(e, at, 0)
			arguments = arguments[1:]
		}
		base := len(e.stack)
		for i := range arguments {
			for _, f := range e.all(&arguments[i], at) {
				j.add(f.Value)
			}
			e.stack = e.stack[:base]
		}
		e.pushValue(c.function, record.String(record.View(j.text)))
	}
}

type joiner struct {
	e                 *Evaluator
	separator         string
	flattens, started bool
	text              []byte
}

func (j *joiner) add(v record.Value) {
	j.e.spend(valueBytes)
	if list := v.List(); list != nil && j.flattens {
		for i := range list.Len() {
			j.add(list.At(i))
		}
		return
	}
	text := j.e.shown(v)
	j.e.reserve(int64(len(j.separator) + len(text)))
	if j.started {
		j.text = append(j.text, j.separator...)
	} else {
		j.text, j.started = make([]byte, 0, len(text)+32), true
	}
	j.text = append(j.text, text...)
}
