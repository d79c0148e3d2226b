package project

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/weirflow/weir"
)

// SDKFolder is where a project keeps its copy of the SDK.
const SDKFolder = "weir-sdk"

// files is content by its path, which has forward slashes.
type files map[string][]byte

// readTree reads the files below root that have the ending, apart from Go's tests.
func readTree(from fs.FS, root, ending string) (files, error) {
	tree := files{}
	err := fs.WalkDir(from, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, ending) && !strings.HasSuffix(name, "_test.go") {
			tree[strings.TrimPrefix(name, root+"/")], err = fs.ReadFile(from, name)
		}
		return err
	})
	return tree, err
}

func (f files) write(dir string) error {
	for name, content := range f {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// goSDK is a part of Weir's Go module, so that import paths are the usual ones.
func goSDK() (files, error) {
	tree, err := readTree(weir.SDKs, ".", ".go")
	tree["go.mod"] = []byte("module github.com/weirflow/weir\n\ngo 1.26.0\n")
	return tree, err
}

func rustSDK() (files, error) { return readTree(weir.SDKs, "guests/sdk/rust", "") }

func jsSDK() (files, error) { return readTree(weir.SDKs, "guests/script/sdk", ".d.ts") }

var includedPart = regexp.MustCompile(`(?m)^#include "(.+)"$`)

// cSDK joins the parts into one header.
func cSDK() (files, error) {
	const header = "weir.h"
	parts, err := readTree(weir.SDKs, "guests/sdk/c", ".h")
	return files{header: includedPart.ReplaceAllFunc(parts[header], func(line []byte) []byte {
		return parts[string(includedPart.FindSubmatch(line)[1])]
	})}, err
}

func (l language) sdkFiles() (files, error) {
	tree, err := l.sdk()
	if err == nil {
		tree["LICENSE"], err = weir.SDKs.ReadFile("LICENSE")
	}
	return tree, err
}

// RefreshSDK replaces a project's copy of the SDK with this binary's.
func RefreshSDK(dir string) error {
	lang, err := languageOf(dir)
	if err != nil {
		return err
	}
	tree, err := lang.sdkFiles()
	if err != nil {
		return err
	}
	folder := filepath.Join(dir, SDKFolder)
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return tree.write(folder)
}

// HasOtherSDK reports whether a project has a copy of the SDK that differs from this binary's.
func HasOtherSDK(dir string) (bool, error) {
	lang, err := languageOf(dir)
	if err != nil {
		return false, err
	}
	if _, err := os.Stat(filepath.Join(dir, SDKFolder)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	tree, err := lang.sdkFiles()
	for name, content := range tree {
		copied, _ := fs.ReadFile(os.DirFS(dir), path.Join(SDKFolder, name))
		if !bytes.Equal(bytes.ReplaceAll(copied, []byte("\r\n"), []byte("\n")), content) { // git may have changed line ends
			return true, nil
		}
	}
	return false, err
}
