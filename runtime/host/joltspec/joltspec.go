// Package joltspec turns a component's property into a Jolt transform.
package joltspec

import (
	"encoding/json"
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/resource"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/jolt"
)

// weightPerByte estimates a transform's memory from its text.
const weightPerByte = 64

type key struct{ operation, value string }

// Load reads the arguments property, operation, cache size and FlowFile.
func Load(call host.Call, arguments *hostabi.FieldReader) (*jolt.Transform, hostabi.Handle, error) {
	property, operation, cacheSize, file := arguments.Text(), arguments.Text(), arguments.Int(), arguments.Handle()
	if err := arguments.Err(); err != nil {
		return nil, 0, err
	}
	var value string
	var err error
	if template := call.Component().Template(property); template != nil && operation != jolt.Sort {
		value, _, err = fill(template, func(piece *expr.Template) (string, error) { return call.Evaluate(piece, file) })
	}
	if err != nil {
		return nil, 0, resource.About(property, err)
	}
	const mostCached = 10_000
	transform, err := resource.Cached(call, int(min(cacheSize, mostCached)), key{operation, value}, func() (*jolt.Transform, int, error) {
		return compile(call, operation, value)
	})
	return transform, file, resource.About(property, err)
}

func compile(call host.Call, operation, value string) (*jolt.Transform, int, error) {
	text, err := resource.Read(call.Component().Access(), value)
	if err != nil {
		return nil, 0, err
	}
	weight := weightPerByte * len(text)
	call.Use(weight)
	defer call.Use(-weight)
	transform, err := jolt.Compile(operation, text)
	return transform, weight, err
}

// Check is the operation that validates a specification. Of one with
// expressions only the JSON can be checked, and only if all are inside strings.
func Check(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	property, operation := arguments.Text(), arguments.Text()
	template := call.Component().Template(property)
	if operation == jolt.Sort {
		return answer, nil
	} else if template == nil {
		return nil, host.Errorf(hostabi.Invalid, "property %q is required, except to sort", property)
	}
	value, shapesJSON, err := fill(template, func(*expr.Template) (string, error) { return "", nil })
	if err == nil && template.IsConstant() {
		_, _, err = compile(call, operation, value)
	} else if err == nil && !shapesJSON {
		_, err = record.ParseCommentedJSON(value, nil)
	}
	return answer, resource.About(property, err)
}

// fill evaluates a template so that a value inside a string cannot end it. One
// that is fit to stand there, as after escapeJson(), is left as it is.
func fill(template *expr.Template, evaluate func(*expr.Template) (string, error)) (_ string, shapesJSON bool, _ error) {
	if template.IsConstant() {
		return template.Prefix(), false, nil
	}
	var filled strings.Builder
	var place record.JSONPlace
	for _, piece := range template.Pieces() {
		text := piece.Prefix()
		if !piece.IsConstant() {
			var err error
			if text, err = evaluate(piece); err != nil {
				return "", false, err
			} else if !place.InString() {
				shapesJSON = true
			} else if !json.Valid([]byte(`"` + text + `"`)) {
				quoted := record.AppendJSONString(nil, text)
				text = string(quoted[1 : len(quoted)-1])
			}
		}
		if filled.WriteString(text); filled.Len() > resource.MaxBytes {
			return "", false, resource.ErrTooLarge
		}
		place.Pass(text)
	}
	return filled.String(), shapesJSON, nil
}
