package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/weirflow/weir/hostabi"
)

// Directory is an open directory that a component may use. No name given to
// its Root leads out of it, whatever links lie inside.
type Directory struct {
	*os.Root
	// Path is absolute and free of links.
	Path      string
	forbidden []string
	// Disk is told of each change to what the directory holds.
	Disk Disk
}

// Forbids reports whether a name below the directory is one of the server's
// own places. The Root does not know of these, so a caller that descends must
// ask, and must not follow links.
func (d *Directory) Forbids(name string) bool {
	return len(d.forbidden) > 0 && anyContains(d.forbidden, filepath.Join(d.Path, name))
}

// OpenDirectory opens a granted directory. A relative path starts from the
// tenant's home. If it is missing, the error is hostabi.NotFound.
func (a *Access) OpenDirectory(path string) (*Directory, error) {
	resolved, boundary, err := a.locate(path)
	if err != nil {
		return nil, err
	}
	return a.openWithin(path, boundary, resolved)
}

// MakeDirectory is OpenDirectory after creating, durably, whatever is missing.
func (a *Access) MakeDirectory(path string, mode fs.FileMode) (*Directory, error) {
	resolved, boundary, err := a.locate(path)
	if err != nil {
		return nil, err
	}
	if err := a.makeWithin(path, boundary, resolved, mode); err != nil {
		return nil, err
	}
	return a.openWithin(path, boundary, resolved)
}

// OpenParent opens the directory of a granted file and gives the file's name
// in it. The grant may be for that file alone, so use no other name.
func (a *Access) OpenParent(path string) (*Directory, string, error) {
	resolved, boundary, err := a.locate(path)
	if err != nil {
		return nil, "", err
	}
	parent := filepath.Dir(resolved)
	if boundary == resolved {
		boundary = parent
	}
	directory, err := a.openWithin(path, boundary, parent)
	return directory, filepath.Base(resolved), err
}

// OpenFile opens a granted regular file for reading.
func (a *Access) OpenFile(path string) (*os.File, error) {
	directory, name, err := a.OpenParent(path)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	file, _, err := directory.OpenRegular(name)
	return file, FileError(path, err)
}

// OpenRegular opens a file for reading, unless it is a pipe, a device or the like.
func (d *Directory) OpenRegular(name string) (*os.File, fs.FileInfo, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	file, err := d.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = Errorf(hostabi.Invalid, "%q is not a regular file", name)
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// locate follows a path's links and checks where it leads. The boundary is the
// innermost of the grants that allow it. Opening from there means that a link
// swapped in after the check cannot lead outside.
func (a *Access) locate(path string) (resolved, boundary string, err error) {
	if resolved, err = a.Policy.realPath(path); err != nil {
		return "", "", err
	}
	tenants, err := a.Policy.boundary(path, resolved)
	if err != nil {
		return "", "", err
	}
	for _, grant := range a.Policy.realPaths(a.Grants.Files) {
		if contains(grant, resolved) {
			if len(tenants) > len(grant) {
				return resolved, tenants, nil
			}
			return resolved, grant, nil
		}
	}
	return "", "", Errorf(hostabi.Denied, "the path %q is outside the component's file grants", path)
}

func (a *Access) openWithin(path, boundary, resolved string) (*Directory, error) {
	// Opening a named pipe as a root would wait for a writer.
	info, err := os.Stat(resolved)
	if err != nil {
		return nil, FileError(path, err)
	}
	if !info.IsDir() {
		return nil, FileError(path, syscall.ENOTDIR)
	}
	outer, err := os.OpenRoot(boundary)
	if err != nil {
		return nil, FileError(path, err)
	}
	defer outer.Close()
	root, err := outer.OpenRoot(filepath.Join(".", strings.TrimPrefix(resolved, boundary)))
	if err != nil {
		return nil, FileError(path, err)
	}
	return &Directory{Root: root, Path: resolved, forbidden: a.Policy.forbiddenAt(resolved), Disk: a.diskAt(resolved)}, nil
}

func (a *Access) makeWithin(path, boundary, resolved string, mode fs.FileMode) error {
	if _, err := os.Lstat(resolved); !errors.Is(err, fs.ErrNotExist) {
		return nil //nolint:nilerr // opening it will say what is wrong
	}
	parent := filepath.Dir(resolved)
	if boundary == resolved {
		boundary = parent // a grant that does not exist yet is made too
	}
	if err := a.makeWithin(path, boundary, parent, mode); err != nil {
		return err
	}
	directory, err := a.openWithin(path, boundary, parent)
	if err != nil {
		return err
	}
	defer directory.Close()
	directory.Disk.Reserve(Footprint(0))
	if err = directory.Mkdir(filepath.Base(resolved), mode); err == nil {
		directory.Disk.Settle(Footprint(0), Footprint(0))
	} else if directory.Disk.Settle(Footprint(0), 0); !errors.Is(err, fs.ErrExist) {
		return FileError(path, err)
	}
	return FileError(path, directory.Sync())
}

// Sync makes the directory's entries durable.
func (d *Directory) Sync() error {
	self, err := d.Open(".")
	if err != nil {
		return err
	}
	defer self.Close()
	return self.Sync()
}

// boundary gives the tenant's directory that holds a real path, or "" for the operator.
func (p Policy) boundary(path, resolved string) (string, error) {
	if anyContains(p.forbiddenAt(resolved), resolved) {
		return "", Errorf(hostabi.Denied, "the path %q is inside the server's own storage", path)
	}
	if p.Operator {
		return "", nil
	}
	allowed := p.Grants.Files
	if p.Home != "" {
		allowed = append([]string{p.Home}, allowed...)
	}
	for _, outer := range p.realPaths(allowed) {
		if contains(outer, resolved) {
			return outer, nil
		}
	}
	return "", Errorf(hostabi.Denied, "the path %q is outside the tenant's directory and file grants", path)
}

// forbiddenAt lists the forbidden directories that count at and below a path.
func (p Policy) forbiddenAt(resolved string) []string {
	forbidden := p.realPaths(p.Forbidden)
	home, err := p.realPath(".")
	if err != nil || p.Home == "" || !contains(home, resolved) {
		return forbidden
	}
	return slices.DeleteFunc(forbidden, func(outer string) bool { return outer != home && contains(outer, home) })
}

// realPath makes a path absolute and follows its links as far as it exists.
func (p Policy) realPath(path string) (string, error) {
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(p.Home, path)
	}
	absolute, err := filepath.Abs(absolute)
	if err != nil {
		return "", FileError(path, err)
	}
	if len(absolute) > maxPathBytes || strings.Count(absolute, "/") > maxPathParts {
		return "", Errorf(hostabi.Invalid, "a path may be at most %d bytes long and %d levels deep", maxPathBytes, maxPathParts)
	}
	for existing := absolute; ; existing = filepath.Dir(existing) {
		if _, err := os.Lstat(existing); err != nil && existing != filepath.Dir(existing) {
			continue
		}
		resolved, err := filepath.EvalSymlinks(existing)
		if err != nil {
			return "", Errorf(hostabi.Denied, "the path %q passes through a broken link", path)
		}
		return filepath.Join(resolved, strings.TrimPrefix(absolute, existing)), nil
	}
}

const maxPathBytes, maxPathParts = 4096, 200

// realPaths leaves out the paths that lead nowhere.
func (p Policy) realPaths(paths []string) []string {
	all := make([]string, 0, len(paths))
	for _, path := range paths {
		if resolved, err := p.realPath(path); err == nil {
			all = append(all, resolved)
		}
	}
	return all
}

func contains(outer, path string) bool {
	const separator = string(filepath.Separator)
	return path == outer || strings.HasPrefix(path, strings.TrimSuffix(outer, separator)+separator)
}

func anyContains(outers []string, path string) bool {
	return slices.ContainsFunc(outers, func(outer string) bool { return contains(outer, path) })
}

// FileError gives a file system error its code, and names the path as the
// guest wrote it, so that the server's layout stays private. Nil stays nil.
func FileError(path string, err error) error {
	if _, coded := errors.AsType[*hostabi.Error](err); err == nil || coded {
		return err
	}
	code := hostabi.Failed
	switch {
	case errors.Is(err, fs.ErrNotExist):
		code = hostabi.NotFound
	case errors.Is(err, fs.ErrExist):
		code = hostabi.Exists
	case errors.Is(err, fs.ErrPermission):
		code = hostabi.Denied
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return Errorf(code, "%q: %v", path, err)
}
