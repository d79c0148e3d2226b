package ftp

import (
	"slices"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/listing"
	"github.com/weirflow/weir/hostabi"
)

func (p *protocol) list() sdk.Processor {
	return sdk.Processor{
		Descriptor: p.describe("List", hostabi.ScopeEnvironment, sdk.Descriptor{
			Summary:       "Makes an empty FlowFile for each new or changed file on an " + p.title + " server, for Fetch" + p.title + " to fill.",
			Input:         hostabi.InputForbidden,
			Serial:        true,
			Period:        "1 min",
			Properties:    sourceProperties(slices.Concat(listing.Properties("Times are as exact as the server gives them."), boundProperties())...),
			Relationships: listing.Relationships(),
			Writes: slices.Concat(fileAttributes, p.serverAttributes(),
				[]sdk.Attribute{{Name: p.name + ".listing.user", Description: "The user who listed the file."}}, listing.RecordAttributes()),
		}),
		Validate: p.validate,
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			settings, err := listing.ReadSettings(c)
			l := &lister{source: p.source(c), Settings: settings}
			l.oldestFirst, l.bounds = true, readBounds(c)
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
			file.SetAttribute(l.name+".listing.user", p.server.user)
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
