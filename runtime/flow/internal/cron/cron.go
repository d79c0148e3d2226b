// Package cron reads cron expressions as NiFi 2 does: six fields with seconds
// first, 0 and 7 for Sunday, and both day fields required to match. Go's cron
// libraries differ on these points, and drop a daily firing that falls in the
// hour that summer time skips.
package cron

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Schedule is a parsed expression.
type Schedule struct {
	seconds, minutes, hours, months set
	monthDays, weekdays             days
}

// set holds small numbers as bits.
type set uint64

func (s set) has(n int) bool { return s>>n&1 == 1 }

type field struct {
	name      string
	low, high int
	// names spell the values from 1 up.
	names []string
}

const sunday = 7

var (
	secondField   = field{name: "second", high: 59}
	minuteField   = field{name: "minute", high: 59}
	hourField     = field{name: "hour", high: 23}
	monthDayField = field{name: "day of the month", low: 1, high: 31}
	monthField    = field{"month", 1, 12, strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	weekdayField  = field{"day of the week", 0, sunday, strings.Fields("MON TUE WED THU FRI SAT SUN")}
)

var macros = map[string]string{
	"@YEARLY":   "0 0 0 1 1 *",
	"@ANNUALLY": "0 0 0 1 1 *",
	"@MONTHLY":  "0 0 0 1 * *",
	"@WEEKLY":   "0 0 0 * * 0",
	"@DAILY":    "0 0 0 * * *",
	"@MIDNIGHT": "0 0 0 * * *",
	"@HOURLY":   "0 0 * * * *",
}

const maxLength = 1024

// Parse reads an expression. One that can never fire is an error.
func Parse(text string) (*Schedule, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("it is longer than %d characters", maxLength)
	}
	text = strings.ToUpper(strings.TrimSpace(text))
	if expanded, ok := macros[text]; ok {
		text = expanded
	}
	fields := strings.Fields(text)
	if len(fields) != 6 {
		return nil, fieldCountError(len(fields))
	}
	var s Schedule
	for i, target := range []*set{0: &s.seconds, 1: &s.minutes, 2: &s.hours, 4: &s.months} {
		if target == nil {
			continue
		}
		field := []field{0: secondField, 1: minuteField, 2: hourField, 4: monthField}[i]
		for item := range strings.SplitSeq(fields[i], ",") {
			values, err := field.span(item)
			if err != nil {
				return nil, err
			}
			*target |= values
		}
	}
	var err error
	if s.monthDays, err = parseDays(fields[3], monthDayField, monthDayRule); err != nil {
		return nil, err
	}
	if s.weekdays, err = parseDays(fields[5], weekdayField, weekdayRule); err != nil {
		return nil, err
	}
	if !s.everFires() {
		return nil, errors.New("no date matches it")
	}
	return &s, nil
}

func fieldCountError(count int) error {
	advice := ""
	switch count {
	case 5:
		advice = `; put "0 " in front of a Unix cron expression`
	case 7:
		advice = "; drop the year, and note that weekday 1 is Monday here but Sunday in NiFi 1"
	}
	return fmt.Errorf("it needs 6 fields (second, minute, hour, day, month, weekday) but has %d%s", count, advice)
}

// span reads "*", "5", "5-9" or one of them followed by a step such as "/2".
func (f field) span(item string) (set, error) {
	bounds, stepText, stepped := strings.Cut(item, "/")
	step := 1
	if stepped {
		var err error
		if step, err = strconv.Atoi(stepText); err != nil || step < 1 {
			return 0, fmt.Errorf("the step in %q must be a whole number from 1", item)
		}
	}
	first, last, err := f.bounds(bounds, stepped)
	var values set
	for n := first; err == nil && n <= last; n += min(step, f.high+1) {
		values |= 1 << n
	}
	return values, err
}

func (f field) bounds(text string, stepped bool) (first, last int, err error) {
	isWeekday := f.name == weekdayField.name
	if text == "*" && isWeekday {
		return 1, sunday, nil // Steps count from Monday.
	} else if text == "*" {
		return f.low, f.high, nil
	}
	firstText, lastText, isRange := strings.Cut(text, "-")
	if first, err = f.number(firstText); err != nil {
		return 0, 0, err
	}
	if !isRange && stepped {
		return first, f.high, nil
	} else if !isRange {
		return first, first, nil
	}
	if last, err = f.number(lastText); err != nil {
		return 0, 0, err
	}
	if isWeekday && first == sunday {
		first = 0
	}
	if first > last {
		return 0, 0, fmt.Errorf("the range %q runs backwards; write two ranges with a comma between", text)
	}
	return first, last, nil
}

func (f field) number(text string) (int, error) {
	if i := slices.Index(f.names, text); i >= 0 {
		return i + 1, nil
	}
	n, err := strconv.Atoi(text)
	if err == nil && n >= f.low && n <= f.high {
		return n, nil
	}
	names := ""
	if f.names != nil {
		names = fmt.Sprintf(" or %s to %s", f.names[0], f.names[len(f.names)-1])
	}
	return 0, fmt.Errorf("the %s must be from %d to %d%s, not %q", f.name, f.low, f.high, names, text)
}
