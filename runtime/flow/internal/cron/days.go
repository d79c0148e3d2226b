package cron

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// day is a date as the day fields see it.
type day struct {
	number, monthLength int
	weekday             int // 1 for Monday to 7 for Sunday
}

func dayOf(date time.Time) day {
	year, month, number := date.Date()
	last := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return day{number, last, (int(date.Weekday())+6)%7 + 1}
}

// isWorkdayNearest keeps within the month, as "W" asks.
func (d day) isWorkdayNearest(target int) bool {
	const monday, friday = 1, 5
	switch distance := d.number - target; {
	case target > d.monthLength:
		return false
	case d.weekday == monday && distance != 0:
		return distance == 1 || distance == 2 && target == 1
	case d.weekday == friday && distance != 0:
		return distance == -1 || distance == -2 && target == d.monthLength
	default:
		return distance == 0 && d.weekday <= friday
	}
}

// rule is an item with L, W or #.
type rule func(day) bool

// days is one of the two day fields.
type days struct {
	numbers set
	rules   []rule
}

func (d days) match(number int, date day) bool {
	for _, rule := range d.rules {
		if rule(date) {
			return true
		}
	}
	return d.numbers.has(number)
}

// parseDays reads a day field. special gives a nil rule for an ordinary item.
func parseDays(text string, f field, special func(string) (rule, error)) (days, error) {
	var d days
	if text == "?" {
		text = "*"
	}
	for item := range strings.SplitSeq(text, ",") {
		rule, err := special(item)
		if err != nil {
			return d, err
		} else if rule != nil {
			d.rules = append(d.rules, rule)
			continue
		}
		numbers, err := f.span(item)
		if err != nil {
			return d, err
		}
		d.numbers |= numbers
	}
	if d.numbers.has(0) {
		d.numbers |= 1 << sunday
	}
	return d, nil
}

func monthDayRule(item string) (rule, error) {
	if offsetText, ok := strings.CutPrefix(item, "L-"); ok {
		offset, err := monthDayField.number(offsetText)
		return func(d day) bool { return d.number == d.monthLength-offset }, err
	}
	switch targetText, isWorkday := strings.CutSuffix(item, "W"); {
	case item == "L":
		return func(d day) bool { return d.number == d.monthLength }, nil
	case item == "LW":
		return func(d day) bool { return d.isWorkdayNearest(d.monthLength) }, nil
	case isWorkday:
		target, err := monthDayField.number(targetText)
		return func(d day) bool { return d.isWorkdayNearest(target) }, err
	}
	return nil, nil
}

func weekdayRule(item string) (rule, error) {
	if name, nthText, ok := strings.Cut(item, "#"); ok {
		nth, err := strconv.Atoi(nthText)
		if err != nil || nth < 1 || nth > 5 {
			return nil, fmt.Errorf("the number after # in %q must be from 1 to 5", item)
		}
		weekday, err := weekdayField.number(name)
		return func(d day) bool { return d.weekday%7 == weekday%7 && (d.number+6)/7 == nth }, err
	}
	if name, ok := strings.CutSuffix(item, "L"); ok {
		if name == "" {
			return nil, fmt.Errorf("%q needs a weekday in front of it, as in FRIL for the last Friday", item)
		}
		weekday, err := weekdayField.number(name)
		return func(d day) bool { return d.weekday%7 == weekday%7 && d.number+7 > d.monthLength }, err
	}
	return nil, nil
}
