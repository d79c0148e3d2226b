package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

const (
	// maxExports bounds the files that one call has open.
	maxExports = 64
	// parallelSyncs lets the file system serve many syncs with one journal commit.
	parallelSyncs   = 16
	temporaryPrefix = ".weir-partial-"
)

func isTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// delivery is one file of an export: what was asked for, and how far it got.
type delivery struct {
	open                 func() *io.SectionReader
	directory, name      string
	token                string
	replace, makeParents bool
	settings

	target    entry
	temporary string
	staged    *os.File
	err       error
	// reserved is held of the disk quota, and growth is what publishing added.
	reserved, growth int64
}

func readDelivery(call host.Call, encoded []byte) (*delivery, error) {
	f := hostabi.ReadFields(encoded)
	source := f.Handle()
	d := &delivery{
		open:      func() *io.SectionReader { return call.Content(source) },
		directory: f.Text(), name: f.Text(), token: f.Text(),
		replace: f.Bool(), makeParents: f.Bool(),
		settings: settings{mode: f.Int(), modified: f.Int(), owner: f.Text(), group: f.Text()},
	}
	return d, f.Err()
}

// export writes files under temporary names, syncs them together and renames
// them, so that nobody ever sees a part of one, not even after a power cut.
func export(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	var deliveries []*delivery
	for arguments.More() {
		if len(deliveries) == maxExports {
			return nil, host.Errorf(hostabi.Limit, "one call may export at most %d files", maxExports)
		}
		d, err := readDelivery(call, arguments.Bytes())
		if err != nil {
			return nil, err
		}
		deliveries = append(deliveries, d)
	}
	e := exporter{call: call, directories: map[string]*host.Directory{}}
	defer e.cleanUp(deliveries)
	call.BeforeEffect()
	if err := call.Wait(func(ctx context.Context) error { return e.deliver(ctx, deliveries) }); err != nil {
		return nil, err
	}
	for _, d := range deliveries {
		if failure, failed := errors.AsType[*hostabi.Error](host.FileError(path.Join(d.directory, d.name), d.err)); failed {
			answer = answer.Int(int64(failure.Code)).Text(failure.Message)
			continue
		}
		syncBeforeCommit(call, d.target)
		answer = answer.Int(0).Text(path.Join(d.target.Path, d.name))
	}
	return answer, nil
}

type exporter struct {
	call        host.Call
	directories map[string]*host.Directory
}

func (e exporter) deliver(ctx context.Context, deliveries []*delivery) error {
	for _, d := range deliveries {
		if d.err = e.stage(ctx, d); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	var syncs errgroup.Group
	syncs.SetLimit(parallelSyncs)
	for _, d := range deliveries {
		if d.err == nil && d.staged != nil {
			syncs.Go(func() error { d.err = d.staged.Sync(); return nil })
		}
	}
	_ = syncs.Wait()
	for _, d := range deliveries {
		if d.err == nil && d.staged != nil {
			d.err = d.publish()
		}
	}
	return nil
}

// stage writes the temporary file, unless an earlier attempt delivered it.
func (e exporter) stage(ctx context.Context, d *delivery) error {
	if err := e.locate(d); err != nil {
		return err
	}
	directory := d.target.Directory
	if existing, err := directory.Lstat(d.name); err == nil {
		switch {
		case !existing.Mode().IsRegular():
			return host.Errorf(hostabi.Failed, "%q exists and is not a regular file", d.target.label)
		case d.replace:
		case e.isRepeat(ctx, d):
			return nil
		default:
			return fs.ErrExist
		}
	}
	content := d.open()
	directory.Disk.Reserve(host.Footprint(content.Size()))
	d.reserved = host.Footprint(content.Size())
	if err := d.createTemporary(); err != nil {
		return err
	}
	if err := copyContent(ctx, &eagerWriter{file: d.staged}, content); err != nil {
		return err
	}
	return d.applySettings()
}

// locate opens the delivery's directory, and sets its target.
func (e exporter) locate(d *delivery) error {
	if !isBelow(d.name) || strings.ContainsAny(d.name, "/\x00") || isTemporary(d.name) {
		return host.Errorf(hostabi.Invalid, "%q is not a plain file name", d.name)
	}
	if err := d.allowedBy(e.call.Component().Access().Policy); err != nil {
		return err
	}
	directory, err := e.open(d)
	if err != nil {
		return err
	}
	d.target = entry{directory, d.name, path.Join(d.directory, d.name)}
	return d.target.checkAllowed()
}

func (e exporter) open(d *delivery) (directory *host.Directory, err error) {
	if directory = e.directories[d.directory]; directory != nil {
		return directory, nil
	}
	if access := e.call.Component().Access(); d.makeParents {
		directory, err = access.MakeDirectory(d.directory, d.directoryMode())
	} else {
		directory, err = access.OpenDirectory(d.directory)
	}
	if err == nil {
		e.directories[d.directory] = directory
	}
	return directory, err
}

// isRepeat reports whether the existing file is this very delivery, made just
// before a crash or a rollback.
func (e exporter) isRepeat(ctx context.Context, d *delivery) bool {
	file, info, err := d.target.OpenRegular(d.name)
	if err != nil {
		return false
	}
	defer file.Close()
	content := d.open()
	if d.token == "" || info.Size() != content.Size() || !isMarked(file, d.token) {
		return false
	}
	digest := func(from io.Reader) []byte {
		hash := sha256.New()
		err = cmp.Or(err, copyContent(ctx, hash, from))
		return hash.Sum(nil)
	}
	return bytes.Equal(digest(file), digest(content)) && err == nil
}

// createTemporary derives the name from the token, so that a second attempt
// clears away what a crash left of the first.
func (d *delivery) createTemporary() (err error) {
	digest := sha256.Sum256([]byte(cmp.Or(d.token, rand.Text()) + "/" + d.name))
	name := temporaryPrefix + hex.EncodeToString(digest[:12])
	create := func() (*os.File, error) {
		return d.target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, d.fileMode()|0o600)
	}
	if d.staged, err = create(); errors.Is(err, fs.ErrExist) && d.target.Remove(name) == nil {
		d.staged, err = create()
	}
	if err != nil {
		return err
	}
	d.temporary = name
	if d.token != "" && !d.replace {
		mark(d.staged, d.token)
	}
	return nil
}

// eagerWriter has the disk work on a large file while the rest is still being
// written, which leaves little for the final sync. What is far behind leaves
// the page cache, where a huge file would push out everything else.
type eagerWriter struct {
	file             *os.File
	written, started int64
}

func (w *eagerWriter) Write(data []byte) (int, error) {
	const stride, cached = 8 << 20, 64 << 20
	n, err := w.file.Write(data)
	if w.written += int64(n); w.written-w.started >= stride {
		startWriteback(w.file, w.started, w.written-w.started)
		if w.started = w.written; w.written > cached {
			uncache(w.file, w.written-cached)
		}
	}
	return n, err
}

func (d *delivery) publish() (err error) {
	growth := d.reserved
	if d.replace {
		if old, err := d.target.Lstat(d.name); err == nil {
			growth -= host.Footprint(old.Size())
		}
		err = d.target.Rename(d.temporary, d.name)
	} else {
		err = renameNew(d.target.Directory, d.temporary, d.name)
	}
	if err == nil {
		d.temporary, d.growth = "", growth
	}
	return err
}

// renameByLink relies on a link never replacing a file.
func renameByLink(directory *host.Directory, from, to string) error {
	if err := directory.Link(from, to); err != nil {
		return err
	}
	return directory.Remove(from)
}

func (e exporter) cleanUp(deliveries []*delivery) {
	for _, d := range deliveries {
		if d.staged != nil {
			_ = d.staged.Close() // its sync has reported any failure to write
		}
		if d.temporary != "" {
			_ = d.target.Remove(d.temporary)
		}
		if d.reserved > 0 {
			d.target.Disk.Settle(d.reserved, d.growth)
		}
	}
	for _, directory := range e.directories {
		_ = directory.Close()
	}
}
