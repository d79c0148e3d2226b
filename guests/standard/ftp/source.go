package ftp

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	pollBatchSize = "Remote Poll Batch Size"
	settleTime    = "Settle Time"

	// listingPrecision is a little more than the coarsest time of a fresh file in a listing.
	listingPrecision = 61 * time.Second
)

// sourceProperties are those of the processors that get and list.
func sourceProperties(own ...sdk.Property) []sdk.Property {
	return slices.Concat(walkProperties(), own, []sdk.Property{
		{Name: settleTime, Description: "How long a file's size and time must stay the same before it counts as whole.", Default: "10 sec", NiFiDefault: "0 sec", Extension: true, Kind: hostabi.KindDuration},
		{Name: pollBatchSize, Description: "The most files to line up at a time. The rest follow at once.", Default: "5000", Kind: hostabi.KindPositive},
	})
}

var fileAttributes = []sdk.Attribute{
	{Name: "filename", Description: "The file's name."},
	{Name: "path", Description: "The file's directory, starting as Remote Path does."},
	{Name: "file.size", Description: "The file's size in bytes."},
	{Name: "file.lastModifiedTime", Description: "When the file was last changed, in UTC."},
	{Name: "file.permissions", Description: "The file's mode, if the server lists it."},
	{Name: "file.owner", Description: "The file's owner, if the server lists it."},
	{Name: "file.group", Description: "The file's group, if the server lists it."},
}

// source finds the files that have stopped changing and have not been taken.
// It remembers each file instead of the newest time it has seen, so a file
// that arrives with an old time is not missed. It never compares the server's
// clock with its own.
type source struct {
	connector
	selection
	settle time.Duration
	batch  int
	// oldestFirst orders by time instead of by the listing.
	oldestFirst bool
	// deletes offers taken files again, as they should no longer be there.
	deletes bool
	bounds  bounds
}

func (p *protocol) source(c sdk.Context) source {
	return source{
		connector: p.connector(c),
		selection: readSelection(c),
		settle:    c.Property(settleTime).Duration(),
		batch:     int(c.Property(pollBatchSize).Int()),
	}
}

// candidate is a file that is ready, with its record as it stands in state.
type candidate struct {
	entry
	record
	folder *folder
	key    string
}

func (c *candidate) path() string { return join(c.folder.path, c.name) }

// poll is one listing, which may take many triggers to work through. It is
// only a cache: every decision rests on state and on the server.
type poll struct {
	sweeper
	server *remote
	// rest has yet to be examined.
	rest  []found
	ready []candidate
	// due is when another listing is known to have work, or zero.
	due time.Time
}

func (p *poll) finished() bool { return len(p.rest) == 0 && len(p.ready) == 0 }

func (p *poll) dueAt(moment time.Time) {
	if p.due.IsZero() || moment.Before(p.due) {
		p.due = moment
	}
}

// next is when there is known work, or zero.
func (p *poll) next() time.Time {
	if p.finished() {
		return p.due
	}
	return wallTime()
}

// poll treats files older than horizon as taken, but only the first time it
// sees the server. A zero horizon leaves out none.
func (o *source) poll(s sdk.Session, horizon time.Time) (*poll, error) {
	values := &evaluator{}
	p, path := &poll{server: o.remote(values)}, values.optional(remotePath)
	if values.err != nil {
		return nil, values.err
	}
	w := walk{selection: o.selection, server: p.server}
	if err := w.run(cmp.Or(path, ".")); err != nil {
		return nil, errors.New(failure("list", path, err))
	}
	report(s, w.problems)
	first, err := forgetGone(s, &w)
	if err != nil {
		return nil, err
	}
	p.rest = w.files
	if o.oldestFirst {
		slices.SortFunc(p.rest, func(a, b found) int { return cmp.Or(cmp.Compare(a.listedTime, b.listedTime), a.position-b.position) })
	}
	if !first {
		horizon = time.Time{}
	}
	return p, o.advance(s, p, horizon)
}

// advance examines files until a batch is ready. A horizon must reach all of
// them in this one session.
func (o *source) advance(s sdk.Session, p *poll, horizon time.Time) error {
	var problems []string
	for ; len(p.rest) > 0 && (len(p.ready) < o.batch || !horizon.IsZero()); p.rest = p.rest[1:] {
		p.step()
		c := candidate{entry: p.rest[0].line.entry(), folder: p.rest[0].folder}
		if !o.bounds.admit(c.entry.listed) {
			continue
		}
		c.key = c.folder.key(c.name)
		c.record = loadRecord(s, c.key)
		if err := o.examine(s, p, c, horizon); unreachable(err) {
			return err
		} else if err != nil && !errors.Is(err, hostabi.NotFound) {
			problems = append(problems, failure("examine", c.path(), err))
		}
	}
	report(s, problems)
	slices.SortStableFunc(p.ready, func(a, b candidate) int {
		if a.retry == b.retry && o.oldestFirst {
			return cmp.Compare(a.modified(), b.modified())
		}
		return cmp.Compare(a.retry, b.retry) // a file that has failed must not hold up the others
	})
	return nil
}

// report logs one warning however much was passed over.
func report(s sdk.Session, problems []string) {
	switch {
	case len(problems) == 1:
		s.Warn("passed over: " + problems[0])
	case len(problems) > 1:
		s.Warn("passed over: " + problems[0] + " (and " + strconv.Itoa(len(problems)-1) + " more)")
	}
}

// examine brings a file's record up to date, and adds the file to the poll if it is due.
func (o *source) examine(s sdk.Session, p *poll, c candidate, horizon time.Time) error {
	before, now := c.record, wallTime()
	if o.worthAsking(&c, now) {
		_, exact, err := p.server.stat(c.path())
		if err != nil {
			return err
		}
		c.observe(exact, c.entry.listed, now)
	}
	if !horizon.IsZero() && c.modified() != 0 && c.modified() < horizon.UnixMilli() {
		c.phase = phaseTaken
	}
	settles := time.UnixMilli(c.seen).Add(o.settle)
	switch {
	case now.UnixMilli() < c.retry || (c.phase != phaseWaiting && !o.deletes):
	case c.phase == phaseWaiting && now.Before(settles):
		p.dueAt(settles)
	case len(p.ready) == o.batch:
		p.dueAt(now)
	default:
		p.ready = append(p.ready, c)
	}
	if c.record == before {
		return nil
	}
	return c.save(s, c.key)
}

// worthAsking spares a request whose answer could not yet decide anything.
func (o *source) worthAsking(c *candidate, now time.Time) bool {
	watched := now.Sub(time.UnixMilli(c.seen))
	switch {
	case c.phase == "" || c.record.listed != c.entry.listed || watched < 0:
		return true
	case c.phase == phaseWaiting:
		return watched >= o.settle
	case o.deletes && now.UnixMilli() >= c.retry:
		return true
	}
	return c.phase == phaseTaken && watched >= listingPrecision
}

// observe takes in how the file looks now.
func (r *record) observe(exact, listed version, now time.Time) {
	// A listing drops the time of day as a file ages, so it decides only if nothing else can.
	changed := r.phase == "" || exact != r.exact || (exact.modified == 0 && listed != r.listed)
	switch {
	case changed:
		*r = record{phase: phaseWaiting, exact: exact, listed: listed, seen: now.UnixMilli()}
	case listed != r.listed || now.UnixMilli() < r.seen:
		if r.listed, r.seen = listed, now.UnixMilli(); r.phase == phaseSure {
			r.phase = phaseTaken
		}
	case r.phase == phaseTaken && now.Sub(time.UnixMilli(r.seen)) >= listingPrecision:
		r.phase = phaseSure
	}
}

// modified is the best time there is for the file.
func (c *candidate) modified() int64 { return cmp.Or(c.exact.modified, c.entry.listed.modified) }

// describe sets the attributes of fileAttributes but path.
func (c *candidate) describe(file sdk.FlowFile) {
	file.SetAttribute("filename", c.name)
	file.SetAttribute("file.size", strconv.FormatInt(c.exact.size, 10))
	if c.modified() != 0 {
		file.SetAttribute("file.lastModifiedTime", time.UnixMilli(c.modified()).UTC().Format(timeLayout))
	}
	for _, pair := range [...][2]string{{"file.permissions", c.permissions}, {"file.owner", c.owner}, {"file.group", c.group}} {
		if pair[1] != "" {
			file.SetAttribute(pair[0], pair[1])
		}
	}
}

// wallTime has no monotonic reading, so that all of a source's times follow the
// clock of those in its state.
func wallTime() time.Time { return time.Now().Round(0) }
