package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/sandbox"
)

type testRun struct {
	options flowcase.Options
	pattern string
	junit   string
	verbose bool
}

func newTestCommand() *cobra.Command {
	var run testRun
	command := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run test cases for a module, a built-in or a flow",
		Long: `Run the cases in files named *` + flowcase.Suffix + `, at or below each path (default: the working directory).

They run on the real engine and sandbox, with a fake clock, and reach no network.
Source folders are built first.`,
		Example: "  weir test\n  weir test upper --run 'empty' --verbose\n  weir test --junit report.xml",
		Args:    arguments(0, math.MaxInt),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&run.pattern, "run", "", "run only the cases whose name has a match of `REGEX`, in any letter case")
	flags.StringVar(&run.junit, "junit", "", "also write the results as JUnit XML to `FILE`")
	flags.BoolVarP(&run.verbose, "verbose", "v", false, "show debug and trace messages too")
	flags.Var(duration(&run.options.Timeout, "30s"), "timeout", "fail a case that is still busy after this time")

	command.RunE = func(command *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		started, out := time.Now(), command.OutOrStdout()
		results, err := run.files(command.Context(), paths, out)
		if err != nil {
			return err
		}
		if err := run.writeJUnit(results); err != nil {
			return err
		}
		failed := len(slices.DeleteFunc(slices.Clone(results), (*flowcase.Result).Passed))
		fmt.Fprintf(out, "%d passed, %d failed in %v\n", len(results)-failed, failed, time.Since(started).Round(time.Millisecond))
		if failed > 0 {
			return errors.New("not all cases passed")
		}
		return nil
	}
	return command
}

func (r *testRun) files(ctx context.Context, paths []string, out io.Writer) (results []*flowcase.Result, err error) {
	chosen, err := regexp.Compile("(?i)" + r.pattern)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	files, err := flowcase.Find(paths...)
	if err != nil {
		return nil, err
	} else if len(files) == 0 {
		return nil, fmt.Errorf("there is no file named *%s in %s", flowcase.Suffix, strings.Join(paths, ", "))
	}
	r.options.ReadModule = func(ctx context.Context, path string) ([]byte, error) {
		return local.ReadModule(ctx, path, sandbox.DefaultLimits().ModuleBytes)
	}
	runner, err := flowcase.NewRunner(ctx, r.options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	for _, file := range files {
		if results = append(results, r.file(ctx, runner, file, chosen, out)...); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("no case's name matches %q", r.pattern)
	}
	return results, nil
}

func (r *testRun) file(ctx context.Context, runner *flowcase.Runner, path string, chosen *regexp.Regexp, out io.Writer) (results []*flowcase.Result) {
	level := "info"
	if r.verbose {
		level = "trace"
	}
	show := func(result *flowcase.Result) {
		if results = append(results, result); len(results) == 1 {
			terminal.Printf(out, "%s", path)
		}
		// A module that does not build fails every case alike.
		if last := len(results) - 2; last >= 0 && result.Err != nil && result.Explain() == results[last].Explain() {
			terminal.Printf(out, "FAIL  %s, for the same reason", result.Name)
			return
		}
		fmt.Fprintln(out, terminal.Block(result.Report(level)))
	}
	suite, err := flowcase.Load(path)
	if err != nil {
		show(&flowcase.Result{Path: path, Name: "reading the file", Err: err})
		return results
	}
	for _, c := range suite.Cases {
		if chosen.MatchString(c.Name) && ctx.Err() == nil {
			show(runner.Run(ctx, suite, c))
		}
	}
	return results
}

func (r *testRun) writeJUnit(results []*flowcase.Result) error {
	if r.junit == "" {
		return nil
	}
	var report bytes.Buffer
	if err := flowcase.WriteJUnit(&report, results); err != nil {
		return err
	}
	return os.WriteFile(r.junit, report.Bytes(), 0o644)
}
