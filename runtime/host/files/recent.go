package files

import (
	"io"
	"io/fs"
	"path"

	"github.com/weirflow/weir/runtime/host"
)

// recent is the directory that a session last read from. Resolving a path and
// checking it against the grants costs several times as much as reading a small
// file, and a batch's files tend to be neighbours.
type recent struct {
	directory *host.Directory
	// path is as the guest wrote it, or empty if the directory may serve one file only.
	path string
}

type recentKey struct{}

func (r *recent) Close() error {
	if r.directory == nil {
		return nil
	}
	return r.directory.Close()
}

// borrowEntry is openEntry for reading. The entry must not be closed, and is
// valid until the operation ends.
func borrowEntry(call host.Call, directory, name string) (entry, error) {
	r := call.Local(recentKey{}, func() io.Closer { return new(recent) }).(*recent)
	access, label := call.Component().Access(), path.Join(directory, name)
	if base := path.Base(label); isBelow(base) && (name == "" || isBelow(name)) && r.open(access, path.Dir(label)) {
		file := entry{r.directory, base, label}
		if name != "" {
			return file, file.checkAllowed()
		}
		if info, err := file.Lstat(base); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			return file, file.checkAllowed()
		}
	}
	file, err := openEntry(access, directory, name)
	if err == nil {
		r.keep(file.Directory, "")
	}
	return file, err
}

// open leaves it to openEntry to say what is wrong.
func (r *recent) open(access *host.Access, path string) bool {
	if path == r.path {
		return true
	}
	directory, err := access.OpenDirectory(path)
	if err == nil {
		r.keep(directory, path)
	}
	return err == nil
}

func (r *recent) keep(directory *host.Directory, path string) {
	_ = r.Close()
	r.directory, r.path = directory, path
}
