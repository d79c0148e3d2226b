package text

import (
	"io"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javaregex"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/regex"
	"github.com/weirflow/weir/runtime/internal/javatext"
)

const (
	maxRoutedLine = 16 << 20
	// unmatched is the route of lines that meet no condition, or too few.
	unmatched = -1
)

// router deals the lines of a FlowFile out to others. It pauses whenever a line
// needs an output that the guest has yet to make.
type router struct {
	call       host.Call
	file       hostabi.Handle
	charset    charset
	from       *source
	combine    string
	trim, fold bool
	conditions []condition
	grouping   *javaregex.Regexp
	pace       pacer

	// outputs are known by key. A route in dropped has none.
	outputs map[string]io.WriteCloser
	dropped map[int]bool

	// line has still to be written to routes. Conditions see it as subject.
	line    span
	subject string
	routes  []int
	group   hostabi.Fields
	// key is a route and the line's group, and the answer that asks for their output.
	key   hostabi.Fields
	asked bool
	// variables and verdict serve expressions.
	variables hostabi.Fields
	verdict   []byte
	peak      int
}

// A condition tests the router's line.
type condition func() (bool, error)

type routerKey struct{}

// routerOf returns the session's router. It is idle while it has no source.
func routerOf(call host.Call) *router {
	return call.Local(routerKey{}, func() io.Closer { return &router{} }).(*router)
}

func (r *router) Close() error {
	if r.from != nil {
		r.from.close()
	}
	*r = router{}
	return nil
}

func route(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r := routerOf(call)
	_ = r.Close()
	if err := r.open(call, arguments); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r.run(answer)
}

func (r *router) open(call host.Call, arguments *hostabi.FieldReader) (err error) {
	file, charsetName, combine, test := arguments.Handle(), arguments.Text(), arguments.Text(), arguments.Text()
	trim, ignoreCase, grouping := arguments.Bool(), arguments.Bool(), arguments.Text()
	if err := arguments.Err(); err != nil {
		return err
	}
	if combine != "each" && combine != "all" && combine != "any" {
		return host.Errorf(hostabi.Invalid, "%q is not a way to combine conditions", combine)
	}
	*r = router{
		call: call, file: file, combine: combine, trim: trim, pace: pacer{call: call},
		outputs: map[string]io.WriteCloser{}, dropped: map[int]bool{},
	}
	if r.charset, err = findCharset(charsetName); err != nil {
		return err
	}
	if grouping != "" {
		if r.grouping, err = regex.Compile(`\A(?:` + grouping + `)\z`); err != nil {
			return err
		}
	}
	r.from = openSource(call, file, r.charset, math.MaxInt64)
	r.from.memory.Add(windowSize)
	for arguments.More() {
		const conditionBytes = 128
		call.Checkpoint()
		value := arguments.Bytes()
		r.from.memory.Add(conditionBytes + len(value))
		next, err := r.condition(test, string(value), ignoreCase)
		if err != nil {
			return err
		}
		r.conditions = append(r.conditions, next)
	}
	return arguments.Err()
}

var comparisons = map[string]func(line, value string) bool{
	"starts": strings.HasPrefix, "ends": strings.HasSuffix, "contains": strings.Contains,
	"equals": func(line, value string) bool { return line == value },
}

var searches = map[string]func(*javaregex.Regexp, string, javaregex.Pacer) (bool, error){
	"matches": (*javaregex.Regexp).MatchString, "finds": (*javaregex.Regexp).Contains,
}

func (r *router) condition(test, value string, ignoreCase bool) (condition, error) {
	if compare := comparisons[test]; compare != nil {
		if r.fold = ignoreCase; r.fold {
			value = javatext.ToLower(value)
		}
		return func() (bool, error) { return compare(r.subject, value), nil }, nil
	}
	if search := searches[test]; search != nil {
		if ignoreCase {
			value = "(?i)" + value
		}
		// This is the most that a compiled pattern keeps to itself.
		r.from.memory.Add(4096 + 200*min(len(value), javaregex.MaxPatternBytes))
		pattern, err := regex.Compile(value)
		return func() (bool, error) {
			r.call.Checkpoint()
			met, err := search(pattern, r.subject, r.call)
			if err != nil {
				return false, regex.LimitError(err)
			}
			return met, nil
		}, err
	}
	if test == "expression" {
		return r.expression(value)
	}
	return nil, host.Errorf(hostabi.Invalid, "%q is not a test of lines", test)
}

func (r *router) expression(property string) (condition, error) {
	template, err := regex.Template(r.call, property)
	return func() (met bool, err error) {
		r.variables = r.variables[:0].Text("line").Text(r.line.text).Text("lineNo").Text(strconv.FormatInt(r.from.lines, 10))
		if r.verdict, err = r.call.EvaluateWith(r.verdict[:0], template, r.file, r.variables); err != nil {
			return false, err
		}
		r.charge(0)
		verdict := strings.TrimSpace(view(r.verdict))
		if met = strings.EqualFold(verdict, "true"); !met && verdict != "" && !strings.EqualFold(verdict, "false") {
			return false, host.Errorf(hostabi.Invalid, "the condition %q gives neither true nor false for line %d", property, r.from.lines)
		}
		return met, nil
	}, err
}

// charge pays for the buffers, and for what is about to be added to them.
func (r *router) charge(more int) {
	r.from.memory.Reach(&r.peak, cap(r.variables)+cap(r.verdict)+2*(len(r.group)+more))
}

func routeNext(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	r, output := routerOf(call), arguments.Handle()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	if !r.asked {
		return nil, host.Errorf(hostabi.Invalid, "no line is waiting for a FlowFile")
	}
	if output == 0 {
		r.dropped[r.routes[0]] = true
	} else {
		const outputBytes, encoderBytes = 128, 8 << 10
		r.from.memory.Add(outputBytes + len(r.key))
		if !r.charset.isUTF8() {
			r.from.memory.Add(encoderBytes)
		}
		r.outputs[string(r.key)] = r.charset.writer(call.Writer(output))
	}
	return r.run(answer)
}

func (r *router) run(answer hostabi.Fields) (hostabi.Fields, error) {
	var err error
	if r.asked, err = r.deal(); r.asked {
		return append(answer, r.key...), nil
	}
	for _, output := range r.outputs {
		if err == nil && output.Close() != nil {
			err = r.charset.lacksCharacter()
		}
	}
	_ = r.Close()
	return answer, err
}

// deal writes lines until they end or one lacks an output.
func (r *router) deal() (lacking bool, err error) {
	var routes []int
	for {
		for ; len(r.routes) > 0; r.routes = r.routes[1:] {
			if r.dropped[r.routes[0]] {
				continue
			}
			r.key = append(r.key[:0].Int(int64(r.routes[0])), r.group...)
			output := r.outputs[string(r.key)]
			if output == nil {
				return true, nil
			}
			if _, err := output.Write(unsafe.Slice(unsafe.StringData(r.line.text), len(r.line.text))); err != nil {
				return false, r.charset.lacksCharacter()
			}
		}
		if r.line, err = r.from.line(maxRoutedLine); r.line.text == "" {
			return false, err
		}
		if err = r.prepare(); err != nil {
			return false, err
		}
		if routes, err = r.choose(routes[:0]); err != nil {
			return false, err
		}
		r.routes = routes
	}
}

// prepare works out the line's subject and group.
func (r *router) prepare() error {
	text := r.line.body()
	if r.line.first {
		text = strings.TrimPrefix(text, byteOrderMark)
	}
	if r.trim {
		text = javatext.Trim(text)
	}
	if r.subject = text; r.fold {
		r.subject = javatext.ToLower(text)
	}
	if r.grouping == nil {
		return nil
	}
	r.call.Checkpoint()
	r.group = r.group[:0]
	err := r.grouping.FindAll(text, r.call, func(match []int) bool {
		for group := 1; group <= r.grouping.Groups(); group++ {
			value := captured(text, match, group)
			r.charge(len(value))
			r.group = r.group.Text(strings.ToValidUTF8(value, "\ufffd"))
		}
		return false
	})
	if err != nil {
		return regex.LimitError(err)
	}
	return nil
}

// choose appends the routes of the line.
func (r *router) choose(routes []int) ([]int, error) {
	for i, test := range r.conditions {
		r.pace.step(len(r.line.text))
		switch met, err := test(); {
		case err != nil:
			return nil, err
		case met && r.combine == "any":
			return append(routes, 0), nil
		case !met && r.combine == "all":
			return append(routes, unmatched), nil
		case met && r.combine == "each":
			routes = append(routes, i)
		}
	}
	if r.combine == "all" {
		return append(routes, 0), nil
	} else if len(routes) == 0 {
		return append(routes, unmatched), nil
	}
	return routes, nil
}
