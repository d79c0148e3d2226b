package ftp

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/remote"
)

const (
	timeLayout  = "20060102150405"
	maxCommands = 100
)

// absolute starts a relative path from the login directory. Commands carry
// only absolute paths, so that a name such as "~" or "-l" is just a name, and
// it does not matter where an earlier request left the connection.
func (c *connection) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(c.home, name)
}

func parent(name string) string { return path.Dir(name) }

func (c *connection) notFound(name string) error {
	return host.Errorf(hostabi.NotFound, "%s has no %q", c.server.address(), name)
}

func (c *connection) workingDirectory() (string, error) {
	answer, err := c.send("PWD", "")
	if err != nil {
		return "", err
	}
	_, rest, _ := strings.Cut(answer.text, `"`)
	end := strings.LastIndexByte(rest, '"')
	if !answer.done() || end < 1 {
		c.spent = true
		return "", host.Errorf(hostabi.Unavailable, "%s did not name its directory: %s", c.server.address(), c.quote(answer))
	}
	return strings.ReplaceAll(rest[:end], `""`, `"`), nil
}

func (c *connection) enter(directory string) error {
	answer, err := c.send("CWD", directory)
	switch {
	case err != nil || answer.done():
		return err
	case answer.absent():
		return host.Errorf(hostabi.NotFound, "%s has no directory %q that %q may enter", c.server.address(), directory, c.server.user)
	}
	return c.refusal("CWD", directory, answer)
}

// size holds only if the reply is done.
func (c *connection) size(name string) (int64, reply, error) {
	answer, err := c.send("SIZE", name)
	size, malformed := strconv.ParseInt(strings.TrimSpace(answer.text), 10, 64)
	if answer.done() && malformed != nil {
		answer.code = 0
	}
	return size, answer, err
}

// stat follows links, and gives a kind, a size and the exact time if the server tells it.
func (c *connection) stat(name string) (entry, error) {
	size, sized, err := c.size(name)
	if err != nil {
		return entry{}, err
	}
	found := entry{kind: kindFile, size: size}
	if !sized.done() {
		if found, err = c.statWithoutSize(name, sized); err != nil || found.kind == kindDirectory {
			return found, err
		}
	}
	answer, err := c.send("MDTM", name)
	if answer.done() {
		found.modified = exactTime(strings.TrimSpace(answer.text))
	}
	return found, err
}

func (c *connection) statWithoutSize(name string, sized reply) (entry, error) {
	switch answer, err := c.send("CWD", name); {
	case err != nil || answer.done():
		return entry{kind: kindDirectory}, err
	case sized.absent():
		return entry{}, c.notFound(name)
	}
	// The server does not offer SIZE, so its refusal says nothing of the file.
	_, entries, err := c.list(parent(name), true)
	if err != nil {
		return entry{}, err
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.name == path.Base(name) })
	if i < 0 {
		return entry{}, c.notFound(name)
	}
	return entry{kind: kindFile, size: entries[i].size}, nil
}

// claim runs write while no other task of the component writes the target,
// and only if the target is free or may be replaced.
func (c *connection) claim(target string, replace bool, write func(target string) error) error {
	unlock, err := c.pool.lock(c.ctx, claimKey{c.server.address(), target})
	if err != nil {
		return c.lost(err)
	}
	defer unlock()
	if !replace {
		if _, err := c.stat(target); err == nil {
			return host.Errorf(hostabi.Exists, "%s already has %q", c.server.address(), target)
		} else if !errors.Is(err, hostabi.NotFound) {
			return err
		}
	}
	return write(target)
}

// rename replaces a target in one step where the server can. Otherwise the old
// file is moved aside, not deleted, until the new one has taken its place.
func (c *connection) rename(from, to string, replace bool) error {
	targetRefused, err := c.move(from, to)
	if !targetRefused || !replace || c.spent {
		return err
	}
	if old, missing := c.stat(to); missing != nil || old.kind != kindFile {
		return err
	}
	return remote.Replace(from, to, func(from, to string) error {
		_, err := c.move(from, to)
		return err
	}, c.remove)
}

func (c *connection) move(from, to string) (targetRefused bool, err error) {
	answer, err := c.send("RNFR", from)
	if err != nil {
		return false, err
	}
	if !answer.intermediate() {
		return false, c.missingOrRefused("RNFR", from, answer)
	}
	err = c.expect("RNTO", to)
	return err != nil, err
}

func (c *connection) remove(name string) error {
	answer, err := c.send("DELE", name)
	if err != nil || answer.done() {
		return err
	}
	return c.missingOrRefused("DELE", name, answer)
}

func (c *connection) missingOrRefused(verb, name string, answer reply) error {
	if answer.absent() {
		if _, err := c.stat(name); errors.Is(err, hostabi.NotFound) {
			return err
		}
	}
	return c.refusal(verb, name, answer)
}

// makeDirectory makes the missing parents too.
func (c *connection) makeDirectory(name string) error {
	err := c.enter(name)
	if err == nil || c.spent || parent(name) == name {
		return err
	}
	// A parent may be closed to the user and still be there, so MKD has the last word.
	if err := c.makeDirectory(parent(name)); c.spent {
		return err
	}
	if err = c.expect("MKD", name); err != nil && !c.spent && c.enter(name) == nil {
		return nil // someone else just made it
	}
	return err
}

func (c *connection) setMode(name string, mode int64) error {
	return c.expect("SITE CHMOD", fmt.Sprintf("%03o %s", mode, name))
}

func (c *connection) setModified(name string, modified time.Time) error {
	verb := "MDTM" // vsftpd's way
	if c.features["MFMT"] {
		verb = "MFMT"
	}
	return c.expect(verb, modified.UTC().Format(timeLayout)+" "+name)
}

// checkCommands refuses raw commands that would send data to another address,
// drop TLS, change the login or put the replies out of step.
func checkCommands(commands []string) error {
	if len(commands) > maxCommands {
		return host.Errorf(hostabi.Limit, "at most %d FTP commands can be sent at once", maxCommands)
	}
	for _, command := range commands {
		verb, _ := splitCommand(command)
		if verb == "" || strings.Trim(verb, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != "" {
			return host.Errorf(hostabi.Invalid, "an FTP command must start with a word such as SITE")
		}
		switch verb {
		case "PORT", "EPRT", "LPRT", "PASV", "EPSV", "LPSV", "MODE", "REST", "ABOR",
			"AUTH", "PROT", "PBSZ", "CCC", "USER", "PASS", "REIN", "QUIT",
			"RETR", "STOR", "STOU", "APPE", "LIST", "NLST", "MLSD":
			return host.Errorf(hostabi.Invalid, "%s cannot be sent as a raw FTP command: Weir manages the login and the transfers", verb)
		}
	}
	return nil
}

func splitCommand(command string) (verb, argument string) {
	verb, argument, _ = strings.Cut(strings.TrimLeft(command, " "), " ")
	return strings.ToUpper(verb), argument
}

// runCommands sends raw commands from a directory, and stops at a refusal.
func (c *connection) runCommands(directory string, commands []string) ([]reply, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	if err := c.enter(directory); err != nil {
		return nil, err
	}
	c.spent = true // they may change settings that the next request relies on
	var replies []reply
	for _, command := range commands {
		verb, argument := splitCommand(command)
		answer, err := c.send(verb, argument)
		if err == nil && !answer.done() && !answer.intermediate() {
			err = c.refusal(verb, "", answer) // the argument may be a secret
		}
		if err != nil {
			return nil, err
		}
		replies = append(replies, answer)
	}
	return replies, nil
}
