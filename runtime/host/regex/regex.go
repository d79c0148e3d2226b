// Package regex runs regular expressions, in Java's dialect, for guests.
package regex

import (
	"encoding/binary"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
)

// maxAnswerBytes bounds what one call can make the host allocate.
const maxAnswerBytes = 16 << 20

// Operations returns the service.
func Operations() host.Operations {
	return host.Operations{
		"regex.match":   withPattern(match),
		"regex.find":    withPattern(find),
		"regex.replace": withPattern(replace),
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

// limitError is for the errors of a search, which all mean that it passed a limit.
func limitError(err error) error { return host.Errorf(hostabi.Limit, "%v", err) }

func match(pattern *javaregex.Regexp, call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	for arguments.More() {
		call.Checkpoint()
		matched, err := pattern.MatchString(arguments.Text(), call)
		if err != nil {
			return nil, limitError(err)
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
		return most > 0 && len(answer) <= maxAnswerBytes
	})
	if err == nil && len(answer) > maxAnswerBytes {
		return nil, host.Errorf(hostabi.Limit, "the matches take more than %d bytes", maxAnswerBytes)
	}
	if err != nil {
		return nil, limitError(err)
	}
	return answer, nil
}

func replace(pattern *javaregex.Regexp, call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	text, replacement := arguments.Text(), arguments.Text()
	if err := pattern.CheckReplacement(replacement); err != nil {
		return nil, host.Errorf(hostabi.Invalid, "%v", err)
	}
	replaced, err := pattern.ReplaceAll(nil, text, replacement, maxAnswerBytes, call)
	if err != nil {
		return nil, limitError(err)
	}
	return answer.Bytes(replaced), nil
}
