package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
)

func newLogsCommand() *cobra.Command {
	r := newRemote("logs", "Show what processors and services have logged lately")
	var query engine.LogQuery
	var follow bool
	r.define(r.Command, "logs [FLOW] [COMPONENT]", func(c call) error {
		query.Flow, query.Component = optional(c.args, 0), optional(c.args, 1)
		page, err := c.client.Logs(c.ctx, query, 0)
		if err == nil {
			err = c.printLog(page)
		}
		if query.After = page.Next; err != nil || !follow {
			return err
		}
		return c.followLog(query)
	})
	r.Long = r.Short + ".\n\nCOMPONENT is a processor, a service or a group. With --json, each entry is a line."
	r.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing entries as they come")
	r.Flags().Var(number(&query.Max, "100"), "max", "begin with at most this many")
	r.Flags().Var(choice(func(level string) { query.Level = level }, "trace", "debug", "info", "warn", "error"), "level", "show this level and above")
	return r.Command
}

// followLog outlasts a restart of the server, and ends well at an interrupt.
func (c call) followLog(query engine.LogQuery) error {
	// The pause gathers a busy log into fewer requests.
	const wait, pause, retry = time.Minute, 50 * time.Millisecond, time.Second
	query.Max = 10_000
	for failing, rest := false, time.Duration(0); ; {
		select {
		case <-c.ctx.Done():
			return nil
		case <-time.After(rest):
		}
		page, err := c.client.Logs(c.ctx, query, wait)
		refusal, refused := errors.AsType[*client.Error](err)
		switch {
		case err == nil:
			if err := c.printLog(page); err != nil {
				return err
			}
			query.After, failing, rest = page.Next, false, pause
		case refused && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests:
			return err
		case !failing && c.ctx.Err() == nil:
			terminal.Printf(c.notes, "weir: waiting for the server: %v", err)
			failing, rest = true, retry
		}
	}
}

func (c call) printLog(page engine.LogPage) error {
	if page.Gap {
		terminal.Printf(c.notes, "weir: some entries may be missing here")
	}
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	for _, entry := range page.Entries {
		if !c.json {
			text.WriteString(terminal.LogEntry(entry))
		} else if err := lines.Encode(entry); err != nil {
			return err
		}
	}
	return terminal.Copy(c.out, &text)
}
