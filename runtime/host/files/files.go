// Package files lets guests list, read, follow, write, move and remove regular files in the
// directories they were granted. docs/services.md describes the operations.
package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/jonboulle/clockwork"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

// Operations returns the service. The clock judges the age of files.
func Operations(clock clockwork.Clock) host.Operations {
	return host.Operations{
		"files.scan":     scanOperation(clock),
		"files.next":     nextOperation(clock),
		"files.count":    count,
		"files.identity": identity,
		"files.import":   importFile,
		"files.export":   export,
		"files.remove":   remove,
		"files.move":     move,
		"files.status":   onVersion(describeFile),
		"files.bookmark": onVersion(bookmarkEnd),
		"files.compare":  onVersion(compareBookmark),
		"files.lines":    onVersion(importLines),
	}
}

// entry is a name in an open directory.
type entry struct {
	*host.Directory
	name string
	// label is the path as the guest wrote it.
	label string
}

// openEntry opens the directory that holds a file. The name may have several
// parts, but cannot lead out of the directory. An empty name means that
// directory is the path of the file itself.
func openEntry(access *host.Access, directory, name string) (entry, error) {
	if name == "" {
		parent, base, err := access.OpenParent(directory)
		return entry{parent, base, directory}, err
	}
	if !isBelow(name) {
		return entry{}, host.Errorf(hostabi.Invalid, "the name %q leads out of its directory", name)
	}
	label := path.Join(directory, name)
	parent, err := access.OpenDirectory(path.Dir(label))
	if err != nil {
		return entry{}, err
	}
	file := entry{parent, path.Base(name), label}
	if err = file.checkAllowed(); err != nil {
		_ = parent.Close()
	}
	return file, err
}

func (e entry) checkAllowed() error {
	if e.Forbids(e.name) {
		return host.Errorf(hostabi.Denied, "%q is the server's own", e.label)
	}
	return nil
}

func isBelow(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	return true
}

// status describes the entry, which must be a regular file and not a link to one.
func (e entry) status() (status, error) {
	info, err := e.Lstat(e.name)
	if err != nil {
		return status{}, host.FileError(e.label, err)
	}
	if !info.Mode().IsRegular() {
		return status{}, errIrregular(e.label)
	}
	self, err := e.Open(".")
	if err != nil {
		return status{}, host.FileError(e.label, err)
	}
	defer self.Close()
	return statusOf(self, e.name, info), nil
}

func errIrregular(label string) error {
	return host.Errorf(hostabi.NotFound, "%q is not a regular file", label)
}

func errChanged(label string) error {
	return host.Errorf(hostabi.NotFound, "%q has changed", label)
}

func identity(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	directory, name := arguments.Text(), arguments.Text()
	closedOnly := arguments.More() && arguments.Bool()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	file, err := borrowEntry(call, directory, name)
	if err != nil {
		return nil, err
	}
	current, err := file.status()
	if err != nil {
		return nil, err
	}
	if closedOnly {
		opened, _, err := file.OpenRegular(file.name)
		if err != nil {
			return nil, host.FileError(file.label, err)
		}
		defer opened.Close()
		if hasWriter(opened) {
			return nil, errOpenForWriting(file.label)
		}
	}
	return answer.Text(current.identity()), nil
}

func errOpenForWriting(label string) error {
	return host.Errorf(hostabi.Unavailable, "%q is still open for writing", label)
}

type directorySync string

// syncBeforeCommit makes the changes to a directory durable, once per session.
func syncBeforeCommit(call host.Call, changed entry) {
	access := call.Component().Access()
	call.BeforeCommit(directorySync(changed.Path), func() error {
		// The directory is opened anew, as nothing would close it after a rollback.
		directory, err := access.OpenDirectory(changed.Path)
		if errors.Is(err, hostabi.Denied) {
			directory, _, err = access.OpenParent(changed.label) // the grant is for the file alone
		}
		if errors.Is(err, hostabi.NotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		defer directory.Close()
		return host.FileError(changed.label, directory.Sync())
	})
}

func count(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	label, except, most := arguments.Text(), arguments.Text(), arguments.Int()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	directory, err := call.Component().Access().OpenDirectory(label)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	self, err := directory.Open(".")
	if err != nil {
		return nil, host.FileError(label, err)
	}
	defer self.Close()
	var found int64
	err = call.Wait(func(ctx context.Context) error {
		return eachEntry(ctx, self, func(child fs.DirEntry) bool {
			if child.Name() != except && !isTemporary(child.Name()) {
				found++
			}
			return found < most
		})
	})
	return answer.Int(found), host.FileError(label, err)
}

// eachEntry reads a directory of any size until visit returns false.
func eachEntry(ctx context.Context, directory fs.ReadDirFile, visit func(fs.DirEntry) bool) error {
	const pageSize = 512
	for ctx.Err() == nil {
		page, err := directory.ReadDir(pageSize)
		for _, child := range page {
			if !visit(child) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

type copyBuffer [256 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// copyContent is io.Copy that ends with the context.
func copyContent(ctx context.Context, to io.Writer, from io.Reader) error {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	for ctx.Err() == nil {
		n, err := from.Read(buffer[:])
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
