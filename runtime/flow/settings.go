package flow

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
)

// text gives a setting with its parameters filled in, if it has a value.
func (s *subject) text(v value) (string, bool) {
	if !strings.Contains(v.text, "#{") {
		return v.text, v.isSet()
	}
	template, ok := s.template(v, usage{label: v.key})
	if !ok || template.Unset() {
		return "", false
	}
	return template.Prefix(), true
}

// setting reads a value, and gives fallback if it is absent or wrong.
func setting[T any](s *subject, v value, fallback T, parse func(string) (T, error)) T {
	text, ok := s.text(v)
	if !ok {
		return fallback
	}
	parsed, err := parse(text)
	if err != nil {
		s.fail(v.line, "%s: %s", v.key, describe(text, err))
		return fallback
	}
	return parsed
}

// describe keeps the message about a very long value short.
func describe(text string, err error) string {
	return strings.Replace(err.Error(), strconv.Quote(text), quote(text), 1)
}

// choices lists the values of a setting. Each has its names in one string: the
// usual one, then others that are accepted.
type choices[T any] []struct {
	value T
	names string
}

func choose[T any](s *subject, v value, fallback T, options choices[T]) T {
	return setting(s, v, fallback, func(text string) (T, error) {
		wanted, usual := fold(shortName(text)), make([]string, len(options))
		for i, option := range options {
			for name := range strings.FieldsSeq(option.names) {
				if fold(name) == wanted {
					return option.value, nil
				}
			}
			usual[i], _, _ = strings.Cut(option.names, " ")
		}
		return fallback, errors.New(quote(text) + " is not known" + s.advise(shortName(text), usual))
	})
}

func parseBool(text string) (bool, error) {
	switch fold(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New(quote(text) + " is neither true nor false")
}

// between reads a decimal integer, in which leading zeros mean nothing.
func between[T int | int64](low, high T) func(string) (T, error) {
	return func(text string) (T, error) {
		number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		switch {
		case err == nil && number >= int64(low) && number <= int64(high):
			return T(number), nil
		case int64(low) == math.MinInt64:
			return 0, fmt.Errorf("%s is not a whole number", quote(text))
		case int64(high) == math.MaxInt64:
			return 0, fmt.Errorf("%s is not a whole number from %d up", quote(text), low)
		}
		return 0, fmt.Errorf("%s is not a whole number from %d to %d", quote(text), low, high)
	}
}

// queueLimits reads thresholds and expiration over the group's defaults.
func (s *subject) queueLimits(spec queueSpec) queueLimits {
	return queueLimits{
		count: setting(s, spec.count, s.queue.count, between[int64](0, math.MaxInt64)),
		bytes: setting(s, spec.size, s.queue.bytes, func(text string) (int64, error) {
			if text == "0" { // Off, which needs no unit.
				return 0, nil
			}
			return units.ParseSize(text)
		}),
		expiration: setting(s, spec.expiration, s.queue.expiration, units.ParseDuration),
	}
}
