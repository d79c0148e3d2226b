package cron

import "time"

// horizonYears is the longest wait for a date: 29 February on a given weekday,
// across a century that is no leap year.
const horizonYears = 40

const everyHour set = 1<<24 - 1

// Next gives the first firing after a time, in that time's zone.
//
// When the zone's clocks change, a schedule that names its hours fires once for
// each time it names: a skipped time fires at the change, and a repeated one
// only the first time. A schedule for every hour follows elapsed time.
func (s *Schedule) Next(after time.Time) time.Time {
	from := after.Truncate(time.Second).Add(time.Second)
	// Each turn searches one span of time with a constant offset from UTC.
	for {
		start, end := from.ZoneBounds()
		earliest := wallClock(from)
		if !start.IsZero() && s.hours != everyHour {
			// The old clock stopped here: ahead of the new one, or behind it.
			stopped := wallClock(start.Add(-time.Second)).Add(time.Second)
			if from.Equal(start) || stopped.After(earliest) {
				earliest = stopped
			}
		}
		match := s.firstFrom(earliest)
		if match.IsZero() {
			return match
		}
		firing := from.Add(max(0, match.Sub(wallClock(from))))
		if !end.After(from) || firing.Before(end) {
			return firing
		}
		from = end
	}
}

// wallClock gives the UTC time that reads as t does in its own zone.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstFrom gives the first wall-clock time that matches, or the zero time.
func (s *Schedule) firstFrom(t time.Time) time.Time {
	const dayLength = 24 * time.Hour
	for limit := t.Year() + horizonYears; t.Year() <= limit; {
		switch {
		case !s.months.has(int(t.Month())):
			t = time.Date(t.Year(), t.Month()+1, 1, 0, 0, 0, 0, time.UTC)
		case !s.firesOn(dayOf(t)):
			t = t.Truncate(dayLength).Add(dayLength)
		case !s.hours.has(t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !s.minutes.has(t.Minute()):
			t = t.Truncate(time.Minute).Add(time.Minute)
		case !s.seconds.has(t.Second()):
			t = t.Add(time.Second)
		default:
			return t
		}
	}
	return time.Time{}
}

func (s *Schedule) firesOn(d day) bool {
	return s.monthDays.match(d.number, d) && s.weekdays.match(d.weekday, d)
}

// everFires tries every day of a leap year and of a common February on every
// weekday, since each such pairing occurs.
func (s *Schedule) everFires() bool {
	for length, months := range map[int]set{
		28: 1 << time.February,
		29: 1 << time.February,
		30: 1<<time.April | 1<<time.June | 1<<time.September | 1<<time.November,
		31: 1<<time.January | 1<<time.March | 1<<time.May | 1<<time.July | 1<<time.August | 1<<time.October | 1<<time.December,
	} {
		for i := 0; s.months&months != 0 && i < length*7; i++ {
			if s.firesOn(day{number: i/7 + 1, monthLength: length, weekday: i%7 + 1}) {
				return true
			}
		}
	}
	return false
}
