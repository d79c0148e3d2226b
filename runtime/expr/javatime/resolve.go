package javatime

import (
	"fmt"
	"time"
)

// resolve turns the fields that were read into a wall-clock time.
func (r *reading) resolve(defaultYear int64) (time.Time, error) {
	for f := range fieldCount {
		if about := &fields[f]; r.has(f) && (r.values[f] < about.least || r.values[f] > about.most) {
			return time.Time{}, fmt.Errorf("there is no %s %d", about.label, r.values[f])
		}
	}
	date, err := r.resolveDate(defaultYear)
	if err != nil {
		return date, err
	}
	clock, err := r.resolveClock()
	return date.Add(clock), err
}

func (r *reading) or(f field, fallback int64) int64 {
	if r.has(f) {
		return r.values[f]
	}
	return fallback
}

func civilDate(y, m, d int64) time.Time {
	return time.Date(int(y), time.Month(m), int(d), 0, 0, 0, 0, time.UTC)
}

func (r *reading) resolveDate(defaultYear int64) (time.Time, error) {
	// Y is a common slip for y. Without a week, the year is what was meant.
	if r.has(weekYear) && !r.has(weekOfYear) && !r.has(year) && !r.has(yearOfEra) {
		r.set(year, r.values[weekYear])
		r.present &^= 1 << weekYear
	}
	y := r.or(year, r.or(yearOfEra, defaultYear))
	if !r.has(year) && r.or(era, 1) == 0 {
		y = 1 - y
	}
	complete := r.has(year) || r.has(yearOfEra)
	var date time.Time
	switch {
	case r.has(julianDay):
		date, complete = time.Unix((r.values[julianDay]-epochJulian)*secondsPerDay, 0).UTC(), true
	case r.has(dayOfYear):
		date = civilDate(y, 1, r.values[dayOfYear])
	case r.has(weekOfYear) && !r.has(day):
		date, complete = r.dayInWeek(civilDate(r.or(weekYear, y), 1, 1), weekOfYear), r.has(weekYear)
	case r.has(weekOfMonth) && r.has(weekday) && !r.has(day):
		date = r.dayInWeek(civilDate(y, r.or(month, 1), 1), weekOfMonth)
	default:
		date = civilDate(y, r.or(month, 3*r.or(quarter, 1)-2), r.or(day, 1))
		if r.has(day) && day.of(date) != r.values[day] {
			return date, fmt.Errorf("that month has no day %d", r.values[day])
		}
		complete = complete && r.has(month) && r.has(day)
	}
	for f := range halfDay {
		if complete && r.has(f) && f.of(date) != r.values[f] {
			return date, fmt.Errorf("the %s does not agree with the rest", fields[f].label)
		}
	}
	return date, nil
}

// dayInWeek finds the weekday that was read, counting weeks from the one that holds first.
func (r *reading) dayInWeek(first time.Time, week field) time.Time {
	return first.AddDate(0, 0, int(7*(r.values[week]-1)+r.or(weekday, 1)-weekday.of(first)))
}

func (r *reading) resolveClock() (time.Duration, error) {
	if r.has(nanoOfDay) || r.has(milliOfDay) {
		return time.Duration(r.or(nanoOfDay, r.values[milliOfDay]*1e6)), nil
	}
	hours := r.or(halfDayHour, r.values[halfDayClockHour]%12)
	if r.isAfterNoon(hours) {
		hours += 12
	}
	hours = r.or(hour, r.or(clockHour, hours)%24)
	if r.has(halfDay) && hours%24/12 != r.values[halfDay] {
		return 0, fmt.Errorf("hour %d does not agree with AM or PM", hours)
	}
	clock := time.Duration(((hours*60+r.values[minute])*60+r.values[second])*1e9 + r.values[nanosecond])
	if clock > 24*time.Hour {
		return 0, fmt.Errorf("there is no hour %d", hours)
	}
	return clock, nil
}

func (r *reading) isAfterNoon(halfDayHours int64) bool {
	switch r.or(dayPeriod, morning) {
	case noon, afternoon, evening:
		return true
	case night:
		return halfDayHours >= 6
	default:
		return r.values[halfDay] == 1
	}
}

// place fixes a wall-clock time in the zone that the text named, or else in zone.
func (r *reading) place(wall time.Time, zone *time.Location) (t time.Time, exists bool) {
	if r.offset != nil {
		return atWallClock(wall, r.offset, nil)
	}
	if r.abbreviation == "" {
		if r.zone != nil {
			zone = r.zone
		}
		return atWallClock(wall, zone, nil)
	}
	// Several places share names such as CST and IST, so the caller's zone has first claim.
	named := func(t time.Time) bool {
		return zoneName(t, false, false) == r.abbreviation || zoneName(t, true, false) == r.abbreviation
	}
	if t, exists = atWallClock(wall, zone, named); named(t) {
		return t, exists
	}
	return atWallClock(wall, r.zone, named)
}

// atWallClock finds when clocks in zone show wall. Of two such times it takes the earlier, unless
// only the later is preferred. A time that clocks skip moves forward by the length of the gap.
func atWallClock(wall time.Time, zone *time.Location, preferred func(time.Time) bool) (t time.Time, exists bool) {
	withOffsetAt := func(shift time.Duration) (time.Time, bool) {
		_, offset := wall.Add(shift).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, actual := t.Zone()
		return t, actual == offset
	}
	earlier, earlierExists := withOffsetAt(-24 * time.Hour)
	later, laterExists := withOffsetAt(24 * time.Hour)
	if laterExists && (!earlierExists || preferred != nil && preferred(later) && !preferred(earlier)) {
		return later, true
	}
	return earlier, earlierExists
}
