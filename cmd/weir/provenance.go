package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/engine"
)

func newProvenanceCommand() *cobra.Command {
	r := newRemote("provenance", "See what happened to FlowFiles, and replay them")
	r.Long = r.Short + ".\n\nEVENT is an id as `search`, `show` and `lineage` list it."
	event := func(c call) client.Event { return c.client.Event(c.args[0], c.args[1]) }
	var (
		most   int
		expand []string
		output string
		before bool
	)
	addEventSearch(r)

	r.add("show UUID", "List a FlowFile's events, oldest first", func(c call) error {
		events, err := c.client.Provenance(c.ctx, c.args[0], most)
		if err != nil {
			return err
		}
		return c.report(events, terminal.Story(events))
	}).Flags().Var(number(&most, "1000"), "max", "list at most this many")

	flags := r.add("lineage UUID", "Trace a FlowFile through splits, clones and merges", func(c call) error {
		lineage, err := c.client.Lineage(c.ctx, engine.LineageQuery{UUID: c.args[0], Expand: expand, Most: most})
		if err != nil {
			return err
		}
		return c.report(lineage, terminal.Lineage(lineage))
	}).Flags()
	flags.Var(number(&most, "100"), "max", "show at most this many FlowFiles")
	flags.StringSliceVar(&expand, "expand", nil, "show more of the relatives in a `FOLD` that an earlier lineage named")

	r.add("event UUID EVENT", "Show an event, with the attributes before and after it", func(c call) error {
		details, err := event(c).Details(c.ctx)
		if err != nil {
			return err
		}
		return c.report(details, terminal.EventDetails(details))
	})

	flags = r.add("download UUID EVENT", "Print or save the content from after an event", func(c call) error {
		content, err := event(c).Content(c.ctx, before)
		if err != nil {
			return err
		}
		return c.download(content, cmp.Or(output, "-"), 0o666)
	}).Flags()
	flags.StringVarP(&output, "output", "o", "", "save to `FILE`, which must not exist yet")
	flags.BoolVar(&before, "before", false, "take the content from before the event")

	r.add("replay UUID EVENT", "Queue a copy of a FlowFile as it was before an event", func(c call) error {
		replayed, err := event(c).Replay(c.ctx)
		return c.confirmWith(replayed, err, "Queued %s on %s in %s", replayed.UUID, terminal.Line(replayed.Connection), terminal.Line(replayed.Flow))
	})
	return r.Command
}

func addEventSearch(r *remote) {
	var search client.EventSearch
	flags := r.add("search", "Search events, newest first", func(c call) error {
		found, wanted := engine.EventPage{Events: []engine.Event{}, Next: search.After}, cmp.Or(search.Most, 100)
		// The server does only so much for one request.
		for more := true; more; more = found.Next != "" && len(found.Events) < wanted {
			search.After, search.Most = found.Next, wanted-len(found.Events)
			page, err := c.client.SearchEvents(c.ctx, search)
			if err != nil {
				return err
			}
			found.Events, found.Next = append(found.Events, page.Events...), page.Next
		}
		text := terminal.Events(found.Events)
		if found.Next != "" {
			text += "For more, add --after " + terminal.Line(found.Next) + "\n"
		}
		return c.report(found, text)
	}).Flags()
	flags.StringVar(&search.UUID, "uuid", "", "only the FlowFile with this `UUID`")
	flags.StringVar(&search.Filename, "filename", "", "only FlowFiles with this `NAME`, or with '*PART*' in their name")
	flags.StringVar(&search.Flow, "flow", "", "only the flow with this `NAME`")
	flags.StringVar(&search.Component, "component", "", "only the node or connection with this `NAME` or id")
	flags.StringVar(&search.Types, "type", "", "only these `TYPES`, such as DROP,EXPIRE")
	flags.StringVar(&search.Since, "since", "", "only from this `TIME`, such as 15m (ago) or 2027-01-31T09:30:00Z")
	flags.StringVar(&search.Until, "until", "", "only up to this `TIME`")
	flags.Var(number(&search.Most, "100"), "max", "list at most this many")
	flags.StringVar(&search.After, "after", "", "go on from the `CURSOR` that ended an earlier search")
}
