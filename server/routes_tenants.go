package server

import (
	"math"
	"net/http"

	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/workspace"
)

var (
	auditMax   = &parameter{name: "max", kind: kindCount, fallback: 100, least: 1, most: 1000, description: "The most entries to list."}
	auditAfter = &parameter{
		name: "after", kind: kindCount, fallback: workspace.Newest, most: math.MaxInt64 >> 10,
		description: "List the entries that follow this number. The default is the newest.",
	}

	created = []int{http.StatusCreated}
)

func tenantRoutes() []route {
	info, entries, auditPage := asJSON(workspace.TenantInfo{}), asJSON([]workspace.AuditEntry{}), []*parameter{auditAfter, auditMax}
	return []route{{
		method: http.MethodGet, path: apiPath + "/tenants", id: "listTenants", permission: view, handle: listTenants,
		summary: "List the tenants that the token can see", gives: asJSON([]workspace.TenantInfo{}),
	}, {
		method: http.MethodPut, path: tenantPath, id: "putTenant", permission: operate, handle: putTenant, createsTenant: true, bodyIsOptional: true,
		summary: "Create a tenant or replace its quotas and grants", headers: []*parameter{ifNoneMatch},
		takes: asJSON(workspace.TenantSettings{}), gives: info, statuses: createdOrReplaced,
	}, {
		method: http.MethodPatch, path: tenantPath, id: "patchTenant", permission: operate, handle: patchTenant,
		summary: "Change the quotas and the kinds of grant that the body names", takes: asJSON(workspace.TenantSettings{}), gives: info,
	}, {
		method: http.MethodGet, path: tenantPath, id: "getTenant", permission: view, handle: readTenant,
		summary: "Read a tenant's quotas, grants and what it holds", gives: info,
	}, {
		method: http.MethodDelete, path: tenantPath, id: "deleteTenant", permission: operate, handle: deleteTenant,
		summary: "Delete a tenant and all that it has", query: []*parameter{force},
	}, {
		method: http.MethodPost, path: tenantPath + "/suspend", id: "suspendTenant", permission: operate, handle: suspendTenant, bodyIsOptional: true,
		summary: "Refuse a tenant's tokens and stop its flows", takes: asJSON(suspensionRequest{}), gives: info,
	}, {
		method: http.MethodPost, path: tenantPath + "/resume", id: "resumeTenant", permission: operate, handle: resumeTenant,
		summary: "End a suspension", gives: info,
	}, {
		method: http.MethodGet, path: tenantPath + "/export", id: "exportTenant", permission: administer, handle: exportTenant, exports: true,
		summary: "Download all that a tenant has but its secrets; its flows pause meanwhile", gives: bodies{zipType: nil},
	}, {
		method: http.MethodGet, path: tenantPath + "/usage", id: "getUsage", permission: view, handle: readUsage,
		summary: "Read a tenant's cumulative usage", gives: asJSON(workspace.UsageReport{}),
	}, {
		method: http.MethodGet, path: apiPath + "/usage", id: "listUsage", permission: view, handle: listUsage,
		summary: "Read the cumulative usage of each tenant that the token can see", gives: asJSON([]workspace.UsageReport{}),
	}, {
		method: http.MethodGet, path: tenantPath + "/audit", id: "getTenantAudit", permission: administer, handle: readTenantAudit,
		summary: "List the changes in a tenant, oldest first", query: auditPage, gives: entries,
	}, {
		method: http.MethodGet, path: apiPath + "/audit", id: "getServerAudit", permission: operate, handle: readServerAudit,
		summary: "List the operator's changes, oldest first", query: auditPage, gives: entries,
	}}
}

func accessRoutes() []route {
	const tokenPath, credentialPath, loginPath = tenantPath + "/tokens/{token}", tenantPath + "/credentials/{credential}", apiPath + "/login"
	members, signing := asJSON([]workspace.Member{}), asJSON(workspace.Signing{})
	return []route{{
		method: http.MethodPost, path: tenantPath + "/tokens", id: "createToken", permission: administer, handle: createToken,
		summary: "Mint a token", takes: asJSON(workspace.TokenRequest{}), gives: asJSON(workspace.NewToken{}), statuses: created,
	}, {
		method: http.MethodGet, path: tenantPath + "/tokens", id: "listTokens", permission: administer, handle: listTokens, urgent: true,
		summary: "List tokens, without their values", gives: asJSON([]workspace.TokenInfo{}),
	}, {
		method: http.MethodGet, path: tokenPath, id: "getToken", permission: administer, handle: readToken,
		summary: "Describe a token, given by its id", gives: asJSON(workspace.TokenInfo{}),
	}, {
		method: http.MethodDelete, path: tokenPath, id: "revokeToken", permission: administer, handle: revokeToken, urgent: true,
		summary: "Revoke a token, given by its id",
	}, {
		method: http.MethodGet, path: tenantPath + "/members", id: "listMembers", permission: administer, handle: listMembers,
		summary: "List who may sign in through the OIDC provider", gives: members,
	}, {
		method: http.MethodPut, path: tenantPath + "/members", id: "putMembers", permission: administer, handle: putMembers,
		summary: "Replace the members, and end the sessions of those removed", takes: members, gives: members,
	}, {
		method: http.MethodGet, path: tenantPath + "/credentials", id: "listCredentials", permission: view, handle: listCredentials,
		summary: "List credentials, without their values", gives: asJSON([]workspace.CredentialInfo{}),
	}, {
		method: http.MethodPut, path: credentialPath, id: "putCredential", permission: administer, handle: putCredential,
		summary: "Store a header that the host adds to requests for one origin",
		takes:   asJSON(host.Credential{}), gives: asJSON(workspace.CredentialInfo{}), statuses: createdOrReplaced,
	}, {
		method: http.MethodDelete, path: credentialPath, id: "deleteCredential", permission: administer, handle: deleteCredential,
		summary: "Delete a credential; components that were granted it become invalid",
	}, {
		method: http.MethodGet, path: tenantPath + "/signing", id: "getSigning", permission: view, handle: readSigning,
		summary: "List the keys of which one must have signed each module", gives: signing,
	}, {
		method: http.MethodPut, path: tenantPath + "/signing", id: "putSigning", permission: administer, handle: putSigning,
		summary: "Replace those keys; with none, modules need no signature", query: []*parameter{force}, takes: signing, gives: signing,
	}, {
		method: http.MethodGet, path: loginPath, id: "describeLogin", permission: anyone, handle: describeLogin,
		summary: "Say where to sign in", gives: asJSON(loginTerms{}),
	}, {
		method: http.MethodPost, path: loginPath, id: "logIn", permission: anyone, handle: logIn,
		summary: "Exchange a sign-in link, or the OIDC provider's code or ID token, for a session", takes: asJSON(loginRequest{}), gives: asJSON(workspace.NewToken{}), statuses: created,
	}, {
		method: http.MethodDelete, path: loginPath, id: "logOut", permission: view, handle: logOut,
		summary: "End the session in use",
	}}
}
