package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/workspace"
)

// tenantName is one that a server admits for no tenant, so that a run on a
// server's data directory leaves the server's flows alone.
const tenantName = "(run)"

// The treatments of FlowFiles that earlier runs quarantined.
const (
	KeepQuarantined  = "keep"
	RetryQuarantined = "retry"
	DropQuarantined  = "drop"
)

// Options says how to run a flow.
type Options struct {
	Parameters map[string]string
	// Credentials is the path of a file, which no component can read.
	Credentials string
	// Force accepts a change of the flow that drops queued FlowFiles.
	Force bool
	// Watch deploys the flow again whenever it or its sources change.
	Watch       bool
	UntilIdle   bool
	Quarantined string
	// Timeout ends the run, as a failure if it was to end when idle. 0 is none.
	Timeout time.Duration
	Send    []Input
	// Receive lists the root output ports whose content goes to Stdout.
	Receive []string
	Stdin   io.Reader
	Stdout  io.Writer
	// Screen takes problems, hints and live counts.
	Screen *terminal.Screen
}

type run struct {
	Options
	file    *File
	runtime *workspace.Runtime
	tenant  *engine.Tenant
	// name is the one that the flow is stored under.
	name    string
	flow    *engine.Flow
	sources sources
	// printing is held while a lease is delivered, and so by whatever may revoke one.
	printing sync.Mutex
}

// Run runs the flow until ctx ends or the options end it, and prints a summary.
func (f *File) Run(ctx context.Context, runtime *workspace.Runtime, options Options) error {
	r := &run{Options: options, file: f, runtime: runtime, sources: sources{f.Path: f.stamp}}
	if err := r.openTenant(); err != nil {
		return err
	}
	err := r.deploy(ctx, f)
	if _, loses := errors.AsType[*engine.DataLossError](err); loses {
		return fmt.Errorf("%w with --force", err)
	} else if err != nil {
		return err
	}
	if err := r.treatQuarantined(); err != nil {
		return err
	}
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("the timeout of %s passed", r.Timeout))
		defer cancel()
	}
	if err := r.send(ctx); err != nil {
		return err
	}
	started := time.Now()
	err = r.work(ctx)
	return errors.Join(err, r.summarize(f.Name, runtime.Settings.DataDir, time.Since(started)))
}

func (r *run) openTenant() error {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	forbidden := append(slices.Clone(r.runtime.Forbidden), filepath.Join(home, DataRoot))
	policy := host.Policy{Home: home, Operator: true, Forbidden: forbidden}
	if policy.Credentials, err = readCredentials(r.Credentials); err != nil {
		return err
	}
	if r.Credentials != "" {
		policy.Forbidden = append(policy.Forbidden, r.Credentials)
	}
	r.tenant, err = r.runtime.Engine.Tenant(tenantName, engine.TenantConfig{Policy: policy})
	return err
}

// deploy creates the flow, or edits it while it runs. Only the first may be
// forced, since a save must not drop data.
func (r *run) deploy(ctx context.Context, file *File) error {
	catalog := r.tenant.NewCatalog(file.modules(ctx, r.runtime))
	defer catalog.Close()
	plan, err := file.compile(r.noting(ctx, catalog, file), r.Parameters, r.Screen)
	if err != nil {
		return err
	}
	if err := r.checkPorts(plan); err != nil {
		return err
	}
	if r.flow != nil {
		r.printing.Lock()
		defer r.printing.Unlock()
		_, err := r.tenant.Deploy(r.name, plan, catalog, engine.DeployOptions{})
		return err
	}
	if r.name, err = file.storedName(r.runtime.Store); err != nil {
		return err
	}
	r.flow, err = r.tenant.Deploy(r.name, plan, catalog, engine.DeployOptions{Force: r.Force})
	return err
}

// eachQuarantine visits the quarantines that hold something.
func (r *run) eachQuarantine(visit func(engine.ConnectionStatus, *engine.Queue) error) error {
	for _, connection := range r.flow.Status().Connections {
		if connection.Quarantined.Count == 0 {
			continue
		}
		queue, err := r.flow.Queue(connection.ID, true)
		if err != nil {
			return err
		}
		if err := visit(connection, queue); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) treatQuarantined() error {
	return r.eachQuarantine(func(_ engine.ConnectionStatus, queue *engine.Queue) (err error) {
		switch r.Quarantined {
		case RetryQuarantined:
			_, err = queue.Requeue("")
		case DropQuarantined:
			_, err = queue.Drop("")
		}
		return err
	})
}

// work runs the flow, with the live counts and the receivers beside it.
func (r *run) work(ctx context.Context) error {
	working, finish := context.WithCancel(ctx)
	defer finish()
	group, working := errgroup.WithContext(working)
	for _, port := range r.Receive {
		group.Go(func() error { return r.receive(working, port) })
	}
	if len(r.Receive) == 0 || !terminal.Is(r.Stdout) {
		group.Go(func() error {
			r.Screen.Follow(working, func() string { return terminal.Status(r.flow.Status()) })
			return nil
		})
	}
	var err error
	if r.UntilIdle {
		err = r.flow.RunUntilIdle(working, r.Receive...)
	} else if err = r.flow.Start(""); err == nil {
		if r.Watch {
			r.watch(working)
		}
		<-working.Done()
	}
	finish()
	if err := group.Wait(); err != nil {
		return err
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the flow was not yet idle: %w", context.Cause(ctx))
	}
	return err
}

func (r *run) summarize(name, dataDir string, took time.Duration) error {
	const shown = 3
	out := r.Stdout
	if len(r.Receive) > 0 {
		out = r.Screen
	}
	status := r.flow.Status()
	fmt.Fprintln(out, terminal.Status(status))
	err := r.eachQuarantine(func(connection engine.ConnectionStatus, queue *engine.Queue) error {
		files, _, err := queue.List("", shown)
		for _, file := range files {
			name := file.UUID
			if filename := file.Attributes["filename"]; filename != name {
				name = filename + " (" + name + ")"
			}
			terminal.Printf(out, "Quarantined on %s: %s", connection.ID, name)
			fmt.Fprintln(out, "  "+terminal.Quarantine(file.Quarantine))
		}
		return err
	})
	if status.Quarantined > 0 {
		terminal.Printf(out, "Add --quarantined retry to the next run to put them back, or --quarantined drop to delete them.")
		terminal.Printf(out, "`weir replay` makes a test case of one.")
	}
	terminal.Printf(out, "%s ran for %s. %d queued and %d quarantined in %s", name, took.Round(time.Millisecond), status.Queued, status.Quarantined, dataDir)
	return err
}
