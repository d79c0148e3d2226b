package client

import (
	"context"
	"net/http"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/workspace"
)

// WhoAmI describes the client's own token.
func (c *Client) WhoAmI(ctx context.Context) (workspace.TokenInfo, error) {
	return decode[workspace.TokenInfo](ctx, c, request{method: http.MethodGet, path: route("whoami"), serverWide: true})
}

// CreateToken mints a token, whose value cannot be read again.
func (c *Client) CreateToken(ctx context.Context, wanted workspace.TokenRequest) (workspace.NewToken, error) {
	return decode[workspace.NewToken](ctx, c, request{method: http.MethodPost, path: route("tokens"), json: wanted})
}

// Tokens lists the tenant's tokens and sessions.
func (c *Client) Tokens(ctx context.Context) ([]workspace.TokenInfo, error) {
	return decode[[]workspace.TokenInfo](ctx, c, request{method: http.MethodGet, path: route("tokens")})
}

// Token describes the one with this id.
func (c *Client) Token(ctx context.Context, id string) (workspace.TokenInfo, error) {
	return decode[workspace.TokenInfo](ctx, c, request{method: http.MethodGet, path: route("tokens", id)})
}

// RevokeToken ends the token with this id.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: route("tokens", id)})
}

// Members lists who may sign in.
func (c *Client) Members(ctx context.Context) ([]workspace.Member, error) {
	return decode[[]workspace.Member](ctx, c, request{method: http.MethodGet, path: route("members")})
}

// SetMembers replaces that list.
func (c *Client) SetMembers(ctx context.Context, members []workspace.Member) error {
	return c.do(ctx, request{method: http.MethodPut, path: route("members"), json: append([]workspace.Member{}, members...)})
}

// Credentials lists the tenant's, without their values.
func (c *Client) Credentials(ctx context.Context) ([]workspace.CredentialInfo, error) {
	return decode[[]workspace.CredentialInfo](ctx, c, request{method: http.MethodGet, path: route("credentials")})
}

// PutCredential stores a header that the host adds to requests for one origin.
func (c *Client) PutCredential(ctx context.Context, name string, credential host.Credential) (workspace.CredentialInfo, error) {
	return decode[workspace.CredentialInfo](ctx, c, request{method: http.MethodPut, path: route("credentials", name), json: credential})
}

// DeleteCredential removes one, even if it is in use.
func (c *Client) DeleteCredential(ctx context.Context, name string) error {
	return c.do(ctx, request{method: http.MethodDelete, path: route("credentials", name)})
}

// LoginTerms is what it takes to send a user to the server's OIDC provider.
type LoginTerms struct {
	AuthorizationURL string   `json:"authorizationUrl"`
	ClientID         string   `json:"clientId"`
	Scopes           []string `json:"scopes"`
}

// LoginTerms needs no token.
func (c *Client) LoginTerms(ctx context.Context) (LoginTerms, error) {
	return decode[LoginTerms](ctx, c, request{method: http.MethodGet, path: route("login"), serverWide: true})
}

// LogIn exchanges the provider's authorization code for a session in the tenant.
func (c *Client) LogIn(ctx context.Context, code, verifier, redirectURL string) (workspace.NewToken, error) {
	body := map[string]string{"tenant": c.tenant, "code": code, "codeVerifier": verifier, "redirectUrl": redirectURL}
	return decode[workspace.NewToken](ctx, c, request{method: http.MethodPost, path: route("login"), serverWide: true, json: body})
}

// LogOut ends the session that is the client's token.
func (c *Client) LogOut(ctx context.Context) error {
	return c.do(ctx, request{method: http.MethodDelete, path: route("login"), serverWide: true})
}
