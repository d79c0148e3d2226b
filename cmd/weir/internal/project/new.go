package project

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// templates has a folder for each language and kind, and above them what they share.
// A name that would mean something to a tool here ends in ".in".
//
//go:embed all:templates
var templates embed.FS

// Kinds lists what a new project can hold.
func Kinds() []string { return []string{"processor", "lookup"} }

// Languages lists what a project can be written in.
func Languages() []string { return []string{"go", "rust", "c", "js"} }

// New starts a project in a folder that is new or has only hidden files, and
// lists the files that are the author's to edit.
func New(dir, languageName, kind string) ([]string, error) {
	at := slices.IndexFunc(languages, func(l language) bool { return l.name == languageName })
	if at < 0 || !slices.Contains(Kinds(), kind) {
		return nil, fmt.Errorf("there is no template for a %s in %s", kind, languageName)
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	own, err := fillTemplate(Name(dir), languageName, kind)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == ".gitignore":
			delete(own, name)
		case !isHidden(name) || name == ".cargo":
			return nil, fmt.Errorf("%s is not empty: it has %s", dir, name)
		}
	}
	if err := own.write(dir); err != nil {
		return nil, err
	}
	var names []string
	for name := range own {
		if !isHidden(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, RefreshSDK(dir)
}

func fillTemplate(name, languageName, kind string) (files, error) {
	slug := cmp.Or(strings.ToLower(strings.Join(words(name, func(r rune) bool { return r < utf8.RuneSelf }), "-")), "module")
	var typeName string
	for _, word := range words(name, unicode.IsPrint) {
		first, size := utf8.DecodeRuneInString(word)
		typeName += string(unicode.ToUpper(first)) + word[size:]
	}
	fill := strings.NewReplacer("TemplateType", cmp.Or(typeName, "Module"), "template-name", slug)

	filled := files{}
	for _, layer := range []string{path.Join("cases", kind), path.Join(languageName, "shared"), path.Join(languageName, kind)} {
		tree, err := readTree(templates, path.Join("templates", layer), "")
		if err != nil {
			return nil, err
		}
		for file, content := range tree {
			filled[fill.Replace(strings.TrimSuffix(file, ".in"))] = []byte(fill.Replace(string(content)))
		}
	}
	return filled, nil
}

// words gives the runs of letters and digits that are allowed.
func words(text string, allowed func(rune) bool) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !allowed(r) || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
