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
	send       = edit.and(workspace.RoleSender)
	receive    = edit.and(workspace.RoleReceiver)
	anyToken   = view.and(workspace.RoleSender).and(workspace.RoleReceiver)
)

// authorize checks the token before it looks anything up, so that a refusal
// says nothing about what exists.
func (r *request) authorize(route *route) (err error) {
	if route.permission.open {
		return nil
	}
	scheme, value, _ := bytes.Cut(r.c.Request().Header.Peek(fiber.HeaderAuthorization), []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return refuse(http.StatusUnauthorized, `send a token as the header "Authorization: Bearer TOKEN"`)
	}
	if r.token, err = r.server.workspace.Authenticate(bytes.TrimSpace(value)); err != nil {
		return err
	}
	token, tenant := r.token, r.param("tenant")
	switch {
	case tenant != "" && token.Role != workspace.RoleOperator && tenant != token.Tenant:
		return refuse(http.StatusForbidden, "this token is for tenant %q only", token.Tenant)
	case !slices.Contains(route.permission.roles, token.Role):
		return refuse(http.StatusForbidden, "this request needs one of the roles %v, and the token's is %s", route.permission.roles, token.Role)
	case len(token.Ports) > 0 && tenant != "" && !token.MayUse(r.param("flow"), r.param("port")):
		return refuse(http.StatusForbidden, "this token is for the ports %q only", token.Ports)
	case tenant != "" && !route.createsTenant:
		r.tenant, err = r.server.workspace.Tenant(tenant)
	}
	return err
}

// visibleTenants is all of them for the operator, and otherwise the token's own.
func (r *request) visibleTenants() []*workspace.Tenant {
	return slices.DeleteFunc(r.server.workspace.Tenants(), func(tenant *workspace.Tenant) bool {
		return r.token.Role != workspace.RoleOperator && tenant.Name() != r.token.Tenant
	})
}
