package cron_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flow/internal/cron"
)

// firings gives the next three, with their offsets from UTC.
func firings(t *testing.T, expression, zoneName, after string) string {
	t.Helper()
	schedule, err := cron.Parse(expression)
	require.NoError(t, err)
	zone, err := time.LoadLocation(zoneName)
	require.NoError(t, err)
	at, err := time.ParseInLocation(time.DateTime, after, zone)
	require.NoError(t, err)
	var times []string
	for range 3 {
		at = schedule.Next(at)
		times = append(times, at.Format("06-01-02 15:04:05Z07"))
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(times, ", "), "Z", ""), " 00:00:00", "")
}

func TestFields(t *testing.T) {
	for expression, want := range map[string]string{
		"* * * * * ?":             "26-01-01 00:00:01, 26-01-01 00:00:02, 26-01-01 00:00:03",
		"10/25 1,2 * * * *":       "26-01-01 00:01:10, 26-01-01 00:01:35, 26-01-01 00:02:10",
		"0 30 9-17/8 ? * mon-fri": "26-01-01 09:30:00, 26-01-01 17:30:00, 26-01-02 09:30:00",
		"0 0 0 * * 0":             "26-01-04, 26-01-11, 26-01-18",
		"0 0 0 * * 7":             "26-01-04, 26-01-11, 26-01-18",
		"0 0 0 * * SUN-MON":       "26-01-04, 26-01-05, 26-01-11",
		"0 0 0 * * SAT-SUN":       "26-01-03, 26-01-04, 26-01-10",
		"0 0 0 * * */3":           "26-01-04, 26-01-05, 26-01-08",
		"0 0 0 13 * FRI":          "26-02-13, 26-03-13, 26-11-13",
		"0 0 0 L * ?":             "26-01-31, 26-02-28, 26-03-31",
		"0 0 0 L-2,1 * ?":         "26-01-29, 26-02-01, 26-02-26",
		"0 0 0 LW 1,5,6 ?":        "26-01-30, 26-05-29, 26-06-30",
		"0 0 0 1W FEB,JUL,AUG ?":  "26-02-02, 26-07-01, 26-08-03",
		"0 0 0 31W * ?":           "26-01-30, 26-03-31, 26-05-29",
		"0 0 0 ? * FRIL":          "26-01-30, 26-02-27, 26-03-27",
		"0 0 0 ? * 0#2":           "26-01-11, 26-02-08, 26-03-08",
		"0 0 0 ? * WED#5":         "26-04-29, 26-07-29, 26-09-30",
		"0 0 0 29 2 MON":          "44-02-29, 72-02-29, 12-02-29",
		"@monthly":                "26-02-01, 26-03-01, 26-04-01",
	} {
		assert.Equal(t, want, firings(t, expression, "UTC", "2026-01-01 00:00:00"), expression)
	}
}

func TestClockChanges(t *testing.T) {
	const spring, autumn = "2026-03-29 01:10:00", "2026-10-25 01:10:00"
	for _, c := range []struct{ expression, after, want string }{
		{"0 30 2 * * ?", spring, "26-03-29 03:00:00+02, 26-03-30 02:30:00+02, 26-03-31 02:30:00+02"},
		{"0 30 2 * * ?", autumn, "26-10-25 02:30:00+02, 26-10-26 02:30:00+01, 26-10-27 02:30:00+01"},
		{"0 30 * * * ?", spring, "26-03-29 01:30:00+01, 26-03-29 03:30:00+02, 26-03-29 04:30:00+02"},
		{"0 30 * * * ?", autumn, "26-10-25 01:30:00+02, 26-10-25 02:30:00+02, 26-10-25 02:30:00+01"},
	} {
		assert.Equal(t, c.want, firings(t, c.expression, "Europe/Berlin", c.after), c)
	}
}

func TestADailyScheduleFiresOnceADayInEveryZone(t *testing.T) {
	for _, name := range []string{"America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu", "America/New_York"} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		for _, expression := range []string{"0 0 0 * * ?", "0 45 1 * * ?", "0 15 2 * * ?", "0 30 23 * * ?"} {
			schedule, err := cron.Parse(expression)
			require.NoError(t, err)
			at := schedule.Next(time.Date(2026, 1, 1, 12, 0, 0, 0, zone))
			date := time.Date(at.Year(), at.Month(), at.Day(), 0, 0, 0, 0, time.UTC)
			for range 20 * 366 {
				at, date = schedule.Next(at), date.AddDate(0, 0, 1)
				require.Equal(t, date.Format(time.DateOnly), at.Format(time.DateOnly), "%s in %s", expression, name)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for expression, want := range map[string]string{
		"0 9 * * *":        `put "0 " in front`,
		"0 0 9 * * ? 2027": "drop the year",
		"60 * * * * ?":     `the second must be from 0 to 59, not "60"`,
		"0 0 0 * JANU ?":   "from 1 to 12 or JAN to DEC",
		"0 0 22-2 * * ?":   "runs backwards",
		"*/0 * * * * ?":    "the step",
		"0 0 0 ? * L":      "needs a weekday",
		"0 0 0 ? * MON#6":  "from 1 to 5",
		"0 0 0 30 FEB ?":   "no date matches",
		"0 0 0 1 * MON#2":  "no date matches",
	} {
		_, err := cron.Parse(expression)
		assert.ErrorContains(t, err, want, expression)
	}
}

func TestWhateverParsesFiresLater(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	items := strings.Fields("* * * * * * ? 0 1 2 7 29 31 L LW 3W 2L 1#5 L-30 */7 1-5 2,L 1/9223372036854775807 - # MON")
	start, parsed := time.Date(2097, 3, 1, 0, 0, 0, 5, time.UTC), 0
	for range 20_000 {
		fields := make([]string, 6)
		for i := range fields {
			fields[i] = items[random.IntN(len(items))]
		}
		if schedule, err := cron.Parse(strings.Join(fields, " ")); err == nil {
			parsed++
			require.True(t, schedule.Next(start).After(start), fields)
		}
	}
	assert.Greater(t, parsed, 500)
}
