package main

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/reference"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/workspace"
)

func newComponentsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "components [TYPE]",
		Short: "List the built-in processors and services, or describe one",
		Args:  arguments(0, 1),
	}
	asJSON := command.Flags().Bool("json", false, "print a list of descriptors as JSON")

	command.RunE = func(command *cobra.Command, args []string) error {
		out := command.OutOrStdout()
		settings := workspace.Settings{Logger: terminal.NewLogger(command.ErrOrStderr(), slog.LevelWarn)}
		return withRuntime(command.Context(), settings, func(runtime *workspace.Runtime) error {
			descriptors := runtime.Components()
			if len(args) > 0 {
				descriptor, err := reference.Find(descriptors, args[0])
				if err != nil {
					return err
				}
				descriptors = []hostabi.Descriptor{descriptor}
			}
			switch {
			case *asJSON:
				return terminal.JSON(out, descriptors)
			case len(args) > 0:
				fmt.Fprint(out, reference.Text(descriptors[0]))
			default:
				fmt.Fprint(out, reference.List(descriptors))
			}
			return nil
		})
	}
	return command
}
