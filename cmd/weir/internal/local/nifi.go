package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/nifi"
	"github.com/weirflow/weir/runtime/workspace"
)

// readNiFi only finds the flow's name, since translating it takes a catalog.
func readNiFi(path string, source []byte, report io.Writer) (*File, error) {
	file := &File{Path: path, Source: source}
	name, err := nifi.Name(source)
	if err != nil {
		return nil, file.refuse(err, report)
	}
	file.Name = cmp.Or(flowName(name), flowName(stem(strings.TrimSuffix(path, ".gz"))), "flow")
	return file, nil
}

var notInFlowName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// flowName makes a title into a name that a server accepts.
func flowName(title string) string {
	const longest = 128
	name := strings.Trim(notInFlowName.ReplaceAllString(title, "-"), "._-")
	return name[:min(len(name), longest)]
}

// refuse prints an error that lists problems, and passes any other on.
func (f *File) refuse(err error, report io.Writer) error {
	problems, ok := errors.AsType[flow.Problems](err)
	if !ok {
		return err
	}
	fmt.Fprint(report, terminal.Problems(f.Path, problems))
	return InvalidError{f.Path}
}

func (f *File) check(options flow.Options) (*flow.Plan, flow.Problems) {
	if f.document != nil {
		return flow.Compile(f.document, options)
	}
	imported, err := nifi.Import(f.Source, options.Catalog)
	if problems, failed := errors.AsType[flow.Problems](err); failed {
		return nil, problems
	}
	plan, report := imported.Check(options)
	return plan, report.Problems
}

// Import translates a NiFi file, and prints its problems to out.
func (f *File) Import(ctx context.Context, runtime *workspace.Runtime, out io.Writer) ([]byte, nifi.Report, error) {
	catalog := engine.NewCatalog(runtime.Config, f.modules(ctx, runtime))
	defer catalog.Close()
	imported, err := nifi.Import(f.Source, catalog)
	if err != nil {
		return nil, nifi.Report{}, f.refuse(err, out)
	}
	_, report := imported.Check(flow.Options{Catalog: catalog})
	fmt.Fprint(out, terminal.Problems(f.Path, report.Problems))
	return imported.YAML, report, nil
}

// Export writes a NiFi 2 flow definition, and prints its warnings to out.
func (f *File) Export(ctx context.Context, runtime *workspace.Runtime, out io.Writer) ([]byte, error) {
	source := f.Source
	if f.document == nil {
		var err error
		if source, _, err = f.Import(ctx, runtime, out); err != nil {
			return nil, err
		}
	}
	catalog := engine.NewCatalog(runtime.Config, f.modules(ctx, runtime))
	defer catalog.Close()
	definition, warnings, err := nifi.Export(source, catalog)
	if err != nil {
		return nil, f.refuse(err, out)
	}
	for i := range warnings {
		if f.document == nil { // The lines are not this file's.
			warnings[i].Line = 0
		}
	}
	fmt.Fprint(out, terminal.Problems(f.Path, warnings))
	return definition, nil
}
