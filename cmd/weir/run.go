package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/otlp"
	"github.com/weirflow/weir/runtime/workspace"
)

func newRunCommand() *cobra.Command {
	var settings workspace.Settings
	var options local.Options
	command := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run one flow file in the foreground",
		Long: `Run one flow file in the foreground, durably: the next run goes on where this one ends.

A module is a .wasm file or a source folder, relative to the flow file.
Every other path is relative to the working directory.`,
		Example: "  weir run flow.yaml --param out=/srv/out\n  echo hello | weir run flow.yaml --until-idle --send in=- --receive out",
		Args:    arguments(1, 1),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&settings.DataDir, "data", "", "keep queues and state in `DIR` (default: one for each flow file, under "+local.DataRoot+"/run)")
	options.Parameters = addParameterFlag(flags)
	flags.StringVar(&options.Credentials, "credentials", "", "read the credentials that the flow grants from `FILE`")
	flags.BoolVar(&options.UntilIdle, "until-idle", false, "end when the work is done; fail if anything is stuck or quarantined")
	flags.BoolVar(&options.Watch, "watch", false, "rebuild and swap in the flow, its modules and its scripts whenever one is saved")
	flags.Var(duration(&options.Timeout, ""), "timeout", "end after this time, as a failure with --until-idle")
	flags.Var(pairs("PORT=FILE", func(port, path string) { options.Send = append(options.Send, local.Input{Port: port, Path: path}) }),
		"send", "first send a file, or - for standard input, to a root input port; may be repeated")
	flags.StringArrayVar(&options.Receive, "receive", nil, "write the content that reaches a root output `PORT` to standard output; may be repeated")
	flags.Var(choice(func(name string) { options.Quarantined = name }, local.KeepQuarantined, local.RetryQuarantined, local.DropQuarantined),
		"quarantined", "what to do with FlowFiles that earlier runs quarantined")
	flags.BoolVar(&options.Force, "force", false, "accept a change of the flow that drops queued FlowFiles")
	logging := addLogFlags(flags)
	addRuntimeFlags(flags, &settings)

	command.RunE = func(command *cobra.Command, args []string) error {
		if options.Watch && options.UntilIdle {
			return usageError(command, errors.New("--watch runs until it is stopped, so it cannot go with --until-idle"))
		}
		options.Stdin, options.Stdout, options.Screen = command.InOrStdin(), command.OutOrStdout(), terminal.NewScreen(command.ErrOrStderr())
		settings.Logger = terminal.NewLogger(options.Screen, logging.level)
		if logging.json {
			settings.Logger = logging.structured(command.ErrOrStderr())
			options.Screen = terminal.NewScreen(notes{settings.Logger})
		}
		file, err := local.Read(args[0], options.Screen)
		if err != nil {
			return err
		}
		settings.DataDir = cmp.Or(settings.DataDir, file.DataDir())
		return withTracedRuntime(command.Context(), settings, func(runtime *workspace.Runtime) error {
			return file.Run(command.Context(), runtime, options)
		})
	}
	return command
}

func withTracedRuntime(ctx context.Context, settings workspace.Settings, use func(*workspace.Runtime) error) error {
	var stopTraces func()
	settings.Tracer, stopTraces = otlp.Start(version(), settings.Logger)
	defer stopTraces()
	return withRuntime(ctx, settings, use)
}

func withRuntime(ctx context.Context, settings workspace.Settings, use func(*workspace.Runtime) error) error {
	runtime, err := workspace.OpenRuntime(ctx, settings)
	if err != nil {
		return err
	}
	return errors.Join(use(runtime), runtime.Close())
}
