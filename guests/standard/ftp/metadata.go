package ftp

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
)

// metadata is what an uploaded file is given besides its content.
type metadata struct {
	modified time.Time
	mode     int64 // negative if unset
}

func readMetadata(values *evaluator) metadata {
	m := metadata{mode: -1}
	if text := strings.TrimSpace(values.optional(lastModifiedTime)); text != "" {
		var err error
		if m.modified, err = time.Parse(timeLayout, text); err != nil {
			m.modified, err = time.Parse(time.RFC3339, text)
		}
		if err != nil {
			values.fail(lastModifiedTime, strconv.Quote(text)+" is not a time such as 2026-01-31T12:00:00+0100")
		}
	}
	if text := strings.TrimSpace(values.optional(permissions)); text != "" {
		if m.mode = parseMode(text); m.mode < 0 {
			values.fail(permissions, strconv.Quote(text)+" is not a mode such as rw-r----- or 640")
		}
	}
	return m
}

// validateMetadata only warns, since a FlowFile's attributes may complete a value.
func validateMetadata(sdk.Context) error {
	var values evaluator
	if readMetadata(&values); values.err != nil {
		return errors.New("warning: unless attributes complete it, " + values.err.Error())
	}
	return nil
}

// parseMode gives -1 for text that is not a mode.
func parseMode(text string) int64 {
	if octal, err := strconv.ParseUint(text, 8, 12); err == nil {
		return int64(octal)
	}
	const all = "rwxrwxrwx"
	if len(text) != len(all) {
		return -1
	}
	var mode int64
	for i := range len(all) {
		if mode <<= 1; text[i] == all[i] {
			mode |= 1
		} else if text[i] != '-' {
			return -1
		}
	}
	return mode
}

func (m metadata) apply(server *remote, path string) error {
	var timeErr, modeErr error
	if !m.modified.IsZero() {
		timeErr = server.setModified(path, m.modified)
	}
	if m.mode >= 0 && !unreachable(timeErr) {
		modeErr = server.setMode(path, m.mode)
	}
	return errors.Join(timeErr, modeErr)
}

// commandProperties sorts the user-named properties into those to send before
// and after an upload.
func commandProperties(c sdk.Context) (before, after []string, err error) {
	order := map[string]uint64{}
	for _, name := range c.DynamicProperties() {
		when, digits, _ := strings.Cut(name, ".cmd.")
		number, malformed := strconv.ParseUint(digits, 10, 64)
		switch order[name] = number; {
		case malformed == nil && when == "pre":
			before = append(before, name)
		case malformed == nil && when == "post":
			after = append(after, name)
		default:
			err = errors.Join(err, errors.New(strconv.Quote(name)+" is not a property of PutFTP; those you may add are pre.cmd.N and post.cmd.N"))
		}
	}
	byNumber := func(a, b string) int { return cmp.Compare(order[a], order[b]) }
	slices.SortFunc(before, byNumber)
	slices.SortFunc(after, byNumber)
	return before, after, err
}

// readCommands leaves out blank commands, so that an expression can skip one.
// It refuses a line break now, while nothing has been uploaded yet.
func readCommands(values *evaluator, properties []string) []string {
	var commands []string
	for _, property := range properties {
		command := values.optional(property)
		if strings.ContainsAny(command, "\r\n\x00") {
			values.fail(property, "the command has a line break or a NUL")
		}
		if strings.TrimSpace(command) != "" {
			commands = append(commands, command)
		}
	}
	return commands
}
