package javatime

import (
	"strings"
	"time"
)

type field uint8

const (
	era field = iota
	year
	yearOfEra
	weekYear
	quarter
	month
	dayOfYear
	day
	julianDay
	weekOfYear
	weekOfMonth
	alignedWeek
	weekday // 1 is Sunday
	halfDay
	dayPeriod
	hour
	clockHour
	halfDayHour
	halfDayClockHour
	minute
	second
	nanosecond
	milliOfDay
	nanoOfDay
	fieldCount
)

const (
	maxYear       = 292_000_000 // about where milliseconds overflow 64 bits
	secondsPerDay = 24 * 60 * 60
	epochJulian   = 40587 // the Modified Julian Day of 1970-01-01
)

// names holds a field's short, full and narrow names, from its least value up.
type names [3][]string

func spelled(short, full, narrow string) *names {
	return &names{strings.Split(short, ","), strings.Split(full, ","), strings.Split(narrow, ",")}
}

const periods = "in the morning,in the afternoon,in the evening,at night"

var fields = [fieldCount]struct {
	label       string
	least, most int64
	names       *names
}{
	era:       {"era", 0, 1, spelled("BC,AD", "Before Christ,Anno Domini", "B,A")},
	year:      {"year", -maxYear, maxYear, nil},
	yearOfEra: {"year", 1, maxYear, nil},
	weekYear:  {"week-based year", -maxYear, maxYear, nil},
	quarter:   {"quarter", 1, 4, spelled("Q1,Q2,Q3,Q4", "1st quarter,2nd quarter,3rd quarter,4th quarter", "1,2,3,4")},
	month: {"month", 1, 12, spelled("Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec",
		"January,February,March,April,May,June,July,August,September,October,November,December", "J,F,M,A,M,J,J,A,S,O,N,D")},
	dayOfYear:   {"day of the year", 1, 366, nil},
	day:         {"day", 1, 31, nil},
	julianDay:   {"Julian day", -365 * maxYear, 365 * maxYear, nil},
	weekOfYear:  {"week", 1, 53, nil},
	weekOfMonth: {"week of the month", 0, 6, nil},
	alignedWeek: {"week of the month", 1, 5, nil},
	weekday: {"day of the week", 1, 7, spelled("Sun,Mon,Tue,Wed,Thu,Fri,Sat",
		"Sunday,Monday,Tuesday,Wednesday,Thursday,Friday,Saturday", "S,M,T,W,T,F,S")},
	halfDay:          {"AM or PM", 0, 1, spelled("AM,PM", "AM,PM", "AM,PM")},
	dayPeriod:        {"time of day", 0, 5, spelled(periods+",midnight,noon", periods+",midnight,noon", periods+",mi,n")},
	hour:             {"hour", 0, 24, nil},
	clockHour:        {"hour", 0, 24, nil},
	halfDayHour:      {"hour", 0, 11, nil},
	halfDayClockHour: {"hour", 0, 12, nil},
	minute:           {"minute", 0, 59, nil},
	second:           {"second", 0, 59, nil},
	nanosecond:       {"nanosecond", 0, 1e9 - 1, nil},
	milliOfDay:       {"millisecond of the day", 0, secondsPerDay*1e3 - 1, nil},
	nanoOfDay:        {"nanosecond of the day", 0, secondsPerDay*1e9 - 1, nil},
}

// Values of dayPeriod.
const (
	morning = iota
	afternoon
	evening
	night
	midnight
	noon
)

// wallClock returns the time in UTC that shows what t shows in its own zone.
// Fields are cheaper to read from it, since no zone is searched.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// of reads the field from a wall-clock time.
func (f field) of(t time.Time) int64 {
	switch f {
	case julianDay:
		return t.Truncate(24*time.Hour).Unix()/secondsPerDay + epochJulian
	case milliOfDay:
		return nanoOfDay.of(t) / 1e6
	case nanoOfDay:
		return int64(t.Sub(t.Truncate(24 * time.Hour)))
	}
	if f < halfDay {
		return int64(f.ofDate(t))
	}
	return int64(f.ofClock(t))
}

// US weeks run from Sunday to Saturday, and belong to the year that their Saturday is in.
func (f field) ofDate(t time.Time) int {
	switch f {
	case era:
		return min(max(t.Year(), 0), 1)
	case year:
		return t.Year()
	case yearOfEra:
		return max(t.Year(), 1-t.Year())
	case weekYear:
		return saturday(t).Year()
	case quarter:
		return (int(t.Month()) + 2) / 3
	case month:
		return int(t.Month())
	case dayOfYear:
		return t.YearDay()
	case day:
		return t.Day()
	case weekOfYear:
		return (saturday(t).YearDay() + 6) / 7
	case weekOfMonth:
		return (t.Day() + int(time.Saturday-t.Weekday()) + 6) / 7
	case alignedWeek:
		return (t.Day() + 6) / 7
	default:
		return int(t.Weekday()) + 1
	}
}

func saturday(t time.Time) time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) }

func (f field) ofClock(t time.Time) int {
	switch f {
	case halfDay:
		return t.Hour() / 12
	case dayPeriod:
		return periodOf(t.Hour(), t.Minute())
	case hour:
		return t.Hour()
	case clockHour:
		return (t.Hour()+23)%24 + 1
	case halfDayHour:
		return t.Hour() % 12
	case halfDayClockHour:
		return (t.Hour()+11)%12 + 1
	case minute:
		return t.Minute()
	case second:
		return t.Second()
	default:
		return t.Nanosecond()
	}
}

func periodOf(hours, minutes int) int {
	switch {
	case hours == 0 && minutes == 0:
		return midnight
	case hours == 12 && minutes == 0:
		return noon
	case hours < 6 || hours >= 21:
		return night
	case hours < 12:
		return morning
	case hours < 18:
		return afternoon
	default:
		return evening
	}
}
