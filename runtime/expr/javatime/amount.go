package javatime

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Amount is a length of time such as "3 months". Days and longer units follow the calendar.
type Amount struct{ months, days, seconds, nanoseconds int64 }

var units = map[string]Amount{
	"nanosecond": {nanoseconds: 1}, "second": {seconds: 1}, "minute": {seconds: 60}, "hour": {seconds: 3600},
	"day": {days: 1}, "week": {days: 7}, "month": {months: 1}, "year": {months: 12},
}

var errOutOfRange = errors.New("the result is beyond the range of dates")

// ParseAmount reads a whole number, white space and a unit.
func ParseAmount(text string) (Amount, error) {
	if words := strings.Fields(text[:min(len(text), 256)]); len(words) == 2 && len(text) <= 256 {
		count, err := strconv.ParseUint(words[0], 10, 63)
		if unit, known := units[strings.TrimSuffix(strings.ToLower(words[1]), "s")]; err == nil && known {
			if unit.nanoseconds == 0 && count > 1e14 {
				return Amount{}, errOutOfRange
			}
			return unit.times(int64(count)), nil
		}
	}
	return Amount{}, fmt.Errorf(`%.60q is not an amount like "2 weeks"; the units are `+
		"nanoseconds, seconds, minutes, hours, days, weeks, months and years", text)
}

func (a Amount) times(n int64) Amount {
	return Amount{a.months * n, a.days * n, a.seconds * n, a.nanoseconds * n}
}

// Negated returns the same amount in the other direction.
func (a Amount) Negated() Amount { return a.times(-1) }

// AddTo moves t by the amount in t's location. A day past the end of a month becomes its last.
func (a Amount) AddTo(t time.Time) (time.Time, error) {
	if years := a.months/12 + a.days/365 + a.seconds/(365*secondsPerDay); max(years, -years) > maxYear {
		return t, errOutOfRange
	}
	if a.months != 0 || a.days != 0 {
		wall := wallClock(t)
		y, m := year.of(wall), month.of(wall)+a.months
		d := min(day.of(wall), day.of(civilDate(y, m+1, 0))) + a.days
		_, offset := t.Zone()
		t, _ = atWallClock(civilDate(y, m, d).Add(time.Duration(nanoOfDay.of(wall))), t.Location(), func(moved time.Time) bool {
			_, own := moved.Zone()
			return own == offset
		})
	}
	t = time.Unix(t.Unix()+a.seconds, int64(t.Nanosecond())).Add(time.Duration(a.nanoseconds)).In(t.Location())
	if max(t.Year(), -t.Year()) > maxYear {
		return t, errOutOfRange
	}
	return t, nil
}
