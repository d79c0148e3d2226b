package units_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi/units"
)

func TestDurationSpellings(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30 sec": 30 * time.Second, "30s": 30 * time.Second, " 1.5 HOURS ": 90 * time.Minute, "0": 0,
		"1m30s": 90 * time.Second, "2 wks": 14 * 24 * time.Hour, "10 millis": 10 * time.Millisecond,
	} {
		got, err := units.ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "30", "-1s", "sec", "1 fortnight", "1,5 sec", "99999999999 weeks"} {
		_, err := units.ParseDuration(text)
		assert.ErrorContains(t, err, "is not a time", text)
	}
}

func TestSizeSpellings(t *testing.T) {
	for text, want := range map[string]int64{"0B": 0, "1 GB": 1 << 30, "1GiB": 1 << 30, "1.5 kb": 1536} {
		got, err := units.ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "10", "-1 MB", "1 XB", "99999999999 TB"} {
		_, err := units.ParseSize(text)
		assert.ErrorContains(t, err, "is not a size", text)
	}
	assert.Equal(t, "1.5 KiB", units.FormatSize(1536))
	assert.Equal(t, "128 MiB", units.FormatSize(128<<20))
}
