package sftp

import (
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pkg/sftp"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/internal/remote"
)

const (
	maxPath = 4096
	// uploadPiece is sent as 64 requests at once.
	uploadPiece = 2 << 20
)

// checkPath refuses a NUL, at which a server in C would cut the path or hang up.
func checkPath(path string) error {
	if len(path) > maxPath || strings.Contains(path, "\x00") {
		return host.Errorf(hostabi.Invalid, "%.60q has a NUL or more than %d bytes, which SFTP cannot carry", path, maxPath)
	}
	return nil
}

func kindOf(info fs.FileInfo) string {
	switch info.Mode().Type() {
	case 0:
		return "file"
	case fs.ModeDir:
		return "directory"
	case fs.ModeSymlink:
		return "link"
	}
	return "other"
}

// list appends the directory's real path and its entries.
func (c *connection) list(answer hostabi.Fields, directory string) (hostabi.Fields, error) {
	entries, err := c.files.ReadDir(directory)
	if err != nil {
		return answer, err
	}
	resolved, err := c.files.RealPath(directory)
	answer = answer.Text(resolved)
	var line hostabi.Fields
	for _, entry := range entries {
		name, kind, ids := entry.Name(), kindOf(entry), entry.Sys().(*sftp.FileStat)
		if !utf8.ValidString(name) || name == ".." || name == "." || name == "/" {
			name, kind = strconv.Quote(name), "unreadable"
		}
		line = line[:0].Text(name).Text(kind).Int(entry.Size()).Int(entry.ModTime().UnixMilli()).Text(entry.Mode().Perm().String()[1:]).
			Text(strconv.FormatUint(uint64(ids.UID), 10)).Text(strconv.FormatUint(uint64(ids.GID), 10))
		answer = answer.Bytes(line)
	}
	return answer, err
}

// retrieve streams a file and gives the CRC-32 of what it wrote.
func (c *connection) retrieve(path string, content io.Writer) (checksum uint32, err error) {
	// Opening a pipe or a device could block the server for ever.
	info, err := c.files.Stat(path)
	if err != nil {
		return 0, err
	} else if !info.Mode().IsRegular() {
		return 0, host.Errorf(hostabi.NotFound, "%q on %s is not a regular file", path, c.server.address())
	}
	file, err := c.files.Open(path)
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	received, err := file.WriteTo(io.MultiWriter(content, sum))
	if err = cmp.Or(err, file.Close()); err == nil && received != info.Size() {
		err = host.Errorf(hostabi.Failed, "%q has %d bytes but %s sent %d: it changed, or the transfer was cut", path, info.Size(), c.server.address(), received)
	}
	return sum.Sum32(), err
}

// store streams a file. Partial reports a failure that may have left some of it on the server.
func (c *connection) store(path string, content *io.SectionReader, replace bool) (partial bool, err error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_EXCL
	if replace {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	file, err := c.files.OpenFile(path, flags)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, host.Errorf(hostabi.Denied, "%s has no directory for %q", c.server.address(), path)
	case err != nil && !replace:
		return false, cmp.Or(c.checkFree(path), err)
	case err != nil:
		return false, err
	}
	// The library would read the content on a goroutine of its own, which a session does not allow.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, make([]byte, min(content.Size()+1, uploadPiece)))
	err = cmp.Or(err, file.Close())
	return err != nil, err
}

// checkFree is needed because the protocol has no code for a name that is taken.
func (c *connection) checkFree(path string) error {
	if _, err := c.files.Lstat(path); err == nil {
		return host.Errorf(hostabi.Exists, "%s already has %q", c.server.address(), path)
	}
	return nil
}

func (c *connection) rename(from, to string, replace bool) error {
	if err := checkPath(to); err != nil {
		return err
	}
	if _, atomic := c.files.HasExtension("posix-rename@openssh.com"); replace && atomic {
		return c.files.PosixRename(from, to)
	}
	if !replace {
		// The protocol forbids a rename to overwrite, but some servers do it.
		if err := c.checkFree(to); err != nil {
			return err
		}
	}
	err := c.files.Rename(from, to)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return err
	} else if !replace {
		return cmp.Or(c.checkFree(to), err)
	} else if old, missing := c.files.Lstat(to); missing != nil || old.IsDir() {
		return err
	}
	return remote.Replace(from, to, c.files.Rename, c.remove)
}

// remove never takes a directory, as the library's would.
func (c *connection) remove(path string) error {
	if info, err := c.files.Lstat(path); err != nil {
		return err
	} else if info.IsDir() {
		return host.Errorf(hostabi.Denied, "%q on %s is a directory", path, c.server.address())
	}
	return c.files.Remove(path)
}

func (c *connection) setMode(path string, mode int64) error {
	return c.files.Chmod(path, fs.FileMode(mode)) // the library takes the special bits as Unix numbers them too
}
