package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/workspace"
)

type push struct {
	upload         moduleUpload
	wanted         workspace.RehearsalRequest
	rehearse, swap bool
}

// pushed is how far a push got.
type pushed struct {
	Module    workspace.ModuleInfo `json:"module"`
	Rehearsal *workspace.Rehearsal `json:"rehearsal,omitempty"`
	// Current says that the pushed version now is.
	Current bool `json:"current"`
}

func newPushCommand() *cobra.Command {
	r := newRemote("push", "Build and upload a module, and rehearse it or swap it in")
	p := push{upload: moduleUpload{stage: true}}
	r.define(r.Command, "push [DIR|FILE]", p.run)
	r.Long = `Upload a .wasm file, or build a source folder (default: the working directory) and upload that.

While flows use the module, the new version is staged and they go on with the old one.
With both --rehearse and --swap, it is swapped in only if the rehearsal finds nothing against that.`
	r.Example = "  weir push\n  weir push price --rehearse --wait 30s --swap"
	p.upload.addFlags(r.Flags())
	r.Flags().BoolVar(&p.rehearse, "rehearse", false, "then compare it with the running version on copies of queued FlowFiles")
	r.Flags().BoolVar(&p.swap, "swap", false, "then run it in the flows that use the module")
	r.addRehearsalFlags(r.Command, &p.wanted)
	return r.Command
}

func (p *push) run(c call) error {
	if !p.rehearse && p.wanted != (workspace.RehearsalRequest{}) {
		return errors.New("--flow, --processor, --max, --wait and --time are for a rehearsal; add --rehearse")
	}
	module, err := p.upload.run(c, cmp.Or(optional(c.args, 0), "."))
	if err != nil {
		return err
	}
	result := pushed{Module: module, Current: module.Versions[0].Digest == module.Digest}
	if c.json {
		quiet := c
		quiet.out = c.notes
		err = p.advance(quiet, &result)
		return errors.Join(terminal.JSON(c.out, result), flatten(err))
	}
	return p.advance(c, &result)
}

// flatten keeps a refusal from being printed as a second JSON answer.
func flatten(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(err.Error())
}

func (p *push) advance(c call, result *pushed) error {
	module := result.Module
	reference, running := pinned(module.Name, module.Digest), module.Versions[0].Digest
	terminal.Printf(c.out, "Uploaded %s (%s)", reference, units.FormatSize(module.Size))
	wouldChange := !result.Current && len(module.Following) > 0
	if p.rehearse && (wouldChange || p.wanted.Flow != "") {
		rehearsal, err := c.rehearse(reference, p.wanted)
		if err != nil {
			return err
		}
		result.Rehearsal = &rehearsal
		if fmt.Fprintln(c.out, "\n"+terminal.Rehearsal(rehearsal)); !rehearsal.Matches {
			return objection(rehearsal)
		}
	}
	if wouldChange && !p.swap {
		steps := []string{"rehearse", "swap"}
		if p.rehearse {
			steps = steps[1:]
		}
		_, err := fmt.Fprint(c.out, describeUsers(module, "Still running "+terminal.Digest(running)+": ")+"Next:\n"+nextSteps(reference, steps...))
		return err
	}
	text := describeUsers(module, "Running it: ")
	if !result.Current {
		swap, err := c.client.SwapModule(c.ctx, reference, running)
		if err != nil {
			return explainBreakage(err)
		}
		result.Module, result.Current, text = swap.ModuleInfo, true, describeSwap(swap)
	}
	if wouldChange {
		text += "To take that back:\n" + nextSteps(module.Name, "rollback")
	} else if len(module.UsedBy) == 0 {
		text += firstUse(module)
	}
	_, err := fmt.Fprint(c.out, text)
	return err
}

func firstUse(module workspace.ModuleInfo) string {
	var text strings.Builder
	text.WriteString("No flow uses it yet. Name it in a flow file, and run `weir flow deploy FILE --start`:\n")
	key, components := "processors", slices.DeleteFunc(slices.Clone(module.Components), func(d hostabi.Descriptor) bool { return d.IsService() })
	if len(components) == 0 {
		key, components = "services", module.Components
	}
	terminal.Printf(&text, "  %s:", key)
	for _, component := range components {
		terminal.Printf(&text, "    - {name: %s, type: %s, module: %s}", strings.ToLower(component.Type), component.Type, module.Name)
	}
	return text.String()
}
