// Package ftp holds the processors that put, get, list and fetch files by FTP and by SFTP.
//
// They reach a server only through the remote type, and know nothing else of
// it than what a protocol declares.
package ftp

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// Components returns the four processors for each protocol.
func Components() (all []sdk.Component) {
	for _, p := range []*protocol{plainFTP(), overSSH()} {
		all = append(all, p.put(), p.get(), p.list(), p.fetch())
	}
	return all
}

const (
	// timeLayout is that of file.lastModifiedTime.
	timeLayout = "2006-01-02T15:04:05-0700"

	remotePath      = "Remote Path"
	createDirectory = "Create Directory"
)

// invalid is a fault of the FlowFile or the settings, and not of the server.
func invalid(message string) error { return &hostabi.Error{Code: hostabi.Invalid, Message: message} }

// evaluator reads properties against a FlowFile and keeps the first failure.
type evaluator struct {
	file sdk.FlowFile
	err  error
}

func (e *evaluator) fail(property, problem string) {
	if e.err == nil {
		e.err = invalid(property + ": " + problem)
	}
}

func (e *evaluator) optional(property string) string {
	value := e.file.Property(property)
	if value.Err != nil {
		e.fail(property, value.Err.Error())
	}
	return value.Text
}

func (e *evaluator) required(property string) string {
	text := e.optional(property)
	if strings.TrimSpace(text) == "" {
		e.fail(property, "the value is empty")
	}
	return text
}

// path refuses a ".." that comes from an attribute and not from the flow.
func (e *evaluator) path(property string) string {
	text := e.optional(property)
	if steps := stepsUp(text); steps > 0 && steps > stepsUp(sdk.Context{}.Property(property).Text) {
		e.fail(property, `an attribute puts ".." into `+strconv.Quote(text))
	}
	return text
}

// stepsUp counts the ".." of a path, also as a Windows server would read it.
func stepsUp(path string) (steps int) {
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if segment == ".." {
			steps++
		}
	}
	return steps
}

// checkName refuses a name that would lead out of its directory.
func checkName(name string) error {
	if name == "" || name == "." || strings.Contains(name, "/") || stepsUp(name) > 0 {
		return invalid(strconv.Quote(name) + " is not the name of a file")
	}
	return nil
}

func join(directory, name string) string {
	if directory == "" {
		return name
	}
	return strings.TrimSuffix(directory, "/") + "/" + name
}

// split is the reverse of join.
func split(path string) (directory, name string) {
	slash := strings.LastIndexByte(path, '/')
	if slash == 0 {
		return "/", path[1:]
	}
	return path[:max(slash, 0)], path[slash+1:]
}

// unreachable tells trouble with the server from trouble with one file.
func unreachable(err error) bool { return errors.Is(err, hostabi.Unavailable) }

// about starts a log message with the FlowFile it concerns.
func about(file sdk.FlowFile) string {
	return "FlowFile " + file.Attribute("uuid") + " (" + strconv.Quote(file.Attribute("filename")) + ")"
}
