package files

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	inputDirectory  = "Input Directory"
	fileFilter      = "File Filter"
	pathFilter      = "Path Filter"
	recurse         = "Recurse Subdirectories"
	pollingInterval = "Polling Interval"
	ignoreHidden    = "Ignore Hidden Files"
	settleTime      = "Settle Time"
	minAge          = "Minimum File Age"
	maxAge          = "Maximum File Age"
	minSize         = "Minimum File Size"
	maxSize         = "Maximum File Size"

	// noMaximum is that of a size or an age in a scan.
	noMaximum = -1
)

// scanProperties are those of GetFile and ListFile.
func scanProperties(own ...sdk.Property) []sdk.Property {
	return slices.Concat([]sdk.Property{
		{
			Name: inputDirectory, Required: true, Kind: hostabi.KindDirectory, Expressions: hostabi.ScopeEnvironment,
			Description: "Where to look. Links inside it are not followed.",
		},
		{Name: fileFilter, Kind: hostabi.KindRegex, Default: `[^\.].*`, Description: "A file's whole name must match this."},
		{
			Name: pathFilter, Kind: hostabi.KindRegex, When: kit.When(recurse, "true"),
			Description: "Takes only files in subdirectories whose whole relative path matches this.",
		},
		kit.Flag(recurse, true, "Also looks in subdirectories."),
	}, own, []sdk.Property{
		kit.Flag(ignoreHidden, true, "Passes over files and directories whose name starts with a dot."),
		{
			Name: settleTime, Kind: hostabi.KindDuration, Default: "1 sec", NiFiDefault: "0 sec", Extension: true,
			Description: "How long a file must stay unchanged. Zero also takes files that are still open for writing.",
		},
		{Name: minAge, Kind: hostabi.KindDuration, Default: "0 sec", Description: "Leaves files that were written more recently."},
		{Name: maxAge, Kind: hostabi.KindDuration, Description: "Leaves files that were written longer ago."},
		{Name: minSize, Kind: hostabi.KindSize, Default: "0 B", Description: "Leaves smaller files."},
		{Name: maxSize, Kind: hostabi.KindSize, Description: "Leaves larger files."},
	})
}

func pollingProperty() sdk.Property {
	return sdk.Property{
		Name: pollingInterval, Kind: hostabi.KindDuration, Default: "30 sec",
		Description: "How often to look when the system reports no change, as on a network share. Zero means 1 sec.",
	}
}

// pollingExtension is for a type that NiFi polls by its schedule alone.
func pollingExtension() sdk.Property {
	property := pollingProperty()
	property.Extension, property.NiFiDefault = true, "0 sec"
	return property
}

func readPolling(c sdk.Context) time.Duration {
	return cmp.Or(c.Property(pollingInterval).Duration(), time.Second)
}

// locationProperty is NiFi's choice of where a cluster keeps the state.
func locationProperty(name string, formerNames ...string) sdk.Property {
	return sdk.Property{
		Name: name, FormerNames: formerNames, Default: "Local", Allowed: []string{"Local", "Remote"},
		Description: "Both keep the state in Weir's store, since there is one node.",
	}
}

func validateScan(c sdk.Context) error {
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

// scanner has the host read a directory.
type scanner struct {
	directory    string
	query        hostabi.Fields
	settle, poll time.Duration
}

type sourceFile struct{ name, identity string }

// newScanner reads the scanProperties. With emptyTop, a Path Filter that matches
// the empty text lets in the files of the directory itself.
func newScanner(c sdk.Context, settle time.Duration, watch, emptyTop bool) (scanner, error) {
	directory := c.Property(inputDirectory)
	if directory.Err == nil && directory.Text == "" {
		return scanner{}, errors.New("the " + inputDirectory + " is empty")
	}
	largest, oldest := int64(noMaximum), int64(noMaximum)
	if value := c.Property(maxSize); value.IsSet {
		largest = value.Size()
	}
	if value := c.Property(maxAge); value.IsSet {
		oldest = value.Duration().Milliseconds()
	}
	query := hostabi.Fields{}.
		Text(directory.Text).Bool(c.Property(recurse).Bool()).Bool(!c.Property(ignoreHidden).Bool()).
		Text(c.Property(fileFilter).Text).Text(c.Property(pathFilter).Text).
		Int(c.Property(minSize).Size()).Int(largest).
		Int(c.Property(minAge).Duration().Milliseconds()).Int(oldest).Int(settle.Milliseconds()).
		Bool(watch).Bool(emptyTop)
	return scanner{directory.Text, query, settle, readPolling(c)}, directory.Err
}

// nextLook says when to read a directory again.
type nextLook struct {
	after time.Duration
	// due says that a file is known to be ready then.
	due bool
}

func (n nextLook) ask(s sdk.Session) {
	if n.due {
		s.WakeAfter(n.after)
	} else {
		s.PollAfter(n.after)
	}
}

// scan lines up the files for nextFiles.
func (d scanner) scan(s sdk.Session) (nextLook, error) {
	answer, err := sdk.Call("files.scan", d.query)
	untilSettled, untilOfAge := time.Duration(answer.Int())*time.Millisecond, time.Duration(answer.Int())*time.Millisecond
	if unreadable := answer.Text(); unreadable != "" {
		s.Warn("a subdirectory is passed over: " + unreadable)
	}
	return nextLook{min(d.poll, cmp.Or(untilOfAge, d.poll), cmp.Or(untilSettled, d.poll)), untilSettled > 0}, err
}

// considerOpen looks sooner if a file is open, since closing it is not a change that is reported.
func (d scanner) considerOpen(look nextLook, anyOpen bool) nextLook {
	if anyOpen {
		look.after = min(look.after, d.settle)
	}
	return look
}

func (d scanner) isGone(name string) bool {
	_, err := sdk.Call("files.identity", sdk.Arguments().Text(d.directory).Text(name))
	return errors.Is(err, hostabi.NotFound)
}

// nextFiles gives none at the end of the last scan.
func nextFiles(most int) (files []sourceFile, err error) {
	answer, err := sdk.Call("files.next", sdk.Arguments().Int(int64(most)))
	for answer.More() {
		files = append(files, sourceFile{answer.Text(), answer.Text()})
	}
	return files, err
}

// fileFacts are in the order in which the host answers.
var fileFacts = [...]sdk.Attribute{
	{Name: "file.lastModifiedTime", Description: "When the file was last written, as in 2026-03-01T14:30:00+0100."},
	{Name: "file.creationTime", Description: "When it was made, where the file system keeps that."},
	{Name: "file.lastAccessTime", Description: "When it was last read, where the file system keeps that."},
	{Name: "file.permissions", Description: "Its permissions, as in rw-r--r--."},
	{Name: "file.owner", Description: "The user who owns it."},
	{Name: "file.group", Description: "The group that owns it."},
}

func fileAttributes() []sdk.Attribute {
	return append([]sdk.Attribute{
		{Name: "filename", Description: "The file's name."},
		{Name: "path", Description: "Its directory relative to Input Directory, as in ./ or a/b/."},
		{Name: "absolute.path", Description: "Its directory in full."},
	}, fileFacts[:]...)
}

// facts has a file's absolute directory and the values of fileFacts.
type facts struct {
	directory string
	values    [len(fileFacts)]string
}

func readFacts(answer *hostabi.FieldReader) facts {
	f := facts{directory: answer.Text()}
	for i := range f.values {
		f.values[i] = answer.Text()
	}
	return f
}

// describe sets the fileAttributes, with only the first count of the fileFacts.
func (f *facts) describe(file sdk.FlowFile, name string, count int) {
	relative, base := path.Split(name)
	file.SetAttribute("path", cmp.Or(relative, "./"))
	file.SetAttribute("absolute.path", f.directory+"/")
	for i, value := range f.values[:count] {
		if value != "" {
			file.SetAttribute(fileFacts[i].Name, value)
		}
	}
	file.SetAttribute("filename", base)
}

// status is what files.status tells. Modified is in Unix milliseconds.
type status struct {
	identity, name string
	size, modified int64
	hasWriter      bool
	facts
}

// arguments starts those of an operation on the file.
func (f sourceFile) arguments(directory string) hostabi.Fields {
	return sdk.Arguments().Text(directory).Text(f.name).Text(f.identity)
}

func (f sourceFile) status(directory string) (status, error) {
	answer, err := sdk.Call("files.status", f.arguments(directory))
	return status{answer.Text(), answer.Text(), answer.Int(), answer.Int(), answer.Bool(), readFacts(&answer)}, err
}
