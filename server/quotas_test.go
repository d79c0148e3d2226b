package server

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"

	"github.com/weirflow/weir/runtime/workspace"
)

func TestCountsAreHeldToTheirQuotas(t *testing.T) {
	r := newRig(t)
	r.do("PUT", home, `{"quotas": {"flows": 2, "modules": 1, "connections": 3, "components": 6}}`).want(200)
	const second = home + "/flows/second"
	r.do("PUT", module, tagger{version: "1"}.wasm()).want(201)
	r.do("PUT", module, tagger{version: "2"}.wasm()).want(200)
	r.do("PUT", pipe, tagFlow("m", "")).want(201)
	r.restart()
	r.do("PUT", second+"?dryRun", tagFlow("m", "")).want(409, `4 connections, and its quota "connections" is 3`)
	r.do("PUT", second, pipeFlow+"funnels: [{name: a}, {name: b}]").want(409, `quota "components" is 6`)
	r.do("PUT", second, pipeFlow).want(201)
	// Neither refusal waits for the body.
	r.dial().write(r.head("PUT", home+"/flows/third", "Transfer-Encoding: chunked")).answer().want(409, `quota "flows" is 2`)
	r.dial().write(r.head("PUT", home+"/modules/more", "Transfer-Encoding: chunked")).answer().want(409, `quota "modules" is 1`)
	usage := decode[workspace.TenantInfo](r.get(home)).Usage
	assert.Equal(t, []int{2, 1, 3, 5}, []int{usage.Flows, usage.Modules, usage.Connections, usage.Components})

	r.do("PATCH", home, `{"quotas": {"flows": 1, "connections": 1}}`).want(200)
	r.do("PUT", pipe, pipeFlow).want(200)
	r.do("POST", pipe+"/revisions/1/rollback", nil).want(409, `"connections"`)
}

func TestTheRequestRateBindsOneTenant(t *testing.T) {
	clock := clockwork.NewFakeClock()
	r := newRig(t, func(r *rig) { r.settings.Clock = clock })
	r.do("PUT", acme, `{"quotas": {"requestRate": 4}}`).want(201)
	busy, admin, neighbour := r.mint("acme", `{"role": "viewer"}`), r.mint("acme", `{"role": "admin"}`), r.mint("default", `{"role": "viewer"}`)
	passes := func(count int) {
		for range count {
			busy.get("/api/v1/whoami")
		}
		assert.NotEmpty(t, busy.do("GET", acme, nil).want(429, `"requestRate" is 4`).header.Get("Retry-After"))
	}
	passes(4)
	clock.Advance(time.Second / 2)
	passes(2)
	neighbour.get(home)
	r.get(acme)

	for range 10 {
		busy.do("GET", acme+"/tokens", nil).want(429)
	}
	admin.do("GET", acme, nil).want(429)
	for _, token := range decode[[]workspace.TokenInfo](admin.get(acme + "/tokens")) {
		if token.Role == workspace.RoleViewer {
			admin.do("DELETE", acme+"/tokens/"+token.ID, nil).want(204)
		}
	}
	busy.do("GET", acme, nil).want(401)
}

func TestATenantHoldsOnlyItsShareOfConnections(t *testing.T) {
	r := newRig(t)
	r.do("PUT", acme, `{"quotas": {"httpConnections": 2}}`).want(201)
	ask := r.mint("acme", `{"role": "viewer"}`).head("GET", acme)
	first, second := r.dial(), r.dial()
	for _, s := range []*socket{first, second, first} {
		s.write(ask).answer().want(200)
	}
	refused := r.dial().write(ask)
	refused.answer().want(429, `"httpConnections" is 2`)
	assert.Empty(t, refused.rest())

	// A proxy uses one connection for many tenants.
	second.write(r.mint("default", `{"role": "viewer"}`).head("GET", home)).answer().want(200)
	r.dial().write(ask).answer().want(200)
	assert.NoError(t, first.Close())
	r.await("a free connection", func() bool { return decode[workspace.TenantInfo](r.get(acme)).Usage.HTTPConnections == 1 })
}

func TestStrangersCannotTakeEveryConnection(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.MaxConnections = 100 })
	known, oldest := r.dial(), r.dial()
	known.write(r.head("GET", home)).answer().want(200)
	for range 150 {
		r.dial()
	}
	r.dial().write(r.head("GET", home)).answer().want(200)
	known.write(r.head("GET", home)).answer().want(200)
	assert.Empty(t, oldest.rest())
}
