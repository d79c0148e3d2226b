package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
)

func newQueueCommand() *cobra.Command {
	r := newRemote("queue", "Inspect and change a connection's queue or quarantine")
	r.Long = r.Short + ".\n\nCONNECTION is a name, or an id as `weir flow status` shows it. Quote an id such as 'in->upper'."
	quarantine := r.PersistentFlags().Bool("quarantine", false, "act on the connection's quarantine instead of its queue")
	queue := func(c call) client.Queue { return c.flow().Queue(c.args[1], *quarantine) }
	var after, output string
	var most int

	flags := r.add("list FLOW CONNECTION", "List FlowFiles in the order in which they will leave", func(c call) error {
		page, err := queue(c).List(c.ctx, after, cmp.Or(most, 100))
		if err != nil {
			return err
		}
		text := terminal.FlowFiles(page.FlowFiles)
		if page.Next != "" {
			text += "For more, add --after " + terminal.Line(page.Next) + "\n"
		}
		return c.report(page, text)
	}).Flags()
	flags.Var(number(&most, "100"), "max", "list at most this many")
	flags.StringVar(&after, "after", "", "go on from the `CURSOR` that ended an earlier list")

	r.add("view FLOW CONNECTION UUID", "Show a FlowFile's attributes, penalty and reason for quarantine", func(c call) error {
		file, err := queue(c).View(c.ctx, c.args[2])
		if err != nil {
			return err
		}
		return c.report(file, terminal.FlowFile(file))
	})

	r.add("download FLOW CONNECTION UUID", "Print or save a FlowFile's content", func(c call) error {
		content, err := queue(c).Content(c.ctx, c.args[2])
		if err != nil {
			return err
		}
		return c.download(content, cmp.Or(output, "-"), 0o666)
	}).Flags().StringVarP(&output, "output", "o", "", "save to `FILE`, which must not exist yet")

	r.add("empty FLOW CONNECTION [UUID]", "Delete every FlowFile, or one", func(c call) error {
		count, err := queue(c).Drop(c.ctx, optional(c.args, 2))
		return c.reportCount("Deleted", count, err)
	})
	r.add("requeue FLOW CONNECTION [UUID]", "Lift penalties or, with --quarantine, put FlowFiles back in the queue", func(c call) error {
		count, err := queue(c).Requeue(c.ctx, optional(c.args, 2))
		return c.reportCount("Requeued", count, err)
	})
	return r.Command
}

func (c call) reportCount(verb string, count int64, err error) error {
	return c.confirmWith(map[string]int64{"count": count}, err, "%s %s", verb, countFlowFiles(count))
}

func countFlowFiles[N int | int64](count N) string {
	if count == 1 {
		return "1 FlowFile"
	}
	return fmt.Sprintf("%d FlowFiles", count)
}
