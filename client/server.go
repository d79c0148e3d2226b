package client

import (
	"context"
	"net/http"
	"time"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
)

// Healthy fails unless the process answers. It needs no token.
func (c *Client) Healthy(ctx context.Context) error { return c.probe(ctx, "healthz") }

// Ready fails unless the server takes work. It needs no token.
func (c *Client) Ready(ctx context.Context) error { return c.probe(ctx, "readyz") }

func (c *Client) probe(ctx context.Context, name string) error {
	body, err := c.open(ctx, request{method: http.MethodGet, path: route(name), outsideAPI: true})
	if err != nil {
		return err
	}
	return body.Close()
}

// Metrics opens those that the token may see, in Prometheus's text format.
func (c *Client) Metrics(ctx context.Context) (*Download, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("metrics"), outsideAPI: true})
}

// OpenAPI opens the server's description of its API. It needs no token.
func (c *Client) OpenAPI(ctx context.Context) (*Download, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("openapi.json"), serverWide: true})
}

// Components lists the server's built-in processors and services.
func (c *Client) Components(ctx context.Context) ([]hostabi.Descriptor, error) {
	return decode[[]hostabi.Descriptor](ctx, c, request{method: http.MethodGet, path: route("components"), serverWide: true})
}

// Logs lists what the tenant's components have logged, waiting for the first entry if need be.
func (c *Client) Logs(ctx context.Context, wanted engine.LogQuery, wait time.Duration) (engine.LogPage, error) {
	return decode[engine.LogPage](ctx, c, request{method: http.MethodGet, path: route("logs"), query: query(
		"flow", wanted.Flow, "component", wanted.Component, "level", wanted.Level, "after", wanted.After, "max", wanted.Max, "wait", wait,
	)})
}
