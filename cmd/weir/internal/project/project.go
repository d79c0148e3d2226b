// Package project makes and builds the source folder of a module, in Go, Rust,
// C or JavaScript.
package project

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// language is what differs between the kinds of project.
type language struct {
	name string
	// marker is a pattern for a file at the top of every such project.
	marker string
	// sources are the endings of the files that a build reads.
	sources []string
	// build leaves output as it is if nothing has changed.
	build func(ctx context.Context, dir, output string) error
	// imports gives local paths that a build reads, absolute or from dir.
	imports func(ctx context.Context, dir string) []string
	// sdk gives the content of [SDKFolder].
	sdk func() (files, error)
}

// languages is in the order in which a folder is tried, since a project may
// have C or JavaScript beside its own language.
var languages = []language{
	{"rust", "Cargo.toml", []string{".rs", ".toml"}, buildRust, rustImports, rustSDK},
	{"go", "*.go", []string{".go", "go.mod", "go.sum"}, buildGo, goImports, goSDK},
	{"c", "*.c", []string{".c", ".h", clangFlagsFile}, buildC, cImports, cSDK},
	{"js", mainScript, []string{".js", ".mjs"}, buildJS, jsImports, jsSDK},
}

func languageOf(dir string) (language, error) {
	if _, err := os.ReadDir(dir); err != nil {
		return language{}, err
	}
	for _, candidate := range languages {
		if len(filesAtTop(dir, candidate.marker)) > 0 {
			return candidate, nil
		}
	}
	return language{}, fmt.Errorf("%s is not the source of a module: it has no Cargo.toml, .go file, .c file or %s. `weir new` makes one", dir, mainScript)
}

func filesAtTop(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // fails only for a malformed pattern
	return slices.DeleteFunc(names, isHidden)
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// Sources lists a project's source files at any depth, as paths that start with
// dir. It leaves out test cases, hidden files and what package managers write.
func Sources(dir string) ([]string, error) {
	lang, err := languageOf(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch name := entry.Name(); {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && (isHidden(name) || name == "node_modules" || name == "weir-data" || path == "target"):
			return fs.SkipDir
		case !entry.IsDir() && !isHidden(name) && slices.ContainsFunc(lang.sources, func(end string) bool { return strings.HasSuffix(name, end) }):
			paths = append(paths, filepath.Join(dir, path))
		}
		return nil
	})
	return paths, err
}

// Name is what the project's module is called: the name of its folder.
func Name(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return filepath.Base(dir)
}
