package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/reference"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

// inspection describes a module, wherever it is.
type inspection struct {
	Name     string `json:"name"`
	Digest   string `json:"digest"`
	Size     int64  `json:"size"`
	Admitted bool   `json:"admitted"`
	// Refusal says why it is not admitted.
	Refusal    string               `json:"refusal,omitempty"`
	Needs      []hostabi.Need       `json:"needs"`
	Components []hostabi.Descriptor `json:"components"`
	UsedBy     []string             `json:"usedBy,omitempty"`
}

func newInspectCommand() *cobra.Command {
	r := newRemote("inspect", "Describe a module, and say whether it would be admitted")
	var settings workspace.Settings
	r.define(r.Command, "inspect [DIR|FILE|MODULE]", inspectUploaded)
	r.orLocally(func(args []string) bool { return len(args) == 0 || isPath(args[0], ".wasm") }, func(c call) error {
		return inspectLocal(c, settings.SandboxLimits)
	})
	r.Long = `Describe a .wasm file or a source folder (default: the working directory), which needs no server.
If there is no such path, describe the module of that NAME or NAME@DIGEST on the server.

The command fails if the module is not admitted.`
	addSandboxFlags(r.Flags(), &settings)
	return r.Command
}

// isPath tells an argument that means a file from the name of something on a server.
func isPath(argument string, suffixes ...string) bool {
	_, err := os.Stat(argument)
	return err == nil || hasFileForm(argument, suffixes...)
}

func hasFileForm(argument string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(strings.ToLower(argument), suffix) {
			return true
		}
	}
	return strings.ContainsAny(argument, `/\`)
}

func inspectLocal(c call, limits sandbox.Limits) error {
	path := cmp.Or(optional(c.args, 0), ".")
	wasm, err := c.readModule(path)
	if err != nil {
		return err
	}
	cache, _ := sandbox.DefaultCacheDir() // without one it is only slower
	box, err := sandbox.New(sandbox.Config{CacheDir: cache, Limits: limits, Logger: terminal.NewLogger(c.notes, slog.LevelWarn)})
	if err != nil {
		return err
	}
	defer box.Close()
	found := inspection{Name: moduleName(path), Digest: sandbox.Digest(wasm), Size: int64(len(wasm)), Components: []hostabi.Descriptor{}}
	stop := terminal.Busy(c.notes, "Compiling "+found.Name)
	module, err := box.Load(c.ctx, wasm)
	stop()
	if refusal, refused := errors.AsType[*sandbox.RefusalError](err); refused {
		found.Refusal = refusal.Reason
	} else if err != nil {
		return err
	} else {
		defer module.Release()
		found.Components = module.Manifest().Components
	}
	return c.reportInspection(found)
}

func inspectUploaded(c call) error {
	module, err := c.client.Module(c.ctx, c.args[0])
	if err != nil {
		return fmt.Errorf("there is no file or folder %s, and on the server: %w", c.args[0], err)
	}
	signing, err := c.client.Signing(c.ctx)
	if err != nil {
		return err
	}
	found := inspection{Name: module.Name, Digest: module.Digest, Size: module.Size, Components: module.Components, UsedBy: module.UsedBy}
	if err := signing.Check(module.Name, module.ModuleVersion); err != nil {
		found.Refusal = err.Error()
	}
	return c.reportInspection(found)
}

func (c call) reportInspection(found inspection) error {
	found.Admitted, found.Needs = found.Refusal == "", workspace.Needs(found.Components)
	facts := terminal.Table{{"Module", found.Name + "@" + found.Digest}, {"Size", units.FormatSize(found.Size)}}
	if len(found.Components) > 0 {
		facts.Add("Asks for", terminal.ListOrNone(found.Needs))
	}
	if len(found.UsedBy) > 0 {
		facts.Add("Used by", strings.Join(found.UsedBy, ", "))
	}
	facts.Add("Admitted", map[bool]string{true: "yes", false: "no"}[found.Admitted])
	text := facts.String()
	for _, component := range found.Components {
		text += "\n" + reference.Text(component)
	}
	if err := c.report(found, text); err != nil || found.Admitted {
		return err
	}
	return &sandbox.RefusalError{Reason: found.Refusal}
}
