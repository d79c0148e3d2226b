package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
)

const forceUsage = "go ahead even if queued FlowFiles are dropped"

func newFlowCommand() *cobra.Command {
	r := newRemote("flow", "Deploy, control and inspect flows")
	var options deployOptions

	r.add("list", "List the flows", listFlows)
	flags := r.add("deploy FILE", "Create or change a flow, keeping what it has queued", options.deploy).Flags()
	flags.StringVar(&options.name, "name", "", "deploy under this `NAME` (default: the flow's name, or else the file's)")
	flags.BoolVar(&options.start, "start", false, "then start the flow")
	addDeployFlags(flags, &options.DeployOptions)
	r.add("get FLOW [REVISION]", "Print a flow's file, with secrets masked", func(c call) error {
		revision, err := c.revision(1)
		if err != nil {
			return err
		}
		if c.json {
			source, err := c.flow().Revision(c.ctx, revision)
			return c.confirmWith(source, err, "")
		}
		return c.printText(c.flow().Source(c.ctx, revision))
	})
	r.add("status FLOW", "Show what each part of a flow is doing, and why", func(c call) error {
		return c.reportStatus(c.flow().Status(c.ctx))
	})
	r.add("start FLOW [TARGET]", "Start a flow, or a group or node in it", control(client.Flow.Start))
	r.add("stop FLOW [TARGET]", "Stop a flow, or a group or node in it", control(client.Flow.Stop))
	r.add("run-once FLOW [TARGET]", "Trigger a stopped flow, group or node once", control(client.Flow.RunOnce))
	r.add("revisions FLOW", "List a flow's revisions", listRevisions)
	r.add("diff FLOW [FROM] [TO]", "Compare two revisions; by default, show the last change", func(c call) error {
		from, fromErr := c.revision(1)
		to, toErr := c.revision(2)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
		return c.printText(c.flow().Diff(c.ctx, from, to))
	})
	rollback := r.add("rollback FLOW REVISION", "Save an earlier revision as the newest", func(c call) error {
		revision, err := c.revision(1)
		if err != nil {
			return err
		}
		info, err := c.flow().RollbackWith(c.ctx, revision, options.DeployOptions)
		if err != nil {
			return c.explain(fmt.Sprintf("revision %d", revision), err)
		}
		if options.DryRun {
			return c.confirmWith(info, nil, "%s can go back to revision %d", info.Name, revision)
		}
		return c.confirmWith(info, nil, "%s is back at revision %d, saved as revision %d", info.Name, revision, info.Revision)
	})
	addDeployFlags(rollback.Flags(), &options.DeployOptions)
	r.add("delete FLOW", "Remove a flow with its revisions and state", func(c call) error {
		return c.confirm(c.flow().Delete(c.ctx, options.Force), "%s is deleted", c.args[0])
	}).Flags().BoolVar(&options.Force, "force", false, forceUsage)
	r.add("translate FILE", "Print one of NiFi's files as a flow file, checked against the tenant", translateFlow)
	return r.Command
}

func addDeployFlags(flags *pflag.FlagSet, options *client.DeployOptions) {
	flags.BoolVar(&options.DryRun, "dry-run", false, "only check the change")
	flags.BoolVar(&options.Force, "force", false, forceUsage)
	flags.BoolVar(&options.AllowInvalid, "allow-invalid", false, "save the flow even if some components cannot run")
}

func translateFlow(c call) error {
	file, err := local.Read(c.args[0], c.notes)
	if err != nil {
		return err
	}
	translation, err := c.client.Translate(c.ctx, file.Source)
	if err != nil {
		return c.explain(file.Path, err)
	} else if c.json {
		return terminal.JSON(c.out, translation)
	}
	fmt.Fprint(c.notes, terminal.Problems(file.Path, translation.Report.Problems))
	return terminal.Copy(c.out, strings.NewReader(translation.Source))
}

func newStateCommand() *cobra.Command {
	r := newRemote("state", "Show and clear what a processor has stored")
	r.add("show FLOW PROCESSOR", "List its keys and values", func(c call) error {
		state, err := c.flow().State(c.ctx, c.args[1])
		if err != nil {
			return err
		}
		table := terminal.Table{{"KEY", "VALUE"}}
		for _, key := range slices.Sorted(maps.Keys(state)) {
			table.Add(key, state[key])
		}
		return c.report(state, table.String())
	})
	r.add("clear FLOW PROCESSOR", "Make it forget them", func(c call) error {
		return c.confirm(c.flow().ClearState(c.ctx, c.args[1]), "The state of %s is cleared", c.args[1])
	})
	return r.Command
}

func newServiceCommand() *cobra.Command {
	r := newRemote("service", "Enable and disable a flow's controller services")
	r.add("enable FLOW SERVICE", "Enable a service after those that it uses", control(client.Flow.Enable))
	r.add("disable FLOW SERVICE", "Disable a service after those that use it", control(client.Flow.Disable))
	return r.Command
}

type deployOptions struct {
	client.DeployOptions
	name  string
	start bool
}

func (o *deployOptions) deploy(c call) error {
	file, err := local.Read(c.args[0], c.prose())
	if err != nil {
		return err
	}
	name := cmp.Or(o.name, file.Name)
	flow := c.client.Flow(name)
	info, err := flow.Deploy(c.ctx, file.Source, o.DeployOptions)
	if err != nil {
		return c.explain(file.Path, err)
	}
	fmt.Fprint(c.prose(), terminal.Problems(file.Path, info.Problems))
	if o.DryRun {
		return c.confirmWith(info, nil, "%s can be deployed", name)
	}
	if o.start {
		if _, err := flow.Start(c.ctx, ""); err != nil {
			return fmt.Errorf("revision %d is saved but did not start: %w", info.Revision, err)
		}
		info.Running = true
	}
	return c.confirmWith(info, nil, "%s is at revision %d and %s", name, info.Revision, activity(info.Running))
}

// explain prints the problems of a flow that the server refused.
func (c call) explain(file string, err error) error {
	if refusal, ok := errors.AsType[*client.Error](err); ok && len(refusal.Problems) > 0 && !c.json {
		fmt.Fprint(c.out, terminal.Problems(file, refusal.Problems))
		return local.InvalidError{Path: file}
	}
	return err
}

// control runs an action on the part of a flow that the second argument names.
func control(action func(client.Flow, context.Context, string) (engine.Status, error)) func(call) error {
	return func(c call) error { return c.reportStatus(action(c.flow(), c.ctx, optional(c.args, 1))) }
}

func (c call) reportStatus(status engine.Status, err error) error {
	if err != nil {
		return err
	}
	text := terminal.Line(status.Name) + " is " + activity(status.Running) + "\n\n" + terminal.Status(status)
	for _, section := range []string{terminal.Versions(status), terminal.Remarks(status)} {
		if section != "" {
			text += "\n" + section
		}
	}
	return c.report(status, text)
}

func listFlows(c call) error {
	flows, err := c.client.Flows(c.ctx)
	if err != nil {
		return err
	}
	table := terminal.Table{{"FLOW", "STATE", "REVISION", "SAVED"}}
	for _, info := range flows {
		state := activity(info.Running)
		if info.Problems.Invalid() {
			state += ", invalid"
		}
		table.Add(info.Name, state, fmt.Sprint(info.Revision), terminal.Time(info.Saved))
	}
	return c.report(flows, table.String())
}

func listRevisions(c call) error {
	revisions, err := c.flow().Revisions(c.ctx)
	if err != nil {
		return err
	}
	table := terminal.Table{{"REVISION", "SAVED", "AUTHOR"}}
	for _, info := range revisions {
		table.Add(fmt.Sprint(info.Revision), terminal.Time(info.Saved), info.Author)
	}
	return c.report(revisions, table.String())
}

// revision reads an argument as a revision's number, or 0 if it was left out.
func (c call) revision(index int) (int, error) {
	if index >= len(c.args) {
		return 0, nil
	}
	revision, err := strconv.Atoi(c.args[index])
	if err != nil || revision < 1 {
		return 0, fmt.Errorf("%q is not a revision; `weir flow revisions` lists their numbers", c.args[index])
	}
	return revision, nil
}

func activity(running bool) string {
	if running {
		return "running"
	}
	return "stopped"
}
