// Package servertest has what tests need around a server: an OIDC provider on
// loopback, and certificates.
package servertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The one client that a Provider knows.
const (
	ClientID     = "weir"
	ClientSecret = "the-client-secret"
)

// Provider signs in, without asking, whoever visits its authorization page.
type Provider struct {
	*httptest.Server
	key     *ecdsa.PrivateKey
	visitor map[string]any
	// codes maps each one that is unused to the query that asked for it.
	codes sync.Map
}

// NewProvider starts a provider whose visitor has these claims.
func NewProvider(t testing.TB, visitor map[string]any) *Provider {
	p := &Provider{key: newKey(t), visitor: visitor}
	discovery := &oidctest.Server{
		Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: oidc.ES256}},
	}
	routes := http.NewServeMux()
	routes.Handle("/", discovery)
	routes.HandleFunc("GET /auth", p.authorize)
	routes.HandleFunc("POST /token", p.redeem)
	p.Server = httptest.NewServer(routes)
	discovery.SetIssuer(p.URL)
	t.Cleanup(p.Close)
	return p
}

func newKey(t testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

// IDToken signs a token that is valid for an hour, unless the claims say otherwise.
func (p *Provider) IDToken(claims map[string]any) string {
	all := map[string]any{"iss": p.URL, "aud": ClientID, "sub": "subject", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	encoded, _ := json.Marshal(all)
	return oidctest.SignIDToken(p.key, "key", oidc.ES256, string(encoded))
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	if asked.Get("client_id") != ClientID || asked.Get("response_type") != "code" || asked.Get("code_challenge_method") != "S256" {
		http.Error(w, "not a request for a code with PKCE", http.StatusBadRequest)
		return
	}
	p.codes.Store(code, asked)
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
}

func (p *Provider) redeem(w http.ResponseWriter, r *http.Request) {
	stored, _ := p.codes.LoadAndDelete(r.FormValue("code"))
	asked, known := stored.(url.Values)
	_, secret, _ := r.BasicAuth()
	w.Header().Set("Content-Type", "application/json")
	answer := map[string]string{"access_token": "unused", "id_token": p.IDToken(p.visitor)}
	if !known || secret != ClientSecret || asked.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		w.WriteHeader(http.StatusBadRequest)
		answer = map[string]string{"error": "invalid_grant"}
	}
	_ = json.NewEncoder(w).Encode(answer)
}
