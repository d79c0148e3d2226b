package client

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

// Flows lists the tenant's flows.
func (c *Client) Flows(ctx context.Context) ([]workspace.FlowInfo, error) {
	return decode[[]workspace.FlowInfo](ctx, c, request{method: http.MethodGet, path: route("flows")})
}

// Flow is a flow on the server, which need not exist yet.
type Flow struct {
	client *Client
	path   string
}

// Flow addresses a flow by name.
func (c *Client) Flow(name string) Flow { return Flow{c, route("flows", name)} }

func (f Flow) request(method string, segments ...string) request {
	return request{method: method, path: f.path + route(segments...)}
}

// DeployOptions qualifies a change of a flow.
type DeployOptions struct {
	// Force accepts a change that drops queued FlowFiles.
	Force bool
	// DryRun checks the change without making it.
	DryRun bool
}

// Deploy creates or changes the flow. A source with a `revision` key is
// refused if someone else has saved the flow since that revision.
func (f Flow) Deploy(ctx context.Context, source []byte, options DeployOptions) (workspace.FlowInfo, error) {
	r := f.request(http.MethodPut)
	r.query, r.body = query("force", options.Force, "dryRun", options.DryRun), bytes.NewReader(source)
	return decode[workspace.FlowInfo](ctx, f.client, r)
}

// Delete removes the flow. Unless forced, it refuses one that holds FlowFiles.
func (f Flow) Delete(ctx context.Context, force bool) error {
	r := f.request(http.MethodDelete)
	r.query = query("force", force)
	return f.client.do(ctx, r)
}

// Source opens a revision of the flow's file, with secrets masked. Revision 0
// is the current one.
func (f Flow) Source(ctx context.Context, revision int) (io.ReadCloser, error) {
	if revision == 0 {
		return f.client.open(ctx, f.request(http.MethodGet))
	}
	return f.client.open(ctx, f.request(http.MethodGet, "revisions", strconv.Itoa(revision)))
}

// Revisions lists the saved revisions, newest first.
func (f Flow) Revisions(ctx context.Context) ([]workspace.RevisionInfo, error) {
	return decode[[]workspace.RevisionInfo](ctx, f.client, f.request(http.MethodGet, "revisions"))
}

// Diff opens a unified diff of two revisions. A to of 0 is the current
// revision, and a from of 0 the one before to.
func (f Flow) Diff(ctx context.Context, from, to int) (io.ReadCloser, error) {
	r := f.request(http.MethodGet, "diff")
	r.query = query("from", from, "to", to)
	return f.client.open(ctx, r)
}

// Rollback saves an earlier revision as the newest.
func (f Flow) Rollback(ctx context.Context, revision int, force bool) (workspace.FlowInfo, error) {
	r := f.request(http.MethodPost, "revisions", strconv.Itoa(revision), "rollback")
	r.query = query("force", force)
	return decode[workspace.FlowInfo](ctx, f.client, r)
}

// Status reports what the flow is doing.
func (f Flow) Status(ctx context.Context) (engine.Status, error) {
	return decode[engine.Status](ctx, f.client, f.request(http.MethodGet, "status"))
}

// Start starts a group or a node, or with an empty target the whole flow.
func (f Flow) Start(ctx context.Context, target string) (engine.Status, error) {
	return f.control(ctx, "start", target)
}

// Stop undoes Start.
func (f Flow) Stop(ctx context.Context, target string) (engine.Status, error) {
	return f.control(ctx, "stop", target)
}

// RunOnce triggers a stopped target once and waits for it.
func (f Flow) RunOnce(ctx context.Context, target string) (engine.Status, error) {
	return f.control(ctx, "run-once", target)
}

func (f Flow) control(ctx context.Context, verb, target string) (engine.Status, error) {
	r := f.request(http.MethodPost, verb)
	r.query = query("target", target)
	return decode[engine.Status](ctx, f.client, r)
}

// Enable enables a controller service after those that it uses.
func (f Flow) Enable(ctx context.Context, service string) (engine.Status, error) {
	return decode[engine.Status](ctx, f.client, f.request(http.MethodPost, "services", service, "enable"))
}

// Disable disables a controller service after those that use it.
func (f Flow) Disable(ctx context.Context, service string) (engine.Status, error) {
	return decode[engine.Status](ctx, f.client, f.request(http.MethodPost, "services", service, "disable"))
}
