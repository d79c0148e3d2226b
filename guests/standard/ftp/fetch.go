package ftp

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	remoteFile       = "Remote File"
	completion       = "Completion Strategy"
	moveDirectory    = "Move Destination Directory"
	moveConflict     = "Move Conflict Resolution"
	notFoundLogLevel = "Log Level When File Not Found"

	completionNone   = "None"
	completionMove   = "Move File"
	completionDelete = "Delete File"

	notFound         = "not.found"
	permissionDenied = "permission.denied"
	commsFailure     = "comms.failure"

	failureReason = "fetch.failure.reason"
)

func (p *protocol) fetch() sdk.Processor {
	whenMoving := kit.When(completion, completionMove)
	create := kit.Flag(createDirectory, false, "Whether to make the destination directory if it is missing.")
	create.When = whenMoving
	return sdk.Processor{
		Descriptor: p.describe("Fetch", hostabi.ScopeFlowFile, sdk.Descriptor{
			Summary: "Replaces each FlowFile's content with a file from an " + p.title + " server.",
			Properties: []sdk.Property{
				{Name: remoteFile, Description: "The file's path, such as ${path}/${filename} after List" + p.title + ".", Required: true, Expressions: hostabi.ScopeFlowFile},
				{
					Name: completion, Default: completionNone, Allowed: []string{completionNone, completionMove, completionDelete},
					Description: "What to do with the file once the FlowFile is on disk.",
				},
				{Name: moveDirectory, Description: "Where to move the file.", Required: true, Expressions: hostabi.ScopeFlowFile, When: whenMoving},
				create,
				{
					Name: moveConflict, Default: conflictFail, Allowed: []string{conflictFail, conflictReplace}, When: whenMoving,
					Description: "Whether a file whose name is taken at the destination stays where it is, or overwrites the other.",
				},
				{
					Name: notFoundLogLevel, FormerNames: []string{"fetchfiletransfer-notfound-loglevel"}, Default: "ERROR", Allowed: kit.LogLevels,
					Description: "The level at which a missing file is logged.",
				},
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The content is the whole file."},
				{Name: notFound, Description: "There is no such file. The FlowFile is penalized."},
				{Name: permissionDenied, Description: "The server or the grants forbid it. The FlowFile is penalized."},
				{Name: commsFailure, Description: "Anything else, such as a cut transfer. The FlowFile is penalized."},
			},
			Writes: append(p.serverAttributes(),
				sdk.Attribute{Name: p.name + ".remote.filename", Description: "The value of Remote File."},
				sdk.Attribute{Name: "filename", Description: "The file's name."},
				sdk.Attribute{Name: "path", Description: "The file's directory, if Remote File names one."},
				sdk.Attribute{Name: failureReason, Description: "The relationship, if it is not success."},
			),
		}),
		Validate: p.validate,
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			f := &fetcher{
				connector:    p.connector(c),
				completion:   c.Property(completion).Text,
				create:       c.Property(createDirectory).Bool(),
				replace:      c.Property(moveConflict).Text == conflictReplace,
				missingLevel: c.Property(notFoundLogLevel).Text,
			}
			return f.trigger, nil
		},
	}
}

func (p *protocol) serverAttributes() []sdk.Attribute {
	return []sdk.Attribute{
		{Name: p.name + ".remote.host", Description: "The server's name."},
		{Name: p.name + ".remote.port", Description: "The server's port."},
	}
}

func (r *remote) describe(file sdk.FlowFile) {
	file.SetAttribute(r.protocol+".remote.host", r.host)
	file.SetAttribute(r.protocol+".remote.port", r.port)
}

type fetcher struct {
	connector
	completion, missingLevel string
	create, replace          bool
}

// download is a file that a FlowFile asks for.
type download struct {
	server            *remote
	path, destination string
	version           version
}

func (f *fetcher) trigger(s sdk.Session) error {
	var fetched []*download
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		d, err := f.fetch(file)
		if err == nil {
			fetched = append(fetched, d)
			file.Transfer(sdk.Success)
			continue
		}
		if f.refuse(file, d, err); unreachable(err) {
			break
		}
	}
	if f.completion != completionNone && len(fetched) > 0 {
		s.Commit() // the host changes nothing on a server before this is on disk
		f.completeAll(s, fetched)
	}
	return nil
}

func (f *fetcher) fetch(file sdk.FlowFile) (d *download, err error) {
	values := &evaluator{file: file}
	d = &download{server: f.remote(values), path: values.path(remoteFile)}
	if values.required(remoteFile); values.err != nil {
		return d, values.err
	}
	if d.label(file); f.completion == completionMove {
		values.required(moveDirectory)
		if d.destination = values.path(moveDirectory); values.err != nil {
			return d, values.err
		}
	}
	var kind string
	if kind, d.version, err = d.server.stat(d.path); err != nil {
		return d, err
	}
	if kind == kindDirectory {
		return d, &hostabi.Error{Code: hostabi.NotFound, Message: "it is a directory"}
	}
	if _, err = d.server.retrieve(d.path, d.version, file); err != nil {
		file.Revert()
		d.label(file)
		return d, err
	}
	file.RemoveAttribute(failureReason)
	file.Note("FETCH", d.server.uri(d.path))
	return d, nil
}

func (d *download) label(file sdk.FlowFile) {
	d.server.describe(file)
	file.SetAttribute(d.server.protocol+".remote.filename", d.path)
	directory, name := split(d.path)
	if file.SetAttribute("filename", name); directory != "" {
		file.SetAttribute("path", directory)
	}
}

func (f *fetcher) refuse(file sdk.FlowFile, d *download, err error) {
	relationship, level := commsFailure, "ERROR"
	switch {
	case errors.Is(err, hostabi.NotFound):
		relationship, level = notFound, f.missingLevel
	case errors.Is(err, hostabi.Denied):
		relationship = permissionDenied
	}
	kit.LogAt(level, about(file)+" goes to "+relationship+": "+failure("fetch", d.path, err))
	file.SetAttribute(failureReason, relationship)
	file.Note("ROUTE", relationship)
	file.Penalize()
	file.Transfer(relationship)
}

func (f *fetcher) completeAll(s sdk.Session, fetched []*download) {
	down := map[string]error{} // a server that has timed out is not waited for again
	for _, d := range fetched {
		address := d.server.uri("")
		err := down[address]
		if err == nil {
			err = f.complete(d)
		}
		if unreachable(err) {
			down[address] = err
		}
		if err != nil {
			s.Warn(strconv.Quote(d.path) + " was fetched but stays on the server: " + strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
}

// complete leaves a file alone if it holds something that was not fetched.
func (f *fetcher) complete(d *download) error {
	switch err := d.server.confirm(d.path, d.version); {
	case errors.Is(err, hostabi.NotFound):
		return nil
	case err != nil:
		return err
	case f.completion == completionDelete:
		return d.server.remove(d.path)
	}
	if f.create {
		if err := d.server.makeDirectory(d.destination); err != nil {
			return err
		}
	}
	_, name := split(d.path)
	return d.server.rename(d.path, join(d.destination, name), f.replace)
}
