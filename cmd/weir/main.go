// Command weir runs dataflows whose processors are WebAssembly modules.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/sandbox"
)

func main() {
	sandbox.RunChildIfAsked()
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once, which loses nothing either.
	context.AfterFunc(ctx, restoreSignals)

	root := newRootCommand()
	profiles := addProfileFlags(root)
	if err := errors.Join(root.ExecuteContext(ctx), profiles.finish()); err != nil {
		fmt.Fprintln(os.Stderr, "weir:", terminal.Block(err.Error()))
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Weir runs durable dataflows whose processors are sandboxed WebAssembly modules.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	addGroup := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	addGroup("local", "On this machine:", newRunCommand(), newNewCommand(), newBuildCommand(), newTestCommand(), newServeCommand(), newValidateCommand(), newImportCommand(), newExportCommand(), newComponentsCommand(), newExprCommand(), newKeyCommand())
	addGroup("remote", "Against a server:", newPushCommand(), newInspectCommand(), newReplayCommand(), newFlowCommand(), newServiceCommand(), newStateCommand(),
		newPortCommand(), newQueueCommand(), newProvenanceCommand(), newLogsCommand(), newModuleCommand(), newDraftCommand(), newServerCommand())
	addGroup("access", "Tenants and access:", newTenantCommand(), newTokenCommand(), newMemberCommand(), newCredentialCommand(), newLoginCommand(), newLogoutCommand())
	root.AddCommand(newOpenAPICommand(), newVersionCommand())
	return root
}

func usageError(command *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee `%s --help`", err, command.UseLine(), command.CommandPath())
}

// arguments accepts between least and most of them. None may be empty: an
// unset shell variable must not widen a command from one thing to all.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(command, errors.New("an argument is missing"))
		case len(args) > most:
			return usageError(command, fmt.Errorf("unexpected argument %q", args[most]))
		case slices.Contains(args, ""):
			return usageError(command, errors.New("an argument is empty"))
		}
		return nil
	}
}

// optional returns an argument, or "" if it was left out.
func optional(args []string, index int) string {
	if index < len(args) {
		return args[index]
	}
	return ""
}
