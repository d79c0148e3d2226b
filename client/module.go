package client

import (
	"bytes"
	"context"
	"encoding/base64"
	"net/http"

	"github.com/weirflow/weir/runtime/workspace"
)

// PutModule uploads a WebAssembly module.
func (c *Client) PutModule(ctx context.Context, name string, wasm []byte) (workspace.ModuleInfo, error) {
	return c.PutSignedModule(ctx, name, wasm, nil)
}

// PutSignedModule is PutModule with a signature from workspace.Sign.
func (c *Client) PutSignedModule(ctx context.Context, name string, wasm, signature []byte) (workspace.ModuleInfo, error) {
	r := request{method: http.MethodPut, path: route("modules", name), body: bytes.NewReader(wasm)}
	if len(signature) > 0 {
		r.header = http.Header{"Weir-Signature": {base64.StdEncoding.EncodeToString(signature)}}
	}
	return decode[workspace.ModuleInfo](ctx, c, r)
}

// Modules describes the current version of each module.
func (c *Client) Modules(ctx context.Context) ([]workspace.ModuleInfo, error) {
	return decode[[]workspace.ModuleInfo](ctx, c, request{method: http.MethodGet, path: route("modules")})
}

// Module describes "name" or "name@digest".
func (c *Client) Module(ctx context.Context, reference string) (workspace.ModuleInfo, error) {
	return decode[workspace.ModuleInfo](ctx, c, request{method: http.MethodGet, path: route("modules", reference)})
}

// DeleteModule removes every version, or the one that "name@digest" picks,
// unless a flow uses it.
func (c *Client) DeleteModule(ctx context.Context, reference string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: route("modules", reference)})
}

// Signing lists the keys of which one must have signed each module.
func (c *Client) Signing(ctx context.Context) (workspace.Signing, error) {
	return decode[workspace.Signing](ctx, c, request{method: http.MethodGet, path: route("signing")})
}

// SetSigning replaces those keys. Unless forced, it refuses to stop a module in use.
func (c *Client) SetSigning(ctx context.Context, keys []workspace.PublicKey, force bool) error {
	signing := workspace.Signing{Keys: append([]workspace.PublicKey{}, keys...)}
	return c.do(ctx, request{method: http.MethodPut, path: route("signing"), query: query("force", force), json: signing})
}
