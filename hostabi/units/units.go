// Package units reads times and sizes in NiFi's spellings and in Go's. The
// host and the guests share it, so both read a value alike.
package units

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Sizes in bytes. As in NiFi, "KB" and "KiB" both mean 1024.
const (
	KiB = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// ParseDuration reads a time such as "30 sec", "1.5 hours" or "1m30s".
func ParseDuration(text string) (time.Duration, error) {
	number, unit := split(text)
	if nanos, ok := scale(number, int64(timeUnit(unit))); ok {
		return time.Duration(nanos), nil
	}
	if duration, err := time.ParseDuration(strings.TrimSpace(text)); err == nil && duration >= 0 {
		return duration, nil
	}
	return 0, errors.New(strconv.Quote(text) + ` is not a time; write a number and a unit, such as "30 sec" or "5m"`)
}

// ParseSize reads a size such as "1 GB" or "64MiB".
func ParseSize(text string) (int64, error) {
	number, unit := split(text)
	if size, ok := scale(number, sizeUnit(unit)); ok {
		return size, nil
	}
	return 0, errors.New(strconv.Quote(text) + ` is not a size; write a number and a unit, such as "1 GB" or "64MiB"`)
}

// FormatSize writes a size in its largest unit, to one decimal place.
func FormatSize(size int64) string {
	value, names := float64(size), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; value >= KiB && len(names) > 1; names = names[1:] {
		value /= KiB
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + " " + names[0]
}

func split(text string) (number, unit string) {
	text = strings.TrimSpace(text)
	unit = strings.TrimLeft(text, "0123456789.")
	return text[:len(text)-len(unit)], strings.ToLower(strings.TrimSpace(unit))
}

func scale(number string, unit int64) (int64, bool) {
	value, err := strconv.ParseFloat(number, 64)
	value = math.Round(value * float64(unit))
	return int64(value), err == nil && unit > 0 && value < math.MaxInt64
}

func timeUnit(name string) time.Duration {
	switch name {
	case "ns", "nano", "nanos", "nanosecond", "nanoseconds":
		return time.Nanosecond
	case "ms", "milli", "millis", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "wk", "wks", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}

func sizeUnit(name string) int64 {
	switch name {
	case "b":
		return 1
	case "kb", "kib":
		return KiB
	case "mb", "mib":
		return MiB
	case "gb", "gib":
		return GiB
	case "tb", "tib":
		return TiB
	}
	return 0
}
