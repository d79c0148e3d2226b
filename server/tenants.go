package server

import (
	"net/http"

	"github.com/weirflow/weir/runtime/workspace"
)

func whoAmI(r *request) error { return r.result(r.token, nil) }

func listTenants(r *request) error {
	tenants := []workspace.TenantInfo{}
	for _, tenant := range r.visibleTenants() {
		tenants = append(tenants, tenant.Info())
	}
	return r.result(tenants, nil)
}

func readTenant(r *request) error { return r.result(r.tenant.Info(), nil) }

func putTenant(r *request) error {
	// The whole of what GET gives is accepted, so that it can be edited and sent back.
	var given workspace.TenantInfo
	if err := r.readJSON(&given); err != nil {
		return err
	}
	if _, err := r.server.workspace.Tenant(r.param("tenant")); err == nil && r.body.read == 0 {
		return refuse(http.StatusBadRequest, "the body is empty; to take the tenant back to the default quotas and no grants, send {}")
	}
	settings := workspace.TenantSettings{Quotas: given.Quotas, Grants: given.Grants}
	return r.stored(r.server.workspace.PutTenant(r.context(), r.param("tenant"), settings))
}

func deleteTenant(r *request) error {
	return r.done(r.server.workspace.DeleteTenant(r.tenant.Name(), r.flag(force)))
}

func createToken(r *request) error {
	var wanted workspace.TokenRequest
	if err := r.readJSON(&wanted); err != nil {
		return err
	}
	token, err := r.tenant.CreateToken(wanted)
	if err != nil {
		return err
	}
	return r.json(http.StatusCreated, token)
}

func listTokens(r *request) error  { return r.result(r.tenant.Tokens(), nil) }
func readToken(r *request) error   { return r.result(r.tenant.Token(r.param("token"))) }
func revokeToken(r *request) error { return r.done(r.tenant.RevokeToken(r.param("token"))) }
