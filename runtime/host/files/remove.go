package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// takeAway runs a change that removes a file from its directory, if the file is
// still the one identified.
func takeAway(call host.Call, directory, name, expected string, change func(context.Context, entry, status) error) error {
	access := call.Component().Access()
	file, err := openEntry(access, directory, name)
	if err != nil {
		return err
	}
	defer file.Close()
	if name == "" && isLink(access, directory) {
		return host.Errorf(hostabi.Invalid, "%q is a link, so the file that it leads to is left alone", directory)
	}
	call.BeforeEffect()
	// Even a file that is already gone may not be so on disk yet.
	syncBeforeCommit(call, file)
	current, err := file.status()
	if err != nil {
		return err
	}
	if expected != "" && current.identity() != expected {
		return errChanged(file.label)
	}
	return call.Wait(func(ctx context.Context) error { return change(ctx, file, current) })
}

func isLink(access *host.Access, path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(access.Policy.Home, path)
	}
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func remove(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	directory, name, expected := arguments.Text(), arguments.Text(), arguments.Text()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	return answer, takeAway(call, directory, name, expected, func(_ context.Context, file entry, current status) error {
		return file.unlink(current)
	})
}

func (e entry) unlink(current status) error {
	err := e.Remove(e.name)
	if err == nil {
		e.Disk.Settle(0, -host.Footprint(current.Size()))
	}
	return host.FileError(e.label, err)
}

func move(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	directory, name, expected := arguments.Text(), arguments.Text(), arguments.Text()
	d := &delivery{
		directory: arguments.Text(), name: arguments.Text(), replace: arguments.Bool(), makeParents: true,
		settings: settings{mode: unset, modified: unset},
	}
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	e := exporter{call: call, directories: map[string]*host.Directory{}}
	defer e.cleanUp([]*delivery{d})
	return answer, takeAway(call, directory, name, expected, func(ctx context.Context, file entry, current status) error {
		if err := e.locate(d); err != nil {
			return err
		}
		if d.target.Path == file.Path && d.name == file.name {
			return nil
		}
		syncBeforeCommit(call, d.target)
		if err := d.renameFrom(file); !errors.Is(err, errors.ErrUnsupported) {
			return host.FileError(d.target.label, err)
		}
		return e.moveByCopy(ctx, d, file, current)
	})
}

// renameFrom leaves a move into or out of the disk quota to the copy, which counts it.
func (d *delivery) renameFrom(file entry) error {
	if file.Disk != d.target.Disk {
		return errors.ErrUnsupported
	}
	replaced, missing := d.target.Lstat(d.name)
	err := renameAcross(file, d.target, d.replace)
	if err == nil && missing == nil {
		d.target.Disk.Settle(0, -host.Footprint(replaced.Size()))
	}
	return err
}

// moveByCopy removes the file only once its copy is on disk. The identity is
// the export's token, so an attempt after a crash recognises that copy.
func (e exporter) moveByCopy(ctx context.Context, d *delivery, file entry, before status) error {
	source, _, err := file.OpenRegular(file.name)
	if err != nil {
		return host.FileError(file.label, err)
	}
	defer source.Close()
	d.open = func() *io.SectionReader { return io.NewSectionReader(source, 0, before.Size()) }
	d.token, d.modified = before.identity(), before.ModTime().UnixMilli()
	d.mode = int64(before.Mode().Perm() | 0o400)
	if err := e.deliver(ctx, []*delivery{d}); err != nil {
		return err
	}
	if d.err == nil {
		d.err = d.target.Sync()
	}
	if d.err != nil {
		return host.FileError(d.target.label, d.err)
	}
	if current, err := file.status(); err != nil || current.identity() != before.identity() {
		return errChanged(file.label)
	}
	return file.unlink(before)
}
