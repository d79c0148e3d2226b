package files

import (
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
	scanner
	batch int
	keep  bool
	// sweptAt is in Unix milliseconds.
	sweptAt int64
}

func startGetter(c sdk.Context) (sdk.Trigger, error) {
	scanner, err := newScanner(c, c.Property(settleTime).Duration(), true, false)
	g := &getter{scanner: scanner, batch: int(c.Property(batchSize).Int()), keep: c.Property(keepSource).Bool()}
	return g.trigger, err
}

func (g *getter) trigger(s sdk.Session) error {
	// What is left of the last scan comes first, so that a large directory is
	// not read again for every batch.
	taken, _, err := g.takeBatch(s)
	if err == nil && taken == 0 {
		err = g.rescan(s)
	}
	return err
}

// rescan reads the directory, takes a batch, and says when to look again.
func (g *getter) rescan(s sdk.Session) error {
	later, err := g.scan(s)
	if err != nil {
		return kit.About(inputDirectory, err)
	}
	if err := g.sweep(s); err != nil {
		return err
	}
	taken, anyOpen, err := g.takeBatch(s)
	if taken == 0 { // a source that makes FlowFiles is triggered again anyway
		g.considerOpen(later, anyOpen).ask(s)
	}
	return err
}

// takeBatch also reports whether it passed over a file that is open for writing.
// It commits each of the host's offers by itself, so that large files need room
// in the store only one at a time.
func (g *getter) takeBatch(s sdk.Session) (count int, anyOpen bool, err error) {
	for count < g.batch {
		offered, err := nextFiles(g.batch - count)
		if len(offered) == 0 {
			return count, anyOpen, kit.About(inputDirectory, err)
		}
		var taken []sourceFile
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
	facts := readFacts(&answer)
	facts.describe(file, source.name, len(fileFacts))
	if err := s.SetState(source.name, source.identity); err != nil {
		file.Remove()
		return err
	}
	file.Note("RECEIVE", "file:"+path.Join(facts.directory, path.Base(source.name)))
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
		} else if g.isGone(name) {
			s.DeleteState(name)
		}
	})
}
