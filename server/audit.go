package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/weirflow/weir/runtime/workspace"
)

// trail is a request's entry in the audit logs that it concerns.
type trail struct {
	entry   workspace.AuditEntry
	numbers map[*workspace.AuditLog]int64
}

// isAudited holds for every change unless its route says otherwise.
func (route *route) isAudited() bool {
	return route.exports || route.method != http.MethodGet && !route.movesData && !route.changesNothing && !route.permission.open
}

// admitChange lets a token be revoked even if it has used up its role's changes.
func (r *request) admitChange(route *route) error {
	if r.owner == nil {
		return nil
	}
	err := r.owner.AdmitChange(r.token.Role)
	if err != nil && route.urgent {
		if _, missing := r.owner.Token(r.param("token")); missing == nil && r.owner.AdmitUrgent() {
			return nil
		}
	}
	return err
}

// beginAudit records a request before it acts. What cannot be recorded is refused.
func (r *request) beginAudit(action string) error {
	r.trail = &trail{numbers: map[*workspace.AuditLog]int64{}, entry: workspace.AuditEntry{
		Time: r.server.now(), Tenant: cmp.Or(r.token.Tenant, r.param("tenant")),
		Actor: r.token.Label(), Token: r.token.ID, Role: r.token.Role, Address: r.c.IP(),
		Action: action, Target: r.auditTarget(),
	}}
	var logs []*workspace.AuditLog
	if r.token.Role == workspace.RoleOperator {
		logs = append(logs, r.server.workspace.Audit())
	}
	if tenant, err := r.server.workspace.Tenant(r.trail.entry.Tenant); err == nil {
		logs = append(logs, tenant.Audit())
	}
	for _, log := range logs {
		number, err := log.Append(r.trail.entry)
		if err != nil {
			return err
		}
		r.trail.numbers[log] = number
	}
	return nil
}

// auditTarget is the path below the tenant's, and the query, which checkQuery has vetted.
func (r *request) auditTarget() string {
	_, below, _ := strings.Cut(strings.TrimPrefix(r.c.Path(), apiPath+"/tenants/"), "/")
	if r.param("tenant") == "" {
		return ""
	} else if decoded, err := url.PathUnescape(below); err == nil {
		below = decoded
	}
	if query := r.c.Context().QueryArgs(); query.Len() > 0 {
		return below + "?" + query.String()
	}
	return below
}

// note says in the audit log what a change was. It must be given no secret.
func (r *request) note(format string, values ...any) {
	if r.trail != nil {
		r.trail.entry.Detail = fmt.Sprintf(format, values...)
	}
}

// finishAudit adds the outcome, but not an error's text, which may quote the request.
func (r *request) finishAudit() {
	entry := r.trail.entry
	if entry.Status = r.c.Response().StatusCode(); entry.Status >= http.StatusBadRequest {
		entry.Detail = ""
	}
	logger := r.logger()
	for log, number := range r.trail.numbers {
		if err := log.Complete(number, entry); err != nil {
			logger.Error("Cannot complete an entry of the audit log", "error", err)
		}
	}
	entry = entry.Tidied()
	if r.param("tenant") == "" && entry.Tenant != "" { // a sign-in
		logger = logger.With("tenant", entry.Tenant)
	}
	logger.Info("Audit", "actor", entry.Actor, "token", entry.Token, "address", entry.Address,
		"action", entry.Action, "target", entry.Target, "detail", entry.Detail, "status", entry.Status)
}

func readServerAudit(r *request) error { return r.listAudit(r.server.workspace.Audit()) }
func readTenantAudit(r *request) error { return r.listAudit(r.tenant.Audit()) }

func (r *request) listAudit(log *workspace.AuditLog) error {
	return r.result(log.Entries(r.value(auditAfter), r.count(auditMax)))
}
