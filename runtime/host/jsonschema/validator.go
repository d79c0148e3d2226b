package jsonschema

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/internal/tab"
	"github.com/weirflow/weir/runtime/record"
)

const (
	stepsPerCheckpoint = 2048
	// valueBytes is about what the library takes for a value, and mistakeBytes for a mistake.
	valueBytes, mistakeBytes = 64, 256
	// mostChecks bounds the search for mistakes, which keeps all that it meets.
	mostChecks = 400_000
	// mostFrames leaves room for a few schemas at each level of the deepest document.
	mostFrames = 30 * record.MaxDepth
	// mostDigits bounds a number and its exponent, since the library computes exactly.
	mostDigits = 1000
)

// validator is a compiled schema that serves one call at a time.
type validator struct {
	root *library.Schema
	// negation gets a verdict without the mistakes, which is quick and keeps nothing.
	negation *library.Schema

	call          host.Call
	tab           tab.Tab
	values, steps int
	// checks counts those made while listing mistakes.
	checks  int
	listing bool
}

func (v *validator) serve(call host.Call) { v.call, v.tab = call, tab.For(call) }

// misfitError lists what does not fit a schema.
type misfitError string

func (e misfitError) Error() string { return string(e) }

// stopped carries an error out of the library.
type stopped struct{ error }

func stop(format string, values ...any) {
	panic(stopped{host.Errorf(hostabi.Limit, format, values...)})
}

func catch(err *error) {
	if caught := recover(); caught != nil {
		cause, isOurs := caught.(stopped)
		if !isOurs {
			panic(caught)
		}
		*err = cause.error
	}
}

func (v *validator) checkpoint() {
	if v.call != nil {
		v.call.Checkpoint()
	}
}

func (v *validator) spend(steps int) {
	if v.steps += steps; v.steps < stepsPerCheckpoint {
		return
	}
	v.steps = 0
	v.checkpoint()
	// Chains of $ref recurse without any bound but the stack's, whose end would be the process's.
	var frame [1]uintptr
	if runtime.Callers(mostFrames, frame[:]) > 0 {
		stop("the schema's references nest too deep for this document")
	}
}

// meter makes a part of a schema account for its work. Its format is the one
// hook that the library calls before it descends.
func (v *validator) meter(part *library.Schema) {
	format := part.Format
	cost := 1 + len(part.AllOf) + len(part.AnyOf) + len(part.OneOf) +
		len(part.Required) + len(part.Dependencies) + len(part.DependentSchemas) + len(part.DependentRequired)
	const longEnum = 64
	if part.Enum != nil && len(part.Enum.Values) > longEnum { // it would be searched before the hook
		cost += len(part.Enum.Values) / longEnum
		part.AllOf, part.Enum = append(part.AllOf, &library.Schema{Enum: part.Enum, DraftVersion: part.DraftVersion}), nil
	}
	part.Format = &library.Format{Validate: func(value any) error {
		steps := cost
		switch value := value.(type) {
		case map[string]any:
			steps += len(value)
		case []any:
			if steps += len(value); part.UniqueItems { // that reads all that is inside
				v.checkpoint()
			}
		case string:
			v.spend(len(value) / valueBytes)
		}
		if v.listing {
			if v.checks += steps; v.checks > mostChecks {
				panic(stopped{misfitError("the document does not fit the schema, and is too large to list where")})
			}
			v.tab.Add(steps * mistakeBytes)
		}
		if v.spend(steps); format != nil {
			if err := format.Validate(value); err != nil {
				return fmt.Errorf("%s is not of the format %s: %w", record.Quote(fmt.Sprint(value)), format.Name, err)
			}
		}
		return nil
	}}
}

// convert gives a value as the library takes it. Texts are shared.
func (v *validator) convert(value record.Value) any {
	v.values++
	v.spend(1)
	switch value.Kind() {
	case record.KindNull:
		return nil
	case record.KindBool:
		return value.Bool()
	case record.KindString:
		return value.Text()
	case record.KindArray:
		v.tab.Add(valueBytes * value.List().Len())
		elements := make([]any, value.List().Len())
		for i := range elements {
			elements[i] = v.convert(value.List().At(i))
		}
		return elements
	case record.KindRecord:
		const mapSlots = 4 // the least that a map costs
		v.tab.Add(valueBytes * (mapSlots + value.Record().Len()))
		members := make(map[string]any, value.Record().Len())
		for name, member := range value.Record().All() {
			members[name] = v.convert(member)
		}
		return members
	}
	digits, exponent := value.Text(), 0
	if at := strings.IndexAny(digits, "eE"); at >= 0 {
		exponent, _ = strconv.Atoi(digits[at+1:])
	}
	if len(digits) > mostDigits || exponent > mostDigits || exponent < -mostDigits {
		stop("the number %s has more digits than the limit of %d", record.Quote(digits), mostDigits)
	}
	return json.Number(digits)
}

// validate gives a misfitError if the document does not fit.
func (v *validator) validate(document record.Value) (err error) {
	defer catch(&err)
	defer v.tab.Close()
	v.listing, v.checks = false, 0
	converted := v.convert(document)
	if v.negation.Validate(converted) != nil {
		return nil
	}
	v.listing = true
	return misfitError(listMistakes(v.root.Validate(converted)))
}

// listMistakes gives the first few innermost causes, each with its JSON Pointer.
func listMistakes(err error) string {
	const mostListed, mostBytes = 20, 300
	root, ok := errors.AsType[*library.ValidationError](err)
	if !ok {
		return fmt.Sprint(err)
	}
	var causes []*library.ValidationError
	for open := []*library.ValidationError{root}; len(open) > 0; open = open[1:] {
		if open = append(open, open[0].Causes...); len(open[0].Causes) == 0 {
			causes = append(causes, open[0])
		}
	}
	slices.SortStableFunc(causes, func(a, b *library.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, compareSteps)
	})
	var listed []string
	for _, cause := range causes[:min(len(causes), mostListed)] {
		text := cause.Error()
		if format, ok := cause.ErrorKind.(*kind.Format); ok {
			place, _, _ := strings.Cut(text, "': ")
			text = place + "': " + format.Err.Error()
		}
		if len(text) > mostBytes {
			text = strings.ToValidUTF8(text[:mostBytes], "") + "…"
		}
		listed = append(listed, text)
	}
	if len(causes) > mostListed {
		listed = append(listed, fmt.Sprintf("and %d more", len(causes)-mostListed))
	}
	return strings.Join(slices.Compact(listed), "; ")
}

// compareSteps orders indexes by number and names by the alphabet.
func compareSteps(a, b string) int {
	if len(a) != len(b) && strings.Trim(a+b, "0123456789") == "" {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}
