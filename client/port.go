package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/weirflow/weir/runtime/flowfilev3"
)

// Send posts one FlowFile to an input port and returns once it is on the
// server's disk. Repeats with the same idempotency key, unless that is empty,
// add nothing.
func (f Flow) Send(ctx context.Context, port, idempotencyKey string, attributes map[string]string, content io.Reader) error {
	r := f.request(http.MethodPost, "ports", port)
	r.query, r.body = url.Values{}, content
	for key, value := range attributes {
		r.query.Set(key, value)
	}
	if idempotencyKey != "" {
		r.header = http.Header{"Idempotency-Key": {idempotencyKey}}
	}
	return f.client.do(ctx, r)
}

// SendMany posts a stream written by flowfilev3.Write. The server takes all of
// its FlowFiles or none.
func (f Flow) SendMany(ctx context.Context, port string, stream io.Reader) error {
	r := f.request(http.MethodPost, "ports", port)
	r.header, r.body = http.Header{"Content-Type": {flowfilev3.MediaType}}, stream
	return f.client.do(ctx, r)
}

// Lease is a batch taken from an output port. Unless it is acknowledged before
// it expires, its FlowFiles return to the port.
type Lease struct {
	ID        string    `json:"lease"`
	Expires   time.Time `json:"expires"`
	FlowFiles []struct {
		Attributes map[string]string `json:"attributes"`
		Content    []byte            `json:"content"`
	} `json:"flowFiles"`
}

// Lease takes up to most FlowFiles from an output port. It gives nil if none
// arrives within wait.
func (f Flow) Lease(ctx context.Context, port string, most int, wait time.Duration) (*Lease, error) {
	r := f.request(http.MethodPost, "ports", port, "leases")
	r.query = query("max", most, "wait", wait)
	return decode[*Lease](ctx, f.client, r)
}

// Acknowledge removes a lease's FlowFiles for good.
func (f Flow) Acknowledge(ctx context.Context, port, lease string) error {
	return f.client.do(ctx, f.request(http.MethodDelete, "ports", port, "leases", lease))
}
