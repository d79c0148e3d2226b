package main

import (
	"errors"
	"log/slog"
	"math"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/workspace"
)

func newValidateCommand() *cobra.Command {
	var settings workspace.Settings
	command := &cobra.Command{
		Use:   "validate FLOW...",
		Short: "Print every problem of flow files, with its line",
		Args:  arguments(1, math.MaxInt),
	}
	parameters := addParameterFlag(command.Flags())
	addSandboxFlags(command.Flags(), &settings)

	command.RunE = func(command *cobra.Command, paths []string) error {
		out := command.OutOrStdout()
		settings.Logger = terminal.NewLogger(command.ErrOrStderr(), slog.LevelWarn)
		return withRuntime(command.Context(), settings, func(runtime *workspace.Runtime) (failures error) {
			for _, path := range paths {
				file, err := local.Read(path, out)
				if err == nil {
					err = file.Validate(command.Context(), runtime, parameters, out)
				}
				if err == nil {
					terminal.Printf(out, "%s is valid", path)
				}
				failures = errors.Join(failures, err)
			}
			return failures
		})
	}
	return command
}
