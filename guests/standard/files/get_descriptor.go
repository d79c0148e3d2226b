package files

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	inputDirectory  = "Input Directory"
	fileFilter      = "File Filter"
	pathFilter      = "Path Filter"
	batchSize       = "Batch Size"
	keepSource      = "Keep Source File"
	recurse         = "Recurse Subdirectories"
	pollingInterval = "Polling Interval"
	ignoreHidden    = "Ignore Hidden Files"
	settleTime      = "Settle Time"
	minAge          = "Minimum File Age"
	maxAge          = "Maximum File Age"
	minSize         = "Minimum File Size"
	maxSize         = "Maximum File Size"
)

// fileFacts are in the order in which files.import answers.
var fileFacts = []sdk.Attribute{
	{Name: "file.lastModifiedTime", Description: "When the file was last written, as in 2026-03-01T14:30:00+0100."},
	{Name: "file.creationTime", Description: "When it was made, where the file system keeps that."},
	{Name: "file.lastAccessTime", Description: "When it was last read, where the file system keeps that."},
	{Name: "file.permissions", Description: "Its permissions, as in rw-r--r--."},
	{Name: "file.owner", Description: "The user who owns it."},
	{Name: "file.group", Description: "The group that owns it."},
}

func getFile() sdk.Processor {
	return sdk.Processor{Start: startGetter, Validate: validateGetter, Descriptor: sdk.Descriptor{
		Type: "GetFile", FormerTypes: kit.NiFiClass("GetFile"),
		Summary: "Watches a directory and takes in each file once, oldest first, when it has stopped growing.",
		Input:   hostabi.InputForbidden, Serial: true, Needs: []hostabi.Need{hostabi.NeedFiles},
		Properties: []sdk.Property{
			{
				Name: inputDirectory, Required: true, Kind: hostabi.KindDirectory, Expressions: hostabi.ScopeEnvironment,
				Description: "Where to look. Links inside it are not followed.",
			},
			{Name: fileFilter, Kind: hostabi.KindRegex, Default: `[^\.].*`, Description: "A file's whole name must match this."},
			{
				Name: pathFilter, Kind: hostabi.KindRegex, When: kit.When(recurse, "true"),
				Description: "Takes only files in subdirectories whose whole relative path matches this.",
			},
			{Name: batchSize, Kind: hostabi.KindPositive, Default: "10", Description: "The most files that one trigger takes."},
			kit.Flag(keepSource, false, "Leaves each file in place, and takes it again only if it changes. Otherwise it is deleted once it is safely queued."),
			kit.Flag(recurse, true, "Also looks in subdirectories."),
			{
				Name: pollingInterval, Kind: hostabi.KindDuration, Default: "30 sec",
				Description: "How often to look when the system reports no change, as on a network share. Zero means 1 sec.",
			},
			kit.Flag(ignoreHidden, true, "Passes over files and directories whose name starts with a dot."),
			{
				Name: settleTime, Kind: hostabi.KindDuration, Default: "1 sec", NiFiDefault: "0 sec", Extension: true,
				Description: "How long a file must stay unchanged. Zero also takes files that are still open for writing.",
			},
			{Name: minAge, Kind: hostabi.KindDuration, Default: "0 sec", Description: "Leaves files that were written more recently."},
			{Name: maxAge, Kind: hostabi.KindDuration, Description: "Leaves files that were written longer ago."},
			{Name: minSize, Kind: hostabi.KindSize, Default: "0 B", Description: "Leaves smaller files."},
			{Name: maxSize, Kind: hostabi.KindSize, Description: "Leaves larger files."},
		},
		Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "A FlowFile for each file."}},
		Writes: append([]sdk.Attribute{
			{Name: "filename", Description: "The file's name."},
			{Name: "path", Description: "Its directory relative to Input Directory, as in ./ or a/b/."},
			{Name: "absolute.path", Description: "Its directory in full."},
		}, fileFacts...),
	}}
}

func validateGetter(c sdk.Context) error {
	var problems []error
	if most := c.Property(maxSize); most.IsSet && most.Size() < c.Property(minSize).Size() {
		problems = append(problems, errors.New("the "+maxSize+" is below the "+minSize+", so no file would be taken"))
	}
	youngest := max(c.Property(minAge).Duration(), c.Property(settleTime).Duration())
	if most := c.Property(maxAge); most.IsSet && most.Duration() <= youngest {
		problems = append(problems, errors.New("the "+maxAge+" must be above both the "+minAge+" and the "+settleTime+", or no file would be taken"))
	}
	return errors.Join(problems...)
}
