package main

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/workspace"
)

func newImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Print a NiFi or MiNiFi flow as a flow file",
		Long: `Print a NiFi or MiNiFi flow as a flow file, and list on standard error what will not work.

FILE is template XML, flow definition JSON, a registry snapshot, flow.json.gz, flow.xml.gz,
or MiNiFi's YAML or JSON. The command fails only if the file cannot be read.`,
		Example: "  weir import flow.json.gz --report report.json > flow.yaml",
		Args:    arguments(1, 1),
	}
	reportPath := command.Flags().String("report", "", "also write what will not work to `FILE`, as JSON")

	command.RunE = func(command *cobra.Command, args []string) error {
		return withFlowFile(command, args[0], func(file *local.File, runtime *workspace.Runtime) error {
			text, report, err := file.Import(command.Context(), runtime, command.ErrOrStderr())
			if err != nil {
				return err
			}
			if *reportPath != "" {
				var encoded bytes.Buffer
				if err := terminal.JSON(&encoded, report); err != nil {
					return err
				} else if err := os.WriteFile(*reportPath, encoded.Bytes(), 0o600); err != nil {
					return fmt.Errorf("writing the report: %w", err)
				}
			}
			verdict := "the flow is valid"
			if report.Problems.Invalid() {
				verdict = "the flow cannot run until the problems above are fixed"
			}
			terminal.Printf(command.ErrOrStderr(), "Imported %s (%s); %s", file.Path, report.Format, verdict)
			_, err = command.OutOrStdout().Write(text)
			return err
		})
	}
	return command
}

func newExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "export FLOW",
		Short:   "Print a flow file as a NiFi 2 flow definition",
		Example: "  weir export flow.yaml > definition.json",
		Args:    arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return withFlowFile(command, args[0], func(file *local.File, runtime *workspace.Runtime) error {
				definition, err := file.Export(command.Context(), runtime, command.ErrOrStderr())
				if err == nil {
					_, err = command.OutOrStdout().Write(definition)
				}
				return err
			})
		},
	}
}

func withFlowFile(command *cobra.Command, path string, use func(*local.File, *workspace.Runtime) error) error {
	file, err := local.Read(path, command.ErrOrStderr())
	if err != nil {
		return err
	}
	settings := workspace.Settings{Logger: terminal.NewLogger(command.ErrOrStderr(), slog.LevelWarn)}
	return withRuntime(command.Context(), settings, func(runtime *workspace.Runtime) error { return use(file, runtime) })
}
