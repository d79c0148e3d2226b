package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
)

// Input is a file to send to a root input port. The path "-" is standard input.
type Input struct{ Port, Path string }

// checkPorts refuses unknown ports before anything is sent, and points out the
// root ports that this run leaves unused.
func (r *run) checkPorts(plan *flow.Plan) error {
	var sent []string
	for _, input := range r.Send {
		sent = append(sent, input.Port)
	}
	for _, side := range []struct {
		kind       flow.NodeKind
		used       []string
		name, hint string
	}{
		{flow.InputPort, sent, "input", "Nothing feeds the input port %[1]s: add --send %[1]s=FILE, or post to it under `weir serve`."},
		{flow.OutputPort, r.Receive, "output", "FlowFiles will wait at the output port %[1]s: add --receive %[1]s, or lease them under `weir serve`."},
	} {
		unknown := slices.Clone(side.used)
		var hints []string
		for _, node := range plan.Nodes {
			if node.Kind != side.kind || node.Group.Parent != nil {
				continue
			}
			isNode := func(port string) bool { return port == node.Path || port == node.ID }
			unknown = slices.DeleteFunc(unknown, isNode)
			if !slices.ContainsFunc(side.used, isNode) {
				hints = append(hints, fmt.Sprintf(side.hint, node.Path))
			}
		}
		// On a reload the input has been sent, and the hints given.
		if len(unknown) > 0 && (r.flow == nil || side.kind == flow.OutputPort) {
			return fmt.Errorf("the flow has no root %s port %q", side.name, unknown[0])
		}
		for _, hint := range hints {
			if r.flow == nil {
				terminal.Printf(r.Screen, "%s", hint)
			}
		}
	}
	return nil
}

// send gives each port all of its files or, if one cannot be read, none.
func (r *run) send(ctx context.Context) error {
	paths := map[string][]string{}
	for _, input := range r.Send {
		paths[input.Port] = append(paths[input.Port], input.Path)
	}
	for port, paths := range paths {
		_, err := r.flow.Send(ctx, port, "", func(intake *engine.Intake) error {
			for _, path := range paths {
				if err := r.add(ctx, intake, path); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("sending to %s: %w", port, err)
		}
	}
	return nil
}

func (r *run) add(ctx context.Context, intake *engine.Intake, path string) error {
	if path == "-" {
		return intake.Add(nil, interruptible(ctx, r.Stdin))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return intake.Add(map[string]string{"filename": filepath.Base(path)}, file)
}

// interruptible lets a signal or a timeout end a read that nothing else would.
func interruptible(ctx context.Context, input io.Reader) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	return reader
}

// receive prints what reaches an output port, until ctx ends.
func (r *run) receive(ctx context.Context, port string) error {
	for ctx.Err() == nil {
		lease, err := r.flow.Lease(ctx, port, engine.LeaseOptions{Max: 1000, Duration: time.Hour, Wait: time.Hour})
		if lease != nil {
			err = r.deliver(port, lease)
		}
		if err != nil && (lease != nil || ctx.Err() == nil) {
			return fmt.Errorf("receiving from %s: %w", port, err)
		}
	}
	return nil
}

func (r *run) deliver(port string, lease *engine.Lease) error {
	r.printing.Lock()
	defer r.printing.Unlock()
	if _, err := r.flow.Extend(port, lease.ID, 0); errors.Is(err, engine.ErrNotFound) {
		return nil // a reload took its FlowFiles back, and they come again
	}
	onTerminal := terminal.Is(r.Stdout)
	err := lease.Each(func(_ engine.FlowFile, content io.Reader) error {
		if onTerminal {
			content = io.MultiReader(content, strings.NewReader("\n"))
		}
		return terminal.Copy(r.Stdout, content)
	})
	if err != nil {
		return err
	}
	// Weir's copy goes only once a redirected file has one on disk.
	if file, ok := r.Stdout.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if err := file.Sync(); err != nil {
				return err
			}
		}
	}
	return r.flow.Acknowledge(port, lease.ID)
}
