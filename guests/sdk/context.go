package sdk

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

// Context reaches the component that is being called: its properties, its log
// and its counters.
type Context struct{}

// Property returns a property's value, evaluated without a FlowFile.
func (Context) Property(name string) Value { return FlowFile(0).Property(name) }

// IsSensitive reports whether a property's value must be kept out of attributes
// and content. A flow can make any property so.
func (Context) IsSensitive(name string) bool {
	fields := mustCall(hostabi.OpSensitive, Arguments().Text(name))
	return fields.Bool()
}

// Mask hides the values of the component's sensitive properties in a text from
// outside, before it goes into an attribute. Logs and errors need no such care.
func (Context) Mask(text string) string {
	fields := mustCall(hostabi.OpMask, Arguments().Text(text))
	return fields.Text()
}

// IsConstant reports whether a property is set and has no expression.
func (Context) IsConstant(name string) bool {
	fields := mustCall(hostabi.OpConstant, Arguments().Text(name))
	return fields.Bool()
}

// DynamicProperties lists the user-named properties, in the flow's order.
func (Context) DynamicProperties() []string {
	var names []string
	for fields := mustCall(hostabi.OpDynamicProperties, nil); fields.More(); {
		names = append(names, fields.Text())
	}
	return names
}

// Connected reports whether a relationship leads anywhere, so that work for
// one that is auto-terminated can be spared. A change of connections restarts
// the processor.
func (Context) Connected(relationship string) bool {
	fields := mustCall(hostabi.OpConnected, Arguments().Text(relationship))
	return fields.Bool()
}

// Log writes to the component's log. Warnings and errors become bulletins.
func (Context) Log(level hostabi.Level, message string) { host.Log(level, view(message)) }

// Info logs at the info level.
func (c Context) Info(message string) { c.Log(hostabi.LevelInfo, message) }

// Warn logs at the warning level.
func (c Context) Warn(message string) { c.Log(hostabi.LevelWarn, message) }

// Error logs at the error level.
func (c Context) Error(message string) { c.Log(hostabi.LevelError, message) }

// Value is a property's value. The host has already checked a constant against
// the property's Kind, so the typed accessors give zero for an unset value and
// need no error check; for an expression, use Err and the Parse methods.
type Value struct {
	Text string
	// IsSet is false when the property has neither a value nor a default.
	IsSet bool
	// Err says why the property's expression could not be evaluated.
	Err error
}

func valueOf(text []byte, err error) Value {
	if errors.Is(err, hostabi.NotFound) {
		return Value{}
	}
	return Value{Text: string(text), IsSet: true, Err: err}
}

// Bool reports whether the value is "true", in any letter case.
func (v Value) Bool() bool { return strings.EqualFold(strings.TrimSpace(v.Text), "true") }

// Int returns the value as an integer.
func (v Value) Int() int64 { return orZero(v.ParseInt()) }

// Duration returns the value as a time.
func (v Value) Duration() time.Duration { return orZero(v.ParseDuration()) }

// Size returns the value as a number of bytes.
func (v Value) Size() int64 { return orZero(v.ParseSize()) }

// ParseInt is Int with the reason for a failure.
func (v Value) ParseInt() (int64, error) {
	return parse(v, func(text string) (int64, error) {
		number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if err != nil {
			return 0, errors.New(strconv.Quote(text) + " is not a whole number")
		}
		return number, nil
	})
}

// ParseDuration is Duration with the reason for a failure.
func (v Value) ParseDuration() (time.Duration, error) { return parse(v, units.ParseDuration) }

// ParseSize is Size with the reason for a failure.
func (v Value) ParseSize() (int64, error) { return parse(v, units.ParseSize) }

func parse[T any](v Value, parser func(string) (T, error)) (T, error) {
	if v.Err != nil || !v.IsSet {
		var zero T
		return zero, v.Err
	}
	return parser(v.Text)
}

func orZero[T any](value T, _ error) T { return value }
