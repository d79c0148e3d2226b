package local

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weirflow/weir/runtime/store"
)

// DataRoot holds every default data directory, below the working directory.
const DataRoot = "weir-data"

// DataDir is the flow's default data directory. Each flow file has its own, so
// that flows neither share queues nor lock each other out.
func (f *File) DataDir() string {
	digest := sha256.Sum256([]byte(f.identity()))
	return filepath.Join(DataRoot, "run", fmt.Sprintf("%s-%x", stem(f.Path), digest[:4]))
}

// identity is the same however the path was typed, and stays so when the
// working directory is moved along with the file. A pipe's path says nothing
// about the flow, so there the name counts too.
func (f *File) identity() string {
	path := f.Path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return path + "#" + f.Name
	}
	if home, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(home, path); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// storedName is the name that the file's queues are kept under: the one that
// the flow had when it first ran, so that a change of name strands nothing.
func (f *File) storedName(data *store.Store) (string, error) {
	key := "run/names/" + f.identity()
	name, err := data.Load(key)
	if errors.Is(err, store.ErrNotFound) {
		return f.Name, data.Save(map[string][]byte{key: []byte(f.Name)})
	}
	return string(name), err
}
