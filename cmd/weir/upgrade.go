package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

func addUpgradeCommands(r *remote) {
	var wanted workspace.RehearsalRequest
	var from string
	const fromUsage = "go ahead only if this `DIGEST` is current"

	r.addRehearsalFlags(r.add("rehearse MODULE", "Compare the staged version, or NAME@DIGEST, with the running one on copies of queued FlowFiles", func(c call) error {
		rehearsal, err := c.rehearse(c.args[0], wanted)
		if err != nil {
			return err
		}
		text := terminal.Rehearsal(rehearsal)
		if rehearsal.Matches {
			text += "\nNothing speaks against it. Next:\n" + nextSteps(pinned(rehearsal.Module, rehearsal.Candidate), "swap")
		}
		return errors.Join(c.report(rehearsal, text), objection(rehearsal))
	}), &wanted)
	r.add("swap MODULE", "Run the staged version, or NAME@DIGEST, keeping what is queued", func(c call) error {
		return c.reportSwap(c.client.SwapModule(c.ctx, c.args[0], from))
	}).Flags().StringVar(&from, "from", "", fromUsage)
	r.add("rollback MODULE", "Run the version that was current before", func(c call) error {
		return c.reportSwap(c.client.RollBackModule(c.ctx, c.args[0], from))
	}).Flags().StringVar(&from, "from", "", fromUsage)
}

func (r *remote) addRehearsalFlags(command *cobra.Command, wanted *workspace.RehearsalRequest) {
	flags := command.Flags()
	flags.StringVar(&wanted.Flow, "flow", "", "rehearse only this `FLOW`, even if it is pinned")
	flags.StringVar(&wanted.Processor, "processor", "", "rehearse only the processors of this `NAME`")
	flags.Var(number(&wanted.Max, "100"), "max", "copy at most this many queued FlowFiles for a processor, and as many quarantined ones")
	flags.Var(duration(&wanted.Wait, ""), "wait", "also copy what a running processor takes during this time")
	flags.Var(duration(&wanted.Time, "1m"), "time", "end the rehearsal after this time")
	r.completeFlag(command, "flow", "FLOW")
}

func (c call) rehearse(reference string, wanted workspace.RehearsalRequest) (workspace.Rehearsal, error) {
	defer terminal.Busy(c.notes, "Rehearsing")()
	return c.client.Rehearse(c.ctx, reference, wanted)
}

// objection is nil for a rehearsal that matches.
func objection(r workspace.Rehearsal) error {
	incomplete := slices.ContainsFunc(r.Processors, func(c engine.Comparison) bool { return c.Incomplete != "" })
	swap := "`weir module swap " + pinned(r.Module, r.Candidate) + "`"
	switch {
	case r.Matches:
		return nil
	case len(r.Broken) > 0:
		return errors.New("the candidate would make a flow invalid")
	case r.Outcomes[engine.OutcomeDifferent]+r.Outcomes[engine.OutcomeCrashes] > 0:
		return fmt.Errorf("the versions differ; if they are meant to, run %s", swap)
	case len(r.Processors) == 0:
		return fmt.Errorf("no processor with input would change, so nothing was tried; %s runs it untried", swap)
	case len(r.Outcomes) == 0 && !incomplete && !slices.ContainsFunc(r.Processors, func(c engine.Comparison) bool { return c.Skipped > 0 }):
		return errors.New("nothing is queued, so nothing was tried; add --wait 30s to copy FlowFiles as they pass")
	}
	return fmt.Errorf("the rehearsal cannot tell whether the versions agree; %s runs the candidate anyway", swap)
}

func (c call) reportSwap(swap workspace.Swap, err error) error {
	if err != nil {
		return explainBreakage(err)
	}
	return c.report(swap, describeSwap(swap))
}

func describeSwap(swap workspace.Swap) string {
	var text strings.Builder
	if swap.Digest == swap.Replaced {
		terminal.Printf(&text, "%s is current already", pinned(swap.Name, swap.Digest))
	} else {
		terminal.Printf(&text, "%s is current, in place of %s", pinned(swap.Name, swap.Digest), terminal.Digest(swap.Replaced))
	}
	return text.String() + describeUsers(swap.ModuleInfo, "Running it: ")
}

func describeUsers(module workspace.ModuleInfo, label string) string {
	var text strings.Builder
	if len(module.Following) > 0 {
		terminal.Printf(&text, "%s%s", label, strings.Join(module.Following, ", "))
	}
	if others := slices.DeleteFunc(slices.Clone(module.UsedBy), func(flow string) bool { return slices.Contains(module.Following, flow) }); len(others) > 0 {
		terminal.Printf(&text, "Pinned to a digest: %s", strings.Join(others, ", "))
	}
	return text.String()
}

func pinned(name, digest string) string {
	return name + "@" + strings.TrimPrefix(terminal.Digest(digest), "sha256:")
}

func nextSteps(reference string, verbs ...string) string {
	var text strings.Builder
	for _, verb := range verbs {
		terminal.Printf(&text, "  weir module %s %s", verb, reference)
	}
	return text.String()
}
