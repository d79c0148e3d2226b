package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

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

	flags := r.addReport("list FLOW CONNECTION", "List FlowFiles in the order in which they will leave", func(c call) error {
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

	r.addReport("view FLOW CONNECTION UUID", "Show a FlowFile's attributes, penalty and reason for quarantine", func(c call) error {
		file, err := queue(c).View(c.ctx, c.args[2])
		if err != nil {
			return err
		}
		return c.report(file, terminal.FlowFile(file))
	})

	r.add("download FLOW CONNECTION UUID", "Print or save a FlowFile's content", func(c call) error {
		content, err := queue(c).Content(c.ctx, c.args[2])
		if err != nil || output == "" {
			return c.stream(content, err)
		}
		defer content.Close()
		return saveNew(output, content, 0o666)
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
	if err != nil {
		return err
	}
	noun := "FlowFiles"
	if count == 1 {
		noun = "FlowFile"
	}
	_, err = fmt.Fprintln(c.out, verb, count, noun)
	return err
}

// saveNew overwrites nothing, and leaves no partial file behind.
func saveNew(path string, content io.Reader, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
