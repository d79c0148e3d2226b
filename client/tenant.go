package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/weirflow/weir/runtime/workspace"
)

// Tenants lists those that the token can see.
func (c *Client) Tenants(ctx context.Context) ([]workspace.TenantInfo, error) {
	return decode[[]workspace.TenantInfo](ctx, c, request{method: http.MethodGet, path: route("tenants"), serverWide: true})
}

// Info describes the tenant.
func (c *Client) Info(ctx context.Context) (workspace.TenantInfo, error) {
	return decode[workspace.TenantInfo](ctx, c, request{method: http.MethodGet})
}

// Create makes the tenant, which must not exist. The settings are a
// workspace.TenantSettings, or anything else that encodes like one.
func (c *Client) Create(ctx context.Context, settings any) (workspace.TenantInfo, error) {
	return decode[workspace.TenantInfo](ctx, c, request{method: http.MethodPut, header: http.Header{"If-None-Match": {"*"}}, json: settings})
}

// Change replaces the quotas and the kinds of grant that the settings encode.
func (c *Client) Change(ctx context.Context, settings any) (workspace.TenantInfo, error) {
	return decode[workspace.TenantInfo](ctx, c, request{method: http.MethodPatch, json: settings})
}

// Suspend refuses the tenant's tokens, with the reason, and stops its flows.
func (c *Client) Suspend(ctx context.Context, reason string) error {
	return c.do(ctx, request{method: http.MethodPost, path: route("suspend"), json: map[string]string{"reason": reason}})
}

// Resume undoes Suspend.
func (c *Client) Resume(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodPost, path: route("resume")})
}

// Export opens a ZIP archive of the tenant, whose flows pause until it is read or closed.
func (c *Client) Export(ctx context.Context) (*Download, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("export")})
}

// Delete removes the tenant. Unless forced, it refuses one with queued data or files.
func (c *Client) Delete(ctx context.Context, force bool) error {
	return c.do(ctx, request{method: http.MethodDelete, query: query("force", force)})
}

// Usage reports what the tenant has used so far.
func (c *Client) Usage(ctx context.Context) (workspace.UsageReport, error) {
	return decode[workspace.UsageReport](ctx, c, request{method: http.MethodGet, path: route("usage")})
}

// AllUsage is Usage for each tenant that the token can see.
func (c *Client) AllUsage(ctx context.Context) ([]workspace.UsageReport, error) {
	return decode[[]workspace.UsageReport](ctx, c, request{method: http.MethodGet, path: route("usage"), serverWide: true})
}

// AuditPage picks a part of an audit log.
type AuditPage struct {
	// Operator picks the log of the operator's changes instead of the tenant's.
	Operator bool
	// After is the number before the first entry, or workspace.Newest.
	After int64
	Max   int
}

// Audit lists entries, oldest first.
func (c *Client) Audit(ctx context.Context, page AuditPage) ([]workspace.AuditEntry, error) {
	r := request{method: http.MethodGet, path: route("audit"), serverWide: page.Operator, query: query("max", page.Max)}
	if page.After != workspace.Newest {
		r.query = query("max", page.Max, "after", strconv.FormatInt(page.After, 10))
	}
	return decode[[]workspace.AuditEntry](ctx, c, r)
}
