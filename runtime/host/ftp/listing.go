package ftp

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
)

const (
	maxEntries = 100_000
	maxListing = 16 * units.MiB
)

// The kinds of entry.
const (
	kindFile      = "file"
	kindDirectory = "directory"
	kindLink      = "link"
	kindOther     = "other"
	// kindUnreadable stands for a line that was not understood or a name that
	// cannot be sent back, so that no file is passed over in silence.
	kindUnreadable = "unreadable"
)

type entry struct {
	name, kind string
	size       int64
	// modified is in milliseconds since 1970, or 0 if unknown.
	modified                  int64
	permissions, owner, group string
}

// list also gives the directory's path as the server has it, which shows where links lead.
func (c *connection) list(directory string, hidden bool) (resolved string, entries []entry, err error) {
	// As an argument of LIST, the path would be read as a pattern.
	if err := c.enter(directory); err != nil {
		return "", nil, err
	}
	if resolved, err = c.workingDirectory(); err != nil {
		return "", nil, err
	}
	if c.features["MLST"] {
		entries, err = c.readListing("MLSD", "", parseFacts)
		return resolved, entries, err
	}
	now := time.Now()
	parse := func(line string) entry { return parseListLine(line, now) }
	if hidden {
		// A server that does not know the option takes it for a name.
		if entries, err = c.readListing("LIST", "-a", parse); len(entries) > 0 || c.spent {
			return resolved, entries, err
		}
	}
	entries, err = c.readListing("LIST", "", parse)
	return resolved, entries, err
}

func (c *connection) readListing(verb, option string, parse func(string) entry) ([]entry, error) {
	var entries []entry
	tooLong := host.Errorf(hostabi.Limit, "a directory on %s has more than %d entries or %s of listing",
		c.server.address(), maxEntries, units.FormatSize(maxListing))
	answer, err := c.transfer(verb, option, func(data *channel) error {
		lines, size := bufio.NewScanner(data), 0
		for lines.Scan() {
			if e := c.entryOf(c.server.decode(lines.Text()), parse); e.name != "." && e.name != ".." {
				const entryBytes = 160
				c.tab.Add(entryBytes + len(lines.Bytes()))
				entries = append(entries, e)
			}
			if size += len(lines.Bytes()) + 1; size > maxListing || len(entries) > maxEntries {
				return tooLong
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return tooLong
		}
		return lines.Err()
	})
	switch words := strings.ToLower(answer.text); {
	case answer.absent() && strings.Contains(words, "no files found"): // some servers refuse to list an empty directory
		return nil, nil
	case err != nil:
		return nil, err
	case strings.Contains(words, "failed to open directory"): // vsftpd calls this a success
		return nil, c.refusal(verb, option, reply{codeFileUnavailable, answer.text})
	}
	return entries, nil
}

// entryOf names a line that stands for no entry ".", like the directory itself.
func (c *connection) entryOf(line string, parse func(string) entry) entry {
	if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "total ") {
		return entry{name: "."}
	}
	e := parse(line)
	if _, err := c.server.encode(e.name); err != nil || e.name == "" || strings.Contains(e.name, "/") {
		return entry{name: strconv.Quote(line[:min(len(line), 200)]), kind: kindUnreadable}
	}
	return e
}

// parseFacts reads a line of MLSD (RFC 3659). Like the other parsers, it gives
// an entry without a name for a line that it does not understand.
func parseFacts(line string) entry {
	facts, name, _ := strings.Cut(line, " ")
	values := map[string]string{}
	for fact := range strings.SplitSeq(facts, ";") {
		key, value, _ := strings.Cut(fact, "=")
		values[strings.ToLower(key)] = value
	}
	e := entry{
		name:     name,
		kind:     kindOther,
		modified: exactTime(values["modify"]),
		owner:    cmp.Or(values["unix.ownername"], values["unix.owner"], values["unix.uid"]),
		group:    cmp.Or(values["unix.groupname"], values["unix.group"], values["unix.gid"]),
	}
	e.size, _ = strconv.ParseInt(values["size"], 10, 64)
	if mode, err := strconv.ParseUint(values["unix.mode"], 8, 32); err == nil {
		e.permissions = fs.FileMode(mode).Perm().String()[1:]
	}
	switch kind := strings.ToLower(values["type"]); {
	case kind == "":
		return entry{}
	case kind == "cdir" || kind == "pdir":
		e.name = "."
	case kind == "file":
		e.kind = kindFile
	case kind == "dir":
		e.kind = kindDirectory
	case strings.HasPrefix(kind, "os.unix=slink") || strings.HasPrefix(kind, "os.unix=symlink"):
		e.kind = kindLink
	}
	return e
}

// exactTime reads a time of RFC 3659, which is in UTC.
func exactTime(text string) int64 { return firstTime(text, timeLayout) }

func firstTime(text string, layouts ...string) int64 {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed.UnixMilli()
		}
	}
	return 0
}

var (
	// One space precedes the name, which may itself start with spaces. A year
	// is padded to the width of a time, on either side.
	unixLine = regexp.MustCompile(`^([-a-zA-Z])([-a-zA-Z]{9})[+@.]? +(.*?)(\d{1,18}) +` +
		`([A-Z][a-z]{2} +\d{1,2}(?: +\d{1,2}:\d\d| {2,}\d{4}| \d{4} ?)|\d{4}-\d\d-\d\d \d\d:\d\d) (.+)$`)
	dosLine = regexp.MustCompile(`^(\d\d-\d\d-\d{2,4} +\d\d:\d\d(?:[AP]M)?) +(?:<DIR> +|(\d{1,18}) )(.+)$`)
)

// parseListLine reads a line of LIST in the style of ls or of IIS. Its time is
// to the minute or the day, in a zone that the server does not tell.
func parseListLine(line string, now time.Time) entry {
	if match := dosLine.FindStringSubmatch(line); match != nil {
		e := entry{name: match[3], kind: kindFile}
		e.modified = firstTime(singleSpaced(match[1]), "01-02-06 03:04PM", "01-02-2006 03:04PM", "01-02-06 15:04", "01-02-2006 15:04")
		if e.size, _ = strconv.ParseInt(match[2], 10, 64); match[2] == "" {
			e.kind = kindDirectory
		}
		return e
	}
	match := unixLine.FindStringSubmatch(line)
	if match == nil {
		return entry{}
	}
	e := entry{name: match[6], kind: kindOther, permissions: match[2], modified: unixTime(singleSpaced(match[5]), now)}
	e.size, _ = strconv.ParseInt(match[4], 10, 64)
	if columns := append(strings.Fields(match[3]), "", ""); len(columns) > 2 { // links, owner, group
		e.owner, e.group = columns[1], columns[2]
	}
	switch match[1] {
	case "-":
		e.kind = kindFile
	case "d":
		e.kind = kindDirectory
	case "l":
		e.kind = kindLink
		e.name, _, _ = strings.Cut(e.name, " -> ")
	}
	return e
}

// unixTime gives a time without a year the latest one that is not in the
// future, allowing for the server's zone.
func unixTime(text string, now time.Time) int64 {
	latest := now.Add(48 * time.Hour).UTC()
	for _, year := range []int{latest.Year(), latest.Year() - 1} {
		if millis := firstTime(text+" "+strconv.Itoa(year), "Jan 2 15:04 2006"); millis != 0 && millis <= latest.UnixMilli() {
			return millis
		}
	}
	return firstTime(text, "Jan 2 2006", "2006-01-02 15:04")
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
