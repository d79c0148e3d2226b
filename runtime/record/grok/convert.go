package grok

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

// conversion gives captured text a type.
type conversion func(text string) (record.Value, error)

func conversionTo(name, format string) (conversion, error) {
	switch strings.ToLower(name) {
	case "string":
		return func(text string) (record.Value, error) { return record.String(text), nil }, nil
	case "boolean":
		return func(text string) (record.Value, error) { return record.Bool(strings.EqualFold(text, "true")), nil }, nil
	case "byte", "short", "int", "long":
		return toInteger, nil
	case "float", "double":
		return toFraction, nil
	case "date", "datetime":
		return toInstant(format)
	}
	return nil, fmt.Errorf("%s is not a type; use string, boolean, int, long, float, double or date", record.Quote(name))
}

func toInteger(text string) (record.Value, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return record.Null(), fmt.Errorf("%s is not an integer", record.Quote(text))
	}
	return record.Int(n), nil
}

func toFraction(text string) (record.Value, error) {
	n, err := number.Need(record.String(text))
	return number.AsFraction(n), err
}

// toInstant gives ISO 8601 text in UTC, which is also what it reads without a format.
func toInstant(format string) (conversion, error) {
	parse := javatime.ParseInstant
	if format != "" {
		pattern, err := javatime.Compile(format)
		if err != nil {
			return nil, err
		}
		parse = func(text string) (time.Time, error) { return pattern.Parse(text, time.UTC) }
	}
	return func(text string) (record.Value, error) {
		t, err := parse(text)
		return record.String(javatime.FormatInstant(t)), err
	}, nil
}
