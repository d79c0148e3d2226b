package files

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	outputDirectory   = "Directory"
	conflict          = "Conflict Resolution Strategy"
	createDirectories = "Create Missing Directories"
	maxFileCount      = "Maximum File Count"
	lastModified      = "Last Modified Time"
	permissions       = "Permissions"
	owner             = "Owner"
	group             = "Group"

	conflictFail, conflictReplace, conflictIgnore = "fail", "replace", "ignore"

	// exportBatch is the most files that files.export takes at once.
	exportBatch = 64
)

func putFile() sdk.Processor {
	return sdk.Processor{Start: startPutter, Validate: validatePutter, Descriptor: sdk.Descriptor{
		Type: "PutFile", FormerTypes: kit.NiFiClass("PutFile"),
		Summary: "Writes each FlowFile to a directory under its filename. A file appears whole or not at all.",
		Needs:   []hostabi.Need{hostabi.NeedFiles},
		Properties: []sdk.Property{
			{
				Name: outputDirectory, Required: true, Kind: hostabi.KindDirectory, Expressions: hostabi.ScopeFlowFile,
				Description: "Where to write, such as ./out/${path}. An expression cannot lead above the directory written before it.",
			},
			{
				Name: conflict, Allowed: []string{conflictFail, conflictReplace, conflictIgnore}, Default: conflictFail,
				Description: "What to do when the name is taken. With ignore, the FlowFile goes to success without being written.",
			},
			kit.Flag(createDirectories, true, "Creates the directory if it is missing."),
			{Name: maxFileCount, Kind: hostabi.KindCount, Description: "Fails FlowFiles while the directory has this many other entries."},
			{
				Name: lastModified, Expressions: hostabi.ScopeFlowFile,
				Description: "The file's time, as in 2026-03-01T14:30:00+0100 or ${file.lastModifiedTime}.",
			},
			{Name: permissions, Expressions: hostabi.ScopeFlowFile, Description: "The file's permissions, as in rw-r--r-- or 644."},
			{Name: owner, Expressions: hostabi.ScopeFlowFile, Description: "The file's user, by name or number. Not for tenants of a server."},
			{Name: group, Expressions: hostabi.ScopeFlowFile, Description: "The file's group, by name or number. Not for tenants of a server."},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "FlowFiles that are on disk."},
			{Name: sdk.Failure, Description: "FlowFiles that could not be written, penalized."},
		},
	}}
}

// validatePutter only warns, since a FlowFile's attributes may complete a value.
func validatePutter(c sdk.Context) error {
	const caveat = "warning: unless attributes complete it, "
	_, modeErr := kit.ParsePermissions(c.Property(permissions).Text)
	_, timeErr := kit.ParseFileTime(c.Property(lastModified).Text)
	return errors.Join(kit.About(caveat+permissions, modeErr), kit.About(caveat+lastModified, timeErr))
}

type putter struct {
	conflict string
	create   bool
	maxFiles sdk.Value
	// The files that wait to be exported together, and a request for each.
	waiting           []sdk.FlowFile
	requests, request hostabi.Fields
}

func startPutter(c sdk.Context) (sdk.Trigger, error) {
	p := &putter{conflict: c.Property(conflict).Text, create: c.Property(createDirectories).Bool(), maxFiles: c.Property(maxFileCount)}
	return p.trigger, nil
}

func (p *putter) trigger(s sdk.Session) error {
	p.waiting, p.requests = p.waiting[:0], p.requests[:0]
	for file, ok := s.Get(); ok; file, ok = s.Get() {
		if err := p.prepare(file); err != nil {
			refuse(s, file, err.Error())
			continue
		}
		p.waiting, p.requests = append(p.waiting, file), p.requests.Bytes(p.request)
		// A count is only right if the files before have been written.
		if len(p.waiting) == exportBatch || p.maxFiles.IsSet {
			if err := p.export(s); err != nil {
				return err
			}
		}
	}
	return p.export(s)
}

// prepare builds the request for one FlowFile.
func (p *putter) prepare(file sdk.FlowFile) error {
	var problem error
	evaluate := func(property string) string {
		value := file.Property(property)
		problem = cmp.Or(problem, value.Err)
		return value.Text
	}
	directory, name := evaluate(outputDirectory), file.Attribute("filename")
	mode, modeErr := kit.ParsePermissions(evaluate(permissions))
	modified, timeErr := kit.ParseFileTime(evaluate(lastModified))
	p.request = p.request[:0].Int(int64(file)).Text(directory).Text(name).Text(file.Attribute("uuid")).
		Bool(p.conflict == conflictReplace).Bool(p.create).
		Int(mode).Int(modified).Text(strings.TrimSpace(evaluate(owner))).Text(strings.TrimSpace(evaluate(group)))
	if err := cmp.Or(problem, kit.About(permissions, modeErr), kit.About(lastModified, timeErr)); err != nil {
		return err
	}
	if directory == "" {
		return errors.New("the " + outputDirectory + " is empty for this FlowFile")
	}
	return p.checkRoom(directory, name)
}

func (p *putter) checkRoom(directory, name string) error {
	if !p.maxFiles.IsSet {
		return nil
	}
	answer, err := sdk.Call("files.count", sdk.Arguments().Text(directory).Text(name).Int(p.maxFiles.Int()))
	if err != nil && !errors.Is(err, hostabi.NotFound) {
		return err
	}
	if answer.Int() >= p.maxFiles.Int() {
		return errors.New(strconv.Quote(directory) + " has reached the " + maxFileCount + " of " + p.maxFiles.Text)
	}
	return nil
}

func (p *putter) export(s sdk.Session) error {
	if len(p.waiting) == 0 {
		return nil
	}
	answer, err := sdk.Call("files.export", p.requests)
	if err != nil {
		s.Yield() // no one FlowFile is to blame
		return err
	}
	type result struct {
		code hostabi.Code
		text string
	}
	results := make([]result, len(p.waiting))
	for i := range results {
		results[i] = result{hostabi.Code(answer.Int()), answer.Text()}
	}
	for i, file := range p.waiting {
		switch result := results[i]; {
		case result.code == 0:
			file.Note("SEND", "file:"+result.text)
			file.Transfer(sdk.Success)
		case result.code == hostabi.Exists && p.conflict == conflictIgnore:
			file.Transfer(sdk.Success)
		default:
			refuse(s, file, result.text)
		}
	}
	p.waiting, p.requests = p.waiting[:0], p.requests[:0]
	return nil
}

func refuse(s sdk.Session, file sdk.FlowFile, reason string) {
	file.Penalize()
	kit.Fail(s, file, reason)
}
