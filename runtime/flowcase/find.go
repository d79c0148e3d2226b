package flowcase

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find lists each path that is a file, and the case files below each that is a
// folder. It leaves out hidden folders, and those that package managers fill.
func Find(paths ...string) (files []string, _ error) {
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil {
			return nil, err
		} else if !info.IsDir() {
			files = append(files, root)
			continue
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			name := entry.Name()
			if entry.IsDir() && path != "." && (name[0] == '.' || slices.Contains([]string{"node_modules", "target", "vendor", "weir-data"}, name)) {
				return fs.SkipDir
			}
			if !entry.IsDir() && name[0] != '.' && IsCaseFile(name) {
				files = append(files, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// IsCaseFile tells by the ending of a name.
func IsCaseFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, Suffix) || strings.HasSuffix(name, ".test.yml")
}
