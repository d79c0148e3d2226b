package files

import (
	"cmp"
	"errors"
	"path"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// getter takes files in three steps, so that a crash after any of them neither
// loses nor doubles one:
//
//  1. The FlowFile commits together with a state entry, from the file's name to
//     its identity. A file with such an entry is never taken.
//  2. The file is deleted, which the host delays until that commit is on disk.
//  3. The entry is deleted, which the host delays until the file is gone for good.
//
// A file that is kept stays at step 1 until it vanishes.
type getter struct {
	directory    string
	query        hostabi.Fields
	batch        int
	keep         bool
	settle, poll time.Duration
	// sweptAt is in Unix milliseconds.
	sweptAt int64
}

type sourceFile struct{ name, identity string }

func startGetter(c sdk.Context) (sdk.Trigger, error) {
	directory := c.Property(inputDirectory)
	if directory.Err == nil && directory.Text == "" {
		return nil, errors.New("the " + inputDirectory + " is empty")
	}
	g := &getter{
		directory: directory.Text, batch: int(c.Property(batchSize).Int()), keep: c.Property(keepSource).Bool(),
		settle: c.Property(settleTime).Duration(), poll: cmp.Or(c.Property(pollingInterval).Duration(), time.Second),
	}
	largest, oldest := int64(-1), int64(-1)
	if value := c.Property(maxSize); value.IsSet {
		largest = value.Size()
	}
	if value := c.Property(maxAge); value.IsSet {
		oldest = value.Duration().Milliseconds()
	}
	g.query = hostabi.Fields{}.
		Text(g.directory).Bool(c.Property(recurse).Bool()).Bool(!c.Property(ignoreHidden).Bool()).
		Text(c.Property(fileFilter).Text).Text(c.Property(pathFilter).Text).
		Int(c.Property(minSize).Size()).Int(largest).
		Int(c.Property(minAge).Duration().Milliseconds()).Int(oldest).Int(g.settle.Milliseconds()).
		Bool(true)
	return g.trigger, directory.Err
}

func (g *getter) trigger(s sdk.Session) error {
	// What is left of the last scan comes first, so that a large directory is
	// not read again for every batch.
	taken, _, err := g.takeBatch(s)
	if err == nil && taken == 0 {
		err = g.scan(s)
	}
	return err
}

// scan reads the directory, takes a batch, and says when to look again.
func (g *getter) scan(s sdk.Session) error {
	answer, err := sdk.Call("files.scan", g.query)
	if err != nil {
		return kit.About(inputDirectory, err)
	}
	untilSettled, untilOfAge := time.Duration(answer.Int())*time.Millisecond, time.Duration(answer.Int())*time.Millisecond
	if unreadable := answer.Text(); unreadable != "" {
		s.Warn("a subdirectory is passed over: " + unreadable)
	}
	if err := g.sweep(s); err != nil {
		return err
	}
	taken, anyOpen, err := g.takeBatch(s)
	switch again := min(g.poll, cmp.Or(untilOfAge, g.poll)); {
	case taken > 0: // a source that makes FlowFiles is triggered again anyway
	case untilSettled > 0:
		s.WakeAfter(min(untilSettled, again))
	case anyOpen:
		s.PollAfter(min(g.settle, again)) // closing a file is not a change that is reported
	default:
		s.PollAfter(again)
	}
	return err
}

// takeBatch also reports whether it passed over a file that is open for writing.
// It commits each of the host's offers by itself, so that large files need room
// in the store only one at a time.
func (g *getter) takeBatch(s sdk.Session) (count int, anyOpen bool, err error) {
	for count < g.batch {
		answer, err := sdk.Call("files.next", sdk.Arguments().Int(int64(g.batch-count)))
		if err != nil || !answer.More() {
			return count, anyOpen, kit.About(inputDirectory, err)
		}
		var offered, taken []sourceFile
		for answer.More() {
			offered = append(offered, sourceFile{answer.Text(), answer.Text()})
		}
		for _, file := range offered {
			if identity, _ := s.State(file.name); identity == file.identity {
				continue
			}
			switch err := g.take(s, file); {
			case err == nil:
				taken = append(taken, file)
			case errors.Is(err, hostabi.Unavailable):
				anyOpen = true
			case !errors.Is(err, hostabi.NotFound): // which means gone or changed since the scan
				s.Warn("cannot take a file: " + err.Error())
			}
		}
		g.commit(s, taken)
		count += len(taken)
	}
	return count, anyOpen, nil
}

func (g *getter) commit(s sdk.Session, taken []sourceFile) {
	if len(taken) == 0 {
		return
	}
	if s.Commit(); !g.keep {
		for _, file := range taken {
			g.release(s, file)
		}
	}
}

func (g *getter) take(s sdk.Session, source sourceFile) error {
	file := s.Create()
	answer, err := sdk.Call("files.import",
		sdk.Arguments().Int(int64(file)).Text(g.directory).Text(source.name).Text(source.identity).Bool(g.settle > 0))
	if err != nil {
		file.Remove()
		return err
	}
	absolute := answer.Text() + "/"
	relative, name := path.Split(source.name)
	file.SetAttribute("path", cmp.Or(relative, "./"))
	file.SetAttribute("absolute.path", absolute)
	for _, fact := range fileFacts {
		if value := answer.Bytes(); len(value) > 0 {
			file.SetAttributeBytes(fact.Name, value)
		}
	}
	file.SetAttribute("filename", name)
	if err := s.SetState(source.name, source.identity); err != nil {
		file.Remove()
		return err
	}
	file.Note("RECEIVE", "file:"+absolute+name)
	file.Transfer(sdk.Success)
	return nil
}

// release deletes a file that was taken, unless it has changed since.
func (g *getter) release(s sdk.Session, file sourceFile) {
	_, err := sdk.Call("files.remove", sdk.Arguments().Text(g.directory).Text(file.name).Text(file.identity))
	if err != nil && !errors.Is(err, hostabi.NotFound) {
		s.Warn("a file was taken but cannot be deleted; it will not be taken again: " + err.Error())
		return
	}
	s.DeleteState(file.name)
}

// sweep finishes the deletions that a crash or an error cut short, or forgets
// the kept files that have vanished.
func (g *getter) sweep(s sdk.Session) error {
	now := time.Now().UnixMilli()
	if now-g.sweptAt < g.poll.Milliseconds() && now >= g.sweptAt {
		return nil
	}
	g.sweptAt = now
	return kit.EachState(func(name, identity string) {
		if !g.keep {
			g.release(s, sourceFile{name, identity})
		} else if _, err := sdk.Call("files.identity", sdk.Arguments().Text(g.directory).Text(name)); errors.Is(err, hostabi.NotFound) {
			s.DeleteState(name)
		}
	})
}
