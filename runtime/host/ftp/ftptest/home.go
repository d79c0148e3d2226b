package ftptest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Home is a server's directory, as a test reaches it behind the server's back.
type Home struct {
	Dir string
	t   testing.TB
}

// NewHome makes an empty one.
func NewHome(t testing.TB) Home {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return Home{dir, t}
}

// Path gives where a file of the server really is.
func (h Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// Write makes a file and its directories.
func (h Home) Write(name, content string) {
	h.t.Helper()
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.Path(name)), 0o750))
	require.NoError(h.t, os.WriteFile(h.Path(name), []byte(content), 0o600))
}

// WriteAt is Write with a modification time.
func (h Home) WriteAt(name, content string, modified time.Time) {
	h.t.Helper()
	h.Write(name, content)
	require.NoError(h.t, os.Chtimes(h.Path(name), modified, modified))
}

// Files gives the content of every regular file, by its path.
func (h Home) Files() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, err := os.ReadFile(path); err == nil { // a client may just have deleted it
				files[strings.TrimPrefix(path, h.Dir+"/")] = string(content)
			}
		}
		return nil
	})
	return files
}

func (h Home) realPath(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(h.Path(name))
	return filepath.Join("/", strings.TrimPrefix(resolved, h.Dir)), err
}
