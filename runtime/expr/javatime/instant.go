package javatime

import (
	"fmt"
	"time"
)

var (
	isoInstant = MustCompile("uuuu-MM-dd'T'HH:mm[:ss[.SSSSSSSSS]]XXX")
	rfc1123    = MustCompile("[EEE, ]d MMM uuuu HH:mm[:ss] z")

	// instantFormats are by the number of groups of three digits in the fraction.
	instantFormats = [...]*Pattern{
		MustCompile("uuuu-MM-dd'T'HH:mm:ssX"),
		MustCompile("uuuu-MM-dd'T'HH:mm:ss.SSSX"),
		MustCompile("uuuu-MM-dd'T'HH:mm:ss.SSSSSSX"),
		MustCompile("uuuu-MM-dd'T'HH:mm:ss.SSSSSSSSSX"),
	}
)

// ParseInstant reads an ISO 8601 time with an offset, or an RFC 1123 time.
func ParseInstant(text string) (time.Time, error) {
	for _, pattern := range []*Pattern{isoInstant, rfc1123} {
		if t, err := pattern.Parse(text, time.UTC); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.80q is not a time like 2030-01-31T08:00:00Z or Thu, 31 Jan 2030 08:00:00 GMT", text)
}

// FormatInstant prints t in UTC by ISO 8601, with 0, 3, 6 or 9 digits of fraction.
func FormatInstant(t time.Time) string {
	groups := 0
	for unit := int(1e9); t.Nanosecond()%unit != 0; unit /= 1000 {
		groups++
	}
	return instantFormats[groups].Format(t.UTC())
}
