package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/flow"
)

func newDraftCommand() *cobra.Command {
	r := newRemote("draft", "Edit a flow as JSON, keeping the comments in its file")
	r.Example = "  weir draft get orders | jq '.flow.processors[0].concurrentTasks = \"4\"' | weir draft save orders -"
	var options client.DeployOptions
	attributes := map[string]string{}

	r.add("get FLOW", "Print a flow as JSON, with secrets masked", func(c call) error {
		draft, err := c.flow().Draft(c.ctx)
		if err != nil {
			return err
		}
		return terminal.JSON(c.out, draft)
	})
	addDeployFlags(r.add("save FLOW FILE", "Save such JSON, unless someone else has saved the flow meanwhile", func(c call) error {
		draft, err := c.draft(c.args[1])
		if err != nil {
			return err
		}
		info, err := c.flow().SaveDraft(c.ctx, draft, options)
		if err != nil {
			return c.explain(c.args[0], err)
		} else if options.DryRun {
			return c.confirmWith(info, nil, "%s can be saved", info.Name)
		}
		return c.confirmWith(info, nil, "%s is at revision %d and %s", info.Name, info.Revision, activity(info.Running))
	}).Flags(), &options)
	r.add("review FLOW [FILE]", "List the problems of such JSON, or of the flow as it is", reviewDraft)
	r.add("preview FLOW PROCESSOR PROPERTY [FILE]", "Evaluate a property of the processor with this id", func(c call) error {
		draft, err := c.draft(optional(c.args, 3))
		if err != nil {
			return err
		}
		result, err := c.flow().Preview(c.ctx, draft, c.args[1], c.args[2], attributes)
		return c.confirmWith(map[string]string{"result": result}, err, "%s", result)
	}).Flags().Var(pairs("NAME=VALUE", func(name, value string) { attributes[name] = value }), "attr", "give the FlowFile an attribute; may be repeated")
	return r.Command
}

// draft reads a file, or with "-" standard input, or with "" the server's.
func (c call) draft(path string) (draft client.Draft, err error) {
	var text []byte
	switch path {
	case "":
		return c.flow().Draft(c.ctx)
	case "-":
		text, err = io.ReadAll(c.in)
	default:
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return draft, err
	}
	if err := json.Unmarshal(text, &draft); err != nil || draft.Flow == nil {
		return draft, errors.Join(fmt.Errorf("%s is not JSON with the key flow, as `weir draft get` prints it", path), err)
	}
	return draft, nil
}

func reviewDraft(c call) error {
	draft, err := c.draft(optional(c.args, 1))
	if err != nil {
		return err
	}
	review, err := c.flow().ReviewDraft(c.ctx, draft)
	if err != nil {
		return err
	}
	table := terminal.Table{{"ID", "KEY", "NAME", "KIND", "MESSAGE"}}
	for _, finding := range review.Findings {
		table.Add(finding.ID, finding.Key, finding.Name, map[bool]string{true: "warning", false: "problem"}[finding.Warning], finding.Message)
	}
	if err := c.report(review, table.String()); err != nil || !slices.ContainsFunc(review.Findings, func(f flow.Finding) bool { return !f.Warning }) {
		return err
	}
	return errors.New("the draft has problems")
}
