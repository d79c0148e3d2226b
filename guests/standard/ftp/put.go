package ftp

import (
	"errors"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	batchSize          = "Batch Size"
	conflictResolution = "Conflict Resolution"
	dotRename          = "Dot Rename"
	temporaryFilename  = "Temporary Filename"
	rejectZeroBytes    = "Reject Zero-Byte Files"
	lastModifiedTime   = "Last Modified Time"
	permissions        = "Permissions"

	reject = "reject"
)

// The values of Conflict Resolution.
const (
	conflictFail    = "FAIL"
	conflictReject  = "REJECT"
	conflictIgnore  = "IGNORE"
	conflictRename  = "RENAME"
	conflictReplace = "REPLACE"
	conflictNone    = "NONE"
)

func (p *protocol) put() sdk.Processor {
	var commands *sdk.Dynamic
	if p.hasCommands {
		commands = &sdk.Dynamic{
			Description: "pre.cmd.N and post.cmd.N are raw FTP commands, sent in the order of N before and after each upload.",
			Expressions: hostabi.ScopeFlowFile,
		}
	}
	return sdk.Processor{
		Descriptor: p.describe("Put", hostabi.ScopeFlowFile, sdk.Descriptor{
			Summary: "Uploads each FlowFile to an " + p.title + " server under its filename.",
			Properties: []sdk.Property{
				{Name: remotePath, Description: "The directory to upload to. The default is the login directory.", Expressions: hostabi.ScopeFlowFile},
				kit.Flag(createDirectory, false, "Whether to make the directory if it is missing."),
				{
					Name: conflictResolution, Default: conflictFail, NiFiDefault: conflictNone,
					Allowed: []string{conflictFail, conflictReject, conflictIgnore, conflictRename, conflictReplace, conflictNone},
					Description: "What to do if the name is taken: penalize and fail, reject, succeed without uploading, " +
						"put a number before the name, or overwrite. NONE overwrites without looking.",
				},
				kit.Flag(dotRename, true, "Whether to upload under a hidden name and rename the file once it is whole."),
				{
					Name: temporaryFilename, Expressions: hostabi.ScopeFlowFile,
					Description: "The name to upload under instead of the hidden one. A file of that name is overwritten.",
				},
				kit.Flag(rejectZeroBytes, true, "Whether an empty FlowFile is penalized and rejected."),
				{Name: lastModifiedTime, Description: "The time to give the file, such as 2026-01-31T12:00:00+0100.", Expressions: hostabi.ScopeFlowFile},
				{Name: permissions, Description: "The mode to give the file, such as rw-r----- or 640.", Expressions: hostabi.ScopeFlowFile},
				{Name: batchSize, Description: "The most FlowFiles to upload in one trigger.", Default: "500", Kind: hostabi.KindPositive},
			},
			Dynamic: commands,
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The file is on the server."},
				{Name: sdk.Failure, Description: "The upload failed and may work later. The FlowFile is penalized."},
				{Name: reject, Description: "The FlowFile is empty, or its name is taken."},
			},
		}),
		Validate: func(c sdk.Context) error {
			_, _, err := commandProperties(c)
			return errors.Join(p.validate(c), err, validateMetadata(c))
		},
		Start: p.startPut,
	}
}

type putter struct {
	connector
	conflict                      string
	create, hide, rejectZeroBytes bool
	batch                         int
	// before and after name the properties that hold raw commands.
	before, after []string
}

func (p *protocol) startPut(c sdk.Context) (sdk.Trigger, error) {
	before, after, err := commandProperties(c)
	started := &putter{
		connector:       p.connector(c),
		conflict:        c.Property(conflictResolution).Text,
		create:          c.Property(createDirectory).Bool(),
		hide:            c.Property(dotRename).Bool(),
		rejectZeroBytes: c.Property(rejectZeroBytes).Bool(),
		batch:           int(c.Property(batchSize).Int()),
		before:          before,
		after:           after,
	}
	return started.trigger, err
}

// outcome is where a FlowFile goes, and why if it was not uploaded.
type outcome struct {
	relationship string
	penalize     bool
	reason       string
}

func (p *putter) trigger(s sdk.Session) error {
	for range p.batch {
		file, ok := s.GetUpTo(p.batch)
		if !ok {
			break
		}
		result, err := p.put(s, file)
		level := hostabi.LevelWarn
		if err != nil {
			result, level = outcome{sdk.Failure, true, err.Error()}, hostabi.LevelError
		}
		if result.reason != "" {
			s.Log(level, about(file)+" goes to "+result.relationship+": "+result.reason)
		}
		if result.penalize {
			file.Penalize()
		}
		file.Transfer(result.relationship)
		if err != nil && !errors.Is(err, hostabi.Invalid) {
			s.Yield() // the next FlowFile would fare no better
			break
		}
		s.Commit() // so that a crash repeats one upload at most
	}
	return nil
}

func (p *putter) put(s sdk.Session, file sdk.FlowFile) (outcome, error) {
	if p.rejectZeroBytes && file.Size() == 0 {
		return outcome{reject, true, "it is empty"}, nil
	}
	u, err := p.newUpload(s, file)
	if err != nil {
		return outcome{}, err
	}
	defer u.discardTemporary()
	return u.resolve()
}
