package ftp

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

// metadata is what an uploaded file is given besides its content. Either may be kit.Unset.
type metadata struct{ modified, mode int64 }

func readMetadata(values *evaluator) (m metadata) {
	var err error
	if m.modified, err = kit.ParseFileTime(values.optional(lastModifiedTime)); err != nil {
		values.fail(lastModifiedTime, err.Error())
	}
	if m.mode, err = kit.ParsePermissions(values.optional(permissions)); err != nil {
		values.fail(permissions, err.Error())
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

func (m metadata) apply(server *remote, path string) error {
	var timeErr, modeErr error
	if m.modified != kit.Unset {
		timeErr = server.setModified(path, m.modified)
	}
	if m.mode != kit.Unset && !unreachable(timeErr) {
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
