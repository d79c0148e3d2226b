// Package regex runs regular expressions, in Java's dialect, for guests.
package regex

import (
	"encoding/binary"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// MaxAnswerBytes bounds what one call can make the host allocate.
const MaxAnswerBytes = 16 << 20

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"regex.match":   withPattern(match),
		"regex.find":    withPattern(find),
		"regex.replace": withPattern(replace),
		"regex.groups":  withPattern(groups),
		"regex.pattern": fromProperty,
	}
}

// Compile prepares a guest's pattern.
func Compile(pattern string) (*javaregex.Regexp, error) {
	compiled, err := javaregex.Cached(pattern)
	if err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	return compiled, nil
}

type search func(*javaregex.Regexp, host.Call, *hostabi.FieldReader, hostabi.Fields) (hostabi.Fields, error)

// withPattern makes an operation whose first argument is a pattern.
func withPattern(run search) host.Operation {
	return func(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
		pattern, err := Compile(arguments.Text())
		if err != nil {
			return nil, err
		}
		answer, err = run(pattern, call, arguments, answer)
		if err != nil {
			return nil, err
		}
		return answer, arguments.Err()
	}
}

// LimitError is for the errors of a search, which all mean that it passed a limit.
func LimitError(err error) error { return host.Errorf(hostabi.Limit, "%v", err) }

func match(pattern *javaregex.Regexp, call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	for arguments.More() {
		call.Checkpoint()
		matched, err := pattern.MatchString(arguments.Text(), call)
		if err != nil {
			return nil, LimitError(err)
		}
		answer = answer.Bool(matched)
	}
	return answer, nil
}

func find(pattern *javaregex.Regexp, call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	text, most := arguments.Text(), arguments.Int()
	if most < 1 {
		return answer, nil
	}
	var offsets []byte
	found, peak := tab.Tab{Payer: call}, cap(answer)
	defer found.Close()
	err := pattern.FindAll(text, call, func(match []int) bool {
		offsets = offsets[:0]
		for _, offset := range match {
			offsets = binary.LittleEndian.AppendUint32(offsets, uint32(offset))
		}
		answer = answer.Bytes(offsets)
		found.Reach(&peak, cap(answer))
		most--
		return most > 0 && len(answer) <= MaxAnswerBytes
	})
	if err == nil && len(answer) > MaxAnswerBytes {
		return nil, host.Errorf(hostabi.Limit, "the matches take more than %d bytes", MaxAnswerBytes)
	}
	if err != nil {
		return nil, LimitError(err)
	}
	return answer, nil
}

func replace(pattern *javaregex.Regexp, call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	text, replacement := arguments.Text(), arguments.Text()
	if err := pattern.CheckReplacement(replacement); err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	replaced, err := pattern.ReplaceAll(nil, text, replacement, MaxAnswerBytes, call)
	if err != nil {
		return nil, LimitError(err)
	}
	return answer.Bytes(replaced), nil
}

func groups(pattern *javaregex.Regexp, _ host.Call, _ *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	for _, name := range pattern.GroupNames()[1:] {
		answer = answer.Text(name)
	}
	return answer, nil
}

// Template returns a property of the caller's that must be set.
func Template(call host.Call, property string) (*expr.Template, error) {
	template := call.Component().Template(property)
	if template == nil {
		return nil, host.Errorf(hostabi.NotFound, "the property %q is not set", property)
	}
	return template, nil
}

// fromProperty makes a pattern in which the values of expressions stay text.
func fromProperty(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	property, file, literal := arguments.Text(), arguments.Handle(), arguments.Bool()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	template, err := Template(call, property)
	if err != nil {
		return nil, err
	}
	var pattern []byte
	for _, piece := range template.Pieces() {
		call.Checkpoint()
		text, err := call.Evaluate(piece, file)
		if err != nil {
			return nil, err
		}
		if len(pattern)+len(text) > javaregex.MaxPatternBytes {
			return nil, host.Errorf(hostabi.Limit, "the regular expression is longer than %d bytes", javaregex.MaxPatternBytes)
		}
		if text != "" && (literal || !piece.IsConstant()) {
			text = `\Q` + strings.ReplaceAll(text, `\E`, `\E\\E\Q`) + `\E`
		}
		pattern = append(pattern, text...)
	}
	return answer.Bytes(pattern), nil
}
