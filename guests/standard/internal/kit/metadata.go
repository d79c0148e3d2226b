package kit

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
)

// MediaType is the mime.type attribute in lower case, without its parameters.
func MediaType(file sdk.FlowFile) (name string, found bool) {
	value, found := file.AttributeBytes("mime.type")
	name, _, _ = strings.Cut(string(value), ";")
	return strings.ToLower(strings.TrimSpace(name)), found
}

// Unset is what the parsers below give for blank text, and what the host's
// operations take for "leave it as it comes".
const Unset = -1

// ParsePermissions reads a file mode written as "rw-r--r--", "644" or "0644".
func ParsePermissions(text string) (int64, error) {
	if text = strings.TrimSpace(text); text == "" {
		return Unset, nil
	}
	if mode, err := strconv.ParseUint(text, 8, 9); err == nil && len(text) >= 3 {
		return int64(mode), nil
	}
	const letters = "rwxrwxrwx"
	mode, valid := int64(0), len(text) == len(letters)
	for i := 0; valid && i < len(letters); i++ {
		if text[i] == letters[i] {
			mode |= 0o400 >> i
		} else {
			valid = text[i] == '-'
		}
	}
	if !valid {
		return Unset, errors.New(strconv.Quote(text) + " is not a set of permissions; write it like rw-r--r-- or 644")
	}
	return mode, nil
}

// ParseFileTime reads a time as NiFi's file attributes have it, or as RFC 3339,
// into Unix milliseconds.
func ParseFileTime(text string) (int64, error) {
	if text = strings.TrimSpace(text); text == "" {
		return Unset, nil
	}
	for _, layout := range [...]string{"2006-01-02T15:04:05Z0700", time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment.UnixMilli(), nil
		}
	}
	return Unset, errors.New(strconv.Quote(text) + " is not a time; write it like 2026-03-01T14:30:00+0100")
}
