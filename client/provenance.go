package client

import (
	"context"
	"net/http"
	"strings"

	"github.com/weirflow/weir/runtime/engine"
)

// Provenance lists up to most events of a FlowFile, oldest first.
func (c *Client) Provenance(ctx context.Context, uuid string, most int) ([]engine.Event, error) {
	return decode[[]engine.Event](ctx, c, request{method: http.MethodGet, path: route("provenance", uuid), query: query("max", most)})
}

// EventSearch chooses events. What is left zero chooses all.
type EventSearch struct {
	UUID, Filename, Flow, Component string
	// Types are separated by commas.
	Types string
	// Since and Until are times, dates or lengths of time ago.
	Since, Until string
	// After is the Next of the previous page.
	After string
	Most  int
}

// SearchEvents gives one page of events, newest first. The page may be short, or
// empty, and still have a next.
func (c *Client) SearchEvents(ctx context.Context, s EventSearch) (engine.EventPage, error) {
	return decode[engine.EventPage](ctx, c, request{method: http.MethodGet, path: route("provenance"), query: query(
		"uuid", s.UUID, "filename", s.Filename, "flow", s.Flow, "component", s.Component, "type", s.Types,
		"since", s.Since, "until", s.Until, "after", s.After, "max", s.Most,
	)})
}

// Lineage traces a FlowFile through splits, clones and merges.
func (c *Client) Lineage(ctx context.Context, q engine.LineageQuery) (engine.Lineage, error) {
	return decode[engine.Lineage](ctx, c, request{
		method: http.MethodGet, path: route("provenance", q.UUID, "lineage"), query: query("expand", strings.Join(q.Expand, ","), "max", q.Most),
	})
}

// Event is one of a FlowFile's events.
type Event struct {
	client *Client
	path   string
}

// Event addresses an event by its FlowFile's uuid and its own id.
func (c *Client) Event(uuid, id string) Event {
	return Event{c, route("provenance", uuid, "events", id)}
}

// Details describes the event, and the FlowFile before and after it.
func (e Event) Details(ctx context.Context) (engine.EventDetails, error) {
	return decode[engine.EventDetails](ctx, e.client, request{method: http.MethodGet, path: e.path})
}

// Content opens the content from before or after the event.
func (e Event) Content(ctx context.Context, before bool) (*Download, error) {
	return e.client.open(ctx, request{method: http.MethodGet, path: e.path + "/content", query: query("before", before)})
}

// Replay queues a copy of the FlowFile as it was before the event.
func (e Event) Replay(ctx context.Context) (engine.Replayed, error) {
	return decode[engine.Replayed](ctx, e.client, request{method: http.MethodPost, path: e.path + "/replay"})
}
