package server

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/weirflow/weir/runtime/workspace"
	"github.com/weirflow/weir/server/servertest"
)

const (
	loginPath = "/api/v1/login"
	members   = `[{"claim": "email", "value": "Kim@example.com", "role": "viewer"}, {"claim": "groups", "value": "data", "role": "Editor"}]`
)

func newLoginRig(t *testing.T, configure ...func(*rig)) (*rig, *servertest.Provider) {
	provider := servertest.NewProvider(t, object{"email": "kim@example.com", "email_verified": true})
	r := newRig(t, append(configure, func(r *rig) {
		r.options.OIDC = OIDC{Issuer: provider.URL, ClientID: servertest.ClientID, ClientSecret: servertest.ClientSecret}
	})...)
	r.do("PUT", home+"/members", members).want(200)
	return r, provider
}

func (r *rig) logIn(request loginRequest) *answer {
	body, err := json.Marshal(request)
	require.NoError(r.t, err)
	return r.as("").do("POST", loginPath, body)
}

func TestAMemberSignsInWithACode(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r, _ := newLoginRig(t, func(r *rig) { r.settings.Clock = clock })
	terms := decode[loginTerms](r.as("").get(loginPath))
	assert.Equal(t, []string{"openid", "email"}, terms.Scopes)
	visit := func() loginRequest {
		request := loginRequest{Tenant: "default", CodeVerifier: oauth2.GenerateVerifier(), RedirectURL: "http://127.0.0.1/back"}
		config := oauth2.Config{ClientID: terms.ClientID, Endpoint: oauth2.Endpoint{AuthURL: terms.AuthorizationURL}, RedirectURL: request.RedirectURL}
		unfollowing := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		page, err := unfollowing.Get(config.AuthCodeURL("state", oauth2.S256ChallengeOption(request.CodeVerifier)))
		require.NoError(t, err)
		back, err := url.Parse(readAnswer(t, page).want(302).header.Get("Location"))
		require.NoError(t, err)
		request.Code = back.Query().Get("code")
		return request
	}
	request := visit()
	session := decode[workspace.NewToken](r.logIn(request).want(201))
	assert.Equal(t, []string{"viewer", "kim@example.com", "subject"}, []string{string(session.Role), session.Name, session.Subject})
	r.logIn(request).want(401, "invalid_grant")
	request = visit()
	request.CodeVerifier = oauth2.GenerateVerifier()
	r.logIn(request).want(401, "invalid_grant")

	r.restart()
	kim := r.as(session.Token)
	kim.get(home)
	kim.do("PUT", pipe, pipeFlow).want(403)
	r.get(home+"/audit").want(200, `"actor":"kim@example.com"`, `"action":"logIn"`)
	clock.Advance(12 * time.Hour)
	kim.do("GET", home, nil).want(401, "expired")
}

func TestOnlyAMembersValidIDTokenSignsIn(t *testing.T) {
	r, provider := newLoginRig(t)
	try := func(token string) *answer { return r.logIn(loginRequest{Tenant: "default", IDToken: token}) }
	valid := provider.IDToken(object{"groups": []string{"x", "data"}, "email": "kim@example.com", "email_verified": true})
	session := decode[workspace.NewToken](try(valid).want(201))
	assert.Equal(t, workspace.RoleEditor, session.Role)
	assert.WithinDuration(t, time.Now().Add(time.Hour), session.Expires, time.Minute)

	for _, wrong := range []object{{"aud": "another"}, {"iss": "http://127.0.0.1/other"}, {"exp": 1}, {"sub": ""}} {
		wrong["groups"] = "data"
		try(provider.IDToken(wrong)).want(401)
	}
	try(servertest.NewProvider(t, nil).IDToken(object{"iss": provider.URL, "groups": "data"})).want(401, "signature")
	try("eyJhbGciOiJub25lIn0." + strings.Split(valid, ".")[1] + ".").want(401)
	for _, stranger := range []object{
		{"email": "kim@example.com"}, {"email": "kim@example.com", "email_verified": false},
		{"email": "\u212aim@example.com", "email_verified": true}, {"groups": "Data"}, {"groups": object{"data": true}},
	} {
		try(provider.IDToken(stranger)).want(403, "not a member")
	}
	r.logIn(loginRequest{Tenant: "absent", IDToken: valid}).want(403, "not a member")
	r.logIn(loginRequest{Tenant: "default"}).want(400, "idToken")
	r.do("POST", home+"/suspend", nil).want(200)
	try(valid).want(403, "suspended")
}

func TestSessionsEnd(t *testing.T) {
	r, provider := newLoginRig(t)
	session := func(claims object) *client {
		return r.as(decode[workspace.NewToken](r.logIn(loginRequest{Tenant: "default", IDToken: provider.IDToken(claims)}).want(201)).Token)
	}
	for range 12 {
		session(object{"groups": "data"})
	}
	assert.Len(t, decode[[]workspace.TokenInfo](r.get(home+"/tokens")), 10)

	leaving, removed := session(object{"groups": "data"}), session(object{"groups": "data"})
	staying, minted := session(object{"sub": "kim", "email": "kim@example.com", "email_verified": "true"}), r.mint("default", `{"role": "viewer"}`)
	leaving.do("DELETE", loginPath, nil).want(204)
	leaving.do("GET", home, nil).want(401)
	minted.do("DELETE", loginPath, nil).want(409, "not a session")
	r.do("PUT", home+"/members", strings.Replace(members, "Editor", "viewer", 1)).want(200)
	removed.do("GET", home, nil).want(401)
	staying.get(home)
	minted.get(home)

	for _, bad := range []string{``, `[{"claim": "sub", "value": "x", "role": "operator"}]`, `[{"claim": "sub", "role": "viewer"}]`} {
		r.do("PUT", home+"/members", bad).want(400)
	}
}

func TestAProviderThatIsDownCostsOnlySigningIn(t *testing.T) {
	r, provider := newLoginRig(t)
	provider.Close()
	r.restart()
	r.as("").do("GET", loginPath, nil).want(502)
	r.await("the limit on attempts", func() bool { return r.as("").do("GET", loginPath, nil).status == 429 })
	r.get(home)

	require.NoError(t, OIDC{Issuer: "https://id.example.com", ClientID: "c"}.Check())
	require.ErrorContains(t, OIDC{Issuer: "http://id.example.com", ClientID: "c"}.Check(), "https")
	require.ErrorContains(t, OIDC{Issuer: "https://id.example.com"}.Check(), "client id")
}

func TestASignInLinkWorksOnceAndBriefly(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	first, second, late := r.server.workspace.NewLink(), r.server.workspace.NewLink(), r.server.workspace.NewLink()
	begin := func(link string) *client {
		return r.as(decode[workspace.NewToken](r.logIn(loginRequest{Link: link}).want(201)).Token)
	}
	leaving, staying := begin(first), begin(second)
	r.logIn(loginRequest{Link: first}).want(401, "has been used")
	r.as(first).do("GET", home, nil).want(401)
	leaving.get("/api/v1/audit").want(200, "logIn")
	leaving.do("DELETE", loginPath, nil).want(204)
	leaving.do("GET", home, nil).want(401)

	clock.Advance(workspace.LinkTime)
	r.logIn(loginRequest{Link: late}).want(401)
	staying.get(home)
	clock.Advance(12 * time.Hour)
	staying.do("GET", home, nil).want(401)
}
