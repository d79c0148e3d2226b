package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/project"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
)

func newNewCommand() *cobra.Command {
	var language, kind string
	command := &cobra.Command{
		Use:   "new DIR",
		Short: "Start a processor or a lookup service, with test cases and the SDK",
		Long: `Start a processor or a lookup service in a new or empty folder, which gives it its name.
The folder gets a copy of the SDK, so building it downloads nothing.`,
		Example: "  weir new greet --lang rust\n  weir test greet",
		Args:    arguments(1, 1),
	}
	command.Flags().Var(choice(func(name string) { language = name }, project.Languages()...), "lang", "the language to write it in")
	command.Flags().Var(choice(func(name string) { kind = name }, project.Kinds()...), "kind", "a processor, or a lookup service")

	command.RunE = func(command *cobra.Command, args []string) error {
		names, err := project.New(args[0], language, kind)
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		terminal.Printf(out, "Made %s with %s, and the SDK in %s", args[0], strings.Join(names, ", "), project.SDKFolder)
		terminal.Printf(out, "In that folder, `weir test` runs its cases and `weir build` makes %s.wasm", project.Name(args[0]))
		return nil
	}
	return command
}
