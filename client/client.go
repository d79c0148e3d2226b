// Package client calls the REST API of a Weir server on behalf of one tenant.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weirflow/weir/runtime/flow"
)

// Client is safe for concurrent use.
type Client struct {
	server, tenant, token string
	http                  *http.Client
}

// New makes a client of the server at a URL such as "http://127.0.0.1:8080".
func New(server, tenant, token string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &Client{
		server: strings.TrimRight(server, "/"), tenant: tenant, token: token,
		http: &http.Client{
			Transport: transport,
			// The API never redirects, and following one would turn a POST into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Tenant is a client of another tenant, with the same token and connections.
func (c *Client) Tenant(name string) *Client {
	other := *c
	other.tenant = name
	return &other
}

// TrustOnly replaces the system's certificate authorities. Call it before any request.
func (c *Client) TrustOnly(roots *x509.CertPool) {
	c.http.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: roots}
}

// Error is a request that the server refused.
type Error struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Problems says what is wrong with a refused flow.
	Problems flow.Problems `json:"problems,omitempty"`
}

func (e *Error) Error() string {
	return cmp.Or(e.Detail, fmt.Sprintf("the server answered %d %s", e.Status, http.StatusText(e.Status)))
}

// request is a call to a path below the tenant's or, if serverWide, below the API's.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         io.Reader
	// json, unless nil, is encoded as the body.
	json       any
	serverWide bool
	// outsideAPI is for a path that starts at the server's root.
	outsideAPI bool
}

// Download is the body of an answer.
type Download struct {
	io.ReadCloser
	// Size is -1 if the server did not say.
	Size   int64
	header http.Header
}

// route joins path segments, which may hold any character.
func route(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteString("/" + url.PathEscape(segment))
	}
	return path.String()
}

// query takes alternating keys and values, and leaves out values that are zero.
func query(keysAndValues ...any) url.Values {
	values := url.Values{}
	for i := 0; i+1 < len(keysAndValues); i += 2 {
		if value := keysAndValues[i+1]; value != "" && value != 0 && value != false && value != int64(0) && value != time.Duration(0) {
			values.Set(fmt.Sprint(keysAndValues[i]), fmt.Sprint(value))
		}
	}
	return values
}

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, r request) (*Download, error) {
	const apiPath = "/api/v1"
	target := c.server + apiPath + route("tenants", c.tenant) + r.path
	if r.serverWide {
		target = c.server + apiPath + r.path
	} else if r.outsideAPI {
		target = c.server + r.path
	}
	if r.json != nil {
		encoded, err := json.Marshal(r.json)
		if err != nil {
			return nil, err
		}
		r.body = bytes.NewReader(encoded)
	}
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	call, err := http.NewRequestWithContext(ctx, r.method, target, r.body)
	if err != nil {
		return nil, err
	}
	if r.header != nil {
		call.Header = r.header
	}
	call.Header.Set("Authorization", "Bearer "+c.token)
	answer, err := c.http.Do(call)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode < http.StatusMultipleChoices {
		return &Download{answer.Body, answer.ContentLength, answer.Header}, nil
	}
	defer answer.Body.Close()
	refusal := &Error{}
	// A proxy's refusal need not be JSON; its status then says enough.
	_ = json.NewDecoder(answer.Body).Decode(refusal)
	refusal.Status = answer.StatusCode
	return nil, refusal
}

// decode makes a request and reads its JSON answer. No content gives the zero value.
func decode[T any](ctx context.Context, c *Client, r request) (value T, err error) {
	body, err := c.open(ctx, r)
	if err != nil {
		return value, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil || len(text) == 0 {
		return value, err
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return value, fmt.Errorf("the answer is not that of a Weir server: %w", err)
	}
	return value, nil
}

// do makes a request whose answer does not matter.
func (c *Client) do(ctx context.Context, r request) error {
	_, err := decode[json.RawMessage](ctx, c, r)
	return err
}
