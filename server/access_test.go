package server

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/workspace"
)

var fiberParameter = regexp.MustCompile(`:(\w+)`)

// eachRoute takes the routes from Fiber, so that one registered by any means is tested.
func eachRoute(r *rig, visit func(method, path string)) {
	for _, route := range r.server.app.GetRoutes() {
		visit(route.Method, fiberParameter.ReplaceAllString(route.Path, "{$1}"))
	}
}

func fill(path, tenant, name string) string {
	return pathParameter.ReplaceAllString(strings.ReplaceAll(path, "{tenant}", tenant), name)
}

// rolesFor states the rules apart from the route table. It is nil for an open route.
func rolesFor(method, path string) []string {
	matches := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(path) }
	reads := method == "GET" || method == "HEAD"
	switch {
	case matches(`^/(healthz|readyz|assets/.*|)$|openapi`), path == loginPath && method != "DELETE":
		return nil
	case matches(`^/api/v1/(whoami|components)$`):
		return []string{"viewer", "sender", "receiver", "data", "editor", "admin"}
	case path == loginPath:
		return []string{"viewer", "editor", "admin"}
	case path == tenantPath && !reads, matches(`/(suspend|resume)$|^/api/v1/audit`):
		return []string{}
	case matches(`/(tokens|members|audit|export)`), matches(`/(credentials|signing)`) && !reads:
		return []string{"admin"}
	case matches(`/leases`):
		return []string{"receiver", "data", "editor", "admin"}
	case matches(`/ports/`):
		return []string{"sender", "data", "editor", "admin"}
	case !reads || matches(`/connections/|/provenance|/state$|/wasm$|/logs$`):
		return []string{"editor", "admin"}
	}
	return []string{"viewer", "editor", "admin"}
}

func TestEveryRouteChecksTheTokenAndItsRole(t *testing.T) {
	r := newRig(t)
	clients := map[string]*client{}
	for _, role := range workspace.TenantRoles() {
		ports := map[workspace.Role]string{workspace.RoleData: `, "ports": ["x/x"]`}[role]
		clients[string(role)] = r.mint("default", `{"role": "`+string(role)+`"`+ports+`}`)
	}
	r.do("PUT", acme, `{}`).want(201)
	outsider, elsewhere := r.mint("acme", `{"role": "admin"}`), r.mint("default", `{"role": "data", "ports": ["x/y", "y/x"]}`)
	eachRoute(r, func(method, path string) {
		url, allowed := fill(path, "default", "x"), rolesFor(method, path)
		if allowed == nil {
			assert.NotContains(t, []int{401, 403, 500}, r.as("").do(method, url, nil).status)
			return
		}
		assert.NotEmpty(t, r.as("").do(method, url, nil).want(401).header.Get("WWW-Authenticate"))
		r.as("weir_wrong").do(method, url, nil).want(401)
		if strings.Contains(path, "{tenant}") {
			outsider.do(method, url, nil).want(403)
			elsewhere.do(method, url, nil).want(403)
		}
		for role, client := range clients {
			status := client.do(method, url, nil).status
			assert.Equal(t, !slices.Contains(allowed, role), status == 403, "%s %s as %s gave %d", method, path, role, status)
			assert.Less(t, status, 500, "%s %s", method, path)
		}
	})
}

func TestARouteWithoutAPermissionRefusesEveryone(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.prepare = func(s *Server) { s.register(&route{method: "GET", path: "/forgotten", handle: health}) }
	})
	r.do("GET", "/forgotten", nil).want(403)
}

func TestATenantLearnsNothingOfAnother(t *testing.T) {
	r := newRig(t)
	const other = "/api/v1/tenants/hidden"
	r.do("PUT", other, `{}`).want(201)
	module := decode[workspace.ModuleInfo](r.do("PUT", other+"/modules/x", tagger{version: "1"}.wasm()).want(201))
	r.run(other+"/flows/x", pipeFlow)
	uuid := r.send(other+"/flows/x", "private")[0]
	theirLease := r.lease(other+"/flows/x", "").Lease
	theirToken := decode[workspace.NewToken](r.do("POST", other+"/tokens", `{"role": "viewer"}`).want(201))

	spy := r.mint("default", `{"role": "admin"}`)
	eachRoute(r, func(method, path string) {
		if strings.Contains(path, "{tenant}") {
			existing, absent := spy.do(method, fill(path, "hidden", "x"), nil), spy.do(method, fill(path, "absent", "y"), nil)
			assert.Equal(t, absent.want(403).body, existing.want(403).body)
		}
	})
	spy.do("GET", "/api/v1/tenants/default%2F..%2Fhidden/flows", nil).want(403)
	for _, path := range []string{"/api/v1/tenants", "/api/v1/usage", "/metrics"} {
		assert.NotContains(t, spy.get(path).body, "hidden")
		assert.Contains(t, r.get(path).body, "hidden")
	}
	spy.do("DELETE", home+"/tokens/"+theirToken.ID, nil).want(404)
	assert.NotContains(t, spy.do("GET", home+"/provenance/"+uuid, nil).body, "RECEIVE")
	assert.Contains(t, r.get(other+"/provenance/"+uuid).body, "RECEIVE")
	spy.do("PUT", home+"/modules/x", tagger{version: "2"}.wasm()).want(201)
	spy.do("PUT", home+"/flows/x", tagFlow("x@"+module.Digest, "")).want(422, "no version")
	spy.run(home+"/flows/x", pipeFlow)
	spy.do("DELETE", home+"/flows/x/ports/out/leases/"+theirLease, nil).want(404)
}

func TestTokensExpireAreRevokedAndSurviveARestart(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	lasting := r.mint("default", `{"role": "Viewer", "name": "dashboard"}`)
	brief := r.mint("default", `{"role": "viewer", "expiresIn": "1 hour"}`)
	revoked := r.mint("default", `{"role": "viewer"}`)
	r.do("DELETE", home+"/tokens/"+decode[workspace.TokenInfo](revoked.get("/api/v1/whoami")).ID, nil).want(204)
	revoked.do("GET", home, nil).want(401)

	r.restart()
	revoked.do("GET", home, nil).want(401)
	brief.get(home)
	clock.Advance(time.Hour)
	brief.do("GET", home, nil).want(401, "expired")
	lasting.as("").do("GET", home, nil, "Authorization", "bearer  "+lasting.token).want(200)
	listed := r.get(home + "/tokens")
	assert.Len(t, decode[[]workspace.TokenInfo](listed), 2)
	assert.NotContains(t, listed.body, lasting.token)
	assert.NotContains(t, r.documents(), lasting.token)
}

// documents is everything that the workspace has stored.
func (r *rig) documents() string {
	keys, err := r.runtime.Store.Keys("tenants/")
	require.NoError(r.t, err)
	require.NotEmpty(r.t, keys)
	var all []byte
	for _, key := range keys {
		document, err := r.runtime.Store.Load(key)
		require.NoError(r.t, err)
		all = append(all, document...)
	}
	return string(all)
}

func TestBadTokenRequests(t *testing.T) {
	r := newRig(t)
	for request, reason := range map[string]string{
		``:                                        "is not a role",
		`{"role": "operator"}`:                    "is not a role",
		`{"role": "editor", "ports": ["a/b"]}`:    "only the roles",
		`{"role": "data"}`:                        "needs a list of ports",
		`{"role": "viewer", "expiresIn": "0s"}`:   "above zero",
		`{"role": "sender", "ports": []}`:         "empty",
		`{"role": "sender", "ports": ["in"]}`:     "flow/port",
		`{"role": "sender", "port": "a/b"}`:       `unknown field "port"`,
		`{"role": "viewer", "expiresIn": "soon"}`: "not a time",
		`{"role": 7}`:                             ".role",
		`{"role": "viewer"} x`:                    "more follows",
	} {
		r.do("POST", home+"/tokens", request).want(400, reason)
	}
}

func TestATokenCanBeLimitedToPorts(t *testing.T) {
	r := newRig(t)
	r.run(pipe, pipeFlow)
	r.run(home+"/flows/other", pipeFlow)
	device := r.mint("default", `{"role": "sender", "ports": ["pipe/in"]}`)
	device.send(pipe, "reading")
	device.do("POST", home+"/flows/other/ports/in", "x").want(403)
	device.do("POST", pipe+"/ports/out", "x").want(403)
}

func TestTheAdminTokenIsGeneratedOnce(t *testing.T) {
	r := newRig(t, func(r *rig) { r.space.AdminToken = "" })
	first := r.server.workspace.AdminToken()
	assert.True(t, first.Generated)
	file, err := os.Stat(first.File)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode().Perm())
	r.as("").do("GET", home, nil, "Authorization", "Bearer ").want(401)

	r.restart()
	assert.False(t, r.server.workspace.AdminToken().Generated)
	r.as(first.Value).get(home)
	assert.NotContains(t, r.logs.String(), first.Value)

	r.space.AdminToken = adminToken
	r.restart()
	r.as(first.Value).do("GET", home, nil).want(401)
}

func TestTenantsAreCreatedChangedAndDeleted(t *testing.T) {
	r := newRig(t)
	assert.Equal(t, workspace.DefaultQuotas(), decode[workspace.TenantInfo](r.do("PUT", acme, `{}`).want(201)).Quotas)
	r.do("PUT", acme, `{"quotas": {"memory": "256 MB", "disk": 5000000}, "grants": {"http": ["api.example.com:443"]}}`).want(200)
	r.do("PUT", acme, r.get(acme).body).want(200)
	r.restart()
	info := decode[workspace.TenantInfo](r.get(acme))
	assert.Equal(t, []workspace.Size{256 << 20, 5_000_000}, []workspace.Size{info.Quotas.Memory, info.Quotas.Disk})
	assert.Equal(t, []string{"api.example.com:443"}, info.Grants.HTTP)

	for settings, reason := range map[string]string{
		``:                                          "the body is empty",
		`{"quota": {}}`:                             `unknown field "quota"`,
		`{"quotas": {"disk": "lots"}}`:              "not a size",
		`{"quotas": {"disk": -1}}`:                  "not a size",
		`{"grants": {"files": ["relative"]}}`:       "absolute",
		`{"grants": {"sockets": ["a:b:c d"]}}`:      "a:b:c d",
		`{"grants": {"env": ["WEIR_ADMIN_TOKEN"]}}`: "cannot be granted",
	} {
		r.do("PUT", acme, settings).want(400, reason)
	}
	for _, name := range []string{"Acme", "..%2Fkeys", "a.b", "a%00"} {
		r.do("PUT", "/api/v1/tenants/"+name, `{}`).want(400, "cannot name a tenant")
	}

	member := r.mint("acme", `{"role": "editor"}`)
	member.run(acme+"/flows/f", pipeFlow)
	member.send(acme+"/flows/f", "queued")
	r.do("DELETE", acme, nil).want(409, "force")
	file := filepath.Join(r.settings.DataDir, "tenants", "acme", "private.txt")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	r.do("DELETE", acme, nil).want(409, "files")
	r.do("DELETE", acme+"?force=true", nil).want(204)
	r.do("DELETE", home+"?force=true", nil).want(409)

	r.do("PUT", acme, nil).want(201)
	r.restart()
	member.do("GET", acme, nil).want(401)
	assert.NoFileExists(t, file)
	assert.Equal(t, "[]\n", r.get(acme+"/flows").body)
	r.run(acme+"/flows/f", pipeFlow)
	assert.Zero(t, r.status(acme+"/flows/f").Queued)
}

func TestOpenAPIAndTheManualDescribeEveryRoute(t *testing.T) {
	r := newRig(t)
	text := r.as("").get(openAPIPath).body
	var description struct {
		Paths      map[string]map[string]struct{ OperationID string }
		Components struct{ Schemas map[string]json.RawMessage }
	}
	require.NoError(t, json.Unmarshal([]byte(text), &description))
	manual, err := os.ReadFile("../docs/api.md")
	require.NoError(t, err)

	ids := map[string]bool{"": true}
	eachRoute(r, func(method, path string) {
		if method == "HEAD" || path == "/" || strings.HasPrefix(path, "/assets/") {
			return
		}
		id := description.Paths[path][strings.ToLower(method)].OperationID
		assert.False(t, ids[id], "%s %s needs an id of its own", method, path)
		ids[id] = true
		short := regexp.MustCompile(`F/connections/\{connection\}/\w+`).ReplaceAllString(strings.NewReplacer(flowPath, "F", tenantPath, "T").Replace(path), "Q")
		assert.True(t, strings.Contains(string(manual), "`"+method+" "+short+"`"), "the manual lacks `%s %s`", method, short)
	})
	for _, reference := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(text, -1) {
		assert.Contains(t, description.Components.Schemas, reference[1])
	}
	assert.Contains(t, string(description.Components.Schemas["NodeStatus"]), `"bulletins"`)
}

func TestTheCatalogueListsTheBuiltIns(t *testing.T) {
	components := decode[[]hostabi.Descriptor](newRig(t).get("/api/v1/components"))
	assert.True(t, slices.ContainsFunc(components, func(d hostabi.Descriptor) bool { return d.Type == "PutFile" }))
}
