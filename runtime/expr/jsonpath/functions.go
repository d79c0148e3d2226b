package jsonpath

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/runtime/internal/javatext"
)

// maxConcatBytes bounds the strings that concat makes.
const maxConcatBytes = 16 << 20

// function gives nil if it does not apply to the subject.
type function func(w *work, subject *Value, arguments []*Value) *Value

type functionCall struct {
	name      string
	function  function
	arguments []operand
}

var functions = map[string]function{
	"min": aggregate(slices.Min[[]float64]),
	"max": aggregate(slices.Max[[]float64]),
	"sum": aggregate(sum),
	"avg": aggregate(mean),
	"stddev": aggregate(func(numbers []float64) float64 {
		squares := 0.0
		for _, x := range numbers {
			squares += x * x
		}
		total, count := sum(numbers), float64(len(numbers))
		return math.Sqrt(squares/count - total*total/count/count)
	}),
	"length": length,
	"size":   length,
	"keys":   keys,
	"concat": concat,
	"append": func(w *work, subject *Value, arguments []*Value) *Value {
		if subject.kind != kindArray {
			return subject
		}
		w.hold(len(w.open(subject)) / 8)
		return container(kindArray, slices.Concat(subject.children, arguments))
	},
	"first": func(w *work, subject *Value, _ []*Value) *Value { return index(w, subject, []*Value{integer(0)}) },
	"last":  func(w *work, subject *Value, _ []*Value) *Value { return index(w, subject, []*Value{integer(-1)}) },
	"index": index,
}

func (p *parser) functionCall(name string) *functionCall {
	call := &functionCall{name: name, function: functions[name]}
	if call.function == nil {
		p.fail("unknown function %.40s; there are %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	p.list(")", func() *Value {
		call.arguments = append(call.arguments, p.operand())
		return nil
	})
	return call
}

// call applies a path's function to each match or, after a scan, to all of them together.
func (w *work) call(p *Path, matches []*Value, current *Value) (*Value, error) {
	arguments := make([]*Value, len(p.function.arguments))
	for i, argument := range p.function.arguments {
		if arguments[i] = argument(w, current); arguments[i] == nil {
			return nil, ErrNotFound
		}
	}
	scans := slices.ContainsFunc(p.steps, func(s step) bool { return s.scan })
	if scans && (len(matches) != 1 || matches[0].kind != kindArray) {
		matches = []*Value{container(kindArray, matches)}
	}
	results := make([]*Value, len(matches))
	for i, match := range matches {
		if results[i] = p.function.function(w, match, arguments); results[i] == nil {
			return nil, ErrWrongType
		}
	}
	if scans || p.IsDefinite() {
		return results[0], nil
	}
	return container(kindArray, results), nil
}

// inputs lists the subject's elements, then the arguments with their arrays spread out.
func (w *work) inputs(subject *Value, arguments []*Value, visit func(*Value)) {
	if subject.kind == kindArray {
		arguments = append([]*Value{subject}, arguments...)
	}
	for _, argument := range arguments {
		values := []*Value{argument}
		if argument.kind == kindArray {
			values = w.open(argument)
		}
		for _, value := range values {
			w.spend(1 + len(value.text)/bytesPerStep)
			visit(value)
		}
	}
}

func aggregate(reduce func([]float64) float64) function {
	return func(w *work, subject *Value, arguments []*Value) *Value {
		var numbers []float64
		w.inputs(subject, arguments, func(v *Value) {
			if v.kind == kindNumber {
				x, _ := strconv.ParseFloat(v.text, 64)
				if numbers = append(numbers, x); len(numbers) > maxValues {
					w.hold(len(numbers))
				}
			}
		})
		if len(numbers) == 0 {
			return nil
		}
		return number(javatext.Double(reduce(numbers)))
	}
}

func sum(numbers []float64) (total float64) {
	for _, x := range numbers {
		total += x
	}
	return total
}

func mean(numbers []float64) float64 { return sum(numbers) / float64(len(numbers)) }

func length(w *work, subject *Value, arguments []*Value) *Value {
	if len(arguments) > 0 {
		subject = arguments[0]
	}
	if subject.IsScalar() {
		return &Value{text: "null"}
	}
	return integer(len(w.open(subject)))
}

func keys(w *work, subject *Value, _ []*Value) *Value {
	if subject.kind != kindObject {
		return nil
	}
	var names []*Value
	for _, member := range w.open(subject) {
		w.hold(1)
		names = append(names, String(member.key))
	}
	return container(kindArray, names)
}

func concat(w *work, subject *Value, arguments []*Value) *Value {
	var joined strings.Builder
	w.inputs(subject, arguments, func(v *Value) {
		if joined.Len()+len(v.text) > maxConcatBytes {
			stop(ErrTooLarge)
		}
		if v.IsScalar() && !v.IsNull() {
			joined.WriteString(v.text)
		}
	})
	w.hold(joined.Len() / 64)
	return String(joined.String())
}

func index(w *work, subject *Value, arguments []*Value) *Value {
	if subject.kind != kindArray || len(arguments) != 1 {
		return nil
	}
	position, err := strconv.Atoi(arguments[0].text)
	if err != nil {
		return nil
	}
	return w.element(subject, position)
}
