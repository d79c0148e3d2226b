// Package local checks and runs a flow file on this machine, with the rights
// of whoever owns the process.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/nifi"
	"github.com/weirflow/weir/runtime/workspace"
)

// File is a parsed flow file.
type File struct {
	Path string
	// Name is the flow's own, or else the file's.
	Name   string
	Source []byte
	// document is nil for one of NiFi's files.
	document *flow.Document
	// stamp is from before it was read.
	stamp string
}

// InvalidError is a flow that was refused after its problems were printed.
type InvalidError struct{ Path string }

func (e InvalidError) Error() string { return e.Path + " is not a valid flow" }

// Read parses a flow file. If that is impossible it prints why to report.
func Read(path string, report io.Writer) (*File, error) {
	before := stamp(path)
	file, err := parse(path, report)
	if err == nil {
		file.stamp = before
	}
	return file, err
}

func parse(path string, report io.Writer) (*File, error) {
	source, err := readFile(path, flow.MaxFileBytes, "a flow file")
	if err != nil {
		return nil, err
	}
	if nifi.Detect(source) {
		return readNiFi(path, source, report)
	}
	document, problems := flow.Parse(source)
	if document == nil {
		fmt.Fprint(report, terminal.Problems(path, problems))
		return nil, InvalidError{path}
	}
	return &File{Path: path, Name: cmp.Or(document.Name, stem(path)), Source: source, document: document}, nil
}

// Validate prints every problem of the flow to report, and fails unless all
// are warnings.
func (f *File) Validate(ctx context.Context, runtime *workspace.Runtime, parameters map[string]string, report io.Writer) error {
	catalog := engine.NewCatalog(runtime.Config, f.modules(ctx, runtime))
	defer catalog.Close()
	_, err := f.compile(catalog, parameters, report)
	return err
}

func (f *File) compile(catalog flow.Catalog, parameters map[string]string, report io.Writer) (*flow.Plan, error) {
	plan, problems := f.check(flow.Options{Catalog: catalog, Parameters: parameters, Resolve: resolve})
	fmt.Fprint(report, terminal.Problems(f.Path, problems))
	if problems.Invalid() {
		return nil, InvalidError{f.Path}
	}
	return plan, nil
}

func resolve(source flow.ParameterSource) (string, error) {
	switch {
	case source.Env != "":
		value, set := os.LookupEnv(source.Env)
		if !set {
			return "", fmt.Errorf("the environment variable %s is not set", source.Env)
		}
		return value, nil
	case source.File != "":
		value, err := readFile(source.File, units.MiB, "a parameter's file")
		return string(value), err
	}
	return "", errors.New("only the server that encrypted this value can read it; write it out, or take it from `env` or `file`")
}

// readFile reads a file or a pipe of limited size.
func readFile(path string, limit int64, what string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than %s, the limit for %s", path, units.FormatSize(limit), what)
	}
	return content, err
}

func stem(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}
