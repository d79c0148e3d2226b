package host

import (
	"io/fs"
	"strconv"
	"time"

	"github.com/weirflow/weir/hostabi"
)

// ParsePermissions reads a file mode written as "rw-r--r--", "644" or "0644".
func ParsePermissions(text string) (fs.FileMode, error) {
	if mode, err := strconv.ParseUint(text, 8, 9); err == nil && len(text) >= 3 {
		return fs.FileMode(mode), nil
	}
	const letters = "rwxrwxrwx"
	var mode fs.FileMode
	for i := range min(len(text), len(letters)) {
		if text[i] == letters[i] {
			mode |= 0o400 >> i
		}
	}
	if mode.String()[1:] != text {
		return 0, Errorf(hostabi.Invalid, "%q is not a set of permissions; write it like rw-r--r-- or 644", text)
	}
	return mode, nil
}

// ParseFileTime reads a time as NiFi's file attributes have it, or as RFC 3339.
// Empty text gives the zero time.
func ParseFileTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, Errorf(hostabi.Invalid, "%q is not a time; write it like 2026-03-01T14:30:00+0100", text)
}
