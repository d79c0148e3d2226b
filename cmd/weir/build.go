package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/project"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/workspace"
)

func newBuildCommand() *cobra.Command {
	var (
		settings   workspace.Settings
		output     string
		refreshSDK bool
	)
	command := &cobra.Command{
		Use:   "build [DIR]",
		Short: "Build a source folder into a .wasm module, and check that Weir admits it",
		Args:  arguments(0, 1),
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write the module to this `FILE` (default: DIR/NAME.wasm)")
	command.Flags().BoolVar(&refreshSDK, "refresh-sdk", false, "first replace DIR/"+project.SDKFolder+" with the SDK of this weir")
	addSandboxFlags(command.Flags(), &settings)

	command.RunE = func(command *cobra.Command, args []string) error {
		dir := cmp.Or(optional(args, 0), ".")
		if refreshSDK {
			if err := project.RefreshSDK(dir); err != nil {
				return err
			}
		}
		if differs, _ := project.HasOtherSDK(dir); differs { // building reports any fault
			terminal.Printf(command.ErrOrStderr(), "%s is not the SDK of this weir; --refresh-sdk replaces it", filepath.Join(dir, project.SDKFolder))
		}
		built, err := project.Build(command.Context(), dir)
		if err != nil {
			return err
		}
		wasm, err := os.ReadFile(built)
		if err != nil {
			return err
		}
		settings.Logger = terminal.NewLogger(command.ErrOrStderr(), slog.LevelWarn)
		types, err := admittedTypes(command.Context(), settings, wasm)
		if err != nil {
			return fmt.Errorf("building %s: %w", project.Name(dir), err)
		}
		target := cmp.Or(output, filepath.Join(dir, filepath.Base(built)))
		changed, err := project.Save(target, wasm)
		if err != nil {
			return err
		}
		outcome := "Built " + target
		if !changed {
			outcome = target + " is up to date"
		}
		terminal.Printf(command.OutOrStdout(), "%s (%s): %s", outcome, units.FormatSize(int64(len(wasm))), strings.Join(types, ", "))
		return nil
	}
	return command
}

// admittedTypes loads a module as an upload would, and lists its components.
func admittedTypes(ctx context.Context, settings workspace.Settings, wasm []byte) (types []string, err error) {
	err = withRuntime(ctx, settings, func(runtime *workspace.Runtime) error {
		module, err := runtime.Sandbox.Load(ctx, wasm)
		if err != nil {
			return err
		}
		defer module.Release()
		for _, component := range module.Manifest().Components {
			types = append(types, component.Type)
		}
		return nil
	})
	return types, err
}
