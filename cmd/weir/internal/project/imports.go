package project

import (
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Imports lists the local files and source folders that a project is built from
// and [Sources] leaves out. It gives what it can for a project that does not build.
func Imports(ctx context.Context, dir string) (paths []string) {
	lang, err := languageOf(dir)
	if err != nil {
		return nil
	}
	root, _ := filepath.Abs(dir)
	sources, _ := Sources(root)
	for _, path := range lang.imports(ctx, root) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		isCovered := func(source string) bool { return source == path || filepath.Dir(source) == path }
		if !slices.ContainsFunc(sources, isCovered) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func goImports(ctx context.Context, dir string) []string {
	// A module with no version is this one, one of the workspace, or a replacement in a folder.
	const local = `{{with .Module}}{{if not (or .Replace .).Version}}{{println $.Dir}}` +
		`{{range $.EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}{{end}}`
	lines, _ := golang.run(ctx, dir, "list", "-e", "-deps", "-buildvcs=false", "-f", local, ".")
	return strings.FieldsFunc(string(lines), func(r rune) bool { return r == '\n' })
}

func rustImports(ctx context.Context, dir string) (folders []string) {
	var metadata struct {
		Packages []struct {
			Source   string
			Manifest string `json:"manifest_path"`
		}
	}
	text, _ := cargo.run(ctx, dir, "metadata", "--quiet", "--format-version=1", "--filter-platform", rustTarget)
	_ = json.Unmarshal(text, &metadata) // building reports any fault
	for _, crate := range metadata.Packages {
		if crate.Source == "" {
			folders = append(folders, filepath.Dir(crate.Manifest))
		}
	}
	return folders
}

// lineMarker is how the preprocessor says that it enters a file.
var lineMarker = regexp.MustCompile(`(?m)^# 1 ("[^<].*")`)

func cImports(ctx context.Context, dir string) (paths []string) {
	arguments, err := clangArguments(dir)
	if err != nil {
		return nil
	}
	expanded, _ := preprocess(ctx, dir, arguments)
	for _, marker := range lineMarker.FindAllSubmatch(expanded, -1) {
		if path, err := strconv.Unquote(string(marker[1])); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func jsImports(_ context.Context, dir string) (paths []string) {
	program, _ := readProgram(dir)
	for name := range program {
		paths = append(paths, name)
	}
	return paths
}
