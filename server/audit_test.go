package server

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/workspace"
)

func (c *client) audit(path, query string) []workspace.AuditEntry {
	return decode[[]workspace.AuditEntry](c.get(path + "/audit?" + query))
}

func TestEveryRouteThatChangesAnythingIsAudited(t *testing.T) {
	r := newRig(t)
	eachRoute(r, func(method, path string) {
		before := len(r.audit("/api/v1", "max=1000"))
		r.do(method, fill(path, "default", "x"), nil)
		changes := method != "GET" && method != "HEAD" && !regexp.MustCompile(`/ports/|/draft/|/translations$`).MatchString(path) && rolesFor(method, path) != nil
		assert.Equal(t, changes || strings.HasSuffix(path, "/export"), len(r.audit("/api/v1", "max=1000")) > before, "%s %s", method, path)
	})
}

func TestTheAuditLogSaysWhoDidWhatWithoutSecrets(t *testing.T) {
	r := newRig(t)
	r.do("PUT", acme, `{"grants": {"http": ["api.test:443"]}}`).want(201)
	admin := r.mint("acme", `{"role": "admin", "name": "deploys"}`)
	uploaded := decode[workspace.ModuleInfo](admin.do("PUT", acme+"/modules/m", tagger{}.wasm()).want(201))
	admin.do("PUT", acme+"/flows/f?dryRun", tagFlow("m", "")).want(200)
	admin.do("PUT", acme+"/flows/f", tagFlow("m", "properties: {Password: hidden-1}")).want(201)
	admin.do("PUT", acme+"/flows/f", "hidden-2: x").want(422)
	admin.do("POST", acme+"/flows/f/start?target=tag", nil, "X-Forwarded-For", "192.0.2.1").want(200)
	admin.send(acme+"/flows/f", "hidden-3")
	admin.do("PUT", acme+"/credentials/api", `{"origin": "https://api.test", "value": "hidden-value"}`).want(201)
	admin.do("DELETE", acme+"/tokens/"+admin.token, nil).want(404)
	r.restart()

	var lines []string
	for _, e := range admin.audit(acme, "after=1") {
		lines = append(lines, fmt.Sprintf("%d %s %s %s %s %d %s", e.Number, e.Actor, e.Address, e.Action, e.Target, e.Status, e.Detail))
	}
	assert.Equal(t, []string{
		"2 deploys 127.0.0.1 putModule modules/m 201 " + uploaded.Digest,
		"3 deploys 127.0.0.1 putFlow flows/f 201 revision 1",
		"4 deploys 127.0.0.1 putFlow flows/f 422 ",
		"5 deploys 127.0.0.1 start flows/f/start?target=tag 200 ",
		"6 deploys 127.0.0.1 putCredential credentials/api 201 Authorization for https://api.test:443",
		"7 deploys 127.0.0.1 revokeToken tokens/weir_… 404 ",
	}, lines)
	assert.Len(t, r.audit("/api/v1", ""), 2)
	assert.Contains(t, r.logs.String(), "action=putCredential")
	assert.NotRegexp(t, "hidden-|"+admin.token, admin.get(acme+"/audit").body+r.get("/api/v1/audit").body+r.logs.String())
}

func TestEachAuditLogIsBoundedButCannotBeFlushed(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r := newRig(t, func(r *rig) { r.space.AuditEntries, r.settings.Clock = 5, clock })
	editor, admin := r.mint("default", `{"role": "editor"}`), r.mint("default", `{"role": "admin"}`)
	for _, flooder := range []*client{editor, admin} {
		for range 5 {
			flooder.do("DELETE", home+"/flows/"+strings.Repeat("x", 5000), nil).want(404)
		}
		flooder.do("DELETE", pipe, nil).want(429, "5 changes a day")
	}
	admin.do("DELETE", home+"/tokens/unknown", nil).want(429)
	admin.do("DELETE", home+"/tokens/"+decode[workspace.TokenInfo](editor.get("/api/v1/whoami")).ID, nil).want(204)
	entries := r.audit(home, "after=0")
	require.Len(t, entries, 13)
	assert.Less(t, len(entries[2].Target), 500)
	assert.Equal(t, entries[11:], r.audit(home, "max=2"))
	assert.Equal(t, entries[7:9], r.audit(home, "after=7&max=2"))

	r.restart()
	clock.Advance(7 * 24 * time.Hour)
	admin.do("DELETE", pipe, nil).want(404)
	assert.EqualValues(t, 10, r.audit(home, "after=0")[0].Number)
	keys, err := r.runtime.Store.Keys("audit/default/")
	require.NoError(t, err)
	assert.Len(t, keys, 6)
}

func TestAChangeIsRecordedBeforeItIsMade(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.prepare = func(s *Server) {
			s.register(&route{method: http.MethodPost, path: "/change", id: "change", permission: operate, handle: readServerAudit})
		}
	})
	during := decode[[]workspace.AuditEntry](r.do("POST", "/change", nil).want(200))
	require.Len(t, during, 1)
	assert.Zero(t, during[0].Status)
	assert.Equal(t, 200, r.audit("/api/v1", "")[0].Status)
}
