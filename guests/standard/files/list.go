package files

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/guests/standard/internal/listing"
	"github.com/weirflow/weir/hostabi"
)

const (
	includeAttributes = "Include File Attributes"

	// Other keys of the state are the names of listed files, which start with no slash.
	progressKey, sweepKey = "/progress", "/sweep"

	// filesPerTrigger bounds the time and the memory of one session.
	filesPerTrigger = 10_000
)

func listFile() sdk.Processor {
	return sdk.Processor{Start: startLister, Validate: validateScan, Descriptor: sdk.Descriptor{
		Type: "ListFile", FormerTypes: kit.NiFiClass("ListFile"),
		Summary: "Watches a directory and lists each new or changed file once, oldest first, for FetchFile to read.",
		Input:   hostabi.InputForbidden, Serial: true, Needs: []hostabi.Need{hostabi.NeedFiles},
		Properties: scanProperties(append(
			listing.Properties("Makes a file settle for at least one step of the file system's clock, so that no write hides behind an equal time.", "millis", "seconds", "minutes"),
			kit.Flag(includeAttributes, true, "Also sets the times of creation and access, the permissions, the owner and the group."),
			locationProperty("Input Directory Location"),
			pollingExtension(),
		)...),
		Relationships: listing.Relationships(),
		Writes:        slices.Concat(fileAttributes(), []sdk.Attribute{{Name: "file.size", Description: "Its size in bytes."}}, listing.RecordAttributes()),
	}}
}

// lister commits each file's identity together with its FlowFile. It keeps no
// latest time, so a file that arrives with an old or an equal one is not missed.
type lister struct {
	scanner
	listing.Settings
	factCount int
}

func startLister(c sdk.Context) (sdk.Trigger, error) {
	settings, err := listing.ReadSettings(c)
	if err != nil {
		return nil, err
	}
	l := &lister{Settings: settings, factCount: 1}
	if c.Property(includeAttributes).Bool() {
		l.factCount = len(fileFacts)
	}
	step := map[string]time.Duration{"millis": 10 * time.Millisecond, "seconds": 2 * time.Second, "minutes": time.Minute}[c.Property(listing.Precision).Text]
	l.scanner, err = newScanner(c, max(c.Property(settleTime).Duration(), step), l.Remembers, true)
	return l.trigger, err
}

// progress is how far the lister is. Times are in Unix milliseconds.
type progress struct {
	// horizon lasts until the first scan has been gone through. Older files count as listed.
	horizon int64
	// started is the processor's start, if the rest holds. A restart forgets the host's scan.
	started int64
	// partway says that the last scan has more files.
	partway bool
	// lookAt is when to scan again after that, and due whether a file is ready then.
	lookAt int64
	due    bool
}

func (l *lister) loadProgress(s sdk.Session) (p progress, stored string) {
	stored, found := s.State(progressKey)
	var horizon, started, partway, lookAt, due string
	unpack(stored, &horizon, &started, &partway, &lookAt, &due)
	if p = (progress{number(horizon), number(started), partway == "true", number(lookAt), due == "true"}); p.started != s.Started().UnixNano() {
		p = progress{horizon: p.horizon}
	}
	if first := l.Horizon(); !found && !first.IsZero() {
		p.horizon = first.UnixMilli()
	}
	return p, stored
}

func (p progress) encode() string {
	return pack(decimal(p.horizon), decimal(p.started), strconv.FormatBool(p.partway), decimal(p.lookAt), strconv.FormatBool(p.due))
}

func (l *lister) trigger(s sdk.Session) (err error) {
	p, stored := l.loadProgress(s)
	now := time.Now().UnixMilli()
	look := nextLook{time.Duration(p.lookAt-now) * time.Millisecond, p.due}
	if !p.partway {
		if !l.Remembers && look.after > 0 && look.after <= l.poll {
			look.ask(s)
			return nil
		}
		if look, err = l.scan(s); err != nil {
			return kit.About(inputDirectory, err)
		}
	}
	done, err := l.list(s, p.horizon)
	if err != nil {
		return err
	}
	if look = l.considerOpen(look, done.anyOpen); !l.Remembers && done.listed > 0 {
		look = nextLook{after: l.poll} // looking sooner would list the others again
	}
	p = progress{horizon: p.horizon, started: s.Started().UnixNano(), partway: done.more, lookAt: now + look.after.Milliseconds(), due: look.due}
	switch {
	case done.more:
		s.WakeAfter(0)
	case l.Remembers:
		p = progress{} // so that an idle look changes nothing
		fallthrough
	default:
		look.ask(s)
	}
	if p.encode() != stored {
		err = s.SetState(progressKey, p.encode())
	}
	return errors.Join(err, l.sweep(s, done.listed))
}

// stretch is what one trigger did with the scan.
type stretch struct {
	listed        int
	more, anyOpen bool
}

func (l *lister) list(s sdk.Session, horizon int64) (done stretch, err error) {
	out := l.Output(s)
	for left := filesPerTrigger; ; {
		if done.more = left == 0; done.more {
			return done, out.Finish()
		}
		offered, err := nextFiles(left)
		if len(offered) == 0 {
			return done, errors.Join(kit.About(inputDirectory, err), out.Finish())
		}
		left -= len(offered)
		for _, file := range offered {
			if identity, _ := s.State(file.name); identity != file.identity || !l.Remembers {
				if err := l.offer(s, out, file, horizon, &done); err != nil {
					return done, err
				}
			}
		}
	}
}

func (l *lister) offer(s sdk.Session, out *listing.Output, source sourceFile, horizon int64, done *stretch) error {
	current, err := source.status(l.directory)
	switch {
	case errors.Is(err, hostabi.NotFound) || err == nil && current.identity != source.identity:
		return nil // gone or changed since the scan
	case err != nil:
		s.Warn("cannot list a file: " + err.Error())
		return nil
	case current.hasWriter && l.settle > 0:
		done.anyOpen = true
		return nil
	case horizon == 0 || current.modified >= horizon:
		done.listed++
		out.Add(listing.Entry{Name: current.name, Directory: current.directory, Size: current.size, Modified: current.modified}, func(file sdk.FlowFile) {
			current.describe(file, source.name, l.factCount)
			kit.SetNumber(file, "file.size", current.size)
		})
	}
	if !l.Remembers {
		return nil
	}
	return s.SetState(source.name, source.identity)
}

// sweep forgets files that have vanished. It goes round the state a stretch at a
// time, always further than the state has just grown.
func (l *lister) sweep(s sdk.Session, listed int) error {
	most := 100 + listed + listed/4
	from, resumed := s.State(sweepKey)
	answer, err := sdk.Call(hostabi.OpStateList, sdk.Arguments().Text(from).Int(int64(most)))
	var names []string
	for ; answer.More(); answer.Bytes() {
		names = append(names, answer.Text())
	}
	for _, name := range names {
		if name != progressKey && name != sweepKey && l.isGone(name) {
			s.DeleteState(name)
		}
	}
	if len(names) >= min(most, filesPerTrigger) {
		return s.SetState(sweepKey, names[len(names)-1])
	}
	if resumed {
		s.DeleteState(sweepKey)
	}
	return err
}
