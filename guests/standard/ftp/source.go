package ftp

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	pollBatchSize = "Remote Poll Batch Size"
	settleTime    = "Settle Time"

	// The keys of a source's state.
	serverKey  = "server"
	filePrefix = "file:"

	// listingPrecision is a little more than the coarsest time of a fresh file in a listing.
	listingPrecision = 61 * time.Second
)

// sourceProperties are those of GetFTP and ListFTP.
func sourceProperties(own ...sdk.Property) []sdk.Property {
	return withConnection(hostabi.ScopeEnvironment, slices.Concat(walkProperties(), own, []sdk.Property{
		{Name: settleTime, Description: "How long a file's size and time must stay the same before it counts as whole.", Default: "10 sec", Kind: hostabi.KindDuration},
		{Name: pollBatchSize, Description: "The most files to take from one listing. The rest follow at once.", Default: "5000", Kind: hostabi.KindPositive},
	})...)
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
}

func newSource(c sdk.Context) source {
	return source{
		connector: newConnector(c),
		selection: readSelection(c),
		settle:    c.Property(settleTime).Duration(),
		batch:     int(c.Property(pollBatchSize).Int()),
	}
}

// candidate is a file that is ready, with its record as it stands in state.
type candidate struct {
	found
	record
	key string
}

// poll is what one look at the server found.
type poll struct {
	server *remote
	ready  []candidate
	// more says that the batch was full before every file was looked at.
	more bool
	// settles is when the next file that is being watched may be ready, or zero.
	settles time.Time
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
	stored, first, err := recall(s, p.server)
	if err != nil {
		return nil, err
	}
	if !first {
		horizon = time.Time{}
	}
	if o.oldestFirst {
		slices.SortStableFunc(w.files, func(a, b found) int { return cmp.Compare(a.listed.modified, b.listed.modified) })
	}
	for _, file := range w.files {
		c := candidate{found: file, key: filePrefix + join(file.folder.absolute, file.name)}
		c.record = parseRecord(stored[c.key])
		delete(stored, c.key)
		if !file.wanted || (p.more && horizon.IsZero()) {
			continue
		}
		if err := o.examine(s, p, c, horizon); unreachable(err) {
			return nil, err
		} else if err != nil && !errors.Is(err, hostabi.NotFound) {
			w.problems = append(w.problems, failure("examine", c.path(), err))
		}
	}
	if o.oldestFirst {
		slices.SortStableFunc(p.ready, func(a, b candidate) int { return cmp.Compare(a.modified(), b.modified()) })
	}
	forget(s, stored, w.unknown)
	w.report(s.Context)
	return p, nil
}

// recall loads the state, and starts afresh if it is about another server.
func recall(s sdk.Session, server *remote) (stored map[string]string, first bool, err error) {
	stored = s.States()
	login := server.user + "@" + strings.ToLower(server.host) + ":" + server.port
	if stored[serverKey] == login {
		return stored, false, nil
	}
	forget(s, stored, nil)
	return nil, true, s.SetState(serverKey, login)
}

// forget drops the records of files that are gone, but not of those that could not be seen.
func forget(s sdk.Session, stored map[string]string, unknown []string) {
	for key := range stored {
		path, isFile := strings.CutPrefix(key, filePrefix)
		if isFile && !slices.ContainsFunc(unknown, func(place string) bool { return path == place || strings.HasPrefix(path, place+"/") }) {
			s.DeleteState(key)
		}
	}
}

// examine brings a file's record up to date, and adds the file to the poll if it is due.
func (o *source) examine(s sdk.Session, p *poll, c candidate, horizon time.Time) error {
	before, now := c.record, time.Now()
	if c.phase != phaseSure || c.record.listed != c.entry.listed {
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
		if p.settles.IsZero() || settles.Before(p.settles) {
			p.settles = settles
		}
	case len(p.ready) == o.batch:
		p.more = true
	default:
		p.ready = append(p.ready, c)
	}
	if c.record == before {
		return nil
	}
	return c.save(s, c.key)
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
