package ftp

import (
	"slices"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/guests/standard/internal/listing"
	"github.com/weirflow/weir/hostabi"
)

func listFTP() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:          "ListFTP",
			FormerTypes:   kit.NiFiClass("ListFTP"),
			Summary:       "Makes an empty FlowFile for each new or changed file on an FTP server, for FetchFTP to fill.",
			Input:         hostabi.InputForbidden,
			Serial:        true,
			Period:        "1 min",
			Needs:         needsSockets,
			Properties:    sourceProperties(listing.Properties("Times are as exact as the server gives them.")...),
			Relationships: listing.Relationships(),
			Writes: slices.Concat(fileAttributes, serverAttributes,
				[]sdk.Attribute{{Name: protocol + ".listing.user", Description: "The user who listed the file."}}, listing.RecordAttributes()),
		},
		Validate: validateConnection,
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			settings, err := listing.ReadSettings(c)
			l := &lister{source: newSource(c), Settings: settings}
			l.oldestFirst = true
			return l.trigger, err
		},
	}
}

type lister struct {
	source
	listing.Settings
	backlog *poll
}

func (l *lister) trigger(s sdk.Session) error {
	p, err := l.resume(s)
	if err != nil {
		s.Yield()
		return err
	}
	out := l.Output(s)
	for _, c := range p.ready {
		out.Add(listing.Entry{
			Name: c.name, Directory: c.folder.path, Size: c.exact.size, Modified: c.modified(),
			Permissions: c.permissions, Owner: c.owner, Group: c.group,
		}, func(file sdk.FlowFile) {
			c.describe(file)
			p.server.describe(file)
			file.SetAttribute("path", c.folder.path)
			file.SetAttribute(protocol+".listing.user", p.server.user)
		})
		if l.Remembers {
			c.phase = phaseTaken
			if err := c.save(s, c.key); err != nil {
				return err
			}
		}
	}
	if p.ready = nil; !p.finished() {
		l.backlog = p
	}
	if next := p.next(); !next.IsZero() {
		s.WakeAfter(max(time.Until(next), 0))
	}
	return out.Finish()
}

// resume goes on with the last listing, or makes a new one.
func (l *lister) resume(s sdk.Session) (*poll, error) {
	if p := l.backlog; p != nil {
		l.backlog = nil
		return p, l.advance(s, p, time.Time{})
	}
	return l.poll(s, l.Horizon())
}
