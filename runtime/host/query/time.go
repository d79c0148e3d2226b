package query

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath/number"
)

var (
	timestampType = &record.Schema{Type: record.TypeTimestamp}
	timeType      = &record.Schema{Type: record.TypeTime}

	unitMonths = map[string]int64{"YEAR": 12, "QUARTER": 3, "MONTH": 1}
	unitMillis = map[string]int64{
		"WEEK": 7 * 86_400_000, "DAY": 86_400_000, "HOUR": 3_600_000, "MINUTE": 60_000, "SECOND": 1000, "MILLISECOND": 1,
	}
)

func timeFunctions() map[string]function {
	return map[string]function{
		"now": {body: func(e *engine, _ []record.Value) (record.Value, error) {
			return record.Timestamp(e.job.now.Truncate(time.Millisecond)), nil
		}},
		"cast_date": castTime(record.KindDate), "cast_time": castTime(record.KindTime), "cast_timestamp": castTime(record.KindTimestamp),
		"extract": {body: extract}, "timestampadd": {body: addTime}, "timestampdiff": {body: timeBetween},
	}
}

// needTime reads ISO 8601 or milliseconds since 1970, and gives null for blank text.
func needTime(v record.Value) (record.Value, error) {
	if v.Kind().IsTemporal() {
		return v, nil
	}
	t, err := record.Coerce(v, timestampType)
	if err != nil {
		t, err = record.Coerce(v, timeType)
	}
	if err != nil {
		return t, fmt.Errorf("%s is not a date or a time; write it like 2031-12-24 18:30:00, or set the reader's formats", record.Quote(v.Text()))
	}
	return t, nil
}

func timeOfKind(t time.Time, kind record.Kind) record.Value {
	switch kind {
	case record.KindDate:
		return record.Date(t)
	case record.KindTime:
		return record.TimeOfDay(t.Sub(record.Date(t).Time()))
	default:
		return record.Timestamp(t)
	}
}

func castTime(kind record.Kind) function {
	return function{body: func(_ *engine, arguments []record.Value) (record.Value, error) {
		v, err := needTime(arguments[0])
		if err != nil || v.IsNull() {
			return v, err
		}
		return timeOfKind(v.Time(), kind), nil
	}}
}

func extract(_ *engine, arguments []record.Value) (record.Value, error) {
	v, err := needTime(arguments[1])
	if err != nil || v.IsNull() {
		return v, err
	}
	t, part := v.Time(), 0
	switch arguments[0].Text() {
	case "YEAR":
		part = t.Year()
	case "QUARTER":
		part = (int(t.Month()) + 2) / 3
	case "MONTH":
		part = int(t.Month())
	case "WEEK":
		_, part = t.ISOWeek()
	case "DAY":
		part = t.Day()
	case "DOW":
		part = int(t.Weekday()) + 1
	case "DOY":
		part = t.YearDay()
	case "HOUR":
		part = t.Hour()
	case "MINUTE":
		part = t.Minute()
	case "SECOND":
		part = t.Second()
	case "MILLISECOND":
		part = t.Second()*1000 + t.Nanosecond()/1e6
	default:
		return record.Int(t.Unix()), nil
	}
	return record.Int(int64(part)), nil
}

// addMonths turns a day past the end of a month into its last.
func addMonths(t time.Time, months int64) time.Time {
	moved := t.AddDate(0, int(months), 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

func addTime(_ *engine, arguments []record.Value) (record.Value, error) {
	const mostYears = 100_000
	count, errCount := number.Whole(arguments[1])
	v, errTime := needTime(arguments[2])
	if err := cmp.Or(errCount, errTime); err != nil || v.IsNull() {
		return record.Null(), err
	}
	months, millis, day := unitMonths[arguments[0].Text()], unitMillis[arguments[0].Text()], unitMillis["DAY"]
	if years := float64(count) * (float64(months)/12 + float64(millis)/float64(365*day)); max(years, -years) > mostYears {
		return record.Null(), errors.New("the interval is too long")
	}
	t, kind := addMonths(v.Time(), count*months), v.Kind()
	if kind == record.KindDate && millis%day != 0 {
		kind = record.KindTimestamp
	}
	millis *= count
	return timeOfKind(time.Unix(t.Unix()+millis/1000, int64(t.Nanosecond())+millis%1000*1e6).UTC(), kind), nil
}

// timeBetween counts whole units.
func timeBetween(_ *engine, arguments []record.Value) (record.Value, error) {
	first, errFirst := needTime(arguments[1])
	second, errSecond := needTime(arguments[2])
	if err := cmp.Or(errFirst, errSecond); err != nil || first.IsNull() || second.IsNull() {
		return record.Null(), err
	}
	unit, from, to := arguments[0].Text(), first.Time(), second.Time()
	if unitMonths[unit] == 0 {
		return record.Int((to.UnixMilli() - from.UnixMilli()) / unitMillis[unit]), nil
	}
	months := int64(to.Year()-from.Year())*12 + int64(to.Month()-from.Month())
	if direction := cmp.Compare(months, 0); addMonths(from, months).Compare(to) == direction {
		months -= int64(direction)
	}
	return record.Int(months / unitMonths[unit]), nil
}
