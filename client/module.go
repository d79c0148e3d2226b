package client

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"net/http"

	"github.com/weirflow/weir/runtime/workspace"
)

// PutModule uploads a WebAssembly module.
func (c *Client) PutModule(ctx context.Context, name string, wasm []byte) (workspace.ModuleInfo, error) {
	return c.PutSignedModule(ctx, name, wasm, nil)
}

// PutSignedModule is PutModule with a signature from workspace.Sign.
func (c *Client) PutSignedModule(ctx context.Context, name string, wasm, signature []byte) (workspace.ModuleInfo, error) {
	return c.UploadModule(ctx, name, bytes.NewReader(wasm), UploadOptions{Signature: signature})
}

// UploadOptions qualifies an upload.
type UploadOptions struct {
	Signature []byte
	// Stage leaves the current version running, if there is one.
	Stage bool
}

// UploadModule describes the version that it stored.
func (c *Client) UploadModule(ctx context.Context, name string, wasm io.Reader, options UploadOptions) (workspace.ModuleInfo, error) {
	r := request{method: http.MethodPut, path: route("modules", name), query: query("stage", options.Stage), body: wasm}
	if len(options.Signature) > 0 {
		r.header = http.Header{"Weir-Signature": {base64.StdEncoding.EncodeToString(options.Signature)}}
	}
	return decode[workspace.ModuleInfo](ctx, c, r)
}

// ModuleWasm opens "name" or "name@digest" as it was uploaded.
func (c *Client) ModuleWasm(ctx context.Context, reference string) (*Download, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("modules", reference, "wasm")})
}

// Rehearse compares a name's staged version, or "name@digest", with the one in use.
func (c *Client) Rehearse(ctx context.Context, reference string, wanted workspace.RehearsalRequest) (workspace.Rehearsal, error) {
	return decode[workspace.Rehearsal](ctx, c, request{
		method: http.MethodPost, path: route("modules", reference, "rehearse"),
		query: query("flow", wanted.Flow, "processor", wanted.Processor, "max", wanted.Max, "wait", wanted.Wait, "time", wanted.Time),
	})
}

// SwapModule makes a name's staged version, or "name@digest", current. Unless
// from is empty, it must be the digest of the version that is current now.
func (c *Client) SwapModule(ctx context.Context, reference, from string) (workspace.Swap, error) {
	return decode[workspace.Swap](ctx, c, request{method: http.MethodPost, path: route("modules", reference, "swap"), query: query("from", from)})
}

// RollBackModule is SwapModule to the version that was current before.
func (c *Client) RollBackModule(ctx context.Context, name, from string) (workspace.Swap, error) {
	return decode[workspace.Swap](ctx, c, request{method: http.MethodPost, path: route("modules", name, "rollback"), query: query("from", from)})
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
