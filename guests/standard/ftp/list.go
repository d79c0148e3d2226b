package ftp

import (
	"slices"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	listingStrategy = "Listing Strategy"
	initialTarget   = "Entity Tracking Initial Listing Target"
	trackingWindow  = "Entity Tracking Time Window"
)

func listFTP() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:        "ListFTP",
			FormerTypes: kit.NiFiClass("ListFTP"),
			Summary:     "Makes an empty FlowFile for each new or changed file on an FTP server, for FetchFTP to fill.",
			Input:       hostabi.InputForbidden,
			Serial:      true,
			Period:      "1 min",
			Needs:       needsSockets,
			Properties: sourceProperties(
				sdk.Property{
					Name: listingStrategy, FormerNames: []string{"listing-strategy"}, Default: "timestamps", Allowed: []string{"timestamps", "entities", "none"},
					Description: "With timestamps or entities, each version of a file is listed once. With none, it is listed on every run.",
				},
				sdk.Property{
					Name: initialTarget, FormerNames: []string{"et-initial-listing-target"}, Default: "all", Allowed: []string{"all", "window"},
					When:        kit.When(listingStrategy, "entities"),
					Description: "Whether the first run lists every file, or only those changed within the time window.",
				},
				sdk.Property{
					Name: trackingWindow, FormerNames: []string{"et-time-window"}, Default: "3 hours", Kind: hostabi.KindDuration,
					When:        kit.When(initialTarget, "window"),
					Description: "How far back the first run looks.",
				},
				sdk.Property{
					Name: "Target System Timestamp Precision", FormerNames: []string{"target-system-timestamp-precision"},
					Default: "auto-detect", Allowed: []string{"auto-detect"},
					Description: "Times are as exact as the server gives them.",
				},
			),
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "One FlowFile for each file."}},
			Writes: slices.Concat(fileAttributes, serverAttributes,
				[]sdk.Attribute{{Name: protocol + ".listing.user", Description: "The user who listed the file."}}),
		},
		Validate: validateConnection,
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			l := &lister{source: newSource(c), remembers: c.Property(listingStrategy).Text != "none"}
			if c.Property(initialTarget).Text == "window" {
				l.window = c.Property(trackingWindow)
			}
			l.oldestFirst = true
			return l.trigger, nil
		},
	}
}

type lister struct {
	source
	remembers bool
	window    sdk.Value
	backlog   *poll
}

func (l *lister) trigger(s sdk.Session) error {
	p, err := l.resume(s)
	if err != nil {
		s.Yield()
		return err
	}
	for _, c := range p.ready {
		file := s.Create()
		c.describe(file)
		p.server.describe(file)
		file.SetAttribute("path", c.folder.path)
		file.SetAttribute(protocol+".listing.user", p.server.user)
		file.Transfer(sdk.Success)
		if l.remembers {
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
	return nil
}

// resume goes on with the last listing, or makes a new one.
func (l *lister) resume(s sdk.Session) (*poll, error) {
	var horizon time.Time
	if p := l.backlog; p != nil {
		l.backlog = nil
		return p, l.advance(s, p, horizon)
	}
	if l.window.IsSet {
		horizon = time.Now().Add(-l.window.Duration())
	}
	return l.poll(s, horizon)
}
