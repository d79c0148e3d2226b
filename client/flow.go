package client

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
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
	// AllowInvalid saves a flow even if some of its components cannot run.
	AllowInvalid bool
}

func (o DeployOptions) query() url.Values {
	return query("force", o.Force, "dryRun", o.DryRun, "allowInvalid", o.AllowInvalid)
}

// Deploy creates or changes the flow. A source with a `revision` key is
// refused if someone else has saved the flow since that revision.
func (f Flow) Deploy(ctx context.Context, source []byte, options DeployOptions) (workspace.FlowInfo, error) {
	r := f.request(http.MethodPut)
	r.query, r.body = options.query(), bytes.NewReader(source)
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
func (f Flow) Source(ctx context.Context, revision int) (*Download, error) {
	return f.client.open(ctx, f.revisionRequest(revision))
}

// Revision is Source together with what is known of the revision.
func (f Flow) Revision(ctx context.Context, revision int) (workspace.FlowSource, error) {
	r := f.revisionRequest(revision)
	r.header = http.Header{"Accept": {"application/json"}}
	return decode[workspace.FlowSource](ctx, f.client, r)
}

func (f Flow) revisionRequest(revision int) request {
	if revision == 0 {
		return f.request(http.MethodGet)
	}
	return f.request(http.MethodGet, "revisions", strconv.Itoa(revision))
}

// Revisions lists the saved revisions, newest first.
func (f Flow) Revisions(ctx context.Context) ([]workspace.RevisionInfo, error) {
	return decode[[]workspace.RevisionInfo](ctx, f.client, f.request(http.MethodGet, "revisions"))
}

// Diff opens a unified diff of two revisions. A to of 0 is the current
// revision, and a from of 0 the one before to.
func (f Flow) Diff(ctx context.Context, from, to int) (*Download, error) {
	r := f.request(http.MethodGet, "diff")
	r.query = query("from", from, "to", to)
	return f.client.open(ctx, r)
}

// Rollback saves an earlier revision as the newest.
func (f Flow) Rollback(ctx context.Context, revision int, force bool) (workspace.FlowInfo, error) {
	return f.RollbackWith(ctx, revision, DeployOptions{Force: force})
}

// RollbackWith is Rollback with every option of a deployment.
func (f Flow) RollbackWith(ctx context.Context, revision int, options DeployOptions) (workspace.FlowInfo, error) {
	r := f.request(http.MethodPost, "revisions", strconv.Itoa(revision), "rollback")
	r.query = options.query()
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

// State gives what a processor has stored.
func (f Flow) State(ctx context.Context, component string) (map[string]string, error) {
	return decode[map[string]string](ctx, f.client, f.request(http.MethodGet, "components", component, "state"))
}

// ClearState makes a processor forget it.
func (f Flow) ClearState(ctx context.Context, component string) error {
	return f.client.do(ctx, f.request(http.MethodDelete, "components", component, "state"))
}
