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
	_, err := f.Post(ctx, port, content, PostOptions{IdempotencyKey: idempotencyKey, Attributes: attributes})
	return err
}

// PostOptions qualifies what is sent to a port.
type PostOptions struct {
	IdempotencyKey string
	Attributes     map[string]string
	// Packaged marks a stream written by flowfilev3.Write.
	Packaged bool
}

// Receipt says what the server has on disk.
type Receipt struct {
	Count int `json:"count"`
	// UUIDs has those of the first 1,000.
	UUIDs []string `json:"uuids"`
	// Repeated says that an earlier request with the same key sent them.
	Repeated bool `json:"repeated,omitempty"`
}

// Post is Send or SendMany, with a receipt.
func (f Flow) Post(ctx context.Context, port string, body io.Reader, options PostOptions) (Receipt, error) {
	r := f.request(http.MethodPost, "ports", port)
	r.query, r.header, r.body = url.Values{}, http.Header{}, body
	for key, value := range options.Attributes {
		r.query.Set(key, value)
	}
	if options.IdempotencyKey != "" {
		r.header.Set("Idempotency-Key", options.IdempotencyKey)
	}
	if options.Packaged {
		r.header.Set("Content-Type", flowfilev3.MediaType)
	}
	return decode[Receipt](ctx, f.client, r)
}

// SendMany posts a stream written by flowfilev3.Write. The server takes all of
// its FlowFiles or none.
func (f Flow) SendMany(ctx context.Context, port string, stream io.Reader) error {
	_, err := f.Post(ctx, port, stream, PostOptions{Packaged: true})
	return err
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

// LeaseTerms names a lease, and says when it lapses.
type LeaseTerms struct {
	ID      string    `json:"lease,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// LeaseStream is Lease for FlowFiles of any size, which flowfilev3.Reader reads
// from the download. That is nil if none arrives within wait.
func (f Flow) LeaseStream(ctx context.Context, port string, most int, wait, duration time.Duration) (LeaseTerms, *Download, error) {
	r := f.request(http.MethodPost, "ports", port, "leases")
	r.query, r.header = query("max", most, "wait", wait, "duration", duration), http.Header{"Accept": {flowfilev3.MediaType}}
	stream, err := f.client.open(ctx, r)
	if err != nil {
		return LeaseTerms{}, nil, err
	}
	terms := LeaseTerms{ID: stream.header.Get("Weir-Lease")}
	if terms.ID == "" {
		return terms, nil, stream.Close()
	}
	terms.Expires, _ = time.Parse(time.RFC3339Nano, stream.header.Get("Weir-Lease-Expires")) // it only informs
	return terms, stream, nil
}

// Extend makes a lease last for a time from now.
func (f Flow) Extend(ctx context.Context, port, lease string, duration time.Duration) (LeaseTerms, error) {
	r := f.request(http.MethodPost, "ports", port, "leases", lease, "extend")
	r.query = query("duration", duration)
	return decode[LeaseTerms](ctx, f.client, r)
}

// Release gives a lease's FlowFiles back to the port.
func (f Flow) Release(ctx context.Context, port, lease string) error {
	return f.client.do(ctx, f.request(http.MethodPost, "ports", port, "leases", lease, "release"))
}
