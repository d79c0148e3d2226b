package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/host"
)

// Formats says how dates, times and timestamps are spelt. Any may be nil. Text
// without a zone is in UTC, and so is all that is written.
type Formats struct {
	Date, Time, Timestamp *javatime.Pattern
	// InMillis writes a time without a pattern in milliseconds, however it was read.
	InMillis bool
}

// FormatProperties declares the properties that [NewFormats] reads.
func FormatProperties() []hostabi.Property {
	return []hostabi.Property{
		{Name: "Date Format", Description: "The pattern of dates, such as `MM/dd/yyyy`."},
		{Name: "Time Format", Description: "The pattern of times of day, such as `HH:mm:ss`."},
		{Name: "Timestamp Format", Description: "The pattern of timestamps, such as `yyyy-MM-dd HH:mm:ss`. Without a zone they are in UTC."},
	}
}

const unformattedTimes, asRead, inMillis = "Unformatted Times", "as-read", "milliseconds"

// WriterFormatProperties is [FormatProperties] for a writer.
func WriterFormatProperties() []hostabi.Property {
	return append(FormatProperties(), hostabi.Property{
		Name: unformattedTimes, Default: asRead, NiFiDefault: inMillis, Allowed: []string{asRead, inMillis}, Extension: true,
		Description: "How a date or a time without a format is written: as it was read, or in milliseconds since 1970.",
	})
}

// NewFormats reads the properties of [FormatProperties] or [WriterFormatProperties].
func NewFormats(settings host.Settings) (f Formats, err error) {
	f.InMillis = settings.Values[unformattedTimes] == inMillis
	patterns := []**javatime.Pattern{&f.Date, &f.Time, &f.Timestamp}
	for i, property := range FormatProperties() {
		if text := settings.Values[property.Name]; text != "" {
			if *patterns[i], err = javatime.Compile(text); err != nil {
				return f, fmt.Errorf("property %q: %w", property.Name, err)
			}
		}
	}
	return f, nil
}

// IsZero tells whether no pattern is set.
func (f Formats) IsZero() bool { return f.Date == nil && f.Time == nil && f.Timestamp == nil }

func (f Formats) pattern(kind Kind) *javatime.Pattern {
	switch kind {
	case KindDate:
		return f.Date
	case KindTime:
		return f.Time
	case KindTimestamp:
		return f.Timestamp
	}
	return nil
}

// Append is [Value.AppendText], except that a time is written by its pattern.
// With no pattern it is written as it was read, or else in milliseconds since
// 1970, with a fraction if it has one.
func (f Formats) Append(dst []byte, v Value) []byte {
	if !v.kind.IsTemporal() {
		return v.AppendText(dst)
	} else if pattern := f.pattern(v.kind); pattern != nil {
		return pattern.Append(dst, v.Time())
	} else if v.text != "" && !f.InMillis {
		return append(dst, v.text...)
	}
	millis, rest := v.Time().UnixMilli(), int64(v.nanos%1e6)
	if rest == 0 {
		return strconv.AppendInt(dst, millis, 10)
	} else if millis < 0 {
		dst, millis, rest = append(dst, '-'), -millis-1, 1e6-rest
	}
	dst = append(strconv.AppendInt(dst, millis, 10), '.')
	return append(dst, strings.TrimRight(strconv.FormatInt(1e6+rest, 10)[1:], "0")...)
}

// IsNumeral tells whether [Formats.Append] writes v as a number.
func (f Formats) IsNumeral(v Value) bool {
	return v.kind.IsNumber() || v.kind.IsTemporal() && f.pattern(v.kind) == nil && (f.InMillis || v.text == "" || v.form&formNumeral != 0)
}

// Spelt gives a time the spelling that it was read in, which is a number if
// [Formats.IsNumeral] said so.
func (v Value) Spelt(text string, numeral bool) Value {
	if v.text, v.form = text, 0; numeral {
		v.form = formNumeral
	}
	return v
}

// Recognize turns a string that fits a pattern into a time that remembers its
// spelling. It does the same, in place, inside a nested value.
func (f Formats) Recognize(v Value) Value {
	if v.nested != nil && !f.IsZero() {
		for i := range v.nested.edit() {
			v.nested.fields[i].value = f.Recognize(v.nested.fields[i].value)
		}
	} else if v.kind == KindString {
		for _, kind := range [...]Kind{KindTimestamp, KindDate, KindTime} {
			if parsed, ok := f.Parse(v.Text(), kind); ok {
				return parsed
			}
		}
	}
	return v
}

// Widen gives the kind of a column of untyped text that was of one kind so far,
// or KindNull, and now has a value from [Guess]. KindDecimal stands for any number.
func (f Formats) Widen(soFar Kind, guessed Value) Kind {
	kind := guessed.kind
	if kind == KindInt {
		kind = KindDecimal
	} else if kind == KindString && !f.IsZero() {
		kind = f.Recognize(guessed).kind
	}
	if soFar != KindNull && soFar != kind {
		return KindString
	}
	return kind
}

// Parse reads a time of one kind by its pattern. It remembers its spelling.
func (f Formats) Parse(text string, kind Kind) (Value, bool) {
	pattern := f.pattern(kind)
	if pattern == nil || !pattern.Valid(text, time.UTC) {
		return Value{}, false
	}
	t, err := pattern.Parse(text, time.UTC)
	v := temporal(t, kind)
	v.text = text
	return v, err == nil
}

func temporal(t time.Time, kind Kind) Value {
	switch kind {
	case KindDate:
		return Date(t)
	case KindTime:
		hour, minute, second := t.Clock()
		return Value{kind: KindTime, number: int64(hour*3600 + minute*60 + second), nanos: int32(t.Nanosecond())}
	}
	return Timestamp(t)
}

// isoLayouts are the spellings that need no pattern, since they are not ambiguous.
var isoLayouts = map[Kind][]string{
	KindDate:      {time.DateOnly},
	KindTime:      {time.TimeOnly, "15:04"},
	KindTimestamp: {time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04:05Z07:00", time.DateOnly},
}

// convert reads a time by its pattern, by ISO 8601 or as milliseconds.
func (f Formats) convert(v Value, kind Kind) (Value, bool) {
	switch {
	case v.kind == kind:
		return v, true
	case v.kind.IsTemporal():
		return temporal(v.Time(), kind), v.kind == KindTimestamp || kind == KindTimestamp
	case v.kind != KindString && !v.kind.IsNumber():
		return v, false
	}
	text := strings.TrimSpace(v.Text())
	if parsed, ok := f.Parse(text, kind); ok {
		return parsed, true
	}
	// Where there is a pattern, digits that miss it are a mistake, not milliseconds.
	if _, isNumber := Number(text); isNumber && (v.kind != KindString || f.pattern(kind) == nil) {
		return fromMillis(text, kind)
	}
	for _, layout := range isoLayouts[kind] {
		if t, err := time.Parse(layout, text); err == nil {
			parsed := temporal(t, kind)
			parsed.text = text
			return parsed, true
		}
	}
	return v, false
}

func fromMillis(text string, kind Kind) (Value, bool) {
	n, ok := parseNumeral(text)
	millis, err := strconv.ParseInt("0"+n.whole, 10, 64)
	nanos, _ := strconv.ParseInt((n.fraction + "000000")[:6], 10, 64)
	if n.negative {
		millis, nanos = -millis, -nanos
	}
	v := temporal(time.UnixMilli(millis).Add(time.Duration(nanos)).UTC(), kind)
	v.text, v.form = text, formNumeral
	return v, ok && err == nil
}
