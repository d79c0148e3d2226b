package text

import (
	"bufio"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// part is a piece of a replacement: text, and then a group or an expression.
type part struct {
	text       string
	group      int
	expression *expr.Template
}

const noGroup = -1

// A replacement with a dollar sign that names no group is all plain text, as in NiFi.
var plainDollar = regexp.MustCompile(`\$\D`)

func parseReplacement(template *expr.Template, groups int) (parts []part, err error) {
	pieces := template.Pieces()
	plain := slices.ContainsFunc(pieces, func(piece *expr.Template) bool {
		return piece.IsConstant() && plainDollar.MatchString(piece.Prefix())
	})
	for _, piece := range pieces {
		switch {
		case !piece.IsConstant():
			parts = append(parts, part{group: noGroup, expression: piece})
		case plain:
			parts = append(parts, part{text: piece.Prefix(), group: noGroup})
		default:
			if parts, err = appendReferences(parts, piece.Prefix(), groups); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

// appendReferences reads constant text, in which a digit follows each $ but a last one.
func appendReferences(parts []part, text string, groups int) ([]part, error) {
	for {
		at := strings.IndexAny(text, `\$`)
		if at < 0 || at == len(text)-1 {
			return append(parts, part{text: text, group: noGroup}), nil
		}
		if text[at] == '\\' {
			parts, text = append(parts, part{text: text[:at] + text[at+1:at+2], group: noGroup}), text[at+2:]
			continue
		}
		group, length := javaregex.GroupNumber(text[at+1:], groups)
		end := at + 1 + length
		switch {
		case group <= groups:
			parts = append(parts, part{text: text[:at], group: group})
		case groups > 0:
			parts = append(parts, part{text: text[:end], group: noGroup})
		default:
			return nil, host.Errorf(hostabi.Invalid, `the replacement refers to group %d, but the pattern has none; write \$ for a dollar sign`, group)
		}
		text = text[end:]
	}
}

// replacer replaces the matches of a pattern by a property's value.
type replacer struct {
	call    host.Call
	file    hostabi.Handle
	pattern *javaregex.Regexp
	parts   []part
	pace    pacer
	// names are those by which expressions know the groups, if there are expressions.
	names  []string
	groups hostabi.Fields
	value  []byte
	memory *tab.Tab
	peak   int
}

func replacePattern(call host.Call, memory *tab.Tab, file hostabi.Handle, source, property string) (edit, error) {
	pattern, err := regex.Compile(source)
	if err != nil {
		return nil, err
	}
	template, err := regex.Template(call, property)
	if err != nil {
		return nil, err
	}
	r := &replacer{call: call, file: file, pattern: pattern, pace: pacer{call: call}, memory: memory}
	const partBytes = 32
	memory.Add(partBytes * len(template.Source()))
	if r.parts, err = parseReplacement(template, pattern.Groups()); err != nil {
		return nil, err
	}
	for group := 0; group <= pattern.Groups() && !template.IsConstant(); group++ {
		r.names = append(r.names, "$"+strconv.Itoa(group))
	}
	return r.edit, nil
}

func (r *replacer) edit(out *bufio.Writer, old span) (failure error) {
	r.call.Checkpoint()
	copied := 0
	err := r.pattern.FindAll(old.text, r.call, func(match []int) bool {
		put(out, old.text[copied:match[0]])
		copied = match[1]
		failure = r.expand(out, old.text, match)
		return failure == nil
	})
	if err != nil {
		return regex.LimitError(err)
	}
	put(out, old.text[copied:])
	return failure
}

func (r *replacer) expand(out *bufio.Writer, text string, match []int) (err error) {
	r.groups = r.groups[:0]
	for group, name := range r.names {
		if match[2*group] >= 0 {
			value := captured(text, match, group)
			r.memory.Reach(&r.peak, len(r.groups)+len(value)+cap(r.value))
			r.groups = r.groups.Text(name).Text(value)
		}
	}
	for _, part := range r.parts {
		r.pace.step(len(r.groups))
		put(out, part.text)
		if part.group != noGroup {
			put(out, captured(text, match, part.group))
		} else if part.expression != nil {
			if r.value, err = r.call.EvaluateWith(r.value[:0], part.expression, r.file, r.groups); err != nil {
				return err
			}
			put(out, view(r.value))
		}
	}
	return nil
}
