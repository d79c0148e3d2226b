package client

import (
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/engine"
)

// Queue is a connection's queue or its quarantine.
type Queue struct {
	client *Client
	path   string
}

// Queue addresses a connection by id or name.
func (f Flow) Queue(connection string, quarantine bool) Queue {
	part := "queue"
	if quarantine {
		part = "quarantine"
	}
	return Queue{f.client, f.path + route("connections", connection, part)}
}

// Page is a part of a queue's listing.
type Page struct {
	FlowFiles []engine.FlowFile `json:"flowFiles"`
	// Next is the cursor of the following page, or empty at the end.
	Next string `json:"next,omitempty"`
}

// List gives up to most FlowFiles that follow a cursor, which is empty at first.
func (q Queue) List(ctx context.Context, after string, most int) (Page, error) {
	return decode[Page](ctx, q.client, request{method: http.MethodGet, path: q.path, query: query("after", after, "max", most)})
}

// View describes one FlowFile.
func (q Queue) View(ctx context.Context, uuid string) (engine.FlowFile, error) {
	return decode[engine.FlowFile](ctx, q.client, request{method: http.MethodGet, path: q.path + route(uuid)})
}

// Content opens a FlowFile's content.
func (q Queue) Content(ctx context.Context, uuid string) (*Download, error) {
	return q.client.open(ctx, request{method: http.MethodGet, path: q.path + route(uuid, "content")})
}

// Replay gives a quarantined FlowFile with the settings of its processor.
func (q Queue) Replay(ctx context.Context, uuid string) (engine.Replay, error) {
	return decode[engine.Replay](ctx, q.client, request{method: http.MethodGet, path: q.path + route(uuid, "replay")})
}

// Drop deletes one FlowFile, or with an empty uuid all, and counts them.
func (q Queue) Drop(ctx context.Context, uuid string) (int64, error) {
	return q.change(ctx, http.MethodDelete, uuid, "")
}

// Requeue releases one FlowFile, or with an empty uuid all, from quarantine
// or from a penalty, and counts them.
func (q Queue) Requeue(ctx context.Context, uuid string) (int64, error) {
	return q.change(ctx, http.MethodPost, uuid, "/requeue")
}

func (q Queue) change(ctx context.Context, method, uuid, verb string) (int64, error) {
	path := q.path
	if uuid != "" {
		path += route(uuid)
	}
	answer, err := decode[struct{ Count int64 }](ctx, q.client, request{method: method, path: path + verb})
	return answer.Count, err
}
