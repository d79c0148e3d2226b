package expr

import (
	"math"
	"time"

	"github.com/weirflow/weir/runtime/expr/javatime"
	"github.com/weirflow/weir/runtime/internal/javatext"
)

var (
	datePatterns = cached(javatime.Compile)
	zones        = uncached(javatime.LoadZone)
	amounts      = uncached(javatime.ParseAmount)
)

func dateFunctions() map[string]function {
	withZone := takes(kindText, kindText)
	return map[string]function{
		"format":               {subject: kindDate, parameters: withZone, optional: 1, result: kindText, build: formatTime},
		"formatInstant":        {subject: kindInstant, parameters: withZone, optional: 1, result: kindText, build: formatTime},
		"toDate":               {subject: kindAny, parameters: withZone, optional: 2, result: kindDate, build: parseTime},
		"toInstant":            {subject: kindAny, parameters: withZone, optional: 2, result: kindInstant, build: parseTime},
		"plusDuration":         {subject: kindDate, parameters: withZone, optional: 1, result: kindDate, build: shiftTime(false)},
		"minusDuration":        {subject: kindDate, parameters: withZone, optional: 1, result: kindDate, build: shiftTime(true)},
		"plusInstantDuration":  {subject: kindInstant, parameters: takes(kindText), result: kindInstant, build: shiftTime(false)},
		"minusInstantDuration": {subject: kindInstant, parameters: takes(kindText), result: kindInstant, build: shiftTime(true)},
		"toMicros":             sinceEpoch(time.Microsecond),
		"toNanos":              sinceEpoch(time.Nanosecond),
		"isValidDate": {
			subject: kindText, parameters: withZone, optional: 1, result: kindBoolean, whenNull: boolean(false), build: isValidDate,
		},
		"isValidInstant": test(kindText, nil, func(_ *frame, _ *call, v value) bool {
			_, err := javatime.ParseInstant(javatext.Trim(v.text))
			return err == nil
		}),
	}
}

// zoneOr gives the zone that an argument names, or else the scope's.
func (f *frame) zoneOr(named *prepared[*time.Location]) *time.Location {
	if zone, present := named.get(f); present {
		return zone
	}
	return f.zone()
}

func formatTime(c *call) step {
	format, zone := datePatterns.argument(c, 0), zones.argument(c, 1)
	return func(f *frame, v value) value {
		pattern, present := format.get(f)
		if !present {
			return null
		}
		return text(pattern.Format(v.time().In(f.zoneOr(zone))))
	}
}

// parseTime uses the pattern only on text. Any other subject counts as milliseconds.
func parseTime(c *call) step {
	result := c.function.result
	format, zone := datePatterns.argument(c, 0), zones.argument(c, 1)
	if len(c.arguments) == 0 || c.subjectKind != kindText {
		needsConversion(c.subjectKind, result, &c.place)
		return func(f *frame, v value) value {
			if v.kind == kindText {
				v = f.timeOrNumber(v, &c.place)
			}
			return f.convert(v, result, &c.place)
		}
	}
	return func(f *frame, v value) value {
		pattern, present := format.get(f)
		if !present {
			return null
		}
		t, err := pattern.Parse(v.text, f.zoneOr(zone))
		c.check(err)
		return moment(result, t)
	}
}

// timeOrNumber reads text that comes without a pattern. It gives null if the text is neither.
func (f *frame) timeOrNumber(v value, at *place) value {
	if milliseconds := f.convert(v, kindWhole, at); !milliseconds.isNull() {
		return milliseconds
	}
	if t, err := javatime.ParseInstant(javatext.Trim(v.text)); err == nil {
		return moment(kindInstant, t)
	}
	return null
}

func isValidDate(c *call) step {
	format, named := datePatterns.argument(c, 0), zones.argument(c, 1)
	return func(f *frame, v value) value {
		pattern, present, patternErr := format.try(f)
		zone, zoned, zoneErr := named.try(f)
		if !zoned {
			zone = time.UTC
		}
		return boolean(present && patternErr == nil && zoneErr == nil && pattern.Valid(javatext.Trim(v.text), zone))
	}
}

func shiftTime(backward bool) func(*call) step {
	return func(c *call) step {
		given, named := amounts.argument(c, 0), zones.argument(c, 1)
		return func(f *frame, v value) value {
			amount, zone := given.required(f), time.UTC
			if backward {
				amount = amount.Negated()
			}
			if v.kind == kindDate {
				zone = f.zoneOr(named)
			}
			shifted, err := amount.AddTo(v.time().In(zone))
			c.check(err)
			return moment(v.kind, shifted)
		}
	}
}

func sinceEpoch(unit time.Duration) function {
	perSecond := int64(time.Second / unit)
	return function{subject: kindInstant, result: kindWhole, build: plain(func(_ *frame, c *call, v value) value {
		if max(v.bits, -v.bits) >= math.MaxInt64/perSecond {
			c.check(errOverflow)
		}
		return whole(v.bits*perSecond + int64(v.nanos)/int64(unit))
	})}
}
