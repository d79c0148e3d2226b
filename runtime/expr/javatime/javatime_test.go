package javatime

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func zone(t *testing.T, id string) *time.Location {
	t.Helper()
	location, err := LoadZone(id)
	require.NoError(t, err)
	return location
}

func TestFormat(t *testing.T) {
	moment := time.Date(2029, 12, 30, 0, 5, 9, 12_345_678, zone(t, "America/St_Johns"))
	for pattern, expected := range map[string]string{
		"G y yy yyyyy u Q QQQ QQQQ":  "AD 2029 29 02029 2029 4 Q4 4th quarter",
		"M MMM MMMM MMMMM d D":       "12 Dec December D 30 364",
		"YYYY-ww-e W F E EEEE":       "2030-01-1 6 5 Sun Sunday",
		"H k K hh:mm:ss a B":         "0 24 0 12:05:09 AM at night",
		"S SSS SSSSSS n A":           "0 012 012345 12345678 309012",
		"X XX XXX Z ZZZZ O":          "-0330 -0330 -03:30 -0330 GMT-03:30 GMT-3:30",
		"VV z zzzz vvvv":             "America/St_Johns NST Newfoundland Standard Time Newfoundland Time",
		"'o''clock' '' [pppH] yyyy年": "o'clock '   0 2029年",
	} {
		assert.Equal(t, expected, MustCompile(pattern).Format(moment), pattern)
	}
	assert.Equal(t, "Z +00 +0000 GMT UTC", MustCompile("X x Z O z").Format(moment.UTC()))
	assert.Equal(t, "GMT+05:45", MustCompile("z").Format(moment.In(zone(t, "Asia/Kathmandu"))))
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ pattern, text, instant string }{
		{"yyyyMMddHHmmssSSS", "20300131090000250", "2030-01-31T08:00:00.250Z"},
		{"ddMMyy", "310130", "2030-01-30T23:00:00Z"},
		{"MM/dd/yy hh:mm a", "7/4/1999 12:30 am", "1999-07-03T22:30:00Z"},
		{"EEE, d MMM yyyy", "THURSDAY, 31 january 2030", "2030-01-30T23:00:00Z"},
		{"HH:mm:ss.SSS", "01:00:00.1234", "1970-01-01T00:00:00.123400Z"},
		{"yyyy-DDD[ HH]X", "2032-366Z", "2032-12-31T00:00:00Z"},
		{"YYYY-'W'ww-e X", "2030-W01-1 +00", "2029-12-30T00:00:00Z"},
		{"YYYY-MM-dd hh X", "2029-12-30 03 -01:30", "2029-12-30T04:30:00Z"},
		{"yyyy-MM-dd HH:mm", "2030-01-31 24:00", "2030-01-31T23:00:00Z"},
		{"yyyy-MM-dd HH:mm", "2030-03-31 02:30", "2030-03-31T01:30:00Z"},
		{"yyyy-MM-dd HH:mm", "2030-10-27 02:30", "2030-10-27T00:30:00Z"},
		{"yyyy-MM-dd HH:mm z", "2030-10-27 02:30 CET", "2030-10-27T01:30:00Z"},
		{"z yyyy", "Pacific Standard Time 2030", "2030-01-01T08:00:00Z"},
		{"VV-yyyy", "Asia/Tokyo-2030", "2029-12-31T15:00:00Z"},
	} {
		parsed, err := MustCompile(c.pattern).Parse(c.text, zone(t, "Europe/Berlin"))
		require.NoError(t, err)
		assert.Equal(t, c.instant, FormatInstant(parsed), c.text)
	}
}

func TestImpossibleDatesAreRefused(t *testing.T) {
	pattern := MustCompile("[EEE ]yyyy-MM-dd[ HH:mm][ a]")
	for text, message := range map[string]string{
		"2030-02-29": "no day 29", "2030-13-01": "no month 13", "2030-01-01 24:01": "no hour 24", "2030-01-01 13:00 AM": "AM or PM",
		"Mon 2030-01-31": "day of the week does not agree", "2030-01-31x": "character 11", "": "character 1",
	} {
		_, err := pattern.Parse(text, time.UTC)
		assert.ErrorContains(t, err, message, text)
	}
	assert.True(t, pattern.Valid("2030-03-31 02:30", time.UTC))
	assert.False(t, pattern.Valid("2030-03-31 02:30", zone(t, "Europe/Berlin")))
}

func TestBadPatternsAndZonesAreRefused(t *testing.T) {
	for _, pattern := range []string{"yyyy-MM-ddTHH", "'open", "]", "{", "ddd", "V", "p"} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, "invalid date pattern", pattern)
	}
	for _, id := range []string{"", "Local", "localtime", "../zone.tab", "/etc/localtime", "Europe", "+19", "GMT+"} {
		_, err := LoadZone(id)
		assert.ErrorContains(t, err, "unknown time zone", id)
	}
	assert.Equal(t, "GMT+02:00", zone(t, "GMT+2").String())
	assert.Equal(t, "America/Los_Angeles", zone(t, "PST").String())
}

func TestAmounts(t *testing.T) {
	start := time.Date(2032, 1, 31, 12, 0, 0, 0, zone(t, "America/New_York"))
	for written, expected := range map[string]string{
		"1 month": "2032-02-29 12:00", " 13  MONTHS ": "2033-02-28 12:00", "10 weeks": "2032-04-10 12:00", "1680 hours": "2032-04-10 13:00",
	} {
		amount, err := ParseAmount(written)
		require.NoError(t, err)
		moved, err := amount.AddTo(start)
		require.NoError(t, err)
		assert.Equal(t, expected, moved.Format("2006-01-02 15:04"), written)
	}
	for _, written := range []string{"", "1day", "-1 day", "1.5 days", "1 fortnight", "999999999999999999 years"} {
		_, err := ParseAmount(written)
		assert.Error(t, err, written)
	}
	amount, err := ParseAmount("999999999999 years")
	require.NoError(t, err)
	_, err = amount.AddTo(start)
	assert.ErrorIs(t, err, errOutOfRange)
}

func TestFormattedTimesReadBack(t *testing.T) {
	patterns := []string{"uuuuMMddHHmmssSSSXXXXX", "EEEE, MMMM d, y G h:m:s.SSS a z", "YYYY ww e A OOOO", "g K:mm:ss.n B xxx VV", "yyyy DDD kk:mm:ss.SSS zzzz"}
	zones := []string{"UTC", "-09:30", "America/Chicago", "Asia/Shanghai", "Europe/London", "Australia/Lord_Howe", "Europe/Dublin"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		pattern, location := MustCompile(patterns[random.IntN(len(patterns))]), zone(t, zones[random.IntN(len(zones))])
		moment := time.UnixMilli(random.Int64N(3e12)).In(location)
		written := pattern.Format(moment)
		parsed, err := pattern.Parse(written, location)
		require.NoError(t, err)
		require.True(t, moment.Equal(parsed), "%s was read as %v", written, parsed)

		parsed, err = ParseInstant(FormatInstant(moment))
		require.NoError(t, err)
		require.True(t, moment.Equal(parsed))
	}
}
