package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/time/rate"

	"github.com/weirflow/weir/runtime/workspace"
)

const (
	providerTimeout = 10 * time.Second
	// Anyone can try to sign in, and each try may become a request to the provider.
	loginRate, loginBurst = 10, 50
)

// OIDC names the provider through which members sign in.
type OIDC struct {
	// Issuer is the provider's URL. Without one, nobody can sign in.
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// Scopes are asked for besides "openid"; the default is "email".
	Scopes []string
	// SessionTime defaults to 12 hours.
	SessionTime time.Duration
}

// Check refuses settings that are incomplete, or under which the provider's keys
// could be forged on the way.
func (o OIDC) Check() error {
	issuer, err := url.Parse(o.Issuer)
	switch {
	case o.Issuer == "" && o.ClientID == "" && o.Scopes == nil && o.SessionTime == 0:
		return nil
	case o.Issuer == "" || o.ClientID == "":
		return errors.New("signing in needs both an OIDC issuer and a client id")
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLoopback(issuer.Hostname())):
		return fmt.Errorf("the OIDC issuer %q must be an https URL, or an http one on loopback", o.Issuer)
	}
	return nil
}

// IsLoopback reports whether a URL's host is this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// identityProvider is discovered on first use, so that its being down keeps
// neither the server from starting nor tokens from working.
type identityProvider struct {
	OIDC
	attempts   *rate.Limiter
	http       *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

func newIdentityProvider(settings OIDC) *identityProvider {
	if settings.Scopes == nil {
		settings.Scopes = []string{"email"}
	}
	settings.Scopes = append([]string{oidc.ScopeOpenID}, settings.Scopes...)
	settings.SessionTime = cmp.Or(settings.SessionTime, 12*time.Hour)
	return &identityProvider{OIDC: settings, attempts: rate.NewLimiter(loginRate, loginBurst), http: &http.Client{Timeout: providerTimeout}}
}

// reachProvider gives the provider, and the context for requests to it.
func (r *request) reachProvider() (*oidc.Provider, context.Context, error) {
	p := r.server.identities
	if p.Issuer == "" {
		return nil, nil, refuse(http.StatusNotFound, "this server has no OIDC provider; ask its operator for a token")
	}
	if !p.attempts.Allow() {
		return nil, nil, refuse(http.StatusTooManyRequests, "the server takes at most %d sign-in requests a second", loginRate)
	}
	ctx := oidc.ClientContext(r.context(), p.http)
	if p.discovered.Load() == nil {
		provider, err := oidc.NewProvider(ctx, p.Issuer)
		if err != nil {
			return nil, nil, r.providerFailed(err)
		}
		p.discovered.Store(provider)
	}
	return p.discovered.Load(), ctx, nil
}

func (r *request) providerFailed(err error) error {
	r.server.options.Logger.Error("The OIDC provider failed", "error", err)
	return refuse(http.StatusBadGateway, "the OIDC provider did not answer as it should; the cause is in the server's log")
}

// loginTerms is what a client needs to send its user to the provider.
type loginTerms struct {
	AuthorizationURL string   `json:"authorizationUrl"`
	ClientID         string   `json:"clientId"`
	Scopes           []string `json:"scopes"`
}

func describeLogin(r *request) error {
	provider, _, err := r.reachProvider()
	if err != nil {
		return err
	}
	return r.result(loginTerms{provider.Endpoint().AuthURL, r.server.identities.ClientID, r.server.identities.Scopes}, nil)
}

// loginRequest has an authorization code with its PKCE verifier, or an ID token, or only the code of a sign-in link.
type loginRequest struct {
	Link         string `json:"link,omitempty"`
	Tenant       string `json:"tenant,omitempty"`
	Code         string `json:"code,omitempty"`
	CodeVerifier string `json:"codeVerifier,omitempty"`
	RedirectURL  string `json:"redirectUrl,omitempty"`
	IDToken      string `json:"idToken,omitempty"`
}

func logIn(r *request) error {
	var wanted loginRequest
	if err := r.readJSON(&wanted); err != nil {
		return err
	}
	if wanted.Link != "" {
		return r.beginSession(r.server.workspace.RedeemLink(wanted.Link, r.server.identities.SessionTime))
	}
	provider, ctx, err := r.reachProvider()
	if err != nil {
		return err
	}
	if hasCode := wanted.Code != "" && wanted.CodeVerifier != "" && wanted.RedirectURL != ""; wanted.Tenant == "" || hasCode == (wanted.IDToken != "") {
		return refuse(http.StatusBadRequest, `give "tenant" and either "idToken", or "code" with "codeVerifier" and "redirectUrl"`)
	}
	p, raw := r.server.identities, wanted.IDToken
	if raw == "" {
		if raw, err = r.redeem(ctx, provider, wanted); err != nil {
			return err
		}
	}
	proof, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID, Now: r.server.now}).Verify(ctx, raw)
	if err != nil {
		return refuse(http.StatusUnauthorized, "the ID token is not valid: %.200s", err)
	}
	identity := workspace.Identity{Subject: proof.Subject}
	if proof.Claims(&identity.Claims) != nil || identity.Subject == "" {
		return refuse(http.StatusUnauthorized, "the ID token names no subject")
	}
	lifetime := p.SessionTime
	if wanted.IDToken != "" { // which can be replayed, so it must not buy more time than it has
		lifetime = min(lifetime, proof.Expiry.Sub(r.server.now()))
	}
	return r.beginSession(r.server.workspace.SignIn(wanted.Tenant, identity, lifetime))
}

// redeem exchanges a code for an ID token. The server does it, and not the
// client, so that it alone holds the client secret.
func (r *request) redeem(ctx context.Context, provider *oidc.Provider, wanted loginRequest) (string, error) {
	p := r.server.identities
	config := oauth2.Config{ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: wanted.RedirectURL}
	if p.ClientSecret == "" {
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	tokens, err := config.Exchange(ctx, wanted.Code, oauth2.VerifierOption(wanted.CodeVerifier))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused && refusal.ErrorCode != "" {
		return "", refuse(http.StatusUnauthorized, "the OIDC provider refused the code: %.100s", refusal.ErrorCode)
	} else if err != nil {
		return "", r.providerFailed(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	if raw == "" {
		return "", r.providerFailed(errors.New("its answer has no ID token"))
	}
	return raw, nil
}

// beginSession audits after the change, since the token is of no use until it is sent.
func (r *request) beginSession(token workspace.NewToken, err error) error {
	if err != nil {
		return err
	}
	r.token = &token.TokenInfo
	if err := r.beginAudit("logIn"); err != nil {
		return err
	}
	r.noteJSON(token.TokenInfo)
	return r.json(http.StatusCreated, token)
}

func logOut(r *request) error {
	if r.token.Subject == "" {
		return refuse(http.StatusConflict, "this token is not a session; an admin can revoke it")
	}
	if r.owner == nil {
		r.server.workspace.EndLinkSession(r.token)
		return r.done(nil)
	}
	return r.done(r.owner.RevokeToken(r.token.ID))
}
