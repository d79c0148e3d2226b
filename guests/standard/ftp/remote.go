package ftp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// The kinds of entry that the processors tell apart.
const (
	kindFile       = "file"
	kindDirectory  = "directory"
	kindLink       = "link"
	kindUnreadable = "unreadable"
)

// version is as much as a server tells of a file's content without sending it.
type version struct {
	size int64
	// modified is in milliseconds since 1970, or 0 if unknown.
	modified int64
}

// entry is a line of a listing, whose time may be coarse and in any zone.
type entry struct {
	name, kind                string
	listed                    version
	permissions, owner, group string
}

// line is an entry as the host encodes it. Large listings are kept in this
// form, since an instance that grows large is dropped, and its backlog with it.
type line hostabi.Fields

func (l line) entry() entry {
	f := hostabi.ReadFields(l)
	return entry{f.Text(), f.Text(), version{f.Int(), f.Int()}, f.Text(), f.Text(), f.Text()}
}

func (e *entry) line() line {
	return line(hostabi.Fields(nil).Text(e.name).Text(e.kind).Int(e.listed.size).Int(e.listed.modified).Text(e.permissions).Text(e.owner).Text(e.group))
}

// remote is a login on a server. Its methods are the host's operations.
type remote struct {
	protocol, scheme, host, port, user string
	options                            hostabi.Fields
}

// uri names a file in provenance.
func (r *remote) uri(path string) string {
	host := r.host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	return r.scheme + "://" + host + ":" + r.port + "/" + strings.TrimPrefix(strings.TrimPrefix(path, "./"), "/")
}

func (r *remote) at(path string) hostabi.Fields { return sdk.Arguments().Bytes(r.options).Text(path) }

func do(operation string, arguments hostabi.Fields) error {
	_, err := sdk.Call(operation, arguments)
	return err
}

// list also gives the directory's path with links resolved.
func (r *remote) list(directory string, hidden bool) (resolved string, lines []line, err error) {
	f, err := sdk.Call(r.protocol+".list", r.at(directory).Bool(hidden))
	resolved = f.Text()
	count := 0
	for ahead := f; ahead.More(); ahead.Bytes() {
		count++
	}
	lines = make([]line, count)
	for i := range lines {
		lines[i] = slices.Clone(f.Bytes())
	}
	return resolved, lines, err
}

func (r *remote) stat(path string) (kind string, exact version, err error) {
	f, err := sdk.Call(r.protocol+".stat", r.at(path))
	return f.Text(), version{f.Int(), f.Int()}, err
}

// errChanged means that a file is no longer the one that was looked at.
var errChanged = &hostabi.Error{Code: hostabi.Failed, Message: "the file has changed"}

// confirm fails unless a file is still at the given version.
func (r *remote) confirm(path string, expected version) error {
	_, actual, err := r.stat(path)
	if err == nil && actual != expected {
		return errChanged
	}
	return err
}

// retrieve replaces a FlowFile's content with the given version of a file.
// After a failure the FlowFile must be reverted or removed.
func (r *remote) retrieve(path string, expected version, into sdk.FlowFile) (checksum int64, err error) {
	_, _ = into.Write(nil) // an empty file must replace the content too
	f, err := sdk.Call(r.protocol+".retrieve", r.at(path).Int(int64(into)))
	if checksum = f.Int(); err == nil {
		err = r.confirm(path, expected)
	}
	return checksum, err
}

func (r *remote) store(path string, file sdk.FlowFile, replace bool, commands []string) error {
	return do(r.protocol+".store", appendAll(r.at(path).Int(int64(file)).Bool(replace), commands))
}

func (r *remote) rename(from, to string, replace bool) error {
	return do(r.protocol+".rename", r.at(from).Text(to).Bool(replace))
}

func (r *remote) remove(path string) error { return do(r.protocol+".delete", r.at(path)) }

func (r *remote) makeDirectory(path string) error { return do(r.protocol+".mkdir", r.at(path)) }

func (r *remote) setMode(path string, mode int64) error {
	return do(r.protocol+".chmod", r.at(path).Int(mode))
}

func (r *remote) setModified(path string, modified int64) error {
	return do(r.protocol+".touch", r.at(path).Int(modified))
}

func (r *remote) run(directory string, commands []string) error {
	if len(commands) == 0 {
		return nil
	}
	return do(r.protocol+".command", appendAll(r.at(directory), commands))
}

func appendAll(fields hostabi.Fields, texts []string) hostabi.Fields {
	for _, text := range texts {
		fields = fields.Text(text)
	}
	return fields
}

// failure names the file that an error is about.
func failure(doing, path string, err error) string {
	return "cannot " + doing + " " + strconv.Quote(path) + ": " + err.Error()
}
