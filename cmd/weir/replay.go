package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/replay"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

type replayOptions struct {
	output, module, dataDir string
	parameters              map[string]string
}

func newReplayCommand() *cobra.Command {
	r := newRemote("replay", "Turn a quarantined FlowFile into a test case")
	var options replayOptions
	r.define(r.Command, "replay FLOW|FILE [UUID]", options.fromServer)
	r.orLocally(func(args []string) bool {
		// A folder may well be named after a flow on the server.
		info, err := os.Stat(args[0])
		return err == nil && !info.IsDir() || hasFileForm(args[0], ".yaml", ".yml") || options.dataDir != ""
	}, options.fromRun)
	r.Long = `Write a folder with a test case that gives a quarantined FlowFile to its processor, without the flow's secrets.

FLOW is a flow on the server, and FILE one that "weir run" has run. Without UUID, the first FlowFile is taken.`
	r.Example = "  weir replay orders --module ./price --output price/bad-order\n  weir test price/bad-order"
	flags := r.Flags()
	flags.StringVarP(&options.output, "output", "o", "", "write to `DIR`, which must not exist yet (default: replay- and the start of the uuid)")
	flags.StringVar(&options.module, "module", "", "test the source folder or .wasm file at `PATH`, instead of the module that the flow runs")
	flags.StringVar(&options.dataDir, "data", "", "the data `DIR` that the run had")
	options.parameters = addParameterFlag(flags)
	return r.Command
}

func quarantining(status engine.Status) (connections []string) {
	for _, connection := range status.Connections {
		if connection.Quarantined.Count > 0 {
			connections = append(connections, connection.ID)
		}
	}
	return connections
}

func notQuarantined(c call) error {
	if len(c.args) > 1 {
		return fmt.Errorf("%s has no FlowFile %s in quarantine", c.args[0], c.args[1])
	}
	return fmt.Errorf("%s has nothing in quarantine", c.args[0])
}

func (o *replayOptions) fromServer(c call) error {
	if len(o.parameters) > 0 {
		return errors.New("--param is for a flow file; a flow on the server has its own parameters")
	}
	status, err := c.flow().Status(c.ctx)
	if err != nil {
		return err
	}
	for _, connection := range quarantining(status) {
		queue, uuid := c.flow().Queue(connection, true), optional(c.args, 1)
		if uuid == "" {
			page, err := queue.List(c.ctx, "", 1)
			if err != nil {
				return err
			} else if len(page.FlowFiles) == 0 {
				continue
			}
			uuid = page.FlowFiles[0].UUID
		}
		found, err := queue.Replay(c.ctx, uuid)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusNotFound {
			continue
		} else if err != nil {
			return err
		}
		content, err := queue.Content(c.ctx, uuid)
		if err != nil {
			return err
		}
		defer content.Close()
		return o.write(c, replay.Source{Replay: found, Content: content, OpenModule: func(component engine.ReplayComponent) (io.ReadCloser, error) {
			return c.client.ModuleWasm(c.ctx, component.Module+"@"+component.Digest)
		}})
	}
	return notQuarantined(c)
}

func (o *replayOptions) fromRun(c call) error {
	file, err := local.Read(c.args[0], c.notes)
	if err != nil {
		return err
	}
	settings := workspace.Settings{DataDir: cmp.Or(o.dataDir, file.DataDir()), Logger: terminal.NewLogger(c.notes, slog.LevelWarn)}
	if _, err := os.Stat(settings.DataDir); err != nil {
		return fmt.Errorf("no run has left data in %s; go to the folder in which it ran, or give its --data", settings.DataDir)
	}
	return withRuntime(c.ctx, settings, func(runtime *workspace.Runtime) error {
		return file.Inspect(c.ctx, runtime, o.parameters, c.notes, func(stored *engine.Flow, modules map[string]string) error {
			return o.fromStore(c, stored, modules)
		})
	})
}

func (o *replayOptions) fromStore(c call, stored *engine.Flow, modules map[string]string) error {
	for _, connection := range quarantining(stored.Status()) {
		queue, err := stored.Queue(connection, true)
		if err != nil {
			return err
		}
		first, _, err := queue.List("", 1)
		if err != nil {
			return err
		}
		uuid := cmp.Or(optional(c.args, 1), first[0].UUID)
		found, err := queue.Replay(uuid)
		if errors.Is(err, engine.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		return queue.View(uuid, func(_ engine.FlowFile, content io.Reader) error {
			return o.write(c, replay.Source{Replay: found, Content: content, Modules: modules})
		})
	}
	return notQuarantined(c)
}

func (o *replayOptions) write(c call, source replay.Source) error {
	if o.module != "" {
		if err := source.UseModule(o.module); err != nil {
			return err
		}
	}
	directory := cmp.Or(o.output, fmt.Sprintf("replay-%.8s", filepath.Base(source.FlowFile.UUID)))
	progress := terminal.Track(c.notes, "Copying the content", source.Content, source.FlowFile.Size)
	source.Content = progress
	path, err := source.Write(directory)
	if progress.Stop(); err != nil {
		return err
	}
	text := terminal.Line("Wrote "+path) + "\n" + terminal.Block("It was quarantined for: "+source.Reason()) + "\n"
	for _, omission := range source.Omissions {
		text += terminal.Line(omission) + "\n"
	}
	text += terminal.Line("Next: weir test "+directory) + "\n"
	return c.report(map[string]any{"path": path, "uuid": source.FlowFile.UUID, "reason": source.Reason(), "omissions": append([]string{}, source.Omissions...)}, text)
}
