package server

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/runtime/workspace"
)

// permission says who may make a request. With the zero value, nobody may.
type permission struct {
	open  bool
	roles []workspace.Role
}

func (p permission) and(role workspace.Role) permission {
	return permission{roles: append([]workspace.Role{role}, p.roles...)}
}

var (
	anyone     = permission{open: true}
	operate    = permission{}.and(workspace.RoleOperator)
	administer = operate.and(workspace.RoleAdmin)
	edit       = administer.and(workspace.RoleEditor)
	view       = edit.and(workspace.RoleViewer)
	send       = edit.and(workspace.RoleData).and(workspace.RoleSender)
	receive    = edit.and(workspace.RoleData).and(workspace.RoleReceiver)
	anyToken   = view.and(workspace.RoleData).and(workspace.RoleSender).and(workspace.RoleReceiver)
)

// authorize checks the token before it looks anything up, so that a refusal
// says nothing about what exists.
func (r *request) authorize(route *route) (err error) {
	if route.permission.open {
		return nil
	}
	if err := r.authenticate(); err != nil {
		return err
	}
	token, tenant := r.token, r.param("tenant")
	permitted := slices.Contains(route.permission.roles, token.Role)
	if err := r.admit(route.urgent && permitted); err != nil {
		return err
	}
	switch {
	case tenant != "" && token.Role != workspace.RoleOperator && tenant != token.Tenant:
		return refuse(http.StatusForbidden, "this token is for tenant %q only", token.Tenant)
	case !permitted:
		return refuse(http.StatusForbidden, "this request needs one of the roles %v, and the token's is %s", route.permission.roles, token.Role)
	case len(token.Ports) > 0 && tenant != "" && !token.MayUse(r.param("flow"), r.param("port")):
		return refuse(http.StatusForbidden, "this token is for the ports %q only", token.Ports)
	case r.owner != nil:
		r.tenant = r.owner
	case tenant != "" && !route.createsTenant:
		r.tenant, err = r.server.workspace.Tenant(tenant)
	}
	return err
}

// authenticate finds the token and its owner, which must not be suspended.
func (r *request) authenticate() error {
	scheme, value, _ := bytes.Cut(r.c.Request().Header.Peek(fiber.HeaderAuthorization), []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return refuse(http.StatusUnauthorized, `send a token as the header "Authorization: Bearer TOKEN"`)
	}
	token, owner, err := r.server.workspace.Authenticate(bytes.TrimSpace(value))
	if err == nil {
		r.token, r.owner = token, owner
		r.body.pass = pass{token, owner}
	}
	return err
}

// pass lets a transfer ask, as it goes, whether its token still holds.
type pass struct {
	token *workspace.TokenInfo
	owner *workspace.Tenant
}

func (p pass) check() error {
	if p.owner == nil {
		return nil
	}
	return p.owner.Recheck(p.token)
}

// admit applies the owner's quotas on connections and requests. The operator has none.
func (r *request) admit(urgent bool) error {
	err := r.body.connection.belongTo(r.owner)
	if r.owner == nil {
		return err
	}
	if err != nil {
		r.closeConnection()
	} else {
		err = r.owner.Gate().AdmitRequest()
	}
	if err != nil && (!urgent || !r.owner.AdmitUrgent()) {
		return err
	}
	r.owner.Meter().Requests.Add(1)
	return nil
}

// visibleTenants is all of them for the operator, and otherwise the token's own.
func (r *request) visibleTenants() []*workspace.Tenant {
	return slices.DeleteFunc(r.server.workspace.Tenants(), func(tenant *workspace.Tenant) bool {
		return r.token.Role != workspace.RoleOperator && tenant.Name() != r.token.Tenant
	})
}
