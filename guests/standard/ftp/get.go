package ftp

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
)

const (
	pollingInterval = "Polling Interval"
	deleteOriginal  = "Delete Original"
	maxSelects      = "Max Selects"
	naturalOrdering = "Use Natural Ordering"

	// dueKey holds in state the time at which known work falls due. Any
	// instance may get the next trigger, so one's memory is not enough.
	dueKey = "due"

	// sessionBytes ends a batch, so that a stop throws away little, and so that
	// large files need room in the store only one at a time.
	sessionBytes = units.MiB
	// deleteRetry is long because each attempt downloads the file again.
	deleteRetry = 10 * time.Minute
)

func (p *protocol) get() sdk.Processor {
	return sdk.Processor{
		Descriptor: p.describe("Get", hostabi.ScopeEnvironment, sdk.Descriptor{
			Summary: "Picks up files from an " + p.title + " server, and deletes each once its FlowFile is on disk.",
			Input:   hostabi.InputForbidden,
			Serial:  true,
			Properties: sourceProperties(
				sdk.Property{Name: pollingInterval, Description: "The time between looks for new files.", Default: "60 sec", Kind: hostabi.KindDuration},
				kit.Flag(deleteOriginal, true, "Whether to delete a file that was picked up. One that is kept is picked up again only if it changes."),
				sdk.Property{Name: maxSelects, Description: "The most files to download in one trigger.", Default: "100", Kind: hostabi.KindPositive},
				kit.Flag(naturalOrdering, false, "Whether to take the oldest file first, instead of following the server's listing."),
			),
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "One FlowFile for each file."}},
			Writes: append(slices.Clip(fileAttributes),
				sdk.Attribute{Name: "absolute.path", Description: "The file's directory on the server."},
				sdk.Attribute{Name: p.sourceAttribute(), Description: "The server's name."}),
		}),
		Validate: p.validate,
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			g := &getter{source: p.source(c), interval: c.Property(pollingInterval).Duration(), selects: int(c.Property(maxSelects).Int())}
			g.deletes, g.oldestFirst = c.Property(deleteOriginal).Bool(), c.Property(naturalOrdering).Bool()
			return g.trigger, nil
		},
	}
}

func (p *protocol) sourceAttribute() string { return "get" + p.name + ".remote.source" }

type getter struct {
	source
	interval time.Duration
	selects  int
	// backlog and nextPoll are a cache; losing them costs one early listing.
	backlog  *poll
	nextPoll time.Time
}

func (g *getter) trigger(s sdk.Session) error {
	if err := g.work(s); err != nil {
		g.backlog, g.nextPoll = nil, time.Time{}
		s.Yield()
		return err
	}
	if due, pending := loadDue(s); pending {
		s.WakeAfter(max(min(time.Until(due), time.Until(g.nextPoll)), 0))
	} else if g.interval > 0 {
		s.PollAfter(max(time.Until(g.nextPoll), 0))
	}
	return nil
}

func (g *getter) work(s sdk.Session) (err error) {
	if g.backlog == nil {
		now := wallTime()
		resting := now.Before(g.nextPoll) && g.nextPoll.Sub(now) <= g.interval // unless the clock was set back
		if due, pending := loadDue(s); resting && (!pending || now.Before(due)) {
			return nil
		}
		if g.backlog, err = g.poll(s, time.Time{}); err != nil {
			return err
		}
		g.nextPoll = now.Add(g.interval)
	} else if len(g.backlog.ready) == 0 {
		if err := g.advance(s, g.backlog, time.Time{}); err != nil {
			return err
		}
	}
	p := g.backlog
	taken, err := g.takeBatch(s, p)
	if p.finished() {
		g.backlog = nil
	}
	err = errors.Join(err, saveDue(s, p.next()))
	s.Commit() // the host deletes nothing before this is on disk
	if g.deletes {
		err = cmp.Or(err, deleteAll(s, p.server, taken))
		s.Commit() // an error would roll back what was done
	}
	return err
}

func loadDue(s sdk.Session) (due time.Time, pending bool) {
	text, pending := s.State(dueKey)
	millis, _ := strconv.ParseInt(text, 10, 64)
	return time.UnixMilli(millis), pending
}

func saveDue(s sdk.Session, due time.Time) error {
	if !due.IsZero() {
		return s.SetState(dueKey, strconv.FormatInt(due.UnixMilli(), 10))
	}
	if _, pending := loadDue(s); pending {
		s.DeleteState(dueKey)
	}
	return nil
}

// takeBatch gives the files that now have a FlowFile, also when it fails.
func (g *getter) takeBatch(s sdk.Session, p *poll) (taken []candidate, err error) {
	for tried, bytes := 0, int64(0); len(p.ready) > 0 && tried < g.selects && bytes < sessionBytes; tried++ {
		c := p.ready[0]
		p.ready = p.ready[1:]
		if loadRecord(s, c.key) != c.record {
			continue // another instance has dealt with it
		}
		switch err := g.take(s, p.server, &c); {
		case err == nil:
			taken, bytes = append(taken, c), bytes+c.exact.size
		case unreachable(err):
			c.retry = time.Now().UnixMilli() // behind the others, in case this file is the cause
			return taken, errors.Join(errors.New(failure("download", c.path(), err)), c.save(s, c.key))
		case errors.Is(err, errChanged):
			p.dueAt(wallTime()) // the next listing starts to watch it again
		case !errors.Is(err, hostabi.NotFound):
			s.Error(failure("download", c.path(), err))
			c.retry = time.Now().Add(max(g.interval, g.settle, time.Second)).UnixMilli()
			if err := c.save(s, c.key); err != nil {
				return taken, err
			}
		}
	}
	return taken, nil
}

// take makes a file's FlowFile and records that in the same session.
//
// A file that was taken before and is still there has outlived a crash or a
// refusal. It could also be a new one with the old size and time, so only its
// content can tell whether deleting it would lose anything.
func (g *getter) take(s sdk.Session, server *remote, c *candidate) error {
	file := s.Create()
	checksum, err := server.retrieve(c.path(), c.exact, file)
	if err != nil || (c.phase != phaseWaiting && checksum == c.checksum) {
		file.Remove()
		return err
	}
	c.phase, c.checksum, c.retry = phaseTaken, checksum, 0
	if err := c.save(s, c.key); err != nil {
		file.Remove()
		return err
	}
	c.describe(file)
	file.SetAttribute("path", join(c.folder.path, ""))
	file.SetAttribute("absolute.path", join(c.folder.absolute, ""))
	file.SetAttribute(g.sourceAttribute(), server.host)
	file.Note("RECEIVE", server.uri(c.path()))
	file.Transfer(sdk.Success)
	return nil
}

func deleteAll(s sdk.Session, server *remote, taken []candidate) error {
	for _, c := range taken {
		err := server.confirm(c.path(), c.exact)
		if err == nil {
			err = server.remove(c.path())
		}
		switch {
		case err == nil || errors.Is(err, hostabi.NotFound):
			s.DeleteState(c.key)
		case unreachable(err):
			return errors.New(failure("delete", c.path(), err))
		case !errors.Is(err, errChanged): // a later listing picks up the new version
			s.Error(failure("delete", c.path(), err) + "; it is not picked up again unless it changes")
			c.retry = time.Now().Add(deleteRetry).UnixMilli()
			if err := c.save(s, c.key); err != nil {
				return err
			}
		}
	}
	return nil
}
